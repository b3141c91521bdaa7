"""Samples with no header, x fastest. Options tell their shape, type and byte order."""

from __future__ import annotations

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ..failures import Failure
from ..image import Image
from ..layout import Layout


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    if not options.get("raw_shape"):
        raise Failure("raw values do not tell their size; pass --raw-shape and --raw-type")
    sizes, order = options["raw_shape"], options.get("raw_byte_order", "little")
    kind = np.dtype(options["raw_type"]).newbyteorder(order)
    if (found := file.stat().st_size) != (wanted := math.prod(sizes) * kind.itemsize):
        samples = f"{' x '.join(map(str, sizes))} {kind.name}"
        raise Failure(f"it has {found} bytes, and {samples} would have {wanted}")
    stored = np.fromfile(file, kind).reshape(sizes[::-1])
    values = Layout.of(stored, "tzyx"[-len(sizes) :]).arranged(stored)
    return [Image(values, "ImageFile", header=("raw", order))]


def write(image: Image, file: Path) -> None:
    order, kind = image.header_for("raw") or "little", image.values.dtype
    image.values.astype(kind.newbyteorder(order), copy=False).tofile(file)
    sizes = " ".join(map(str, image.values.shape[3::-1])).removesuffix(" 1")
    options = f"--raw-shape {sizes} --raw-type {kind.name} --raw-byte-order {order}"
    warnings.warn(f"The raw output has no header; read it with {options}.", stacklevel=1)
