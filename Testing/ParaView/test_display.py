"""What the proxies do for the user: views of the result, sliders, and the time that is left."""

import re
import time

import nibabel
import numpy as np
import support
from paraview import servermanager, simple, smtrace
from support import CELLS, POINTS, add_array, make_image, noise, source_of


def two_arrays(association=POINTS, spacing=(1, 1, 1)):
    """The active one is "u". The other, "v", is from 500 to 700."""
    image = make_image(noise((6, 7, 8)), spacing, association)
    add_array(image, "v", np.linspace(500, 700, 6 * 7 * 8).reshape(6, 7, 8), association)
    return source_of(image)


def look_of(display):
    colours = display.LookupTable.RGBPoints
    return display.Representation, list(display.ColorArrayName), (colours[0], colours[-4])


def is_grey(display):
    return np.reshape(display.LookupTable.RGBPoints, (-1, 4))[:, 1:].tolist() == [[0] * 3, [1] * 3]


def spoilt_scan():
    """From 0 to 100, but for padding and a hot pixel."""
    values = noise((12, 16, 20))
    values[:2], values[6, 6, 6] = -3000, 60000
    return values


def end_of(proxy, name):
    return proxy.GetProperty(name).FindDomain("vtkSMDoubleRangeDomain").GetMaximum(0)


class Display(support.Case):
    def setUp(self):
        simple.ResetSession()  # which forgets the colour maps
        self.view = simple.CreateView("RenderView")

    def opened(self, values, name, order=(0, 1, 2, 3)):
        file = str(self.scratch() / name)
        nibabel.save(nibabel.Nifti1Image(values.T, np.eye(4)[:, order]), file)
        return simple.CudaImageReader(FileNames=[file])

    def test_each_filter_shows_a_slice_of_its_result(self):
        held = {"BoundaryX": "Fixed"}
        for association, kind in ((POINTS, "POINTS"), (CELLS, "CELLS")):
            for make, properties, name in (
                (simple.CudaDiffusion, {}, "v"),
                (simple.CudaDiffusion, {"ResultArrayName": "a, b"}, "a, b"),
                (simple.CudaDenoise, {"NoiseLevel": 1}, "v"),
                (simple.CudaSteadyState, held, "v"),
                (simple.CudaFillHoles, {"NoDataValues": [500]}, "v"),
                (simple.CudaTortuosity, {}, "Concentration"),
                (simple.CudaTortuosity, {"Axis": "All"}, "ConcentrationX"),
            ):
                result = make(two_arrays(association), Scalars=[kind, "v"], **properties)
                shown, array, (low, high) = look_of(simple.Show(result, self.view))
                self.assertEqual((shown, array), ("Slice", [kind, name]))
                values = support.values_of(support.output_of(result), name, association)
                self.assertTrue(low <= values.min() < values.max() <= high < 2 * values.max())

    def test_scans_are_grey_unless_the_user_chose_colours_and_fields_are_not(self):
        source = two_arrays()
        solved = simple.CudaSteadyState(source, BoundaryX="Fixed")
        self.assertFalse(is_grey(simple.Show(solved, self.view)))
        self.assertTrue(is_grey(simple.Show(simple.CudaDenoise(source, NoiseLevel=1), self.view)))
        simple.GetColorTransferFunction("v").ApplyPreset("Jet")
        smooth = simple.CudaDiffusion(source, Scalars=["POINTS", "v"])
        self.assertFalse(is_grey(simple.Show(smooth, self.view)))

    def test_labels_have_distinct_colours_and_a_scan_beside_them_stays_grey(self):
        labels = np.broadcast_to(np.arange(24, dtype=np.uint8) // 4, (6, 7, 24))
        scan = simple.Show(self.opened(spoilt_scan(), "scan.nii"), self.view)
        simple.Show(self.opened(labels, "labels.nii"), self.view)
        smooth = simple.CudaSmoothLabels()
        display = simple.Show(smooth, self.view)
        self.assertEqual(look_of(display), ("Slice", ["POINTS", "labels"], (0, 5)))
        table = display.LookupTable.GetClientSideObject()
        colours = np.zeros((6, 3))
        for label, colour in enumerate(colours):
            table.GetColor(label, colour)
        self.assertGreater(np.ptp(colours[1:], axis=1).min(), 0.1)
        self.assertGreater(np.abs(np.diff(colours, axis=0)).max(axis=1).min(), 0.1)
        self.assertTrue(is_grey(scan))
        self.assert_same(support.values_of(support.output_of(smooth), "labels"), labels)
        self.assertTrue(is_grey(simple.Show(simple.CudaDiffusion(smooth), self.view)))
        simple.Show(simple.CudaSmoothLabels(smooth), self.view)
        solved = simple.Show(simple.CudaSteadyState(smooth, BoundaryX="Fixed"), self.view)
        self.assertLess(len(solved.LookupTable.RGBPoints), 40)
        self.assertEqual(look_of(solved)[2], (0, 5))

    def test_the_legend_has_one_colour_for_each_label(self):
        for values, association in (([0, 255], POINTS), ([2, 3, 50, 51, 200], CELLS)):
            labels = np.tile(np.repeat(np.uint8(values), 4), (3, 4, 1))
            smooth = simple.CudaSmoothLabels(source_of(make_image(labels, (1, 1, 1), association)))
            points = np.reshape(simple.Show(smooth, self.view).LookupTable.RGBPoints, (-1, 4))
            np.testing.assert_allclose(points[:, 0], values)
            self.assertGreater(np.abs(np.diff(points[:, 1:], axis=0)).max(axis=1).min(), 0.5)
        many = np.tile(np.repeat(np.arange(100), 2), (3, 4, 1))
        display = simple.Show(simple.CudaSmoothLabels(source_of(make_image(many))), self.view)
        self.assertEqual((len(display.LookupTable.RGBPoints), look_of(display)[2]), (260, (0, 99)))

    def test_the_slice_of_a_sagittal_or_coronal_scan_faces_the_camera(self):
        for order, mode, middle in (((2, 0, 1, 3), "YZ Plane", 9), ((0, 2, 1, 3), "XZ Plane", 7)):
            scan = self.opened(noise((12, 16, 20)), "scan.nii", order)
            for source in (scan, simple.CudaDiffusion(scan)):
                display = simple.Show(source, self.view)
                self.assertEqual((display.SliceMode, display.Slice), (mode, middle))

    def test_a_photograph_keeps_its_colours(self):
        for kind, maps in ((np.uint8, 0), (np.float32, 1)):
            smooth = simple.CudaDiffusion(source_of(make_image(noise((1, 5, 6, 3), kind))))
            self.assertEqual(simple.Show(smooth, self.view).MapScalars, maps)

    def test_the_range_leaves_out_padding_and_hot_pixels(self):
        same = simple.CudaDiffusion(source_of(make_image(spoilt_scan())), Iterations=0)
        display = simple.Show(same, self.view)
        np.testing.assert_allclose(look_of(display)[2], (0, 100), atol=1)
        self.assertEqual(display.LookupTable.AutomaticRescaleRangeMode, "Never")

    def test_each_file_opens_as_a_grey_slice_in_its_own_range(self):
        for values, ends in ((spoilt_scan(), (0, 100)), (noise((4, 5, 6)) * 3, (0, 300))):
            display = simple.Show(self.opened(values, "scan.nii"), self.view)
            self.assertEqual((display.Representation, is_grey(display)), ("Slice", True))
            np.testing.assert_allclose(look_of(display)[2], ends, atol=ends[1] / 20)

    def test_a_button_swaps_the_result_for_the_input_and_runs_nothing(self):
        source = two_arrays()
        smooth = simple.CudaDiffusion(source, Scalars=["POINTS", "v"], ResultArrayName="smooth")
        after, runs = simple.Show(smooth, self.view), []
        smooth.GetClientSideObject().AddObserver("StartEvent", lambda *_: runs.append(1))
        for after.SliceMode, after.Slice in (("YZ Plane", 5), ("XY Plane", 1)):
            smooth.CompareWithInput()
            before = simple.GetDisplayProperties(source, self.view)
            self.assertEqual((before.Visibility, after.Visibility), (1, 0))
            self.assertEqual(look_of(before)[:2], ("Slice", ["POINTS", "v"]))
            self.assertEqual((before.SliceMode, before.Slice), (after.SliceMode, after.Slice))
            self.assertEqual(before.LookupTable, after.LookupTable)
            smooth.CompareWithInput()
            self.assertEqual((before.Visibility, after.Visibility), (0, 1))
        self.assertEqual(runs, [])
        smooth.CompareWithInput()
        smooth.Iterations = 3
        self.assertEqual((before.Visibility, after.Visibility), (0, 1))

    def test_a_script_need_not_name_the_array(self):
        smooth = simple.CudaDiffusion(simple.Wavelet())
        display = simple.Show(smooth, self.view)
        self.assertEqual(look_of(display)[:2], ("Slice", ["POINTS", "RTData"]))
        smooth.ResultArrayName = "smooth"
        self.assertEqual(list(display.ColorArrayName), ["POINTS", "smooth"])

    def test_the_first_result_shows_after_a_failure(self):
        solved = simple.CudaSteadyState(two_arrays(), Scalars=["POINTS", "v"])
        with support.messages():
            display = simple.Show(solved, self.view)
        solved.BoundaryX = "Fixed"
        with support.messages() as found:
            simple.Render(self.view)
        self.assertEqual(look_of(display)[:2], ("Slice", ["POINTS", "v"]))
        self.assertEqual((display.Slice, found), (2, []))

    def test_a_view_recovers_from_a_failure_and_the_report_keeps_up(self):
        for below in (lambda source: source, simple.ExtractSubset):
            wavelet = simple.Wavelet()
            smooth = simple.CudaDiffusion(wavelet)
            smooth.UpdatePipeline()
            display = simple.Show(below(smooth), self.view)
            for iterations, said in (
                (1, "Steps: 1"),
                (-1, "is -1"),
                (-2, "is -2"),
                (3, "Steps: 3"),
            ):
                wavelet.Maximum, smooth.Iterations = 200 + iterations, iterations
                with support.messages():
                    simple.Render(self.view)
                shown = smooth.SMProxy.GetProperty("WideReport").GetElement(0)
                self.assertIn(said, " ".join(shown.split()))
            display.Visibility = 0

    def test_consumers_that_are_gone_are_passed_over(self):
        smooth = simple.CudaDiffusion(two_arrays())
        display = simple.Show(smooth, self.view)
        proxy = smooth.SMProxy
        servermanager.Fetch(smooth)
        self.assertIn(None, map(proxy.GetConsumerProxy, range(proxy.GetNumberOfConsumers())))
        smooth.ResultArrayName, smooth.Iterations = "smooth", -1
        with support.messages():
            simple.Render(self.view)
        self.assertEqual(list(display.ColorArrayName), ["POINTS", "smooth"])

    def test_composite_data_shows_its_surface(self):
        result = simple.CudaDiffusion(simple.GroupDatasets(Input=[two_arrays(), two_arrays()]))
        self.assertEqual(simple.Show(result, self.view).Representation, "Surface")

    def test_a_rectilinear_grid_shows_its_surface_and_has_sliders(self):
        grid = support.make_grid(noise((2, 2, 3)), map(np.float32, ([0, 1, 4], [0, 2], [0, 2])))
        result = simple.CudaDiffusion(source_of(grid))
        self.assertEqual(look_of(simple.Show(result, self.view))[:2], ("Surface", ["POINTS", "u"]))
        self.assertEqual(end_of(result, "GaussianWidth"), 40)

    def test_the_colours_of_a_transient_widen_as_it_plays(self):
        source = source_of(make_image(np.full((4, 4, 4), 20.0)))
        played = simple.CudaTransient(source, ReactionRate=9, ReactionValue=80)
        display = simple.Show(played, self.view)
        for name in ("", "warm"):
            played.ResultArrayName = name
            mode = display.LookupTable.AutomaticRescaleRangeMode
            self.assertEqual(mode, "Grow and update every timestep")

    def test_the_colours_follow_the_result_unless_the_user_chose_others(self):
        smooth = simple.CudaDiffusion(two_arrays())
        display = simple.Show(smooth, self.view)
        display.SetScalarBarVisibility(self.view, True)
        smooth.Scalars = ["POINTS", "v"]
        self.assertEqual(look_of(display), ("Slice", ["POINTS", "v"], (500, 700)))
        for name in ("smooth", "smoother", ""):
            smooth.ResultArrayName = name
            simple.Render(self.view)
            self.assertEqual(look_of(display), ("Slice", ["POINTS", name or "v"], (500, 700)))
            legends = [bar for bar in self.view.Representations if hasattr(bar, "TitleFontSize")]
            titles = [(bar.Title, bar.ComponentTitle) for bar in legends if bar.Visibility]
            self.assertEqual(titles, [(name or "v", "")])
        simple.ColorBy(display, ("POINTS", "u"))
        smooth.ResultArrayName = "smooth"
        self.assertEqual(list(display.ColorArrayName), ["POINTS", "u"])

    def test_a_named_result_takes_the_range_of_other_scalars_unless_it_is_locked(self):
        smooth = simple.CudaDiffusion(two_arrays(), ResultArrayName="smooth")
        display = simple.Show(smooth, self.view)
        smooth.Scalars = ["POINTS", "v"]
        self.assertEqual(look_of(display), ("Slice", ["POINTS", "smooth"], (500, 700)))
        display.LookupTable.AutomaticRescaleRangeMode = "Never"
        smooth.Scalars = ["POINTS", "u"]
        self.assertEqual(look_of(display)[2], (500, 700))

    def test_the_slider_of_the_slice_hears_of_no_empty_output(self):
        smooth = simple.CudaDiffusion(simple.Wavelet())
        slices = (
            simple.Show(smooth, self.view).GetProperty("Slice").FindDomain("vtkSMDimensionsDomain")
        )
        ends = []
        slices.AddObserver("DomainModifiedEvent", lambda *_: ends.append(slices.GetMaximum(0)))
        for smooth.Iterations in (-1, 3):
            with support.messages():
                smooth.UpdatePipeline()
                simple.Render(self.view)
        self.assertEqual(set(ends), {20})

    def test_a_state_file_keeps_its_own_look(self):
        file = str(self.scratch() / "saved.pvsm")
        smooth = simple.CudaDiffusion(simple.Wavelet(), ResultArrayName="smooth")
        display = simple.Show(smooth, self.view)
        simple.ColorBy(display, ("POINTS", "RTData"))
        display.Representation = "Outline"
        saved = look_of(display)
        simple.SaveState(file)
        simple.ResetSession()
        simple.LoadState(file)
        simple.Sphere()  # any later registration
        display = simple.GetDisplayProperties(
            simple.FindSource("CudaDiffusion1"), simple.GetRenderViews()[0]
        )
        self.assertEqual(look_of(display), saved)

    def test_a_trace_gives_the_same_look(self):
        smtrace.start_trace()
        smooth = simple.CudaDiffusion(simple.Wavelet(), ResultArrayName="smooth")
        look = look_of(simple.Show(smooth, self.view))
        script = smtrace.stop_trace()
        simple.ResetSession()
        with support.messages() as found:
            exec(script, {})
        self.assertEqual(found, [])
        display = simple.GetDisplayProperties(simple.FindSource("CudaDiffusion1"))
        self.assertEqual(look_of(display), look)


class Panel(support.Case):
    def test_the_sliders_fit_the_array_the_spacing_and_the_model(self):
        source = two_arrays(spacing=(1e-3, 2e-3, 4e-3))
        smooth = simple.CudaDiffusion(source, Scalars=["POINTS", "v"])
        clean = simple.CudaDenoise(source, Scalars=["POINTS", "v"])
        for proxy, change, ends in (
            (smooth, {}, {"GaussianWidth": 0.04, "TimeStep": 4e-6, "Diffusivity": 10}),
            (smooth, {"Model": "ITK Gradient"}, {"TimeStep": 1e-3}),
            (smooth, {"Model": "Edge Enhancing"}, {"TimeStep": 1}),
            (smooth, {"UseImageSpacing": 0}, {"GaussianWidth": 20, "Contrast": 50}),
            (smooth, {"Model": "VTK Threshold"}, {"Diffusivity": 1, "Threshold": 50}),
            (clean, {}, {"NoiseLevel": 40}),
            (clean, {"Scalars": ["POINTS", "u"]}, {"NoiseLevel": 20}),
        ):
            support.change(proxy, **change)
            for name, end in ends.items():
                self.assertAlmostEqual(end_of(proxy, name) / end, 1, msg=(change, name))
        self.assertEqual((smooth.GaussianWidth, smooth.Contrast, clean.NoiseLevel), (0, 0, 0))

    def test_the_whole_report_is_shown_in_short_lines(self):
        measured = simple.CudaTortuosity(two_arrays(), Axis="All")
        measured.UpdatePipeline()
        shown = measured.SMProxy.GetProperty("WideReport").GetElement(0)
        self.assertEqual(shown.split(), measured.Report.split())
        self.assertLessEqual(max(map(len, shown.splitlines())), 32)

    def test_a_constant_image_keeps_a_slider_that_moves(self):
        smooth = simple.CudaDiffusion(source_of(make_image(np.ones((1, 1, 1)))))
        self.assertGreater(min(end_of(smooth, "Contrast"), end_of(smooth, "GaussianWidth")), 0)

    def test_a_long_run_says_how_long_it_will_still_take(self):
        smooth = support.diffusion(two_arrays(), Model="Perona-Malik", Iterations=10**7)
        algorithm, texts = smooth.GetClientSideObject(), []

        def dawdle(*_):
            if text := algorithm.GetProgressText():
                texts.append(text)
                algorithm.SetAbortExecute(1)
            time.sleep(0.2)

        algorithm.AddObserver("ProgressEvent", dawdle)
        smooth.UpdatePipeline()
        self.assertGreater(int(re.fullmatch(r"(\d+) min \d+ s left", texts[0])[1]), 0)
        self.assertIsNone(algorithm.GetProgressText())


support.main()
