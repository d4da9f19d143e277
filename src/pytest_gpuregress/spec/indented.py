"""The shape of a large YAML file that is laid out by indentation, found without parsing it."""

import re
from itertools import islice

import yaml

from pytest_gpuregress.spec.tree import LOADER

Spans = list[tuple[int, int]]

KEPT_AT_EACH_END = 100
MAX_FOUND = 100_000
MAX_COMMENT = 1_000
MAX_LINE = 100_000

# Each shows well before MAX_DEPTH, so that nesting by a mix of them shows too.
_DEEP_PARTS = (
    r"\n {46}(?= *[^\s#])",
    r"- - - - (?:- ){12}.*",
    r"\[(?=[^[\n]*\[|[^]]{0,200}\[)(?:[^[\n]*\[|[^][\n]*\n[^][]{0,200}\[){11}.*",  # the look ahead only saves time
    r"\{(?=[^{\n]*\{|[^}]{0,200}\{)(?:[^{\n]*\{|[^{}\n]*\n[^{}]{0,200}\{){11}.*",
)
_LINE_START = re.compile(r"( *)(-(?!\S))?")
_VALUE_OF_THE_KEY_ABOVE = re.compile(r" *[\[{&]")


def deep_parts(text: str) -> list[int]:
    chosen = []
    for pattern in _DEEP_PARTS:
        found = [each.start() + 1 for each in islice(re.finditer(pattern, text), MAX_FOUND)]
        chosen += found[:KEPT_AT_EACH_END] + found[-KEPT_AT_EACH_END:]
    return chosen


def is_commented_out(text: str, at: int) -> bool:
    return text[max(0, at - MAX_COMMENT) : at].rpartition("\n")[2].lstrip().startswith("#")


def spans_of(text: str, at: int, kept_to: int) -> Spans:
    """Of the lines that lead to a line, then of it and all that it encloses."""
    spans: Spans = []
    start = None if is_commented_out(text, at) else text.rfind("\n", 0, at) + 1
    while start is not None:
        end = text.find("\n", start)
        can_be_alone = spans and not _VALUE_OF_THE_KEY_ABOVE.match(text, spans[0][0])
        is_only_a_parent = can_be_alone and _stands_alone(text[start:end])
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
    start = rf" {{0,{spaces}}}[^]}}\s#]"  # a closing bracket belongs to what is above it
    return start if is_item else rf"(?! {{{spaces}}}-\s){start}"


def _stands_alone(line: str) -> bool:
    """Not if it leaves a quote or a bracket open."""
    try:
        return len(line) < MAX_LINE and bool(list(yaml.parse(line, LOADER)))
    except yaml.YAMLError:
        return False
