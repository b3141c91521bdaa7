"""One option for each of the filter's properties, with the property's own help."""

from __future__ import annotations

import argparse
import re
import warnings
from pathlib import Path
from typing import Any

from .. import __version__, diffuse
from .._properties import PROPERTIES, Property
from . import __doc__ as description
from .failures import tell
from .formats import FORMATS


def _describe(item: Property) -> dict[str, Any]:
    if item.choices:
        return {"choices": [c.lower().replace(" ", "-") for c in item.choices], "type": str.lower}
    if item.kind is str:
        return {"metavar": "NAME"}
    count = {0: {"nargs": "+", "action": "extend"}, 1: {}}.get(item.count, {"nargs": item.count})
    return {"metavar": "N", "type": item.kind, **count}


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
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument(
        "--overwrite", action="store_true", help="replace files, but never an input"
    )
    parser.add_argument("--version", action="version", version=__version__)
    for item in PROPERTIES.values():
        flag = "--" + item.keyword.replace("_", "-")
        parser.add_argument(flag, default=argparse.SUPPRESS, help=item.help, **_describe(item))
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # or -1e20 would pass for an option
    return parser


def parse(arguments: list[str]) -> tuple[list[Path], Path, bool, dict[str, Any]]:
    """The last holds keywords of `diffuse`, by axis from x on."""
    parser = _make_parser()
    options = vars(parser.parse_args(arguments))
    files = options.pop("inputs"), options.pop("output"), options.pop("overwrite")
    options["boundary"] = [options.pop(f"boundary_{axis}", "Insulated") for axis in "xyz"]
    texts = [item.keyword for item in PROPERTIES.values() if item.kind is str]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            diffuse([[[0]]], **{key: value for key, value in options.items() if key not in texts})
    except ValueError as refusal:
        parser.error(str(refusal))
    model = PROPERTIES["Model"].number_of(options.get("model", "Linear"))
    for item in PROPERTIES.values():
        if item.keyword in options and item.models and model not in item.models:
            tell(f"Warning: {item.label} has no effect on this model.")
    named = {key: options.pop(key) for key in texts if key in options}
    options |= {key: name for key, name in named.items() if name not in ("", "None")}
    if "mask_array" in options:
        options["mask"] = options.pop("mask_array")
    return *files, options
