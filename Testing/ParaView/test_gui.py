"""The GUI on a virtual display: Manage Plugins loads a moved copy, one click denoises a scan, a
button compares, and widgets set a diffusion. A transient's fields show where they apply."""

import re
import shutil
from pathlib import Path

import numpy as np
import paraview
import support
from paraview import simple
from reference import diffuse

HERE = Path(__file__).resolve().parent
SAVE_RESULT = """
import numpy
from vtkmodules.util.numpy_support import vtk_to_numpy
smooth = FindSource("CudaDiffusion1")
smooth.UpdatePipeline()
assert smooth.BlockSize == 128
scalars = smooth.GetClientSideObject().GetOutputDataObject(0).GetPointData().GetScalars()
numpy.save("again.npy", vtk_to_numpy(scalars))
"""
CANCEL = """
import os, subprocess
from paraview.simple import *
LoadPlugin({plugin!r}, ns=globals())
smooth, reports = CudaDiffusion(Wavelet(), Model="Perona-Malik"), open("reports.txt", "w")
for keys, iterations in (("keydown ctrl+shift", 20), ("keydown alt", 10**7), ("keyup alt", 2000)):
    subprocess.run(["xdotool", *keys.split()], check=True)
    smooth.Iterations = iterations
    smooth.UpdatePipeline()
    print(smooth.Report, file=reports, flush=True)
os._exit(0)
"""


class Gui(support.Case):
    def test_the_widgets_set_the_filters_and_their_trace_and_state_give_the_same(self):
        folder = self.scratch()
        clean, noisy = support.noisy_scan()
        source = support.source_of(support.make_image(noisy, support.SCAN_SPACING))
        simple.SaveData(str(folder / "noisy.vti"), source, DataMode="Binary")
        plugin = shutil.copytree(Path(support.PLUGIN).parent, folder / "moved")
        plugin /= Path(support.PLUGIN).name

        def on_display(*command, **variables):
            self.execute([support.ROOT / "Tools/with-display", *command], cwd=folder, **variables)

        events = (HERE / "gui_events.xml").read_text().replace("PLUGIN", plugin.name)
        if paraview.__version__.startswith("5.13"):
            events = events.replace("/pqFileDialog", "/1pqFileDialog0")  # it has no name there
        # Debian 13's help browser is empty, and a Python plugin cannot bring a page.
        if paraview.__version__.startswith("5.13") or plugin.suffix == ".py":
            events = re.sub(".*pqHelpWindow.*", "", events)
        (folder / "events.xml").write_text(events)
        scripts = [f"--script={HERE / 'gui_witness.py'}", f"--test-script={folder / 'events.xml'}"]
        limit = ["timeout", "300"]  # after a failed event, an open dialog keeps it from exiting
        on_display(*limit, "paraview", "--dr", *scripts, "--exit", PARAVIEW_DATA_ROOT=str(folder))
        denoised = np.load(folder / "CudaDenoise1.npy").reshape(clean.shape)
        self.assertLess(support.error_of(denoised, clean), support.SIGMA * 0.6)
        self.assertIn("Noise: ", (folder / "CudaDenoise1.txt").read_text())
        shown = (folder / "shown.txt").read_text()
        self.assertRegex(shown, r"CudaDenoise1 Slice\n(noisy.vti Slice\n)+CudaDenoise1 Slice")
        expected = diffuse(
            denoised, support.SCAN_SPACING, iterations=25, diffusivity=1.5, time_step=0.3
        )
        result = np.load(folder / "CudaDiffusion1.npy")
        self.assert_near(result, expected.ravel())
        self.assertIn("Diffusion time: 7.5", (folder / "CudaDiffusion1.txt").read_text())

        reload = "from paraview.simple import *\nLoadState('state.pvsm')\n"
        for script in ((folder / "trace.py").read_text(), reload):
            (folder / "again.py").write_text(script + SAVE_RESULT)
            on_display("pvpython", "--dr", "again.py", PV_PLUGIN_PATH=str(plugin.parent))
            self.assert_same(np.load(folder / "again.npy"), result)
            (folder / "again.npy").unlink()

    def test_holding_three_modifiers_cancels_one_run(self):
        folder = self.scratch()
        (folder / "run.py").write_text(CANCEL.format(plugin=support.PLUGIN))
        gui = ["timeout", "200", "paraview", "--dr", "--script=run.py"]
        self.execute([support.ROOT / "Tools/with-display", *gui], cwd=folder)
        reports = (folder / "reports.txt").read_text()
        self.assertRegex(reports, "(?s)Steps: 20 .*was cancelled.*Steps: 2000 ")


support.main()
