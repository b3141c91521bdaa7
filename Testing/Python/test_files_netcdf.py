"""cuda-diffuse on NetCDF files."""

import os
import unittest
from pathlib import Path

import netCDF4
import numpy as np
from command_case import Files, write_netcdf
from common import expected, noise


class NetCdf(Files):
    def axes(self, depths=(0, 5, 10, 15)):
        return {
            "day": ("days since 2000-01-01", (0, 31)),
            "depth": ("m", depths),
            "north": ("km", 9 - 0.008 * np.arange(10)),
            "east": ("m", 4 * np.arange(14)),
        }

    def test_packed_values_land_and_time(self):
        stored, land = noise((2, 4, 10, 14), "i2"), noise((4, 10, 14), seed=2) < 20
        packing = {"scale_factor": np.float32(0.01), "add_offset": np.float32(290), "units": "K"}
        values = np.where(land, np.int16(-32767), stored)
        write_netcdf("in.nc", values, self.axes(), "NETCDF3_CLASSIC", -32767, **packing)
        self.convert("in.nc", "out.nc")
        with netCDF4.Dataset("out.nc") as file:
            result = file["sst"][:]
            self.assertEqual((file.title, file["sst"].units, file["day"][1]), ("sea", "K", 31))
        self.assert_same(result.mask, values == -32767)
        wanted = expected(stored * 0.01 + 290, (4, 8, 5), mask=~land)
        self.assert_near(result.data[:, ~land], wanted[:, ~land], 1e-6)

    def test_coordinates_need_an_order_only_where_they_diffuse(self):
        values = noise((2, 4, 10, 14))
        write_netcdf("in.nc", values, self.axes(depths=(0, 10, 5, 15)))
        self.assert_refused("depth must either rise or fall", "in.nc", to="out.nc")
        self.convert("in.nc", "out.nc", "--axis-weights", "1", "1", "0")
        with netCDF4.Dataset("out.nc") as file:
            self.assert_near(file["sst"][:], expected(values[:, :, None], (4, 8, 1))[:, :, 0])

    def test_values_that_are_marked_as_unsigned(self):
        values = noise((2, 4, 10, 14), "u2", high=65000)
        values[:, :, 3] = 65535
        marks = {"_Unsigned": "true", "valid_range": np.int16([0, -6])}
        write_netcdf("in.nc", values.view("i2"), self.axes(), "NETCDF3_CLASSIC", -1, **marks)
        self.convert("in.nc", "out.nc")
        with netCDF4.Dataset("out.nc") as file:
            wanted = expected(np.where(values == 65535, np.nan, values), (4, 8, 5))
            self.assert_near(file["sst"][:].filled(np.nan), wanted)

    def test_cases_do_not_mix_and_longitudes_may_wrap(self):
        axes = {
            "lat": ("degrees_north", range(10)),
            "lon": ("degrees_east", np.arange(-7, 7) % 360),
        }
        write_netcdf("in.nc", noise((10, 14)), axes)
        with netCDF4.Dataset("in.nc", "a") as file:
            file.createDimension("pft", 6)
            file.createVariable("cover", "f4", ("pft", *axes))[:] = noise()
        self.convert("in.nc", "out.nc", "--scalars", "cover")
        with netCDF4.Dataset("out.nc") as file:
            self.assert_near(file["cover"][:], expected(noise()[:, None])[:, 0])

    def test_an_uneven_axis_and_a_choice_of_variables(self):
        values, sea = noise((2, 4, 10, 14)), noise((10, 14), seed=2) > 20
        write_netcdf("in.nc", values, self.axes((0, 1, 5, 50)))
        self.assert_refused("uneven along z", "in.nc", "--model", "perona-malik")
        with netCDF4.Dataset("in.nc", "a") as file:
            file.createVariable("sea", "i1", ("east", "north"))[:] = sea.T
        self.assert_refused("--scalars.*sst, sea", "in.nc")
        options = "--mask-array sea --axis-weights 1 1 0 --result-array-name smooth"
        self.convert("in.nc", "out.nc", *options.split())
        with netCDF4.Dataset("out.nc") as file:
            self.assert_same(file["sst"][:].data, values)
            wanted = expected(values[:, :, None], (4, 8, 1), mask=sea)[:, :, 0]
            self.assert_near(file["smooth"][:].data, wanted)

    def test_a_dimensions_name_tells_space_from_cases(self):
        volume, slices = expected(noise()), expected(noise()[:, None])[:, 0]
        for name, wanted in (
            *((name, volume) for name in ("model_level_number", "layer_number", "z_step")),
            *((name, volume) for name in ("number_of_lines", "pixel_number", "vertical_number")),
            *((name, slices) for name in ("day", "valid_date", "frame", "forecast_period")),
            *((name, slices) for name in ("number", "time_level", "simulation_number")),
        ):
            with self.subTest(name):
                axes = {
                    axis: ("1", range(n))
                    for axis, n in zip((name, "y", "x"), (6, 10, 14), strict=True)
                }
                write_netcdf("in.nc", noise(), axes)
                self.convert("in.nc", "out.nc")
                with netCDF4.Dataset("out.nc") as file:
                    self.assert_near(file["sst"][:], wanted)

    def test_a_dimension_in_hours_is_time(self):
        axes = {"tau": ("hours", range(6)), "y": ("m", range(10)), "x": ("m", range(14))}
        write_netcdf("in.nc", noise(), axes)
        self.convert("in.nc", "out.nc")
        with netCDF4.Dataset("out.nc") as file:
            self.assert_near(file["sst"][:], expected(noise()[:, None])[:, 0])

    def test_a_small_classic_file_with_a_long_header(self):
        axes = {"y": ("m", range(4)), "x": ("m", range(5))}
        for length in (300, 5000, 70000):
            write_netcdf("in.nc", noise((4, 5)), axes, "NETCDF3_CLASSIC", history="x" * length)
            self.convert("in.nc", "out.nc")
            with netCDF4.Dataset("out.nc") as file:
                self.assert_near(file["sst"][:], expected(noise((4, 5))))
            last = noise((4, 5))[-1].astype(">f4").tobytes()
            os.truncate("in.nc", Path("in.nc").read_bytes().rindex(last) + 16)
            self.assert_refused("cut off", "in.nc")

    def test_coordinates_that_float_has_rounded_are_even(self):
        values = noise((1000, 14))
        axes = {"y": ("m", 5e6 + 10.3 * np.arange(1000)), "x": ("m", 10.3 * np.arange(14))}
        write_netcdf("in.nc", values, axes)
        self.convert("in.nc", "out.nc")
        with netCDF4.Dataset("out.nc") as file:
            step = (float(file["y"][-1]) - float(file["y"][0])) / 999
            self.assert_near(file["sst"][:], expected(values, (10.3, step, 1)))

    def test_variables_of_any_type_are_copied(self):
        write_netcdf("in.nc", noise((10, 14)), {"y": ("m", range(10)), "x": ("m", range(14))})
        pair, clouds = np.dtype([("count", "i4"), ("mean", "f4")]), {"clear": 0, "cumulus": 1}
        with netCDF4.Dataset("in.nc", "a") as file:
            ragged = file.createVariable("ragged", file.createVLType("i4", "list"), ("y", "x"))
            ragged[2, 3] = np.arange(4, dtype="i4")
            sky = file.createEnumType("u1", "sky", clouds)
            file.createVariable("cloud", sky, ("y", "x"), fill_value=255)[0] = np.ones(14, "u1")
            kind, group = file.createCompoundType(pair, "pair"), file.createGroup("more")
            group.createVariable("pairs", kind, "y")[:] = np.ones(10, pair)
            group.createVariable("names", str, "y")[1] = "Müller"
            group.createVariable("title", str)[...] = np.array("sea", object)
        self.convert("in.nc", "out.nc")
        with netCDF4.Dataset("out.nc") as file:
            self.assert_near(file["sst"][:], expected(noise((10, 14))))
            self.assertEqual(file["ragged"][2, 3].tolist(), [0, 1, 2, 3])
            self.assertEqual(file["cloud"].datatype.enum_dict, clouds)
            self.assertEqual(file["cloud"][:2, 0].tolist(), [1, None])
            self.assertEqual(file["more/pairs"][4].tolist(), (1, 1))
            self.assertEqual((file["more/names"][1], file["more/title"][...]), ("Müller", "sea"))


unittest.main()
