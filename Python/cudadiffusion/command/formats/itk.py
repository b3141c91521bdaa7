"""NRRD and MetaImage, through SimpleITK."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK

from ..failures import Failure
from ..image import Image, unit_named

_HEADER_BYTES = 1 << 16


def _is_nrrd(file: Path) -> bool:
    return file.suffix.lower() in (".nrrd", ".nhdr")


def from_itk(image: Any, name: str) -> Image:
    axes = image.GetDimension()
    size, space = (*image.GetSize(), 1, 1)[:4], min(axes, 3)
    if axes > 4:
        raise Failure(f"it has {axes} axes; at most three of space and one of time are known")
    direction = np.eye(3)
    direction[:space, :space] = np.reshape(image.GetDirection(), (axes, axes))[:space, :space]
    return Image(
        SimpleITK.GetArrayFromImage(image).reshape(*size[::-1], -1),
        name,
        (*image.GetSpacing(), 1)[:3],
        (*image.GetOrigin(), 0)[:3],
        direction,
    )


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    io, kind, name = (
        ("Nrrd", "NRRD", "ImageFile") if _is_nrrd(file) else ("Meta", *["MetaImage"] * 2)
    )
    source = SimpleITK.ReadImage(str(file), imageIO=f"{io}ImageIO")
    image = from_itk(source, name)
    notes = {key: source.GetMetaData(key) for key in source.GetMetaDataKeys()}
    image.header = kind, (source.GetSpacing(), source.GetOrigin(), source.GetDirection(), notes)
    with file.open("rb") as stream:  # ITK neither reads nor writes NRRD's units
        header = stream.read(_HEADER_BYTES).partition(b"\n\n")[0].decode(errors="replace")
    if unit := re.search(r'^(?:space )?units:(?: "")* "([^"]+)"', header, re.MULTILINE):
        image.unit = unit_named(unit[1])
    return [image]


def _to_itk(image: Image, header: Any) -> Any:
    _, slices, _, _, channels = image.values.shape
    is_flat = slices == 1 and np.allclose([image.spacing[2], image.direction[2, 2]], 1)
    axes = len(header[0]) if header else 2 if is_flat and image.origin[2] == 0 else 3
    values = image.values.reshape(image.values.shape[4 - axes :])
    result = SimpleITK.GetImageFromArray(values if channels > 1 else values[..., 0], channels > 1)
    spacing, origin, direction, notes = header or (
        image.spacing[:axes],
        image.origin[:axes],
        image.direction[:axes, :axes].ravel(),
        {},
    )
    result.SetSpacing([float(step) for step in spacing])
    result.SetOrigin([float(place) for place in origin])
    result.SetDirection([float(cosine) for cosine in direction])
    for key, text in notes.items():
        if not key.startswith("ITK_") and "UNKNOWN_PRINT" not in text:
            result.SetMetaData(key, text)
    return result


def write(image: Image, file: Path) -> None:
    result = _to_itk(image, image.header_for("NRRD" if _is_nrrd(file) else "MetaImage"))
    SimpleITK.WriteImage(result, str(file), useCompression=file.suffix == ".mhd")
    if image.unit and _is_nrrd(file):
        units = f' "{image.unit}"' * result.GetDimension()
        line = f"\nspace units:{units}\nspace origin:".encode()
        file.write_bytes(file.read_bytes().replace(b"\nspace origin:", line, 1))
