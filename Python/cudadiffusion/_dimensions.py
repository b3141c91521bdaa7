"""What named dimensions and their coordinates say of space, by the CF conventions and by habit."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

# Whether a name is one of space. The first that matches decides, as in "model_level_number".
_NAMES = {
    "^n?t$|time|month|season|year|forecast|(^|_)(hour|day|date|frame)s?(_|$)": False,
    "level|layer|depth|height|vertical|itude|column|slice|pixel|scanline": True,
    "(^|_)(lev|lat|lon|row|col|lines?|[xyz])(_|$)": True,
    "^c$|^ens|step|lead|record|band|channel|wavelength|member|number|realization": False,
}
_TIME_UNITS = " since |^(hour|day|month|year)s?$"  # not seconds, which seismics has for depth
_UNEVEN = 0.02  # of the step; a Gaussian grid's latitudes stay within this


class Dimension(NamedTuple):
    name: str
    places: Any  # its coordinates, or None
    attributes: Mapping[str, Any]

    @property
    def unit(self) -> str:
        return re.sub(r"^degree.*", "degrees", str(self.attributes.get("units", "")))

    @property
    def is_space(self) -> bool:
        axis, name = self.attributes.get("axis"), self.name.lower()
        has_numbers = self.places is None or self.places.dtype.kind in "iuf"
        if re.search(_TIME_UNITS, self.unit) or axis == "T" or not has_numbers:
            return False
        by_name = (is_space for pattern, is_space in _NAMES.items() if re.search(pattern, name))
        return axis in ("X", "Y", "Z") or "positive" in self.attributes or next(by_name, True)

    def find_spacing(self) -> tuple[float, Any]:
        """The mean step of two or more coordinates, and those if they are uneven, or else None."""
        places = self.places.astype(float)
        places = np.unwrap(places, period=360) if self.unit == "degrees" else places
        step = (places[-1] - places[0]) / (len(places) - 1)
        rounding = np.spacing(np.abs(self.places).max().astype(np.result_type(self.places, "f4")))
        is_even = np.abs(np.diff(places) - step).max() <= _UNEVEN * abs(step) + rounding
        return step, None if is_even else places


def axes_of_space(dimensions: Sequence[Dimension]) -> list[int]:
    """Beside two with coordinates, a third without them counts cases, and not places."""
    space = [axis for axis, dimension in enumerate(dimensions) if dimension.is_space][-3:]
    placed = [dimensions[axis].places is not None for axis in space]
    return space[1:] if placed == [False, True, True] else space


def mixed_units(units: Mapping[str, Any]) -> str:
    """Says so if the dimensions that diffuse have different units, or else is empty."""
    listed = ", ".join(f"{name} in {unit}" for name, unit in units.items() if unit)
    return f"The axes differ in their units ({listed})" * (len({*units.values()} - {None, ""}) > 1)
