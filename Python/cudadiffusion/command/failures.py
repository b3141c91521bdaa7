"""One line for whatever goes wrong in a file library."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator

_PACKAGES = {"PIL": "Pillow", "vtkmodules": "vtk"}


class Failure(Exception):
    """What stops the run, in words for the user."""


def tell(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


@contextlib.contextmanager
def blamed_on(subject: object) -> Iterator[None]:
    """Libraries raise all kinds of exception, and those in C print the cause instead."""
    with tempfile.TemporaryFile() as printed:
        terminal = os.dup(2)
        os.dup2(printed.fileno(), 2)
        try:
            yield
        except ModuleNotFoundError as error:
            module = (error.name or "").partition(".")[0]
            package = _PACKAGES.get(module, module)
            raise Failure(
                f"{subject}: this needs the Python package {package}; pip install {package}"
            ) from error
        except Exception as error:
            printed.seek(0)
            cause = "" if isinstance(error, Failure) else printed.read(400).decode(errors="replace")
            words = str(error).rpartition("ERROR: ")[2] or type(error).__name__
            raise Failure(f"{subject}: {cause.strip() or words}") from error
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
