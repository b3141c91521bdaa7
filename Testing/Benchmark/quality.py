"""Cuda Denoise with no setting, beside peers that are each given their best, as PSNR in dB.

quality.py SCAN.npy, with scikit-image.
"""

import itertools
import sys

import cudadiffusion as cd
import numpy as np
from scipy.ndimage import gaussian_filter
from skimage import data, restoration
from timing import print_table

SHARES = (0.05, 0.1)  # of the range, for the noise's sigma


def originals():
    """None of scikit-image's played a part in the recipe."""
    yield "Head MRI, 3D", np.load(sys.argv[1])[10:52, 24:104, 24:104], None
    yield "Cell, phase", data.cell()[200:520, 260:550], None
    yield "Retina", data.retina()[500:820, 100:420, 1], None
    yield "Microaneurysms", data.microaneurysms(), None
    yield "Stained tissue, colour", data.immunohistochemistry()[:256, :256], -1
    yield "Shepp-Logan phantom", data.shepp_logan_phantom(), None


def peers(noisy, sigma, channel):
    """For each, its results over a grid of settings."""
    search = (3, 5, 7) if noisy.ndim == 3 and not channel else (5, 10)
    yield (
        restoration.denoise_nl_means(
            noisy, patch, far, h * sigma, sigma=sigma, channel_axis=channel
        )
        for patch, far, h in itertools.product((3, 5, 7), search, (0.4, 0.6, 0.8, 1, 1.3))
    )
    yield (
        restoration.denoise_tv_chambolle(noisy, weight * sigma, channel_axis=channel)
        for weight in (0.3, 0.45, 0.6, 0.8, 1, 1.3, 1.8, 2.5)
    )
    axes = range(noisy.ndim - bool(channel))
    yield (gaussian_filter(noisy, width, axes=axes) for width in np.geomspace(0.4, 4, 12))


def row(name, original, channel, share):
    clean = ((original - original.min()) / np.ptp(original)).astype("f4")
    noisy = clean + np.random.default_rng(1).normal(0, share, clean.shape).astype("f4")

    def psnr(result):
        return float(-10 * np.log10(np.mean((result - clean) ** 2)))

    best = [max(map(psnr, results)) for results in peers(noisy, share, channel)]
    return f"{name}, {share:.0%}", psnr(noisy), psnr(cd.denoise(noisy, channel_axis=channel)), *best


rows = [row(*original, share) for original in originals() for share in SHARES]
print_table(
    ("Image, noise", "Noisy", "Cuda Denoise", "Non-local means", "Total variation", "Gaussian"),
    *rows,
    ("Mean", *map(float, np.mean([each[1:] for each in rows], 0))),
)
