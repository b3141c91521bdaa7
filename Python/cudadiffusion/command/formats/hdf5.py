"""HDF5, through h5py."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from ..._dimensions import Dimension
from ..chunks import chunks_for, load, store
from ..failures import Failure, blamed_on
from ..image import Image
from ..layout import Layout
from . import arrays


class _Header(NamedTuple):
    dataset: Any  # which keeps its file open
    layout: Layout


def _images_in(source: Any) -> list[str]:
    found = []

    def visit(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.dtype.kind in "biufc" and item.ndim:
            found.append((name, item.ndim))

    source.visititems(visit)
    return [name for name, axes in found if axes > 1] or [name for name, _ in found]


def _axis_names(dataset: Any) -> list[str]:
    if "axistags" in dataset.attrs:  # of ilastik
        return [axis["key"] for axis in json.loads(dataset.attrs["axistags"])["axes"]]
    scales = ["".join(its.name for its in axis.values()[:1]) for axis in dataset.dims]
    return [axis.label or Path(scale).name for axis, scale in zip(dataset.dims, scales)]


def _dimension(axis: Any) -> Dimension:
    scale = next(iter(axis.values()), None)
    if scale is None:
        return Dimension("", None, {})
    units = np.asarray(scale.attrs.get("units", "")).astype(str)
    return Dimension(scale.name, scale[...], {"units": units})


def _check_sources(dataset: Any) -> None:
    """HDF5 would read a fill value for each one that it does not find in these places."""
    own = Path(dataset.file.filename)
    prefixes = os.environ.get("HDF5_VDS_PREFIX", "").replace("${ORIGIN}", str(own.parent))
    folders = [*filter(None, prefixes.split(os.pathsep)), str(own.parent), "."]
    sources = dataset.virtual_sources() if dataset.is_virtual else []
    for name, inner in sorted({(its.file_name, its.dset_name) for its in sources}):
        if "%b" in name + inner:  # a pattern, which takes as many as there are
            continue
        path = own if name == "." else Path(name.replace("%%", "%"))
        places = [Path(folder, path.name if path.is_absolute() else path) for folder in folders]
        if not (found := [*filter(Path.is_file, [path] * path.is_absolute() + places)]):
            raise Failure(f"its source {name} is missing")
        with blamed_on(f"its source {name}"), h5py.File(found[0]) as source:
            _check_sources(source[inner.replace("%%", "%")])


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    source = h5py.File(file.resolve())

    def read_dataset(name: str, options: dict[str, Any]) -> Image:
        dataset = source[name]
        if dataset.file != source:
            raise Failure(f'"{name}" is a link into {dataset.file.filename}; pass that file')
        _check_sources(dataset)
        layout = arrays.layout_of(dataset, _axis_names(dataset), options)
        stored = load(dataset, layout, options.get("budget"), file)
        image = arrays.image_of(stored, name, layout, dataset.attrs, options)
        notes = {**source.attrs, **dataset.parent.attrs, **dataset.attrs}
        arrays.place(image, layout, notes, [*map(_dimension, dataset.dims)], options)
        image.header = "HDF5", _Header(dataset, layout)
        image.extras = "other datasets" if len(names) > 1 else image.extras
        return image

    names = _images_in(source)
    wanted = [options.get("scalars", ""), *arrays.companions_in(options)]  # which may be links
    linked = {its.strip("/") for its in wanted if its and isinstance(source.get(its), h5py.Dataset)}
    names += sorted(linked - {*names})
    return arrays.read_chosen(names, options, read_dataset)


def _add(result: Any, name: str, values: Any, layout: Layout, **storage: Any) -> Any:
    dataset = result.create_dataset(name, layout.shape, values.dtype, **storage)
    store(layout.stored(values), dataset)
    return dataset


def _add_anew(result: Any, name: str, values: Any, image: Image) -> Any:
    layout = Layout.least(values)
    dataset = _add(result, name, values, layout, chunks=chunks_for(layout))
    for axis, letter in zip(dataset.dims, layout.axes):
        axis.label = letter
    placed = image.in_unit("um")
    spacing = "element_size_um" if placed.unit == "um" else "spacing"
    dataset.attrs[spacing], dataset.attrs["origin"] = placed.spacing[::-1], placed.origin[::-1]
    return dataset


def _add_like(result: Any, name: str, values: Any, header: _Header) -> Any:
    before = header.dataset
    storage = {key: getattr(before, key) for key in ("chunks", "shuffle", "fletcher32")}
    if before.chunks:
        storage["maxshape"] = before.maxshape
    if before.compression in ("gzip", "lzf"):
        storage |= {"compression": before.compression, "compression_opts": before.compression_opts}
    after = _add(result, name, values, header.layout, **storage)
    for key in before.attrs.keys() - {*arrays.PACKING, "DIMENSION_LIST"}:
        after.attrs.create(key, before.attrs[key], dtype=before.attrs.get_id(key).dtype)
    for old, new in zip(before.dims, after.dims):
        for scale in old.values():
            new.attach_scale(result[scale.name])
    return after


def _remove(result: Any, name: str) -> None:
    for axis in result[name].dims:
        for scale in axis.values():
            axis.detach_scale(scale)
    del result[name]


def write(image: Image, file: Path) -> None:
    """A copy of the input keeps its links and references. HDF5 reuses the room that is freed."""
    if header := image.header_for("HDF5"):
        shutil.copyfile(header.dataset.file.filename, file)
    # With chunks in its cache that find no room on the disk, HDF5 would crash at exit.
    with h5py.File(file, "a", rdcc_nbytes=0) as result:
        if header and result.get(image.name) == result[header.dataset.name]:
            _remove(result, image.name)
        for name, values in {**image.others, image.name: image.values}.items():
            if name in result and name != image.name:  # the input, beside a result of another name
                continue
            if header and values.shape == image.values.shape:
                dataset = _add_like(result, name, values, header)
            else:
                dataset = _add_anew(result, name, values, image)
        dataset.attrs.update(arrays.fill_value_of(image))
