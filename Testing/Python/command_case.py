"""Runs cuda-diffuse in a scratch folder. CUDADIFFUSION_COMMAND may name another copy of it."""

import atexit
import contextlib
import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import common
import netCDF4
import nibabel
import numpy as np
import SimpleITK

COMMAND = os.environ.get("CUDADIFFUSION_COMMAND")
SERVER = Path(__file__).resolve().with_name("command_server.py")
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


@functools.cache
def server():
    """In the Python that the command's first line names, if it is a script."""
    command = [sys.executable, SERVER]
    if COMMAND:
        command = [*Path(COMMAND).read_text().splitlines()[0][2:].split(), SERVER, COMMAND]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen(command, cwd=SERVER.parent, **pipes)
    atexit.register(process.communicate)
    process.stdout.readline()  # the version
    return process


def run_command(*arguments):
    with tempfile.NamedTemporaryFile("r") as out, tempfile.NamedTemporaryFile("r") as errors:
        request = [Path.cwd(), arguments, [out.name, errors.name]]
        print(json.dumps(request, default=os.fspath), file=server().stdin, flush=True)
        status = int(server().stdout.readline())
        return subprocess.CompletedProcess(arguments, status, out.read(), errors.read())


class Files(common.Case):
    def setUp(self):
        self.enterContext(contextlib.chdir(self.scratch()))

    def run_it(self, *arguments, status=0):
        done = run_command(*arguments)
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
