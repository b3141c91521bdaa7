"""An image as it passes from one format to another."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from .. import _abi
from .._call import run
from .._core import part_of
from .._images import LATIN_1
from .._libraries import is_lazy
from .._properties import COMPANIONS, DENOISE, TORTUOSITY, Filter
from .._request import Request, SolverOutputs
from .._series import Frame
from .failures import Failure
from .progress import Progress

if TYPE_CHECKING:
    from .formats import Format

RAS = np.diag([-1.0, -1.0, 1.0])  # the axes that point right, forward and up, in ITK's frame
METRES = {"m": 1, "km": 1e3, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "nm": 1e-9, "angstrom": 1e-10}
METRES |= {"pm": 1e-12, "inch": 0.0254}
UNIT_NAMES = {"m": "meter", "km": "kilometer", "cm": "centimeter", "mm": "millimeter"}
UNIT_NAMES |= {"um": "micrometer", "nm": "nanometer", "pm": "picometer"}
_SPELLINGS = {
    name.replace("meter", ending): unit
    for unit, name in UNIT_NAMES.items()
    for ending in ("meter", "meters", "metre", "metres")
}
_SPELLINGS |= dict.fromkeys(("µm", "μm", r"\u00b5m", "micron", "microns"), "um")
_SPELLINGS |= dict.fromkeys(("å", r"\u00c5"), "angstrom") | {"inches": "inch", "in": "inch"}


def unit_named(text: str | None) -> str | None:
    name = (text or "").strip().lower()
    return None if name in ("", "1", "pixel", "pixels", "unknown") else _SPELLINGS.get(name, text)


def in_one_unit(texts: list[str]) -> tuple[str | None, Any]:
    """The first of the units, and the factor that takes a length from each into it."""
    units = [unit_named(text.translate(LATIN_1)) for text in texts]
    metres = np.array([METRES.get(unit or "", np.nan) for unit in units])
    return units[0], np.nan_to_num(metres / metres[0], nan=1)


class Item(Protocol):
    """What a file holds: an `Image`, or VTK's data, which has more than an image can keep."""

    def split(self, output: Format) -> list[Item]:
        """Splits it into items that one file of the format can hold."""

    def as_input(self, name: str | None, prefers_tensors: bool = False) -> Image:
        """The array of that name, or the one that stands out, before any filter."""

    def filtered(
        self, which: Filter, options: dict[str, Any], progress: Progress, frame: Frame | None
    ) -> tuple[Item, list[_abi.Report]]:
        """Returns the result, and a report for each time. An optional array is given by its name,
        or as values by z, y and x."""

    def as_image(self) -> Image: ...


@dataclass
class Image:
    """Its geometry is ITK's: x, y and z, in a frame whose axes point left, back and up."""

    values: Any  # by time, z, y, x and channel
    name: str  # of the array; those that formats lack are the ones that VTK's readers give
    spacing: Any = (1.0, 1.0, 1.0)
    origin: Any = (0.0, 0.0, 0.0)
    direction: Any = field(default_factory=lambda: np.eye(3))  # an axis in each column
    tensor_axes: Any = field(default_factory=lambda: np.eye(3))  # likewise, if it holds tensors
    tensor_order: str | None = None  # of six channels, if the file declares it
    has_confidence: bool = False  # in each tensor, as its first channel
    # By axis, each sample's distance from the first, where `spacing` is only the mean step.
    uneven: dict[int, Any] = field(default_factory=dict)
    is_oriented: bool = True  # or else the file declares that it has no direction
    unit: str | None = None
    no_data: float | None = None
    is_colour: bool = False
    has_alpha: bool = False  # as its last channel
    palette: Any = None  # RGB or RGBA by index, if the first channel holds indices
    rows_from_top: bool | None = None  # in a picture; not in VTK; elsewhere there is no top
    others: dict[str, Any] = field(default_factory=dict)  # arrays by name, shaped as `values`
    header: tuple[str, Any] = ("", None)  # a format's name, and what only its writer can keep
    extras: str = ""  # in words, what the header holds that other formats lose
    is_frame: bool = False  # one of a file's time points
    is_on_earth: bool = False
    are_labels: bool = False
    were_integers: bool = False  # in the file, before a scale or NaN made them real
    report: _abi.Report | None = None

    def header_for(self, name: str) -> Any:
        return self.header[1] if self.header[0] == name else None

    def size(self) -> str:
        return " x ".join(map(str, self.values.shape[3:0:-1]))

    def axes(self) -> int:
        """The count of spatial axes that a file needs to place the image."""
        is_flat = self.values.shape[1] == 1 and self.origin[2] == 0
        return 2 if is_flat and np.allclose([self.spacing[2], self.direction[2, 2]], 1) else 3

    def place(self, steps: Any, origin: Any) -> None:
        """Each column of `steps` leads to the next sample. Further axes are normal to these."""
        count = steps.shape[1]
        steps = np.column_stack([steps, np.linalg.qr(steps, "complete")[0][:, count:]])
        steps[:, count:] *= np.where(np.diag(steps)[count:] < 0, -1, 1)
        self.spacing, self.origin = np.linalg.norm(steps, axis=0), origin
        self.direction = np.where(self.spacing > 0, steps / self.spacing, np.eye(3))

    def coordinates(self) -> list[Any]:
        """Of the samples along x, y and z, if those are the world's axes or their reverse."""
        signs, sizes = np.where(np.diag(self.direction) < 0, -1, 1), self.values.shape[3:0:-1]
        return [
            self.origin[axis] + signs[axis] * self.uneven.get(axis, np.arange(size) * step)
            for axis, (size, step) in enumerate(zip(sizes, self.spacing))
        ]

    def in_unit(self, unit: str) -> Image:
        """Converts its geometry to the unit, unless its own unit is not a known length."""
        if self.unit not in METRES:
            return self
        scale = METRES[self.unit] / METRES[unit]
        spacing, origin = np.multiply(self.spacing, scale), np.multiply(self.origin, scale)
        return dataclasses.replace(self, spacing=spacing, origin=origin, unit=unit)

    def hide(self, hidden: Any) -> None:
        """Turns the hidden samples, and those that hold the fill value, into NaN, which is a
        wall."""
        self.were_integers |= self.values.dtype.kind in "iu"
        values = self.values.astype(np.result_type(self.values, "f4"), copy=False)
        hidden = hidden | (self.values == (np.nan if self.no_data is None else self.no_data))
        self.values, self.no_data = np.where(hidden, values.dtype.type("nan"), values), np.nan

    def unpack(self, slope: Any, offset: Any, options: dict[str, Any]) -> None:
        """Scales the values, by channel. What marks missing data is among those that are stored."""
        if np.any(slope != 1) or np.any(offset != 0):
            markers = np.array(options.get("no_data_values", []))
            is_real = self.values.dtype.kind == "f"
            self.hide(
                np.isin(self.values, markers.astype(self.values.dtype) if is_real else markers)
            )
            self.values = (self.values * np.atleast_1d(slope) + offset).astype(self.values.dtype)

    def loaded(self) -> Image:
        others = {name: np.asarray(array) for name, array in self.others.items()}
        return dataclasses.replace(self, values=np.asarray(self.values), others=others)

    def as_image(self) -> Image:
        return self

    def as_input(self, name: str | None, prefers_tensors: bool = False) -> Image:
        return self

    def split(self, output: Format) -> list[Item]:
        if output.holds_times_of(self):
            return [self]
        return [
            dataclasses.replace(
                self,
                values=self.values[t : t + 1],
                is_frame=len(self.values) > 1,
                others={name: array[t % len(array), None] for name, array in self.others.items()},
            )
            for t in range(len(self.values))
        ]

    def _array_named(self, name: str) -> Any:
        arrays = {self.name: self.values, **self.others}
        if name not in arrays:
            is_absent = Path(name).suffix and not Path(name).exists()
            lack = f"{name}: there is no such file, and the" if is_absent else "The"
            raise Failure(f'{lack} input has no array named "{name}"; it has "{self.name}"')
        return arrays[name]

    def _companion(self, name: Any, time: int) -> Any:
        if not isinstance(name, str):
            return name
        array = self._array_named(name)
        if array.shape[-1] != 1:
            raise Failure(f'The array "{name}" has {array.shape[-1]} channels, and must have one')
        return array[time % len(array), ..., 0]

    def _steps(self, which: Filter, options: dict[str, Any]) -> list[Any]:
        """The package's `spacing`."""
        if self.uneven and (which is DENOISE or options.get("model", "linear") != "linear"):
            weigh = "" if which is DENOISE else "give that axis a weight of 0 in --axis-weights, "
            raise Failure(
                f"The input is uneven along {', '.join('xyz'[axis] for axis in self.uneven)}, "
                "which only linear diffusion and the steady solver allow for; resample it, "
                f"{weigh}or pass --use-image-spacing 0"
            )
        return [self.uneven.get(axis, step) for axis, step in enumerate(self.spacing)]

    def filtered(
        self, which: Filter, options: dict[str, Any], progress: Progress, frame: Frame | None
    ) -> tuple[Image, list[_abi.Report]]:
        spacing = options.get("spacing") or self._steps(which, options)
        # The result keeps the file's geometry, if there is any.
        has_none = np.all(np.equal(self.spacing, 1)) and not self.uneven
        options = {"no_data_values": [], "channel_axis": -1, **options, "spacing": spacing}
        self._array_named(options.pop("scalars", self.name))
        name = options.pop("result_array_name", self.name)
        names = {key: options.pop(key) for key in COMPANIONS if key in options}
        if self.no_data is not None and np.isfinite(self.no_data):
            options["no_data_values"] = list({*options["no_data_values"], self.no_data})
        times, results, reports, extras = len(self.values), [], [], []
        for time, values in enumerate(self.values):
            arrays = {key: self._companion(names[key], time) for key in names}
            if self.has_alpha:
                values, alpha = values[..., :-1], values[..., -1]
                arrays["mask"] = arrays.get("mask", True) * (alpha != 0)
            overall = part_of(progress, time, times)
            request = Request.start(which, options | arrays, overall, frame, as_options=True)
            result, ran = run(values, request, self.direction)
            reports.append(ran)
            extras.append(request.extras)
            if self.has_alpha:
                result = np.concatenate([result, alpha[..., None].astype(result.dtype)], -1)
            if times == 1 or is_lazy(result):
                results.append(result)
                continue
            if time == 0:  # stacking at the end would take twice the memory
                whole = np.empty(self.values.shape, result.dtype)
            whole[time] = result
        if results:
            whole = np.stack(results) if times > 1 else result[None]
        beside = self._name_extras(extras)
        if which is TORTUOSITY:
            name = "Concentration" + "X" * bool(extras[0].results)
        elif name != self.name:
            beside[self.name] = self.values
        made = dataclasses.replace(self, values=whole, name=name, others=beside, report=ran)
        made.no_data = None if which is TORTUOSITY else made.no_data
        made.spacing = spacing if has_none else made.spacing
        return made, reports

    def _name_extras(self, extras: list[SolverOutputs]) -> dict[str, Any]:
        """Names the fluxes and further results, stacked over time. The flux of a picture has its y
        reversed, since the formats that can hold it turn the rows over."""
        axes, shape = "XYZ" if extras[0].results else [""], (*self.values.shape[:4], -1)
        upright = np.array([1, -1 if self.rows_from_top else 1, 1], "f4")
        fluxes = zip(axes, zip(*(each.fluxes for each in extras)))
        results = zip("YZ", zip(*(each.results for each in extras)))
        named = {f"Flux{axis}": (np.stack(flux) * upright).reshape(shape) for axis, flux in fluxes}
        return named | {f"Concentration{axis}": np.stack(made) for axis, made in results}
