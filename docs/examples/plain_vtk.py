from cudadiffusion import vtkImageCudaDiffusion
from vtkmodules.vtkImagingCore import vtkRTAnalyticSource

source = vtkRTAnalyticSource()
smooth = vtkImageCudaDiffusion()
smooth.SetInputConnection(source.GetOutputPort())
smooth.SetModel(smooth.PERONA_MALIK)
smooth.SetIterations(20)
smooth.Update()
print(smooth.GetReport())
