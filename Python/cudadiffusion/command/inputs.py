"""What the inputs are together: one file, the slices of a volume, or a series in time."""

from __future__ import annotations

import dataclasses
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .failures import Failure, blamed_on
from .formats import DICOM, ZARR, format_to_read, is_zarr
from .image import Image, Item

_MARK_END = 132  # in a DICOM file


def _natural_order(file: Path) -> list[Any]:
    parts = re.split(r"([0-9]+)", str(file).lower())
    return [int(part) if number % 2 else part for number, part in enumerate(parts)]


def _is_of_slices(path: Path) -> bool:
    return path.is_dir() and not (is_zarr(path) or ZARR.ending_of(path))


def _check_strays(slices: list[Path], strays: list[Path]) -> None:
    """A slice with no ending that is cut off before DICOM's mark has no known format."""
    names = {re.sub("[0-9]+", "0", file.name) for file in slices}
    for file in strays:
        if re.sub("[0-9]+", "0", file.name) in names:
            raise Failure(f"{file} is named as the slices are, but is cut off or is not DICOM")
        if file.stat().st_size < _MARK_END and slices[0].read_bytes().startswith(file.read_bytes()):
            warnings.warn(f"{file} is left out, and may be a slice that is cut off.", stacklevel=1)


def _files_in(folder: Path) -> list[Path]:
    """Its DICOM files if it has any, or else its pictures."""
    files = sorted(f for f in folder.iterdir() if f.is_file() and not f.name.startswith("."))
    formats = {file: format_to_read(file) for file in files if file.name.upper() != "DICOMDIR"}
    if found := [file for file, its in formats.items() if its is DICOM]:
        _check_strays(found, [file for file, its in formats.items() if not its.endings])
    found = found or [file for file, its in formats.items() if its.stacks]
    if not found:
        raise Failure(f"{folder} holds no DICOM files, and no slices as TIFF or pictures")
    return found


def _as_slice(items: list[Item]) -> Image | None:
    image = items[0]
    if len(items) > 1 or not isinstance(image, Image) or image.is_on_earth:  # maps do not stack
        return None
    return image if image.values.shape[:2] == (1, 1) else None


def _in_words(image: Image) -> str:
    _, _, rows, columns, channels = image.values.shape
    size = " x ".join(f"{step:.4g}" for step in image.spacing[:2])
    samples = f"{columns} x {rows} x {channels} {image.values.dtype.name}"
    return f"{samples} at a spacing of {size}" + f" with the fill value {image.no_data}" * (
        image.no_data is not None
    )


class Inputs:
    """Yields what each file holds, reading one at a time. `meaning` interprets colours."""

    def __init__(
        self, paths: list[Path], options: dict[str, Any], meaning: Callable[[Image], Image]
    ) -> None:
        self._options, self._meaning = options, meaning
        for path in paths:
            if not path.exists():
                raise Failure(f"{path}: there is no such file")
        self._groups = [_files_in(path) if _is_of_slices(path) else [path] for path in paths]
        self.files = [file for group in self._groups for file in group]
        self._first: dict[Path, list[Item]] = {}
        if len(paths) > 1 and not any(map(Path.is_dir, paths)) and self._are_slices():
            self._groups = [self.files]
        self.is_series = len(self._groups) > 1

    def _are_slices(self) -> bool:
        first = self.files[0]
        if (
            all(format_to_read(file) is DICOM for file in self.files)
            or format_to_read(first).stacks
        ):
            self._first[first] = self._read(first)
            return _as_slice(self._first[first]) is not None
        return False

    def _read(self, file: Path) -> list[Item]:
        with blamed_on(file):
            items = self._first.pop(file, None) or format_to_read(file).read(file, self._options)
            return [self._meaning(item) if isinstance(item, Image) else item for item in items]

    def _stack(self, files: list[Path]) -> Image:
        first = None
        for z, file in enumerate(files):
            image = _as_slice(self._read(file))
            if image is None:
                raise Failure(
                    f"{file} is not a slice of a volume; pass the files of a time series by name"
                )
            if first is None:
                first = image
                values = np.empty((1, len(files), *image.values.shape[2:]), image.values.dtype)
            if _in_words(image) != _in_words(first):
                raise Failure(
                    f"The slices differ: {files[0]} is {_in_words(first)}, and {file} is "
                    f"{_in_words(image)}"
                )
            values[0, z] = image.values[0, 0]
        assert first is not None
        return dataclasses.replace(first, values=values)

    def __iter__(self) -> Iterator[list[Item]]:
        for files in self._groups:
            if len(files) == 1:
                yield self._read(files[0])
            elif format_to_read(files[0]) is DICOM:
                with blamed_on(files[0].parent):
                    image = DICOM.load().read_series(files)
                yield [self._meaning(image)]
            else:
                yield [self._stack(sorted(files, key=_natural_order))]
