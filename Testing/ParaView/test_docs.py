"""The examples that the documentation shows."""

import re

import support
from paraview import simple

PAGES = [support.ROOT / "README.md", *sorted((support.ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


class Docs(support.Case):
    def setUp(self):
        self.checkout = self.scratch()
        (self.checkout / "Data").symlink_to(support.ROOT / "Data")
        (self.checkout / "build").symlink_to(support.BUILD)

    def test_the_python_examples_run(self):
        """A page's examples for pvpython run as one script."""
        scripts = ["".join(b for b in blocks(page, "python") if "paraview" in b) for page in PAGES]
        self.assertGreater(len(list(filter(None, scripts))), 0)
        for script in filter(None, scripts):
            (self.checkout / "example.py").write_text(script + "print(smooth.Report)")
            text = self.execute(["pvpython", "--dr", "example.py"], cwd=self.checkout)
            self.assertIn("Steps: ", text)
            self.assertNotRegex(text, "ERR|WARN")

    def test_the_commands_run(self):
        lines = [
            line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()
        ]
        commands = [line for line in lines if line.startswith("build/bin/cuda-diffuse Data")]
        self.assertTrue(commands)
        for command in commands:
            self.assertIn("Steps: ", self.execute(["sh", "-c", command], cwd=self.checkout))

    def test_the_c_example_is_the_tested_file(self):
        shown = [block for page in PAGES for block in blocks(page, "c")]
        self.assertEqual(shown, [(support.ROOT / "docs/examples/impulse.c").read_text()])

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")

    def test_every_property_is_described(self):
        text = (support.ROOT / "docs/properties.md").read_text()
        for name in set(simple.CudaDiffusion(Input=simple.Wavelet()).ListProperties()) - {"Input"}:
            self.assertIn(f"`{name}`", text)


support.main()
