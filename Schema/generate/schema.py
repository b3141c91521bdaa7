"""Reads the schema. The fields of these two classes are the keys that its files may have."""

import dataclasses
import math
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from keyword import iskeyword
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
HEADER = "CudaCore/include/cuda_diffusion.h"
LIMITS = dict(re.findall(r"#define (CDIFF_MAX_\w+) (\d+)\b", (ROOT / HEADER).read_text("utf-8")))
# What a file may change of a property that it inherits. It may offer only the first choices.
OVERRIDABLE = {"choices", "doc", "python_doc", "more", "advanced", "slider", "slider_ends"}


def spaced(name: str) -> str:
    return re.sub(r"\B(?=[A-Z])", " ", name)


def snake(text: str) -> str:
    return re.sub(r"\W", "_", text).lower()


def as_keyword(name: str) -> str:
    words = snake(spaced(name))
    return words + "_" * iskeyword(words)


@dataclass
class Property:
    name: str  # state files key on it, so it never changes
    # `Name` refers to a property, and `Text` to a choice. Only the manual keeps a link.
    doc: str
    python_doc: str = ""  # in place of `doc`
    c_doc: str = ""  # likewise
    more: str = ""  # after `doc`, in the manual
    kind: str = ""  # choice, switch, integer, real, mebibytes, table, text, array or report
    # Who has it. The command has what the panel and the Python function both have, and "command".
    places: list[str] = field(default_factory=lambda: ["core", "vtk", "panel", "python"])
    default: Any = 0  # a choice's text, if not the first; a list of equal values makes a vector
    range: Any = None  # [least, greatest], "positive" or "any", if not from 0 up
    each: list[str] = field(default_factory=list)  # endings: one property for each
    label: str = ""  # in the core's messages, if not the name with spaces
    columns: list[str] = field(default_factory=list)  # of a table, or a vector's labels

    choices: list[str] = field(default_factory=list)  # state files hold their numbers
    prefix: str = ""  # of their constants
    plural: str = ""  # the name of their C++ enumeration
    row: str = ""  # of a table: the name of one, as in AddPhase
    rows: str = ""  # of a table: the header's macro for the most that it holds
    index: int = -1  # of an array, for SetInputArrayToProcess

    # The panel hides it, or greys it out, unless each named property has one of the listed values.
    # Python and the command then refuse it.
    shown_if: dict[str, list[Any]] = field(default_factory=dict)
    enabled_if: dict[str, list[Any]] = field(default_factory=dict)
    gpu: bool = False  # they also refuse it if the back end is the CPU
    # The panel alone also hides it, unless one of the named properties has one of the listed values
    # or, if none is listed, is not 0 or empty.
    shown_with: dict[str, list[Any]] = field(default_factory=dict)
    advanced: bool = False
    slider: list[float] = field(default_factory=list)  # with one value, only a lower end
    slider_ends: list[dict[str, Any]] = field(default_factory=list)  # see the head of the XML

    keyword: str = ""  # of the Python function, if not the name in snake case
    signature: str = ""  # its type and default, if not the usual ones of its kind
    by_axis: bool = False  # it takes one value, or one for each axis in the image's own order

    group: str = ""  # the core passes it to its solvers in the struct cd_GROUP_settings
    all_filters: bool = False  # the core keeps it for the filters that lack the property too
    count_field: str = ""  # of a table, if not named after `row`
    c_type: str = ""
    c_prefix: str = ""  # if not `prefix`
    c_names: list[str] = field(default_factory=list)  # of the choices, if no prefix gives them
    field: str = ""  # in the C structs, if not the name in snake case, less any "Array"

    def __post_init__(self) -> None:
        self.keyword = self.keyword or as_keyword(self.name)
        self.field = self.field or snake(spaced(self.name)).removesuffix("_array")

    @property
    def names(self) -> list[str]:
        return [self.name + ending for ending in self.each or [""]]

    @property
    def is_setting(self) -> bool:
        """Whether it is in cdiff_settings."""
        return "core" in self.places and self.kind != "array"

    def number_of(self, value: Any) -> Any:
        return self.choices.index(value) if isinstance(value, str) else value + 0

    @property
    def defaults(self) -> list[Any]:
        if self.kind in ("table", "text", "array", "report"):
            return []
        return self.default if isinstance(self.default, list) else [self.number_of(self.default)]

    @property
    def constants(self) -> list[str]:
        return [self.prefix + snake(choice).upper() for choice in self.choices]


class Term(NamedTuple):
    name: str
    values: tuple[int, ...]
    inverse: bool = False


@dataclass
class Filter:
    """A filter or, if it has no number, the properties that several filters share."""

    stem: str  # of its file
    name: str  # of its proxy; its VTK class is vtkImage and this
    summary: str
    own: list[Property]  # that its file defines
    changed: list[Property]  # that it inherits, and describes anew
    parent: "Filter | None"  # the file that `extends` names
    panel: dict[str, list[str]]  # groups in order; one named as its only member has no heading
    doc: str = ""
    number: int = -1  # in cdiff_filter
    without: list[str] = field(default_factory=list)  # inherited properties that it lacks
    menu: str = ""
    icon: str = ""
    colors: str = ""  # of its result in a view: "grey", "labels", or else ParaView's own
    has_frames: bool = False  # its output may be a time series
    # If it leaves Scalars as they are: the `property` whose choice names the array to show, and
    # that name for each choice.
    shows: dict[str, str] = field(default_factory=dict)
    subclass: str = ""  # written by hand, from which those that extend this one derive
    cxx: str = ""  # further protected members of its class
    python: dict[str, str] = field(default_factory=dict)  # see package.py

    @property
    def properties(self) -> dict[str, Property]:
        inherited = self.parent.properties if self.parent else {}
        merged = inherited | {item.name: item for item in (*self.changed, *self.own)}
        return {name: item for name, item in merged.items() if name not in self.without}

    def has(self, item: Property) -> bool:
        """Whether it has this very property. Two files may each define one of the same name."""
        inherits = self.parent and self.parent.has(item) and item.name not in self.without
        return item in self.own or bool(inherits)

    @property
    def groups(self) -> dict[str, list[Property]]:
        """The panel's groups: its own, and then its parent's with the properties that are still
        unplaced. So an empty group of its own places the parent's. Report and Scalars lead."""
        groups = {"Report": ["Report"], "Scalars": ["Scalars"]}
        groups |= {label: [*of] for label, of in self.panel.items()}
        placed = {name for names in groups.values() for name in names}
        for label, items in self.parent.groups.items() if self.parent else ():
            groups.setdefault(label, []).extend(i.name for i in items if i.name not in placed)
        if lost := {item.name for item in self.own if "panel" in item.places} - placed:
            raise ValueError(f"{self.stem}.toml: add {', '.join(lost)} to a group of [panel].")
        return {
            label: [self.properties[name] for name in names if name not in self.without]
            for label, names in groups.items()
            if names
        }

    def shown_if(self, item: Property) -> list[list[Term]]:
        """The panel shows the item if one term of each list holds. Conditions on properties that
        this filter lacks are left out."""
        others = {name for each in FILTERS for name in each.properties} - self.properties.keys()
        return [self._terms(name, of) for name, of in item.shown_if.items() if name not in others]

    def enabled_if(self, item: Property) -> list[list[Term]]:
        """As `shown_if`, for greying out. A condition on a property that is hidden always holds."""
        return [
            self._terms(name, values)
            + [t._replace(inverse=True) for of in self.shown_if(self.properties[name]) for t in of]
            for name, values in item.enabled_if.items()
        ]

    def in_panel_if(self, item: Property, name: str) -> list[list[Term]]:
        """As `shown_if`, with `shown_with`, for one of the item's names. If that has an ending, as
        FaceXLow has, it follows only the property whose ending it starts with."""
        ending = name.removeprefix(item.name)
        conditions = [
            [term for term in terms if not ending or ending.startswith(term.name[-1])]
            for terms in self.shown_if(item)
        ]
        if_set = [
            term
            for other, values in item.shown_with.items()
            for term in (self._terms(other, values) if values else [Term(other, (0,), True)])
        ]
        return [*conditions, if_set] if if_set else conditions

    def _terms(self, name: str, values: list[Any]) -> list[Term]:
        other = self.properties[name]
        offered = [value for value in values if value in (other.choices or values)]
        return [Term(each, tuple(map(other.number_of, offered))) for each in other.names]


def read(stem: str) -> Filter:
    (file,) = ROOT.glob(f"Schema/**/{stem}.toml")
    keys = tomllib.loads(file.read_text("utf-8"))
    parent = read(keys.pop("extends")) if "extends" in keys else None
    own, changed = [], []
    for name in [key for key in keys if key[0].isupper()]:
        table = keys.pop(name)
        if not (parent and name in parent.properties):
            own.append(Property(name, **table))
        elif table.keys() <= OVERRIDABLE:
            changed.append(dataclasses.replace(parent.properties[name], **{"more": ""} | table))
        else:
            raise ValueError(
                f"{file.name}: {name} is inherited, and may change only {OVERRIDABLE}."
            )
    return Filter(stem, own=own, changed=changed, parent=parent, **keys)


FILTERS = sorted((read(f.stem) for f in ROOT.glob("Schema/*.toml")), key=lambda f: f.number)
# What all filters have comes last, as it does in cdiff_settings.
SHARED = sorted(
    (read(f.stem) for f in ROOT.glob("Schema/shared/*.toml")), key=lambda f: not f.parent
)
ALL = [item for each in (*FILTERS, *SHARED) for item in each.own]
ARRAYS = sorted((item for item in ALL if item.kind == "array"), key=lambda item: item.index)
for numbers in ([each.number for each in FILTERS], [item.index for item in ARRAYS]):
    if numbers != list(range(len(numbers))):
        raise ValueError(f"Filters and arrays are numbered from 0 with no gap, and not {numbers}.")


# ---- Prose ----


class Style(NamedTuple):
    """How one of the outputs refers to a property, and to a choice."""

    name: Callable[[Property], str]
    choice: str = "{}"
    keeps_links: bool = False

    def text(self, text: str) -> str:
        def refer(match: re.Match[str]) -> str:
            for item in ALL:
                if match[1] == item.name:
                    return self.name(item)
                if match[1] in item.choices:
                    return self.choice.format(match[1])
            return match[0]

        text = " ".join(text.split())
        text = text if self.keeps_links else re.sub(r"\[(.+?)\]\(.+?\)", r"\1", text)
        return re.sub(r"`(.+?)`", refer, text)

    def describe(self, item: Property, owner: Filter, doc: str = "") -> str:
        """The property's documentation, followed by its range and the choices that it needs."""
        parts = [doc or item.doc]
        if item.range == "positive":
            parts.append("Above 0.")
        elif isinstance(item.range, list) and item.range not in ([0, 1], [-1, math.inf]):
            parts.append("From {:,} to {:,}.".format(*map(resolved, item.range)))
        elif item.kind == "table":
            parts.append(f"At most {resolved(item.rows)} row{'s' * (resolved(item.rows) > 1)}.")
        for name in (name for name in item.shown_if if name in owner.properties):
            wanted, choices = item.shown_if[name], owner.properties[name].choices
            wanted = [choice for choice in wanted if choice in choices]
            others = [choice for choice in choices if choice not in wanted]
            word, listed = ("Not", others) if len(others) < len(wanted) else ("Only", wanted)
            parts.append(f"{word} with {' or '.join(f'`{choice}`' for choice in listed)}.")
        return self.text(" ".join(parts))


def resolved(limit: Any) -> Any:
    return int(LIMITS[limit]) if isinstance(limit, str) else limit


LABELS = Style(lambda item: spaced(item.name))
