"""Filters an array of NumPy, CuPy or PyTorch where it lies, through its strides."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from ctypes import c_double, c_int64
from typing import Any

import numpy as np

from . import _abi, _tensors
from ._abi import library
from ._core import Values, is_data
from ._libraries import NumPy, instance_of, library_of
from ._properties import COMPANIONS, DIFFUSION, FILL_HOLES, MEASURING, SMOOTH_LABELS, TORTUOSITY
from ._request import Outcome, Request
from ._shear import for_shear

_CORE_TYPES = {name: number for number, name in enumerate(_abi.TYPES)}
# The core reads the parts of complex numbers, and the bytes of booleans, in place.
_READ_AS = {"bool": "uint8", "complex64": "float32", "complex128": "float64"}
_COMPLEX = {"float32": "complex64", "float64": "complex128"}
_CONVERTED = {"float16": "float32", "bfloat16": "float32", "float128": "float64"}
_CONVERTED |= {"complex32": "complex64", "complex256": "complex128"}
_SAME_AS_INPUT = [DIFFUSION.properties["OutputType"].number_of("Same As Input")]
_LARGE = 1 << 18  # samples, from which turning an array over costs more than its filter
_SHORT_ROW = 24  # samples, below which rows cost more than turning the array over
_ALL_AXES = [TORTUOSITY.properties["Axis"].number_of("All")]


def _core_type(name: str) -> int:
    return _CORE_TYPES[_READ_AS.get(name, name)]


def _is_usable(xp: NumPy, array: Any) -> bool:
    name = xp.type_of(array)
    return (name in _CORE_TYPES or name in _READ_AS) and xp.is_plain(array)


def _usable_type(xp: NumPy, array: Any, subject: str) -> str:
    name = xp.type_of(array)
    if name not in {*_CORE_TYPES, *_READ_AS, *_CONVERTED}:
        raise ValueError(f"{subject} holds {name} values; it must hold numbers.")
    return _CONVERTED.get(name, name)


def _make_usable(xp: NumPy, array: Any, subject: str) -> Any:
    return array if _is_usable(xp, array) else xp.convert(array, _usable_type(xp, array, subject))


def refuse_likely_colour(xp: NumPy, array: Any, request: Request) -> None:
    shape = tuple(array.shape)
    is_like_colour = xp.type_of(array) == "uint8" and len(shape) > 2 and shape[-1] in (3, 4)
    if is_like_colour and "channel_axis" not in request.given:
        raise ValueError(
            f"Bytes with the shape {shape} may be a colour picture or a thin volume. Give "
            "channel_axis=-1 for a picture, or channel_axis=None for a volume."
        )


def axis_of(keyword: str, axis: Any, shape: tuple[int, ...]) -> int:
    if axis not in range(-len(shape), len(shape)):
        raise ValueError(f"{keyword} is {axis!r}, and the array has {len(shape)} axes.")
    return operator.index(axis) % len(shape)


def take_channel_axis(request: Request, shape: tuple[int, ...]) -> int | None:
    axis = request.given.pop("channel_axis", None)
    channel = None if axis is None else axis_of("channel_axis", axis, shape)
    if not 1 <= len(shape) - (axis is not None) <= 3:
        raise ValueError(
            f"The array's shape is {shape}; it must have 1 to 3 axes besides its channels. Name "
            "an axis of channels with channel_axis, or those of space with axes."
        )
    return channel


def broadcasts(shape: tuple[int, ...], space: tuple[int, ...]) -> bool:
    pairs = zip(shape[::-1], space[::-1])
    return len(shape) <= len(space) and all(given in (1, wanted) for given, wanted in pairs)


def _take_companion(
    xp: NumPy, request: Request, keyword: str, space: tuple[int, ...], takes_tensors: bool = False
) -> Any:
    """Takes an optional array from the request, and broadcasts it. Tensors add a last axis."""
    array = _make_usable(xp, xp.adopt(request.given.pop(keyword)), keyword)
    if "complex" in xp.type_of(array):
        raise ValueError(f"{keyword} holds complex values; it must hold real ones.")
    shape = tuple(array.shape)
    if broadcasts(shape, space):
        return xp.module.broadcast_to(array, space)
    tensors = _tensors.tensor_shapes(len(space)) if takes_tensors else []
    for tensor in tensors:
        if shape == tensor or (
            shape[len(space) :] == tensor and broadcasts(shape[: len(space)], space)
        ):
            array = _tensors.as_components(array, tensor)
            return xp.module.broadcast_to(array, (*space, array.shape[-1]))
    hint = f" Tensors add one of {', '.join(map(str, tensors))} to that." * takes_tensors
    raise ValueError(
        f"{keyword} has the shape {shape}, and the image has {space} besides its channels.{hint}"
    )


def _result_type(settings: _abi.Settings, given: str, channels: int) -> str:
    usable = _CONVERTED.get(given, given)
    is_colour = usable == "uint8"  # booleans are not
    name = _abi.TYPES[library.cdiff_result_type(settings, _core_type(usable), is_colour * channels)]
    return _COMPLEX[name] if "complex" in usable else name


def _is_in_fortrans_order(xp: NumPy, array: Any) -> bool:
    steps = [abs(step) for step, n in zip(xp.strides_of(array), array.shape) if n > 1]
    return len(steps) > 1 and all(0 < step < later for step, later in zip(steps, steps[1:]))


def _is_worth_turning(xp: NumPy, array: Any, space: tuple[int, ...]) -> bool:
    """Whether the core should take its first axis for x, and so read it as it lies."""
    if math.prod(array.shape) < _LARGE or not _is_in_fortrans_order(xp, array):
        return False
    sizes = [n for n in space if n > 1] or [1]
    return sizes[0] >= min(_SHORT_ROW, sizes[-1])


def _allocate(xp: NumPy, request: Request, shape: tuple[int, ...], name: str, turned: int) -> Any:
    """An array whose first `turned` axes lie in Fortran's order."""
    if not turned:
        return xp.empty(shape, name, request.context)
    order = (*reversed(range(turned)), *range(turned, len(shape)))
    return xp.permute(xp.empty(tuple(shape[i] for i in order), name, request.context), order)


def _check_out(xp: NumPy, out: Any, array: Any, wanted_type: str | None) -> None:
    if not xp.is_writable(out):
        raise ValueError("out must be a writable array of the image's kind, on its device.")
    if out.shape != array.shape:
        raise ValueError(f"out has the shape {tuple(out.shape)}, and not {tuple(array.shape)}.")
    if ("complex" in xp.type_of(out)) != ("complex" in xp.type_of(array)):
        raise ValueError("out must be complex if the image is, and only then.")
    if wanted_type not in (None, xp.type_of(out)):
        raise ValueError(f"output_type has no effect, since out holds {xp.type_of(out)} values.")


def find_missing(xp: NumPy, array: Any, markers: Sequence[float]) -> Any:
    """The complex samples that have no data in either part. The core sees one part at a time."""
    missing = False
    for part in (array.real, array.imag):
        missing = missing | ~is_data(part, xp.type_of(part))
        for marker in markers:
            with np.errstate(over="ignore"):  # a marker may be too large for a float
                missing = missing | (part == marker)
    return missing


def _make_walls(xp: NumPy, array: Any, hidden: Any, channel: int | None) -> tuple[Any, Any]:
    """Returns the values, and a mask of the valid samples. The core takes one mask for all
    channels, so if the channels hide different samples, this returns a copy with NaNs instead."""
    if hidden is None or not hidden.any():
        return array, None
    common = hidden if channel is None else hidden.all(channel)
    if channel is None or (common == hidden.any(channel)).all():
        return array, ~common
    if "complex" in xp.type_of(array):
        return xp.module.where(hidden, complex(np.nan, np.nan), array), None
    return np.where(hidden, np.nan, array.astype(np.result_type(array, "f4"))), None


def _add_fluxes(
    xp: NumPy, request: Request, values: Values, image: _abi.Image, like: Any, channel: int | None
) -> None:
    """Allocates the fluxes, and the results of any further solves, beside the first result."""
    if request.filter not in MEASURING or values.get("ComputeFlux") == [0]:
        return
    extras, kind = request.extras, _abi.TYPES[image.output_type]
    space = tuple(n for axis, n in enumerate(like.shape) if axis != channel)
    shape = space if channel is None else (*space, image.components)
    turned = len(space) * _is_in_fortrans_order(xp, like)
    image.flux_type = _CORE_TYPES["float64" if kind == "float64" else "float32"]
    solves = 3 if values.get("Axis") == _ALL_AXES else 1
    flux_type = _abi.TYPES[image.flux_type]
    fluxes = [_allocate(xp, request, (*shape, 3), flux_type, turned) for _ in range(solves)]
    extras.fluxes = [flux[..., : len(space)] for flux in fluxes]
    extras.results = [_allocate(xp, request, shape, kind, turned) for _ in range(solves - 1)]
    image.flux = xp.address_of(fluxes[0])
    image.strides.flux = _as_strides(xp.strides_of(fluxes[0])[: len(space)], 1)
    image.further = tuple(tuple(map(xp.address_of, two)) for two in zip(extras.results, fluxes[1:]))


def _as_strides(of_space: list[int], to_next_channel: int) -> Any:
    return (c_int64 * 4)(*of_space[::-1], *[0] * (3 - len(of_space)), to_next_channel)


def _describe(xp: NumPy, arrays: dict[str, Any], channel: int | None) -> _abi.Image:
    """The core's image for these arrays, whose last axis of space is its x."""
    image = _abi.Image(memory=xp.on_device, stream=xp.stream())
    size = list(arrays["input"].shape)
    image.components = 1 if channel is None else size.pop(channel)
    image.size = (*size[::-1], 1, 1)[:3]
    for use, array in arrays.items():
        if array is None:
            continue
        own_channel = channel if use in ("input", "output") else len(size)
        if not (own_channel in (None, len(size)) and xp.is_dense(array)):
            strides = xp.strides_of(array)
            to_next_channel = strides.pop(own_channel or 0) if len(strides) > len(size) else 1
            setattr(image.strides, use, _as_strides(strides, to_next_channel))
        address = xp.address_of(array)
        if use == "output":
            image.output, image.output_type = address, _core_type(xp.type_of(array))
        else:
            setattr(image, use, (address, _core_type(xp.type_of(array))))
    if "diffusivity" in arrays and arrays["diffusivity"].ndim > len(size):
        image.diffusivity_components = arrays["diffusivity"].shape[-1]
    return image


def _place(image: _abi.Image, spacing: list[list[float]]) -> None:
    """`spacing` has a step, or the coordinates, for each of x, y and z."""
    image.spacing = (1, 1, 1)
    for axis, entry in enumerate(spacing):
        if len(entry) == 1:
            image.spacing[axis] = entry[0]
        elif len(entry) == image.size[axis]:
            image.coordinates[axis] = (c_double * len(entry))(*entry)
        else:
            raise ValueError(
                f"spacing has {len(entry)} coordinates for an axis of {image.size[axis]} samples."
            )


def _filter(xp: NumPy, given: Any, hidden: Any, request: Request, direction: Any) -> Outcome:
    x_first, keywords = direction is not None, dict(request.given)
    request.refuse(("scalars", "result_array_name"), "an array")
    array, given_type = _make_usable(xp, given, "The image"), xp.type_of(given)
    shape = tuple(array.shape)
    refuse_likely_colour(xp, given, request)
    channel = take_channel_axis(request, shape)
    space = shape if channel is None else shape[:channel] + shape[channel + 1 :]
    companions = {
        name: _take_companion(xp, request, keyword, space, takes_tensors=name == "diffusivity")
        for keyword, name in COMPANIONS.items()
        if keyword in request.given
    }
    if x_first and np.ndim(companions.get("diffusivity", 1)) <= len(space):
        tensor = for_shear(request, keywords, direction, space[::-1])
        if tensor is not None:
            companions["diffusivity"] = np.broadcast_to(tensor, (*space, 9))
    spacing = request.take_spacing(len(space), x_first)
    spacing = spacing if request.take_switch("use_image_spacing") else []
    out = request.given.pop("out", None)
    channels = 1 if channel is None else shape[channel]
    values = request.take_settings(space[::-1], channels, x_first)
    if (markers := values.get("NoDataValues")) and given_type in ("float16", "bfloat16"):
        stored = xp.convert(xp.adopt(markers), given_type).tolist()
        values["NoDataValues"] = list({*stored, *(markers if companions.keys() - {"mask"} else ())})
    settings = request.context.make_settings(values)

    keeps_type = values.get("OutputType") == _SAME_AS_INPUT
    is_turned = not request.place and _is_worth_turning(xp, array, space)
    if out is None:
        is_same = keeps_type or request.filter is SMOOTH_LABELS
        name = given_type if is_same else _result_type(settings, given_type, channels)
        out = _allocate(xp, request, shape, name, len(shape) * is_turned)
        is_direct = _is_usable(xp, out)
    else:
        _check_out(xp, out, array, given_type if keeps_type else None)
        if request.filter is SMOOTH_LABELS and xp.type_of(out) != given_type:
            raise ValueError(f"out must hold {given_type} values, as the labels do.")
        xp.mark_as_changed(out)
        others = (array, *companions.values())
        is_direct = _is_usable(xp, out) and not any(xp.overlap(out, other) for other in others)
    result = out if is_direct else xp.empty(shape, _usable_type(xp, out, "out"), request.context)

    is_complex, reports = "complex" in given_type, []
    if is_complex and (request.place or request.filter is SMOOTH_LABELS):
        raise ValueError("Neither labels nor a lazy array may be complex. Filter each part.")
    if is_complex:
        missing = find_missing(xp, array, values.get("NoDataValues", ()))
        hidden = missing if hidden is None else missing | hidden
    walled, valid = _make_walls(xp, array, hidden, channel)
    for part, made in (
        ((walled.real, result.real), (walled.imag, result.imag))
        if is_complex
        else ((walled, result),)
    ):
        image = _describe(
            xp, {"input": part, "output": made, "valid": valid, **companions}, channel
        )
        _place(image, spacing)
        image.is_reversed = is_turned and _is_in_fortrans_order(xp, made)
        if request.frame and not is_complex:  # whose two parts would pass for one image
            image.version = request.frame.version
        if request.place:
            request.place(image)
        _add_fluxes(xp, request, values, image, made, channel)
        if image.flux and is_complex:
            raise ValueError("A complex image has no flux. Solve for each of its parts.")
        if image.diffusivity_components or image.flux:
            axes = direction if x_first else _tensors.direction_of_array(len(space))
            image.direction = tuple(axes.flat)
        image.index_axes = 0 if x_first else len(space)
        reports.append(
            request.context.run(library.cdiff_run, settings, image, progress=request.progress)
        )
    again = functools.partial(_filter, xp, given, hidden, request, direction)
    if is_complex and (outcome := request.repeat_with_fill_values(keywords, reports, again)):
        return outcome
    if walled is not array:
        with np.errstate(invalid="ignore", over="ignore"):  # `out` may not hold what is hidden
            kept = hidden & (result != result) if request.filter is FILL_HOLES else hidden
            result[kept] = xp.convert(array[kept], xp.type_of(result))
    if not is_direct:
        out[...] = result
    return out, reports


def filter_array(array: Any, request: Request, direction: Any = None) -> Outcome:
    """With a `direction`, whose columns are x, y and z in the world, the array holds the samples of
    an image: settings and positions list x first, and tensors are in world axes."""
    has_bands = instance_of(array, "PIL.Image", "Image") and len(array.getbands()) > 1
    if has_bands and request.given.get("channel_axis") is None:
        request.given["channel_axis"] = -1
    if not isinstance(array, np.ma.MaskedArray):
        xp = library_of(array)
        with xp.on_its_device():
            return _filter(xp, xp.adopt(array), None, request, direction)
    if request.filter is FILL_HOLES:  # masked samples are holes, and stay masked if not filled
        refuse_likely_colour(library_of(array), array, request)
        values, reports = filter_array(library_of(array).adopt(array), request, direction)
        return np.ma.array(values, mask=np.isnan(values), fill_value=array.fill_value), reports
    out = request.given.get("out")
    hidden = np.ma.getmask(array).copy()  # writing to `out` may change it
    values, reports = _filter(library_of(array), array.data, hidden, request, direction)
    if out is None:
        return np.ma.array(values, mask=hidden, fill_value=array.fill_value), reports
    if isinstance(out, np.ma.MaskedArray):
        out.mask = hidden
    return out, reports
