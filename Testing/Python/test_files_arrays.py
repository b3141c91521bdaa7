"""cuda-diffuse on HDF5, NumPy, raw and MGH files."""

import gzip
import json
import os
import unittest
from pathlib import Path

import h5py
import nibabel
import numpy as np
import PIL.Image
from command_case import ORIGIN, SPACING, TURNED, Files, read_itk, write_itk
from common import by_channel, expected, noise


def read_hdf5(file, name):
    with h5py.File(file) as source:
        return source[name][...]


class Hdf5(Files):
    def test_all_but_the_chosen_dataset_is_kept(self):
        values, mask = noise(dtype=">u2"), noise(seed=2) > 30
        with h5py.File("in.H5", "w", userblock_size=512) as file:
            scan = file.create_dataset("t0/raw", data=values, chunks=(2, 5, 7), compression="gzip")
            scan.attrs.update(element_size_um=SPACING[::-1], who="Müller", lens=np.bytes_("63x"))
            file["t0/mask"], file["notes"], file["z"] = mask, ["a", "b"], np.arange(6.0)
            file["latest"] = h5py.SoftLink("/t0/raw")
            file["z"].make_scale("z"), scan.dims[0].attach_scale(file["z"])
            file.attrs["first"] = file["notes"].ref
        self.assert_refused("needs --scalars.*t0/mask, t0/raw", "in.H5")
        self.assert_refused('no "raw"', "in.H5", "--scalars", "raw")
        self.assert_refused("several arrays; save", "in.H5", "--mask-array", "in.H5")
        self.convert("in.H5", "out.h5", "--mask-array", "/t0/mask")
        with h5py.File("out.h5") as file:
            result = file["latest"]
            self.assert_near(result, expected(values, SPACING, mask=mask))
            self.assertEqual((result.attrs["who"], result.attrs["lens"]), ("Müller", b"63x"))
            self.assertEqual((result.chunks, result.compression), ((2, 5, 7), "gzip"))
            self.assertEqual((result.dims[0][0], file.userblock_size), (file["z"], 512))
            self.assertEqual(file[file.attrs["first"]][1], b"b")
            self.assert_same(file["t0/mask"][...], mask)
        self.convert("in.H5", "out.h5", "--scalars", "/latest", "--result-array-name", "smooth")
        self.assert_near(read_hdf5("out.h5", "smooth"), expected(values, SPACING))
        self.assert_same(read_hdf5("out.h5", "t0/raw"), values)
        self.convert("in.H5", "out.mha", "--scalars", "t0/raw", says=r"\(um\), other datasets")
        self.assert_placed("out.mha", origin=(0, 0, 0))

    def test_the_room_of_the_old_samples_is_used_again(self):
        with h5py.File("in.h5", "w") as file:
            file["u"], file["later"] = noise((40, 50, 60)), [1]
        self.convert("in.h5", "out.h5")
        self.assertLess(Path("out.h5").stat().st_size, 1.1 * Path("in.h5").stat().st_size)

    def test_axes_by_their_labels_or_by_ilastiks_tags(self):
        values = noise((6, 10, 14, 2))
        tags = json.dumps({"axes": [{"key": key} for key in "xycz"]})
        for key, names in (("DIMENSION_LABELS", ["X", "Y", "channel", "Z"]), ("axistags", tags)):
            with h5py.File("in.h5", "w") as file:
                file["u"] = values.transpose(2, 1, 3, 0)
                file["u"].attrs.update({key: names, "resolution": SPACING, "offset": ORIGIN})
            self.convert("in.h5", "out.h5")
            self.convert("out.h5", "out.mha", "--iterations", "0")
            self.assert_near(read_itk("out.mha"), by_channel(values, SPACING))
            self.assert_placed("out.mha")

    def test_a_dimension_scale_gives_the_spacing(self):
        with h5py.File("in.h5", "w") as file:
            file["u"], file["depth"] = noise(), 7 + 2 * np.arange(6)
            file["depth"].attrs["units"] = np.bytes_("mm")
            file["depth"].make_scale(), file["u"].dims[0].attach_scale(file["depth"])
        self.convert("in.h5", "out.mha")
        self.assert_placed("out.mha", spacing=(1, 1, 2), origin=(0, 0, 7))

    def test_a_fill_value_is_a_wall_and_the_scale_is_applied(self):
        values = noise(dtype="i2")
        values[2, 3:6] = -1
        with h5py.File("in.h5", "w") as file:
            file["u"] = values
            file["u"].attrs.update(_FillValue=np.int16(-1), scale_factor=0.5, units="K")
        self.convert("in.h5", "out.h5")
        self.convert("out.h5", "again.h5", "--iterations", "0")
        wanted = expected(np.where(values < 0, np.nan, values / 2))
        self.assert_near(read_hdf5("again.h5", "u"), wanted)

    def test_a_linked_file_is_never_written(self):
        with h5py.File("data.h5", "w") as data, h5py.File("in.h5", "w") as file:
            data["scan/u"], file["scan"] = noise(), h5py.ExternalLink("data.h5", "scan")
        self.assert_refused("link into .*data.h5", "in.h5", "--scalars", "scan/u", to="out.h5")

    def test_a_flux_is_a_dataset(self):
        with h5py.File("in.h5", "w") as file:
            file["u"] = noise()
        options = "--steady-state --boundary-x value --face-values 13 0 0 0 0 0 --compute-flux"
        self.convert("in.h5", "out.h5", *options.split())
        flux = np.broadcast_to([13 / 14, 0, 0], (6, 10, 14, 3))
        self.assert_near(read_hdf5("out.h5", "Flux"), flux, 1e-3)

    def test_a_virtual_dataset_needs_its_sources(self):
        Path("scan").mkdir()
        layout = h5py.VirtualLayout(noise().shape, "f4")
        for z, name in ((np.s_[:3], "a.h5"), (np.s_[3:], "/moved/b.h5")):
            with h5py.File(f"scan/{Path(name).name}", "w") as file:
                file["u"] = noise()[z]
            layout[z] = h5py.VirtualSource(name, "u", (3, 10, 14))
        with h5py.File("scan/in.h5", "w") as file:
            file.create_virtual_dataset("u", layout)
        self.convert("scan/in.h5", "whole.npy")
        self.assert_near(np.load("whole.npy"), expected(noise()))
        h5py.File("scan/a.h5", "w").close()
        self.assert_refused("source a.h5: .*'u'", "scan/in.h5")
        Path("scan/b.h5").rename("scan/a.h5")
        self.assert_refused("source /moved/b.h5 is missing", "scan/in.h5")

    def test_a_spacing_of_one_number_counts_and_a_text_warns(self):
        for note, step, says in ((0.5, 0.5, None), ([2], 2, None), ("2 1 0.5", 1, "--spacing")):
            with h5py.File("in.h5", "w") as file:
                file.create_dataset("u", data=noise()).attrs["voxel_size"] = note
            self.convert("in.h5", "out.mha", says=says)
            self.assert_placed("out.mha", spacing=[step] * 3, origin=(0, 0, 0))
        self.convert("in.h5", "out.mha", "--spacing", "2")


class NumPy(Files):
    def test_the_shape_tells_the_axes(self):
        picture, channels = noise((10, 14, 3), "u1"), noise((6, 10, 14, 2))
        film, hyperstack = noise((2, 6, 10, 14)), noise((2, 3, 6, 10, 14))
        for values, wanted in (
            (np.asfortranarray(noise(dtype=">f8")), expected(noise(dtype="f8"))),
            (picture, by_channel(picture)),
            (channels, by_channel(channels)),
            (film, expected(film)),
            (hyperstack, expected(hyperstack)),
        ):
            with self.subTest(values.shape):
                np.save("in.npy", values)
                self.convert("in.npy", "out.NPY")
                self.assert_near(np.load("out.NPY"), wanted)

    def test_the_axes_may_be_given_and_hold_for_a_mask_too(self):
        values, mask = noise((2, 6, 10, 14)), noise(seed=2) > 30
        np.save("in.npy", values.T), np.save("mask.npy", mask.T)
        options = "--axis-order XYZT --mask-array mask.npy --spacing 0.5 0.8 2"
        self.convert("in.npy", "out.npy", *options.split())
        self.assert_near(np.load("out.npy").T, expected(values, SPACING, mask=mask))
        self.assert_refused("does not fit the axes zyx", "in.npy", "--axis-order", "zyx")
        self.call("in.npy", "-o", "out.npy", "--axis-order", "xxzt", status=2)

    def test_many_channels_are_written_as_they_will_be_read_or_with_a_warning(self):
        values = noise((2, 6, 5, 10, 14))
        with h5py.File("in.h5", "w") as file:
            file["film"], file["frame"] = values, values[0]
        self.convert("in.h5", "out.npy", "--scalars", "film", says="other datasets")
        self.assert_near(np.load("out.npy"), expected(values))
        options = "--scalars", "frame", "--axis-order", "czyx"
        self.convert("in.h5", "out.npy", *options, says="--axis-order zyxc")

    def test_a_picture_stays_one(self):
        PIL.Image.fromarray(values := noise((10, 14, 3), "u1")).save("in.png")
        self.convert("in.png", "out.npy", "--iterations", "0")
        self.assert_same(np.load("out.npy"), values)
        self.assert_refused("--axis-order is for .*NumPy", "in.png", "--axis-order", "yxc")

    def test_objects_are_not_unpickled(self):
        np.save("in.npy", np.array([{}, {}]))
        self.assert_refused("Object arrays", "in.npy")


class Raw(Files):
    SHAPE = "--raw-shape", "14", "10", "6"

    def test_either_byte_order(self):
        values = noise(dtype="u2")
        values[0, 0, :2] = 0xFEFF, 0x41  # which look like a text's byte order mark
        for order, sign in (("big", ">"), ("little", "<")):
            values.astype(f"{sign}u2").tofile("in.RAW")
            options = *self.SHAPE, "--raw-type", "uint16", "--raw-byte-order", order
            says = f"--raw-shape 14 10 6 --raw-type float32 --raw-byte-order {order}"
            self.convert("in.RAW", "out.raw", *options, says=says)
            self.assert_near(np.fromfile("out.raw", f"{sign}f4"), expected(values).ravel())

    def test_a_size_that_does_not_fit_is_refused(self):
        noise().tofile("in.raw")
        for kind, size in (("uint16", 1680), ("float64", 6720)):
            cause = f"3360 bytes, and 14 x 10 x 6 {kind} would have {size}"
            self.assert_refused(cause, "in.raw", *self.SHAPE, "--raw-type", kind)
        self.assert_refused("pass --raw-shape", "in.raw")
        self.assertIn("--raw-type", self.call("in.raw", "-o", "out.raw", *self.SHAPE, status=2))


class Mgh(Files):
    def test_the_header_and_the_tags_are_kept(self):
        values, affine = noise((2, 6, 10, 14), "u1"), np.eye(4)
        affine[:3] = np.column_stack([TURNED * SPACING, ORIGIN])
        scan = nibabel.MGHImage(values.T, affine)
        scan.header["tr"], tags = 2300, b"\0\0\0\3\0\0\0\0\0\0\0\4mri\0"
        Path("in.MGZ").write_bytes(gzip.compress(scan.to_bytes() + tags))
        self.convert("in.MGZ", "out.mgh")
        result = nibabel.MGHImage.from_bytes(stored := Path("out.mgh").read_bytes())
        self.assert_near(result.get_fdata().T, expected(values, SPACING))
        self.assert_same(result.header.get_affine(), scan.header.get_affine())
        self.assertEqual((result.header["tr"], stored.endswith(tags)), (2300, True))
        self.convert("in.MGZ", "out.nii", says="times")
        self.assert_near(nibabel.load("out_1.nii").affine, affine)

    def test_doubles_are_narrowed_with_a_warning(self):
        write_itk("in.mha", noise(dtype="f8"))
        self.convert("in.mha", "out.mgz", says="precision of float64")
        self.assert_near(nibabel.load("out.mgz").get_fdata().T, expected(noise(), SPACING))


class BadInput(Files):
    def test_a_file_that_is_cut_off_is_refused(self):
        np.save("a.npy", noise())
        with h5py.File("a.h5", "w") as file:
            file["u"] = noise()
        for name in ("a.mgz", "a.mgh"):
            nibabel.MGHImage(noise(), np.eye(4)).to_filename(name)
        for file in list(Path().iterdir()):
            os.truncate(file, int(file.stat().st_size * 0.9))
            self.assert_refused(file.name, file)


unittest.main()
