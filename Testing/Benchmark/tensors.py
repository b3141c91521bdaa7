"""The speed of the models that couple more than six neighbours.

tensors.py SCAN.npy
"""

from functools import partial

import cudadiffusion as cd
import numpy as np
from timing import has, median_seconds, noisy_scan, print_table

EDGES = {"model": "Edge Enhancing", "iterations": 1, "time_step": 2}
FIBRES = np.array([1, 0.5, 0.4, 0.6, -0.1, -0.3], "f4")


def gpu_row(name, side, function):
    import cupy

    part = noisy_scan((side,) * 3)[:40, :90, :90].copy()
    on_cpu, on_gpu = (function(part, backend=each) for each in ("CPU", "CUDA"))
    assert np.mean(np.abs(on_gpu - on_cpu) > 1e-3 * np.ptp(part)) < 1e-4, name
    times, reports = [], []
    for image in (noisy_scan((side,) * 3), cupy.asarray(noisy_scan((side,) * 3))):
        run = partial(function, image, backend="CUDA", return_report=True)
        reports = [run()[1] for _ in range(5)][2:]
        times.append(float(np.median([report.milliseconds for report in reports])))
    return f"{name}, {side}^3", reports[0].steps, *times, reports[0].working_bytes / side**3


def gpu_table():
    print_table(
        ("H100", "Steps", "Host to host, ms", "On the device, ms", "Bytes a voxel"),
        gpu_row("Edge Enhancing to time 2", 512, partial(cd.diffuse, **EDGES)),
        gpu_row("Linear along tensors", 512, partial(cd.diffuse, diffusivity_array=FIBRES)),
        gpu_row("VTK Threshold", 512, partial(cd.diffuse, model="VTK Threshold")),
    )


def cpu_table():
    image = noisy_scan((128,) * 3)
    runs = {
        "Edge Enhancing to time 2": partial(cd.diffuse, image, backend="CPU", **EDGES),
    }
    if has("itk"):
        import itk

        peer = itk.coherence_enhancing_diffusion_image_filter
        runs["ITK's cEED to time 2"] = partial(peer, image, enhancement=3, diffusion_time=2)
    turns = [[median_seconds(run, 1, 0) for run in runs.values()] for _ in range(5)]
    print_table(("CPU, 128^3", "ms"), *zip(runs, map(float, 1e3 * np.median(turns, 0))))  # noqa: B905


gpu_table() if has("cupy") else cpu_table()
