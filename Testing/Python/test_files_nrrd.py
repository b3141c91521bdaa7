"""cuda-diffuse on NRRD files."""

import bz2
import gzip
import unittest
from pathlib import Path

import nibabel
import nrrd
import numpy as np
import PIL.Image
import SimpleITK
from command_case import (
    SPACING,
    Files,
    read_itk,
    write_nrrd,
)
from common import by_channel, expected, noise

DIRECTIONS = "(0.5,0,0) (0, 0.8, 0) (0,0,2)"


class Nrrd(Files):
    def test_each_encoding(self):
        for encoding, pack, *lines in (
            ("bzip2", bz2.compress),
            ("GZ", lambda data: gzip.compress(b"head" + data), "byteskip: 4"),
            ("hex", lambda data: data.hex("\n", 35).encode()),
            ("text", lambda _: " ".join(map(str, noise().ravel())).encode()),
            ("raw", lambda data: b"a line\n" + data + b"\n", "line skip: 1"),
        ):
            with self.subTest(encoding):
                write_nrrd("in.nrrd", noise(), *lines, encoding=encoding, pack=pack)
                self.convert("in.nrrd", "out.nrrd")
                self.assert_near(read_itk("out.nrrd"), expected(noise()))

    def test_a_file_for_each_slice(self):
        names = [f"s{z:02}.raw" for z in range(6, 0, -1)]
        for name, values in zip(names, noise(), strict=True):
            values.tofile(name)
        for lines in (["data file: s%02d.raw 6 1 -1 2"], ["datafile: LIST", *names]):
            write_nrrd("in.nhdr", noise(), *lines, pack=lambda _: b"")
            self.convert("in.nhdr", "out.nhdr")
            self.assert_near(read_itk("out.nhdr"), expected(noise()))

    def test_with_no_kinds_an_axis_with_no_step_holds_channels(self):
        values = noise((6, 10, 14, 2))
        wanted, space = by_channel(values, SPACING), "space: left-posterior-superior"
        for stored, *lines in (
            (values, "spacings: NaN 0.5 0.8 2"),
            (values, space, f"space directions: none {DIRECTIONS}"),
            (np.moveaxis(values, 3, 0), space, f"space directions: {DIRECTIONS} none"),
        ):
            write_nrrd("in.nrrd", stored, *lines)
            for name in ("out.mha", "out.nrrd"):
                self.convert("in.nrrd", name)
                self.assert_near(read_itk(name), wanted)

    def test_bytes_with_a_first_axis_of_three_and_nothing_to_tell_are_colour(self):
        write_nrrd("in.nrrd", values := noise((10, 14, 3), "u1"))
        self.convert("in.nrrd", "out.png")
        self.assert_near(np.asarray(PIL.Image.open("out.png")), by_channel(values))
        write_nrrd("in.nrrd", values, "spacings: 1 1 1")
        self.convert("in.nrrd", "out.mha")
        self.assert_near(read_itk("out.mha"), expected(values))

    def test_a_line_and_a_slice_in_space(self):
        write_nrrd("line.nrrd", noise((14,)), "spacings: 0.5")
        self.convert("line.nrrd", "out.nrrd")
        self.assert_near(nrrd.read("out.nrrd")[0], expected(noise((14,)), SPACING))
        place = "space: RAS", "space directions: (-0.5,0,0) (0,0,0.8)", "space origin: (30,-12,7)"
        write_nrrd("slice.nrrd", noise((10, 14)), *place)
        self.convert("slice.nrrd", "out.mha")
        image = SimpleITK.ReadImage("out.mha")
        np.testing.assert_allclose(image.TransformIndexToPhysicalPoint((2, 5, 0)), (-29, 12, 11))
        self.assert_near(read_itk("out.mha")[0], expected(noise((10, 14)), SPACING))

    def test_alpha_is_not_diffused(self):
        values = noise((10, 14, 4), "u1")
        values[3:6, 4:9] = 255, 255, 255, 0
        write_nrrd("in.nrrd", values, "kinds: RGBA-color domain domain")
        wanted = np.dstack([by_channel(values[..., :3], mask=values[..., 3]), values[..., 3]])
        PIL.Image.fromarray(values).save("in.png")
        for name in ("in.nrrd", "in.png"):
            self.convert(name, "out.nrrd")
            found, header = nrrd.read("out.nrrd", index_order="C")
            self.assert_near(found, wanted)
            self.assertEqual(header["kinds"][0].lower(), "rgba-color")

    def test_time_is_kept_apart_wherever_it_lies(self):
        wanted = expected(noise()[:, None])[:, 0]
        for order, kinds in (((0, 1, 2), "domain domain time"), ((1, 2, 0), "time space space")):
            write_nrrd("in.nrrd", noise().transpose(order), f"kinds: {kinds}")
            self.convert("in.nrrd", "out.nrrd")
            self.assert_near(nrrd.read("out.nrrd")[0].T, wanted.transpose(order))

    def test_complex_values_are_written_as_such(self):
        values = noise() + 1j * noise(seed=2)
        nibabel.Nifti1Image(values.T, np.eye(4)).to_filename("in.nii")
        self.convert("in.nii", "out.nrrd")
        self.assert_near(read_itk("out.nrrd"), expected(values.real) + 1j * expected(values.imag))

    def test_a_decimal_comma_in_a_vector_is_refused(self):
        steps = "space directions: (0,5,0,0) (0,0,8,0) (0,0,2,5)"
        write_nrrd("in.nrrd", noise(), "space: LPS", steps)
        self.assert_refused("write numbers as in", "in.nrrd")

    def test_the_header_keeps_its_space_its_frame_and_its_text(self):
        lines = ["space: right-anterior-superior", f"space directions: none {DIRECTIONS}"]
        lines += ["measurement frame: (0,1,0) (1,0,0) (0,0,1)", "type:=Müller", "b:=9"]
        lines += ['space units: "µm" "µm" "µm"', "kinds: 3d-symmetric-matrix domain domain domain"]
        write_nrrd("in.nrrd", values := noise((6, 10, 14, 6)), *lines)
        self.convert("in.nrrd", "out.nhdr")
        self.assertLessEqual({*lines}, {*Path("out.nhdr").read_text("latin-1").splitlines()})
        self.assert_near(np.fromfile("out.raw", "f4"), by_channel(values, SPACING).ravel())
        self.convert("in.nrrd", "out.mha", says=r"unit \(um\), measurement frame")

    def test_mins_and_maxs_give_the_spacing(self):
        ends = "axis mins: 1 0 0", "axis maxs: 7.5 8 12", "centers: node cell ???"
        write_nrrd("in.nrrd", noise(), *ends)
        self.convert("in.nrrd", "out.mha")
        self.assert_placed("out.mha", origin=(1, 0.4, 1))


unittest.main()
