"""Draws the pictures of docs/transport.md, from its examples. With the plugin on PV_PLUGIN_PATH:

Tools/with-display pvpython Tools/transport_pictures.py
"""

import runpy
from pathlib import Path
from typing import Any

from paraview import simple

DOCS = Path(__file__).resolve().parents[1] / "docs"


def save(view: Any, name: str, eye: list[float]) -> None:
    view.OrientationAxesVisibility, view.ViewSize = False, [720, 440]
    view.CameraViewUp, view.CameraFocalPoint, view.CameraPosition = [0, 0, 1], [0, 0, 0], eye
    view.ResetCamera()
    view.GetActiveCamera().Zoom(1.15)
    simple.SaveScreenshot(
        str(DOCS / name),
        view,
        ImageResolution=view.ViewSize,
        OverrideColorPalette="WhiteBackground",
    )


def colour(display: Any, view: Any, array: tuple[str, str]) -> None:
    simple.ColorBy(display, array)
    display.RescaleTransferFunctionToDataRange(False, True)
    display.SetScalarBarVisibility(view, True)
    bar = simple.GetScalarBar(simple.GetColorTransferFunction(array[1]), view)
    bar.RangeLabelFormat, bar.ComponentTitle, bar.ScalarBarLength = "%.2g", "", 0.6


def draw_heat_sink() -> None:
    steady = runpy.run_path(str(DOCS / "examples/heat_sink.py"))["steady"]
    parts = simple.Threshold(steady, Scalars=["CELLS", "Part"], LowerThreshold=1, UpperThreshold=2)
    view = simple.CreateView("RenderView")
    colour(simple.Show(parts, view), view, ("CELLS", "Temperature"))
    save(view, "heat_sink.png", [1, -3, -1.2])


def draw_porous_sample() -> None:
    made = runpy.run_path(str(DOCS / "examples/porous_sample.py"))
    view = simple.CreateView("RenderView")
    grains = simple.Contour(made["source"], ContourBy=["POINTS", "Pores"], Isosurfaces=[0.5])
    simple.Show(grains, view, ColorArrayName=["POINTS", ""], Opacity=0.15)
    colour(simple.Show(made["lines"], view, LineWidth=2), view, ("POINTS", "Flux"))
    save(view, "porous_sample.png", [1, -3, 1])


simple._DisableFirstRenderCameraReset()
draw_heat_sink()
draw_porous_sample()
