"""Has the views show a filter's result."""

from __future__ import annotations

from typing import Any

from paraview.modules.vtkRemotingViews import vtkSMTransferFunctionManager

from .._properties import TORTUOSITY
from .input import ArrayName, Range, input_of, scalars_of


def _color_array_of(representation: Any) -> ArrayName:
    choice = representation.GetProperty("ColorArrayName")
    return int(choice.GetElement(3) or 0), choice.GetElement(4) or ""


def _range_of_result(proxy: Any) -> Range | None:
    return None if proxy.GetProperty("Axis") else scalars_of(proxy).values


def _color_by(
    representation: Any, array: ArrayName, values: Range | None, refits: bool = False
) -> None:
    """A colour map that is new, or to be refitted, gets the range."""
    for index, text in enumerate(map(str, array), 3):
        representation.GetProperty("ColorArrayName").SetElement(index, text)
    maps, session = vtkSMTransferFunctionManager(), representation.GetSessionProxyManager()
    for name, function in (
        ("LookupTable", maps.GetColorTransferFunction(array[1], session)),
        ("ScalarOpacityFunction", maps.GetOpacityTransferFunction(array[1], session)),
    ):
        if slot := representation.GetProperty(name):
            slot.SetProxy(0, function)
        if values and (refits or not function.GetProperty("ScalarRangeInitialized").GetElement(0)):
            function.RescaleTransferFunction(*values, False)
    representation.UpdateVTKObjects()


def _consumers_of(proxy: Any) -> set[Any]:
    return set(map(proxy.GetConsumerProxy, range(proxy.GetNumberOfConsumers()))) - {None}


def _replace_legend(representation: Any, earlier_map: Any, array: Any) -> None:
    maps, new_map = vtkSMTransferFunctionManager(), representation.GetProperty("LookupTable")
    for view in _consumers_of(representation):
        if view.IsA("vtkSMViewProxy") and earlier_map and earlier_map.IsScalarBarVisible(view):
            maps.HideScalarBarIfNotNeeded(earlier_map, view)
            representation.SetScalarBarVisibility(view, True)
            maps.GetScalarBarRepresentation(new_map.GetProxy(0), view).UpdateComponentTitle(array)


def representations_of(proxy: Any) -> set[Any]:
    """Those that can be coloured."""
    return {
        consumer
        for consumer in _consumers_of(proxy)
        if consumer.IsA("vtkSMPVRepresentationProxy")
        and consumer.GetProperty("ColorArrayName")
        and consumer.GetProperty("Input").IsProxyAdded(proxy)
    }


def result_of(proxy: Any) -> ArrayName:
    """The array that the filter writes."""
    association, scalars = scalars_of(proxy).name
    if axis := proxy.GetProperty("Axis"):
        is_all = axis.GetElement(0) == TORTUOSITY.properties["Axis"].number_of("All")
        return association, "ConcentrationX" if is_all else "Concentration"
    return association, proxy.GetProperty("ResultArrayName").GetElement(0) or scalars


def show_result(proxy: Any, representation: Any) -> None:
    """For a new representation, which would show an outline or another array."""
    if (image := input_of(proxy)) is None:
        return
    kind, plane = map(representation.GetProperty, ("Representation", "Slice"))
    if kind and kind.GetElement(0) == "Outline":
        slices = plane and not image.IsCompositeDataSet()
        kind.SetElement(0, "Slice" if slices else "Surface")
        if slices:
            plane.SetElement(0, (image.GetExtent()[5] - image.GetExtent()[4]) // 2)
    _color_by(representation, result_of(proxy), None)


def keep_slice(representation: Any) -> None:
    """Through a failure, which leaves a range of one slice."""

    def mute_while_empty(domain: Any, _event: str) -> None:
        shown = input_of(domain.GetProperty().GetParent())
        domain.GetCommand(observer).SetAbortFlag(bool(shown and not shown.GetNumberOfPoints()))

    plane = representation.GetProperty("Slice")
    if slices := plane and plane.FindDomain("vtkSMDimensionsDomain"):
        observer = slices.AddObserver("DomainModifiedEvent", mute_while_empty, 1)


def follow_result(proxy: Any, earlier: ArrayName) -> None:
    """Whatever was coloured by the earlier result is coloured by the present one."""
    for representation in representations_of(proxy):
        if _color_array_of(representation) == earlier:
            earlier_map = representation.GetProperty("LookupTable").GetProxy(0)
            _color_by(representation, result_of(proxy), _range_of_result(proxy))
            _replace_legend(representation, earlier_map, scalars_of(proxy).array)


def refit_colors(proxy: Any) -> None:
    """After a change of Scalars, unless the user has locked them."""
    for representation in representations_of(proxy):
        colors = representation.GetProperty("LookupTable").GetProxy(0)
        mode = colors and colors.GetProperty("AutomaticRescaleRangeMode").GetElement(0)
        shows_result = _color_array_of(representation) == result_of(proxy)
        if shows_result and mode != vtkSMTransferFunctionManager.NEVER:
            _color_by(representation, result_of(proxy), _range_of_result(proxy), refits=True)


def release_views(proxy: Any) -> None:
    """After a failure, or no later Apply would reach them."""
    for consumer in _consumers_of(proxy):
        shown = consumer.GetClientSideObject()
        if shown and shown.IsA("vtkPVDataRepresentation"):
            if shown.GetVisibility():
                shown.InvokeEvent("UpdateDataEvent")
        elif consumer.IsA("vtkSMSourceProxy"):
            release_views(consumer)
