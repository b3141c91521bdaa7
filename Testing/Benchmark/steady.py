"""Tortuosity: large cubes on a GPU beside TauFactor, or else hard media beside PyAMG."""

import time
from functools import partial

import cudadiffusion as cd
import numpy as np
from media import blobs, hard_media
from scipy import ndimage, sparse
from timing import has, median_seconds, print_table


def row(name, labels, runs=3, **settings):
    measured = cd.tortuosity(labels, **settings)
    report, effective = measured.report, measured.effective_diffusivity
    del measured
    seconds = median_seconds(partial(cd.tortuosity, labels, **settings), runs, warm_ups=1)
    memory = f"{report.working_bytes / labels.size:.1f}"
    return name, f"{effective:.6g}", report.solver_iterations, f"{seconds:.2f}", memory


def taufactor_row(pores):
    import taufactor

    start = time.perf_counter()
    solver = taufactor.Solver(pores, device="cuda")
    solver.solve(iter_limit=50000, verbose=False)
    seconds = time.perf_counter() - start
    return "TauFactor, porosity 0.35", f"{solver.D_rel[0]:.6g}", solver.iter, f"{seconds:.1f}", ""


def gpu_rows():
    import cupy

    pores = blobs(512, 0.35)
    yield row("Porosity 0.35", pores)
    yield row("The same, on the device", cupy.asarray(pores))
    yield row("Porosity 0.15", blobs(512, 0.15))
    yield row("A composite at 1:10,000", blobs(512, 0.3), phases={0: 1, 1: 1e4})
    mirrored = np.pad(pores, (0, 512), "symmetric")
    yield row("1024^3 of the first, in 24 GiB", mirrored, 1, memory_limit=24 * 1024)
    if has("taufactor"):
        yield taufactor_row(pores)


def equations(labels, phases):
    """For PyAMG, without the pores that are cut off. The last is the energy of u = 0."""
    k = np.array([phases.get(label, 0.0) for label in range(labels.max() + 1)])[labels]
    regions = ndimage.label(k)[0]
    k[~np.isin(regions, regions[[0, -1]])] = 0
    numbers, links = np.cumsum(k > 0, dtype="i4").reshape(k.shape) - 1, 0
    count = numbers.max() + 1
    for axis in range(3):
        own, index = np.moveaxis(k, axis, 0), np.moveaxis(numbers, axis, 0)
        joined = own[1:] * own[:-1] > 0
        conductances = 2 / (1 / own[1:][joined] + 1 / own[:-1][joined])
        ends = index[1:][joined], index[:-1][joined]
        links += sparse.csr_array((conductances, ends), (count, count))
    links += links.T
    layer = np.indices(k.shape)[0][k > 0]
    inlet, outlet = (2 * k[k > 0] * (layer == end) for end in (0, len(k) - 1))
    return (sparse.diags_array(links.sum(1) + inlet + outlet) - links).tocsr(), inlet, inlet.sum()


def pyamg_seconds(labels, phases, effective, limit=15):
    """The best of its solvers, each stopped as soon as it is within 1e-4 of the known answer. Its
    set-up counts, and making the matrix and testing the answer do not."""
    import pyamg

    matrix, rhs, at_zero = equations(labels, phases)
    best = np.inf
    for make in (
        pyamg.ruge_stuben_solver,
        partial(pyamg.smoothed_aggregation_solver, strength=("symmetric", {"theta": 0.05})),
        pyamg.pairwise_solver,
    ):
        start, untimed = time.perf_counter(), 0.0

        def test(u, start=start):
            nonlocal best, untimed
            now = time.perf_counter()
            energy = u @ (matrix @ u - 2 * rhs) + at_zero
            is_right = abs(energy / len(labels) / effective - 1) < 1e-4
            if is_right or now - start - untimed > min(best, limit):
                best = min(best, now - start - untimed) if is_right else best
                raise StopIteration
            untimed += time.perf_counter() - now

        try:
            make(matrix).solve(rhs, tol=1e-30, maxiter=5000, accel="cg", callback=test)
        except StopIteration:
            continue
    return f"{best:.1f}" if best < limit else f"over {limit}"


def cpu_rows():
    for name, labels, phases in hard_media(96):
        ours = row(name, labels, phases=phases, backend="CPU")
        yield *ours, pyamg_seconds(labels, phases, float(ours[1])) if has("pyamg") else ""


COLUMNS = "Effective diffusivity", "Iterations", "s", "Bytes a voxel"
if has("cupy"):
    print_table(("512^3", *COLUMNS), *gpu_rows())
else:
    print_table(("96^3", *COLUMNS, "PyAMG, s"), *cpu_rows())
