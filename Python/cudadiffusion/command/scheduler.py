"""Runs Dask's graphs one task at a time, since the core has its own threads."""

from __future__ import annotations

import itertools
import tempfile
from collections import UserDict
from pathlib import Path
from typing import Any

import numpy as np

from .._core import Cancelled
from .progress import Progress


class _Results(UserDict[Any, Any]):
    """A block waits for its neighbours, so Dask holds whole layers of blocks. Past so many bytes,
    the oldest wait in files."""

    def __init__(self, folder: Path, room: float) -> None:
        super().__init__()
        self._names = (folder / f"{number}.npy" for number in itertools.count())
        self._room = room
        self._sizes: dict[Any, int] = {}  # of the arrays in memory, from the oldest on
        self._files: dict[Any, Path] = {}

    def __setitem__(self, key: Any, value: Any) -> None:
        if type(value) is np.ndarray:
            size = max(value.nbytes, getattr(value.base, "nbytes", 0))  # a view holds its base
            while self._sizes and sum(self._sizes.values()) + size > self._room:
                oldest = next(iter(self._sizes))
                self._files[oldest] = next(self._names)
                np.save(self._files[oldest], self.data[oldest])
                self.data[oldest] = None
                del self._sizes[oldest]
            self._sizes[key] = size
        self.data[key] = value

    def __getitem__(self, key: Any) -> Any:
        return np.load(self._files[key]) if key in self._files else self.data[key]

    def __delitem__(self, key: Any) -> None:
        del self.data[key]
        self._sizes.pop(key, None)
        if key in self._files:
            self._files.pop(key).unlink()


def one_task_at_a_time(folder: Path, room: float, progress: Progress) -> Any:
    """A context in which Dask does so. Each graph's progress starts from 0."""
    import dask.callbacks

    def after_task(_key: Any, _result: Any, _graph: Any, state: Any, _worker: Any) -> None:
        done, left = len(state["finished"]), len(state["ready"]) + len(state["waiting"])
        if progress(done / (done + left)):
            raise Cancelled

    def get(graph: Any, keys: Any, **_: Any) -> Any:
        watcher = dask.callbacks.Callback(posttask=after_task)
        with tempfile.TemporaryDirectory(dir=folder) as own, watcher:
            return dask.get(graph, keys, cache=_Results(Path(own), room))

    return dask.config.set(scheduler=get)
