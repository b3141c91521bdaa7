"""The filters as ParaView's proxies need them, declared by the compiled plugin's own XML."""

from __future__ import annotations

import re
from typing import Any
from xml.etree import ElementTree

from vtkmodules.vtkCommonCore import vtkWeakReference
from vtkmodules.vtkCommonExecutionModel import vtkExecutive

from .._properties import XML
from .._vtk import filters
from .._vtk.algorithm import Algorithm
from . import client

_FOLLOWER = re.compile(r"vtkPVPostFilterExecutive ?\((?:0x)?(\w+)\)")


def _proxy_xml(name: str) -> str:
    """The XML without the other filters. It names the class of that name in this module."""
    root = ElementTree.parse(XML).getroot()
    for group in root:
        group[:] = [proxy for proxy in group if proxy.get("name") == name]
    for proxy in root.iterfind("*/*"):
        proxy.tag = "SourceProxy"
        proxy.attrib.update({"class": f"{__name__}.{name}", "si_class": "vtkSIPythonSourceProxy"})
    for entry in root.iter("ShowInMenu"):
        entry.set("icon", str(XML.with_name(entry.attrib["icon"].rpartition("/")[2])))
    return ElementTree.tostring(root, encoding="unicode")


class _Source(Algorithm):
    """ParaView puts a filter after each source, and shows that one's output as the source's. So a
    failure must empty that output too."""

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

    def _stop_pipeline(self) -> int:
        if (follower := self._follower.Get()) is not None:
            follower.GetOutputData(0).ReleaseData()
        return super()._stop_pipeline()


class CudaDiffusion(_Source, filters.vtkImageCudaDiffusion):
    _pvsm_proxy_xml = _proxy_xml("CudaDiffusion")


class CudaDenoise(_Source, filters.vtkImageCudaDenoise):
    _pvsm_proxy_xml = _proxy_xml("CudaDenoise")


class CudaSteadyState(_Source, filters.vtkImageCudaSteadyState):
    _pvsm_proxy_xml = _proxy_xml("CudaSteadyState")


class CudaTortuosity(_Source, filters.vtkImageCudaTortuosity):
    _pvsm_proxy_xml = _proxy_xml("CudaTortuosity")


class CudaFillHoles(_Source, filters.vtkImageCudaFillHoles):
    _pvsm_proxy_xml = _proxy_xml("CudaFillHoles")


client.watch_proxies()
