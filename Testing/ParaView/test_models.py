"""The loaded plugin against the reference, ITK, VTK and MedPy."""

import itertools

import numpy as np
import peers
import support
from paraview import simple
from reference import diffuse
from support import BOUNDARIES, MODELS, add_array, diffused, make_image, noise, values_of


class Models(support.Case):
    def test_the_head_scan_matches_the_reference(self):
        reader = simple.OpenDataFile(support.SCAN)
        scan = values_of(support.output_of(reader), "T1")
        for model, iterations, tolerance in zip(
            MODELS, (100, 10, 10, 10), (1e-5, 1e-3, 1e-3, 1e-3), strict=True
        ):
            with self.subTest(model):
                output = diffused(reader, Model=model, Iterations=iterations)
                expected = diffuse(scan, (2, 2, 3), model=model, iterations=iterations)
                self.assert_near(values_of(output, "T1"), expected, tolerance)
                device = output.GetFieldData().GetAbstractArray("DiffusionDevice").GetValue(0)
                self.assertEqual(device.startswith("CPU"), support.BACKEND == "CPU")

    def test_curvature_on_a_binary_image_is_as_far_off_as_the_docs_say(self):
        scan = support.output_of(simple.OpenDataFile(support.SCAN))
        binary = (values_of(scan, "T1") > 60).astype(np.float32)
        image, model = make_image(binary, scan.GetSpacing()), "ITK Curvature"
        expected = diffuse(binary.astype(np.float64), scan.GetSpacing(), model=model)
        in_float = values_of(diffused(image, Model=model))
        self.assertLess((np.abs(in_float - expected) > 1e-3).mean(), 0.003)
        self.assert_near(
            values_of(diffused(image, Model=model, OutputType="Double")), expected, 1e-3
        )

    def test_every_model_boundary_and_wall_matches_the_reference(self):
        shape, spacing = (13, 11, 7), (0.7, 1.1, 1.9)
        open_ = noise(shape, seed=2) > 10
        k = noise(shape, np.float64, 3) / 50 * open_
        walls = {
            "none": ({}, {}, None),
            "mask": ({"MaskArray": "wall"}, {"mask": open_}, ("wall", open_.astype(np.int16))),
            "diffusivity": ({"DiffusivityArray": "k"}, {"diffusivity_array": k}, ("k", k)),
            "invalid": ({}, {"mask": open_}, ("vtkValidPointMask", open_.astype(np.int8))),
            "hidden": (
                {},
                {"mask": open_},
                ("vtkGhostType", np.where(open_, 1, 2).astype(np.uint8)),
            ),
            "not finite": ({}, {}, None),
        }
        for wall, (properties, arguments, array) in walls.items():
            values = noise(shape, np.float64)
            if wall == "not finite":
                values[~open_] = np.resize([np.nan, np.inf, -np.inf, 1e300], (~open_).sum())
            image = make_image(values, spacing)
            if array:
                add_array(image, *array)
            smooth = support.diffusion(image, **properties)
            for model, boundary in itertools.product(MODELS, BOUNDARIES):
                with self.subTest(wall=wall, model=model, boundary=boundary):
                    support.change(smooth, Model=model, **support.all_boundaries(boundary))
                    expected = diffuse(values, spacing, model=model, boundary=boundary, **arguments)
                    tolerance = 1e-12 if model == "Linear" else 1e-9
                    self.assert_near(values_of(support.output_of(smooth)), expected, tolerance)

    def test_each_property_reaches_the_mathematics(self):
        values, spacing = noise((6, 7, 8), np.float64), (0.5, 1, 2)
        source = support.source_of(make_image(values, spacing))
        perona_malik = {"Model": "Perona-Malik"}, {"model": "Perona-Malik"}
        cases = [
            ({"Diffusivity": 3, "TimeStep": 0.2}, {"diffusivity": 3, "time_step": 0.2}),
            ({"GaussianWidth": 1.5}, {"gaussian_width": 1.5}),
            ({"AxisWeights": [1, 0.3, 0]}, {"axis_weights": (1, 0.3, 0)}),
            ({"UseImageSpacing": 0}, {"spacing": (1, 1, 1)}),
            (
                {"BoundaryX": "Fixed", "BoundaryZ": "Periodic"},
                {"boundary": ("Fixed", "Insulated", "Periodic")},
            ),
            (
                {"Model": "ITK Gradient", "Conductance": 0.6},
                {"model": "ITK Gradient", "conductance": 0.6},
            ),
        ] + [
            (
                {**perona_malik[0], "EdgeFunction": function, "Contrast": contrast},
                {**perona_malik[1], "edge_function": function, "contrast": contrast},
            )
            for function in ("Rational", "Exponential", "Tukey", "Huber")
            for contrast in (0, 30)
        ]
        for properties, arguments in cases:
            with self.subTest(properties):
                expected = diffuse(values, **{"spacing": spacing, **arguments})
                self.assert_near(values_of(diffused(source, **properties)), expected, 1e-12)

    def test_the_documented_settings_give_the_peers_numbers(self):
        stored = np.load(peers.STORED)
        reader = simple.OpenDataFile(support.SCAN)
        scan = values_of(support.output_of(reader), "T1")
        for name, case in peers.CASES.items():
            for output_type, tolerance in (("Double", 0), ("Float", 1e-3)):
                with self.subTest(name, output_type=output_type):
                    image = make_image(case.input(scan), peers.SPACING)
                    result = values_of(diffused(image, OutputType=output_type, **case.properties))
                    self.assert_near(
                        peers.sample(result), stored[name], max(tolerance, case.tolerance)
                    )

    def test_diffusion_along_tensors_gives_the_numbers_of_itk(self):
        stored = np.load(peers.STORED)
        image = make_image(support.noisy_scan(peers.SMALL_BOX)[0], peers.SPACING)
        add_array(image, "tensors", stored["LBR's tensors"])
        time = {"Iterations": 1, "TimeStep": peers.TENSOR_TIME}
        result = diffused(image, DiffusivityArray="tensors", OutputType="Double", **time)
        self.assert_near(values_of(result), stored["LBR along tensors"], 1e-12)

    def test_the_invalid_region_of_resample_to_image_is_a_wall(self):
        ball = simple.Clip(Input=simple.Wavelet(), ClipType="Sphere")
        ball.ClipType.Radius = 8
        resampled = simple.ResampleToImage(Input=ball, SamplingDimensions=[21, 22, 23])
        image = support.output_of(resampled)
        valid = values_of(image, "vtkValidPointMask")
        self.assertTrue(0.3 < valid.mean() < 0.7)
        expected = diffuse(values_of(image, "RTData"), image.GetSpacing(), mask=valid)
        self.assert_near(values_of(diffused(resampled), "RTData"), expected)


support.main()
