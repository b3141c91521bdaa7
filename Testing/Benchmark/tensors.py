"""The speed of the models that couple more than six neighbours, and of Cuda Denoise.

tensors.py SCAN.npy
"""

import random
import sys
from functools import partial

import cudadiffusion as cd
import numpy as np
from timing import has, median_seconds, print_table

EDGES = {"model": "Edge Enhancing", "iterations": 1, "time_step": 2}
FIBRES = np.array([1, 0.5, 0.4, 0.6, -0.1, -0.3], "f4")


def volume(side):
    """The head scan and its mirror images, with noise of 10."""
    scan = np.load(sys.argv[1]).astype("f4")
    tiled = np.pad(scan, [(0, max(side - n, 0)) for n in scan.shape], "symmetric")
    noise = np.random.default_rng(1).standard_normal((side,) * 3, dtype="f4")
    return tiled[:side, :side, :side] + 10 * noise


def denoise_anew(image, **settings):
    image *= 1 + random.random() / 100  # so that the tuning is not reused
    return cd.denoise(image, **settings)


def gpu_row(name, side, function):
    import cupy

    part = volume(side)[:40, :90, :90].copy()
    checked = cd.denoise if function is denoise_anew else function
    on_cpu, on_gpu = (checked(part, backend=each) for each in ("CPU", "CUDA"))
    assert np.mean(np.abs(on_gpu - on_cpu) > 1e-3 * np.ptp(part)) < 1e-4, name
    times, reports = [], []
    for image in (volume(side), cupy.asarray(volume(side))):
        run = partial(function, image, backend="CUDA", return_report=True)
        reports = [run()[1] for _ in range(5)][2:]
        times.append(float(np.median([report.milliseconds for report in reports])))
    return f"{name}, {side}^3", reports[0].steps, *times, reports[0].working_bytes / side**3


def gpu_table():
    print_table(
        ("H100", "Steps", "Host to host, ms", "On the device, ms", "Bytes a voxel"),
        gpu_row("Edge Enhancing to time 2", 512, partial(cd.diffuse, **EDGES)),
        gpu_row("Cuda Denoise", 512, denoise_anew),
        gpu_row("Cuda Denoise", 256, denoise_anew),
        gpu_row("Cuda Denoise, tuning reused", 256, cd.denoise),
        gpu_row("Linear along tensors", 512, partial(cd.diffuse, diffusivity_array=FIBRES)),
        gpu_row("VTK Threshold", 512, partial(cd.diffuse, model="VTK Threshold")),
    )


def cpu_table():
    image = volume(128)
    runs = {
        "Edge Enhancing to time 2": partial(cd.diffuse, image, backend="CPU", **EDGES),
        "Cuda Denoise": partial(denoise_anew, image.copy(), backend="CPU"),
    }
    if has("itk"):
        import itk

        peer = itk.coherence_enhancing_diffusion_image_filter
        runs["ITK's cEED to time 2"] = partial(peer, image, enhancement=3, diffusion_time=2)
    turns = [[median_seconds(run, 1, 0) for run in runs.values()] for _ in range(5)]
    print_table(("CPU, 128^3", "ms"), *zip(runs, map(float, 1e3 * np.median(turns, 0))))  # noqa: B905


gpu_table() if has("cupy") else cpu_table()
