"""What the tests of the Python package share. The reference lies with ParaView's tests."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BACKEND = os.environ.get("CUDADIFFUSION_BACKEND", "CPU")
SKIPPED = 77
TENSOR = np.array([[1, 0.3, -0.2], [0.3, 0.8, 0.1], [-0.2, 0.1, 0.6]])
sys.path.append(str(ROOT / "Testing/ParaView"))

from reference import diffuse as reference  # noqa: E402


def noise(shape=(6, 10, 14), dtype="f4", seed=1, low=0, high=100):
    return np.random.default_rng(seed).uniform(low, high, shape).astype(dtype)


def noisy_step(shape=(10, 20, 24), sigma=5, seed=1):
    """An edge across the last axis, with and without noise."""
    clean = np.broadcast_to(50 + 100 * (np.arange(shape[-1]) >= shape[-1] // 2), shape)
    return np.random.default_rng(seed).normal(clean, sigma).astype("f4"), clean


def impulse(shape=(11, 13, 15)):
    values = np.zeros(shape)
    values[tuple(size // 2 for size in shape)] = 1
    return values


def everywhere(tensor, shape=(11, 13, 15)):
    return np.broadcast_to(tensor, (*shape, *np.shape(tensor))).copy()


def six(tensor):
    return tensor[[0, 1, 2, 0, 1, 0], [0, 1, 2, 1, 2, 2]]


def expected(values, spacing=(1, 1, 1), **settings):
    """Of a line, a slice or a volume, or of each volume along the axes before it. What goes by axis
    is in the order x, y, z."""
    if values.ndim > 3:
        return np.stack([expected(volume, spacing, **settings) for volume in values])
    shape = (1, 1, *values.shape)[-3:]
    for key in settings.keys() & {"mask", "diffusivity_array"}:
        settings[key] = np.reshape(settings[key], shape)
    return reference(values.reshape(shape), spacing, **settings).reshape(values.shape)


def by_channel(values, *arguments, **settings):
    channels = np.moveaxis(values, -1, 0)
    return np.stack([expected(one, *arguments, **settings) for one in channels], -1)


def skip_all(reason):
    print(reason)
    sys.exit(1 if os.environ.get("CUDADIFFUSION_REQUIRE_GPU") else SKIPPED)


class Case(unittest.TestCase):
    def scratch(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def python(self, *arguments, status=0, **options):
        command = [sys.executable, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def assert_near(self, actual, wanted, tolerance=1e-5):
        """As a share of the largest magnitude, and within rounding for whole numbers."""
        actual = np.asarray(actual)
        self.assertEqual(actual.shape, wanted.shape)
        within = tolerance * np.nanmax(np.abs(wanted)) + 0.5 * (actual.dtype.kind in "iu")
        np.testing.assert_allclose(actual, wanted, rtol=0, atol=within)

    def assert_spread(self, values, steps, tensor, time):
        """An impulse that has not reached the ends has the covariance 2 t T. Each column of `steps`
        leads to the next sample along one of the array's axes."""
        places = steps @ np.indices(values.shape).reshape(values.ndim, -1)
        covariance = np.cov(places, aweights=np.ravel(values), bias=True)
        self.assert_near(covariance, 2 * time * tensor)

    def assert_same(self, actual, wanted):
        self.assertEqual((actual.shape, actual.dtype), (wanted.shape, wanted.dtype))
        np.testing.assert_array_equal(actual, wanted)
