"""The cuda-diffuse command."""

from __future__ import annotations

import signal
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from .._core import Cancelled
from .._properties import COMPANIONS
from .companions import CompanionFile, names_a_file
from .failures import Failure, blamed_on, tell
from .formats import PICTURE, Format, format_to_write
from .image import Image, Item
from .inputs import Inputs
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


def _run(arguments: Arguments) -> None:
    paths, target, overwrite, which, options = arguments
    output = format_to_write(target)
    companions = {
        key: CompanionFile(Path(options.pop(key)))
        for key in COMPANIONS
        if names_a_file(options.get(key, ""))
    }
    inputs = Inputs(paths, options)
    sources = inputs.files + [companion.file for companion in companions.values()]
    if output is PICTURE:
        options.setdefault("output_type", "Same As Input")
    with deferred_signals() as stops, Drafts(target, sources, overwrite) as drafts:

        def progress(fraction: float) -> bool:
            tell(f"{fraction:4.0%}", "\r")  # so that whatever comes next covers it
            return bool(stops)

        for item, file in _jobs(inputs, output, target):
            draft = drafts.add(file, output.draft_name(file))
            item.check(output, file)
            own = dict(options)
            for key, companion in companions.items():
                own[key] = companion.over(item.as_input(options.get("scalars")))
            try:
                result, report = item.filtered(which, own, progress)
            except Cancelled:
                return
            with blamed_on(f"Writing {file}"):
                output.write(result, draft)
            unit = f"; Unit: {item.unit}" if isinstance(item, Image) and item.unit else ""
            tell(f"100% {file}: " + str(report).replace("\n", "; ") + unit)
        if not stops:
            drafts.publish()


def main() -> int:
    sys.stderr = sys.__stderr__  # pvpython's own goes to VTK's output window
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback
    arguments = parse(sys.argv[1:])
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", UserWarning)
            _run(arguments)
    except (Failure, OSError, ValueError, MemoryError, RuntimeError) as failure:
        tell(f"cuda-diffuse: {_one_line(failure)}")
        return 1
    for text in dict.fromkeys(_one_line(warning.message) for warning in caught):
        tell(f"Warning: {text}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
