"""The table of materials and the contact resistances, from a TOML or JSON file."""

from __future__ import annotations

import importlib
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .failures import Failure, blamed_on
from .labels import number

HELP = """A .toml or .json file. Its "materials" has a table for each label, with a diffusivity
(one, or one for x, y and z), and maybe a capacity, a source and a reaction_rate. Its
"contact_resistances" has rows of two labels and a resistance."""


def _label(key: str) -> float:
    try:
        label = float(number(key))
    except ValueError:
        known = 'which is a number, nor "materials" or "contact_resistances"'
        raise Failure(f'"{key}" is not a label, {known}') from None
    return int(label) if label.is_integer() else label


def _once_each(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise Failure(f"it has {key} twice")
        found[key] = value
    return found


def read(file: Path) -> tuple[dict[float, Any], list[Any]]:
    """Returns the values of the package's `materials` and `contact_resistances`."""
    with blamed_on(file):
        text = file.read_text("utf-8-sig")
        if file.suffix.lower() == ".json":
            found = json.loads(text, object_pairs_hook=_once_each)
        else:
            toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
            found = toml.loads(text)
        if not isinstance(found, dict) or not isinstance(found.get("materials", {}), dict):
            raise Failure("it must map each label to its material")
        contacts = found.pop("contact_resistances", [])
        if not isinstance(contacts, list):
            raise Failure("its contact_resistances must be rows of two labels and a resistance")
        rows = [*found.pop("materials", {}).items(), *found.items()]  # which may stand at the top
        return _once_each((_label(key), row) for key, row in rows), contacts
