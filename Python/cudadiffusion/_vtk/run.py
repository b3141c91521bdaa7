"""VTK data in, one call of the core, and VTK data out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from vtkmodules.vtkCommonCore import vtkDoubleArray, vtkStringArray, vtkTypeInt64Array
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkDataSetAttributes

from .. import _abi
from .._abi import library
from .._core import Context, ProgressCallback
from .block import Block
from .communicator import make_communicator
from .hierarchy import copy_hierarchy


def _callback(method: Callable[..., int | None]) -> Callable[..., int | None]:
    """A callback of the collection, which is a method of one block. No exception can pass through
    the core, which takes a missing array for a lack of memory and tells every rank."""

    def call(blocks: list[Block], block: int, *arguments: Any) -> int | None:
        try:
            return method(blocks[block], *arguments)
        except BaseException as error:
            blocks[block].raised = None if isinstance(error, MemoryError) else error
            return None

    return call


def add_to_field_data(report: _abi.Report, output: Any) -> None:
    def add(array: Any, name: str, values: list[Any]) -> None:
        array.SetName(name)
        for value in values:
            array.InsertNextValue(value)
        output.GetFieldData().AddArray(array)

    figure, index = _abi.Field(), 0
    while library.cdiff_report_field(report, index, figure):
        array = vtkDoubleArray() if figure.count else vtkTypeInt64Array()
        add(array, figure.name.decode(), figure.reals[: figure.count] or [figure.whole])
        index += 1
    add(vtkStringArray(), "DiffusionDevice", [report.device])


def run(
    context: Context,
    settings: _abi.Settings,
    collection: _abi.Collection,
    source: Any,
    output: Any,
    progress: ProgressCallback | None,
    attribute: int = vtkDataSetAttributes.SCALARS,
    controller: Any = None,
    version_of: Callable[[Block], int] | None = None,
) -> _abi.Report:
    """The collection comes with the names of the arrays, and gets its blocks here. `attribute` is
    the role of the active array. The call is collective if there is a controller."""
    leaves, places = copy_hierarchy(source, output)
    blocks = [Block(leaf, attribute, collection.result, context) for leaf in leaves]
    described = (_abi.Block * len(blocks))(*(block.describe() for block in blocks))
    if version_of and len(blocks) == 1:
        described[0].version = version_of(blocks[0])
    collection.blocks, collection.count, collection.places = described, len(blocks), places
    collection.has_points = source.GetNumberOfElements(vtkDataObject.POINT) > 0
    collection.read = _abi.Read(_callback(Block.read))
    collection.create = _abi.Create(_callback(Block.create))
    collection.add = _abi.Add(_callback(Block.add))
    collection.user = blocks
    comm = controller and make_communicator(controller)
    try:
        report = context.run(
            library.cdiff_run_blocks, settings, collection, comm, progress=progress
        )
    except MemoryError as failure:
        raise next((block.raised for block in blocks if block.raised), failure) from None
    for block in blocks:
        if block.deliver() and block.leaf.output is not output:
            add_to_field_data(block.report, block.leaf.output)
    add_to_field_data(report, output)
    return report
