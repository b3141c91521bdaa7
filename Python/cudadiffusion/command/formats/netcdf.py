"""NetCDF with the CF conventions, through netCDF4."""

from __future__ import annotations

import contextlib
import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import netCDF4
import numpy as np

from ..._dimensions import Dimension, axes_of_space
from ..failures import Failure
from ..image import Image
from ..layout import Layout, lettered
from . import warn_of_loss
from .arrays import PACKING, choose, companions_in, place_on

_PACKING = [*PACKING, "_Unsigned", "missing_value", "valid_range", "valid_min", "valid_max"]
_HEADER_BLOCK = 1 << 13


class _Header(NamedTuple):
    file: Path
    variable: str
    layout: Layout


def _contents(group: Any) -> list[bytes]:
    return [np.ma.getdata(variable[...]).tobytes() for variable in group.variables.values()]


def _open(file: Path) -> Any:
    """From a file, the library would read zeros past the end of one that is cut off."""
    with file.open("rb") as stream:
        memory = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    with contextlib.suppress(PermissionError):
        return netCDF4.Dataset("input", memory=memory)
    # It reads a classic header in blocks, and so past the end of a file that holds little else.
    # Such a file is whole if what lies there makes no difference.
    padded = [memory[:] + fill * (len(memory) + _HEADER_BLOCK) for fill in (b"\0", b"\1")]
    source, other = (netCDF4.Dataset("input", memory=each) for each in padded)
    if _contents(source) != _contents(other):
        raise EOFError
    return source


@contextlib.contextmanager
def _opened(file: Path) -> Iterator[Any]:
    try:
        with _open(file) as source:
            yield source
    except (OSError, RuntimeError, EOFError) as error:
        raise Failure(f"{file.name} is cut off, or is not NetCDF") from error


# ---- Reading ----


def _holds_numbers(variable: Any) -> bool:
    is_ragged = isinstance(variable.datatype, netCDF4.VLType)
    return np.dtype(variable.dtype).kind in "iuf" and not is_ragged


def _data_variables(group: Any) -> list[str]:
    keys = ("coordinates", "bounds", "climatology", "ancillary_variables")
    variables = group.variables.values()
    helpers = " ".join(str(getattr(v, key, "")) for v in variables for key in keys).split()
    numeric = [v for v in variables if _holds_numbers(v) and v.name not in helpers]
    found = [v for v in numeric if v.ndim > 1] or [v for v in numeric if v.dimensions != (v.name,)]
    names = [f"{group.path}/{v.name}".lstrip("/") for v in found if v.ndim > 0]
    return names + [name for child in group.groups.values() for name in _data_variables(child)]


def _variable(source: Any, name: str | None, taken: list[str]) -> Any:
    names = _data_variables(source)
    if name in source.variables:
        return source[name]
    kinds = [its for its in names if isinstance(source[its].datatype, netCDF4.EnumType)]
    return source[choose(names, name, taken, kinds)]


def _coordinate(dimension: Any) -> Any:
    found = dimension.group().variables.get(dimension.name)
    return found if found is not None and found.dimensions == (dimension.name,) else None


def _described(dimension: Any) -> Dimension:
    if (coordinate := _coordinate(dimension)) is None:
        return Dimension(dimension.name, None, {})
    return Dimension(dimension.name, np.ma.getdata(coordinate[:]), coordinate.__dict__)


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
        companions = companions_in(options)
        variable = _variable(source, options.get("scalars"), companions)
        dimensions = [*map(_described, variable.get_dims())]
        space = axes_of_space(dimensions)
        roles = ["s" if axis in space else "t" for axis in range(variable.ndim)]
        layout = Layout.of(variable, lettered(roles))
        values, no_data = _stored_values(variable)
        name = f"{variable.group().path}/{variable.name}".lstrip("/")
        image = Image(layout.arranged(values), name, no_data=no_data)
        image.unpack(
            getattr(variable, "scale_factor", 1), getattr(variable, "add_offset", 0), options
        )
        image.extras = "attributes" * bool(set(variable.ncattrs()) - {*_PACKING})
        place_on(image, [dimensions[axis] for axis in reversed(space)], options)
        for other in companions:
            found = _as_companion(_variable(source, other, []), variable.dimensions, values.shape)
            image.others[other] = layout.arranged(found)
    image.header = "NetCDF", _Header(file.resolve(), name, layout)
    return [image]


# ---- Writing ----


def _copy_variable(variable: Any, group: Any, types: dict[str, Any]) -> None:
    variable.set_auto_maskandscale(False)
    variable.set_auto_chartostring(False)
    notes = dict(variable.__dict__)
    fill, deflated = notes.pop("_FillValue", None), (variable.filters() or {}).get("zlib", False)
    is_plain = isinstance(variable.datatype, np.dtype) or variable.dtype is str
    kind = variable.dtype if is_plain else types[variable.datatype.name]
    copy = group.createVariable(
        variable.name, kind, variable.dimensions, zlib=deflated, fill_value=fill
    )
    copy.set_auto_maskandscale(False)
    copy.set_auto_chartostring(False)
    copy.setncatts(notes)
    if isinstance(kind, netCDF4.EnumType):  # the library would refuse the values that are missing
        copy.datatype.enum_dict = dict(enumerate(np.unique(variable[...])))
    if variable.size:
        copy[...] = variable[...]


def _copy_group(source: Any, group: Any, left_out: Any, types: dict[str, Any]) -> None:
    """`types` has, by name, those that the groups above define."""
    group.setncatts(source.__dict__)
    types = types | {n: group.createCompoundType(t.dtype, n) for n, t in source.cmptypes.items()}
    types |= {n: group.createVLType(t.dtype, n) for n, t in source.vltypes.items()}
    types |= {n: group.createEnumType(t.dtype, n, t.enum_dict) for n, t in source.enumtypes.items()}
    for name, dimension in source.dimensions.items():
        group.createDimension(name, None if dimension.isunlimited() else len(dimension))
    for variable in source.variables.values():
        if variable is not left_out:
            _copy_variable(variable, group, types)
    for name, child in source.groups.items():
        _copy_group(child, group.createGroup(name), left_out, types)


def _add(result: Any, name: str, values: Any, dimensions: Any, image: Image, **more: Any) -> Any:
    fill = None if image.no_data is None else values.dtype.type(image.no_data)
    variable = result.createVariable(name, values.dtype.name, dimensions, fill_value=fill, **more)
    variable[...] = values
    return variable


def _write_as_read(image: Image, header: _Header, file: Path) -> None:
    with _opened(header.file) as source:
        before = source[header.variable]
        values = header.layout.stored(image.values)
        is_classic = values.dtype.name in ("int8", "int16", "int32", "float32", "float64")
        model = source.data_model if is_classic else "NETCDF4"
        with netCDF4.Dataset(file, "w", format=model) as result:
            _copy_group(source, result, before if image.name == header.variable else None, {})
            deflated = (before.filters() or {}).get("zlib", False)
            after = _add(result, image.name, values, before.dimensions, image, zlib=deflated)
            stale = ("actual_range", *_PACKING)
            after.setncatts({k: v for k, v in before.__dict__.items() if k not in stale})


def _write_anew(image: Image, file: Path) -> None:
    signs = np.where(np.diag(image.direction) < 0, -1, 1)
    if not np.allclose(image.direction, np.diag(signs)):
        warn_of_loss("NetCDF output", "direction")
    sizes = {letter.replace("c", "channel"): n for letter, n in zip(*Layout.least(image.values))}
    with netCDF4.Dataset(file, "w") as result:
        for name, size in sizes.items():
            result.createDimension(name, size)
        for name, places in zip("xyz", image.coordinates()):
            if name in sizes:
                coordinate = result.createVariable(name, "f8", name)
                coordinate.setncatts({"axis": name.upper()} | {"units": image.unit or "1"})
                coordinate[:] = places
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
