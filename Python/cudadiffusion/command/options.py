"""One option for each of the filters' properties, with the property's own help."""

from __future__ import annotations

import argparse
import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import __version__
from .._call import apply
from .._properties import COMPANIONS, DIFFUSION, FILTERS, TORTUOSITY, Filter, Property, as_option
from . import __doc__ as description
from .formats import FORMATS
from .tensors import ORDERS


class Arguments(NamedTuple):
    inputs: list[Path]
    output: Path | None  # which only a measurement can do without
    overwrite: bool
    tensor_order: str | None
    filter: Filter
    options: dict[str, Any]  # keywords of the filter, by axis from x on


def _chooser(which: Filter) -> str:
    return as_option(which.label.removeprefix("Cuda ").lower().replace(" ", "-"))


def number(text: str) -> float:
    """It may be hexadecimal, as a colour's label is. argparse shows this function's name."""
    return int(text, 16) if text.lower().startswith("0x") else float(text)


def _describe(item: Property) -> dict[str, Any]:
    if item.choices:
        return {"choices": [c.lower().replace(" ", "-") for c in item.choices], "type": str.lower}
    if item.kind is str:
        return {"metavar": "NAME"}
    if item.is_switch:
        return {"metavar": "0|1", "type": int, "nargs": "?", "const": 1}
    count = {0: {"nargs": "+", "action": "extend"}, 1: {}}.get(item.count, {"nargs": item.count})
    return {"metavar": "N", "type": number if item.kind is float else item.kind, **count}


def _add_filters(parser: argparse.ArgumentParser) -> None:
    """A property that all filters have is listed once, before those of each."""
    common = parser.add_argument_group("any filter")
    choosers = parser.add_argument_group(
        "other filters than Cuda Diffusion"
    ).add_mutually_exclusive_group()
    listed: set[str] = set()
    for each in FILTERS:
        own = parser.add_argument_group(each.label)
        if each is not DIFFUSION:
            flag, text = _chooser(each), each.summary
            choosers.add_argument(flag, dest="filter", action="store_const", const=each, help=text)
        for keyword, item in each.by_keyword.items():
            if keyword not in listed and "panel" in item.places:
                group = common if all(keyword in other.by_keyword for other in FILTERS) else own
                text = item.help + " It may also be a file of the input's size." * (
                    item.argument in COMPANIONS
                )
                group.add_argument(
                    as_option(keyword),
                    dest=keyword,
                    default=argparse.SUPPRESS,
                    help=text,
                    **_describe(item),
                )
        listed |= each.by_keyword.keys()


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
    parser.add_argument(
        "--tensor-order",
        choices=ORDERS,
        type=str.lower,
        help="whose order and axes the six values in the file of --diffusivity-array have",
    )
    parser.add_argument("--version", action="version", version=__version__)
    _add_filters(parser)
    # Otherwise -1e20 would pass for an option. argparse has no public way to change that.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    return parser


def _check_belonging(which: Filter, options: dict[str, Any]) -> None:
    for keyword in options:
        if keyword in which.by_keyword:
            continue
        if which is not DIFFUSION:
            raise ValueError(f"{as_option(keyword)} does not go with {_chooser(which)}.")
        flags = (_chooser(each) for each in FILTERS if keyword in each.by_keyword)
        raise ValueError(f"{as_option(keyword)} needs {' or '.join(flags)}.")


def _check_values(which: Filter, options: dict[str, Any]) -> None:
    """The core checks them on an empty image, before any file is read."""
    numbers = {key: v for key, v in options.items() if which.by_keyword[key].kind is not str}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        apply(which, np.empty((0, 0, 0)), numbers, None, np.eye(3))


def parse(arguments: list[str]) -> Arguments:
    parser = _make_parser()
    options = vars(parser.parse_args(arguments))
    own = ("inputs", "output", "overwrite", "tensor_order")
    inputs, output, overwrite, tensor_order = map(options.pop, own)
    which = options.pop("filter") or DIFFUSION
    if output is None and which is not TORTUOSITY:
        parser.error("the following arguments are required: -o/--output")
    if tensor_order and "diffusivity_array" not in options:
        parser.error("--tensor-order needs a file of tensors in --diffusivity-array.")
    try:
        _check_belonging(which, options)
        _check_values(which, options)
    except ValueError as refusal:
        parser.error(str(refusal))
    options = {key: value for key, value in options.items() if value not in ("", "None")}
    if which is TORTUOSITY:
        options.setdefault("axis", "x")
    arrays = {key: item.argument for key, item in which.by_keyword.items() if item.kind is str}
    options = {arrays.get(key, key): value for key, value in options.items()}
    return Arguments(inputs, output, overwrite, tensor_order, which, options)
