"""Filters the images of SimpleITK and of VTK, which carry their geometry, and list x first."""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np

from . import _tensors
from ._arrays import filter_array
from ._libraries import instance_of, library_of
from ._properties import COMPANIONS
from ._request import Outcome, Request


def direction_of(image: Any) -> Any:
    """Of a SimpleITK image's x, y and z, in columns."""
    axes, direction = image.GetDimension(), np.eye(3)
    space = min(axes, 3)
    direction[:space, :space] = np.reshape(image.GetDirection(), (axes, axes))[:space, :space]
    return direction


def filter_itk_image(image: Any, request: Request) -> Outcome:
    itk = sys.modules["SimpleITK"]
    request.refuse(("channel_axis", "out"), "a SimpleITK image")
    if image.GetDimension() > 3:
        raise ValueError("The image has more than 3 axes. Filter each time point by itself.")
    # A view does not keep its image alive, but the caller does.
    for keyword in COMPANIONS:
        if isinstance(request.given.get(keyword), itk.Image):
            request.given[keyword] = itk.GetArrayViewFromImage(request.given[keyword])
    values = itk.GetArrayViewFromImage(image)
    is_vector = values.ndim > image.GetDimension()
    request.given.setdefault("spacing", image.GetSpacing())
    request.given["channel_axis"] = -1 if is_vector else None
    values, reports = filter_array(values, request, direction_of(image))

    def like_the_image(array: Any) -> Any:
        shape = array.shape[: image.GetDimension()]
        has_channels = array.ndim > len(shape)
        made = itk.GetImageFromArray(array.reshape(*shape, *[-1] * has_channels), has_channels)
        made.CopyInformation(image)
        return made

    result, extras = like_the_image(values), request.extras
    for key in image.GetMetaDataKeys():
        result.SetMetaData(key, image.GetMetaData(key))
    extras.results = [like_the_image(array) for array in extras.results]
    extras.fluxes = [like_the_image(flux[..., : image.GetDimension()]) for flux in extras.fluxes]
    return result, reports


def _is_laid_out_as(shape: tuple[int, ...], sizes: list[int]) -> bool:
    """Flat, or indexed by x, y and z, as PyVista has it. Axes of one sample do not count."""
    return [n for n in shape if n != 1] in (sizes, [math.prod(sizes)])


def _find_layout(image: Any, keyword: str, values: Any) -> tuple[int, tuple[int, ...]]:
    """Whether the values lie on the points or the cells, and the shape of each."""
    points = [n for n in image.GetDimensions() if n > 1]
    cells = [n - 1 for n in points if n > 2]
    lies_in_xy = image.GetDimensions()[2] == 1 == abs(image.GetDirectionMatrix().GetElement(2, 2))
    tensors = (
        _tensors.tensor_shapes(2 if lies_in_xy else 3) if keyword == "diffusivity_array" else []
    )
    for each in [(), *tensors] if values.dtype.kind in "biuf" else []:
        count = values.ndim - len(each)
        for association, sizes in ((image.POINT, points), (image.CELL, cells)):
            if values.shape[count:] == each and _is_laid_out_as(values.shape[:count], sizes):
                return association, each
    raise ValueError(
        f"{keyword} must be a name, or numbers that are flat or have the shape of the image's "
        f"points or cells; it has the shape {values.shape}, and they {image.GetDimensions()}."
    )


def _add_companion(image: Any, keyword: str, given: Any) -> str:
    """Returns its name."""
    from vtkmodules.util.numpy_support import numpy_to_vtk

    values = library_of(None).adopt(given)
    association, tensor = _find_layout(image, keyword, values)
    values = _tensors.as_components(values, tensor) if tensor else values[..., None]
    tuples = values.reshape(-1, values.shape[-1], order="F")
    array = numpy_to_vtk(tuples.astype(np.result_type(values, "f4"), order="C"), deep=True)
    array.SetName(name := f"The keyword {keyword}")
    image.GetAttributes(association).AddArray(array)
    return name


def filter_vtk_data(data: Any, request: Request) -> Outcome:
    from ._vtk.run import Choice, run

    request.refuse(("channel_axis", "out"), "a VTK or PyVista image")
    if not data.IsA("vtkImageData"):
        arrays = [key for key in COMPANIONS if not isinstance(request.given.get(key), str)]
        request.refuse(("spacing", *arrays), f"a {type(data).__name__}, unless it names an array")
    source, result = type(data)(), type(data)()
    source.ShallowCopy(data)
    names, added = {}, []
    for keyword in COMPANIONS:
        names[keyword] = given = request.given.pop(keyword, None)
        if given is not None and not isinstance(given, str):
            names[keyword] = _add_companion(source, keyword, given)
            added.append(names[keyword])
    if spacing := request.take_spacing(3, x_first=True):
        source.SetSpacing(spacing)
    choice = Choice(
        scalars=request.given.pop("scalars", None),
        result=request.given.pop("result_array_name", None),
        companions={COMPANIONS[keyword]: name for keyword, name in names.items()},
        ignores_spacing=not request.take_switch("use_image_spacing"),
    )
    values = request.take_settings(3, x_first=True)
    report = run(request.context, values, choice, source, result, watcher=request.watcher)
    if spacing:
        result.SetSpacing(data.GetSpacing())
    for name in added:
        for association in (result.POINT, result.CELL):
            result.GetAttributes(association).RemoveArray(name)
    if instance_of(data, "pyvista", "ImageData"):
        _keep_pyvistas_views(data, result, choice)
    return result, [report]


def _keep_pyvistas_views(image: Any, result: Any, choice: Any) -> None:
    """PyVista, and not VTK, remembers which arrays hold booleans or complex numbers."""
    for before, after in (
        (image.point_data, result.point_data),
        (image.cell_data, result.cell_data),
    ):
        for name, array in before.items():
            is_kept = after.VTKObject.GetAbstractArray(name) is before.VTKObject.GetAbstractArray(
                name
            )
            if array.dtype == bool and is_kept:
                after.set_array(np.asarray(array), name)
            elif array.dtype.kind == "c":
                is_chosen = name == (choice.scalars or image.active_scalars_name)
                for its in {name, choice.result if is_chosen else None} & {*after.keys()}:
                    after.set_array(np.asarray(after[its]) @ np.array([1, 1j], array.dtype), its)
