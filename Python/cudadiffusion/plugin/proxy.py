"""The filter as ParaView's proxy needs it, declared by the compiled plugin's own XML."""

from __future__ import annotations

import re
from typing import Any
from xml.etree import ElementTree

from paraview.modules.vtkRemotingServerManager import vtkSMProxyIterator, vtkSMProxyManager
from vtkmodules.vtkCommonCore import vtkWeakReference
from vtkmodules.vtkCommonExecutionModel import vtkExecutive

from .._properties import XML
from .._vtk.algorithm import vtkImageCudaDiffusion

_FOLLOWER = re.compile(r"vtkPVPostFilterExecutive ?\((?:0x)?(\w+)\)")


def _proxy_xml() -> str:
    root = ElementTree.parse(XML).getroot()
    for proxy in root.iterfind("*/CudaDiffusionProxy"):
        proxy.tag = "SourceProxy"
        proxy.attrib.update({"class": f"{__name__}.Filter", "si_class": "vtkSIPythonSourceProxy"})
    for entry in root.iter("ShowInMenu"):
        entry.set("icon", str(XML.with_name("icon.svg")))
    return ElementTree.tostring(root, encoding="unicode")


class Filter(vtkImageCudaDiffusion):
    """ParaView puts a filter after each source, and shows that one's output as the source's. So a
    failure must empty that output too."""

    _pvsm_proxy_xml = _proxy_xml()

    def __init__(self) -> None:
        super().__init__()
        self._follower = vtkWeakReference()

    def RequestDataObject(self, request: Any, inputs: Any, outputs: Any) -> int:
        # Python can learn a consumer only from the printed form of the list. Printing is safe while
        # ParaView's is the only one: VTK leaves the deleted ones on the list.
        information = outputs.GetInformationObject(0)
        is_safe = self._follower.Get() is None and vtkExecutive.CONSUMERS().Length(information) == 1
        if found := is_safe and _FOLLOWER.search(str(information)):
            self._follower.Set(vtkExecutive(f"_{int(found[1], 16):016x}_p_vtkExecutive"))
        return super().RequestDataObject(request, inputs, outputs)

    def _stop_pipeline(self, is_cancelled: bool = False) -> int:
        if (follower := self._follower.Get()) is not None:
            follower.GetOutputData(0).ReleaseData()
        return super()._stop_pipeline(is_cancelled)


def _pull_report(proxy: Any, _event: str) -> None:
    proxy.UpdatePropertyInformation(proxy.GetProperty("Report"))


def _observe_new_proxies(manager: Any, _event: str) -> None:
    """The client does not fetch Report by itself."""
    session = manager.GetActiveSessionProxyManager()
    if session is None:
        return
    walk = vtkSMProxyIterator()
    walk.SetSessionProxyManager(session)
    walk.SetModeToOneGroup()
    walk.Begin("sources")
    while not walk.IsAtEnd():
        proxy = walk.GetProxy()
        if proxy.GetXMLName() == "CudaDiffusion" and not hasattr(proxy, "pulls_report"):
            proxy.pulls_report = proxy.AddObserver("UpdateDataEvent", _pull_report, 1)
        walk.Next()


vtkSMProxyManager.GetProxyManager().AddObserver("RegisterEvent", _observe_new_proxies)
