"""Heat problems with published or exact answers. Each gets the package, or the reference."""

from collections.abc import Iterator
from typing import Any

import numpy as np

# Its name, what was found, the right value, and the share that it may be off.
Figure = tuple[str, float, float, float]


def centred(shape: tuple[int, ...], spacing: Any = 1) -> np.ndarray:
    return np.moveaxis(
        (np.moveaxis(np.indices(shape), 0, -1) + 0.5 - np.divide(shape, 2)) * spacing, -1, 0
    )


def nafems_t3(cd: Any) -> Iterator[Figure]:
    t = np.linspace(0, 32, 65)
    (last,) = cd.transient(
        np.zeros(200),
        times=[32],
        spacing=0.0005,
        diffusivity=35,
        capacity=440.5 * 7200,
        boundary="Value",
        face_values=[(0, 100)],
        value_curve=np.c_[t, np.sin(np.pi * t / 40)],
    )
    yield "NAFEMS T3, C", last.values[159:161].mean(), 36.60, 0.002


def nafems_t4(cd: Any) -> Iterator[Figure]:
    solved = cd.steady_state(
        np.zeros((100, 60)),
        spacing=0.01,
        diffusivity=52,
        face_coefficients=750,
        boundary=[("Value", "Convection"), ("Insulated", "Convection")],
        face_values=[(100, 0), (0, 0)],
    )
    yield "NAFEMS T4, C", solved.values[19:21, -1].mean() / (1 + 750 * 0.005 / 52), 18.25, 0.003
    yield (
        "NAFEMS T4, what leaves over what enters",
        -solved.balance.faces[:, 1].sum() / solved.balance.faces[0, 0],
        1,
        1e-3,
    )


def pin_fin(cd: Any) -> Iterator[Figure]:
    """5 by 50 mm with an insulated tip, on a base 75 K above the air."""
    _, y, x = centred((50, 24, 24), 0.25e-3)
    pin = np.hypot(x, y) < 2.5e-3
    solved = cd.steady_state(
        np.zeros(pin.shape),
        mask=pin,
        spacing=(1e-3, 0.25e-3, 0.25e-3),
        diffusivity=200,
        boundary=[("Value", "Insulated"), "Insulated", "Insulated"],
        face_values=100,
        surface_coefficient=100,
        surface_value=25,
    )
    yield "pin fin, W", solved.balance.faces[0, 0], 4.486, 0.025


def areas(cd: Any) -> Iterator[Figure]:
    """A good conductor that makes heat warms by its power over h times its area."""
    z, y, x = centred((36, 36, 36))
    p, q = (x + y) / 2**0.5, (x - y) / 2**0.5
    bodies = {
        "ball": (x**2 + y**2 + z**2 < 15**2, 4 * np.pi * 15**2, 0.025),
        "box": (
            (abs(x) < 12) & (abs(y) < 8) & (abs(z) < 5),
            2 * (24 * 16 + 24 * 10 + 16 * 10),
            0.01,
        ),
        "plate of two samples": (
            (abs(x) < 15) & (abs(y) < 15) & (abs(z) < 1),
            2 * 900 + 4 * 60,
            0.04,
        ),
        "bar at 45 degrees": ((abs(p) < 11) & (abs(q) < 11), 4 * 36 * 31 / 2**0.5, 0.04),
    }
    for name, (body, area, allowed) in bodies.items():
        solved = cd.steady_state(
            np.zeros(body.shape), mask=body, diffusivity=1e4, source=1.0, surface_coefficient=1
        )
        yield f"area of a {name}", body.sum() / solved.values[body].mean(), area, allowed


def layers(cd: Any) -> Iterator[Figure]:
    """20 kW/m^2 through silicon, a joint, and a board that conducts badly across, into the air."""
    labels = np.repeat([1, 2], [5, 15])[:, None, None] * np.ones((20, 3, 4), "u1")
    solved = cd.steady_state(
        np.zeros(labels.shape),
        spacing=1e-4,
        material_array=labels,
        materials={1: {"diffusivity": 150}, 2: {"diffusivity": (0.3, 20, 20)}},
        contact_resistances={(1, 2): 2e-4},
        boundary=[("Flux", "Convection"), "Insulated", "Insulated"],
        face_values=[(2e4, 25), (0, 0), (0, 0)],
        face_coefficients=500,
    )
    yield (
        "layers, C",
        solved.values.max(),
        25 + 2e4 * (4.5e-4 / 150 + 2e-4 + 1.5e-3 / 0.3 + 1 / 500),
        3e-4,
    )


def catalyst(cd: Any) -> Iterator[Figure]:
    """A slab with a Thiele modulus of 3."""
    solved = cd.steady_state(
        np.zeros(200), spacing=0.01, boundary="Value", face_values=1, reaction_rate=9
    )
    yield "effectiveness of a catalyst", -solved.balance.reaction / 18, np.tanh(3) / 3, 1e-3


def pulse(cd: Any) -> Iterator[Figure]:
    """An insulated body keeps the heat of a short pulse, for a long time."""
    heater = np.zeros((8, 9, 10))
    heater[2, 3, 4] = 1e9
    *_, last = cd.transient(
        np.full(heater.shape, 293.0),
        times=[1, 1e4],
        spacing=1e-3,
        diffusivity=200,
        capacity=2.4e6,
        source=heater,
        source_curve=[(5, 0), (5, 1), (7, 1), (7, 0)],
    )
    yield "rise after a pulse, K", last.values.mean() - 293, 2e9 / 720 / 2.4e6, 1e-3


def stretched(cd: Any) -> Iterator[Figure]:
    depth = np.array([0, 5, 10, 20, 50, 100, 200, 500.0])
    solved = cd.steady_state(np.where(depth == 500, 500.0, 0), spacing=[depth], boundary="Fixed")
    yield "a line through uneven levels", solved.values[5], 100, 1e-3


CASES = nafems_t3, nafems_t4, pin_fin, areas, layers, catalyst, pulse, stretched
