"""A controller's ranks as the core's communicator."""

from __future__ import annotations

from ctypes import c_uint8
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkDoubleArray, vtkUnsignedCharArray
from vtkmodules.vtkParallelCore import vtkCommunicator

from .. import _abi

_HALO_TAG = 24187
_OPERATIONS = {_abi.SUM: vtkCommunicator.SUM_OP, _abi.MAX: vtkCommunicator.MAX_OP}


def _all_reduce(controller: Any, pointer: Any, count: int, reduction: int) -> None:
    if count > 0:
        values, combined = np.ctypeslib.as_array(pointer, (count,)), vtkDoubleArray()
        controller.AllReduce(numpy_to_vtk(values), combined, _OPERATIONS[reduction])
        values[:] = vtk_to_numpy(combined)


def _bytes_at(address: int, count: int) -> Any:
    return np.ctypeslib.as_array((c_uint8 * count).from_address(address))


def _send_receive(
    controller: Any, peer: int, send: Any, sent: int, receive: Any, received: int
) -> None:
    """The controller's calls block, so the lower rank of a pair sends first."""
    is_lower = controller.GetLocalProcessId() < peer
    for sends in (is_lower, not is_lower):
        if sends and sent > 0:
            controller.Send(numpy_to_vtk(_bytes_at(send, sent)), peer, _HALO_TAG)
        elif not sends and received > 0:
            arrived = vtkUnsignedCharArray()
            controller.Receive(arrived, peer, _HALO_TAG)
            _bytes_at(receive, received)[:] = vtk_to_numpy(arrived)


def first_rank_that(controller: Any, holds: bool) -> int | None:
    """Collective. The lowest rank on which it holds, if any."""
    ranks, flags = controller.GetNumberOfProcesses(), vtkDoubleArray()
    if ranks == 1:
        return 0 if holds else None
    controller.AllGather(numpy_to_vtk(np.array([holds], float)), flags)
    return next((rank for rank in range(ranks) if flags.GetValue(rank)), None)


def make_communicator(controller: Any) -> _abi.Team:
    rank, ranks = controller.GetLocalProcessId(), controller.GetNumberOfProcesses()
    return _abi.Team(
        rank=rank,
        ranks=ranks,
        reduce=_abi.Reduce(_all_reduce),
        swap=_abi.Swap(_send_receive),
        user=controller,
    )
