"""The frames of a DICOM file, each with its own values and place, through pydicom."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import uid

from ..failures import Failure

_IS_SECOND = pydicom.__version__.startswith("2.")  # the last release for Python 3.9
_PIXELS = pydicom.pixel_data_handlers if _IS_SECOND else pydicom.pixels
_KINDS = ("", "Float", "DoubleFloat")  # of pixel, as the names of tags start
_OF_FILMS = ("FrameTime", "FrameTimeVector", "TemporalPositionIndex", "DetectorVector")
_SPACINGS = ["PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing"]
_SPACINGS += ["ImagePlanePixelSpacing"]


def _decode_by_gdcm(source: Any) -> Any:
    """pydicom has no decoder of its own for JPEG's kinds, and SimpleITK has GDCM's. That would also
    scale and invert the values, so it gets a file of the pixels alone."""
    import SimpleITK

    bare = pydicom.FileDataset("", source[0x00280002:0x00280104], bytes(128), source.file_meta)
    kind = uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
    bare.SOPClassUID = bare.file_meta.MediaStorageSOPClassUID = kind
    bare.add(source["PixelData"])
    if bare.SamplesPerPixel == 1:
        bare.PhotometricInterpretation = "MONOCHROME2"
    with tempfile.TemporaryDirectory() as folder:
        bare.save_as(name := f"{folder}/pixels.dcm")
        return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(name, imageIO="GDCMImageIO"))


def _pixels_by_second(source: Any) -> Any:
    """pydicom 2 leaves the unused bits and the colours to its caller."""
    values = source.pixel_array
    if source.PhotometricInterpretation.startswith("YBR_FULL"):
        return _PIXELS.convert_color_space(values, "YBR_FULL", "RGB")
    unused = source.BitsAllocated - source.get("BitsStored", source.BitsAllocated)
    return values << unused >> unused if unused else values


def _decode(source: Any) -> Any:
    """By frame, row, column and channel, as stored, but with colours as RGB."""
    syntax = source.file_meta.TransferSyntaxUID
    channels = source.setdefault("SamplesPerPixel", 1).value
    if syntax.is_compressed and syntax not in (uid.RLELossless, uid.JPEGBaseline8Bit):
        values = _decode_by_gdcm(source)
    else:
        values = _pixels_by_second(source) if _IS_SECOND else source.pixel_array
    return values.reshape(-1, source.Rows, source.Columns, channels)


class Frame:
    """Its tags are those of its own functional groups, then the shared ones, then the file's."""

    def __init__(self, file: Any, name: str, index: int, stored: Any) -> None:
        self.file, self.name, self.stored = file, name, stored
        groups = [*file.get("PerFrameFunctionalGroupsSequence", [])[index : index + 1]]
        groups += file.get("SharedFunctionalGroupsSequence", [])
        macros = [its for group in groups for its in group if its.VR == "SQ" and not its.is_private]
        self._sources = [item for macro in macros for item in macro.value[:1]] + [file]
        self._sources += file.get("DetectorInformationSequence", [])[:1]
        cosines = self.numbers("ImageOrientationPatient")
        x, y = np.reshape(cosines, (2, 3)) if any(cosines) else np.eye(3)[:2]
        axes = np.column_stack([x, y, np.cross(x, y)])
        self.direction, self.spacing = axes / np.linalg.norm(axes, axis=0), self._spacing()
        self.position = np.array(self.numbers("ImagePositionPatient") or (0.0, 0.0, 0.0))
        if not any("PlanePositionSequence" in group for group in groups):
            self.position += self._offset(index) * self.direction[:, 2]

    @property
    def depth(self) -> float:
        return float(self.direction[:, 2] @ self.position)

    def get(self, keyword: str) -> Any:
        found = (source.get(keyword) for source in self._sources)
        return next((value for value in found if value not in (None, "")), None)

    def numbers(self, keyword: str) -> list[float]:
        value = self.get(keyword)
        return [] if value is None else [float(number) for number in np.ravel(value)]

    def _spacing(self) -> list[float]:
        given = [sizes for sizes in map(self.numbers, _SPACINGS) if sizes and all(sizes)]
        return [abs(given[0][-1]), abs(given[0][0])] if given else [1, 1]

    def _offset(self, index: int) -> float:
        """From the file's position, along the normal."""
        step = self.get("SpacingBetweenSlices") or self.get("SliceThickness") or 1
        if offsets := self.numbers("GridFrameOffsetVector") or self.numbers("SliceLocationVector"):
            return offsets[index] - offsets[0]
        if slices := self.numbers("SliceVector"):
            return (slices[index] - 1) * step
        if number := self.get("InStackPositionNumber"):
            return float((number - 1) * step)
        if self.get("Modality") in ("XA", "RF") or any(map(self.get, _OF_FILMS)):
            return 0
        start = 0 if self.get("ImagePositionPatient") else self.get("SliceLocation") or 0
        return start + index * step

    def _colours(self) -> Any:
        """Of a palette. Indices of 8 bits give colours of 8 bits."""
        file = self.file
        colours = _PIXELS.apply_color_lut(self.stored[..., 0], file)[..., :3]
        is_big_endian = not file.file_meta.TransferSyntaxUID.is_little_endian
        if is_big_endian and "RedPaletteColorLookupTableData" in file:  # which pydicom overlooks
            colours = colours.byteswap()
        surplus = file.RedPaletteColorLookupTableDescriptor[2] - 8
        return (colours >> surplus).astype("u1") if self.stored.itemsize == 1 else colours

    def values(self) -> Any:
        """In the modality's units. They stay whole numbers if the scale leaves them so."""
        if self.file.PhotometricInterpretation == "PALETTE COLOR":
            return self._colours()
        for source in self._sources:
            if source.get("ModalityLUTSequence"):
                return _PIXELS.apply_modality_lut(self.stored.astype(int), source)
        slope = float(self.get("DoseGridScaling") or self.get("RescaleSlope") or 1)
        intercept = float(self.get("RescaleIntercept") or 0)
        if (slope, intercept) == (1, 0):
            return self.stored
        values = self.stored.astype(float) * slope + intercept
        is_whole = self.stored.dtype.kind != "f" and slope.is_integer() and intercept.is_integer()
        if is_whole and (peak := np.abs(values).max()) < 1 << 31:
            return values.astype("i2" if peak < 1 << 15 else "i4")
        return values.astype(np.result_type(self.stored, "f4"))

    def padding(self) -> Any:
        """Where the stored values only pad the picture."""
        for kind in _KINDS:
            if (value := self.get(f"{kind}PixelPaddingValue")) is not None:
                limit = self.get(f"{kind}PixelPaddingRangeLimit")
                ends = np.array([value, value if limit is None else limit])
                low, high = np.sort(ends.astype(self.stored.dtype))  # some declare -2000 as 63536
                return (self.stored >= low) & (self.stored <= high)
        return np.zeros(self.stored.shape, bool)


def _tiles_of(source: Any, name: str, mosaic: Any) -> list[Frame]:
    """Siemens stores a volume's slices side by side. NiBabel reads the private header on them."""
    from nibabel.nicom import dicomwrappers

    layout = dicomwrappers.wrapper_from_data(source)
    if not layout.is_mosaic or np.any(np.mod(mosaic.shape[1:3], layout.mosaic_size)):
        raise Failure(f"{name} is a mosaic of slices, and has no Siemens header that fits it")
    rows, columns, count = layout.image_shape
    tiles = mosaic.reshape(layout.mosaic_size, rows, layout.mosaic_size, columns, 1).swapaxes(1, 2)
    frames = [Frame(source, name, 0, tile) for tile in np.concatenate(tiles)[:count]]
    for index, frame in enumerate(frames):
        frame.position = (layout.affine @ (0, 0, index, 1))[:3]
    return frames


def frames_of(file: Path) -> list[Frame]:
    source = pydicom.dcmread(file, force=True)  # old files lack the preamble
    if "Rows" not in source or not any(f"{kind}PixelData" in source for kind in _KINDS):
        raise Failure(f"{file.name} is cut off, or is not a DICOM image")
    if "TransferSyntaxUID" not in source.file_meta:
        source.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    try:
        stored = _decode(source)
    except (ValueError, RuntimeError) as error:
        raise Failure(f"{file.name} is cut off, or cannot be decoded: {error}") from error
    source.pop("PixelData", None)
    if "MOSAIC" in (source.get("ImageType") or ()):
        return _tiles_of(source, file.name, stored)
    return [Frame(source, file.name, index, pixels) for index, pixels in enumerate(stored)]
