"""A file as an array beside the input: a number or a tensor for each of the input's samples."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from .._libraries import is_lazy
from .failures import Failure, blamed_on
from .formats import format_by_ending, format_to_read, is_zarr
from .formats.arrays import NoChoice, for_companions
from .image import Image
from .inputs import Inputs
from .labels import as_labels, as_quantity
from .tensors import in_world_axes, turned

_MASKS = ("mask", "held", "holes", "material_array")
_SAME_PLACE = 1e-3  # of the spacing; NIfTI keeps its geometry in float


def names_a_file(name: str) -> bool:
    """Whether an option's value names a file, and not an array of the input."""
    path = Path(name)
    return bool(name) and (is_zarr(path) or (format_by_ending(path) is not None and path.is_file()))


def _corners(image: Image) -> Any:
    """The first sample, and the last along each axis."""
    lengths = np.multiply(image.spacing, np.subtract(image.values.shape[3:0:-1], 1))
    return np.vstack([np.zeros(3), (image.direction * lengths).T]) + image.origin


class CompanionFile:
    def __init__(self, file: Path, keyword: str, reading: dict[str, Any]) -> None:
        self.file, meaning = file, as_labels if keyword in _MASKS else as_quantity
        self._has_place = format_to_read(file).name not in ("NumPy", "raw")
        try:
            (items,) = Inputs([file], for_companions(reading), meaning)
        except Failure as failure:
            if not isinstance(failure.__cause__, NoChoice):
                raise
            raise Failure(f"{file} has several arrays; save the one to use by itself") from failure
        with blamed_on(file):
            if len(items) > 1:
                raise Failure(f"it holds {len(items)} images, and an array beside the input is one")
            self._image = image = meaning(items[0].as_input(None, keyword == "diffusivity_array"))
            if image.has_alpha:
                image.values, alpha = image.values[..., :-1], image.values[..., -1:]
                image.hide(alpha == 0)
            elif image.no_data is not None:
                image.hide(False)
            # Formats with no axis for components keep them along that of time.
            self._values = np.moveaxis(image.values, 0, 3).reshape(*image.values.shape[1:4], -1)
            if keyword == "diffusivity_array":
                self._values = in_world_axes(image, self._values, reading.get("tensor_order"))
            elif (count := self._values.shape[-1]) > 1:
                raise Failure(f"it has {count} values a sample, and not 1")

    def over(self, image: Image) -> Any:
        """The values, indexed by the image's z, y and x, and then by component if they are
        tensors."""
        own, values = self._image, self._values
        if own.size() != image.size():
            raise Failure(f"{self.file} has {own.size()} samples, and the input {image.size()}")
        distance = np.abs(_corners(own) - _corners(image)).max()
        if self._has_place and distance > _SAME_PLACE * min(image.spacing):
            text = f"{self.file} does not lie where the input does; their samples pair by index."
            warnings.warn(text, stacklevel=1)
        if {own.rows_from_top, image.rows_from_top} == {True, False}:
            values = turned(values[:, ::-1], np.diag([1, -1, 1]))
        values = values if is_lazy(image.values) else np.asarray(values)
        return values[..., 0] if values.shape[-1] == 1 else values
