"""What a call of a filter asks for, whatever kind of image it is given."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _abi
from ._core import Context, Watcher
from ._effect import Given
from ._properties import TORTUOSITY, Filter

# The result, and a report for each call of the core.
Outcome = tuple[Any, list[_abi.Report]]


@dataclass
class Extras:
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
    watcher: Watcher | None
    extras: Extras
    as_options: bool = False  # whether they come from the command

    def refuse(self, keywords: tuple[str, ...], subject: str) -> None:
        for keyword in keywords:
            if self.given.pop(keyword, None) is not None:
                raise ValueError(f"{keyword} does not apply to {subject}.")

    def take_switch(self, keyword: str) -> bool:
        """One that is on by default."""
        return keyword not in self.given or _numbers(keyword, [self.given.pop(keyword)]) != [0]

    def take_by_axis(self, keyword: str, axes: int, x_first: bool) -> list[Any] | None:
        """One value for each of an image's axes, from x on."""
        if keyword not in self.given:
            return None
        values = as_list(self.given.pop(keyword))
        if len(values) not in (1, axes):
            raise ValueError(
                f"{keyword} has {len(values)} values, and the image has {axes} axes besides its "
                "channels. Give one value, or one for each axis."
            )
        return values * axes if len(values) == 1 else values[:: 1 if x_first else -1]

    def take_spacing(self, axes: int, x_first: bool) -> list[float] | None:
        """For x, y and z."""
        spacing = self.take_by_axis("spacing", axes, x_first)
        return spacing and _numbers("spacing", spacing + [1] * (3 - axes))

    def _turn_to_x_first(self, axes: int, x_first: bool) -> None:
        self.extras.axes = order = list(range(axes))[:: 1 if x_first else -1]
        if "face_values" in self.given:
            faces = _flatten(self.given["face_values"])
            if len(faces) not in (1, 2 * axes):
                raise ValueError(
                    f"face_values has {len(faces)} values, and the image has {axes} axes besides "
                    "its channels. Give one value, or a pair for each axis."
                )
            faces *= 2 * axes // len(faces)
            pairs = [faces[2 * axis : 2 * axis + 2] for axis in order]
            self.given["face_values"] = _flatten(pairs) + [0] * (6 - 2 * axes)
        if self.filter is TORTUOSITY and not isinstance(axis := self.given.get("axis", 0), str):
            if axis not in range(-axes, axes):
                raise ValueError(f"axis is {axis!r}, and the image has {axes} axes.")
            self.given["axis"] = "xyz"[order[axis]]
        if "phases" in self.given:
            self.given["phases"] = _flatten(self.given["phases"])

    def take_settings(
        self, size: Sequence[int], channels: int, x_first: bool
    ) -> dict[str, list[float]]:
        """All that is left, by the core's names. `size` lists x first, and has zeros if it is not
        known."""
        settings: dict[str, list[float]] = {"Filter": [self.filter.number]}
        axes, has_pairs = len(size), len(_flatten(self.given.get("face_values"))) > 1
        self._turn_to_x_first(axes, x_first)
        for axis, choice in zip("xyz", self.take_by_axis("boundary", axes, x_first) or ()):
            self.given[f"boundary_{axis}"] = choice
        if weights := self.take_by_axis("axis_weights", axes, x_first):
            self.given["axis_weights"] = weights + [1] * (3 - axes)
        if "threads" in self.given:
            settings["Threads"] = _numbers("threads", [self.given.pop("threads")])
        for keyword, value in self.given.items():
            item = self.filter.by_keyword[keyword]
            values = [item.number_of(value)] if item.choices else as_list(value)
            settings[item.name] = _numbers(keyword, values)
        if settings.get("GaussianWidth") == [0] and "TimeStep" not in settings:
            settings.setdefault("Iterations", [0])
        self.context.make_settings(settings)  # which refuses a wrong count of values
        given = Given(self.filter, settings, self.as_options)
        given.check_settings()
        given.check_channels(channels if all(size) else 0)
        given.check_boundaries(size, has_pairs)
        return settings


def as_list(value: Any) -> list[Any]:
    if isinstance(value, (int, float, str)) or getattr(value, "ndim", 1) == 0:
        return [value]
    return list(value) if hasattr(value, "__iter__") else [value]


def _flatten(pairs: Any) -> list[Any]:
    """A mapping, a list of pairs, or their values in a row."""
    items = pairs.items() if isinstance(pairs, Mapping) else pairs
    return [value for pair in as_list(items) for value in as_list(pair)]


def _numbers(keyword: str, values: list[Any]) -> list[float]:
    try:
        return [math.fsum([value]) for value in values]  # float() would read a text
    except (TypeError, OverflowError) as error:
        raise ValueError(f"{keyword} takes numbers: {error}.") from None
