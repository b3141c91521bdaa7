"""The table of materials and the contact resistances, from a TOML or JSON file."""

from __future__ import annotations

import importlib
import json
import sys
from pathlib import Path
from typing import Any

from .failures import Failure, blamed_on

HELP = """A .toml or .json file. Its "materials" has a table for each label, with a diffusivity
(one, or one for x, y and z), and maybe a capacity, a source and a reaction_rate. Its
"contact_resistances" has rows of two labels and a resistance."""


def _label(key: str) -> float:
    try:
        return int(key, 16) if key.lower().startswith("0x") else float(key)
    except ValueError:
        raise Failure(f'"{key}" is not a label, which is a number') from None


def read(file: Path) -> tuple[dict[float, Any], list[Any]]:
    """Returns the values of the package's `materials` and `contact_resistances`."""
    with blamed_on(file):
        text = file.read_text("utf-8-sig")
        if file.suffix.lower() == ".json":
            found = json.loads(text)
        else:
            toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
            found = toml.loads(text)
        if not isinstance(found, dict) or not isinstance(found.get("materials", {}), dict):
            raise Failure("it must map each label to its material")
        contacts = found.pop("contact_resistances", [])
        if not isinstance(contacts, list):
            raise Failure("its contact_resistances must be rows of two labels and a resistance")
        table = found.pop("materials", {}) | found  # the labels may also stand at the top
        return {_label(key): row for key, row in table.items()}, contacts
