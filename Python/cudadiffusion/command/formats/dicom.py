"""DICOM, which is only read: how the frames of a series make up volumes and time points."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ..failures import Failure
from ..image import Image
from .dicom_frames import Frame, frames_of

_UNEVEN = 0.02  # of the distance between samples; scanners round positions
# What orders the frames that share a position, from the first choice on.
_ORDER = ["TemporalPositionIndex", "TemporalPositionIdentifier", "EchoNumbers", "EffectiveEchoTime"]
_ORDER += ["FrameReferenceTime", "TriggerTime", "NominalCardiacTriggerDelayTime"]
_ORDER += ["EchoTime", "AcquisitionNumber", "DimensionIndexValues", "InstanceNumber"]
_CLOCK = ["AcquisitionDate", "AcquisitionTime"]  # the last choice; they sort as texts


def _check_alike(frames: list[Frame]) -> None:
    if (count := len({frame.get("SeriesInstanceUID") for frame in frames})) > 1:
        raise Failure(f"it holds {count} DICOM series; pass the files of one")
    grids = [[*its.stored.shape, *its.spacing, *its.direction.flat] for its in frames]
    for frame, grid in zip(frames, grids):
        if not np.allclose(grid, grids[0], 1e-4, 1e-3):
            raise Failure(f"the slices differ: {frame.name} does not match {frames[0].name}")


def _in_time(frames: list[Frame]) -> list[Frame]:
    """Those of one position. Within a file, their own order settles a tie."""
    keys = [key for key in _ORDER if all(frame.get(key) is not None for frame in frames)]

    def rank(frame: Frame) -> list[Any]:
        return [*map(frame.numbers, keys), *(str(frame.get(key)) for key in _CLOCK)]

    frames = sorted(frames, key=rank)
    for one, other in zip(frames, frames[1:]):
        is_tie = rank(one) == rank(other)
        if one.file is not other.file and (is_tie or not one.get("ImagePositionPatient")):
            raise Failure(f"{one.name} and {other.name} tell no difference in position or in time")
    return frames


def _by_position(frames: list[Frame]) -> list[list[Frame]]:
    """Along their normal, or against it if they come so in one file."""
    depths = list(dict.fromkeys(frame.depth for frame in frames))
    descends = frames[0].file is frames[-1].file and depths == sorted(depths, reverse=True)
    stacks: list[list[Frame]] = []
    for frame in sorted(frames, key=lambda its: its.depth, reverse=descends):
        gap = np.linalg.norm(frame.position - stacks[-1][0].position) if stacks else np.inf
        if gap > _UNEVEN * min(frame.spacing):
            stacks.append([])
        stacks[-1].append(frame)
    if len(counts := sorted({*map(len, stacks)})) > 1:
        raise Failure(
            f"its positions have from {counts[0]} to {counts[-1]} slices each; one is missing or "
            "repeated"
        )
    return [_in_time(stack) for stack in stacks]


def _step_between(frames: list[Frame]) -> Any:
    """A tilted gantry makes it oblique to the slices."""
    if len(frames) == 1:
        return frames[0].direction[:, 2] * abs(frames[0].get("SpacingBetweenSlices") or 1)
    steps = np.diff([frame.position for frame in frames], axis=0)
    step, lengths = steps.mean(axis=0), np.linalg.norm(steps, axis=1)
    if np.abs(steps - step).max() > _UNEVEN * np.linalg.norm(step):
        raise Failure(
            f"its slices lie from {lengths.min():.4g} to {lengths.max():.4g} mm apart; one is "
            "missing, or they are not one volume"
        )
    return step


def _mark_padding(image: Image, padding: Any) -> None:
    """With the first padded value, unless scaling has made a true sample equal to it."""
    fill = image.values[padding][0]
    if np.any(~padding & (image.values == fill)):
        image.hide(padding)
    else:
        image.values[padding], image.no_data = fill, float(fill)


def read_series(files: list[Path]) -> Image:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pydicom remarks on every slip in a header
        frames = [frame for file in files for frame in frames_of(file)]
        _check_alike(frames)
        volumes = [list(volume) for volume in zip(*_by_position(frames))]
        first, step = volumes[0][0], _step_between(volumes[0])
        image = Image(np.array([[its.values() for its in each] for each in volumes]), "DICOMImage")
        padding = np.array([[its.padding() for its in each] for each in volumes])
    image.were_integers = first.stored.dtype.kind in "iu" and image.values.dtype.kind == "f"
    if padding.any():
        _mark_padding(image, np.broadcast_to(padding, image.values.shape))
    image.spacing, image.origin = (*first.spacing, np.linalg.norm(step)), first.position
    image.direction = np.column_stack([first.direction[:, :2], step / image.spacing[2]])
    image.unit, image.is_colour = "mm", image.values.shape[-1] == 3
    image.extras = "mark that 0 is white" * (first.file.PhotometricInterpretation == "MONOCHROME1")
    return image


def read(file: Path, options: dict[str, Any]) -> list[Image]:
    return [read_series([file])]
