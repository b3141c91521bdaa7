"""An aluminium heat sink warms up on a chip. Run it with pvpython, with the plugin loaded."""

import numpy as np
from paraview import simple
from vtkmodules.numpy_interface.dataset_adapter import WrapDataObject
from vtkmodules.vtkCommonDataModel import vtkImageData

# Cells of 1 mm: a base, five fins, and a chip that gives 40 W. Units are SI.
z, y, x = np.indices((30, 40, 44))
metal = (z < 5) | (x % 10 < 4)
chip = (z == 0) & (abs(x - 21.5) < 6) & (abs(y - 19.5) < 6)
image = vtkImageData()
image.SetDimensions(45, 41, 31)
image.SetSpacing(1e-3, 1e-3, 1e-3)
for name, values in {
    "Temperature": np.full(z.shape, 20.0),
    "Conductivity": 205.0 * metal,
    "Capacity": np.full(z.shape, 2.4e6),
    "Heat": chip * 40 / (chip.sum() * 1e-9),
}.items():
    WrapDataObject(image).CellData.append(values.ravel(), name)
source = simple.TrivialProducer()
source.GetClientSideObject().SetOutput(image)
source.UpdatePipeline()

# The tips of the fins are held at 20 degrees.
medium = {
    "Input": source,
    "Scalars": ["CELLS", "Temperature"],
    "DiffusivityArray": ["CELLS", "Conductivity"],
    "SourceArray": ["CELLS", "Heat"],
    "BoundaryZ": "Value",
    "FaceValues": [0, 0, 0, 0, np.nan, 20],
}
warming = simple.CudaDiffusion(
    CapacityArray=["CELLS", "Capacity"], TimeStep=1, Iterations=60, Animate=1, **medium
)
for seconds in (1, 10, 60):
    warming.UpdatePipeline(seconds)
    print(f"After {seconds} s: {warming.CellData['Temperature'].GetRange()[1]:.1f}")
steady = simple.CudaSteadyState(**medium)
steady.UpdatePipeline()
print(f"In the end: {steady.CellData['Temperature'].GetRange()[1]:.1f}")
