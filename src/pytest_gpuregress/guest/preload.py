"""The imports that a fork server makes ahead of its cells."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import io
import os
import re
import sys
import threading
from typing import IO, Any

from pytest_gpuregress.guest import virtual

_HARMLESS_DEVICE = re.compile(r"/dev/(null|zero|u?random|tty.*|pts/.*|shm/.*)")
_IMPORTED_BY_A_LAUNCH = (
    "triton.compiler.code_generator",
    "triton.experimental.gluon.nvidia.hopper",
    "pytest_gpuregress.guest.compiled.triton",
    "pytest_gpuregress.kit",
)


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
        _warm_triton(is_virtual)
    if threading.active_count() > 1:
        return "an import started a thread"
    return next((f"an import opened {device}" for device in _open_devices()), None)


def _warm_triton(is_virtual: bool) -> None:
    """What a first launch does, and then remembers. Whatever fails here fails in the cell too."""
    for module in _IMPORTED_BY_A_LAUNCH:
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    with contextlib.suppress(Exception):
        inspect.getsource(preload)  # compiles the tokenizer's patterns
        sys.modules["triton.backends"].backends["nvidia"].compiler.__init__.__globals__["get_ptxas_version"]()
    for home in ("triton.runtime.cache", "triton.compiler.compiler"):
        with contextlib.suppress(Exception):
            _work_out_cache_key(vars(sys.modules[home]), is_virtual)


def _work_out_cache_key(home: dict[str, Any], is_virtual: bool) -> None:
    """Hashing the whole compiler takes longer than importing it, and a virtual cell shares its cache with no one."""

    def open_briefly(path: str, mode: str) -> IO[Any]:
        return io.BytesIO(repr(os.stat(path)).encode()) if is_virtual and path.endswith(".so") else open(path, mode)

    home["open"] = open_briefly
    try:
        home["triton_key"]()
    finally:
        del home["open"]


def _open_devices() -> list[str]:
    files = [os.path.realpath(f"/proc/self/fd/{number}") for number in os.listdir("/proc/self/fd")]
    return [file for file in files if file.startswith("/dev/") and not _HARMLESS_DEVICE.fullmatch(file)]
