"""What the VTK filters share. Filters/ gives the reasons for how they treat the pipeline.

Each update calls the keys' methods, since Python takes long to choose among vtkInformation's.
"""

from __future__ import annotations

import functools
from ctypes import c_double, c_int
from typing import Any

from vtkmodules.vtkCommonCore import vtkOutputWindow
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkDataSetAttributes
from vtkmodules.vtkCommonExecutionModel import vtkExtentTranslator
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline
from vtkmodules.vtkCommonMisc import vtkErrorCode
from vtkmodules.vtkParallelCore import vtkMultiProcessController

from .. import _abi
from .._abi import library
from .._core import Cancelled, Context, decode, report_text
from .._images import is_grid
from .._properties import TORTUOSITY
from .._schema import ARRAYS
from .accessors import Accessors
from .arrays import blank, typical_range
from .block import Block, Catalogue, core_type, encode, result_type
from .hierarchy import copy_hierarchy
from .run import run

_HAS_ABORT_OUTPUT = hasattr(Accessors, "CheckAbort")  # from ParaView 5.11 and VTK 9.3 on
_PASSES = (
    (Pipeline.REQUEST_DATA_OBJECT(), "RequestDataObject"),
    (Pipeline.REQUEST_INFORMATION(), "RequestInformation"),
    (Pipeline.REQUEST_UPDATE_EXTENT(), "RequestUpdateExtent"),
    (Pipeline.REQUEST_DATA(), "RequestData"),
)


def _keep_requested_piece(request: Any, output: Any) -> None:
    """When one process has filtered the whole image, this crops it to the piece asked for."""
    piece, pieces = Pipeline.GetUpdatePiece(request), Pipeline.GetUpdateNumberOfPieces(request)
    if pieces <= 1:
        return

    def extent_with(levels: int) -> list[int] | None:
        whole, extent = list(request.Get(Pipeline.UPDATE_EXTENT())), [0] * 6
        split = vtkExtentTranslator().PieceToExtentThreadSafe
        found = split(piece, pieces, levels, whole, extent, vtkExtentTranslator.BLOCK_MODE, 0)
        return extent if found else None

    levels = Pipeline.GetUpdateGhostLevel(request)
    if is_grid(output) and (own := extent_with(0)):
        output.Crop(extent_with(levels))
        if levels > 0:
            output.GenerateGhostArray(own)
    elif piece > 0:
        output.Initialize()


def log(algorithm: Any, name: str, level: str, text: str) -> None:
    """As vtkErrorMacro and vtkWarningMacro do."""
    message = f"{'ERROR' if level == 'Error' else level}: {name}: {text}\n\n"
    if algorithm.HasObserver(f"{level}Event"):
        algorithm.InvokeEvent(f"{level}Event", message)
    elif algorithm.GetGlobalWarningDisplay():
        getattr(vtkOutputWindow.GetInstance(), f"Display{level}Text")(message)


class Algorithm(Accessors):
    def __init__(self) -> None:
        super().__init__()
        self._context = Context()
        self._controller: Any = None
        self._report = ""
        self._refused: tuple[Any, ...] | None = None  # the request that last failed
        self._succeeded: tuple[Any, ...] = (None, None)  # and the last that did not
        self._last_time_step: Any = None  # the output of that, if it has time steps
        self._fingerprint: list[Any] = []
        self._version = 0
        self._animation: _abi.Animation | None = None
        self._kept_frame: Any = None  # the output from which a later frame may start
        self.AddObserver("EndEvent", lambda ended, _: ended.SetAbortExecute(0))

    def SetInputData(self, data: Any) -> None:
        self.SetInputDataObject(data)

    def GetOutput(self) -> Any:
        return self.GetOutputDataObject(0)

    def SetController(self, controller: Any) -> None:
        self._controller = controller
        self.Modified()

    def GetController(self) -> Any:
        return self._controller

    def GetReport(self) -> str:
        """What the last update ran, or why it failed."""
        return self._report

    def GetTypicalRange(self) -> tuple[float, float]:
        """The range of the result without its outliers; 0 and 0 for several blocks or pieces."""
        output, choice = self.GetOutput(), self._collection()
        if not is_grid(output) or self._sharing_controller(self.GetOutputInformation(0)):
            return 0, 0
        arrays = Catalogue(output, self._attribute())
        return typical_range(arrays.find(choice.result or choice.scalars, choice.prefers_cells))

    def GetErrorCode(self) -> int:
        return int(vtkErrorCode.UserError if self._refused else vtkErrorCode.NoError)

    def SetInputArrayToProcess(self, *arguments: Any) -> None:
        """ParaView searches the input for any name that is stored here, even "None"."""
        if len(arguments) == 5 and arguments[4] in (None, "", "None"):
            arguments = (*arguments[:4], vtkDataSetAttributes.SCALARS)
        super().SetInputArrayToProcess(*arguments)

    # ---- What is asked for ----

    def _settings(self) -> _abi.Settings:
        """A copy, which an animation may change."""
        values = {"Filter": (self._filter.number,)} | {
            name: self._values[name]
            for name, item in self._filter.properties.items()
            if self._values[name] != item.default and item.kind is not str and "core" in item.places
        }
        return _abi.Settings.from_buffer_copy(self._context.make_settings(values))

    def _attribute(self) -> int:
        """The role of the array that is filtered if none is named."""
        return int(vtkDataObject.FIELD_ATTRIBUTE_TYPE().Get(self.GetInputArrayInformation(0)))

    def _collection(self) -> _abi.Collection:
        """With the names of the arrays, and no blocks yet."""
        association = vtkDataObject.FIELD_ASSOCIATION().Get(self.GetInputArrayInformation(0))
        return _abi.Collection(
            result=encode(next(iter(self._values.get("ResultArrayName", ())), None)),
            prefers_cells=association == vtkDataObject.FIELD_ASSOCIATION_CELLS,
            ignores_spacing=not self._get("UseImageSpacing"),
            **{
                field: encode(vtkDataObject.FIELD_NAME().Get(self.GetInputArrayInformation(index)))
                for index, (_, _, field) in enumerate(ARRAYS)
            },
        )

    def _sharing_controller(self, request: Any) -> Any:
        controller = self._controller or vtkMultiProcessController.GetGlobalController()
        ranks = controller.GetNumberOfProcesses() if controller else 1
        return controller if 1 < ranks == Pipeline.GetUpdateNumberOfPieces(request) else None

    def _version_of(self, block: Block) -> int:
        """Changes whenever the values that the core would read may have."""
        producer, data = self.GetInputAlgorithm(), block.leaf.input
        if producer.IsA("vtkPVPostFilter"):
            data, producer = producer.GetInputDataObject(0, 0), producer.GetInputAlgorithm()
        leaves = [] if is_grid(data) else copy_hierarchy(data, data.NewInstance())[0]
        parts = data, *(leaf.input for leaf in leaves), *block.given.arrays
        fingerprint: list[Any] = [(item.__this__, item.GetMTime()) for item in parts]
        fingerprint.append((data.GetUpdateTime(), producer.GetExecutive().GetPipelineMTime()))
        fingerprint += [axis.tobytes() for axis in block.coordinates]
        self._version += fingerprint != self._fingerprint
        self._fingerprint = fingerprint
        return self._version + self._count_outside_changes()

    def _chooses_active_scalars(self, described: bytes | None) -> bool:
        choice, image = self._collection(), self.GetInputDataObject(0, 0)
        name, prefers_cells = choice.scalars, choice.prefers_cells
        if name and described and (name != described or not prefers_cells):
            return bool(name == described)
        if not (name or prefers_cells or self._attribute()):
            return True

        def find() -> Any:
            return Catalogue(image, self._attribute()).find(name, prefers_cells)

        if is_grid(image):
            world = vtkMultiProcessController.GetGlobalController()
            if find() is None and not (world and world.GetNumberOfProcesses() > 1):
                self.GetInputAlgorithm().UpdateWholeExtent()
            if find() is not None:
                return find() is image.GetPointData().GetScalars()
        return not prefers_cells

    def _announce_frames(self, given: Any, made: Any) -> None:
        """`given` and `made` are the information of the input and of the output."""
        self._animation = self._kept_frame = None
        if not ("Frames" in self._values or any(self._values.get("Animate", ()))):
            return
        try:
            settings = self._settings()
        except ValueError:  # the run will name the bad setting
            return
        self._animation = animation = _abi.Animation()
        extent, spacing = given.Get(Pipeline.WHOLE_EXTENT()), given.Get(vtkDataObject.SPACING())
        grid = (
            ((c_int * 6)(*extent), (c_double * 3)(*spacing)) if extent and spacing else (None, None)
        )
        own_times = given.Length(Pipeline.TIME_STEPS())
        library.cdiff_plan_animation(animation, settings, self._collection(), *grid, own_times)
        if times := [frame * animation.interval for frame in range(animation.frames)]:
            made.Set(Pipeline.TIME_STEPS(), times, len(times))
            made.Set(Pipeline.TIME_RANGE(), [0, times[-1]], 2)

    def _report_progress(self, timer: _abi.Timer, fraction: float) -> bool:
        """Returns whether to stop."""
        self.SetProgressText(library.cdiff_time_left(timer, fraction))
        self.UpdateProgress(fraction)
        return bool(self.CheckAbort() if _HAS_ABORT_OUTPUT else self.GetAbortExecute())

    def _run(self, request: Any, source: Any, output: Any, controller: Any) -> _abi.Report:
        settings, collection, animation = self._settings(), self._collection(), self._animation
        time = Pipeline.UPDATE_TIME_STEP().Get(request)
        if not (animation and library.cdiff_seek_frame(animation, time, settings, collection)):
            self._kept_frame = None
        is_cancelled = False
        try:
            report = run(
                self._context,
                settings,
                collection,
                source if self._kept_frame is None else self._kept_frame,
                output,
                functools.partial(self._report_progress, _abi.Timer()),
                self._attribute(),
                controller,
                self._version_of,
            )
        except (Cancelled, KeyboardInterrupt):
            is_cancelled = True
            raise
        finally:
            self.SetProgressText(None)
            if _HAS_ABORT_OUTPUT:
                self.SetAbortOutput(is_cancelled)
        if animation:
            self._kept_frame = output.NewInstance() if report.can_continue else None
            if self._kept_frame is not None:
                copy_hierarchy(output, self._kept_frame)
            time = library.cdiff_keep_frame(animation, settings, report)
            output.GetInformation().Set(vtkDataObject.DATA_TIME_STEP(), time)
        return report

    # ---- The pipeline's passes ----

    def FillInputPortInformation(self, port: int, information: Any) -> int:
        information.Set(self.INPUT_REQUIRED_DATA_TYPE(), "vtkImageData")
        information.Append(self.INPUT_REQUIRED_DATA_TYPE(), "vtkRectilinearGrid")
        information.Append(self.INPUT_REQUIRED_DATA_TYPE(), "vtkCompositeDataSet")
        return 1

    def ProcessRequest(self, request: Any, inputs: Any, outputs: Any) -> int:
        for key, answer in _PASSES:
            if key.Has(request):
                return int(getattr(self, answer)(request, inputs, outputs))
        return 1

    def RequestDataObject(self, _: Any, inputs: Any, outputs: Any) -> int:
        source, output = vtkDataObject.GetData(inputs[0]), vtkDataObject.GetData(outputs)
        if source is None:
            return 0
        if output is None or output.GetDataObjectType() != source.GetDataObjectType():
            outputs.GetInformationObject(0).Set(vtkDataObject.DATA_OBJECT(), source.NewInstance())
        return 1

    def RequestInformation(self, _: Any, inputs: Any, outputs: Any) -> int:
        given, made = inputs[0].GetInformationObject(0), outputs.GetInformationObject(0)
        made.CopyEntry(given, vtkDataObject.DIRECTION())
        self._announce_frames(given, made)
        active = vtkDataObject.GetActiveFieldInformation(
            given, vtkDataObject.FIELD_ASSOCIATION_POINTS, vtkDataSetAttributes.SCALARS
        )
        if active is None or self._filter is TORTUOSITY:  # which only adds arrays
            return 1
        components = vtkDataObject.FIELD_NUMBER_OF_COMPONENTS().Get(active)
        before = vtkDataObject.FIELD_ARRAY_TYPE().Get(active)
        choice = {name: its for name, its in self._values.items() if name == "OutputType"}
        settings = self._context.make_settings({"Filter": (self._filter.number,), **choice})
        after = result_type(
            library.cdiff_result_type(settings, core_type(before), components), before
        )
        name = encode(vtkDataObject.FIELD_NAME().Get(active))
        changes = after != before and self._chooses_active_scalars(name)
        vtkDataObject.SetPointDataActiveScalarInfo(made, after if changes else before, components)
        return 1

    def RequestUpdateExtent(self, _: Any, inputs: Any, outputs: Any) -> int:
        self.SetAbortExecute(0)  # an abort is for one update
        given = inputs[0].GetInformationObject(0)
        if Pipeline.WHOLE_EXTENT().Has(given):
            Pipeline.UPDATE_EXTENT().Set(given, given.Get(Pipeline.WHOLE_EXTENT()), 6)
        Pipeline.EXACT_EXTENT().Remove(given)
        if self._animation:
            Pipeline.UPDATE_TIME_STEP().Remove(given)
        if not self._sharing_controller(outputs.GetInformationObject(0)):
            Pipeline.UPDATE_PIECE_NUMBER().Set(given, 0)
            Pipeline.UPDATE_NUMBER_OF_PIECES().Set(given, 1)
            Pipeline.UPDATE_NUMBER_OF_GHOST_LEVELS().Set(given, 0)
        return 1

    def RequestData(self, _: Any, inputs: Any, outputs: Any) -> int:
        request = outputs.GetInformationObject(0)
        asked = self.GetExecutive().GetPipelineMTime(), Pipeline.UPDATE_TIME_STEP().Get(request)
        if asked == self._refused:
            return self._fail(asked)
        self._refused, controller = None, self._sharing_controller(request)
        is_root = not controller or controller.GetLocalProcessId() == 0
        source, output = vtkDataObject.GetData(inputs[0]), vtkDataObject.GetData(request)
        try:
            report = self._run(request, source, output, controller)
        except (Cancelled, KeyboardInterrupt) as stop:
            self._report = str(stop) or "Ctrl-C cancelled the run."
            return self._fail(asked)
        except (ValueError, MemoryError, RuntimeError) as failure:
            self._report, self._refused = str(failure), asked
            if is_root:
                log(self, self._filter.vtk_class, "Error", self._report)
            return self._fail(asked)
        self._report, self._succeeded, self._last_time_step = report_text(report), asked, None
        if Pipeline.TIME_STEPS().Has(request):
            self._last_time_step = output.NewInstance()
            copy_hierarchy(output, self._last_time_step)
        if not controller:
            _keep_requested_piece(request, output)
        if is_root and report.warning:
            log(self, self._filter.vtk_class, "Warning", decode(report.warning))
        return 1

    # ---- Failure ----

    def _last_executive(self) -> Any:
        """Whose output other filters take."""
        return self.GetExecutive()

    def _fail(self, asked: tuple[Any, ...]) -> int:
        """A later time step becomes NaN, since a loop over time downstream would never end."""
        consumers = Pipeline.CONSUMERS().Length(self._last_executive().GetOutputInformation(0))
        is_later = asked[0] == self._succeeded[0] and asked != self._succeeded
        if not (consumers and is_later and self._last_time_step is not None):
            return self._stop_pipeline()
        output = vtkDataObject.GetData(self.GetExecutive().GetOutputInformation(0))
        for leaf in copy_hierarchy(self._last_time_step, output)[0]:
            for where in (output.POINT, output.CELL, output.FIELD):
                blank(leaf.output.GetAttributesAsFieldData(where))
        blank(output.GetFieldData())
        output.GetInformation().Set(vtkDataObject.DATA_TIME_STEP(), asked[1])
        if _HAS_ABORT_OUTPUT:
            self.SetAbortOutput(False)
        return 1

    def _stop_pipeline(self) -> int:
        """Empties the output, and keeps the executive from adding an error to the one that names
        the cause."""
        for executive in (self.GetExecutive(), self._last_executive()):
            vtkDataObject.GetData(executive.GetOutputInformation(0)).ReleaseData()
        if self.GetGlobalWarningDisplay():
            observer: int = self.GetExecutive().AddObserver(
                "ErrorEvent", lambda executive, _: executive.RemoveObserver(observer)
            )
        return 0
