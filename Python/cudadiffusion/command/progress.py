"""A bar on the terminal, for a run that lasts."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator

from .. import _abi

# Gets the share of the work that is done, and returns whether to stop.
Progress = Callable[[float], bool]

_WIDTH = 30
_ERASE = "\r\x1b[K"


@contextlib.contextmanager
def progress_bar(stops: list[int]) -> Iterator[Progress]:
    """It has its own copy of standard error, which is captured while a file is written."""
    timer, last = _abi.Timer(), 0.0
    passes, is_shown = 0, False  # only those that last long enough for a bar count
    with os.fdopen(os.dup(2), "w", buffering=1) as stream:
        is_terminal = stream.isatty()

        def progress(share: float) -> bool:
            nonlocal timer, last, passes, is_shown
            if share < last:
                timer, is_shown = _abi.Timer(), False
            last = share
            if is_terminal and (time_left := _abi.library.cdiff_time_left(timer, share)):
                passes, is_shown = passes + (not is_shown), True
                name, bar = f"Pass {passes} " * (passes > 1), "#" * int(share * _WIDTH)
                stream.write(f"{_ERASE}{name}[{bar:{_WIDTH}}] {share:4.0%} {time_left.decode()}")
            return bool(stops)

        try:
            yield progress
        finally:
            stream.write(_ERASE * is_terminal)
