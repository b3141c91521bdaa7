"""What a call of a filter asks for, whatever kind of image it is given."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _abi
from ._core import Context, ProgressCallback
from ._effect import EffectCheck
from ._properties import TORTUOSITY, Filter

# The result, and a report for each call of the core.
Outcome = tuple[Any, list[_abi.Report]]


@dataclass
class SolverOutputs:
    """What the steady solver gives besides the result."""

    fluxes: list[Any] = field(default_factory=list)  # one for each solve
    results: list[Any] = field(default_factory=list)  # of the solves after the first
    axes: list[int] = field(default_factory=list)  # x is 0, in the image's own order


@dataclass
class Request:
    """`given` holds the keywords that the user gave. Each part of the call takes out
    those that it understands, and the rest are the core's settings."""

    filter: Filter
    given: dict[str, Any]
    context: Context
    progress: ProgressCallback | None
    extras: SolverOutputs
    as_options: bool = False  # whether they come from the command

    def refuse(self, keywords: tuple[str, ...], subject: str) -> None:
        for keyword in keywords:
            if self.given.pop(keyword, None) is not None:
                raise ValueError(f"{keyword} does not apply to {subject}.")

    def take_switch(self, keyword: str) -> bool:
        """Takes out a switch that is on by default."""
        return keyword not in self.given or _numbers(keyword, [self.given.pop(keyword)]) != [0]

    def repeat_with_fill_values(
        self, keywords: dict[str, Any], reports: list[_abi.Report], work: Callable[[], Outcome]
    ) -> Outcome | None:
        """For complex numbers, in whose parts the core seeks fill values one by one. If it found
        any, this declares them, so that they count in both parts, and does the work again."""
        found = sorted({v for each in reports for v in each.no_data_values[: each.no_data_count]})
        if not found:
            return None
        self.given = keywords | {"no_data_values": found}
        result, reports = work()
        reports[0].no_data_count, reports[0].no_data_values = len(found), tuple(found)
        return result, reports

    def take_spacing(self, axes: int, x_first: bool) -> list[float] | None:
        """Takes out the spacing along x, y and z, if it was given."""
        if "spacing" not in self.given:
            return None
        return _numbers(
            "spacing", _by_axis("spacing", as_list(self.given.pop("spacing")), (1,), axes, x_first)
        )

    def _read(self, keyword: str, axes: int, x_first: bool) -> dict[str, list[float]]:
        """The settings that one keyword gives. It may stand for one property for each axis."""
        items = self.filter.by_argument.get(keyword) or [self.filter.by_keyword[keyword]]
        value, first = self.given[keyword], items[0]
        if first.choices:
            values = list(map(first.number_of, as_list(value) if len(items) > 1 else [value]))
        else:
            values = _flatten(value) if first.row or first.count > 3 else as_list(value)
        if first.by_axis and (each := len(items) * first.count // 3):
            values = _by_axis(keyword, values, first.default[:1] * each, axes, x_first)
        numbers = _numbers(keyword, values)
        if len(items) == 1:
            return {first.name: numbers}
        return {item.name: [number] for item, number in zip(items, numbers)}

    def take_settings(
        self, size: Sequence[int], channels: int, x_first: bool
    ) -> dict[str, list[float]]:
        """Turns the remaining keywords into the core's settings, and checks them. `size` lists x
        first, and has zeros if it is not known."""
        settings: dict[str, list[float]] = {"Filter": [self.filter.number]}
        axes = len(size)
        self.extras.axes = order = list(range(axes))[:: 1 if x_first else -1]
        if self.filter is TORTUOSITY and not isinstance(axis := self.given.get("axis", 0), str):
            if axis not in range(-axes, axes):
                raise ValueError(f"axis is {axis!r}, and the image has {axes} axes.")
            self.given["axis"] = "xyz"[order[axis]]
        for keyword in self.given:
            settings |= self._read(keyword, axes, x_first)
        if settings.get("GaussianWidth") == [0] and "TimeStep" not in settings:
            settings.setdefault("Iterations", [0])
        self.context.make_settings(settings)  # which refuses a wrong count of values
        effects = EffectCheck(self.filter, settings, self.as_options)
        effects.check_settings()
        effects.check_channels(channels if all(size) else 0)
        has_pairs = "FaceValues" in settings and len(_flatten(self.given["face_values"])) > 1
        effects.check_boundaries(size, has_pairs)
        return settings


def as_list(value: Any) -> list[Any]:
    if isinstance(value, (int, float, str)) or getattr(value, "ndim", 1) == 0:
        return [value]
    return list(value) if hasattr(value, "__iter__") else [value]


def _flatten(pairs: Any) -> list[Any]:
    """Lists in a row the values of a mapping, of a list of pairs, or of a flat list."""
    items = pairs.items() if isinstance(pairs, Mapping) else pairs
    return [value for pair in as_list(items) for value in as_list(pair)]


def _by_axis(
    keyword: str, values: list[Any], usual: Sequence[Any], axes: int, x_first: bool
) -> list[Any]:
    """The values for x, y and z in a row. An axis that the image lacks has the usual ones."""
    each = len(usual)
    if len(values) not in (1, each * axes):
        raise ValueError(
            f"{keyword} has {len(values)} values, and the image has {axes} axes besides its "
            f"channels. Give one value, or {'a pair' if each == 2 else 'one'} for each axis."
        )
    values *= each * axes // len(values)
    starts = range(0, len(values), each)[:: 1 if x_first else -1]
    return [values[start + i] for start in starts for i in range(each)] + [*usual] * (3 - axes)


def _numbers(keyword: str, values: list[Any]) -> list[float]:
    try:
        return [math.fsum([value]) for value in values]  # float() would read a text
    except (TypeError, OverflowError) as error:
        raise ValueError(f"{keyword} takes numbers: {error}.") from None
