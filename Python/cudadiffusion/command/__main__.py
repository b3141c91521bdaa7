"""The cuda-diffuse command."""

from __future__ import annotations

import json
import logging
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from .._core import Cancelled
from .._properties import SMOOTH_LABELS, TORTUOSITY
from .._series import Frame
from .failures import Failure, blamed_on, tell, words_of
from .formats import PICTURE, ZARR, Format, Holds, format_to_write
from .image import Image, Item
from .options import Arguments, parse
from .outputs import Drafts, deferred_signals
from .progress import progress_bar
from .work import Work


def _jobs(work: Work, output: Format, target: Path) -> Iterator[tuple[Item, Path, Frame | None]]:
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


def _measure(arguments: Arguments) -> None:
    work = Work(arguments)
    with deferred_signals() as stops, suppress(Cancelled):
        for item in chain.from_iterable(work.inputs):
            for frame in item.split(PICTURE):  # which holds one time
                with progress_bar(stops) as progress:
                    _, reports = work.do(frame, progress)
                work.report(frame, reports)
        work.figures.finish()


def _write(arguments: Arguments, target: Path) -> None:
    output = format_to_write(target)
    work = Work(arguments, stores_blocks=Holds.CHUNKS in output.holds)
    if output is PICTURE and arguments.filter not in (TORTUOSITY, SMOOTH_LABELS):
        work.options.setdefault("output_type", "Same As Input")
    drafts = Drafts(target, work.sources, arguments.overwrite, output is ZARR)
    with deferred_signals() as stops, drafts, suppress(Cancelled):
        series = []
        for item, file, frame in _jobs(work, output, target):
            draft = drafts.add(file, output.draft_name(file))
            if isinstance(item, Image):  # of VTK's data, only the result tells what to write
                output.check(item, file)
            with progress_bar(stops) as progress, work.scheduled(item, draft.parent, progress):
                result, reports = work.do(item, progress, frame)
                with blamed_on(f"Writing {file}"):
                    output.write(result, draft)
            work.report(result, reports, file)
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
    logging.getLogger("asyncio").disabled = True  # it lists what Zarr drops after a failed read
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
        tell(f"cuda-diffuse: {words_of(failure)}")
        return 1
    for text in dict.fromkeys(words_of(warning.message) for warning in caught):
        tell(f"Warning: {text}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
