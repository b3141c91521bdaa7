"""The filters and the reader as ParaView's proxies, declared by the compiled plugin's own XML."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from paraview.modules.vtkRemotingCore import vtkProcessModule
from vtkmodules.vtkCommonCore import vtkWeakReference

from .._properties import FILTERS
from .._vtk import filters
from .._vtk.algorithm import Algorithm
from . import reader
from .client import observers  # noqa: F401 (which start as they are imported)

_XML = Path(__file__).parents[1] / "CudaDiffusion.xml"
# Scripts do not see it, since its label makes no Python name.
_GLOBAL_ID = """<IntVectorProperty name="GlobalID" label="#" command="SetGlobalID" is_internal="1"
    number_of_elements="1" default_values="0" panel_visibility="never"/>"""


def _proxy_xml(xml: str, name: str) -> str:
    """The XML without its other proxies. It names the class of that name in this module."""
    root = ElementTree.fromstring(xml)
    for group in root:
        group[:] = [proxy for proxy in group if proxy.get("name") == name]
    for proxy in root.iterfind("*/*"):
        proxy.tag = "SourceProxy"
        proxy.attrib.update({"class": f"{__name__}.{name}", "si_class": "vtkSIPythonSourceProxy"})
        proxy.extend(ElementTree.fromstring(_GLOBAL_ID) for _ in proxy.findall("InputProperty"))
    for entry in root.iter("ShowInMenu"):
        entry.set("icon", str(_XML.with_name(entry.attrib["icon"].rpartition("/")[2])))
    return ElementTree.tostring(root, encoding="unicode")


class _Source(Algorithm):
    """ParaView puts a filter after each source, and shows that one's output as the source's. So a
    failure must empty that output too."""

    def __init__(self) -> None:
        super().__init__()
        self._owner = vtkWeakReference()

    def SetGlobalID(self, number: int) -> None:
        """Finds the proxy's server-side object, whose output port belongs to that filter."""
        owner = vtkProcessModule.GetProcessModule().GetSession().GetSIObject(number)
        if owner and owner.GetVTKObject() is self:  # a copied proxy still has the original's ID
            self._owner.Set(owner)

    def _last_executive(self) -> Any:
        owner = self._owner.Get()
        return (owner.GetOutputPort(0).GetProducer() if owner else self).GetExecutive()


def _source_class(xml: str, name: str, *bases: type) -> type:
    return type(name, bases, {"_pvsm_proxy_xml": _proxy_xml(xml, name)})


SOURCES = {
    each.name: _source_class(
        _XML.read_text("utf-8"), each.name, _Source, getattr(filters, each.vtk_class)
    )
    for each in FILTERS
} | {reader.NAME: _source_class(reader.XML, reader.NAME, reader.Reader)}
globals().update(SOURCES)  # where ParaView looks for the class that the XML names
