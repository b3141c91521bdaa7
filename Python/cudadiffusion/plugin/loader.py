"""The CudaDiffusion plugin for ParaView. Keep this file beside its folder, cudadiffusion."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent))
try:
    import cudadiffusion.plugin.proxy
finally:
    del sys.path[0]

paraview_plugin_name = "CudaDiffusion"
paraview_plugin_version = cudadiffusion.__version__
globals().update(cudadiffusion.plugin.proxy.SOURCES)  # where ParaView looks for a plugin's classes
