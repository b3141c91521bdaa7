"""Metal in air, in time and cooled at its surface. On the CPU, FiPy runs beside it."""

import time

import cudadiffusion as cd
import numpy as np
from media import blobs
from timing import has, median_seconds, print_table

SPACING = 1e-4
TABLE = {0: {"diffusivity": 0.026, "capacity": 1200}, 1: {"diffusivity": 200, "capacity": 2.4e6}}
STEPPED = {"boundary": [("Value", "Insulated"), "Insulated", "Insulated"], "face_values": 1}


def follow(labels, **settings):
    """The last state, and the iterations of all."""
    start, iterations = np.zeros(labels.shape, "f4"), 0
    medium = {"material_array": labels, "materials": TABLE, "spacing": SPACING}
    for state in cd.transient(start, **medium, **STEPPED, **settings):
        iterations += state.report.solver_iterations
    return state, iterations


def cool(metal):
    start = np.zeros(metal.shape, "f4")
    medium = {"mask": metal, "diffusivity": 200, "spacing": SPACING, "surface_coefficient": 50}
    state = cd.steady_state(start, **medium, **STEPPED)
    return state, state.report.solver_iterations


def row(name, work, *arguments, **settings):
    state, iterations = work(*arguments, **settings)
    memory = state.report.working_bytes / state.values.size
    del state
    seconds = median_seconds(lambda: work(*arguments, **settings), warm_ups=1)
    return name, f"{seconds:.2f}", iterations, memory


def fipy_row(labels, wanted, duration):
    """Backward Euler, which is what it has. Its steps double until it is as accurate as we promise,
    or takes a minute."""
    import fipy

    mesh = fipy.Grid3D(SPACING, SPACING, SPACING, *labels.shape)
    k, capacity = (
        fipy.CellVariable(mesh, value=np.where(labels, TABLE[1][key], TABLE[0][key]).ravel() * 1.0)
        for key in ("diffusivity", "capacity")
    )
    steps, error, seconds = 8, 1, 0
    while error > 1e-3 and seconds < 30:
        steps, start, u = 2 * steps, time.perf_counter(), fipy.CellVariable(mesh, value=0.0)
        u.constrain(1, mesh.facesFront)
        equation = fipy.TransientTerm(capacity) == fipy.DiffusionTerm(k.harmonicFaceValue)
        for _ in range(steps):
            equation.solve(u, dt=duration / steps, solver=fipy.LinearPCGSolver(tolerance=1e-8))
        error, seconds = abs(u.value - wanted.ravel()).max(), time.perf_counter() - start
    return f"FiPy, {steps} steps, off by {error:.1g}", f"{seconds:.1f}", "", ""


def rows():
    side = 256 if has("cupy") else 32
    labels = blobs(side, 0.3)
    yield row(f"{side}^3, 60 s", follow, labels, times=60)
    if not has("cupy") and has("fipy"):
        yield fipy_row(labels, follow(labels, times=60, tolerance=1e-5)[0].values, 60)
    yield row(f"{side}^3, an hour", follow, labels, times=3600)
    yield row(f"{side}^3, 60 s in 20 frames", follow, labels, duration=60)
    yield row(f"{2 * side}^3, steady, with a convective surface", cool, blobs(2 * side, 0.3))


print_table(("Heat", "s", "Iterations", "Bytes a voxel"), *rows())
