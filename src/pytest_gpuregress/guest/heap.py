"""A forked cell writes to most of its server's heap, if only at shutdown, and each page is copied when it does.

Copying it all at the start, into huge pages, takes a third of the time. A kernel that cannot do so just declines.
"""

from __future__ import annotations

import contextlib
import ctypes
import re
from collections.abc import Iterable

_MADV_COLLAPSE = 25
_HUGE_PAGE = 2**21
_ANONYMOUS = re.compile(rb"^(\w+)-(\w+) rw-p \w+ 00:00 0 +(?:\[heap])?\n(?:.*\n)*?Rss: +(\d+) kB", re.MULTILINE)
_madvise = ctypes.CDLL(None).madvise


def regions() -> list[range]:
    found = []
    with contextlib.suppress(OSError), open("/proc/self/smaps", "rb") as mappings:
        for start, end, resident in _ANONYMOUS.findall(mappings.read()):
            region = range(int(start, 16), int(end, 16))
            unused = len(region) - int(resident) * 1024  # which the copy would add to the cell's memory
            if len(region) >= _HUGE_PAGE and unused < _HUGE_PAGE / 2 + len(region) / 20:
                found.append(region)
    return found


def copy(regions: Iterable[range]) -> None:
    for region in regions:
        _madvise(ctypes.c_size_t(region.start), ctypes.c_size_t(len(region)), _MADV_COLLAPSE)
