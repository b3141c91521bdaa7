"""Plots how an effective diffusivity depends on the resolution, and on the size of the sample."""

import itertools

import cudadiffusion as cd
import matplotlib.pyplot as plt
import numpy as np
import numpy.typing as npt
from scipy.ndimage import gaussian_filter

# In place of a scan of 144 samples a side, whose pores are dark.
scan = gaussian_filter(np.random.default_rng(1).random((144,) * 3, dtype="f4"), 4)
porosity = 0.4
threshold = np.quantile(scan, porosity)


def measure(part: npt.NDArray[np.float32], brightest_pore: float) -> float:
    measured = cd.tortuosity(part, conducting_range=(-np.inf, brightest_pore))
    return float(measured.effective_diffusivity)


# Bin the scan as a coarser detector would, and keep its porosity.
bins, by_bin = [1, 2, 3, 4], []
for size in bins:
    binned = scan.reshape([144 // size, size] * 3).mean((1, 3, 5))
    by_bin.append(measure(binned, float(np.quantile(binned, porosity))))
slope, limit = np.polyfit(bins[:2], by_bin[:2], 1)
print(f"As scanned: {by_bin[0]:.3f}\nWith no staircase: about {limit:.3f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3), sharey=True, layout="constrained")
left.plot(bins, by_bin, "o", [0, 4], [limit, limit + 4 * slope], "C0:")
left.set(xlabel="Voxel size, in those of the scan", ylabel="Effective diffusivity")

# Cut a cube from each corner. Where they agree, the sample is large enough.
for side in (36, 48, 72, 108, 144):
    corners = set(itertools.product([0, 144 - side], repeat=3))
    cubes = [scan[z : z + side, y : y + side, x : x + side] for z, y, x in corners]
    right.plot([side] * len(cubes), [measure(cube, threshold) for cube in cubes], "C0.")
right.set(xlabel="Side of the sub-volume, in voxels")
figure.savefig("resolution.png")
