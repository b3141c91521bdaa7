"""The generator: what is committed is current, and an addition reaches every output."""

import shutil
import subprocess
import unittest

import common
from cudadiffusion import _abi

ADDITIONS = """
[TrialRate]
kind = "real"
default = 3
doc = "A rate, which `TrialArray` multiplies."

[TrialTerms]
kind = "table"
row = "TrialTerm"
columns = ["Time", "Factor"]
rows = "CDIFF_MAX_PHASES"
doc = "Rows."

[TrialArray]
kind = "array"
index = {index}
doc = "An array."
"""
FILTER = """
name = "CudaTrial"
number = {number}
extends = "algorithm"
summary = "A filter."
panel = {{}}
python = {{ function = "trial", image = "Any.", example = "" }}
"""


class Generator(common.Case):
    def test_the_generated_files_are_current(self):
        self.python("-B", common.ROOT / "Schema/generate", "--check")

    def copy_of_the_project(self):
        root = self.scratch()
        for folder in ("Schema", "CudaCore", "Filters", "Python", "XML", "docs"):
            shutil.copytree(common.ROOT / folder, root / folder)
        shutil.copy(common.ROOT / ".gitattributes", root)
        return root

    def test_a_filter_reaches_the_package_and_its_vtk_classes(self):
        root = self.copy_of_the_project()
        number = len(list(root.glob("Schema/*.toml")))
        (root / "Schema/trial.toml").write_text(FILTER.format(number=number))
        with (root / "docs/properties.md").open("a") as manual:
            manual.write("Generated from Schema/: trial\nEnd of generated\n")
        self.python("Schema/generate", cwd=root)
        shutil.copy(_abi.library._name, root / "Python/cudadiffusion")
        script = "from cudadiffusion import *; from cudadiffusion import vtkImageCudaTrial\n"
        script += "print(trial.__name__, vtkImageCudaTrial().GetMemoryLimit())"
        self.assertEqual(self.python("-c", script, cwd=root / "Python"), "trial 0\n")
        self.assertIn('label="Cuda Trial"', (root / "XML/CudaDiffusion.xml").read_text())

    def test_a_setting_a_table_and_an_array_reach_every_output(self):
        root = self.copy_of_the_project()
        arrays = (root / "CudaCore/generated/arrays.def").read_text().count("\nCD_ARRAY")
        file = root / "Schema/steady_state.toml"
        file.write_text(file.read_text() + ADDITIONS.format(index=arrays + 1))
        self.assertIn("to a group", self.python("Schema/generate", cwd=root, status=1))
        group = '[panel]\nTrial = ["TrialRate", "TrialTerms", "TrialArray"]'
        file.write_text(file.read_text().replace("[panel]", group))
        self.assertIn("stale", self.python("Schema/generate", "--check", cwd=root, status=1))
        self.python("Schema/generate", cwd=root)

        for name, words in {
            "XML/CudaDiffusion.xml": ('label="Trial Rate"', "AddTrialTerm", 'name="TrialArray"'),
            "Filters/vtkImageCudaSteadyState.h": ("TrialRate = 3", "double time, double factor"),
            "Filters/vtkImageCudaAlgorithmBase.h": ("TRIAL_ARRAY",),
            "Python/cudadiffusion/_functions.py": ("trial_rate: float = 3", "`trial_array` multi"),
            "Python/cudadiffusion/_abi.py": ('"trial_term_count"', '("trial", Array)'),
            "docs/properties.md": ("| `TrialRate` | 3 |",),
        }.items():
            for word in words:
                self.assertIn(word, (root / name).read_text(), name)
        command = ["cc", "-fsyntax-only", "-D_GNU_SOURCE", "-I.", "-Iinclude"]
        sources = ["api/settings.c", "api/entries.c", "api/check.c"]
        subprocess.run(command + sources, cwd=root / "CudaCore", check=True)


unittest.main()
