"""cuda-diffuse on files as people have them."""

import os
import sys
import unittest
from pathlib import Path

import cudadiffusion as cd
import mrcfile
import netCDF4
import nibabel
import numpy as np
import PIL.Image
import pydicom
import pyvista
import SimpleITK
import tifffile
from command_case import COMMAND, ORIGIN, SPACING, Files, read_itk, write_itk
from common import TENSOR, by_channel, everywhere, expected, impulse, noise, six

TURNED = nibabel.eulerangles.euler2mat(0.3, 0.1, -0.2)


def write_netcdf(name, values, axes, model="NETCDF4", fill=None, **attributes):
    """`axes` gives each dimension's units and coordinates."""
    with netCDF4.Dataset(name, "w", format=model) as file:
        file.title = "sea"
        for axis, (units, places) in axes.items():
            file.createDimension(axis, len(places))
            file.createVariable(axis, "f4", axis).units = units
            file[axis][:] = places
        file.createVariable("sst", values.dtype, [*axes], fill_value=fill)[:] = values
        file["sst"].setncatts(attributes)


def write_dicom(name, pixels, z, **tags):
    file = pydicom.Dataset()
    file.SOPClassUID, file.Modality = pydicom.uid.CTImageStorage, "CT"
    file.SeriesInstanceUID, file.PixelSpacing = "2.25.2", [SPACING[1], SPACING[0]]
    file.ImagePositionPatient = [*ORIGIN[:2], ORIGIN[2] + SPACING[2] * z]
    file.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
    file.set_pixel_data(pixels, "MONOCHROME2", 16)
    file.update(tags)
    Path(name).parent.mkdir(exist_ok=True)
    file.save_as(name, enforce_file_format=True)


class Volumes(Files):
    def test_geometry_passes_through_each_format_in_any_letter_case(self):
        for ending, turn in (
            *((e, TURNED) for e in ("Nii.GZ", "NRRD", "nhdr", "MHA", "Vti")),
            ("NC", np.diag([1.0, -1, 1])),
            *((e, None) for e in ("MRC", "map.gz", "TIF", "vtk", "pvti")),
        ):
            with self.subTest(ending):
                write_itk("in.mha", noise(dtype="i2"), turn)
                self.convert("in.mha", f"100% µ.{ending}", "--iterations", "0")
                says = "angstrom" if ending in ("MRC", "map.gz") else None
                self.convert(f"100% µ.{ending}", "out.mha", says=says)
                self.assert_near(read_itk("out.mha"), expected(noise(dtype="i2"), SPACING))
                self.assert_placed("out.mha", turn)

    def test_nifti_lies_where_itk_finds_it(self):
        write_itk("in.nii", noise(), TURNED)
        self.convert("in.nii", "out.mha")
        self.convert("out.mha", "out.nii")
        for name in ("out.mha", "out.nii"):
            self.assert_placed(name, TURNED)

    def test_channels_never_mix(self):
        values = noise((6, 10, 14, 2), "f8")
        write_itk("in.nrrd", values)
        for ending, says in (("nii", None), ("tif", "origin"), ("vti", None)):
            self.convert("in.nrrd", f"middle.{ending}", "--iterations", "0", says=says)
            self.convert(f"middle.{ending}", "out.nrrd")
            spacing = np.float32(SPACING).tolist() if ending == "nii" else SPACING
            self.assert_near(read_itk("out.nrrd"), by_channel(values, spacing), 1e-12)
        self.assert_refused("only one channel", "in.nrrd", to="out.mrc")

    def test_nifti_keeps_nan_time_units_and_codes(self):
        values = noise((3, 6, 10, 14))
        values[:, 2, 3] = np.nan
        scan = nibabel.Nifti1Image(values.T, nibabel.affines.from_matvec(TURNED * SPACING, ORIGIN))
        scan.set_sform(scan.affine, "mni")
        scan.header.set_xyzt_units("micron", "msec")
        scan.header["pixdim"][4] = 700
        scan.to_filename("in.nii")
        self.convert("in.nii", "out.nii.gz")
        result = nibabel.load("out.nii.gz")
        self.assert_near(result.get_fdata().T, expected(values, SPACING))
        self.assertEqual(result.header, nibabel.load("in.nii").header)
        self.convert("in.nii", "out.nrrd", says="times")
        self.assert_near(read_itk("out_2.nrrd"), expected(values[2], SPACING))
        self.convert("out_2.nrrd", "out.mrc", says="direction")
        with mrcfile.open("out.mrc") as file:
            np.testing.assert_allclose(file.voxel_size.tolist(), np.multiply(SPACING, 1e4), 1e-6)

    def test_nifti_is_scaled(self):
        scan = nibabel.Nifti1Image(noise(dtype="i2").T, np.eye(4))
        scan.header.set_slope_inter(0.5, -1000)
        scan.to_filename("in.nii")
        self.convert("in.nii", "out.nii")
        wanted = expected(noise(dtype="i2") * 0.5 - 1000)
        self.assert_near(nibabel.load("out.nii").get_fdata().T, wanted, 1e-6)

    def test_a_fill_value_is_the_stored_one_in_a_scaled_file(self):
        stored = noise(dtype="i2")
        stored[2, 3:6] = -9999
        header = "NDims = 3\nDimSize = 14 10 6\nElementType = MET_SHORT\n"
        header += "ElementToIntensityFunctionSlope = 0.5\nElementToIntensityFunctionOffset = 7\n"
        Path("in.mha").write_bytes(f"{header}ElementDataFile = LOCAL\n".encode() + stored.tobytes())
        self.convert("in.mha", "out.mha", "--no-data-values", "-9999")
        self.convert("out.mha", "again.nii", "--iterations", "0")
        wanted = expected(np.where(stored == -9999, np.nan, stored * 0.5 + 7))
        self.assert_near(nibabel.load("again.nii").get_fdata().T, wanted)

    def test_nrrd_keeps_time_apart_and_gradients_in_their_frame(self):
        def write(name, sizes, *lines):
            fields = ["NRRD0005", "type: float", "endian: little", "encoding: raw"]
            fields += [f"dimension: {len(sizes.split())}", f"sizes: {sizes}", *lines, "\n"]
            Path(name).write_bytes("\n".join(fields).encode() + noise().tobytes())

        write("film.nrrd", "14 10 6", "kinds: domain domain time", 'units: "um" "um" "s"')
        self.convert("film.nrrd", "once.nrrd")
        self.convert("once.nrrd", "out.nrrd")
        self.assert_near(read_itk("out.nrrd"), expected(noise()[:, None], iterations=20)[:, 0])
        space = "space: right-anterior-superior", "space directions: (1,0,0) (0,1,0) (0,0,1) none"
        frame = "measurement frame: (0,1,0) (1,0,0) (0,0,1)"
        write("dwi.nrrd", "14 10 2 3", *space, "kinds: space space space list", frame, "b:=9")
        self.convert("dwi.nrrd", "out.nhdr")
        self.assertEqual(read_itk("out.nhdr").shape, (2, 10, 14, 3))
        for line in (
            "frame: (-0.0,-1.0,0.0) (-1.0,-0.0,0.0)",
            "kinds: list",
            "b:=9",
            "space: left-p",
        ):
            self.assertIn(line, Path("out.nhdr").read_text())

    def test_mrc_follows_its_order_of_axes_and_keeps_a_stack_apart(self):
        with mrcfile.new("in.map", noise(dtype="f2")) as file:
            file.header.mapc, file.header.mapr, file.header.maps = 3, 1, 2
            file.voxel_size, file.header.nxstart = SPACING, 5
        self.convert("in.map", "out.map")
        self.convert("out.map", "out.mha", "--iterations", "0", says=r"unit \(angstrom\)")
        self.assert_near(
            read_itk("out.mha"), expected(noise(dtype="f2").astype("f8"), (2, 0.5, 0.8))
        )
        self.assert_placed("out.mha", np.eye(3)[:, [2, 0, 1]], (2, 0.5, 0.8), (0, 0, 10))
        with mrcfile.new("in.mrcs", noise()) as file:
            file.set_image_stack()
        self.convert("in.mrcs", "out.mrcs", says="stack of images")
        self.assert_near(mrcfile.read("out.mrcs"), expected(noise()[:, None])[:, 0])

    def test_cell_data_lies_at_the_cells_centres(self):
        image = pyvista.ImageData(dimensions=(15, 11, 7), spacing=SPACING, origin=ORIGIN)
        image["u"], image["open"] = noise().ravel(), noise(seed=2).ravel() // 20
        image.save("in.vtk")
        self.convert("in.vtk", "out.mha", "--scalars", "u", "--mask-array", "open", says="open")
        self.assert_near(read_itk("out.mha"), expected(noise(), SPACING, mask=noise(seed=2) // 20))
        self.assert_placed("out.mha", origin=np.add(ORIGIN, np.divide(SPACING, 2)))


class Diffusivities(Files):
    def test_a_file_of_tensors_is_in_its_own_world(self):
        write_itk("in.mha", impulse(), TURNED)
        write_itk("k.mha", everywhere(six(TENSOR)), TURNED)
        to_nifti = np.diag([-1, -1, 1])
        affine = nibabel.affines.from_matvec(to_nifti @ TURNED * SPACING, to_nifti @ ORIGIN)
        lower = (to_nifti @ TENSOR @ to_nifti)[np.tril_indices(3)]
        scan = nibabel.Nifti1Image(everywhere(lower, (15, 13, 11, 1)), affine)
        scan.header.set_intent("symmetric matrix", (3,))
        scan.to_filename("k.nii")
        write_itk("k.nrrd", everywhere(TENSOR[np.ix_([1, 2, 0], [1, 2, 0])].ravel()), TURNED)
        frame = b"\nmeasurement frame: (0,1,0) (0,0,1) (1,0,0)\nencoding"
        Path("k.nrrd").write_bytes(Path("k.nrrd").read_bytes().replace(b"\nencoding", frame, 1))
        for name in ("k.mha", "k.nii", "k.nrrd"):
            options = f"--diffusivity-array {name} --iterations 1 --time-step 0.05"
            self.convert("in.mha", "out.mha", *options.split())
            self.assert_spread(read_itk("out.mha"), (TURNED * SPACING)[:, ::-1], TENSOR, 0.05)

    def test_vtks_files_pair_with_others_and_a_picture_is_turned_over(self):
        values, tensors = noise((1, 10, 14), "u1"), noise((140, 1), seed=2) / 100 * TENSOR.ravel()
        image = pyvista.ImageData(dimensions=(14, 10, 1))
        image["u"], image["k"] = values.ravel(), tensors
        image.set_active_tensors("k")
        image.save("k.vti")
        wanted = cd.diffuse(image, scalars="u", diffusivity_array="k")["u"].reshape(10, 14)
        self.convert("k.vti", "out.vti", "--scalars", "u", "--diffusivity-array", "k.vti")
        self.assert_near(pyvista.read("out.vti")["u"], wanted.ravel())
        PIL.Image.fromarray(values[0, ::-1]).save("in.png")
        self.convert("in.png", "out.png", "--diffusivity-array", "k.vti")
        self.assert_near(read_itk("out.png")[::-1], wanted)

    def test_a_diffusivity_file_must_match_and_is_never_overwritten(self):
        write_itk("in.mha", noise())
        write_itk("k.mha", noise(seed=2) / 100, TURNED)
        write_itk("small.mha", noise((6, 10, 13)))
        write_itk("pairs.mha", noise((6, 10, 14, 2)))
        options = "in.mha", "--overwrite", "--diffusivity-array"
        self.assert_refused("13 x 10 x 6 samples", *options, "small.mha")
        self.assert_refused("2 values a sample", *options, "pairs.mha")
        self.assert_refused("is an input", *options, "k.mha", to="k.mha")
        self.convert("in.mha", "out.mha", "--diffusivity-array", "k.mha", says="does not lie")
        wanted = expected(noise(), SPACING, diffusivity_array=noise(seed=2) / 100)
        self.assert_near(read_itk("out.mha"), wanted)


class Dicom(Files):
    def write_series(self, slices=range(6)):
        for z in slices:
            pixels = noise(dtype="i2")[z]
            pixels[0] = -2000 + np.arange(14)
            scale = {"RescaleSlope": 1 + z / 2, "RescaleIntercept": -1024}
            padding = {"PixelPaddingValue": -2000, "PixelPaddingRangeLimit": -1980}
            write_dicom(f"series/{5 * z % 6}", pixels, z, **padding, **scale)

    def test_slices_are_ordered_by_position_scaled_and_padded(self):
        self.write_series()
        Path("series/notes.txt").write_text("A head.")
        self.convert("series", "out.nrrd", says=r"fill value \(-3024")
        values = noise(dtype="i2") * (1 + np.arange(6) / 2)[:, None, None] - 1024
        values[:, 0] = -3024
        self.assert_near(read_itk("out.nrrd"), expected(values, SPACING, mask=values != -3024))
        self.assert_placed("out.nrrd")

    def test_the_frames_of_a_film_never_mix(self):
        film = {"SOPClassUID": pydicom.uid.XRayAngiographicImageStorage, "FrameTime": 33}
        write_dicom("film.dcm", noise(dtype="u2"), 0, **film)
        self.convert("film.dcm", "out.mha", "--use-image-spacing", "0", says="times")
        self.assert_near(read_itk("out_5.mha").squeeze(), expected(noise(dtype="u2")[5]))

    def test_what_is_not_one_volume_is_refused(self):
        self.write_series([0, 1, 3])
        self.assert_refused("missing", "series")
        write_dicom("series/2", noise((9, 14), "i2"), 2)
        self.assert_refused("slices differ", "series")
        write_dicom("series/2", noise((10, 14), "i2"), 2, SeriesInstanceUID="2.25.3")
        self.assert_refused("2 DICOM series", "series")
        Path("series/2").unlink()
        self.write_series()
        Path("series/5").write_bytes(Path("series/5").read_bytes()[:-50])
        self.assert_refused("cut off", "series")
        self.assert_refused("cannot write", "series/0", to="out.dcm")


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
        self.assert_refused("depth is uneven", "in.nc")
        with netCDF4.Dataset("in.nc", "a") as file:
            file.createVariable("sea", "i1", ("east", "north"))[:] = sea.T
        self.assert_refused("--scalars.*sst, sea", "in.nc")
        options = "--mask-array sea --axis-weights 1 1 0 --result-array-name smooth"
        self.convert("in.nc", "out.nc", *options.split())
        with netCDF4.Dataset("out.nc") as file:
            self.assert_same(file["sst"][:].data, values)
            wanted = expected(values[:, :, None], (4, 8, 1), mask=sea)[:, :, 0]
            self.assert_near(file["smooth"][:].data, wanted)


class Pictures(Files):
    def test_transparent_pixels_are_walls_and_alpha_stays(self):
        values = noise((10, 14, 4), "u1")
        values[3:6, 4:9] = 255, 255, 255, 0
        PIL.Image.fromarray(values).save("in.png")
        wanted = by_channel(values[..., :3], mask=values[..., 3])
        for name, read in (("out.png", PIL.Image.open), ("out.tif", tifffile.imread)):
            self.convert("in.png", name)
            self.assert_near(np.array(read(name)), np.dstack([wanted, values[..., 3]]))
        self.convert("out.tif", "out.jpg", says="transparency")

    def test_a_palette_and_16_bits(self):
        colours = PIL.Image.fromarray(noise((10, 14, 3), "u1")).quantize(16)
        colours.save("palette.png")
        deep = noise((10, 14, 3), "u2", high=65535)
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(deep, isVector=True), "deep.png")
        PIL.Image.fromarray(deep[..., 0]).save("grey.png")
        for name, wanted in (
            ("palette.png", by_channel(np.array(colours.convert("RGB")))),
            ("deep.png", by_channel(deep)),
            ("grey.png", expected(deep[..., 0])),
        ):
            self.convert(name, "out.png")
            self.assert_near(read_itk("out.png"), wanted)

    def test_slices_stack_in_natural_order_if_they_match(self):
        values = noise((12, 10, 14), "u1")
        Path("stack").mkdir()
        for number, pixels in enumerate(values, 1):
            PIL.Image.fromarray(pixels).save(f"stack/s{number}.png")
        for inputs in (["stack"], sorted(Path("stack").iterdir())):
            self.call(*inputs, "-o", "out.mha", "--overwrite")
            self.assert_near(read_itk("out.mha"), expected(values))
        for odd in (values[0, 1:], values[0].astype("u2"), np.dstack(values[:3])):
            PIL.Image.fromarray(odd).save("stack/s7.png")
            self.assert_refused("slices differ.*s7.png", "stack", to="other.mha")


class Headers(Files):
    """As editors and other programs save them."""

    TEXTS = {
        "in.mhd": "ObjectType = Image\nNDims = 3\nDimSize = 14 10 6\nElementSpacing = 0.5 0.8 2.5\n"
        "Comment = Müller\nGröße = 1\nElementToIntensityFunctionSlope = 2\n"
        "ElementType = MET_FLOAT\nElementDataFile = in.raw\n",
        "in.nhdr": "NRRD0004\ntype: float\ndimension: 3\nsizes: 14 10 6\nspacings: 0.5 0.8 2.5\n"
        "kinds: domain domain time\ncontent: Müller\nendian: little\nencoding: raw\n"
        "data file: in.raw\n",
        "in.vti": '<VTKFile type="ImageData"><ImageData WholeExtent="0 13 0 9 0 5"\n'
        'Spacing="0.5 0.8 2.5"><Piece Extent="0 13 0 9 0 5"><PointData Scalars="u">\n'
        '<DataArray type="Float32" Name="u" format="ascii">\nVALUES\n'
        "</DataArray></PointData></Piece></ImageData></VTKFile>\n",
        "in.vtk": "# vtk DataFile Version 3.0\nMüller\nASCII\nDATASET STRUCTURED_POINTS\n"
        "DIMENSIONS 14 10 6\nSPACING 0.5 0.8 2.5\nORIGIN 0 0 0\nPOINT_DATA 840\n"
        "SCALARS u float\nLOOKUP_TABLE default\nVALUES\n",
    }

    def write(self, name, old="", new="", encoding="utf-8"):
        noise().tofile("in.raw")
        text = self.TEXTS[name].replace("VALUES", " ".join(map(str, noise().ravel())))
        Path(name).write_bytes(text.replace(old, new).encode(encoding))
        return name

    def test_other_spellings_give_the_same_values(self):
        volume = expected(noise(), (0.5, 0.8, 2.5))
        film = expected(noise()[:, None], (0.5, 0.8, 1))[:, 0]
        wanted = {"in.mhd": 2 * volume, "in.nhdr": film, "in.vti": volume, "in.vtk": volume}
        for name, *change in (
            *((name, "\n", "\r\n") for name in self.TEXTS),
            *((name, "", "", "utf-8-sig") for name in ("in.mhd", "in.vti")),
            *((name, "", "", "cp1252") for name in ("in.mhd", "in.nhdr")),
            ("in.mhd", "\n", "\n\n"),
            ("in.mhd", " = ", ": "),
            ("in.nhdr", "kinds: domain domain time", "Kinds: Domain Domain Time"),
        ):
            with self.subTest(name, change=change):
                output = "out.nrrd" if name == "in.nhdr" else "out.mha"
                self.convert(self.write(name, *change), output)
                self.assert_near(read_itk(output), wanted[name])

    def test_what_would_be_misread_is_refused(self):
        for name in ("in.mhd", "in.nhdr", "in.vti"):
            self.assert_refused('is "0.5 0.8 2,5"', self.write(name, "0.8 2.5", "0.8 2,5"))
        self.assert_refused("must have 3 numbers", self.write("in.vti", "0.8 2.5", "0.8"))
        for name, encoding in (("in.mhd", "utf-16"), ("in.nhdr", "utf-8-sig")):
            self.assert_refused("byte order mark", self.write(name, encoding=encoding))
        first = self.write("in.mhd", "ObjectType = Image", "Offset = 1 2 3", "utf-8-sig")
        self.assert_refused("byte order mark", first)
        Path("in.pgm").write_bytes(b"P5\r\n14 10\r\n255\r\n" + noise((10, 14), "u1").tobytes())
        self.assert_refused("CRLF", "in.pgm")
        Path("in.nii").touch()
        self.assert_refused("is empty", "in.nii")

    @unittest.skipIf(
        sys.platform != "linux" or len(COMMAND) == 1, "other systems and pvpython take no such name"
    )
    def test_a_name_that_is_not_utf8_is_written_and_refused(self):
        name = os.fsdecode("scän.mha".encode("latin-1"))
        self.convert(self.write("in.mhd"), name)
        self.assert_refused("not in UTF-8", name)


class BadInput(Files):
    def test_a_file_that_is_cut_off_is_refused(self):
        values = noise((6, 40, 50), "u1")
        for name in ("a.mha", "a.nrrd", "a.nii", "a.nii.gz"):
            write_itk(name, values)
        write_itk("z.mha", values, useCompression=True)
        mrcfile.write("a.mrc", values)
        tifffile.imwrite("a.tif", values, metadata=None)
        tifffile.imwrite("imagej.tif", values, imagej=True)
        tifffile.imwrite("a.ome.tif", values, compression="zlib")
        axes = {"y": ("m", range(40)), "x": ("m", range(50))}
        write_netcdf("classic.nc", values[0].astype("f4"), axes, "NETCDF3_CLASSIC")
        write_netcdf("a.nc", values[0], axes)
        for name in ("a.png", "a.jpg"):
            PIL.Image.fromarray(values[0]).save(name)
        for name in ("a.vti", "a.vtk"):
            pyvista.wrap(values).save(name)
        for file in list(Path().iterdir()):
            for share in (0.9, 0.1):
                with self.subTest(file.name, share=share):
                    os.truncate(file, int(file.stat().st_size * share))
                    self.assert_refused(file.name, file)

    def test_a_library_that_is_missing_is_named(self):
        write_itk("in.mha", noise())
        script = "import sys, runpy; sys.modules['SimpleITK'] = None\n"
        script += "runpy.run_module('cudadiffusion.command', run_name='__main__')"
        text = self.python("-c", script, "in.mha", "-o", "out.tif", status=1)
        self.assertIn("pip install SimpleITK", text)


unittest.main()
