"""The results of the functions that give more than an image."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _abi
from ._call import run
from ._core import Report, idle_contexts, part_of, read_report
from ._libraries import instance_of
from ._request import Request, SolverOutputs
from ._series import Frame, take_frames


class Balance(NamedTuple):
    """What flows into the free samples in a unit of time, such as watts, in the first channel."""

    faces: Any  #: an array with the low and the high face of each axis, in the image's order
    surface: float
    held: float
    source: float
    reaction: float


@dataclass(frozen=True)
class SteadyState:
    values: Any  #: of the image's kind
    flux: Any  #: with one more axis, for its components in the image's order; or None
    report: Report
    balance: Balance  #: its terms sum to 0, or in a transient to the rate of storage


@dataclass(frozen=True)
class TransientState(SteadyState):
    time: float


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
    """PyVista's fluxes are arrays of its result, and the others lie beside theirs."""
    if instance_of(result, "vtkmodules.vtkCommonDataModel", "vtkDataObject"):
        return [
            result[name] if name in getattr(result, "array_names", ()) else None for name in names
        ]
    return extras.fluxes


def _state(request: Request, result: Any, report: _abi.Report) -> tuple[Any, Any, Report, Balance]:
    has_flux, terms = request.given.get("compute_flux", True), report.balance
    flux = _fluxes(result, request.extras, ["Flux"])[0] if has_flux else None
    faces = np.reshape(terms.faces, (3, 2))[request.extras.axes]
    balance = Balance(faces, terms.surface, terms.held, terms.source, terms.reaction)
    return result, flux, read_report(report), balance


def solve(image: Any, request: Request) -> SteadyState:
    return SteadyState(*_state(request, *run(image, request)))


def follow(image: Any, request: Request) -> Iterator[TransientState]:
    idle_contexts.append(request.context)  # the series takes one when it starts
    # Each frame reads the keywords anew, and would find an iterator spent.
    given = {key: list(v) if isinstance(v, Iterator) else v for key, v in request.given.items()}

    def states(frames: Iterator[Frame]) -> Iterator[TransientState]:
        for frame in frames:
            overall = part_of(request.progress, frame.number, frame.total)
            own = Request.start(request.filter, given, overall, frame)
            yield TransientState(*_state(own, *run(image, own)), time=frame.time)

    return states(take_frames(given))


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
