"""Runs inside ParaView before gui_events.xml, and saves what each render shows."""

from pathlib import Path

import numpy as np
from paraview import simple, smtrace
from vtkmodules.util.numpy_support import vtk_to_numpy


def save(*_):
    with Path("shown.txt").open("a") as log:
        for (name, _), source in simple.GetSources().items():
            shown = view.SMProxy.FindRepresentation(source.SMProxy, 0)
            if shown and shown.GetProperty("Visibility").GetElement(0):
                print(name, shown.GetProperty("Representation").GetElement(0), file=log)
    for name in ("CudaDenoise1", "CudaDiffusion1"):
        source = simple.FindSource(name)
        output = source and source.GetClientSideObject().GetOutputDataObject(0)
        if not (output and output.GetNumberOfPoints()):
            return
        np.save(f"{name}.npy", vtk_to_numpy(output.GetPointData().GetScalars()))
        Path(f"{name}.txt").write_text(source.Report)
    Path("trace.py").write_text(smtrace.get_current_trace_output())
    simple.servermanager.ProxyManager().SaveXMLState("state.pvsm")


view = simple.GetActiveViewOrCreate("RenderView")
smtrace.start_trace()
view.GetRenderWindow().AddObserver("EndEvent", save)
