"""Writes a folder whose CudaDiffusion.py loads in any ParaView from 5.11 on.

The folder needs no pip, and can be moved or zipped. It runs on the kind of system that wrote it.
"""

import argparse
import shutil
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def write(folder: Path) -> Path:
    """Replaces an earlier copy. Its library may be loaded, and so is not written into."""
    plugin, package = folder / "CudaDiffusion.py", folder / PACKAGE.name
    if package.resolve() == PACKAGE or PACKAGE in package.resolve().parents:
        raise FileExistsError(f"{folder} is where this package runs from; choose another folder")
    for taken in (package, folder / "usercustomize.py"):
        if taken.exists() and not plugin.exists():
            raise FileExistsError(f"{taken} exists, and is not a plugin's; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(PACKAGE / "plugin/loader.py", plugin)
    shutil.copyfile(PACKAGE / "plugin/usercustomize.py", folder / "usercustomize.py")
    if package.exists():
        shutil.rmtree(package)
    left_out = shutil.ignore_patterns("__pycache__", "vtkCudaDiffusionFilters*")
    shutil.copytree(PACKAGE, package, ignore=left_out)
    return plugin


def main() -> None:
    parser = argparse.ArgumentParser("python -m cudadiffusion.plugin", description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    try:
        print("In Tools > Manage Plugins, load", write(parser.parse_args().folder.absolute()))
    except OSError as failure:
        sys.exit(f"{parser.prog}: {failure}")


if __name__ == "__main__":
    main()
