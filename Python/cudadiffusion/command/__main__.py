"""The cuda-diffuse command."""

from __future__ import annotations

import json
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from .. import _abi
from .._core import Cancelled
from .._properties import COMPANIONS, TORTUOSITY, TRANSIENT, as_option
from .._series import Frame, take_frames
from .companions import CompanionFile, names_a_file
from .failures import Failure, blamed_on, tell
from .figures import Figures
from .formats import FORMATS, PICTURE, ZARR, Format, Holds, format_to_read, format_to_write
from .image import Image, Item
from .inputs import Inputs
from .labels import as_labels, in_colours, with_solid
from .options import Arguments, parse
from .outputs import Drafts, deferred_signals
from .progress import Progress, progress_bar


def _one_line(message: object) -> str:
    return " ".join(str(message).split())


def _jobs(work: _Work, output: Format, target: Path) -> Iterator[tuple[Item, Path, Frame | None]]:
    count, inputs = 0, work.inputs
    for items in inputs:
        if work.frames:
            start, *later = (time for item in items for time in item.split(PICTURE))
            if later or inputs.is_series:
                raise Failure("The input has several times, and --transient starts from one")
            yield from ((start, output.numbered(target, f.number), f) for f in work.frames)
            return
        parts = [part for item in items for part in item.split(output)]
        for part in parts:
            is_alone = len(parts) == 1 and not inputs.is_series
            yield part, target if is_alone else output.numbered(target, count), None
            count += 1


class _Work:
    """The filter with its options, and the files that it reads."""

    def __init__(self, arguments: Arguments) -> None:
        self._filter, self.options = arguments.filter, arguments.options
        self.frames = take_frames(self.options) if self._filter is TRANSIENT else None
        self.figures = Figures(arguments.as_json)
        reading = arguments.reading
        self._companions = {
            key: CompanionFile(Path(self.options.pop(key)), key, reading)
            for key in COMPANIONS
            if names_a_file(self.options.get(key, ""))
        }
        if "tensor_order" in reading and "diffusivity_array" not in self._companions:
            raise Failure("--tensor-order is for a file, and --diffusivity-array names none")
        meaning = as_labels if self._filter is TORTUOSITY else in_colours
        self.inputs = Inputs(arguments.inputs, self.options | reading, meaning)
        self.sources = self.inputs.files + [each.file for each in self._companions.values()]
        for key in arguments.reading.keys() - {"tensor_order"}:
            if not any(key in format_to_read(file).takes for file in self.sources):
                takers = " or ".join(each.name for each in FORMATS if key in each.takes)
                raise Failure(f"{as_option(key)} is for {takers} files, and the input has none")

    def do(
        self, item: Item, progress: Progress, frame: Frame | None = None
    ) -> tuple[Item, list[_abi.Report]]:
        """Returns the result, and the report of each time."""
        if self._filter is TORTUOSITY and isinstance(item, Image):
            item = with_solid(item)
        own = dict(self.options)
        for key, companion in self._companions.items():
            own[key] = companion.over(item.as_input(own.get("scalars")))
        return item.filtered(self._filter, own, progress, frame)

    def report(self, item: Item, reports: list[_abi.Report], file: Path | None = None) -> None:
        if file:
            tell(f"{file}:")
        unit = item.unit if isinstance(item, Image) and "spacing" not in self.options else None
        for report in reports:
            self.figures.add(report, unit, file)


def _measure(arguments: Arguments) -> None:
    work = _Work(arguments)
    with deferred_signals() as stops, suppress(Cancelled):
        for item in chain.from_iterable(work.inputs):
            for frame in item.split(PICTURE):  # which holds one time
                with progress_bar(stops) as progress:
                    _, reports = work.do(frame, progress)
                work.report(frame, reports)
        work.figures.finish()


def _write(arguments: Arguments, target: Path) -> None:
    output = format_to_write(target)
    work = _Work(arguments)
    if output is PICTURE and arguments.filter is not TORTUOSITY:
        work.options.setdefault("output_type", "Same As Input")
    drafts = Drafts(target, work.sources, arguments.overwrite, output is ZARR)
    with deferred_signals() as stops, drafts, suppress(Cancelled):
        series = []
        for item, file, frame in _jobs(work, output, target):
            draft = drafts.add(file, output.draft_name(file))
            item.check(output, file)
            with progress_bar(stops) as progress:
                result, reports = work.do(item, progress, frame)
                with blamed_on(f"Writing {file}"):
                    output.write(result, draft)
            work.report(item, reports, file)
            series += [{"name": file.name, "time": frame.time}] if frame else []
        if series and Holds.DATA_SETS in output.holds:  # ParaView opens this, with the times
            index = drafts.add(target.with_name(f"{target.name}.series"), "index.series")
            index.write_text(json.dumps({"file-series-version": "1.0", "files": series}))
        if not stops:
            drafts.publish()
            work.figures.finish()


def main() -> int:
    # pvpython's own streams go to VTK's output window.
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback
    arguments = parse(sys.argv[1:])
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", UserWarning)
            if arguments.output is None:
                _measure(arguments)
            else:
                _write(arguments, arguments.output)
    except (Failure, OSError, ValueError, MemoryError, RuntimeError) as failure:
        tell(f"cuda-diffuse: {_one_line(failure)}")
        return 1
    for text in dict.fromkeys(_one_line(warning.message) for warning in caught):
        tell(f"Warning: {text}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
