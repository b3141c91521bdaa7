"""What the formats that go through SimpleITK share."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import SimpleITK

from ..._images import direction_of
from ..failures import Failure, numbers_in, utf8_path
from ..image import Image

_HEADER_BYTES = 1 << 16
_GEOMETRY = {"spacings", "elementspacing", "elementsize", "offset", "origin", "position"}
_GEOMETRY |= {"transformmatrix", "rotation", "orientation"}
_STALE_NOTES = ("ITK_", "NRRD_units", "NRRD_kinds", "ElementToIntensity")


class Header(NamedTuple):
    size: tuple[int, ...]
    spacing: tuple[float, ...]
    origin: tuple[float, ...]
    direction: tuple[float, ...]
    notes: dict[str, str]
    lines: dict[str, str]  # that ITK does not write


def header_fields(file: Path, end: str) -> dict[str, str]:
    """By their names in lower case. ITK takes either separator, and `:=` makes a note."""
    with file.open(encoding="utf-8", errors="replace") as stream:
        text = stream.read(_HEADER_BYTES).partition(end)[0]
    pairs = re.findall(r"^([\w \t]+)[:=](?!=)(.*)", text, re.MULTILINE)
    fields = {key.strip().lower(): value.strip() for key, value in pairs}
    for key in fields.keys() & _GEOMETRY:
        numbers_in(key, fields[key])
    return fields


def from_itk(image: Any, name: str = "") -> Image:
    axes = image.GetDimension()
    size = (*image.GetSize(), 1, 1)[:4]
    if axes > 4:
        raise Failure(f"it has {axes} axes; at most three of space and one of time are known")
    return Image(
        SimpleITK.GetArrayFromImage(image).reshape(*size[::-1], -1),
        name,
        (*image.GetSpacing(), 1)[:3],
        (*image.GetOrigin(), 0)[:3],
        direction_of(image),
    )


def read(file: Path, reader: str, format_name: str) -> Image:
    source = SimpleITK.ReadImage(utf8_path(file), imageIO=reader)
    image = from_itk(source)
    # SimpleITK gives bytes that are not UTF-8 as surrogates, and does not take those back.
    keys = filter(str.isprintable, source.GetMetaDataKeys())
    notes = {key: source.GetMetaData(key).encode(errors="replace").decode() for key in keys}
    place = source.GetSize(), source.GetSpacing(), source.GetOrigin(), source.GetDirection()
    image.header = format_name, Header(*place, notes, {})
    return image


def _to_itk(image: Image, header: Header | None) -> Any:
    _, slices, _, _, channels = image.values.shape
    is_flat = slices == 1 and np.allclose([image.spacing[2], image.direction[2, 2]], 1)
    axes = len(header.size) if header else 2 if is_flat and image.origin[2] == 0 else 3
    values = image.values.reshape(image.values.shape[4 - axes :])
    result = SimpleITK.GetImageFromArray(values if channels > 1 else values[..., 0], channels > 1)
    own = image.spacing[:axes], image.origin[:axes], image.direction[:axes, :axes].ravel()
    spacing, origin, direction = header[1:4] if header else own
    result.SetSpacing([float(step) for step in spacing])
    result.SetOrigin([float(place) for place in origin])
    result.SetDirection([float(cosine) for cosine in direction])
    for key, text in header.notes.items() if header else ():
        if not key.startswith(_STALE_NOTES) and "UNKNOWN_PRINT" not in text:
            result.SetMetaData(key, text)
    return result


def write(image: Image, file: Path, format_name: str, compressed: bool) -> int:
    """Returns the count of the file's axes."""
    result = _to_itk(image, image.header_for(format_name))
    SimpleITK.WriteImage(result, str(file), useCompression=compressed)
    return int(result.GetDimension())
