"""Smoothing 512^3 labels. On the CPU it runs beside SciPy label by label."""

from functools import partial

import cudadiffusion as cd
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from timing import has, median_seconds, print_table


def rough_cells(count, side=512):
    """Voronoi cells on a grid half as fine, read at places that are shaken by a sample."""
    random = np.random.default_rng(1)
    places = np.indices((side // 2,) * 3, "f4").reshape(3, -1).T
    places += 0.5 * random.standard_normal(places.shape, "f4")
    cells = KDTree(random.uniform(0, side // 2, (count, 3))).query(places, workers=-1)[1]
    return cells.astype("u2").reshape((side // 2,) * 3).repeat(2, 0).repeat(2, 1).repeat(2, 2)


def with_scipy(labels, sigma):
    """Each label is blurred only in the box that it reaches."""
    best, result = np.zeros(labels.shape, "f4"), labels.copy()
    for label, box in enumerate(ndimage.find_objects(labels + 1)):
        if box:
            box = tuple(slice(max(s.start - 3 * sigma, 0), s.stop + 3 * sigma) for s in box)
            blurred = ndimage.gaussian_filter(labels[box] == label, sigma, output="f4", truncate=3)
            result[box][blurred > best[box]] = label
            np.maximum(best[box], blurred, out=best[box])
    return result


def row(count, sigma=2):
    labels = rough_cells(count)
    free = partial(cd.smooth_labels, labels, gaussian_width=sigma, keep_volumes=False)
    ours = [f"{median_seconds(work, 3):.2f}" for work in (free, partial(free, keep_volumes=True))]
    theirs = []
    peer = partial(free, backend="CPU") if has("cupy") else partial(with_scipy, labels, sigma)
    seconds = median_seconds(lambda: theirs.append(peer()), 1, warm_ups=0)
    assert np.mean(free() != theirs[0]) < 1e-4
    return count, *ours, f"{seconds:.2f}"


PEER = "On the CPU" if has("cupy") else "SciPy"
print_table(("Labels", "s", "Keeping volumes", PEER), *map(row, (10, 100, 10000)))
