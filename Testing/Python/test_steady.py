"""Heat and the steady solver through the functions, against a direct solve and TauFactor."""

import importlib.util
import unittest
import warnings

import common
import cudadiffusion as cd
import numpy as np
import reference_steady
import reference_transport
from common import BACKEND, noise
from scipy.ndimage import gaussian_filter

SPACING = np.array([2.0, 0.5, 1.0])


def pores(shape, seed=1):
    return gaussian_filter(np.random.default_rng(seed).standard_normal(shape), 1.5) > 0


def random_case(seed):
    """The values, our keywords and the reference's."""
    random = np.random.default_rng(seed)
    shape = [(11, 9, 13), (1, 37, 70), (17, 1, 21), (2, 3, 130)][seed % 4]
    boundary = random.choice(["Insulated", "Fixed", "Periodic", "Value"], 3)
    faces = random.choice([np.nan, 280, 291.5, 300], (3, 2))
    boundary[np.equal(shape, 1)] = "Insulated"
    faces[boundary != "Value"] = 0
    arrays = {
        "mask": random.random(shape) > 0.2,
        "diffusivity_array": np.where(pores(shape, seed), 1, [0.1, 1e-2, 1e-4][seed % 3]),
        "held": random.random(shape) < 0.01,
        "source": random.normal(0, 1e-3 * (seed % 5), shape),
        "diffusivity": 2.5,
    }
    ours = {"spacing": SPACING, "boundary": boundary, "face_values": faces, "backend": BACKEND}
    if "Value" not in boundary:
        del ours["face_values"]
    theirs = {"spacing": SPACING[::-1], "boundary": boundary[::-1], "face_values": faces[::-1]}
    return noise(shape, "f8", seed, 290, 292), ours | arrays, theirs | arrays


class Arrays(common.Case):
    def test_a_steady_state_matches_a_direct_solve(self):
        for seed in range(24):
            values, ours, theirs = random_case(seed)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of sources that are cut off
                solved = cd.steady_state(values, **ours)
            wanted = reference_steady.steady_state(values, **theirs)
            within = 1e-4 * np.ptp(wanted.values[wanted.reached])
            np.testing.assert_allclose(solved.values, wanted.values, rtol=0, atol=within)
            self.assert_near(solved.flux, wanted.flux[..., ::-1], 1e-3)

    def test_heat_matches_the_reference(self):
        for seed in range(8):
            values, ours, theirs = random_case(seed)
            more = {"capacity": noise(values.shape, low=1, high=4), "iterations": 5 + 50 * seed}
            wanted = common.reference(values, **theirs, **more)
            self.assert_near(cd.diffuse(values, **ours, **more), wanted, 1e-11)

    def test_tortuosity_matches_a_direct_solve_along_each_axis(self):
        labels = pores((14, 20, 17)).astype("i4") + pores((14, 20, 17), 2)
        measured = cd.tortuosity(
            labels, axis="all", phases={1: 1, 2: 1e4}, spacing=SPACING, backend=BACKEND
        )
        for axis in range(3):
            wanted = reference_steady.transport(
                np.array([0, 1, 1e4])[labels], SPACING[::-1], 2 - axis
            )
            found = measured.effective_diffusivity[axis], measured.tortuosity[axis]
            np.testing.assert_allclose(found, wanted, rtol=1e-4)
            self.assertGreater(measured.flux[axis][..., axis].mean(), 0)
            self.assertTrue(np.isnan(measured.concentration[axis][labels == 0]).all())
        self.assertEqual(measured.porosity, np.mean(labels > 0))

    def test_tortuosity_matches_taufactor(self):
        """Its `tau` from release 1.2.1, with `conv_crit=1e-5`."""
        for side, stored in ((24, 2.8755155), (48, 2.3287144)):
            measured = cd.tortuosity(pores((side,) * 3), backend=BACKEND)
            self.assertAlmostEqual(measured.tortuosity / stored, 1, delta=1e-4)

    def test_periodic_sides_match_taufactor(self):
        """Its `PeriodicSolver`, likewise."""
        for side, stored in ((24, 2.3000436), (48, 2.1777818)):
            measured = cd.tortuosity(pores((side,) * 3), boundary="Periodic Sides", backend=BACKEND)
            self.assertAlmostEqual(measured.tortuosity / stored, 1, delta=1e-4)

    def test_the_tensor_of_a_cell_matches_a_direct_solve(self):
        for shape, ratio in (((9, 12, 10), 0), ((9, 12, 10), 1e6), ((30, 21), 7)):
            labels, spacing = pores(shape).astype("u2"), SPACING[: len(shape)]
            settings = {"phases": {0: ratio, 1: 1}, "spacing": spacing, "backend": BACKEND}
            measured = cd.tortuosity(labels, axis="All", boundary="Periodic", **settings)
            wanted = reference_transport.effective_tensor(np.where(labels, 1, ratio), spacing)
            self.assert_near(measured.tensor, wanted, 1e-4)
            self.assert_near(measured.effective_diffusivity, wanted.diagonal(), 1e-4)
        self.assertIsNone(cd.tortuosity(labels, axis="All", backend=BACKEND).tensor)

    @unittest.skipIf(BACKEND == "CUDA", "it chooses its own back end")
    def test_the_example_of_resolution_runs(self):
        folder = self.scratch()
        text = self.python(common.ROOT / "docs/examples/resolution.py", cwd=folder)
        self.assertIn("As scanned: 0.137\nWith no staircase: about 0.149", text)
        self.assertTrue((folder / "resolution.png").exists())

    def test_holes_are_filled_as_a_direct_solve_does(self):
        values, holes = noise((1, 40, 50)), pores((1, 40, 50))
        wanted = reference_steady.fill_holes(np.where(holes, np.nan, values), SPACING[::-1])
        for image, keywords in (
            (np.where(holes, -9999, values), {"no_data_values": -9999}),
            (values, {"holes": holes}),
            (np.ma.array(values, mask=holes), {}),
        ):
            filled = cd.fill_holes(image, spacing=SPACING, backend=BACKEND, **keywords)
            self.assert_near(filled, wanted, 1e-4)
            np.testing.assert_array_equal(filled[~holes], values[~holes])
            self.assertFalse(np.ma.is_masked(filled))

    def test_both_parts_of_a_complex_hole_are_filled(self):
        line = np.arange(5) * (1 + 2j)
        for bad in (np.ma.masked, complex(np.nan, 50), complex(50, np.nan), complex(-7, 0)):
            image = (
                np.ma.array(np.stack([line, line])) if bad is np.ma.masked else np.stack([line] * 2)
            )
            image[0, 2] = bad
            for given, axis in ((image[0], None), (image, 0)):
                filled = cd.fill_holes(given, no_data_values=-7, channel_axis=axis, backend=BACKEND)
                self.assert_near(filled, np.broadcast_to(line, given.shape), 1e-3)

    def test_each_channel_has_its_flux(self):
        values = np.zeros((2, 4, 5))
        values[:, 0] = [[3], [6]]
        solved = cd.steady_state(
            values, channel_axis=0, boundary=("Fixed", "Insulated"), backend=BACKEND
        )
        self.assert_near(solved.flux[1, 2], np.array([[1, 0], [2, 0]]), 1e-3)
        self.assertIsNone(cd.steady_state(values, boundary="Fixed", compute_flux=False).flux)

    def test_bad_keywords_are_named(self):
        for function, keywords, words in (
            (cd.tortuosity, {"axis": 2}, "axis is 2"),
            (cd.tortuosity, {"phases": [(1, 1), (1, 2)]}, "twice"),
            (cd.steady_state, {"face_values": (1, 2, 3)}, "a pair for each axis"),
            (cd.steady_state, {}, "held"),
            (cd.steady_state, {"boundary": "Fixed", "face_values": 1}, "face_values has no effect"),
            (cd.tortuosity, {"output_type": "same as input"}, "output_type has no effect"),
        ):
            with self.assertRaisesRegex(ValueError, words):
                function(np.ones((4, 5)), **keywords)

    @unittest.skipUnless(BACKEND == "CUDA" and importlib.util.find_spec("cupy"), "needs CuPy")
    def test_device_arrays_give_the_same_bits(self):
        import cupy

        values, ours, _ = random_case(5)
        ours |= {"boundary": ("Insulated", "Periodic", "Value"), "face_values": 291}
        solved = cd.steady_state(cupy.asarray(values), **ours)
        self.assert_same(solved.flux.get(), cd.steady_state(values, **ours).flux)
        self.assert_same(cd.diffuse(cupy.asarray(values), **ours).get(), cd.diffuse(values, **ours))
        sample = pores((20, 20, 20))
        self.assert_same(
            cd.tortuosity(cupy.asarray(sample)).concentration.get(),
            cd.tortuosity(sample, backend=BACKEND).concentration,
        )


@unittest.skipIf(BACKEND == "CUDA", "nothing here depends on the back end")
class Images(common.Case):
    def test_simpleitk_lists_x_first_and_has_its_flux_in_the_world(self):
        import SimpleITK

        image = SimpleITK.GetImageFromArray(np.zeros((3, 4)))
        image.SetDirection((0, 1, 1, 0))
        solved = cd.steady_state(image, boundary=("Value", "Insulated"), face_values=(8, 0, 0, 0))
        np.testing.assert_allclose(solved.flux.GetPixel(1, 1), (0, 2), atol=1e-3)
        self.assertAlmostEqual(solved.values.GetPixel(0, 2), 7, 3)

    def test_pyvista_gets_the_arrays_and_the_field_data(self):
        import pyvista

        image = pyvista.ImageData(dimensions=(9, 8, 7))
        image.cell_data["pores"] = pores((6, 7, 8)).ravel().astype("u1")
        measured = cd.tortuosity(image, axis=1)
        self.assertEqual(measured.tortuosity, cd.tortuosity(pores((6, 7, 8)), axis=1).tortuosity)
        self.assertEqual(measured.concentration.field_data["Tortuosity"][1], measured.tortuosity)
        self.assertEqual(measured.flux.shape, (image.n_cells, 3))

    def test_the_command_runs_each_filter(self):
        import pyvista
        import tifffile

        folder, sample = self.scratch(), pores((10, 12, 14))
        tifffile.imwrite(folder / "pores.tif", sample.astype("u1"))
        tifffile.imwrite(folder / "values.tif", values := noise(sample.shape))

        def run(source, target, *options):
            command = "-m", "cudadiffusion.command", source, "-o", target, *options
            return self.python(*command, cwd=folder)

        text = run("pores.tif", "all.vti", "--tortuosity", "--axis", "all")
        self.assertIn(f"Along z: tortuosity {cd.tortuosity(sample).tortuosity:.5g}", text)
        self.assertEqual(len(pyvista.read(folder / "all.vti").point_data), 6)
        self.assertIn("Along x", run("pores.tif", "x.tif", "--tortuosity", "--phases", "1", "2"))
        run("values.tif", "filled.tif", "--fill-holes", "--hole-array", "pores.tif")
        self.assert_same(
            tifffile.imread(folder / "filled.tif"), cd.fill_holes(values, holes=sample)
        )
        run("values.tif", "steady.vti", "--steady-state", "--held-array", "pores.tif")
        flux = pyvista.read(folder / "steady.vti")["Flux"].reshape(*sample.shape, 3)
        self.assert_near(flux[..., ::-1], cd.steady_state(values, held=sample).flux)


try:
    cd.diffuse([1, 2], backend=BACKEND)
except RuntimeError as failure:
    common.skip_all(failure)
unittest.main()
