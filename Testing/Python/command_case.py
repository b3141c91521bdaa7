"""Runs cuda-diffuse in a scratch folder. CUDADIFFUSION_COMMAND may name another copy of it."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import common
import netCDF4
import nibabel
import numpy as np
import SimpleITK

COMMAND = os.environ.get("CUDADIFFUSION_COMMAND")
COMMAND = [COMMAND] if COMMAND else [sys.executable, "-m", "cudadiffusion.command"]
SPACING, ORIGIN = (0.5, 0.8, 2), (-30, 12, 7)
TURNED = nibabel.eulerangles.euler2mat(0.3, 0.1, -0.2)


def write_itk(name, values, direction=None, **options):
    image = SimpleITK.GetImageFromArray(values, isVector=values.ndim > 3)
    image.SetSpacing(SPACING), image.SetOrigin(ORIGIN)
    image.SetDirection((np.eye(3) if direction is None else direction).ravel())
    SimpleITK.WriteImage(image, name, **options)


def write_netcdf(name, values, axes, model="NETCDF4", fill=None, **attributes):
    """`axes` gives each dimension's units and coordinates."""
    with netCDF4.Dataset(name, "w", format=model) as file:
        file.title = "sea"
        for axis, (units, places) in axes.items():
            file.createDimension(axis, len(places))
            file.createVariable(axis, "f4", axis).units = units
            file[axis][:] = places
        file.createVariable("sst", values.dtype, [*axes], fill_value=fill)[:] = values
        file["sst"].setncatts(attributes)


def write_nrrd(name, values, *lines, encoding="raw", pack=bytes):
    kind = {"float32": "float"}.get(values.dtype.name, values.dtype.name)
    fields = ["NRRD0005", f"type: {kind}", "endian: little", f"encoding: {encoding}"]
    fields += [f"dimension: {values.ndim}", f"sizes: {' '.join(map(str, values.shape[::-1]))}"]
    header = "\n".join([*fields, *lines, "\n"]).encode("latin-1")
    Path(name).write_bytes(header + pack(values.tobytes()))


def read_itk(name):
    return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(name))


class Files(common.Case):
    def setUp(self):
        self.enterContext(contextlib.chdir(self.scratch()))

    def run_it(self, *arguments, status=0):
        command = [*COMMAND, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def call(self, *arguments, status=0):
        done = self.run_it(*arguments, status=status)
        return done.stdout + done.stderr

    def convert(self, source, target, *options, says=None):
        text = self.call(source, "-o", target, "--overwrite", *options)
        (self.assertRegex if says else self.assertNotRegex)(text, f"Warning.*{says or ''}")

    def assert_refused(self, cause, *inputs, to="out.mha"):
        before = set(Path().rglob("*"))
        self.assertRegex(
            self.call(*inputs, "-o", to, status=1), rf"\Acuda-diffuse: .*{cause}.*\n\Z"
        )
        self.assertEqual(set(Path().rglob("*")), before)

    def assert_placed(self, name, direction=None, spacing=SPACING, origin=ORIGIN):
        image, direction = SimpleITK.ReadImage(name), np.eye(3) if direction is None else direction
        found = *image.GetSpacing(), *image.GetOrigin(), *image.GetDirection()
        np.testing.assert_allclose(found, [*spacing, *origin, *direction.ravel()], 1e-5, 1e-6)
