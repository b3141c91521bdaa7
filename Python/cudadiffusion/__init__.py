"""Diffusion of images and volumes, on an NVIDIA GPU or on the CPU.

>>> import numpy as np, cudadiffusion as cd
>>> cd.diffuse(np.array([0, 0, 1, 0, 0], "f4"), iterations=1)
array([0.  , 0.25, 0.5 , 0.25, 0.  ], dtype=float32)
"""

import importlib
import importlib.util
from typing import Any

from ._abi import library
from ._functions import *  # noqa: F403
from ._functions import __all__ as __all__
from ._properties import FILTERS

__version__: str = library.cdiff_version().decode()


def __getattr__(name: str) -> Any:
    """A VTK filter, on demand, since it needs VTK: the compiled one where that was built."""
    if name not in (each.vtk_class for each in FILTERS):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    compiled = f"{__name__}.vtkCudaDiffusionFilters"
    module = compiled if importlib.util.find_spec(compiled) else f"{__name__}._vtk.filters"
    return getattr(importlib.import_module(module), name)
