"""One option for each of the filters' properties, with the property's own help."""

from __future__ import annotations

import argparse
import math
import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import __version__
from .._call import run
from .._properties import (
    COMPANIONS,
    DIFFUSION,
    FILTERS,
    TORTUOSITY,
    TRANSIENT,
    Filter,
    Property,
    as_option,
)
from .._request import Request
from .._series import take_frames
from . import __doc__ as description
from . import materials
from .failures import Failure
from .formats import FORMATS, RAW
from .labels import number
from .layout import AXES
from .tensors import ORDERS

_BY_AXIS = "One for all axes, or x, y and z."


class Arguments(NamedTuple):
    inputs: list[Path]
    output: Path | None  # which only a measurement can do without
    overwrite: bool
    reading: dict[str, Any]  # what the files do not tell
    as_json: bool
    filter: Filter
    options: dict[str, Any]  # keywords of the filter, by axis from x on
    without_z: list[str]  # those of them that were given for x and y alone


def _chooser(which: Filter) -> str:
    return as_option(which.label.removeprefix("Cuda ").lower().replace(" ", "-"))


def axes(text: str) -> str:
    letters = text.lower()
    if len({*letters} & {*AXES}) < len(letters) or not {*letters} & {*"xyz"}:
        raise ValueError
    return letters


_RAW_TYPES = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("u", "")]
_RAW_TYPES += ["float16", "float32", "float64", "complex64", "complex128"]
_READING: dict[str, dict[str, Any]] = {
    "axis_order": {
        "type": axes,
        "metavar": "LETTERS",
        "help": "The axes of a NumPy, HDF5 or Zarr array, slowest first, from t, c, z, y and x.",
    },
    "raw_shape": {
        "type": int,
        "nargs": "+",
        "metavar": "N",
        "help": "The samples of a raw file along x, and maybe y, z and time. x is fastest.",
    },
    "raw_type": {"choices": _RAW_TYPES, "type": str.lower, "help": "The type of its samples."},
    "raw_byte_order": {
        "choices": ("little", "big"),
        "type": str.lower,
        "help": "Little by default.",
    },
    "tensor_order": {
        "choices": ORDERS,
        "type": str.lower,
        "help": "Whose order and axes the six values in the file of --diffusivity-array have.",
    },
}


def _describe(item: Property) -> dict[str, Any]:
    if item.choices:
        return {"choices": [c.lower().replace(" ", "-") for c in item.choices], "type": str.lower}
    if item.name == "Materials":
        return {"metavar": "FILE", "type": Path, "help": materials.HELP}
    if item.kind is str:
        return {"metavar": "NAME"}
    if item.is_switch:
        return {"metavar": "0|1", "type": int, "nargs": "?", "const": 1}
    if item.name == "GaussianWidth":
        return {"metavar": "N", "type": float, "nargs": "+", "help": f"{item.help} {_BY_AXIS}"}
    count = {0: {"nargs": "+", "action": "extend"}, 1: {}}.get(item.count, {"nargs": item.count})
    return {"metavar": "N", "type": number if item.kind is float else item.kind, **count}


def _is_common(keyword: str) -> bool:
    return all(keyword in each.by_keyword for each in FILTERS)


def _add_filters(parser: argparse.ArgumentParser) -> None:
    """A property that all filters have is listed once, before those of each."""
    common = parser.add_argument_group("any filter")
    choosers = parser.add_argument_group(
        "other filters than Cuda Diffusion"
    ).add_mutually_exclusive_group()
    text = f"Between samples, in place of the file's own. {_BY_AXIS}"
    common.add_argument("--spacing", metavar="N", type=float, nargs="+", help=text)
    listed: set[str] = set()
    for each in FILTERS:
        shared = [key for key in each.by_keyword if key in listed and not _is_common(key)]
        also = f"Also {' '.join(map(as_option, shared))}." if shared else None
        own = parser.add_argument_group(each.label, also)
        if each is not DIFFUSION:
            flag, text = _chooser(each), each.summary
            choosers.add_argument(flag, dest="filter", action="store_const", const=each, help=text)
        if each is TRANSIENT:
            text = "The times of the outputs, in rising order, in place of Duration and Frames."
            own.add_argument("--times", metavar="N", type=float, nargs="+", help=text)
        for keyword in each.by_keyword:
            is_boundary = keyword.startswith(("boundary_", "face_"))  # heat has every kind
            item = (TRANSIENT if is_boundary else each).by_keyword[keyword]
            if keyword not in listed and "panel" in item.places:
                group = common if _is_common(keyword) else own
                text = item.help + " It may also be a file of the input's size." * (
                    item.argument in COMPANIONS
                )
                described: dict[str, Any] = {"dest": keyword, "help": text, **_describe(item)}
                described["help"] = described["help"].replace("%", "%%")  # argparse formats it
                group.add_argument(as_option(keyword), **described)
                listed.add(keyword)
        if each is DIFFUSION:
            text = "In place of --gaussian-width: the full width at half maximum."
            own.add_argument("--fwhm", metavar="N", type=float, nargs="+", help=text)


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "cuda-diffuse",
        "%(prog)s INPUT [INPUT ...] -o OUTPUT [options]",
        description,
        "Formats: " + "; ".join(f"{each.name} ({' '.join(each.endings)})" for each in FORMATS),
        allow_abbrev=False,
    )
    inputs = "a file; slices, or their folder; or files in the order of time"
    parser.add_argument("inputs", metavar="INPUT", type=Path, nargs="+", help=inputs)
    parser.add_argument("-o", "--output", type=Path, help="optional with --tortuosity")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace files, but never an input"
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument("--version", action="version", version=__version__)
    group = parser.add_argument_group("what a file does not tell")
    for keyword, described in _READING.items():
        group.add_argument(as_option(keyword), **described)
    _add_filters(parser)
    # Otherwise -1e20 would pass for an option. argparse has no public way to change that.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    return parser


def _check_reading(reading: dict[str, Any], options: dict[str, Any]) -> None:
    if "tensor_order" in reading and "diffusivity_array" not in options:
        raise ValueError("--tensor-order needs a file of tensors in --diffusivity-array.")
    if reading.keys() & RAW.takes and not reading.keys() >= {"raw_shape", "raw_type"}:
        raise ValueError("A raw file needs both --raw-shape and --raw-type.")
    if len(shape := reading.get("raw_shape", [1])) > 4 or min(shape) < 1:
        raise ValueError("--raw-shape takes 1 to 4 numbers above 0.")


def _check_belonging(which: Filter, options: dict[str, Any]) -> None:
    for keyword in options:
        own = "gaussian_width" if keyword == "fwhm" else keyword
        takers = [each for each in FILTERS if own in each.by_keyword]
        takers = {"spacing": FILTERS, "times": [TRANSIENT]}.get(keyword, takers)
        if which in takers:
            continue
        if which is not DIFFUSION:
            raise ValueError(f"{as_option(keyword)} does not go with {_chooser(which)}.")
        raise ValueError(f"{as_option(keyword)} needs {' or '.join(map(_chooser, takers))}.")


def _check_values(which: Filter, options: dict[str, Any]) -> None:
    """The core checks them on an empty image, before any file is read."""
    texts = {item.argument for item in which.by_keyword.values() if item.kind is str}
    numbers = {key: value for key, value in options.items() if key not in texts}
    numbers |= dict.fromkeys(options.keys() & COMPANIONS, 1)  # which some settings need
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if which is TRANSIENT:
            take_frames(numbers)
        run(np.empty((0, 0, 0)), Request.start(which, numbers, as_options=True), np.eye(3))


def _as_keywords(which: Filter, options: dict[str, Any]) -> dict[str, Any]:
    """The options as the package's functions would get them."""
    arrays = {key: item.argument for key, item in which.by_keyword.items() if item.kind is str}
    keywords = {arrays.get(key, key): v for key, v in options.items() if v not in ("", "None")}
    for axis in "xyz":
        if options.keys() & {f"face_{axis}_low", f"face_{axis}_high"}:
            keywords.setdefault(f"boundary_{axis}", "By Face")
    if "materials" in keywords:
        keywords["materials"], contacts = materials.read(keywords["materials"])
        keywords["contact_resistances"] = contacts + options.get("contact_resistances", [])
    if spacing := options.get("spacing"):
        if not (len(spacing) <= 3 and all(0 < step < math.inf for step in spacing)):
            raise ValueError("--spacing takes 1 to 3 numbers above 0.")
        if not options.get("use_image_spacing", True):
            raise ValueError("--spacing has no effect when --use-image-spacing is 0.")
        keywords["spacing"] = spacing * 3 if len(spacing) == 1 else [*spacing, 1][:3]
    for keyword in options.keys() & {"gaussian_width", "fwhm"}:
        keywords[keyword] = [*options[keyword], *[0] * (len(options[keyword]) == 2)]
    if which is TORTUOSITY:
        keywords.setdefault("axis", "x")
    return keywords


def parse(arguments: list[str]) -> Arguments:
    parser = _make_parser()
    options = vars(parser.parse_args(arguments))
    inputs, output, overwrite, as_json = map(options.pop, ("inputs", "output", "overwrite", "json"))
    which = options.pop("filter") or DIFFUSION
    options = {key: value for key, value in options.items() if value is not None}
    reading = {key: options.pop(key) for key in _READING if key in options}
    without_z = [
        key for key in ("spacing", "gaussian_width", "fwhm") if len(options.get(key, ())) == 2
    ]
    if output is None and which is not TORTUOSITY:
        parser.error("the following arguments are required: -o/--output")
    try:
        _check_reading(reading, options)
        _check_belonging(which, options)
        options = _as_keywords(which, options)
        _check_values(which, options)
    except (ValueError, Failure) as refusal:
        parser.error(str(refusal))
    return Arguments(inputs, output, overwrite, reading, as_json, which, options, without_z)
