"""What scripts and state files rely on: names, defaults, saved states and traces."""

import ctypes
import itertools
from pathlib import Path

import support
from paraview import simple, smtrace
from reference import diffuse
from support import output_of, values_of

STATE = Path(__file__).with_name("every_property_1.0.pvsm")

# Each property's default, and its value in the state file.
PROPERTIES = {
    "Scalars": (None, ["CELLS", "RTData"]),
    "Model": ("Linear", "Perona-Malik"),
    "Iterations": (10, 7),
    "Diffusivity": (1, 1.5),
    "TimeStep": (0, 0.02),
    "BlockSize": (0, 128),
    "GaussianWidth": (0, 2.5),
    "EdgeFunction": ("Rational", "Huber"),
    "Contrast": (0, 12),
    "Conductance": (1, 3),
    "BoundaryX": ("Insulated", "Fixed"),
    "BoundaryY": ("Insulated", "Periodic"),
    "BoundaryZ": ("Insulated", "Fixed"),
    "MaskArray": (["POINTS", "None"], ["CELLS", "k"]),
    "DiffusivityArray": (["POINTS", "None"], ["CELLS", "k"]),
    "UseImageSpacing": (1, 0),
    "AxisWeights": ([1, 1, 1], [1, 0.5, 0.25]),
    "ResultArrayName": ("", "smooth"),
    "OutputType": ("Automatic", "Double"),
    "Backend": ("Automatic", "CPU"),
    "Device": (-1, 0),
    "Transfer": ("Pinned", "Pageable"),
    "Streams": (0, 2),
    "MemoryLimit": (0, 64),
    "NoDataValues": ([], []),
    "Method": ("Automatic", "Automatic"),
}


def plain(value):
    if hasattr(value, "GetAssociation"):
        return [value.GetAssociation(), value.GetArrayName()]
    return value.GetData() if hasattr(value, "GetData") else value


class State(support.Case):
    def test_the_names_and_defaults(self):
        smooth = simple.CudaDiffusion(Input=simple.Wavelet())
        self.assertEqual(set(smooth.ListProperties()) - {"Input", "Report"}, set(PROPERTIES))
        for name, (default, _) in PROPERTIES.items():
            if default is not None:
                self.assertEqual(plain(getattr(smooth, name)), default, name)

    def test_a_state_file_of_release_1_0_opens_whole(self):
        simple.LoadState(str(STATE))
        smooth = simple.FindSource("CudaDiffusion1")
        for name, (_, saved) in PROPERTIES.items():
            self.assertEqual(plain(getattr(smooth, name)), saved, name)
        given = output_of(smooth.Input)
        k = values_of(given, "k", support.CELLS)
        expected = diffuse(
            values_of(given, "RTData", support.CELLS),
            model="Perona-Malik",
            iterations=7,
            diffusivity=1.5,
            time_step=0.02,
            edge_function="Huber",
            contrast=12,
            boundary=("Fixed", "Periodic", "Fixed"),
            axis_weights=(1, 0.5, 0.25),
            mask=k,
            diffusivity_array=k,
        )
        self.assert_near(values_of(output_of(smooth), "smooth", support.CELLS), expected, 1e-9)

    def test_a_state_file_keeps_the_no_data_values(self):
        file = str(self.scratch() / "saved.pvsm")
        simple.CudaDiffusion(simple.Wavelet(), registrationName="s", NoDataValues=[-9999, 1e20])
        simple.SaveState(file)
        self.tearDown()
        simple.LoadState(file)
        self.assertEqual(plain(simple.FindSource("s").NoDataValues), [-9999, 1e20])

    def test_the_cores_settings_are_the_properties_with_the_same_defaults(self):
        core = ctypes.CDLL(str(support.BUILD / "CudaCore/libcuda_diffusion.so"))
        core.cdiff_setting_name.restype = ctypes.c_char_p
        settings, values = (ctypes.c_size_t * 21)(), (ctypes.c_double * 8)()
        core.cdiff_default_settings(settings, ctypes.c_size_t(ctypes.sizeof(settings)))  # of 1.0
        proxy = simple.CudaDiffusion(Input=simple.Wavelet()).SMProxy
        names = set(itertools.takewhile(bool, map(core.cdiff_setting_name, itertools.count())))
        for name in names - {b"Precision", b"Threads"}:
            item = proxy.GetProperty(name.decode())
            defaults = [item.GetElement(i) for i in range(item.GetNumberOfElements())]
            count = core.cdiff_get(settings, name, values)
            self.assertEqual(values[:count], defaults, name)
        self.assertEqual(
            set(PROPERTIES) - {name.decode() for name in names},
            {"Scalars", "MaskArray", "DiffusivityArray", "UseImageSpacing", "ResultArrayName"},
        )

    def test_a_trace_runs_and_gives_the_same_result(self):
        config = smtrace.start_trace()
        config.SetPropertiesToTraceOnCreate(config.RECORD_ALL_PROPERTIES)
        properties = {"Model": "ITK Gradient", "Iterations": 3}
        smooth = simple.CudaDiffusion(simple.Wavelet(), registrationName="traced", **properties)
        script = smtrace.stop_trace()
        expected = values_of(output_of(smooth), "RTData").copy()
        self.tearDown()
        exec(script, {})
        self.assert_same(values_of(output_of(simple.FindSource("traced")), "RTData"), expected)


support.main()
