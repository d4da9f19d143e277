"""A cell's notes for the runner, written as they happen so that they outlive a crash."""

from __future__ import annotations

import hashlib
import json
import os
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


def give_up(event: str, reason: str) -> NoReturn:
    """End the cell at once, as "out_of_reach" or a "fault". The script cannot catch this."""
    note(event, reason)
    os._exit(CANNOT_BE_TRIED)
