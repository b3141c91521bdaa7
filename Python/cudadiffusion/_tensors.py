"""A diffusivity array that holds tensors, from the shapes that users have to those of the core."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

# The core does not read a flat axis's row and column. Repeating the second ones there, where zeros
# might be among the no-data values, adds no value that the tensor lacks.
_FROM_2D = [0, 1, 1, 2, 3, 3, 2, 3, 3]


def tensor_shapes(axes: int) -> list[tuple[int, ...]]:
    """That one tensor may have, in an image with so many axes."""
    return [(6,), (9,), (3, 3), *[(2, 2)] * (axes == 2)]


def as_components(tensors: Any, shape: tuple[int, ...]) -> Any:
    """Tensors of that shape, with 6 or 9 components on one last axis."""
    flat = tensors.reshape(*tensors.shape[: -len(shape)], math.prod(shape))
    return flat[..., _FROM_2D] if shape == (2, 2) else flat


def direction_of_array(axes: int) -> Any:
    """That makes an array's first axis the world's x, though its last is the image's."""
    return np.eye(3)[[*reversed(range(axes)), *range(axes, 3)]]
