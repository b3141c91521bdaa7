"""The cuda-diffuse command."""

from __future__ import annotations

import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from .._core import Cancelled
from .._properties import COMPANIONS, DENOISE, DIFFUSION, TORTUOSITY
from .companions import CompanionFile, names_a_file
from .failures import Failure, blamed_on, tell
from .formats import PICTURE, Format, format_to_write
from .image import Image, Item
from .inputs import Inputs
from .labels import as_labels, in_colours, with_solid
from .options import Arguments, parse
from .outputs import Drafts, deferred_signals


def _one_line(message: object) -> str:
    return " ".join(str(message).split())


def _jobs(inputs: Inputs, output: Format, target: Path) -> Iterator[tuple[Item, Path]]:
    count = 0
    for items in inputs:
        parts = [part for item in items for part in item.split(output)]
        for part in parts:
            is_alone = len(parts) == 1 and not inputs.is_series
            yield part, target if is_alone else output.numbered(target, count)
            count += 1


class _Work:
    """The filter with its options, and the files that it reads."""

    def __init__(self, arguments: Arguments) -> None:
        self._filter, self.options = arguments.filter, arguments.options
        self._companions = {
            key: CompanionFile(Path(self.options.pop(key)), key, arguments.tensor_order)
            for key in COMPANIONS
            if names_a_file(self.options.get(key, ""))
        }
        if arguments.tensor_order and "diffusivity_array" not in self._companions:
            raise Failure("--tensor-order is for a file, and --diffusivity-array names none")
        meaning = as_labels if self._filter is TORTUOSITY else in_colours
        self.inputs = Inputs(arguments.inputs, self.options, meaning)
        self.sources = self.inputs.files + [each.file for each in self._companions.values()]

    def do(self, item: Item, stops: list[int]) -> tuple[Item, list[str]]:
        """Returns the result, and the report of each time in a line."""

        def progress(fraction: float) -> bool:
            tell(f"{fraction:4.0%}", "\r")  # so that whatever comes next covers it
            return bool(stops)

        if self._filter is TORTUOSITY and isinstance(item, Image):
            item = with_solid(item)
        own = dict(self.options)
        for key, companion in self._companions.items():
            own[key] = companion.over(item.as_input(own.get("scalars")))
        result, reports = item.filtered(self._filter, own, progress)
        unit = f"; Unit: {item.unit}" if isinstance(item, Image) and item.unit else ""
        return result, [str(report).replace("\n", "; ") + unit for report in reports]

    def report(self, lines: list[str], subject: object = "") -> None:
        """The steady solver's reports are figures, and so go to standard output."""
        tell(f"100% {subject}")
        stream = sys.stderr if self._filter in (DIFFUSION, DENOISE) else sys.stdout
        print(*lines, sep="\n", file=stream, flush=True)


def _measure(arguments: Arguments) -> None:
    work = _Work(arguments)
    with deferred_signals() as stops, suppress(Cancelled):
        for item in chain.from_iterable(work.inputs):
            for frame in item.split(PICTURE):  # which holds one time
                work.report(work.do(frame, stops)[1])


def _write(arguments: Arguments, target: Path) -> None:
    output = format_to_write(target)
    work = _Work(arguments)
    if output is PICTURE and arguments.filter is not TORTUOSITY:
        work.options.setdefault("output_type", "Same As Input")
    drafts = Drafts(target, work.sources, arguments.overwrite)
    with deferred_signals() as stops, drafts, suppress(Cancelled):
        for item, file in _jobs(work.inputs, output, target):
            draft = drafts.add(file, output.draft_name(file))
            item.check(output, file)
            result, lines = work.do(item, stops)
            with blamed_on(f"Writing {file}"):
                output.write(result, draft)
            work.report(lines, file)
        if not stops:
            drafts.publish()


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
