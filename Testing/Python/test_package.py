"""The package as a whole: its names, its examples, its plugin folder, and what pip installed."""

import ctypes
import doctest
import inspect
import itertools
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import common
import cudadiffusion as cd
from cudadiffusion import _abi, _core, _functions
from cudadiffusion._properties import FILTERS
from cudadiffusion._vtk import filters

WITHOUT_BUILD = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


class Names(common.Case):
    def test_the_cores_settings_are_the_properties_with_the_same_defaults(self):
        core, values = _abi.library, (ctypes.c_double * 128)()
        names = itertools.takewhile(bool, map(core.cdiff_setting_name, itertools.count()))
        names = {name.decode() for name in names}
        properties = [item for each in FILTERS for item in each.properties.values()]
        for each in FILTERS:
            settings = _core.Context().make_settings({"Filter": [each.number]})
            for item in (item for item in each.properties.values() if item.name in names):
                count = core.cdiff_get(ctypes.byref(settings), item.name.encode(), values)
                self.assertEqual(tuple(values[:count]), item.default, item.name)
        self.assertEqual(
            {item.name for item in properties if item.kind is not str} ^ names,
            {
                "Filter",
                "Precision",
                "Threads",
                "FirstFrame",
                "LastFrame",
                "UseImageSpacing",
                "Animate",
                "Time",
            },
        )

    def test_the_structs_lie_as_the_c_compiler_lays_them(self):
        source = "#include <cuda_diffusion.h>\n"
        structs = [v for v in vars(_abi).values() if hasattr(v, "_fields_") and v is not _abi.Sized]
        self.assertIn(_abi.Settings, structs)
        for struct in structs:
            name = f"cdiff_{struct.__name__.lower()}"
            facts = {f"sizeof({name})": ctypes.sizeof(struct)}
            for field, _ in struct._fields_:
                facts[f"offsetof({name}, {field.rstrip('_')})"] = getattr(struct, field).offset
            source += "".join(f'_Static_assert({a} == {b}, "{a}");\n' for a, b in facts.items())
        command = ["cc", "-fsyntax-only", "-I", common.ROOT / "CudaCore/include", "-xc", "-"]
        subprocess.run(command, input=source, text=True, check=True)

    def test_the_keywords_are_the_properties_with_the_same_defaults(self):
        functions = cd.diffuse, cd.denoise, cd.steady_state, cd.tortuosity, cd.fill_holes
        for function, which in zip(
            (*functions, cd.transient, cd.smooth_labels), FILTERS, strict=True
        ):
            keywords = inspect.signature(function).parameters
            for item in (item for item in which.properties.values() if "python" in item.places):
                keyword = item.argument
                default = keywords[keyword].default
                default = item.number_of(default) if item.choices and default else default
                default = default if isinstance(default, tuple) else [default]
                self.assertEqual({*item.default}, {*default} - {None}, keyword)
            for keyword in keywords:
                self.assertRegex(function.__doc__, rf"\n *(\w+, )*{keyword}(, \w+)*\n")


class Examples(common.Case):
    def test_those_in_docstrings(self):
        for module in (cd, _core, _functions, filters):
            failed, tried = doctest.testmod(module)
            self.assertEqual((failed, tried > 0), (0, True), module)

    def test_those_in_the_manual(self):
        """Each page's run as one script, and check themselves."""
        scripts = []
        for page in (common.ROOT / "README.md", *(common.ROOT / "docs").glob("*.md")):
            blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)
            scripts.append("".join(block for block in blocks if "paraview" not in block))
        self.assertGreater(len(list(filter(None, scripts))), 1)
        for script in filter(None, scripts):
            self.python("-W", "error::UserWarning", "-c", script, cwd=common.ROOT)


class Installed(common.Case):
    def test_it_imports_nothing_but_numpy(self):
        script = (
            "import sys; old = {*sys.modules}; import cudadiffusion as cd; cd.diffuse([1, 2])\n"
        )
        script += "new = {name.partition('.')[0] for name in {*sys.modules} - old}\n"
        script += "print(sorted(n for n in new - sys.stdlib_module_names if n[0] != '_'))"
        found = self.python("-c", script, env=WITHOUT_BUILD, cwd=self.scratch())
        self.assertEqual(found.replace("'cython_runtime', ", ""), "['cudadiffusion', 'numpy']\n")

    def test_the_command(self):
        folder, command = self.scratch(), Path(sys.executable).with_name("cuda-diffuse")
        arguments = [command, common.ROOT / "Data/t1_head.vti", "-o", folder / "head.nii.gz"]
        subprocess.run(arguments, env=WITHOUT_BUILD, check=True, capture_output=True)
        self.assertEqual(os.listdir(folder), ["head.nii.gz"])  # noqa: PTH208

    def test_the_plugin_folder_is_whole_and_replaces_only_itself(self):
        folder = self.scratch()
        for _ in range(2):
            self.python("-m", "cudadiffusion.plugin", folder / "first")
        moved = shutil.move(folder / "first", folder / "moved µ")
        script = "import cudadiffusion as cd; print(cd.__file__, cd.diffuse([1, 1]))"
        self.assertIn(f"{moved}/", self.python("-c", script, cwd=moved, env=WITHOUT_BUILD))
        text = self.python("-m", "cudadiffusion.plugin", ".", cwd=moved, status=1)
        self.assertIn("runs from", text)
        (moved / "CudaDiffusion.py").unlink()
        self.assertIn("not a plugin's", self.python("-m", "cudadiffusion.plugin", moved, status=1))


unittest.main()
