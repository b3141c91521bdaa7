"""The memory that a run may take, and what that allows."""

from __future__ import annotations

import ctypes
import math
import mmap
import resource
import threading
from pathlib import Path
from typing import Any, NamedTuple

from .. import _abi
from .._properties import DENOISE, Filter

MIB = 1 << 20
# In values of the arithmetic's type, for each sample.
_WORKING_COPIES, _DENOISING_COPIES = 4, 12
_BLOCK_COPIES = 32  # with the block's overlap, its neighbours, and what the libraries hold
_MOST_IN_A_BLOCK = 1 << 25  # samples; a stop is heeded only between blocks
_RESERVE = 48 * MIB  # of a process's limit, for threads' stacks and BLAS's buffer
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # of glibc's mallopt


def be_frugal() -> None:
    """By default each of a library's threads reserves 72 MiB, and freed blocks stay resident."""
    threading.stack_size(MIB)
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, MIB)


def _in_use() -> tuple[int, int, int]:
    """The bytes of the address space, of what is resident, and of the data."""
    pages = Path("/proc/self/statm").read_text().split()
    space, resident, data = (int(pages[column]) * mmap.PAGESIZE for column in (0, 1, 5))
    return space, resident, data


def available() -> float:
    """In bytes, within the process's own limits too."""
    space, _, data = _in_use()
    left = [_abi.library.cdiff_available_memory()]
    for kind, used in ((resource.RLIMIT_AS, space), (resource.RLIMIT_DATA, data)):
        limit = resource.getrlimit(kind)[0]
        left += [limit - used - _RESERVE] * (limit != resource.RLIM_INFINITY)
    return float(max(min(left), MIB))


def real_bytes(array: Any) -> int:
    """Of a value as the core computes with it."""
    return int(max(array.dtype.itemsize, 4))


def least_bytes(array: Any) -> int:
    """Of the array and its result."""
    return int(math.prod(array.shape) * (array.dtype.itemsize + real_bytes(array)))


class Budget(NamedTuple):
    filter: Filter
    limit: float  # --memory-limit in MiB, or 0

    def bytes(self) -> float:
        """What the program itself takes counts against a limit, up to three quarters of it."""
        limit = self.limit * MIB or math.inf
        return min(available(), max(limit - _in_use()[1], limit / 4))

    def holds(self, array: Any, times: int) -> bool:
        copies = _DENOISING_COPIES if self.filter is DENOISE else _WORKING_COPIES
        working = math.prod(array.shape) / times * copies * real_bytes(array)
        return bool(least_bytes(array) + working <= self.bytes())

    def block_samples(self, array: Any) -> float:
        return min(self.bytes() / (_BLOCK_COPIES * real_bytes(array)), _MOST_IN_A_BLOCK)
