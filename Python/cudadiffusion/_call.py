"""What the functions that users call have in common."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

from . import _abi
from ._arrays import filter_array
from ._core import Watcher, decode, idle_contexts, read_report, take_context
from ._images import filter_itk_image, filter_vtk_data
from ._libraries import instance_of
from ._properties import Filter
from ._request import Extras, Request

_USERS_FRAME = 4  # past `apply`, `call` and the public function


def apply(
    which: Filter,
    image: Any,
    given: dict[str, Any],
    watcher: Watcher | None,
    direction: Any = None,
    extras: Extras | None = None,
) -> tuple[Any, _abi.Report]:
    """Filters an image of any kind. `direction` is that of `filter_array`."""
    request = Request(which, dict(given), take_context(), watcher, extras or Extras())
    try:
        if instance_of(image, "SimpleITK", "Image"):
            result, reports = filter_itk_image(image, request)
        elif instance_of(image, "vtkmodules.vtkCommonDataModel", "vtkDataObject"):
            result, reports = filter_vtk_data(image, request)
        else:
            result, reports = filter_array(image, request, direction)
    finally:
        idle_contexts.append(request.context)
    for warning in {report.warning for report in reports} - {b""}:
        warnings.warn(decode(warning), stacklevel=_USERS_FRAME)
    return result, reports[0]


def given_to(function: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """The keywords among a public function's `locals()` that are not at their defaults."""
    defaults = function.__kwdefaults__ or {}
    return {key: arguments[key] for key, usual in defaults.items() if arguments[key] is not usual}


def call(which: Filter, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """Does the work of a public function, whose `locals()` are the arguments."""
    given = given_to(function, arguments)
    watcher, wants_report = given.pop("progress", None), given.pop("return_report", False)
    result, report = apply(which, arguments["image"], given, watcher)
    return (result, read_report(report)) if wants_report else result


def solve(
    which: Filter, function: Callable[..., Any], arguments: dict[str, Any]
) -> tuple[Any, Extras, _abi.Report]:
    """The same for one that has more than one result."""
    given, extras = given_to(function, arguments), Extras()
    watcher = given.pop("progress", None)
    result, report = apply(which, arguments["image"], given, watcher, extras=extras)
    return result, extras, report
