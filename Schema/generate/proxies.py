"""The server-manager XML."""

import colorsys
import textwrap
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from schema import FILTERS, LABELS, Filter, Property, Term, spaced

HEAD = """
    State files key on these names, and Python on these labels. Neither may change.

    The client observes each proxy that has the hint CudaDiffusionClient.

    A range is that of a slider; any value can be typed. The plugins fit it to the input by the
    last SliderEnd that applies to the model: it ends at the factor, times the range of Scalars
    and the spacing, each to the given power.

    The views show the array that a ShownArray names for the choice of its property, on a scale from
    0 to 1. With no such hint they show the result, on the scale of Scalars.

    A ColorMap replaces ParaView's default colours. Its points are a place from 0 to 1, red, green
    and blue. With replaces_grey it also replaces plain grey, and unlocks that map's range. With
    by_label, and if there are few labels, each takes the colour of one point.

    An array with no default would be taken from the active source before Python sets Input. Its
    first value is its index, but ParaView also takes that for a default name. So for Scalars it is
    empty, and for the other arrays it is spelled as no name is likely to be.
  """
INPUT = """<InputProperty name="Input" command="SetInputConnection">
<ProxyGroupDomain name="groups"><Group name="sources"/><Group name="filters"/></ProxyGroupDomain>
<DataTypeDomain name="input_type"><DataType value="vtkImageData"/>
<DataType value="vtkRectilinearGrid"/></DataTypeDomain>
<InputArrayDomain name="any_array" attribute_type="any"/>
<Documentation>An image, a volume or a rectilinear grid, or a composite of them.</Documentation>
</InputProperty>"""
FRAMES = """<DoubleVectorProperty name="TimestepValues" information_only="1" repeatable="1"
panel_visibility="never"><TimeStepsInformationHelper/>
<Documentation>The times of the frames.</Documentation></DoubleVectorProperty>"""
# Only a field with no label gets the panel's whole width, and scripts cannot reach such a one. An
# empty label would break a trace, so it is a byte order mark, which Qt drops. The client fills it.
WIDE_REPORT = """<StringVectorProperty name="WideReport" label="&#xFEFF;" information_only="1"
number_of_elements="1" default_values="" panel_visibility="default">
<Hints><Widget type="one_liner_wrapped"/></Hints></StringVectorProperty>"""
# The client does the work. But a button with no command would have ParaView make the filter anew.
COMPARE = """<Property name="CompareWithInput" label="Compare With Input" command="GetReport"
panel_widget="command_button"><Documentation>Shows the input in place of the result, with the same
slice and colours, or the result again.</Documentation></Property>"""
TYPICAL_RANGE = """<DoubleVectorProperty name="TypicalRange" command="GetTypicalRange"
information_only="1" number_of_elements="2" default_values="0 0" panel_visibility="never"/>"""
TYPES = dict.fromkeys(("real", "table"), "Double") | dict.fromkeys(
    ("text", "array", "report"), "String"
)
# What a decorator sees in an array that is not chosen, and in a table with no rows.
EMPTY: dict[str, dict[str, Any]] = {
    "array": {"index": 4, "value": "None"},
    "table": {"value": "null"},
}


def words(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def add(parent: Element, tag: str, /, **attributes: Any) -> Element:
    return ElementTree.SubElement(parent, tag, {key: words(v) for key, v in attributes.items()})


def document(parent: Element, text: str, depth: int, **attributes: str) -> None:
    indent = "\n" + "  " * depth
    lines = textwrap.wrap(text, 100 - len(indent), break_on_hyphens=False)
    add(parent, "Documentation", **attributes).text = f"{indent}  ".join(["", *lines]) + indent


def attributes(item: Property, name: str) -> dict[str, Any]:
    if item.kind == "array":
        first = f"{item.index:011};0;0" if item.index else ";;"
        return {
            "command": "SetInputArrayToProcess",
            "number_of_elements": 5,
            "element_types": "0 0 0 0 2",
            "animateable": 0,
            "default_values": f"{first};0;None",
            "default_values_delimiter": ";",
        }
    if item.kind == "table":
        return {
            "command": f"Add{item.row}",
            "clean_command": f"Clear{name}",
            "repeat_command": 1,
            "number_of_elements": 0,
            "number_of_elements_per_command": len(item.columns),
            "animateable": 0,
        }
    values = {"number_of_elements": len(item.defaults) or 1, "default_values": item.defaults}
    if item.kind == "report":
        return {
            "command": f"Get{name}",
            "information_only": 1,
            **values,
            "panel_visibility": "default",
        }
    return {"command": f"Set{name}", **values}


def add_domain(element: Element, item: Property) -> None:
    if item.kind == "array":
        domain = add(element, "ArrayListDomain", name="array_list", attribute_type="Scalars")
        domain.attrib |= {"input_domain_name": "any_array"} | (
            {"none_string": "None"} if item.index else {}
        )
        add(add(domain, "RequiredProperties"), "Property", name="Input", function="Input")
    elif item.kind == "choice":
        domain = add(element, "EnumerationDomain", name="enum")
        for number, text in enumerate(item.choices):
            add(domain, "Entry", value=number, text=text)
    elif item.kind == "switch":
        add(element, "BooleanDomain", name="bool")
    elif item.kind == "report":
        add(element, "SimpleStringInformationHelper")
    elif item.slider:
        ends = dict(zip(("min", "max"), item.slider, strict=False))
        add(element, f"{TYPES.get(item.kind, 'Int')}RangeDomain", name="range", **ends)


def add_decorator(hints: Element, mode: str, terms: list[Term], which: Filter) -> None:
    if len(terms) > 1:
        composite = add(hints, "PropertyWidgetDecorator", type="CompositeDecorator")
        hints = add(composite, "Expression", type="or")
    for name, values, inverse in terms:
        test = {"values" if len(values) > 1 else "value": values} | (
            {"inverse": (1,)} if inverse else {}
        )
        if name in which.properties:
            test |= EMPTY.get(which.properties[name].kind, {})
        add(
            hints,
            "PropertyWidgetDecorator",
            type="GenericDecorator",
            mode=mode,
            property=name,
            **test,
        )


def slider_ends(item: Property, which: Filter) -> list[dict[str, Any]]:
    """The property's slider ends, with the models as numbers."""
    return [
        end | {"models": tuple(map(which.properties["Model"].number_of, end["models"]))}
        if "models" in end
        else end
        for end in item.slider_ends
    ]


def add_hints(element: Element, item: Property, which: Filter) -> None:
    hints = Element("Hints")
    for terms in which.in_panel_if(item, element.attrib["name"]):
        add_decorator(hints, "visibility", terms, which)
    for terms in which.enabled_if(item):
        add_decorator(hints, "enabled_state", terms, which)
    if item.columns:
        labels = add(hints, "ShowComponentLabels")
        for number, label in enumerate(item.columns):
            add(labels, "ComponentLabel", component=number, label=label)
    if item.kind == "report":  # which scripts lose if its panel_visibility is "never"
        add_decorator(hints, "visibility", [Term(item.name, (0,))], which)
    element.extend([hints] if len(hints) else [])


def label_colors(count: int = 64) -> list[float]:
    """Black, and then hues that differ by the golden angle, so that neighbours stand apart."""
    colors = [(0, 0, 0), *(colorsys.hsv_to_rgb(0.382 * n % 1, 0.7, 1) for n in range(count))]
    return [round(number, 3) for n, color in enumerate(colors) for number in (n / count, *color)]


COLOR_MAPS: dict[str, dict[str, Any]] = {
    "grey": {"points": [0, 0, 0, 0, 1, 1, 1, 1]},
    "labels": {"points": label_colors(), "replaces_grey": 1, "by_label": 1},
}


def add_proxy(group: Element, which: Filter) -> None:
    names = {"name": which.name, "class": f"vtkImage{which.name}", "label": spaced(which.name)}
    proxy = add(group, "CudaDiffusionProxy", **names)
    document(proxy, LABELS.text(which.doc), 3, short_help=which.summary, long_help=which.summary)
    proxy.extend(map(ElementTree.fromstring, [INPUT, WIDE_REPORT] + [COMPARE] * bool(which.colors)))
    for item, name in ((i, name) for of in which.groups.values() for i in of for name in i.names):
        tag = f"{TYPES.get(item.kind, 'Int')}VectorProperty"
        element = add(proxy, tag, name=name, label=spaced(name), **attributes(item, name))
        element.attrib |= {"panel_visibility": "advanced"} if item.advanced else {}
        add_domain(element, item)
        document(element, LABELS.describe(item, which), 4)
        add_hints(element, item, which)
    proxy.extend([ElementTree.fromstring(TYPICAL_RANGE)] * (which.colors == "grey"))
    proxy.extend([ElementTree.fromstring(FRAMES)] * which.has_frames)
    for label, items in which.groups.items():
        if [item.name for item in items] != [label]:
            members = add(proxy, "PropertyGroup", label=label)
            for name in (name for item in items for name in item.names):
                add(members, "Property", name=name)
    hints = add(proxy, "Hints")
    add(hints, "CudaDiffusionClient")
    add(hints, "ShowInMenu", category=which.menu, icon=f":/CudaDiffusion/{which.icon}")
    sliders = add(hints, "SliderEnds")
    for item in which.properties.values():
        for end in slider_ends(item, which):
            add(sliders, "SliderEnd", property=item.name, **end)
    if which.colors:
        add(hints, "ColorMap", **COLOR_MAPS[which.colors])
    if which.shows:
        add(hints, "ShownArray", **which.shows)


def xml(notice: str) -> str:
    root = Element("ServerManagerConfiguration")
    root.append(ElementTree.Comment(f" {notice}\n{HEAD}"))
    group = add(root, "ProxyGroup", name="filters")
    for which in FILTERS:
        add_proxy(group, which)
    ElementTree.indent(root)
    return ElementTree.tostring(root).decode()
