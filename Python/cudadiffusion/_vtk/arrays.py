"""VTK arrays. A shallow copy may outlive any Python object, so VTK must free a new one's memory."""

from __future__ import annotations

import ctypes
import functools
from typing import Any

import numpy as np
from vtkmodules import vtkCommonCore
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkDataArray

from .._abi import library
from .._core import Context

# As GCC and Clang spell the types in the name of a symbol.
_MANGLED = {"char": "c", "signed char": "a", "unsigned char": "h", "float": "f", "double": "d"}
_MANGLED |= {"short": "s", "int": "i", "long": "l", "long long": "x"}
_MANGLED |= {"unsigned short": "t", "unsigned int": "j", "unsigned long": "m"}


@functools.cache
def _free_function_setter(type_name: str) -> Any:
    """VTK does not wrap SetArrayFreeFunction. None if its symbol is another, as on Windows."""
    symbol = f"_ZN23vtkAOSDataArrayTemplateI{_MANGLED.get(type_name)}E20SetArrayFreeFunctionEPFvPvE"
    try:
        vtk = ctypes.CDLL(vtkCommonCore.__file__)
        return ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)((symbol, vtk))
    except (AttributeError, OSError):
        return None


def allocate(vtk_type: int, tuples: int, components: int) -> Any:
    """VTK ends the process if memory is short, so NumPy tries the size first."""
    array = vtkDataArray.CreateDataArray(vtk_type)
    np.empty(tuples * components * array.GetDataTypeSize(), np.uint8)
    array.SetNumberOfComponents(components)
    array.SetNumberOfTuples(tuples)
    return array


def take_result(context: Context, vtk_type: int, tuples: int, components: int) -> Any:
    """From the context's pool, whose pages are already mapped, and pinned if a GPU ran."""
    array = vtkDataArray.CreateDataArray(vtk_type)
    if not (set_free_function := _free_function_setter(array.GetDataTypeAsString())):
        return allocate(vtk_type, tuples, components)
    size = tuples * components * array.GetDataTypeSize()
    memory = (ctypes.c_char * size).from_address(context.take_bytes(size))
    array.SetNumberOfComponents(components)
    array.SetVoidArray(memory, tuples * components, 1)
    set_free_function(int(array.__this__.split("_")[1], 16), library.cdiff_give_back)
    return array


def typical_range(array: Any) -> tuple[float, float]:
    """As TypicalRangeOf in Filters/vtkCudaDiffusionArrays.h."""
    if array is None or array.GetNumberOfComponents() > 1:
        return 0, 0
    values = vtk_to_numpy(array)
    picked = values[np.arange(min(len(values), 1 << 14), dtype="i8") * 1_000_003 % len(values)]
    picked = np.sort(picked[np.isfinite(picked)])
    picked = picked[(picked[:1] < picked) & (picked < picked[-1:])]
    tail = len(picked) // 500
    return (float(picked[tail]), float(picked[-1 - tail])) if len(picked) else (0, 0)


def blank(arrays: Any) -> None:
    """Replaces the numbers by NaN, but for VTK's own arrays, such as that of ghosts."""
    for array in filter(None, map(arrays.GetArray, range(arrays.GetNumberOfArrays()))):
        if (name := array.GetName()) and name[:3] != "vtk":
            shape = array.GetNumberOfTuples(), array.GetNumberOfComponents()
            made = numpy_to_vtk(np.full(shape, np.nan, "f4"), deep=True)
            made.SetName(name)
            arrays.AddArray(made)
