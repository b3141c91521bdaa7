"""A filter's input, as its panel stands. The reader has none, so its output stands in."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from paraview.modules.vtkRemotingCore import vtkProcessModule
from paraview.modules.vtkRemotingViews import vtkPVProminentValuesInformation
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkDataSetAttributes

ArrayName = tuple[int, str]  # with its association
Range = tuple[float, float]


class Scalars(NamedTuple):
    name: ArrayName
    values: Range | None  # finite ones, or magnitudes; none before the input has run
    array: Any = None  # ParaView's information on it


def input_of(proxy: Any) -> Any:
    if (source := proxy.GetProperty("Input")) is None:
        return proxy.GetDataInformation()
    if not (source.GetNumberOfProxies() and source.GetProxy(0)):
        return None
    return source.GetProxy(0).GetDataInformation(source.GetOutputPortForConnection(0))


def scalars_of(proxy: Any) -> Scalars:
    """A script need not name the array, or say where it lies."""
    chosen, name, image = 0, "", input_of(proxy)
    if choice := proxy.GetProperty("Input") and proxy.GetProperty("Scalars"):
        chosen, name = int(choice.GetUncheckedElement(3) or 0), choice.GetUncheckedElement(4) or ""
    for association in (chosen, vtkDataObject.POINT, vtkDataObject.CELL):
        if (arrays := image and image.GetAttributeInformation(association)) is None:
            continue
        active = arrays.GetAttributeInformation(vtkDataSetAttributes.SCALARS)
        if array := active if name in ("", "None") else arrays.GetArrayInformation(name):
            values = array.GetComponentFiniteRange(0 if array.GetNumberOfComponents() == 1 else -1)
            return Scalars((association, array.GetName()), values, array)
    return Scalars((chosen, name), None)


def labels_of(proxy: Any) -> list[float]:
    """The ends of Scalars, and the values that a sample of them has, unless those are over 32."""
    scalars, source = scalars_of(proxy), proxy.GetProperty("Input")
    if not scalars.values or vtkProcessModule.GetSymmetricMPIMode():  # each rank would see its own
        return []
    sample = vtkPVProminentValuesInformation()
    sample.SetPortNumber(source.GetOutputPortForConnection(0))
    sample.SetFieldAssociation(vtkDataObject.GetAssociationTypeAsString(scalars.name[0]))
    sample.SetFieldName(scalars.name[1])
    sample.SetNumberOfComponents(1)
    sample.SetFraction(1e-3)
    sample.SetUncertainty(1e-6)
    source.GetProxy(0).GatherInformation(sample)
    if not (found := sample.GetValid() and sample.GetProminentComponentValues(0)):
        return []
    values = (found.GetVariantValue(index).ToDouble() for index in range(found.GetNumberOfValues()))
    return sorted({*scalars.values, *filter(math.isfinite, values)})
