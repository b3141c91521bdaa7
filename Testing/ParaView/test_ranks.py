"""Under `mpirun pvbatch --symmetric`, every rank holds its piece against the serial result."""

import itertools
import os
import shutil
import sys
import tempfile
import traceback
import unittest
from pathlib import Path

import nibabel
import numpy as np
import support
from paraview import simple
from reference import diffuse
from support import (
    BOUNDARIES,
    CELLS,
    MODELS,
    POINTS,
    make_image,
    noise,
    output_of,
    values_of,
    window,
)
from vtkmodules.vtkCommonCore import VTK_PARTITIONED_DATA_SET, vtkDoubleArray
from vtkmodules.vtkCommonDataModel import (
    vtkImageData,
    vtkMultiBlockDataSet,
    vtkPartitionedDataSet,
    vtkPartitionedDataSetCollection,
)
from vtkmodules.vtkFiltersCore import vtkContourFilter
from vtkmodules.vtkIOLegacy import vtkStructuredPointsWriter
from vtkmodules.vtkParallelCore import vtkCommunicator, vtkMultiProcessController

CONTROLLER = vtkMultiProcessController.GetGlobalController()
RANK, RANKS = CONTROLLER.GetLocalProcessId(), CONTROLLER.GetNumberOfProcesses()
EXTENT = [-7, 9, 2, 14, 0, 10]
SUMMING_MODELS = ("Perona-Malik", "ITK Gradient", "ITK Curvature")  # whose rounding follows the cut


def summed(values):
    mine, total = support.numpy_to_vtk(np.ravel(values).astype(float)), vtkDoubleArray()
    CONTROLLER.AllReduce(mine, total, vtkCommunicator.SUM_OP)
    return support.vtk_to_numpy(total).reshape(np.shape(values)).copy()


def serially(smooth, image, time=0):
    """The filter's result for a whole image, on this rank alone."""
    twin = type(smooth)()
    twin.SMProxy.Copy(smooth.SMProxy, "vtkSMInputProperty")
    twin.UpdateVTKObjects()
    algorithm = twin.GetClientSideObject()
    algorithm.SetInputData(image)
    algorithm.UpdateTimeStep(time)
    return algorithm.GetOutputDataObject(0)


class Ranks(support.Case):
    def assemble(self, piece, name, association):
        """The whole image of which the ranks hold pieces, which must cover it."""
        has_samples = piece.GetNumberOfPoints() > 0
        facts = np.zeros((RANKS, 9))
        facts[RANK] = [*piece.GetExtent(), *piece.GetSpacing()] if has_samples else np.nan
        facts = summed(facts)
        low, high = np.nanmin(facts, 0), np.nanmax(facts, 0)
        extent = [int((high if i % 2 else low)[i]) for i in range(6)]
        shape = [extent[i + 1] - extent[i] + 1 - association for i in (4, 2, 0)]
        values, holders = np.zeros(shape), np.zeros(shape)
        if has_samples:
            values[window(piece, extent, association)] = values_of(piece, name, association)
            holders[window(piece, extent, association)] = 1
        holders = summed(holders)
        self.assertGreater(holders.min(), 0)
        return summed(values) / holders, extent, high[6:]

    def check(
        self,
        source,
        name,
        association=POINTS,
        others=(),
        ghosts=0,
        make=support.diffusion,
        **properties,
    ):
        where = ("POINTS", "CELLS")[association]
        smooth = make(source, Scalars=[where, name], **properties)
        smooth.UpdatePipeline()
        algorithm = smooth.GetClientSideObject()
        if ghosts:
            algorithm.UpdatePiece(RANK, RANKS, ghosts)
        piece, result = algorithm.GetInputDataObject(0, 0), algorithm.GetOutputDataObject(0)
        values, extent, spacing = self.assemble(piece, name, association)
        whole = make_image(values.astype(np.float32), spacing, association, extent[::2])
        whole.GetAttributes(association).GetScalars().SetName(name)
        for other in others:
            support.add_array(
                whole, other, self.assemble(piece, other, association)[0], association
            )
        expected = values_of(serially(smooth, whole), name, association)
        self.assertEqual(result.GetExtent(), piece.GetExtent())
        if piece.GetNumberOfPoints():
            expected = expected[window(piece, extent, association)]
            if properties.get("Model") in SUMMING_MODELS and not properties.get("Contrast"):
                self.assert_near(values_of(result, name, association), expected, 1e-4)
            else:
                self.assert_same(values_of(result, name, association), expected)
        return result

    def shared_folder(self):
        number = int(summed([os.getpid() if RANK == 0 else 0])[0])
        folder = Path(tempfile.gettempdir()) / f"cudadiffusion-ranks-{number}"
        folder.mkdir(exist_ok=True)
        if RANK == 0:
            self.addCleanup(shutil.rmtree, folder)
        return folder

    def test_heat_and_the_steady_solver(self):
        wavelet = simple.Wavelet(WholeExtent=EXTENT)
        faces = {"BoundaryX": "Value", "BoundaryY": "Periodic", "FaceValues": [9, 200, 0, 0, 0, 0]}
        self.check(wavelet, "RTData", Iterations=300, SourceArray=["POINTS", "RTData"], **faces)
        steady = support.filter_on(simple.CudaSteadyState, wavelet, faces | {"BoundaryZ": "Fixed"})
        positive = simple.Calculator(wavelet, ResultArrayName="RTData", Function="abs(RTData) + 1")
        positive.ResultArrayType = "Float"
        measure = support.filter_on(simple.CudaTortuosity, positive, {"Axis": "Y"})
        for solver, names in ((steady, ("RTData", "Flux")), (measure, ("Concentration", "Flux"))):
            result = output_of(solver)
            values, extent, spacing = self.assemble(output_of(solver.Input), "RTData", POINTS)
            whole = make_image(values.astype(np.float32), spacing, POINTS, extent[::2])
            whole.GetPointData().GetScalars().SetName("RTData")
            expected = serially(solver, whole)
            for name in names:
                its = values_of(expected, name)[window(result, extent)]
                self.assert_near(values_of(result, name), its, 1e-3)

    def check_slabs(self, make, build, names, times=(0,), **properties):
        """Holds each rank's slab of a ball in two materials against the whole on one rank. `build`
        makes the data of some values, from an index along z on."""
        z, y, x = np.indices((16, 13, 12))
        labels = ((z - 7) ** 2 + (y - 6) ** 2 + (x - 5) ** 2 < 45) * (1 + (x + z > 12))
        cuts = np.linspace(0, 15, RANKS + 1).astype(int)
        mine = slice(cuts[RANK], cuts[RANK + 1] + 1)
        piece, whole = build(labels[mine].astype("u1"), mine.start), build(labels.astype("u1"), 0)
        solver = support.filter_on(make, piece, properties)
        for time in times:
            result, expected = support.frame(solver, time), serially(solver, whole, time)
            self.assertEqual("input reused" in solver.Report, time > times[0])
            field, *figures = names
            self.assert_near(values_of(result, field), values_of(expected, field)[mine], 1e-3)
            for name in figures:
                self.assert_near(
                    *(np.array(support.figure(o, name)) for o in (result, expected)), 1e-3
                )

    def test_a_transient_a_rectilinear_grid_and_a_periodic_cell(self):
        x, y, z = support.uneven((16, 13, 12))

        def image(values, first):
            return make_image(values, start=(0, 0, first))

        def grid(values, first):
            return support.make_grid(values, (x, y, z[first:][: len(values)]), start=(0, 0, first))

        cooled = {
            "MaterialArray": ["POINTS", "u"],
            "Materials": [1, 2, 3, 4, 5, 6, 0, 2, 9, 9, 9, 1, 0, 0],
            "ContactResistances": [1, 2, 0.25],
            "SurfaceCoefficient": 0.5,
        }
        names = ("u", "BalanceSurface", "BalanceSource", "Greatest")
        self.check_slabs(simple.CudaTransient, image, names, (0.5, 1), **cooled)
        self.check_slabs(simple.CudaSteadyState, grid, names, **cooled)
        cell = {"Axis": "All", "Boundary": "Periodic", "Phases": [0, 1, 1, 3, 2, 9]}
        self.check_slabs(simple.CudaTortuosity, image, ("FluxZ", "EffectiveTensor"), **cell)

    def test_every_model_and_boundary_on_points_and_cells(self):
        wavelet = simple.Wavelet(WholeExtent=EXTENT)
        sources = {POINTS: wavelet, CELLS: simple.PointDatatoCellData(Input=wavelet)}
        for association, model, boundary in itertools.product(sources, MODELS, BOUNDARIES):
            iterations = 8 if model == "ITK Curvature" else 21
            properties = {
                "Model": model,
                "Iterations": iterations,
                **support.all_boundaries(boundary),
            }
            self.check(sources[association], "RTData", association, **properties)
        self.check(wavelet, "RTData", Model="Perona-Malik", Contrast=9)

    def test_the_enhancing_models_and_vtk_threshold(self):
        wavelet = simple.Wavelet(WholeExtent=EXTENT)
        self.check(wavelet, "RTData", Model="Edge Enhancing")
        self.check(
            simple.PointDatatoCellData(wavelet), "RTData", CELLS, Model="Coherence Enhancing"
        )
        self.check(wavelet, "RTData", Model="VTK Threshold", Threshold=20)

    def test_denoising(self):
        clean, noisy = support.noisy_scan()
        cuts = np.linspace(0, len(noisy) - 1, RANKS + 1).astype(int)
        mine = slice(cuts[RANK], cuts[RANK + 1] + 1)
        piece = make_image(noisy[mine], support.SCAN_SPACING, start=(0, 0, cuts[RANK]))
        result = self.check(piece, "u", make=support.denoising)
        self.assertLess(support.error_of(values_of(result), clean[mine]), support.SIGMA * 0.7)

    def test_labels(self):
        def smoothing(source, **properties):
            return support.filter_on(
                simple.CudaSmoothLabels, source, properties | {"Backend": "CPU"}
            )

        labels = np.digitize(support.noisy_scan()[1], (40, 70, 95)).astype("f4")
        cuts = np.linspace(0, len(labels) - 1, RANKS + 1).astype(int)
        mine = labels[cuts[RANK] : cuts[RANK + 1] + 1]
        piece = make_image(mine, support.SCAN_SPACING, start=(0, 0, cuts[RANK]))
        result = values_of(self.check(piece, "u", make=smoothing, GaussianWidth=3))
        self.assertEqual((result.dtype, {*result.flat}), (labels.dtype, {0, 1, 2, 3}))
        self.assertLess(np.count_nonzero(np.diff(result)), np.count_nonzero(np.diff(mine)) / 2)

    def test_a_convolution_and_a_series(self):
        wavelet = simple.Wavelet(WholeExtent=[0, 30, 0, 20, 0, 90])
        for boundary in BOUNDARIES:
            self.check(wavelet, "RTData", GaussianWidth=9, **support.all_boundaries(boundary))

    def test_walls_and_a_memory_limit(self):
        source = simple.Wavelet(WholeExtent=[0, 70, 0, 70, 0, 200])
        source = simple.Calculator(
            Input=source, ResultArrayName="k", Function="floor(RTData / 90)^2"
        )
        self.check(
            source, "RTData", others=["k"], DiffusivityArray="k", MemoryLimit=1, TimeStep=0.01
        )
        self.check(
            source, "RTData", others=["k"], MaskArray="k", BoundaryZ="Periodic", MemoryLimit=1
        )

    def test_files(self):
        folder = self.shared_folder()
        wavelet = simple.Wavelet(WholeExtent=EXTENT)
        simple.SaveData(str(folder / "pieces.pvti"), wavelet, DataMode="Binary")
        CONTROLLER.Barrier()
        self.check(
            simple.XMLPartitionedImageDataReader(FileName=[str(folder / "pieces.pvti")]), "RTData"
        )
        self.check(simple.XMLImageDataReader(FileName=[support.SCAN]), "T1", OutputType="Float")

    def test_resample_to_image(self):
        ball = simple.Clip(Input=simple.Wavelet(), ClipType="Sphere")
        ball.ClipType.Radius = 8
        resampled = simple.ResampleToImage(Input=ball, SamplingDimensions=[21, 22, 23])
        smooth = support.diffusion(resampled, Scalars=["POINTS", "RTData"], Iterations=30)
        piece, result = output_of(resampled), output_of(smooth)
        values, extent, spacing = self.assemble(piece, "RTData", POINTS)
        valid = self.assemble(piece, "vtkValidPointMask", POINTS)[0]
        self.assertTrue(np.isin(valid, (0, 1)).all())
        expected = diffuse(values, spacing, mask=valid, iterations=30)
        self.assert_near(self.assemble(result, "RTData", POINTS)[0], expected)

    def test_a_serial_source_and_empty_ranks(self):
        everything = make_image(noise((9, 8, 7)))
        self.check(support.source_of(everything if RANK == RANKS - 1 else vtkImageData()), "u")
        self.check(simple.Wavelet(WholeExtent=[0, 2, 0, 1, 0, 1]), "RTData", BoundaryX="Periodic")
        file = str(self.shared_folder() / f"serial{RANK}.vtk")
        writer = vtkStructuredPointsWriter()
        writer.SetInputData(everything)
        writer.SetFileName(file)
        writer.Write()
        self.check(simple.LegacyVTKReader(FileNames=[file]), "u")

    def test_ghosts_are_right_and_a_contour_has_no_seams(self):
        wavelet = simple.Wavelet(WholeExtent=EXTENT)
        result = self.check(wavelet, "RTData", ghosts=2)
        self.assertEqual(result.GetCellGhostArray() is not None, RANKS > 1)
        smooth = support.diffusion(wavelet)
        contour = output_of(simple.Contour(Input=smooth, ContourBy="RTData", Isosurfaces=[150]))
        ghosts = contour.GetCellGhostArray()
        own = contour.GetNumberOfCells() - (
            np.count_nonzero(support.vtk_to_numpy(ghosts)) if ghosts else 0
        )
        values, extent, spacing = self.assemble(output_of(wavelet), "RTData", POINTS)
        whole = serially(
            support.diffusion(wavelet, Scalars=["POINTS", "u"]),
            make_image(values.astype(np.float32), spacing),
        )
        serial = vtkContourFilter()
        serial.SetInputData(whole)
        serial.SetValue(0, 150)
        serial.Update()
        self.assertEqual(summed([own])[0], serial.GetOutput().GetNumberOfCells())

    def test_partitions_that_tile_are_one_image(self):
        values = noise((25, 6, 7))
        expected = diffuse(values, (1, 1, 0.5))
        firsts = [z for z in range(0, 24, 4) if z // 4 % max(RANKS - 1, 1) == RANK]
        partitions = vtkPartitionedDataSet()
        for i, z in enumerate(firsts):
            image = make_image(values[z : z + 5], (1, 1, 0.5))
            image.SetOrigin(0, 0, z * 0.5)
            partitions.SetPartition(i, image)
        collection = vtkPartitionedDataSetCollection()
        collection.SetPartitionedDataSet(0, vtkPartitionedDataSet())
        collection.SetPartitionedDataSet(1, partitions)
        outputs = (
            support.diffused(partitions),
            support.diffused(collection).GetPartitionedDataSet(1),
        )
        for output, (i, z) in itertools.product(outputs, enumerate(firsts)):
            self.assert_near(values_of(output.GetPartition(i)), expected[z : z + 5])

    def test_other_blocks_are_independent_however_many_a_rank_has(self):
        blocks, overlapping = vtkMultiBlockDataSet(), vtkPartitionedDataSet()
        images = [noise((5, 6, 7), seed=10 * RANK + i) for i in range(RANK + 2)]
        for i, values in enumerate(images):
            blocks.SetBlock(i, make_image(values, start=(6 * RANK, 0, 4 * i)))
            overlapping.SetPartition(i, make_image(values))
        results = support.diffused(blocks).GetBlock, support.diffused(overlapping).GetPartition
        for result, (i, values) in itertools.product(results, enumerate(images)):
            self.assert_near(values_of(result(i)), diffuse(values))

    def test_a_grouped_image_is_still_one(self):
        wavelet = simple.Wavelet(WholeExtent=EXTENT)
        # ParaView asks for a level of ghosts once the data is composite.
        expected = values_of(self.check(wavelet, "RTData", ghosts=1), "RTData")
        walk = support.diffused(simple.GroupDatasets(Input=[wavelet])).NewIterator()
        walk.InitTraversal()
        self.assert_same(values_of(walk.GetCurrentDataObject(), "RTData"), expected)

    def test_images_grouped_as_partitions_have_no_seams(self):
        wavelets = [simple.Wavelet(WholeExtent=EXTENT, XFreq=frequency) for frequency in (20, 60)]
        expected = [values_of(self.check(each, "RTData", ghosts=1), "RTData") for each in wavelets]
        grouped = simple.GroupDatasets(Input=wavelets, OutputType=VTK_PARTITIONED_DATA_SET)
        output = support.diffused(grouped)
        for i, values in enumerate(expected):
            self.assert_same(values_of(output.GetPartition(i), "RTData"), values)

    def test_a_ghost_takes_its_owners_value(self):
        whole = noise((4 * RANKS + 1, 6, 7))
        first, last = max(4 * RANK - 1, 0), min(4 * RANK + 6, len(whole))
        values = whole[first:last].copy()
        values[: 4 * RANK - first] = values[4 * RANK + 5 - first :] = 1e6
        image = make_image(values, start=(0, 0, first))
        image.GenerateGhostArray([0, 6, 0, 5, 4 * RANK, 4 * RANK + 4])
        self.assert_near(values_of(support.diffused(image)), diffuse(whole)[first:last])

    def test_partitions_whose_ghosts_are_flagged_on_points_alone_are_one_image(self):
        whole = noise((12, 6, 7))
        for owned in ([(0, 7), (6, 12)], [(0, 6), (6, 12)]):
            partitions = vtkPartitionedDataSet()
            for i, (first, last) in enumerate(owned if RANK == 0 else []):
                z = np.indices(whole.shape)[0][4 * i : 8 + 4 * i]
                image = make_image(whole[4 * i : 8 + 4 * i], start=(0, 0, 4 * i))
                support.add_array(image, "vtkGhostType", ((z < first) | (z >= last)).astype("u1"))
                partitions.SetPartition(i, image)
            output = support.diffused(partitions)
            if RANK == 0:
                self.assert_near(values_of(output.GetPartition(1)), diffuse(whole)[4:])

    def test_a_failure_on_one_rank_reaches_all(self):
        for mask, diffusivity, cause in ((False, 1, "not in the input"), (True, -1, "negative")):
            image = make_image(noise((5, 6, 7)), start=(0, 0, 4 * RANK))
            last = RANK == RANKS - 1
            support.add_array(image, "k", np.full((5, 6, 7), diffusivity if last else 1))
            if mask or not last:
                support.add_array(image, "mask", np.ones((5, 6, 7)))
            smooth = support.diffusion(image, MaskArray="mask", DiffusivityArray="k")
            with support.messages() as found:
                self.assertEqual(output_of(smooth).GetNumberOfPoints(), 0)
            self.assertEqual(len(found), RANK == 0, found)
            self.assertIn(cause, smooth.Report)

    def test_the_reader_gives_each_rank_its_piece_or_all_of_them_none(self):
        whole, file = noise((11, 6, 7)), self.scratch() / "scan.nii.gz"
        nibabel.save(nibabel.Nifti1Image(whole.T, np.eye(4)), file)
        reader = simple.OpenDataFile(str(file))
        self.assertEqual(output_of(reader).GetNumberOfPoints() == whole.size, RANKS == 1)
        piece = support.diffused(reader)
        self.assert_near(values_of(piece, 0), diffuse(whole)[window(piece, (0, 6, 0, 5, 0, 10))])
        if is_last := RANK == RANKS - 1:
            file.unlink()
        with support.messages() as found:
            output = support.diffused(simple.CudaImageReader(FileNames=[str(file)]))
        self.assertEqual((output.GetNumberOfPoints(), len(found)), (0, is_last), found)

    def test_an_abort_on_one_rank_stops_all(self):
        wavelet = simple.Wavelet(WholeExtent=EXTENT)
        smooth = support.diffusion(wavelet, Iterations=10_000_000, Method="Steps")
        algorithm = smooth.GetClientSideObject()
        if RANK == RANKS - 1:
            algorithm.AddObserver(
                "ProgressEvent", lambda *_: algorithm.SetAbortExecute(algorithm.GetProgress() > 0)
            )
        self.assertEqual(output_of(smooth).GetNumberOfPoints(), 0)
        self.check(wavelet, "RTData")


class StopAtOnce(unittest.TextTestResult):
    """The other ranks would wait for this one in their next collective."""

    def addError(self, test, error):
        traceback.print_exception(*error, file=sys.__stderr__)
        os._exit(1)

    addFailure = addError


support.main(testRunner=unittest.TextTestRunner(sys.__stderr__, resultclass=StopAtOnce))
