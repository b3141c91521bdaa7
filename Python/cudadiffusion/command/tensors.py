"""The orders and frames in which programs store the six values of a symmetric tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from .image import RAS, Image

ORDERS = {
    "fsl": "xx xy xz yy yz zz",
    "mrtrix": "xx yy zz xy xz yz",
    "nifti": "xx xy yy xz yz zz",
    "vtk": "xx yy zz xy yz xz",
}


def axes_of(image: Image, order: str) -> Any:
    """The frame of the file's tensors, with an axis in each column."""
    if order == "fsl":  # the voxels' axes, with x reversed if they are right-handed
        return image.direction * [-np.sign(np.linalg.det(image.direction)), 1, 1]
    return RAS if order == "mrtrix" else image.tensor_axes


def turned(tensors: Any, axes: Any, order: str = "vtk") -> Any:
    """Into the frame in which their own axes are the columns of `axes`."""
    if tensors.shape[-1] == 1 or (np.array_equal(axes, np.eye(3)) and order == "vtk"):
        return tensors
    if tensors.shape[-1] == 6:
        entries = ORDERS[order].split()
        tensors = tensors[..., [entries.index(min(i + j, j + i)) for i in "xyz" for j in "xyz"]]
    axes = axes.astype(np.result_type(tensors, "f4"))
    matrices = axes @ tensors.reshape(*tensors.shape[:3], 3, 3) @ axes.T
    return matrices.reshape(*tensors.shape[:3], 9)
