"""The filter's use of memory."""

import resource
from pathlib import Path

import numpy as np
import support
from paraview import simple
from reference import diffuse
from support import make_image, noise, output_of, values_of
from vtkmodules.vtkCommonCore import vtkBitArray, vtkFloatArray
from vtkmodules.vtkCommonDataModel import vtkMultiBlockDataSet

MIB = 1 << 20


def process_bytes(field):
    line = next(row for row in Path("/proc/self/status").read_text().splitlines() if field in row)
    return int(line.split()[1]) * 1024


def large_image(shape):
    """Of bytes that were never touched, and so take no memory."""
    image = support.vtkImageData()
    image.SetDimensions(shape)
    image.GetPointData().SetScalars(support.numpy_to_vtk(np.zeros(np.prod(shape), np.uint8)))
    return image


class Memory(support.Case):
    def test_500_applies_leave_it_flat(self):
        smooth = support.diffusion(make_image(noise((64, 64, 64))), Iterations=1)
        for i in range(520):
            smooth.Diffusivity = 1 + i / 1000
            smooth.UpdatePipeline()
            if i == 20:
                early = process_bytes("VmRSS")
        self.assertLess(process_bytes("VmRSS") - early, 4 * MIB)  # a result is 1 MiB

    def test_results_reuse_their_memory_but_not_while_a_shallow_copy_has_it(self):
        smooth, kept = support.diffusion(make_image(noise((64, 64, 80)))), vtkFloatArray()
        kept.ShallowCopy(output_of(smooth).GetPointData().GetScalars())
        first, places = support.vtk_to_numpy(kept).copy(), []
        for smooth.Iterations in range(1, 7):
            places.append(values_of(output_of(smooth)).ctypes.data)
        self.assertIn(0, [place % resource.getpagesize() for place in places])  # as the pool's are
        simple.Delete(smooth)
        del smooth
        self.assert_same(support.vtk_to_numpy(kept), first)

    def test_slabs_need_no_more_than_one_more_volume(self):
        values = noise((384, 256, 256))
        smooth = support.diffusion(make_image(values), MemoryLimit=8, Iterations=1)
        smooth.UpdatePipeline()
        smooth.BoundaryZ, smooth.Iterations = "Periodic", 60
        Path("/proc/self/clear_refs").write_text("5")  # restarts the peak
        before = process_bytes("VmRSS")
        smooth.UpdatePipeline()
        self.assertRegex(smooth.Report, r"\d+ passes")
        self.assertLess(process_bytes("VmHWM") - before, 2 * values.nbytes)  # the result and one

    def test_many_small_blocks_take_memory_in_proportion(self):
        blocks = vtkMultiBlockDataSet()
        for i in range(1000):
            blocks.SetBlock(i, make_image(noise((8, 8, 8))))
        smooth = support.diffusion(blocks)
        Path("/proc/self/clear_refs").write_text("5")
        before = process_bytes("VmRSS")
        smooth.UpdatePipeline()
        self.assertLess(process_bytes("VmHWM") - before, 100 * MIB)

    def cap(self, headroom):
        """Leaves the process so many MiB of address space."""
        if support.BACKEND == "CUDA":
            self.skipTest("CUDA reserves address space of its own, which the cap would count.")
        limits = resource.getrlimit(resource.RLIMIT_AS)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_AS, limits)
        cap = process_bytes("VmSize") + headroom * MIB
        resource.setrlimit(resource.RLIMIT_AS, (cap, limits[1]))

    def test_an_array_that_cannot_be_unpacked_is_refused(self):
        image, bits = support.vtkImageData(), vtkBitArray()
        image.SetDimensions(1024, 1024, 48)
        bits.SetName("bits")
        bits.SetNumberOfTuples(image.GetNumberOfPoints())
        image.GetPointData().SetScalars(bits)
        smooth = support.diffusion(image)
        self.cap(24)
        self.assert_refused(smooth, 'a plain copy of the array "bits", of 48 MiB')

    def test_what_cannot_be_allocated_is_refused(self):
        smooth = support.diffusion(large_image((1024, 1024, 256)), Model="ITK Gradient")
        for headroom, cause in ((512, "a result of 1024 MiB"), (1400, "working copies")):
            self.cap(headroom)
            smooth.Conductance = headroom
            self.assert_refused(smooth, cause)
        values = noise((4, 5, 6))
        smooth.Input, smooth.Model = support.source_of(make_image(values)), "Linear"
        self.assert_near(values_of(output_of(smooth)), diffuse(values))


support.main()
