"""Draws the pictures of docs/models.md and the chart of docs/performance.md. It needs Matplotlib.

PV_PLUGIN_PATH=build/lib/paraview-plugins/CudaDiffusion pvpython Tools/pictures.py
"""

import re
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from paraview import simple
from vtkmodules.util.numpy_support import vtk_to_numpy

ROOT = Path(__file__).resolve().parents[1]
SLICE = (30, slice(16, 106), slice(22, 106))
PICTURES: dict[str, dict[str, dict[str, Any]]] = {
    "models": {
        "Input": {"Iterations": 0},
        "Linear": {},
        "Perona-Malik": {"Model": "Perona-Malik"},
        "Edge Enhancing": {"Model": "Edge Enhancing", "Lambda": 0.01},
        "Coherence Enhancing": {"Model": "Coherence Enhancing", "Iterations": 30},
        "ITK Gradient": {"Model": "ITK Gradient", "Conductance": 2},
        "ITK Curvature": {"Model": "ITK Curvature", "Conductance": 3},
    },
    "edge-functions": {
        name: {"Model": "Perona-Malik", "EdgeFunction": name, "Iterations": 30}
        for name in ("Rational", "Exponential", "Tukey", "Huber")
    },
}


def draw_slices(name: str, panels: dict[str, dict[str, Any]]) -> None:
    scan = simple.OpenDataFile(str(ROOT / "Data/t1_head.vti"))
    figure = Figure(figsize=(2 * len(panels), 2.4), layout="constrained")
    for axes, (title, properties) in zip(
        figure.subplots(1, len(panels)), panels.items(), strict=True
    ):
        image = simple.servermanager.Fetch(simple.CudaDiffusion(Input=scan, **properties))
        values = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(
            image.GetDimensions()[::-1]
        )
        axes.imshow(values[SLICE], cmap="gray", vmin=0, vmax=180, origin="lower")
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(ROOT / f"docs/{name}.png")


def draw_kernel_chart() -> None:
    """From the page's own table, so that the two cannot differ."""
    page = (ROOT / "docs/performance.md").read_text()
    rows = re.findall(r"^\| (\d[^|]+) \| (\d+) \| \d+ \| (\d+\.\d+) \|$", page, re.MULTILINE)
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([name for name, _, _ in rows], [float(ratio) for _, _, ratio in rows])
    axes.bar_label(bars, [rate for _, rate, _ in rows], padding=3)
    axes.axvline(1, color="black", linestyle="--")
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_xlabel("× the roof (dashed); the labels are Gvoxel-steps/s")
    figure.savefig(ROOT / "docs/kernels.png")


for picture, its_panels in PICTURES.items():
    draw_slices(picture, its_panels)
draw_kernel_chart()
