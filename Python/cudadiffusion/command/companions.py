"""A file as an array beside the input: a number or a tensor for each of the input's samples."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from .failures import Failure, blamed_on
from .formats import format_by_ending
from .image import Image
from .inputs import Inputs

# Where each entry of a matrix lies among six components.
_DIAGONAL_FIRST = [[0, 3, 5], [3, 1, 4], [5, 4, 2]]
_LOWER_TRIANGLE = [[0, 1, 3], [1, 2, 4], [3, 4, 5]]
_SAME_PLACE = 1e-3  # of the spacing; NIfTI keeps its geometry in float


def names_a_file(name: str) -> bool:
    """Or else it names an array of the input."""
    return format_by_ending(Path(name)) is not None and Path(name).is_file()


def _turned(tensors: Any, axes: Any, is_lower_triangle: bool = False) -> Any:
    """Into the frame in which their own axes are the columns of `axes`."""
    if tensors.shape[-1] == 1 or (np.array_equal(axes, np.eye(3)) and not is_lower_triangle):
        return tensors
    if tensors.shape[-1] == 6:
        tensors = tensors[..., _LOWER_TRIANGLE if is_lower_triangle else _DIAGONAL_FIRST]
    axes = axes.astype(np.result_type(tensors, "f4"))
    matrices = axes @ tensors.reshape(*tensors.shape[:3], 3, 3) @ axes.T
    return matrices.reshape(*tensors.shape[:3], 9)


def _size_of(image: Image) -> str:
    return " x ".join(map(str, image.values.shape[3:0:-1]))


def _corners(image: Image) -> Any:
    """The first sample, and the last along each axis."""
    lengths = np.multiply(image.spacing, np.subtract(image.values.shape[3:0:-1], 1))
    return np.vstack([np.zeros(3), (image.direction * lengths).T]) + image.origin


class CompanionFile:
    def __init__(self, file: Path) -> None:
        self.file = file
        (items,) = Inputs([file], {})
        with blamed_on(file):
            if len(items) > 1:
                raise Failure(f"it holds {len(items)} images, and an array beside the input is one")
            self._image = image = items[0].as_input(None, prefers_tensors=True)
        if image.no_data is not None:
            image.hide(False)
        # Formats with no axis for components keep them along that of time.
        values = np.moveaxis(image.values, 0, 3).reshape(*image.values.shape[1:4], -1)
        if values.shape[-1] not in (1, 6, 9):
            raise Failure(f"{file} has {values.shape[-1]} values a sample, and not 1, 6 or 9")
        self._values = _turned(values, image.tensor_axes, image.is_lower_triangle)

    def over(self, image: Image) -> Any:
        """By the image's z, y and x, and then by component if it holds tensors."""
        own, values = self._image, self._values
        if _size_of(own) != _size_of(image):
            raise Failure(
                f"{self.file} has {_size_of(own)} samples, and the input {_size_of(image)}"
            )
        if np.abs(_corners(own) - _corners(image)).max() > _SAME_PLACE * min(image.spacing):
            text = f"{self.file} does not lie where the input does; their samples pair by index."
            warnings.warn(text, stacklevel=1)
        if {own.rows_from_top, image.rows_from_top} == {True, False}:
            values = _turned(values[:, ::-1], np.diag([1, -1, 1]))
        return values[..., 0] if values.shape[-1] == 1 else values
