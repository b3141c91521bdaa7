"""Labelled media, from easy to hard for a multigrid solver."""

import numpy as np
from scipy import fft, ndimage


def blobs(side, share, width=3, seed=0):
    """1 in the lowest share of blurred uniform noise, and 0 elsewhere."""
    noise = np.random.default_rng(seed).random((side,) * 3, dtype="f4")
    spectrum = ndimage.fourier_gaussian(fft.rfftn(noise, workers=-1), width, side)
    field = fft.irfftn(spectrum, noise.shape, workers=-1)
    return (field < np.quantile(field[::2, ::2, ::2], share)).astype("u1")


def hard_media(side):
    """Yields a name, the labels and their diffusivities."""
    yield "Open pores", blobs(side, 0.35), {1: 1}
    yield "Barely joined pores", blobs(side, 0.2), {1: 1}
    yield "Fine pores", blobs(side, 0.3, 1), {1: 1}
    for exponent in (2, 4, 8):
        yield f"Islands at 1e{exponent}", blobs(side, 0.1), {0: 1, 1: 10**exponent}
    yield "A network at 1e4", blobs(side, 0.3), {0: 1, 1: 1e4}
    yield "Flakes at 1e6", blobs(side, 0.1, (0.7, 5, 5)), {0: 1, 1: 1e6}
    three = blobs(side, 0.35) + 2 * blobs(side, 0.1, 1.5, seed=1)
    yield "Three phases", three, {0: 1e-6, 1: 1, 2: 1e4, 3: 1e4}
