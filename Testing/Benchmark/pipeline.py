"""What a pvpython user waits for: 512^3 float and 100 steps. The plugin is on PV_PLUGIN_PATH."""

import statistics
import time

import numpy as np
from paraview import simple
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData

SIZE, STEPS, TIME_STEP, RUNS = 512, 100, 0.125, 7


def milliseconds(work):
    start = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - start)


def check(smooth, values):
    """At a corner, where the result is the mirrored input weighted by the steps' own kernel."""
    frequencies = np.pi * np.arange(STEPS + 1) / (STEPS + 1)
    modes = np.cos(np.outer(frequencies, np.arange(STEPS + 1) + 0.5))
    modes /= np.linalg.norm(modes, axis=1, keepdims=True)
    rate = smooth.Diffusivity * TIME_STEP * 4 * np.sin(frequencies / 2) ** 2
    corner = values[: -STEPS - 2 : -1, : -STEPS - 2 : -1, : -STEPS - 2 : -1].astype(float)
    for _ in range(3):
        corner = np.tensordot(corner, modes * modes[:, :1], (0, 1))
    expected = (corner * (1 - np.add.outer(np.add.outer(rate, rate), rate)) ** STEPS).sum()
    output = smooth.GetClientSideObject().GetOutputDataObject(0)
    np.testing.assert_allclose(vtk_to_numpy(output.GetPointData().GetScalars())[-1], expected, 1e-5)


def main():
    values = np.random.default_rng(1).random((SIZE,) * 3, dtype=np.float32)
    array = numpy_to_vtk(values.ravel())
    array.SetName("u")
    image = vtkImageData()
    image.SetDimensions(values.shape)
    image.GetPointData().SetScalars(array)
    source = simple.TrivialProducer()
    source.GetClientSideObject().SetOutput(image)
    source.UpdatePipeline()
    source.GetDataInformation()
    smooth = simple.CudaDiffusion(Input=source, Iterations=STEPS, TimeStep=TIME_STEP)

    rows = {"The first Apply in a process": [milliseconds(smooth.UpdatePipeline)]}
    check(smooth, values)
    for name in ("New input", "After changing only D"):
        for run in range(RUNS):
            if name == "New input":
                values[-9:] = np.roll(values[-9:], 1, 2) * 0.99
                image.Modified()
                source.SMProxy.MarkDirty(source.SMProxy)
                source.UpdatePipeline()
                source.GetDataInformation()
            smooth.Diffusivity = 0.9 + run / 100
            rows.setdefault(name, []).append(milliseconds(smooth.UpdatePipeline))
            rows.setdefault("ParaView's range scan", []).append(
                milliseconds(smooth.GetDataInformation)
            )
            check(smooth, values)
        if name != "New input" and not smooth.Report.startswith("Device: CPU"):
            assert "input reused" in smooth.Report

    print(f"| UpdatePipeline() in pvpython, {smooth.Report.splitlines()[0]} | ms |\n|---|---|")
    for name, times in rows.items():
        print(f"| {name} | {statistics.median(times):.1f} |")
    print()


main()
