#!/usr/bin/env pvpython
"""Diffuses an image file, or a time series, in any format that ParaView reads as an image.

The output's ending chooses its format. A time series gives OUTPUT_0, OUTPUT_1 and so on.
"""

import argparse
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

from paraview import servermanager, simple
from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow, vtkStringOutputWindow

PLUGIN = Path(__file__).resolve().parents[1] / "lib/paraview-plugins/CudaDiffusion/CudaDiffusion.so"
INTEGER_FORMATS = (".png", ".jpg", ".jpeg")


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
            words = message.split("): ", 1)[-1].strip()
            if strict or message.lstrip().startswith("ERROR"):
                raise Failure(f"{subject}: {words}")
            tell(f"Warning: {words}")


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
            if item.GetNumberOfElements() > 1:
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


def open_files(files: list[Path]) -> Any:
    for file in files:
        if not file.is_file():
            raise Failure(f"{file}: there is no such file")
    factory = servermanager.vtkSMProxyManager.GetProxyManager().GetReaderFactory()
    factory.UpdateAvailableReaders()
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder) / with_lower_ending(files[0])
        link.symlink_to(files[0].resolve())
        asked = files[0] if link.name == files[0].name else link
        found = factory.GetReaders(str(asked), servermanager.ActiveConnection.Session)
    names = [found.GetString(i) for i in range(1, found.GetLength(), 3)]
    if not names:
        raise Failure(f"{files[0]}: ParaView has no reader for this file")
    # GDAL claims PNG and TIFF too, and gives cell data that their writers do not take.
    name = min(names, key=lambda candidate: "GDAL" in candidate)
    reader = servermanager._getPyProxy(servermanager.CreateProxy("sources", name))
    controller = servermanager.ParaViewPipelineController()
    controller.PreInitializeProxy(reader)
    file_names = reader.GetProperty(
        servermanager.vtkSMCoreUtilities.GetFileNameProperty(reader.SMProxy)
    )
    if len(files) > 1 and not file_names.SMProperty.GetRepeatable():
        raise Failure(f"{files[0]}: ParaView does not read this format as a series")
    file_names.SetData([str(file.resolve()) for file in files])
    controller.PostInitializeProxy(reader)
    return reader


def write_step(smooth: Any, file: Path, time: float) -> None:
    try:
        writer = simple.CreateWriter(str(file), smooth)
    except AttributeError as no_writer:
        raise Failure(f"ParaView cannot write this image as {file.name}") from no_writer
    if "DataMode" in writer.ListProperties():
        writer.DataMode = "Binary"  # Debian 12's ParaView cannot read the default back
    writer.UpdatePipeline(time)


def check_free(
    target: Path, inputs: list[Path], overwrite: bool, is_companion: bool = False
) -> None:
    """A companion, such as the .raw of an .mhd, may also belong to an input of the same name."""
    if not target.exists():
        return
    for file in inputs:
        shares_name = target.stem == file.stem and target.parent.samefile(file.parent)
        if target.samefile(file) or (is_companion and shares_name):
            raise Failure(f"{target} is an input; choose another output")
    if not overwrite:
        raise Failure(f"{target} exists; choose another output, or pass --overwrite")


def diffuse(inputs: list[Path], output: Path, overwrite: bool, properties: dict[str, Any]) -> None:
    messages = Messages()
    reader = open_files(inputs)
    messages.check(str(inputs[0]))
    times = [*(reader.GetProperty("TimestepValues") or [])] or [0.0]
    numbered = (output.with_stem(f"{output.stem}_{i}") for i in range(len(times)))
    targets = [output] if len(times) == 1 else list(numbered)
    for target in targets:
        check_free(target, inputs, overwrite)

    smooth = servermanager.filters.CudaDiffusion(Input=reader)
    if output.suffix.lower() in INTEGER_FORMATS:
        smooth.OutputType = "Same As Input"
    simple.SetProperties(smooth, **properties)
    algorithm = smooth.GetClientSideObject()
    algorithm.AddObserver("ProgressEvent", lambda *_: tell(f"\r{algorithm.GetProgress():4.0%}", ""))

    # Files take their places only when all are whole.
    with tempfile.TemporaryDirectory(prefix=".cuda-diffuse-", dir=output.parent) as folder:
        moves = {Path(folder) / with_lower_ending(target): target for target in targets}
        for time, (draft, target) in zip(times, moves.items(), strict=True):
            reader.UpdatePipeline(time)
            messages.check("Reading")
            if not reader.GetDataInformation().DataSetTypeIsA("vtkImageData"):
                raise Failure(f"{inputs[0]} holds no image")
            smooth.UpdatePipeline(time)
            messages.check("Diffusing")
            write_step(smooth, draft, time)
            messages.check(f"Writing {target}", strict=True)  # the PNG writer only warns
            if not draft.exists():
                raise Failure(f"{target} could not be written")
            tell(f" {target}: " + smooth.Report.replace("\n", "; "))
        companions = {f: output.with_name(f.name) for f in Path(folder).iterdir() if f not in moves}
        for target in companions.values():
            check_free(target, inputs, overwrite, is_companion=True)
        for draft, target in (companions | moves).items():
            draft.replace(target)


def main() -> int:
    sys.stderr = sys.__stderr__  # pvpython's own goes to the window that Messages takes over
    if not hasattr(servermanager.filters, "CudaDiffusion"):
        simple.LoadPlugin(str(PLUGIN), remote=False)
    parser = argparse.ArgumentParser(prog="cuda-diffuse", description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "inputs", metavar="INPUT", type=Path, nargs="+", help="in the order of time"
    )
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument(
        "--overwrite", action="store_true", help="replace files, but never an input"
    )
    add_filter_options(parser)
    options = vars(parser.parse_args())
    for action in parser._actions:
        if isinstance(action.choices, dict) and action.dest in options:
            options[action.dest] = action.choices[options[action.dest]]
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would see it only after the filter ends
    try:
        diffuse(options.pop("inputs"), options.pop("output"), options.pop("overwrite"), options)
    except (Failure, OSError) as failure:
        tell(f"\rcuda-diffuse: {failure}")
        return 1
    return 0


if status := main():
    sys.exit(status)
