"""Grids whose axes are not at right angles, as from a tilted gantry or a crystal's cell."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._properties import DIFFUSION, Filter
from .failures import Failure

_SQUARE = 5e-3  # the cosine up to which an angle is a right one; headers round their directions
_NOT_WITH_TENSORS = {"diffusivity_array", "source", "capacity", "axis_weights", "method"}
_NOT_WITH_TENSORS |= {f"boundary_{axis}" for axis in "xyz"}


def for_shear(which: Filter, options: dict[str, Any], direction: Any, size: Any) -> Any:
    """The core minds the direction only for tensors, which are in world axes. So this returns an
    isotropic tensor as the diffusivity where the grid needs one, and otherwise None."""
    weights = np.multiply(options.get("axis_weights", 1), options.get("use_image_spacing", 1))
    axes = direction[:, (np.array(size) > 1) & (weights != 0)]
    axes = axes / np.linalg.norm(axes, axis=0)
    cosine = np.abs(np.triu(axes.T @ axes, 1)).max(initial=0)
    if not cosine > _SQUARE or np.ndim(options.get("diffusivity_array", 1)) == 4:
        return None
    is_linear = which is DIFFUSION and options.get("model", "linear") == "linear"
    if is_linear and not options.keys() & _NOT_WITH_TENSORS:
        return (axes @ np.linalg.pinv(axes)).astype("f4").reshape(1, 1, 1, 9)
    raise Failure(
        f"The grid is sheared by {np.degrees(np.arcsin(min(cosine, 1))):.3g} degrees, which only "
        "plain linear diffusion allows for. Resample it to right angles, or pass "
        "--use-image-spacing 0 to take its samples as cubes."
    )
