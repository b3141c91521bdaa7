"""Fills a gap in ocean temperatures, on uneven depth levels and across the date line."""

import cudadiffusion as cd
import numpy as np

depth = np.array([0, 10, 20, 50, 100, 200, 400, 700, 1000.0])  # m
z, latitude, longitude = np.meshgrid(
    depth, np.arange(-40, 41, 2), np.arange(-179, 180, 2), indexing="ij"
)
true = 24 - 0.018 * z - 0.1 * abs(latitude) + 3 * np.sin(np.radians(longitude))
sea = (abs(longitude - 20) > 15) | (abs(latitude) > 30)
gap = (abs(longitude) > 165) & (abs(latitude - 20) < 12) & (z > 10) & (z < 700)
measured = np.where(gap, np.nan, true)

# The sea mixes far more along its layers than across, so a degree counts as 20 m of depth.
filled = cd.fill_holes(
    measured, mask=sea, spacing=(depth, 40, 40), boundary=("Insulated", "Insulated", "Periodic")
)
plain = cd.fill_holes(measured, mask=sea)
print(f"Greatest error: {abs(filled - true).max():.2f} K")
print(f"With even levels and no wrapping: {abs(plain - true).max():.2f} K")
