"""cuda-diffuse on files of diffusivities, and on sheared grids, which need a tensor."""

import unittest
from pathlib import Path

import cudadiffusion as cd
import mrcfile
import nibabel
import numpy as np
import PIL.Image
import pyvista
from command_case import ORIGIN, SPACING, TURNED, Files, read_itk, write_itk, write_nrrd
from common import TENSOR, everywhere, expected, impulse, noise, six


class Diffusivities(Files):
    def test_a_file_of_tensors_is_in_its_own_world(self):
        write_itk("in.mha", impulse(), TURNED)
        write_itk("k.mha", everywhere(six(TENSOR)), TURNED)
        to_nifti = np.diag([-1, -1, 1])
        affine = nibabel.affines.from_matvec(to_nifti @ TURNED * SPACING, to_nifti @ ORIGIN)
        lower = (to_nifti @ TENSOR @ to_nifti)[np.tril_indices(3)]
        scan = nibabel.Nifti1Image(everywhere(lower, (15, 13, 11, 1)), affine)
        scan.header.set_intent("symmetric matrix", (3,))
        scan.to_filename("k.nii")
        write_itk("k.nrrd", everywhere(TENSOR[np.ix_([1, 2, 0], [1, 2, 0])].ravel()), TURNED)
        frame = b"\nmeasurement frame: (0,1,0) (0,0,1) (1,0,0)\nencoding"
        Path("k.nrrd").write_bytes(Path("k.nrrd").read_bytes().replace(b"\nencoding", frame, 1))
        for name in ("k.mha", "k.nii", "k.nrrd"):
            options = f"--diffusivity-array {name} --iterations 1 --time-step 0.05"
            self.convert("in.mha", "out.mha", *options.split())
            self.assert_spread(read_itk("out.mha"), (TURNED * SPACING)[:, ::-1], TENSOR, 0.05)

    def test_vtks_files_pair_with_others_and_a_picture_is_turned_over(self):
        values, tensors = noise((1, 10, 14), "u1"), noise((140, 1), seed=2) / 100 * TENSOR.ravel()
        image = pyvista.ImageData(dimensions=(14, 10, 1))
        image["u"], image["k"] = values.ravel(), tensors
        image.set_active_tensors("k")
        image.save("k.vti")
        wanted = cd.diffuse(image, scalars="u", diffusivity_array="k")["u"].reshape(10, 14)
        self.convert("k.vti", "out.vti", "--scalars", "u", "--diffusivity-array", "k.vti")
        self.assert_near(pyvista.read("out.vti")["u"], wanted.ravel())
        PIL.Image.fromarray(values[0, ::-1]).save("in.png")
        self.convert("in.png", "out.png", "--diffusivity-array", "k.vti")
        self.assert_near(read_itk("out.png")[::-1], wanted)

    def test_a_diffusivity_file_must_match_and_is_never_overwritten(self):
        write_itk("in.mha", noise())
        write_itk("k.mha", noise(seed=2) / 100, TURNED)
        write_itk("small.mha", noise((6, 10, 13)))
        write_itk("pairs.mha", noise((6, 10, 14, 2)))
        options = "in.mha", "--overwrite", "--diffusivity-array"
        self.assert_refused("13 x 10 x 6 samples", *options, "small.mha")
        self.assert_refused("2 values a sample", *options, "pairs.mha")
        self.assert_refused("is an input", *options, "k.mha", to="k.mha")
        self.convert("in.mha", "out.mha", "--diffusivity-array", "k.mha", says="does not lie")
        wanted = expected(noise(), SPACING, diffusivity_array=noise(seed=2) / 100)
        self.assert_near(read_itk("out.mha"), wanted)

    def assert_tensor(self, name, *options, direction=TURNED):
        once = "--iterations 1 --time-step 0.05 --overwrite --diffusivity-array"
        self.call("in.mha", "-o", "out.mha", *once.split(), name, *options)
        self.assert_spread(read_itk("out.mha"), (direction * SPACING)[:, ::-1], TENSOR, 0.05)

    def test_each_program_has_its_order_and_its_frame(self):
        ras, mirror = np.diag([-1, -1, 1]), np.diag([-1, 1, 1])
        upper, lower = np.triu_indices(3), np.tril_indices(3)
        for order, direction, axes, entries in (
            ("fsl", TURNED, TURNED @ mirror, upper),
            ("FSL", TURNED @ mirror, TURNED @ mirror, upper),
            ("mrtrix", TURNED, ras, ([0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2])),
            ("vtk", TURNED, ras, ([0, 1, 2, 0, 1, 0], [0, 1, 2, 1, 2, 2])),
            ("nifti", TURNED, ras, lower),
        ):
            with self.subTest(order):
                write_itk("in.mha", impulse(), direction)
                affine = nibabel.affines.from_matvec(ras @ direction * SPACING, ras @ ORIGIN)
                values = everywhere((axes.T @ TENSOR @ axes)[entries], (15, 13, 11))
                nibabel.Nifti1Image(values, affine).to_filename("k.nii")
                self.assert_tensor("k.nii", "--tensor-order", order, direction=direction)

    def test_nrrds_symmetric_matrices_in_ras_space(self):
        write_itk("in.mha", impulse(), TURNED)
        upper = (TENSOR * np.outer([-1, -1, 1], [-1, -1, 1]))[np.triu_indices(3)]
        for kind, values in (("3D", upper), ("3D-masked", [1, *upper])):
            kinds = f"kinds: {kind}-symmetric-matrix space space space"
            write_nrrd("k.nrrd", everywhere(np.float32(values)), "space: RAS", kinds)
            self.assert_tensor("k.nrrd")

    def test_an_order_is_needed_where_it_counts_and_refused_elsewhere(self):
        write_itk("in.mha", noise())
        nibabel.Nifti1Image(everywhere(six(TENSOR), (14, 10, 6)), np.eye(4)).to_filename("k.nii")
        kinds = "kinds: 3D-symmetric-matrix space space space"
        write_nrrd("k.nrrd", everywhere(np.float32([1, 0, 0, 1, 0, 1]), (6, 10, 14)), kinds)
        self.assert_refused("pass --tensor-order", "in.mha", "--diffusivity-array", "k.nii")
        options = "in.mha", "--tensor-order", "fsl"
        for name, cause in (("in.mha", "it has 1"), ("k.nrrd", "declares"), ("k", "names none")):
            self.assert_refused(cause, *options, "--diffusivity-array", name)
        self.assertIn("--tensor-order needs", self.call(*options, "-o", "out.mha", status=2))


class Shear(Files):
    AXES = np.array([[1, -0.5, 0], [0, 0.75**0.5, 0], [0, 0, 1]])

    def setUp(self):
        super().setUp()
        write_itk("in.mha", impulse(), self.AXES)
        nibabel.Nifti1Image(
            impulse().T, nibabel.affines.from_matvec(np.diag([-1, -1, 1]) @ self.AXES * SPACING)
        ).to_filename("in.nii")
        with mrcfile.new("in.map", impulse().astype("f4")) as file:
            file.voxel_size, file.header.cellb.gamma = SPACING, 120
        self.convert("in.mha", "in.vti", "--iterations", "0")

    def test_a_blur_is_round_and_other_filters_refuse(self):
        for name in ("in.mha", "in.nii", "in.map", "in.vti"):
            with self.subTest(name):
                self.call(name, "-o", "out.mha", "--overwrite", "--gaussian-width", "0.4")
                steps = (self.AXES * SPACING)[:, ::-1]
                self.assert_spread(read_itk("out.mha"), steps, np.eye(3), 0.4**2 / 2)
                self.assert_refused(
                    "sheared by 30 degrees", name, "--model", "perona-malik", to="no.mha"
                )

    def test_it_does_not_count_without_the_spacing_or_the_oblique_axis(self):
        self.convert("in.mha", "out.mha", "--use-image-spacing", "0")
        self.assert_near(read_itk("out.mha"), expected(impulse()))
        self.convert("in.mha", "out.mha", "--axis-weights", "1", "0", "1")
        self.assert_near(read_itk("out.mha"), expected(impulse(), SPACING, axis_weights=(1, 0, 1)))


unittest.main()
