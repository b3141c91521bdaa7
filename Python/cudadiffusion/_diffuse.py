"""The function that users call."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from ._arrays import diffuse_array
from ._core import decode, idle_contexts, read_report, take_context
from ._images import diffuse_itk_image, diffuse_vtk_data
from ._libraries import instance_of
from ._request import Request


def diffuse(
    image: Any,
    *,
    model: str = "Linear",
    iterations: int = 10,
    diffusivity: float = 1,
    time_step: float = 0,
    gaussian_width: float = 0,
    edge_function: str = "Rational",
    contrast: float = 0,
    conductance: float = 1,
    spacing: float | Sequence[float] | None = None,
    use_image_spacing: bool = True,
    axis_weights: float | Sequence[float] = 1,
    boundary: str | Sequence[str] = "Insulated",
    mask: Any = None,
    diffusivity_array: Any = None,
    no_data_values: float | Sequence[float] = (),
    channel_axis: int | None = None,
    scalars: str | None = None,
    result_array_name: str | None = None,
    output_type: str = "Automatic",
    out: Any = None,
    method: str = "Automatic",
    backend: str = "Automatic",
    device: int = -1,
    transfer: str = "Pinned",
    block_size: int = 0,
    streams: int = 0,
    threads: int = 0,
    memory_limit: int = 0,
    progress: Callable[[float], Any] | None = None,
    return_report: bool = False,
) -> Any:
    """Smooths an image or a volume by diffusion, with or without keeping its edges.

    Choices are texts in any letter case. What goes by axis is one value, or one for each axis in
    the image's own order: that of `shape` for an array, and x, y, z for SimpleITK and PyVista.
    Messages call an array's last axis x.

    Parameters
    ----------
    image
        A NumPy, masked or CuPy array or a PyTorch tensor, with 1 to 3 axes besides its channels; a
        SimpleITK image; or a PyVista `ImageData`. An array on a GPU is diffused there, after the
        work on its library's current stream.
    model
        "Linear" blurs everything alike. "Perona-Malik", "ITK Gradient" and "ITK Curvature" keep
        edges.
    iterations, diffusivity, time_step
        Raise any of them to smooth more; none is unstable. A `time_step` of 0 is half the stability
        limit for a diffusivity of 1.
    gaussian_width
        Linear: above 0, blurs by this standard deviation, in the units of `spacing`.
    edge_function, contrast
        Perona-Malik: "Rational", "Exponential", "Tukey" or "Huber", and the slope that counts as an
        edge. Raise it to smooth across stronger edges; 0 measures it.
    conductance
        The ITK models: raise it to keep fewer edges.
    spacing, use_image_spacing
        The distance between samples, by axis: the image's own, or 1. With `use_image_spacing` off,
        it is 1 whatever is given.
    axis_weights
        Multiply the diffusivity, by axis. 0 keeps slices apart.
    boundary
        "Insulated", "Fixed" or "Periodic", by axis.
    mask, diffusivity_array
        Arrays that broadcast to the image without its channels, or for PyVista their names. Where
        either is 0, a sample is a wall: it keeps its value and exchanges nothing. The second
        multiplies the diffusivity. NaN and the masked samples of a masked array are walls too.
    no_data_values
        Up to 8 values, such as -9999, that make a sample a wall.
    channel_axis
        The axis of channels or of time points, which diffuse independently.
    scalars, result_array_name
        PyVista: the array to diffuse, if not the active one, and a name for the result beside it.
    output_type
        "Automatic" is float32 for float32 and for anything of up to 16 bits, and float64 for the
        rest; 8-bit colour stays 8-bit. Or "Float", "Double" or "Same As Input".
    out
        An array for the result, which may be the image. Integers are rounded and clamped.
    method
        "Automatic" reaches a wide linear blur by a convolution or a series. "Steps" takes every
        step.
    backend, device
        "Automatic", "CUDA" or "CPU", and the GPU's index, or -1 for any.
    transfer, block_size, streams, threads, memory_limit
        How the job runs, and the MiB of working memory that it may take. 0 is automatic.
    progress
        Called with the share of the work that is done. It cancels by raising, or by returning True.
    return_report
        Whether to return a `Report` too.

    Returns
    -------
    The result, of the image's kind, on its device and with its geometry; or `(result, report)`.

    Raises
    ------
    ValueError, MemoryError, RuntimeError
        For bad input, too little memory, and a GPU that is missing or fails. Ctrl-C cancels.

    Examples
    --------
    >>> import numpy as np
    >>> volume = np.random.default_rng(0).random((20, 64, 64), dtype="f4")
    >>> smooth = diffuse(volume, spacing=(2.4, 0.9, 0.9), gaussian_width=2)
    >>> sharp, report = diffuse(volume, model="perona-malik", iterations=20, return_report=True)
    >>> report.steps
    20
    """
    arguments = locals()
    given = {key: arguments[key] for key, usual in _DEFAULTS if arguments[key] is not usual}
    request = Request(given, take_context(), progress)
    try:
        if instance_of(image, "SimpleITK", "Image"):
            result, reports = diffuse_itk_image(image, request)
        elif instance_of(image, "vtkmodules.vtkCommonDataModel", "vtkDataObject"):
            result, reports = diffuse_vtk_data(image, request)
        else:
            result, reports = diffuse_array(image, request)
    finally:
        idle_contexts.append(request.context)
    for warning in {report.warning for report in reports} - {b""}:
        warnings.warn(decode(warning), stacklevel=2)
    return (result, read_report(reports[0])) if return_report else result


_DEFAULTS = [
    (keyword, default)
    for keyword, default in (diffuse.__kwdefaults__ or {}).items()
    if keyword not in ("progress", "return_report")
]
