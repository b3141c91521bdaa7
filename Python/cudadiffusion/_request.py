"""What a call of a filter asks for, whatever kind of image it is given."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import _abi
from ._core import Context, ProgressCallback, take_context
from ._effect import EffectCheck
from ._keywords import Axes, as_list, flatten, is_one, numbers, read
from ._properties import COMPANIONS, SMOOTH_LABELS, TORTUOSITY, Filter
from ._series import Frame

# The result, and a report for each call of the core.
Outcome = tuple[Any, list[_abi.Report]]
_WIDTHS = {"gaussian_width": 1, "fwhm": math.sqrt(8 * math.log(2))}  # in standard deviations


@dataclass
class SolverOutputs:
    """What the steady solver gives besides the result."""

    fluxes: list[Any] = field(default_factory=list)  # one for each solve
    results: list[Any] = field(default_factory=list)  # of the solves after the first
    axes: list[int] = field(default_factory=list)  # x is 0, in the image's own order

    def wrap(self, like_the_image: Callable[[Any], Any]) -> None:
        self.results = [*map(like_the_image, self.results)]
        self.fluxes = [*map(like_the_image, self.fluxes)]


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
    frame: Frame | None = None  # of a transient
    is_stack: bool = False  # the first axis of space counts images, which stay apart
    place: Callable[[_abi.Image], None] | None = None  # makes the image a chunk of a larger one

    def __post_init__(self) -> None:
        rate = self.given.get("reaction_rate", 0)
        if isinstance(rate, str) or not is_one(rate):  # an array, or the name of one
            if "reaction_array" in self.given:
                raise ValueError("reaction_rate must be one number beside reaction_array.")
            self.given |= {"reaction_rate": 1, "reaction_array": rate}
        self._arrays = self.given.keys() & COMPANIONS

    @classmethod
    def start(
        cls,
        which: Filter,
        given: dict[str, Any],
        progress: ProgressCallback | None = None,
        frame: Frame | None = None,
        as_options: bool = False,
    ) -> Request:
        """It takes an idle context, unless the frame's series has one."""
        context = frame.context if frame else take_context()
        return cls(which, dict(given), context, progress, SolverOutputs(), as_options, frame)

    def again(self, keywords: dict[str, Any], **changes: Any) -> Request:
        """For a part of the work, with these keywords in place of those that are left."""
        return replace(self, given=self.given | keywords, **changes)

    def refuse(self, keywords: tuple[str, ...], subject: str) -> None:
        for keyword in keywords:
            if self.given.pop(keyword, None) is not None:
                raise ValueError(f"{keyword} does not apply to {subject}.")

    def take_switch(self, keyword: str) -> bool:
        """Takes out a switch that is on by default."""
        return keyword not in self.given or numbers(keyword, [self.given.pop(keyword)]) != [0]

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

    def take_spacing(self, axes: int, x_first: bool) -> list[list[float]]:
        """Takes out the step or the coordinates along x, y and z, if they were given."""
        if "spacing" not in self.given:
            return []
        entries, axes = as_list(self.given.pop("spacing")), axes - self.is_stack
        entries = [entries] if axes == 1 and len(entries) > 1 else entries
        # A single coordinate tells no step.
        entries = [1 if np.shape(entry) == (1,) else entry for entry in entries]
        ordered = Axes(axes, x_first).from_x("spacing", entries, [1])
        return [numbers("spacing", as_list(entry)) for entry in ordered]

    def _take_widths(self, axes: Axes) -> list[float]:
        """Leaves the greatest as gaussian_width, and returns the variances as shares of its."""
        keywords = [keyword for keyword in _WIDTHS if keyword in self.given]
        if len(keywords) > 1:
            raise ValueError("Give gaussian_width or fwhm, and not both.")
        for keyword in keywords:
            widths = numbers(keyword, as_list(self.given.pop(keyword)))
            if not all(0 <= width < math.inf for width in widths):
                raise ValueError(f"{keyword} is {widths}; each must be finite and at least 0.")
            widest = max(widths, default=0)
            self.given["gaussian_width"] = widest / _WIDTHS[keyword]
            widths = axes.from_x(keyword, widths, [widest])
            if min(widths) < widest:
                return [(width / widest) ** 2 for width in widths]
        return []

    def take_settings(
        self, size: Sequence[int], channels: int, x_first: bool
    ) -> dict[str, list[float]]:
        """Turns the remaining keywords into the core's settings, and checks them. `size` lists x
        first, and has zeros if it is not known."""
        settings: dict[str, list[float]] = {"Filter": [self.filter.number]}
        size = size[: len(size) - self.is_stack]
        axes = len(size)
        width = "fwhm" if "fwhm" in self.given else "gaussian_width"
        shares = self._take_widths(Axes(axes, x_first))
        self.extras.axes = order = list(range(axes))[:: 1 if x_first else -1]
        if self.filter is TORTUOSITY and not isinstance(axis := self.given.get("axis", 0), str):
            if axis not in range(-axes, axes):
                raise ValueError(f"axis is {axis!r}, and the image has {axes} axes.")
            self.given["axis"] = "xyz"[order[axis]]
        for keyword, value in self.given.items():
            settings |= read(self.filter, keyword, value, Axes(axes, x_first))
        if self.frame:
            settings["Time"] = [self.frame.time]
        if shares:
            settings["AxisWeights"] = np.multiply(shares, settings.get("AxisWeights", 1)).tolist()
        if settings.get("GaussianWidth") == [0] and not settings.keys() & {
            "TimeStep",
            "Iterations",
        }:
            if "source" in self._arrays:
                raise ValueError(
                    "A source has no time to act in with a width of 0. Give time_step."
                )
            settings |= (
                {"AxisWeights": [0] * 3} if self.filter is SMOOTH_LABELS else {"Iterations": [0]}
            )
        self.context.make_settings(settings)  # which refuses a wrong count of values
        effects = EffectCheck(self.filter, settings, self._arrays, self.as_options, width)
        effects.check_settings()
        effects.check_channels(channels if all(size) else 0)
        effects.check_boundaries(size, len(flatten(self.given.get("face_values", 0))) > 2)
        if self.is_stack:
            settings["AxisWeights"] = [*settings.get("AxisWeights", [1] * 3)[:axes], 0, 0][:3]
        return settings
