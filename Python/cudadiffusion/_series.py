"""The times of a transient, and the context that keeps its state from one to the next."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ._core import Context, idle_contexts, take_context
from ._keywords import as_list, numbers
from ._properties import TRANSIENT

_versions = itertools.count(1)


class Frame(NamedTuple):
    """One call of the core. It gets the initial image, and goes on from its state if the version is
    the one that it last saw."""

    context: Context
    version: int
    time: float
    number: int
    total: int


def _frames(times: Iterable[float], total: int) -> Iterator[Frame]:
    context, version = take_context(), next(_versions)
    try:
        for number, time in enumerate(times):
            yield Frame(context, version, time, number, total)
    finally:
        idle_contexts.append(context)


def _check_capacities(table: Any) -> None:
    rows = table.items() if isinstance(table, Mapping) else ()
    lacking = [str(key) for key, row in rows if isinstance(row, Mapping) and "capacity" not in row]
    if 0 < len(lacking) < len(rows):
        text = f"Material {', '.join(lacking)} has no capacity, though others do, and so gets 1."
        warnings.warn(text, stacklevel=5)


def take_frames(given: dict[str, Any]) -> Iterator[Frame]:
    """Takes `times` out of the keywords, and checks them at once."""
    _check_capacities(given.get("materials"))
    if "times" not in given:
        usual = [(key, TRANSIENT.by_keyword[key].default[0]) for key in ("duration", "frames")]
        duration, count = (numbers(key, [given.get(key, value)])[0] for key, value in usual)
        # The core refuses a bad duration or count at time 0.
        later = (duration * (number / count) for number in itertools.count(1))
        total = int(count) + 1 if 1 <= count < 2**31 else 1
        return _frames(itertools.chain([0], itertools.islice(later, total - 1)), total)
    if given.keys() & {"duration", "frames"}:
        raise ValueError("Give the times, or a duration and its frames, and not both.")
    times = numbers("times", as_list(given.pop("times")))
    rises = all(time < later for time, later in zip(times, [*times[1:], math.inf]))
    if not (times and times[0] >= 0 and rises):
        raise ValueError("The times must be finite and rise, from one that is 0 or more.")
    given["duration"] = times[-1] or 1
    return _frames(times, len(times))
