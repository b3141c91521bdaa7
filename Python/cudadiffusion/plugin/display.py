"""Has the views show a filter's result."""

from __future__ import annotations

from typing import Any

from paraview.modules.vtkRemotingViews import vtkSMTransferFunctionManager

from .input import ArrayName, Range, input_of, scalars_of


def _shown_array_of(proxy: Any) -> Any:
    """The head of the XML describes this hint."""
    return proxy.GetHints().FindNestedElementByName("ShownArray")


def _color_array_of(representation: Any) -> ArrayName:
    choice = representation.GetProperty("ColorArrayName")
    return int(choice.GetElement(3) or 0), choice.GetElement(4) or ""


def _color_by(
    representation: Any, array: ArrayName, values: Range | None, refits: bool = False
) -> None:
    """Colours by the array. Its map is rescaled to `values` if it is new, or if `refits` is set."""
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


def _grow_with_time(proxy: Any, representation: Any) -> None:
    """A transient often starts from one value, so its colours must widen from frame to frame."""
    colors = representation.GetProperty("LookupTable").GetProxy(0)
    mode = colors.GetProperty("AutomaticRescaleRangeMode")
    if (
        proxy.GetProperty("Frames")
        and mode.GetElement(0) == vtkSMTransferFunctionManager.GROW_ON_APPLY
    ):
        mode.SetElement(0, vtkSMTransferFunctionManager.GROW_ON_APPLY_AND_TIMESTEP)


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
    """The proxy's representations that can be coloured by an array."""
    return {
        consumer
        for consumer in _consumers_of(proxy)
        if consumer.IsA("vtkSMPVRepresentationProxy")
        and consumer.GetProperty("ColorArrayName")
        and consumer.GetProperty("Input").IsProxyAdded(proxy)
    }


def note_result(proxy: Any) -> None:
    """Notes the array that the filter writes, and the one that it is made from."""
    scalars = scalars_of(proxy)
    association, name = scalars.name
    proxy.last_scalars = name if scalars.values else ""
    if shown := _shown_array_of(proxy):
        choice = proxy.GetProperty(shown.GetAttribute("property"))
        text = choice.FindDomain("vtkSMEnumerationDomain").GetEntryTextForValue(
            choice.GetElement(0)
        )
        result = shown.GetAttribute(text or "")
    else:
        result = proxy.GetProperty("ResultArrayName").GetElement(0)
    proxy.last_result = association, result or name


def show_result(proxy: Any, representation: Any) -> None:
    """Has a new representation show the result, and not an outline or another array."""

    def mute_while_empty(domain: Any, _event: str) -> None:
        shown = input_of(domain.GetProperty().GetParent())
        domain.GetCommand(observer).SetAbortFlag(bool(shown and not shown.GetNumberOfPoints()))

    kind, plane = map(representation.GetProperty, ("Representation", "Slice"))
    if planes := plane and plane.FindDomain("vtkSMDimensionsDomain"):
        observer = planes.AddObserver("DomainModifiedEvent", mute_while_empty, 1)
    note_result(proxy)
    if (image := input_of(proxy)) is None or proxy.GetSessionProxyManager().GetInLoadXMLState():
        return
    if kind and kind.GetElement(0) == "Outline":
        slices = plane and not image.IsCompositeDataSet() and image.DataSetTypeIsA("vtkImageData")
        kind.SetElement(0, "Slice" if slices else "Surface")
        if slices:
            plane.SetElement(0, (image.GetExtent()[5] - image.GetExtent()[4]) // 2)
    _color_by(representation, proxy.last_result, None)
    _grow_with_time(proxy, representation)


def follow_result(proxy: Any, _event: str) -> None:
    """Whatever was coloured by the earlier result is coloured by the present one. After a change of
    Scalars its colours span those, unless the user has locked them."""
    earlier, earlier_scalars = proxy.last_result, proxy.last_scalars
    note_result(proxy)
    result, scalars = proxy.last_result, scalars_of(proxy)
    values = None if _shown_array_of(proxy) else scalars.values
    for representation in representations_of(proxy):
        colors = representation.GetProperty("LookupTable")
        if _color_array_of(representation) == earlier != result:
            earlier_map = colors.GetProxy(0)
            _color_by(representation, result, values)
            _grow_with_time(proxy, representation)
            _replace_legend(representation, earlier_map, scalars.array)
        if earlier_scalars not in ("", proxy.last_scalars):
            table = colors.GetProxy(0)
            mode = table and table.GetProperty("AutomaticRescaleRangeMode")
            is_locked = mode and mode.GetElement(0) == vtkSMTransferFunctionManager.NEVER
            if _color_array_of(representation) == result and not is_locked:
                _color_by(representation, result, values, refits=True)


def release_views(proxy: Any) -> None:
    """Marks them as updated after a failure. Otherwise no later Apply would reach them."""
    for consumer in _consumers_of(proxy):
        shown = consumer.GetClientSideObject()
        if shown and shown.IsA("vtkPVDataRepresentation"):
            if shown.GetVisibility():
                shown.InvokeEvent("UpdateDataEvent")
        elif consumer.IsA("vtkSMSourceProxy"):
            release_views(consumer)
