"""Steady states and transients in the package, against published cases and the reference."""

import functools
import importlib.util
import types
import unittest

import common
import cudadiffusion as cd
import numpy as np
import reference_transport as reference
from common import BACKEND, noise
from cudadiffusion import _core
from transport_cases import CASES

steady_state = functools.partial(cd.steady_state, backend=BACKEND)
transient = functools.partial(cd.transient, backend=BACKEND)
SHAPES = [(6, 5, 7), (9, 8), (23,), (1, 7, 9), (6, 1, 8), (5, 6, 1), (2, 3, 17), (1, 12)]
ENDS = ["Insulated", "Value", "Flux", "Convection"]
CURVES = {
    "source_curve": [(0.2, 0), (0.2, 2), (0.9, 1), (0.9, -1)],
    "value_curve": np.array([(0, 1), (1, 1.5), (1, 0.5), (3, 1)]),
}
DEPTH = np.array([0, 5, 10, 20, 50, 100.0])


def random_problem(seed):
    """The values and the keywords. Each feature is in about half of them."""
    random = np.random.default_rng(seed)
    shape = SHAPES[seed % len(SHAPES)]
    axes = len(shape)

    def spacing(size):
        if size > 2 and random.random() < 0.4:
            return np.cumsum(random.uniform(0.3, 2, size)) * random.choice([1, -1])
        return random.uniform(0.5, 2)

    def boundary(size):
        whole = ["Flux", "Convection"] + ["Insulated", "Fixed", "Periodic", "Value"] * (size > 1)
        return tuple(random.choice(ENDS, 2)) if random.random() < 0.5 else random.choice(whole)

    problem = {
        "spacing": [spacing(size) for size in shape],
        "boundary": [boundary(size) for size in shape],
        "face_values": random.uniform(-3, 9, (axes, 2)),
        "face_coefficients": random.uniform(0.1, 5, (axes, 2)),
        "diffusivity": 1.7,
        "source": random.normal(0, 1, shape),
    }
    problem["boundary"][seed % axes] = ("Convection", random.choice(ENDS))
    materials = {
        1: {"diffusivity": 2, "capacity": 3, "source": 0.5},
        2: {"diffusivity": random.uniform(0.05, 5, axes), "reaction_rate": 0.3},
        7: {"diffusivity": 40, "capacity": 0.2},
    }
    for feature in (
        {"mask": random.random(shape) > 0.1},
        {"held": random.random(shape) < 0.05},
        {"diffusivity_array": 10 ** random.uniform(-1, 1, shape)},
        {"reaction_rate": random.uniform(0, 1, shape) if seed % 3 else 0.4, "reaction_value": 4},
        {"surface_coefficient": 0.8, "surface_value": -2, "surface_area": "Voxels"},
        {
            "material_array": random.choice([0, 1, 2, 7], shape, p=[0.1, 0.3, 0.3, 0.3]),
            "materials": materials,
            "contact_resistances": {(2, 1): 0.7, (1, 7): 3},
        },
    ):
        problem |= feature if random.random() < 0.6 else {}
    if not problem.keys() & {"reaction_rate", "surface_coefficient"}:
        # Walls may enclose a source, which would then have no steady state.
        problem |= {"reaction_rate": 0.01} if problem.keys() & {"mask", "materials"} else {}
    return noise(shape, "f8", seed, 0, 5), problem


def terms(balance):
    return np.hstack([np.ravel(term) for term in balance])


class Answers(common.Case):
    def test_the_published_cases(self):
        ours = types.SimpleNamespace(steady_state=steady_state, transient=transient)
        for case in CASES:
            with self.subTest(case.__name__):
                for name, found, right, allowed in case(ours):
                    self.assertAlmostEqual(found / right, 1, delta=allowed, msg=name)

    def test_random_steady_states(self):
        for seed in range(64):
            with self.subTest(seed):
                values, problem = random_problem(seed)
                found, wanted = (
                    f(values, **problem) for f in (steady_state, reference.steady_state)
                )
                within = 1e-4 * np.ptp(wanted.values)
                np.testing.assert_allclose(found.values, wanted.values, rtol=0, atol=within)
                self.assert_near(terms(found.balance), terms(wanted.balance), 1e-3)
                flows = terms(found.balance)
                self.assertLess(abs(flows.sum()), 1e-4 * abs(flows).max())

    def test_random_transients(self):
        for seed in range(16):
            with self.subTest(seed):
                values, problem = random_problem(seed)
                problem |= {"times": [0, 0.05, 0.5, 1.3, 40], **(CURVES if seed % 3 else {})}
                problem["capacity"] = noise(values.shape, "f8", seed, 0.5, 3) if seed % 2 else 2
                series = (f(values, **problem) for f in (transient, reference.transient))
                so_far = []
                for found, wanted in zip(*series, strict=True):
                    so_far.append(wanted.values)
                    within = 1e-3 * np.ptp(so_far)
                    self.assertEqual((found.time, found.report.time), (wanted.time,) * 2)
                    np.testing.assert_allclose(found.values, wanted.values, rtol=0, atol=within)
                    self.assert_near(terms(found.balance), terms(wanted.balance), 1e-2)

    def test_the_count_of_frames_does_not_change_the_answer(self):
        values, problem = random_problem(8)
        few, many = (
            list(transient(values, duration=2, frames=n, **problem, **CURVES)) for n in (1, 50)
        )
        self.assertEqual([state.time for state in few], [0, 2])
        self.assertEqual(len(many), 51)
        self.assert_same(few[0].values, values)
        within = 1e-3 * np.ptp([state.values for state in many])
        np.testing.assert_allclose(many[-1].values, few[-1].values, rtol=0, atol=within)

    def test_an_insulated_body_keeps_its_heat(self):
        values, capacity = noise((5, 6, 7)), noise((5, 6, 7), "f8", 2, 1, 9)
        for state in transient(values, duration=300, frames=1000, capacity=capacity):
            self.assertAlmostEqual(
                np.sum(state.values * capacity) / np.sum(values * capacity), 1, delta=1e-6
            )
        self.assertLess(np.ptp(state.values), 0.1)

    def test_the_flux_and_the_extremes_of_a_wall_between_two_fluids(self):
        problem = {"boundary": ["Convection", "Insulated"], "face_coefficients": (1, 0.5)}
        problem |= {"face_values": (12, 0), "spacing": [[0, 1, 3, 4], 3]}
        for state in (
            steady_state(np.zeros((4, 2)), **problem),
            *transient(np.zeros((4, 2)), times=1e4, **problem),
        ):
            self.assert_near(state.flux, np.broadcast_to([1.5, 0], (4, 2, 2)), 2e-3)
            self.assert_near(state.balance.faces, np.array([[9, -9], [0, 0]]), 2e-3)
            self.assert_near(
                [state.report.least, state.report.greatest], np.array([3.75, 9.75]), 2e-3
            )

    def test_the_residual_bounds_the_error_of_a_body_far_from_its_surroundings(self):
        body = np.ones((30, 40), bool)
        body[3::5, 2::7] = False
        problem = {"mask": body, "source": np.random.default_rng(1).random(body.shape) / 100}
        problem |= {"surface_coefficient": 1e-5, "surface_value": 20}
        state = steady_state(np.zeros(body.shape), **problem)
        exact = steady_state(np.zeros(body.shape), tolerance=1e-10, **problem).values[body]
        error = abs(state.values[body] - exact).max() / np.ptp(exact)
        self.assertLess(error, state.report.residual)

    def test_thin_fins_pins_and_grilles_have_their_whole_smooth_area(self):
        grille = np.ones((3, 14, 14), bool)
        grille[:, (np.arange(14) % 6 > 1)[:, None] & (np.arange(14) % 6 > 1)] = False
        for part in (*map(np.ones, [(1, 1, 9), (2, 2, 2), (4, 3, 12), (3, 8, 8)]), grille):
            body = np.pad(part, 3) > 0
            state = steady_state(body * 0.0, mask=body, source=body * 1.0, surface_coefficient=1e-6)
            area = body.sum() / (1e-6 * state.values[body].mean())
            faces = sum(np.diff(body, axis=axis).sum() for axis in range(3))
            self.assertAlmostEqual(area / faces, 1, delta=1e-4)

    def test_the_other_filters_take_coordinates(self):
        line = np.broadcast_to(DEPTH[:, None], (6, 3))
        keywords = {"spacing": (DEPTH, 1), "backend": BACKEND}
        self.assert_near(cd.fill_holes(np.where(line % 100, np.nan, line), **keywords), line, 1e-4)
        k = noise((6, 3), "f8", low=1, high=2)[:, :1] + 0 * line
        widths = np.gradient(DEPTH)
        measured = cd.tortuosity(k, **keywords).effective_diffusivity
        self.assertAlmostEqual(measured, widths.sum() / np.sum(widths / k[:, 0]), delta=2e-4)
        values = noise((6, 3), "f8")
        (wanted,) = reference.transient(values, times=[50], spacing=(DEPTH, 1))
        self.assert_near(cd.diffuse(values, gaussian_width=10, **keywords), wanted.values, 1e-2)
        with self.assertRaisesRegex(ValueError, "Resample To Image"):
            cd.diffuse(values, model="Perona-Malik", **keywords)

    def test_a_line_needs_no_list_around_its_pair_or_its_coordinates(self):
        solved = steady_state(
            [0.0] * 3, spacing=[0, 1, 3], boundary=("Flux", "Value"), face_values=(1, 0)
        )
        self.assert_near(solved.values, np.array([4.0, 3, 1]), 1e-4)

    def test_a_hole_is_filled_across_a_periodic_end(self):
        filled = cd.fill_holes([np.nan, 4, 0, 1, np.nan], boundary="Periodic", backend=BACKEND)
        self.assert_near(filled, np.array([3, 4, 0, 1, 2]), 1e-4)

    @unittest.skipUnless(BACKEND == "CUDA" and importlib.util.find_spec("cupy"), "needs CuPy")
    def test_device_arrays_give_the_same_bits(self):
        import cupy

        values, problem = random_problem(8)
        series = (transient(v, frames=2, **problem) for v in (cupy.asarray(values), values))
        for on_device, on_host in zip(*series, strict=True):
            self.assert_same(on_device.values.get(), on_host.values)


class Series(common.Case):
    def test_series_and_other_calls_may_take_turns(self):
        first, second = (
            transient(np.full(4, start), times=[1, 2], reaction_rate=1) for start in (1.0, 5.0)
        )
        for one, other in zip(first, second, strict=True):
            cd.diffuse(noise(), backend=BACKEND)
            left = np.exp(-one.time)
            np.testing.assert_allclose([one.values, other.values / 5], left, 0, 1e-3 * (1 - left))

    def test_a_context_is_held_until_the_series_ends_or_is_dropped(self):
        cd.release_memory()
        for finish in (list, lambda states: None):
            states = transient(noise(), frames=3)
            next(states)
            self.assertEqual(len(_core.idle_contexts), 0)
            finish(states)
            del states
            self.assertEqual(len(_core.idle_contexts), 1)

    def test_an_iterator_serves_every_state(self):
        curve = zip((0, 1), (2, 2), strict=True)
        *_, last = transient(np.zeros(3), times=iter([1, 2]), source=1, source_curve=curve)
        self.assert_near(last.values, np.full(3, 4.0), 1e-3)

    def test_progress_covers_all_states_and_may_cancel(self):
        shares = []
        list(transient(noise(), frames=3, progress=shares.append))
        self.assertEqual((shares, shares[-1] > 0.75), (sorted(shares), True))
        with self.assertRaises(RuntimeError):
            list(transient(noise(), progress=lambda share: True))


class Errors(common.Case):
    LABELS = {"material_array": 1, "materials": {1: {"diffusivity": 1}}}

    def assert_refused(self, cases):
        for keywords, words in cases:
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                next(transient(np.ones((4, 5)), **keywords))

    def test_bad_values_are_named(self):
        self.assert_refused(
            [
                ({"times": [2, 1]}, "rise"),
                ({"times": [1, 1]}, "rise"),
                ({"times": -1}, "0 or more"),
                ({"times": [np.inf]}, "finite"),
                ({"times": []}, "times"),
                ({"frames": 0}, "Frames"),
                ({"duration": -1}, "Duration"),
                ({"boundary": [("Value", "Periodic"), "Fixed"]}, "Face Y High is 'Periodic'"),
                ({"boundary": "By Face"}, "a pair of conditions"),
                ({"spacing": [[0, 1, 3], 1]}, "3 coordinates for an axis of 4"),
                ({"spacing": [[0, 2, 1, 3], 1]}, "(?i)coordinates"),
                ({"surface_coefficient": -1}, "Surface Coefficient"),
                ({"boundary": "Convection", "face_coefficients": -1}, "Coefficient"),
                ({"reaction_rate": -np.ones(5)}, "(?i)reaction.*negative|negative.*reaction"),
                ({"reaction_rate": np.ones(5), "reaction_array": 1}, "one number"),
                ({"source": 1, "source_curve": [(2, 1), (1, 0)]}, "Source Curve"),
                ({"source": 1, "source_curve": [(0, 1, 2, 3), (1, 0, 0, 1)]}, "Time, Factor"),
                (self.LABELS | {"material_array": 37}, "37"),
                (self.LABELS | {"materials": {1: {"diffusivity": 1, "k": 2}}}, "'k'"),
                (self.LABELS | {"materials": {1: {"capacity": 1}}}, "must have a diffusivity"),
                (self.LABELS | {"materials": {1: {"diffusivity": (1, 2, 3)}}}, "material 1 has 3"),
                ({"materials": self.LABELS["materials"]}, "(?i)material.array"),
            ]
        )

    def test_half_of_a_term_is_refused(self):
        self.assert_refused(
            (keywords, f"{words} has no effect")
            for keywords, words in [
                ({"boundary": "Convection", "face_values": 3}, "Convection"),
                ({"boundary": [("Insulated",) * 2] * 2, "face_values": 3}, "face_values"),
                (
                    {"boundary": [("Value", "Flux")] * 2, "face_coefficients": 3},
                    "face_coefficients",
                ),
                ({"surface_value": 3}, "surface_value"),
                ({"surface_area": "Voxels"}, "surface_area"),
                ({"reaction_value": 3, **self.LABELS}, "reaction_value"),
                ({"reaction_array": 3}, "reaction_array"),
                ({"contact_resistances": {(1, 2): 3}}, "contact_resistances"),
                ({"source_curve": [(0, 2)], **self.LABELS}, "source_curve"),
                ({"value_curve": [(0, 2)]}, "value_curve"),
            ]
        )
        self.assert_refused([({"times": [1], "frames": 2}, "not both")])

    def test_a_start_from_the_labels_themselves_is_warned_of(self):
        labels, table = np.ones(4, "u1"), {1: {"diffusivity": 1}}
        with self.assertWarnsRegex(UserWarning, "values at time 0 are"):
            list(cd.transient(labels, times=1, material_array=labels, materials=table))

    def test_a_surface_coefficient_with_no_surface_is_warned_of(self):
        with self.assertWarnsRegex(UserWarning, "No sample meets a wall"):
            list(transient(np.zeros((4, 5)), times=1, surface_coefficient=50))

    def test_a_default_is_harmless(self):
        usual = dict.fromkeys(("face_values", "face_coefficients", "reaction_value"), 0)
        usual |= {"surface_area": "Smooth", "source_curve": [(0, 1)], "materials": None}
        usual |= {"surface_coefficient": 0, "surface_value": 20, "boundary": "Insulated"}
        self.assert_same(*(next(transient(noise(), times=1, **k)).values for k in (usual, {})))

    def test_heat_with_no_way_out_has_no_steady_state(self):
        with self.assertRaisesRegex(ValueError, "(?i)nothing"):
            steady_state(np.zeros(5), boundary="Flux", face_values=1)

    def test_a_material_that_alone_lacks_a_capacity_is_named(self):
        table = {1: {"diffusivity": 150, "capacity": 1.6e6}, 2: {"diffusivity": 0.3}}
        with self.assertWarnsRegex(UserWarning, "Material 2 has no capacity") as caught:
            transient(np.zeros(2), times=1, material_array=[1, 2], materials=table)
        self.assertEqual(caught.filename, __file__)


@unittest.skipIf(BACKEND == "CUDA", "nothing here depends on the back end")
class Images(common.Case):
    """Their axes are listed from x on."""

    def setUp(self):
        self.values, self.rate = noise((6, 4, 5), "f8"), noise((6, 4, 5), "f8", 2, 0, 0.1)

    def problem(self, order):
        return {
            "times": [0.5, 2],
            "boundary": [("Value", "Convection"), "Periodic", "Flux"][::order],
            "face_values": [(5, 2), (0, 0), (3, -1)][::order],
            "face_coefficients": 2,
            "material_array": 1,
            "materials": {1: {"diffusivity": (9, 2, 1)[::order]}},
            "capacity": 2,
            "source": 0.5,
        }

    def assert_as_array(self, states, as_array, spacing):
        wanted = reference.transient(
            self.values,
            spacing=spacing,
            reaction_rate=self.rate,
            **self.problem(1) | {"material_array": np.ones(self.values.shape)},
        )
        for ours, theirs in zip(states, wanted, strict=True):
            self.assert_near(as_array(ours.values), theirs.values, 1e-3)
            self.assert_near(ours.balance.faces[::-1], theirs.balance.faces, 1e-2)

    def test_simpleitk(self):
        import SimpleITK

        image, rate = map(SimpleITK.GetImageFromArray, (self.values, self.rate))
        states = cd.transient(image, spacing=(1, 2, DEPTH), reaction_rate=rate, **self.problem(-1))
        self.assert_as_array(states, SimpleITK.GetArrayFromImage, (DEPTH, 2, 1))

    def test_pyvista(self):
        import pyvista

        even = pyvista.ImageData(dimensions=(6, 5, 7), spacing=(1, 2, 3))
        even.cell_data["u"] = self.values.ravel()
        uneven = pyvista.RectilinearGrid(np.arange(5.0), 2.0 * np.arange(4), DEPTH)
        uneven.point_data["u"] = self.values.ravel()
        for grid, depth in ((even, 3), (uneven, DEPTH)):
            states = list(cd.transient(grid, reaction_rate=self.rate.T, **self.problem(-1)))
            self.assert_as_array(states, lambda made: made["u"].reshape(6, 4, 5), (depth, 2, 1))
            self.assertEqual((type(states[0].values), states[0].flux.shape), (type(grid), (120, 3)))
            with self.assertRaisesRegex(ValueError, "RectilinearGrid"):
                cd.fill_holes(grid, spacing=(1, 1, DEPTH))

    def test_the_examples(self):
        for name, words in (("chip", r"40 s: 46\.9 C"), ("ocean", r"error: 0\.0")):
            script = common.ROOT / f"docs/examples/{name}.py"
            self.assertRegex(self.python("-W", "error::UserWarning", script), words)


try:
    cd.diffuse([1, 2], backend=BACKEND)
except RuntimeError as failure:
    common.skip_all(failure)
unittest.main()
