"""Filters an array of Dask chunk by chunk, with the result that it would have whole.

The core measures what it needs of the whole image, such as its range or its noise, in a fixed
order. Each measurement is one pass over the chunks, at the call. The filtering itself is lazy.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import dask
import dask.array as da
import numpy as np

from . import _abi
from ._arrays import broadcasts, filter_array, refuse_likely_colour, take_channel_axis
from ._batch import filter_ordered
from ._core import Cancelled, idle_contexts, warn_of
from ._libraries import library_of
from ._properties import COMPANIONS, DIFFUSION, FILTERS, SMOOTH_LABELS
from ._request import Outcome, Request

_CORNER = 32  # samples along each axis of the chunk that tells what the core needs
_FAN_IN = 8
_REDUCE = {_abi.SUM: np.add, _abi.MAX: np.maximum}
# A chunk's share of a measurement, or the whole image's, and how shares combine.
Measurement = tuple[int, Any]
# Along an axis: the first of a chunk's own samples, and its overlap before and after those.
Place = tuple[int, int, int]


@dataclass
class _Call:
    """A request that can travel to a worker."""

    filter: int
    given: dict[str, Any]
    as_options: bool
    direction: Any

    @contextlib.contextmanager
    def request(self, keywords: dict[str, Any]) -> Iterator[Request]:
        which = FILTERS[self.filter]
        request = Request.start(which, self.given | keywords, as_options=self.as_options)
        try:
            yield request
        finally:
            idle_contexts.append(request.context)


# ---- Chunks that hold whole images ----


def _filter_images(*arrays: Any, call: _Call, keywords: list[str], batch: int) -> Any:
    shape = arrays[0].shape[: arrays[0].ndim - (call.given["channel_axis"] is not None)]
    varying = {key: array.reshape(shape) for key, array in zip(keywords, arrays[1:])}
    with call.request({}) as request:
        result, reports = filter_ordered(arrays[0], request, varying, batch, call.direction)
    warn_of(reports, 1)
    return result


def filter_whole_images(
    images: Any, request: Request, varying: dict[str, Any], batch: int, direction: Any
) -> Outcome:
    """`filter_ordered` where nothing need be measured across chunks. The first image is filtered at
    once, which checks the settings and gives the report."""
    axes = images.ndim - (request.given["channel_axis"] is not None)
    images = images.rechunk((*images.chunks[:axes], *images.shape[axes:]))
    shared = dask.compute(request.given, traverse=True)[0]
    call = _Call(request.filter.number, shared, request.as_options, direction)
    beside = [da.asanyarray(array).rechunk(images.chunks[:axes]) for array in varying.values()]
    first = dask.compute(*(array[(0,) * batch] for array in (images, *beside)))
    with call.request(dict(zip(varying, first[1:]))) as own:
        sample, reports = filter_array(first[0], own, direction)
    work = functools.partial(_filter_images, call=call, keywords=[*varying], batch=batch)
    beside = [array.reshape(*array.shape, *[1] * (images.ndim - axes)) for array in beside]
    return da.map_blocks(work, images, *beside, meta=sample[(None,) * batch][:0]), reports


# ---- Images in chunks ----


@dataclass
class _Job:
    """All that a worker needs to filter a chunk. Space comes first in its arrays, then channels."""

    call: _Call
    companions: list[str]
    size: tuple[int, ...]
    known: list[Measurement] = field(default_factory=list)

    def run(self, places: list[Place], arrays: Any, wanted: int = 1) -> tuple[Any, Any]:
        """Returns the outcome and the overlap that it needs. If the core asks for measurements that
        are not known, it returns None and the chunk's shares of up to `wanted` of them."""
        shares: list[Measurement] = []

        def measure(_: Any, number: int, values: Any, count: int, reduction: int) -> bool:
            view = np.ctypeslib.as_array(values, (count,))
            if number < len(self.known):
                view[:] = self.known[number][1]
                return False
            shares[number - len(self.known) :] = [(reduction, view.copy())]
            return len(shares) >= wanted

        chunk = _abi.Chunk((*self.size[::-1], 1, 1)[:3], _abi.Measure(measure), None)

        def place(image: _abi.Image) -> None:
            image.chunk = ctypes.pointer(chunk)
            for axis, (first, before, after) in enumerate(places[::-1]):
                image.start[axis], image.ghosts[axis] = first - before, (before, after)

        with self.call.request(dict(zip(self.companions, arrays[1:]))) as request:
            request.place = place
            with contextlib.suppress(Cancelled):
                outcome = filter_array(arrays[0], request, self.call.direction)
        return (None, shares) if shares else (outcome, chunk.overlap[: len(self.size)][::-1])


@dataclass
class _Chunks:
    """The image and the arrays beside it, in chunks that overlap."""

    own: tuple[tuple[int, ...], ...]
    arrays: list[Any]
    places: list[list[Place]]  # for each axis of space

    @classmethod
    def cut(cls, arrays: list[Any], overlap: list[int], wraps: list[bool]) -> _Chunks:
        """Chunks grow to twice their overlap, which would otherwise be most of the work."""
        own, places, depths = [], [], {}
        for axis, (depth, is_periodic) in enumerate(zip(overlap, wraps)):
            size, least = arrays[0].shape[axis], max(2 * depth, 2)
            sizes = da.overlap.ensure_minimum_chunksize(min(least, size), arrays[0].chunks[axis])
            depths[axis] = depth = depth * (len(sizes) > 1)
            starts = np.cumsum([0, *sizes]).tolist()
            ends = [depth * (is_periodic or 0 < start < size) for start in starts]
            own.append(sizes)
            places.append(list(zip(starts, ends, ends[1:])))
        boundary = {axis: "periodic" if each else "none" for axis, each in enumerate(wraps)}
        arrays = [array.rechunk((*own, *array.shape[len(own) :])) for array in arrays]
        padded = [da.overlap.overlap(array, depths, boundary) for array in arrays]
        return cls(arrays[0].chunks, padded, places)


def _share(job: _Job, wanted: int, places: list[Place], *arrays: Any) -> Any:
    return job.run(places, arrays, wanted)[1]


def _combine(*shares: list[Measurement]) -> list[Measurement]:
    return [
        (each[0][0], functools.reduce(_REDUCE[each[0][0]], (values for _, values in each)))
        for each in zip(*shares)
    ]


def _measure(job: _Job, chunks: _Chunks, wanted: int) -> list[Measurement]:
    share = dask.delayed(functools.partial(_share, replace(job, known=[*job.known]), wanted))
    blocks = [array.to_delayed().ravel() for array in chunks.arrays]
    indices = np.ndindex(*map(len, chunks.places))
    places = ([of_axis[i] for of_axis, i in zip(chunks.places, index)] for index in indices)
    shares = [share(*each) for each in zip(places, *blocks)]
    while len(shares) > 1:
        starts = range(0, len(shares), _FAN_IN)
        shares = [dask.delayed(_combine)(*shares[i : i + _FAN_IN]) for i in starts]
    return list(shares[0].compute())


def _filter_chunk(*arrays: Any, job: _Job, places: list[list[Place]], block_id: Any) -> Any:
    own = [of_axis[i] for of_axis, i in zip(places, block_id)]
    # Dask gave the arrays beside the image an axis of channels too.
    arrays = arrays[0], *(array.reshape(array.shape[: len(own)]) for array in arrays[1:])
    result = job.run(own, arrays)[0][0]
    return result[tuple(slice(before, -after or None) for _, before, after in own)]


def _take_companion(request: Request, keyword: str, size: tuple[int, ...]) -> Any:
    array = da.asanyarray(request.given.pop(keyword))
    if not broadcasts(array.shape, size):
        raise ValueError(
            f"{keyword} has the shape {array.shape}, and the image has {size} besides its "
            "channels. A lazy image takes no tensors."
        )
    return da.broadcast_to(array, size)


def _find_periodic_axes(request: Request, size: tuple[int, ...], x_first: bool) -> list[bool]:
    keywords = {key: v for key, v in request.given.items() if key.startswith("boundary")}
    settings = replace(request, given=keywords).take_settings(size[::-1], 1, x_first)
    kinds = [settings.get(f"Boundary{letter}") for letter in "XYZ"[: len(size)]]
    return [request.filter is DIFFUSION and kind == [_abi.PERIODIC] for kind in kinds[::-1]]


def filter_in_chunks(image: Any, request: Request, direction: Any) -> Outcome:
    if image.size == 0:
        result, reports = filter_array(image.compute(), request, direction)
        return da.asanyarray(result), reports
    refuse_likely_colour(library_of(image), image, request)
    channel = take_channel_axis(request, image.shape)
    values = image if channel is None else da.moveaxis(image, channel, -1)
    size = values.shape[: values.ndim - (channel is not None)]
    spacing = request.again({}).take_spacing(len(size), direction is not None)
    if any(len(entry) > 1 for entry in spacing):
        raise ValueError("An uneven grid cannot be done chunk by chunk. Load the image first.")
    keywords = [keyword for keyword in COMPANIONS if keyword in request.given]
    arrays = [values, *(_take_companion(request, keyword, size) for keyword in keywords)]
    wraps = _find_periodic_axes(request, size, direction is not None)
    given = request.given | {"channel_axis": None if channel is None else -1}
    job = _Job(_Call(request.filter.number, given, request.as_options, direction), keywords, size)

    corner = dask.compute(*(array[(slice(_CORNER),) * len(size)] for array in arrays))
    while (found := job.run([(0, 0, 0)] * len(size), corner))[0] is None:
        # Diffusion sums slopes, which reach a neighbour, for one channel after another.
        of_slopes = request.filter is DIFFUSION and found[1][0][0] == _abi.SUM
        wanted = values.shape[-1] if of_slopes and channel is not None else 1
        job.known += _measure(job, _Chunks.cut(arrays, [int(of_slopes)] * len(size), wraps), wanted)
    (sample, reports), overlap = found
    for figure in ("hot_pixels", "labels_found", "relabelled", "passes"):  # the corner's
        setattr(reports[0], figure, 0)
    if request.filter is SMOOTH_LABELS:
        reports[0].volume_change = np.nan

    chunks = _Chunks.cut(arrays, overlap, wraps)
    beside = (array if channel is None else array[..., None] for array in chunks.arrays[1:])
    work = functools.partial(_filter_chunk, job=job, places=chunks.places)
    result = da.map_blocks(work, chunks.arrays[0], *beside, chunks=chunks.own, meta=sample[:0])
    result = result if channel is None else da.moveaxis(result, -1, channel)
    return result.rechunk(image.chunks), reports
