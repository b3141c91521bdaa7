"""The public header's settings and arrays, and the core's tables of them."""

import itertools
import math
import re
import textwrap

from schema import ALL, ARRAYS, FILTERS, SHARED, Filter, Property, Style, resolved, snake, spaced

STYLE = Style(lambda item: item.field)
TYPES = {"switch": "int", "integer": "int", "mebibytes": "uint64_t"}
COMPANIONS = ARRAYS[1:]
ARRAYS_HEAD = """\
// CD_ARRAY(NAME, field, label, filters) for each optional input array. `field` is its member of
// cdiff_image, cdiff_strides and cdiff_collection. `filters` has a bit for each cdiff_filter that
// takes it. Define the macro, and include this file, which undefines it."""
GROUPS_HEAD = """\
// The parts of cdiff_settings that the filters pass down.
#pragma once

#include "cuda_diffusion.h"

#include <string.h>"""


def comment(text: str) -> str:
    """A C comment, whose closing mark stays on the line of the last word, as clang-format has
    it."""
    lines = textwrap.wrap(f"{text}\0*/", 95, break_on_hyphens=False)
    return "  /* " + "\n   * ".join(lines).replace("\0", " ")


def type_of(item: Property) -> str:
    return item.c_type or (
        f"cdiff_{item.field}" if item.choices else TYPES.get(item.kind, "double")
    )


def constants(item: Property) -> list[str]:
    prefix = item.c_prefix or item.prefix
    return item.c_names or [f"CDIFF_{prefix}{snake(choice).upper()}" for choice in item.choices]


def constant_of(which: Filter) -> str:
    return f"CDIFF_FILTER_{which.stem.upper()}"


def count_field(item: Property) -> str:
    return item.count_field or f"{snake(spaced(item.row))}_count"


def capacity(item: Property) -> str:
    if resolved(item.rows) * len(item.columns) > resolved("CDIFF_MAX_SETTING"):
        raise ValueError(f"{item.name} holds more values than CDIFF_MAX_SETTING.")
    return f"{len(item.columns)} * {item.rows}".removeprefix("1 * ")


def enumerations() -> str:
    listed = {"cdiff_filter": [constant_of(each) for each in FILTERS]}
    listed |= {type_of(item): constants(item) for item in ALL if item.choices and item.is_setting}
    return "\n\n".join(
        "\n".join([f"typedef enum {name} {{", *(f"  {each}," for each in names), f"}} {name};"])
        for name, names in listed.items()
    )


def member_of(item: Property) -> str:
    """Properties whose fields are `name[0]`, `name[1]` and so on share one array."""
    return item.field.partition("[")[0]


def declare(items: list[Property]) -> list[str]:
    """The members of cdiff_settings for the properties that share one."""
    item = items[0]
    length = capacity(item) if item.rows else sum(len(i.defaults) * len(i.names) for i in items)
    member = f"  {type_of(item)} {member_of(item)}{f'[{length}]' * (length != 1)};"
    return [member, *[f"  int {count_field(item)}; /* of values */"] * bool(item.rows)]


def fields() -> str:
    lines = []
    for owner in (*FILTERS, *SHARED):
        settings = [item for item in owner.own if item.is_setting]
        if settings:
            users = [spaced(each.name) for each in FILTERS if each.has(settings[0])]
            lines += [
                "",
                comment(f"-- {' and '.join(users) if owner.parent else 'All filters'} --"),
            ]
        for _, group in itertools.groupby(settings, member_of):
            items = list(group)
            item, defaults = items[0], [n for i in items for n in i.defaults * len(i.names)]
            text = " ".join(STYLE.describe(each, owner, each.c_doc) for each in items)
            shown = (constants(item)[n] if item.choices else f"{n:g}" for n in defaults)
            lines.append(comment(f"[{' '.join(shown)}] " * any(defaults) + text))
            lines += declare(items)
    return "\n".join(lines)


def setting_groups() -> str:
    lines = [GROUPS_HEAD]
    for group in sorted({item.group for item in ALL} - {""}):
        name, own = f"cd_{group}_settings", [item for item in ALL if item.group == group]
        members = [m for _, items in itertools.groupby(own, member_of) for m in declare([*items])]
        lines += ["", f"typedef struct {name} {{", *members, f"}} {name};", ""]
        lines.append(f"static inline {name} cd_get_{group}_settings(const cdiff_settings* all) {{")
        lines.append(f"  {name} part;")
        for member in re.findall(r"(\w+)(?:\[.*\])?;", "\n".join(members)):
            lines.append(f"  memcpy(&part.{member}, &all->{member}, sizeof part.{member});")
        lines += ["  return part;", "}"]
    return "\n".join(lines)


def header_regions() -> dict[str, str]:
    inputs = (f"{comment(STYLE.text(i.doc))}\n  cdiff_array {i.field};" for i in COMPANIONS)
    return {
        "strides": "\n".join(f"  const int64_t* {item.field};" for item in COMPANIONS),
        "arrays": "\n".join(inputs),
        "choices": enumerations(),
        "settings": fields(),
        "names": "\n".join(f"  const char* {item.field};" for item in COMPANIONS),
    }


def filters_with(item: Property) -> str:
    """A C expression with a bit for each filter that has the property."""
    owners = [each for each in FILTERS if item.all_filters or each.has(item)]
    return "~0U" if owners == FILTERS else " | ".join(f"1U << {constant_of(f)}" for f in owners)


def check_of(item: Property) -> str:
    """Its kind in settings.c, and its range."""
    if item.kind == "table":
        return f"TABLE, .count = {capacity(item)}, .length_offset = AT({count_field(item)})"
    if item.kind == "mebibytes" or isinstance(item.range, str):
        return (item.range or item.kind).upper()
    if item.kind == "real" and not item.range:
        return "REAL"
    last = constants(item)[-1] if item.choices else 1 if item.kind == "switch" else math.inf
    least, greatest = item.range or (0, last)
    kind = {"double": "BOUNDED", "int64_t": "INT64"}.get(type_of(item), "INT")
    greatest = (
        ("DBL_MAX" if item.kind == "real" else "INT32_MAX") if greatest == math.inf else greatest
    )
    return f"{kind}, .least = {least}, .greatest = {greatest}"


def settings_table() -> str:
    last = constant_of(FILTERS[-1])
    rows = [f'"Filter", "The filter", AT(filter), INT, .greatest = {last}, .filters = ~0U']
    (model,) = (item for item in ALL if item.name == "Model")
    for item in (item for item in ALL if item.is_setting):
        count, models = len(item.defaults), map(model.number_of, item.shown_if.get("Model", ()))
        rest = [check_of(item), f".filters = {filters_with(item)}"]
        rest += [f".initial = {value}" for value in {*item.defaults} - {0}]
        rest += [f".count = {count}"] * (count > 1)
        if bits := " | ".join(f"1U << {constants(model)[n]}" for n in models):
            rest.append(f".models = {bits}")
        for index, name in enumerate(item.names):
            label = item.label or "One of the " * (count > 1) + spaced(name)
            field = item.field + f"[{index}]" * bool(item.each)
            rows.append(f'"{name}", "{label}", AT({field}), {", ".join(rest)}')
    return "// The rows of the table of settings.\n" + "\n".join(f"{{{row}}}," for row in rows)


def arrays_table() -> str:
    rows = (
        f'CD_ARRAY({item.field.upper()}, {item.field}, "{spaced(item.name)}", {filters_with(item)})'
        for item in COMPANIONS
    )
    return "\n".join([ARRAYS_HEAD, *rows, "#undef CD_ARRAY"])
