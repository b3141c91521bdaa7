"""Arrays that are stored in chunks, and pass through memory a block at a time."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._libraries import is_lazy
from .failures import Failure, words_of
from .layout import Layout
from .memory import Budget

_CHUNK = {"z": 64, "y": 128, "x": 128}  # of a new volume
_FLAT_CHUNK = {"y": 1024, "x": 1024}


def chunks_for(layout: Layout) -> tuple[int, ...]:
    sizes = _CHUNK if "z" in layout.axes else _FLAT_CHUNK
    return tuple(min(size, sizes.get(letter, 1)) for letter, size in zip(*layout))


def _block(shape: Sequence[int], unit: Sequence[int], samples: float) -> tuple[int, ...]:
    """The box of whole units with at most so many samples that is nearest to a cube."""
    block = list(unit)
    while axes := [
        axis
        for axis, side in enumerate(block)
        if side < shape[axis] and math.prod(block) / side * (side + unit[axis]) <= samples
    ]:
        shortest = min(axes, key=block.__getitem__)
        block[shortest] = min(block[shortest] + unit[shortest], shape[shortest])
    return tuple(block)


def _recut(values: Any, block: tuple[int, ...]) -> Any:
    """Dask would go by way of blocks of 128 MiB."""
    return values.rechunk(block, block_size_limit=1)


def load(stored: Any, layout: Layout, budget: Budget | None, file: Path) -> Any:
    """Whole if the budget allows it, and otherwise lazily. Each stored chunk is then read once a
    pass, and those that are planes or rows are joined and cut into cubes."""
    if budget is None or 0 in layout.shape or budget.holds(stored, layout):
        return stored[...]
    import dask.array

    def read(_: Any, box: Any, *__: Any) -> Any:
        try:
            return stored[box]
        except Exception as error:
            raise Failure(f"{file}: {words_of(error)}") from error

    samples = budget.block_samples(stored, layout)
    shape = [1 if letter == "t" else size for letter, size in zip(*layout)]
    least = [size if letter == "c" else 1 for letter, size in zip(*layout)]
    chunk, cube = stored.chunks or least, _block(shape, least, samples)
    units = [max(own if own <= side else 1, n) for own, side, n in zip(chunk, cube, least)]
    meta = np.empty((0,) * stored.ndim, stored.dtype)
    values = dask.array.from_array(
        stored, _block(shape, chunk, samples), name=False, getitem=read, meta=meta
    )
    return _recut(values, _block(shape, units, samples))


def _boxes(shape: Sequence[int], block: Sequence[int]) -> Iterator[tuple[slice, ...]]:
    axes = zip(shape, block)
    cuts = ([slice(i, min(i + step, size)) for i in range(0, size, step)] for size, step in axes)
    return itertools.product(*cuts)


def store(values: Any, target: Any) -> None:
    """Each of the target's chunks is written once."""
    if is_lazy(values):
        samples = math.prod(values.chunksize)
        aligned = _block(values.shape, target.chunks or values.chunksize, samples)
        _recut(values, aligned).store(target, lock=False)
    else:
        target[...] = values


def _shrink_box(finer: Any, level: Any, factors: Any, are_means: bool, box: Any) -> None:
    spans = [(part.start * n, part.stop * n) for part, n in zip(box, factors.tolist())]
    values = finer[tuple(slice(min(a, size - 1), b) for (a, b), size in zip(spans, finer.shape))]
    lacking = [(0, b - a - size) for (a, b), size in zip(spans, values.shape)]
    values = np.pad(values, lacking, "edge")
    if are_means:
        boxes = [size for pair in zip(values.shape // factors, factors) for size in pair]
        mean = values.reshape(boxes).mean(tuple(range(1, len(boxes), 2)))
        level[box] = np.rint(mean) if level.dtype.kind in "biu" else mean
    else:
        level[box] = values[tuple(slice(None, None, n) for n in factors)]


def shrink(finer: Any, level: Any, are_means: bool, by_dask: bool) -> Any:
    """Fills a level of a pyramid, and returns the factor along each axis. A level's size may have
    been rounded either way, so the last samples of the finer one may repeat or be left out."""
    covering = np.array(finer.shape) // np.add(level.shape, 1) + 1
    factors = np.maximum(np.rint(np.divide(finer.shape, level.shape)).astype(int), covering)
    fill = functools.partial(_shrink_box, finer, level, factors, are_means)
    if by_dask:  # whose scheduler shows the progress, and heeds a stop
        import dask

        dask.compute(*map(dask.delayed(fill), _boxes(level.shape, level.chunks)))
    else:
        for box in _boxes(level.shape, level.chunks):
            fill(box)
    return factors
