"""Arrays that are stored in chunks, and pass through memory a block at a time."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .layout import Layout

_CHUNK = {"z": 64, "y": 128, "x": 128}  # of a new volume
_FLAT_CHUNK = {"y": 1024, "x": 1024}


def chunks_for(layout: Layout) -> tuple[int, ...]:
    sizes = _CHUNK if "z" in layout.axes else _FLAT_CHUNK
    return tuple(min(size, sizes.get(letter, 1)) for letter, size in zip(*layout))


def load(stored: Any, layout: Layout, options: dict[str, Any]) -> Any:
    return stored[...]


def _boxes(shape: Sequence[int], block: Sequence[int]) -> Iterator[tuple[slice, ...]]:
    axes = zip(shape, block)
    cuts = ([slice(i, min(i + step, size)) for i in range(0, size, step)] for size, step in axes)
    return itertools.product(*cuts)


def store(values: Any, target: Any) -> None:
    target[...] = values


def shrink(finer: Any, level: Any, are_means: bool) -> Any:
    """Fills a level of a pyramid, and returns the factor along each axis. A level's size may have
    been rounded either way, so the last samples of the finer one may repeat or be left out."""
    covering = np.array(finer.shape) // np.add(level.shape, 1) + 1
    factors = np.maximum(np.rint(np.divide(finer.shape, level.shape)).astype(int), covering)
    for box in _boxes(level.shape, level.chunks):
        spans = [(part.start * n, part.stop * n) for part, n in zip(box, factors.tolist())]
        values = finer[
            tuple(slice(min(a, size - 1), b) for (a, b), size in zip(spans, finer.shape))
        ]
        lacking = [(0, b - a - size) for (a, b), size in zip(spans, values.shape)]
        values = np.pad(values, lacking, "edge")
        if are_means:
            boxes = [size for pair in zip(values.shape // factors, factors) for size in pair]
            mean = values.reshape(boxes).mean(tuple(range(1, len(boxes), 2)))
            level[box] = np.rint(mean) if level.dtype.kind in "biu" else mean
        else:
            level[box] = values[tuple(slice(None, None, n) for n in factors)]
    return factors
