"""cuda-diffuse on volumes that it takes a block at a time."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import unittest
from pathlib import Path
from unittest import mock

import cudadiffusion as cd
import h5py
import numpy as np
import zarr
from command_case import Files
from common import noise, noisy_step
from cudadiffusion import _abi
from cudadiffusion.command.memory import real_bytes
from cudadiffusion.command.progress import progress_bar

LIMIT = "--memory-limit", "6"  # which leaves the smallest blocks, of 32,768 samples
SHAPE = 28, 52, 56
# In a process of its own, which prints its peak in MiB.
MEASURED = """import atexit, re, runpy
status = lambda: open("/proc/self/status").read()
atexit.register(lambda: print(int(re.search(r"VmHWM:\\s*(\\d+)", status())[1]) >> 10))
runpy.run_module("cudadiffusion.command", run_name="__main__")"""
FEW_THREADS = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}


def write_zarr(values, chunks):
    zarr.create_array("in.zarr", data=values, chunks=chunks, zarr_format=2)


def read_rest(screen):
    shown = b""
    with contextlib.suppress(OSError):  # which is a terminal's end
        while more := os.read(screen, 1000):
            shown += more
    return shown


class Blocks(Files):
    def in_blocks(self, source, target, *options):
        self.assertNotRegex(self.call(source, "-o", target, *LIMIT, *options), "Memory:|Warning")
        self.assertEqual({*map(str, Path().iterdir())} - {"mask.npy"}, {source, target})

    def test_planes_of_several_times_with_a_mask_from_a_file(self):
        values, mask = noise((2, *SHAPE), "u2"), noise(SHAPE, seed=2) > 10
        write_zarr(values, (1, 1, 52, 56)), np.save("mask.npy", mask)
        options = "--model perona-malik --iterations 3 --mask-array mask.npy"
        self.in_blocks("in.zarr", "out.zarr", *options.split())
        wanted = [cd.diffuse(its, model="perona-malik", iterations=3, mask=mask) for its in values]
        self.assert_near(zarr.open("out.zarr"), np.stack(wanted))

    def test_a_dataset_is_denoised_as_if_whole(self):
        values = noisy_step((12, 64, 150))[0]
        with h5py.File("in.h5", "w") as file:
            file["u"] = values
        self.in_blocks("in.h5", "out.h5", "--denoise")
        with h5py.File("out.h5") as file:
            self.assert_near(file["u"], cd.denoise(values))

    def test_a_new_pyramid_of_channels(self):
        values = noise((2, 1, 120, 520))
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("u", data=values[None], chunks=(1, 1, 1, 50, 50))
        self.in_blocks("in.h5", "out.zarr", "--gaussian-width", "1")
        wanted = cd.diffuse(values[:, 0], gaussian_width=1, channel_axis=0)
        self.assert_near(zarr.open("out.zarr/0"), wanted)
        self.assert_near(zarr.open("out.zarr/1"), wanted.reshape(2, 60, 2, 260, 2).mean((2, 4)))

    def test_what_cannot_be_done_in_blocks_is_done_whole(self):
        write_zarr(noise(SHAPE), (16, 16, 16))
        self.convert("in.zarr", "out.zarr", *LIMIT, "--model", "itk-gradient", says="not cover")
        self.assert_near(zarr.open("out.zarr"), cd.diffuse(noise(SHAPE), model="itk-gradient"))

    def test_or_else_it_is_refused(self):
        zarr.create_array(
            "in.zarr", shape=(8192,) * 3, chunks=(256,) * 3, dtype="f4", zarr_format=2
        )
        cause = "ITK model cannot be done chunk by chunk.* need 4194304 MiB"
        self.assert_refused(cause, "in.zarr", "--model", "itk-gradient", to="out.zarr")

    def test_a_chunk_that_is_cut_off_is_refused(self):
        write_zarr(noise(SHAPE), (16, 16, 16))
        os.truncate("in.zarr/1.3.3", 100)
        self.assert_refused("in.zarr: ", "in.zarr", *LIMIT, to="out.zarr")

    def test_labels_name_the_option_that_allows_blocks(self):
        write_zarr(noise(SHAPE, "u1", high=2), (16, 16, 16))
        self.convert("in.zarr", "out.zarr", *LIMIT, "--smooth-labels", says="--keep-volumes 0")
        zarr.create_array("big.zarr", shape=(8192,) * 3, chunks=(256,) * 3, dtype="u2")
        self.assert_refused("--keep-volumes 0", "big.zarr", "--smooth-labels", to="a.zarr")

    def test_the_budget_counts_the_reals_that_the_core_uses(self):
        for kind in ("u1", "i2", "i4", "u4", "i8", "f2", "f4", "f8"):
            values = noise(dtype=kind)
            self.assertEqual(real_bytes(values), cd.diffuse(values).itemsize, kind)


class Process(Files):
    def test_the_memory_stays_within_a_limit_or_a_cap_of_the_process(self):
        """Whole, the volume, its result and two working copies would take 320 MiB."""
        stored = zarr.create_array("in.zarr", shape=(128, 256, 320), chunks=(64,) * 3, dtype="f8")
        stored[63, 127, 127] = 1
        command = [sys.executable, "-c", MEASURED, "in.zarr", "-o", "out.zarr", "--overwrite"]
        command += ["--iterations", "1", "--backend", "cpu"]
        for limited in ([*command, "--memory-limit", "256"], ["prlimit", "-d268435456", *command]):
            done = subprocess.run(limited, capture_output=True, text=True, env=FEW_THREADS)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertLess(int(done.stdout), 256)
            near = np.s_[60:68, 124:132, 124:132]
            self.assert_near(zarr.open("out.zarr")[near], cd.diffuse(stored[near], iterations=1))

    def test_a_write_that_is_cut_short_leaves_nothing(self):
        np.save("in.npy", noise(SHAPE))
        command = ["prlimit", "--fsize=50000", sys.executable, "-m", "cudadiffusion.command"]
        for name in ("out.h5", "out.zarr"):
            done = subprocess.run([*command, "in.npy", "-o", name], capture_output=True, text=True)
            self.assertRegex(done.stderr, r"\Acuda-diffuse: Writing.*File too large.*\n\Z")
            self.assertEqual((done.returncode, [*Path().iterdir()]), (1, [Path("in.npy")]))

    def test_a_terminal_shows_a_bar_and_a_stop_leaves_nothing(self):
        zarr.create_array("in.zarr", shape=(512,) * 3, chunks=(64,) * 3, dtype="f4")
        command = [sys.executable, "-m", "cudadiffusion.command", "in.zarr", "-o", "out.zarr"]
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        with subprocess.Popen([*command, "--memory-limit", "256"], stderr=terminal) as process:
            os.close(terminal)
            shown = os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
        shown += read_rest(screen)
        self.assertRegex(shown, rb"\A(\r\x1b\[K\[[# ]+\] +\d+% \d+ min \d+ s left)+\r\x1b\[K\Z")
        self.assertEqual((process.returncode, [*Path().iterdir()]), (-2, [Path("in.zarr")]))

    def test_a_bar_that_starts_anew_names_its_pass(self):
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        self.enterContext(mock.patch("os.dup", return_value=terminal))
        self.enterContext(mock.patch.object(_abi.library, "cdiff_time_left", return_value=b"soon"))
        with progress_bar([]) as progress:
            for share in (0.5, 1, 0.1, 0.2):
                progress(share)
        shown = read_rest(screen)
        self.assertEqual(re.findall(rb"K([\w ]*)\[", shown), [b"", b"", b"Pass 2 ", b"Pass 2 "])


unittest.main()
