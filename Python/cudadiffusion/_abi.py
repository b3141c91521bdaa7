"""cuda_diffusion.h, for ctypes. The core refuses a struct whose size is not its own."""

from __future__ import annotations

import ctypes
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint64,
    c_void_p,
    py_object,
)
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

OK, INVALID, OUT_OF_MEMORY, NO_DEVICE, DEVICE_FAILED, CANCELLED = range(6)
FILTER_DIFFUSION, FILTER_DENOISE, FILTER_STEADY_STATE, FILTER_TORTUOSITY, FILTER_FILL_HOLES = range(
    5
)
WHOLE, PARTITION, BLOCK = range(3)
SUM, MAX = range(2)
TYPES = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")] + [
    "float32",
    "float64",
]
MAX_NO_DATA, MAX_PHASES = 8, 64
COMPANIONS = ("mask", "diffusivity", "held", "source", "capacity", "holes")

Progress = CFUNCTYPE(c_int, py_object, c_double)


class Sized(ctypes.Structure):
    _fields_: ClassVar[Any] = (("struct_size", c_size_t),)

    def __init__(self, **fields: Any) -> None:
        super().__init__(ctypes.sizeof(self), **fields)


class Array(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("type", c_int))


class Strides(ctypes.Structure):
    _fields_ = tuple(
        (name, POINTER(c_int64))
        for name in (
            "input",
            "output",
            "mask",
            "valid",
            "diffusivity",
            "flags",
            *COMPANIONS[2:],
            "flux",
            "filled",
        )
    )


class Image(Sized):
    _fields_ = (
        ("size", c_int64 * 3),
        ("spacing", c_double * 3),
        ("components", c_int),
        ("input", Array),
        ("output", c_void_p),
        ("output_type", c_int),
        ("mask", Array),
        ("valid", Array),
        ("diffusivity", Array),
        ("flags", c_void_p),
        ("hidden_flags", c_uint8),
        ("range", POINTER(c_double)),
        ("version", c_uint64),
        ("start", c_int64 * 3),
        ("ghosts", c_int64 * 2 * 3),
        ("strides", Strides),
        ("memory", c_int),
        ("stream", c_void_p),
        ("diffusivity_components", c_int),
        ("direction", c_double * 9),
        *((name, Array) for name in COMPANIONS[2:]),
        ("flux", c_void_p),
        ("flux_type", c_int),
        ("filled", c_void_p),
        ("further", c_void_p * 4),
    )


class Settings(Sized):
    """All but the progress callback is set by name."""

    _fields_ = (
        ("before_progress", c_uint64 * 18),
        ("progress", Progress),
        ("progress_user", py_object),
        ("after_progress", c_uint64 * (28 + MAX_NO_DATA + 2 * MAX_PHASES)),
    )


class Report(Sized):
    _fields_ = (
        ("backend", c_int),
        ("device", c_char * 256),
        ("time_step", c_double),
        ("substeps", c_int64),
        ("steps", c_int64),
        ("diffusion_time", c_double),
        ("gaussian_width", c_double),
        ("contrast", c_double * 2),
        ("block_size", c_int),
        ("passes", c_int64),
        ("working_bytes", c_uint64),
        ("input_reused", c_int),
        ("milliseconds", c_double),
        ("warning", c_char * 768),
        ("method", c_char * 32),
        ("images", c_int64),
        ("reach", c_int),
        ("filter", c_int),
        ("noise_type", c_int),
        ("noise", c_double * 2),
        ("lambda_", c_double),
        ("tuning_reused", c_int),
        ("can_continue", c_int),
        ("solver_iterations", c_int64),
        ("residual", c_double),
        ("solved", c_int64),
        ("cut_off", c_int64),
        ("porosity", c_double),
        ("effective_diffusivity", c_double * 3),
        ("tortuosity", c_double * 3),
    )


class Field(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("count", c_int), ("reals", c_double * 3), ("whole", c_int64))


Reduce = CFUNCTYPE(None, py_object, POINTER(c_double), c_size_t, c_int)
Swap = CFUNCTYPE(None, py_object, c_int, POINTER(c_uint8), c_size_t, POINTER(c_uint8), c_size_t)


class Team(Sized):
    _fields_ = (
        ("rank", c_int),
        ("ranks", c_int),
        ("reduce", Reduce),
        ("swap", Swap),
        ("user", py_object),
    )


class Entry(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("content", c_char_p),
        ("on_cells", c_int),
        ("is_active", c_int),
        ("type", c_int),
        ("components", c_int),
        ("tuples", c_int64),
    )


class Block(Sized):
    _fields_ = (
        ("entries", POINTER(Entry)),
        ("count", c_int),
        ("extent", c_int * 6),
        ("origin", c_double * 3),
        ("spacing", c_double * 3),
        ("direction", c_double * 9),
        ("role", c_int),
        ("place", c_int),
        ("partition", c_int),
        ("version", c_uint64),
        ("report", POINTER(Report)),
    )


Read = CFUNCTYPE(c_void_p, py_object, c_int, c_int)
Create = CFUNCTYPE(None, py_object, c_int, c_int, c_size_t, POINTER(Image))
Add = CFUNCTYPE(c_void_p, py_object, c_int, c_int, c_char_p, c_int, c_int)


class Collection(Sized):
    _fields_ = (
        ("blocks", POINTER(Block)),
        ("count", c_int),
        ("places", c_int),
        ("has_points", c_int),
        ("refusal", c_char_p),
        ("read", Read),
        ("create", Create),
        ("user", py_object),
        ("prefers_cells", c_int),
        ("ignores_spacing", c_int),
        ("scalars", c_char_p),
        ("result", c_char_p),
        *((name, c_char_p) for name in COMPANIONS),
        ("add", Add),
    )


def _load() -> ctypes.CDLL:
    settings, report = POINTER(Settings), POINTER(Report)
    signatures: dict[str, tuple[Any, ...]] = {
        "version": (c_char_p,),
        "create": (c_void_p,),
        "destroy": (None, c_void_p),
        "message": (c_char_p, c_void_p),
        "default_settings": (None, settings, c_size_t),
        "set": (c_int, c_void_p, settings, c_char_p, POINTER(c_double), c_int),
        "result_type": (c_int, settings, c_int, c_int),
        "report_text": (c_size_t, report, c_char_p, c_size_t),
        "report_field": (c_int, report, c_int, POINTER(Field)),
        "time_step": (c_double, settings, POINTER(c_int64), POINTER(c_double)),
        "take_result": (c_void_p, c_void_p, c_size_t),
        "give_back": (None, c_void_p),
        "find_scalars": (c_int, POINTER(Block), c_char_p, c_int),
        "run": (c_int, c_void_p, settings, POINTER(Image), report),
        "run_blocks": (c_int, c_void_p, settings, POINTER(Collection), POINTER(Team), report),
    }
    loaded: ctypes.CDLL = np.ctypeslib.load_library("libcuda_diffusion", Path(__file__).parent)
    for name, (result, *arguments) in signatures.items():
        function = getattr(loaded, f"cdiff_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()
