"""MetaImage, through SimpleITK."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..image import Image
from . import itk


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    image, fields = itk.read(file, "MetaImageIO", "MetaImage"), itk.header_fields(file, "=")
    image.name = "MetaImage"
    slope = float(fields.get("ElementToIntensityFunctionSlope", 1))  # which ITK does not apply
    image.unpack(slope, float(fields.get("ElementToIntensityFunctionOffset", 0)), options)
    return [image]


def write(image: Image, file: Path) -> None:
    itk.write(image, file, "MetaImage", compressed=file.suffix == ".mhd")
