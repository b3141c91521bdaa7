"""Arrays with more axes than those of space and channels, which hold many images."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ._arrays import axis_of, broadcasts, filter_array
from ._keywords import as_list
from ._libraries import instance_of, library_of
from ._properties import COMPANIONS, DIFFUSION
from ._request import Outcome, Request


def _is_lazy(array: Any) -> bool:
    return instance_of(array, "dask.array", "Array")


def _filter_one(array: Any, request: Request, direction: Any) -> Outcome:
    if not _is_lazy(array):
        return filter_array(array, request, direction)
    from ._lazy import filter_lazily

    return filter_lazily(array, request, direction)


def _take_order(request: Request, shape: tuple[int, ...]) -> tuple[list[int], ...]:
    """The axes of the batch, of space, and of the channels."""
    space = [axis_of("axes", axis, shape) for axis in as_list(request.given.pop("axes"))]
    given = request.given.pop("channel_axis", None)
    channel = [] if given is None else [axis_of("channel_axis", given, shape)]
    if not 1 <= len(space) <= 3 or len({*space, *channel}) < len(space + channel):
        raise ValueError("axes must name 1 to 3 different axes, and not that of the channels.")
    return [axis for axis in range(len(shape)) if axis not in space + channel], space, channel


def _take_varying(request: Request, array: Any, order: list[int], axes: int) -> dict[str, Any]:
    """Takes out the arrays that have the batch's axes too, and gives them the image's new order."""
    xp, kept, found = library_of(array), sorted(order), {}
    shape = tuple(array.shape[axis] for axis in kept)
    for keyword in request.given.keys() & COMPANIONS:
        own = tuple(np.shape(request.given[keyword]))
        if len(own) > axes and broadcasts(own, shape):
            given = request.given.pop(keyword)
            whole = xp.module.broadcast_to(given if _is_lazy(given) else xp.adopt(given), shape)
            found[keyword] = xp.permute(whole, [kept.index(axis) for axis in order])
    return found


def _model_of(request: Request) -> str:
    """Or an empty text, if channels or images would affect each other."""
    if request.filter is not DIFFUSION or request.given.get("share_edges"):
        return ""
    item = DIFFUSION.properties["Model"]
    model = item.choices[item.number_of(request.given.get("model", "Linear"))]
    return "" if "Enhancing" in model else model


def _can_stack(request: Request, keywords: set[str], axes: int) -> bool:
    """Whether the images may be the slices of a volume: nothing may be measured over that."""
    model, spacing = _model_of(request), request.again({}).take_spacing(axes, False)
    is_fixed = model == "Linear" or (model == "Perona-Malik" and request.given.get("contrast"))
    is_even = all(len(entry) == 1 for entry in spacing)
    return bool(is_fixed and is_even and axes < 3) and not keywords & {
        "diffusivity_array",
        "capacity",
    }


def _one_by_one(
    array: Any, request: Request, varying: dict[str, Any], batch: tuple[int, ...], direction: Any
) -> Outcome:
    results, reports, total = [], [], math.prod(batch)
    for number, index in enumerate(np.ndindex(*batch)):

        def overall(share: float, number: int = number) -> Any:
            return request.progress and request.progress((number + share) / total)

        own = request.again({key: v[index] for key, v in varying.items()}, progress=overall)
        result, ran = _filter_one(array[index], own, direction)
        results.append(result)
        reports += ran
    if "out" in varying:
        return varying["out"], reports
    module = np.ma if isinstance(array, np.ma.MaskedArray) else library_of(array).module
    return module.stack(results).reshape(array.shape), reports


def filter_batch(array: Any, request: Request, direction: Any = None) -> Outcome:
    """`filter_array` for an array that may be lazy, or have `axes`."""
    if "axes" not in request.given:
        return _filter_one(array, request, direction)
    xp, out = library_of(array), request.given.pop("out", None)
    array = array if hasattr(array, "reshape") else xp.adopt(array)
    others, space, channel = _take_order(request, tuple(array.shape))
    order, keywords = others + space + channel, set(request.given)
    varying = _take_varying(request, array, others + space, len(space))
    if out is not None:
        if np.shape(out) != array.shape:
            raise ValueError(f"out has the shape {np.shape(out)}, and not {tuple(array.shape)}.")
        varying["out"] = library_of(out).permute(out, order)
    array = xp.permute(array, order)
    batch, item = tuple(array.shape[: len(others)]), tuple(array.shape[len(others) :])
    count, last = math.prod(batch), {"channel_axis": -1 if channel else None}
    if count == 0:
        raise ValueError("The batch holds no image.")
    is_many = count > 4 and out is None  # 3 or 4 channels of bytes would pass for colour
    if is_many and direction is None and _can_stack(request, keywords, len(space)):
        stacks = {key: v.reshape(count, *item[: len(space)]) for key, v in varying.items()}
        own = request.again(stacks | last, is_stack=True)
        result, reports = _filter_one(array.reshape(count, *item), own, None)
    elif is_many and _model_of(request) and not (channel or varying or _is_lazy(array)):
        own = request.again({"channel_axis": 0})
        result, reports = filter_array(array.reshape(count, *item), own, direction)
    else:
        result, reports = _one_by_one(array, request.again(last), varying, batch, direction)
    if out is not None:
        return out, reports
    return xp.permute(result.reshape(array.shape), np.argsort(order).tolist()), reports
