"""VTK's own formats, which hold many arrays, cell data and composite data."""

from __future__ import annotations

import contextlib
import functools
import importlib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules import vtkIOLegacy, vtkIOXML
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkCommonDataModel import (
    vtkDataSetAttributes,
    vtkImageData,
    vtkMultiBlockDataSet,
    vtkPartitionedDataSet,
    vtkRectilinearGrid,
)
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from ... import _abi
from ..._call import run
from ..._images import direction_of_grid, is_grid
from ..._properties import Filter
from ..._request import Request
from ..._series import Frame
from ..._vtk.block import Catalogue
from ..._vtk.run import add_to_field_data
from ..failures import Failure, blamed_on, numbers_in, utf8_path
from ..image import Image, Item
from ..progress import Progress
from . import Format, warn_of_loss

# The middle of the names of each ending's reader and writer, and the data that they take.
_XML = {
    ".vti": ("ImageData", "vtkImageData"),
    ".pvti": ("PImageData", "vtkImageData"),
    ".vtr": ("RectilinearGrid", "vtkRectilinearGrid"),
    ".vtm": ("MultiBlockData", "vtkMultiBlockDataSet"),
    ".vtpd": ("PartitionedDataSet", "vtkPartitionedDataSet"),
    ".vtpc": ("PartitionedDataSetCollection", "vtkPartitionedDataSetCollection"),
    ".vthb": ("UniformGridAMR", "vtkUniformGridAMR"),
}


@contextlib.contextmanager
def checked() -> Iterator[None]:
    """VTK's readers and writers report a failure by logging it, some as a warning, and go on."""
    window = vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(window)
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    yield
    for message in filter(str.strip, window.GetOutput().split("\n\n")):
        words = message.strip().partition("\n")[2].split("): ", 1)[-1] or message
        if "error" in message.lower():
            raise Failure(words)
        warnings.warn(words, stacklevel=1)


def _arrays_of(data: Any) -> list[Any]:
    return Catalogue(data, vtkDataSetAttributes.SCALARS).arrays


def _place_on_coordinates(image: Image, grid: Any, on_cells: Any) -> None:
    axes = grid.GetXCoordinates(), grid.GetYCoordinates(), grid.GetZCoordinates()
    steps, image.origin = np.ones(3), np.zeros(3)
    for axis, places in enumerate(vtk_to_numpy(array).astype(float) for array in axes):
        places = (places[1:] + places[:-1]) / 2 if on_cells[axis] else places
        image.origin[axis] = places[0]
        if len(places) > 1:
            steps[axis] = np.diff(places).mean()
            if not np.allclose(np.diff(places), steps[axis], rtol=1e-4, atol=0):
                image.uneven[axis] = np.abs(places - places[0])
    image.place(np.diag(steps), image.origin)


def _image_of(data: Any, array: Any) -> Image:
    """The centres of cells become points."""
    is_of_cells = array.GetNumberOfTuples() != data.GetNumberOfPoints()
    on_cells = (np.array(data.GetDimensions()) > 1) * is_of_cells
    shape = 1, *(data.GetDimensions() - on_cells)[::-1], -1
    name = array.GetName() or "Scalars"  # which VTK gives as bytes if it is not UTF-8
    name = name.decode("latin-1") if isinstance(name, bytes) else name
    image = Image(vtk_to_numpy(array).reshape(shape), name)
    if data.IsA("vtkRectilinearGrid"):
        _place_on_coordinates(image, data, on_cells)
    else:
        matrix = direction_of_grid(data)
        steps = matrix * data.GetSpacing()
        image.origin = data.GetOrigin() + steps @ (data.GetExtent()[::2] + on_cells / 2)
        image.spacing = np.where(np.any(steps, axis=0), np.abs(data.GetSpacing()), 1)
        image.direction = matrix * np.where(np.array(data.GetSpacing()) < 0, -1, 1)
    others = [str(other.GetName()) for other in _arrays_of(data) if other is not array]
    image.extras = f"other arrays ({', '.join(others)})" * bool(others)
    image.rows_from_top = False
    return image


@dataclass
class DataSet:
    load: Callable[[], Any]  # so that a series in time is read step by step
    before: Any = None  # what this was filtered from

    def split(self, output: Format) -> list[Item]:
        return [self]

    def as_input(self, name: str | None, prefers_tensors: bool = False) -> Image:
        data = self.load()
        if data is None or not is_grid(data):
            raise Failure("An array from a file needs one image, and no composite data")
        roles = [vtkDataSetAttributes.TENSORS] * prefers_tensors + [vtkDataSetAttributes.SCALARS]
        for role in roles:
            array = Catalogue(data, role).find(name)
            if array is not None and array.IsA("vtkDataArray"):
                return _image_of(data, array)
        raise Failure(
            "There is no " + (f'numeric array named "{name}"' if name else "active array")
        )

    def filtered(
        self, which: Filter, options: dict[str, Any], progress: Progress, frame: Frame | None
    ) -> tuple[Item, list[_abi.Report]]:
        data = self.load()
        if data is None or data.GetNumberOfElements(data.POINT) == 0:
            raise Failure("The input holds no image")
        arrays = {k: v.swapaxes(0, 2) for k, v in options.items() if isinstance(v, np.ndarray)}
        request = Request.start(which, options | arrays, progress, frame, as_options=True)
        result, report = run(data, request)
        if "spacing" in options and data.GetSpacing() == (1, 1, 1):
            result.SetSpacing(options["spacing"])
        return DataSet(lambda: result, data), [report]

    def as_image(self) -> Image:
        """Of the array that was filtered."""
        data = self.load()
        if not is_grid(data):
            raise Failure("it cannot hold composite data; .vtm or .vtpc can")
        before, beside = _arrays_of(self.before), ("vtkValidPointMask", "vtkGhostType", "Flux")
        new = (array for array in _arrays_of(data) if not any(array is old for old in before))
        return _image_of(data, next(array for array in new if array.GetName() not in beside))


def as_data(item: Item, is_rectilinear: bool = False) -> Any:
    if isinstance(item, DataSet):
        return item.load()
    image = item.as_image()
    if image.uneven or (is_rectilinear and np.allclose(abs(image.direction), np.eye(3))):
        data: Any = vtkRectilinearGrid()
        for axis, places in zip("XYZ", image.coordinates()):
            getattr(data, f"Set{axis}Coordinates")(numpy_to_vtk(places, deep=True))
    else:
        data = vtkImageData()
        data.SetSpacing(image.spacing)
        data.SetOrigin(image.origin)
        data.SetDirectionMatrix(image.direction.ravel())
    data.SetDimensions(image.values.shape[3:0:-1])
    for name, values in {**image.others, image.name: image.values}.items():
        upright = values[0, :, :: -1 if image.rows_from_top else 1]
        flat = upright.reshape(-1, values.shape[-1])
        native = {"bool": "uint8", "float16": "float32"}.get(flat.dtype.name, flat.dtype.name)
        array = numpy_to_vtk(flat.astype(native, copy=False))
        array.SetName(name)
        data.GetPointData().AddArray(array)
    data.GetPointData().SetActiveScalars(image.name)
    if image.report:
        add_to_field_data(image.report, data)
    return data


def steps_of(reader: Any, file: Path) -> list[DataSet]:
    """One for each of a reader's times."""

    def load(time: float | None) -> Any:
        with blamed_on(file), checked():
            reader.Update() if time is None else reader.UpdateTimeStep(time)
        return reader.GetOutputDataObject(0)

    with checked():
        reader.UpdateInformation()
    times = reader.GetOutputInformation(0).Get(Pipeline.TIME_STEPS()) or [None]
    return [DataSet(functools.partial(load, time)) for time in times]


def _check_geometry(element: Any) -> None:
    """The reader takes the default for an attribute that it cannot read."""
    for name, count in (("Origin", 3), ("Spacing", 3), ("Direction", 9)):
        if (text := element.GetAttribute(name)) and len(numbers_in(name, text)) < count:
            raise Failure(f'its {name} is "{text}", and must have {count} numbers')


def read(file: Path, options: dict[str, Any]) -> list[DataSet]:
    if file.suffix.lower() == ".vtk":
        reader = vtkIOLegacy.vtkGenericDataObjectReader()
        for kind in ("Scalars", "ColorScalars", "Vectors", "Normals", "Tensors", "Fields"):
            getattr(reader, f"ReadAll{kind}On")()
    else:
        reader = getattr(vtkIOXML, f"vtkXML{_XML[file.suffix.lower()][0]}Reader")()
    reader.SetFileName(utf8_path(file))
    steps = steps_of(reader, file)
    if file.suffix.lower() in (".vti", ".pvti"):
        _check_geometry(reader.GetXMLParser().GetRootElement().GetNestedElement(0))
    return steps


def _wrap(data: Any, wanted: str) -> Any:
    """Image data goes into a composite format as its only leaf."""
    if is_grid(data) and wanted == "vtkMultiBlockDataSet":
        data, leaf = vtkMultiBlockDataSet(), data
        data.SetBlock(0, leaf)
    elif is_grid(data) and wanted == "vtkPartitionedDataSet":
        data, leaf = vtkPartitionedDataSet(), data
        data.SetPartition(0, leaf)
    if not data.IsA(wanted):
        hint = "; .vtr holds that" * data.IsA("vtkRectilinearGrid")
        raise Failure(f"it holds {wanted}, and the result is {data.GetClassName()}{hint}")
    return data


def write(item: Item, file: Path) -> None:
    data = as_data(item, file.suffix == ".vtr")
    is_turned = data.IsA("vtkImageData") and not data.GetDirectionMatrix().IsIdentity()
    if is_turned and file.suffix in (".vtk", ".pvti"):
        warn_of_loss(f"{file.suffix} output, as most readers see it,", "direction")
    if file.suffix == ".vtk":
        writer = vtkIOLegacy.vtkGenericDataObjectWriter()
        writer.SetFileTypeToBinary()
    else:
        kind, wanted = _XML[file.suffix]
        name = f"vtkXML{kind}Writer"
        module = "vtkIOXML" if hasattr(vtkIOXML, name) else "vtkIOParallelXML"
        data = _wrap(data, wanted)
        writer = getattr(importlib.import_module(f"vtkmodules.{module}"), name)()
        writer.SetDataModeToBinary()  # Debian 12's ParaView cannot read the default back
    writer.SetInputDataObject(data)
    writer.SetFileName(str(file))
    with checked():
        writer.Write()
