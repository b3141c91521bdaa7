"""The speed of Cuda Denoise, with its measuring: denoise.py SCAN.npy"""

import random
from functools import partial

import cudadiffusion as cd
import numpy as np
from timing import has, median_seconds, noisy_scan, print_table


def denoise_anew(image, **settings):
    image *= 1 + random.random() / 100  # so that the noise is measured again
    return cd.denoise(image, return_report=True, **settings)[1]


def gpu_row(shape, quality):
    import cupy

    times = []
    for image in (noisy_scan(shape), cupy.asarray(noisy_scan(shape))):
        reports = [denoise_anew(image, backend="CUDA", quality=quality) for _ in range(7)][2:]
        assert not any(report.tuning_reused for report in reports)
        times.append(float(np.median([report.milliseconds for report in reports])))
    again = partial(cd.denoise, noisy_scan(shape), backend="CUDA", quality=quality)
    name = f"{shape[0]}^{len(shape)}, {quality}"
    return name, *times, 1e3 * median_seconds(again), reports[0].working_bytes / image.size


def gpu_table():
    shapes = (512,) * 3, (256,) * 3, (2048,) * 2
    print_table(
        ("GPU", "Host to host, ms", "On the device, ms", "Noise known, ms", "Bytes a voxel"),
        *(gpu_row(shape, quality) for shape in shapes for quality in ("Best", "Fast")),
    )


def cpu_table():
    image = noisy_scan((64,) * 3)
    runs = {
        quality: partial(denoise_anew, image.copy(), backend="CPU", quality=quality)
        for quality in ("Best", "Fast")
    }
    if has("bm4d"):
        import bm4d

        np.trapz = np.trapezoid  # it still calls that
        runs["bm4d"] = partial(bm4d.bm4d, image, 10)
    print_table(
        ("CPU, 64^3", "ms"),
        *((name, 1e3 * median_seconds(run, 3, 0)) for name, run in runs.items()),
    )


gpu_table() if has("cupy") else cpu_table()
