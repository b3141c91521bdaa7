"""cuda-diffuse on pictures, and on labels and masks that are saved as such."""

import unittest
from pathlib import Path

import numpy as np
import PIL.Image
import SimpleITK
import tifffile
from command_case import SPACING, Files, read_itk, write_itk
from common import by_channel, expected, noise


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

    def test_netpbm_keeps_its_values_and_their_limit(self):
        for magic, shape, limit in (
            ("P5", (10, 14), 4095),
            ("P5", (10, 14), 100),
            ("P6", (10, 14, 3), 65535),
            ("P3", (10, 14, 3), 1000),
        ):
            with self.subTest(magic, limit=limit):
                values = noise(shape, ">u2" if limit > 255 else "u1", high=limit)
                text = " ".join(map(str, values.ravel())).encode()
                header = f"{magic}\n# a note\n14 10\n{limit}\n".encode()
                Path("in.pnm").write_bytes(header + (text if magic == "P3" else values.tobytes()))
                self.convert("in.pnm", "out.pnm")
                _, _, kept, data = Path("out.pnm").read_bytes().split(b"\n", 3)
                wanted = by_channel(values.reshape(10, 14, -1)).ravel()
                self.assert_near(np.frombuffer(data, values.dtype), wanted)
                self.assertEqual(int(kept), limit)


def save_with_palette(name, indices, colours, **options):
    picture = PIL.Image.fromarray(indices.astype("u1"))
    picture.putpalette(np.ravel(colours).tolist())
    picture.save(name, **options)


class Labels(Files):
    INSIDE = noise((10, 14), seed=2) > 20

    def test_a_mask_counts_where_its_index_or_its_colour_is_not_0(self):
        write_itk("in.mha", values := noise((1, 10, 14)))
        inside = self.INSIDE[..., None]
        for name in ("palette.png", "palette.tif"):
            save_with_palette(name, self.INSIDE, [[68, 1, 84], [0, 0, 0]])
        PIL.Image.fromarray(inside * np.uint8([0, 0, 1])).save("blue.png")
        PIL.Image.fromarray(inside * np.uint8([255, 255, 255, 0]) + np.uint8([0, 0, 0, 255])).save(
            "opaque.png"
        )
        PIL.Image.fromarray(np.where(inside, np.uint8([9, 9]), np.uint8([9, 0]))).save("clear.png")
        write_itk("red.mha", inside[None] * np.uint8([255, 0, 0]))
        for name in (
            "palette.png",
            "palette.tif",
            "blue.png",
            "opaque.png",
            "clear.png",
            "red.mha",
        ):
            with self.subTest(name):
                self.call("in.mha", "-o", "out.mha", "--overwrite", "--mask-array", name)
                self.assert_near(read_itk("out.mha"), expected(values, SPACING, mask=self.INSIDE))

    def test_a_diffusivity_is_a_palettes_grey_or_else_its_index(self):
        PIL.Image.fromarray(values := noise((10, 14), "u1")).save("in.png")
        for colours, levels in (([[3] * 3, [1] * 3], [3, 1]), ([[9, 0, 0], [0, 9, 0]], [0, 1])):
            save_with_palette("k.png", self.INSIDE, colours)
            self.convert("in.png", "out.png", "--diffusivity-array", "k.png")
            wanted = expected(values, diffusivity_array=np.take(levels, self.INSIDE))
            self.assert_near(read_itk("out.png"), wanted)

    def test_a_black_and_white_palette_in_a_bmp_of_8_bits(self):
        save_with_palette("in.bmp", self.INSIDE, [[0] * 3, [255] * 3])
        self.convert("in.bmp", "out.mha", "--iterations", "0")
        np.testing.assert_array_equal(read_itk("out.mha"), 255 * self.INSIDE)

    def test_what_is_missing_is_the_solid_if_only_one_label_is_left(self):
        for labels, porosity in (([0, 0, 0, 1], "0.25"), ([0, 0, 2, 1], "0.5")):
            values = np.broadcast_to(np.uint8(labels)[:, None], (4, 5))
            PIL.Image.fromarray(np.dstack([values, 255 * values.clip(max=1)])).save("clear.png")
            tifffile.imwrite("no_data.tif", values, extratags=[(42113, "s", 0, "0")])
            for name in ("clear.png", "no_data.tif"):
                text = self.call(name, "--tortuosity", "--phases", "1", "1")
                self.assertIn(f"Porosity: {porosity};", text)

    def test_tortuosity_takes_labels_and_prints_only_its_figures(self):
        Path("stack").mkdir()
        labels = np.broadcast_to(np.uint8([0, 1, 2, 2])[:, None], (4, 5))
        for z in range(2):
            save_with_palette(f"stack/{z}.png", labels, noise((3, 3), "u1"), transparency=0)
        PIL.Image.fromarray((labels == 2)[..., None] * np.uint8([255, 0, 0])).save("red.png")
        for arguments, figure in (
            ("stack --phases 1 1 2 3", "1.75"),
            ("red.png -o out.vti", "0.5"),
            ("red.png --phases 0xFF0000 3", "1.5"),
        ):
            done = self.run_it(*arguments.split(), "--tortuosity")
            self.assertRegex(done.stdout, rf"\ADevice: .*effective diffusivity {figure};.*\n\Z")
            self.assertNotIn("diffusivity", done.stderr)
        self.assertEqual(self.run_it("red.png", "-o", "out.png").stdout, "")


unittest.main()
