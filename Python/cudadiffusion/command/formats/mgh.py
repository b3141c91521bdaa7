"""FreeSurfer's MGH and MGZ, through NiBabel."""

from __future__ import annotations

import gzip
from pathlib import Path
from typing import Any

import numpy as np
from nibabel.freesurfer import mghformat

from ..image import RAS, Image
from ..layout import Layout
from . import narrowed
from .nifti import affine_of

_TYPES = [kind.name for kind in mghformat.data_type_codes.value_set("numpy_dtype")]


def _open(file: Path, mode: str) -> Any:
    return (gzip.open if file.suffix.lower() == ".mgz" else open)(file, mode)


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    with _open(file, "rb") as stream:
        source = mghformat.MGHImage.from_stream(stream)
        stored = np.array(source.dataobj)
        stream.seek(source.header.get_footer_offset() + mghformat.footer_dtype.itemsize)
        tags = stream.read()  # such as a table of colours, which NiBabel would drop
    values = Layout.of(stored, "xyzt"[: stored.ndim]).arranged(stored)
    image = Image(values, "MGH", unit="mm", tensor_axes=RAS, header=("MGH", (source.header, tags)))
    image.place(RAS @ source.affine[:3, :3], RAS @ source.affine[:3, 3])
    return [image]


def write(image: Image, file: Path) -> None:
    header, tags = image.header_for("MGH") or (None, b"")
    values = narrowed(image.values[..., 0].T, _TYPES, "MGH")
    affine = header.get_affine() if header else affine_of(image.in_unit("mm"))
    result = mghformat.MGHImage(values if values.shape[3] > 1 else values[..., 0], affine, header)
    result.set_data_dtype(values.dtype.type)
    with _open(file, "wb") as stream:
        result.to_stream(stream)
        stream.write(tags)
