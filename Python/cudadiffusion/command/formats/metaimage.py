"""MetaImage, through SimpleITK."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..image import Image
from . import itk


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    fields = itk.header_fields(file, end="ElementDataFile")
    image = itk.read(file, "MetaImageIO", "MetaImage")
    image.name = "MetaImage"
    slope = float(fields.get("elementtointensityfunctionslope", 1))  # which ITK does not apply
    image.unpack(slope, float(fields.get("elementtointensityfunctionoffset", 0)), options)
    return [image]


def write(image: Image, file: Path) -> None:
    itk.write(image, file, "MetaImage", compressed=file.suffix == ".mhd")
