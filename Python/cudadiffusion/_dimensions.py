"""What named dimensions and their coordinates say of space, by the CF conventions and by habit."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

# What an axis's name says: time, space or channels. The first that matches decides, as in
# "model_level_number".
_NAMES = {
    "^n?t$|time|month|season|year|forecast|(^|_)(hour|day|date|frame)s?(_|$)": "t",
    "level|layer|depth|height|vertical|itude|column|slice|pixel|scanline": "s",
    "(^|_)(lev|lat|lon|row|col|lines?|[xyz])(_|$)": "s",
    "^c$|band|channel|wavelength": "c",
    "^ens|step|lead|record|member|number|realization|model|scenario|quantile|echo": "t",
}
_TIME_UNITS = " since |^(hour|day|month|year)s?$"  # not seconds, which seismics has for depth
_UNEVEN = 0.02  # of the step; a Gaussian grid's latitudes stay within this


def role_of(name: str, usual: str = "s") -> str:
    """t for time, s for space, or c for channels."""
    return next((role for words, role in _NAMES.items() if re.search(words, name.lower())), usual)


class Dimension(NamedTuple):
    name: str
    places: Any  # its coordinates, or None
    attributes: Mapping[str, Any]

    @property
    def unit(self) -> str:
        return re.sub(r"^degree.*", "degrees", str(self.attributes.get("units", "")))

    def is_space(self, usual: str = "s") -> bool:
        """`usual` is the role of a name that tells none."""
        axis = self.attributes.get("axis")
        has_numbers = self.places is None or self.places.dtype.kind in "iuf"
        if re.search(_TIME_UNITS, self.unit) or axis == "T" or not has_numbers:
            return False
        is_marked = axis in ("X", "Y", "Z") or "positive" in self.attributes
        return is_marked or role_of(self.name, usual) == "s"

    def find_spacing(self, diffuses: bool = True) -> tuple[float, Any]:
        """The mean step of two or more coordinates, and those if they are uneven, or else None.
        Along an axis that does not diffuse, their order and evenness do not matter."""
        places = self.places.astype(float)
        places = np.unwrap(places, period=360) if self.unit == "degrees" else places
        step = (places[-1] - places[0]) / (len(places) - 1)
        rounding = np.spacing(np.abs(self.places).max().astype(np.result_type(self.places, "f4")))
        is_even = np.abs(np.diff(places) - step).max() <= _UNEVEN * abs(step) + rounding
        if is_even or not diffuses:
            return step, None
        if not (np.diff(places) * step > 0).all():
            raise ValueError(f"The coordinates of {self.name} must either rise or fall. Sort them.")
        return step, places


def axes_of_space(dimensions: Sequence[Dimension]) -> list[int]:
    """Beside two with coordinates, a third with none and no name of space counts cases."""
    space = [axis for axis, dimension in enumerate(dimensions) if dimension.is_space()][-3:]
    placed = [dimensions[axis].places is not None for axis in space]
    counts_cases = placed == [False, True, True] and not role_of(dimensions[space[0]].name, "")
    return space[counts_cases:]


def mixed_units(units: Mapping[str, Any]) -> str:
    """Says so if the dimensions that diffuse have different units, or else is empty."""
    listed = ", ".join(f"{name} in {unit}" for name, unit in units.items() if unit)
    return f"The axes differ in their units ({listed})" * (len({*units.values()} - {None, ""}) > 1)
