#!/usr/bin/env -S pvpython --no-mpi --
"""The command that CMake installs: the package's own, in a Python that has ParaView's formats."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib/python3/file-libraries"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib/python3/site-packages"))

from cudadiffusion.command.__main__ import main

sys.exit(main())
