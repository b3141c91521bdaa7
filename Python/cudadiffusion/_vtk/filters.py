"""The VTK filters in Python: a class for each filter of the schema.

>>> from vtkmodules.vtkImagingCore import vtkRTAnalyticSource
>>> source, smooth = vtkRTAnalyticSource(), vtkImageCudaDiffusion()
>>> smooth.SetInputConnection(source.GetOutputPort())
>>> smooth.SetModel(smooth.PERONA_MALIK)
>>> _ = smooth.Update()
>>> smooth.GetOutput().GetDimensions()
(21, 21, 21)
"""

from .._properties import FILTERS
from .accessors import members_of
from .algorithm import Algorithm

globals().update(
    {each.vtk_class: type(each.vtk_class, (Algorithm,), members_of(each)) for each in FILTERS}
)
