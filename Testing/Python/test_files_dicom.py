"""cuda-diffuse on DICOM files."""

import os
import struct
import unittest
from pathlib import Path

import imagecodecs
import nibabel
import numpy as np
import pydicom
from command_case import ORIGIN, SPACING, Files, read_itk
from common import by_channel, expected, impulse, noise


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


def item(**tags):
    """A sequence of one."""
    entry = pydicom.Dataset()
    entry.update(tags)
    return [entry]


def write_enhanced(name, frames, slices, slopes, times=None, **tags):
    shared = item(
        PixelMeasuresSequence=item(PixelSpacing=[SPACING[1], SPACING[0]]),
        PlaneOrientationSequence=item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0]),
    )
    each = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=[*ORIGIN[:2], ORIGIN[2] + 2 * int(z)]),
            PixelValueTransformationSequence=item(RescaleSlope=slope, RescaleIntercept=0),
            FrameContentSequence=item(TemporalPositionIndex=int(time) + 1),
        )[0]
        for z, slope, time in zip(slices, slopes, times or [0] * len(frames), strict=True)
    ]
    tags |= {"SharedFunctionalGroupsSequence": shared, "PerFrameFunctionalGroupsSequence": each}
    tags |= {"PixelSpacing": None, "SOPClassUID": pydicom.uid.EnhancedCTImageStorage}
    write_dicom(name, frames, 99, **tags)


def csa_header(**tags):
    """Siemens's private header, of texts and whole numbers."""
    data = struct.pack("<8s2I", b"SV10", len(tags), 77)
    for name, values in tags.items():
        kind = b"SH" if isinstance(values[0], str) else b"IS"
        data += struct.pack("<64si4s3i", name.encode(), len(values), kind, 0, len(values), 77)
        data += b"".join(struct.pack("<4i8s", 8, 8, 77, 8, str(its).encode()) for its in values)
    return data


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
        times = [item(FrameContentSequence=item(TemporalPositionIndex=t + 1))[0] for t in range(6)]
        for film in ({"FrameTime": 33}, {"PerFrameFunctionalGroupsSequence": times}):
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

    def test_each_frame_has_its_own_scale_place_and_time(self):
        stored, order = noise((12, 10, 14), "i2"), np.random.default_rng(1).permutation(12)
        stored[:, 4, 3:9], slopes = -2000, 1 + np.arange(12) / 4
        places = order % 6, slopes[order].tolist(), list(order // 6)
        write_enhanced("in.dcm", stored[order], *places, PixelPaddingValue=-2000)
        self.convert("in.dcm", "out.mha", says="fill value")
        values = np.where(stored == -2000, np.nan, stored * slopes[:, None, None])
        for time, volume in enumerate(values.reshape(2, 6, 10, 14)):
            self.assert_near(
                read_itk(f"out_{time}.mha"), np.nan_to_num(expected(volume, SPACING), nan=-2000)
            )
        self.assert_placed("out_1.mha")

    def test_frames_that_descend_keep_their_order(self):
        write_enhanced("in.dcm", noise(dtype="u2"), range(0, -6, -1), [1] * 6)
        self.convert("in.dcm", "out.mha")
        self.assert_near(read_itk("out.mha"), expected(noise(dtype="u2"), SPACING))
        self.assert_placed("out.mha", np.diag([1, 1, -1]))

    def test_the_clock_tells_time_points_apart(self):
        values, clock = noise((2, 10, 14), "i2"), [("20001231", "235959.5"), ("20010101", "000001")]
        for time, (day, hour) in enumerate(clock):
            tags = {"InstanceNumber": 1, "AcquisitionDate": day, "AcquisitionTime": hour}
            write_dicom(f"series/{1 - time}", values[time], 0, **tags)
        self.convert("series", "out.mha", "--iterations", "0", says="times")
        np.testing.assert_array_equal(read_itk("out_1.mha").squeeze(), values[1])

    def test_the_tiles_of_a_mosaic_are_slices(self):
        tiles = noise((4, 10, 14), "u2")
        corner = np.subtract(ORIGIN, np.multiply(SPACING, (7, 5, 0))).tolist()
        tags = {"ImageType": ["ORIGINAL", "PRIMARY", "MOSAIC"], "ImagePositionPatient": corner}
        mosaic = np.block([[tiles[0], tiles[1]], [tiles[2], tiles[3]]])
        write_dicom("in.dcm", mosaic, 0, SpacingBetweenSlices=SPACING[2], **tags)
        self.assert_refused("mosaic", "in.dcm")
        file = pydicom.dcmread("in.dcm")
        header = csa_header(
            AcquisitionMatrixText=["10*14"],
            NumberOfImagesInMosaic=[3],
            SliceNormalVector=[0, 0, -1],
        )
        file.private_block(0x29, "SIEMENS CSA HEADER", create=True).add_new(0x10, "OB", header)
        file.add_new(0x00291008, "CS", "IMAGE NUM 4")
        file.save_as("in.dcm")
        self.convert("in.dcm", "out.mha")
        self.assert_near(read_itk("out.mha"), expected(tiles[:3], SPACING))
        self.assert_placed("out.mha", np.diag([1, 1, -1]))

    def test_a_folder_holds_time_points(self):
        values = noise((2, 3, 10, 14), "i2")
        for key in ("TemporalPositionIdentifier", "TriggerTime", "EchoTime", "InstanceNumber"):
            for time, z in np.ndindex(2, 3):
                write_dicom(f"{key}/{z}{1 - time}.dcm", values[time, z], z, **{key: 9 + time})
            self.convert(key, "out.mha", says="times")
            found = np.stack([read_itk("out_0.mha"), read_itk("out_1.mha")])
            self.assert_near(found, expected(values, SPACING))
        Path("InstanceNumber/10.dcm").unlink()
        self.assert_refused("from 1 to 2 slices", "InstanceNumber")
        write_dicom("InstanceNumber/10.dcm", values[0, 0], 1, InstanceNumber=9)
        self.assert_refused("no difference", "InstanceNumber")

    def test_a_dose_and_a_lookup_table_are_applied(self):
        stored, table = noise(dtype="u2"), np.arange(100) ** 2
        dose = {"DoseGridScaling": 0.01, "GridFrameOffsetVector": list(range(0, 12, 2))}
        write_dicom("dose.dcm", stored, 0, SOPClassUID=pydicom.uid.RTDoseStorage, **dose)
        lookup = item(LUTDescriptor=[100, 0, 16])
        lookup[0].add_new("LUTData", "US", table.tolist())
        write_dicom("table.dcm", stored, 0, ModalityLUTSequence=lookup, SpacingBetweenSlices=2)
        for name, values in (("dose.dcm", stored * 0.01), ("table.dcm", table[stored])):
            self.convert(name, "out.mha")
            self.assert_near(read_itk("out.mha"), expected(values, SPACING))
            self.assert_placed("out.mha")

    def test_a_palette_in_either_byte_order(self):
        indices, table = noise((10, 14), "u1"), noise((256, 3), "u2", high=65535)
        for order, syntax in (("<", "ExplicitVRLittleEndian"), (">", "ExplicitVRBigEndian")):
            file = pydicom.Dataset()
            file.SOPClassUID = pydicom.uid.UltrasoundImageStorage
            file.set_pixel_data(indices, "PALETTE COLOR", 8)
            for name, levels in zip(("Red", "Green", "Blue"), table.T, strict=True):
                file.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
                data = levels.astype(f"{order}u2").tobytes()
                file.add_new(f"{name}PaletteColorLookupTableData", "OW", data)
            file.file_meta.TransferSyntaxUID = getattr(pydicom.uid, syntax)
            file.save_as("in.dcm", enforce_file_format=True)
            self.convert("in.dcm", "out.mha")
            self.assert_near(read_itk("out.mha"), by_channel(table[indices] >> 8))

    def test_padding_where_0_is_white_or_where_a_sample_scales_to_it(self):
        stored = noise((2, 10, 14), "u2", low=200, high=400)
        stored[:, :2], stored[1, 5, 5] = 100, 50
        tags = {"PixelPaddingValue": 100, "PhotometricInterpretation": "MONOCHROME1"}
        for z in range(2):
            write_dicom(f"series/{z}", stored[z], z, RescaleSlope=1 + z, RescaleIntercept=0, **tags)
        self.convert("series", "out.nii", says="0 is white")
        values = np.where(stored == 100, np.nan, stored * [[[1]], [[2]]])
        self.assert_near(nibabel.load("out.nii").get_fdata().T, expected(values, SPACING))

    def test_compressed_pixels(self):
        grey, colours = noise((10, 14), "u2", high=4000), noise((10, 14, 3), "u2", high=65535)
        scale = {"RescaleSlope": 0.5, "RescaleIntercept": -1024}
        for syntax, data in (
            (
                pydicom.uid.JPEGLosslessSV1,
                imagecodecs.jpeg8_encode(grey, lossless=True, bitspersample=16),
            ),
            (pydicom.uid.JPEGLSLossless, imagecodecs.jpegls_encode(grey)),
            (pydicom.uid.JPEG2000Lossless, imagecodecs.jpeg2k_encode(grey, codecformat="j2k")),
        ):
            with self.subTest(syntax.name):
                write_dicom("in.dcm", grey, 0, **scale)
                file = pydicom.dcmread("in.dcm")
                file.file_meta.TransferSyntaxUID = syntax
                file.PixelData = pydicom.encaps.encapsulate([bytes(data)])
                file.save_as("in.dcm")
                self.convert("in.dcm", "out.mha")
                self.assert_near(read_itk("out.mha")[0], expected(grey * 0.5 - 1024, SPACING))
        file.set_pixel_data(colours, "RGB", 16)
        del file.RescaleSlope, file.RescaleIntercept
        file.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
        file.compress(pydicom.uid.RLELossless, colours)
        file.save_as("in.dcm")
        self.convert("in.dcm", "out.mha")
        self.assert_near(read_itk("out.mha")[0], by_channel(colours, SPACING))

    def test_a_tilted_gantry_shears_the_volume(self):
        for z, pixels in enumerate(1000 * impulse()):
            write_dicom(f"series/{z}", pixels.astype("u2"), 0, ImagePositionPatient=[0, z / 2, z])
        self.convert("series", "out.mha", "--iterations", "1", "--time-step", "0.05")
        steps = np.array([[0, 0, 0.5], [0.5, 0.8, 0], [1, 0, 0]])
        self.assert_spread(read_itk("out.mha"), steps, np.eye(3), 0.05)
        self.assert_refused("sheared by 26.6 degrees", "series", "--denoise", to="no.mha")

    def test_a_slice_that_is_cut_off_before_its_mark_is_named(self):
        self.write_series()
        Path("series/README").write_text("A head."), Path("series/DICOMDIR").touch()
        self.convert("series", "whole.tif")
        for size in (100, 0):
            os.truncate("series/1", size)  # the last
            self.assert_refused("series/1 .*cut off", "series")
        Path("series/1").rename("series/last")
        self.convert("series", "whole.tif", says="series/last is left out")


unittest.main()
