"""The filter with its options, and the files that it reads."""

from __future__ import annotations

import contextlib
import time
import warnings
from pathlib import Path
from typing import Any

from .. import _abi
from .._libraries import is_lazy
from .._properties import (
    COMPANIONS,
    DENOISE,
    DIFFUSION,
    SMOOTH_LABELS,
    TORTUOSITY,
    TRANSIENT,
    as_option,
)
from .._series import Frame, take_frames
from .companions import CompanionFile, names_a_file
from .failures import Failure, tell
from .figures import Figures
from .formats import FORMATS, format_to_read
from .image import Image, Item
from .inputs import Inputs
from .labels import as_labels, in_colours, like_labels, phases_of, with_solid
from .memory import MIB, Budget, available, be_frugal, least_bytes
from .options import Arguments
from .progress import Progress
from .scheduler import one_task_at_a_time

_Outcome = tuple[Item, list[_abi.Report]]  # with the report of each time
_MEANINGS = {TORTUOSITY: as_labels, SMOOTH_LABELS: Image.as_image}  # of colours


def _is_lazy(item: Item) -> bool:
    return isinstance(item, Image) and is_lazy(item.values)


def _is_slice(item: Item, name: str | None) -> bool:
    with contextlib.suppress(Failure):  # as for composite data
        return bool(item.as_input(name).values.shape[1] == 1)
    return False


class Work:
    def __init__(self, arguments: Arguments, stores_blocks: bool = False) -> None:
        self._filter, self.options = arguments.filter, arguments.options
        self.frames = take_frames(self.options) if self._filter is TRANSIENT else None
        self.figures, self._start = Figures(arguments.as_json), 0.0
        self._without_z = arguments.without_z
        self._budget = Budget(self._filter, self.options.get("memory_limit", 0))
        takes_blocks = stores_blocks and self._filter in (DIFFUSION, DENOISE, SMOOTH_LABELS)
        if takes_blocks:
            be_frugal()
        reading = arguments.reading | {"budget": self._budget if takes_blocks else None}
        self._companions = {
            key: CompanionFile(Path(self.options.pop(key)), key, reading)
            for key in COMPANIONS
            if names_a_file(self.options.get(key, ""))
        }
        if "tensor_order" in reading and "diffusivity_array" not in self._companions:
            raise Failure("--tensor-order is for a file, and --diffusivity-array names none")
        meaning = _MEANINGS.get(self._filter, in_colours)
        self.inputs = Inputs(arguments.inputs, self.options | reading, meaning)
        self.sources = self.inputs.files + [each.file for each in self._companions.values()]
        for key in arguments.reading.keys() - {"tensor_order"}:
            if not any(key in format_to_read(file).takes for file in self.sources):
                takers = " or ".join(each.name for each in FORMATS if key in each.takes)
                raise Failure(f"{as_option(key)} is for {takers} files, and the input has none")

    def scheduled(self, item: Item, folder: Path, progress: Progress) -> Any:
        """The context in which to filter and write the item, with a folder for its blocks."""
        if _is_lazy(item):
            return one_task_at_a_time(folder.resolve(), self._budget.waiting_bytes(), progress)
        return contextlib.nullcontext()

    def _filtered(self, item: Item, progress: Progress, frame: Frame | None) -> _Outcome:
        own = dict(self.options)
        has_phases = "phases" in own or "conducting_range" in own
        lacks_phases = self._filter is TORTUOSITY and not has_phases
        if lacks_phases and isinstance(item, Image) and item.were_integers:
            own["phases"] = phases_of(item)
        for key, companion in self._companions.items():
            own[key] = companion.over(item.as_input(own.get("scalars")))
        return item.filtered(self._filter, own, progress, frame)

    def _in_blocks_or_whole(self, item: Item, progress: Progress, frame: Frame | None) -> _Outcome:
        keeps_volumes = self._filter is SMOOTH_LABELS and self.options.get("keep_volumes", 1)
        remedy = " Blocks need --keep-volumes 0." if keeps_volumes else ""
        try:
            return self._filtered(item, progress, frame)
        except ValueError as refusal:
            if not _is_lazy(item):
                raise
            needs, free = least_bytes(item.as_image().values) / MIB, available() / MIB
            if needs > free:
                text = f"The image and its result need {needs:.0f} MiB, and {free:.0f} are free."
                raise Failure(f"{refusal} {text}{remedy}") from refusal
        if self._budget.limit:
            text = "This job cannot be done in blocks, so --memory-limit does not cover the image."
            warnings.warn(text + remedy, stacklevel=1)
        return self._filtered(item.as_image().loaded(), progress, frame)

    def do(self, item: Item, progress: Progress, frame: Frame | None = None) -> _Outcome:
        if self._without_z and not _is_slice(item, self.options.get("scalars")):
            option = as_option(self._without_z[0])
            raise Failure(f"{option} has two numbers, as for one slice; give one, or x, y and z")
        self._start = time.monotonic()
        if self._filter is SMOOTH_LABELS and isinstance(item, Image):
            result, reports = self._in_blocks_or_whole(as_labels(item), progress, frame)
            return like_labels(result.as_image(), item), reports
        if self._filter is TORTUOSITY and isinstance(item, Image):
            item = with_solid(item)
        return self._in_blocks_or_whole(item, progress, frame)

    def report(self, item: Item, reports: list[_abi.Report], file: Path | None = None) -> None:
        if file:
            tell(f"{file}:")
        unit = item.unit if isinstance(item, Image) and "spacing" not in self.options else None
        for report in reports:
            if _is_lazy(item):  # whose report is that of a corner
                report.milliseconds = 1e3 * (time.monotonic() - self._start) / len(reports)
                report.passes = 0
            self.figures.add(report, unit, file)
