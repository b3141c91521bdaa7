"""The three filters of the steady solver as functions."""

# mypy: disable-error-code="empty-body"
from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._call import calls, filtered_image, run
from ._core import Report, read_report
from ._libraries import instance_of
from ._properties import FILL_HOLES, STEADY_STATE, TORTUOSITY
from ._request import Extras, Request


@dataclass(frozen=True)
class SteadyState:
    values: Any  #: of the image's kind
    flux: Any  #: with one more axis, for its components in the image's order; or None
    report: Report


@dataclass(frozen=True)
class Transport:
    """Along all axes, each but the porosity and the report has an entry for each of them."""

    tortuosity: Any  #: the mean diffusivity over the effective one; infinite with no path
    effective_diffusivity: Any
    porosity: float
    concentration: Any  #: of the image's kind; NaN in solid and cut-off samples
    flux: Any
    report: Report


def _fluxes(result: Any, extras: Extras, names: Sequence[str]) -> list[Any]:
    """Those of PyVista lie in its result, and those of SimpleITK are images already."""
    if instance_of(result, "vtkmodules.vtkCommonDataModel", "vtkDataObject"):
        return [
            result[name] if name in getattr(result, "array_names", ()) else None for name in names
        ]
    axes = len(extras.axes)
    return [flux[..., :axes] if hasattr(flux, "ndim") else flux for flux in extras.fluxes]


def _solve(image: Any, request: Request) -> SteadyState:
    has_flux = request.given.get("compute_flux", True)
    result, report = run(image, request)
    flux = _fluxes(result, request.extras, ["Flux"])[0] if has_flux else None
    return SteadyState(result, flux, read_report(report))


def _measure(image: Any, request: Request) -> Transport:
    axis, extras = request.given.get("axis", 0), request.extras
    result, report = run(image, request)
    figures = np.array([report.tortuosity, report.effective_diffusivity])
    if str(axis).lower() != "all":
        factor, effective = np.fmax.reduce(figures, 1).tolist()
        flux = _fluxes(result, extras, ["Flux"])[0]
        return Transport(factor, effective, report.porosity, result, flux, read_report(report))
    results = [result, *(extras.results or (result, result))]
    fluxes = _fluxes(result, extras, ["FluxX", "FluxY", "FluxZ"])
    return Transport(
        figures[0, extras.axes],
        figures[1, extras.axes],
        report.porosity,
        tuple(results[each] for each in extras.axes),
        tuple(fluxes[each] for each in extras.axes),
        read_report(report),
    )


@calls(STEADY_STATE, _solve)
def steady_state(
    image: Any,
    *,
    held: Any = None,
    boundary: str | Sequence[str] = "Insulated",
    face_values: float | Sequence[Any] = 0,
    diffusivity: float = 1,
    diffusivity_array: Any = None,
    source: Any = None,
    tolerance: float = 1e-4,
    compute_flux: bool = True,
    spacing: float | Sequence[float] | None = None,
    use_image_spacing: bool = True,
    axis_weights: float | Sequence[float] = 1,
    mask: Any = None,
    no_data_values: float | Sequence[float] = (),
    channel_axis: int | None = None,
    scalars: str | None = None,
    result_array_name: str | None = None,
    output_type: str = "Automatic",
    out: Any = None,
    backend: str = "Automatic",
    device: int = -1,
    threads: int = 0,
    memory_limit: int = 0,
    progress: Callable[[float], Any] | None = None,
) -> SteadyState:
    """Solves div(D k grad u) + S = 0, the state that linear diffusion tends to.

    Parameters
    ----------
    image
        Any that `diffuse` takes. It gives the values of the samples that are held. Those that are
        joined to nothing held keep theirs too.
    held, boundary, face_values
        What is held, as for `diffuse`. If nothing is, that is an error.
    diffusivity, diffusivity_array, source
        D, k and S. k has one number for a sample.
    tolerance
        The error that is allowed, as a share of the solution's range.
    compute_flux
        Whether to compute -D k grad u. For SimpleITK and PyVista it is in world axes.
    spacing, use_image_spacing, axis_weights, mask, no_data_values, channel_axis, scalars
        As for `diffuse`.
    result_array_name, output_type, out, backend, device, threads, memory_limit, progress
        As for `diffuse`, but a job that does not fit the memory at once is refused.

    Examples
    --------
    >>> import numpy as np
    >>> solved = steady_state(np.zeros(4), boundary="Value", face_values=(8, 0))
    >>> solved.values.round(2), solved.flux[:, 0].round(2)
    (array([7., 5., 3., 1.]), array([2., 2., 2., 2.]))
    """


@calls(TORTUOSITY, _measure)
def tortuosity(
    image: Any,
    *,
    axis: int | str = 0,
    phases: Mapping[Any, float] | Sequence[Any] = (),
    spacing: float | Sequence[float] | None = None,
    use_image_spacing: bool = True,
    mask: Any = None,
    no_data_values: float | Sequence[float] = (),
    channel_axis: int | None = None,
    scalars: str | None = None,
    output_type: str = "Automatic",
    backend: str = "Automatic",
    device: int = -1,
    threads: int = 0,
    memory_limit: int = 0,
    progress: Callable[[float], Any] | None = None,
) -> Transport:
    """Holds one face of a segmented sample at 1 and the opposite one at 0, and measures what flows.

    Parameters
    ----------
    image
        Labels or diffusivities, in any kind of image that `diffuse` takes, with no channels.
    axis
        The number of one of the image's axes, or "All". "X" is an array's last axis.
    phases
        A mapping or pairs of a label and its diffusivity; other labels are solid. With none,
        integers and booleans conduct with 1 where they are not 0, and reals are diffusivities.
    mask, no_data_values
        Make samples solid.
    spacing, use_image_spacing, channel_axis, scalars, output_type
        As for `diffuse`.
    backend, device, threads, memory_limit, progress
        As for `steady_state`.

    Examples
    --------
    >>> import numpy as np
    >>> layers = np.array([[1, 1], [2, 2]])
    >>> measured = tortuosity(layers, axis="All", phases={1: 1, 2: 3})
    >>> measured.effective_diffusivity.round(3), measured.tortuosity.round(3)
    (array([1.5, 2. ]), array([1.333, 1.   ]))
    """


@calls(FILL_HOLES, filtered_image)
def fill_holes(
    image: Any,
    *,
    no_data_values: float | Sequence[float] = (),
    holes: Any = None,
    mask: Any = None,
    spacing: float | Sequence[float] | None = None,
    use_image_spacing: bool = True,
    channel_axis: int | None = None,
    scalars: str | None = None,
    result_array_name: str | None = None,
    output_type: str = "Automatic",
    out: Any = None,
    backend: str = "Automatic",
    device: int = -1,
    threads: int = 0,
    memory_limit: int = 0,
    progress: Callable[[float], Any] | None = None,
    return_report: bool = False,
) -> Any:
    """Gives the samples with no data the steady state between the others, which keep their bits.

    Parameters
    ----------
    image
        Any that `diffuse` takes. NaN is a hole, and so is a masked sample of a masked array.
    no_data_values, holes
        Values that mark a hole, such as -9999, and an array that is not 0 at one.
    mask
        Where it is 0, as on land, a sample is neither filled nor used.
    spacing, use_image_spacing, channel_axis, scalars, result_array_name, output_type, out
        As for `diffuse`.
    backend, device, threads, memory_limit, progress, return_report
        As for `diffuse`, but a job that does not fit the memory at once is refused.

    Examples
    --------
    >>> import numpy as np
    >>> fill_holes(np.array([1, np.nan, -9999, 4]), no_data_values=-9999).round(2)
    array([1., 2., 3., 4.])
    """
