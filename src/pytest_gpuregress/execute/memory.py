"""The resident memory of all that a cell started."""

import contextlib
import time
from collections.abc import Callable

import psutil

RECOUNT_SECONDS = 0.2  # listing descendants reads all of /proc, so it is done less often
FASTEST_GROWTH = 16e9  # bytes a second, which tells how long a cell can be left unwatched
SHORTEST_GAP, LONGEST_GAP = 0.02, 0.5


class MemoryGauge:
    def __init__(self, pid: int, cap: int) -> None:
        self.peak = 0
        self._pid, self._cap = pid, cap
        self._keeper: psutil.Process | None = None
        self._processes: list[psutil.Process] = []
        self._counted_at = time.monotonic()
        self._put_off_next_look(0)

    def is_over_cap(self) -> bool:
        if time.monotonic() < self._next_look:
            return False
        with contextlib.suppress(psutil.Error):
            if not self._keeper:
                self._processes = [psutil.Process(self._pid)]
                self._keeper = self._processes[0].parent()
            if self._keeper and time.monotonic() - self._counted_at > RECOUNT_SECONDS:
                self._processes, self._counted_at = self._keeper.children(recursive=True), time.monotonic()
        used = self._total(lambda process: process.memory_info().rss)
        if used > self._cap and len(self._processes) > 1:  # count the pages that they share only once
            used = self._total(lambda process: process.memory_full_info().pss)
        self.peak = max(self.peak, used)
        self._put_off_next_look(used)
        return used > self._cap

    def _put_off_next_look(self, used: int) -> None:
        to_reach_cap = (self._cap - used) / FASTEST_GROWTH
        self._next_look = time.monotonic() + min(max(to_reach_cap, SHORTEST_GAP), LONGEST_GAP)

    def _total(self, measure: Callable[[psutil.Process], int]) -> int:
        total = 0
        for process in self._processes:
            with contextlib.suppress(psutil.Error):
                total += measure(process)
        return total
