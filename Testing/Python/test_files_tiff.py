"""cuda-diffuse on TIFF files."""

import unittest

import nibabel
import numpy as np
import SimpleITK
import tifffile
from command_case import SPACING, Files, read_itk
from common import by_channel, expected, noise


class Tiff(Files):
    def test_a_hyperstack_keeps_its_axes_and_its_calibration(self):
        values = noise((2, 6, 3, 10, 14), "u2")
        notes = {"axes": "TZCYX", "spacing": 2, "unit": "micron", "finterval": 0.5}
        tifffile.imwrite("in.tif", values, imagej=True, resolution=(2, 1.25), metadata=notes)
        wanted = expected(values.swapaxes(1, 2), SPACING).swapaxes(1, 2)
        self.convert("in.tif", "out.tif")
        self.convert("out.tif", "out.ome.tif", "--iterations", "0")
        with tifffile.TiffFile("out.tif") as file, tifffile.TiffFile("out.ome.tif") as ome:
            for each in (file, ome):
                self.assertEqual(each.series[0].axes, "TZCYX")
                self.assert_near(each.asarray(), wanted)
            self.assertEqual(file.imagej_metadata["finterval"], 0.5)
            self.assertIn('PhysicalSizeY="0.8" PhysicalSizeYUnit="µm"', ome.ome_metadata)

    def test_ome_with_a_unit_for_each_axis(self):
        notes = {"PhysicalSizeX": 500, "PhysicalSizeY": 800, "PhysicalSizeZ": 2, "axes": "ZYX"}
        notes |= {"PhysicalSizeXUnit": "nm", "PhysicalSizeYUnit": "nm"}
        tifffile.imwrite("in.ome.tif", noise(), metadata=notes)
        self.convert("in.ome.tif", "out.nii")
        result = nibabel.load("out.nii")
        self.assert_near(result.get_fdata().T, expected(noise(), SPACING))
        self.assertEqual(result.header.get_xyzt_units()[0], "micron")
        np.testing.assert_allclose(result.header.get_zooms(), SPACING, 1e-6)

    def test_a_geotiff_keeps_its_place_and_its_holes(self):
        values = noise((10, 14, 2), "i2")
        values[2:5, 3:8, 0] = -32768
        place = {33550: (30, 20, 0), 33922: (0, 0, 0, 5e5, 4e6, 0)}
        tags = [(code, "d", len(numbers), numbers) for code, numbers in place.items()]
        keys = (1, 1, 0, 1, 3072, 0, 1, 32633)
        tags += [(34735, "H", len(keys), keys), (42113, "s", 0, "-32768")]
        plain = {"photometric": "minisblack", "planarconfig": "contig", "metadata": None}
        tifffile.imwrite("in.tif", values, extratags=tags, **plain)
        self.convert("in.tif", "out.tif")
        with tifffile.TiffFile("out.tif") as file:
            wanted = by_channel(np.where(values == -32768, np.nan, values), (30, 20, 1))
            self.assert_near(file.asarray(), np.nan_to_num(wanted, nan=-32768), 1e-7)
            for code, _, _, value in tags:
                self.assertEqual(file.pages[0].tags.valueof(code), value)
        self.call("in.tif", "out.tif", "-o", "year.tif")  # maps are never slices
        self.assertEqual(tifffile.imread("year_1.tif").shape, values.shape)
        self.convert("in.tif", "out.mha", says="fill value.*map projection")
        self.assertEqual(SimpleITK.ReadImage("out.mha").GetOrigin(), (5e5 + 15, 4e6 - 10))

    def test_scales_masks_and_inks_are_applied(self):
        stored, inside = noise((10, 14), "u2"), noise((10, 14), seed=2) > 20
        notes = '<GDALMetadata><Item sample="0" role="scale">0.01</Item></GDALMetadata>'
        with tifffile.TiffWriter("gdal.tif") as file:
            file.write(stored, extratags=[(42112, "s", 0, notes)], metadata=None)
            file.write(inside, subfiletype=4, photometric="mask", metadata=None)
        tifffile.imwrite("ct.tif", stored, imagej=True, metadata={"cf": 0, "c0": -32768, "c1": 1})
        inks = noise((10, 14, 4), "u1") * np.uint8([1, 1, 1, 0])
        tifffile.imwrite("inks.tif", inks, photometric="separated")
        for name, wanted in (
            ("gdal.tif", expected(np.where(inside, stored * 0.01, np.nan))),
            ("ct.tif", expected(stored - 32768.0)),
            ("inks.tif", by_channel(255 - inks[..., :3])),
        ):
            self.convert(name, "out.tif")
            self.assert_near(tifffile.imread("out.tif"), wanted)

    def test_pages_that_were_appended_are_slices_if_they_match(self):
        for page in noise():
            tifffile.imwrite("in.tif", page, append=True)
        self.convert("in.tif", "out.tif")
        self.assert_near(tifffile.imread("out.tif"), expected(noise()))
        tifffile.imwrite("in.tif", noise((9, 9)), append=True)
        self.assert_refused("slices differ", "in.tif")

    def test_a_microscopes_colour_map_only_shows_its_counts(self):
        values, table = noise(dtype="u1"), noise((3, 256), "u2", high=65535)
        tifffile.imwrite(
            "in.ome.tif", values, colormap=table, metadata={"axes": "ZYX"}, photometric="palette"
        )
        self.convert("in.ome.tif", "out.mha")
        self.assert_near(read_itk("out.mha"), expected(values))

    def test_an_index_that_marks_missing_data_is_a_wall(self):
        indices, table = noise((10, 14), "u1", high=5), noise((3, 256), "u2", high=65535)
        table[:, 1] = 0  # a true colour that equals the marker
        tifffile.imwrite("in.tif", indices, colormap=table, extratags=[(42113, "s", 0, "0")])
        with tifffile.TiffWriter("masked.tif") as file:
            file.write(indices, colormap=table, metadata=None)
            file.write(indices != 0, subfiletype=4, photometric="mask", metadata=None)
        wanted = np.dstack(
            [by_channel((table.T >> 8)[indices], mask=indices), 255 * (indices != 0)]
        )
        for name in ("in.tif", "masked.tif"):
            self.convert(name, "out.tif")
            self.assert_near(tifffile.imread("out.tif"), wanted)

    def test_ycbcr_becomes_rgb(self):
        stored = noise((2, 10, 14, 3), "u1", low=100, high=156)
        matrix = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]])
        colours = (stored - [0, 128, 128]) @ matrix.T
        for planes, values in (("contig", stored), ("separate", np.moveaxis(stored, 3, 1))):
            tifffile.imwrite(
                "in.tif", values, photometric="ycbcr", planarconfig=planes, subsampling=(1, 1)
            )
            self.convert("in.tif", "out.tif", "--iterations", "0")
            np.testing.assert_allclose(tifffile.imread("out.tif"), colours, atol=1)

    def test_premultiplied_colours_are_divided_by_alpha(self):
        alpha = np.where(noise((10, 14, 1)) > 50, 255, 51)
        colours = 5 * noise((10, 14, 3), "u1", high=50)
        stored = np.dstack([colours * alpha // 255, alpha]).astype("u1")
        tifffile.imwrite("in.tif", stored, photometric="rgb", extrasamples=["assocalpha"])
        self.convert("in.tif", "out.tif")
        with tifffile.TiffFile("out.tif") as file:
            self.assertEqual(file.pages[0].extrasamples, (tifffile.EXTRASAMPLE.UNASSALPHA,))
            self.assert_near(file.asarray(), np.dstack([by_channel(colours), alpha]))

    def test_alpha_may_be_any_band(self):
        notes = '<GDALMetadata><Item sample="4" role="colorinterp">Alpha</Item></GDALMetadata>'
        for band, marks in (
            (4, {"extrasamples": [0, 0, 0, 2]}),
            (2, {"extrasamples": [0, 2, 0, 0]}),
            (4, {"extratags": [(42112, "s", 0, notes)]}),
        ):
            values = noise((10, 14, 5), "u2")
            values[..., band] = alpha = 65535 * (noise((10, 14), seed=2) > 20)
            tifffile.imwrite(
                "in.tif", values, photometric="minisblack", planarconfig="contig", **marks
            )
            self.convert("in.tif", "out.tif")
            wanted = by_channel(values, mask=alpha)
            wanted[..., band] = alpha
            self.assert_near(tifffile.imread("out.tif"), wanted, 1e-8)

    def test_a_map_of_reals_has_a_mask_beside_its_alpha(self):
        inside = noise((10, 14), seed=2) > 20
        values = np.dstack([noise((10, 14), "u1"), np.uint8(255) * inside])
        scale = [(33550, "d", 3, (1, 1, 0))]
        tifffile.imwrite("in.tif", values, extrasamples=[2], extratags=scale)
        self.convert("in.tif", "out.tif")
        with tifffile.TiffFile("out.tif") as file:
            self.assertEqual([page.subfiletype for page in file.pages], [0, tifffile.FILETYPE.MASK])
            self.assert_same(file.pages[1].asarray(), inside)
        self.convert("out.tif", "again.tif", "--iterations", "0")
        wanted = expected(values[..., 0], mask=inside)
        self.assert_near(tifffile.imread("again.tif")[inside, 0], wanted[inside])

    def test_control_points_and_rpc_are_kept_and_make_no_grid(self):
        points, keys = noise((6 * 200,), "f8"), (1, 1, 0, 1, 1024, 0, 1, 2)
        for tags in ([(33922, "d", points), (34735, "H", keys)], [(50844, "d", points[:92])]):
            extra = [(code, kind, len(values), tuple(values)) for code, kind, values in tags]
            tifffile.imwrite("in.tif", noise((10, 14)), extratags=extra)
            self.convert("in.tif", "out.tif")
            with tifffile.TiffFile("out.tif") as file:
                self.assert_near(file.asarray(), expected(noise((10, 14))))
                for code, _, values in tags:
                    np.testing.assert_array_equal(file.pages[0].tags.valueof(code), values)
            self.convert("in.tif", "out.nii", says="control points")
            self.assert_same(nibabel.load("out.nii").affine, np.diag([-1.0, -1, 1, 1]))

    def test_a_plain_file_keeps_the_axes_that_it_declares(self):
        grey, planar = {"photometric": "minisblack"}, {"planarconfig": "separate"}
        for axes, shape, storage in (
            ("TYX", (5, 10, 14), grey),
            ("CZYX", (2, 3, 10, 14), grey),
            ("YXC", (10, 14, 3), {"photometric": "rgb"}),
            ("TSYX", (2, 4, 10, 14), {"photometric": "rgb", **planar}),
            ("ZCYXS", (5, 2, 10, 14, 2), {"planarconfig": "contig", **grey}),
        ):
            with self.subTest(axes):
                tifffile.imwrite("in.tif", noise(shape), metadata={"axes": axes}, **storage)
                self.convert("in.tif", "out.tif", "--iterations", "0")
                with tifffile.TiffFile("in.tif") as given, tifffile.TiffFile("out.tif") as file:
                    self.assertEqual(file.series[0].axes, axes)
                    self.assertEqual(file.pages[0].shape, given.pages[0].shape)
                    self.assert_same(file.asarray(), noise(shape))
        tifffile.imwrite("in.tif", noise((2, 6, 10, 14)))
        self.assert_refused("are QQYX.*each named T, Z.*--axis-order", "in.tif")

    def test_each_volume_of_an_ome_file_is_a_time_point(self):
        with tifffile.TiffWriter("in.ome.tif") as file:
            for seed in (0, 1):
                file.write(noise(seed=seed), metadata={"axes": "ZYX"})
        self.convert("in.ome.tif", "out.ome.tif")
        for seed in (0, 1):
            self.assert_near(tifffile.imread(f"out_{seed}.ome.tif"), expected(noise(seed=seed)))


unittest.main()
