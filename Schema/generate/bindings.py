"""The public header, for ctypes. It reads only as much of C as that header uses."""

import re
from keyword import iskeyword

PREAMBLE = '''"""cuda_diffusion.h, for ctypes."""

import ctypes
from pathlib import Path
from typing import Any, ClassVar

import numpy as np


class Sized(ctypes.Structure):
    _fields_: ClassVar[Any] = (("struct_size", ctypes.c_size_t),)

    def __init__(self, **fields: Any) -> None:
        super().__init__(ctypes.sizeof(self), **fields)


library: ctypes.CDLL = np.ctypeslib.load_library("libcuda_diffusion", Path(__file__).parent)
'''
PLAIN = ("char", "int", "double", "size_t", "uint8_t", "int64_t", "uint64_t")
CALLBACK = re.compile(r"(.+)\(\*(\w+)\)\((.*)\)")


def python_name(c_name: str) -> str:
    return c_name.removeprefix("cdiff_").title().replace("_", "")


def ctype(base: str, name: str, types: dict[str, str]) -> str:
    """The ctypes type of one declarator, such as `*data` or `size[3]`."""
    is_pointer = name.lstrip().startswith("*")
    if is_pointer and base in ("void", "cdiff_context", "uint8_t"):
        return "ctypes.py_object" if name.endswith("user") else "ctypes.c_void_p"
    if is_pointer and base == "char":
        return "ctypes.c_char_p"
    each = f"ctypes.POINTER({types[base]})" if is_pointer else types[base]
    lengths = re.findall(r"\[(.+?)\]", name.replace("CDIFF_", ""))
    return " * ".join([each, *(f"({n})" if " " in n else n for n in reversed(lengths))])


def declared(declaration: str, types: dict[str, str]) -> list[tuple[str, str]]:
    """The names and the types of `const double *a, b[3]`."""
    base, names = re.findall(r"(\w+)(.*)", declaration.replace("const ", ""))[0]
    return [("".join(re.findall(r"\w+", n)[:1]), ctype(base, n, types)) for n in names.split(",")]


def signature(result: str, parameters: str, types: dict[str, str]) -> list[str]:
    pointers = re.sub(r"(\w+)\[\w+\]", r"*\1", parameters)
    parts = [result, *pointers.split(",")] if parameters != "void" else [result]
    return [declared(part, types)[0][1] for part in parts]


def callback(match: re.Match[str], types: dict[str, str]) -> str:
    types[match[2]] = python_name(match[2])
    return (
        f"{types[match[2]]} = ctypes.CFUNCTYPE({', '.join(signature(match[1], match[3], types))})"
    )


def struct(name: str, body: str, types: dict[str, str]) -> list[str]:
    callbacks, fields = [], []
    for declaration in body.split(";")[:-1]:
        if match := CALLBACK.match(declaration):
            callbacks.append(callback(match, types))
            fields.append((match[2], types[match[2]]))
        else:
            fields += declared(declaration, types)
    types[name], is_sized = python_name(name), fields[0][0] == "struct_size"
    return [
        *callbacks,
        f"\n\nclass {types[name]}({'Sized' if is_sized else 'ctypes.Structure'}):",
        "    _fields_ = (",
        *(f'        ("{field}{"_" * iskeyword(field)}", {of}),' for field, of in fields[is_sized:]),
        "    )\n\n",
    ]


def module(header: str) -> str:
    header = re.sub(r"/\*.*?\*/", "", header, flags=re.S)
    limits = re.findall(r"#define CDIFF_(\w+) (\d+) *$", header, re.M)
    lines = [PREAMBLE, *(f"{name} = {value}" for name, value in limits)]
    types = {"void": "None"} | {
        name: "ctypes.c_" + re.sub(r"(?<=\d)_t", "", name) for name in PLAIN
    }
    text = " ".join(re.sub(r"^#.*", "", header, flags=re.M).split())
    for statement in re.findall(r"(?:typedef|CDIFF_API) ((?:{.*?}|[^;])*);", text):
        if match := re.match(r"enum (\w+) {(.*)}", statement):
            types[match[1]], names = "ctypes.c_int", re.findall(r"CDIFF_(\w+)", match[2])
            lines += [f"{name} = {number}" for number, name in enumerate(names)]
            if match[1] == "cdiff_type":
                lines.append(f"TYPES = {[name.lower() for name in names]}")
        elif match := re.match(r"struct (\w+) {(.*)}", statement):
            lines += struct(match[1], match[2], types)
        elif match := CALLBACK.match(statement):
            lines.append(callback(match, types))
        elif match := re.match(r"(.+) (\w+)\((.*)\)", statement):
            result, *parameters = signature(match[1], match[3], types)
            lines.append(f"library.{match[2]}.restype = {result}")
            lines.append(f"library.{match[2]}.argtypes = [{', '.join(parameters)}]")
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines))
