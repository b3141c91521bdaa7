"""Has the views show a filter's result.

This sets properties where ParaView has methods, such as SetScalarColoring(). A Python trace would
record those ahead of the step that led to them.
"""

from __future__ import annotations

from typing import Any

from paraview.modules.vtkRemotingViews import (
    vtkSMParaViewPipelineControllerWithRendering,
    vtkSMTransferFunctionManager,
)
from vtkmodules.vtkCommonCore import VTK_UNSIGNED_CHAR

from .colors import color_by, leave_out_outliers, set_color_array
from .input import ArrayName, input_of, scalars_of

_LOOK = ["Representation", "SliceMode", "Slice", "MapScalars", "ColorArrayName", "LookupTable"]
_LOOK += ["ScalarOpacityFunction"]
_SLICE_MODES = 6, 7, 5  # YZ, XZ and XY
_COMPARED = "CudaDiffusion.Compared"  # on a result that is hidden for that


def _shown_array_of(proxy: Any) -> Any:
    """The head of the XML describes this hint."""
    return proxy.GetHints().FindNestedElementByName("ShownArray")


def _color_array_of(representation: Any) -> ArrayName:
    choice = representation.GetProperty("ColorArrayName")
    return int(choice.GetElement(3) or 0), choice.GetElement(4) or ""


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
    """ParaView lists a consumer once for each of its properties, and may list one that is gone."""
    return set(map(proxy.GetConsumerProxy, range(proxy.GetNumberOfConsumers()))) - {None}


def _views_of(representation: Any) -> list[Any]:
    return [each for each in _consumers_of(representation) if each.IsA("vtkSMViewProxy")]


def _is_visible(representation: Any) -> bool:
    return bool(representation and representation.GetProperty("Visibility").GetElement(0))


def _set_visible(representation: Any, is_visible: bool) -> None:
    representation.GetProperty("Visibility").SetElement(0, is_visible)
    representation.UpdateVTKObjects()


def _replace_legend(representation: Any, earlier_map: Any, array: Any) -> None:
    maps, new_map = vtkSMTransferFunctionManager(), representation.GetProperty("LookupTable")
    for view in _views_of(representation):
        if earlier_map and earlier_map.IsScalarBarVisible(view):
            maps.HideScalarBarIfNotNeeded(earlier_map, view)
            representation.SetScalarBarVisibility(view, True)
            maps.GetScalarBarRepresentation(new_map.GetProxy(0), view).UpdateComponentTitle(array)


def _axis_facing_the_camera(proxy: Any) -> int:
    """The image's axis that is nearest to the world's z, along which a new view looks. The client
    knows the direction only of an image in its own process."""
    if not (own := proxy.GetClientSideObject()):
        return 2
    has_input = own.GetNumberOfInputPorts()
    image = own.GetInputDataObject(0, 0) if has_input else own.GetOutputDataObject(0)
    if not (image and image.IsA("vtkImageData") and image.GetDataDimension() == 3):
        return 2
    return max((2, 0, 1), key=lambda axis: abs(image.GetDirectionMatrix().GetElement(2, axis)))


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
        named = proxy.GetProperty("ResultArrayName")
        result = named and named.GetElement(0)
    proxy.last_result = association, result or name


def show_result(proxy: Any, representation: Any) -> None:
    """Has a new representation show the result, and not an outline or another array. The slice
    is chosen from the input, since the first Apply may fail and leave no output."""

    def mute_while_empty(domain: Any, _event: str) -> None:
        """A failure leaves a range of one slice, to which the GUI's slider would move."""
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
            axis = _axis_facing_the_camera(proxy)
            low, high = image.GetExtent()[2 * axis : 2 * axis + 2]
            representation.GetProperty("SliceMode").SetElement(0, _SLICE_MODES[axis])
            plane.SetElement(0, (high - low) // 2)
    array = proxy.GetProperty("TypicalRange") and scalars_of(proxy).array
    if array and array.GetDataType() == VTK_UNSIGNED_CHAR and 2 < array.GetNumberOfComponents() < 5:
        representation.GetProperty("MapScalars").SetElement(0, 0)  # a photograph
    if color_by(proxy, representation, proxy.last_result, None):
        leave_out_outliers(proxy, representation)
    _grow_with_time(proxy, representation)


def follow_result(proxy: Any, _event: str) -> None:
    """Whatever was coloured by the earlier result is coloured by the present one. After a change of
    Scalars its colours span those, unless the user has locked them."""
    earlier, earlier_scalars = proxy.last_result, proxy.last_scalars
    note_result(proxy)
    result, scalars = proxy.last_result, scalars_of(proxy)
    # The result does not exist yet, so its range is taken to be that of Scalars, or else 0 to 1.
    values = None if _shown_array_of(proxy) else scalars.values
    for representation in representations_of(proxy):
        colors = representation.GetProperty("LookupTable")
        if _color_array_of(representation) == earlier != result:
            earlier_map = colors.GetProxy(0)
            color_by(proxy, representation, result, values)
            _grow_with_time(proxy, representation)
            _replace_legend(representation, earlier_map, scalars.array)
        if values and earlier_scalars not in ("", proxy.last_scalars):
            table = colors.GetProxy(0)
            mode = table and table.GetProperty("AutomaticRescaleRangeMode")
            is_locked = mode and mode.GetElement(0) == vtkSMTransferFunctionManager.NEVER
            if _color_array_of(representation) == result and not is_locked:
                color_by(proxy, representation, result, values, refits=True)


def compare_with_input(proxy: Any, only_ends: bool = False) -> None:
    """In each view that shows the result, shows the input instead, and the other way round. On an
    Apply it only ends a comparison, and renders nothing."""
    given = proxy.GetProperty("Input")
    source = given.GetProxy(0), given.GetOutputPortForConnection(0)
    for after in representations_of(proxy):
        for view in _views_of(after):
            if only_ends and (_is_visible(after) or not after.HasAnnotation(_COMPARED)):
                continue
            after.RemoveAnnotation(_COMPARED)
            if _is_visible(after):
                after.SetAnnotation(_COMPARED, "1")
                before = vtkSMParaViewPipelineControllerWithRendering().Show(*source, view)
                for name in _LOOK:
                    if after.GetProperty(name) and before.GetProperty(name):
                        before.GetProperty(name).Copy(after.GetProperty(name))
                if _color_array_of(after) == proxy.last_result:
                    set_color_array(before, scalars_of(proxy).name)
                before.UpdateVTKObjects()
                _set_visible(after, False)
            elif _is_visible(before := view.FindRepresentation(*source)):
                _set_visible(before, False)
                _set_visible(after, True)
            if not only_ends:
                view.StillRender()


def release_views(proxy: Any) -> None:
    """ParaView marks a representation's inputs as up to date only after it has run, which a failure
    prevents. Until then they pass on no changes, so no later Apply would reach the view."""
    for consumer in _consumers_of(proxy):
        shown = consumer.GetClientSideObject()
        if shown and shown.IsA("vtkPVDataRepresentation"):
            if shown.GetVisibility():
                shown.InvokeEvent("UpdateDataEvent")
        elif consumer.IsA("vtkSMSourceProxy"):
            release_views(consumer)
