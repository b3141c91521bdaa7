"""Diffuses an array of NumPy, CuPy or PyTorch where it lies, through its strides."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from ctypes import c_int64
from typing import Any

import numpy as np

from . import _abi
from ._abi import library
from ._libraries import NumPy, instance_of, library_of
from ._properties import PROPERTIES
from ._request import Outcome, Request

_CORE_TYPES = {name: number for number, name in enumerate(_abi.TYPES)}
# The core reads the parts of complex numbers, and the bytes of booleans, in place.
_READ_AS = {"bool": "uint8", "complex64": "float32", "complex128": "float64"}
_COMPLEX = {"float32": "complex64", "float64": "complex128"}
_CONVERTED = {"float16": "float32", "bfloat16": "float32", "float128": "float64"}
_CONVERTED |= {"complex32": "complex64", "complex256": "complex128"}
_SAME_AS_INPUT = [PROPERTIES["OutputType"].number_of("Same As Input")]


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


def _take_channel_axis(request: Request, shape: tuple[int, ...]) -> int | None:
    axis = request.given.pop("channel_axis", None)
    if axis is not None and axis not in range(-len(shape), len(shape)):
        raise ValueError(f"channel_axis is {axis!r}, and the array has {len(shape)} axes.")
    if not 1 <= len(shape) - (axis is not None) <= 3:
        raise ValueError(
            f"The array's shape is {shape}; it must have 1 to 3 axes besides its channels. Name "
            "an axis of channels or of time with channel_axis."
        )
    return None if axis is None else operator.index(axis) % len(shape)


def _take_companion(xp: NumPy, request: Request, keyword: str, shape: tuple[int, ...]) -> Any:
    if keyword not in request.given:
        return None
    array = _make_usable(xp, xp.adopt(request.given.pop(keyword)), keyword)
    if "complex" in xp.type_of(array):
        raise ValueError(f"{keyword} holds complex values; it must hold real ones.")
    if array.ndim > len(shape) or any(
        given not in (1, wanted) for given, wanted in zip(array.shape[::-1], shape[::-1])
    ):
        raise ValueError(
            f"{keyword} has the shape {tuple(array.shape)}, and the image has {shape} besides "
            "its channels."
        )
    return xp.module.broadcast_to(array, shape)


def _result_type(settings: _abi.Settings, given: str, channels: int, keeps_type: bool) -> str:
    if keeps_type:
        return given
    usable = _CONVERTED.get(given, given)
    is_colour = usable == "uint8"  # booleans are not
    name = _abi.TYPES[library.cdiff_result_type(settings, _core_type(usable), is_colour * channels)]
    return _COMPLEX[name] if "complex" in usable else name


def _check_out(xp: NumPy, out: Any, array: Any) -> None:
    if not xp.is_writable(out):
        raise ValueError("out must be a writable array of the image's kind, on its device.")
    if out.shape != array.shape:
        raise ValueError(f"out has the shape {tuple(out.shape)}, and not {tuple(array.shape)}.")
    if ("complex" in xp.type_of(out)) != ("complex" in xp.type_of(array)):
        raise ValueError("out must be complex if the image is, and only then.")


def _split(
    array: Any, result: Any, hidden: Any, channel: int | None, is_complex: bool
) -> Iterator[tuple[Any, Any, Any]]:
    """Into what the core takes at once: real values, and one mask for all channels."""
    for given, made in (
        ((array.real, result.real), (array.imag, result.imag)) if is_complex else ((array, result),)
    ):
        if hidden is None or channel is None:
            yield given, made, None if hidden is None else ~hidden
            continue
        for number in range(array.shape[channel]):
            one = (slice(None),) * channel + (slice(number, number + 1),)
            yield given[one], made[one], ~hidden[one].squeeze(channel)


def _describe(xp: NumPy, arrays: dict[str, Any], channel: int | None) -> _abi.Image:
    """The last axis is x."""
    image = _abi.Image(memory=xp.on_device, stream=xp.stream())
    size = list(arrays["input"].shape)
    image.components = 1 if channel is None else size.pop(channel)
    flat = 3 - len(size)
    image.size = (*size[::-1], *[1] * flat)
    for use, array in arrays.items():
        if array is None:
            continue
        if not (channel in (None, len(size)) and xp.is_dense(array)):
            strides = xp.strides_of(array)
            to_next_channel = strides.pop(channel or 0) if len(strides) > len(size) else 1
            steps = (c_int64 * 4)(*strides[::-1], *[0] * flat, to_next_channel)
            setattr(image.strides, use, steps)
        address = xp.address_of(array)
        if use == "output":
            image.output, image.output_type = address, _core_type(xp.type_of(array))
        else:
            setattr(image, use, (address, _core_type(xp.type_of(array))))
    return image


def _diffuse(xp: NumPy, given: Any, hidden: Any, request: Request, x_first: bool) -> Outcome:
    request.refuse(("scalars", "result_array_name"), "an array")
    array, given_type = _make_usable(xp, given, "The image"), xp.type_of(given)
    shape = tuple(array.shape)
    channel = _take_channel_axis(request, shape)
    space = shape if channel is None else shape[:channel] + shape[channel + 1 :]
    mask = _take_companion(xp, request, "mask", space)
    diffusivity = _take_companion(xp, request, "diffusivity_array", space)
    spacing = request.take_spacing(len(space), x_first)
    spacing = spacing if request.take_switch("use_image_spacing") else None
    out = request.given.pop("out", None)
    values = request.take_settings(len(space), x_first)
    if (markers := values.get("NoDataValues")) and given_type in ("float16", "bfloat16"):
        stored = xp.convert(xp.adopt(markers), given_type).tolist()
        values["NoDataValues"] = list({*stored, *(markers if diffusivity is not None else ())})
    settings = request.context.make_settings(values)

    if out is None:
        channels = 1 if channel is None else shape[channel]
        name = _result_type(
            settings, given_type, channels, values.get("OutputType") == _SAME_AS_INPUT
        )
        out = xp.empty(shape, name, request.context)
        is_direct = _is_usable(xp, out)
    else:
        _check_out(xp, out, array)
        others = (other for other in (array, mask, diffusivity) if other is not None)
        is_direct = _is_usable(xp, out) and not any(xp.overlap(out, other) for other in others)
    result = out if is_direct else xp.empty(shape, _usable_type(xp, out, "out"), request.context)

    reports = []
    for part, made, valid in _split(array, result, hidden, channel, "complex" in given_type):
        arrays = {"input": part, "output": made, "mask": mask, "valid": valid}
        image = _describe(xp, {**arrays, "diffusivity": diffusivity}, channel)
        image.spacing = tuple(spacing or (1, 1, 1))
        reports.append(
            request.context.run(library.cdiff_run, settings, image, watcher=request.watcher)
        )
    if not is_direct:
        out[...] = result
    return out, reports


def diffuse_array(array: Any, request: Request, x_first: bool = False) -> Outcome:
    """`x_first` says that settings by axis come in the reverse of the array's order."""
    if instance_of(array, "PIL.Image", "Image") and len(array.getbands()) > 1:
        request.given.setdefault("channel_axis", -1)
    if not isinstance(array, np.ma.MaskedArray):
        xp = library_of(array)
        with xp.on_its_device():
            return _diffuse(xp, xp.adopt(array), None, request, x_first)
    out = request.given.get("out")
    hidden = np.ma.getmask(array).copy()  # writing to `out` may change it
    values, reports = _diffuse(
        library_of(array), array.data, hidden if hidden.any() else None, request, x_first
    )
    if out is None:
        return np.ma.array(values, mask=hidden, fill_value=array.fill_value), reports
    if isinstance(out, np.ma.MaskedArray):
        out.mask = hidden
    return out, reports
