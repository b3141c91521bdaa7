"""One image on its way through the core: its arrays in, and its result out."""

from __future__ import annotations

import ctypes
import functools
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import get_numpy_array_type, vtk_to_numpy
from vtkmodules.vtkCommonCore import (
    VTK_BIT,
    VTK_DOUBLE,
    VTK_FLOAT,
    VTK_UNSIGNED_CHAR,
    vtkAbstractArray,
    vtkDataArray,
    vtkInformationVector,
)
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkDataSetAttributes

from .. import _abi
from .._core import Context
from .arrays import allocate, take_result
from .hierarchy import Leaf

_DOUBLES = ctypes.POINTER(ctypes.c_double)


def encode(name: str | bytes | None) -> bytes | None:
    """VTK gives a name that is not UTF-8 as bytes."""
    return name.encode(errors="surrogateescape") if isinstance(name, str) else name


@functools.cache
def core_type(vtk_type: int) -> int:
    return _abi.TYPES.index(np.dtype(get_numpy_array_type(vtk_type)).name)


def result_type(of_core: int, of_input: int) -> int:
    if of_core == core_type(of_input):
        return int(VTK_UNSIGNED_CHAR if of_input == VTK_BIT else of_input)
    return int(
        {"uint8": VTK_UNSIGNED_CHAR, "float32": VTK_FLOAT}.get(_abi.TYPES[of_core], VTK_DOUBLE)
    )


def _coordinates_of(image: Any) -> list[Any]:
    """Of a rectilinear grid. Those that it lacks are NaN, which the core refuses."""
    if not image.IsA("vtkRectilinearGrid"):
        return []
    arrays = image.GetXCoordinates(), image.GetYCoordinates(), image.GetZCoordinates()
    axes = [np.full(max(points, 0), np.nan) for points in image.GetDimensions()]
    for axis, array in zip(axes, arrays):
        if array is not None and (count := min(len(axis), array.GetNumberOfTuples())):
            axis[:count] = vtk_to_numpy(array).flat[:count]
    return axes


class Catalogue:
    """An image's point and cell arrays, and an entry for each."""

    def __init__(self, image: Any, attribute: int) -> None:
        self.arrays: list[Any] = []
        entries = []
        for association in (vtkDataObject.POINT, vtkDataObject.CELL):
            group = image.GetAttributes(association)
            for array in map(group.GetAbstractArray, range(group.GetNumberOfArrays())):
                is_numeric = array.IsA("vtkDataArray")
                entry = _abi.Entry(
                    encode(array.GetName()),
                    None if is_numeric else encode(array.GetDataTypeAsString()),
                    association == vtkDataObject.CELL,
                    array is group.GetAbstractAttribute(attribute),
                    core_type(array.GetDataType()) if is_numeric else 0,
                    array.GetNumberOfComponents(),
                    array.GetNumberOfTuples(),
                )
                self.arrays.append(array)
                entries.append(entry)
        self.entries = (_abi.Entry * len(entries))(*entries)

    def describe(self) -> _abi.Block:
        return _abi.Block(entries=self.entries, count=len(self.entries))

    def find(self, name: str | bytes | None, prefers_cells: bool = False) -> Any:
        """The array that the core would filter, or None."""
        entry = _abi.library.cdiff_find_scalars(self.describe(), encode(name), prefers_cells)
        return None if entry < 0 else self.arrays[entry]


class Block:
    def __init__(
        self, leaf: Leaf, attribute: int, result_name: bytes | None, context: Context
    ) -> None:
        self.leaf, self.given, self.report = leaf, Catalogue(leaf.input, attribute), _abi.Report()
        self.coordinates = _coordinates_of(leaf.input)
        self.result: Any = None
        self.raised: BaseException | None = None  # by one of the core's callbacks
        self._result_name, self._context = result_name, context
        self._added: list[tuple[int, Any]] = []  # each with its association
        self._plain: list[Any] = []  # as the core reads them

    def describe(self) -> _abi.Block:
        image, block = self.leaf.input, self.given.describe()
        block.extent = image.GetExtent()
        if self.coordinates:
            block.coordinates = tuple(axis.ctypes.data_as(_DOUBLES) for axis in self.coordinates)
            block.spacing, block.direction = (1, 1, 1), tuple(np.eye(3).flat)
        else:
            block.origin, block.spacing = image.GetOrigin(), image.GetSpacing()
            block.direction = image.GetDirectionMatrix().GetData()
        block.role, block.place, block.partition = self.leaf[2:]
        block.report = ctypes.pointer(self.report)
        return block

    def read(self, entry: int) -> int:
        array = self.given.arrays[entry]
        vtk_type = array.GetDataType()
        if vtk_type == VTK_BIT or not array.HasStandardMemoryLayout():
            vtk_type = result_type(core_type(vtk_type), vtk_type)
            copy = allocate(vtk_type, array.GetNumberOfTuples(), array.GetNumberOfComponents())
            copy.DeepCopy(array)
            array = copy
        self._plain.append(array)
        return int(vtk_to_numpy(array).ctypes.data)

    def _make_result(self, beside: Any, kind: int, components: int) -> Any:
        vtk_type = result_type(kind, beside.GetDataType())
        return take_result(self._context, vtk_type, beside.GetNumberOfTuples(), components)

    def create(self, entry: int, _bytes: int, pointer: Any) -> None:
        self._entry, scalars, image = entry, self.given.arrays[entry], pointer.contents
        self.result = self._make_result(scalars, image.output_type, image.components)
        self.result.SetName(self._result_name or scalars.GetName())
        self.result.CopyComponentNames(scalars)
        self._range = np.empty((image.components, 2))
        image.range = self._range.ctypes.data_as(_DOUBLES)
        image.output = vtk_to_numpy(self.result).ctypes.data

    def add(self, entry: int, name: bytes, kind: int, components: int) -> int:
        array = self._make_result(self.given.arrays[entry], kind, components)
        array.SetName(name.decode())
        self._added.append((self.given.entries[entry].on_cells, array))
        return int(vtk_to_numpy(array).ctypes.data)

    def deliver(self) -> bool:
        """Returns whether there are any results."""
        if self.result is not None:
            self._replace_scalars()
        for association, array in self._added:
            group = self.leaf.output.GetAttributes(association)
            index = group.AddArray(array)
            if array.GetNumberOfComponents() == 3 and group.GetVectors() is None:
                group.SetActiveAttribute(index, vtkDataSetAttributes.VECTORS)
        return self.result is not None or bool(self._added)

    def _replace_scalars(self) -> None:
        """An array with a name replaces its namesake; one without is known by its role alone."""
        association = self.given.entries[self._entry].on_cells
        before, after = (image.GetAttributes(association) for image in self.leaf[:2])
        index = -1 if self.result.GetName() is None else after.AddArray(self.result)
        for role in range(vtkDataSetAttributes.NUM_ATTRIBUTES):
            if before.GetAbstractAttribute(role) is not self.given.arrays[self._entry]:
                continue
            if index < 0:
                after.SetAttribute(self.result, role)
            else:
                after.SetActiveAttribute(index, role)
        if np.isfinite(self._range).all():
            self._announce_range()

    def _announce_range(self) -> None:
        """This spares ParaView's scan, which takes longer than diffusing."""
        for key in (vtkAbstractArray.PER_COMPONENT(), vtkAbstractArray.PER_FINITE_COMPONENT()):
            components = vtkInformationVector()
            components.SetNumberOfInformationObjects(len(self._range))
            for number, ends in enumerate(self._range.tolist()):
                vtkDataArray.COMPONENT_RANGE().Set(components.GetInformationObject(number), ends, 2)
            key.Set(self.result.GetInformation(), components)
