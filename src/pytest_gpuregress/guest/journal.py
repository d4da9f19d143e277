"""A cell's notes for the runner, written as they happen so that they outlive a crash."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from pytest_gpuregress.guest.wire import CANNOT_BE_TRIED

_path = os.devnull


def start(path: str) -> None:
    global _path
    _path = path


def note(event: str, value: Any = True) -> None:
    with open(_path, "ab", buffering=0) as file:
        file.write(json.dumps([event, value]).encode() + b"\n")


def note_kernel(name: str, code: bytes) -> None:
    note("kernel", {"name": name, "hash": hashlib.sha256(code).hexdigest()[:16]})


@contextmanager
def on_host() -> Iterator[None]:
    """For work that the CPU does in a chip's place. A cell that crashes or hangs in here is broken."""
    note("host_began")
    try:
        yield
    finally:
        note("host_ended")


def give_up(event: str, reason: str) -> NoReturn:
    """End the cell at once, as "out_of_reach" or a "fault". The script cannot catch this."""
    note(event, reason)
    os._exit(CANNOT_BE_TRIED)
