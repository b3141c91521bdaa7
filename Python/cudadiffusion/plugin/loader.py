"""The CudaDiffusion plugin for ParaView. Keep this file beside its folder, cudadiffusion."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent))
try:
    from cudadiffusion import __version__ as paraview_plugin_version
    from cudadiffusion.plugin.proxy import (
        CudaDenoise,
        CudaDiffusion,
        CudaFillHoles,
        CudaSteadyState,
        CudaTortuosity,
    )
finally:
    del sys.path[0]

paraview_plugin_name = "CudaDiffusion"
__all__ = [
    "CudaDenoise",
    "CudaDiffusion",
    "CudaFillHoles",
    "CudaSteadyState",
    "CudaTortuosity",
    "paraview_plugin_name",
    "paraview_plugin_version",
]
