"""Small helpers for text that people read."""

import re
from collections.abc import Sequence

MAX_NAMES = 5
ESCAPE_CODE = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Make text safe for a terminal, JSON and XML."""
    return _UNPRINTABLE.sub("\ufffd", ESCAPE_CODE.sub("", text).replace("\r\n", "\n"))


def shortened(line: str, length: int) -> str:
    return line if len(line) <= length else f"{line[: length - 3]}..."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:MAX_NAMES]) + (f" and {len(names) - MAX_NAMES} more" if names[MAX_NAMES:] else "")
