"""Adds a camera's noise to the head scan, removes it, and shows both. Tools/demo runs this."""

import os
from pathlib import Path
from typing import Any

from paraview import simple

SCAN = Path("Data/t1_head.vti")
SLICE = 30
SIDE = 440
ADD_NOISE = """import numpy
scan = inputs[0].PointData["T1"]
rng = numpy.random.default_rng(1)
noisy = 4 * rng.poisson(numpy.asarray(scan) / 4) + rng.normal(0, 6, len(scan))
noisy[rng.random(len(scan)) < 0.002] += 400
output.PointData.append(noisy.astype("f4"), "T1")
"""


def show_slice(source: Any, view: Any, caption: str) -> None:
    display = simple.Show(source, view, Representation="Slice", SliceMode="XY Plane", Slice=SLICE)
    simple.ColorBy(display, ("POINTS", "T1"))
    colours = simple.GetColorTransferFunction("T1")
    colours.AutomaticRescaleRangeMode = "Never"
    colours.RGBPoints = [0, 0, 0, 0, 200, 1, 1, 1]
    colours.ColorSpace = "RGB"
    simple.Show(simple.Text(registrationName=caption, Text=caption), view, FontSize=18)
    view.OrientationAxesVisibility = False
    view.UseColorPaletteForBackground = False
    view.Background = [0, 0, 0]
    view.CameraParallelProjection = True
    view.CameraFocalPoint = [127, 116, 0]
    view.CameraPosition = [127, 116, 1000]
    view.CameraViewUp = [0, 1, 0]
    view.CameraParallelScale = 112


def main() -> None:
    simple._DisableFirstRenderCameraReset()
    scan = simple.XMLImageDataReader(registrationName=SCAN.name, FileName=[str(SCAN.resolve())])
    scan.UpdatePipeline()
    noisy = simple.ProgrammableFilter(
        registrationName="Noise", Input=scan, Script=ADD_NOISE, CopyArrays=True
    )
    noisy.UpdatePipeline()
    smooth = simple.CudaDenoise(Input=noisy, Scalars=["POINTS", "T1"])
    smooth.UpdatePipeline()
    print(smooth.Report)

    layout = simple.CreateLayout("Before and after")
    before, after = simple.CreateView("RenderView"), simple.CreateView("RenderView")
    left = layout.SplitHorizontal(0, 0.5)
    layout.AssignView(left, before)
    layout.AssignView(left + 1, after)
    show_slice(noisy, before, "With a camera's noise")
    show_slice(smooth, after, "Cuda Denoise")
    simple.SetActiveSource(smooth)

    folder = Path(os.environ["CUDADIFFUSION_DEMO"])
    folder.mkdir(exist_ok=True)
    simple.SaveData(str(folder / "t1_head_denoised.vti"), smooth, DataMode="Binary")
    simple.SaveScreenshot(
        str(folder / "before_after.png"), layout, ImageResolution=[2 * SIDE, SIDE]
    )
    simple.RenderAllViews()
    print(f"Wrote t1_head_denoised.vti and before_after.png in {folder}")


main()
