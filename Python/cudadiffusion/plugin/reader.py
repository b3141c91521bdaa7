"""The shell command's readers as a reader of ParaView, which both plugins offer."""

from __future__ import annotations

import dataclasses
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.vtkAlgorithm import VTKPythonAlgorithmBase
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkImageData
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline
from vtkmodules.vtkParallelCore import vtkMultiProcessController

from .._vtk.algorithm import log
from .._vtk.arrays import typical_range
from .._vtk.communicator import first_rank_that
from ..command.failures import Failure, blamed_on
from ..command.formats import FORMATS, PICTURE, RAW, Holds, format_to_read
from ..command.formats.vtk import as_data
from ..command.image import Item
from ..command.inputs import Inputs
from ..command.labels import in_colours
from ..command.options import axes

# ParaView's own readers lose nothing of VTK's formats, of raw files, or of these.
_PLAIN_PICTURES = (".png", ".jpg", ".jpeg")
_FORMATS = [each for each in FORMATS if Holds.DATA_SETS not in each.holds and each is not RAW]
_ENDINGS = [end[1:] for each in _FORMATS for end in each.endings if end not in _PLAIN_PICTURES]
_FAILURES = (Failure, OSError, ValueError, MemoryError)

# OpenDataFile takes the first reader by name that accepts a file. This one comes last, so a script
# gets the reader that it got without the plugin. The pattern has ParaView ask about any path, for
# folders, endings in capitals, and DICOM files with none.
NAME, _LABEL = "zCudaImageReader", "Cuda Image Reader"
XML = f"""<ServerManagerConfiguration><ProxyGroup name="sources">
<CudaDiffusionProxy name="{NAME}" label="{_LABEL}"
    class="{__name__}.Reader" si_class="vtkSICudaDiffusionReader">
  <Documentation>Reads what cuda-diffuse reads, with its geometry, channels and times.
  </Documentation>
  <StringVectorProperty name="FileNames" command="AddFileName" clean_command="ClearFileNames"
      repeat_command="1" number_of_elements="0" animateable="0" panel_visibility="never">
    <FileListDomain name="files"/>
    <Documentation>A file, a folder, the slices of a volume, or a time series.</Documentation>
  </StringVectorProperty>
  <StringVectorProperty name="Scalars" command="SetScalars" number_of_elements="1"
      default_values="" animateable="0">
    <Documentation>The array to read, if the file has several.</Documentation>
  </StringVectorProperty>
  <StringVectorProperty name="AxisOrder" label="Axis Order" command="SetAxisOrder"
      number_of_elements="1" default_values="" animateable="0">
    <Documentation>Such as tzyx or yxc, for a Zarr, HDF5 or NumPy array.</Documentation>
  </StringVectorProperty>
  <DoubleVectorProperty name="TimestepValues" information_only="1" repeatable="1">
    <TimeStepsInformationHelper/>
  </DoubleVectorProperty>
  <DoubleVectorProperty name="TypicalRange" command="GetTypicalRange" information_only="1"
      number_of_elements="2" default_values="0 0" panel_visibility="never"/>
  <Hints>
    <CudaDiffusionClient/>
    <ReaderFactory extensions="{" ".join(_ENDINGS)}" file_description="{_LABEL} files"/>
    <ReaderFactory filename_patterns="*/" is_directory="1" file_description="{_LABEL} folders"/>
    <ColorMap points="0 0 0 0 1 1 1 1" replaces_grey="1"/>
  </Hints>
</CudaDiffusionProxy>
</ProxyGroup></ServerManagerConfiguration>"""


def _size_of(data: Any) -> tuple[Any, ...]:
    return data.GetClassName(), data.GetExtent()


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    try:
        return {key: axes(text) if key == "axis_order" else text for key, text in options.items()}
    except ValueError:
        raise Failure("Axis Order takes each of t, c, z, y and x at most once") from None


class _Series:
    """The time points of some files. Only those of one file are in memory."""

    def __init__(self, paths: list[Path], options: dict[str, Any]) -> None:
        self._options = _checked(options)
        inputs = Inputs(paths, self._options, in_colours)
        if any(format_to_read(file) not in _FORMATS for file in inputs.files):
            raise Failure(f"{paths[0]}: open it with one of ParaView's own readers")
        # Arrays of one name share their colours, so one with no name of its own takes the file's.
        has_name = Holds.ARRAYS in format_to_read(inputs.files[0]).holds
        self._name = None if has_name else paths[0].name.partition(".")[0]
        self._groups = [[path] for path in paths] if inputs.is_series else [paths]
        self._group, self._frames = 0, self._first_frames(inputs)
        self._frames_in_a_group = len(self._frames)
        self.count = len(self._groups) * len(self._frames)
        self._index, self._data = 0, self._load(self._frames[0], paths[0])
        self.structure = self._data.NewInstance()
        self.structure.CopyStructure(self._data)

    @staticmethod
    def _first_frames(inputs: Inputs) -> list[Item]:
        return [frame for item in next(iter(inputs)) for frame in item.split(PICTURE)]

    def _load(self, frame: Item, path: Path) -> Any:
        """The values of a format with chunks are read only now."""
        with blamed_on(path):
            image = frame.as_image()
            values, name = np.asarray(image.values), self._name or image.name
            return as_data(dataclasses.replace(image, values=values, name=name))

    def scalars(self) -> Any:
        return self._data.GetPointData().GetScalars()

    def data_at(self, index: int) -> Any:
        if index == self._index:
            return self._data
        group, frame = divmod(index, self._frames_in_a_group)
        paths = self._groups[group]
        if group != self._group:
            self._frames = self._first_frames(Inputs(paths, self._options, in_colours))
            self._group = group
        if len(self._frames) != self._frames_in_a_group:
            raise Failure(f"{paths[0]} does not have as many times as the first file")
        data = self._load(self._frames[frame], paths[0])
        if _size_of(data) != _size_of(self.structure):
            raise Failure(f"{paths[0]}: the image of time {index} differs in size from the first")
        self._index, self._data = index, data
        return data


class Reader(VTKPythonAlgorithmBase):  # type: ignore[misc]
    """Each rank reads the whole file, and passes on its piece. A failure leaves the output empty
    and lets the pipeline go on, since other ranks may be waiting for this one downstream."""

    def __init__(self) -> None:
        super().__init__(nInputPorts=0, outputType="vtkDataSet")
        self._paths: list[Path] = []
        self._options: dict[str, Any] = {}
        self._series: _Series | None = None
        self._read_at = 0

    def CanReadFile(self, name: str) -> int:
        path = Path(name)
        try:
            if path.is_dir():
                return int(bool(Inputs([path], {}, in_colours).files))
            is_plain = name.endswith(_PLAIN_PICTURES)
            return int(format_to_read(path) in _FORMATS and not is_plain)
        except _FAILURES:
            return 0

    def AddFileName(self, name: str) -> None:
        self._paths.append(Path(name))
        self.Modified()

    def ClearFileNames(self) -> None:
        self._paths = []
        self.Modified()

    def _set(self, option: str, text: str | None) -> None:
        self._options = {key: its for key, its in (self._options | {option: text}).items() if its}
        self.Modified()

    def SetScalars(self, name: str | None) -> None:
        self._set("scalars", name)

    def SetAxisOrder(self, letters: str | None) -> None:
        self._set("axis_order", letters)

    def GetTypicalRange(self) -> tuple[float, float]:
        return typical_range(self._series and self._series.scalars())

    def _open(self) -> None:
        """If any rank fails, all do, and the first of them says why."""
        self._series, self._read_at = None, self.GetMTime()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", UserWarning)
            try:
                self._series = _Series(self._paths, self._options) if self._paths else None
                level, texts = "Warning", sorted({str(each.message) for each in caught})
            except _FAILURES as failure:
                level, texts = "Error", [_in_words(failure)]
        world = vtkMultiProcessController.GetGlobalController()
        if (failed := first_rank_that(world, self._series is None)) is not None:
            self._series = None
        for text in texts if world.GetLocalProcessId() == (failed or 0) else ():
            log(self, _LABEL, level, text)

    def RequestDataObject(self, _request: Any, _inputs: Any, outputs: Any) -> int:
        if self._read_at != self.GetMTime():
            self._open()
        made = self._series.structure.NewInstance() if self._series else vtkImageData()
        output = vtkDataObject.GetData(outputs)
        if output is None or not output.IsA(made.GetClassName()):
            outputs.GetInformationObject(0).Set(vtkDataObject.DATA_OBJECT(), made)
        return 1

    def RequestInformation(self, _request: Any, _inputs: Any, outputs: Any) -> int:
        made, series = outputs.GetInformationObject(0), self._series
        data = series.structure if series else vtkImageData()
        made.Set(Pipeline.WHOLE_EXTENT(), data.GetExtent(), 6)
        made.Set(self.CAN_PRODUCE_SUB_EXTENT(), 1)
        made.Remove(Pipeline.TIME_STEPS())
        made.Remove(Pipeline.TIME_RANGE())
        if series and series.count > 1:
            made.Set(Pipeline.TIME_STEPS(), list(range(series.count)), series.count)
            made.Set(Pipeline.TIME_RANGE(), [0, series.count - 1], 2)
        if series and data.IsA("vtkImageData"):
            scalars = series.scalars()
            made.Set(vtkDataObject.SPACING(), data.GetSpacing(), 3)
            made.Set(vtkDataObject.ORIGIN(), data.GetOrigin(), 3)
            made.Set(vtkDataObject.DIRECTION(), data.GetDirectionMatrix().GetData(), 9)
            vtkDataObject.SetPointDataActiveScalarInfo(
                made, scalars.GetDataType(), scalars.GetNumberOfComponents()
            )
        return 1

    def RequestData(self, _request: Any, _inputs: Any, outputs: Any) -> int:
        request, output = outputs.GetInformationObject(0), vtkDataObject.GetData(outputs)
        output.Initialize()
        if self._series:
            time = request.Get(Pipeline.UPDATE_TIME_STEP())
            index = min(max(round(time), 0), self._series.count - 1)
            try:
                output.ShallowCopy(self._series.data_at(index))
                output.Crop(request.Get(Pipeline.UPDATE_EXTENT()))
            except _FAILURES as failure:
                log(self, _LABEL, "Error", _in_words(failure))
            if self._series.count > 1:
                output.GetInformation().Set(vtkDataObject.DATA_TIME_STEP(), index)
        return 1


def _in_words(failure: Exception) -> str:
    text = " ".join(str(failure).split())
    text = text.replace("--scalars", "Scalars").replace("--axis-order", "Axis Order")
    if isinstance(failure.__cause__, ModuleNotFoundError):
        text += " for ParaView's Python, which is {}.{}".format(*sys.version_info)
    return text
