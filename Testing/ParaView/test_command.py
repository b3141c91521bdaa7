"""The cuda-diffuse that CMake builds: its safe writing, and ParaView's view of its files."""

import itertools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import support
from paraview import simple
from reference import diffuse
from support import make_image, noise, output_of, values_of

COMMAND = support.BUILD / "bin/cuda-diffuse"


def read(file, reader=simple.OpenDataFile):
    image = output_of(reader(str(file)))
    return values_of(image, image.GetPointData().GetArrayName(0))


def png_reader(name):
    return simple.PNGSeriesReader(FileNames=[name])


class Command(support.Case):
    def setUp(self):
        self.folder = self.scratch()

    def run_it(self, *arguments, fails=False):
        return self.execute([COMMAND, *arguments], cwd=self.folder, fails=fails)

    def write(self, name, seed=1):
        """Returns the active array, "u". The other, "v", is twice that."""
        values = noise((4, 5, 6), seed=seed)
        image = make_image(values)
        support.add_array(image, "v", 2 * values)
        source = support.source_of(image)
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
        self.assertNotRegex(text, "[%\r]")  # as progress would have
        self.assertEqual(text.count("Warning"), 1)
        self.assertIn("does not keep the other arrays (v)", text)
        (self.folder / "out µ.MHD").rename(self.folder / "out.mhd")
        expected = diffuse(values, model="Perona-Malik", iterations=4, axis_weights=(1, 1, 0))
        self.assert_near(read(self.folder / "out.mhd"), expected, 1e-3)

    def test_no_data_values(self):
        values = self.write("in.vti")
        markers = ["-1e20", repr(float(values[1, 2, 3])), "--no-data-values", "-9999"]
        self.run_it("in.vti", "-o", "out.vti", "--no-data-values", *markers)
        expected = diffuse(values, mask=values != values[1, 2, 3])
        self.assert_near(read(self.folder / "out.vti"), expected)

    def test_a_picture_stays_upright_through_each_format_and_any_name(self):
        (self.folder / "%s%n{}").mkdir()  # some writers would take it for a format string
        options = ["--iterations", "0", "--output-type", "same-as-input", "--overwrite"]
        for endings in (["tif", "png"], ["tif", "tiff", "png", "mhd", "png"]):
            files = [self.folder / f"%s%n{{}}/%s%n{{}}.{ending}" for ending in endings]
            for source, target in itertools.pairwise([support.CELL, *files]):
                self.run_it(source, "-o", target, *options)
            self.assert_same(read(files[-1], png_reader), read(support.CELL, png_reader))

    def test_a_picture(self):
        shutil.copy(support.CELL, self.folder / "CELL.PNG")
        self.run_it("CELL.PNG", "-o", "smooth.png", "--use-image-spacing", "0")
        before, after = read(support.CELL, png_reader), read(self.folder / "smooth.png", png_reader)
        self.assertLess(np.abs(after - diffuse(before)).max(), 0.501)

    def test_a_time_series(self):
        steps = [self.write(f"step{i}.vti", seed=i) for i in range(3)]
        self.run_it("step0.vti", "step1.vti", "step2.vti", "-o", "smooth.vti", "--scalars", "u")
        for i, values in enumerate(steps):
            self.assert_near(read(self.folder / f"smooth_{i}.vti"), diffuse(values))

    def test_tiffs_with_several_pages_are_a_time_series(self):
        steps = [self.write(f"step{i}.vti", seed=i) for i in range(2)]
        self.run_it("step0.vti", "step1.vti", "-o", "pages.tif", "--iterations", "0")
        self.run_it("pages_0.tif", "pages_1.tif", "-o", "smooth.vti")
        for i, values in enumerate(steps):
            self.assert_near(read(self.folder / f"smooth_{i}.vti"), diffuse(values))

    def test_a_format_of_one_array_gets_the_diffused_one(self):
        values = self.write("in.vti")
        for name in ("stack.TIF", "header.mhd"):
            self.run_it("in.vti", "-o", name, "--scalars", "v")
            self.run_it(name, "-o", f"{name}.vti", "--iterations", "0")
            self.assert_near(read(self.folder / f"{name}.vti"), diffuse(2 * values))

    def test_a_format_with_a_folder_is_overwritten(self):
        values = self.write("in.vti")
        self.run_it("in.vti", "-o", "out.pvd", "--iterations", "0")
        self.run_it("in.vti", "-o", "out.pvd", "--overwrite")
        self.assert_near(read(self.folder / "out.pvd"), diffuse(values))

    def test_a_signal_stops_it_and_leaves_nothing(self):
        command = [COMMAND, support.SCAN, "-o", "out.vti", "--iterations", "10000000"]
        command += ["--method", "steps"]
        for stop in (signal.SIGINT, signal.SIGTERM):
            screen, terminal = os.openpty()
            self.addCleanup(os.close, screen)
            options = {"cwd": self.folder, "env": support.ENVIRONMENT, "stderr": terminal}
            with subprocess.Popen(command, **options) as process:
                self.addCleanup(process.kill)
                os.close(terminal)
                while os.read(screen, 1) != b"%":  # of the progress bar; it fails at the end
                    pass
                process.send_signal(stop)
            self.assertEqual(process.returncode, -stop)
            self.assertEqual(self.files(), {})

    def test_a_write_that_is_cut_short_leaves_nothing(self):
        limited = ["env", "--ignore-signal=XFSZ", "prlimit", "--fsize=1000000"]
        for name in ("out.mhd", "out.csv", "out.vti"):
            command = [*limited, COMMAND, support.SCAN, "-o", name]
            text = self.execute(command, cwd=self.folder, fails=True)
            self.assertRegex(text, "cuda-diffuse: (Writing|.*File too large)")
            self.assertEqual(self.files(), {})

    def test_a_failure_changes_no_file(self):
        self.write("in.vti")
        self.write("old.vti", seed=2)
        (self.folder / "link.vti").symlink_to("in.vti")
        Path(self.folder / "cut.vti").write_bytes(self.files()["in.vti"][:600])
        simple.SaveData(str(self.folder / "mesh.ply"), simple.Sphere())
        simple.SaveData(str(self.folder / "in.mhd"), simple.Wavelet())
        (self.folder / "header.mhd").write_bytes(self.files()["in.mhd"])
        (self.folder / "in.pvd").write_text(
            '<VTKFile type="Collection"><Collection><DataSet file="in.vti"/></Collection></VTKFile>'
        )
        shutil.copy(self.folder / "in.vti", self.folder / "values.raw")
        before = self.files()
        for arguments, cause in [
            (["in.vti", "-o", "link.vti", "--overwrite"], "is an input"),
            (["in.pvd", "-o", "in.vti", "--overwrite"], "is an input"),
            (["header.mhd", "-o", "in.mhd", "--overwrite"], "raw is an input"),
            (["values.raw", "-o", "out.vti"], "do not tell their size"),
            (["in.vti", "-o", "old.vti"], "--overwrite"),
            (["in.vti", "-o", "old.vti", "--overwrite", "--mask-array", "w"], "not in the input"),
            (["in.vti", "cut.vti", "-o", "out.vti"], "Error parsing"),
            (["in.vti", "-o", "out.nonsense"], "cannot write"),
            (["in.vti", "-o", "out.nonsense"], ".vti .vtk"),
            (["in.vti", "-o", "out.png"], "only one slice"),
            ([support.CELL, "-o", "out.png", "--output-type", "float"], "cannot hold float32"),
            ([".", "-o", "out.vti"], "DICOM"),
            (["in.vti", "-o", "absent/out.vti"], "No such file"),
            (["absent.vti", "-o", "out.vti"], "no such file"),
            (["mesh.ply", "-o", "out.vti"], "image"),
        ]:
            with self.subTest(arguments):
                self.assertIn(cause, self.run_it(*arguments, fails=True))
                self.assertEqual(self.files(), before)


support.main()
