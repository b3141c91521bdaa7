"""The filters on PyTorch's tensors. The CUDA half takes those on a GPU, and CuPy's arrays."""

import contextlib
import importlib.util
import json
import unittest

import common
import cudadiffusion as cd
import numpy as np
from common import TENSOR, by_channel, expected, noise, noisy_step

ON_GPU = common.BACKEND == "CUDA"
if not all(map(importlib.util.find_spec, ("torch", "cupy") if ON_GPU else ("torch",))):
    common.skip_all("This Python lacks PyTorch or CuPy.")

import torch  # noqa: E402

DEVICE = "cuda" if ON_GPU else "cpu"
SLEEP_CYCLES = 200_000_000


def tensor(values):
    return torch.from_numpy(values).to(DEVICE)


class Tensors(common.Case):
    def test_each_type_comes_back_on_its_device(self):
        for name in (
            "bool",
            "uint8",
            "int16",
            "int64",
            "float16",
            "bfloat16",
            "float32",
            "float64",
        ):
            with self.subTest(name):
                given = tensor(noise(low=-50).clip(0)).to(getattr(torch, name))
                result = cd.diffuse(given)
                self.assertEqual(result.device, given.device)
                self.assertEqual(result.dtype, torch.float64 if "64" in name else torch.float32)
                self.assert_near(result.cpu(), expected(given.double().cpu().numpy()))
                self.assertEqual(cd.diffuse(given, output_type="same as input").dtype, given.dtype)

    def test_channels_strides_and_arrays_from_the_host(self):
        values, mask = noise((5, 6, 7, 2)), noise((5, 6, 7), seed=2) > 20
        given = tensor(values).permute(3, 0, 1, 2).requires_grad_()
        k = noise((5, 6, 7), "f8", 3)[::-1]
        result = cd.diffuse(given, channel_axis=0, mask=tensor(mask), diffusivity_array=k / 50)
        wanted = by_channel(values, mask=mask, diffusivity_array=k / 50)
        self.assert_near(result.permute(1, 2, 3, 0).cpu(), wanted)

    def test_denoising_and_tensors_as_diffusivity(self):
        values = noisy_step((20, 24))[0]
        field = noise((20, 24, 1, 1)) / 100 * TENSOR[:2, :2]
        result = cd.diffuse(tensor(values), diffusivity_array=tensor(field))
        self.assert_near(result.cpu(), cd.diffuse(values, diffusivity_array=field))
        wanted = cd.denoise(values, backend=common.BACKEND)
        self.assert_same(cd.denoise(tensor(values)).cpu().numpy(), wanted)

    def test_labels(self):
        labels = (noise((9, 20, 40)) // 30).astype("u1")
        wanted = cd.smooth_labels(labels, backend=common.BACKEND)
        self.assert_same(cd.smooth_labels(tensor(labels)).cpu().numpy(), wanted)

    def test_in_place(self):
        given = tensor(noise())
        self.assertIs(cd.diffuse(given, out=given), given)
        self.assert_near(given.cpu(), expected(noise()))
        with self.assertRaisesRegex(ValueError, "out must be"):
            cd.diffuse(given, out=noise())

    def test_autograd_sees_a_write_into_out_even_if_the_call_then_fails(self):
        for progress in (None, lambda done: True):
            weight, out = torch.ones((), device=DEVICE, requires_grad=True), tensor(noise())
            loss = (weight * out).sum()
            with contextlib.suppress(RuntimeError):
                cd.diffuse(tensor(noise(seed=2)), out=out, progress=progress)
            with self.assertRaisesRegex(RuntimeError, "inplace"):
                loss.backward()
        with torch.inference_mode():
            out = torch.zeros(noise().shape, device=DEVICE)
        self.assert_near(cd.diffuse(tensor(noise()), out=out).cpu(), expected(noise()))

    def test_complex_holes_and_bytes_that_may_be_colour(self):
        line = np.stack([np.arange(5) * (1 + 2j)] * 2)
        given = tensor(line.copy())
        given[0, 2] = complex(np.nan, 50)
        self.assert_near(cd.fill_holes(given, channel_axis=0).cpu(), line, 1e-3)
        self.assert_near(cd.fill_holes(given[0]).cpu(), line[0], 1e-3)
        with self.assertRaisesRegex(ValueError, "channel_axis"):
            cd.diffuse(tensor(noise((9, 8, 3), "u1")))

    def test_either_order_of_import(self):
        work = "import cudadiffusion as cd, numpy; print(cd.diffuse(numpy.ones((99,) * 3)).sum())"
        for other in (
            f"import torch; torch.ones(999, 999, device='{DEVICE}').exp().sum().item()",
            "import scipy.linalg, numpy; scipy.linalg.svd(numpy.ones((99, 99)))",
        ):
            for script in (f"{work}; {other}; {work}", f"{other}; {work}; {other}"):
                self.assertIn(str(99**3), self.python("-c", script))


@unittest.skipUnless(ON_GPU, "They need a GPU.")
class OnTheGpu(common.Case):
    def setUp(self):
        self.cupy = importlib.import_module("cupy")

    def test_cupy_in_each_type_and_layout(self):
        for code in "?BhqefdF":
            values = noise(low=-50).clip(0).astype(code)
            result = cd.diffuse(self.cupy.asarray(values)[::-1, :, ::2], mask=noise((10, 7)) > 20)
            self.assertIsInstance(result, self.cupy.ndarray)
            wanted = cd.diffuse(values[::-1, :, ::2], mask=noise((10, 7)) > 20, backend="CUDA")
            self.assert_same(result.get(), wanted)

    def test_the_work_that_is_pending_on_the_callers_stream_comes_first(self):
        values = noise((40, 50, 60))
        source, wanted = tensor(values), cd.diffuse(values, backend="CUDA")
        late = torch.zeros_like(source)
        for as_cupy in (False, True):
            late.zero_()
            torch.cuda.synchronize()
            stream = self.cupy.cuda.Stream(non_blocking=True)
            given = self.cupy.from_dlpack(late) if as_cupy else late
            cd.diffuse(given)  # so that nothing in the call below waits for an allocation
            with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
                torch.cuda._sleep(SLEEP_CYCLES)
                late.copy_(source)
                self.assertFalse(stream.done)
                result = None if as_cupy else cd.diffuse(given).cpu().numpy()
            with stream:
                result = cd.diffuse(given).get() if as_cupy else result
            self.assert_same(result, wanted)

    def test_the_samples_never_visit_the_host(self):
        given = self.cupy.asarray(noise((128, 128, 128)))
        for image in (given, torch.from_dlpack(given)):
            with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as run:
                cd.diffuse(image, gaussian_width=5)
            run.export_chrome_trace(str(trace := self.scratch() / "trace.json"))
            events = json.loads(trace.read_text())["traceEvents"]
            self.assertTrue(any("convolve" in event.get("name", "") for event in events))
            moved = [e["args"]["bytes"] for e in events if e.get("cat") == "gpu_memcpy"]
            self.assertLess(sum(moved), given.nbytes / 100)

    def test_what_cannot_stay_there_is_refused(self):
        given = self.cupy.asarray(noise())
        with self.assertRaisesRegex(ValueError, "device memory"):
            cd.diffuse(given, backend="CPU")
        with self.assertRaisesRegex(ValueError, "host memory"):
            cd.diffuse(np.ones(given.shape), mask=given)


unittest.main()
