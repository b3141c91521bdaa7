"""The setters, getters and constants of a VTK filter, made from its properties."""

from __future__ import annotations

from typing import Any, ClassVar

from vtkmodules.util.vtkAlgorithm import VTKPythonAlgorithmBase

from .._properties import Filter, Property
from .._schema import ARRAYS


class Accessors(VTKPythonAlgorithmBase):  # type: ignore[misc]
    """Holds the values of the properties. A filter's class adds its `members_of`."""

    _filter: ClassVar[Filter]

    def __init__(self) -> None:
        super().__init__(outputType="vtkDataObject")
        self._values = {name: item.default for name, item in self._filter.properties.items()}
        self._last_setting = self.GetMTime()
        self._outside_changes = 0

    def _count_outside_changes(self) -> int:
        """Counts the calls of Modified() that changed no setting, as after a write to an array."""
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
        return values if self._filter.properties[name].count != 1 else next(iter(values), None)


def _accessors_of(item: Property) -> dict[str, Any]:
    if any(item.argument == keyword for _, keyword, _ in ARRAYS):
        return {}

    def setter(self: Accessors, *values: Any) -> None:
        values = tuple(values[0]) if item.count != 1 and len(values) == 1 else values
        self._set(item.name, tuple(item.kind(value) for value in values if value is not None))

    def getter(self: Accessors) -> Any:
        return self._get(item.name)

    setter.__doc__ = getter.__doc__ = item.help
    members: dict[str, Any] = {f"Set{item.name}": setter, f"Get{item.name}": getter}
    if item.is_switch:
        members[f"{item.name}On"] = lambda self: setter(self, 1)
        members[f"{item.name}Off"] = lambda self: setter(self, 0)
    if item.row:
        members[f"Add{item.row}"] = lambda self, *row: setter(self, (*getter(self), *row))
        members[f"Clear{item.name}"] = lambda self: setter(self, ())
    return members | {constant: number for number, constant in enumerate(item.constants)}


def members_of(which: Filter) -> dict[str, Any]:
    members: dict[str, Any] = {"_filter": which, "__doc__": which.summary}
    members |= {constant: index for index, (constant, _, _) in enumerate(ARRAYS)}
    for item in which.properties.values():
        members |= _accessors_of(item)
    return members
