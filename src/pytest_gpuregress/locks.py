"""Shared and exclusive file locks, which hold between threads and between processes."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

POLL_SECONDS = 0.02


class Cancelled(Exception):
    """The run was stopped while this work was waiting or under way."""


@contextmanager
def hold(path: Path, *, exclusive: bool, cancel: threading.Event) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        # All queue at the turnstile, or a stream of sharers would starve an exclusive holder.
        with _flock(Path(f"{path}.turnstile"), fcntl.LOCK_EX, cancel):
            held.enter_context(_flock(path, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH, cancel))
        yield


@contextmanager
def _flock(path: Path, mode: int, cancel: threading.Event) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o666)
    try:
        while not _try_flock(descriptor, mode):
            if cancel.wait(POLL_SECONDS):
                raise Cancelled
        yield
    finally:
        os.close(descriptor)


def _try_flock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
