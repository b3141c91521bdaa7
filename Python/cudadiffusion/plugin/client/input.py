"""A filter's input, as its panel stands. The reader has none, so its output stands in."""

from __future__ import annotations

from typing import Any, NamedTuple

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
