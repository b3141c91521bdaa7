"""Smoothing labels, against SciPy label by label."""

import functools
import unittest
import warnings

import common
import cudadiffusion as cd
import numpy as np
from scipy.ndimage import gaussian_filter, label
from scipy.spatial import KDTree

smooth_labels = functools.partial(cd.smooth_labels, backend=common.BACKEND)


def rough_cells(shape, count, seed=1):
    random = np.random.default_rng(seed)
    places = np.moveaxis(np.indices(shape), 0, -1) + random.normal(0, 0.8, (*shape, len(shape)))
    return KDTree(random.uniform(0, shape, (count, len(shape)))).query(places)[1]


def border(labels):
    return sum(np.count_nonzero(np.diff(labels, axis=axis)) for axis in range(labels.ndim))


class Labels(common.Case):
    def test_the_strongest_label_wins(self):
        self.enterContext(warnings.catch_warnings(action="ignore"))  # that small ones vanish
        for shape, count, sigmas in (
            ((20, 45, 80), 30, (1, 2, 1)),
            ((150, 36, 40), 8, (2, 1, 1)),
            ((70, 150), 200, (2, 2)),
            ((5, 90), 9, (4, 0)),
            ((9, 40, 33), 12, (20, 7, 12)),
            ((3000,), 70, (5,)),
        ):
            labels = rough_cells(shape, count)
            strengths = np.array(
                [gaussian_filter(1.0 * (labels == n), sigmas, truncate=3) for n in range(count)]
            )
            result = smooth_labels(
                labels, gaussian_width=np.multiply(sigmas, 0.5), spacing=0.5, keep_volumes=False
            )
            self.assert_near(np.take_along_axis(strengths, result[None], 0)[0], strengths.max(0))

    def test_volumes_are_kept_and_borders_are_smooth(self):
        labels = rough_cells((40, 60, 70), 150)
        labels[:, 30] = 150  # a sheet
        labels[20, 5:55, 10] = 151  # a thread
        labels[5, 5, 5] = 152
        with self.assertWarnsRegex(UserWarning, "of the labels vanished"):
            free = smooth_labels(labels, gaussian_width=2, keep_volumes=False)
        kept, report = smooth_labels(labels, gaussian_width=2, return_report=True)
        before, after = (np.bincount(each.ravel(), minlength=153) for each in (labels, kept))
        change = np.max(np.abs(after - before) / np.maximum(before, 1))
        self.assertLessEqual(change, 0.02)
        self.assertEqual(
            (report.volume_change, report.relabelled), (change, np.sum(kept != labels))
        )
        self.assertLess(border(kept), 1.25 * border(free))
        self.assertLess(border(kept), 0.6 * border(labels))

    def test_a_rough_ball_becomes_round_at_its_own_size(self):
        radii = np.linalg.norm(np.indices((31, 31, 31)) - 15.2, axis=0)
        rough = radii + np.random.default_rng(1).normal(0, 1, radii.shape) < 7
        ball = smooth_labels(rough, gaussian_width=3)
        self.assertEqual((ball.dtype, label(ball)[1], label(~ball)[1]), (bool, 1, 1))
        self.assertLess(radii[ball].max() - radii[~ball].min(), 0.6)
        self.assertLessEqual(abs(ball.sum() / rough.sum() - 1), 0.02)

    def test_any_type_and_any_values(self):
        labels = rough_cells((30, 40), 4)
        wanted = smooth_labels(labels)
        for dtype, values in (
            ("u1", [0, 1, 2, 255]),
            ("i2", [-9999, 0, 1, 9999]),
            (">f4", [-1, 0, 3, 1e6]),
            ("u8", [0, 2**24 + 1, 2**40, 2**53 - 1]),
        ):
            values = np.array(values, dtype)
            result = smooth_labels(values[labels])
            self.assert_same(result, values[wanted].astype(values.dtype.name))

    def test_walls_keep_their_labels_and_give_none(self):
        labels = rough_cells((30, 40), 4)
        for keywords in ({"mask": labels != 2}, {"no_data_values": 2}):
            result = smooth_labels(labels, keep_volumes=False, **keywords)
            self.assert_same(result == 2, labels == 2)
            self.assertLess(border(result), border(labels))

    def test_a_width_of_0_changes_nothing(self):
        labels = rough_cells((30, 40), 4)
        self.assert_same(smooth_labels(labels, gaussian_width=0), labels)
        with self.assertWarnsRegex(UserWarning, "only 0.01 of a sample"):
            smooth_labels(labels, spacing=100, gaussian_width=1)

    def test_the_default_width_is_the_smallest_spacing(self):
        labels = rough_cells((30, 40), 4)
        wanted = smooth_labels(labels, spacing=(2, 1), gaussian_width=1)
        self.assert_same(smooth_labels(labels, spacing=(2e-6, 1e-6)), wanted)
        self.assertLess(border(wanted), border(labels))

    def test_refusals(self):
        labels = rough_cells((30, 40), 4)
        for image, keywords, words in (
            (labels / 2, {}, "whole numbers"),
            (labels + 2**53, {}, "below 2"),
            (labels, {"spacing": 1e-3, "gaussian_width": 1}, "1e.03 samples along x"),
            (labels, {"out": np.empty(labels.shape, "u1")}, "as the labels do"),
            (labels, {"channel_axis": 0}, "30 components"),
            (common.noise((130, 130, 130), "i2", high=3000), {}, "no segmentation"),
        ):
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                smooth_labels(image, **keywords)


try:
    smooth_labels([1, 2])
except RuntimeError as failure:
    common.skip_all(failure)
unittest.main()
