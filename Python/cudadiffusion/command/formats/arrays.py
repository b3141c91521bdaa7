"""What formats of plain arrays share: the choice of one, its axes, and its usual attributes."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..._dimensions import Dimension, mixed_units, role_of
from ..._properties import COMPANIONS
from ..failures import Failure
from ..image import METRES, Image, unit_named
from ..layout import Layout, is_picture, lettered

# The attributes that tell how values were stored, and so do not hold for a result.
PACKING = ("_FillValue", "scale_factor", "add_offset")
_SPACINGS = ("element_size_um", "spacing", "voxel_size", "resolution")
_ORIGINS = ("origin", "offset")
_UNDERSTOOD = {*PACKING, *_SPACINGS, *_ORIGINS, "units", "axistags"}
_UNDERSTOOD |= {"DIMENSION_LABELS", "DIMENSION_LIST", "_ARRAY_DIMENSIONS"}
_ITSELF = "its own image, which needs no --scalars (for one level, pass that folder)"
_MOST_CHANNELS = 4  # in a last axis that has no name


class NoChoice(Failure):
    """A file has several arrays, and none was named."""


def companions_in(options: dict[str, Any]) -> list[str]:
    return [options[key] for key in COMPANIONS if key in options]


def for_companions(options: dict[str, Any]) -> dict[str, Any]:
    """The options by which an array beside the input is read. It has only the axes of space,
    and its spacing does not count."""
    kept = {k: v for k, v in options.items() if k in ("raw_type", "raw_byte_order", "budget")}
    axes = re.sub("[tc]", "", options.get("axis_order", ""))
    kept["use_image_spacing"] = 0
    return kept | {"raw_shape": options.get("raw_shape", [])[:3], "axis_order": axes}


def choose(names: list[str], wanted: str | None, *aside: Sequence[str]) -> str:
    """The wanted array, or else the only one, not counting those that are set aside."""
    if wanted is not None and wanted.strip("/") in names:
        return wanted.strip("/")
    free = names
    for group in aside:
        free = [name for name in free if name not in group] or free
    if wanted is None and len(free) == 1:
        return free[0]
    listed = ", ".join(_ITSELF if name == "." else name for name in names)
    if wanted is None and names:
        raise NoChoice(f"it needs --scalars to choose an array; it has {listed}")
    lack = "array" if wanted is None else f'"{wanted}"'
    raise Failure(f"it has no {lack}" + f"; it has {listed}" * bool(names))


def read_chosen(
    names: list[str],
    options: dict[str, Any],
    read: Callable[[str, dict[str, Any]], Image],
    aside: Sequence[str] = (),
) -> list[Image]:
    """The array of --scalars, with those that other options name."""
    companions = companions_in(options)
    taken = [name.strip("/") for name in companions]
    image = read(choose(names, options.get("scalars"), taken, aside), options)
    image.name = options.get("scalars", image.name)
    for name in companions:
        other = read(choose(names, name), for_companions(options))
        if other.values.shape[1:4] != image.values.shape[1:4]:
            raise Failure(f'"{name}" has {other.size()} samples, and the input {image.size()}')
        if other.no_data is not None:
            other.hide(False)
        image.others[name] = other.values
    return [image]


def layout_of(stored: Any, names: Sequence[str], options: dict[str, Any]) -> Layout:
    """By --axis-order, or else by the names of the axes, or else by the shape."""
    if not 1 <= stored.ndim <= 5:
        raise Failure(f"it has {stored.ndim} axes; one to five are known")
    if options.get("axis_order"):
        return Layout.of(stored, options["axis_order"])
    if any(names):
        return Layout.of(stored, lettered([role_of(name) for name in names], names))
    if is_picture(stored) or (stored.ndim > 3 and stored.shape[-1] <= _MOST_CHANNELS):
        return Layout.of(stored, "tzyxc"[-stored.ndim :])
    return Layout.of(stored, "tczyx" if stored.ndim == 5 else "tzyx"[-stored.ndim :])


def _vector(notes: Mapping[str, Any], keys: Sequence[str], layout: Layout) -> str | None:
    """The first of the attributes that has a number for each axis, or for each of space."""
    shapes = (len(layout.axes),), (len(layout.space),)
    found = {key: np.asarray(notes[key]) for key in keys if key in notes}
    return next((k for k, v in found.items() if v.shape in shapes and v.dtype.kind in "iuf"), None)


def _is_step(note: Any) -> bool:
    values = np.ravel(note)
    return bool(values.size == 1 and values.dtype.kind in "iuf" and 0 < values[0] < np.inf)


def place_on(image: Image, space: list[Dimension], options: dict[str, Any]) -> None:
    """`space` lists the dimensions from x on."""
    steps, origin, units = np.ones(3), np.zeros(3), {}
    weights = np.multiply(
        options.get("axis_weights", (1,) * 3), options.get("use_image_spacing", 1)
    )
    for axis, dimension in enumerate(space):
        if dimension.places is None:
            continue
        unit, scale = unit_named(dimension.unit), 1.0
        if unit in METRES and image.unit in METRES:
            scale, unit = METRES[unit] / METRES[image.unit], image.unit
        image.unit, origin[axis] = image.unit or unit, float(dimension.places[0]) * scale
        if len(dimension.places) > 1:
            step, uneven = dimension.find_spacing(diffuses=weights[axis] != 0)
            steps[axis], units[dimension.name] = step * scale, unit if weights[axis] else None
            if uneven is not None:
                image.uneven[axis] = np.abs(uneven - uneven[0]) * scale
    if (mixed := mixed_units(units)) and "spacing" not in options:
        warnings.warn(f"{mixed}; see --spacing or --axis-weights.", stacklevel=1)
    image.spacing, image.origin = np.abs(steps), origin
    image.direction = np.diag(np.where(steps < 0, -1.0, 1.0))


def place(
    image: Image,
    layout: Layout,
    notes: Mapping[str, Any],
    dimensions: Sequence[Dimension],
    options: dict[str, Any],
) -> None:
    """By the usual attributes, or else by coordinates. A lone "units" is that of the values."""
    placed = {
        letter: dimension
        for letter, size, dimension in zip(*layout, dimensions)
        if np.shape(dimension.places) == (size,) and dimension.places.dtype.kind in "iuf"
    }
    stated = {} if placed.keys() & {*"xyz"} else {k: notes[k] for k in _SPACINGS if k in notes}
    steps = {key: [*np.ravel(v)] * len(layout.space) for key, v in stated.items() if _is_step(v)}
    spacing = _vector(notes, _SPACINGS, layout) or next(iter(steps), None)
    if spacing is None:
        if stated and "spacing" not in options and options.get("use_image_spacing", 1):
            text = f"The attribute {', '.join(stated)} is not one number, or one for each axis"
            warnings.warn(f"{text}, so the spacing is 1; see --spacing.", stacklevel=1)
        place_on(image, [placed.get(letter, Dimension("", None, {})) for letter in "xyz"], options)
        return
    origin = _vector(notes, _ORIGINS, layout)
    lengths = layout.from_x(steps.get(spacing, notes[spacing]), 1)
    image.place(np.diag(lengths), layout.from_x(notes[origin] if origin else [], 0))
    if spacing == "element_size_um":
        image.unit = "um"
    elif np.ndim(notes.get("units", "")) == 1:
        image.unit = unit_named(np.asarray(notes["units"]).astype(str)[-1])


def image_of(
    stored: Any, name: str, layout: Layout, notes: Mapping[str, Any], options: dict[str, Any]
) -> Image:
    image = Image(layout.arranged(stored), name)
    image.is_colour = layout.axes.endswith("c") and is_picture(stored)
    numbers = {key: np.ravel(notes[key]) for key in PACKING if key in notes}
    packing = {key: v[0].item() for key, v in numbers.items() if v.dtype.kind in "iuf"}
    image.no_data = packing.get("_FillValue")
    image.unpack(packing.get("scale_factor", 1), packing.get("add_offset", 0), options)
    is_known = _UNDERSTOOD.issuperset(notes)
    image.extras = "" if is_known else "attributes"
    return image


def fill_value_of(image: Image) -> dict[str, Any]:
    """As an attribute. NaN needs none."""
    if image.no_data is None or np.isnan(image.no_data):
        return {}
    return {"_FillValue": image.values.dtype.type(image.no_data)}
