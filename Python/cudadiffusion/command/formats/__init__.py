"""The formats, and what each can hold. A module is imported, with its library, only when needed.

Each has `read(file, options)`, which returns a list of items, and `write(item, file)`.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..failures import Failure, blamed_on
from ..image import METRES, Image, Item


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    endings: tuple[str, ...]
    holds: str = ""  # the words that `check` and `_losses` look for
    stacks: bool = False  # files of one slice each make a volume
    keeps_input_type: bool = False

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
        """Writers know endings in lower case, and some take a name for a format string."""
        return re.sub("[%{}]", "_", self._stem(file)) + self.ending_of(file)

    def read(self, file: Path, options: dict[str, Any]) -> list[Item]:
        if not self.endings and not has_paraview():
            raise unknown_format("read", file)
        items: list[Item] = self.load().read(file, options)
        return items

    def check(self, image: Image, file: Path) -> None:
        _, slices, _, _, channels = image.values.shape
        if slices > 1 and "slices" not in self.holds:
            raise Failure(f"{file.name} can hold only one slice; .tiff or .vti holds a volume")
        if self.keeps_input_type and image.values.dtype.name not in ("uint8", "uint16"):
            raise Failure(f"{file.name} cannot hold {image.values.dtype.name}; .tiff can")
        if channels > 1 and "channels" not in self.holds:
            raise Failure(f"{file.name} can hold only one channel; .tiff or .vti holds {channels}")

    def _losses(self, image: Image) -> list[str]:
        """Formats with no unit are taken to be in millimetres."""
        has = {
            "spacing": np.any(np.array(image.spacing) != 1),
            "origin": np.any(np.array(image.origin) != 0),
            "direction": not np.allclose(image.direction, np.eye(3)),
            "unit": image.unit not in (None, "mm") and np.any(np.array(image.spacing) != 1),
            "fill value": image.no_data is not None and not np.isnan(image.no_data),
            "arrays": bool(image.others),
        }
        holds = self.holds + " unit" * ("lengths" in self.holds and image.unit in METRES)
        words = {"unit": f"unit ({image.unit})", "fill value": f"fill value ({image.no_data})"}
        words |= {"arrays": "other arrays (" + ", ".join(image.others) + ")"}
        if image.header[0] == self.name and "arrays" not in self.holds:
            has = {"arrays": has["arrays"]}
        lost = [words.get(what, what) for what in has if has[what] and what not in holds]
        extras = [image.extras] * bool(image.extras) + ["times"] * image.is_frame
        return lost + extras * (image.header[0] != self.name)

    def write(self, item: Item, file: Path) -> None:
        if "data sets" not in self.holds:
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


def warn_of_loss(subject: str, *lost: str) -> None:
    if lost:
        warnings.warn(f"The {subject} does not keep the {', '.join(lost)}.", stacklevel=1)


_PLACED = "slices spacing origin direction"
_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".pnm")
_MAPS = (".mrc", ".map", ".rec", ".mrcs", ".st", ".ali", ".mrc.gz", ".map.gz")
_VTK = (".vti", ".pvti", ".vtk", ".vtm", ".vtpd", ".vtpc", ".vthb")

DICOM = Format("DICOM", "dicom", (".dcm", ".dicom", ".ima"))
FORMATS = (
    Format("NIfTI", "nifti", (".nii", ".nii.gz"), f"{_PLACED} channels lengths"),
    Format("NRRD", "nrrd", (".nrrd", ".nhdr"), f"{_PLACED} channels unit"),
    Format("MetaImage", "metaimage", (".mha", ".mhd"), f"{_PLACED} channels"),
    DICOM,
    Format(
        "TIFF",
        "tiff",
        (".tif", ".tiff", ".ome.tif", ".ome.tiff"),
        "slices spacing origin channels unit, fill value",
        stacks=True,
    ),
    Format("MRC", "mrc", _MAPS, "slices spacing origin lengths"),
    Format(
        "NetCDF",
        "netcdf",
        (".nc", ".nc4", ".cdf"),
        f"{_PLACED} channels unit arrays, fill value",
    ),
    Format("picture", "picture", _PICTURES, "channels", stacks=True, keeps_input_type=True),
    Format("VTK", "vtk", _VTK, f"{_PLACED} channels arrays, data sets"),
)
# Whatever else ParaView knows, where this runs in its Python.
_PARAVIEW = Format("ParaView", "paraview", (), f"{_PLACED} channels arrays, data sets")


def format_by_ending(file: Path) -> Format | None:
    return next((each for each in FORMATS if each.ending_of(file)), None)


def unknown_format(verb: str, file: Path, more: str = "") -> Failure:
    usable = (each for each in FORMATS if verb == "read" or each is not DICOM)
    endings = " ".join(ending for each in usable for ending in each.endings)
    return Failure(f"It cannot {verb} {file.name}; it can {verb} {endings} {more}")


def has_paraview() -> bool:
    return importlib.util.find_spec("paraview") is not None


def format_to_read(file: Path) -> Format:
    """DICOM files are often named by a number alone."""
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
