"""Waits for jobs, but not for one that no machine takes up."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from enum import Enum

from pytest_gpuregress.toolchains.install import Progress


class State(Enum):
    QUEUED = "queued"
    RUNNING = "running"
    ENDED = "ended"


Look = Callable[[], Mapping[str, State]]


def wait_for(look: Look, patience: float, pause: float, progress: Progress, more: Callable[[], str] = str) -> list[str]:
    """Returns the jobs given up on. Patience runs only while none is running, since one may wait for another."""
    said, last_busy = "", time.monotonic()
    while True:
        states = look()
        counts = Counter(states.values())
        line = (", ".join(f"{counts[state]} {state.value}" for state in State if counts[state]) or "none") + more()
        if line != said or counts[State.RUNNING]:
            last_busy = time.monotonic()
        if line != said:
            progress(f"Jobs: {line}")
            said = line
        if not counts[State.RUNNING] and (not counts[State.QUEUED] or time.monotonic() - last_busy >= patience):
            return [job for job, state in states.items() if state is State.QUEUED]
        time.sleep(pause if counts[State.RUNNING] else min(pause, patience))
