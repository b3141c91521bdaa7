"""Any other format that ParaView reads as an image, or writes. Its Python must run the command."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Any

from paraview import servermanager, simple

from ..image import Item
from . import unknown_format
from .vtk import DataSet, as_data, checked, steps_of


def _reader_name(file: Path) -> str:
    factory = servermanager.vtkSMProxyManager.GetProxyManager().GetReaderFactory()
    factory.UpdateAvailableReaders()
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, file.stem + file.suffix.lower())  # it knows endings in lower case
        link.symlink_to(file.resolve())
        asked = file if link.name == file.name else link
        found = factory.GetReaders(str(asked), servermanager.ActiveConnection.Session)
    if found.GetLength() == 0:
        raise unknown_format("read", file, "and what ParaView reads")
    return str(found.GetString(1))


def read(file: Path, options: dict[str, Any]) -> list[DataSet]:
    with checked():
        reader = servermanager._getPyProxy(servermanager.CreateProxy("sources", _reader_name(file)))
        controller = servermanager.ParaViewPipelineController()
        controller.PreInitializeProxy(reader)
        name = servermanager.vtkSMCoreUtilities.GetFileNameProperty(reader.SMProxy)
        reader.GetProperty(name).SetData([str(file.resolve())])
        controller.PostInitializeProxy(reader)
    return steps_of(reader.GetClientSideObject(), file)


def write(item: Item, file: Path) -> None:
    source = servermanager.sources.TrivialProducer()
    source.GetClientSideObject().SetOutput(as_data(item))
    source.UpdatePipeline()
    factory = servermanager.vtkSMProxyManager.GetProxyManager().GetWriterFactory()
    factory.UpdateAvailableWriters()
    endings = sorted({*re.findall(r"\*(\.\w+)", factory.GetSupportedFileTypes(source.SMProxy, 0))})
    if file.suffix not in endings:
        raise unknown_format("write", file, "and, by ParaView, " + " ".join(endings))
    with checked():
        writer = simple.CreateWriter(file.name, source)
        if "DataMode" in writer.ListProperties():
            writer.DataMode = "Binary"
        writer.UpdatePipeline()
