"""An output that is a time series, with a frame for each iteration."""

from __future__ import annotations

from ctypes import c_double, c_int64
from typing import Any

from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from .. import _abi
from .hierarchy import copy_hierarchy
from .run import Choice

_MOST_ITERATIONS = 100_000


class Animation:
    def __init__(self) -> None:
        self._refusal, self._interval, self._iterations = "", 1.0, 0
        self._last: Any = None
        self._frame, self._last_frame, self._contrast, self._version = 0, 0, 0.0, 0

    def announce(
        self, settings: _abi.Settings, iterations: int, choice: Choice, given: Any, made: Any
    ) -> None:
        """`given` and `made` are the information of the input and of the output."""
        self._refusal, self._iterations = "", max(iterations, 0)
        if given.Length(Pipeline.TIME_STEPS()) > 1:
            self._refusal = (
                "The input has time steps of its own. "
                "Turn Animate off, or choose one with Force Time."
            )
        elif iterations > _MOST_ITERATIONS:
            self._refusal = (
                f"Animate takes at most {_MOST_ITERATIONS} Iterations. "
                "Use fewer, of a longer Time Step."
            )
        if self._refusal:
            return
        size, spacing = (c_int64 * 3)(1, 1, 1), (c_double * 3)(1, 1, 1)
        extent, steps = given.Get(Pipeline.WHOLE_EXTENT()), given.Get(vtkDataObject.SPACING())
        for axis in range(3 if extent and steps else 0):
            size[axis] = max(
                extent[2 * axis + 1] - extent[2 * axis] + (not choice.prefers_cells), 1
            )
            spacing[axis] = 1 if choice.ignores_spacing else steps[axis]
        self._interval = _abi.library.cdiff_time_step(settings, size, spacing) or 1.0
        times = [frame * self._interval for frame in range(self._iterations + 1)]
        made.Set(Pipeline.TIME_STEPS(), times, len(times))
        made.Set(Pipeline.TIME_RANGE(), [0, times[-1]], 2)

    def aim(
        self, values: dict[str, Any], choice: Choice, source: Any, request: Any, version: int
    ) -> Any:
        """Narrows a run to the frame that is requested, and returns what it starts from: the
        source, or an earlier frame. `version` changes with the pipeline."""
        if self._refusal:
            raise ValueError(self._refusal)
        asked = request.Get(Pipeline.UPDATE_TIME_STEP()) / self._interval
        self._frame = int(max(0, min(asked, self._iterations)) + 0.5)
        values["LastFrame"] = [self._frame]
        if version != self._version or self._frame <= self._last_frame:
            self._last = None
        self._version = version
        if self._last is None:
            return source
        values["FirstFrame"] = [self._last_frame]
        if self._contrast > 0:
            values["Contrast"] = [self._contrast]
        choice.scalars = choice.result or choice.scalars
        return self._last

    def keep(self, report: _abi.Report, output: Any) -> None:
        """After that run has succeeded."""
        self._last_frame, self._contrast = self._frame, report.contrast[0]
        output.GetInformation().Set(vtkDataObject.DATA_TIME_STEP(), self._frame * self._interval)
        self._last = output.NewInstance() if report.can_continue else None
        if self._last is not None:
            copy_hierarchy(output, self._last)
