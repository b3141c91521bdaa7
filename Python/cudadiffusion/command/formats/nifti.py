"""NIfTI, through NiBabel. SimpleITK would turn NaN into 0, and read a cut-off file in silence."""

from __future__ import annotations

import gzip
import os
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.lib import recfunctions

from ..failures import Failure
from ..image import METRES, RAS, Image, unit_named
from ..tensors import ORDERS

_TO_ITK = nibabel.affines.from_matvec(RAS)
_UNITS = {"m": "meter", "mm": "mm", "um": "micron"}


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    with (gzip.open if file.suffix.lower() == ".gz" else open)(file, "rb") as stream:
        is_first = nibabel.Nifti1Header.may_contain_header(stream.read(540))
        source = (nibabel.Nifti1Image if is_first else nibabel.Nifti2Image).from_stream(stream)
        values = np.array(source.dataobj.get_unscaled())
        stream.seek(0, os.SEEK_END)  # where gzip checks its sum
    if values.ndim > 5:
        raise Failure(f"it has {values.ndim} axes; at most five are known")
    is_colour = values.dtype.names is not None
    values = values.reshape(values.shape + (1,) * (5 - values.ndim))
    values = recfunctions.structured_to_unstructured(values[..., 0]) if is_colour else values
    image = Image(values.transpose(3, 2, 1, 0, 4), "NIfTI", tensor_axes=RAS)
    # With neither form the standard gives only a spacing, and NiBabel would mirror and centre it.
    image.is_oriented = bool(source.header["qform_code"] or source.header["sform_code"])
    affine, zooms = _TO_ITK @ source.affine, np.diag(source.header["pixdim"][1:4])
    image.place(*((affine[:3, :3], affine[:3, 3]) if image.is_oriented else (zooms, np.zeros(3))))
    image.unit, image.header = unit_named(source.header.get_xyzt_units()[0]), ("NIfTI", source)
    image.is_colour, image.has_alpha = is_colour, is_colour and values.shape[-1] == 4
    if source.header.get_intent()[0] == "symmetric matrix":
        image.tensor_order, image.extras = ORDERS["nifti"], "frame and order of its tensors"
    image.unpack(source.dataobj.slope, source.dataobj.inter, options)
    return [image]


def affine_of(image: Image) -> Any:
    return _TO_ITK @ nibabel.affines.from_matvec(image.direction * image.spacing, image.origin)


def _new(image: Image, values: Any) -> Any:
    if image.unit in METRES and image.unit not in _UNITS:
        image = image.in_unit("um" if METRES[image.unit] < METRES["mm"] else "mm")
    affine = affine_of(image)
    kind = nibabel.Nifti1Image if max(values.shape) < 1 << 15 else nibabel.Nifti2Image
    result = kind(values, affine, dtype=values.dtype)
    result.set_qform(affine, "scanner")
    result.set_sform(affine, "scanner")
    result.header.set_xyzt_units(_UNITS.get(image.unit or ""))
    result.header.set_intent("vector" if values.ndim == 5 else "none")
    return result


def write(image: Image, file: Path) -> None:
    values, source = image.values.transpose(3, 2, 1, 0, 4), image.header_for("NIfTI")
    if image.is_colour and values.dtype == np.uint8:
        colour = np.dtype([(letter, "u1") for letter in "RGBA"[: values.shape[-1]]])
        values = recfunctions.unstructured_to_structured(values, colour)[..., None]
    if values.shape[4] == 1:
        values = values.reshape(source.shape if source else values.shape[:3])
    if source:
        result = type(source)(values, None, source.header, dtype=values.dtype)
    else:
        result = _new(image, values)
    result.to_filename(file)
