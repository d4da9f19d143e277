"""Finds a limit passed late in a large YAML file, by reading only the few lines that could pass one.

Reading such a file to its end takes seconds. Each pattern here starts with plain text, which is
searched for many times faster.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

import yaml

from pytest_gpuregress.errors import BadInput, Mistakes, Place
from pytest_gpuregress.spec import bracketed, indented
from pytest_gpuregress.spec.limits import MAX_ALIASES, MAX_ANCHORS, MAX_DEPTH, AliasTally, Excess, too_deep
from pytest_gpuregress.spec.node import Node
from pytest_gpuregress.spec.tree import Definitions, TreeBuilder

QUICKLY_READ = 2**18
MAX_LENGTH = 2**19
LOOK_ALIKES = 1_000  # what a pattern finds may be only text

_LINE_OF_COMMENT = re.compile(r"\n *#.*")
_COMMENT_WITH_A_STAR = re.compile(r"""#(?<!\S#)[^#*"'\n]*\*.*""")  # a quote may close text that holds the "#"
_ANCHOR = re.compile(r"&(?:(?<=[-:,? \t][ \t]&)|(?<=[\[{,\n]&))([\w-]+)(?=\s)")
_ALIAS = re.compile(r"\*(?:(?<=[-:, \t][ \t]\*)|(?<=[\[,]\*))([\w-]+)(?= *[],}#\r\n]|\Z)")


def look_for_excess(file: Path, text: str) -> None:
    if len(text) <= QUICKLY_READ:
        return
    if outline := bracketed.outline(text):
        if line := bracketed.line_deeper_than(MAX_DEPTH, outline):
            raise too_deep(Place(file, line))
        anchors = _anchors(outline)
        kept = _kept(text, anchors, lambda at, _: [(at, bracketed.value_end(outline, at, MAX_LENGTH))], separator=",")
        _count_aliases(file, outline, anchors, _read(file, f"[{kept}]"))
    else:
        anchors, spans_of = _anchors(text), partial(indented.spans_of, text)
        _count_aliases(file, text, anchors, _read(file, _kept(text, anchors, spans_of)))
        _read(file, _kept(text, indented.deep_parts(text), spans_of), anchors.values())


def _anchors(text: str) -> dict[int, str]:
    anchors = (found for found in _ANCHOR.finditer(text) if not indented.is_commented_out(text, found.start()))
    return {found.start(): found[1] for found in islice(anchors, MAX_ANCHORS + LOOK_ALIKES + 1)}


def _read(file: Path, kept: str, anchors_left_out: Iterable[str] = ()) -> Definitions:
    builder = TreeBuilder(file, kept, Mistakes())
    builder.anchors = dict.fromkeys(anchors_left_out, Node({}, Place(file)))
    try:
        builder.documents()
    except Excess:
        raise
    except (BadInput, yaml.YAMLError):
        return {}  # perhaps only for want of the other lines
    return builder.definitions


def _count_aliases(file: Path, text: str, anchors: dict[int, str], definitions: Definitions) -> None:
    """From each anchor to the next, unless the list of anchors is cut short there."""
    tally, known, line = AliasTally(), {}, 0
    for start, end in islice(pairwise([0, *anchors, len(text)]), MAX_ANCHORS + LOOK_ALIKES + 1):
        if node := definitions.get((line, anchors.get(start, ""))):
            known[anchors[start]] = node
        if known:
            between = _COMMENT_WITH_A_STAR.sub("", _LINE_OF_COMMENT.sub("", text[start:end]))
            for name, times in Counter(_ALIAS.split(between, MAX_ALIASES + LOOK_ALIKES)[1::2]).items():
                if name in known:
                    tally.add(known[name], known[name].place, times)
        line += text.count("\n", start, end)


def _kept(text: str, telltales: Iterable[int], spans: Callable[[int, int], indented.Spans], separator: str = "") -> str:
    """Each part keeps its line number."""
    parts, kept_to, room = [], 0, MAX_LENGTH
    for at in sorted(telltales):
        for start, end in spans(at, kept_to) if at > kept_to else ():
            parts += ["\n" * text.count("\n", kept_to, start), text[start : min(end, start + room)], separator]
            if (room := room - (end - start)) <= 0:
                return "".join(parts)
            kept_to = end
    return "".join(parts)
