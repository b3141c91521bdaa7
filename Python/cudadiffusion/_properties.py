"""The filters and their properties, as the server-manager XML declares them."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from keyword import iskeyword
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from . import _abi

XML = Path(__file__).with_name("CudaDiffusion.xml")
# The keyword of each array beside the image, and the core's name for it.
COMPANIONS = {"mask": "mask", "diffusivity_array": "diffusivity"}
COMPANIONS |= {name: name for name in ("held", "source", "capacity", "holes")}
_KINDS = {"IntVectorProperty": int, "DoubleVectorProperty": float, "StringVectorProperty": str}


class SliderEnd(NamedTuple):
    factor: float
    range: int
    spacing: int
    models: tuple[int, ...]  # that it applies to, if not all


class Term(NamedTuple):
    """Another property has one of these values, or, if inverse, none of them."""

    name: str
    values: tuple[int, ...]
    inverse: bool


# It holds if each of its clauses has a term that does.
Condition = tuple[tuple[Term, ...], ...]


@dataclass(frozen=True)
class Property:
    name: str
    label: str
    kind: type
    is_switch: bool
    count: int  # of its values; 0 for a list
    default: tuple[Any, ...]  # empty for a text
    choices: tuple[str, ...]  # in the order of their numbers
    help: str
    shown_if: Condition
    enabled_if: Condition
    slider_ends: tuple[SliderEnd, ...]

    @property
    def keyword(self) -> str:
        word = self.label.lower().replace(" ", "_")
        return word + "_" * iskeyword(word)

    @functools.cached_property
    def _numbers(self) -> dict[str, int]:
        return {_letters(text): number for number, text in enumerate(self.choices)}

    def number_of(self, choice: object) -> int:
        """Letter case, spaces and dashes do not count."""
        if (number := self._numbers.get(_letters(str(choice)))) is not None:
            return number
        choices = ", ".join(map(repr, self.choices))
        raise ValueError(f"{self.label} is {choice!r}; it must be one of {choices}.")


@dataclass(frozen=True)
class Filter:
    name: str  # of its proxy
    number: int  # in the core
    properties: dict[str, Property]  # by name

    @property
    def vtk_class(self) -> str:
        return f"vtkImage{self.name}"

    @functools.cached_property
    def by_keyword(self) -> dict[str, Property]:
        return {item.keyword: item for item in self.properties.values()}


def as_option(keyword: str) -> str:
    return "--" + keyword.rstrip("_").replace("_", "-")


def _letters(text: str) -> str:
    return text.lower().replace(" ", "").replace("-", "").replace("_", "")


def _read_slider_end(hint: ElementTree.Element) -> SliderEnd:
    return SliderEnd(
        float(hint.attrib["factor"]),
        int(hint.get("range", 0)),
        int(hint.get("spacing", 0)),
        tuple(map(int, hint.get("models", "").split())),
    )


def _read_condition(element: ElementTree.Element, mode: str) -> Condition:
    clauses = (
        tuple(
            Term(
                term.attrib["property"],
                tuple(map(int, term.get("values", term.get("value", "")).split())),
                "inverse" in term.attrib,
            )
            for term in hint.iter()
            if term.get("mode") == mode
        )
        for hint in element.iterfind("Hints/PropertyWidgetDecorator")
    )
    return tuple(filter(None, clauses))


def _read_property(element: ElementTree.Element) -> Property:
    kind = _KINDS[element.tag]
    defaults = "" if kind is str else element.get("default_values", "")
    return Property(
        element.attrib["name"],
        element.attrib["label"],
        kind,
        element.find("BooleanDomain") is not None,
        1 if kind is str else int(element.attrib["number_of_elements"]),
        tuple(map(kind, defaults.split())),
        tuple(entry.attrib["text"] for entry in element.iter("Entry")),
        re.sub(r"\s+", " ", element.findtext("Documentation", "")).strip(),
        _read_condition(element, "visibility"),
        _read_condition(element, "enabled_state"),
        tuple(map(_read_slider_end, element.iter("SliderEnd"))),
    )


def _read_filter(name: str, number: int) -> Filter:
    properties = {
        element.attrib["name"]: _read_property(element)
        for element in _ROOT.iterfind(f"*/*[@name='{name}']/*")
        if element.tag in _KINDS and not element.get("information_only")
    }
    return Filter(name, number, properties)


_ROOT = ElementTree.parse(XML).getroot()
DIFFUSION = _read_filter("CudaDiffusion", _abi.FILTER_DIFFUSION)
DENOISE = _read_filter("CudaDenoise", _abi.FILTER_DENOISE)
STEADY_STATE = _read_filter("CudaSteadyState", _abi.FILTER_STEADY_STATE)
TORTUOSITY = _read_filter("CudaTortuosity", _abi.FILTER_TORTUOSITY)
FILL_HOLES = _read_filter("CudaFillHoles", _abi.FILTER_FILL_HOLES)
FILTERS = (DIFFUSION, DENOISE, STEADY_STATE, TORTUOSITY, FILL_HOLES)
