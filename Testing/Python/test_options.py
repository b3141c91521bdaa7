"""The options of cuda-diffuse."""

import re
import unittest
from pathlib import Path

import cudadiffusion as cd
import nibabel
import numpy as np
from command_case import SPACING, Files, read_itk, write_itk
from common import expected, noise, noisy_step


class Options(Files):
    def test_denoising(self):
        counts = np.random.default_rng(1).poisson(noisy_step()[1]).astype("i2")
        write_itk("in.mha", counts)
        options = "--denoise --strength 0.5 --noise-level 0.6 --noise-type photon-counts"
        self.convert("in.mha", "out.mha", *options.split())
        settings = {"strength": 0.5, "noise_level": 0.6, "noise_type": "Photon Counts"}
        self.assert_near(read_itk("out.mha"), cd.denoise(counts, spacing=SPACING[::-1], **settings))

    def test_lambda_and_a_switch_with_or_without_its_value(self):
        write_itk("in.mha", noise())
        options = "--model edge-enhancing --lambda 90 --absolute-lambda --conservative 0"
        self.convert("in.mha", "out.mha", *options.split())
        settings = {"lambda_": 90, "absolute_lambda": True, "conservative": False}
        wanted = cd.diffuse(noise(), model="Edge Enhancing", spacing=SPACING[::-1], **settings)
        self.assert_near(read_itk("out.mha"), wanted)

    def test_only_a_measurement_needs_no_output(self):
        layers = np.ones((2, 3, 4, 5), "f4") * np.array([1, 3], "f4")[:, None, None, None]
        nibabel.save(nibabel.Nifti1Image(layers.T, np.eye(4)), "in.nii")
        found = re.findall(r"effective diffusivity (\d+)", self.call("in.nii", "--tortuosity"))
        self.assertEqual((found, list(Path().iterdir())), (["1", "3"], [Path("in.nii")]))
        self.assertIn("-o/--output", self.call("in.nii", "--denoise", status=2))

    def test_a_width_of_zero_and_a_boundary_on_one_slice(self):
        write_itk("in.mha", noise((1, 8, 9)))
        self.convert("in.mha", "same.mha", "--gaussian-width", "0")
        self.assert_same(read_itk("same.mha"), noise((1, 8, 9)))
        self.assert_refused("--boundary-z .* one sample", "in.mha", "--boundary-z", "periodic")

    def test_options_by_axis_are_checked_from_x_on(self):
        write_itk("in.mha", noise())
        options = "--boundary-x value --face-values 1 2 0 0 0 0 --axis-weights 1 1 0"
        self.convert("in.mha", "out.mha", *options.split())
        settings = {"boundary": ("Value", "Insulated", "Insulated"), "axis_weights": (1, 1, 0)}
        wanted = expected(noise(), SPACING, face_values=[(1, 2), (0, 0), (0, 0)], **settings)
        self.assert_near(read_itk("out.mha"), wanted)

    def test_a_mistyped_file_is_not_only_called_an_array(self):
        write_itk("in.mha", noise())
        self.assert_refused(
            "brain.nii: there is no such file", "in.mha", "--mask-array", "brain.nii"
        )

    def test_a_bad_option_has_status_2(self):
        for option, cause in (
            ("--memory-limit 4000000000", "Memory Limit is 4000000000"),
            ("--iterations " + "9" * 400, "takes numbers"),
            ("--diffusivity nan", "Diffusivity is nan"),
            ("--model median", "invalid choice"),
            ("--denoise --lambda 1", "--lambda does not go with --denoise"),
            ("--strength 2", "--strength needs --denoise"),
            ("--contrast 2", "--contrast has no effect unless --model is Perona-Malik"),
            ("--face-values 1 0 0 0 0 0", "--face-values has no effect unless --boundary-x is"),
            ("--denoise --strength 101", "Strength is 101"),
        ):
            self.assertIn(
                cause, self.call("absent.mha", "-o", "out.mha", *option.split(), status=2)
            )


unittest.main()
