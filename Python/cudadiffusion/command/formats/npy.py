"""NumPy's file of one array."""

from __future__ import annotations

import warnings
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


def _layout_for(image: Image) -> Layout:
    """The file names no axis, so this prefers the order that its shape will be read in."""
    layout = Layout.least(image.values)
    guess = layout_of(layout.stored(image.values), (), {}).axes
    if sorted(guess) == sorted(layout.axes):
        layout = Layout.least(image.values, guess)
    if layout_of(layout.stored(image.values), (), {}) != layout:
        warnings.warn(f"To read the result again, pass --axis-order {layout.axes}.", stacklevel=1)
    return layout


def write(image: Image, file: Path) -> None:
    layout = image.header_for("NumPy") or _layout_for(image)
    np.save(file, layout.stored(image.values))
