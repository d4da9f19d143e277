"""Searches text for a rule's patterns. A user's regular expression can backtrack for ever, so each has a time limit."""

import contextlib
import time

import regex

from pytest_gpuregress.errors import BadInput, Mistake

LIMIT_SECONDS = 2


class SlowPattern(BadInput):
    pass


def find(pattern: str, text: str) -> int | None:
    """Return where the first match begins, or raise SlowPattern. Other threads can run during the search."""
    started = time.thread_time()
    # The timeout counts the work of every thread, so a search that had little of that time is tried again.
    while time.thread_time() - started < LIMIT_SECONDS / 2:
        with contextlib.suppress(TimeoutError):
            found = regex.search(pattern, text, regex.MULTILINE, timeout=LIMIT_SECONDS, concurrent=True)
            return found.start() if found else None
    cause = f"the regex /{pattern}/ was stopped after searching for {LIMIT_SECONDS} s"
    raise SlowPattern(Mistake(cause, "Take out any repeat that is inside another repeat."))


def occurs(pattern: str, text: str) -> bool:
    return find(pattern, text) is not None
