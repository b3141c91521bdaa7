"""What scripts and state files rely on: names, defaults, saved states and traces."""

import os
import re
from collections import ChainMap
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import support
from paraview import simple, smtrace
from reference import diffuse
from support import output_of, values_of

STATE = Path(__file__).with_name("every_property_1.0.pvsm")

# Each property of release 1.0: its default, and its value in the state file.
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
}

# The later ones, by a model that uses them: the default, and a value that changes the result.
LATER = {
    "Perona-Malik": {"ShareEdges": (0, 1)},
    "Edge Enhancing": {
        "Lambda": (0.05, 0.2),
        "NoiseScale": (0.5, 1),
        "FeatureScale": (2, 1.5),
        "Conservative": (1, 0),
        "Alpha": (0.01, 0.1),
        "Exponent": (2, 3),
        "AbsoluteLambda": (0, 1),
    },
    "VTK Threshold": {
        "Threshold": (5, 40),
        "Neighbors": ([1, 1, 1], [1, 0, 1]),
        "GradientThreshold": (0, 1),
    },
}
DENOISING = {
    "Strength": (1, 1.5),
    "NoiseLevel": (0, 0.5),
    "NoiseType": ("Automatic", "Photon Counts"),
}
AN_ARRAY, HOT = (["POINTS", "None"], ["CELLS", "k"]), (["POINTS", "None"], ["CELLS", "hot"])
CONDUCTION = {
    "BoundaryX": ("Insulated", "Value"),
    "HeldArray": HOT,
    "SourceArray": AN_ARRAY,
    "FaceValues": ([0] * 6, [9, 1e300, 2, 3, 4, 5]),
}


def of_1_0(pattern):
    return {name: pair for name, pair in PROPERTIES.items() if re.match(pattern, name)}


SHARED = of_1_0("Scalars|Mask|UseImage|Output|Backend|Device|Memory")
SHARED["NoDataValues"] = ([], [-9999, 1e20])
NAMED = SHARED | of_1_0("Result")
HEAT = {
    "Model": ("Linear", "Linear"),
    "Method": ("Automatic", "Steps"),
    "CapacityArray": AN_ARRAY,
    "Animate": (0, 1),
}
SOLVING = {"Tolerance": (1e-4, 1e-6), "ComputeFlux": (1, 0)}
# Each property of each filter: its default, and its value in the state file of release 1.1.
FILTERS = {
    "CudaDiffusion": ChainMap(HEAT, CONDUCTION, NAMED, PROPERTIES, *LATER.values()),
    "CudaDenoise": NAMED | DENOISING,
    "CudaSteadyState": NAMED | of_1_0("Diff|Bound|Axis") | CONDUCTION | SOLVING,
    "CudaTortuosity": SHARED
    | {"Scalars": (None, ["CELLS", "hot"]), "Axis": ("X", "Y"), "Phases": ([], [0, 1, 1, 4])},
    "CudaFillHoles": NAMED | {"HoleArray": HOT},
}

# Those of release 2.0, with their defaults and other values.
COOLING = {
    **{f"Face{axis}{end}": ("Insulated", "Flux") for axis in "XYZ" for end in ("Low", "High")},
    "FaceCoefficients": ([0] * 6, [1, 2, 3, 4, 5, 6]),
    "SurfaceCoefficient": (0, 2),
    "SurfaceValue": (0, -3),
    "SurfaceArea": ("Smooth", "Voxels"),
    "MaterialArray": HOT,
    "Materials": ([], [1, 2, 3, 4, 5, 6, 7, 0, 1, 1, 1, 1, 0, 0]),
    "ContactResistances": ([], [1, 0, 0.5]),
    "ReactionRate": (0, 2),
    "ReactionValue": (0, 37),
    "ReactionArray": AN_ARRAY,
}
IN_TIME = {
    "CapacityArray": AN_ARRAY,
    "Duration": (1, 60),
    "Frames": (20, 3),
    "Tolerance": (1e-3, 0.01),
    "SourceCurve": ([], [0, 1, 5, 0]),
    "ValueCurve": ([], [0, 2]),
}
NEWER = {
    "CudaDenoise": {"Quality": ("Best", "Fast"), "RemoveHotPixels": (1, 0)},
    "CudaTortuosity": {
        "Boundary": ("Insulated Sides", "Periodic"),
        "ConductingRange": ([], [1, 2]),
    },
    "CudaFillHoles": {f"Boundary{axis}": ("Insulated", "Periodic") for axis in "XYZ"},
    "CudaSmoothLabels": {name: its for name, its in NAMED.items() if name != "OutputType"}
    | {
        "Scalars": (None, ["CELLS", "hot"]),
        "GaussianWidth": (0, 2),
        "KeepVolumes": (1, 0),
        "AxisWeights": ([1, 1, 1], [1, 2, 0]),
    },
    "CudaSteadyState": COOLING,
    "CudaTransient": FILTERS["CudaSteadyState"] | COOLING | IN_TIME,
}
# Each property's value in the state file of each later release.
RELEASES = {
    "1.1": FILTERS,
    "2.0": {kind: {**FILTERS.get(kind, {}), **NEWER.get(kind, {})} for kind in FILTERS | NEWER},
}

REOPEN = """
import numpy
from paraview.simple import *
from vtkmodules.util.numpy_support import vtk_to_numpy
LoadPlugin({plugin!r})
LoadState("first.pvsm")
last = servermanager.Fetch(FindSource("last"))
numpy.save("result", vtk_to_numpy(last.GetCellData().GetArray("smooth")))
SaveState("second.pvsm")
"""


def saved_values(file):
    """Of the plugin's filters, in their order."""
    return [
        (proxy.get("type"), item.get("name"), [e.get("value") for e in item.iter("Element")])
        for proxy in ElementTree.parse(file).iterfind(".//Proxy[@group='filters']")
        for item in proxy
        if proxy.get("type").startswith("Cuda")
        and not item.get("name").endswith(("Report", "TypicalRange"))
    ]


def changed(properties):
    return {name: value for name, (_, value) in properties.items()}


def add_later_filters(source):
    """A chain that sets every later property. Its end is named "last"."""
    for model, properties in LATER.items():
        source = simple.CudaDiffusion(source, Model=model, Iterations=1, **changed(properties))
    return simple.CudaDenoise(
        source, registrationName="last", **changed(DENOISING | NEWER["CudaDenoise"])
    )


def plain(value):
    if hasattr(value, "GetAssociation"):
        return [value.GetAssociation(), value.GetArrayName()]
    return value.GetData() if hasattr(value, "GetData") else value


class State(support.Case):
    def test_the_names_and_defaults(self):
        for kind, properties in RELEASES["2.0"].items():
            proxy = getattr(simple, kind)(Input=simple.Wavelet())
            others = {"Input", "Report", "TimestepValues", "TypicalRange", "CompareWithInput"}
            self.assertEqual(set(proxy.ListProperties()) - others, set(properties))
            for name, (default, _) in properties.items():
                if default is not None:
                    self.assertEqual(plain(getattr(proxy, name)), default, name)

    def test_each_later_property_changes_the_result_of_its_model(self):
        source = support.source_of(support.make_image(support.noise((5, 6, 7, 2))))
        for model, properties in LATER.items():
            usual = values_of(support.diffused(source, Model=model))
            for name, (_, value) in properties.items():
                result = values_of(support.diffused(source, Model=model, **{name: value}))
                self.assertGreater(np.abs(result - usual).max(), 0.01, name)

    def test_a_state_file_of_release_1_0_opens_whole(self):
        simple.LoadState(str(STATE))
        smooth = simple.FindSource("CudaDiffusion1")
        for name, (_, saved) in PROPERTIES.items():
            self.assertEqual(plain(getattr(smooth, name)), saved, name)
        self.assertEqual((plain(smooth.NoDataValues), smooth.Method), ([], "Automatic"))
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

    def test_a_state_file_of_release_1_1_opens_whole(self):
        self.assert_opens_whole("1.1")

    def test_a_state_file_of_release_2_0_opens_whole(self):
        self.assert_opens_whole("2.0")

    def assert_opens_whole(self, release):
        simple.LoadState(str(STATE.with_name(f"every_property_{release}.pvsm")))
        for kind, properties in RELEASES[release].items():
            loaded, saved = simple.FindSource(kind), changed(properties)
            self.assertEqual({name: plain(getattr(loaded, name)) for name in saved}, saved)
            made = getattr(simple, kind)(Input=loaded.Input, **saved)
            results = []
            for each in (loaded, made):
                if "ConductingRange" in saved:  # which excludes the other
                    each.Phases = []
                each.UpdatePipeline(20)
                output = each.GetClientSideObject().GetOutputDataObject(0)
                name = saved.get("ResultArrayName", "Concentration")
                results.append(values_of(output, name, support.CELLS))
            self.assert_same(*results)

    def test_a_state_file_keeps_an_insulated_face(self):
        file, faces = str(self.scratch() / "saved.pvsm"), [9, 1, 2, float("nan"), 4, 5]
        simple.CudaSteadyState(simple.Wavelet(), registrationName="s", FaceValues=faces)
        simple.SaveState(file)
        self.tearDown()
        simple.LoadState(file)
        self.assertEqual(plain(simple.FindSource("s").FaceValues), [9, 1, 2, 1e300, 4, 5])

    def test_a_state_file_opens_with_the_other_plugin(self):
        folder, other = self.scratch(), os.environ.get("CUDADIFFUSION_OTHER_PLUGIN")
        if not other:
            self.skipTest("This ParaView has one plugin.")
        simple.LoadState(str(STATE))
        smooth = simple.FindSource("CudaDiffusion1")
        smooth.NoDataValues, smooth.Method = [1, 2], "Steps"
        last = add_later_filters(smooth)
        for kind, properties in NEWER.items():
            getattr(simple, kind)(Input=smooth.Input, **changed(properties))
        simple.SaveState(str(folder / "first.pvsm"))
        script = REOPEN.format(plugin=other)
        self.execute(["pvpython", "--dr", "-c", script], cwd=folder)
        result = values_of(output_of(last), "smooth", support.CELLS)
        self.assert_same(np.load(folder / "result.npy"), result.ravel())
        self.assertEqual(saved_values(folder / "second.pvsm"), saved_values(folder / "first.pvsm"))

    def test_a_trace_runs_and_gives_the_same_result(self):
        config = smtrace.start_trace()
        config.SetPropertiesToTraceOnCreate(config.RECORD_ALL_PROPERTIES)
        last = add_later_filters(
            simple.CudaDiffusion(simple.Wavelet(), Model="ITK Gradient", Iterations=3)
        )
        script = smtrace.stop_trace()
        expected = values_of(output_of(last), "RTData").copy()
        self.tearDown()
        exec(script, {})
        self.assert_same(values_of(output_of(simple.FindSource("last")), "RTData"), expected)


support.main()
