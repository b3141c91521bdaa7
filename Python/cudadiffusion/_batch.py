"""Arrays with more axes than those of space and channels, which hold many images."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ._abi import library
from ._arrays import axis_of, broadcasts, filter_array
from ._core import is_data, part_of
from ._keywords import as_list
from ._libraries import is_lazy, library_of
from ._properties import COMPANIONS, DIFFUSION, MEASURING
from ._request import Outcome, Request


def _filter_one(array: Any, request: Request, direction: Any) -> Outcome:
    if not is_lazy(array):
        return filter_array(array, request, direction)
    from ._lazy import filter_in_chunks

    return filter_in_chunks(array, request, direction)


# ---- The order of the axes: the batch, space and channels ----


def _take_order(request: Request, shape: tuple[int, ...]) -> tuple[list[int], ...]:
    space = [axis_of("axes", axis, shape) for axis in as_list(request.given.pop("axes"))]
    given = request.given.pop("channel_axis", None)
    channel = [] if given is None else [axis_of("channel_axis", given, shape)]
    if not 1 <= len(space) <= 3 or len({*space, *channel}) < len(space + channel):
        raise ValueError("axes must name 1 to 3 different axes, and not that of the channels.")
    return [axis for axis in range(len(shape)) if axis not in space + channel], space, channel


def _reorder(array: Any, given: Any, order: list[int]) -> Any:
    """Puts an array that has these of the image's axes into their order. Tensors add axes after
    those. None if it has others."""
    xp, kept, own = library_of(array), sorted(order), tuple(np.shape(given))
    shape = tuple(array.shape[axis] for axis in kept)
    if not broadcasts(own[: len(shape)], shape):
        return None
    shape += own[len(shape) :]
    whole = xp.module.broadcast_to(given if is_lazy(given) else xp.adopt(given), shape)
    return xp.permute(whole, [*map(kept.index, order), *range(len(order), len(shape))])


def _take_varying(request: Request, array: Any, others: list[int], space: list[int]) -> Any:
    """Reorders the arrays beside the image, and takes out those that have the batch's axes too."""
    varying = {}
    for keyword in request.given.keys() & COMPANIONS:
        given = request.given[keyword]
        has_batch = len(space) < np.ndim(given) <= len(others + space)
        if has_batch and (found := _reorder(array, given, others + space)) is not None:
            varying[keyword] = found
            del request.given[keyword]
        elif np.ndim(given) > 0 and (found := _reorder(array, given, space)) is not None:
            request.given[keyword] = found
    return varying


# ---- Many images in one call of the core ----


def _model_of(request: Request) -> str:
    """Or an empty text, if channels would affect each other."""
    if request.filter is not DIFFUSION or request.given.get("share_edges"):
        return ""
    item = DIFFUSION.properties["Model"]
    model = item.choices[item.number_of(request.given.get("model", "Linear"))]
    return "" if "Enhancing" in model else model


def _may_hide_fill_values(images: Any) -> bool:
    """The core would seek them only at the ends of the whole stack's range."""
    xp = library_of(images)
    if not xp.type_of(images).startswith(("int", "uint", "float")) or 0 in images.shape:
        return True
    axes, extremes = tuple(range(1, images.ndim)), (xp.module.amin, xp.module.amax)
    ends = {end for extreme in extremes for end in extreme(images, axes).tolist()} - {None}
    return any(
        not is_data(end, "float32") or library.cdiff_is_usual_fill_value(end) for end in ends
    )


def _can_stack(images: Any, request: Request, varying: dict[str, Any], axes: int) -> bool:
    """Whether the images may be the slices of a volume: nothing may be measured over that."""
    model, given = _model_of(request), request.given | varying
    return bool(
        axes < 3
        and (model == "Linear" or (model == "Perona-Malik" and given.get("contrast")))
        and not given.keys() & {"diffusivity_array", "capacity", "source"}
        and all(len(entry) == 1 for entry in request.again({}).take_spacing(axes, False))
        and (as_list(given.get("no_data_values", ())) or not _may_hide_fill_values(images))
    )


def _all_at_once(
    images: Any, request: Request, varying: dict[str, Any], axes: int, direction: Any
) -> Outcome | None:
    """As slices or as channels, where that gives each image its own result."""
    if direction is None and _can_stack(images, request, varying, axes):
        stacks = {key: v.reshape(images.shape[: axes + 1]) for key, v in varying.items()}
        return filter_array(images, request.again(stacks, is_stack=True))
    if not _model_of(request) or varying or images.ndim > axes + 1:
        return None
    result, reports = filter_array(images, request.again({"channel_axis": 0}), direction)
    return None if reports[0].no_data_count else (result, reports)


def _one_by_one(
    array: Any, request: Request, varying: dict[str, Any], batch: tuple[int, ...], direction: Any
) -> Outcome:
    results, reports, total = [], [], math.prod(batch)
    for number, index in enumerate(np.ndindex(*batch)):
        overall = part_of(request.progress, number, total)
        own = request.again({key: v[index] for key, v in varying.items()}, progress=overall)
        try:
            result, ran = _filter_one(array[index], own, direction)
        except ValueError as error:
            if number == 0:  # which most likely tells of a setting
                raise
            raise ValueError(f"In the image at {list(index)} of the batch: {error}") from None
        results.append(result)
        reports += ran
    if "out" in varying:
        return varying["out"], reports
    module = np.ma if isinstance(array, np.ma.MaskedArray) else library_of(array).module
    return module.stack(results), reports


def filter_ordered(
    array: Any, request: Request, varying: dict[str, Any], batch: int, direction: Any
) -> Outcome:
    """The first `batch` axes count images. `varying` are the keywords that have those too."""
    count, item = math.prod(array.shape[:batch]), tuple(array.shape[batch:])
    axes, outcome = len(item) - (request.given["channel_axis"] is not None), None
    if is_lazy(array) and all(len(sizes) == 1 for sizes in array.chunks[batch:][:axes]):
        from ._lazy import filter_whole_images

        return filter_whole_images(array, request, varying, batch, direction)
    # 3 or 4 channels of bytes would pass for colour.
    if count > 4 and "out" not in varying and not is_lazy(array):
        outcome = _all_at_once(array.reshape(count, *item), request, varying, axes, direction)
    result, reports = outcome or _one_by_one(
        array, request, varying, array.shape[:batch], direction
    )
    return result.reshape(array.shape), reports


def filter_batch(array: Any, request: Request, direction: Any = None) -> Outcome:
    """`filter_array` for an array that may be lazy, or have `axes`."""
    if is_lazy(array):
        request.refuse(("out",), "a lazy array; store its result with Dask")
        if np.isnan(array.size):
            raise ValueError("The array's shape is not known. Call its compute_chunk_sizes first.")
    if "axes" not in request.given:
        return _filter_one(array, request, direction)
    xp, out = library_of(array), request.given.pop("out", None)
    array = array if hasattr(array, "reshape") else xp.adopt(array)
    others, space, channel = _take_order(request, tuple(array.shape))
    if request.filter in MEASURING:
        raise ValueError(f"{request.filter.label} takes no batch. Give it one image at a time.")
    if any(array.shape[axis] == 0 for axis in others):
        raise ValueError("The batch holds no image.")
    order, varying = others + space + channel, _take_varying(request, array, others, space)
    if out is not None:
        if np.shape(out) != array.shape:
            raise ValueError(f"out has the shape {np.shape(out)}, and not {tuple(array.shape)}.")
        varying["out"] = library_of(out).permute(out, order)
    request.given["channel_axis"] = -1 if channel else None
    result, reports = filter_ordered(
        xp.permute(array, order), request, varying, len(others), direction
    )
    return xp.permute(result, np.argsort(order).tolist()) if out is None else out, reports
