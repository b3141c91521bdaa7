"""The formats, and what each can hold. A module is imported, with its library, only when needed.

Each has `read(file, options)`, which returns a list of items, and `write(item, file)`.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path
from typing import Any

import numpy as np

from ..failures import Failure, blamed_on
from ..image import METRES, Image, Item


class Holds(Flag):
    SLICES = auto()
    CHANNELS = auto()
    TIMES = auto()  # of an image from any format
    SPACING = auto()
    UNEVEN = auto()  # coordinates
    ORIGIN = auto()
    DIRECTION = auto()
    UNIT = auto()  # any, by its name
    LENGTHS = auto()  # in a unit of its own, to which known ones are converted
    FILL_VALUE = auto()
    PALETTE = auto()
    ARRAYS = auto()  # beside the result
    DATA_SETS = auto()  # of VTK, as they are
    CHUNKS = auto()  # so that it is written a block at a time


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    endings: tuple[str, ...]
    holds: Holds
    stacks: bool = False  # files of one slice each make a volume
    takes: tuple[str, ...] = ()  # the options that tell what its files do not

    def load(self) -> Any:
        return importlib.import_module(f"{__name__}.{self.module}")

    def ending_of(self, file: Path) -> str:
        """In lower case. Empty if the file does not end as this format's do."""
        matching = filter(file.name.lower().endswith, self.endings or [file.suffix.lower()])
        return max(matching, key=len, default="")

    def _stem(self, file: Path) -> str:
        return file.name[: len(file.name) - len(self.ending_of(file))]

    def numbered(self, file: Path, number: int) -> Path:
        stem = self._stem(file)
        return file.with_name(f"{stem}_{number}{file.name[len(stem) :]}")

    def draft_name(self, file: Path) -> str:
        """Writers know lower-case endings and UTF-8, and some take a name for a format string."""
        return re.sub("[%{}\udc80-\udcff]", "_", self._stem(file)) + self.ending_of(file)

    def read(self, file: Path, options: dict[str, Any]) -> list[Item]:
        if not (self.endings or has_paraview()):
            raise unknown_format("read", file)
        if self.endings and self is not RAW and file.is_file():
            _check_start(file)
        items: list[Item] = self.load().read(file, options)
        return items

    def holds_times_of(self, image: Image) -> bool:
        return image.header[0] == self.name or Holds.TIMES in self.holds

    def check(self, image: Image, file: Path) -> None:
        _, slices, _, _, channels = image.values.shape
        if slices > 1 and Holds.SLICES not in self.holds:
            raise Failure(f"{file.name} can hold only one slice; .tiff or .vti holds a volume")
        if channels > 1 and Holds.CHANNELS not in self.holds:
            raise Failure(f"{file.name} can hold only one channel; .tiff or .vti holds {channels}")
        if self is PICTURE:
            self.load().check_pixels(image, file)

    def _losses(self, image: Image) -> list[str]:
        """Formats with no unit are taken to be in millimetres."""
        holds, is_own = self.holds, image.header[0] == self.name
        if is_own:  # its header keeps the rest
            holds |= ~Holds.ARRAYS
        if Holds.LENGTHS in holds and image.unit in METRES:
            holds |= Holds.UNIT
        has_spacing = np.any(np.array(image.spacing) != 1)
        has_fill_value = image.no_data is not None and not np.isnan(image.no_data)
        parts = (
            (Holds.SPACING, has_spacing, "spacing"),
            (Holds.UNEVEN, image.uneven, "uneven coordinates"),
            (Holds.ORIGIN, np.any(image.origin), "origin"),
            (Holds.DIRECTION, not np.allclose(image.direction, np.eye(3)), "direction"),
            (Holds.UNIT, has_spacing and image.unit not in (None, "mm"), f"unit ({image.unit})"),
            (Holds.FILL_VALUE, has_fill_value, f"fill value ({image.no_data})"),
            (Holds.PALETTE, image.palette is not None, "palette"),
            (Holds.ARRAYS, image.others, f"other arrays ({', '.join(image.others)})"),
        )
        lost = [words for part, has_it, words in parts if has_it and part not in holds]
        has_times = image.is_frame or len(image.values) > 1
        extras = [image.extras] * bool(image.extras) + ["times"] * has_times
        return lost if is_own else lost + extras

    def write(self, item: Item, file: Path) -> None:
        if Holds.DATA_SETS not in self.holds:
            item = item.as_image()
        if isinstance(item, Image):
            self.check(item, file)
            warn_of_loss(f"{self.name} output", *self._losses(item))
        module, previous = self.load(), Path.cwd()
        os.chdir(file.parent)  # keeps the folders' names from the writer; see `draft_name`
        try:
            module.write(item, Path(file.name))
        finally:
            os.chdir(previous)


def _check_start(file: Path) -> None:
    """A byte order mark spoils a header's first word, unless that is XML or means nothing."""
    with file.open("rb") as stream:
        start = stream.read(16)
    if not start:
        raise Failure("it is empty")
    if re.match(rb"(\xef\xbb\xbf|\xff\xfe)(?!<|ObjectType)[ -~]", start):
        raise Failure("it starts with a byte order mark; save it as UTF-8 without one")


def warn_of_loss(subject: str, *lost: str) -> None:
    if lost:
        warnings.warn(f"The {subject} does not keep the {', '.join(lost)}.", stacklevel=1)


def narrowed(values: Any, types: Sequence[str], subject: str) -> Any:
    """In their own type if it is one of these, or else in the smallest that holds them."""
    kind = values.dtype
    ranked = sorted(types, key=lambda its: (its != kind.name, np.dtype(its).itemsize, its))
    if fitting := [its for its in ranked if np.can_cast(kind, its) and np.dtype(its).kind != "c"]:
        return values.astype(fitting[0], copy=False)
    nearest = "complex64" if kind.kind == "c" else "float32"
    if nearest not in types:
        raise Failure(f"it cannot hold {kind.name}")
    if nearest != kind.name:
        warn_of_loss(f"{subject} output", f"precision of {kind.name}; it holds {nearest}")
    return values.astype(nearest, copy=False)


_GRID = Holds.SLICES | Holds.SPACING | Holds.ORIGIN
_VOLUME = _GRID | Holds.DIRECTION | Holds.CHANNELS
_MEANING = Holds.UNIT | Holds.FILL_VALUE
_DATA = _VOLUME | Holds.UNEVEN | Holds.ARRAYS | Holds.DATA_SETS
_ARRAY = Holds.SLICES | Holds.CHANNELS | Holds.TIMES
_CHUNKED = _ARRAY | _GRID | Holds.FILL_VALUE | Holds.CHUNKS
_AXES = ("axis_order",)
_RAW = ("raw_shape", "raw_type", "raw_byte_order")
_TIFF = (".tif", ".tiff", ".ome.tif", ".ome.tiff")
_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".pnm")
_MAPS = (".mrc", ".map", ".rec", ".mrcs", ".st", ".ali", ".mrc.gz", ".map.gz")
_VTK = (".vti", ".pvti", ".vtr", ".vtk", ".vtm", ".vtpd", ".vtpc", ".vthb")

DICOM = Format("DICOM", "dicom", (".dcm", ".dicom", ".ima"), _VOLUME)
PICTURE = Format("picture", "picture", _PICTURES, Holds.CHANNELS | Holds.PALETTE, stacks=True)
RAW = Format("raw", "raw", (".raw",), Holds.SLICES | Holds.TIMES, takes=_RAW)
ZARR = Format("Zarr", "zarr", (".zarr", ".ome.zarr"), _CHUNKED | Holds.UNIT, takes=_AXES)
FORMATS = (
    Format("NIfTI", "nifti", (".nii", ".nii.gz"), _VOLUME | Holds.LENGTHS),
    Format("MGH", "mgh", (".mgz", ".mgh"), _GRID | Holds.DIRECTION | Holds.LENGTHS | Holds.TIMES),
    Format("NRRD", "nrrd", (".nrrd", ".nhdr"), _VOLUME | Holds.UNIT),
    Format("MetaImage", "metaimage", (".mha", ".mhd"), _VOLUME),
    DICOM,
    Format("TIFF", "tiff", _TIFF, _GRID | Holds.CHANNELS | Holds.PALETTE | _MEANING, stacks=True),
    Format("MRC", "mrc", _MAPS, _GRID | Holds.LENGTHS),
    Format(
        "NetCDF",
        "netcdf",
        (".nc", ".nc4", ".cdf"),
        _VOLUME | _MEANING | Holds.ARRAYS | Holds.UNEVEN,
    ),
    ZARR,
    Format("HDF5", "hdf5", (".h5", ".hdf5"), _CHUNKED | Holds.LENGTHS | Holds.ARRAYS, takes=_AXES),
    Format("NumPy", "npy", (".npy",), _ARRAY, takes=_AXES),
    RAW,
    PICTURE,
    Format("VTK", "vtk", _VTK, _DATA),
)
# Whatever else ParaView knows, where this runs in its Python.
_PARAVIEW = Format("ParaView", "paraview", (), _DATA)


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def format_by_ending(file: Path) -> Format | None:
    return next((each for each in FORMATS if each.ending_of(file)), None)


def unknown_format(verb: str, file: Path, more: str = "") -> Failure:
    usable = (each for each in FORMATS if verb == "read" or each is not DICOM)
    endings = " ".join(ending for each in usable for ending in each.endings)
    return Failure(f"It cannot {verb} {file.name}; it can {verb} {endings} {more}")


def has_paraview() -> bool:
    return importlib.util.find_spec("paraview") is not None


def format_to_read(file: Path) -> Format:
    """DICOM files are often named by a number alone, and so are the folders in a Zarr store."""
    if is_zarr(file):
        return ZARR
    if known := format_by_ending(file):
        return known
    with file.open("rb") as stream:
        return DICOM if stream.read(132)[128:] == b"DICM" else _PARAVIEW


def format_to_write(file: Path) -> Format:
    """With its library loaded, so that no work is lost for the lack of it."""
    found = format_by_ending(file) or _PARAVIEW
    if found is DICOM or (found is _PARAVIEW and not has_paraview()):
        raise unknown_format("write", file)
    with blamed_on(f"Writing {file}"):
        found.load()
    return found
