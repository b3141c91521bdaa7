"""The VTK classes that hold the properties."""

import textwrap

from core import constant_of
from schema import ARRAYS, Filter, Property, Style, snake, spaced

STYLE = Style(lambda item: item.name)
TYPES = {"switch": "bool", "real": "double", "table": "std::vector<double>", "text": "char*"}
VISITOR = "std::function<void(const char*, const double*, int)>"

HEADER = """/**
 * @class   {name}
 * @brief   {summary}
 *
{doc}
 */
#ifndef {name}_h
#define {name}_h

#include "vtkCudaDiffusionFiltersModule.h" // for the export macro
#include "{parent}.h"

#include <functional> // for std::function
#include <vector>     // for std::vector

class VTKCUDADIFFUSIONFILTERS_EXPORT {name} : public {parent}
{{
public:
{public}

protected:
  {name}() = default;
  ~{name}() override;

  /**
   * Lists the properties that are settings of the core, in the form that cdiff_set takes. It
   * allocates nothing if `visit` holds a std::cref, and so cannot fail inside a setter.
   */
  {protected}

private:
  {name}(const {name}&) = delete;
  void operator=(const {name}&) = delete;

{private}
}};

#endif"""

SOURCE = """#include "{name}.h"

#include <cuda_diffusion.h>

#include <vtkObjectFactory.h>
{new}
{name}::~{name}(){destructor}

void {name}::VisitSettings(const {visitor}& visit) const
{{
{visits}
}}"""

TABLE = """void Set{name}(const std::vector<double>& values)
{{
  if (values != this->{name})
  {{
    this->{name} = values;
    this->Modified();
  }}
}}
const std::vector<double>& Get{name}() const {{ return this->{name}; }}
void Add{row}({parameters})
{{
  this->{name}.insert(this->{name}.end(), {{ {columns} }});
  this->Modified();
}}
void Clear{name}() {{ this->Set{name}({{}}); }}"""

ARRAY_NAMES = """#ifndef vtkCudaDiffusionArrayNames_h
#define vtkCudaDiffusionArrayNames_h

#include <cuda_diffusion.h>

namespace vtkCudaDiffusion
{{
// Where a collection has the name of each of the InputArrays.
inline constexpr const char* cdiff_collection::*ArrayNames[] = {{
{}}};
}}

#endif""".format("".join(f"  &cdiff_collection::{item.field},\n" for item in ARRAYS))


def doxygen(text: str) -> str:
    return textwrap.fill(
        text, 98, initial_indent=" * ", subsequent_indent=" * ", break_on_hyphens=False
    )


def array_constant(item: Property) -> str:
    return snake(spaced(item.name)).upper().removesuffix("_ARRAY") + "_ARRAY"


def enumeration(name: str, constants: list[str]) -> str:
    return f"enum {name}\n{{\n  " + ",\n  ".join(constants) + "\n};"


def initial(item: Property) -> str:
    if item.kind in ("table", "text"):
        return "{}"
    if item.kind == "switch":
        return str(bool(item.default)).lower()
    values = ", ".join(item.constants[n] if item.choices else str(n) for n in item.defaults)
    return f"{{ {values} }}" if len(item.defaults) > 1 else values


def declaration(item: Property, name: str) -> str:
    length = f"[{len(item.defaults)}]" * (len(item.defaults) > 1)
    return f"  {TYPES.get(item.kind, 'int')} {name}{length} = {initial(item)};"


def macros(item: Property, name: str) -> list[str]:
    if item.kind == "table":
        columns = [snake(column) for column in item.columns]
        parameters = ", ".join(f"double {column}" for column in columns)
        return [
            TABLE.format(name=name, row=item.row, parameters=parameters, columns=", ".join(columns))
        ]
    if item.kind == "text":
        return [f"vtkSetStringMacro({name});", f"vtkGetStringMacro({name});"]
    vector = f"Vector{len(item.defaults)}" * (len(item.defaults) > 1)
    kinds = [f"Set{vector}", f"Get{vector}", *["Boolean"] * (item.kind == "switch")]
    return [f"vtk{kind}Macro({name}, {TYPES.get(item.kind, 'int')});" for kind in kinds]


def accessors(item: Property, which: Filter) -> str:
    plural = item.plural or f"{item.name}s"
    text = STYLE.describe(item, which) + f" One of {plural}." * bool(item.choices)
    text += f" The default is {initial(item).strip('{ }') or 'empty'}."
    lines = [enumeration(plural, item.constants)] * bool(item.choices)
    lines += ["///@{", "/**", doxygen(text), " */"]
    return "\n".join([*lines, *(m for name in item.names for m in macros(item, name)), "///@}"])


def visit(name: str, values: list[str]) -> str:
    doubles = ", ".join(f"static_cast<double>({value})" for value in values)
    return f'const double of{name}[] = {{ {doubles} }};\nvisit("{name}", of{name}, {len(values)});'


def visit_member(item: Property, name: str) -> str:
    member, count = f"this->{name}", len(item.defaults)
    if item.kind == "table":
        return f'visit("{name}", {member}.data(), static_cast<int>({member}.size()));'
    return visit(name, [f"{member}[{i}]" for i in range(count)] if count > 1 else [member])


def files(which: Filter) -> dict[str, str]:
    name, is_filter, parent = f"vtkImage{which.name}", which.number >= 0, which.parent
    base = "vtkImage" + (parent.subclass or parent.name if parent else "Algorithm")
    own = [item for item in which.own if "vtk" in item.places and item.kind != "array"]
    named = [(item, each) for item in own for each in item.names]

    arrays = (item for item in which.properties.values() if item.kind == "array")
    doc = [STYLE.text(which.doc), "SetInputArrayToProcess() chooses these arrays:"]
    doc += [f"- {array_constant(item)}: {STYLE.text(item.doc)}" for item in arrays]
    doc += [
        f"It ignores {each}."
        for each in which.without
        if parent and "vtk" in parent.properties[each].places
    ]
    public = [f"static {name}* New();\nvtk" if is_filter else "vtkAbstract"]
    public[0] += f"TypeMacro({name}, {base});"
    public += [enumeration("InputArrays", list(map(array_constant, ARRAYS)))] * (not parent)
    public += [accessors(item, which) for item in own]
    method = f"void VisitSettings(const {VISITOR}& visit) const"
    protected = [f"{method} override;" if parent else f"virtual {method};", which.cxx]
    members = (declaration(item, each) for item, each in named)

    visits = ["this->Superclass::VisitSettings(visit);"] * bool(parent)
    visits += [visit("Filter", [constant_of(which)])] * is_filter
    visits += [visit_member(item, each) for item, each in named if item.is_setting]
    texts = "".join(f"  delete[] this->{each};\n" for item, each in named if item.kind == "text")
    return {
        f"Filters/{name}.h": HEADER.format(
            name=name,
            parent=base,
            summary=which.summary,
            doc="\n *\n".join(map(doxygen, filter(None, doc))),
            public=textwrap.indent("\n\n".join(public), "  "),
            protected="\n  ".join(filter(None, protected)),
            private="\n".join(members),
        ),
        f"Filters/{name}.cxx": SOURCE.format(
            name=name,
            visitor=VISITOR,
            new=f"\nvtkStandardNewMacro({name});\n" * is_filter,
            destructor=f"\n{{\n{texts}}}" if texts else " = default;",
            visits=textwrap.indent("\n".join(visits), "  "),
        ),
    }
