"""What a Python user would run instead. A peer whose package is missing is left out."""

import importlib.util
import statistics
import time

import numpy as np

STEPS, RATE, CONTRAST = 100, 0.125, 0.3


def volume(size):
    return np.random.default_rng(1).random((size,) * 3, dtype=np.float32)


def median_seconds(work, runs=3):
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def print_gpu_row(name, upload, run, download, wait):
    values = volume(512)
    resident = upload(values)
    on_device = median_seconds(lambda: (run(resident), wait()))
    whole = median_seconds(lambda: download(run(upload(values))))
    print(f"| {name} | {values.size * STEPS / on_device / 1e9:.0f} | {whole * 1e3:.0f} |")


def cupy_rows():
    import cupy
    from cupyx.scipy.ndimage import gaussian_filter

    def blur(u):
        return gaussian_filter(u, (2 * RATE * STEPS) ** 0.5)

    start = time.perf_counter()
    cupy.cuda.runtime.free(0)
    print(f"| Starting a CUDA context | | {(time.perf_counter() - start) * 1e3:.0f} |")
    wait = cupy.cuda.runtime.deviceSynchronize
    print_gpu_row(
        "CuPy, one Gaussian of equal width, 512^3", cupy.asarray, blur, cupy.asnumpy, wait
    )


def torch_rows():
    import torch

    def neighbours(u):
        p, m = (
            torch.nn.functional.pad(u[None, None], (1,) * 6, mode="replicate")[0, 0],
            slice(1, -1),
        )
        return p[:-2, m, m], p[2:, m, m], p[m, :-2, m], p[m, 2:, m], p[m, m, :-2], p[m, m, 2:]

    def linear(u):
        return u + RATE * (sum(neighbours(u)) - 6 * u)

    def perona_malik(u):
        return u + RATE * sum((v - u) / (1 + ((v - u) / CONTRAST) ** 2) for v in neighbours(u))

    def repeat(step):
        def run(u):
            for _ in range(STEPS):
                u = step(u)
            return u

        return run

    for name, step in (("linear", linear), ("Perona-Malik", perona_malik)):
        print_gpu_row(
            f"torch.compile, {name}, 512^3",
            lambda values: torch.from_numpy(values).cuda(),
            repeat(torch.compile(step)),
            lambda u: u.cpu().numpy(),
            torch.cuda.synchronize,
        )


def itk_rows():
    import SimpleITK

    image, steps = SimpleITK.GetImageFromArray(volume(256)), 2
    for name in ("Gradient", "Curvature"):
        peer = getattr(SimpleITK, name + "AnisotropicDiffusion")
        seconds = median_seconds(lambda peer=peer: peer(image, 0.0625, 1, 1, steps), runs=1)
        print(f"| SimpleITK {name}, 256^3, on the CPU | {256**3 * steps / seconds / 1e9:.4f} | |")


print("| Peer | Gvoxel-steps/s | Host to host, ms |\n|---|---|---|")
for package, rows in (("cupy", cupy_rows), ("torch", torch_rows), ("SimpleITK", itk_rows)):
    if importlib.util.find_spec(package):
        rows()
print()
