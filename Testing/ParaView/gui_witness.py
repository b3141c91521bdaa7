"""Runs inside ParaView before gui_events.xml, and saves what each render shows."""

from pathlib import Path

import numpy as np
from paraview import simple, smtrace
from vtkmodules.util.numpy_support import vtk_to_numpy


def save(*_):
    smooth = simple.FindSource("CudaDiffusion1")
    output = smooth and smooth.GetClientSideObject().GetOutputDataObject(0)
    if output and output.GetNumberOfPoints():
        np.save("result.npy", vtk_to_numpy(output.GetPointData().GetScalars()))
        Path("report.txt").write_text(smooth.Report)
        Path("trace.py").write_text(smtrace.get_current_trace_output())
        simple.servermanager.ProxyManager().SaveXMLState("state.pvsm")


view = simple.GetActiveViewOrCreate("RenderView")
smtrace.start_trace()
view.GetRenderWindow().AddObserver("EndEvent", save)
