"""Zarr and OME-Zarr, through zarr. Its release 2 knows only version 2 of the format."""

from __future__ import annotations

import base64
import json
import os
import shutil
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import zarr

from ..._dimensions import Dimension
from ..._libraries import is_lazy
from ..chunks import chunks_for, load, shrink, store
from ..failures import Failure
from ..image import Image
from ..layout import Layout
from . import arrays, is_zarr, ngff, warn_of_loss

_ROOT = "."  # the name of the image that the store itself is


class _Header(NamedTuple):
    root: Path
    path: str  # from there to the image: an array, or a group of levels
    name: str
    levels: list[Any]  # its arrays, from the finest on
    layout: Layout


def _format_of(folder: Path) -> int:
    return 3 if (folder / "zarr.json").exists() else 2


def _open(folder: Path) -> Any:
    if _format_of(folder) > int(zarr.__version__.partition(".")[0]):
        raise Failure("version 3 of Zarr needs the Python package zarr 3, and so Python 3.11")
    return zarr.open(folder, mode="r")


# ---- Reading ----


def _images_in(root: Path, path: str = _ROOT) -> Iterator[str]:
    """The groups of levels, and the arrays that are in none."""
    node = _open(root / path)
    if isinstance(node, zarr.Array):
        yield from [path] * (path == _ROOT or (node.ndim > 1 and node.dtype.kind in "biufc"))
        return
    multiscale = ngff.multiscale_in(node.attrs)
    yield from [path] * bool(multiscale)
    levels = (
        [Path(level["path"]).parts[0] for level in multiscale["datasets"]] if multiscale else []
    )
    for child in sorted((root / path).iterdir()):
        if is_zarr(child) and child.name not in levels:
            yield from _images_in(root, child.relative_to(root).as_posix())


def _pyramid_around(folder: Path) -> tuple[Any, Any]:
    """If the array is a level, the metadata of its pyramid and its own."""
    multiscale = is_zarr(folder.parent) and ngff.multiscale_in(_open(folder.parent).attrs)
    levels = multiscale["datasets"] if multiscale and ngff.is_known(multiscale) else []
    return next(((multiscale, its) for its in levels if its["path"] == folder.name), (None, None))


def _axis_names(array: Any) -> list[str]:
    """xarray has them in an attribute in version 2."""
    names = getattr(getattr(array, "metadata", None), "dimension_names", None)
    return [name or "" for name in names or array.attrs.get("_ARRAY_DIMENSIONS", [])]


def _dimension(group: Path, name: str) -> Dimension:
    """xarray keeps its coordinates in an array of that name."""
    if name and is_zarr(group / name) and getattr(found := _open(group / name), "ndim", 0) == 1:
        return Dimension(name, found[...], found.attrs)
    return Dimension(name, None, {})


def _notes_of(array: Any) -> dict[str, Any]:
    """The attributes, with the value that marks missing data as a number. For xarray that is the
    array's own fill value in version 2, and in version 3 it encodes a real one."""
    notes = dict(array.attrs)
    if "_ARRAY_DIMENSIONS" in notes and array.fill_value is not None:
        notes.setdefault("_FillValue", array.fill_value)
    if isinstance(text := notes.get("_FillValue"), str):
        is_encoded = text.endswith("=")  # or else it is such as "NaN"
        notes["_FillValue"] = (
            struct.unpack("<d", base64.b64decode(text))[0] if is_encoded else float(text)
        )
    return notes


def _read_image(root: Path, path: str, options: dict[str, Any]) -> Image:
    node = _open(root / path)
    is_array = isinstance(node, zarr.Array)
    if is_array:
        levels, (multiscale, level) = [node], _pyramid_around(root / path)
    else:
        multiscale = ngff.multiscale_in(node.attrs)
        levels = [node[its["path"]] for its in multiscale["datasets"]]
        level = multiscale["datasets"][0]
    first, name = levels[0], "ImageFile" if path == _ROOT else path
    if multiscale:
        layout = Layout.of(first, options.get("axis_order") or ngff.axes_of(multiscale))
    else:
        layout = arrays.layout_of(first, _axis_names(first), options)
    stored = load(first, layout, options.get("budget"), root / path)
    image = arrays.image_of(stored, name, layout, _notes_of(first), options)
    if multiscale:
        ngff.place(image, layout, multiscale, level)
        image.extras = "channels' names and colours" * ("omero" in ngff.metadata_in(node.attrs))
        image.are_labels = "image-label" in ngff.metadata_in(node.attrs)
    else:
        dimensions = [_dimension((root / path).parent, its) for its in _axis_names(first)]
        arrays.place(image, layout, first.attrs, dimensions, options)
    if not (is_array and multiscale):  # a level by itself starts a new pyramid
        image.header = "Zarr", _Header(root, path, options.get("scalars", name), levels, layout)
    return image


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    if not is_zarr(root := file.resolve()):
        raise Failure("it is not a folder with a zarr.json, a .zgroup or a .zarray")
    names = list(_images_in(root))
    labels = [name for name in names if Path(name).parent.name == "labels"]
    (image,) = arrays.read_chosen(
        names, options, lambda path, options: _read_image(root, path, options), labels
    )
    image.extras = ", ".join(filter(None, [image.extras, "other images" * (len(names) > 1)]))
    return [image]


# ---- Writing ----


def _create(folder: Path, shape: Any, image: Image, like: Any, **storage: Any) -> Any:
    """With the attributes of the array that it is like, if there is one."""
    notes = {} if like is None else {k: v for k, v in like.attrs.items() if k not in arrays.PACKING}
    fill = arrays.fill_value_of(image).get("_FillValue")
    if "_ARRAY_DIMENSIONS" in notes:
        storage["fill_value"] = fill
    elif fill is not None:
        encoded = base64.b64encode(struct.pack("<d", fill)).decode()
        notes["_FillValue"] = encoded if fill.dtype.kind == "f" else fill.item()
    if storage["zarr_format"] == 2:
        storage |= {"dimension_separator": "/", "dimension_names": None}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # release 2 warns of the keywords of release 3
        array = zarr.create(shape, dtype=image.values.dtype.name, store=folder, **storage)
    array.attrs.update(notes)
    return array


def _fill(levels: list[Any], layout: Layout, image: Image, folder: Path, attributes: Any) -> None:
    """The coarser levels are made from the result. A mean would invent labels, and spread a fill
    value."""
    store(layout.stored(image.values), levels[0])
    if attributes is None:
        return
    are_means = not (image.are_labels or arrays.fill_value_of(image))
    factors = [np.ones(len(layout.axes))]
    for finer, level in zip(levels, levels[1:]):
        factors.append(factors[-1] * shrink(finer, level, are_means, is_lazy(image.values)))
    zarr.open_group(folder, mode="a").attrs.put(ngff.with_levels(attributes, factors, are_means))


def _copy_all_but(source: Path, target: Path, left_out: list[Path]) -> None:
    """shutil.copytree would also copy the modes, and a store is often read-only."""
    for folder, children, files in os.walk(source, followlinks=True):
        children[:] = [name for name in children if Path(folder, name) not in left_out]
        (copy := target / Path(folder).relative_to(source)).mkdir()
        for name in files:
            shutil.copyfile(Path(folder, name), copy / name)


def _write_as_read(image: Image, header: _Header, file: Path) -> None:
    node, source = _open(header.root / header.path), _open(header.root)
    paths = [Path(header.path, level.path) for level in header.levels]
    if not isinstance(source, zarr.Array):
        _copy_all_but(header.root, file, [header.root / path for path in paths])
    levels = []
    for path, like in zip(paths, header.levels):
        storage = {"zarr_format": _format_of(header.root), "chunks": like.chunks}
        storage["dimension_names"] = [name or None for name in _axis_names(like)] or None
        levels.append(_create(file / path, like.shape, image, like, **storage))
    attributes = None if isinstance(node, zarr.Array) else node.attrs
    _fill(levels, header.layout, image, file / header.path, attributes)
    for path in paths[0].parents:
        _consolidate_again(file / path)


def _consolidate_again(folder: Path) -> None:
    """A group may have a copy of all the metadata below it."""
    third = folder / "zarr.json"
    if (folder / ".zmetadata").exists() or (
        third.exists() and json.loads(third.read_bytes()).get("consolidated_metadata")
    ):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that this is an extension of version 3
            zarr.consolidate_metadata(folder)


def _write_anew(image: Image, file: Path) -> None:
    zarr.open_group(file, mode="w")  # in the version that the library prefers
    layout, version = Layout.least(image.values, "tczyx"), _format_of(file)
    storage = {"zarr_format": version, "dimension_names": [*layout.axes]}
    levels = [
        _create(file / str(n), shape, image, None, chunks=chunks_for(layout), **storage)
        for n, shape in enumerate(ngff.new_shapes(layout))
    ]
    _fill(levels, layout, image, file, ngff.new_attributes(image, layout, len(levels), version))


def write(image: Image, file: Path) -> None:
    header = image.header_for("Zarr")
    if header and header.name == image.name:
        _write_as_read(image, header, file)
    else:
        warn_of_loss("Zarr output of another name", *filter(None, [header and image.extras]))
        _write_anew(image, file)
