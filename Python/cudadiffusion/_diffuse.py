"""Cuda Diffusion as a function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ._call import calls, filtered_image
from ._properties import DIFFUSION


@calls(DIFFUSION, filtered_image)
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
    share_edges: bool = False,
    lambda_: float = 0.05,
    noise_scale: float = 0.5,
    feature_scale: float = 2,
    conservative: bool = True,
    alpha: float = 0.01,
    exponent: float = 2,
    absolute_lambda: bool = False,
    threshold: float = 5,
    neighbors: Sequence[bool] = (True, True, True),
    gradient_threshold: bool = False,
    spacing: float | Sequence[float] | None = None,
    use_image_spacing: bool = True,
    axis_weights: float | Sequence[float] = 1,
    boundary: str | Sequence[str] = "Insulated",
    face_values: float | Sequence[Any] = 0,
    mask: Any = None,
    diffusivity_array: Any = None,
    held: Any = None,
    source: Any = None,
    capacity: Any = None,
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
    Messages give positions in that order too, and call an array's last axis x. A keyword that
    would have no effect, such as one of another model, is an error.

    Parameters
    ----------
    image
        A NumPy, masked or CuPy array or a PyTorch tensor, with 1 to 3 axes besides its channels; a
        SimpleITK image; or a PyVista `ImageData`. An array on a GPU is diffused there, after the
        work on its library's current stream.
    model
        "Linear" blurs everything alike. "Perona-Malik", "ITK Gradient", "ITK Curvature" and "VTK
        Threshold" keep edges. "Edge Enhancing" also smooths along them, and "Coherence Enhancing"
        only along lines, which it joins.
    iterations, diffusivity, time_step
        Raise any of them to smooth more. A `time_step` of 0 is half the stability limit for a
        diffusivity of 1, or 0.2 in the enhancing models. VTK Threshold has no time step, and its
        `diffusivity` is VTK's factor, which should not be above 1.
    gaussian_width
        Linear: above 0, blurs by this standard deviation, in the units of `spacing`. With no
        `iterations` or `time_step`, a width that is given as 0 blurs nothing.
    edge_function, contrast
        Perona-Malik: "Rational", "Exponential", "Tukey" or "Huber", and the slope that counts as an
        edge. Raise it to smooth across stronger edges; 0 measures it.
    conductance
        The ITK models: raise it to keep fewer edges.
    share_edges
        Perona-Malik and ITK Gradient: gives all channels one map of edges, so that colours do not
        fringe. The enhancing models always do.
    lambda_, absolute_lambda
        The enhancing models: the structure that counts as an edge or a line, as a share of the
        image's strongest, or, if absolute, as a squared slope. Raise it to smooth across stronger
        edges, or to follow only the clearer lines.
    noise_scale, feature_scale
        The enhancing models, in units of the smallest spacing. Raise the first if noise passes for
        edges, and the second to bridge wider gaps.
    conservative, alpha, exponent
        The enhancing models: whether to keep corners and crossings, the diffusivity that is left
        across an edge, and how abruptly diffusion changes around `lambda_`.
    threshold, neighbors, gradient_threshold
        VTK Threshold: the slope from which a neighbour no longer counts; whether those across
        faces, edges and corners do; and whether twice the sample's gradient stands for the slope.
    spacing, use_image_spacing
        The distance between samples, by axis: the image's own, or 1. `use_image_spacing` off makes
        an image's own 1.
    axis_weights
        Multiply the diffusivity, by axis. 0 keeps slices apart.
    boundary, face_values
        "Insulated", "Fixed" or "Periodic", by axis. Linear also takes "Value", which holds the two
        faces, half a sample further out, at a pair of `face_values` for each axis. NaN leaves a
        face insulated.
    mask, diffusivity_array
        Arrays that broadcast to the image without its channels, or for PyVista their names. Where
        either is 0, a sample is a wall: it keeps its value and exchanges nothing. The second
        multiplies the diffusivity. NaN and the masked samples of a masked array are walls too.

        For Linear the second may hold symmetric tensors, on further axes of (3, 3), (9,) or (6,),
        which are 00 11 22 01 12 02, or in 2D of (2, 2). Their rows are an array's axes, in the
        order of its `shape`, or the world's x, y and z for SimpleITK and PyVista.
    held, source, capacity
        Arrays like the mask. Where the first is not 0, a sample keeps its value, and its neighbours
        feel it. The others are S and C in Linear's C du/dt = div(D k grad u) + S.
    no_data_values
        Up to 8 values, such as -9999, that make a sample a wall.
    channel_axis
        The axis of channels or of time points. They never mix, but may share their edges. Bytes
        shaped (h, w, 3) or (h, w, 4) need it: -1 for a picture, or None for a volume.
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
