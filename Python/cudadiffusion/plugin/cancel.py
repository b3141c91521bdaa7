"""Lets the GUI's user cancel a run by holding modifier keys, which Qt can ask for at any time."""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

_CONTROL_ALT_SHIFT = 0x0E000000  # of Qt::KeyboardModifier


@functools.cache
def _find_query() -> Callable[[], int] | None:
    """None where there is no GUI. The names are those that GCC gives."""
    if sys.platform != "linux":
        return None
    process = ctypes.CDLL(None)
    query = getattr(process, "_ZN15QGuiApplication22queryKeyboardModifiersEv", None)
    has_gui = query and ctypes.c_void_p.in_dll(process, "_ZN16QCoreApplication4selfE")
    return query if has_gui else None


def offer_to_cancel(algorithm: Any, _event: str) -> None:
    if (query_modifiers := _find_query()) is None:
        return
    if time_left := algorithm.GetProgressText():
        algorithm.SetProgressText(f"{time_left}; Ctrl+Alt+Shift cancels")
    if query_modifiers() & _CONTROL_ALT_SHIFT == _CONTROL_ALT_SHIFT:
        algorithm.SetAbortExecute(1)
