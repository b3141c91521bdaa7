"""TIFF in its plain, ImageJ, OME and GeoTIFF kinds, through tifffile."""

from __future__ import annotations

import contextlib
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from ..failures import Failure
from ..image import METRES, Image, unit_named
from . import warn_of_loss

_SCALE, _TIE_POINT, _TRANSFORM, _NO_DATA = 33550, 33922, 34264, 42113
_GEO_TAGS = (_SCALE, _TIE_POINT, _TRANSFORM, 34735, 34736, 34737)
_MILLIMETRES = {tifffile.RESUNIT.INCH: 25.4, tifffile.RESUNIT.CENTIMETER: 10}
_OME_UNITS = {"um": "µm", "angstrom": "Å", "inch": "in", None: "pixel"}
_IMAGEJ_TYPES = ("uint8", "uint16", "float32")
_IMAGEJ_NOTES = ("finterval", "tunit", "fps", "mode", "Labels", "LUTs", "Info")


@dataclass
class _Header:
    kind: str  # "plain", "imagej" or "ome"
    notes: dict[str, Any] = field(default_factory=dict)  # of ImageJ or OME
    arguments: dict[str, Any] = field(default_factory=dict)  # of imwrite, for a plain file
    geo_tags: list[tuple[Any, ...]] = field(default_factory=list)


# ---- Reading ----


class _Refuser(logging.Handler):
    """tifffile logs that pages are missing, and goes on with zeros or with fewer."""

    def emit(self, record: logging.LogRecord) -> None:
        self.faults += [record.getMessage()] * ("tag" not in record.getMessage().lower())

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.faults: list[str] = []


def _arrange(values: Any, axes: str) -> Any:
    """Pages that the file does not explain are slices."""
    for letter in "IQ":
        axes = axes.replace(letter, "Z", "Z" not in axes)
    if set(axes) - set("TZYXCS") or len(set(axes)) < len(axes):
        raise Failure(f"its axes are {axes} {values.shape}; only T, Z, Y, X and C are known")
    missing = [letter for letter in "TZYXCS" if letter not in axes]
    values = values.reshape(values.shape + (1,) * len(missing))
    values = values.transpose([[*axes, *missing].index(letter) for letter in "TZYXCS"])
    return values.reshape(*values.shape[:4], -1)


def _place_by_ome(image: Image, source: Any, number: int) -> _Header:
    images = tifffile.xml2dict(source.ome_metadata)["OME"]["Image"]
    pixels = (images[number] if isinstance(images, list) else images)["Pixels"]
    sizes = [pixels.get(f"PhysicalSize{axis}") for axis in "XYZ"]
    units = [unit_named(pixels.get(f"PhysicalSize{axis}Unit", "µm")) for axis in "XYZ"]
    if sizes[0]:
        scales = [METRES.get(unit or "", 1) / METRES.get(units[0] or "", 1) for unit in units]
        image.spacing = [size * scale if size else sizes[0] for size, scale in zip(sizes, scales)]
        image.unit = units[0]
    notes = {key: pixels[key] for key in ("TimeIncrement", "TimeIncrementUnit") if key in pixels}
    channels = pixels.get("Channel", [])
    names = [c.get("Name") for c in (channels if isinstance(channels, list) else [channels])]
    return _Header("ome", notes | ({"Channel": {"Name": names}} if names and all(names) else {}))


def _place_by_imagej(image: Image, notes: dict[str, Any], page: Any) -> _Header:
    image.unit = unit_named(notes.get("unit"))
    scale = METRES.get(unit_named(notes.get("zunit")) or "", 0) / METRES.get(image.unit or "", 1)
    depth = abs(notes.get("spacing", 1)) * (scale or 1)
    image.spacing = [*(1 / (density or 1) for density in page.resolution), depth]
    corner = [notes.get(f"{axis}origin", 0) for axis in "xyz"]
    image.origin = -np.multiply(corner, image.spacing)
    return _Header("imagej", {key: notes[key] for key in _IMAGEJ_NOTES if key in notes})


def _place_on_earth(image: Image, source: Any, page: Any) -> None:
    if (matrix := page.tags.valueof(_TRANSFORM)) is None:
        x, y = page.tags.valueof(_SCALE, (1, 1))[:2]
        column, row, _, east, north, _ = page.tags.valueof(_TIE_POINT, (0,) * 6)[:6]
        matrix = (x, 0, 0, east - column * x, 0, -y, 0, north + row * y)
    steps, corner = np.reshape(matrix[:8], (2, 4))[:, :2], np.array(matrix[3:8:4])
    keys, lengths = source.geotiff_metadata or {}, np.linalg.norm(steps, axis=0)
    is_area = keys.get("GTRasterTypeGeoKey", 1) == 1
    image.spacing, image.origin = (*lengths, 1), (*corner + is_area * steps.sum(axis=1) / 2, 0)
    image.direction[:2, :2], image.extras = steps / lengths, "map projection"
    image.unit = "degrees" if keys.get("GTModelTypeGeoKey") == 2 else None
    image.unit = "m" if keys.get("ProjLinearUnitsGeoKey") == 9001 else image.unit


def _place_by_tags(image: Image, source: Any, page: Any) -> _Header:
    """A plain file tells no distance between its pages, so the voxels are taken as cubes."""
    tags = [page.tags[code] for code in _GEO_TAGS if code in page.tags]
    header = _Header("plain", geo_tags=[(t.code, t.dtype, t.count, t.value, True) for t in tags])
    if all(page.resolution):
        header.arguments = {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
        x, y = (_MILLIMETRES.get(page.resolutionunit, 1) / density for density in page.resolution)
        if "XResolution" in page.tags and page.resolution != (1, 1):
            image.spacing = x, y, x
            image.unit = "mm" if page.resolutionunit in _MILLIMETRES else None
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        header.arguments["photometric"], image.extras = "miniswhite", "mark that 0 is white"
    if tags:
        _place_on_earth(image, source, page)
    return header


def _to_image(source: Any, number: int, values: Any, axes: str) -> Image:
    page = source.series[number].keyframe
    is_palette = page.photometric == tifffile.PHOTOMETRIC.PALETTE and not source.is_imagej
    if is_palette:
        colours = page.colormap >> (8 if page.colormap.max() > 255 else 0)
        values, axes = colours.T.astype("u1")[values.astype(int)], axes + "S"
    image = Image(_arrange(values, axes), "Tiff Scalars")
    is_rgb = page.photometric in (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.YCBCR)
    image.is_colour = (is_palette or is_rgb) and image.values.shape[-1] in (3, 4)
    image.has_alpha = tuple(page.extrasamples) in ((1,), (2,)) and "C" not in axes
    if _NO_DATA in page.tags:
        image.no_data = float(page.tags.valueof(_NO_DATA).replace(",", "."))
    if source.is_ome:
        header = _place_by_ome(image, source, number)
    elif source.is_imagej:
        header = _place_by_imagej(image, source.imagej_metadata, page)
    else:
        header = _place_by_tags(image, source, page)
    image.header = "TIFF", header
    return image


def _read_all(source: Any) -> list[Image]:
    series = {n: its for n, its in enumerate(source.series) if not its.keyframe.subfiletype & 5}
    if source.is_ome or len(series) == 1:
        return [_to_image(source, n, its.asarray(), its.axes) for n, its in series.items()]
    kinds = {f"{its.shape} {its.dtype}" for its in series.values()}
    if len(kinds) != 1:
        raise Failure("its slices differ: " + (", ".join(sorted(kinds)) or "it has none"))
    first = min(series)  # of pages that were written one at a time
    values = np.stack([its.asarray() for its in series.values()])
    return [_to_image(source, first, values, "Q" + series[first].axes)]


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    with contextlib.ExitStack() as stack:
        refuser, log = _Refuser(), logging.getLogger("tifffile")
        log.addHandler(refuser)
        stack.callback(log.removeHandler, refuser)
        try:
            return _read_all(stack.enter_context(tifffile.TiffFile(file)))
        finally:
            if refuser.faults:
                raise Failure(f"it is cut off or damaged: {refuser.faults[0]}")


# ---- Writing ----


def _choose_kind(image: Image, header: _Header | None, file: Path) -> str:
    """The kind that was read, or else the plainest that holds the image."""
    _, slices, _, _, channels = image.values.shape
    kind = header.kind if header else "imagej"
    if not header and slices == 1 and np.all(np.array(image.spacing) == 1):
        kind = "plain"
    if ".ome." in file.name:
        kind = "ome"
    is_rgb = image.values.dtype == np.uint8 and channels == 3
    suits_imagej = image.values.dtype.name in _IMAGEJ_TYPES and (is_rgb or not image.is_colour)
    kind = "ome" if kind == "imagej" and (image.has_alpha or not suits_imagej) else kind
    if kind == "ome" and image.values.dtype.name in ("int64", "uint64", "float16", "bool"):
        warn_of_loss(f"TIFF output of {image.values.dtype.name}", "spacing")
        return "plain"
    return kind


def _describe(image: Image, kind: str, header: _Header | None) -> dict[str, Any]:
    """The arguments of imwrite that place the image."""
    notes = header.notes if header and header.kind == kind else {}
    if kind == "plain":
        return {"metadata": None, **(header.arguments if header else {})}
    if kind == "ome":
        unit = _OME_UNITS.get(image.unit, image.unit if image.unit in METRES else "pixel")
        for axis, size in zip("XYZ", image.spacing):
            notes |= {f"PhysicalSize{axis}": float(size), f"PhysicalSize{axis}Unit": unit}
        return {"ome": True, "metadata": notes}
    notes |= {"spacing": float(image.spacing[2])}
    notes |= {"unit": image.unit.encode("unicode_escape").decode()} if image.unit else {}
    for axis, corner in zip("xyz", -np.divide(image.origin, image.spacing)):
        notes |= {f"{axis}origin": float(corner)} if corner else {}
    return {"imagej": True, "metadata": notes, "resolution": tuple(np.divide(1, image.spacing[:2]))}


def write(image: Image, file: Path) -> None:
    header, channels = image.header_for("TIFF"), image.values.shape[-1]
    if not header and image.values.dtype == np.uint8 and channels in (3, 4):
        image.is_colour = True
    kind = _choose_kind(image, header, file)
    if np.any(image.origin) and kind != "imagej" and not (header and header.geo_tags):
        warn_of_loss("TIFF output", "origin")
    arguments: dict[str, Any] = {"photometric": "rgb" if image.is_colour else "minisblack"}
    arguments |= _describe(image, kind, header)
    if channels > 1 and (kind == "plain" or image.is_colour or image.has_alpha):
        values, axes = image.values, "TZYXS"
        extras = ["unspecified"] * (channels - (3 if image.is_colour else 1) - image.has_alpha)
        arguments |= {"planarconfig": "contig"}
        arguments |= {"extrasamples": extras + ["unassalpha"] * image.has_alpha}
    else:
        values, axes = np.moveaxis(image.values, 4, 2), "TZCYX"
    if kind != "plain":
        arguments["metadata"] = {**arguments["metadata"], "axes": axes}
    tags = list(header.geo_tags if header else [])
    tags += [(_NO_DATA, "s", 0, f"{image.no_data:.17g}", True)] if image.no_data is not None else []
    tifffile.imwrite(file, values, extratags=tags, **arguments)
