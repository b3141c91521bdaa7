"""What a pvpython user waits for, on 512^3. Either plugin is on PV_PLUGIN_PATH."""

import ctypes
import statistics
import time

import numpy as np
from paraview import simple
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData

SIZE, RUNS = 512, 7
STEPS = {"Iterations": 100, "TimeStep": 0.125}
FEW_STEPS = {"Iterations": 10, "TimeStep": 0.125}


def milliseconds(work):
    start = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - start)


def bare_download():
    """T: as many floats, from the first GPU into pinned memory."""
    driver, size = ctypes.CDLL("libcuda.so.1"), ctypes.c_size_t(4 * SIZE**3)
    context, host, device = (ctypes.c_void_p() for _ in range(3))

    def call(name, *arguments):
        assert getattr(driver, name)(*arguments) == 0, name

    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuMemAllocHost_v2", ctypes.byref(host), size)
    call("cuMemAlloc_v2", ctypes.byref(device), size)
    return statistics.median(
        milliseconds(lambda: call("cuMemcpyDtoH_v2", host, device, size)) for _ in range(RUNS)
    )


def check(smooth, values):
    """At the last corner, where the result is the mirrored input weighted by the steps' kernel."""
    output = smooth.GetClientSideObject().GetOutputDataObject(0)
    steps, span = (
        output.GetFieldData().GetArray(name).GetValue(0)
        for name in ("DiffusionSteps", "DiffusionTime")
    )
    side = min(steps + 1, int(7 * (2 * span) ** 0.5) + 20)
    frequencies = np.pi * np.arange(side) / side
    modes = np.cos(np.outer(frequencies, np.arange(side) + 0.5))
    modes /= np.linalg.norm(modes, axis=1, keepdims=True)
    rate = smooth.Diffusivity * span / steps * 4 * np.sin(frequencies / 2) ** 2
    lasts = (1 - rate) ** steps > 1e-12
    modes, rate = modes[lasts], rate[lasts]
    corner = values[: -side - 1 : -1, : -side - 1 : -1, : -side - 1 : -1].astype(float)
    for _ in range(3):
        corner = np.tensordot(corner, modes * modes[:, :1], (0, 1))
    expected = (corner * (1 - np.add.outer(np.add.outer(rate, rate), rate)) ** steps).sum()
    result = vtk_to_numpy(output.GetPointData().GetScalars())[-1]
    np.testing.assert_allclose(result, expected, 3e-5, 0.5 * (result.dtype.kind == "u"))


def source_of(values):
    array = numpy_to_vtk(values.ravel())
    array.SetName("u")
    image = vtkImageData()
    image.SetDimensions(values.shape)
    image.GetPointData().SetScalars(array)
    source = simple.TrivialProducer()
    source.GetClientSideObject().SetOutput(image)
    source.UpdatePipeline()
    return source


def applies(source, is_new, **properties):
    """The times of a new filter's Applies, each with another D, and its last report."""
    image = source.GetClientSideObject().GetOutputDataObject(0)
    values = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions())
    smooth = simple.CudaDiffusion(Input=source, **properties)
    times = []
    for run in range(2 + RUNS):
        if is_new:
            values[-9:] = np.roll(values[-9:], 1, 2)
            image.Modified()
            source.SMProxy.MarkDirty(source.SMProxy)
            source.UpdatePipeline()
        source.GetDataInformation()
        smooth.Diffusivity = 0.9 + run / 100
        times.append(milliseconds(smooth.UpdatePipeline))
    check(smooth, values)
    report = dict(line.split(": ") for line in smooth.Report.splitlines())
    assert ("input reused" in report["Memory"]) == (not is_new and "CPU" not in report["Device"])
    simple.Delete(smooth)
    return times, report


def main():
    values = np.random.default_rng(1).random((SIZE,) * 3, dtype=np.float32)
    floats = source_of(values)
    first, report = applies(floats, False, **STEPS)
    unit = np.nan if "CPU" in report["Device"] else bare_download()

    def row(name, times, report):
        middle = statistics.median(times)
        print(f"| {name} | {report['Method']} | {middle:.1f} | {middle / unit:.2f} |", flush=True)

    def later_row(name, source, **properties):
        times, report = applies(source, True, **properties)
        row(name, times[2:], report)

    print(f"| UpdatePipeline() on {report['Device']}, T = {unit:.1f} ms | Method | ms | T |")
    print("|---|---|---|---|")
    row("100 steps, the first Apply in a process", first[:1], report)
    row("100 steps, the second", first[1:2], report)
    row("100 steps after a new D", first[2:], report)
    later_row("100 steps on a new input", floats, **STEPS)
    later_row("10 steps, 16 bits to float", source_of((values * 4000).astype("u2")), **FEW_STEPS)
    bytes_ = source_of((values * 255).astype("u1"))
    later_row("10 steps, 8 bits to 8 bits", bytes_, OutputType="Same As Input", **FEW_STEPS)
    for width in (1, 2, 4, 5, 10, 20, 50):
        later_row(f"Width {width} on a new input", floats, GaussianWidth=width)
    print()


main()
