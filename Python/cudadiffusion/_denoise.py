"""Cuda Denoise as a function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ._call import calls, filtered_image
from ._properties import DENOISE


@calls(DENOISE, filtered_image)
def denoise(
    image: Any,
    *,
    strength: float = 1,
    noise_level: float = 0,
    noise_type: str = "Uniform",
    spacing: float | Sequence[float] | None = None,
    use_image_spacing: bool = True,
    mask: Any = None,
    no_data_values: float | Sequence[float] = (),
    channel_axis: int | None = None,
    scalars: str | None = None,
    result_array_name: str | None = None,
    output_type: str = "Automatic",
    out: Any = None,
    backend: str = "Automatic",
    device: int = -1,
    threads: int = 0,
    memory_limit: int = 0,
    progress: Callable[[float], Any] | None = None,
    return_report: bool = False,
) -> Any:
    """Removes noise from an image or a volume and keeps its edges, with no setting to tune.

    It measures the noise, and smooths along edges for as long as that brings the image nearer to
    a clean one.

    Parameters
    ----------
    image
        Any that `diffuse` takes: an array of NumPy, CuPy or PyTorch, a masked array, a SimpleITK
        image or a PyVista `ImageData`.
    strength
        Multiplies the time of smoothing, up to 100. Raise it for a smoother image, and lower it to
        keep more detail. A call that changes nothing else reuses the tuning.
    noise_level
        The noise's standard deviation; for photon counts, that of their square root. Raise it to
        take stronger detail for noise. 0 measures it, and fine texture then passes for noise.
    noise_type
        "Uniform", or "Photon Counts" where the noise grows with brightness, in any letter case.
    spacing, use_image_spacing
        The distance between samples, in the image's own order of axes. Only the ratios count: raise
        one to smooth over fewer samples along its axis. `use_image_spacing` off makes them all 1.
    mask, no_data_values
        A sample where the mask is 0, or that holds one of these values or NaN in any channel, keeps
        its value and has no effect.
    channel_axis
        The axis of channels, which never mix, but share their edges.
    scalars, result_array_name, output_type, out, backend, device, threads, memory_limit, progress
        As for `diffuse`.
    return_report
        Whether to return a `Report` too. It gives `noise`, `lambda_`, `time` and `tuning_reused`.
        Its text has all the settings with which `diffuse` repeats the result.

    Returns
    -------
    The result, of the image's kind, on its device and with its geometry; or `(result, report)`.

    Raises
    ------
    ValueError, MemoryError, RuntimeError
        As `diffuse` does. An image that is too small to measure needs a `noise_level`.

    Examples
    --------
    >>> import numpy as np
    >>> noisy = np.random.default_rng(0).normal(100 * np.tri(64), 5)
    >>> clean, report = denoise(noisy, return_report=True)
    >>> round(report.noise[0])
    5
    >>> softer, report = denoise(noisy, strength=2, return_report=True)
    >>> report.tuning_reused
    True
    """
