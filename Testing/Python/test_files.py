"""cuda-diffuse on files as people have them."""

import os
import sys
import unittest
from pathlib import Path

import mrcfile
import netCDF4
import nibabel
import numpy as np
import PIL.Image
import pyvista
import tifffile
from command_case import COMMAND, ORIGIN, SPACING, TURNED, Files, read_itk, write_itk, write_netcdf
from common import by_channel, expected, noise


class Volumes(Files):
    def test_geometry_passes_through_each_format_in_any_letter_case(self):
        for ending, turn in (
            *((e, TURNED) for e in ("Nii.GZ", "MGZ", "NRRD", "nhdr", "MHA", "Vti")),
            ("NC", np.diag([1.0, -1, 1])),
            *((e, None) for e in ("MRC", "map.gz", "TIF", "vtk", "pvti", "Zarr", "H5")),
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
        for ending in ("nii", "tif", "vti", "zarr", "h5"):
            says = "origin" if ending == "tif" else None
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

    def test_mrc_with_imods_bytes_or_with_no_machine_stamp(self):
        imod, signed = 1146047817, noise(dtype="i1", low=-100)
        for stored, patches, values in (
            (signed, {152: [imod, 0]}, signed.view("u1")),
            (signed, {152: [imod, 1]}, signed),
            (signed, {76: np.float32([0, 255]).view("i4")}, signed.view("u1")),
            (noise(), {212: [0]}, noise()),
            (noise(dtype=">i2"), {208: [0, 0]}, noise(dtype="i2")),
        ):
            with self.subTest(patches=patches):
                mrcfile.write("in.mrc", stored, overwrite=True)
                with Path("in.mrc").open("r+b") as file:
                    for place, words in patches.items():
                        file.seek(place), file.write(np.int32(words).tobytes())
                self.convert("in.mrc", "out.mrc")
                self.assert_near(mrcfile.read("out.mrc"), expected(values))

    def test_nifti_with_neither_form_is_not_mirrored_or_moved(self):
        scan = nibabel.Nifti1Image(noise().T, None)
        scan.header.set_zooms(SPACING)
        scan.to_filename("in.nii")
        self.convert("in.nii", "out.mha")
        self.assert_placed("out.mha", origin=(0, 0, 0))
        self.convert("in.nii", "out.nii")
        self.assertEqual(nibabel.load("out.nii").header, nibabel.load("in.nii").header)

    def test_cell_data_lies_at_the_cells_centres(self):
        image = pyvista.ImageData(dimensions=(15, 11, 7), spacing=SPACING, origin=ORIGIN)
        image["u"], image["open"] = noise().ravel(), noise(seed=2).ravel() // 20
        image.save("in.vtk")
        self.convert("in.vtk", "out.mha", "--scalars", "u", "--mask-array", "open", says="open")
        self.assert_near(read_itk("out.mha"), expected(noise(), SPACING, mask=noise(seed=2) // 20))
        self.assert_placed("out.mha", origin=np.add(ORIGIN, np.divide(SPACING, 2)))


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

    def test_a_note_in_latin_1_stays_text(self):
        self.convert(self.write("in.mhd", "Comment", "Author", "latin-1"), "out.mhd")
        self.assertIn("Author = Müller", Path("out.mhd").read_text("utf-8"))
        self.convert(self.write("in.vtk", " u ", " Größe ", "latin-1"), "out.nc")
        with netCDF4.Dataset("out.nc") as file:
            self.assertIn("Größe", file.variables)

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
        sys.platform != "linux" or COMMAND, "other systems and pvpython take no such name"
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
        Path("a.pgm").write_bytes(b"P5 50 40 200\n" + values[0].tobytes())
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

    def test_a_flipped_bit_in_compressed_samples_is_refused(self):
        for name, samples in (("a.nii.gz",) * 2, ("a.mha",) * 2, ("a.mhd", "a.zraw")):
            with self.subTest(name):
                write_itk(name, noise((10, 21, 22)), useCompression=True)
                self.convert(name, "whole.mha")
                data = bytearray(Path(samples).read_bytes())
                data[-5 if name == "a.nii.gz" else -1] ^= 16  # in the sum, so that all else reads
                Path(samples).write_bytes(data)
                self.assert_refused(f"{name}.*(CRC|damaged)", name)


unittest.main()
