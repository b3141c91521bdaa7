"""Cuda Denoise as people use it."""

import re

import numpy as np
import support
from support import SCAN_SPACING, SIGMA, denoising, error_of, make_image, output_of, values_of


def reported(denoise, label):
    return float(re.search(rf"{label}:? ([-+.e\d]*\d)", denoise.Report)[1])


class Denoise(support.Case):
    def setUp(self):
        self.clean, self.noisy = support.noisy_scan()
        self.image = make_image(self.noisy, SCAN_SPACING)

    def test_the_head_scan_is_cleaned_with_no_setting(self):
        clean, noisy = support.noisy_scan(...)
        denoise = denoising(make_image(noisy, SCAN_SPACING))
        with support.messages() as found:
            result = values_of(output_of(denoise))
        self.assertEqual(found, [])
        self.assertLess(error_of(result, clean), SIGMA / 3)
        self.assertAlmostEqual(reported(denoise, "Noise"), SIGMA, delta=SIGMA / 20)

    def test_the_clean_scan_is_left_nearly_alone_with_no_warning(self):
        clean = support.noisy_scan(...)[0]
        with support.messages() as found:
            result = values_of(output_of(denoising(make_image(clean, SCAN_SPACING))))
        self.assertEqual(found, [])
        self.assertLess(error_of(result, clean), 0.01 * clean.max())

    def test_strength_reuses_the_tuning_until_the_input_changes(self):
        denoise = denoising(self.image)
        first = values_of(output_of(denoise)).copy()
        self.assertNotIn("tuning reused", denoise.Report)
        denoise.Strength = 2
        stronger = values_of(output_of(denoise))
        self.assertIn("tuning reused", denoise.Report)
        self.assertGreater(error_of(stronger, self.noisy), error_of(first, self.noisy))
        self.assert_same(stronger, values_of(output_of(denoising(self.image, Strength=2))))

        values_of(self.image)[...] *= 3
        self.image.Modified()
        denoise.Strength = 1
        self.assertLess(error_of(values_of(output_of(denoise)) / 3, first), SIGMA / 100)
        self.assertNotIn("tuning reused", denoise.Report)

    def test_fast_is_diffusion_and_removes_less(self):
        denoise = denoising(self.image)
        best = error_of(values_of(output_of(denoise)), self.clean)
        denoise.Quality = "Fast"
        fast = error_of(values_of(output_of(denoise)), self.clean)
        self.assertIn("Diffusion time", denoise.Report)
        self.assertTrue(best < fast < SIGMA * 0.7, (best, fast))

    def test_photon_counts_and_hot_pixels_need_no_setting(self):
        rates = np.where(np.indices((1, 96, 96))[2] < 48, 4.0, 400.0)
        counts = np.random.default_rng(1).poisson(rates).astype(np.uint16)
        counts[0, 20, 20] = 4095
        denoise = denoising(make_image(counts))
        with support.messages() as found:
            self.assertLess(error_of(values_of(output_of(denoise)), rates), 3)
        self.assertEqual(found, [])
        self.assertAlmostEqual(reported(denoise, "Photon noise: gain"), 1, delta=0.15)
        self.assertEqual(reported(denoise, "Hot pixels replaced"), 1)
        denoise.RemoveHotPixels = 0
        self.assertEqual(values_of(output_of(denoise))[0, 20, 20].round(-2), 4100)

    def test_it_takes_the_properties_that_all_filters_share(self):
        inside = (slice(None), slice(4, None), slice(None, 25))
        self.noisy[:, :, 25:] = -9999
        image = make_image(self.noisy, SCAN_SPACING)
        support.add_array(image, "mask", (np.indices(self.noisy.shape)[1] >= 4).astype(np.uint8))
        denoise = denoising(
            image,
            MaskArray="mask",
            NoDataValues=[-9999],
            UseImageSpacing=0,
            ResultArrayName="clean",
            OutputType="Double",
        )
        output = output_of(denoise)
        result = values_of(output, "clean").copy()
        self.assertEqual(result.dtype, np.float64)
        self.assertLess(error_of(result[inside], self.clean[inside]), SIGMA * 0.6)
        image.SetSpacing(1, 1, 1)
        denoise.UseImageSpacing = 1
        self.assert_same(values_of(output_of(denoise), "clean"), result)
        result[inside] = self.noisy[inside]
        np.testing.assert_array_equal(result, self.noisy)
        self.assert_same(values_of(output), self.noisy)

    def test_bad_values_are_refused_and_the_next_apply_works(self):
        denoise = denoising(self.image)
        expected = values_of(output_of(denoise)).copy()
        for name, bad, good, cause in [
            ("Strength", 101, 1, "Strength is 101"),
            ("NoiseLevel", -1, 0, "Noise Level is -1"),
            ("Device", -2, -1, "Device is -2"),
            ("MemoryLimit", -1, 0, "Memory Limit is -1"),
            ("MaskArray", ["POINTS", "absent"], ["POINTS", "None"], '"absent" is not in the input'),
        ]:
            setattr(denoise, name, bad)
            self.assert_refused(denoise, cause)
            setattr(denoise, name, good)
            self.assert_same(values_of(output_of(denoise)), expected)

    def test_a_sheared_grid_is_refused_while_its_spacing_counts(self):
        square = values_of(output_of(denoising(self.image, UseImageSpacing=0))).copy()
        self.image.SetDirectionMatrix(1, 0.5, 0, 0, 0.75**0.5, 0, 0, 0, 1)
        denoise = denoising(self.image)
        self.assert_refused(denoise, "sheared by 30 degrees")
        denoise.UseImageSpacing = 0
        self.assert_same(values_of(output_of(denoise)), square)

    def test_an_image_too_small_to_measure_asks_for_the_noise_level(self):
        denoise = denoising(make_image(self.noisy[:2, :2, :3]))
        self.assert_refused(denoise, "Noise Level")
        denoise.NoiseLevel = 12
        self.assertEqual(output_of(denoise).GetNumberOfPoints(), 12)
        self.assertEqual(reported(denoise, "Noise"), 12)


support.main()
