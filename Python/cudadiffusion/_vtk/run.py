"""VTK data in, one call of the core, and VTK data out."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from vtkmodules.vtkCommonCore import vtkDoubleArray, vtkStringArray, vtkTypeInt64Array
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkDataSetAttributes

from .. import _abi
from .._core import Context, Values, Watcher
from .block import Block, encode
from .hierarchy import copy_hierarchy
from .team import make_team


@dataclass
class Choice:
    """Which arrays to take, by their names."""

    scalars: str | None = None
    result: str | None = None
    mask: str | None = None
    diffusivity: str | None = None
    attribute: int = vtkDataSetAttributes.SCALARS  # whose array is the active one
    prefers_cells: bool = False
    ignores_spacing: bool = False


def _read(user: tuple[list[Block], Choice], block: int, entry: int) -> int | None:
    try:
        return user[0][block].read(entry)
    except MemoryError:
        return None


def _create(user: tuple[list[Block], Choice], block: int, entry: int, _: int, image: Any) -> None:
    with contextlib.suppress(MemoryError):
        user[0][block].create(entry, image.contents, user[1].result)


def add_to_field_data(report: Any, output: Any) -> None:
    for name, array, value in (
        ("DiffusionTime", vtkDoubleArray(), report.diffusion_time),
        ("DiffusionSteps", vtkTypeInt64Array(), report.steps),
        ("DiffusionDevice", vtkStringArray(), report.device),
    ):
        array.SetName(name)
        array.InsertNextValue(value)
        output.GetFieldData().AddArray(array)


def run(
    context: Context,
    values: Values,
    choice: Choice,
    source: Any,
    output: Any,
    watcher: Watcher | None,
    controller: Any = None,
    version_of: Callable[[Block], int] | None = None,
) -> _abi.Report:
    """Collective if there is a controller."""
    settings = context.make_settings(values)
    leaves, places = copy_hierarchy(source, output)
    blocks = [Block(leaf, choice.attribute) for leaf in leaves]
    described = (_abi.Block * len(blocks))(*(block.describe() for block in blocks))
    if version_of and len(blocks) == 1:
        described[0].version = version_of(blocks[0])
    collection = _abi.Collection(
        blocks=described,
        count=len(blocks),
        places=places,
        has_points=source.GetNumberOfElements(vtkDataObject.POINT) > 0,
        read=_abi.Read(_read),
        create=_abi.Create(_create),
        user=(blocks, choice),
        prefers_cells=choice.prefers_cells,
        ignores_spacing=choice.ignores_spacing,
        scalars=encode(choice.scalars),
        result=encode(choice.result),
        mask=encode(choice.mask),
        diffusivity=encode(choice.diffusivity),
    )
    team = controller and make_team(controller)
    report = context.run(_abi.library.cdiff_run_blocks, settings, collection, team, watcher=watcher)
    for block in blocks:
        if block.result is not None:
            block.deliver()
            add_to_field_data(block.report, block.leaf.output)
    add_to_field_data(report, output)
    return report
