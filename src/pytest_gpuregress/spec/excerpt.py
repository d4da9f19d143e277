"""Finds a limit passed late in a large YAML file, by reading only the few lines that could pass one.

Even libyaml takes seconds to reach the end of such a file. Each pattern here starts with plain text, which is
searched for many times faster.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from heapq import nlargest
from itertools import islice
from pathlib import Path

import yaml

from pytest_gpuregress.errors import BadInput, Mistakes, Place
from pytest_gpuregress.spec import bracketed
from pytest_gpuregress.spec.tree import (
    LOADER,
    MAX_ALIASES,
    MAX_DEPTH,
    Excess,
    Node,
    TreeBuilder,
    too_deep,
    too_many_aliases,
)

Spans = list[tuple[int, int]]

MAX_LENGTH = 2**18
TELLTALES_OF_A_KIND = 200

_DEEP_PARTS = (
    r"\n {30}(?= *[^\s#])",
    r"- - - - (?:- ){12}.*",
    r"\[(?=[^[\n]*\[|[^]]{0,200}\[)(?:[^[\n]*\[|[^][\n]*\n[^][]{0,200}\[){11}.*",  # the look ahead only saves time
    r"\{(?=[^{\n]*\{|[^}]{0,200}\{)(?:[^{\n]*\{|[^{}\n]*\n[^{}]{0,200}\{){11}.*",
)
_LINE_START = re.compile(r"( *)(-(?!\S))?")
_BRACKET = re.compile(r" *[\[{]")
_COMMENT_WITH_A_STAR = re.compile(r"#[^#*\n]*\*.*")
_ANCHOR = re.compile(r"&(?<=[\s\[{,]&)([\w-]+)")
_ALIAS = re.compile(r"\*(?:(?<=[-:, ] \*)|(?<=[\[,]\*))([\w-]+)(?= *[],}#\r\n]|\Z)")


def look_for_excess(file: Path, text: str) -> None:
    if len(text) <= MAX_LENGTH:
        return
    outline = bracketed.outline(text)
    if outline and (line := bracketed.line_deeper_than(MAX_DEPTH, outline)):
        raise too_deep(Place(file, line))
    anchors, uses = _most_used_anchors(file, outline or text)
    if outline:
        _read(file, "[" + _kept(outline, anchors, _bracketed_spans, separator=",") + "]", uses)
    else:
        _read(file, _kept(text, anchors, _spans), uses)
        _read(file, _kept(text, _deep_parts(text), _spans), {})


def _read(file: Path, kept: str, uses_in_the_file: Mapping[str, int]) -> None:
    builder, counted, left_out = TreeBuilder(file, kept, Mistakes()), _aliases(kept), Node({}, Place(file))
    builder.anchors, builder.extents = dict.fromkeys(counted, left_out), {left_out: (0, 0)}
    try:
        builder.documents()
    except Excess:
        raise
    except (BadInput, yaml.YAMLError):
        return  # perhaps only for want of the other lines
    for name, times in uses_in_the_file.items():
        if node := builder.anchors.get(name):
            builder.count_alias(node, 0, node.place, times - counted[name])


def _most_used_anchors(file: Path, text: str) -> tuple[list[int], dict[str, int]]:
    """Where they are, and how often each is used, unless another anchor has its name."""
    anchors = [(found.start(), found[1]) for found in _ANCHOR.finditer(text)] if "&" in text else []
    uses = _aliases(text) if anchors else Counter[str]()
    if uses.total() > MAX_ALIASES:
        raise too_many_aliases(Place(file))
    chosen = nlargest(TELLTALES_OF_A_KIND, reversed(anchors), key=lambda anchor: uses.get(anchor[1], 0))
    definitions = Counter(name for _, name in anchors)
    return [at for at, _ in chosen], {name: uses[name] for _, name in chosen if definitions[name] == 1}


def _aliases(text: str) -> Counter[str]:
    return Counter(_ALIAS.split(_COMMENT_WITH_A_STAR.sub("", text), MAX_ALIASES + 1)[1::2])


def _deep_parts(text: str) -> list[int]:
    chosen, half = [], TELLTALES_OF_A_KIND // 2
    for pattern in _DEEP_PARTS:
        found = [each.start() + 1 for each in islice(re.finditer(pattern, text), MAX_LENGTH)]
        chosen += found[:half] + found[-half:]
    return chosen


def _kept(text: str, telltales: list[int], spans: Callable[[str, int, int], Spans], separator: str = "") -> str:
    """Each part keeps its line number."""
    parts, kept_to, room = [], 0, MAX_LENGTH
    for at in sorted(telltales):
        for start, end in spans(text, at, kept_to) if at > kept_to else ():
            parts += ["\n" * text.count("\n", kept_to, start), text[start : min(end, start + room)], separator]
            if (room := room - (end - start)) <= 0:
                return "".join(parts)
            kept_to = end
    return "".join(parts)


def _spans(text: str, at: int, kept_to: int) -> Spans:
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


def _bracketed_spans(outline: str, at: int, _kept_to: int) -> Spans:
    return [(at, bracketed.value_end(outline, at, MAX_LENGTH))]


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
        return len(line) < MAX_LENGTH and bool(list(yaml.parse(line, LOADER)))
    except yaml.YAMLError:
        return False
