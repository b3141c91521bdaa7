"""Refuses a keyword that is given and would have no effect."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ._core import Values, is_data
from ._properties import COMPANIONS, DIFFUSION, HEAT, TORTUOSITY, Filter, Property, Term, as_option

_ON_FLAT_AXES = ("Flux", "Convection", "By Face")  # the boundaries that act on one sample too
_CURVES = {"source_curve": "SourceCurve", "value_curve": "ValueCurve"}


@dataclass
class EffectCheck:
    """The settings of one call."""

    filter: Filter
    values: Values
    arrays: Collection[str]  # the keywords of those that are given
    as_options: bool  # whether they come from the command
    width: str  # the keyword that gave GaussianWidth

    def _spell(self, keyword: str) -> str:
        keyword = self.width if keyword == "gaussian_width" else keyword
        option = self.filter.by_argument[keyword][0].keyword if keyword in COMPANIONS else keyword
        return as_option(option) if self.as_options else keyword

    def _keyword(self, item: Property) -> str:
        return item.keyword if self.as_options else item.argument

    def _get(self, name: str) -> tuple[float, ...]:
        return tuple(self.values.get(name, self.filter.properties[name].default))

    def _choice(self, name: str) -> str:
        return self.filter.properties[name].choices[int(self._get(name)[0])]

    def _is_changed(self, name: str) -> bool:
        return self._get(name) != self.filter.properties[name].default

    def _refuse(self, keyword: str, reason: str) -> None:
        raise ValueError(f"{self._spell(keyword)} has no effect {reason}.")

    def _in_words(self, term: Term) -> str:
        name, numbers, inverse = term
        item = self.filter.properties[name]
        values = (item.choices[number] if item.choices else str(number) for number in numbers)
        return f"{self._spell(self._keyword(item))} is {'not ' * inverse}{' or '.join(values)}"

    def _require(self, item: Property, terms: Sequence[Term]) -> None:
        if not any((self._get(name)[0] in values) != inverse for name, values, inverse in terms):
            needed = " or ".join(dict.fromkeys(map(self._in_words, terms)))
            self._refuse(self._keyword(item), f"unless {needed}. Change that, or leave it out")

    def _ends(self) -> set[str]:
        """The conditions that the six faces have."""
        found = set()
        for letter, end in itertools.product("XYZ", ("Low", "High")):
            kind, face = self._choice(f"Boundary{letter}"), f"Face{letter}{end}"
            if kind != "By Face" and self._is_changed(face):
                reason = f"unless {self._spell(f'boundary_{letter.lower()}')} is By Face"
                self._refuse(self.filter.properties[face].keyword, reason)
            found.add(self._choice(face) if kind == "By Face" else kind)
        return found

    def _check_heat(self) -> None:
        """Refuses half of a term. A half that is given as 0 counts, so that a sweep may pass 0."""
        ends, table = self._ends(), self._get("Materials")
        width = len(self.filter.properties["Materials"].columns)
        items = [item for name, item in self.filter.properties.items() if name in self.values]
        has = {*self.arrays, *(item.keyword for item in items)}
        used = {*self.arrays, *(item.keyword for item in items if self._is_changed(item.name))}
        used -= {key for key, name in _CURVES.items() if {*self.values.get(name, ())[1::2]} <= {1}}
        if "Convection" in ends and "face_coefficients" not in has:
            raise ValueError(
                f"Convection has no effect without {self._spell('face_coefficients')}."
            )
        if "face_values" in used and not ends & {"Value", "Flux", "Convection"}:
            self._refuse("face_values", "unless a face is Value, Flux or Convection")
        if "face_coefficients" in used and "Convection" not in ends:
            self._refuse("face_coefficients", "unless a face is Convection")
        for keyword, needed, is_in_table in (
            ("surface_value", ["surface_coefficient"], False),
            ("surface_area", ["surface_coefficient"], False),
            ("contact_resistances", ["materials"], False),
            ("reaction_array", ["reaction_rate"], False),
            ("reaction_value", ["reaction_rate"], any(table[width - 1 :: width])),
            ("source_curve", ["source"], any(table[width - 2 :: width])),
            ("value_curve", ["face_values", "surface_value"], False),
        ):
            if keyword in used and not (is_in_table or has.intersection(needed)):
                self._refuse(keyword, f"without {' or '.join(map(self._spell, needed))}")

    def check_settings(self) -> None:
        """Refuses what ParaView's panel would hide. What it would grey out may keep its default,
        which leaves the choice to the filter, and so may any part of a problem of heat."""
        if self.filter in HEAT:
            self._check_heat()
        for item in filter(None, map(self.filter.properties.get, self.values)):
            if self._is_changed(item.name):
                conditions = item.shown_if + item.enabled_if
            else:
                conditions = [] if self.filter in HEAT else item.shown_if
            for terms in conditions:
                self._require(item, terms)
        if self.filter is DIFFUSION and self._get("GaussianWidth")[0] > 0:
            for name in ("Iterations", "Diffusivity"):
                if self._get(name) == (0,):
                    self._refuse("gaussian_width", f"when {self._spell(name.lower())} is 0")
            if self._is_changed("Diffusivity") and "source" not in self.arrays:
                width, source = map(self._spell, ("gaussian_width", "source"))
                self._refuse("diffusivity", f"when {width} sets the blur and there is no {source}")
        if self.filter is TORTUOSITY and self._choice("OutputType") == "Same As Input":
            self._refuse("output_type", "as Same As Input, since a concentration is real")

    def check_channels(self, channels: int) -> None:
        """With ITK Gradient the switch acts even on one channel, whose edges it measures
        otherwise."""
        is_shared = channels == 1 and any(self.values.get("ShareEdges", ()))
        if is_shared and self._choice("Model") == "Perona-Malik":
            self._refuse("share_edges", "on an image of one channel")

    def check_boundaries(self, size: Sequence[int], has_pairs: bool) -> None:
        """`size` is by x, y and z. `has_pairs` is whether each axis has its own face values."""
        if not self.values.keys() & {"BoundaryX", "BoundaryY", "BoundaryZ"}:
            return
        effects: dict[str, list[str]] = {}  # of each keyword: for each axis, why it has none
        weights = self.values.get("AxisWeights", (1, 1, 1))
        if 1 not in size and 0 not in weights and not has_pairs:
            return
        values = self.values.get("FaceValues", (0,) * 6)
        for axis, (letter, samples, weight) in enumerate(zip("xyz", size, weights)):
            item = self.filter.properties[f"Boundary{letter.upper()}"]
            kind, faces = self._choice(item.name), values[2 * axis : 2 * axis + 2]
            cause = "has one sample" if samples == 1 else "has a weight of 0" * (weight == 0)
            cause *= kind not in _ON_FLAT_AXES
            reason = cause and f"along {letter}, which {cause} and so no boundary"
            held = [value for value in faces if is_data(value, "float32")]
            if kind == "Value" and held and reason:
                self._refuse(self._keyword(item), f"{reason}. Make that axis Insulated")
            if self.filter is DIFFUSION and kind != "Value" and has_pairs and any(held):
                reason = reason or f"along {letter}, where the boundary is {kind} and not Value"
                self._refuse("face_values", f"{reason}. Give that axis 0 and 0")
            if kind != "Insulated":
                effects.setdefault(self._keyword(item), []).append(reason)
        for keyword, reasons in effects.items():
            if all(reasons):
                self._refuse(keyword, reasons[0])
