"""The setters, getters and constants of vtkImageCudaDiffusion, made from the XML."""

from __future__ import annotations

import re
from typing import Any

from vtkmodules.util.vtkAlgorithm import VTKPythonAlgorithmBase

from .._properties import PROPERTIES, Property

ARRAYS = ("Scalars", "MaskArray", "DiffusivityArray")  # for SetInputArrayToProcess, by index
_PREFIXES = {"Method": "METHOD_", "OutputType": "OUTPUT_", "Backend": "BACKEND_"}


class Accessors(VTKPythonAlgorithmBase):  # type: ignore[misc]
    SCALARS_ARRAY, MASK_ARRAY, DIFFUSIVITY_ARRAY = range(len(ARRAYS))

    def __init__(self) -> None:
        super().__init__(outputType="vtkDataObject")
        self._values = {name: item.default for name, item in PROPERTIES.items()}
        self._last_setting = self.GetMTime()
        self._outside_changes = 0

    def _count_outside_changes(self) -> int:
        """Calls of Modified() that changed no setting, as after a write into an array."""
        self._outside_changes += bool(self.GetMTime() != self._last_setting)
        self._last_setting = self.GetMTime()
        return self._outside_changes

    def _set(self, name: str, values: tuple[Any, ...]) -> None:
        if values != self._values[name]:
            self._count_outside_changes()
            self._values[name] = values
            self.Modified()
            self._last_setting = self.GetMTime()

    def _get(self, name: str) -> Any:
        values = self._values[name]
        return values if PROPERTIES[name].count != 1 else next(iter(values), None)

    def AddNoDataValue(self, value: float) -> None:
        self._set("NoDataValues", (*self._values["NoDataValues"], value))

    def ClearNoDataValues(self) -> None:
        self._set("NoDataValues", ())

    def UseImageSpacingOn(self) -> None:
        self._set("UseImageSpacing", (1,))

    def UseImageSpacingOff(self) -> None:
        self._set("UseImageSpacing", (0,))


def _add_accessors(item: Property) -> None:
    def setter(self: Accessors, *values: Any) -> None:
        values = tuple(values[0]) if item.count != 1 and len(values) == 1 else values
        self._set(item.name, tuple(item.kind(value) for value in values if value is not None))

    def getter(self: Accessors) -> Any:
        return self._get(item.name)

    setter.__doc__ = getter.__doc__ = item.help
    setattr(Accessors, f"Set{item.name}", setter)
    setattr(Accessors, f"Get{item.name}", getter)
    for number, choice in enumerate(item.choices):
        setattr(
            Accessors, _PREFIXES.get(item.name, "") + re.sub(r"\W", "_", choice.upper()), number
        )


for _item in PROPERTIES.values():
    if _item.name not in ARRAYS:
        _add_accessors(_item)
