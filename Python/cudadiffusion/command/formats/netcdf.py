"""NetCDF with the CF conventions, through netCDF4."""

from __future__ import annotations

import contextlib
import mmap
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import netCDF4
import numpy as np

from ..._properties import COMPANIONS
from ..failures import Failure
from ..image import METRES, Image, unit_named
from . import warn_of_loss

_NOT_SPACE = re.compile(
    "^t$|^ens|time|month|season|year|step|lead|record|band|channel|wavelength|member|number|realization"
)
_PACKING = ["scale_factor", "add_offset", "_Unsigned", "missing_value"]
_PACKING += ["valid_range", "valid_min", "valid_max"]
_UNEVEN = 0.02  # of the step; a Gaussian grid's latitudes stay within this


class _Header(NamedTuple):
    file: Path
    variable: str
    order: list[int]  # of its dimensions, with those of space last


@contextlib.contextmanager
def _opened(file: Path) -> Iterator[Any]:
    """From a file, the library would read zeros past the end of one that is cut off."""
    with file.open("rb") as stream:
        memory = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        with netCDF4.Dataset("input", memory=memory) as source:
            yield source
    except (OSError, RuntimeError) as error:
        raise Failure(f"{file.name} is cut off, or is not NetCDF") from error


# ---- Reading ----


def _data_variables(group: Any) -> list[str]:
    keys = ("coordinates", "bounds", "climatology", "ancillary_variables")
    variables = group.variables.values()
    helpers = " ".join(str(getattr(v, key, "")) for v in variables for key in keys).split()
    numeric = [v for v in variables if np.dtype(v.dtype).kind in "iuf" and v.name not in helpers]
    found = [v for v in numeric if v.ndim > 1] or [v for v in numeric if v.dimensions != (v.name,)]
    names = [f"{group.path}/{v.name}".lstrip("/") for v in found if v.ndim > 0]
    return names + [name for child in group.groups.values() for name in _data_variables(child)]


def _variable(source: Any, name: str | None, taken: list[str]) -> Any:
    names = _data_variables(source)
    if name in names or name in source.variables:
        return source[name]
    free = [other for other in names if other not in taken] or names
    if name is None and len(free) == 1:
        return source[free[0]]
    lack = "it needs --scalars to choose a variable" if name is None else f'it has no "{name}"'
    raise Failure(f"{lack}; it has {', '.join(names) or 'none'}")


def _coordinate(dimension: Any) -> Any:
    found = dimension.group().variables.get(dimension.name)
    return found if found is not None and found.dimensions == (dimension.name,) else None


def _is_space(dimension: Any) -> bool:
    coordinate = _coordinate(dimension)
    is_time = (
        " since " in getattr(coordinate, "units", "") or getattr(coordinate, "axis", "") == "T"
    )
    is_text = coordinate is not None and np.dtype(coordinate.dtype).kind not in "iuf"
    return not (is_time or is_text or _NOT_SPACE.search(dimension.name.lower()))


def _axes_of_space(dimensions: list[Any]) -> list[int]:
    """Beside two with coordinates, a third without them counts cases, and not places."""
    space = [axis for axis, dimension in enumerate(dimensions) if _is_space(dimension)][-3:]
    placed = [_coordinate(dimensions[axis]) is not None for axis in space]
    return space[1:] if placed == [False, True, True] else space


def _stored_values(variable: Any) -> tuple[Any, float | None]:
    """With one value for all that is missing."""
    is_unsigned = str(getattr(variable, "_Unsigned", "")).lower() == "true"
    # The library reads the valid range of such a variable rightly only while it scales.
    hidden = np.ma.getmaskarray(variable[...]) if is_unsigned else False
    variable.set_auto_scale(False)
    values = variable[...]
    variable.set_auto_scale(True)
    values = np.ma.array(values, mask=hidden, keep_mask=False) if is_unsigned else values
    declared = getattr(variable, "_FillValue", getattr(variable, "missing_value", None))
    stored = values.dtype.str.replace("i", "u") if is_unsigned else values.dtype
    if declared is None and not np.ma.is_masked(values):
        return np.ma.getdata(values).view(stored), None
    fill = np.ravel(values.fill_value if declared is None else declared)[:1].astype(values.dtype)
    return np.ma.filled(values, fill[0]).view(stored), float(fill.view(stored)[0])


def _place(image: Image, space: list[Any], options: dict[str, Any]) -> None:
    """`space` lists the dimensions from x on."""
    steps, origin, units = np.ones(3), np.zeros(3), {}
    weights = np.multiply(
        options.get("axis_weights", (1,) * 3), options.get("use_image_spacing", 1)
    )
    for axis, dimension in enumerate(space):
        if (coordinate := _coordinate(dimension)) is None:
            continue
        places = np.ma.getdata(coordinate[:]).astype(float)
        unit = unit_named(re.sub(r"^degree.*", "degrees", getattr(coordinate, "units", "")))
        places = np.unwrap(places, period=360) if unit == "degrees" else places
        if unit in METRES and image.unit in METRES:
            places, unit = places * METRES[unit] / METRES[image.unit], image.unit
        image.unit, origin[axis] = image.unit or unit, places[0]
        if len(places) > 1:
            steps[axis], gaps = (places[-1] - places[0]) / (len(places) - 1), np.diff(places)
            units[dimension.name] = unit if weights[axis] else None
            if weights[axis] and np.abs(gaps - steps[axis]).max() > _UNEVEN * abs(steps[axis]):
                raise Failure(
                    f"{dimension.name} is uneven, with steps from {gaps.min():g} to "
                    f"{gaps.max():g}; give it a weight of 0 in --axis-weights, or pass "
                    "--use-image-spacing 0"
                )
    if len(set(filter(None, units.values()))) > 1:
        listed = ", ".join(f"{name} in {unit}" for name, unit in units.items())
        warnings.warn(
            f"The axes differ in their units ({listed}); see --axis-weights.", stacklevel=1
        )
    image.spacing, image.origin = np.abs(steps), origin
    image.direction = np.diag(np.where(steps < 0, -1.0, 1.0))


def _as_companion(other: Any, dimensions: list[str], shape: tuple[int, ...]) -> Any:
    """With the variable's dimensions, of which it may lack some. What it is missing is 0."""
    if not set(other.dimensions) <= set(dimensions):
        raise Failure(f"{other.name} has dimensions that the diffused variable lacks")
    lacking = [name for name in dimensions if name not in other.dimensions]
    values = np.ma.filled(other[...], 0).reshape(other.shape + (1,) * len(lacking))
    order = [[*other.dimensions, *lacking].index(name) for name in dimensions]
    return np.broadcast_to(values.transpose(order), shape)


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    with _opened(file) as source:
        companions = [options[key] for key in COMPANIONS if key in options]
        variable = _variable(source, options.get("scalars"), companions)
        dimensions = variable.get_dims()
        space = _axes_of_space(dimensions)
        order = [axis for axis in range(variable.ndim) if axis not in space] + space
        values, no_data = _stored_values(variable)
        values = values.transpose(order)
        shape = -1, *(1, 1, 1, *(variable.shape[axis] for axis in space))[-3:], 1
        name = f"{variable.group().path}/{variable.name}".lstrip("/")
        image = Image(values.reshape(shape), name, no_data=no_data)
        image.unpack(
            getattr(variable, "scale_factor", 1), getattr(variable, "add_offset", 0), options
        )
        image.extras = "attributes" * bool(set(variable.ncattrs()) - {"_FillValue", *_PACKING})
        _place(image, [dimensions[axis] for axis in reversed(space)], options)
        for other in companions:
            names = [variable.dimensions[axis] for axis in order]
            found = _as_companion(_variable(source, other, []), names, values.shape)
            image.others[other] = found.reshape(shape)
    image.header = "NetCDF", _Header(file.resolve(), name, order)
    return [image]


# ---- Writing ----


def _copy_variable(variable: Any, group: Any) -> None:
    variable.set_auto_maskandscale(False)
    variable.set_auto_chartostring(False)
    notes = dict(variable.__dict__)
    fill, deflated = notes.pop("_FillValue", None), (variable.filters() or {}).get("zlib", False)
    copy = group.createVariable(
        variable.name, variable.dtype, variable.dimensions, zlib=deflated, fill_value=fill
    )
    copy.set_auto_maskandscale(False)
    copy.set_auto_chartostring(False)
    copy.setncatts(notes)
    copy[...] = variable[...]


def _copy_group(source: Any, group: Any, left_out: Any) -> None:
    group.setncatts(source.__dict__)
    for name, dimension in source.dimensions.items():
        group.createDimension(name, None if dimension.isunlimited() else len(dimension))
    for variable in source.variables.values():
        if variable is not left_out:
            _copy_variable(variable, group)
    for name, child in source.groups.items():
        _copy_group(child, group.createGroup(name), left_out)


def _add(result: Any, name: str, values: Any, dimensions: Any, image: Image, **more: Any) -> Any:
    fill = None if image.no_data is None else values.dtype.type(image.no_data)
    variable = result.createVariable(name, values.dtype.name, dimensions, fill_value=fill, **more)
    variable[...] = values
    return variable


def _write_as_read(image: Image, header: _Header, file: Path) -> None:
    with _opened(header.file) as source:
        before = source[header.variable]
        values = image.values.reshape([before.shape[axis] for axis in header.order])
        is_classic = values.dtype.name in ("int8", "int16", "int32", "float32", "float64")
        model = source.data_model if is_classic else "NETCDF4"
        with netCDF4.Dataset(file, "w", format=model) as result:
            _copy_group(source, result, before if image.name == header.variable else None)
            deflated = (before.filters() or {}).get("zlib", False)
            values = values.transpose(np.argsort(header.order))
            after = _add(result, image.name, values, before.dimensions, image, zlib=deflated)
            stale = ("_FillValue", "actual_range", *_PACKING)
            after.setncatts({k: v for k, v in before.__dict__.items() if k not in stale})


def _write_anew(image: Image, file: Path) -> None:
    signs = np.where(np.diag(image.direction) < 0, -1, 1)
    if not np.allclose(image.direction, np.diag(signs)):
        warn_of_loss("NetCDF output", "direction")
    sizes = dict(zip(("z", "y", "x", "channel"), image.values.shape[1:]))
    sizes = {name: size for name, size in sizes.items() if size > 1 or name in "xy"}
    with netCDF4.Dataset(file, "w") as result:
        for name, size in sizes.items():
            result.createDimension(name, size)
        for name, start, step in zip("xyz", image.origin, signs * image.spacing):
            if name in sizes:
                coordinate = result.createVariable(name, "f8", name)
                coordinate.setncatts({"axis": name.upper()} | {"units": image.unit or "1"})
                coordinate[:] = start + step * np.arange(sizes[name])
        for name, values in {**image.others, image.name: image.values}.items():
            if values.shape == image.values.shape:
                values = values.reshape([*sizes.values()])
                _add(result, name.replace("/", "_"), values, [*sizes], image)
            else:
                warn_of_loss("NetCDF output", f"array {name}")


def write(image: Image, file: Path) -> None:
    if header := image.header_for("NetCDF"):
        _write_as_read(image, header, file)
    else:
        _write_anew(image, file)
