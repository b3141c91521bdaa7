"""Filters the images of SimpleITK and of VTK, which carry their geometry, and list x first."""

from __future__ import annotations

import functools
import math
import sys
import warnings
from typing import Any

import numpy as np

from . import _abi, _tensors
from ._arrays import filter_array, find_missing
from ._keywords import as_list
from ._libraries import instance_of, library_of
from ._properties import COMPANIONS, FILL_HOLES
from ._request import Outcome, Request
from ._shear import for_shear

# For bytes that are not UTF-8. Python and SimpleITK give those as surrogates, and SimpleITK does
# not take them back.
LATIN_1 = {0xDC00 + byte: byte for byte in range(128, 256)}


def direction_of(image: Any) -> Any:
    """A matrix whose columns are a SimpleITK image's x, y and z axes."""
    axes, direction = image.GetDimension(), np.eye(3)
    space = min(axes, 3)
    direction[:space, :space] = np.reshape(image.GetDirection(), (axes, axes))[:space, :space]
    return direction


def _copy_metadata(image: Any, result: Any) -> None:
    for key in image.GetMetaDataKeys():
        if (name := key.translate(LATIN_1)) == key:
            result.SetMetaData(key, image.GetMetaData(key).translate(LATIN_1))
        else:
            warnings.warn(
                f'The result lacks the metadata "{name}", since SimpleITK cannot look up a key '
                "that is not UTF-8.",
                stacklevel=6,
            )


def filter_itk_image(image: Any, request: Request) -> Outcome:
    itk = sys.modules["SimpleITK"]
    request.refuse(("axes", "channel_axis", "out"), "a SimpleITK image")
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

    result = like_the_image(values)
    _copy_metadata(image, result)
    request.extras.wrap(like_the_image)
    return result, reports


def is_grid(data: Any) -> bool:
    return bool(data.IsA("vtkImageData") or data.IsA("vtkRectilinearGrid"))


def _is_pyvistas(data: Any) -> bool:
    return any(instance_of(data, "pyvista", name) for name in ("ImageData", "RectilinearGrid"))


def direction_of_grid(data: Any) -> Any:
    """A matrix whose columns are a VTK grid's x, y and z axes."""
    is_image = data.IsA("vtkImageData")
    return np.reshape(data.GetDirectionMatrix().GetData(), (3, 3)) if is_image else np.eye(3)


def _is_laid_out_as(shape: tuple[int, ...], sizes: list[int]) -> bool:
    """Whether it is flat, or indexed by x, y and z as in PyVista. Axes of one sample do not
    count."""
    return [n for n in shape if n != 1] in (sizes, [math.prod(sizes)])


def _find_layout(image: Any, keyword: str, values: Any) -> tuple[int, tuple[int, ...]]:
    """Whether the values lie on the points or the cells, and the shape of each."""
    points = [n for n in image.GetDimensions() if n > 1]
    cells = [n - 1 for n in points if n > 2]
    lies_in_xy = image.GetDimensions()[2] == 1 == abs(direction_of_grid(image)[2, 2])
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
    """Adds the user's values to the image as a point or cell array, and returns its name."""
    from vtkmodules.util.numpy_support import numpy_to_vtk

    values = library_of(None).adopt(given)
    association, tensor = _find_layout(image, keyword, values)
    values = _tensors.as_components(values, tensor) if tensor else values[..., None]
    tuples = values.reshape(-1, values.shape[-1], order="F")
    array = numpy_to_vtk(tuples.astype(np.result_type(values, "f4"), order="C"), deep=True)
    array.SetName(name := f"The keyword {keyword}")
    image.GetAttributes(association).AddArray(array)
    return name


def _measure(data: Any, scalars: str | None) -> tuple[list[int], int]:
    """The samples along x, y and z, and their channels. They are 0 where they are not known."""
    from ._vtk.block import Catalogue

    array = Catalogue(data, data.GetPointData().SCALARS).find(scalars) if is_grid(data) else None
    if array is None:
        return [0, 0, 0], 0
    on_cells = array.GetNumberOfTuples() != data.GetNumberOfPoints()
    return [n - (on_cells and n > 1) for n in data.GetDimensions()], array.GetNumberOfComponents()


def _complex_values(data: Any, scalars: str | None) -> Any:
    """The array to filter if it is one of PyVista's complex arrays, or else None."""
    if not _is_pyvistas(data):
        return None
    name = scalars or data.active_scalars_name
    is_complex = name in data.array_names and data[name].dtype.kind == "c"
    return np.asarray(data[name]) if is_complex else None


def _mark_missing_parts(
    values: Any, image: Any, names: dict[str, Any], request: Request
) -> list[str]:
    """PyVista's complex numbers are two channels to the core, so a sample that has no data in
    either joins the holes, or leaves the mask. Returns the names of the arrays that it adds."""
    markers = as_list(request.given.get("no_data_values", ()))
    missing = find_missing(library_of(None), values, markers)
    keyword, mark = ("holes", 1) if request.filter is FILL_HOLES else ("mask", 0)
    given = image[names[keyword]] if names[keyword] in image.array_names else 1 - mark
    fits = not names[keyword] or np.shape(given) == missing.shape  # or the core says why not
    if not (missing.any() and fits):
        return []
    names[keyword] = _add_companion(image, keyword, np.where(missing, mark, given))
    return [names[keyword]]


def filter_vtk_data(data: Any, request: Request) -> Outcome:
    from ._vtk.block import encode
    from ._vtk.run import run

    request.refuse(("axes", "channel_axis", "out"), "a VTK or PyVista image")
    if not data.IsA("vtkImageData"):
        request.refuse(("spacing",), f"a {type(data).__name__}")
    if not is_grid(data):
        arrays = [key for key in COMPANIONS if not isinstance(request.given.get(key), str)]
        request.refuse((*arrays,), f"a {type(data).__name__}, unless it names an array")
    source, result, keywords = type(data)(), type(data)(), dict(request.given)
    source.ShallowCopy(data)
    scalars = request.given.pop("scalars", None)
    size, channels = _measure(data, scalars)
    names, added = {}, []
    for keyword in COMPANIONS:
        names[keyword] = given = request.given.pop(keyword, None)
        if given is not None and not isinstance(given, str):
            given = np.broadcast_to(given, size) if any(size) and not np.ndim(given) else given
            names[keyword] = _add_companion(source, keyword, given)
            added.append(names[keyword])
    result_name = request.given.pop("result_array_name", None)
    if (parts := _complex_values(data, scalars)) is not None:
        added += _mark_missing_parts(parts, source, names, request)
    diffusivity = names["diffusivity_array"]
    if any(size) and not (diffusivity and _measure(source, diffusivity)[1] > 1):
        direction = direction_of_grid(data)
        if (tensor := for_shear(request, keywords, direction, size)) is not None:
            tensors = np.broadcast_to(tensor, (*size, 9))
            added.append(_add_companion(source, "diffusivity_array", tensors))
            names["diffusivity_array"] = added[-1]
    if spacing := request.take_spacing(3, x_first=True):
        if any(len(entry) != 1 for entry in spacing):
            raise ValueError("An ImageData takes no coordinates in spacing. Use a RectilinearGrid.")
        source.SetSpacing(*(step for (step,) in spacing))
    collection = _abi.Collection(
        scalars=encode(scalars),
        result=encode(result_name),
        ignores_spacing=not request.take_switch("use_image_spacing"),
        **{COMPANIONS[keyword]: encode(name) for keyword, name in names.items()},
    )
    if any(size) and isinstance(boundary := request.given.get("boundary"), str):
        # A VTK slice has a third axis of one sample, which a choice for all axes leaves out.
        request.given["boundary"] = [
            boundary if n > 1 else "Insulated" for n in data.GetDimensions()
        ]
    settings = request.context.make_settings(request.take_settings(size, channels, x_first=True))
    version = request.frame.version if request.frame else 0
    work = request.context, settings, collection, source, result, request.progress
    report = run(*work, version_of=lambda _: version)
    again = functools.partial(filter_vtk_data, data, request)
    if parts is not None and (
        outcome := request.repeat_with_fill_values(keywords, [report], again)
    ):
        return outcome
    if spacing:
        result.SetSpacing(data.GetSpacing())
    for name in added:
        for association in (result.POINT, result.CELL):
            result.GetAttributes(association).RemoveArray(name)
    if _is_pyvistas(data):
        _keep_pyvistas_views(data, result, scalars, result_name)
    return result, [report]


def _keep_pyvistas_views(image: Any, result: Any, scalars: str, result_name: str) -> None:
    """PyVista, and not VTK, remembers which arrays hold booleans or complex numbers."""
    for before, after in (
        (image.point_data, result.point_data),
        (image.cell_data, result.cell_data),
    ):
        for name, array in before.items():
            old, new = (group.VTKObject.GetAbstractArray(name) for group in (before, after))
            if array.dtype == bool and new is old:
                after.set_array(np.asarray(array), name)
            elif array.dtype.kind == "c":
                is_chosen = name == (scalars or image.active_scalars_name)
                for its in {name, result_name if is_chosen else None} & {*after.keys()}:
                    parts = np.ascontiguousarray(after[its], np.result_type(after[its], array.real))
                    after.set_array(parts.view(np.result_type(parts, "c8"))[:, 0], its)
