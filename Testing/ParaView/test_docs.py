"""The examples that the documentation shows."""

import re
from pathlib import Path
from xml.etree import ElementTree

import support

PAGES = [support.ROOT / "README.md", *sorted((support.ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def rows_under(heading):
    """The default and the meaning of each property in a section of properties.md."""
    page = (support.ROOT / "docs/properties.md").read_text()
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (`.+) \| (.+) \| (.+) \|$", section, re.MULTILINE)
    return {name: rest for names, *rest in rows for name in re.findall(r"`(\w+)`", names)}


def default_of(element):
    """As the tables write it; empty for a text, an array or a list."""
    value = "" if element.tag == "StringVectorProperty" else element.get("default_values", "")
    if element.find("BooleanDomain") is not None:
        return ("off", "on")[int(value)]
    entry = element.find(f"*/Entry[@value='{value}']")
    return value if entry is None else f"`{entry.get('text')}`"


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

    def test_the_examples_of_transport_print_what_their_page_says(self):
        page = (support.ROOT / "docs/transport.md").read_text()
        plugin = {"PV_PLUGIN_PATH": str(Path(support.PLUGIN).parent)}
        scripts = ("heat_sink.py", "porous_sample.py")
        for script, said in zip(
            scripts, re.findall(r"^```text\n(.*?)^```", page, re.M | re.S), strict=True
        ):
            text = self.execute(
                ["pvpython", "--dr", support.ROOT / "docs/examples" / script], **plugin
            )
            self.assertIn(said, text)
            self.assertNotRegex(text, "ERR|WARN")

    def test_the_commands_run(self):
        lines = [
            line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()
        ]
        commands = [line for line in lines if line.startswith("build/bin/cuda-diffuse Data")]
        self.assertTrue(commands)
        for command in commands:
            self.assertIn("Took: ", self.execute(["sh", "-c", command], cwd=self.checkout))

    def test_the_c_example_is_the_tested_file(self):
        shown = [block for page in PAGES for block in blocks(page, "c")]
        self.assertEqual(shown, [(support.ROOT / "docs/examples/impulse.c").read_text()])

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
                target = page.parent / name if name else page
                self.assertTrue(target.exists(), f"{page.name}: {name}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                    self.assertIn(
                        anchor, [re.sub(r"[^\w ]", "", h).replace(" ", "-") for h in headings]
                    )

    def test_the_tables_of_properties_agree_with_the_xml(self):
        for proxy in ElementTree.parse(support.ROOT / "XML/CudaDiffusion.xml").iterfind("*/*"):
            own = rows_under(proxy.get("label"))
            rows = rows_under("All filters") | rows_under("Medium and boundaries")
            rows |= rows_under("Steady states and transients") | own
            declared = {p.get("name"): p for p in proxy if p.get("command")}
            for name in ("Input", "WideReport", "CompareWithInput", "TypicalRange"):
                declared.pop(name, None)
            self.assertLessEqual(set(own), set(declared))
            for name, element in declared.items():
                with self.subTest(proxy.get("name"), property=name):
                    default, meaning = rows[name]
                    if default_of(element):
                        self.assertEqual(default, default_of(element))
                    for entry in element.iter("Entry"):
                        self.assertIn(f"`{entry.get('text')}`", default + meaning)
                    self.assertEqual("⚙" in meaning, element.get("panel_visibility") == "advanced")


support.main()
