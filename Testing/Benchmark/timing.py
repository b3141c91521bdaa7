"""What the benchmarks in Python share."""

import importlib.util
import statistics
import sys
import time

import numpy as np


def median_seconds(work, runs=3, warm_ups=2):
    times = []
    for _ in range(warm_ups + runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[warm_ups:])


def noisy_scan(shape):
    """The head scan in the first argument, or a slice, mirrored to size and with noise of 10."""
    scan = np.load(sys.argv[1]).astype("f4")
    scan = scan if len(shape) == 3 else scan[30]
    tiled = np.pad(
        scan, [(0, n) for n in np.maximum(np.subtract(shape, scan.shape), 0)], "symmetric"
    )[tuple(map(slice, shape))]
    return tiled + 10 * np.random.default_rng(1).standard_normal(shape, dtype="f4")


def has(*packages):
    return all(importlib.util.find_spec(package) for package in packages)


def print_table(*rows):
    """The first is the head. A float is rounded to one decimal."""
    head, *body = rows
    for row in (head, ["---"] * len(head), *body):
        print("|", *(f"{cell:.1f} |" if isinstance(cell, float) else f"{cell} |" for cell in row))
    print()
