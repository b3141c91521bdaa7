"""`diffuse` on the images of SimpleITK and PyVista, and the filter in the VTK of PyPI."""

import unittest

import common
import cudadiffusion as cd
import numpy as np
import pyvista
import SimpleITK
from common import by_channel, expected, noise

SPACING, ORIGIN, TURNED = (0.5, 0.8, 2), (1, 2, 3), (0, 1, 0, -1, 0, 0, 0, 0, 1)
BY_AXIS = {"axis_weights": (1, 0.5, 0), "boundary": ("Periodic", "Fixed", "Insulated")}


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

    def test_the_components_of_a_picture_never_mix(self):
        values = noise((10, 14, 3), "u1")
        result = cd.diffuse(SimpleITK.GetImageFromArray(values, isVector=True))
        self.assertEqual(
            (result.GetSize(), result.GetPixelID()), ((14, 10), SimpleITK.sitkVectorUInt8)
        )
        self.assert_near(SimpleITK.GetArrayFromImage(result), by_channel(values))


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
    def test_it_has_the_methods_of_the_compiled_class(self):
        smooth = cd.vtkImageCudaDiffusion()
        header = (common.ROOT / "Filters/vtkImageCudaDiffusion.h").read_text()
        for body in header.split("  enum ")[1:]:
            names = body[body.index("{") + 1 : body.index("}")].replace(",", " ").split()
            self.assertEqual([getattr(smooth, name) for name in names], list(range(len(names))))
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
