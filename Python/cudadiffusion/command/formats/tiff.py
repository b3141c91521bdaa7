"""TIFF in its plain, ImageJ, OME and GeoTIFF kinds, through tifffile."""

from __future__ import annotations

import logging.handlers
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from ..failures import Failure
from ..image import METRES, Image, in_one_unit
from ..layout import AXES, Layout, is_picture
from . import warn_of_loss

_SCALE, _TIE_POINT, _TRANSFORM, _NO_DATA = 33550, 33922, 34264, 42113
_ORIENTATION, _GDAL_NOTES, _RPC = 274, 42112, 50844
_GEO_TAGS = (_SCALE, _TIE_POINT, _TRANSFORM, 34735, 34736, 34737, _RPC)
_MILLIMETRES = {tifffile.RESUNIT.INCH: 25.4, tifffile.RESUNIT.CENTIMETER: 10}
_OME_UNITS = {"um": "µm", "angstrom": "Å", "inch": "in", None: "pixel"}
_IMAGEJ_TYPES = ("uint8", "uint16", "float32")
_IMAGEJ_NOTES = ("finterval", "tunit", "fps", "mode", "Labels", "LUTs", "Ranges", "Info")
_OME_CHANNEL_NOTES = ("Name", "Color", "Fluor", "EmissionWavelength", "ExcitationWavelength")


@dataclass
class _Header:
    kind: str  # "plain", "imagej" or "ome"
    notes: dict[str, Any] = field(default_factory=dict)  # of ImageJ or OME
    arguments: dict[str, Any] = field(default_factory=dict)  # of imwrite, for a plain file
    tags: list[tuple[Any, ...]] = field(default_factory=list)
    axes: str = ""  # as tifffile names them, if the file tells more than its pages do
    layout: Any = None  # of those
    samples: int = 1  # of a pixel, in a page
    is_planar: bool = False
    lacks_depth: bool = False
    alpha: int = -1  # the place of that channel
    colours: Any = None  # by which a microscope's counts are shown, as in `Image.palette`


# ---- Reading ----


def _known_axes(values: Any, axes: str) -> str:
    """Pages that the file does not explain are slices."""
    known = axes.replace("I", "Z").replace("Q", "Z")
    if set(known) - set("TZYXCS") or len(set(known)) < len(known):
        raise Failure(
            f"its axes are {axes} {values.shape}; save it with each named T, Z, Y, X or C, or as "
            ".npy, which takes --axis-order"
        )
    return known


def _place_by_ome(image: Image, source: Any, number: int) -> _Header:
    images = tifffile.xml2dict(source.ome_metadata)["OME"]["Image"]
    pixels = (images[number] if isinstance(images, list) else images)["Pixels"]
    sizes = [pixels.get(f"PhysicalSize{axis}") for axis in "XYZ"]
    if sizes[0]:
        image.unit, scales = in_one_unit([pixels.get(f"PhysicalSize{a}Unit", "µm") for a in "XYZ"])
        image.spacing = [size * scale if size else sizes[0] for size, scale in zip(sizes, scales)]
    notes = {key: pixels[key] for key in ("TimeIncrement", "TimeIncrementUnit") if key in pixels}
    channels = pixels.get("Channel", [])
    channels = channels if isinstance(channels, list) else [channels]
    shared = (key for key in _OME_CHANNEL_NOTES if channels and all(key in c for c in channels))
    notes["Channel"] = {key: [channel[key] for channel in channels] for key in shared}
    return _Header("ome", notes, lacks_depth=not sizes[2])


def _place_by_imagej(image: Image, notes: dict[str, Any], page: Any) -> _Header:
    image.unit, scales = in_one_unit([str(notes.get(f"{a}unit", "")) for a in ("", "y", "z")])
    sizes = *(1 / (density or 1) for density in page.resolution), abs(notes.get("spacing", 1))
    image.spacing = sizes * scales
    corner = [notes.get(f"{axis}origin", 0) for axis in "xyz"]
    image.origin = -np.multiply(corner, image.spacing)
    return _Header("imagej", {key: notes[key] for key in _IMAGEJ_NOTES if key in notes})


def _place_on_earth(image: Image, source: Any, page: Any) -> None:
    image.is_on_earth, image.extras = True, "map projection"
    if _TRANSFORM not in page.tags and _SCALE not in page.tags:  # control points make no grid
        image.extras = "control points or RPC"
        return
    if (matrix := page.tags.valueof(_TRANSFORM)) is None:
        x, y = page.tags.valueof(_SCALE)[:2]
        column, row, _, east, north, _ = np.ravel(page.tags.valueof(_TIE_POINT, (0,) * 6))[:6]
        matrix = (x, 0, 0, east - column * x, 0, -y, 0, north + row * y)
    steps, corner = np.reshape(matrix[:8], (2, 4))[:, :2], np.array(matrix[3:8:4])
    keys = source.geotiff_metadata or {}
    is_area = keys.get("GTRasterTypeGeoKey", 1) == 1
    image.place(np.vstack([steps, (0, 0)]), (*corner + is_area * steps.sum(axis=1) / 2, 0))
    image.unit = "degrees" if keys.get("GTModelTypeGeoKey") == 2 else None
    image.unit = "m" if keys.get("ProjLinearUnitsGeoKey") == 9001 else image.unit


def _place_by_tags(image: Image, source: Any, page: Any) -> _Header:
    """A plain file tells no distance between its pages, so the voxels are taken as cubes."""
    tags = [page.tags[code] for code in (*_GEO_TAGS, _ORIENTATION) if code in page.tags]
    header = _Header("plain", tags=[(t.code, t.dtype, t.count, t.value, True) for t in tags])
    if all(page.resolution):
        header.arguments = {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
        x, y = (_MILLIMETRES.get(page.resolutionunit, 1) / density for density in page.resolution)
        if "XResolution" in page.tags and page.resolution != (1, 1):
            image.spacing = x, y, x
            image.unit = "mm" if page.resolutionunit in _MILLIMETRES else None
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        header.arguments["photometric"], image.extras = "miniswhite", "mark that 0 is white"
    if page.tags.valueof(_ORIENTATION, 1) != 1:
        image.extras = "orientation"
    if any(code in page.tags for code in _GEO_TAGS):
        _place_on_earth(image, source, page)
    return header


def _gdal_notes(page: Any, role: str) -> dict[int, str]:
    """By channel."""
    items = ElementTree.fromstring(page.tags.valueof(_GDAL_NOTES, "<none/>"))
    return {int(i.get("sample", 0)): i.text or "" for i in items if i.get("role") == role}


def _packing(source: Any, page: Any, channels: int) -> Any:
    """The scale and the offset of each channel, as GDAL or ImageJ declares them."""
    packing = {"scale": np.ones(channels), "offset": np.zeros(channels)}
    for role, numbers in packing.items():
        for channel, text in _gdal_notes(page, role).items():
            numbers[channel] = float(text)
    notes = source.imagej_metadata or {}
    if notes.get("cf", 0) != 0:
        raise Failure("ImageJ has calibrated it with a curve; save it there as 32-bit")
    return (notes["c1"], notes["c0"]) if "cf" in notes else tuple(packing.values())


def _values_of(source: Any, series: Any) -> Any:
    """tifffile turns YCbCr into RGB only in JPEG. Pillow has libtiff, which does so in all."""
    page = series.keyframe
    if page.photometric != tifffile.PHOTOMETRIC.YCBCR or (
        page.compression == 7 and page.planarconfig == 1
    ):
        return series.asarray()
    from PIL import ImageSequence, TiffImagePlugin

    TiffImagePlugin.READ_LIBTIFF = True
    with TiffImagePlugin.TiffImageFile(source.filehandle.path) as picture:
        pages = ImageSequence.Iterator(picture)
        values = np.array([np.asarray(pages[its.index]) for its in series.pages])
    return (np.moveaxis(values, -1, 1) if page.planarconfig == 2 else values).reshape(series.shape)


def _full_scale(values: Any) -> float:
    return float(np.iinfo(values.dtype).max) if values.dtype.kind in "iu" else 1


def _take_alpha(image: Image, page: Any) -> int:
    """Makes it the last channel, and the others independent of it. Returns where it was."""
    first = page.samplesperpixel - len(page.extrasamples)
    kinds = {first + n: kind for n, kind in enumerate(page.extrasamples) if kind}
    named = [n for n, text in _gdal_notes(page, "colorinterp").items() if text.lower() == "alpha"]
    if not (kinds or named) or not 1 < page.samplesperpixel == image.values.shape[-1]:
        return -1
    channel, image.has_alpha = [*kinds, *named][0], True
    values, alpha = np.delete(image.values, channel, -1), image.values[..., channel, None]
    if kinds.get(channel) == tifffile.EXTRASAMPLE.ASSOCALPHA:
        full = _full_scale(values)
        straight = values * (full / np.where(alpha > 0, alpha, full))
        values = straight if full == 1 else np.rint(straight.clip(max=full))
    image.values = np.concatenate([values.astype(alpha.dtype), alpha], -1)
    return channel


def _take_colours(image: Image, source: Any, page: Any) -> None:
    """A microscope's colour map only shows its counts."""
    kinds, values = tifffile.PHOTOMETRIC, image.values
    if page.photometric > kinds.YCBCR:
        raise Failure(f"its colours are {kinds(page.photometric).name}; save it as RGB")
    is_measured = source.is_ome or source.is_imagej or source.is_lsm or source.is_stk
    if page.photometric == kinds.PALETTE and values.dtype.kind != "f":
        colours = (page.colormap >> (8 if page.colormap.max() > 255 else 0)).T.astype("u1")
        image.header[1].colours, image.palette = colours, None if is_measured else colours
        image.values = values.view("u1") if values.dtype == bool else values
    if page.photometric == kinds.SEPARATED:
        white = _full_scale(values)
        colours = (white - values[..., :3]) * (1 - values[..., 3:4] / white)
        colours = (colours if white == 1 else np.rint(colours)).astype(values.dtype)
        image.values = np.concatenate([colours, values[..., -1:]][: 1 + image.has_alpha], -1)
    is_rgb = page.photometric in (kinds.RGB, kinds.YCBCR, kinds.SEPARATED)
    image.is_colour = is_rgb and image.values.shape[-1] in (3, 4)


def _apply_mask(image: Image, inside: Any) -> None:
    """Indices cannot be NaN, so they get an alpha."""
    if image.palette is None:
        image.hide(~inside)
    else:
        image.values = np.concatenate([image.values[..., :1], inside * np.uint8(255)], -1)
        image.has_alpha = True


def _to_image(source: Any, number: int, values: Any, axes: str, options: dict[str, Any]) -> Image:
    page, known = source.series[number].keyframe, _known_axes(values, axes)
    layout = Layout.of(values, known.replace("S", "C").lower())
    image = Image(layout.arranged(values), "Tiff Scalars")
    if _NO_DATA in page.tags:
        image.no_data = float(page.tags.valueof(_NO_DATA).replace(",", "."))
    if source.is_ome:
        header = _place_by_ome(image, source, number)
    elif source.is_imagej:
        header = _place_by_imagej(image, source.imagej_metadata, page)
    else:
        header = _place_by_tags(image, source, page)
        if axes.lstrip("IQ") not in ("YX", "YXS", "SYX"):
            header.axes, header.layout = known, layout
            header.samples, header.is_planar = page.samplesperpixel, page.planarconfig == 2
    image.header = "TIFF", header
    slope, offset = _packing(source, page, image.values.shape[-1])
    image.unpack(slope, offset, options)
    header.alpha = _take_alpha(image, page)
    _take_colours(image, source, page)
    for other in source.pages if len(source.series) > 1 else ():
        is_mask = other.keyframe.subfiletype == tifffile.FILETYPE.MASK
        if is_mask and other.shape == image.values.shape[2:4]:
            _apply_mask(image, other.asarray()[None, None, ..., None] != 0)
    return image


def _read_all(source: Any, options: dict[str, Any]) -> list[Image]:
    series = {n: its for n, its in enumerate(source.series) if not its.keyframe.subfiletype & 5}
    if source.is_ome or len(series) == 1:
        return [
            _to_image(source, n, _values_of(source, its), its.axes, options)
            for n, its in series.items()
        ]
    kinds = {f"{its.shape} {its.dtype}" for its in series.values()}
    if len(kinds) != 1:
        raise Failure("its slices differ: " + (", ".join(sorted(kinds)) or "it has none"))
    first = min(series)  # of pages that were written one at a time
    values = np.stack([_values_of(source, its) for its in series.values()])
    return [_to_image(source, first, values, "Q" + series[first].axes, options)]


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    """tifffile logs that pages are missing, and goes on with zeros or with fewer."""
    log, logged = logging.getLogger("tifffile"), logging.handlers.BufferingHandler(sys.maxsize)
    logged.setLevel(logging.WARNING)
    log.addHandler(logged)
    try:
        with tifffile.TiffFile(file) as source:
            return _read_all(source, options)
    finally:
        log.removeHandler(logged)
        for record in logged.buffer:
            if "tag" not in record.getMessage().lower():
                raise Failure(f"it is cut off or damaged: {record.getMessage()}")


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
    before = header.notes if header else {}
    notes = before if header and header.kind == kind else {}
    if kind == "plain":
        return {"metadata": None, **(header.arguments if header else {})}
    if kind == "ome":
        unit = _OME_UNITS.get(image.unit, image.unit if image.unit in METRES else "pixel")
        if "finterval" in before and before.get("tunit", "sec") in ("s", "sec"):
            notes["TimeIncrement"] = before["finterval"]
        for axis, size in zip("XY" if header and header.lacks_depth else "XYZ", image.spacing):
            notes |= {f"PhysicalSize{axis}": float(size), f"PhysicalSize{axis}Unit": unit}
        return {"ome": True, "metadata": notes}
    notes |= {"spacing": float(image.spacing[2])}
    notes |= {"unit": image.unit.encode("unicode_escape").decode()} if image.unit else {}
    for axis, corner in zip("xyz", -np.divide(image.origin, image.spacing)):
        notes |= {f"{axis}origin": float(corner)} if corner else {}
    return {"imagej": True, "metadata": notes, "resolution": tuple(np.divide(1, image.spacing[:2]))}


def _colour_map(palette: Any, values: Any) -> dict[str, Any]:
    """The arguments of imwrite, which wants a colour for each value of the type."""
    if values.shape[-1] > 1 or values.dtype.name not in ("uint8", "uint16"):
        warn_of_loss("TIFF output", "palette")
        return {}
    colours = np.zeros((3, 256**values.itemsize), "u2")
    colours[:, : len(palette)] = palette[:, :3].T * np.uint16(257)
    return {"photometric": "palette", "colormap": colours}


def _fits(layout: Layout | None, image: Image) -> bool:
    """Stacking slices, or looking up colours, changes the shape."""
    return layout is not None and (*map(layout.samples, AXES),) == image.values.shape


def write(image: Image, file: Path) -> None:
    header, channels = image.header_for("TIFF"), image.values.shape[-1]
    image.is_colour |= not header and is_picture(image.values)
    kind = _choose_kind(image, header, file)
    if np.any(image.origin) and kind != "imagej" and not (header and image.is_on_earth):
        warn_of_loss("TIFF output", "origin")
    arguments: dict[str, Any] = {"photometric": "rgb" if image.is_colour else "minisblack"}
    arguments |= _describe(image, kind, header)
    palette = header.colours if header else image.palette
    if image.are_labels and palette is not None:
        arguments |= _colour_map(palette, image.values)
    as_read = header if header and kind == "plain" and _fits(header.layout, image) else None
    values, axes, samples = image.values, "TZYXS", as_read.samples if as_read else channels
    if samples > 1 and (kind == "plain" or image.is_colour or image.has_alpha):
        first = 3 if image.is_colour else 1
        extras = ["unspecified"] * (samples - first - image.has_alpha)
        if image.has_alpha:
            place = header.alpha if header and first <= header.alpha < channels else channels - 1
            values = np.insert(values[..., :-1], place, values[..., -1], axis=-1)
            extras.insert(place - first, "unassalpha")
        order = "separate" if as_read and as_read.is_planar else "contig"
        arguments |= {"planarconfig": order, "extrasamples": extras}
    elif not as_read:
        values, axes = np.moveaxis(values, 4, 2), "TZCYX"
    if as_read:
        values, axes = as_read.layout.stored(values), as_read.axes
    if kind != "plain" or as_read or len(image.values) > 1:
        arguments["metadata"] = {**(arguments["metadata"] or {}), "axes": axes}
    tags = list(header.tags if header else [])
    tags += [(_NO_DATA, "s", 0, f"{image.no_data:.17g}", True)] if image.no_data is not None else []
    tifffile.imwrite(file, values, extratags=tags, **arguments)
    if image.is_on_earth and image.has_alpha and values.dtype not in (np.uint8, np.uint16):
        inside = image.values[0, 0, ..., -1] > 0  # GDAL heeds an alpha of no other type
        tifffile.imwrite(
            file, inside, append=True, metadata=None, subfiletype=tifffile.FILETYPE.MASK
        )
