"""The options of cuda-diffuse."""

import re
import unittest
from pathlib import Path

import cudadiffusion as cd
import nibabel
import nrrd
import numpy as np
import PIL.Image
import tifffile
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

    def test_widths_by_axis_from_x_on(self):
        write_itk("in.mha", noise())
        for name, *widths in (("gaussian_width", 1, 2, 0), ("fwhm", 2, 3, 4), ("fwhm", 3)):
            self.convert("in.mha", "out.mha", "--" + name.replace("_", "-"), *map(str, widths))
            wanted = cd.diffuse(noise(), spacing=SPACING[::-1], **{name: widths[::-1]})
            self.assert_near(read_itk("out.mha"), wanted)
        self.convert("in.mha", "in.vti")
        for name, option in (("mha", "--fwhm"), ("mha", "--spacing"), ("vti", "--gaussian-width")):
            self.assert_refused(f"{option} has two", f"in.{name}", option, "4", "6", to="a.mha")
        np.save("in.npy", noise()[0])
        self.convert("in.npy", "out.npy", "--gaussian-width", "1", "2")
        self.assert_near(np.load("out.npy"), cd.diffuse(noise()[0], gaussian_width=(2, 1)))

    def test_a_diffusivity_goes_with_a_width_if_there_is_a_source(self):
        np.save("in.npy", noise())
        options = "--fwhm 3 --diffusivity 4 --source-array in.npy"
        self.convert("in.npy", "out.npy", *options.split())
        wanted = cd.diffuse(noise(), fwhm=3, diffusivity=4, source=noise())
        self.assert_near(np.load("out.npy"), wanted)

    def test_the_help_shows_each_text_as_it_is(self):
        self.assertIn("within 2%,", " ".join(self.call("--help").split()))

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
            ("--denoise --fwhm 1", "--fwhm does not go with --denoise"),
            ("--fwhm 1 --gaussian-width 1", "not both"),
            ("--fwhm 1 --model perona-malik", "--fwhm has no effect"),
            ("--fwhm 1 --diffusivity 2", "--diffusivity has no effect when --fwhm"),
            ("--smooth-labels --output-type float", "does not go with --smooth-labels"),
            ("--strength 2", "--strength needs --denoise"),
            ("--contrast 2", "--contrast has no effect unless --model is Perona-Malik"),
            ("--face-values 1 0 0 0 0 0", "--face-values has no effect unless --boundary-x is"),
            ("--denoise --strength 101", "Strength is 101"),
        ):
            self.assertIn(
                cause, self.call("absent.mha", "-o", "out.mha", *option.split(), status=2)
            )


class SmoothLabels(Files):
    OPTIONS = "--smooth-labels", "--keep-volumes", "0"
    LABELS = (np.arange(24) // 8 + noise((12, 20, 24), high=1.2)).clip(0, 2).astype("u1")
    COLOURS = np.array([[0, 0, 9], [1, 200, 0], [255, 0, 3]], "u1")

    def smooth(self, labels, **settings):
        result = cd.smooth_labels(labels, keep_volumes=False, **settings)
        self.assertTrue((result != labels).any())
        return result

    def test_the_output_has_the_inputs_type(self):
        write_itk("in.nii", labels := self.LABELS.astype("i2") * 1000)
        wanted = cd.smooth_labels(labels, fwhm=(4, 3, 2), spacing=np.float32(SPACING[::-1]))
        for name in ("out.nii", "out.vti"):
            self.convert("in.nii", name, "--smooth-labels", "--fwhm", "2", "3", "4")
        self.assert_same(read_itk("out.nii"), wanted)
        self.convert("out.vti", "out.mha", *self.OPTIONS, "--gaussian-width", "3")
        again = self.smooth(wanted, spacing=SPACING[::-1], gaussian_width=3)
        self.assert_same(read_itk("out.mha"), again)

    def test_the_report_goes_to_standard_error(self):
        np.save("in.npy", self.LABELS)
        done = self.run_it("in.npy", "-o", "out.npy", *self.OPTIONS, status=0)
        self.assertEqual(done.stdout, "")
        self.assertIn("CPU", done.stderr)

    def test_each_layer_of_a_slicer_segmentation_is_smoothed_by_itself(self):
        for count in (2, 4):  # four must not pass for RGBA
            layers = [np.roll(self.LABELS, 5 * n, 2) for n in range(count)]
            notes = {"kinds": ["list", *["domain"] * 3], "Segment0_ID": "a", "Segment1_Layer": "1"}
            nrrd.write("in.seg.nrrd", np.stack(layers, -1).T, dict(notes))
            self.convert("in.seg.nrrd", "out.seg.nrrd", *self.OPTIONS)
            result, header = nrrd.read("out.seg.nrrd")
            self.assert_same(result.T, np.stack([*map(self.smooth, layers)], -1))
            self.assertEqual({key: header[key] for key in notes}, notes)

    def test_a_palette_is_kept(self):
        picture, wanted = PIL.Image.fromarray(self.LABELS[0]), self.smooth(self.LABELS[0])
        picture.putpalette(self.COLOURS.tobytes())
        picture.save("in.png", transparency=0)
        for source, name in (("in.png", "a.png"), ("in.png", "a.tif"), ("in.png", "a.bmp")):
            self.convert(source, name, *self.OPTIONS)
            with PIL.Image.open(name) as result:
                self.assert_same(np.asarray(result), wanted)
                self.assert_same(np.asarray(result.convert("RGB")), self.COLOURS[wanted])
        with PIL.Image.open("a.png") as result:
            self.assert_same(np.asarray(result.convert("RGBA"))[..., 3] > 0, wanted > 0)
        self.convert("a.tif", "out.mha", *self.OPTIONS, says="palette")
        self.assert_refused("would blur the labels", "in.png", *self.OPTIONS, to="out.jpg")

    def test_imagejs_table_of_colours_is_kept(self):
        table = np.resize(self.COLOURS, (256, 3)).T * np.uint16(257)
        tifffile.imwrite(
            "in.tif", self.LABELS, imagej=True, colormap=table, metadata={"axes": "ZYX"}
        )
        self.convert("in.tif", "out.tif", *self.OPTIONS)
        with tifffile.TiffFile("out.tif") as result:
            self.assert_same(result.asarray(), self.smooth(self.LABELS))
            self.assert_same(result.pages[0].colormap, table)

    def test_each_colour_is_a_label(self):
        for colours in (self.COLOURS, np.uint8([[0] * 3, [7] * 3, [200] * 3])):
            PIL.Image.fromarray(colours[self.LABELS[0]]).save("in.png")
            self.convert("in.png", "out.png", *self.OPTIONS)
            self.assert_same(read_itk("out.png"), colours[self.smooth(self.LABELS[0])])


unittest.main()
