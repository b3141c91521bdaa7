"""A diffusivity array that holds tensors, from the shapes that users have to those of the core."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

# Pads a 2 x 2 tensor to 3 x 3 by repeating its last row and column. The core ignores those of a
# flat axis, but a padding of zeros would make a wall if 0 were a no-data value.
_FROM_2D = [0, 1, 1, 2, 3, 3, 2, 3, 3]


def tensor_shapes(axes: int) -> list[tuple[int, ...]]:
    """The shapes that one tensor may have, in an image with so many axes."""
    return [(6,), (9,), (3, 3), *[(2, 2)] * (axes == 2)]


def as_components(tensors: Any, shape: tuple[int, ...]) -> Any:
    """Tensors of that shape, with 6 or 9 components on one last axis."""
    flat = tensors.reshape(*tensors.shape[: -len(shape)], math.prod(shape))
    return flat[..., _FROM_2D] if shape == (2, 2) else flat


def direction_of_array(axes: int) -> Any:
    """The direction matrix that maps an array's first axis to the world's x. The image's own x is
    the array's last axis."""
    return np.eye(3)[[*reversed(range(axes)), *range(axes, 3)]]
