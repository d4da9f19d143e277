"""A short cut through the interpreter's shutdown, which costs a forked process more than its start.

A crash at exit is an outcome like any other. So a cell that has loaded any package takes the long way.
"""

from __future__ import annotations

import atexit
import ctypes
import gc
import os
import sys
import threading
import weakref

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_LOADED_AT_START = set(sys.modules)
_c_exit = ctypes.PyDLL(None).exit


def exit_early_if_safe() -> None:
    """Do all that a script can observe of a shutdown, but leave the standard library standing."""
    if threading.active_count() > 1 or not all(map(_is_standard, sys.modules.keys() - _LOADED_AT_START)):
        return
    atexit._run_exitfuncs()
    # If the marker outlives this, something still holds the script's objects.
    marker = weakref.ref(vars(sys.modules.pop("__main__")).setdefault("__marker__", threading.Event()))
    gc.collect()
    is_unbuffered = sys.stdout is sys.__stdout__ and sys.stderr is sys.__stderr__
    if marker() is None and is_unbuffered:
        _c_exit(0)


def _is_standard(name: str) -> bool:
    file = getattr(sys.modules[name], "__file__", None) or _STANDARD_LIBRARY
    return name.startswith("pytest_gpuregress.") or (file.startswith(_STANDARD_LIBRARY) and "-packages" not in file)
