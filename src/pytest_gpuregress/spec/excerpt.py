"""The few lines of a large YAML file that could pass a limit, found without parsing the rest.

Even libyaml takes seconds to reach the end of such a file. Each pattern here starts with plain text, which is
searched for many times faster.
"""

import re
from collections import Counter
from itertools import islice

import yaml

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
MAX_LENGTH = 2**18
MAX_TELLTALES = 2_000

_TELLTALES = (
    r"&(?<=[\s\[{,]&)[\w-]",  # an anchor
    r"\n {30}(?= *[^\s#])",
    r"- - - - (?:- ){12}",
    r"\[(?=[^]]{0,200}\[)(?:[^][]{0,200}\[){7}",  # the look ahead only saves time
    r"\{(?=[^}]{0,200}\{)(?:[^{}]{0,200}\{){7}",
)
_LINE_START = re.compile(r"( *)(-(?!\S))?")
_COMMENT_WITH_A_STAR = re.compile(r"#.{0,1000}\*.*\n?")
_ALIAS = re.compile(r"\*(?:(?<=[-:,] \*)|(?<=\[\*))([\w-]+)(?= *[],}\r\n])")


def telling_lines(text: str) -> tuple[str, int]:
    """Every anchor and deep part, inside the lines that enclose it, at its own line number; and where the last ends.

    Empty if they are many.
    """
    found = [match for each in _TELLTALES for match in islice(re.finditer(each, text), MAX_TELLTALES + 1)]
    if len(found) > MAX_TELLTALES:
        return "", 0
    parts, kept_to, length = [], 0, 0
    for at in sorted(match.start() + 1 for match in found):
        for start, end in _spans(text, at, kept_to) if at > kept_to else ():
            if (length := length + end - start) > MAX_LENGTH:
                return "", 0
            parts += ["\n" * text.count("\n", kept_to, start), text[start:end]]
            kept_to = end
    return "".join(parts), kept_to


def aliases(text: str, start: int) -> Counter[str]:
    comments = "".join(_COMMENT_WITH_A_STAR.findall(text, start))
    return Counter(_ALIAS.findall(text, start)) - Counter(_ALIAS.findall(comments))


def _spans(text: str, at: int, kept_to: int) -> list[tuple[int, int]]:
    """Of the lines that lead to a line, then of it and all that it encloses."""
    start: int | None = text.rfind("\n", 0, at) + 1
    if text[start:at].lstrip().startswith("#"):
        return []
    spans: list[tuple[int, int]] = []
    while start is not None:
        end = text.find("\n", start)
        is_only_a_parent = spans and end - start < MAX_LENGTH and _stands_alone(text[start:end])
        spans = [(start, end), *spans] if is_only_a_parent else [(start, _block_end(text, start))]
        start = _parent(text, start, kept_to)
    return spans


def _block_end(text: str, start: int) -> int:
    following = re.compile(rf"\n{_shallower_than(_level(text, start) + 1)}").search(text, start)
    return following.start() if following else len(text)


def _parent(text: str, start: int, kept_to: int) -> int | None:
    level = _level(text, start)
    above = level and re.compile(rf"(?s:.*\n|\A)({_shallower_than(level)})").match(text, kept_to, start)
    return above.start(1) if above else None


def _level(text: str, start: int) -> int:
    """Two for each space, and one for a list's dash, which may be indented no more than its key."""
    line = _LINE_START.match(text, start)
    assert line
    return 2 * len(line[1]) + bool(line[2])


def _shallower_than(level: int) -> str:
    spaces, is_item = divmod(level - 1, 2)
    return rf" {{0,{spaces}}}[^\s#]" if is_item else rf"(?! {{{spaces}}}-\s) {{0,{spaces}}}[^\s#]"


def _stands_alone(line: str) -> bool:
    """Not if it leaves a quote or a bracket open."""
    try:
        return bool(list(yaml.parse(line, LOADER)))
    except yaml.YAMLError:
        return False
