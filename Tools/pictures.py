"""Draws the pictures of docs/models.md, jobs.md and performance.md. It needs Matplotlib.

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


def draw_slices(name: str, panels: dict[str, Any], colours: str = "gray", top: float = 180) -> None:
    figure = Figure(figsize=(2 * len(panels), 2.4), layout="constrained")
    for axes, (title, source) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        image = simple.servermanager.Fetch(source)
        values = vtk_to_numpy(image.GetPointData().GetArray("T1"))
        values = values.reshape(image.GetDimensions()[::-1])[SLICE]
        axes.imshow(values, colours, vmin=0, vmax=top, origin="lower", interpolation="nearest")
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(ROOT / f"docs/{name}.png")


def draw_jobs(scan: Any) -> None:
    def compute(expression: str) -> Any:
        return simple.Calculator(Input=scan, ResultArrayName="T1", Function=expression)

    labels = compute("(T1 > 20) + (T1 > 65) + (T1 > 92)")
    smooth = simple.CudaSmoothLabels(Input=labels, GaussianWidth=2.5)
    draw_slices("labels", {"Thresholds": labels, "Smoothed": smooth}, "viridis", 3)
    holes = compute("if(sin(coordsX / 7) * sin(coordsY / 7) > 0.7, -1, T1)")
    filled = simple.CudaFillHoles(Input=holes, NoDataValues=[-1])
    draw_slices("holes", {"With holes": holes, "Filled": filled})


def draw_kernel_chart() -> None:
    """From the page's own table, so that the two cannot differ."""
    page = (ROOT / "docs/performance.md").read_text()
    rows = re.findall(r"^\| (\d[^|]+) \| (\d+) \| (\d+\.\d+) \|$", page, re.MULTILINE)
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([name for name, _, _ in rows], [float(ratio) for _, _, ratio in rows])
    axes.bar_label(bars, [rate for _, rate, _ in rows], padding=3)
    axes.axvline(1, color="black", linestyle="--")
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_xlabel("× the roof (dashed); the labels are Gvoxel-steps/s")
    figure.savefig(ROOT / "docs/kernels.png")


head = simple.OpenDataFile(str(ROOT / "Data/t1_head.vti"))
for picture, models in PICTURES.items():
    draw_slices(picture, {k: simple.CudaDiffusion(Input=head, **v) for k, v in models.items()})
draw_jobs(head)
draw_kernel_chart()
