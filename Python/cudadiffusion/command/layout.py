"""The order of a stored array's axes, and the way from it to that of an image."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .failures import Failure

AXES = "tzyxc"  # of an image's values


def lettered(roles: Sequence[str], names: Sequence[str] = ()) -> str:
    """The last three axes of space are z, y and x, unless their names give another order. Any
    before them count as time."""
    letters = [role.replace("s", "t") for role in roles]
    space = [axis for axis, role in enumerate(roles) if role == "s"][-3:]
    named = [names[axis].lower() for axis in space if names]
    are_letters = len({*named} & {*"xyz"}) == len(space)
    for axis, letter in zip(space, named if are_letters else "zyx"[-len(space) :]):
        letters[axis] = letter
    return "".join(letters)


def is_picture(values: Any) -> bool:
    """Whether an array that tells nothing of its axes looks like RGB or RGBA."""
    return bool(values.dtype == np.uint8 and values.ndim > 2 and values.shape[-1] in (3, 4))


class Layout(NamedTuple):
    axes: str  # a letter of AXES for each; t and c may come several times
    shape: tuple[int, ...]

    @classmethod
    def of(cls, values: Any, axes: str) -> Layout:
        if len(axes) != values.ndim:
            raise Failure(f"its shape is {values.shape}, which does not fit the axes {axes}")
        return cls(axes, tuple(values.shape))

    @classmethod
    def least(cls, values: Any, order: str = AXES) -> Layout:
        """For an image's values: y, x, and each other axis that has several samples."""
        sizes = dict(zip(AXES, values.shape))
        axes = "".join(letter for letter in order if letter in "yx" or sizes[letter] > 1)
        return cls(axes, tuple(sizes[letter] for letter in axes))

    @property
    def space(self) -> list[int]:
        return [axis for axis, letter in enumerate(self.axes) if letter in "xyz"]

    def samples(self, letters: str) -> int:
        """Along those axes together."""
        return math.prod(size for letter, size in zip(self.axes, self.shape) if letter in letters)

    def from_x(self, numbers: Sequence[float], usual: float) -> Any:
        """One number for each axis, or for each of space, as those of x, y and z."""
        axes = range(len(self.axes)) if len(numbers) == len(self.axes) else self.space
        given = {self.axes[axis]: number for axis, number in zip(axes, numbers)}
        return np.array([given.get(letter, usual) for letter in "xyz"], float)

    def by_axis(self, numbers: Sequence[float], usual: float) -> list[float]:
        """The numbers of x, y and z as one for each axis."""
        given = dict(zip("xyz", numbers))
        return [float(given.get(letter, usual)) for letter in self.axes]

    def _order(self) -> list[int]:
        return sorted(range(len(self.axes)), key=lambda axis: AXES.index(self.axes[axis]))

    def arranged(self, stored: Any) -> Any:
        """By time, z, y, x and channel."""
        return stored.transpose(self._order()).reshape([*map(self.samples, AXES)])

    def stored(self, arranged: Any) -> Any:
        order = self._order()
        values = arranged.reshape([self.shape[axis] for axis in order])
        return values.transpose(np.argsort(order).tolist())
