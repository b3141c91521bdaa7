"""Lets the GUI's user cancel a run by holding modifier keys, which X11 can tell at any time.

The GUI takes no input while a filter runs, and has no Abort button before ParaView 6.1.
"""

from __future__ import annotations

import functools
import sys
from ctypes import CDLL, byref, c_uint, c_ulong, c_void_p
from typing import Any

from paraview.modules.vtkRemotingViews import vtkPVView

_CONTROL_ALT_SHIFT = 0b1101  # ShiftMask, ControlMask and Mod1Mask


@functools.cache
def _connect() -> tuple[CDLL, c_void_p]:
    x11 = CDLL("libX11.so.6")
    x11.XOpenDisplay.restype, x11.XDefaultRootWindow.restype = c_void_p, c_ulong
    return x11, c_void_p(x11.XOpenDisplay(None))


def can_cancel() -> bool:
    is_gui = vtkPVView.GetUseGenericOpenGLRenderWindow()
    return bool(is_gui and sys.platform == "linux" and _connect()[1])


def offer_to_cancel(algorithm: Any, _event: str) -> None:
    if time_left := algorithm.GetProgressText():
        algorithm.SetProgressText(f"{time_left}; Ctrl+Alt+Shift cancels")
    (x11, display), keys, unused = _connect(), c_uint(), [byref(c_ulong())] * 6
    x11.XQueryPointer(display, c_ulong(x11.XDefaultRootWindow(display)), *unused, byref(keys))
    if keys.value & _CONTROL_ALT_SHIFT == _CONTROL_ALT_SHIFT:
        algorithm.SetAbortExecute(1)
