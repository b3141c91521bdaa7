"""Safe writing: files take their places only when all are whole, and never those of inputs."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from .failures import Failure
from .formats import is_zarr

_HEADER_BYTES = 1 << 24  # of an input, searched for the names of other files
_PROBE_BYTES = 1 << 16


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


def _files_of(file: Path, candidates: list[Path]) -> Iterator[Path]:
    """The candidates that are this file, that hold it, or that it names, as an .mhd does."""
    yield from filter(file.samefile, candidates)
    yield from (its for its in candidates if its.resolve() in file.resolve().parents)
    if file.is_dir():
        return
    with file.open("rb") as stream:
        header = stream.read(_HEADER_BYTES)
    # The names of a series start alike, so one search mostly rules them all out.
    if os.fsencode(os.path.commonprefix([candidate.name for candidate in candidates])) in header:
        for candidate in candidates:
            absolute = str(candidate.parent.resolve() / candidate.name)
            spellings = (absolute, os.path.relpath(absolute, file.resolve().parent))
            if any(os.fsencode(path) in header for path in spellings):
                yield candidate


def _check_whole(draft: Path) -> None:
    """Some writers fail silently when they run out of room. Appending to their file then fails
    too."""
    size = draft.stat().st_size
    with draft.open("ab") as stream:
        stream.write(bytes(_PROBE_BYTES))
    os.truncate(draft, size)


def _replace_folder(draft: Path, target: Path) -> None:
    """No system call replaces a folder, so the old one goes where the draft was."""
    old = draft.with_name(f"{draft.name}.old")
    with contextlib.suppress(FileNotFoundError):
        target.rename(old)
    try:
        draft.rename(target)
    except OSError:
        with contextlib.suppress(FileNotFoundError):
            old.rename(target)
        raise


class Drafts:
    """A hidden folder beside the output. The output may be a Zarr store, which is a folder too."""

    def __init__(self, output: Path, inputs: list[Path], overwrite: bool, is_store: bool) -> None:
        self._parent, self._inputs, self._overwrite = output.parent, inputs, overwrite
        self._is_store = is_store
        self._moves: dict[Path, Path] = {}

    def __enter__(self) -> Drafts:
        if not self._parent.is_dir():
            raise Failure(f"{self._parent}: No such file or directory")
        parent = self._parent.resolve()
        for store in filter(Path.is_dir, self._inputs):
            if parent.is_relative_to(store.resolve()):
                raise Failure(f"{store} is an input; choose an output outside it")
        self._folder = Path(tempfile.mkdtemp(prefix=".cuda-diffuse-", dir=self._parent))
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _check_free(self, targets: Iterable[Path]) -> None:
        taken = [target for target in targets if target.exists()]
        if not taken:
            return
        for file in self._inputs:
            if target := next(_files_of(file, taken), None):
                raise Failure(f"{target} is an input; choose another output")
        for folder in filter(Path.is_dir, taken):
            if not (self._is_store and is_zarr(folder)):
                raise Failure(f"{folder} is a folder; choose another output")
        if not self._overwrite:
            raise Failure(f"{taken[0]} exists; choose another output, or pass --overwrite")

    def add(self, target: Path, name: str) -> Path:
        if not self._moves or not self._overwrite:  # `publish` checks them all at once
            self._check_free([target])
        self._moves[self._folder / name] = target
        return self._folder / name

    def publish(self) -> None:
        """Moves the drafts after their companions: the .zraw of an .mhd, or a .vtm's pieces."""
        files = [] if self._is_store else [*filter(Path.is_file, self._folder.rglob("*"))]
        companions = (file for file in files if file not in self._moves)
        moves = {file: self._parent / file.relative_to(self._folder) for file in companions}
        moves |= self._moves
        for draft in files:
            _check_whole(draft)
        self._check_free(moves.values())
        for draft, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            (_replace_folder if self._is_store else Path.replace)(draft, target)
