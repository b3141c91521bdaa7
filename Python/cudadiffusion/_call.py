"""What the functions that users call have in common."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _abi
from ._containers import filter_any_array, filter_data_array, filter_nibabel_image
from ._core import idle_contexts, read_report, warn_of
from ._images import filter_itk_image, filter_vtk_data
from ._libraries import instance_of
from ._properties import Filter
from ._request import Request

_USERS_FRAME = 4  # past `run`, the function that does the work, and the public one, if still there
Function = TypeVar("Function", bound=Callable[..., Any])


def run(image: Any, request: Request, direction: Any = None) -> tuple[Any, _abi.Report]:
    """Filters an image of any kind. `direction` is that of `filter_array`."""
    try:
        if instance_of(image, "SimpleITK", "Image"):
            result, reports = filter_itk_image(image, request)
        elif instance_of(image, "vtkmodules.vtkCommonDataModel", "vtkDataObject"):
            result, reports = filter_vtk_data(image, request)
        elif instance_of(image, "xarray", "DataArray"):
            result, reports = filter_data_array(image, request)
        elif instance_of(image, "nibabel.spatialimages", "SpatialImage"):
            result, reports = filter_nibabel_image(image, request)
        else:
            result, reports = filter_any_array(image, request, direction)
    finally:
        if not request.frame:  # a series keeps its context
            idle_contexts.append(request.context)
    warn_of(reports, _USERS_FRAME - bool(request.frame))
    return result, reports[0]


def filtered_image(image: Any, request: Request) -> Any:
    wants_report = request.given.pop("return_report", False)
    result, report = run(image, request)
    return (result, read_report(report)) if wants_report else result


def calls(which: Filter, work: Callable[[Any, Request], Any]) -> Callable[[Function], Function]:
    """Gives a declaration its body. `work` gets only the keywords that the caller wrote, which a
    plain function could not tell from their defaults."""

    def decorate(declared: Function) -> Function:
        optional = {key for key, usual in (declared.__kwdefaults__ or {}).items() if usual is None}
        optional.discard("channel_axis")  # whose None says that there are no channels

        @functools.wraps(declared)
        def function(image: Any, **keywords: Any) -> Any:
            declared(image, **keywords)  # for the TypeError of an unknown keyword
            given = {key: v for key, v in keywords.items() if v is not None or key not in optional}
            if "spacing" in given and not given.get("use_image_spacing", True):
                raise ValueError("spacing has no effect when use_image_spacing is off.")
            progress = given.pop("progress", None)
            return work(image, Request.start(which, given, progress))

        return cast(Function, function)

    return decorate
