"""VTK data in, one call of the core, and VTK data out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from vtkmodules.vtkCommonCore import vtkDoubleArray, vtkStringArray, vtkTypeInt64Array
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkDataSetAttributes

from .. import _abi
from .._abi import library
from .._core import Context, ProgressCallback, Values
from .block import Block, encode
from .communicator import make_communicator
from .hierarchy import copy_hierarchy


@dataclass
class Choice:
    """Which arrays to take, by their names."""

    scalars: str | None = None
    result: str | None = None
    companions: dict[str, str | None] = field(default_factory=dict)  # by the core's names
    attribute: int = vtkDataSetAttributes.SCALARS  # whose array is the active one
    prefers_cells: bool = False
    ignores_spacing: bool = False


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
    values: Values,
    choice: Choice,
    source: Any,
    output: Any,
    progress: ProgressCallback | None,
    controller: Any = None,
    version_of: Callable[[Block], int] | None = None,
) -> _abi.Report:
    """Collective if there is a controller."""
    settings = context.make_settings(values)
    leaves, places = copy_hierarchy(source, output)
    blocks = [Block(leaf, choice.attribute, choice.result) for leaf in leaves]
    described = (_abi.Block * len(blocks))(*(block.describe() for block in blocks))
    if version_of and len(blocks) == 1:
        described[0].version = version_of(blocks[0])
    collection = _abi.Collection(
        blocks=described,
        count=len(blocks),
        places=places,
        has_points=source.GetNumberOfElements(vtkDataObject.POINT) > 0,
        read=_abi.Read(_callback(Block.read)),
        create=_abi.Create(_callback(Block.create)),
        user=blocks,
        prefers_cells=choice.prefers_cells,
        ignores_spacing=choice.ignores_spacing,
        scalars=encode(choice.scalars),
        result=encode(choice.result),
        add=_abi.Add(_callback(Block.add)),
        **{use: encode(name) for use, name in choice.companions.items()},
    )
    comm = controller and make_communicator(controller)
    try:
        report = context.run(
            library.cdiff_run_blocks, settings, collection, comm, progress=progress
        )
    except MemoryError as failure:
        raise next((block.raised for block in blocks if block.raised), failure) from None
    for block in blocks:
        if block.deliver():
            add_to_field_data(block.report, block.leaf.output)
    add_to_field_data(report, output)
    return report
