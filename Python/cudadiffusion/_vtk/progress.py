"""Tells a filter's observers how far one run is, and how long it will still take."""

from __future__ import annotations

import math
import time
from typing import Any

_SECONDS_TO_JUDGE_BY = 0.5


class Progress:
    def __init__(self, algorithm: Any) -> None:
        self._algorithm = algorithm
        # The time and the fraction of the first report, so that starting the GPU does not count.
        self._first: tuple[float, float] | None = None

    def __call__(self, fraction: float) -> bool:
        """Returns whether to stop."""
        start, first = self._first = self._first or (time.monotonic(), fraction)
        seconds = time.monotonic() - start
        if seconds > _SECONDS_TO_JUDGE_BY and fraction > first:
            left = math.ceil(seconds * (1 - fraction) / (fraction - first))
            self._algorithm.SetProgressText(f"{left // 60} min {left % 60} s left")
        self._algorithm.UpdateProgress(fraction)
        if hasattr(self._algorithm, "CheckAbort"):  # from ParaView 5.11 and VTK 9.3 on
            return bool(self._algorithm.CheckAbort())
        return bool(self._algorithm.GetAbortExecute())

    def finish(self, is_cancelled: bool) -> None:
        self._algorithm.SetProgressText(None)
        if hasattr(self._algorithm, "SetAbortOutput"):
            self._algorithm.SetAbortOutput(is_cancelled)
