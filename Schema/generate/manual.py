"""The tables of docs/properties.md."""

from schema import Filter, Property, Style

STYLE = Style(lambda item: f"`{item.name}`", "`{}`", keeps_links=True)
NO_VALUE = {"array": "none", "report": "read-only", "table": "empty", "text": "empty"}


def default_of(item: Property) -> str:
    if item.choices:
        return f"`{item.choices[item.defaults[0]]}`"
    if item.kind == "switch":
        return "on" if item.default else "off"
    if item.index == 0:
        return "the active array"
    return NO_VALUE.get(item.kind) or " ".join(map(str, item.defaults))


def table(which: Filter) -> str:
    """The table of a filter's own properties, and of inherited ones that it says more about."""
    rows = ["| Property | Default | Meaning |", "|---|---|---|"]
    for item in (*(item for item in which.changed if item.more), *which.own):
        if "panel" in item.places:
            meaning = "⚙ " * item.advanced + STYLE.describe(item, which, f"{item.doc} {item.more}")
            others = [
                f"`{choice}`"
                for choice in item.choices
                if f"`{choice}`" not in meaning + default_of(item)
            ]
            meaning += f" Or {', '.join(others)}." * bool(others)
            names = ", ".join(f"`{name}`" for name in item.names)
            rows.append(f"| {names} | {default_of(item)} | {meaning} |")
    return "\n".join(["", *rows, ""])
