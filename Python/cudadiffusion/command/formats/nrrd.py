"""NRRD, through SimpleITK. That passes over units, time and the frame of diffusion MRI's gradients,
so those lines of the header are read and written here."""

from __future__ import annotations

import dataclasses
import re
from pathlib import Path
from typing import Any

import numpy as np

from ..failures import Failure
from ..image import Image, unit_named
from . import itk

_TO_ITK = {"right-anterior-superior": (-1, -1, 1), "left-anterior-superior": (1, -1, 1)}
_TO_ITK |= {"ras": (-1, -1, 1), "las": (1, -1, 1)}


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    fields = itk.header_fields(file, end="\n\n")
    kinds = fields.get("kinds", "").lower().split()
    if any("symmetric-matrix" in kind for kind in kinds):
        raise Failure(
            "SimpleITK cannot read its kind of tensor; store it as a 3D-matrix or a vector"
        )
    try:
        image = itk.read(file, "NrrdImageIO", "NRRD")
    except RuntimeError as error:  # which lists every function on the way to the cause
        cause = str(error).rpartition("_nrrdRead: ")[2]
        raise Failure(re.sub(r"\s*\[nrrd\] \w+:", ":", cause)) from error
    image.name, lines = "ImageFile", image.header[1].lines
    if units := re.findall(r'"([^"]+)"', fields.get("space units", fields.get("units", ""))):
        image.unit = unit_named(units[0])
    axes = [kind for kind in kinds if kind in ("domain", "space", "time")]
    if "time" in axes[:-1]:
        raise Failure("its time axis must come after those of space")
    if "time" in axes and len(axes) < 4:
        image.values = image.values.swapaxes(0, 4 - len(axes))
    if "time" in kinds or "list" in kinds:
        lines["kinds"] = " ".join([kind for kind in kinds if kind not in axes] + axes)
    signs = _TO_ITK.get(fields.get("space", "").lower(), 1)
    image.tensor_axes = np.eye(3) * signs
    if frame := re.findall(r"\(([^)]*)\)", fields.get("measurement frame", "")):
        vectors = np.array([vector.split(",") for vector in frame], float) * signs
        lines["measurement frame"] = " ".join(
            str(tuple(v)).replace(" ", "") for v in vectors.tolist()
        )
        image.tensor_axes, image.extras = vectors.T, "measurement frame"
    return [image]


def write(image: Image, file: Path) -> None:
    header = image.header_for("NRRD")
    if header:  # ITK takes time for an axis of space
        shape = (1, 1, *header.size[::-1])[-4:]
        image = dataclasses.replace(image, values=image.values.reshape(*shape, -1))
    axes = itk.write(image, file, "NRRD", compressed=False)
    lines = dict(header.lines if header else {})
    if image.unit:
        lines["space units"] = " ".join([f'"{image.unit}"'] * axes)
    if lines:
        text, blank, samples = file.read_bytes().partition(b"\n\n")
        text = re.sub(rb"\nkinds:.*", b"", text) if "kinds" in lines else text
        added = "".join(f"\n{key}: {value}" for key, value in lines.items()).encode()
        with file.open("wb") as stream:
            stream.writelines(
                [text.replace(b"\nencoding:", added + b"\nencoding:", 1), blank, samples]
            )
