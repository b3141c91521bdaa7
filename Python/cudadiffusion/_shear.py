"""Grids whose axes are not at right angles, as from a tilted gantry or a crystal's cell."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._keywords import as_list
from ._properties import DIFFUSION, as_option
from ._request import Request

_SQUARE = 5e-3  # the cosine up to which an angle is a right one; headers round their directions
_NOT_WITH_TENSORS = {"diffusivity_array", "source", "capacity", "axis_weights", "method"}
_NOT_WITH_TENSORS |= {"boundary", "boundary_x", "boundary_y", "boundary_z"}


def for_shear(request: Request, keywords: dict[str, Any], direction: Any, size: Any) -> Any:
    """The core minds the direction only for tensors, which are in world axes. So this returns an
    isotropic tensor as the diffusivity where a job with no tensors needs one, and otherwise None.
    `keywords` are all that the user gave. They and `size` list x first."""
    weights = np.resize(as_list(keywords.get("axis_weights", 1)), len(size))
    axes = direction[:, np.flatnonzero((np.array(size) > 1) & (weights != 0))]
    axes = axes / np.linalg.norm(axes, axis=0)
    cosine = np.abs(np.triu(axes.T @ axes, 1)).max(initial=0)
    if not (cosine > _SQUARE and keywords.get("use_image_spacing", True)):
        return None
    is_linear = (
        request.filter is DIFFUSION and str(keywords.get("model", "linear")).lower() == "linear"
    )
    if is_linear and not keywords.keys() & _NOT_WITH_TENSORS:
        return (axes @ np.linalg.pinv(axes)).astype("f4").ravel()
    switch = (
        f"{as_option('use_image_spacing')} 0" if request.as_options else "use_image_spacing=False"
    )
    raise ValueError(
        f"The grid is sheared by {np.degrees(np.arcsin(min(cosine, 1))):.3g} degrees, which only "
        f"plain linear diffusion allows for. Resample it to right angles, or pass {switch} to take "
        "its samples as cubes."
    )
