"""An aluminium heat sink on a chip, in moving air. Run it with pvpython, with the plugin loaded."""

import numpy as np
from paraview import simple
from vtkmodules.numpy_interface.dataset_adapter import WrapDataObject
from vtkmodules.vtkCommonDataModel import vtkImageData

WATTS, AIR = 40, 20.0  # units are SI, with temperatures in degrees Celsius
SINK, CHIP = 1, 2

# Cells of 1 mm: a base with five fins, on a chip. The air has the label 0, and so is a wall. It
# must surround the part, since the image's own faces are insulated, as the board below is here.
z, _, x = np.indices((30, 40, 44))
parts = np.pad(SINK * ((z < 5) | (x % 10 < 4)), 1).astype(np.uint8)
parts[0, 15:27, 17:29] = CHIP
image = vtkImageData()
image.SetDimensions([cells + 1 for cells in parts.shape[::-1]])
image.SetSpacing(1e-3, 1e-3, 1e-3)
WrapDataObject(image).CellData.append(parts.ravel(), "Part")
WrapDataObject(image).CellData.append(np.full(parts.size, AIR), "Temperature")
source = simple.TrivialProducer()
source.GetClientSideObject().SetOutput(image)
source.UpdatePipeline()

materials = [  # label, conductivity along x, y and z, capacity, source, rate of reaction
    [SINK, 205, 205, 205, 2.4e6, 0, 0],
    [CHIP, 150, 150, 150, 1.6e6, WATTS / (np.sum(parts == CHIP) * 1e-9), 0],
]
problem = {
    "Input": source,
    "Scalars": ["CELLS", "Temperature"],
    "MaterialArray": ["CELLS", "Part"],
    "Materials": np.ravel(materials),
    "ContactResistances": [SINK, CHIP, 2e-5],  # thermal paste
    "SurfaceCoefficient": 50,
    "SurfaceValue": AIR,
    "SurfaceArea": "Voxels",  # which is exact for a part made of boxes
}


def figure(solver: simple.servermanager.SourceProxy, name: str) -> float:
    return float(solver.FieldData[name].GetRange()[0])


warming = simple.CudaTransient(Duration=300, Frames=30, **problem)
for seconds in (10, 60, 300):
    warming.UpdatePipeline(seconds)
    hottest, lost = figure(warming, "Greatest"), -figure(warming, "BalanceSurface")
    print(f"After {seconds} s: {hottest:.0f} C, with {lost:.0f} W to the air")

steady = simple.CudaSteadyState(**problem)
steady.UpdatePipeline()
hottest, lost = figure(steady, "Greatest"), -figure(steady, "BalanceSurface")
print(f"In the end: {hottest:.1f} C")
print(f"Balance: {figure(steady, 'BalanceSource'):.1f} W from the chip, {lost:.1f} W to the air")
print(f"Thermal resistance: {(hottest - AIR) / WATTS:.2f} K/W")
