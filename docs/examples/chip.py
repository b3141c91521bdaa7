"""A chip on a board in still air, which idles at 0.2 W and works at 1 W for 30 s. Units are SI."""

import cudadiffusion as cd
import numpy as np

SILICON, BOARD = 1, 2
labels = np.zeros((6, 40, 40), "u1")  # by z, y and x, in samples of 0.5 x 1 x 1 mm; 0 is air
labels[:4] = BOARD
labels[4:, 15:25, 15:25] = SILICON
volume = np.sum(labels == SILICON) * 0.5e-9

states = cd.transient(
    np.full(labels.shape, 25.0),
    times=[10, 25, 40, 60, 120],
    spacing=(0.5e-3, 1e-3, 1e-3),
    material_array=labels,
    materials={
        SILICON: {"diffusivity": 150, "capacity": 1.6e6, "source": 1 / volume},  # 1 W
        BOARD: {"diffusivity": (0.3, 20, 20), "capacity": 2e6},  # its copper lies in the plane
    },
    contact_resistances={(SILICON, BOARD): 2e-4},
    source_curve=[(10, 0.2), (10, 1), (40, 1), (40, 0.2)],
    # The air cools the faces of the image, and the surfaces that lie within it.
    boundary="Convection",
    face_coefficients=15,
    face_values=25,
    surface_coefficient=15,
    surface_value=25,
)
for state in states:
    lost = -(state.balance.faces.sum() + state.balance.surface)
    print(f"{state.time:3.0f} s: {state.values.max():.1f} C, and {lost:.2f} W go to the air")
