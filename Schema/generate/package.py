"""The Python package's functions, and its table of the properties.

A filter's [python] has the name of its `function`, the doc of its `image`, and an `example`. If it
gives more than an image, it also names the function that does its `work`, and the class in
_steady.py that this `returns`, or `yields` for each time.
"""

import textwrap

from classes import array_constant
from schema import ARRAYS, FILTERS, LABELS, Filter, Property, Style, Term, as_keyword, spaced

STYLE = Style(lambda item: f"`{item.keyword}`", '"{}"')
TYPES = {"real": "float", "table": "float", "text": "str", "array": "str"}
NOTES = """Choices are texts in any letter case. What goes by axis is one value, or one for each
axis in the image's own order: that of `shape` for an array, and x, y, z for SimpleITK and PyVista.
Messages give positions in that order too, and call an array's last axis x. An array beside the
image broadcasts to it without its channels, or for PyVista may be a name. A keyword that would have
no effect is an error."""

PREAMBLE = '''"""The public names, with a function for each filter."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from . import _call, _steady
from ._core import Report, release_memory
from ._properties import FILTERS
from ._steady import {results}

__all__ = {names}
'''

FUNCTION = '''
@_call.calls(FILTERS[{number}], {work})
def {function}(
    image: Any,
    *,
{keywords}
) -> {returns}:
    """{summary}

{doc}

    Parameters
    ----------
    image
{image}
{parameters}

    Returns
    -------
    {result}

    Raises
    ------
    ValueError, MemoryError, RuntimeError
        For bad input, too little memory, and a GPU that is missing or fails. Ctrl-C cancels.

    Examples
    --------
    >>> import numpy as np
{example}
    """
'''


def fill(text: str, depth: int) -> str:
    lines = textwrap.fill(STYLE.text(text), 100 - 4 * depth, break_on_hyphens=False)
    return textwrap.indent(lines, "    " * depth)


def signature(item: Property) -> str:
    if item.kind in ("array", "text"):
        return "Any = None" if item.kind == "array" else "str | None = None"
    if item.kind == "table":
        one = len(item.columns) == 1
        return ("float | Sequence[float]" if one else "Mapping[Any, Any] | Sequence[Any]") + " = ()"
    if item.kind == "switch":
        return f"bool = {bool(item.default)}"
    kind, first = "str" if item.choices else TYPES.get(item.kind, "int"), item.defaults[0]
    default = f'"{item.choices[first]}"' if item.choices else first
    if item.by_axis:
        has_pairs = len(item.defaults) > 3 or "By Face" in item.choices
        return f"{kind} | Sequence[{'Any' if has_pairs else kind}] = {default}"
    return f"Sequence[{kind}] = {(*item.defaults,)}" if item.columns else f"{kind} = {default}"


def function(which: Filter) -> str:
    first = [item.name for item in which.own]
    items = sorted(
        which.properties.values(),
        key=lambda i: first.index(i.name) if i.name in first else len(first),
    )
    items = [item for item in items if "python" in item.places]
    docs = (f"    {i.keyword}\n{fill(STYLE.describe(i, which, i.python_doc), 2)}" for i in items)
    keys = {"work": "_call.filtered_image", "returns": "Any"} | which.python
    result = "The result, of the image's kind, on its device and with its geometry."
    if "yields" in keys:
        keys["returns"], result = (
            f"Iterator[{keys['yields']}]",
            f"A `{keys['yields']}` for each time.",
        )
    elif "returns" in which.python:
        result = f"A `{keys['returns']}`."
    return FUNCTION.format_map(
        keys
        | {
            "number": which.number,
            "summary": which.summary,
            "doc": f"{fill(which.doc, 1)}\n\n{fill(NOTES, 1)}",
            "keywords": "\n".join(
                f"    {i.keyword}: {i.signature or signature(i)}," for i in items
            ),
            "image": fill(keys["image"], 2),
            "parameters": "\n".join(docs),
            "result": result,
            "example": textwrap.indent(keys["example"], "    "),
        }
    )


def functions() -> str:
    made = (name for f in FILTERS for key, name in f.python.items() if key in ("returns", "yields"))
    results = sorted({"Balance", *made})
    names = ["Report", *results, "release_memory", *(each.python["function"] for each in FILTERS)]
    preamble = PREAMBLE.format(results=", ".join(results), names=sorted(names))
    return "\n".join([preamble, *map(function, FILTERS)]).rstrip()


def entry(item: Property, name: str, which: Filter) -> str:
    """The fields of the package's own Property."""
    not_on_the_cpu = [Term("Backend", (which.properties["Backend"].number_of("CPU"),), True)]
    conditions = (
        which.shown_if(item),
        which.enabled_if(item) + [not_on_the_cpu] * item.gpu,
    )
    shown_if, enabled_if = ([list(map(tuple, terms)) for terms in each] for each in conditions)
    fields = {
        "name": name,
        "label": spaced(name),
        "keyword": as_keyword(name),
        "argument": item.keyword,
        "kind": TYPES.get(item.kind, "int"),
        "is_switch": item.kind == "switch",
        "places": item.places,
        "count": 0 if item.rows else len(item.defaults) or 1,
        "default": tuple(item.defaults),
        "choices": tuple(item.choices),
        "constants": tuple(item.constants),
        "row": item.row,
        "columns": tuple(item.columns),
        "by_axis": item.by_axis,
        "shown_if": shown_if,
        "enabled_if": enabled_if,
        "help": LABELS.describe(item, which),
    }
    pairs = (f"{key}={value if key == 'kind' else repr(value)}" for key, value in fields.items())
    return f"dict({', '.join(pairs)})"


def table() -> str:
    lines = ['"""What _properties.py is made from."""', "", "from typing import Any", ""]
    lines.append(
        f"ARRAYS = {[(array_constant(item), item.keyword, item.field) for item in ARRAYS]}"
    )
    lines.append("DECLARED: list[tuple[str, str, str, list[dict[str, Any]]]] = [")
    for which in FILTERS:
        shown = [i for of in which.groups.values() for i in of if i.kind != "report"]
        hidden = [i for i in which.properties.values() if i.places == ["core", "python"]]
        lines.append(f"    ({which.name!r}, {spaced(which.name)!r}, {which.summary!r}, [")
        lines += [f"        {entry(i, name, which)}," for i in shown + hidden for name in i.names]
        lines.append("    ]),")
    return "\n".join([*lines, "]"])
