"""Arrays of many images, arrays in Fortran's order, and widths by axis."""

import unittest
from unittest import mock

import common
import cudadiffusion as cd
import numpy as np
from common import BACKEND, noise


def diffuse(image, **keywords):
    return cd.diffuse(image, backend=BACKEND, **keywords)


class Batches(common.Case):
    def test_each_image_is_filtered_by_itself(self):
        for shape in ((7, 20), (7, 12, 14), (7, 5, 12, 14), (3, 12, 14)):
            images = noise(shape) * np.arange(1, shape[0] + 1, dtype="f4").reshape(
                -1, *[1] * (len(shape) - 1)
            )
            axes = range(1, len(shape))
            for keywords in (
                {"spacing": axes, "boundary": "Periodic"},
                {"gaussian_width": [*axes], "mask": images[0] > 10},
                {"boundary": "Value", "face_values": (1, 500)},
                {"model": "perona-malik"},
                {"model": "perona-malik", "contrast": 30},
                {"model": "itk gradient"},
                {"model": "edge enhancing", "iterations": 2},
            ):
                with self.subTest(shape=shape, keywords=list(keywords)):
                    alone = np.stack([diffuse(image, **keywords) for image in images])
                    self.assert_near(diffuse(images, axes=axes, **keywords), alone)

    def test_many_small_images_are_one_call(self):
        library = cd._abi.library
        for shape, axes in (((30, 8, 9), (1, 2)), ((5, 6, 4, 8, 9), (2, 3, 4))):
            with mock.patch.object(library, "cdiff_run", wraps=library.cdiff_run) as run:
                diffuse(noise(shape), axes=axes)
            self.assertEqual(run.call_count, 1)
        _, report = diffuse(noise((300, 8, 9)), axes=(1, 2), return_report=True)
        self.assertGreater(report.working_bytes, 300 * 8 * 9 * 4)

    def test_five_axes_in_any_order(self):
        images = noise((6, 9, 2, 11, 5))  # time, y, channel, x, z
        masks = noise((6, 9, 11, 5), seed=2) > 10
        for function, keywords in (
            (diffuse, {}),
            (cd.denoise, {"noise_level": 9}),
            (cd.fill_holes, {}),
        ):
            keywords |= {"spacing": (2, 1, 1.5), "channel_axis": 2}
            result = function(images, axes=(4, 1, 3), mask=masks, **keywords)
            for image, mask, made in zip(images, masks, result, strict=True):
                keywords["channel_axis"] = 3
                alone = function(
                    image.transpose(3, 0, 2, 1), mask=mask.transpose(2, 0, 1), **keywords
                )
                self.assert_near(made.transpose(3, 0, 2, 1), alone)

    def test_a_mask_of_space_goes_by_axes(self):
        images, mask = noise((6, 6, 6)), noise((6, 6), seed=2) > 30
        alone = [diffuse(images[..., time], mask=mask) for time in range(6)]
        self.assert_near(diffuse(images, axes=(0, 1), mask=mask), np.stack(alone, -1))

    def test_a_mask_has_the_images_order_whatever_that_of_axes(self):
        for shape in ((9, 9), (6, 9, 12)):
            images, mask = noise(shape), noise(shape[-2:], seed=2) > 30
            wanted = diffuse(images, axes=(-2, -1), spacing=(1, 2), mask=mask)
            self.assert_near(diffuse(images, axes=(-1, -2), spacing=(2, 1), mask=mask), wanted)

    def test_each_image_has_its_own_fill_values(self):
        images = noise((8, 9, 10), low=400, high=500)
        images[0] = np.linspace(-2000, 400, 10)
        images[0, 4, 4] = images[3, 5, 5] = -999
        with self.assertWarnsRegex(UserWarning, "-999 lies far"):
            self.assert_near(diffuse(images, axes=(1, 2)), np.stack([*map(diffuse, images)]))

    def test_a_failure_names_its_image(self):
        images = noise((3, 9, 10))
        images[2] = np.nan
        with self.assertRaisesRegex(ValueError, r"image at \[2\] of the batch: No sample has data"):
            cd.fill_holes(images, axes=(1, 2))

    def test_types_masks_and_out(self):
        for count in (3, 5):
            self.assertEqual(diffuse(noise((count, 4, 5, 6), "u1"), axes=(1, 2, 3)).dtype, "f4")
            self.assertEqual(
                diffuse(noise((count, 5, 6, 3), "u1"), axes=(1, 2), channel_axis=3).dtype, "u1"
            )
            masked = np.ma.masked_greater(noise((8, count, 9)), 90)
            result = diffuse(masked, axes=(0, 2))
            self.assert_same(result.mask, masked.mask)
            self.assert_near(result[:, 1].data, diffuse(masked[:, 1]).data)
        images = noise((8, 5, 9))
        wanted = diffuse(images, axes=(0, 2))
        self.assertIs(diffuse(images, axes=(0, 2), out=images), images)
        self.assert_near(images, wanted)

    def test_refusals(self):
        images = noise((2, 3, 4, 5))
        for keywords, words in (
            ({}, "those of space with axes"),
            ({"axes": (0, 1, 2, 3)}, "1 to 3 different"),
            ({"axes": (1, -3)}, "1 to 3 different"),
            ({"axes": (1, 2), "channel_axis": 2}, "not that of the channels"),
            ({"axes": 4}, "axes is 4, and the array has 4"),
            ({"axes": (2, 3), "spacing": (1, 1, 1)}, "spacing has 3 values, and the image has 2"),
            ({"axes": (2, 3), "mask": np.ones((3, 3))}, "mask has the shape"),
        ):
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                diffuse(images, **keywords)


class FortransOrder(common.Case):
    def test_a_thin_stack_is_filtered_along_its_long_rows(self):
        values = noise((3, 300, 300))
        result = diffuse(np.asfortranarray(values))
        self.assertTrue(result.flags.c_contiguous)
        self.assert_same(result, diffuse(values))

    def test_a_large_array_keeps_it_and_differs_by_rounding(self):
        values = noise((50, 70, 80))
        keywords = {"spacing": (1, 2, 1.5), "mask": values > 5, "iterations": 3}
        for more in (
            {"boundary": ("Value", "Periodic", "Fixed"), "face_values": [(1, 200), (0, 0), (0, 0)]},
            {"model": "perona-malik", "axis_weights": (1, 0.5, 0)},
            {"diffusivity_array": common.TENSOR},
        ):
            result = diffuse(np.asfortranarray(values), **keywords, **more)
            self.assertTrue(result.flags.f_contiguous)
            self.assert_near(result, diffuse(values, **keywords, **more))
        both = np.asfortranarray(np.stack([values, -values], -1))
        self.assert_near(diffuse(both, channel_axis=-1)[..., 1], -diffuse(values))

    def test_the_solvers_figures_go_by_the_arrays_axes(self):
        medium = np.asfortranarray(noise((50, 70, 80), low=0.5, high=1))
        medium[:, ::3] /= 10
        keywords = {"axis": "all", "spacing": (1, 2, 1.5), "backend": BACKEND}
        turned, plain = (cd.tortuosity(each, **keywords) for each in (medium, medium.copy("C")))
        self.assertTrue(turned.concentration[1].flags.f_contiguous)
        self.assert_near(turned.tortuosity, plain.tortuosity, 1e-3)
        self.assert_near(np.array(turned.concentration), np.array(plain.concentration), 2e-3)
        self.assert_near(np.array(turned.flux), np.array(plain.flux), 1e-2)


class Widths(common.Case):
    def variances(self, **keywords):
        blurred = diffuse(common.impulse((61, 61, 61)), **keywords)
        squares = (np.indices(blurred.shape) - 30) ** 2
        return (squares * blurred).sum((1, 2, 3))

    def test_each_axis_has_its_own(self):
        self.assert_near(self.variances(gaussian_width=(1, 0, 3)), np.array([1, 0, 9]))
        self.assert_near(
            self.variances(gaussian_width=(8, 2, 1), spacing=(2, 1, 0.25)), np.array([16, 4, 16])
        )
        self.assert_near(
            self.variances(gaussian_width=(2, 2, 4), axis_weights=(1, 0, 0.5)), np.array([4, 0, 8])
        )
        self.assert_near(self.variances(gaussian_width=(0, 0, 0)) + 1, np.ones(3))

    def test_fwhm_is_where_the_kernel_is_half(self):
        kernel = diffuse(common.impulse((201, 201)), fwhm=(40, 20))
        halves = np.array([kernel[120, 100], kernel[100, 110]]) / kernel.max()
        self.assert_near(halves, np.full(2, 0.5), 5e-3)

    def test_refusals(self):
        for keywords, words in (
            ({"fwhm": 1, "gaussian_width": 1}, "not both"),
            ({"fwhm": (1, 2)}, "fwhm has 2 values, and the image has 3"),
            ({"gaussian_width": (1, -2, 1)}, "at least 0"),
            ({"fwhm": 2, "model": "perona-malik"}, "no effect"),
            ({"gaussian_width": 0, "source": 1}, "no time to act"),
        ):
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                diffuse(noise(), **keywords)


try:
    diffuse([1, 2])
except RuntimeError as failure:
    common.skip_all(failure)
unittest.main()
