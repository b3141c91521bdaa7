"""Cuda Image Reader, on files that the field's own libraries wrote."""

import sys
import warnings
from unittest import mock

import h5py
import mrcfile
import netCDF4
import nibabel
import numpy as np
import support
import tifffile
import zarr
from paraview import servermanager, simple
from support import frame, noise, output_of, values_of

sys.path.insert(0, str(support.BUILD / "lib/python3/file-libraries"))
import SimpleITK  # noqa: E402

VOLUME = noise((3, 4, 5), np.int16)
SPACING, ORIGIN, DIRECTION = (0.5, 0.75, 2), (10, -20, 30), (0, -1, 0, 1, 0, 0, 0, 0, 1)
OURS = "Cuda Image Reader"


def itk_volume():
    image = SimpleITK.GetImageFromArray(VOLUME)
    image.SetSpacing(SPACING)
    image.SetOrigin(ORIGIN)
    image.SetDirection(DIRECTION)
    return image


def read(*paths, **properties):
    return simple.CudaImageReader(FileNames=list(map(str, paths)), **properties)


def offered_for(path):
    """The labels of the readers between which File > Open has the user choose."""
    factory = servermanager.vtkSMProxyManager.GetProxyManager().GetReaderFactory()
    factory.UpdateAvailableReaders()
    found = factory.GetReaders(str(path), servermanager.ActiveConnection.Session)
    return [found.GetString(index) for index in range(2, found.GetLength(), 3)]


class Reader(support.Case):
    def setUp(self):
        self.folder = self.scratch()
        warnings.simplefilter("ignore", DeprecationWarning)  # NumPy has some for VTK 9.5

    def assert_volume(self, reader, direction=DIRECTION):
        image = output_of(reader)
        self.assert_same(values_of(image, 0), VOLUME)
        geometry = *image.GetSpacing(), *image.GetOrigin(), *image.GetDirectionMatrix().GetData()
        np.testing.assert_allclose(geometry, (*SPACING, *ORIGIN, *direction), atol=1e-6)

    def assert_one_error(self, paths, *words, time=0, **properties):
        with support.messages() as found:
            reader = read(*paths, **properties)
            reader.UpdatePipelineInformation()
            self.assertEqual(frame(reader, time).GetNumberOfPoints(), 0)
        self.assertEqual(len(found), 1, found)
        for word in ("ERROR", *words):
            self.assertIn(word, found[0])
        return reader

    def test_volumes_keep_their_geometry(self):
        for name in ("a.nii.gz", "a.nii", "a.nrrd", "a.mha"):
            SimpleITK.WriteImage(itk_volume(), self.folder / name)
            capitals = (self.folder / name).rename(self.folder / name.upper())
            self.assertIn(OURS, offered_for(capitals))
            self.assert_volume(read(capitals))
        with mrcfile.new(self.folder / "a.mrc", VOLUME) as written:
            written.voxel_size, written.header.origin = SPACING, ORIGIN
        self.assert_volume(read(self.folder / "a.mrc"), np.eye(3).flat)

    def test_a_dicom_series_is_a_folder_or_its_files(self):
        volume, writer = itk_volume(), SimpleITK.ImageFileWriter()
        writer.KeepOriginalImageUIDOn()
        for z, name in enumerate("bca"):
            plane = volume[:, :, z : z + 1]
            place = "\\".join(map(str, plane.GetOrigin()))
            tags = {"0008|0060": "CT", "0020|000e": "1.2.3", "0020|0032": place}
            for tag, text in (tags | {"0020|0037": r"0\1\0\-1\0\0"}).items():
                plane.SetMetaData(tag, text)
            writer.SetFileName(self.folder / "new.dcm")
            writer.Execute(plane)
            (self.folder / "new.dcm").rename(self.folder / name)
        for path in (self.folder, self.folder / "a"):
            self.assertEqual(offered_for(path), [OURS])
        self.assert_volume(read(self.folder))
        self.assert_volume(read(*self.folder.iterdir()))

    def test_a_hyperstack_has_components_times_and_spacing(self):
        values, file = noise((3, 4, 2, 5, 6), np.uint16), self.folder / "cells.tif"
        notes = {"axes": "TZCYX", "spacing": 1.5, "unit": "um"}
        tifffile.imwrite(file, values, imagej=True, resolution=(4, 2), metadata=notes)
        reader = read(file)
        self.assertEqual(list(reader.TimestepValues), [0, 1, 2])
        unchanged = support.diffusion(reader, Iterations=0, OutputType="Same As Input")
        for time in (2, 0, 1):
            image = frame(unchanged, time)
            self.assert_same(values_of(image, 0), np.moveaxis(values[time], 1, -1))
            self.assertEqual(image.GetSpacing(), (0.25, 0.5, 1.5))

    def test_the_files_of_a_series_are_read_as_they_are_needed(self):
        files = [self.folder / f"{time}.nii" for time in range(4)]
        for time, values in enumerate((VOLUME, VOLUME + 1, VOLUME[1:])):
            nibabel.save(nibabel.Nifti1Image(values.T, np.eye(4)), files[time])
        files[3].touch()
        self.assert_one_error(files, "3.nii", "empty", time=3)
        reader = self.assert_one_error(files, "2.nii", "differs in size", time=2)
        for time in (1, 0):
            self.assert_same(values_of(frame(reader, time), 0), VOLUME + time)

    def test_a_netcdf_variable_is_chosen_and_may_be_uneven(self):
        places = {"z": [0, 1, 5], "y": [0, 2, 4, 6], "x": [1, 2, 3, 4, 5]}
        with netCDF4.Dataset(self.folder / "sea.nc", "w") as written:
            for axis, values in places.items():
                written.createDimension(axis, len(values))
                written.createVariable(axis, "f8", axis)[:] = values
            for number, name in enumerate(("salt", "heat")):
                written.createVariable(name, "i2", tuple(places))[:] = VOLUME + number
        reader = self.assert_one_error([self.folder / "sea.nc"], "needs Scalars", "salt, heat")
        reader.Scalars = "heat"
        grid = output_of(reader)
        self.assert_same(values_of(grid, "heat"), VOLUME + 1)
        self.assertEqual(support.vtk_to_numpy(grid.GetZCoordinates()).tolist(), places["z"])

    def test_arrays_take_an_order_of_axes(self):
        np.save(self.folder / "a.npy", VOLUME)
        zarr.save(str(self.folder / "a.zarr"), VOLUME)
        with h5py.File(self.folder / "a.h5", "w") as written:
            written["cells"] = VOLUME
        for name in ("a.npy", "a.zarr", "a.h5"):
            self.assertIn(OURS, offered_for(self.folder / name))
            reader = read(self.folder / name)
            self.assert_same(values_of(output_of(reader), 0), VOLUME)
            reader.AxisOrder = "TYX"
            self.assert_same(values_of(frame(reader, 2), 0), VOLUME[2:])
        self.assert_one_error([self.folder / "a.npy"], "Axis Order", AxisOrder="xxq")

    def test_a_file_is_read_again_on_request(self):
        np.save(self.folder / "a.npy", VOLUME)
        reader = simple.OpenDataFile(str(self.folder / "a.npy"))
        reader.UpdatePipeline()
        np.save(self.folder / "a.npy", VOLUME + 1)
        simple.ReloadFiles(reader)
        self.assert_same(values_of(output_of(reader), 0), VOLUME + 1)

    def test_it_leaves_to_paraview_what_paraview_opened(self):
        for path in (support.SCAN, support.CELL, self.folder, __file__):
            self.assertNotIn(OURS, offered_for(path))
        for name in ("a.tif", "a.nrrd", "a.mha", "a.mrc"):
            SimpleITK.WriteImage(itk_volume(), self.folder / name)
            self.assertIn(OURS, offered_for(self.folder / name))
            opened = simple.OpenDataFile(str(self.folder / name))
            self.assertNotEqual(opened.GetXMLLabel(), OURS)

    def test_a_failure_is_one_message(self):
        file = self.folder / "a.nii.gz"
        self.assert_one_error([file], "a.nii.gz", "no such file")
        self.assert_one_error([support.SCAN], "ParaView's own")
        SimpleITK.WriteImage(itk_volume(), file)
        with mock.patch.dict(sys.modules, nibabel=None):
            sys.modules.pop("cudadiffusion.command.formats.nifti", None)
            self.assert_one_error([file], "pip install nibabel", "ParaView's Python")
        file.write_bytes(file.read_bytes()[:-30])
        self.assert_one_error([file], "a.nii.gz")

    def test_a_state_file_reads_the_file_again(self):
        SimpleITK.WriteImage(itk_volume(), self.folder / "a.nii.gz")
        read(self.folder / "a.nii.gz", registrationName="scan")
        simple.SaveState(str(self.folder / "saved.pvsm"))
        self.tearDown()
        simple.LoadState(str(self.folder / "saved.pvsm"))
        self.assert_volume(simple.FindSource("scan"))


support.main()
