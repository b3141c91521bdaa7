"""MRC and CCP4 maps, through mrcfile."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import mrcfile
import numpy as np

from ..failures import Failure
from ..image import Image
from . import narrowed

_KEPT = ["nxstart", "nystart", "nzstart", "mx", "my", "mz", "mapc", "mapr", "maps"]
_KEPT += ["cella", "cellb", "ispg", "origin", "nlabl", "label", "exttyp"]
_TYPES = ("int8", "uint8", "int16", "uint16", "float16", "float32", "complex64")
_IMOD_STAMP, _IMOD_SIGNED_BYTES = 1146047817, 1


def _has_unsigned_bytes(header: Any) -> bool:
    """IMOD's are, unless it flags them. Older files show it only by their stated maximum."""
    stamp, flags = np.frombuffer(header.tobytes(), header.mode.dtype, count=2, offset=152)
    return bool(not flags & _IMOD_SIGNED_BYTES if stamp == _IMOD_STAMP else header.dmax > 127)


def _cell_axes(header: Any) -> Any:
    """In columns, with the first along x and the second in the plane of x and y."""
    bc, ac, ab = (np.sin(np.radians(90 - angle)) if angle else 0 for angle in header.cellb.tolist())
    return np.linalg.cholesky([[1, ab, ac], [ab, 1, bc], [ac, bc, 1]]).T


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    # Many programs leave out the machine stamp, which only the permissive mode forgives.
    with warnings.catch_warnings(record=True) as faults:
        warnings.simplefilter("always")
        source = mrcfile.open(file, permissive=True)
    with source:
        header, values = source.header, source.data
        if values is None:
            raise Failure(f"it is cut off, or is no map that can be read: {faults[-1].message}")
        values = values.view("u1") if header.mode == 0 and _has_unsigned_bytes(header) else values
        is_stack = source.is_image_stack() or (file.suffix.lower() == ".mrcs" and values.ndim == 3)
        image = Image(values.reshape(-1, *(1, 1, *values.shape)[-3:], 1), "MRC")
        image.header = "MRC", (header.copy(), source.extended_header, values.shape)
        sizes = np.nan_to_num(np.array(source.voxel_size.tolist()), posinf=0)
    if is_stack:
        warnings.warn(
            f"{file.name} is a stack of images (.mrcs, or ISPG 0); each diffuses by itself.",
            stacklevel=1,
        )
        image.values = image.values.swapaxes(0, 1)
    # The cell's axes that columns, rows and sections run along.
    axes = [int(header[name]) - 1 for name in ("mapc", "mapr", "maps")]
    axes = axes if sorted(axes) == [0, 1, 2] else [0, 1, 2]
    image.unit = "angstrom" if sizes.any() else None
    image.spacing = np.where(sizes > 0, sizes, 1)[axes]
    image.direction = _cell_axes(header)[:, axes]
    start = [int(header[f"n{axis}start"]) for axis in "xyz"]
    origin = np.array(header.origin.tolist())
    image.origin = origin if origin.any() else image.direction @ (start * image.spacing)
    return [image]


def write(image: Image, file: Path) -> None:
    kept, values = image.header_for("MRC"), image.values[0, ..., 0]
    values = narrowed(image.values.reshape(kept[2]) if kept else values, _TYPES, "MRC")
    with mrcfile.new(file, compression="gzip" if file.suffix == ".gz" else None) as result:
        result.set_data(np.ascontiguousarray(values))
        if kept:
            result.set_extended_header(kept[1])
            for name in _KEPT:
                result.header[name] = kept[0][name]
        else:
            image = image.in_unit("angstrom")
            result.voxel_size, result.header.origin = tuple(image.spacing), tuple(image.origin)
