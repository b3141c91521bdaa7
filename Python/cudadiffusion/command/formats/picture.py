"""PNG, JPEG and other pictures, through Pillow."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageOps

from ..failures import Failure, utf8_path
from ..image import Image
from . import warn_of_loss

PIL.Image.MAX_IMAGE_PIXELS = None  # the user's own file may be as large as it likes
_BMP_BITS = 28  # the place of the count of bits a pixel
_JPEG_QUALITY = 95
_NETPBM = (".pgm", ".ppm", ".pnm")


def _has_deep_channels(source: Any) -> bool:
    """Pillow would keep 8 bits of each; SimpleITK keeps them all."""
    return bool(source.mode.startswith("RGB") and ";16B" in str(source.tile[0][3]))


def _has_wide_bits(source: Any) -> bool:
    """Pillow takes any BMP whose palette is black and white to have one bit a pixel."""
    if source.format != "BMP" or source.mode != "1":
        return False
    source.fp.seek(_BMP_BITS)
    return source.fp.read(1) in (b"\4", b"\10")


def _read_netpbm(source: Any) -> tuple[Any, int]:
    """The values and their limit. Pillow would stretch them, and keep 8 bits of a colour."""
    decoder, _, start, arguments = source.tile[0]
    limit = arguments[-1] if decoder != "raw" else 65535 if source.mode == "I" else 255
    kind = np.dtype("u1" if limit < 256 else "u2")
    shape = *source.size[::-1], len(source.getbands())
    source.fp.seek(start)
    data, count = source.fp.read(), np.prod(shape)
    if decoder == "ppm_plain":
        values = np.array(re.sub(rb"#.*", b"", data).split(), int)
    else:
        values = np.frombuffer(data, kind.newbyteorder(">"), len(data) // kind.itemsize)
    if len(values) < count:
        raise Failure("it is cut off")
    return values[:count].astype(kind).reshape(shape), limit


def _has_stray_byte(source: Any) -> bool:
    """One byte ends a binary PGM's header, so the second of a CRLF would pass for a pixel."""
    if source.format != "PPM" or source.tile[0][0] == "ppm_plain":
        return False
    source.fp.seek(source.tile[0][2] - 1)
    return bool(source.fp.read(2) == b"\r\n")


def _palette_of(source: Any) -> Any:
    """With alpha if any of its colours has one."""
    every = source.crop((0, 0, 256, 1))
    every.frombytes(bytes(range(256)))
    return np.asarray(every.convert("RGBA" if "transparency" in source.info else "RGB"))[0]


def _decode(source: Any) -> tuple[Any, float | None]:
    """The values, and a grey that stands for transparent if no channel does."""
    key = source.info.get("transparency")
    if source.mode == "P":
        return np.asarray(source), None
    if source.mode.startswith(("I", "F")):
        return np.asarray(source).astype("f4" if source.mode == "F" else "u2"), key
    is_grey = source.mode in ("1", "L", "LA")
    has_alpha = key is not None or source.mode.endswith("A")
    return np.asarray(source.convert(("L" if is_grey else "RGB") + "A" * has_alpha)), None


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    with PIL.Image.open(file) as source:
        if getattr(source, "is_animated", False) and source.format != "MPO":
            raise Failure("it is an animation; save its frames as files")
        if _has_stray_byte(source):
            raise Failure("its header ends in CRLF; write it in binary mode, with LF")
        upright, no_data = source, None
        if source.format == "PPM" and source.mode in ("L", "I", "RGB"):
            values, source.info["maxval"] = _read_netpbm(source)
        elif _has_deep_channels(source):
            import SimpleITK

            source.load()  # which fails if it is cut off
            deep = SimpleITK.ReadImage(utf8_path(file), imageIO="PNGImageIO")
            values = SimpleITK.GetArrayFromImage(deep)
        elif _has_wide_bits(source):
            import SimpleITK

            colours = SimpleITK.ReadImage(utf8_path(file), imageIO="BMPImageIO")
            values = SimpleITK.GetArrayFromImage(colours)[..., 0]
        else:
            upright = PIL.ImageOps.exif_transpose(source)
            values, no_data = _decode(upright)
        keys = {"dpi", "exif", "maxval"} | ({"icc_profile"} if source.mode != "CMYK" else set())
        kept = {key: upright.info[key] for key in keys if upright.info.get(key)}
        image = Image(values.reshape(1, 1, *values.shape[:2], -1), f"{source.format}Image")
        image.palette = _palette_of(upright) if source.mode == "P" else None
    channels, image.no_data = image.values.shape[-1], no_data
    image.is_colour, image.has_alpha = channels >= 3, channels in (2, 4)
    image.rows_from_top, image.header = True, ("picture", kept)
    image.extras = "colour profile" * ("icc_profile" in kept)
    return [image]


def check_pixels(image: Image, file: Path) -> None:
    kind, channels = image.values.dtype.name, image.values.shape[-1]
    if kind != "uint8" and (kind != "uint16" or file.suffix.lower() not in (".png", *_NETPBM)):
        raise Failure(f"{file.name} cannot hold {kind}; .tiff can")
    if image.are_labels and file.suffix.lower() in (".jpg", ".jpeg"):
        raise Failure(f"{file.name} would blur the labels; .png keeps them")
    if channels > 4:
        raise Failure(f"{file.name} cannot hold {channels} channels; .tiff can")


def _write_netpbm(values: Any, file: Path, limit: int | None) -> None:
    rows, columns, channels = values.shape
    limit = max(limit or np.iinfo(values.dtype).max, values.max())
    header = f"P{5 if channels == 1 else 6}\n{columns} {rows}\n{limit}\n"
    file.write_bytes(header.encode() + values.astype("u1" if limit < 256 else ">u2").tobytes())


def write(image: Image, file: Path) -> None:
    values = image.values[0, 0, :: -1 if image.rows_from_top is False else 1]
    channels = values.shape[-1]
    if channels in (2, 4) and file.suffix != ".png":
        warn_of_loss(f"{file.suffix} output", "transparency")
        values = values[..., :-1]
    kept = image.header_for("picture") or {}
    if image.header[0] == "picture" and image.no_data is not None:
        warn_of_loss("picture output", "transparency")
    has_palette = image.palette is not None and file.suffix not in _NETPBM
    has_palette = has_palette and values.dtype == np.uint8 and channels == 1
    if image.palette is not None and not has_palette:
        warn_of_loss(f"{file.suffix} output", "palette")
    if file.suffix in _NETPBM:
        _write_netpbm(values, file, kept.get("maxval"))
    elif values.dtype == np.uint16 and channels > 1:
        import SimpleITK

        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(values, isVector=True), str(file))
    else:
        picture = PIL.Image.fromarray(values[..., 0] if values.shape[-1] == 1 else values)
        if has_palette:
            picture.putpalette(image.palette.tobytes(), "RGBA"[: image.palette.shape[1]])
        picture.save(file, quality=_JPEG_QUALITY, **kept)
