"""The arrays of xarray and JAX, and the images of NiBabel, which come back as their kind."""

import unittest

import common
import cudadiffusion as cd
import dask.array as da
import jax
import nibabel
import numpy as np
import xarray as xr
from common import noise


def temperatures():
    days = np.datetime64("2020-01-01") + np.arange(5) * np.timedelta64(1, "D")
    places = {"time": days, "lat": np.linspace(60, 42, 10), "lon": np.arange(14) * 0.5}
    return xr.DataArray(noise((5, 10, 14)), places, name="t", attrs={"units": "K"})


class Xarray(common.Case):
    def test_coordinates_are_the_spacing_and_time_is_a_batch(self):
        image = temperatures()
        wanted = cd.diffuse(image.values, axes=(1, 2), spacing=(2, 0.5), gaussian_width=2)
        for given in (image, image.chunk(time=2, lon=7)):
            result = cd.diffuse(given, gaussian_width=2)
            self.assertIsInstance(result.data, type(given.data))
            xr.testing.assert_identical(result.copy(data=image.values), image)
            self.assert_near(result, wanted)
        self.assertIsInstance(result.data, da.Array)
        self.assert_near(cd.diffuse(image.T, gaussian_width=2), wanted.T)

    def test_axes_and_channels_by_name(self):
        image = temperatures()
        result = cd.diffuse(image, axes="time", gaussian_width=86400)
        self.assert_near(result, cd.diffuse(image.values, axes=0, gaussian_width=1))
        keywords = {"model": "perona-malik", "share_edges": True}
        wanted = cd.diffuse(image.values, channel_axis=0, spacing=(2, 0.5), **keywords)
        self.assert_near(cd.diffuse(image, channel_axis="time", **keywords), wanted)
        self.assert_near(cd.diffuse(image[0], spacing=1), cd.diffuse(image.values[0]))
        with self.assertRaisesRegex(ValueError, "axes is 'x', and the image's dimensions"):
            cd.diffuse(image, axes="x")

    def test_keywords_by_name(self):
        image = temperatures()
        image["land"] = image[0].drop_vars("time") > 20
        wanted = cd.diffuse(image, fwhm=(0, 3), boundary=("Insulated", "Periodic"), mask=image.land)
        named = cd.diffuse(image, fwhm={"lon": 3}, boundary={"lon": "Periodic"}, mask="land")
        xr.testing.assert_identical(named, wanted)
        with self.assertRaisesRegex(ValueError, "fwhm names {'time'}"):
            cd.diffuse(image, fwhm={"time": 3})

    def test_a_spacing_by_name_leaves_the_others_to_their_coordinates(self):
        image = temperatures()
        wanted = cd.diffuse(image.values, axes=(1, 2), spacing=(2, 3), gaussian_width=4)
        self.assert_near(cd.diffuse(image, spacing={"lon": 3}, gaussian_width=4), wanted)

    def test_any_calendar_counts_in_seconds(self):
        series = xr.DataArray(
            noise(40), {"time": xr.date_range("2000", periods=40, calendar="noleap")}
        )
        wanted = cd.diffuse(series.values, gaussian_width=2)
        self.assert_near(cd.diffuse(series, gaussian_width=2 * 86400), wanted)
        with self.assertRaisesRegex(ValueError, "in seconds"):
            cd.diffuse(series, gaussian_width=np.timedelta64(2 * 86400 * 10**9, "ns"))

    def test_a_dimension_with_no_coordinates_is_space_if_its_name_says_so(self):
        for name, axes in (("z", (0, 1, 2)), ("case", (1, 2))):
            image = xr.DataArray(noise(), {"y": range(10), "x": range(14)}, (name, "y", "x"))
            self.assert_near(cd.diffuse(image), cd.diffuse(noise(), axes=axes))

    def test_the_solvers_figures_are_of_one_image(self):
        for image in (temperatures(), nibabel.Nifti1Image(noise((4, 5, 6, 2)), np.eye(4))):
            with self.assertRaisesRegex(ValueError, "Cuda Steady State takes no batch"):
                cd.steady_state(image, boundary="Fixed")
        pores = xr.DataArray(noise() > 30, dims=("x", "y", "z"))
        wanted = cd.tortuosity(pores.values, axis=0).tortuosity
        self.assertEqual([cd.tortuosity(pores, axis=a).tortuosity for a in "xX"], [wanted] * 2)

    def test_a_mask_goes_by_its_dimensions(self):
        image = temperatures()
        for mask in (image[0].drop_vars("time") > 20, image > 20, image.lat > 45):
            whole = mask.broadcast_like(image).transpose(*image.dims).values
            wanted = cd.diffuse(image.values, axes=(1, 2), spacing=(2, 0.5), mask=whole)
            self.assert_near(cd.diffuse(image, mask=mask.T), wanted)
        with self.assertRaisesRegex(ValueError, "align"):
            cd.diffuse(image, mask=(image > 20).sortby("lat"))

    def test_uneven_levels_and_declared_fill_values(self):
        depths = np.array([0, 1, 3, 7, 15.0])
        line = xr.DataArray([0, 1, 5, 5, 15.0], {"depth": depths}, attrs={"_FillValue": 5})
        self.assert_near(cd.fill_holes(line), depths, 1e-3)
        with self.assertRaisesRegex(ValueError, "uneven"):
            cd.denoise(line)

    def test_mixed_units_warn(self):
        image = temperatures()[0]
        image.lat.attrs["units"], image.lon.attrs["units"] = "degrees_north", "km"
        with self.assertWarnsRegex(UserWarning, "lat in degrees, lon in km") as caught:
            cd.diffuse(image)
        self.assertEqual(caught.filename, __file__)

    def test_a_flux_has_a_dimension_of_components(self):
        state = cd.steady_state(
            temperatures()[0], boundary=("Insulated", "Value"), face_values=(7, 0)
        )
        self.assert_near(state.flux.sel(component="lon"), np.ones((10, 14)), 1e-3)
        pores = xr.ones_like(temperatures()[0]).where(lambda a: a.lon != 3, 0)
        self.assertAlmostEqual(cd.tortuosity(pores, axis="lat").tortuosity, 1, 3)

    def test_bytes_that_may_be_colour_need_a_channel_axis(self):
        values = noise((10, 14, 3), "u1")
        for dims in (None, ("y", "x", "rgb"), ("time", "y", "x", "colour")):
            image = xr.DataArray(values[None] if dims and "time" in dims else values, dims=dims)
            with self.assertRaisesRegex(ValueError, "colour picture.*channel_axis=-1"):
                cd.diffuse(image)
        for last, channel in (("z", None), ("band", -1)):
            result = cd.diffuse(xr.DataArray(values, dims=("y", "x", last)))
            self.assert_near(result, cd.diffuse(values.astype("f4"), channel_axis=channel))


class NiBabel(common.Case):
    AFFINE = np.array([[0, -2, 0, 9], [1, 0, 0, 8], [0, 0, 3, 7], [0, 0, 0, 1.0]])

    def test_it_keeps_its_header_and_is_saved_whole(self):
        values, folder = noise((9, 10, 11), "i2"), self.scratch()
        for kind, name in ((nibabel.Nifti1Image, "a.nii.gz"), (nibabel.MGHImage, "a.mgz")):
            mask = kind((values > 9).astype("u1"), self.AFFINE)
            result = cd.diffuse(kind(values, self.AFFINE), fwhm=(4, 5, 6), mask=mask)
            self.assertIsInstance(result, kind)
            nibabel.save(result, folder / name)
            saved = nibabel.load(folder / name)
            self.assert_near(saved.affine, self.AFFINE)
            wanted = cd.diffuse(values, spacing=(1, 2, 3), fwhm=(4, 5, 6), mask=values > 9)
            self.assert_near(saved.get_fdata(), wanted)

    def test_scaled_time_points(self):
        image = nibabel.Nifti1Image(noise((6, 7, 8, 5)), self.AFFINE, dtype="i2")
        nibabel.save(image, path := self.scratch() / "a.nii")
        image, mask = nibabel.load(path), noise((6, 7, 8), seed=2) > 20
        keywords = {"model": "perona-malik", "mask": mask}
        wanted = cd.diffuse(image.get_fdata(), axes=(0, 1, 2), spacing=(1, 2, 3), **keywords)
        self.assert_near(cd.diffuse(image, **keywords).dataobj, wanted)
        self.assert_near(cd.diffuse(image, channel_axis=-1, **keywords).dataobj, wanted)

    def test_a_blur_is_round_on_a_sheared_grid(self):
        affine = np.eye(4)
        affine[0, 1] = 0.4
        image = nibabel.Nifti1Image(common.impulse((25, 25, 25)), affine)
        result = cd.diffuse(image, iterations=4, time_step=0.1).get_fdata()
        self.assert_spread(result, affine[:3, :3], np.eye(3), 0.4)

    def test_time_first_is_refused(self):
        with self.assertRaisesRegex(ValueError, "MINC image has its time first"):
            cd.diffuse(nibabel.Minc2Image(noise((2, 4, 5, 6)), self.AFFINE))

    def test_a_mask_that_lies_elsewhere_is_refused(self):
        image = nibabel.Nifti1Image(noise(), self.AFFINE)
        with self.assertRaisesRegex(ValueError, "mask lies elsewhere"):
            cd.diffuse(image, mask=nibabel.Nifti1Image(noise(), np.eye(4)))


class Jax(common.Case):
    def test_it_comes_back_on_its_device(self):
        values = jax.device_put(noise(), jax.devices("cpu")[1])
        result = cd.diffuse(values, mask=values > 10)
        self.assertEqual(result.devices(), values.devices())
        cd.diffuse(-values)  # which must not reuse the first result's memory
        self.assert_same(np.asarray(result), cd.diffuse(noise(), mask=noise() > 10))


if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", 2)
    unittest.main()
