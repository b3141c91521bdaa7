"""Stream lines through a porous sample. Run it with pvpython, with the plugin loaded."""

import numpy as np
from paraview import simple
from vtkmodules.numpy_interface.dataset_adapter import WrapDataObject
from vtkmodules.vtkCommonDataModel import vtkImageData

# In place of a segmented scan: 1 in the pores, and 0 in 300 grains that overlap.
places = np.indices((64, 64, 64)).T
pores = np.ones((64, 64, 64), "u1")
for centre in np.random.default_rng(1).uniform(0, 64, (300, 3)):
    pores[((places - centre) ** 2).sum(-1) < 5.5**2] = 0
image = vtkImageData()
image.SetDimensions(pores.shape)
WrapDataObject(image).PointData.append(pores.ravel(), "Pores")
source = simple.TrivialProducer()
source.GetClientSideObject().SetOutput(image)
source.UpdatePipeline()

measured = simple.CudaTortuosity(Input=source, Scalars=["POINTS", "Pores"], Axis="X")
measured.UpdatePipeline()
print(measured.Report)

lines = simple.StreamTracer(
    Input=measured, Vectors=["POINTS", "Flux"], SeedType="Point Cloud", MaximumStreamlineLength=300
)
lines.SeedType.Center = [32, 32, 32]
lines.SeedType.Radius = 30
lines.SeedType.NumberOfPoints = 250
lines.UpdatePipeline()
print(f"Stream lines: {lines.GetDataInformation().GetNumberOfCells()}")
