"""MetaImage, through SimpleITK."""

from __future__ import annotations

import os
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK

from ..._images import LATIN_1, direction_of
from ..failures import Failure, numbers_in, utf8_path
from ..image import Image

_HEADER_BYTES = 1 << 16
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS
_GEOMETRY = {"elementspacing", "elementsize", "offset", "origin", "position"}
_GEOMETRY |= {"transformmatrix", "rotation", "orientation"}
_STALE_NOTES = ("ITK_", "ElementToIntensity")


def _fields(file: Path) -> dict[str, str]:
    """By their names in lower case. ITK takes either separator."""
    with file.open(encoding="utf-8", errors="replace") as stream:
        text = stream.read(_HEADER_BYTES).partition("ElementDataFile")[0]
    pairs = re.findall(r"^([\w \t]+)[:=](.*)", text, re.MULTILINE)
    fields = {key.strip().lower(): value.strip() for key, value in pairs}
    for key in fields.keys() & _GEOMETRY:
        numbers_in(key, fields[key])
    return fields


def _check_sum(file: Path) -> None:
    """Of compressed samples, if they are in one file. ITK does not."""
    _, name, samples = re.split(rb"ElementDataFile\s*[:=](.*)\n?", file.read_bytes(), maxsplit=1)
    beside = file.parent / os.fsdecode(name.strip())
    try:
        if name.strip().upper() == b"LOCAL" or beside.is_file():
            zlib.decompress(beside.read_bytes() if beside.is_file() else samples, _ZLIB_OR_GZIP)
    except zlib.error as error:
        raise Failure(f"it is cut off or damaged: {error}") from error


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    fields, source = _fields(file), SimpleITK.ReadImage(utf8_path(file), imageIO="MetaImageIO")
    if fields.get("compresseddata", "").startswith(("T", "t", "1")) and "headersize" not in fields:
        _check_sum(file)
    if (axes := source.GetDimension()) > 4:
        raise Failure(f"it has {axes} axes; at most three of space and one of time are known")
    values = SimpleITK.GetArrayFromImage(source).reshape(*(*source.GetSize(), 1, 1)[3::-1], -1)
    place = source.GetSpacing(), source.GetOrigin(), source.GetDirection()
    image = Image(values, "MetaImage", (*place[0], 1)[:3], (*place[1], 0)[:3], direction_of(source))
    keys = filter(str.isprintable, source.GetMetaDataKeys())  # it takes no other key back
    notes = {key: source.GetMetaData(key).translate(LATIN_1) for key in keys}
    image.header = "MetaImage", (place, notes)
    slope = float(fields.get("elementtointensityfunctionslope", 1))  # which ITK does not apply
    image.unpack(slope, float(fields.get("elementtointensityfunctionoffset", 0)), options)
    return [image]


def write(image: Image, file: Path) -> None:
    axes, is_vector = image.axes(), image.values.shape[-1] > 1
    own = image.spacing[:axes], image.origin[:axes], image.direction[:axes, :axes].ravel()
    place, notes = image.header_for("MetaImage") or (own, {})
    spacing, origin, direction = (np.array(part, float).tolist() for part in place)
    values = image.values.reshape(image.values.shape[4 - len(spacing) :])
    result = SimpleITK.GetImageFromArray(values if is_vector else values[..., 0], is_vector)
    result.SetSpacing(spacing)
    result.SetOrigin(origin)
    result.SetDirection(direction)
    for key, text in notes.items():
        if not key.startswith(_STALE_NOTES) and "UNKNOWN_PRINT" not in text:
            result.SetMetaData(key, text)
    SimpleITK.WriteImage(result, str(file), useCompression=file.suffix == ".mhd")
