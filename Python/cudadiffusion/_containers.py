"""Filters the arrays in the containers of xarray, NiBabel, JAX and Zarr, and puts them back."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import axis_of, refuse_likely_colour
from ._batch import filter_batch
from ._dimensions import Dimension, axes_of_space, mixed_units
from ._keywords import as_list
from ._libraries import instance_of, library_of
from ._properties import COMPANIONS, MEASURING
from ._request import Outcome, Request

_STORES = ("zarr", "Array"), ("h5py", "Dataset")
_USUAL = {"gaussian_width": 0, "fwhm": 0, "axis_weights": 1, "boundary": "Insulated"}


def _in_chunks(array: Any) -> Any:
    """An array in a store as one of Dask's."""
    if not any(instance_of(array, *store) for store in _STORES):
        return array
    import dask.array

    return dask.array.from_array(array)


def filter_any_array(array: Any, request: Request, direction: Any = None) -> Outcome:
    request.given |= {key: _in_chunks(v) for key, v in request.given.items() if key in COMPANIONS}
    if not instance_of(array, "jax", "Array"):
        return filter_batch(_in_chunks(array), request, direction)
    request.refuse(("out",), "a JAX array, which never changes")
    result, reports = filter_batch(np.asarray(array), request, direction)

    def like_the_image(values: Any) -> Any:
        # The wait keeps the result's memory from the next call.
        return sys.modules["jax"].device_put(values, array.sharding).block_until_ready()

    request.extras.wrap(like_the_image)
    return like_the_image(result), reports


# ---- xarray ----


def _dimension_of(image: Any, name: Any) -> Dimension:
    if name not in image.coords:
        return Dimension(str(name), None, {})
    return Dimension(str(name), image[name].values, image[name].attrs)


def _axis_named(image: Any, keyword: str, name: Any) -> int:
    if isinstance(name, str) and name not in image.dims:
        raise ValueError(f"{keyword} is {name!r}, and the image's dimensions are {image.dims}.")
    return (
        int(image.dims.index(name)) if name in image.dims else axis_of(keyword, name, image.shape)
    )


def _spacing_along(dimension: Dimension) -> Any:
    """Times are in seconds."""
    places = dimension.places
    if places is None or len(places) < 2:
        return 1
    if places.dtype.kind in "Mm" or instance_of(places[0], "cftime", "datetime"):
        places = np.array([*(places - places[0])], "m8") / np.timedelta64(1, "s")
    if places.dtype.kind not in "iuf":
        return 1
    step, uneven = dimension._replace(places=places).find_spacing()
    return step if uneven is None else uneven


def _align(image: Any, keyword: str, array: Any, space: list[Any], channel: Any) -> Any:
    """A DataArray beside the image goes by the names of its dimensions."""
    dimensions = [name for name in image.dims if name != channel]
    if strangers := {*array.dims} - {*dimensions}:
        raise ValueError(f"{keyword} has the dimensions {strangers}, and may have {dimensions}.")
    sys.modules["xarray"].align(image, array, join="exact", copy=False)
    if {*array.dims} <= {*space}:
        dimensions = [name for name in dimensions if name in space]
    return array.variable.set_dims(dimensions).data


def _find_space(image: Any, request: Request, channel: Any) -> list[Any]:
    """The names of the dimensions of space. It leaves the keywords with indices in their place."""
    given, others = request.given, [name for name in image.dims if name != channel]
    found = [others[i] for i in axes_of_space([_dimension_of(image, name) for name in others])]
    axes = [
        _axis_named(image, "axes", name) for name in as_list(given.get("axes", found or others))
    ]
    space = [image.dims[axis] for axis in axes]
    guessed = () if "axes" in given else {*space} & {*image.dims[-1:]}
    if not all(_dimension_of(image, name).is_space(usual="") for name in guessed):
        refuse_likely_colour(library_of(None), image, request)
    if request.filter not in MEASURING:
        given["axes"] = axes
    elif space != others:
        raise ValueError(
            f"{request.filter.label} takes no batch, and of {others} only {space} are of space. "
            "Select one image."
        )
    names = [str(name).lower() for name in space]
    if (flow := str(given.get("axis")).lower()) in names:
        given["axis"] = names.index(flow)
    return space


def _list_by_axis(image: Any, given: dict[str, Any], space: list[Any]) -> None:
    """What goes by axis may name its dimensions. The others keep what is usual."""

    def usual(keyword: str, name: Any) -> Any:
        return _USUAL[keyword] if keyword in _USUAL else _spacing_along(_dimension_of(image, name))

    for keyword in given.keys() & {*_USUAL, "spacing"}:
        if isinstance(named := given[keyword], Mapping):
            if strangers := named.keys() - {*space}:
                raise ValueError(f"{keyword} names {strangers}, and space is {space}.")
            given[keyword] = [named[n] if n in named else usual(keyword, n) for n in space]


def filter_data_array(image: Any, request: Request) -> Outcome:
    request.refuse(("out",), "a DataArray")
    given, channel = request.given, request.given.get("channel_axis")
    if channel is not None:
        given["channel_axis"] = _axis_named(image, "channel_axis", channel)
        channel = image.dims[given["channel_axis"]]
    space = _find_space(image, request, channel)
    _list_by_axis(image, given, space)
    if "spacing" not in given and given.get("use_image_spacing", True):
        dimensions = [_dimension_of(image, name) for name in space]
        given["spacing"] = [*map(_spacing_along, dimensions)]
        mixed = mixed_units({each.name: each.unit for each in dimensions})
        if mixed and "axis_weights" not in given:
            warnings.warn(f"{mixed}; see axes and spacing.", stacklevel=5)
    for keyword in given.keys() & COMPANIONS:
        if isinstance(name := given[keyword], str):
            if name not in image.coords:
                raise ValueError(f"{keyword} is {name!r}, and the image has no such coordinate.")
            given[keyword] = image.coords[name]
        if instance_of(given[keyword], "xarray", "DataArray"):
            given[keyword] = _align(image, keyword, given[keyword], space, channel)
    declared = [image.attrs[key] for key in ("_FillValue", "missing_value") if key in image.attrs]
    if markers := [value for each in declared for value in np.ravel(each) if np.isfinite(value)]:
        given["no_data_values"] = list({*markers, *as_list(given.get("no_data_values", ()))})
    values, reports = filter_any_array(image.data, request)

    def like_the_image(array: Any) -> Any:
        if array.ndim == image.ndim:
            return type(image)(array, image.coords, image.dims, image.name, image.attrs)
        dimensions = [*space, *[channel] * (channel is not None), "component"]
        return type(image)(array, image.coords, dimensions, "flux").assign_coords(component=space)

    request.extras.wrap(like_the_image)
    return like_the_image(values), reports


# ---- NiBabel ----


def _from_z(image: Any, keyword: str, given: Any) -> Any:
    """An array beside the image, with its axes turned over as those of the image are."""
    if instance_of(given, "nibabel.spatialimages", "SpatialImage"):
        if image.affine is not None and not np.allclose(given.affine, image.affine, atol=1e-3):
            raise ValueError(
                f"{keyword} lies elsewhere than the image, by its affine. Resample it."
            )
        given = given.dataobj
    array = np.asanyarray(given)
    if (
        keyword == "diffusivity_array"
        and array.shape[3:] in ((6,), (9,), (3, 3))
        and array.shape != image.shape
    ):
        return array.swapaxes(0, 2)
    return array.T


def filter_nibabel_image(image: Any, request: Request) -> Outcome:
    """Its axes past the third are a batch, or channels."""
    request.refuse(("axes", "out"), "a NiBabel image")
    if image.ndim > 3 and instance_of(image, "nibabel", "Minc1Image"):
        raise ValueError("A MINC image has its time first. Filter its array, and give axes.")
    given, values = request.given, np.asanyarray(image.dataobj).T
    axes = min(values.ndim, 3)
    if (channel := given.setdefault("channel_axis", None)) is not None:
        given["channel_axis"] = values.ndim - 1 - axis_of("channel_axis", channel, image.shape)
    if values.ndim - (channel is not None) > axes:
        given["axes"] = range(-axes, 0)
    affine = image.header.get_best_affine() if image.affine is None else image.affine
    steps = np.linalg.norm(affine[:3, :3], axis=0)
    given.setdefault("spacing", steps[:axes])
    given |= {key: _from_z(image, key, v) for key, v in given.items() if key in COMPANIONS}
    result, reports = filter_batch(values, request, affine[:3, :3] / steps)

    def like_the_image(array: Any) -> Any:
        array = array.T if array.ndim == values.ndim else np.moveaxis(array.T, 0, -1)
        if instance_of(image, "nibabel", "MGHImage") and array.dtype == float:
            array = array.astype("f4")  # the format has no doubles
        made = type(image)(array, image.affine, image.header)
        made.set_data_dtype(array.dtype)
        return made

    request.extras.wrap(like_the_image)
    return like_the_image(result), reports
