"""The memory that a run may take, and what that allows."""

from __future__ import annotations

import ctypes
import math
import mmap
import sys
import threading
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import _abi
from .._properties import DENOISE, Filter
from .layout import Layout

MIB = 1 << 20
# The values that a sample takes while it is filtered, and the usual overlap of blocks.
_DIFFUSING, _DENOISING = (6, 16), (11, 31)
_FOR_A_BLOCK, _FOR_WAITING = 1 / 2, 1 / 8  # of a budget; Dask's graph takes 100 KiB a block besides
# A smaller block would save less than its graph takes, and a stop is heeded only between blocks.
_BLOCK_SAMPLES = 1 << 15, 1 << 25
_RESERVE = 48 * MIB  # of a process's limit, for threads' stacks and BLAS's buffer
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # of glibc's mallopt


def be_frugal() -> None:
    """By default each of a library's threads reserves 72 MiB, and freed blocks stay resident."""
    threading.stack_size(MIB)
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, MIB)


def _in_use() -> tuple[int, int]:
    """The bytes that are resident, and those that the process's own limits leave it."""
    if sys.platform != "linux":
        return 0, sys.maxsize
    import resource

    pages = Path("/proc/self/statm").read_text().split()
    space, resident, data = (int(pages[column]) * mmap.PAGESIZE for column in (0, 1, 5))
    left = sys.maxsize
    for kind, used in ((resource.RLIMIT_AS, space), (resource.RLIMIT_DATA, data)):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            left = min(left, limit - used - _RESERVE)
    return resident, left


def available() -> float:
    """In bytes."""
    return float(max(min(_abi.library.cdiff_available_memory(), _in_use()[1]), MIB))


def real_bytes(array: Any) -> int:
    """Of a value as the core computes with it."""
    return int(np.result_type(array.dtype, "f4").itemsize)


def least_bytes(array: Any) -> int:
    """Of the array and its result."""
    return int(math.prod(array.shape) * (array.dtype.itemsize + real_bytes(array)))


class Budget(NamedTuple):
    filter: Filter
    limit: float  # --memory-limit in MiB, or 0

    def bytes(self) -> float:
        """What the program itself takes counts against a limit, up to three quarters of it."""
        limit = self.limit * MIB or math.inf
        return min(available(), max(limit - _in_use()[0], limit / 4))

    def _costs(self) -> tuple[int, int]:
        return _DENOISING if self.filter is DENOISE else _DIFFUSING

    def holds(self, array: Any, layout: Layout) -> bool:
        working = layout.samples("zyxc") * self._costs()[0] * real_bytes(array)
        return least_bytes(array) + working <= self.bytes()

    def block_samples(self, array: Any, layout: Layout) -> float:
        """Without its overlap."""
        (copies, overlap), axes, channels = self._costs(), len(layout.space), layout.samples("c")
        room = _FOR_A_BLOCK * self.bytes() / (copies * real_bytes(array) * channels)
        side = room ** (1 / max(axes, 1))
        samples = max(side - 2 * overlap, side / 2) ** axes * channels
        return float(np.clip(samples, *_BLOCK_SAMPLES))

    def waiting_bytes(self) -> float:
        return _FOR_WAITING * self.bytes()
