"""Heat, time and uneven coordinates through cuda-diffuse."""

import json
import unittest
from pathlib import Path

import netCDF4
import nibabel
import numpy as np
import pyvista
import reference_transport as reference
import tifffile
from command_case import Files, read_itk, write_itk, write_netcdf
from common import noise

DEPTH = np.array([0, 5, 10, 20, 50, 100.0])
LABELS = np.random.default_rng(1).integers(1, 3, (6, 10, 14)).astype("u1")
TOML = """
contact_resistances = [[1, 2, 0.5]]
[materials]
1 = { diffusivity = 3, capacity = 2, source = 4 }
2 = { diffusivity = [1, 2, 9] }
"""
OPTIONS = """--material-array labels.tif --spacing 1 2 3 --face-z-low flux --face-z-high convection
--face-values 0 0 0 0 7 20 --face-coefficients 0 0 0 0 0 5"""
PROBLEM = {
    "material_array": LABELS,
    "materials": {1: {"diffusivity": 3, "capacity": 2, "source": 4}, 2: {"diffusivity": (9, 2, 1)}},
    "contact_resistances": {(1, 2): 0.5},
    "spacing": (3, 2, 1),
    "boundary": [("Flux", "Convection"), "Insulated", "Insulated"],
    "face_values": (7, 20),
    "face_coefficients": 5,
}


class Heat(Files):
    def setUp(self):
        super().setUp()
        tifffile.imwrite("in.tif", noise())
        tifffile.imwrite("labels.tif", LABELS)
        Path("table.toml").write_text(TOML)

    def figures(self, *arguments):
        return json.loads(self.run_it(*arguments, "--json").stdout, parse_constant=self.fail)

    def test_a_steady_state_with_a_table_of_either_kind(self):
        table = {"1": PROBLEM["materials"][1], "2": {"diffusivity": [1, 2, 9]}}
        Path("table.json").write_text(json.dumps(table | {"contact_resistances": [[1, 2, 0.5]]}))
        wanted = reference.steady_state(noise(), **PROBLEM)
        for kind in ("toml", "json"):
            options = "--steady-state", "--materials", f"table.{kind}", *OPTIONS.split()
            found = self.figures("in.tif", "-o", f"{kind}.mha", *options)
            self.assert_near(read_itk(f"{kind}.mha"), wanted.values, 1e-4)
            self.assert_placed(f"{kind}.mha", spacing=(1, 2, 3), origin=(0, 0, 0))
            self.assert_near(
                [found["BalanceZLow"], found["BalanceZHigh"]], wanted.balance.faces[0], 1e-3
            )
        self.assertRegex(
            self.run_it("in.tif", "-o", "out.vti", *options).stdout, "Inflow: z low 1960"
        )

    def test_a_transient_is_a_series_with_its_times(self):
        options = f"--transient --materials table.toml --source-curve 0 0 1 2 {OPTIONS}".split()
        wanted = list(
            reference.transient(noise(), times=[0, 1, 2], source_curve=[(0, 0), (1, 2)], **PROBLEM)
        )
        found = self.figures("in.tif", "-o", "a.vti", "--duration", "2", "--frames", "2", *options)
        series = json.loads(Path("a.vti.series").read_text())["files"]
        for entry, figures, state in zip(series, found, wanted, strict=True):
            self.assertEqual((entry["time"], entry["name"]), (state.time, figures["File"]))
            self.assert_near(pyvista.read(entry["name"]).active_scalars, state.values.ravel(), 1e-3)
            self.assertAlmostEqual(figures["Greatest"], state.values.max(), delta=0.1)
        self.convert("in.tif", "b.mha", "--times", "2", *options, says="Material 2 has no capacity")
        self.assert_near(read_itk("b_0.mha"), wanted[-1].values, 1e-3)

    def test_a_series_that_fails_leaves_nothing(self):
        Path("out_2.mha").touch()
        before = set(Path().rglob("*"))
        done = self.run_it("in.tif", "-o", "out.mha", "--transient", "--json", status=1)
        self.assertEqual((done.stdout, set(Path().rglob("*"))), ("", before))
        write_itk("one.mha", noise())
        self.assert_refused("several times", "one.mha", "one.mha", "--transient", to="two.mha")

    def test_json_has_null_for_what_is_not_finite(self):
        found = self.figures("labels.tif", "--tortuosity", "--phases", "1", "1", "2", "1")
        self.assertAlmostEqual(found["Tortuosity"][0], 1, 3)
        self.assertEqual(found["Tortuosity"][1:], [None, None])

    def test_bad_options_are_named(self):
        Path("words.toml").write_text("[copper]\ndiffusivity = 400")
        Path("key.json").write_text('{"1": {"diffusivity": 1, "density": 2}}')
        Path("text.toml").write_text('2 = { diffusivity = 1, source = "4" }')
        for name, other in (("same", "1"), ("equal", "1.0")):
            row = '{"diffusivity": 1}'
            Path(f"{name}.json").write_text(f'{{"1": {row}, "{other}": {row}}}')
        for option, cause in (
            (
                "--transient --materials words.toml",
                '"copper" is not a label, which is a number, nor',
            ),
            ("--transient --materials text.toml", "source of material 2 takes numbers"),
            ("--transient --materials same.json", "has 1 twice"),
            ("--transient --materials equal.json", "has 1 twice"),
            ("--times 1", "--times needs --transient"),
            ("--transient --times 2 1", "rise"),
            ("--transient --materials absent.toml", "absent.toml"),
            ("--transient --materials key.json", "density"),
            ("--transient --source-curve 0 2", "without --source-array"),
            ("--transient --boundary-x fixed --face-x-low flux", "unless --boundary-x is By Face"),
            ("--boundary-x flux", "Boundary X is 'flux'"),
            ("--spacing 0", "above 0"),
        ):
            self.assertIn(cause, self.call("in.tif", "-o", "out.mha", *option.split(), status=2))

    def test_scaled_integers_are_labels_to_tortuosity(self):
        def save(labels):  # NiBabel spreads them over the type's range
            nibabel.save(nibabel.Nifti1Image(labels.T * 1.0, np.eye(4), dtype="i2"), "in.nii")

        phases = "--tortuosity", "--phases", "2", "1"
        wanted = self.figures("labels.tif", *phases)
        save(LABELS)
        self.assert_refused("integers.* 1.0, 2.0.*--phases", "in.nii", "--tortuosity")
        given = self.figures("in.nii", *phases)
        save(7 * (LABELS - 1))
        for found in (given, self.figures("in.nii", "--tortuosity")):
            for key in ("EffectiveDiffusivity", "Tortuosity"):
                self.assertAlmostEqual(found[key][0] / wanted[key][0], 1, 3)


class Uneven(Files):
    def setUp(self):
        super().setUp()
        self.values, self.gap = noise((6, 4, 5)), noise((6, 4, 5), seed=2) > 60
        problem = {"spacing": (DEPTH, 8, 4), "boundary": ["Insulated", "Insulated", "Periodic"]}
        self.wanted = reference.steady_state(self.values, held=~self.gap, **problem).values
        self.values[self.gap] = np.nan
        self.options = "--fill-holes", "--boundary-x", "periodic"

    def test_netcdf_keeps_its_levels(self):
        axes = {"depth": -DEPTH, "y": 8 * np.arange(4), "x": 4 * np.arange(5)}
        write_netcdf("in.nc", self.values, {name: ("m", places) for name, places in axes.items()})
        self.convert("in.nc", "out.nc", *self.options)
        with netCDF4.Dataset("out.nc") as file:
            self.assert_near(file["sst"][:], self.wanted, 1e-4)
        self.assert_refused("resample it, or pass --use-image-spacing 0", "in.nc", "--denoise")
        self.convert("in.nc", "out.vtr", *self.options, says="unit")
        self.assert_near(pyvista.read("out.vtr").z, -DEPTH)
        self.convert("in.nc", "out.nrrd", *self.options, says="uneven coordinates")
        self.assertIn(".vtr", self.call("in.nc", "-o", "out.vti", *self.options, status=1))

    def test_a_rectilinear_grid(self):
        grid = pyvista.RectilinearGrid(4.0 * np.arange(5), 8.0 * np.arange(4), DEPTH)
        grid["u"] = self.values.ravel()
        grid.save("in.vtr")
        self.convert("in.vtr", "out.vtr", *self.options)
        self.assert_near(pyvista.read("out.vtr")["u"], self.wanted.ravel(), 1e-4)
        self.convert("in.vtr", "out.nc", *self.options)
        with netCDF4.Dataset("out.nc") as file:
            self.assert_near(file["z"][:], DEPTH)
        self.assert_refused("Resample To Image", "in.vtr", "--denoise")


unittest.main()
