#!/usr/bin/env -S pvpython --
"""Diffuses an image file, or a time series, in any format that ParaView reads as an image.

The output's ending chooses its format. A time series gives OUTPUT_0, OUTPUT_1 and so on.
"""

import argparse
import contextlib
import os
import re
import signal
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from paraview import servermanager, simple
from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkImagingCore import vtkImageFlip

PLUGIN = Path(__file__).resolve().parents[1] / "lib/paraview-plugins/CudaDiffusion/CudaDiffusion.so"
USUAL_ENDINGS = {".tif": ".tiff", ".jpeg": ".jpg"}  # the only ones that the writers know
SLICE_FORMATS = {".png", ".jpg"}  # one slice of whole numbers
PICTURE_FORMATS = {*SLICE_FORMATS, ".tiff"}
ONE_ARRAY_FORMATS = {*PICTURE_FORMATS, ".mhd"}
HEADER_BYTES = 1 << 24  # of an input, searched for the names of other files
PROBE_BYTES = 1 << 16


class Failure(Exception):
    """What stops the run, in words for the user."""


def tell(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


class Messages:
    """VTK's readers and writers report a failure by logging it, and go on."""

    def __init__(self) -> None:
        self.window = vtkStringOutputWindow()
        self.seen = 0
        vtkOutputWindow.SetInstance(self.window)
        vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)

    def check(self, subject: str, strict: bool = False) -> None:
        news = self.window.GetOutput()[self.seen :]
        self.seen += len(news)
        for message in filter(str.strip, news.split("\n\n")):
            words = message.split("): ", 1)[-1].split("\n  Debug:")[0].strip()
            if strict or message.lstrip().startswith("ERROR"):
                raise Failure(f"{subject}: {words}")
            tell(f"Warning: {words}")


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Lists the requests to stop as they come, and obeys the first on leaving."""
    caught: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM)
    for stop in stops:
        signal.signal(stop, lambda number, _: caught.append(number))
    try:
        yield caught
    finally:
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)
        if caught:
            signal.raise_signal(caught[0])


def add_filter_options(parser: argparse.ArgumentParser) -> None:
    """One option for each property of the filter, with the property's own help."""
    prototype = servermanager.ProxyManager().GetPrototypeProxy("filters", "CudaDiffusion")
    properties = servermanager.vtkSMOrderedPropertyIterator()
    properties.SetProxy(prototype)
    while not properties.IsAtEnd():
        name, item = properties.GetKey(), properties.GetProperty()
        properties.Next()
        if not item.IsA("vtkSMVectorProperty") or item.GetInformationOnly():
            continue
        option: dict[str, Any] = {"metavar": "NAME"}
        if domain := item.FindDomain("vtkSMEnumerationDomain"):
            entries = map(domain.GetEntryText, range(domain.GetNumberOfEntries()))
            by_spelling = {entry.lower().replace(" ", "-"): entry for entry in entries}
            option = {"choices": by_spelling, "type": str.lower}
        elif not item.IsA("vtkSMStringVectorProperty"):
            option = {"type": int if item.IsA("vtkSMIntVectorProperty") else float, "metavar": "N"}
            if item.GetRepeatable():
                option |= {"nargs": "+", "action": "extend"}
            elif item.GetNumberOfElements() > 1:
                option["nargs"] = item.GetNumberOfElements()
        parser.add_argument(
            "--" + item.GetXMLLabel().lower().replace(" ", "-"),
            dest=name,
            default=argparse.SUPPRESS,
            help=" ".join(item.GetDocumentation().GetDescription().split()),
            **option,
        )


def with_lower_ending(file: Path) -> str:
    """ParaView knows formats by endings in lower case."""
    endings = "".join(file.suffixes[-2:] if file.suffix.lower() == ".gz" else [file.suffix])
    return file.name.removesuffix(endings) + endings.lower()


def reader_name(file: Path) -> str:
    if file.is_dir():
        return "DICOMReader"
    factory = servermanager.vtkSMProxyManager.GetProxyManager().GetReaderFactory()
    factory.UpdateAvailableReaders()
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder) / with_lower_ending(file)
        link.symlink_to(file.resolve())
        asked = file if link.name == file.name else link
        found = factory.GetReaders(str(asked), servermanager.ActiveConnection.Session)
    names: list[str] = [found.GetString(i) for i in range(1, found.GetLength(), 3)]
    if not names:
        raise Failure(f"{file}: ParaView has no reader for this file")
    if names == ["ImageReader"]:
        raise Failure(f"{file}: raw values do not tell their size; pass an .mhd or .nhdr header")
    # GDAL claims PNG and TIFF too, and gives cell data that their writers do not take.
    return min(names, key=lambda candidate: "GDAL" in candidate)


def has_slices(source: Any) -> bool:
    first, last = source.GetDataInformation().GetExtent()[4:]
    return bool(last > first)


def is_volume(file: Path) -> bool:
    reader = open_files([file])
    reader.UpdatePipeline()
    return has_slices(reader)


def open_files(files: list[Path]) -> Any:
    for file in files:
        if not file.exists():
            raise Failure(f"{file}: there is no such file")
    name = reader_name(files[0])
    reader = servermanager._getPyProxy(servermanager.CreateProxy("sources", name))
    controller = servermanager.ParaViewPipelineController()
    controller.PreInitializeProxy(reader)
    file_names = reader.GetProperty(
        servermanager.vtkSMCoreUtilities.GetFileNameProperty(reader.SMProxy)
    )
    if len(files) > 1 and not file_names.SMProperty.GetRepeatable():
        advice = "; pass the folder" if "DICOM" in name else ""
        raise Failure(f"{files[0]}: ParaView does not read this format as a series{advice}")
    if len(files) > 1 and reader.GetProperty("ReadAsImageStack") and is_volume(files[0]):
        reader.ReadAsImageStack = 0  # which would take only the first page of each
    file_names.SetData([str(file.resolve()) for file in files])
    controller.PostInitializeProxy(reader)
    return reader


def format_of(file: Path) -> str:
    return USUAL_ENDINGS.get(file.suffix.lower(), file.suffix.lower())


def draft_name(target: Path) -> str:
    """Some writers take a name for a format string."""
    return re.sub("[%{}]", "_", target.stem) + format_of(target)


def check_format(reader: Any, target: Path) -> None:
    factory = servermanager.vtkSMProxyManager.GetProxyManager().GetWriterFactory()
    factory.UpdateAvailableWriters()
    endings = sorted({*re.findall(r"\*(\.\w+)", factory.GetSupportedFileTypes(reader.SMProxy, 0))})
    if format_of(target) not in endings:
        raise Failure(f"ParaView cannot write this as {target.name}; it can as {' '.join(endings)}")
    if has_slices(reader) and format_of(target) in SLICE_FORMATS:
        raise Failure(f"{target.name} can hold only one slice; .tiff or .vti holds a volume")


def would_turn_over(read: str, written: str, sliced: bool) -> bool:
    """VTK reads TIFF, and writes TIFF volumes, from the top row; other pictures from the bottom."""
    differ = (read == ".tiff") != (written == ".tiff" and sliced)
    return differ and {read, written} <= PICTURE_FORMATS


def result_alone(smooth: Any, origin: Path, file: Path) -> Any:
    """Writers of one array take the active point scalars, whichever array was diffused."""

    def point_arrays(image: Any) -> list[Any]:
        arrays = image.GetPointData()
        return [arrays.GetAbstractArray(i) for i in range(arrays.GetNumberOfArrays())]

    algorithm = smooth.GetClientSideObject()
    output = algorithm.GetOutputDataObject(0)
    kept = point_arrays(algorithm.GetInputDataObject(0, 0))
    new = [array for array in point_arrays(output) if not any(array is old for old in kept)]
    if not new:
        raise Failure(f"{file.name} cannot hold cell data; .vti can")
    image = output.NewInstance()
    image.CopyStructure(output)
    image.GetPointData().SetScalars(new[0])
    if would_turn_over(format_of(origin), format_of(file), has_slices(smooth)):
        flip = vtkImageFlip()
        flip.SetFilteredAxis(1)
        flip.SetInputData(image)
        flip.Update()
        image = flip.GetOutput()
    source = servermanager.sources.TrivialProducer()
    source.GetClientSideObject().SetOutput(image)
    return source


def write_step(source: Any, file: Path, time: float) -> None:
    previous = Path.cwd()
    os.chdir(file.parent)  # keeps the folders' names from the writer; see draft_name
    try:
        writer = simple.CreateWriter(file.name, source)
        if "DataMode" in writer.ListProperties():
            writer.DataMode = "Binary"  # Debian 12's ParaView cannot read the default back
        writer.UpdatePipeline(time)
    finally:
        os.chdir(previous)


def files_of(file: Path, candidates: list[Path]) -> Iterator[Path]:
    """Those that are the file, or that it names, as an .mhd or a .pvd does."""
    yield from filter(file.samefile, candidates)
    with file.open("rb") as stream:
        header = stream.read(HEADER_BYTES)
    # The names of a series start alike, so one search mostly rules them all out.
    if os.fsencode(os.path.commonprefix([candidate.name for candidate in candidates])) in header:
        for candidate in candidates:
            absolute = str(candidate.parent.resolve() / candidate.name)
            spellings = (absolute, os.path.relpath(absolute, file.resolve().parent))
            if any(os.fsencode(path) in header for path in spellings):
                yield candidate


def check_free(targets: Iterable[Path], inputs: list[Path], overwrite: bool) -> None:
    taken = [target for target in targets if target.exists()]
    if not taken:
        return
    for file in filter(Path.is_file, inputs):
        if target := next(files_of(file, taken), None):
            raise Failure(f"{target} is an input; choose another output")
    if not overwrite:
        raise Failure(f"{taken[0]} exists; choose another output, or pass --overwrite")


def check_whole(draft: Path) -> None:
    """Some writers say nothing when they run out of room, but then their file cannot grow."""
    size = draft.stat().st_size
    with draft.open("ab") as stream:
        stream.write(bytes(PROBE_BYTES))
    os.truncate(draft, size)


def publish(folder: Path, moves: dict[Path, Path], inputs: list[Path], overwrite: bool) -> None:
    """Moves the drafts, after their companions: the .zraw of an .mhd, or the pieces of a .vtm."""
    drafts = filter(Path.is_file, folder.rglob("*"))
    companions = {f: folder.parent / f.relative_to(folder) for f in drafts if f not in moves}
    moves = companions | moves
    for draft in moves:
        check_whole(draft)
    check_free(moves.values(), inputs, overwrite)
    for draft, target in moves.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(target)


def add_filter(reader: Any, output: Path, properties: dict[str, Any], stops: list[int]) -> Any:
    smooth = servermanager.filters.CudaDiffusion(Input=reader)
    if format_of(output) in SLICE_FORMATS:
        smooth.OutputType = "Same As Input"
    for name, value in properties.items():
        setattr(smooth, name, value)

    def on_progress(algorithm: Any, _event: str) -> None:
        tell(f"\r{algorithm.GetProgress():4.0%}", "")
        if stops:
            algorithm.SetAbortExecute(1)

    smooth.GetClientSideObject().AddObserver("ProgressEvent", on_progress)
    return smooth


def diffuse(inputs: list[Path], output: Path, overwrite: bool, properties: dict[str, Any]) -> None:
    messages = Messages()
    reader = open_files(inputs)
    messages.check(str(inputs[0]))
    times = [*(reader.GetProperty("TimestepValues") or [])] or [0.0]
    numbered = (output.with_stem(f"{output.stem}_{i}") for i in range(len(times)))
    targets = [output] if len(times) == 1 else list(numbered)
    check_free(targets, inputs, overwrite)

    # Files take their places only when all are whole.
    with (
        deferred_signals() as stops,
        tempfile.TemporaryDirectory(prefix=".cuda-diffuse-", dir=output.parent) as folder,
    ):
        smooth = add_filter(reader, output, properties, stops)
        moves = {Path(folder) / draft_name(target): target for target in targets}
        for time, (draft, target) in zip(times, moves.items(), strict=True):
            reader.UpdatePipeline(time)
            messages.check("Reading")
            if not reader.GetDataInformation().DataSetTypeIsA("vtkImageData"):
                raise Failure(f"{inputs[0]} holds no image")
            check_format(reader, target)
            smooth.UpdatePipeline(time)
            if stops:
                return
            messages.check("Diffusing")
            is_alone = format_of(target) in ONE_ARRAY_FORMATS
            write_step(result_alone(smooth, inputs[0], target) if is_alone else smooth, draft, time)
            messages.check(f"Writing {target}", strict=True)  # the PNG writer only warns
            if not draft.exists():
                raise Failure(f"{target} could not be written")
            tell(f" {target}: " + smooth.Report.replace("\n", "; "))
        publish(Path(folder), moves, inputs, overwrite)


def main() -> int:
    sys.stderr = sys.__stderr__  # pvpython's own goes to the window that Messages takes over
    if not hasattr(servermanager.filters, "CudaDiffusion"):
        simple.LoadPlugin(str(PLUGIN), remote=False)
    parser = argparse.ArgumentParser(prog="cuda-diffuse", description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        type=Path,
        nargs="+",
        help="files in the order of time, or a DICOM folder",
    )
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument(
        "--overwrite", action="store_true", help="replace files, but never an input"
    )
    add_filter_options(parser)
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # or -1e20 would pass for an option
    options = vars(parser.parse_args())
    for action in parser._actions:
        if isinstance(action.choices, dict) and action.dest in options:
            options[action.dest] = action.choices[options[action.dest]]
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # not a traceback, before deferred_signals
    try:
        diffuse(options.pop("inputs"), options.pop("output"), options.pop("overwrite"), options)
    except (Failure, OSError) as failure:
        tell(f"\rcuda-diffuse: {failure}")
        return 1
    return 0


if status := main():
    sys.exit(status)
