"""The shape of a large YAML file that is laid out by indentation, found without parsing it."""

import re
from itertools import islice

import yaml

from pytest_gpuregress.spec.tree import LOADER

Spans = list[tuple[int, int]]

KEPT_AT_EACH_END = 100
MAX_FOUND = 100_000
MAX_LINE = 100_000

# Nesting that shows none of these adds up to less than MAX_DEPTH.
_DEEP_PARTS = (
    r"\n {46}(?= *[^\s#])",
    r"- - - - (?:- ){12}.*",
    r"\[(?=[^[\n]*\[|[^]]{0,200}\[)(?:[^[\n]*\[|[^][\n]*\n[^][]{0,200}\[){11}.*",  # the look ahead only saves time
    r"\{(?=[^{\n]*\{|[^}]{0,200}\{)(?:[^{\n]*\{|[^{}\n]*\n[^{}]{0,200}\{){11}.*",
)
_LINE_START = re.compile(r"( *)(-(?!\S))?")
_BRACKET = re.compile(r" *[\[{]")


def deep_parts(text: str) -> list[int]:
    chosen = []
    for pattern in _DEEP_PARTS:
        found = [each.start() + 1 for each in islice(re.finditer(pattern, text), MAX_FOUND)]
        chosen += found[:KEPT_AT_EACH_END] + found[-KEPT_AT_EACH_END:]
    return chosen


def spans_of(text: str, at: int, kept_to: int) -> Spans:
    """Of the lines that lead to a line, then of it and all that it encloses."""
    start: int | None = text.rfind("\n", 0, at) + 1
    if text[start:at].lstrip().startswith("#"):
        return []
    spans: Spans = []
    while start is not None:
        end = text.find("\n", start)
        is_only_a_parent = spans and not _BRACKET.match(text, spans[0][0]) and _stands_alone(text[start:end])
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
        return len(line) < MAX_LINE and bool(list(yaml.parse(line, LOADER)))
    except yaml.YAMLError:
        return False
