"""Heat in time, and the filters of the steady solver, as people use them."""

import runpy

import numpy as np
import scipy.sparse
import support
from paraview import simple
from reference import diffuse
from support import (
    CELLS,
    add_array,
    figure,
    filter_on,
    frame,
    make_grid,
    make_image,
    noise,
    output_of,
    values_of,
)
from vtkmodules.vtkCommonDataModel import vtkMultiBlockDataSet

vars(scipy.sparse).setdefault("diags_array", scipy.sparse.diags)  # which SciPy 1.10 lacks
REFERENCE = runpy.run_path(str(support.ROOT / "Testing/Python/reference_transport.py"))
SHAPE = (7, 9, 12)
LABELS = np.digitize(noise(SHAPE, seed=5), [10, 60]).astype("u1")
# One problem, as ParaView and as the reference take it. The latter's axes are z, y and x.
COOLED = {
    "MaterialArray": ["POINTS", "labels"],
    "Materials": np.ravel([[1, 2, 3, 4, 5, 6, 0], [2, 9, 9, 9, 1, 0, 0.5]]),
    "ContactResistances": [1, 2, 0.25],
    "BoundaryX": "By Face",
    "FaceXLow": "Flux",
    "FaceXHigh": "Convection",
    "FaceValues": [7, 30, 0, 0, 0, 0],
    "FaceCoefficients": [0, 2, 0, 0, 0, 0],
    "SurfaceCoefficient": 0.5,
    "SurfaceValue": 20,
    "SurfaceArea": "Voxels",
    "ReactionValue": 10,
}
AS_DEFINED = {
    "material_array": LABELS,
    "materials": {
        1: {"diffusivity": (4, 3, 2), "capacity": 5, "source": 6},
        2: {"diffusivity": 9, "reaction_rate": 0.5},
    },
    "contact_resistances": {(1, 2): 0.25},
    "boundary": ["Insulated", "Insulated", ("Flux", "Convection")],
    "face_values": [(0, 0), (0, 0), (7, 30)],
    "face_coefficients": [(0, 0), (0, 0), (0, 2)],
    "surface_coefficient": 0.5,
    "surface_value": 20,
    "surface_area": "Voxels",
    "reaction_value": 10,
}


def cooled(make, image, **properties):
    add_array(image, "labels", LABELS)
    return filter_on(make, image, COOLED | properties)


class Heat(support.Case):
    def test_each_array_reaches_the_mathematics(self):
        values = noise(SHAPE, np.float64)
        image = make_image(values, (1, 2, 3), CELLS)
        arrays = {"held": noise(SHAPE, seed=2) < 5, "source": noise(SHAPE, seed=3)}
        arrays["capacity"] = 1 + noise(SHAPE, seed=4) / 30
        for name, array in arrays.items():
            add_array(image, name, array.astype("f4"), CELLS)
        names = {f"{name.title()}Array": ["CELLS", name] for name in arrays}
        faces = [0, 0, 500, np.nan, 0, 0]
        result = support.diffused(image, BoundaryY="Value", FaceValues=faces, **names)
        boundary = ("Insulated", "Value", "Insulated")
        wanted = diffuse(values, (1, 2, 3), boundary=boundary, face_values=faces, **arrays)
        self.assert_near(values_of(result, "u", CELLS), wanted, 1e-12)

    def test_a_frame_is_the_same_however_it_is_reached(self):
        source = support.source_of(make_image(noise(SHAPE), (2, 2, 4)))
        for properties in (
            {"ResultArrayName": "warm"},
            {"Model": "Perona-Malik"},
            {"Model": "Edge Enhancing"},
        ):
            name = properties.get("ResultArrayName", "u")
            played = support.diffusion(source, Animate=1, Iterations=6, **properties)
            played.UpdatePipelineInformation()
            times = list(played.TimestepValues)
            self.assertEqual(len(times), 7)
            for count in (0, 1, 2, 5, 3, 6):
                output = frame(played, times[count])
                alone = support.diffused(source, Iterations=count, **properties)
                self.assert_near(values_of(output, name), values_of(alone, name))
                self.assertAlmostEqual(figure(output, "DiffusionTime")[0], times[count])
            played.Animate = 0
            played.UpdatePipelineInformation()
            self.assertEqual(len(played.TimestepValues), 0)

    def test_playing_forward_starts_from_the_last_frame(self):
        played = support.diffusion(
            make_image(noise(SHAPE)), Animate=1, Iterations=2000, TimeStep=0.125
        )
        frame(played, 0.125 * 1999)
        self.assertNotIn("Method: Steps", played.Report)
        frame(played, 0.125 * 2000)
        self.assertIn("Method: Steps", played.Report)

    def test_what_cannot_be_animated_is_refused(self):
        source = support.source_of(make_image(noise(SHAPE)))
        self.assert_refused(
            support.diffusion(source, Animate=1, Iterations=100001), "at most 100000"
        )
        series = support.diffusion(source, Animate=1)
        self.assert_refused(support.diffusion(series, Animate=1), "time steps of its own")


class Cooled(support.Case):
    def assert_state(self, output, wanted, tolerance):
        self.assert_near(values_of(output), wanted.values, tolerance)
        terms = ("XLow", "XHigh", "Surface", "Held", "Source", "Reaction")
        balance = np.ravel([figure(output, f"Balance{term}") for term in terms])
        self.assert_near(balance, np.r_[wanted.balance.faces[2], wanted.balance[1:]], tolerance)
        solved = values_of(output)[LABELS > 0]
        ends = np.ravel([figure(output, "Least"), figure(output, "Greatest")])
        self.assert_near(ends, np.array([solved.min(), solved.max()]))

    def test_a_steady_state_and_its_balance(self):
        output = output_of(cooled(simple.CudaSteadyState, make_image(noise(SHAPE), (1, 2, 3))))
        wanted = REFERENCE["steady_state"](noise(SHAPE), spacing=(3, 2, 1), **AS_DEFINED)
        self.assert_state(output, wanted, 1e-4)

    def test_a_transient_plays_on_from_its_last_frame_and_can_be_plotted(self):
        curves = {"SourceCurve": [0, 1, 3, 1, 3, 0], "ValueCurve": [0, 0, 8, 2]}
        played = cooled(
            simple.CudaTransient, make_image(noise(SHAPE)), Duration=8, Frames=4, **curves
        )
        played.UpdatePipelineInformation()
        times = list(played.TimestepValues)
        self.assertEqual(times, [0, 2, 4, 6, 8])
        rows = {"source_curve": [(0, 1), (3, 1), (3, 0)], "value_curve": [(0, 0), (8, 2)]}
        wanted = list(REFERENCE["transient"](noise(SHAPE), times=times, **rows, **AS_DEFINED))
        for state in (*wanted, wanted[1]):
            output = frame(played, state.time)
            self.assert_state(output, state, 1e-3)
            self.assertEqual(figure(output, "DiffusionTime"), [state.time])
            self.assertTrue(state.time <= 2 or "input reused" in played.Report, played.Report)
        plot = output_of(simple.PlotGlobalVariablesOverTime(played))
        greatest = support.vtk_to_numpy(plot.GetColumnByName("Greatest"))
        self.assert_near(greatest, np.array([s.values[LABELS > 0].max() for s in wanted]), 1e-3)
        self.assert_refused(filter_on(simple.CudaTransient, played, {}), "time steps of its own")

    def test_a_plot_over_time_ends_with_a_gap_where_a_frame_is_cancelled(self):
        source = support.source_of(make_image(np.ones((3, 4, 5))))
        played = simple.CudaTransient(source, Frames=5, ReactionRate=1)
        algorithm = played.GetClientSideObject()

        def cancel_the_third(*_):
            time = algorithm.GetOutputInformation(0).Get(
                algorithm.GetExecutive().UPDATE_TIME_STEP()
            )
            algorithm.SetAbortExecute(bool(np.isclose(time, 0.4)))

        algorithm.AddObserver("StartEvent", cancel_the_third)
        plot = simple.PlotDataOverTime(played)
        plot.UpdatePipeline()
        means = plot.GetClientSideObject().GetOutput().GetBlock(0).GetColumnByName("avg(u)")
        wanted = np.where(np.arange(6) == 2, np.nan, np.exp(-np.arange(6) / 5))
        np.testing.assert_allclose(support.vtk_to_numpy(means), wanted, atol=2e-3)
        played.ReactionRate = 2
        plot = simple.PlotGlobalVariablesOverTime(played)
        plot.UpdatePipeline()
        peaks = plot.GetClientSideObject().GetOutputDataObject(0).GetColumnByName("Greatest")
        np.testing.assert_allclose(support.vtk_to_numpy(peaks), wanted**2, atol=2e-3)

    def test_a_block_plays_on_too_until_it_is_modified(self):
        image, blocks = make_image(np.ones(SHAPE)), vtkMultiBlockDataSet()
        blocks.SetBlock(0, image)
        played = filter_on(simple.CudaTransient, blocks, {"ReactionRate": 1})
        frame(played, 0.25)
        frame(played, 0.5)
        self.assertIn("input reused", played.Report)
        values_of(image)[:] = 2
        image.Modified()
        self.assertAlmostEqual(figure(frame(played, 1), "Greatest")[0], 2 / np.e, delta=2e-3)

    def test_the_points_of_a_rectilinear_grid_even_after_they_have_moved(self):
        grid = make_grid(noise(SHAPE), support.uneven(SHAPE))
        steady = cooled(simple.CudaSteadyState, grid)
        group = simple.GroupDatasets(Input=[steady.Input])
        blocks = output_of(filter_on(simple.CudaSteadyState, group, COOLED))
        self.assert_same(values_of(blocks.GetBlock(0)), values_of(output_of(steady)))
        x, y, z = support.uneven(SHAPE)
        for places in (x, x**2):
            grid.SetXCoordinates(support.numpy_to_vtk(places, deep=True))
            steady.Input.SMProxy.MarkModified(None)
            self.assertTrue(output_of(steady).IsA("vtkRectilinearGrid"))
            wanted = REFERENCE["steady_state"](noise(SHAPE), spacing=(z, y, places), **AS_DEFINED)
            self.assert_state(output_of(steady), wanted, 1e-4)

    def test_the_cells_of_a_rectilinear_grid_are_their_own_boxes(self):
        x, y, z = support.uneven(np.add(SHAPE, 1))
        grid = make_grid(noise(SHAPE), (x, y, z), CELLS)
        ends = {"BoundaryX": "Value", "FaceValues": [x[0], x[-1], 0, 0, 0, 0]}
        output = output_of(filter_on(simple.CudaSteadyState, grid, ends))
        centres = np.broadcast_to((x[1:] + x[:-1]) / 2, SHAPE)
        self.assert_near(values_of(output, "u", CELLS), centres, 1e-4)
        self.assert_refused(support.denoising(grid), "Resample To Image")
        self.assert_refused(support.diffusion(make_grid(noise(SHAPE), (x[:3], y, z))), "oordinates")


class Steady(support.Case):
    def test_stream_lines_follow_the_flux(self):
        properties = {"BoundaryX": "Value", "FaceValues": [12, 0, 0, 0, 0, 0], "Diffusivity": 3}
        steady = filter_on(simple.CudaSteadyState, make_image(noise(SHAPE)), properties)
        output = output_of(steady)
        self.assert_near(values_of(output), np.broadcast_to(11.5 - np.arange(12), SHAPE), 1e-4)
        self.assert_near(values_of(output, "Flux"), np.broadcast_to([3, 0, 0], (*SHAPE, 3)), 1e-3)
        self.assertLessEqual(figure(output, "Residual")[0], 1e-4)
        lines = simple.StreamTracer(
            Input=steady, SeedType="Point Cloud", MaximumStreamlineLength=30
        )
        lines.SeedType.Center, lines.SeedType.Radius = [5, 4, 3], 1
        self.assertGreater(np.ptp(output_of(lines).GetBounds()[:2]), 9)
        steady.ComputeFlux = 0
        self.assertIsNone(output_of(steady).GetPointData().GetArray("Flux"))
        steady.BoundaryX = "Insulated"
        self.assert_refused(steady, "Nothing that conducts is held")

    def test_tortuosity_adds_arrays_and_field_data(self):
        labels = (np.indices(SHAPE)[2] // 6 + 1).astype("u1")
        image = make_image(labels, association=CELLS)
        measure = filter_on(simple.CudaTortuosity, image, {"Phases": [1, 1, 2, 3]})
        output = output_of(measure)
        self.assert_same(values_of(output, "u", CELLS), labels)
        self.assertAlmostEqual(values_of(output, "Concentration", CELLS)[0, 0, 0], 15 / 16, 3)
        np.testing.assert_allclose(figure(output, "Tortuosity"), [4 / 3, np.nan, np.nan], 1e-4)
        measure.Axis = "All"
        output = output_of(measure)
        np.testing.assert_allclose(figure(output, "EffectiveDiffusivity"), [1.5, 2, 2], 1e-4)
        self.assertEqual(figure(output, "Porosity"), [1])
        self.assertGreater(values_of(output, "FluxZ", CELLS)[..., 2].min(), 0)
        measure.Phases = [1, 1, 1, 3]
        self.assert_refused(measure, "twice")

    def test_the_invalid_region_of_resample_to_image_is_filled_and_shown(self):
        ball = simple.Clip(Input=simple.Wavelet(), ClipType="Sphere")
        ball.ClipType.Radius = 8
        resampled = simple.ResampleToImage(Input=ball, SamplingDimensions=[21, 22, 23])
        given = output_of(resampled)
        valid, before = values_of(given, "vtkValidPointMask") != 0, values_of(given, "RTData")
        output = output_of(filter_on(simple.CudaFillHoles, resampled, {}))
        after = values_of(output, "RTData")
        self.assert_same(after[valid], before[valid])
        self.assertGreaterEqual(after.min(), before[valid].min())
        self.assertTrue(values_of(output, "vtkValidPointMask").all())
        self.assertFalse(output.HasAnyBlankPoints() or output.HasAnyBlankCells())
        self.assertTrue(given.HasAnyBlankPoints())


support.main()
