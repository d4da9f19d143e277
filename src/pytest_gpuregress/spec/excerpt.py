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
_INDENT = re.compile(" *")
_ALIAS = re.compile(r"\*(?<=[-:,] \*)([\w-]+)(?= *[],}\r\n])")


def telling_lines(text: str) -> tuple[str, int]:
    """Every anchor and deep part, inside the lines that enclose it, at its own line number; and where the last ends.

    Empty if they are many, or might read otherwise without the rest.
    """
    found = [match for each in _TELLTALES for match in islice(re.finditer(each, text), MAX_TELLTALES + 1)]
    if len(found) > MAX_TELLTALES:
        return "", 0
    parts, kept_to, length = [], 0, 0
    for at in sorted(match.start() + 1 for match in found):
        spans = _spans(text, at, kept_to) if at > kept_to else []
        length += sum(end - start for start, end in spans)
        if length > MAX_LENGTH or not all(_stands_alone(text[start:end]) for start, end in spans[:-1]):
            return "", 0
        for start, end in spans:
            parts += ["\n" * text.count("\n", kept_to, start), text[start:end]]
            kept_to = end
    return "".join(parts), kept_to


def aliases(text: str) -> Counter[str]:
    return Counter(_ALIAS.findall(re.sub("#.*", "", text)))


def _spans(text: str, at: int, kept_to: int) -> list[tuple[int, int]]:
    """Of the less indented lines that lead to a line, then of it and all that it encloses."""
    start = text.rfind("\n", 0, at) + 1
    indent = _indent(text, start)
    if text.startswith("#", start + indent):
        return []
    following = re.compile(rf"\n {{0,{indent}}}(?:[^\s#-]|\Z)").search(text, at)
    spans = [(start, following.start() if following else len(text))]
    while indent and (above := re.compile(rf"(?s:.*\n|\A)( {{0,{indent - 1}}})[^\s#]").match(text, kept_to, start)):
        start, indent = above.start(1), len(above[1])
        spans.insert(0, (start, text.index("\n", start)))
    return spans


def _stands_alone(line: str) -> bool:
    """Not if it leaves a quote or a bracket open."""
    try:
        return bool(list(yaml.parse(line, LOADER)))
    except yaml.YAMLError:
        return False


def _indent(text: str, start: int) -> int:
    spaces = _INDENT.match(text, start)
    assert spaces
    return len(spaces[0])
