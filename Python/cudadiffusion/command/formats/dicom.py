"""DICOM, through SimpleITK. It is only read."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK

from ..failures import Failure, utf8_path
from ..image import Image
from .itk import from_itk

_SERIES, _PADDING, _INTERCEPT, _SLOPE = "0020|000e", "0028|0120", "0028|1052", "0028|1053"
_PADDING_LIMIT, _PHOTOMETRIC, _FRAME_TIMES = "0028|0121", "0028|0004", ("0018|1063", "0018|1065")
_UNEVEN = 0.02  # of the distance between slices; scanners round positions


class _Slice:
    """A file's header."""

    def __init__(self, file: Path) -> None:
        self.file, self.header = file, SimpleITK.ImageFileReader()
        self.header.SetFileName(utf8_path(file))
        self.header.SetImageIO("GDCMImageIO")
        try:
            self.header.ReadImageInformation()
        except RuntimeError:
            raise Failure(f"{file.name} is cut off, or is not a DICOM image") from None

    def tag(self, key: str, default: str = "") -> str:
        text = self.header.GetMetaData(key) if self.header.HasMetaDataKey(key) else ""
        return text.strip(" \0") or default

    def grid(self) -> list[float]:
        header = self.header
        shape = *header.GetSize(), header.GetNumberOfComponents()
        return [*shape, *header.GetSpacing()[:2], *header.GetDirection()]

    def padding(self) -> list[float]:
        """The value that pads, and the other end of their range; or nothing."""
        slope, intercept = float(self.tag(_SLOPE, "1")), float(self.tag(_INTERCEPT, "0"))
        ends = self.tag(_PADDING), self.tag(_PADDING_LIMIT, self.tag(_PADDING))
        return [float(end) * slope + intercept for end in ends] if ends[0] else []


def _finish(source: Any, slices: list[_Slice]) -> Image:
    image = from_itk(source, "DICOMImage")
    image.unit, image.is_colour = "mm", image.values.shape[-1] == 3
    for values, its in zip(image.values[0] if len(slices) > 1 else image.values, slices):
        if ends := its.padding():  # each slice may have a scale of its own
            image.no_data = ends[0] if image.no_data is None else image.no_data
            values[(values >= min(ends)) & (values <= max(ends))] = image.no_data
    if slices[0].tag(_PHOTOMETRIC) == "MONOCHROME1":
        warnings.warn("The DICOM input has white at 0, so its values were inverted.", stacklevel=1)
    if len(slices) == 1 and any(map(slices[0].tag, _FRAME_TIMES)):
        image.values, image.spacing = image.values.swapaxes(0, 1), (*image.spacing[:2], 1)
    return image


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    only = _Slice(file)
    return [_finish(only.header.Execute(), [only])]


def _in_order(slices: list[_Slice]) -> tuple[list[_Slice], Any]:
    """Along their normal. Returns them, and the step from one to the next."""
    normal = np.reshape(slices[0].header.GetDirection(), (3, 3))[:, 2]
    slices = sorted(slices, key=lambda its: normal @ its.header.GetOrigin())
    steps = np.diff([its.header.GetOrigin() for its in slices], axis=0)
    step, lengths = steps.mean(axis=0), np.linalg.norm(steps, axis=1)
    if lengths.min() == 0 or np.abs(steps - step).max() > _UNEVEN * np.linalg.norm(step):
        raise Failure(
            f"its slices lie from {lengths.min():.4g} to {lengths.max():.4g} mm apart; one is "
            "missing or repeated, or they are not one volume"
        )
    return slices, step


def read_series(files: list[Path]) -> Image:
    slices = [_Slice(file) for file in files]
    if (count := len({its.tag(_SERIES) for its in slices})) > 1:
        raise Failure(f"it holds {count} DICOM series; pass the files of one")
    for its in slices:
        if its.header.GetSize()[2] > 1 or not np.allclose(its.grid(), slices[0].grid(), 1e-4, 1e-4):
            raise Failure(f"the slices differ: {its.file.name} does not match {files[0].name}")
    slices, step = _in_order(slices)
    # Left to itself, ITK would cast every slice to the type of the first.
    is_mixed = len({its.header.GetPixelID() for its in slices}) > 1
    pixels = SimpleITK.sitkFloat64 if is_mixed else SimpleITK.sitkUnknown
    names = [str(its.file) for its in slices]
    image = _finish(SimpleITK.ReadImage(names, pixels, imageIO="GDCMImageIO"), slices)
    image.spacing = (*image.spacing[:2], np.linalg.norm(step))
    image.direction[:, 2] = step / image.spacing[2]  # a tilted gantry shears the volume
    return image
