"""Fits the sliders to the input. The head of the XML says what a SliderEnd means."""

from __future__ import annotations

import math
from typing import Any

from paraview.modules.vtkRemotingServerManager import vtkSMDoubleVectorProperty

from .._properties import FILTERS
from .input import input_of, scalars_of


def _spacing_of(image: Any) -> float:
    """The side of a cube that is as large as the mean cell."""
    bounds = image.GetBounds()
    sides = [high - low for low, high in zip(bounds[::2], bounds[1::2]) if high > low]
    return float((math.prod(sides) / image.GetNumberOfCells()) ** (1 / max(len(sides), 1)))


def fit_sliders(proxy: Any) -> None:
    if (values := scalars_of(proxy).values) is None:
        return
    uses_spacing = proxy.GetProperty("UseImageSpacing").GetUncheckedElement(0)
    spacing = _spacing_of(input_of(proxy)) if uses_spacing else 1
    model = proxy.GetProperty("Model") and proxy.GetProperty("Model").GetUncheckedElement(0)
    (declared,) = (each for each in FILTERS if each.name == proxy.GetXMLName())
    for name, item in declared.properties.items():
        hint = next((h for h in item.slider_ends if model in h.get("models", [model])), None)
        if hint is None:
            continue
        end = hint["factor"] * spacing ** hint.get("spacing", 0)
        end *= (values[1] - values[0]) ** hint.get("range", 0)
        if 0 < end < math.inf:
            unit = 10.0 ** math.floor(math.log10(end))
            ends = vtkSMDoubleVectorProperty()
            ends.SetElements2(0, math.floor(end / unit + 0.5) * unit)
            proxy.GetProperty(name).FindDomain("vtkSMDoubleRangeDomain").Update(ends)
