"""Finds a limit passed late in a large YAML file, by reading only the few lines that could pass one.

Even libyaml takes seconds to reach the end of such a file. Each pattern here starts with plain text, which is
searched for many times faster.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from pathlib import Path

import yaml

from pytest_gpuregress.errors import BadInput, Mistakes, Place
from pytest_gpuregress.spec import bracketed
from pytest_gpuregress.spec.limits import MAX_ALIASES, MAX_ANCHORS, MAX_DEPTH, AliasTally, Excess, too_deep
from pytest_gpuregress.spec.node import Node
from pytest_gpuregress.spec.tree import LOADER, TreeBuilder

Spans = list[tuple[int, int]]

QUICKLY_READ = 2**18
MAX_LENGTH = 2**19
DEEP_PARTS_OF_A_KIND = 200

# Nesting that shows none of these adds up to less than MAX_DEPTH.
_DEEP_PARTS = (
    r"\n {46}(?= *[^\s#])",
    r"- - - - (?:- ){12}.*",
    r"\[(?=[^[\n]*\[|[^]]{0,200}\[)(?:[^[\n]*\[|[^][\n]*\n[^][]{0,200}\[){11}.*",  # the look ahead only saves time
    r"\{(?=[^{\n]*\{|[^}]{0,200}\{)(?:[^{\n]*\{|[^{}\n]*\n[^{}]{0,200}\{){11}.*",
)
_LINE_START = re.compile(r"( *)(-(?!\S))?")
_BRACKET = re.compile(r" *[\[{]")
_COMMENT_WITH_A_STAR = re.compile(r"#(?<!\S#)[^#*\n]*\*.*")
_ANCHOR = re.compile(r"&(?:(?<=[-:,? ] &)|(?<=[\[{,\n]&))([\w-]+)(?=\s)")
_ALIAS = re.compile(r"\*(?:(?<=[-:, ] \*)|(?<=[\[,]\*))([\w-]+)(?= *[],}#\r\n]|\Z)")


def look_for_excess(file: Path, text: str) -> None:
    if len(text) <= QUICKLY_READ:
        return
    outline = bracketed.outline(text)
    if outline and (line := bracketed.line_deeper_than(MAX_DEPTH, outline)):
        raise too_deep(Place(file, line))
    anchors = list(islice(_ANCHOR.finditer(outline or text), 2 * MAX_ANCHORS))  # some may be only text
    starts = [anchor.start() for anchor in anchors]
    if outline:
        kept = _kept(text, starts, lambda at, _: [(at, bracketed.value_end(outline, at, MAX_LENGTH))], separator=",")
        kept = f"[{kept}]"
    else:
        kept = _kept(text, starts + _deep_parts(text), partial(_spans, text))
    builder = TreeBuilder(file, kept, Mistakes())
    try:
        builder.documents()
    except Excess:
        raise
    except (BadInput, yaml.YAMLError):
        return  # perhaps only for want of the other lines
    if anchors:
        _count_aliases(file, outline or text, anchors, builder.definitions)


def _count_aliases(
    file: Path, text: str, anchors: list[re.Match[str]], definitions: Mapping[tuple[int, str], Node]
) -> None:
    """From each anchor to the next."""
    tally, known, line, counted_to = AliasTally(), {}, 0, 0
    for anchor, following in zip(anchors, [*anchors[1:], _ANCHOR.search(text, anchors[-1].end())], strict=True):
        line, counted_to = line + text.count("\n", counted_to, anchor.start()), anchor.start()
        if node := definitions.get((line, anchor[1])):
            known[anchor[1]] = node
        between = _COMMENT_WITH_A_STAR.sub("", text[anchor.end() : following.start() if following else None])
        for name, times in Counter(_ALIAS.split(between, 2 * MAX_ALIASES)[1::2]).items():
            if name in known:
                tally.add(known[name], known[name].place, times)


def _deep_parts(text: str) -> list[int]:
    chosen, half = [], DEEP_PARTS_OF_A_KIND // 2
    for pattern in _DEEP_PARTS:
        found = [each.start() + 1 for each in islice(re.finditer(pattern, text), MAX_LENGTH)]
        chosen += found[:half] + found[-half:]
    return chosen


def _kept(text: str, telltales: list[int], spans: Callable[[int, int], Spans], separator: str = "") -> str:
    """Each part keeps its line number."""
    parts, kept_to, room = [], 0, MAX_LENGTH
    for at in sorted(telltales):
        for start, end in spans(at, kept_to) if at > kept_to else ():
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
