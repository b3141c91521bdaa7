"""NumPy's file of one array."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from ..image import Image
from ..layout import Layout
from .arrays import image_of, layout_of


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    with file.open("rb") as stream:
        stored = np.lib.format.read_array(stream, allow_pickle=False)
    layout = layout_of(stored, (), options)
    image = image_of(stored, "ImageFile", layout, {}, options)
    image.header = "NumPy", layout
    return [image]


def write(image: Image, file: Path) -> None:
    layout = image.header_for("NumPy") or Layout.least(image.values)
    np.save(file, layout.stored(image.values))
