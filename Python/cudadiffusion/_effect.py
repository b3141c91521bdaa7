"""Refuses a keyword that is given and would have no effect."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ._core import Values, is_data
from ._properties import DIFFUSION, TORTUOSITY, Filter, Property, Term, as_option


@dataclass
class EffectCheck:
    """The settings of one call."""

    filter: Filter
    values: Values
    as_options: bool  # whether they come from the command

    def _spell(self, keyword: str) -> str:
        return as_option(keyword) if self.as_options else keyword

    def _keyword(self, item: Property) -> str:
        return item.keyword if self.as_options else item.argument

    def _get(self, name: str) -> tuple[float, ...]:
        return tuple(self.values.get(name, self.filter.properties[name].default))

    def _choice(self, name: str) -> str:
        return self.filter.properties[name].choices[int(self._get(name)[0])]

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

    def check_settings(self) -> None:
        """Refuses what ParaView's panel would hide. What it would grey out may keep its default,
        which leaves the choice to the filter."""
        for item in filter(None, map(self.filter.properties.get, self.values)):
            for terms in item.shown_if:
                self._require(item, terms)
            if item.enabled_if and self._get(item.name) != item.default:
                for terms in item.enabled_if:
                    self._require(item, terms)
        if self.filter is DIFFUSION and self._get("GaussianWidth")[0] > 0:
            for name in ("Iterations", "Diffusivity"):
                if self._get(name) == (0,):
                    self._refuse("gaussian_width", f"when {self._spell(name.lower())} is 0")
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
        weights = self._get("AxisWeights")
        if 1 not in size and 0 not in weights and not has_pairs:
            return
        _, with_values, _ = self.filter.properties["FaceValues"].shown_if[-1][0]
        for axis, (letter, samples, weight) in enumerate(zip("xyz", size, weights)):
            item = self.filter.properties[f"Boundary{letter.upper()}"]
            kind, faces = self._choice(item.name), self._get("FaceValues")[2 * axis : 2 * axis + 2]
            cause = "has one sample" if samples == 1 else "has a weight of 0" * (weight == 0)
            reason = cause and f"along {letter}, which {cause} and so no boundary"
            held = [value for value in faces if is_data(value, "float32")]
            takes_values = self._get(item.name)[0] in with_values
            if takes_values and held and reason:
                self._refuse(self._keyword(item), f"{reason}. Make that axis Insulated")
            if not takes_values and has_pairs and any(held):
                reason = reason or f"along {letter}, where the boundary is {kind} and not Value"
                self._refuse("face_values", f"{reason}. Give that axis 0 and 0")
            if kind != "Insulated":
                effects.setdefault(self._keyword(item), []).append(reason)
        for keyword, reasons in effects.items():
            if all(reasons):
                self._refuse(keyword, reasons[0])
