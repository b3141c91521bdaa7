"""The results of the functions that give more than an image."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._call import run
from ._core import Report, read_report
from ._libraries import instance_of
from ._request import Request, SolverOutputs


@dataclass(frozen=True)
class SteadyState:
    values: Any  #: of the image's kind
    flux: Any  #: with one more axis, for its components in the image's order; or None
    report: Report


@dataclass(frozen=True)
class Transport:
    """With axis="All", each field but the porosity and the report has an entry for each axis."""

    tortuosity: Any  #: the mean diffusivity over the effective one; infinite with no path
    effective_diffusivity: Any
    porosity: float
    concentration: Any  #: of the image's kind; NaN in solid and cut-off samples
    flux: Any
    report: Report
    tensor: Any = None  #: of a periodic cell along all axes; its rows and columns go as the flux's


def _fluxes(result: Any, extras: SolverOutputs, names: Sequence[str]) -> list[Any]:
    """PyVista's fluxes are arrays of its result, and SimpleITK's are images already."""
    if instance_of(result, "vtkmodules.vtkCommonDataModel", "vtkDataObject"):
        return [
            result[name] if name in getattr(result, "array_names", ()) else None for name in names
        ]
    axes = len(extras.axes)
    return [flux[..., :axes] if hasattr(flux, "ndim") else flux for flux in extras.fluxes]


def solve(image: Any, request: Request) -> SteadyState:
    has_flux = request.given.get("compute_flux", True)
    result, report = run(image, request)
    flux = _fluxes(result, request.extras, ["Flux"])[0] if has_flux else None
    return SteadyState(result, flux, read_report(report))


def measure(image: Any, request: Request) -> Transport:
    axis, extras = request.given.get("axis", 0), request.extras
    result, report = run(image, request)
    figures = np.array([report.tortuosity, report.effective_diffusivity])
    if str(axis).lower() != "all":
        factor, effective = np.fmax.reduce(figures, 1).tolist()
        flux = _fluxes(result, extras, ["Flux"])[0]
        return Transport(factor, effective, report.porosity, result, flux, read_report(report))
    results = [result, *(extras.results or (result, result))]
    fluxes = _fluxes(result, extras, ["FluxX", "FluxY", "FluxZ"])
    tensor, size = np.reshape(report.effective_tensor, (3, 3)), len(extras.axes)
    return Transport(
        figures[0, extras.axes],
        figures[1, extras.axes],
        report.porosity,
        tuple(results[each] for each in extras.axes),
        tuple(fluxes[each] for each in extras.axes),
        read_report(report),
        None if np.isnan(tensor).all() else tensor[:size, :size],
    )
