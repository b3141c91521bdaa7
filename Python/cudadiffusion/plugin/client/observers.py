"""Observes the plugin's proxies and their representations, from when this module is imported.

No observer holds its proxy, which would then never be freed.
"""

from __future__ import annotations

import math
import textwrap
from typing import Any

from paraview.modules.vtkRemotingServerManager import vtkSMProxyIterator, vtkSMProxyManager
from vtkmodules.util.misc import calldata_type
from vtkmodules.vtkCommonCore import VTK_STRING, vtkWeakReference
from vtkmodules.vtkCommonDataModel import vtkDataObject

from . import display
from .cancel import can_cancel, offer_to_cancel
from .sliders import fit_sliders

_EARLY = 1  # a priority above that of the GUI's observers
_COLUMNS = 32  # that the Properties panel shows at its default width


def _pull_report(proxy: Any, _event: str) -> None:
    """ParaView does so only before an update."""
    proxy.UpdatePropertyInformation(proxy.GetProperty("Report"))


def _show_report(report: Any, _event: str) -> None:
    """The widget wraps at its own width, which the Display section pushes past the dock's."""
    text = report.GetElement(0)
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    lines = (
        textwrap.fill(line, _COLUMNS, subsequent_indent="  ", break_on_hyphens=False)
        for line in text.splitlines()
    )
    report.GetParent().GetProperty("WideReport").SetElement(0, "\n".join(lines))


@calldata_type(VTK_STRING)  # type: ignore[untyped-decorator]
def _note_button(proxy: Any, _event: str, name: str) -> None:
    if name == "CompareWithInput":
        display.compare_with_input(proxy)


def _make_storable(faces: Any, _event: str = "") -> None:
    """ParaView reads a NaN in a state file as 0. To the core, 1e300 means the same as NaN."""
    for index in range(faces.GetNumberOfElements()):
        if not math.isfinite(faces.GetElement(index)):
            faces.SetElement(index, 1e300)


def _note_end(proxy: Any, algorithm: Any) -> None:
    output = vtkDataObject.GetData(algorithm.GetOutputInformation(0))
    if proxy and output.GetNumberOfElements(vtkDataObject.POINT) == 0:
        display.release_views(proxy)


def _observe(proxy: Any) -> None:
    if own_id := proxy.GetProperty("GlobalID"):  # the Python plugin's filters need it
        own_id.SetElement(0, proxy.GetGlobalID())
        proxy.UpdateProperty("GlobalID")
    display.note_result(proxy)
    proxy.AddObserver("UpdateEvent", display.follow_result)
    proxy.AddObserver("UpdateEvent", lambda its, _: display.compare_with_input(its, only_ends=True))
    proxy.AddObserver("UpdatePropertyEvent", _note_button)
    proxy.AddObserver("UpdateDataEvent", _pull_report, _EARLY)
    proxy.GetProperty("Report").AddObserver("ModifiedEvent", _show_report)
    if (faces := proxy.GetProperty("FaceValues")) is not None:
        _make_storable(faces)
        faces.AddObserver("ModifiedEvent", _make_storable)
    fit_sliders(proxy)
    for choice in filter(None, map(proxy.GetProperty, ("Scalars", "Model", "UseImageSpacing"))):
        for event in ("UncheckedPropertyModifiedEvent", "DomainModifiedEvent"):
            choice.AddObserver(event, lambda changed, _: fit_sliders(changed.GetParent()))
    if (algorithm := proxy.GetClientSideObject()) is not None:
        if can_cancel():
            algorithm.AddObserver("ProgressEvent", offer_to_cancel, _EARLY)
        owner = vtkWeakReference()
        owner.Set(proxy)
        algorithm.AddObserver("EndEvent", lambda ended, _: _note_end(owner.Get(), ended))


def _note_registration(manager: Any, _event: str) -> None:
    """Python is not told which proxy was registered, so this looks for new ones."""
    session = manager.GetActiveSessionProxyManager()
    if session is None:
        return
    walk = vtkSMProxyIterator()
    walk.SetSessionProxyManager(session)
    walk.SetModeToOneGroup()
    walk.Begin("sources")
    while not walk.IsAtEnd():
        proxy, hints = walk.GetProxy(), walk.GetProxy().GetHints()
        walk.Next()
        if not (hints and hints.FindNestedElementByName("CudaDiffusionClient")):
            continue
        if proxy.GetProperty("Input") and not hasattr(proxy, "last_result"):
            _observe(proxy)
        for shown in display.representations_of(proxy):
            if not hasattr(shown, "is_known") and session.IsProxyInGroup(shown, "representations"):
                shown.is_known = True
                display.show_result(proxy, shown)


vtkSMProxyManager.GetProxyManager().AddObserver("RegisterEvent", _note_registration)
