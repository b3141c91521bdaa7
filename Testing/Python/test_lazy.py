"""Arrays of Dask and Zarr, whose lazy results equal those of the whole image."""

import pickle
import unittest
import warnings

import common
import cudadiffusion as cd
import dask.array as da
import numpy as np
import zarr
from common import noise
from scipy.ndimage import gaussian_filter


def uneven_image(shape, seed=1):
    """Its range and its slopes differ from one corner to the other."""
    ramp = np.linspace(0.1, 1, np.prod(shape), dtype="f4").reshape(shape)
    return noise(shape, seed=seed) * ramp**3


def photons(shape):
    """A blob in a constant surround, under noise that grows with brightness and along an axis."""
    random = np.random.default_rng(2)
    clean = 30 + 900 * np.abs(gaussian_filter(random.standard_normal(shape), 3))
    gain = np.linspace(1, 3, shape[-1])
    counts = gain * random.poisson(clean / gain)
    counts[..., : shape[-1] // 3] = 0
    return counts.astype("u2")


class Lazy(common.Case):
    def check(self, function, values, chunks, tolerance=2e-6, **keywords):
        lazy = function(da.from_array(values, chunks), **keywords)
        self.assertIsInstance(lazy, da.Array)
        self.assertEqual(lazy.chunks, da.from_array(values, chunks).chunks)
        whole = function(values, **keywords)
        self.assertEqual(lazy.dtype, whole.dtype)
        self.assert_near(lazy.compute(), whole, tolerance)

    def test_steps(self):
        values = uneven_image((30, 41, 50))
        medium = noise(values.shape, seed=2, low=0.1, high=1)
        medium[-1, -1, -1] = 7  # which sets the sub-steps of all
        for keywords in (
            {},
            {"boundary": ("Periodic", "Fixed", "Periodic"), "spacing": (1, 2, 1.5)},
            {"boundary": "Value", "face_values": 300},
            {"mask": values > 3, "axis_weights": (0, 1, 1)},
            {"diffusivity_array": medium, "iterations": 1},
            {"capacity": medium, "source": 2, "held": values > 80, "iterations": 1},
            {"model": "perona-malik", "iterations": 4},
            {"model": "perona-malik", "iterations": 4, "boundary": "Periodic"},
            {"model": "vtk threshold", "iterations": 3, "threshold": 20},
            {"iterations": 0},
        ):
            with self.subTest(keywords=list(keywords)):
                self.check(cd.diffuse, values, (11, 20, 25), **keywords)

    def test_wide_blurs(self):
        values = uneven_image((300, 280))
        self.check(cd.diffuse, values, 50, 2e-5, gaussian_width=8)
        self.check(cd.diffuse, values, 50, 2e-5, gaussian_width=(9, 0), mask=values > 0.5)
        self.check(cd.diffuse, values.astype("f8"), 50, 1e-9, gaussian_width=7, boundary="Periodic")
        self.check(cd.diffuse, values, 50, 2e-5, gaussian_width=500)

    def test_channels(self):
        values = (uneven_image((3, 40, 50)) * 2).astype("u1")
        for share in (False, True):
            keywords = {"model": "perona-malik", "iterations": 5, "share_edges": share}
            self.check(
                cd.diffuse, values, (1, 15, 20), channel_axis=0, output_type="float", **keywords
            )
        self.check(cd.diffuse, values.T, 20, channel_axis=-1, mask=values[0].T > 0)
        with self.assertRaisesRegex(ValueError, "channel_axis"):
            cd.diffuse(da.from_array(values.T))

    def test_a_fill_value_is_judged_by_the_whole_image(self):
        values = noise((40, 60))
        values[35:, 50:] = -999
        with self.assertWarnsRegex(UserWarning, "-999 lies far"):
            self.check(cd.diffuse, values, 20)
        values[0, 0] = -998  # so it is data, though it lies far from all else in its own chunk
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            self.check(cd.diffuse, values, 20)

    def test_masked_chunks(self):
        values = np.ma.masked_greater(noise((40, 60)), 90)
        result = cd.diffuse(da.from_array(values, 25, asarray=False)).compute()
        self.assert_same(result.mask, values.mask)
        self.assert_near(result.data, cd.diffuse(values).data)

    def test_denoising_has_the_bits_of_the_whole_image(self):
        self.check(cd.denoise, photons((330, 410)), 100, 0)
        self.check(cd.denoise, photons((12, 16, 190)), 60, 0)
        self.check(cd.denoise, photons((2, 60, 260)), 100, 0, channel_axis=0)
        values = photons((330, 410))
        lazy, whole = (
            cd.denoise(v, return_report=True)[1] for v in (da.from_array(values, 99), values)
        )
        self.assertEqual(lazy.noise, whole.noise)

    def test_it_reads_little_until_it_is_asked(self):
        reads = []

        def read(block):
            reads.append(block.size)
            return block

        values = photons((720, 720))
        values[100:] = 0  # so that few of the boxes that are tried have content
        lazy = cd.denoise(da.from_array(values, 180).map_blocks(read, meta=values[:0]))
        self.assertLess(sum(reads), 3.1 * values.size)
        reads.clear()
        pickle.loads(pickle.dumps(cd.diffuse(da.from_array(values, 180)))).compute()
        lazy[:10, :10].compute()
        self.assertEqual(len(reads), 4)

    def test_zarr(self):
        values = uneven_image((6, 30, 40))
        store = zarr.create_array(self.scratch() / "a.zarr", data=values, chunks=(1, 16, 16))
        mask = zarr.array(values > 1)
        for keywords in ({}, {"axes": (1, 2)}, {"axes": (1, 2), "model": "perona-malik"}):
            lazy = cd.diffuse(store, mask=mask, **keywords)
            self.assertIsInstance(lazy, da.Array)
            self.assert_near(lazy.compute(), cd.diffuse(values, mask=values > 1, **keywords))

    def test_chunks_of_whole_images_take_any_model(self):
        values = uneven_image((7, 2, 20, 30))
        holes = da.from_array(values[:, 0] > 40, 9)
        for function, keywords in (
            (cd.fill_holes, {"holes": holes, "mask": holes[0] | True}),
            (cd.diffuse, {"model": "edge enhancing", "iterations": 2}),
            (cd.diffuse, {"spacing": (1, np.arange(30) ** 1.2)}),
        ):
            lazy = function(
                da.from_array(values, (3, 1, -1, -1)), axes=(2, 3), channel_axis=1, **keywords
            )
            self.assertIsInstance(lazy, da.Array)
            self.assert_same(
                lazy.compute(), function(values, axes=(2, 3), channel_axis=1, **keywords)
            )

    def test_labels(self):
        labels = np.digitize(gaussian_filter(noise((60, 70)), 1), (47, 53))
        self.check(cd.smooth_labels, labels, 20, 0, gaussian_width=2, keep_volumes=False)

    def test_what_depends_on_the_whole_image_is_refused(self):
        lazy = da.from_array(noise((20, 30)), 10)
        for function, keywords in (
            (cd.diffuse, {"model": "itk gradient"}),
            (cd.diffuse, {"model": "itk curvature"}),
            (cd.diffuse, {"model": "edge enhancing"}),
            (cd.diffuse, {"spacing": (1, np.arange(30) ** 2)}),
            (cd.denoise, {"quality": "fast"}),
            (cd.smooth_labels, {}),
            (cd.fill_holes, {}),
            (cd.tortuosity, {}),
            (cd.steady_state, {"boundary": "Fixed"}),
        ):
            with (
                self.subTest(function.__name__),
                self.assertRaisesRegex(ValueError, "chunk by chunk"),
            ):
                function(lazy, **keywords)
        for image, keywords, words in (
            (lazy, {"diffusivity_array": np.eye(2)}, "no tensors"),
            (lazy, {"out": np.empty((20, 30))}, "out does not apply"),
            (lazy * 1j, {}, "complex"),
            (lazy[lazy > 1], {}, "shape is not known"),
        ):
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                cd.diffuse(image, **keywords)

    def test_the_report_has_no_figures_of_a_corner(self):
        labels = da.from_array(noise((60, 70), "u1", high=2), 20)
        _, report = cd.smooth_labels(labels, keep_volumes=False, return_report=True)
        self.assertNotRegex(str(report), "Label|Relabelled|Volumes|Memory")
        self.assertTrue(np.isnan(report.volume_change))


if __name__ == "__main__":
    unittest.main()
