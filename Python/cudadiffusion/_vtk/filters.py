"""The VTK filters in Python."""

from .._properties import DENOISE, DIFFUSION, FILL_HOLES, STEADY_STATE, TORTUOSITY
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


class vtkImageCudaSteadyState(Algorithm):
    """Finds the state that linear diffusion tends to, and its flux."""

    _filter = STEADY_STATE


class vtkImageCudaTortuosity(Algorithm):
    """Measures what diffuses through a segmented sample."""

    _filter = TORTUOSITY


class vtkImageCudaFillHoles(Algorithm):
    """Fills the samples that have no data from the others."""

    _filter = FILL_HOLES
