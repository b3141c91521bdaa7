"""Steady states by a direct sparse solve: the definition of a right result, for small arrays.

The grid, the walls and the conventions are those of reference.py. Needs SciPy.
"""

from collections.abc import Sequence
from typing import NamedTuple

import common  # noqa: F401 (it finds the reference)
import numpy as np
import scipy.sparse
import scipy.sparse.csgraph
import scipy.sparse.linalg
from reference import Array, ahead, behind, face_conductivity, held_faces, is_data, is_set, medium


class Steady(NamedTuple):
    values: Array
    flux: Array  # [z, y, x, 3], along x, y and z: the mean over a sample's two faces
    reached: Array  # joined to something that is held; all other samples keep their input


def steady_state(
    values: Array,
    spacing: Sequence[float] = (1, 1, 1),
    *,
    diffusivity: float = 1.0,
    boundary: str | Sequence[str] = "Insulated",
    face_values: Sequence[float] = (0,) * 6,
    axis_weights: Sequence[float] = (1, 1, 1),
    mask: Array | None = None,
    diffusivity_array: Array | None = None,
    held: Array | None = None,
    source: Array | None = None,
    no_data_values: Sequence[float] = (),
) -> Steady:
    """Solves div(D k grad u) + S = 0, which is where reference.diffuse ends."""
    h, w = np.abs(spacing[::-1]), axis_weights[::-1]
    ends = [boundary] * 3 if isinstance(boundary, str) else boundary[::-1]
    axes = [a for a in range(3) if values.shape[a] > 1 and w[a] > 0]
    k, _, s = medium(values.shape, mask, diffusivity_array, None, source, no_data_values)
    k = diffusivity * np.where(is_data(values, no_data_values), k, 0)
    u = np.where(k > 0, values, 0).astype(np.float64)
    face = {a: w[a] * face_conductivity(k, a, ends[a]) for a in axes}

    fixed = np.zeros(u.shape, bool) if held is None else is_set(held)
    for a in axes:
        if ends[a] == "Fixed":
            np.moveaxis(fixed, a, 0)[[0, -1]] = True
    fixed &= k > 0
    ground = np.zeros_like(u)
    for a, end, value in held_faces(ends, face_values, axes):
        link = np.moveaxis(2 * w[a] * k / h[a] ** 2, a, 0)[end]
        np.moveaxis(ground, a, 0)[end] += link
        np.moveaxis(s, a, 0)[end] += link * value

    index = np.arange(u.size).reshape(u.shape)
    links = sum(
        scipy.sparse.csr_array(
            (face[a].ravel() / h[a] ** 2, (index.ravel(), ahead(index, a).ravel()))
        )
        for a in axes
    )
    links = links + links.T
    links.eliminate_zeros()
    region = scipy.sparse.csgraph.connected_components(links)[1].reshape(u.shape)
    reached = np.isin(region, region[fixed | (ground > 0)])
    free = (reached & ~fixed).ravel()
    matrix = (scipy.sparse.diags_array(links.sum(axis=1) + ground.ravel()) - links).tocsr()
    if free.any():
        pull = s.ravel() + links @ np.where(fixed, u, 0).ravel()
        u[free.reshape(u.shape)] = scipy.sparse.linalg.spsolve(
            matrix[free][:, free].tocsc(), pull[free]
        )

    flux = np.zeros((*u.shape, 3))
    for a in axes:
        # Behind and ahead: the flux, and 0 for a closed face, 2 for one to a free sample, or 1.
        leaving = face[a] * (u - ahead(u, a)) / h[a]
        flows = np.stack([behind(leaving, a), leaving])
        kinds = np.stack(
            [behind((face[a] > 0) * (2 - fixed), a), (face[a] > 0) * (2 - ahead(fixed, a))]
        )
        for _, end, value in held_faces(ends, face_values, [a]):
            entering = np.moveaxis(2 * w[a] * k * (value - u) / h[a], a, 0)[end]
            np.moveaxis(flows[end], a, 0)[end] = entering * (1 if end == 0 else -1)
            np.moveaxis(kinds[end], a, 0)[end] = 1
        counts = ~fixed | (kinds == kinds.max(0))
        flux[..., 2 - a] = (counts * flows).sum(0) / counts.sum(0)
    return Steady(np.where(reached, u, values), np.where(reached[..., None], flux, 0), reached)


def transport(k: Array, spacing: Sequence[float] = (1, 1, 1), axis: int = 0) -> tuple[float, float]:
    """The effective diffusivity and the tortuosity along x, y or z (0, 1, 2)."""
    boundary, face_values = ["Insulated"] * 3, [0.0] * 6
    boundary[axis], face_values[2 * axis] = "Value", 1.0
    flux = steady_state(
        np.zeros(k.shape), spacing, boundary=boundary, face_values=face_values, diffusivity_array=k
    ).flux
    effective = flux[..., axis].mean() * k.shape[2 - axis] * abs(spacing[axis])
    mean = medium(k.shape, diffusivity=k)[0].mean()
    return (effective, mean / effective) if effective > 1e-12 * mean else (0.0, np.inf)


def fill_holes(
    values: Array, spacing: Sequence[float] = (1, 1, 1), no_data_values: Sequence[float] = ()
) -> Array:
    """Every sample with data is held, and the others are solved for."""
    known = is_data(values, no_data_values)
    solved = steady_state(np.where(known, values, 0), spacing, held=known)
    return np.where(solved.reached, solved.values, values)
