"""What the benchmarks in Python share."""

import importlib.util
import statistics
import time


def median_seconds(work, runs=3, warm_ups=2):
    times = []
    for _ in range(warm_ups + runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[warm_ups:])


def has(*packages):
    return all(importlib.util.find_spec(package) for package in packages)


def print_table(*rows):
    """The first is the head. A float is rounded to one decimal."""
    head, *body = rows
    for row in (head, ["---"] * len(head), *body):
        print("|", *(f"{cell:.1f} |" if isinstance(cell, float) else f"{cell} |" for cell in row))
    print()
