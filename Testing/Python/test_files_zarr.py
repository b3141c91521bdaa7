"""cuda-diffuse on Zarr and OME-Zarr stores."""

import os
import unittest
import warnings
from pathlib import Path

import numpy as np
import tifffile
import zarr
from command_case import COMMAND, ORIGIN, SPACING, Files, read_itk, write_itk
from common import expected, noise

VERSIONS = (2,) if COMMAND else (2, 3)  # the system's zarr may be too old for 3
OMERO = {"channels": [{"label": "DAPI µ", "color": "0000FF"}, {"label": "GFP", "color": "00FF00"}]}
AXES = [{"name": "t", "type": "time", "unit": "second"}, {"name": "c", "type": "channel"}]
AXES += [{"name": "z", "type": "space", "unit": "nanometer"}]
AXES += [{"name": name, "type": "space", "unit": "micrometer"} for name in "yx"]


def transforms(scale, shift):
    return [{"type": "scale", "scale": scale}, {"type": "translation", "translation": shift}]


def write_ome(folder, values, version, **more):
    """Two levels, at SPACING and ORIGIN once the pyramid's own transform is applied."""
    group, levels = zarr.open_group(folder, mode="w", zarr_format=version), []
    for step in (1, 2):
        names = {"dimension_names": "tczyx"} if version == 3 else {}
        level = values[..., ::step, ::step].copy()
        group.create_array(f"s{step}", data=level, chunks=(1, 1, 4, 4, 4), **names)
        place = transforms([5, 1, 2000, 0.8 * step, step], [0, 0, 7000, 12, -40])
        levels.append({"path": f"s{step}", "coordinateTransformations": place})
    common = transforms([1, 1, 1, 1, 0.5], [0, 0, 0, 0, -10])
    pyramid = {"axes": AXES, "datasets": levels, "coordinateTransformations": common}
    if version == 2:
        group.attrs.update(multiscales=[pyramid | {"version": "0.4"}], **more)
    else:
        group.attrs["ome"] = {"version": "0.5", "multiscales": [pyramid], **more}


def write_labelled(folder, values, labels, version):
    write_ome(folder, values, version, omero=OMERO)
    zarr.open_group(f"{folder}/labels", mode="w", zarr_format=version)
    write_ome(f"{folder}/labels/cells", labels, version, **{"image-label": {}})


def metadata_of(group):
    return group.attrs.get("ome", group.attrs)


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in Path(folder).rglob("*") if f.is_file()}


class Ome(Files):
    VALUES, LABELS = noise((2, 2, 6, 10, 13), "u2"), noise((1, 1, 6, 10, 13), "u1", high=3) * 7

    def test_the_pyramid_is_made_anew_and_the_rest_is_kept(self):
        wanted = expected(self.VALUES, SPACING, mask=self.LABELS)
        even = np.concatenate([wanted, wanted[..., -1:]], -1)
        for version in VERSIONS:
            with self.subTest(version):
                write_labelled("in.ome.zarr", self.VALUES, self.LABELS, version)
                with warnings.catch_warnings(action="ignore"):
                    zarr.consolidate_metadata("in.ome.zarr")
                self.convert("in.ome.zarr", "Out.ZARR", "--mask-array", "labels/cells")
                result = zarr.open_group("Out.ZARR", mode="r", use_consolidated=True)
                self.assertEqual(result.metadata.zarr_format, version)
                self.assert_near(result["s1"], wanted)
                self.assert_near(result["s2"], even.reshape(2, 2, 6, 5, 2, 7, 2).mean((4, 6)))
                self.assertEqual(result["s1"].chunks, (1, 1, 4, 4, 4))
                (pyramid,) = metadata_of(result)["multiscales"]
                self.assertEqual((pyramid["axes"], metadata_of(result)["omero"]), (AXES, OMERO))
                self.assertEqual(
                    pyramid["datasets"][1]["coordinateTransformations"],
                    transforms([5, 1, 2000, 1.6, 2], [0, 0, 7000, 12.4, -39.5]),
                )
                self.assertEqual(contents("Out.ZARR/labels"), contents("in.ome.zarr/labels"))

    def test_a_level_or_the_labels_by_their_folder(self):
        write_labelled("in.zarr", self.VALUES[:1, :1], self.LABELS, VERSIONS[-1])
        self.convert("in.zarr", "out.mha", says=r"\(um\), channels' names.*other images")
        self.assert_placed("out.mha")
        self.convert("in.zarr/s2", "out.mha", says="um")
        self.assert_placed("out.mha", spacing=(1, 1.6, 2))
        self.convert("in.zarr", "out.mha", "--mask-array", "in.zarr/labels/cells", says="um")
        wanted = expected(self.VALUES[0, 0], SPACING, mask=self.LABELS)
        self.assert_near(read_itk("out.mha"), wanted)

    def test_a_pyramid_of_labels_gets_no_new_label(self):
        write_labelled("in.zarr", self.VALUES, self.LABELS, 2)
        self.convert("in.zarr", "out.zarr", "--scalars", "labels/cells", "--iterations", "0")
        self.assert_near(zarr.open("out.zarr/labels/cells/s2"), self.LABELS[..., ::2, ::2], 0)
        self.assertEqual(contents("out.zarr/s1"), contents("in.zarr/s1"))

    def test_an_image_among_several(self):
        zarr.open_group("in.zarr", mode="w", zarr_format=2).attrs["bioformats2raw.layout"] = 3
        write_ome("in.zarr/0", self.VALUES, 2)
        self.convert("in.zarr", "first.zarr")
        self.assert_near(zarr.open("first.zarr/0/s1"), expected(self.VALUES, SPACING))
        write_ome("in.zarr/1", self.VALUES // 2, 2)
        self.assert_refused("needs --scalars.*it has 0, 1", "in.zarr")
        self.convert("in.zarr", "out.zarr", "--scalars", "1")
        self.assert_near(zarr.open("out.zarr/1/s1"), expected(self.VALUES // 2, SPACING))

    def test_a_hyperstack_becomes_one_store_with_a_pyramid(self):
        values = noise((2, 3, 2, 8, 601))
        notes = {"axes": "TZCYX", "unit": "micron", "spacing": 2}
        tifffile.imwrite("in.tif", values, imagej=True, resolution=(2, 1.25), metadata=notes)
        self.convert("in.tif", "out.ome.zarr", says="times")
        result = zarr.open("out.ome.zarr")
        (pyramid,) = metadata_of(result)["multiscales"]
        self.assertEqual([axis["name"] for axis in pyramid["axes"]], [*"tczyx"])
        self.assertEqual(pyramid["axes"][-1], AXES[-1])
        self.assertEqual(
            [level["coordinateTransformations"][0]["scale"] for level in pyramid["datasets"]],
            [[1, 1, 2, 0.8, 0.5], [1, 1, 2, 1.6, 1]],
        )
        self.assert_near(result["0"], expected(values.swapaxes(1, 2), SPACING))
        self.assertEqual(result["1"].shape, (2, 2, 3, 4, 301))

    def test_what_would_be_misplaced_is_refused(self):
        write_ome("in.zarr", self.VALUES, 2)
        notes = zarr.open("in.zarr").attrs
        (pyramid,) = notes["multiscales"]
        notes["multiscales"] = [pyramid | {"axes": [*"tczyx"]}]
        self.assert_refused("not OME-Zarr 0.4 or 0.5", "in.zarr")
        notes["multiscales"] = [pyramid | {"coordinateTransformations": [{"type": "affine"}]}]
        self.assert_refused("affine is not a scale", "in.zarr")

    def test_a_level_is_not_chosen_by_name(self):
        write_ome("in.zarr", noise((1, 1, 6, 10, 14)), 2)
        self.assert_refused('no "s2".*pass that folder', "in.zarr", "--scalars", "s2")


class Plain(Files):
    def test_an_array(self):
        notes = {"resolution": SPACING[::-1], "offset": ORIGIN[::-1], "units": ["mm"] * 3}
        for version in VERSIONS:
            options = {"attributes": notes, "zarr_format": version, "overwrite": True}
            zarr.create_array("in.zarr", data=noise(dtype="i2"), chunks=(4, 4, 4), **options)
            self.convert("in.zarr", "out.zarr")
            self.assert_near(zarr.open("out.zarr"), expected(noise(dtype="i2"), SPACING))
            self.convert("out.zarr", "out.mha")
            self.assert_placed("out.mha")

    def test_a_group_as_xarray_writes_it(self):
        values, names = np.where(noise(seed=2) < 20, -1, noise()), ("time", "lat", "lon")
        wanted = np.stack([expected(frame, (1, 2, 1), mask=frame >= 0) for frame in values])
        described = {
            2: {"fill_value": -1, "attributes": {"_ARRAY_DIMENSIONS": [*names]}},
            3: {"dimension_names": names, "attributes": {"_FillValue": "AAAAAAAA8L8="}},
        }
        for version in VERSIONS:
            group = zarr.open_group("in.zarr", mode="w", zarr_format=version)
            before = group.create_array("sst", data=values, **described[version])
            group.create_array("lat", data=np.arange(20, 0, -2))
            self.convert("in.zarr", "out.zarr")
            self.assert_near(after := zarr.open("out.zarr/sst"), wanted)
            self.assertEqual((after.fill_value, {**after.attrs}), (before.fill_value, before.attrs))
            self.assertEqual(contents("out.zarr/lat"), contents("in.zarr/lat"))


class Folders(Files):
    def test_a_store_is_replaced_whole_and_only_if_asked(self):
        write_itk("in.mha", noise())
        write_ome("out.zarr", noise((1, 1, 2, 4, 4)), 2)
        before = contents("out.zarr")
        self.assert_refused("--overwrite", "in.mha", to="out.zarr")
        self.assert_refused("no array", "in.mha", "--overwrite", "--scalars", "u", to="out.zarr")
        self.assertEqual(contents("out.zarr"), before)
        self.convert("in.mha", "out.zarr")
        self.assertEqual(sorted(zarr.open("out.zarr")), ["0"])
        self.assertEqual(sorted(map(str, Path().iterdir())), ["in.mha", "out.zarr"])

    def test_no_input_and_no_other_folder_is_replaced(self):
        write_labelled("in.zarr", noise((1, 1, 2, 4, 4)), noise((1, 1, 2, 4, 4), "u1"), 2)
        write_itk("in.mha", noise((2, 4, 4))), write_itk("in.zarr/inner.mha", noise())
        Path("link.zarr").symlink_to("in.zarr"), Path("thesis.zarr").mkdir()
        before = contents(".")
        for cause, output, *inputs in (
            ("is an input", "in.zarr", "in.zarr"),
            ("is an input", "link.zarr", "in.zarr"),
            ("is an input", "in.zarr", "in.zarr/labels/cells"),
            ("is an input", "in.zarr", "in.zarr/inner.mha"),
            ("is an input", "in.zarr", "in.mha", "--mask-array", "link.zarr"),
            ("is an input", "link.zarr/labels/new.zarr", "in.zarr"),
            ("is a folder", "thesis.zarr", "in.zarr"),
            ("not a folder with a zarr.json", "out.zarr", "thesis.zarr"),
        ):
            with self.subTest(output, inputs=inputs):
                self.assert_refused(cause, *inputs, "--overwrite", to=output)
        self.assertEqual(contents("."), before)

    def test_a_chunk_that_is_cut_off_is_refused(self):
        zarr.create_array("in.zarr", data=noise(), chunks=(3, 10, 14), zarr_format=2)
        os.truncate("in.zarr/1.0.0", 500)
        self.assert_refused("in.zarr", "in.zarr", to="out.zarr")


unittest.main()
