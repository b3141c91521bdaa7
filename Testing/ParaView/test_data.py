"""Data as people have it."""

import numpy as np
import support
from paraview import simple
from reference import diffuse
from support import CELLS, POINTS, add_array, diffused, make_image, noise, output_of, values_of
from vtkmodules.vtkCommonCore import vtkStringArray


def cancel_at(event, algorithm):
    """As ParaView's button does. Returns the observer."""
    return algorithm.AddObserver(event, lambda *_: algorithm.SetAbortExecuteAndUpdateTime(), 1)


class Arrays(support.Case):
    def test_each_type_gets_its_output_type(self):
        for dtype in "bBhHiIqQfd":
            values = noise((3, 4, 5), dtype)
            source, expected = support.source_of(make_image(values)), diffuse(values)
            automatic = np.float32 if dtype in "bBhHf" else np.float64
            types = {"Automatic": automatic, "Float": np.float32, "Double": np.float64}
            for choice, wanted in {**types, "Same As Input": dtype}.items():
                with self.subTest(dtype=dtype, choice=choice):
                    result = values_of(diffused(source, OutputType=choice))
                    self.assertEqual(result.dtype, np.dtype(wanted))
                    rounding = 0.5 / expected.max() if result.dtype.kind != "f" else 0
                    self.assert_near(result, expected, 1e-5 + rounding)

    def test_only_the_chosen_array_changes(self):
        image = make_image(noise((4, 5, 6)))
        chosen = {
            ("POINTS", "idle"): noise((4, 5, 6), seed=2),
            ("CELLS", "idle"): noise((3, 4, 5), seed=3),
            ("POINTS", '<a & "b"> µ %s'): noise((4, 5, 6, 3), np.uint16),
        }
        associations = {"POINTS": POINTS, "CELLS": CELLS}
        for (where, name), values in chosen.items():
            add_array(image, name, values, associations[where])
        for (where, name), values in chosen.items():
            output = diffused(image, Scalars=[where, name])
            expected = [
                diffuse(part) for part in np.moveaxis(values.reshape(*values.shape[:3], -1), 3, 0)
            ]
            result = values_of(output, name, associations[where])
            self.assert_near(result, np.stack(expected, 3).reshape(values.shape))
            self.assertEqual(output.GetPointData().GetScalars().GetName(), "u")
            for other_where, other in [("POINTS", "u"), *chosen]:
                before, after = (
                    data.GetAttributes(associations[other_where]).GetArray(other)
                    for data in (image, output)
                )
                self.assertEqual(before is after, (other_where, other) != (where, name))
            self.assert_same(values_of(image, name, associations[where]), values)

    def test_the_default_is_the_inputs_active_array_whatever_source_is_active(self):
        values = noise((3, 4, 5))
        image = make_image(values, association=CELLS)
        for name in "012":
            add_array(image, name, values * (values > 50), CELLS)
        source = support.source_of(image)
        simple.Wavelet().UpdatePipeline()
        self.assert_near(values_of(diffused(source), "u", CELLS), diffuse(values))

    def test_a_named_result_stands_beside_the_input(self):
        image = make_image(noise((4, 5, 6)))
        output = diffused(image, ResultArrayName="smooth")
        self.assertIs(output.GetPointData().GetArray("u"), image.GetPointData().GetArray("u"))
        self.assertEqual(output.GetPointData().GetScalars().GetName(), "smooth")
        self.assertEqual(image.GetPointData().GetNumberOfArrays(), 1)

    def test_hidden_cells_are_walls(self):
        values, open_ = noise((4, 5, 6)), noise((4, 5, 6), seed=2) > 20
        image = make_image(values, association=CELLS)
        add_array(image, "vtkGhostType", np.where(open_, 2, 32).astype(np.uint8), CELLS)
        self.assert_near(values_of(diffused(image), "u", CELLS), diffuse(values, mask=open_))

    def test_geometry_and_field_data(self):
        image = make_image(noise((4, 5, 6)), (0.5, -2, 3), start=(-3, 7, 2))
        image.SetOrigin(1, 2, 3)
        image.SetDirectionMatrix(0, 1, 0, -1, 0, 0, 0, 0, 1)
        smooth = support.diffusion(image, Iterations=4, TimeStep=1)
        output = output_of(smooth)
        for getter in ("GetExtent", "GetSpacing", "GetOrigin", "GetBounds"):
            self.assertEqual(getattr(output, getter)(), getattr(image, getter)())
        self.assertEqual(
            output.GetDirectionMatrix().GetData(), image.GetDirectionMatrix().GetData()
        )
        self.assertEqual(output.GetFieldData().GetArray("DiffusionTime").GetValue(0), 4)
        self.assertEqual(output.GetFieldData().GetArray("DiffusionSteps").GetValue(0), 4 * 18)
        self.assertEqual(image.GetFieldData().GetNumberOfArrays(), 0)
        self.assertIn("Steps: 72 (dt split into 18)", smooth.Report)

    def test_the_range_that_paraview_shows_is_the_results(self):
        values = noise((9, 8, 7, 2))
        for wall in (False, True):
            values[0, 0, 0] = 1e37 if wall else 0
            smooth = support.diffusion(make_image(values))
            result = values_of(output_of(smooth))
            for c in range(2):
                expected = (result[..., c].min(), result[..., c].max())
                self.assertEqual(smooth.PointData["u"].GetRange(c), expected)

    def test_a_time_series_is_diffused_step_by_step(self):
        folder, steps = self.scratch(), [noise((4, 5, 6), seed=seed) for seed in range(3)]
        files = [str(folder / f"step_{i}.vti") for i in range(3)]
        for file, values in zip(files, steps, strict=True):
            simple.SaveData(file, support.source_of(make_image(values)), DataMode="Binary")
        smooth = support.diffusion(simple.XMLImageDataReader(FileName=files))
        for time in (0, 2, 1):
            smooth.Diffusivity = time + 1
            smooth.UpdatePipeline(time)
            result = values_of(smooth.GetClientSideObject().GetOutputDataObject(0))
            self.assert_near(result, diffuse(steps[time], diffusivity=time + 1))


class Tensors(support.Case):
    shape = (5, 6, 7)
    layered = np.array([[3, 1, 0.5], [1, 2, -0.25], [0.5, -0.25, 1]])

    def image_with(self, components, direction=(1, 0, 0, 0, 1, 0, 0, 0, 1)):
        image = make_image(noise(self.shape), (1, 1.5, 2))
        image.SetDirectionMatrix(*direction)
        add_array(image, "tensor", np.ones((*self.shape, 1)) * np.ravel(components))
        return image

    def along(self, *arguments):
        return values_of(diffused(self.image_with(*arguments), DiffusivityArray="tensor"))

    def test_the_panel_offers_them(self):
        for components in (6, 9):
            smooth = support.diffusion(self.image_with([1] * components))
            domain = smooth.GetProperty("DiffusivityArray").FindDomain("vtkSMArrayListDomain")
            self.assertIn("tensor", map(domain.GetString, range(domain.GetNumberOfStrings())))

    def test_six_components_are_nine(self):
        self.assert_same(self.along([3, 2, 1, 1, -0.25, 0.5]), self.along(self.layered))

    def test_fibres_lie_in_world_axes(self):
        z_lies_along_x = (0, 0, 1, 1, 0, 0, 0, 1, 0)
        given, result = noise(self.shape), self.along([1, 0, 0, 0, 0, 0], z_lies_along_x)
        self.assert_near(result.sum(0), given.sum(0))
        self.assertLess(result.std(0).mean(), 0.8 * given.std(0).mean())

    def test_turning_an_image_with_its_tensors_changes_nothing(self):
        turn = np.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]]) / 3
        turned = self.along(turn @ self.layered @ turn.T, turn.ravel())
        self.assert_near(turned, self.along(self.layered))

    def test_a_bad_one_is_refused_with_its_position(self):
        for component in (0, 1):  # a negative eigenvalue, and no symmetry
            image = self.image_with(self.layered)
            values_of(image, "tensor")[3, 2, 1, component] = -1
            self.assert_refused(support.diffusion(image, DiffusivityArray="tensor"), "(1, 2, 3)")


class Pictures(support.Case):
    def test_the_cell_through_the_png_reader(self):
        reader = simple.PNGSeriesReader(FileNames=[support.CELL])
        image = output_of(reader)
        expected = diffuse(values_of(image, "PNGImage"), image.GetSpacing())
        self.assert_near(values_of(diffused(reader), "PNGImage"), expected)

    def test_the_cell_through_the_default_reader(self):
        reader = simple.OpenDataFile(support.CELL)
        image = output_of(reader)
        association = CELLS if image.GetCellData().GetNumberOfArrays() else POINTS
        name = image.GetAttributes(association).GetScalars().GetName()
        expected = diffuse(values_of(image, name, association), image.GetSpacing())
        self.assert_near(values_of(diffused(reader), name, association), expected)

    def test_a_photograph_stays_one_and_saves_as_png(self):
        photograph, file = noise((1, 30, 40, 3), np.uint8) * 2, str(self.scratch() / "OUT.png")
        simple.SaveData(file, support.diffusion(make_image(photograph)))
        saved = values_of(output_of(simple.PNGSeriesReader(FileNames=[file])), "PNGImage")
        expected = np.stack([diffuse(photograph[..., c]) for c in range(3)], 3)
        self.assertEqual(saved.dtype, np.uint8)
        self.assertLess(np.abs(saved - expected).max(), 0.501)


class Reuse(support.Case):
    def setUp(self):
        self.image = make_image(noise((9, 8, 7)))
        self.source = support.source_of(self.image)
        self.smooth = support.diffusion(self.source)
        self.smooth.UpdatePipeline()

    def check(self, diffusivity, reused=False):
        self.smooth.Diffusivity = diffusivity
        expected = diffuse(values_of(self.image), diffusivity=diffusivity)
        self.assert_near(values_of(output_of(self.smooth)), expected)
        self.assertEqual("input reused" in self.smooth.Report, reused)

    def test_the_input_stays_on_the_gpu_while_d_is_tuned(self):
        for diffusivity in (2, 0.5, 1):
            self.check(diffusivity, reused=support.BACKEND == "CUDA")

    def test_an_input_changed_in_place_is_read_again(self):
        values_of(self.image)[...] = noise((9, 8, 7), seed=5)
        self.image.Modified()
        self.check(2)

    def test_so_it_is_when_only_the_filter_is_marked(self):
        values_of(self.image)[...] = noise((9, 8, 7), seed=5)
        algorithm = self.smooth.GetClientSideObject()
        algorithm.Modified()
        algorithm.Update()
        self.check(1)

    def test_outputs_that_are_still_held_are_never_overwritten(self):
        held = []
        for diffusivity in range(2, 9):
            array = output_of(self.smooth).GetPointData().GetArray("u")
            sharer = array.NewInstance()
            sharer.ShallowCopy(array)
            if diffusivity % 3:
                held.append((sharer, support.vtk_to_numpy(array).copy()))
            del array, sharer
            self.check(diffusivity, reused=support.BACKEND == "CUDA")
        simple.Delete(self.smooth)
        del self.smooth
        for array, values in held:
            self.assert_same(support.vtk_to_numpy(array), values)


class BadInput(support.Case):
    def test_bad_values_are_refused_and_the_next_apply_works(self):
        values = noise((4, 5, 6))
        image = make_image(values)
        add_array(image, "vectors", noise((4, 5, 6, 3)))
        add_array(image, "negative", -values)
        add_array(image, "on cells", noise((3, 4, 5)), CELLS)
        add_array(image, "short", noise((1, 1, 7)))
        words = vtkStringArray()
        words.SetName("words")
        words.SetNumberOfValues(values.size)
        image.GetPointData().AddArray(words)
        smooth = support.diffusion(image, Scalars=["POINTS", "u"])
        none = ["POINTS", "None"]
        for name, bad, good, cause in [
            ("Diffusivity", -1, 1, "Diffusivity is -1"),
            ("Diffusivity", np.nan, 1, "Diffusivity is nan"),
            ("TimeStep", -1, 0, "Time Step is -1"),
            ("NoDataValues", [1.0] * 9, [], "No Data Values has 9 values"),
            ("BlockSize", 1025, 0, "Block Size is 1025"),
            ("Iterations", -1, 10, "Iterations is -1"),
            ("MemoryLimit", -1, 0, "Memory Limit is -1"),
            ("ResultArrayName", "vectors", "", 'already has an array named "vectors"'),
            ("Scalars", ["POINTS", "absent"], ["POINTS", "u"], 'array named "absent"'),
            ("Scalars", ["POINTS", "words"], ["POINTS", "u"], '"words" holds string'),
            ("MaskArray", ["POINTS", "absent"], none, '"absent" is not in the input'),
            ("MaskArray", ["CELLS", "on cells"], none, "Cell Data to Point Data"),
            ("MaskArray", ["POINTS", "vectors"], none, "Extract Component"),
            ("DiffusivityArray", ["CELLS", "on cells"], none, "Cell Data to Point Data"),
            ("DiffusivityArray", ["POINTS", "vectors"], none, "has 3 components"),
            ("DiffusivityArray", ["POINTS", "negative"], none, "negative values"),
            ("DiffusivityArray", ["POINTS", "short"], none, "has 7 tuples"),
        ]:
            with self.subTest(name, bad=bad):
                setattr(smooth, name, bad)
                try:
                    self.assert_refused(smooth, cause)
                finally:
                    setattr(smooth, name, good)
                self.assert_same(values_of(image), values)
                self.assert_near(values_of(output_of(smooth)), diffuse(values))

    def test_too_many_steps_are_refused_only_where_each_is_taken(self):
        values = noise((4, 5, 6))
        smooth = support.diffusion(make_image(values), TimeStep=1e9, Method="Steps")
        self.assert_refused(smooth, "stability limit", "set Method to Automatic")
        smooth.Method = "Automatic"
        self.assert_near(values_of(output_of(smooth)), np.full(values.shape, values.mean()))

    def test_a_failure_stops_the_filters_downstream_until_it_is_mended(self):
        smooth = support.diffusion(simple.Wavelet(), Method="Steps")
        smooth.UpdatePipeline()
        algorithm = smooth.GetClientSideObject()
        for make in (simple.Median, simple.Gradient, simple.Contour):
            after = make(Input=smooth)
            points = output_of(after).GetNumberOfPoints()
            for failure in ({"Diffusivity": -1}, {"Iterations": 1000000}):
                if "Iterations" in failure:
                    algorithm.AddObserver("ProgressEvent", lambda *_: algorithm.SetAbortExecute(1))
                support.change(smooth, **failure)
                with support.messages() as found:
                    after.UpdatePipeline()
                    after.GetClientSideObject().Update()
                self.assertEqual(len(found), "Diffusivity" in failure, found)
                self.assertEqual(smooth.GetDataInformation().GetNumberOfPoints(), 0)
                algorithm.RemoveObservers("ProgressEvent")
                smooth.Diffusivity, smooth.Iterations = 1, 10
                self.assertEqual(output_of(after).GetNumberOfPoints(), points)

    def test_a_cancel_does_not_reach_the_next_update(self):
        values, long_run = noise((4, 5, 6)), {"Method": "Steps", "Iterations": 2000}
        expected = diffuse(values, iterations=2000, diffusivity=0.01)
        for when, event, settings, says in (
            ("while it runs", "ProgressEvent", {}, "cancelled"),
            ("as it ends", "EndEvent", {}, "Steps: 2000"),
            ("as it fails", "EndEvent", {"Diffusivity": -1}, "is -1"),
            ("while it is idle", "ModifiedEvent", {}, "Steps: 2000"),
        ):
            with self.subTest(when):
                smooth = support.diffusion(make_image(values), **long_run, **settings)
                algorithm = smooth.GetClientSideObject()
                observer = cancel_at(event, algorithm)
                with support.messages():
                    smooth.UpdatePipeline()
                self.assertIn(says, smooth.Report)
                smooth.Diffusivity = 0.01
                algorithm.RemoveObserver(observer)
                smooth.UpdatePipeline()
                self.assertIn("Steps: 2000", smooth.Report)
                self.assert_near(values_of(output_of(smooth)), expected, 1e-4)

    def test_a_cancel_does_not_reach_a_later_filter(self):
        smooth = support.diffusion(simple.Wavelet())
        cancel_at("EndEvent", smooth.GetClientSideObject())
        smooth.UpdatePipeline()
        again = support.diffusion(smooth, Method="Steps", Iterations=2000)
        self.assertEqual(output_of(again).GetNumberOfPoints(), 21**3)

    def test_a_fill_value_is_warned_of_until_it_is_declared(self):
        values = noise((4, 5, 6))
        values[1, 2:4] = -9999
        smooth = support.diffusion(make_image(values))
        with support.messages() as found:
            smooth.UpdatePipeline()
            self.assertRegex(smooth.Report, r"\AWarning: .*-9999.*\nDevice: ")
            smooth.NoDataValues = [1e20, -9999]
            result = values_of(output_of(smooth))
        self.assertEqual(len(found), 1)
        self.assertRegex(found[0], "-9999.*No Data Values")
        self.assertNotIn("Warning", smooth.Report)
        self.assert_near(result, diffuse(values, mask=values > -9999), 1e-7)

    def test_zero_spacing_is_refused_only_where_it_matters(self):
        smooth = support.diffusion(make_image(noise((4, 5, 6)), (1, 0, 1)))
        self.assert_refused(smooth, "spacing along y is 0")
        values = noise((4, 1, 6))
        self.assert_near(values_of(diffused(make_image(values, (1, 0, 1)))), diffuse(values))

    def test_cuda_with_no_gpu_is_refused(self):
        if not support.why_no_gpu():
            self.skipTest("This machine has a GPU.")
        smooth = support.diffusion(make_image(noise((4, 5, 6))), Backend="CUDA")
        self.assert_refused(smooth, "no usable CUDA GPU")

    def test_nothing_to_do_is_no_error(self):
        values = noise((4, 5, 6))
        with support.messages() as found:
            self.assertEqual(diffused(support.vtkImageData()).GetNumberOfPoints(), 0)
            self.assert_same(values_of(diffused(make_image(values), Iterations=0)), values)
        self.assertEqual(found, [])

    def test_a_physical_diffusivity_with_no_time_step_is_warned_of(self):
        with support.messages() as found:
            diffused(make_image(noise((4, 5, 6))), Diffusivity=1e-6)
        self.assertEqual(len(found), 1)
        self.assertIn("set Time Step", found[0])


support.main()
