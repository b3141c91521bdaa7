"""The tortuosity of a porous cube, beside TauFactor if that is installed."""

from functools import partial

import cudadiffusion as cd
import numpy as np
from scipy import fft, ndimage
from timing import has, median_seconds, print_table

KNOWN = {256: 0.105250, 512: 0.107126}  # from conjugate gradients in double, to a residual of 1e-6


def porous_cube(side):
    """With a porosity of 0.35, and grains of about 3 samples."""
    noise = np.random.default_rng(1).standard_normal((side,) * 3, dtype="f4")
    field = fft.irfftn(ndimage.fourier_gaussian(fft.rfftn(noise, workers=-1), 3, side), workers=-1)
    return (field < np.quantile(field[::2, ::2, ::2], 0.35)).astype("u1")


def row(name, pores, **settings):
    measured = cd.tortuosity(pores, **settings)
    report, effective = measured.report, measured.effective_diffusivity
    assert abs(effective / KNOWN.get(len(pores), effective) - 1) < 1e-4, effective
    del measured
    seconds = median_seconds(partial(cd.tortuosity, pores, **settings), warm_ups=1)
    return (
        name,
        f"{effective:.6f}",
        report.solver_iterations,
        f"{seconds:.2f}",
        report.working_bytes / pores.size,
    )


def taufactor_row(pores, device):
    import taufactor

    solvers = []

    def run():
        solvers.append(taufactor.Solver(pores, device=device))
        solvers[0].solve(iter_limit=50000, verbose=False)

    seconds = median_seconds(run, 1, 0)
    return (
        f"TauFactor, {len(pores)}^3",
        f"{solvers[0].D_rel[0]:.6f}",
        solvers[0].iter,
        f"{seconds:.1f}",
        "",
    )


def rows():
    if has("cupy"):
        import cupy

        pores = porous_cube(512)
        yield row("256^3", porous_cube(256))
        yield row("512^3", pores)
        yield row("512^3, on the device", cupy.asarray(pores))
        yield row("1024^3, of eight mirror images", np.pad(pores, (0, 512), "symmetric"))
    else:
        pores = porous_cube(256)
        yield row("256^3, on the CPU", pores, backend="CPU")
    if has("taufactor"):
        yield taufactor_row(pores, "cuda" if has("cupy") else "cpu")


print_table(("Tortuosity", "Effective diffusivity", "Iterations", "s", "Bytes a voxel"), *rows())
