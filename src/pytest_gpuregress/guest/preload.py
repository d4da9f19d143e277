"""The imports that a fork server makes ahead of its cells."""

from __future__ import annotations

import contextlib
import importlib
import os
import re
import sys
import threading

from pytest_gpuregress.guest import virtual

_HARMLESS_DEVICE = re.compile(r"/dev/(null|zero|u?random|tty.*|pts/.*|shm/.*)")


def preload(modules: list[str], is_virtual: bool) -> str | None:
    """Import `modules`. Returns why this process must not fork cells, if it must not."""
    if is_virtual:
        virtual.watch_imports()
    try:
        for module in modules:
            importlib.import_module(module)
    except BaseException as error:
        return f"an import raised {type(error).__name__}"
    if "triton" in sys.modules:
        _warm_triton()
    if threading.active_count() > 1:
        return "an import started a thread"
    return next((f"an import opened {device}" for device in _open_devices()), None)


def _warm_triton() -> None:
    """A first launch imports more of Triton, and hashes its whole compiler. Both are remembered."""
    for module in ("triton.compiler.code_generator", "triton.experimental.gluon.nvidia.hopper"):
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    for home in ("triton.runtime.cache", "triton.compiler.compiler"):
        with contextlib.suppress(Exception):  # if it fails here, it fails in the cell too
            sys.modules[home].triton_key()


def _open_devices() -> list[str]:
    files = [os.path.realpath(f"/proc/self/fd/{number}") for number in os.listdir("/proc/self/fd")]
    return [file for file in files if file.startswith("/dev/") and not _HARMLESS_DEVICE.fullmatch(file)]
