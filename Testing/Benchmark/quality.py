"""Cuda Denoise with no setting, beside peers that are told what it must find, as PSNR in dB.

quality.py SCAN.npy, with scikit-image, bm3d and bm4d. DIPY adds diffusion MRI.
"""

import importlib
import sys

import cudadiffusion as cd
import numpy as np
from noise_cases import KINDS, simulated
from scipy.ndimage import gaussian_filter
from skimage import color, data
from timing import has, print_table

np.trapz = np.trapezoid  # bm4d still calls it
HEAD = gaussian_filter(np.load(sys.argv[1])[14:46, 40:88, 40:88] * 1.0, 0.5)


def originals():
    grains = gaussian_filter(np.random.default_rng(0).random((32, 48, 48)), 3) > 0.5
    tissue = color.rgb2gray(data.immunohistochemistry())[300:492, 300:492]
    return {
        "head": HEAD,
        "grains": gaussian_filter(grains * 1.0, 0.7),
        "tissue": gaussian_filter(tissue, 0.5),
        "camera": data.camera()[60:252, 160:352] * 1.0,
    }


def psnr(result, clean, region=slice(None)):
    return float(10 * np.log10(np.ptp(clean) ** 2 / np.mean((result - clean)[region] ** 2)))


def figures(case):
    name = f"bm{case.noisy.ndim + 1}d"
    results = [cd.denoise(case.noisy.astype("f4"), quality=each) for each in ("Best", "Fast")]
    results.append(case.told(getattr(importlib.import_module(name), name)))
    blurs = (gaussian_filter(case.noisy, width) for width in (0, 0.5, 0.7, 1, 1.4, 2, 3))
    best_blur = max(psnr(blur, case.clean, case.region) for blur in blurs)
    return [psnr(each, case.clean, case.region) for each in (case.noisy, *results)] + [best_blur]


def noise_table():
    cases = simulated(originals(), 1)
    table = np.reshape([figures(case) for _, case in cases], (-1, len(KINDS), 5))
    print_table(
        ("Noise", "Noisy", "Best", "Fast", "BM3D or BM4D", "Gaussian"),
        *((kind, *map(float, row)) for kind, row in zip(KINDS, table.mean(0), strict=True)),
        ("Mean", *map(float, table.mean((0, 1)))),
    )
    for ours, name, theirs, peer in [
        (1, "Best", 3, "BM"),
        (1, "Best", 4, "G"),
        (2, "Fast", 4, "G"),
    ]:
        lead = table[..., ours] - table[..., theirs]
        print(f"{name} on {peer}: {lead.mean():+.2f} on average, {lead.min():+.2f} at worst")


def diffusion_mri_row(volumes, smoothness):
    """One tensor a voxel, whose direction and anisotropy vary over so many samples."""
    from dipy.denoise.localpca import mppca

    rng, head = np.random.default_rng(1), HEAD[:20, :28, :28, None] / HEAD.max()
    fields = gaussian_filter(rng.normal(size=(*head.shape[:3], 4)), smoothness, axes=(0, 1, 2))
    fibres, gradients = fields[..., :3], rng.normal(size=(3, volumes))
    cosines = fibres @ gradients / np.linalg.norm(gradients, axis=0)
    cosines /= np.linalg.norm(fibres, axis=-1, keepdims=True)
    anisotropy = np.clip(0.5 + 0.3 * fields[..., 3:] / fields.std(), 0, 1)
    weighted = np.arange(volumes) % 10 != 0
    clean = (0.3 + head) * np.exp(-(0.7 + anisotropy * (1.4 * cosines**2 - 0.4)) * weighted)
    noisy = np.hypot(clean + rng.normal(0, 0.04, clean.shape), rng.normal(0, 0.04, clean.shape))
    theirs = max(psnr(mppca(noisy, patch_radius=radius), clean) for radius in (2, 3))
    ours = psnr(cd.denoise(noisy, channel_axis=-1), clean)
    return f"{volumes} volumes, smooth over {smoothness}", psnr(noisy, clean), ours, theirs


if has("bm3d", "bm4d"):
    noise_table()
if has("dipy"):
    rows = [diffusion_mri_row(*each) for each in ((32, 2), (64, 2), (64, 0.6))]
    print_table(("Diffusion MRI", "Noisy", "Best", "MP-PCA"), *rows)
