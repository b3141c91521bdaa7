"""The metadata of OME-Zarr, in the versions 0.4 and 0.5 of OME-NGFF."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..failures import Failure
from ..image import UNIT_NAMES, Image, in_one_unit
from ..layout import Layout, lettered

_TRANSFORMS = "coordinateTransformations"
_TYPES = {"t": "time", "c": "channel"}
_COARSEST = 512  # samples along x and y, at which a new pyramid ends


def metadata_in(attributes: Mapping[str, Any]) -> Any:
    """0.5 has it under one key."""
    return attributes.get("ome", attributes)


def multiscale_in(attributes: Mapping[str, Any]) -> Any:
    """The first one, which is the default, or None."""
    return next(iter(metadata_in(attributes).get("multiscales", [])), None)


def is_known(multiscale: Any) -> bool:
    """Other versions have other axes, or none."""
    return all(isinstance(axis, dict) for axis in multiscale.get("axes", [None]))


def axes_of(multiscale: Any) -> str:
    if not is_known(multiscale):
        raise Failure("it is not OME-Zarr 0.4 or 0.5; pass the folder of one of its arrays")
    types = [axis.get("type") for axis in multiscale["axes"]]
    roles = [{"space": "s", "time": "t"}.get(kind, "c") for kind in types]
    return lettered(roles, [axis["name"] for axis in multiscale["axes"]])


def _combined(transforms: list[Any], count: int) -> tuple[Any, Any]:
    """The scale and the translation that do the same."""
    scale, shift = np.ones(count), np.zeros(count)
    for transform in transforms:
        kind = transform["type"]
        if kind not in ("scale", "translation") or np.shape(transform.get(kind)) != (count,):
            raise Failure(f"its {kind} is not a scale or a translation of {count} numbers")
        scale = scale * transform.get("scale", 1)
        shift = shift * transform.get("scale", 1) + transform.get("translation", 0)
    return scale, shift


def place(image: Image, layout: Layout, multiscale: Any, level: Any) -> None:
    transforms = level[_TRANSFORMS] + multiscale.get(_TRANSFORMS, [])
    scale, shift = _combined(transforms, len(layout.axes))
    units = {letter: axis.get("unit") for letter, axis in zip(layout.axes, multiscale["axes"])}
    image.unit, factors = in_one_unit([units.get(letter) or "" for letter in "xyz"])
    image.place(np.diag(layout.from_x(scale, 1) * factors), layout.from_x(shift, 0) * factors)


def _transforms(scale: Any, shift: Any) -> list[Any]:
    return [
        {"type": kind, kind: np.asarray(numbers, float).tolist()}
        for kind, numbers in (("scale", scale), ("translation", shift))
    ]


def new_shapes(layout: Layout) -> list[tuple[int, ...]]:
    """Of a pyramid's levels, each half as wide and high as the last."""
    shapes = [layout.shape]
    while max(shapes[-1][-2:]) > _COARSEST:
        shapes.append((*shapes[-1][:-2], *((size + 1) // 2 for size in shapes[-1][-2:])))
    return shapes


def new_attributes(image: Image, layout: Layout, levels: int, zarr_format: int) -> dict[str, Any]:
    unit = {"unit": UNIT_NAMES.get(image.unit, image.unit)} if image.unit else {}
    axes = [
        {"name": letter, "type": _TYPES.get(letter, "space"), **({} if letter in _TYPES else unit)}
        for letter in layout.axes
    ]
    transforms = _transforms(layout.by_axis(image.spacing, 1), layout.by_axis(image.origin, 0))
    datasets = [{"path": str(level), _TRANSFORMS: transforms} for level in range(levels)]
    multiscale = {"name": image.name, "axes": axes, "datasets": datasets}
    if zarr_format == 2:
        return {"multiscales": [multiscale | {"version": "0.4"}]}
    return {"ome": {"version": "0.5", "multiscales": [multiscale]}}


def with_levels(attributes: Mapping[str, Any], factors: list[Any], are_means: bool) -> Any:
    """Places each level, whose samples are so many of the first's apart. A mean lies amid its
    samples."""
    attributes = copy.deepcopy(dict(attributes))
    multiscale = multiscale_in(attributes)
    first, *coarser = multiscale["datasets"]
    if coarser:
        multiscale["type"] = "mean" if are_means else "nearest"
        multiscale.pop("metadata", None)  # of the input's method
    scale, shift = _combined(first[_TRANSFORMS], len(factors[0]))
    for level, factor in zip(coarser, factors[1:]):
        centre = are_means * scale * (factor - 1) / 2
        level[_TRANSFORMS] = _transforms(scale * factor, shift + centre)
    return attributes
