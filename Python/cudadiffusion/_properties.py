"""The filters and their properties, as Schema/ declares them."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

from . import _abi
from ._schema import ARRAYS, DECLARED

# The keyword of each array beside the image, and the core's name for it.
COMPANIONS = {keyword: field for _, keyword, field in ARRAYS[1:]}
# Another property's name, some of its values, and whether it must have none of them instead.
Term = tuple[str, tuple[int, ...], bool]


@dataclass(frozen=True)
class Property:
    name: str
    label: str
    keyword: str  # of the command's option
    argument: str  # the functions' keyword, which the three boundaries share
    kind: type
    is_switch: bool
    places: list[str]  # of "core", "vtk", "panel", "python" and "command"
    count: int  # of its values; 0 for a table
    default: tuple[Any, ...]  # empty for a text
    choices: tuple[str, ...]  # in the order of their numbers
    constants: tuple[str, ...]  # VTK's names for them
    row: str  # of a table
    columns: tuple[str, ...]
    by_axis: bool
    shown_if: list[list[Term]]  # one term of each list must hold
    enabled_if: list[list[Term]]
    help: str

    @functools.cached_property
    def _numbers(self) -> dict[str, int]:
        return {_letters(text): number for number, text in enumerate(self.choices)}

    def number_of(self, choice: object) -> int:
        """Letter case, spaces and dashes do not count."""
        if (number := self._numbers.get(_letters(str(choice)))) is not None:
            return number
        choices = ", ".join(map(repr, self.choices))
        raise ValueError(f"{self.label} is {choice!r}; it must be one of {choices}.")


class Filter:
    def __init__(
        self, number: int, name: str, label: str, summary: str, entries: list[dict[str, Any]]
    ) -> None:
        self.number, self.name, self.label, self.summary = number, name, label, summary
        self.vtk_class = f"vtkImage{name}"
        items = [Property(**entry) for entry in entries]
        self.properties = {item.name: item for item in items if "vtk" in item.places}
        self.by_keyword = {
            item.keyword: item for item in items if {"python", "command"} & {*item.places}
        }
        self.by_argument = {
            each.argument: [item for item in items if item.argument == each.argument]
            for each in items
        }


def as_option(keyword: str) -> str:
    return "--" + keyword.rstrip("_").replace("_", "-")


def _letters(text: str) -> str:
    return text.lower().replace(" ", "").replace("-", "").replace("_", "")


FILTERS = [Filter(number, *each) for number, each in enumerate(DECLARED)]
DIFFUSION = FILTERS[_abi.FILTER_DIFFUSION]
DENOISE = FILTERS[_abi.FILTER_DENOISE]
STEADY_STATE = FILTERS[_abi.FILTER_STEADY_STATE]
TORTUOSITY = FILTERS[_abi.FILTER_TORTUOSITY]
FILL_HOLES = FILTERS[_abi.FILTER_FILL_HOLES]
TRANSIENT = FILTERS[_abi.FILTER_TRANSIENT]
SMOOTH_LABELS = FILTERS[_abi.FILTER_SMOOTH_LABELS]
HEAT = STEADY_STATE, TRANSIENT
MEASURING = (*HEAT, TORTUOSITY)  # which give figures and a flux besides an image
