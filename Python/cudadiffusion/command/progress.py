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
    with os.fdopen(os.dup(2), "w", buffering=1) as stream:
        is_terminal = stream.isatty()

        def progress(share: float) -> bool:
            nonlocal timer, last
            timer, last = _abi.Timer() if share < last else timer, share  # a new stage starts anew
            if is_terminal and (time_left := _abi.library.cdiff_time_left(timer, share)):
                bar = "#" * int(share * _WIDTH)
                stream.write(f"{_ERASE}[{bar:{_WIDTH}}] {share:4.0%} {time_left.decode()}")
            return bool(stops)

        try:
            yield progress
        finally:
            stream.write(_ERASE * is_terminal)
