"""Fits the sliders to the input. The head of the XML says what a SliderEnd means."""

from __future__ import annotations

import math
from typing import Any

from paraview.modules.vtkRemotingServerManager import vtkSMDoubleVectorProperty

from .input import input_of, scalars_of


def _spacing_of(image: Any) -> float:
    """The side of a cube that is as large as the mean cell: composite data has no one spacing."""
    bounds = image.GetBounds()
    sides = [high - low for low, high in zip(bounds[::2], bounds[1::2]) if high > low]
    return float((math.prod(sides) / image.GetNumberOfCells()) ** (1 / max(len(sides), 1)))


def _to_one_digit(number: float) -> float:
    """So that the slider's hundred positions are round numbers."""
    unit = 10.0 ** math.floor(math.log10(number))
    return math.floor(number / unit + 0.5) * unit


def fit_sliders(proxy: Any) -> None:
    if (values := scalars_of(proxy).values) is None:
        return
    uses_spacing = proxy.GetProperty("UseImageSpacing").GetUncheckedElement(0)
    spacing = _spacing_of(input_of(proxy)) if uses_spacing else 1
    model = proxy.GetProperty("Model") and proxy.GetProperty("Model").GetUncheckedElement(0)
    hints = proxy.GetHints().FindNestedElementByName("SliderEnds")
    for hint in map(hints.GetNestedElement, range(hints.GetNumberOfNestedElements())):
        if (models := hint.GetAttribute("models")) and str(model) not in models.split():
            continue
        end = float(hint.GetAttribute("factor"))
        end *= spacing ** int(hint.GetAttribute("spacing") or 0)
        end *= (values[1] - values[0]) ** int(hint.GetAttribute("range") or 0)
        if 0 < end < math.inf:
            ends = vtkSMDoubleVectorProperty()  # a domain takes its range only from a property
            ends.SetElements2(0, _to_one_digit(end))
            slider = proxy.GetProperty(hint.GetAttribute("property"))
            slider.FindDomain("vtkSMDoubleRangeDomain").Update(ends)
