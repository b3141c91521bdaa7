"""An installed tree and a CPack archive, moved elsewhere, work with nothing of the build."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import support

USE_PLUGIN = """
from paraview.simple import *
{load}
smooth = CudaDiffusion(Input=Wavelet(), Iterations=3)
smooth.UpdatePipeline()
print(smooth.Report)
scan = OpenDataFile("out.nii.gz")
scan.UpdatePipeline()
print(scan.GetDataInformation().GetExtent())
"""
EXAMPLES = support.ROOT / "docs/examples"
C_OUTPUT = "0.000 0.250 0.500 0.250 0.000"


class Installed(support.Case):
    @classmethod
    def setUpClass(cls):
        """Both trees are made once, since each holds the large file libraries."""
        folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, folder)
        for command in (
            ["cmake", "--install", support.BUILD, "--prefix", folder / "first"],
            ["cpack", "--config", support.BUILD / "CPackConfig.cmake", "-B", folder],
        ):
            subprocess.run(command, env=support.ENVIRONMENT, check=True)
        shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder / "unpacked")
        cls.installed = (folder / "first").rename(folder / "moved here")
        cls.unpacked = next((folder / "unpacked").iterdir())

    def test_the_plugin_and_the_command(self):
        for prefix in (self.installed, self.unpacked):
            plugin = next(prefix.rglob("CudaDiffusion.so"))
            self.assertEqual(list(prefix.rglob("*.a")), [])
            for library in prefix.rglob("*.so"):
                links = self.execute(["readelf", "--dynamic", library])
                for absent in (str(support.BUILD), str(support.ROOT), "libcudart", "libQt"):
                    self.assertNotIn(absent, links)
            alone = shutil.copy(plugin, self.scratch())
            self.execute([prefix / "bin/cuda-diffuse", support.SCAN, "-o", prefix / "out.nii.gz"])
            for load, variables, end in (
                (f"LoadPlugin({alone!r}, ns=globals())", {}, "No reader found"),
                ("", {"PV_PLUGIN_PATH": str(plugin.parent)}, "0, 127, 0, 61"),
            ):
                command = ["pvpython", "--dr", "-c", USE_PLUGIN.format(load=load)]
                text = self.execute(command, cwd=prefix, fails=bool(load), **variables)
                self.assertRegex(text, f"(?s)Steps: 3.*{end}")
                self.assertNotIn("ERR", text)

    def test_a_c_program_builds_with_cmake(self):
        prefix, build = self.installed, self.scratch()
        self.execute(["cmake", "-S", EXAMPLES, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"])
        self.execute(["cmake", "--build", build])
        self.assertIn(C_OUTPUT, self.execute([build / "impulse"]))

    def test_a_c_program_builds_with_pkg_config(self):
        prefix = self.unpacked
        folder = next(prefix.rglob("pkgconfig"))
        query = ["pkg-config", "--cflags", "--libs", "cuda_diffusion"]
        flags = self.execute(query, PKG_CONFIG_PATH=str(folder)).split()
        strict = ["-std=c99", "-pedantic-errors", "-Wall", "-Werror"]
        self.execute(["cc", *strict, EXAMPLES / "impulse.c", *flags, "-o", prefix / "impulse"])
        self.assertIn(
            C_OUTPUT, self.execute([prefix / "impulse"], LD_LIBRARY_PATH=str(folder.parent))
        )

    def test_only_the_public_api_is_exported(self):
        library = next(self.installed.rglob("libcuda_diffusion.so"))
        rows = self.execute(["nm", "--dynamic", "--defined-only", library]).splitlines()
        header = (support.ROOT / "CudaCore/include/cuda_diffusion.h").read_text()
        self.assertEqual(len(rows), header.count("\nCDIFF_API "))
        for row in rows:
            self.assertIn(f" {row.split()[-1]}(", header)


support.main()
