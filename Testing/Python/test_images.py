"""The functions on the images of SimpleITK and PyVista, and the filters in the VTK of PyPI."""

import re
import unittest

import common
import cudadiffusion as cd
import numpy as np
import pyvista
import SimpleITK
from common import TENSOR, by_channel, everywhere, expected, impulse, noise, noisy_step, six

SPACING, ORIGIN, TURNED = (0.5, 0.8, 2), (1, 2, 3), (0, 1, 0, -1, 0, 0, 0, 0, 1)
BY_AXIS = {"axis_weights": (1, 0.5, 0), "boundary": ("Periodic", "Fixed", "Insulated")}
STEPS = (np.reshape(TURNED, (3, 3)) * SPACING)[:, ::-1]  # along an array's z, y and x
BRIEFLY = {"iterations": 1, "return_report": True}


def grid(values, where="point_data"):
    size = np.add(values.shape[::-1], where == "cell_data")
    image = pyvista.ImageData(dimensions=size, spacing=SPACING, origin=ORIGIN)
    image.direction_matrix = np.reshape(TURNED, (3, 3))
    getattr(image, where)["u"] = values.ravel()
    return image


class Itk(common.Case):
    def test_an_image_keeps_its_geometry_and_lists_x_first(self):
        values, mask = noise(dtype="i2"), noise(dtype="u1", seed=2) // 20
        image = SimpleITK.GetImageFromArray(values)
        image.SetSpacing(SPACING), image.SetOrigin(ORIGIN), image.SetDirection(TURNED)
        image.SetMetaData("patient", "nobody")
        result = cd.diffuse(image, mask=SimpleITK.GetImageFromArray(mask), **BY_AXIS)
        wanted = expected(values, SPACING, mask=mask, **BY_AXIS)
        self.assert_near(SimpleITK.GetArrayFromImage(result), wanted)
        found = result.GetSpacing(), result.GetOrigin(), result.GetDirection()
        self.assertEqual(found, (SPACING, ORIGIN, TURNED))
        self.assertEqual(result.GetMetaData("patient"), "nobody")

    def test_a_blur_on_a_sheared_grid_is_round_and_other_models_refuse(self):
        axes = np.array([[1, -0.5, 0], [0, 0.75**0.5, 0], [0, 0, 1]])
        image, data = SimpleITK.GetImageFromArray(impulse()), grid(impulse())
        image.SetSpacing(SPACING), image.SetDirection(axes.ravel())
        data.SetDirectionMatrix(axes.ravel())
        for each, read in ((image, SimpleITK.GetArrayFromImage), (data, lambda its: its["u"])):
            values = read(cd.diffuse(each, model="LINEAR", gaussian_width=0.4))
            steps = (axes * SPACING)[:, ::-1]
            self.assert_spread(values.reshape(impulse().shape), steps, np.eye(3), 0.4**2 / 2)
            with self.assertRaisesRegex(ValueError, "sheared by 30 .* use_image_spacing"):
                cd.diffuse(each, model="Perona-Malik")

    def test_metadata_in_latin_1(self):
        file = self.scratch() / "in.nrrd"
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(noise()), file)
        fields = "unit:=µm\nGröße:=1\nencoding:".encode("latin-1")
        file.write_bytes(file.read_bytes().replace(b"encoding:", fields, 1))
        with self.assertWarnsRegex(UserWarning, "Größe") as caught:
            self.assertEqual(cd.diffuse(SimpleITK.ReadImage(file)).GetMetaData("unit"), "µm")
        self.assertEqual(caught.filename, __file__)

    def test_the_components_of_a_picture_never_mix(self):
        values = noise((10, 14, 3), "u1")
        result = cd.diffuse(SimpleITK.GetImageFromArray(values, isVector=True))
        self.assertEqual(
            (result.GetSize(), result.GetPixelID()), ((14, 10), SimpleITK.sitkVectorUInt8)
        )
        self.assert_near(SimpleITK.GetArrayFromImage(result), by_channel(values))

    def test_tensors_are_in_world_axes_and_placed_by_x_y_and_z(self):
        image, tensors = SimpleITK.GetImageFromArray(impulse()), everywhere(six(TENSOR))
        image.SetSpacing(SPACING), image.SetDirection(TURNED)
        given = SimpleITK.GetImageFromArray(tensors, isVector=True)
        result, report = cd.diffuse(image, diffusivity_array=given, **BRIEFLY)
        self.assert_spread(SimpleITK.GetArrayFromImage(result), STEPS, TENSOR, report.time)
        tensors[1, 2, 4, 0] = -1
        with self.assertRaisesRegex(ValueError, r"\(4, 2, 1\)"):
            cd.diffuse(image, diffusivity_array=tensors)

    def test_denoising(self):
        values = noisy_step()[0]
        image = SimpleITK.GetImageFromArray(values)
        image.SetSpacing(SPACING)
        wanted = cd.denoise(values, spacing=SPACING[::-1])
        self.assert_same(SimpleITK.GetArrayFromImage(cd.denoise(image)), wanted)


class PyVista(common.Case):
    def test_an_image_keeps_its_geometry_and_its_other_arrays(self):
        values, mask = noise(), noise(seed=2) > 20
        for where in ("point_data", "cell_data"):
            image = grid(values, where)
            getattr(image, where).set_array(mask.ravel(), "open")
            for given in ("open", mask.ravel(), mask.T):
                result = cd.diffuse(image, mask=given, **BY_AXIS)
                self.assertIsInstance(result, pyvista.ImageData)
                wanted = expected(values, SPACING, mask=mask, **BY_AXIS)
                self.assert_near(result.active_scalars, wanted.ravel())
                self.assert_same(result["open"], image["open"])
                self.assertEqual(sorted(getattr(result, where).keys()), ["open", "u"])
                self.assert_same(result.index_to_physical_matrix, image.index_to_physical_matrix)
            self.assert_same(image["u"], values.ravel())

    def test_a_chosen_array_and_a_named_result(self):
        image, other = grid(noise()), noise(seed=2) + 1j * noise(seed=3)
        image.point_data.set_array(other.ravel(), "wave")
        result = cd.diffuse(image, scalars="wave", spacing=1)
        self.assert_same(result["wave"], cd.diffuse(other).ravel())
        self.assertEqual(result.spacing, SPACING)
        result = cd.diffuse(image, result_array_name="smooth")
        self.assert_same(result["u"], image["u"])
        self.assert_same(result["wave"], image["wave"])
        self.assert_near(result["smooth"], expected(noise(), SPACING).ravel())

    def test_a_complex_sample_with_no_data_in_one_part_has_none_in_the_other(self):
        values, mask = noise() + 1j * noise(seed=2), noise(seed=3) > 9
        values[2, 3, 4:6], mask[2, 3, 4:6] = (complex(np.nan, 900), -9999), True
        for function in (cd.diffuse, cd.fill_holes):
            result = function(grid(values), mask=mask.ravel(), spacing=1)
            wanted = function(values, mask=mask).ravel()
            self.assert_near(result["u"].view("f4"), wanted.view("f4"))
            self.assertEqual(result.point_data.keys(), ["u"])

    def test_one_boundary_for_all_axes_passes_over_the_third_of_a_slice(self):
        values, ends = noise((1, 10, 14)), {"boundary": "Value", "face_values": 5, "spacing": 1}
        self.assert_same(
            cd.diffuse(grid(values), **ends)["u"], cd.diffuse(values[0], **ends).ravel()
        )
        with self.assertRaisesRegex(ValueError, "one sample"):
            cd.diffuse(grid(values, "cell_data"), **ends)

    def test_tensors_are_in_world_axes(self):
        for where in ("point_data", "cell_data"):
            image = grid(impulse(), where)
            getattr(image, where).set_array(everywhere(six(TENSOR)).reshape(-1, 6), "k")
            for given in ("k", np.array(image["k"]), everywhere(TENSOR, (15, 13, 11))):
                result, report = cd.diffuse(image, diffusivity_array=given, **BRIEFLY)
                self.assert_spread(result["u"].reshape(11, 13, 15), STEPS, TENSOR, report.time)

    def test_tensors_are_indexed_by_x_y_and_z(self):
        image = grid(noise((1, 10, 14)))
        tensors = noise((10, 14, 1, 1), seed=2) / 100 * TENSOR
        image.point_data.set_array(tensors.reshape(-1, 9), "k")
        result = cd.diffuse(image, diffusivity_array=tensors.swapaxes(0, 1)[..., :2, :2])
        self.assert_near(result["u"], cd.diffuse(image, diffusivity_array="k")["u"])

    def test_denoising_reuses_its_tuning(self):
        values = noisy_step(seed=2)[0]
        cd.denoise(grid(values))
        result, report = cd.denoise(grid(values), strength=2, return_report=True)
        self.assertTrue(report.tuning_reused)
        wanted = cd.denoise(values, spacing=SPACING[::-1], strength=2)
        self.assert_same(result["u"], wanted.ravel())

    def test_bad_input_names_its_cause(self):
        for image, settings, cause in (
            (grid(noise()), {"scalars": "absent"}, 'named "absent"'),
            (grid(noise()), {"mask": noise()}, r"shape \(6, 10, 14\)"),
            (grid(noise()), {"channel_axis": 0}, "does not apply"),
            (pyvista.Sphere(), {}, "no image data"),
            (pyvista.MultiBlock([grid(noise())]), {"mask": noise()}, "apply to a MultiBlock"),
        ):
            with self.subTest(cause), self.assertRaisesRegex(ValueError, cause):
                cd.diffuse(image, **settings)


class Filter(common.Case):
    def test_each_has_the_constants_and_the_accessors_of_the_compiled_class(self):
        for name in ("vtkImageCudaDiffusion", "vtkImageCudaDenoise", "vtkImageCudaSteadyState"):
            made = getattr(cd, name)()
            files = (
                common.ROOT / f"Filters/{file}.h" for file in ("vtkImageCudaAlgorithmBase", name)
            )
            header = "".join(file.read_text() for file in files)
            for body in header.split("  enum ")[1:]:
                names = body[body.index("{") + 1 : body.index("}")].replace(",", " ").split()
                self.assertEqual([getattr(made, each) for each in names], list(range(len(names))))
            for setting in re.findall(r"vtkSet\w*Macro\((\w+)", header):
                self.assertTrue(hasattr(made, f"Set{setting}"), setting)
            for switch in re.findall(r"vtkBooleanMacro\((\w+)", header):
                for word, state in (("On", True), ("Off", False)):
                    getattr(made, switch + word)()
                    self.assertEqual(getattr(made, f"Get{switch}")(), state)

    def test_denoising(self):
        clean, image = cd.vtkImageCudaDenoise(), grid(noisy_step()[0])
        clean.SetInputData(image)
        clean.SetStrength(0.5)
        clean.Update()
        self.assert_same(pyvista.wrap(clean.GetOutput())["u"], cd.denoise(image, strength=0.5)["u"])
        self.assertFalse(hasattr(clean, "SetModel"))

    def test_diffusion(self):
        smooth = cd.vtkImageCudaDiffusion()
        smooth.SetInputData(grid(noise()))
        smooth.SetAxisWeights(1, 0.5, 0)
        smooth.SetBoundaryX(smooth.PERIODIC)
        smooth.SetBoundaryY(smooth.FIXED)
        smooth.Update()
        self.assertEqual(smooth.GetAxisWeights(), (1, 0.5, 0))
        wanted = expected(noise(), SPACING, **BY_AXIS).ravel()
        self.assert_near(pyvista.wrap(smooth.GetOutput())["u"], wanted)

    def test_a_failure_is_one_error_event(self):
        smooth, errors = cd.vtkImageCudaDiffusion(), []
        smooth.AddObserver("ErrorEvent", lambda *_: errors.append(smooth.GetReport()))
        smooth.SetInputData(grid(noise()))
        smooth.SetIterations(-1)
        smooth.Update(), smooth.Update()
        self.assertEqual([text[:16] for text in errors], ["Iterations is -1"])
        self.assertTrue(smooth.GetErrorCode())
        self.assertEqual(smooth.GetOutput().GetNumberOfPoints(), 0)


unittest.main()
