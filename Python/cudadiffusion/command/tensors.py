"""The orders and frames in which programs store the six values of a symmetric tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from .failures import Failure
from .image import RAS, Image

ORDERS = {
    "fsl": "xx xy xz yy yz zz",
    "mrtrix": "xx yy zz xy xz yz",
    "nifti": "xx xy yy xz yz zz",
    "vtk": "xx yy zz xy yz xz",
}
NRRD_ORDER = ORDERS["fsl"]


def in_world_axes(image: Image, values: Any, chosen: str | None) -> Any:
    """The values of a file, whose six components are in its own order or in the chosen one."""
    if image.has_confidence:
        values = np.where(values[..., :1] >= 0.5, values[..., 1:], 0)
    count, declared, axes = values.shape[-1], image.tensor_order, image.tensor_axes
    if count not in (1, 6, 9):
        raise Failure(f"it has {count} values a sample, and not 1, 6 or 9")
    if chosen and count != 6:
        raise Failure(f"--tensor-order is for 6 values a sample, and it has {count}")
    if chosen and declared and not (chosen == "nifti" and declared == ORDERS[chosen]):
        raise Failure(f"it declares the order {declared}; leave out --tensor-order")
    if count == 6 and image.header[0] == "NIfTI" and not (chosen or declared):
        raise Failure(
            f"it declares no order for its tensors; pass --tensor-order {'|'.join(ORDERS)}"
        )
    if not image.is_oriented:
        axes = image.direction
    elif chosen == "fsl":  # the voxels' axes, with x reversed if they are right-handed
        axes = image.direction * [-np.sign(np.linalg.det(image.direction)), 1, 1]
    elif chosen == "mrtrix":
        axes = RAS
    return turned(values, axes, declared or ORDERS[chosen or "vtk"])


def turned(tensors: Any, axes: Any, order: str = ORDERS["vtk"]) -> Any:
    """Rotates tensors into the frame in which their own axes are the columns of `axes`."""
    if tensors.shape[-1] == 1 or (np.array_equal(axes, np.eye(3)) and order == ORDERS["vtk"]):
        return tensors
    if tensors.shape[-1] == 6:
        entries = order.split()
        tensors = tensors[..., [entries.index(min(i + j, j + i)) for i in "xyz" for j in "xyz"]]
    axes = axes.astype(np.result_type(tensors, "f4"))
    matrices = axes @ tensors.reshape(*tensors.shape[:3], 3, 3) @ axes.T
    return matrices.reshape(*tensors.shape[:3], 9)
