"""The generator: what is committed is current, and an addition reaches every output."""

import shutil
import subprocess
import unittest

import common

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


class Generator(common.Case):
    def test_the_generated_files_are_current(self):
        self.python("-B", common.ROOT / "Schema/generate", "--check")

    def test_a_setting_a_table_and_an_array_reach_every_output(self):
        root = self.scratch()
        for folder in ("Schema", "CudaCore", "Filters", "Python", "XML", "docs"):
            shutil.copytree(common.ROOT / folder, root / folder)
        shutil.copy(common.ROOT / ".gitattributes", root)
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
