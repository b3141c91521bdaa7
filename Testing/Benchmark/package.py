"""What a user of the Python package waits for, and how much of it Python adds."""

import statistics
import time

import cudadiffusion as cd
import numpy as np
from timing import has, median_seconds


def added_microseconds(image, **settings):
    """A call's time less that of the C function within it."""
    library, added = cd._abi.library, []
    run = library.cdiff_run

    def timed(*arguments):
        start = time.perf_counter()
        status = run(*arguments)
        added[-1] -= time.perf_counter() - start
        return status

    library.cdiff_run = timed
    for _ in range(1000):
        added.append(0)
        start = time.perf_counter()
        cd.diffuse(image, **settings)
        added[-1] += time.perf_counter() - start
    library.cdiff_run = run
    return 1e6 * statistics.median(added)


def main():
    volume = np.random.default_rng(1).random((512,) * 3, dtype=np.float32)
    kinds = {"NumPy": lambda values: values, "NumPy, in Fortran's order": np.transpose}
    if has("cupy", "torch"):
        import cupy
        import torch

        kinds |= {"CuPy": cupy.asarray, "PyTorch, on the GPU": lambda v: torch.tensor(v).cuda()}
    print("| 512^3, width 10 | ms | Added by Python, microseconds | With 3 more settings |")
    print("|---|---|---|---|")
    for name, make in kinds.items():
        image, small = make(volume), make(volume[:8, :8, :8].copy())
        mean = float(cd.diffuse(image, gaussian_width=10)[256, 256, 256])
        np.testing.assert_allclose(mean, 0.5, atol=0.01)
        seconds = median_seconds(lambda image=image: cd.diffuse(image, gaussian_width=10), 5)
        more = {"spacing": (3, 2, 1), "model": "perona-malik", "iterations": 5}
        added = added_microseconds(small), added_microseconds(small, **more)
        print(f"| {name} | {seconds * 1e3:.1f} | {added[0]:.0f} | {added[1]:.0f} |")
    print()


main()
