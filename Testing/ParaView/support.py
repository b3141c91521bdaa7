"""What the tests of the loaded plugin share. CTest sets CUDADIFFUSION_PLUGIN."""

import contextlib
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from paraview import servermanager, simple
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkCommonDataModel import vtkImageData, vtkRectilinearGrid
from vtkmodules.vtkIOXML import vtkXMLImageDataReader

ROOT = Path(__file__).resolve().parents[2]
SCAN = str(ROOT / "Data/t1_head.vti")
SCAN_SPACING = (2, 2, 3)
SIGMA = 20  # of the noise that tests add to the scan
CELL = str(ROOT / "Data/cell.png")
PLUGIN = os.environ["CUDADIFFUSION_PLUGIN"]
BUILD = Path(os.environ.get("CUDADIFFUSION_BUILD", ROOT / "build"))
# As this process got it: MPI's start-up has since added what would tie a child to its job.
ENVIRONMENT = dict(
    entry.split("=", 1)
    for entry in Path("/proc/self/environ").read_text().split("\0")
    if "=" in entry
)
BACKEND = os.environ.get("CUDADIFFUSION_BACKEND", "CPU")
MODELS = ("Linear", "Perona-Malik", "ITK Gradient", "ITK Curvature")
BOUNDARIES = ("Insulated", "Fixed", "Periodic")
POINTS, CELLS = 0, 1
SKIPPED = 77


def load_plugin():
    simple.LoadPlugin(PLUGIN, remote=False, ns=vars(simple))


def noise(shape, dtype=np.float32, seed=1):
    return (np.random.default_rng(seed).random(shape) * 100).astype(dtype)


def add_array(image, name, values, association=POINTS):
    """`values` is indexed [z, y, x], and then by component if it has several."""
    array = numpy_to_vtk(values.reshape(-1, *values.shape[3:]), deep=True)
    array.SetName(name)
    image.GetAttributes(association).AddArray(array)
    return array


def make_image(values, spacing=(1, 1, 1), association=POINTS, start=(0, 0, 0)):
    """With the values as its active scalars, named "u"."""
    image = vtkImageData()
    ends = [
        first + n - 1 + association for first, n in zip(start, values.shape[2::-1], strict=True)
    ]
    image.SetExtent(*[index for pair in zip(start, ends, strict=True) for index in pair])
    image.SetSpacing(spacing)
    add_array(image, "u", values, association)
    image.GetAttributes(association).SetActiveScalars("u")
    return image


def make_grid(values, coordinates, association=POINTS, start=(0, 0, 0)):
    """The same on a rectilinear grid. `coordinates` are its points', along x, y and z."""
    image, grid = make_image(values, association=association, start=start), vtkRectilinearGrid()
    grid.SetExtent(image.GetExtent())
    grid.GetAttributes(association).ShallowCopy(image.GetAttributes(association))
    for axis, places in zip("XYZ", coordinates, strict=True):
        getattr(grid, f"Set{axis}Coordinates")(numpy_to_vtk(places, deep=True))
    return grid


def uneven(shape):
    """Coordinates along x, y and z for so many points along z, y and x."""
    return [np.cumsum(0.5 + noise(count, seed=count) / 50) for count in shape[::-1]]


def figure(output, name):
    return vtk_to_numpy(output.GetFieldData().GetArray(name)).tolist()


def frame(source, time):
    source.UpdatePipeline(time)
    return source.GetClientSideObject().GetOutputDataObject(0)


def values_of(image, name="u", association=POINTS):
    shape = [max(n - association, 1) for n in image.GetDimensions()[::-1]]
    flat = vtk_to_numpy(image.GetAttributes(association).GetArray(name))
    return flat.reshape(*shape, *flat.shape[1:])


def window(image, whole, association=POINTS):
    """Where an image's samples lie in an array over the extent `whole`."""
    e = image.GetExtent()
    return tuple(slice(e[i] - whole[i], e[i + 1] - whole[i] + 1 - association) for i in (4, 2, 0))


def source_of(data):
    source = simple.TrivialProducer()
    source.GetClientSideObject().SetOutput(data)
    source.UpdatePipeline()
    return source


def output_of(source):
    source.UpdatePipeline()
    return source.GetClientSideObject().GetOutputDataObject(0)


def filter_on(make, source, properties):
    """A filter on a source or on a data object, on the back end under test."""
    if not isinstance(source, servermanager.Proxy):
        source = source_of(source)
    return make(Input=source, **{"Backend": BACKEND, **properties})


def change(proxy, **properties):
    """As SetProperties, which ParaView 6 deprecates."""
    for name, value in properties.items():
        setattr(proxy, name, value)


def diffusion(source, **properties):
    return filter_on(simple.CudaDiffusion, source, properties)


def denoising(source, **properties):
    return filter_on(simple.CudaDenoise, source, properties)


def diffused(source, **properties):
    return output_of(diffusion(source, **properties))


def noisy_scan(box=(slice(24, 40), slice(40, 72), slice(40, 72))):
    """A box of the head scan, and the same with noise of SIGMA."""
    reader = vtkXMLImageDataReader()
    reader.SetFileName(SCAN)
    reader.Update()
    clean = values_of(reader.GetOutput(), "T1")[box].astype(np.float32)
    return clean, clean + np.random.default_rng(1).normal(0, SIGMA, clean.shape).astype(np.float32)


def error_of(values, clean):
    """The root of the mean square."""
    return np.sqrt(np.mean((values.reshape(clean.shape) - clean) ** 2))


def all_boundaries(boundary):
    return {"BoundaryX": boundary, "BoundaryY": boundary, "BoundaryZ": boundary}


@contextlib.contextmanager
def messages():
    """Collects VTK's errors and warnings in a list, which is filled on leaving."""
    found, window, before = [], vtkStringOutputWindow(), vtkOutputWindow.GetInstance()
    vtkOutputWindow.SetInstance(window)
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    try:
        yield found
    finally:
        vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_WARNING)
        vtkOutputWindow.SetInstance(before)
        found += [text for text in window.GetOutput().split("\n\n") if text.strip()]


class Case(unittest.TestCase):
    def tearDown(self):
        for _, source in sorted(simple.GetSources().items(), key=lambda item: -int(item[0][1])):
            simple.Delete(source)

    def scratch(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def execute(self, command, cwd=None, fails=False, **variables):
        """Returns all that the command printed."""
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT | variables, check=False, **streams)
        self.assertEqual(done.returncode, int(fails), done.stdout)
        return done.stdout

    def assert_near(self, actual, expected, tolerance=1e-5):
        """As a share of the largest magnitude. NaN passes only where it is expected."""
        self.assertEqual(actual.shape, expected.shape)
        largest = np.abs(expected[np.abs(expected) < 1e36]).max()
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * largest)

    def assert_same(self, actual, expected):
        self.assertEqual((actual.shape, actual.dtype), (expected.shape, expected.dtype))
        np.testing.assert_array_equal(actual, expected)

    def assert_refused(self, smooth, *words):
        """One error that has the words, however often the filter is updated, and no output."""
        with messages() as found:
            output = output_of(smooth)
            smooth.GetClientSideObject().Update()
        self.assertEqual(len(found), 1, found)
        for word in ("ERROR", *words):
            self.assertIn(word, found[0])
        self.assertIn(words[0], smooth.Report)
        self.assertEqual(output.GetNumberOfElements(POINTS), 0)


def why_no_gpu():
    smooth = diffusion(make_image(noise((2, 2, 2))), Backend="CUDA")
    with messages():
        smooth.UpdatePipeline()
    return smooth.Report if "no usable CUDA GPU" in smooth.Report else ""


def main(**options):
    load_plugin()
    if BACKEND == "CUDA" and (reason := why_no_gpu()):
        print(reason)
        sys.exit(1 if os.environ.get("CUDADIFFUSION_REQUIRE_GPU") else SKIPPED)
    if not unittest.main(exit=False, **options).result.wasSuccessful():
        sys.exit(1)  # not on success, since ParaView 5.13 then leaves MPI unfinalised
