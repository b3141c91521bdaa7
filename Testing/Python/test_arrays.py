"""`diffuse` and `denoise` on NumPy's arrays."""

import _thread
import functools
import itertools
import os
import signal
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor

import common
import cudadiffusion as cd
import numpy as np
from common import TENSOR, by_channel, everywhere, expected, impulse, noise, noisy_step, six

diffuse = functools.partial(cd.diffuse, backend=common.BACKEND)
denoise = functools.partial(cd.denoise, backend=common.BACKEND)


class Values(common.Case):
    def test_each_setting_reaches_the_core(self):
        values = noise()
        for settings in (
            {},
            {"iterations": 3, "diffusivity": 2, "time_step": 0.3},
            {"gaussian_width": 6},
            {"gaussian_width": 6, "method": "steps"},
            {"model": "Perona-Malik", "edge_function": "Tukey", "contrast": 40},
            {"model": "ITK Gradient", "conductance": 3},
            {"mask": noise(seed=2) > 20, "diffusivity_array": noise(dtype="f8", seed=3) / 50},
        ):
            with self.subTest(list(settings)):
                result, report = diffuse(values, return_report=True, **settings)
                self.assertEqual(report.method == "Steps", settings != {"gaussian_width": 6})
                self.assertEqual(report.device.startswith("CPU"), common.BACKEND == "CPU")
                self.assertIn(f"Steps: {report.steps}", str(report))
                settings.pop("method", None)
                self.assert_near(result, expected(values, **settings), 1e-4)

    def test_each_setting_of_the_later_models_has_an_effect(self):
        values = noise((6, 10, 14, 2))
        enhancing = {"lambda_": 0.2, "noise_scale": 1, "feature_scale": 1, "conservative": False}
        enhancing |= {"alpha": 0.1, "exponent": 1, "absolute_lambda": True}
        for model, settings in (
            ("perona-malik", {"share_edges": True}),
            ("EDGE ENHANCING", enhancing),
            ("coherence_enhancing", {"lambda_": 0.2}),
            ("vtk threshold", {"threshold": 30, "gradient_threshold": True}),
        ):
            run = functools.partial(diffuse, values, model=model, iterations=2, channel_axis=-1)
            for keyword, value in settings.items():
                self.assertGreater(np.abs(run(**{keyword: value}) - run()).max(), 0.01, keyword)

    def test_neighbors_are_faces_edges_and_corners_whatever_the_axes(self):
        for axes, neighbors, count in ((3, (1, 0, 0), 6), (3, (0, 0, 1), 8), (2, (0, 1, 1), 8)):
            settings = {"model": "VTK Threshold", "iterations": 1, "diffusivity": 0.5}
            result = diffuse(impulse((5,) * axes), neighbors=neighbors, **settings)
            self.assertEqual(np.count_nonzero(result), 1 + count)

    def test_what_goes_by_axis_follows_the_array(self):
        ends = ("Periodic", "Fixed", "Insulated")
        for axes in (1, 2, 3):
            values = noise((6, 10, 14)[-axes:])
            given = {"spacing": (3, 2, 0.5), "axis_weights": (0.5, 0, 1), "boundary": ends[::-1]}
            result = diffuse(values, **{key: value[-axes:] for key, value in given.items()})
            wanted = expected(values, (0.5, 2, 3), axis_weights=(1, 0, 0.5), boundary=ends)
            self.assert_near(result, wanted)
        result = diffuse(values, spacing=2, boundary="periodic", gaussian_width=2)
        self.assert_near(result, expected(values, boundary="Periodic", gaussian_width=1))

    def test_choices_are_in_any_letter_case(self):
        results = [
            diffuse(noise(), model=m) for m in ("ITK Gradient", "itk-gradient", "ITK_GRADIENT")
        ]
        self.assert_same(np.stack(results[1:]), np.stack(results[:-1]))

    def test_every_type_in_either_byte_order(self):
        for code, order in itertools.product("?bBhHiIqQefdg", "<>"):
            with self.subTest(order + code):
                values = noise(low=-100 * (code == "?")).clip(0).astype(order + code)
                result, wanted = diffuse(values), expected(values.astype("f8"))
                self.assertEqual(result.dtype, "f4" if code in "?bBhHef" else "f8")
                self.assert_near(result, wanted)
                kept = diffuse(values, output_type="same as input")
                self.assertEqual(kept.dtype.name, values.dtype.name)
                self.assert_near(kept.astype(int) if code == "?" else kept, wanted, 1e-3)

    def test_the_parts_of_complex_numbers_diffuse_independently(self):
        values = noise() + 1j * noise(seed=2)
        self.assert_same(diffuse(values), diffuse(values.real) + 1j * diffuse(values.imag))

    def test_a_complex_sample_with_no_data_in_one_part_is_a_wall_in_both(self):
        for bad in (complex(np.nan, 5), complex(5, np.nan), complex(7, 1e37), complex(3, -5)):
            values = (noise((2, 10, 14)) + 1j * noise((2, 10, 14), seed=2)).astype("c8")
            values[0, 4, 5] = bad
            is_open = np.arange(140).reshape(10, 14) != 4 * 14 + 5
            wanted = np.stack([diffuse(values[0], mask=is_open), diffuse(values[1])])
            for result, same in (
                (diffuse(values[0], no_data_values=-5), wanted[0]),
                (diffuse(values, no_data_values=-5, channel_axis=0), wanted),
            ):
                self.assert_near(result.view("f4").clip(-9, 200), same.view("f4").clip(-9, 200))

    def test_a_fill_value_that_is_found_in_one_part_counts_in_both(self):
        values = noise() + 1j * noise(seed=2)
        values[2, 3:6] = -9999
        wanted = diffuse(values, mask=values != -9999)
        result, report = diffuse(values, out=values, return_report=True)
        self.assert_same(result, wanted)
        self.assertEqual(report.no_data_values, (-9999,))

    def test_a_width_of_zero_blurs_nothing_unless_there_are_steps_to_take(self):
        self.assert_same(diffuse(noise(), gaussian_width=0), noise())
        for steps in ({"iterations": 3}, {"time_step": 0.1}):
            self.assert_same(diffuse(noise(), gaussian_width=0, **steps), diffuse(noise(), **steps))

    def test_any_strides_give_the_same_bits(self):
        values = noise()
        records = np.zeros(values.shape, [("byte", "u1"), ("value", "f4")])
        records["value"] = values
        flipped, spread = values[::-1, :, ::-1].copy(), np.repeat(values, 2, 2)
        for view in (
            np.asfortranarray(values),
            flipped[::-1, :, ::-1],
            spread[..., ::2],
            records["value"],
        ):
            view.flags.writeable = False
            self.assert_same(diffuse(view), diffuse(values))
        self.assert_same(diffuse(values.tolist()), diffuse(values.astype("f8")))

    def test_channels_lie_on_any_axis_and_never_mix(self):
        values, mask = noise((5, 6, 7, 2)), noise((5, 6, 7), seed=2) > 20
        for axis in (0, 1, -2, -1):
            moved = np.moveaxis(values, -1, axis).copy()
            result = diffuse(moved, channel_axis=axis, mask=mask, spacing=(3, 2, 1))
            self.assert_near(
                np.moveaxis(result, axis, -1), by_channel(values, (1, 2, 3), mask=mask)
            )

    def test_only_8_bit_colour_stays_8_bit(self):
        colour = noise((10, 14, 3), "u1")
        self.assertEqual(diffuse(colour, channel_axis=-1).dtype, "u1")
        self.assertEqual(diffuse(colour, channel_axis=None).dtype, "f4")
        self.assertEqual(diffuse(colour > 50, channel_axis=-1).dtype, "f4")

    def test_an_empty_array_is_no_error(self):
        self.assertEqual(diffuse(np.zeros((0, 4), "i2")).shape, (0, 4))


class Walls(common.Case):
    def test_a_masked_array_stays_one_and_hides_its_values(self):
        hidden = noise(seed=2) < 20
        values = np.ma.array(np.where(hidden, 30000, noise(dtype="i2")), mask=hidden, fill_value=-1)
        result = diffuse(values)
        self.assert_same(result.mask, hidden)
        self.assertFalse(np.shares_memory(result.mask, values.mask))
        self.assertEqual(result.fill_value, -1)
        self.assert_near(result.data, expected(values.data, mask=~hidden), 1e-7)
        self.assertIsInstance(diffuse(np.ma.array(noise())), np.ma.MaskedArray)

    def test_each_channel_has_a_mask_of_its_own(self):
        values = np.ma.masked_less(noise((2, 10, 14)), 20)
        for result, one in zip(diffuse(values, channel_axis=0), values):
            self.assert_near(result.data, expected(one.data, mask=~one.mask))

    def test_channels_with_masks_of_their_own_still_share_edges(self):
        values = np.ma.masked_less(noise((2, 10, 14), "i2"), 10)
        settings = {"model": "Edge Enhancing", "channel_axis": 0}
        wanted = diffuse(values.data, mask=~values.mask.any(0), **settings)
        self.assert_same(diffuse(values, **settings).data, wanted)

    def test_a_mask_broadcasts_and_may_itself_be_masked(self):
        values, mask = noise(), np.ma.masked_less(noise((10, 14), seed=2), 20)
        wanted = expected(values, mask=np.broadcast_to(~mask.mask, values.shape))
        self.assert_near(diffuse(values, mask=mask), wanted)

    def test_the_least_float_as_it_is_printed_and_the_least_integer_are_fill_values(self):
        for fill, text in ((-3.4028235e38, "-3.4028235e+38"), (-(2**31), "-2147483648")):
            values = noise(dtype="f8")
            values[2, 3:6] = fill
            with self.assertWarnsRegex(UserWarning, "taken as no data") as caught:
                result, report = diffuse(values, return_report=True)
            self.assert_same(result, diffuse(values, no_data_values=fill))
            self.assertIn(text, str(caught.warning))
            self.assertIn(text, str(report))

    def test_a_fill_value_is_warned_of_and_compared_as_it_is_stored(self):
        values = noise()
        values[2, 3:6] = -9999
        with self.assertWarnsRegex(UserWarning, "-9999.*No Data Values") as caught:
            diffuse(values)
        self.assertEqual(caught.filename, __file__)
        for stored in (values, values.astype("f2")):
            wanted = expected(stored.astype("f8"), mask=values > -9999)
            self.assert_near(diffuse(stored, no_data_values=-9999), wanted, 1e-7)


class TensorsAsDiffusivity(common.Case):
    def assert_follows(self, given, tensor, spacing):
        shape = impulse().shape[-len(spacing) :]
        settings = {"spacing": spacing, "iterations": 2, "return_report": True}
        result, report = diffuse(impulse(shape), diffusivity_array=given, **settings)
        self.assert_spread(result, np.diag(spacing), tensor, report.time)
        self.assertEqual(report.reach, 1)

    def test_their_rows_are_the_arrays_axes_in_any_shape_and_layout(self):
        full = everywhere(TENSOR)
        for given in (
            full,
            np.asfortranarray(full),
            everywhere(TENSOR.ravel()).astype("f4"),
            np.asfortranarray(everywhere(six(TENSOR))),
            TENSOR,
        ):
            with self.subTest(given.shape):
                self.assert_follows(given, TENSOR, (1.2, 1, 0.9))

    def test_a_slice_takes_their_first_two_rows(self):
        for tensor in (TENSOR[:2, :2], TENSOR, six(TENSOR)):
            with self.subTest(tensor.shape):
                self.assert_follows(everywhere(tensor, (13, 15)), TENSOR[:2, :2], (1.2, 1))

    def test_they_serve_channels_on_any_axis_and_may_be_masked(self):
        values, scale = noise((6, 2, 10, 14)), noise(seed=2)
        tensors = np.ma.array(scale[..., None] / 100 * six(TENSOR))
        tensors[scale < 20, 3] = np.ma.masked
        result = diffuse(values, channel_axis=1, diffusivity_array=tensors)
        wanted = diffuse(values[:, 1], diffusivity_array=tensors.data, mask=scale >= 20)
        self.assert_same(result[:, 1], wanted)

    def test_a_bad_one_is_placed_by_the_arrays_index(self):
        for index, size in (((1, 2, 4), 3), ((2, 4), 2)):
            shape = noise().shape[-size:]
            for entry, cause in (((0, 1), "symmetric"), ((0, 0), "negative")):
                tensors = everywhere(np.eye(size), shape)
                tensors[index][entry] = -0.5
                with self.assertRaisesRegex(ValueError, cause) as caught:
                    diffuse(noise(shape), diffusivity_array=tensors)
                self.assertIn(str(index), str(caught.exception))

    def test_a_warning_places_one_by_the_arrays_index_too(self):
        tensors = everywhere(np.eye(3), noise().shape)
        tensors[1, 2, 4] = np.outer([1, 0.37, 0.11], [1, 0.37, 0.11])
        with self.assertWarnsRegex(Warning, r"\(1, 2, 4\)"):
            diffuse(noise(), diffusivity_array=tensors)


class Denoise(common.Case):
    def test_it_removes_noise_and_reports_it(self):
        values, clean = noisy_step()
        result, report = denoise(values, spacing=(2, 1, 1), return_report=True)
        self.assertLess(np.std(result - clean), 2)
        self.assert_near(report.noise, np.array([5, 5]), 0.1)
        self.assertIn("Noise", str(report))
        self.assertEqual((report.gain, report.correlation_length, report.hot_pixels), (0, 0, 0))

    def test_the_report_tells_of_a_camera(self):
        rates = np.linspace(2, 60, 128) * np.ones((128, 1))
        frame = (3 * np.random.default_rng(1).poisson(rates) + 100).astype("u2")
        frame[50, 60] = 4095
        report = denoise(frame, return_report=True)[1]
        self.assertAlmostEqual(report.gain, 3, delta=0.3)
        self.assertAlmostEqual(report.offset, 100, delta=5)
        self.assertEqual(report.hot_pixels, 1)

    def test_the_report_says_how_to_repeat_a_fast_result(self):
        values = noisy_step()[0]
        fast = {"quality": "fast", "noise_type": "uniform", "return_report": True}
        result, report = denoise(values, spacing=(2, 1, 1), **fast)
        settings = {"model": "Edge Enhancing", "absolute_lambda": True, "feature_scale": 1}
        settings |= {"lambda_": report.lambda_, "time_step": report.time, "iterations": 1}
        self.assert_near(diffuse(values, spacing=(2, 1, 1), **settings), result, 1e-5)

    def test_another_strength_reuses_the_tuning(self):
        values = noisy_step(seed=2)[0]
        first, second = (denoise(values, strength=s, return_report=True)[1] for s in (1, 0.5))
        self.assertEqual((first.tuning_reused, second.tuning_reused), (False, True))
        self.assertAlmostEqual(second.time, first.time / 2)
        values[5] += 1
        self.assertFalse(denoise(values, return_report=True)[1].tuning_reused)

    def test_photon_counts_are_measured_by_their_root(self):
        counts = np.random.default_rng(1).poisson(noisy_step()[1]).astype("u2")
        report = denoise(counts, noise_type="photon counts", return_report=True)[1]
        self.assert_near(report.noise, np.array([0.5, 0.5]), 0.1)

    def test_a_masked_array_with_channels_in_place(self):
        values = np.stack([noisy_step((20, 24), seed=seed)[0] for seed in (1, 2)])
        wanted = denoise(values[:, 4:], channel_axis=0, noise_level=5)
        masked = np.ma.array(values.copy())
        masked[0, :4] = np.ma.masked
        self.assertIs(denoise(masked, channel_axis=0, noise_level=5, out=masked), masked)
        self.assert_same(masked.data[:, :4], values[:, :4])
        self.assertLess(np.std(masked.data[:, 4:] - wanted), 1)

    def test_a_tiny_image_needs_its_noise_level(self):
        with self.assertRaisesRegex(ValueError, "Noise Level"):
            denoise(noise((3, 3)))
        self.assertEqual(denoise(noise((3, 3)), noise_level=7, return_report=True)[1].noise, (7, 7))


class Out(common.Case):
    def test_it_is_filled_and_returned_in_any_type_and_layout(self):
        values = noise()
        for out in (np.zeros(values.shape, code, order="F") for code in ("f4", ">f8", "u1", "f2")):
            self.assertIs(diffuse(values, out=out), out)
            self.assert_near(out, expected(values), 1e-3)

    def test_it_may_be_the_image_or_its_mask(self):
        values, mask = noise(), noise(seed=2).round(-2)
        wanted = diffuse(values, mask=mask)
        self.assert_same(diffuse(values, mask=mask.copy(), out=mask.copy()), wanted)
        self.assert_same(diffuse(values.copy(), mask=(other := mask.copy()), out=other), wanted)
        self.assert_same(diffuse(values, mask=mask, out=values), wanted)

    def test_a_failure_in_place_loses_nothing(self):
        values = noise()
        with self.assertRaisesRegex(RuntimeError, "ancel"):
            diffuse(
                values, out=values, iterations=10**6, method="steps", progress=lambda done: done
            )
        self.assert_same(values, noise())

    def test_results_that_are_held_are_never_overwritten(self):
        values = noise((64, 64, 80))
        views = [diffuse(values, diffusivity=d)[1:] for d in (1, 2, 3, 4)]
        cd.release_memory()
        for d, view in enumerate(views, 1):
            self.assert_same(view, diffuse(values, diffusivity=d)[1:])


class NoEffect(common.Case):
    def test_a_keyword_that_would_have_none_is_refused(self):
        ends = {"boundary": ("Insulated", "Value", "Insulated")}
        for settings, cause in (
            ({"contrast": 3}, "contrast .* unless model is Perona-Malik"),
            ({"conductance": 1}, "conductance .* ITK Gradient or ITK Curvature"),
            ({"absolute_lambda": False}, "absolute_lambda .* Edge Enhancing"),
            ({"model": "edge enhancing", "share_edges": False}, "share_edges"),
            ({"model": "perona-malik", "share_edges": True}, "share_edges .* one channel"),
            ({"model": "perona-malik", "gaussian_width": 0}, "gaussian_width .* Linear"),
            ({"model": "vtk threshold", "time_step": 0.1}, "time_step"),
            ({"gaussian_width": 2, "time_step": 0.1}, "time_step .* gaussian_width is 0"),
            ({"gaussian_width": 2, "iterations": 0}, "gaussian_width .* iterations is 0"),
            ({"gaussian_width": 2, "diffusivity": 3}, "diffusivity .* gaussian_width .* source"),
            ({"face_values": 0}, "face_values .* unless boundary is Value[.]"),
            ({"face_values": [(0, 0), (1, 0), (2, 0)], **ends}, "face_values .* along x"),
            ({"face_values": [(9, 9), (1, 0), (0, 0)], **ends}, "face_values .* one sample"),
            ({"boundary": "Value"}, "boundary .* along z, which has one sample"),
            ({"boundary": ("Fixed", "Insulated", "Insulated")}, "boundary .* one sample"),
            ({"axis_weights": (1, 0, 1), **ends}, "boundary .* weight of 0"),
            ({"spacing": 2, "use_image_spacing": False}, "spacing .* use_image_spacing"),
            ({"backend": "CPU", "block_size": 64}, "block_size .* backend is not CPU"),
            ({"out": noise((1, 8, 9), "f8"), "output_type": "same as input"}, "output_type"),
        ):
            with self.subTest(cause), self.assertRaisesRegex(ValueError, f"^{cause}"):
                diffuse(noise((1, 8, 9)), **settings)

    def test_beside_a_width_the_diffusivity_sets_how_long_a_source_acts(self):
        heated = diffuse(np.zeros((8, 9)), gaussian_width=2, diffusivity=4, source=1)
        self.assert_near(heated, np.full((8, 9), 2**2 / (2 * 4)))

    def test_placeholders_and_automatic_values_pass(self):
        values, faces = noise((1, 8, 9)), [(np.nan, np.nan), (1, 0), (0, 0)]
        for settings, plain in (
            ({"gaussian_width": 2, "time_step": 0}, {"gaussian_width": 2}),
            ({"boundary": "Periodic"}, {"boundary": ("Insulated", "Periodic", "Periodic")}),
            (
                {"backend": "CPU", "block_size": 0, "mask": None, "scalars": None},
                {"backend": "CPU"},
            ),
            ({"backend": "Automatic", "block_size": 64, "transfer": "pageable"}, {}),
            (
                {"boundary": ("Value", "Value", "Fixed"), "face_values": faces},
                {"boundary": ("Insulated", "Value", "Fixed"), "face_values": (0, 0, 1, 0, 0, 0)},
            ),
        ):
            self.assert_near(diffuse(values, **settings), diffuse(values, **plain))

    def test_bytes_that_may_be_colour_need_a_channel_axis(self):
        for function in (cd.diffuse, cd.denoise, cd.steady_state, cd.tortuosity, cd.fill_holes):
            for image in (noise((9, 8, 3), "u1"), np.ma.masked_less(noise((9, 8, 4), "u1"), 9)):
                with self.assertRaisesRegex(ValueError, "channel_axis=None"):
                    function(image)
        self.assertAlmostEqual(
            cd.tortuosity(np.ones((9, 8, 3), "u1"), channel_axis=None).porosity, 1
        )


class Failures(common.Case):
    def test_bad_input_names_its_cause(self):
        values = noise()
        for settings, cause in (
            ({"diffusivity": -1}, "Diffusivity is -1"),
            ({"iterations": 2.5}, "whole number"),
            ({"iterations": 10**400}, "iterations takes numbers"),
            ({"iterations": "7"}, "iterations takes numbers"),
            ({"time_step": None}, "time_step takes numbers"),
            ({"contrast": (1, 2)}, "Contrast has 2 values"),
            ({"model": "median"}, "'Perona-Malik'"),
            ({"boundary": ("fixed", "fixed")}, "2 values, and the image has 3 axes"),
            ({"spacing": (1, 0, 1)}, "spacing along y is 0"),
            ({"no_data_values": range(9)}, "at most 8"),
            ({"use_image_spacing": "no"}, "takes numbers"),
            ({"channel_axis": 3}, "channel_axis is 3"),
            ({"mask": values.T}, r"mask has the shape \(14, 10, 6\)"),
            ({"mask": "land"}, "must hold numbers"),
            ({"diffusivity_array": -values}, "negative"),
            ({"diffusivity_array": everywhere(np.eye(2), values.shape)}, r"\(9,\), \(3, 3\) to"),
            ({"mask": TENSOR}, r"mask has the shape \(3, 3\)"),
            ({"neighbors": 1}, "Neighbors has 1 values"),
            ({"out": values[1:]}, "out has the shape"),
            ({"out": np.broadcast_to(0, values.shape)}, "writable"),
            ({"scalars": "u"}, "does not apply to an array"),
        ):
            with self.subTest(cause), self.assertRaisesRegex(ValueError, cause):
                diffuse(values, **settings)
        for image, cause in (
            (noise((2, 3, 4, 5)), "channel_axis"),
            (1, "1 to 3"),
            (["a"], "numbers"),
        ):
            with self.subTest(cause), self.assertRaisesRegex(ValueError, cause):
                diffuse(image)

    def test_too_little_memory_and_a_missing_gpu(self):
        with self.assertRaises(MemoryError):
            diffuse(np.broadcast_to(np.uint8(0), (1 << 15,) * 3))
        with self.assertRaisesRegex(MemoryError, "Memory Limit"):
            diffuse(noise((4, 700, 700)), memory_limit=1)
        script = "import cudadiffusion as cd; cd.diffuse([1, 2], backend='CUDA')"
        text = self.python("-c", script, status=1, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
        self.assertRegex(text, "RuntimeError: .*no usable CUDA GPU")

    def test_ctrl_c_cancels(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        started, seen = threading.Event(), []
        presser = threading.Thread(target=lambda: started.wait() and _thread.interrupt_main())
        presser.start()
        with self.assertRaises(KeyboardInterrupt):
            watch = lambda done: seen.append(done) or started.set()  # noqa: E731
            diffuse(noise((99, 99, 99)), iterations=10**7, method="steps", progress=watch)
        presser.join()
        self.assertLess(seen[-1], 0.5)
        self.assert_near(diffuse(noise()), expected(noise()))

    def test_threads_may_call_at_once(self):
        images = [noise((30, 40, 50), seed=seed) for seed in range(12)]
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(diffuse, images))
        for image, result in zip(images, results):
            self.assert_same(result, diffuse(image))


if __name__ == "__main__":
    try:
        diffuse(noise())
    except RuntimeError as failure:
        common.skip_all(failure)
    unittest.main()
