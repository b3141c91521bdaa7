"""Pictures with a palette or in colour, as what they stand for."""

from __future__ import annotations

import dataclasses

import numpy as np

from .failures import Failure
from .image import Image
from .layout import is_picture

_ROUNDING = 1e-6  # of the greatest value; a scale and an offset in float may miss 0 by this
_LISTED = 16


def number(text: str) -> float:
    """It may be hexadecimal, as a colour's label is. argparse shows this function's name."""
    return int(text, 16) if text.lower().startswith("0x") else float(text)


def in_colours(image: Image) -> Image:
    """Looks the indices up in the palette, if there is one. Missing data turns transparent."""
    if image.palette is None:
        return image
    indices = image.values[..., 0]
    values = image.palette[indices]
    if image.has_alpha or image.no_data is not None:
        alpha = image.values[..., -1] if image.has_alpha else 255
        values = np.insert(values[..., :3], 3, alpha * (indices != image.no_data), axis=-1)
    has_alpha = values.shape[-1] == 4
    return dataclasses.replace(
        image, values=values, palette=None, no_data=None, is_colour=True, has_alpha=has_alpha
    )


def _in_one_channel(image: Image, is_quantity: bool) -> Image:
    """Colours become their grey, or else the number 0xRRGGBB, which is 0 for black alone."""
    if not (image.is_colour or is_picture(image.values)):
        return image
    has_alpha = image.values.shape[-1] == 4 and (image.has_alpha or not image.is_colour)
    colours, alpha = image.values[..., :3], image.values[..., 3 : 3 + has_alpha]
    if (colours == colours[..., :1]).all():
        values = colours[..., :1]
    elif is_quantity:
        return image
    else:
        base = 256 if colours.itemsize == 1 else 65536
        values = colours @ np.array([[base * base], [base], [1]])
    values, header = np.concatenate([values, alpha], -1), ("", None)
    return dataclasses.replace(
        image, values=values, is_colour=False, has_alpha=has_alpha, header=header
    )


def as_labels(image: Image) -> Image:
    """One label for each sample: the palette's index, or the colour as a number."""
    return _in_one_channel(dataclasses.replace(image, palette=None), is_quantity=False)


def like_labels(result: Image, given: Image) -> Image:
    """The reverse of `as_labels`."""
    values, channels = result.values, given.values.shape[-1]
    if values.shape[-1] != channels:
        labels, bits = values[..., :1], 8 * given.values.itemsize
        is_grey = labels.dtype == given.values.dtype
        colours = labels.repeat(3, -1) if is_grey else labels >> np.array([2 * bits, bits, 0])
        values = np.concatenate([colours, values[..., 1:]], -1).astype(given.values.dtype)
    return dataclasses.replace(
        given,
        values=values,
        name=result.name,
        others=result.others,
        spacing=result.spacing,
        report=result.report,
        are_labels=True,
    )


def with_solid(image: Image) -> Image:
    """Missing labels are outside the sample. If only one label is left, they are its solid instead,
    as where pores are painted on a transparent layer."""
    labels = image.values[..., : -1 if image.has_alpha else None]
    is_whole = labels.dtype.kind in "iu" or image.were_integers
    if not (is_whole and (image.has_alpha or image.no_data is not None)):
        return image
    is_opaque = image.values[..., -1:] != 0 if image.has_alpha else True
    is_given = (labels != image.no_data) & ~np.isnan(labels) & is_opaque
    given = labels[is_given]
    if not given.any() or np.ptp(given):
        return image
    values = np.where(is_given, labels, 0)
    return dataclasses.replace(image, values=values, has_alpha=False, no_data=None)


def phases_of(image: Image) -> list[float]:
    """The core's rule for integers, for those that it gets as reals: all but 0 is one label."""
    found = np.unique(image.values[..., 0])
    found = found[~np.isnan(found)]
    labels = found[abs(found) > _ROUNDING * abs(found).max(initial=0)]
    if len(labels) > 1:
        listed = ", ".join(map(str, found[:_LISTED])) + " and more" * (len(found) > _LISTED)
        raise Failure(
            f"The file stores integers, which stand for {listed}. List the labels that conduct in "
            "--phases, or give --conducting-range."
        )
    return [float(labels[0]), 1] if len(labels) else []


def as_quantity(image: Image) -> Image:
    """A palette of greys is only a way to store them. Any other shows the indices in colours."""
    if image.palette is not None and np.ptp(image.palette[:, :3], axis=1).any():
        return as_labels(image)
    return _in_one_channel(in_colours(image), is_quantity=True)
