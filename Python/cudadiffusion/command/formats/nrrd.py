"""NRRD. pynrrd parses its fields and decodes its samples. That library drops all text but ASCII, so
a header is kept, and written, as lines."""

from __future__ import annotations

import io
import itertools
import re
from pathlib import Path
from typing import Any, NamedTuple

import nrrd
import numpy as np

from ..failures import Failure, numbers_in
from ..image import RAS, Image, in_one_unit
from ..layout import Layout, is_picture, lettered
from ..tensors import NRRD_ORDER

_SPACES = dict.fromkeys(("right-anterior-superior", "ras", "rast"), RAS)
_SPACES |= dict.fromkeys(("left-anterior-superior", "las", "last"), np.diag([1.0, -1, 1]))
_ALIASES = {"datafile": "data file", "byteskip": "byte skip", "axismins": "axis mins"}
_ALIASES |= {"axismaxs": "axis maxs", "centers": "centerings"}
_COLOURS = ("rgb-color", "3-color", "rgba-color")
_TYPES = {"float32": "float", "float64": "double"}
# The fields that tell how the samples were stored.
_STALE = r"(?i)(type|endian|encoding|kinds|data ?file|\w+ ?skip|(old ?)?(min|max)|number):(?!=)"


class _Header(NamedTuple):
    lines: list[str]
    layout: Layout


# ---- Reading ----


def _is_node(fields: Any) -> Any:
    """By axis, whether its min and max are the places of samples, and not the ends of cells."""
    return np.array(fields.get("centerings", ["cell"] * fields["dimension"])) == "node"


def _parse(lines: list[str]) -> Any:
    """pynrrd takes only lower case, no blank in a vector, and no note that is named as a field."""
    fields = []
    for key, text in re.findall(r"^([a-zA-Z ]+):(?!=) *(.*)", "\n".join(lines), re.MULTILINE):
        key = _ALIASES.get(key.lower(), key.lower())
        if key in ("spacings", "axis mins", "axis maxs"):
            numbers_in(key, text)
        if not key.endswith(("units", "file")):
            text = re.sub(r"\s+(?=[^(]*\))", "", text.lower())
        fields += [f"{key}: {text}"] * (key != "labels")
    header = nrrd.read_header([lines[0], *fields])
    if missing := {"type", "dimension", "sizes", "encoding"} - header.keys():
        raise Failure(f"it is cut off, or its header lacks {', '.join(sorted(missing))}")
    has_steps = header.keys() & {"spacings", "space directions"}
    if header.keys() >= {"axis mins", "axis maxs"} and not has_steps:
        spans, steps = header["axis maxs"] - header["axis mins"], header["sizes"] - _is_node(header)
        header["spacings"] = np.where(spans == 0, 1, spans / np.maximum(steps, 1))
    return header


def _data_files(text: str, lines: list[str]) -> list[str]:
    """A name, a list that ends the header, or a pattern with a range of numbers."""
    if re.fullmatch(r"LIST( \d+)?", text):
        return list(itertools.takewhile(lambda line: not line.endswith(text), lines[::-1]))[::-1]
    if found := re.fullmatch(r"(.*%\d*d.*?) +(-?\d+) +(-?\d+) +(-?\d+)( +\d+)?", text):
        first, last, step = map(int, found.group(2, 3, 4))
        return [found[1] % number for number in range(first, last + np.sign(step), step)]
    return [text]


def _decode(fields: Any, data: bytes, count: int) -> Any:
    """One of so many equal parts."""
    part = fields | {"dimension": 1, "sizes": np.array([fields["sizes"].prod() // count])}
    if part["encoding"] == "hex":
        part["encoding"], data = "raw", bytes.fromhex("".join(data.decode().split()))
    if part["encoding"].startswith(("gz", "bz")) and part.get("byte skip"):
        part["byte skip"] = -1  # pynrrd would skip bytes before it unpacks, too
    try:
        return nrrd.read_data(part, io.BytesIO(data))
    except (nrrd.NRRDError, ValueError) as error:
        raise Failure(f"it is cut off, or its header does not fit its samples: {error}") from error


def _kinds(fields: Any) -> list[str]:
    """Of the axes, fastest first. An axis that lacks a step which others have is a list, and a
    fourth axis of space is time."""
    kinds = [*fields.get("kinds", ["none"] * fields["dimension"])]
    steps = fields.get("space directions", fields.get("spacings", np.ones(len(kinds))))
    if not len(kinds) == len(steps) == len(fields["sizes"]):
        raise Failure("its sizes, kinds and steps are not one for each axis")
    has_step = [np.isfinite(step).all() for step in steps]
    for axis, kind in enumerate(kinds):
        if kind not in ("domain", "space", "none", "???"):
            continue
        needs_step = kind in ("none", "???") or "space directions" in fields
        if needs_step and any(has_step) and not has_step[axis]:
            kinds[axis] = "list"
        else:
            kinds[axis] = "domain" if kinds[:axis].count("domain") < 3 else "time"
    if "domain" not in kinds:
        raise Failure(f"its kinds are {' '.join(kinds)}, so it has no axis of space")
    return kinds


def _place(image: Image, fields: Any, space: list[int]) -> None:
    name = fields.get("space", "")
    world = _SPACES.get(name.removesuffix("-time"), np.eye(3))
    steps, origin = np.zeros((3, len(space))), np.zeros(3)
    if "space directions" in fields:
        given, units = fields["space directions"][space].T, fields.get("space units", [])
        start = fields.get("space origin", np.zeros(len(given)))
        count = 3 + name.endswith(("time", "st")) if name else fields.get("space dimension")
        if not len(start) == len(given) == (count or len(given)):
            raise Failure('its vectors do not fit its space; write numbers as in "(0.5,0,2)"')
    else:
        unknown = np.full(fields["dimension"], np.nan)
        spacings = np.nan_to_num(fields.get("spacings", unknown)[space], nan=1)
        is_cell = ~_is_node(fields)[space]
        start = np.nan_to_num(fields.get("axis mins", unknown)[space] + is_cell * spacings / 2)
        given, units = np.diag(spacings), [fields["units"][i] for i in space if "units" in fields]
    image.unit, scales = in_one_unit([*units, "", "", ""][:3])
    steps[: len(given)], origin[: len(start)] = given[:3], np.nan_to_num(start[:3])
    image.place(world @ (steps.T * scales).T, world @ (origin * scales))
    frame = fields.get("measurement frame", np.eye(3))
    image.tensor_axes = world @ frame.T if frame.shape == (3, 3) else world


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    with file.open("rb") as stream:
        start = itertools.takewhile(bytes.strip, stream)
        lines = [line.decode(errors="surrogateescape").rstrip() for line in start]
        fields = _parse(lines)
        names = _data_files(fields.pop("data file"), lines) if "data file" in fields else []
        parts = [file.parent.joinpath(name).read_bytes() for name in names] or [stream.read()]
    values = np.concatenate([_decode(fields, part, len(parts)) for part in parts])
    values = values.reshape(fields["sizes"][::-1])
    if is_picture(values) and not fields.keys() & {"kinds", "space directions", "spacings"}:
        colour = "rgb-color" if values.shape[-1] == 3 else "rgba-color"
        fields["kinds"] = [colour, *["domain"] * (values.ndim - 1)]
    kinds = _kinds(fields)
    # 3D Slicer puts segments that overlap into layers, and each of those is an image of labels.
    listed = "t" if any(line.startswith("Segment0_") for line in lines) else "c"
    roles = [{"domain": "s", "time": "t"}.get(kind, listed) for kind in kinds]
    layout = Layout.of(values, lettered(roles[::-1]))
    image = Image(layout.arranged(values), "ImageFile")
    _place(image, fields, [axis for axis, role in enumerate(roles) if role == "s"])
    kind = " ".join(kind for kind, role in zip(kinds, roles) if role == "c")
    image.is_colour, image.has_alpha = kind in _COLOURS, kind == "rgba-color"
    image.tensor_order = NRRD_ORDER if kind.endswith("symmetric-matrix") else None
    image.has_confidence = "masked" in kind
    if "matrix" in kind or "measurement frame" in fields:
        image.extras = "measurement frame" + " and order of its tensors" * ("matrix" in kind)
    kept = [line for line in lines[1:] if not re.match(_STALE, line) and line not in names]
    image.header = "NRRD", _Header([*kept, f"kinds: {' '.join(kinds)}"], layout)
    return [image]


# ---- Writing ----


def _describe(image: Image) -> tuple[list[str], Any]:
    """The lines of a new header, and the values in its shape."""
    values, kind = image.values, "vector"
    if values.dtype.kind == "c":
        values, kind = np.ascontiguousarray(values).view(values.real.dtype), "complex"
    axes, channels = image.axes(), values.shape[-1]
    sizes, kinds = [*image.values.shape[3 : 3 - axes : -1]], ["domain"] * axes
    steps = nrrd.format_matrix((image.direction * image.spacing)[:axes, :axes].T)
    if channels > 1:
        colour = "RGBA-color" if image.has_alpha else "RGB-color"
        sizes, steps = [channels, *sizes], f"none {steps}"
        kinds.insert(0, colour if image.is_colour else kind)
    lines = [f"dimension: {len(sizes)}", f"sizes: {nrrd.format_number_list(sizes)}"]
    lines += ["space: left-posterior-superior" if axes == 3 else "space dimension: 2"]
    lines += [f"space directions: {steps}", f"kinds: {' '.join(kinds)}"]
    lines += [f"space origin: {nrrd.format_vector(np.array(image.origin[:axes], float))}"]
    lines += ["space units:" + f' "{image.unit}"' * axes] * bool(image.unit)
    return lines, values


def write(image: Image, file: Path) -> None:
    if header := image.header_for("NRRD"):
        lines, values = header.lines, header.layout.stored(image.values)
    else:
        lines, values = _describe(image)
    name = {"bool": "uint8", "float16": "float32"}.get(values.dtype.name, values.dtype.name)
    lines = ["NRRD0005", f"type: {_TYPES.get(name, name)}", *lines]
    lines += ["endian: little", "encoding: raw"]
    samples = file.with_suffix(".raw") if file.suffix == ".nhdr" else file
    lines += [""] if samples == file else [f"data file: {samples}"]
    file.write_bytes("".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"))
    with samples.open("ab") as stream:
        stream.write(np.ascontiguousarray(values, np.dtype(name).newbyteorder("<")).data)
