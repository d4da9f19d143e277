"""The few lines of a large YAML file that could pass a limit, found without parsing the rest.

Even libyaml takes seconds to reach the end of such a file. Each pattern here starts with plain text, which is
searched for many times faster.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from heapq import nlargest
from itertools import islice

import yaml

from pytest_gpuregress.spec import bracketed

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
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
_COMMENT_WITH_A_STAR = re.compile(r"#.{0,1000}\*.*\n?")
_ANCHOR = re.compile(r"&(?<=[\s\[{,]&)([\w-]+)")
_ALIAS = re.compile(r"\*(?:(?<=[-:, ] \*)|(?<=[\[,]\*))([\w-]+)(?= *[],}#\r\n]|\Z)")


def excerpt(text: str, is_bracketed: bool) -> tuple[str, Counter[str]]:
    """The most used anchors and the deep parts, at their own line numbers; and the aliases that it leaves out."""
    anchors = [(found.start(), found[1]) for found in _ANCHOR.finditer(text)] if "&" in text else []
    uses = aliases(text) if anchors else Counter[str]()
    chosen = nlargest(TELLTALES_OF_A_KIND, reversed(anchors), key=lambda anchor: uses.get(anchor[1], 0))
    telltales = [at for at, _ in chosen]
    if is_bracketed:
        kept = "[" + _kept(text, telltales, lambda at, _: [(at, bracketed.value_end(text, at, MAX_LENGTH))], ",") + "]"
    else:
        kept = _kept(text, telltales + _deep_parts(text), lambda at, kept_to: _spans(text, at, kept_to), "")
    definitions, counted = Counter(name for _, name in anchors), aliases(kept)
    return kept, Counter({name: uses[name] - counted[name] for _, name in chosen if definitions[name] == 1})


def aliases(text: str) -> Counter[str]:
    uses = Counter(_ALIAS.findall(text))
    uses.subtract(_ALIAS.findall("".join(_COMMENT_WITH_A_STAR.findall(text))))
    return uses


def _deep_parts(text: str) -> list[int]:
    chosen, half = [], TELLTALES_OF_A_KIND // 2
    for pattern in _DEEP_PARTS:
        found = [each.start() + 1 for each in islice(re.finditer(pattern, text), MAX_LENGTH)]
        chosen += found[:half] + found[-half:]
    return chosen


def _kept(text: str, telltales: list[int], spans: Callable[[int, int], Iterable[tuple[int, int]]], comma: str) -> str:
    parts, kept_to, room = [], 0, MAX_LENGTH
    for at in sorted(telltales):
        for start, end in spans(at, kept_to) if at > kept_to else ():
            parts += ["\n" * text.count("\n", kept_to, start), text[start : min(end, start + room)], comma]
            if (room := room - (end - start)) <= 0:
                return "".join(parts)
            kept_to = end
    return "".join(parts)


def _spans(text: str, at: int, kept_to: int) -> list[tuple[int, int]]:
    """Of the lines that lead to a line, then of it and all that it encloses."""
    start: int | None = text.rfind("\n", 0, at) + 1
    if text[start:at].lstrip().startswith("#"):
        return []
    spans: list[tuple[int, int]] = []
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
