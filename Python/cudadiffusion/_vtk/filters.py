"""The VTK filters in Python."""

from .._properties import DENOISE, DIFFUSION
from .algorithm import Algorithm


class vtkImageCudaDiffusion(Algorithm):
    """Diffuses one array of an image, or of the images in a composite data set.

    >>> from vtkmodules.vtkImagingCore import vtkRTAnalyticSource
    >>> source, smooth = vtkRTAnalyticSource(), vtkImageCudaDiffusion()
    >>> smooth.SetInputConnection(source.GetOutputPort())
    >>> smooth.SetModel(smooth.PERONA_MALIK)
    >>> _ = smooth.Update()
    >>> smooth.GetOutput().GetDimensions()
    (21, 21, 21)
    """

    _filter = DIFFUSION


class vtkImageCudaDenoise(Algorithm):
    """Removes the noise of one array of an image, or of the images in a composite data set."""

    _filter = DENOISE
