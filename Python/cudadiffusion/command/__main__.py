"""The cuda-diffuse command."""

from __future__ import annotations

import signal
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._core import Cancelled
from .failures import Failure, blamed_on, tell
from .formats import Format, format_to_write
from .image import Image, Item
from .inputs import Inputs
from .options import parse
from .outputs import Drafts, deferred_signals


def _split(items: list[Item], output: Format) -> list[Item]:
    """Into what one output file holds."""
    return [part for item in items for part in item.split(output)]


def _jobs(inputs: Inputs, output: Format, target: Path) -> Iterator[tuple[Item, Path]]:
    count = 0
    for items in inputs:
        parts = _split(items, output)
        for part in parts:
            is_alone = len(parts) == 1 and not inputs.is_series
            yield part, target if is_alone else output.numbered(target, count)
            count += 1


def _run(paths: list[Path], target: Path, overwrite: bool, options: dict[str, Any]) -> None:
    output, inputs = format_to_write(target), Inputs(paths, options)
    if output.keeps_input_type:
        options.setdefault("output_type", "Same As Input")
    with deferred_signals() as stops, Drafts(target, inputs.files, overwrite) as drafts:

        def progress(fraction: float) -> bool:
            tell(f"\r{fraction:4.0%}", "")
            return bool(stops)

        for item, file in _jobs(inputs, output, target):
            draft = drafts.add(file, output.draft_name(file))
            item.check(output, file)
            try:
                result, report = item.diffused(options, progress)
            except Cancelled:
                return
            with blamed_on(f"Writing {file}"):
                output.write(result, draft)
            unit = f"; Unit: {item.unit}" if isinstance(item, Image) and item.unit else ""
            tell(f" {file}: " + str(report).replace("\n", "; ") + unit)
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
            _run(*arguments)
    except (Failure, OSError, ValueError, MemoryError, RuntimeError) as failure:
        tell("cuda-diffuse: " + " ".join(str(failure).split()), starts_a_line=True)
        return 1
    for text in dict.fromkeys(" ".join(str(warning.message).split()) for warning in caught):
        tell(f"Warning: {text}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
