"""Diffuses the images of SimpleITK and of VTK, which carry their geometry, and list x first."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ._arrays import diffuse_array
from ._libraries import instance_of, library_of
from ._request import Outcome, Request

_COMPANIONS = ("mask", "diffusivity_array")


def diffuse_itk_image(image: Any, request: Request) -> Outcome:
    itk = sys.modules["SimpleITK"]
    request.refuse(("channel_axis", "out"), "a SimpleITK image")
    if image.GetDimension() > 3:
        raise ValueError("The image has more than 3 axes. Diffuse each time point by itself.")
    # A view does not keep its image alive, but the caller does.
    for keyword in _COMPANIONS:
        if isinstance(request.given.get(keyword), itk.Image):
            request.given[keyword] = itk.GetArrayViewFromImage(request.given[keyword])
    values = itk.GetArrayViewFromImage(image)
    is_vector = values.ndim > image.GetDimension()
    request.given.setdefault("spacing", image.GetSpacing())
    request.given["channel_axis"] = -1 if is_vector else None
    values, reports = diffuse_array(values, request, x_first=True)
    result = itk.GetImageFromArray(values, isVector=is_vector)
    result.CopyInformation(image)
    for key in image.GetMetaDataKeys():
        result.SetMetaData(key, image.GetMetaData(key))
    return result, reports


def _add_companion(image: Any, name: str, given: Any) -> None:
    """An array that is flat, or indexed by x, y and z, as PyVista has it."""
    from vtkmodules.util.numpy_support import numpy_to_vtk

    values = library_of(None).adopt(given)
    points = [n for n in image.GetDimensions() if n > 1]
    shapes = [points, [n - 1 for n in points if n > 2]]
    shape = [n for n in values.shape if n > 1]
    fits = [shape in (one, [np.prod(one)]) or values.size == np.prod(one) == 1 for one in shapes]
    if values.dtype.kind not in "biuf" or not any(fits):
        raise ValueError(
            f"{name} must be a name, or numbers that are flat or have the shape of the image's "
            f"points or cells; it has the shape {values.shape}, and they {image.GetDimensions()}."
        )
    array = numpy_to_vtk(values.ravel("F").astype(np.result_type(values, "f4")), deep=True)
    array.SetName(name)
    image.GetAttributes(fits.index(True)).AddArray(array)


def diffuse_vtk_data(data: Any, request: Request) -> Outcome:
    from ._vtk.run import Choice, run

    request.refuse(("channel_axis", "out"), "a VTK or PyVista image")
    if not data.IsA("vtkImageData"):
        arrays = [key for key in _COMPANIONS if not isinstance(request.given.get(key), str)]
        request.refuse(("spacing", *arrays), f"a {type(data).__name__}, unless it names an array")
    source, result = type(data)(), type(data)()
    source.ShallowCopy(data)
    names, added = {}, []
    for keyword in _COMPANIONS:
        names[keyword] = given = request.given.pop(keyword, None)
        if given is not None and not isinstance(given, str):
            names[keyword] = f"The keyword {keyword}"
            _add_companion(source, names[keyword], given)
            added.append(names[keyword])
    if spacing := request.take_spacing(3, x_first=True):
        source.SetSpacing(spacing)
    choice = Choice(
        scalars=request.given.pop("scalars", None),
        result=request.given.pop("result_array_name", None),
        mask=names["mask"],
        diffusivity=names["diffusivity_array"],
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
