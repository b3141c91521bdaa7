"""The filter's properties, as its server-manager XML declares them."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

XML = Path(__file__).with_name("CudaDiffusion.xml")
_KINDS = {"IntVectorProperty": int, "DoubleVectorProperty": float, "StringVectorProperty": str}


@dataclass(frozen=True)
class Property:
    name: str
    label: str
    kind: type
    count: int  # of its values; 0 for a list
    default: tuple[Any, ...]  # empty for a text
    choices: tuple[str, ...]  # in the order of their numbers
    help: str
    models: tuple[int, ...]  # that it applies to, if not all

    @property
    def keyword(self) -> str:
        return self.label.lower().replace(" ", "_")

    @functools.cached_property
    def _numbers(self) -> dict[str, int]:
        return {_letters(text): number for number, text in enumerate(self.choices)}

    def number_of(self, choice: object) -> int:
        """Letter case, spaces and dashes do not count."""
        if (number := self._numbers.get(_letters(str(choice)))) is not None:
            return number
        choices = ", ".join(map(repr, self.choices))
        raise ValueError(f"{self.label} is {choice!r}; it must be one of {choices}.")


def _letters(text: str) -> str:
    return text.lower().replace(" ", "").replace("-", "").replace("_", "")


def _read(element: ElementTree.Element) -> Property:
    kind = _KINDS[element.tag]
    defaults = "" if kind is str else element.get("default_values", "")
    return Property(
        element.attrib["name"],
        element.attrib["label"],
        kind,
        1 if kind is str else int(element.attrib["number_of_elements"]),
        tuple(map(kind, defaults.split())),
        tuple(entry.attrib["text"] for entry in element.iter("Entry")),
        re.sub(r"\s+", " ", element.findtext("Documentation", "")).strip(),
        tuple(
            int(model)
            for hint in element.iterfind("Hints/*[@property='Model']")
            for model in hint.get("values", hint.get("value", "")).split()
        ),
    )


PROPERTIES = {
    element.attrib["name"]: _read(element)
    for element in ElementTree.parse(XML).iterfind("*/*/*")
    if element.tag in _KINDS and not element.get("information_only")
}
BY_KEYWORD = {item.keyword: item for item in PROPERTIES.values()}
