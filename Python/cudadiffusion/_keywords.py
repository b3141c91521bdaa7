"""From the value of a keyword, in the shapes that users write, to the core's lists of numbers."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _abi
from ._properties import Filter, Property

# What a material may have besides its diffusivity, in the order of the table's columns.
_OPTIONAL = {"capacity": 1, "source": 0, "reaction_rate": 0}


class Axes(NamedTuple):
    """An image's axes of space, and the order in which its user lists them."""

    number: int
    x_first: bool

    def from_x(self, keyword: str, values: list[Any], usual: Sequence[Any]) -> list[Any]:
        """The values for x, y and z in a row. An axis that the image lacks has the usual ones."""
        each, axes = len(usual), self.number
        if len(values) not in (1, each * axes):
            raise ValueError(
                f"{keyword} has {len(values)} values, and the image has {axes} axes besides its "
                f"channels. Give one value, or {'a pair' if each == 2 else 'one'} for each axis."
            )
        values = values * (each * axes // len(values))
        starts = range(0, len(values), each)[:: 1 if self.x_first else -1]
        return [values[start + i] for start in starts for i in range(each)] + [*usual] * (3 - axes)


def is_one(value: Any) -> bool:
    is_text = isinstance(value, (str, bytes))
    return is_text or getattr(value, "ndim", 1) == 0 or not hasattr(value, "__iter__")


def as_list(value: Any) -> list[Any]:
    if is_one(value):
        return [value]
    return list(value.items() if isinstance(value, Mapping) else value)


def flatten(value: Any) -> list[Any]:
    return [value] if is_one(value) else [one for part in as_list(value) for one in flatten(part)]


def numbers(keyword: str, values: list[Any]) -> list[float]:
    if any(isinstance(value, np.timedelta64) for value in values):  # which pass for integers
        raise ValueError(f"{keyword} takes numbers. Give a time in seconds.")
    try:
        return [math.fsum([value]) for value in values]  # float() would read a text
    except (TypeError, OverflowError) as error:
        raise ValueError(f"{keyword} takes numbers: {error}.") from None


def _table(item: Property, value: Any) -> list[Any]:
    """It may be flat. A table that is transposed must not pass for that."""
    rows, width = as_list(value), len(item.columns)
    if width > 1 and any(not is_one(row) and len(flatten(row)) != width for row in rows):
        raise ValueError(f"Each row of {item.keyword} must hold {', '.join(item.columns)}.")
    return flatten(rows)


def _materials(table: Any, axes: Axes) -> list[Any]:
    if not isinstance(table, Mapping):
        raise ValueError('materials must be a mapping, such as {1: {"diffusivity": 200}}.')
    values = []
    for label, row in table.items():
        keys = {*row} if isinstance(row, Mapping) else set()
        if keys - _OPTIONAL.keys() != {"diffusivity"}:
            raise ValueError(
                f"Material {label} is {row!r}; it must have a diffusivity, and may also have "
                f"only {', '.join(_OPTIONAL)}."
            )
        subject = f"The diffusivity of material {label}"
        along = numbers(subject, as_list(row["diffusivity"]))
        values += [label, *axes.from_x(subject, along, along[:1] or [0])]
        for key, usual in _OPTIONAL.items():
            values += numbers(f"The {key} of material {label}", [row.get(key, usual)])
    return values


def _boundaries(which: Filter, value: Any, axes: Axes) -> dict[str, list[float]]:
    """A pair for an axis stands for By Face, and the conditions of its two ends."""
    settings: dict[str, list[float]] = {}
    kinds = as_list(value)
    kinds = [kinds] if axes.number == 1 and len(kinds) == 2 else kinds
    for letter, kind in zip("XYZ", axes.from_x("boundary", kinds, ["Insulated"])):
        chosen = {f"Boundary{letter}": kind}
        if len(ends := as_list(kind)) == 2 and "face" in which.by_argument:
            names = f"Boundary{letter}", f"Face{letter}Low", f"Face{letter}High"
            chosen = dict(zip(names, ("By Face", *ends)))
        elif which.properties[f"Boundary{letter}"].number_of(kind) == _abi.BY_FACE:
            raise ValueError(
                "boundary takes a pair of conditions for an axis, in place of By Face."
            )
        settings |= {name: [which.properties[name].number_of(v)] for name, v in chosen.items()}
    return settings


def read(which: Filter, keyword: str, value: Any, axes: Axes) -> dict[str, list[float]]:
    """The settings that one keyword gives."""
    if keyword == "boundary" and "BoundaryX" in which.properties:
        return _boundaries(which, value, axes)
    item = which.by_keyword.get(keyword) or which.by_argument[keyword][0]
    if item.choices:
        return {item.name: [item.number_of(value)]}
    if item.row:
        values = _materials(value, axes) if keyword == "materials" else _table(item, value)
    elif item.by_axis:
        if item.count == 6:
            with contextlib.suppress(ValueError, TypeError):  # it may list all faces in a row
                value = np.broadcast_to(np.array(value, object), (axes.number, 2))
        values = axes.from_x(keyword, flatten(value), item.default[: item.count // 3])
    else:
        values = as_list(value)
    return {item.name: numbers(keyword, values)}
