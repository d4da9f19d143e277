"""The shape of a large file that is all in brackets, as JSON is, found without parsing it."""

import re
from array import array
from itertools import accumulate
from operator import indexOf

_OPENING = re.compile(r"(?:[\s-]|[#%].*\n)*(?=[\[{])")
_STARTS, _ENDS, _HARMLESS = r"[\s\[{,:]", r"(?=\s*[]},:#])", r"""[^]"'[{}&*,#\\]*"""
_QUOTED_OR_COMMENT = re.compile(
    "|".join(
        [
            # Only to save time: many quoted parts in one match, which is left as it is.
            *(
                rf"""{q}(?<={_STARTS}{q})({_HARMLESS}{q}(?:[]\s[{{}},:]+{q}{_HARMLESS}{q}){{0,500}}){_ENDS}"""
                for q in "\"'"
            ),
            rf'"(?<={_STARTS}")[^"\\]*(?:\\[\s\S][^"\\]*)*"{_ENDS}',
            rf"'(?<={_STARTS}')[^']*(?:''[^']*)*'{_ENDS}",
            r"#(?<!\S#).*",
        ]
    )
)
_STEPS = bytes.maketrans(b"[{]}\n", b"\x01\x01\xff\xff\x00")  # as signed bytes


def outline(text: str) -> str | None:
    """The text with its quoted parts and comments blanked; or, of JSON, only the brackets and line ends.

    None if the file is not in brackets.
    """
    if not (header := _OPENING.match(text[:10_000])):
        return None
    if brackets := _json_brackets(text[header.end() :]):
        return "\n" * header[0].count("\n") + brackets
    return _QUOTED_OR_COMMENT.sub(_stand_in, text)


def line_deeper_than(limit: int, outline: str) -> int | None:
    steps = _only(b"[{]}\n", outline.encode()).translate(_STEPS)
    try:
        return steps.count(0, 0, indexOf(accumulate(array("b", steps)), limit + 1)) + 1
    except ValueError:
        return None


def value_end(outline: str, start: int, most: int) -> int:
    depth = 0
    for mark in re.compile(r"[][{},]").finditer(outline, start, start + most):
        depth += (mark[0] in "[{") - (mark[0] in "]}")
        if depth < 0 or (depth == 0 and mark[0] == ","):
            return mark.start()
    return start + most


def _stand_in(found: re.Match[str]) -> str:
    if found.lastindex:
        return found[0]
    lines = found[0].count("\n")
    return (" " if found[0].startswith("#") else "a") * (len(found[0]) - lines) + "\n" * lines


def _json_brackets(text: str) -> str | None:
    """JSON has too many quotes for a pattern to visit each in time, but they pair off."""
    if not re.match(r'[\s\[{]*"', text):
        return None
    data = text.encode()
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    parts = _only(b"\"[{]}\n'#&", data).replace(b'""', b"").decode().split('"')
    brackets = "".join(parts[::2])
    return None if any(mark in brackets for mark in "'#&") or "\n" in "".join(parts[1::2]) else brackets


def _only(wanted: bytes, data: bytes) -> bytes:
    return data.translate(None, bytes(range(256)).translate(None, wanted))
