"""Calls into the C core: its contexts, settings, failures, progress and reports."""

from __future__ import annotations

import ctypes
import warnings
import weakref
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from types import GeneratorType
from typing import Any

import numpy as np

from . import _abi
from ._abi import library

# Gets the share of the work that is done, and returns whether to stop.
ProgressCallback = Callable[[float], Any]
# By the names of ParaView's properties.
Values = Mapping[str, Sequence[float]]


def is_data(values: Any, kind: str) -> Any:
    """Whether values are not NaN, and below the magnitude that marks no data in that real type."""
    return abs(values) < (1e36 if kind == "float32" else 1e300)


class Cancelled(RuntimeError):
    """The progress callback asked to stop."""


_FAILURES = {_abi.INVALID: ValueError, _abi.OUT_OF_MEMORY: MemoryError, _abi.CANCELLED: Cancelled}


@dataclass(frozen=True)
class Report:
    """What a call ran. `str` gives the text that ParaView shows."""

    device: str  #: the GPU's name, or a text that starts with "CPU"
    method: str  #: "Steps", "Convolution", "Series", "Patches", "Multigrid", or empty
    time_step: float  #: of an iteration
    substeps: int  #: in an iteration
    steps: int  #: in all, whether or not the method took each
    diffusion_time: float
    gaussian_width: float  #: Linear: the sigma of an equal blur
    contrast: tuple[float, float]  #: Perona-Malik: the least and the greatest among the channels
    reach: int  #: with tensors: of the longest link, in samples along an axis
    noise: tuple[float, float]  #: `denoise`: sigma, the least and the greatest among the channels
    gain: float  #: if not 0, the noise's variance is `gain * (brightness - offset)`
    offset: float
    correlation_length: float  #: of the noise, in samples; 0 if it is white
    hot_pixels: int  #: that were replaced
    lambda_: float  #: the absolute lambda of `quality="fast"`, which diffuses for `time`
    tuning_reused: bool  #: whether an earlier call had measured this image's noise
    relabelled: int  #: `smooth_labels`: the samples that took another label
    volume_change: float  #: the greatest among the labels, as a share of its volume; NaN if lazy
    solver_iterations: int  #: the steady solver's, over all channels and axes
    residual: float  #: its estimated error, as a share of the range
    solved: int  #: the samples that it solved for, or filled
    cut_off: int  #: those that are joined to nothing held
    least: float  #: `steady_state` and `transient`: among the samples that are solved for or held
    greatest: float
    no_data_values: tuple[float, ...]  #: the fill values that it found, if none were given
    block_size: int  #: 0 on the CPU
    passes: int  #: trips of each channel through the working memory
    working_bytes: int
    milliseconds: float
    warning: str
    text: str = field(repr=False)

    @property
    def time(self) -> float:
        """Short for `diffusion_time`."""
        return self.diffusion_time

    def __str__(self) -> str:
        return self.text


def report_text(report: _abi.Report) -> str:
    text = ctypes.create_string_buffer(library.cdiff_report_text(report, None, 0) + 1)
    library.cdiff_report_text(report, text, len(text))
    return decode(text.value)


def read_report(report: _abi.Report) -> Report:
    values: dict[str, Any] = {"text": report_text(report), "contrast": tuple(report.contrast)}
    values |= {"noise": tuple(report.noise), "tuning_reused": bool(report.tuning_reused)}
    values["no_data_values"] = tuple(report.no_data_values[: report.no_data_count])
    values |= {name: getattr(report, name) for name in Report.__dataclass_fields__.keys() - values}
    return Report(**{name: decode(v) if isinstance(v, bytes) else v for name, v in values.items()})  # type: ignore[arg-type]


def decode(text: bytes) -> str:
    """A message that was cut to length may end inside a character."""
    return text.decode(errors="replace")


def warn_of(reports: Sequence[_abi.Report], stacklevel: int) -> None:
    for warning in {report.warning for report in reports} - {b""}:
        warnings.warn(decode(warning), stacklevel=stacklevel + 1)


def part_of(progress: ProgressCallback | None, number: int, count: int) -> ProgressCallback:
    """The progress of one of so many equal parts."""
    return lambda share: progress and progress((number + share) / count)


def _report_progress(
    progress: ProgressCallback | None, raised: list[BaseException]
) -> Generator[bool, float, None]:
    """The progress callback. Python runs a signal's handler as it enters the callback, and ctypes
    would drop what that raises. A generator is entered inside its `try`, so Ctrl-C is kept."""
    try:
        stops = False
        while True:
            fraction = yield stops
            stops = bool(progress and progress(fraction))
    except GeneratorExit:
        raise
    except BaseException as error:
        raised.append(error)
    while True:
        yield True


_RESUME = _abi.Progress(GeneratorType.send)


class _PooledBuffer:
    """Memory from a context's pool, which returns there once no array is based on it."""

    def __init__(self, address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.__array_interface__ = {"data": (address, False), "shape": shape, "typestr": dtype.str}
        self._address, self._give_back = address, library.cdiff_give_back

    def __del__(self) -> None:
        self._give_back(self._address)


class Context:
    """A cdiff_context, for one thread at a time."""

    def __init__(self) -> None:
        self._handle = library.cdiff_create()
        if not self._handle:
            raise MemoryError("The host has no memory left. Free some.")
        # At exit another thread may still be running, and the system frees everything anyway.
        weakref.finalize(self, library.cdiff_destroy, self._handle).atexit = False
        self._last: tuple[Values, _abi.Settings] | None = None

    def _check(self, status: int) -> None:
        if status != _abi.OK:
            message = decode(library.cdiff_message(self._handle))
            raise _FAILURES.get(status, RuntimeError)(message)

    def make_settings(self, values: Values) -> _abi.Settings:
        """The last result is cached, since the next call mostly has the same values."""
        if self._last and self._last[0] == values:
            return self._last[1]
        settings = _abi.Settings()
        library.cdiff_default_settings(settings, ctypes.sizeof(settings))
        for name, numbers in values.items():
            array = (ctypes.c_double * len(numbers))(*numbers)
            self._check(library.cdiff_set(self._handle, settings, name.encode(), array, len(array)))
        self._last = dict(values), settings
        return settings

    def take_bytes(self, size: int) -> int:
        """Memory that the GPU can write straight into, until it goes to cdiff_give_back."""
        address: int | None = library.cdiff_take_result(self._handle, min(size, 1 << 62))
        if not address:
            raise MemoryError(f"The host has no memory left for a result of {size >> 20} MiB.")
        return address

    def take_result(self, shape: tuple[int, ...], dtype: np.dtype[Any], size: int) -> Any:
        """An array of `size` such bytes."""
        return np.asarray(_PooledBuffer(self.take_bytes(size), shape, dtype))

    def run(
        self, function: Any, settings: _abi.Settings, *work: Any, progress: ProgressCallback | None
    ) -> _abi.Report:
        """Calls cdiff_run or one of its kin."""
        raised: list[BaseException] = []
        settings.progress, settings.progress_user = _RESUME, _report_progress(progress, raised)
        next(settings.progress_user)
        report = _abi.Report()
        status = function(self._handle, settings, *work, report)
        settings.progress_user = None
        if raised:
            raise raised.pop()
        self._check(status)
        return report


# Each call takes a context for itself, so the pool grows to the most calls that ran at once. It
# takes the one that was last returned, which still has the last call's tuning.
idle_contexts: list[Context] = []


def take_context() -> Context:
    try:
        return idle_contexts.pop()
    except IndexError:
        return Context()


def release_memory() -> None:
    """Frees the host and GPU memory that is kept to make the next call fast.

    >>> release_memory()
    """
    idle_contexts.clear()
