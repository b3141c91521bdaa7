"""The images in an input, which may be composite, and their places in it."""

from __future__ import annotations

from typing import Any, NamedTuple

from vtkmodules.vtkCommonDataModel import vtkPartitionedDataSet

from .. import _abi
from .._images import is_grid


class Leaf(NamedTuple):
    input: Any
    output: Any
    role: int
    place: int
    partition: int


def _partitions_in(node: Any) -> int:
    return node.GetNumberOfPartitions() if isinstance(node, vtkPartitionedDataSet) else 0


def copy_hierarchy(source: Any, output: Any) -> tuple[list[Leaf], int]:
    """Makes the output a shallow copy with leaves of its own. Returns the images, and the count of
    places."""
    if not source.IsA("vtkCompositeDataSet"):
        output.ShallowCopy(source)
        return [Leaf(source, output, _abi.WHOLE, 0, 0)] * is_grid(source), 1
    output.CopyStructure(source)
    output.GetFieldData().ShallowCopy(source.GetFieldData())

    # Empty nodes count too, and in a tree the inner ones, so that all ranks count places alike.
    walk = source.NewIterator()
    walk.SkipEmptyNodesOff()
    if walk.IsA("vtkDataObjectTreeIterator") and not walk.IsA("vtkUniformGridAMRIterator"):
        walk.VisitOnlyLeavesOff()
    leaves, place, partitions, visited = [], 0, _partitions_in(source), 0
    walk.InitTraversal()
    while not walk.IsDoneWithTraversal():
        node = walk.GetCurrentDataObject()
        role = _abi.PARTITION if visited < partitions else _abi.BLOCK
        if role == _abi.PARTITION:
            visited += 1
        else:
            place, partitions, visited = place + 1, _partitions_in(node), 0
        if node is not None and not node.IsA("vtkCompositeDataSet"):
            copy = node.NewInstance()
            copy.ShallowCopy(node)
            output.SetDataSet(walk, copy)
            if is_grid(node):
                leaves.append(Leaf(node, copy, role, place, visited - 1))
        walk.GoToNextItem()
    return leaves, place + 1
