"""One line for whatever goes wrong in a file library."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PACKAGES = {"PIL": "Pillow", "nrrd": "pynrrd", "vtkmodules": "vtk"}


class Failure(Exception):
    """What stops the run, in words for the user."""


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def utf8_path(file: Path) -> str:
    """Refuses a path that is not UTF-8, which VTK does not take and on which SimpleITK aborts."""
    try:
        return str(file).encode().decode()
    except UnicodeEncodeError:
        raise Failure("its path is not in UTF-8; rename it") from None


def numbers_in(field: str, text: str) -> list[float]:
    """At a decimal comma, the libraries in C would stop reading a header's field, in silence."""
    try:
        return [float(word) for word in text.split()]
    except ValueError:
        raise Failure(f'its {field} is "{text}"; write numbers as in "0.5 2"') from None


def words_of(error: object) -> str:
    """In one line, also for an exception that has no text."""
    name = "the memory ran out" if isinstance(error, MemoryError) else type(error).__name__
    return " ".join(str(error).split()) or name


@contextlib.contextmanager
def blamed_on(subject: object) -> Iterator[None]:
    """Turns any exception into a Failure that names the subject. Libraries in C print the cause and
    do not raise it, so their output is captured."""
    with tempfile.TemporaryFile() as printed:
        originals = {number: os.dup(number) for number in (1, 2)}
        for number in originals:
            os.dup2(printed.fileno(), number)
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
            # SimpleITK has the cause only in its text, after a place in its own source.
            words = words_of(error).rpartition("ERROR: ")[2]
            raise Failure(f"{subject}: {cause.strip() or words}") from error
        finally:
            for number, original in originals.items():
                os.dup2(original, number)
                os.close(original)
