"""The colours of a result. The head of the XML says what a ColorMap means."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from paraview.modules.vtkRemotingServerManager import vtkSMParaViewPipelineController
from paraview.modules.vtkRemotingViews import vtkSMTransferFunctionManager
from vtkmodules.vtkRenderingCore import VTK_CTF_RGB

from .input import ArrayName, Range, input_of, labels_of

Points = NDArray[np.float64]  # rows of a value, red, green and blue
_GREY = np.array([[0.0, 0, 0, 0], [1, 1, 1, 1]])


def _points_of(table: Any) -> Points:
    points = table.GetProperty("RGBPoints")
    return np.reshape([*map(points.GetElement, range(points.GetNumberOfElements()))], (-1, 4))


def _points_in(hint: Any) -> Points:
    return np.array(hint.GetAttribute("points").split(), float).reshape(-1, 4)


def _has_colors(table: Any, points: Points) -> bool:
    own = _points_of(table)
    return len(own) == len(points) and np.allclose(own[:, 1:], points[:, 1:], rtol=0, atol=1e-6)


def _has_label_colors(table: Any) -> bool:
    hints = table.GetSessionProxyManager().GetProxyHints("filters", "CudaSmoothLabels")
    points = _points_in(hints.FindNestedElementByName("ColorMap"))
    return _has_colors(table, points[: len(_points_of(table))])


def _default_map(session: Any) -> Any:
    table = session.NewProxy("lookup_tables", "PVLookupTable")
    table.UnRegister(None)
    vtkSMParaViewPipelineController().PreInitializeProxy(table)
    return table


def _set_points(table: Any, points: Points, space: int) -> None:
    table.GetProperty("RGBPoints").SetElements(points.ravel().tolist(), points.size)
    table.GetProperty("ColorSpace").SetElement(0, space)
    table.GetProperty("ScalarRangeInitialized").SetElement(0, 0)
    table.UpdateVTKObjects()


def _drop_label_colors(table: Any) -> None:
    """Results that keep the labels' name share their map, which suits no other values."""
    if _has_label_colors(table):
        usual = _default_map(table.GetSessionProxyManager())
        _set_points(table, _points_of(usual), usual.GetProperty("ColorSpace").GetElement(0))


def _take_colors(proxy: Any, table: Any, hint: Any) -> bool:
    mode, is_set = map(table.GetProperty, ("AutomaticRescaleRangeMode", "ScalarRangeInitialized"))
    is_locked = mode.GetElement(0) == vtkSMTransferFunctionManager.NEVER and is_set.GetElement(0)
    points, by_label = _points_in(hint), hint.GetAttribute("by_label")
    is_usual = _has_colors(table, _points_of(_default_map(table.GetSessionProxyManager())))
    if hint.GetAttribute("replaces_grey") and _has_colors(table, _GREY):
        mode.SetElement(0, vtkSMTransferFunctionManager.GROW_ON_APPLY)
    elif is_locked or not (is_usual or (by_label and _has_label_colors(table))):
        return False
    if by_label and 1 < len(labels := labels_of(proxy)) <= len(points):
        points = np.column_stack([labels, points[: len(labels), 1:]])
    _set_points(table, points, VTK_CTF_RGB)
    return True


def _rescale(representation: Any, values: Range, only_if_new: bool) -> None:
    slots = map(representation.GetProperty, ("LookupTable", "ScalarOpacityFunction"))
    for function in (slot.GetProxy(0) for slot in slots if slot):
        if not (only_if_new and function.GetProperty("ScalarRangeInitialized").GetElement(0)):
            function.RescaleTransferFunction(*values, False)


def set_color_array(representation: Any, array: ArrayName) -> None:
    for index, text in enumerate(map(str, array), 3):
        representation.GetProperty("ColorArrayName").SetElement(index, text)


def color_by(
    proxy: Any, representation: Any, array: ArrayName, values: Range | None, refits: bool = False
) -> bool:
    """With the filter's ColorMap, unless the user chose other colours. The map is rescaled to
    `values` if it is new, or if `refits` is set. Returns whether it got the ColorMap."""
    set_color_array(representation, array)
    name, hint = array[1], proxy.GetHints().FindNestedElementByName("ColorMap")
    maps, session = vtkSMTransferFunctionManager(), representation.GetSessionProxyManager()
    table = maps.GetColorTransferFunction(name, session)
    representation.GetProperty("LookupTable").SetProxy(0, table)
    if opacity := representation.GetProperty("ScalarOpacityFunction"):
        opacity.SetProxy(0, maps.GetOpacityTransferFunction(name, session))
    if not (hint and hint.GetAttribute("replaces_grey")):
        _drop_label_colors(table)
    took_colors = bool(hint) and _take_colors(proxy, table, hint)
    if values:
        _rescale(representation, values, only_if_new=not refits)
    representation.UpdateVTKObjects()
    return took_colors


def leave_out_outliers(proxy: Any, representation: Any) -> None:
    """Narrows the map to the filter's TypicalRange, if outliers would take up most of it. It is
    then locked, or else each Apply would widen it again."""
    typical, (association, name) = proxy.GetProperty("TypicalRange"), proxy.last_result
    if not (array := typical and input_of(representation).GetArrayInformation(name, association)):
        return
    proxy.UpdatePropertyInformation(typical)
    (low, high), whole = map(typical.GetElement, (0, 1)), array.GetComponentFiniteRange(0)
    if 0 < 2 * (high - low) < whole[1] - whole[0]:
        _rescale(representation, (low, high), only_if_new=False)
        table = representation.GetProperty("LookupTable").GetProxy(0)
        mode = table.GetProperty("AutomaticRescaleRangeMode")
        mode.SetElement(0, vtkSMTransferFunctionManager.NEVER)
