"""Heat in time, and the filters of the steady solver, as people use them."""

import numpy as np
import support
from paraview import simple
from reference import diffuse
from support import CELLS, add_array, filter_on, make_image, noise, output_of, values_of

SHAPE = (7, 9, 12)


def figure(output, name):
    return support.vtk_to_numpy(output.GetFieldData().GetArray(name)).tolist()


def frame(source, time):
    source.UpdatePipeline(time)
    return source.GetClientSideObject().GetOutputDataObject(0)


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
