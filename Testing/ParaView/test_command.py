"""cuda-diffuse, as a shell runs it."""

import shutil
from pathlib import Path

import numpy as np
import support
from paraview import simple
from reference import diffuse
from support import make_image, noise, output_of, values_of


def read(file, reader=simple.OpenDataFile):
    image = output_of(reader(str(file)))
    return values_of(image, image.GetPointData().GetArrayName(0))


class Command(support.Case):
    def setUp(self):
        self.folder = self.scratch()

    def run_it(self, *arguments, fails=False):
        command = [support.BUILD / "bin/cuda-diffuse", *arguments]
        return self.execute(command, cwd=self.folder, fails=fails)

    def write(self, name, seed=1):
        values = noise((4, 5, 6), seed=seed)
        source = support.source_of(make_image(values))
        simple.SaveData(str(self.folder / "draft.vti"), source, DataMode="Binary")
        (self.folder / "draft.vti").rename(self.folder / name)
        return values

    def files(self):
        return {file.name: file.read_bytes() for file in self.folder.iterdir()}

    def test_help_lists_the_properties(self):
        text = self.run_it("--help")
        for words in ("--time-step", "perona-malik", "--memory-limit", "stability limit"):
            self.assertIn(words, " ".join(text.split()))

    def test_a_file_with_any_name(self):
        values = self.write("my 100% Scan.VTI")
        options = ["--model", "Perona-Malik", "--iterations", "4", "--axis-weights", "1", "1", "0"]
        text = self.run_it("my 100% Scan.VTI", "-o", "out µ.MHD", *options)
        self.assertIn("100%", text)
        (self.folder / "out µ.MHD").rename(self.folder / "out.mhd")
        expected = diffuse(values, model="Perona-Malik", iterations=4, axis_weights=(1, 1, 0))
        self.assert_near(read(self.folder / "out.mhd"), expected, 1e-3)

    def test_a_picture(self):
        shutil.copy(support.CELL, self.folder / "CELL.PNG")
        self.run_it("CELL.PNG", "-o", "smooth.png", "--use-image-spacing", "0")
        before, after = (
            read(file, lambda name: simple.PNGSeriesReader(FileNames=[name]))
            for file in (support.CELL, self.folder / "smooth.png")
        )
        self.assertLess(np.abs(after - diffuse(before)).max(), 0.501)

    def test_a_time_series(self):
        steps = [self.write(f"step{i}.vti", seed=i) for i in range(3)]
        self.run_it("step0.vti", "step1.vti", "step2.vti", "-o", "smooth.vti", "--scalars", "u")
        for i, values in enumerate(steps):
            self.assert_near(read(self.folder / f"smooth_{i}.vti"), diffuse(values))

    def test_a_failure_changes_no_file(self):
        self.write("in.vti")
        self.write("old.vti", seed=2)
        (self.folder / "link.vti").symlink_to("in.vti")
        Path(self.folder / "cut.vti").write_bytes(self.files()["in.vti"][:600])
        simple.SaveData(str(self.folder / "mesh.ply"), simple.Sphere())
        before = self.files()
        for arguments, cause in [
            (["in.vti", "-o", "link.vti", "--overwrite"], "is an input"),
            (["in.vti", "-o", "old.vti"], "--overwrite"),
            (
                ["in.vti", "-o", "old.vti", "--overwrite", "--diffusivity", "-1"],
                "Diffusivity is -1",
            ),
            (["in.vti", "cut.vti", "-o", "out.vti"], "Error parsing"),
            (["in.vti", "-o", "out.nonsense"], "cannot write"),
            (["in.vti", "-o", "out.png"], "Writing out.png"),
            (["in.vti", "-o", "absent/out.vti"], "No such file"),
            (["absent.vti", "-o", "out.vti"], "no such file"),
            (["mesh.ply", "-o", "out.vti"], "image"),
        ]:
            with self.subTest(arguments):
                self.assertIn(cause, self.run_it(*arguments, fails=True))
                self.assertEqual(self.files(), before)


support.main()
