"""A YAML file as a tree that remembers its lines.

Scalars stay text, so that `3.10` is never 3.1 and `no` is never False.
"""

import codecs
import re
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from pytest_gpuregress.errors import BadInput, Mistake, Mistakes, Place, bad
from pytest_gpuregress.spec import bracketed, excerpt

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 32
MAX_ALIASED_NODES = 5_000_000

_NULLS = {"", "~", "null", "Null", "NULL"}


@dataclass(slots=True, eq=False)  # not frozen, which would double the time that a large file takes
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    place: Place  # of its key, where it has one: that is the line people look for
    is_cut: bool = False  # unquoted, so that YAML drops what may be text: "operand #0", or NULL
    merged: Collection[str] = ()  # the keys that came by <<

    @property
    def children(self) -> list["Node"]:
        if isinstance(self.value, dict):
            return list(self.value.values())
        return self.value if isinstance(self.value, list) else []


def read_document(file: Path, mistakes: Mistakes) -> Node:
    """Parse `file`. Faults that leave the rest readable go to `mistakes`; others are raised."""
    text = read_text(file)
    if tag := re.search(r"%TAG(?<![^\r\n]%TAG)\s", text):  # libyaml compares each with all before it
        raise bad("%TAG has no use here", "Remove the line.", _place_of(tag, file))
    if len(text) > excerpt.MAX_LENGTH:
        _look_for_excess(file, text)
    if stray := yaml.reader.Reader.NON_PRINTABLE.search(text):
        raise bad(f"control character {stray[0]!r}", "Remove it, and save the file as UTF-8.", _place_of(stray, file))
    try:
        documents = _TreeBuilder(file, text, mistakes).documents()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(file, text, error) from None
    documents = [document for document in documents if document.value is not None]
    if len(documents) > 1:
        raise bad("a second YAML document starts here", 'Remove the "---" above it.', documents[1].place)
    if not documents:
        raise bad("the file is empty", 'Remove it, or start it with "format: 1".', Place(file))
    return documents[0]


def read_text(file: Path) -> str:
    try:
        if not stat.S_ISREG(file.stat().st_mode):
            raise bad("this is not an ordinary file", place=Place(file))
        if file.stat().st_size > MAX_BYTES:
            raise bad(f"the file is larger than {MAX_BYTES >> 20} MiB", "Split it.", Place(file))
        data = file.read_bytes()
        is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except OSError as error:
        raise bad(f"cannot be read: {error.strerror}", place=Place(file)) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise bad("this line is not UTF-8 text", "Save the file as UTF-8.", Place(file, line)) from None


def _look_for_excess(file: Path, text: str) -> None:
    """So that a limit that is passed late in a large file need not wait for all that comes before."""
    outline = bracketed.outline(text)
    if outline and (line := bracketed.line_deeper_than(MAX_DEPTH, outline)):
        raise _too_deep(Place(file, line))
    kept, other_uses = excerpt.excerpt(outline or text, is_bracketed=bool(outline))
    builder = _TreeBuilder(file, kept, Mistakes())
    left_out = Node({}, Place(file))
    builder.anchors, builder.extents = dict.fromkeys(excerpt.aliases(kept), left_out), {left_out: (0, 0)}
    try:
        builder.documents()
    except _Excess:
        raise
    except (BadInput, yaml.YAMLError):
        return  # perhaps only for want of the other lines
    for name, times in other_uses.items():
        if node := builder.anchors.get(name):
            builder.count_alias(node, 0, node.place, times)


def _place_of(found: re.Match[str], file: Path) -> Place:
    return Place(file, found.string.count("\n", 0, found.start()) + 1)


def _syntax_error(file: Path, text: str, error: yaml.MarkedYAMLError) -> BadInput:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    source = "".join(text.splitlines()[line - 1 : line])
    if re.match(r" *[\t\xa0]", source):
        return bad("a tab or no-break space indents this line", "Indent with spaces.", Place(file, line))
    if source.startswith("```"):
        return bad("a Markdown fence was pasted in", "Remove the lines of backticks.", Place(file, line))
    if stuck := re.search(r":\xa0", text):
        return bad("a no-break space follows a key", "Type a plain space.", _place_of(stuck, file))
    advice = 'Check indentation and brackets. Quote text that holds ": " or a bracket, or starts with >, !, *, ` or @.'
    if error.context_mark and error.context_mark.line + 1 != line:
        advice += f" The enclosing part starts on line {error.context_mark.line + 1}."
    return bad(f"not valid YAML: {error.problem}", advice, Place(file, line))


class _Excess(BadInput):
    """Of nesting, or of aliases."""


def _too_deep(place: Place) -> _Excess:
    return _Excess(Mistake(f"nested more than {MAX_DEPTH} deep", "Check the brackets and the aliases.", place))


class _TreeBuilder:
    def __init__(self, file: Path, text: str, mistakes: Mistakes) -> None:
        self.file, self.mistakes = file, mistakes
        self.lines = text.splitlines()
        self.events: Iterator[Any] = iter(excerpt.LOADER(text).get_event, None)
        self.anchors: dict[str, Node] = {}
        self.extents: dict[Node, tuple[int, int]] = {}
        self.aliased_nodes = 0

    def documents(self) -> list[Node]:
        try:
            return [self.build(next(self.events)) for e in self.events if isinstance(e, yaml.DocumentStartEvent)]
        except yaml.MarkedYAMLError as error:
            if error.problem_mark and "nesting depth" in str(error.problem):  # libyaml looks ahead, and has a limit too
                raise _too_deep(Place(self.file, error.problem_mark.line + 1)) from None
            raise

    def build(self, event: Any, depth: int = 0, place: Place | None = None) -> Node:
        place = place or Place(self.file, event.start_mark.line + 1)
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, place)
        elif isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, depth, place)
        elif depth >= MAX_DEPTH:
            raise _too_deep(place)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node(self._list(depth), place)
        else:
            merged, own = self._map(depth)
            node = Node(merged | own, place, merged=merged.keys() - own) if merged else Node(own, place)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def count_alias(self, node: Node, depth: int, place: Place, times: int = 1) -> None:
        size, height = self._extent(node)
        self.aliased_nodes += size * times
        if depth + height > MAX_DEPTH:
            raise _too_deep(place)
        if self.aliased_nodes > MAX_ALIASED_NODES:
            raise _Excess(Mistake(f"aliases expand to more than {MAX_ALIASED_NODES:,} values", "Use fewer.", place))

    def _scalar(self, event: Any, place: Place) -> Node:
        # YAML reads an unquoted `!=3.2` as a tag, and `>3` as an empty block of text.
        if event.tag or (event.style == ">" and not event.value):
            self.mistakes.append(Mistake("YAML does not read this value as text", "Put it in quotes.", place))
        if event.style:
            return Node(event.value, place)
        end = event.end_mark
        line = self.lines[end.line] if end.line < len(self.lines) else ""
        is_cut = event.value == "NULL" or ("#" in line and bool(re.match(r" +#\S", line[end.column :])))
        return Node(None if event.value in _NULLS else event.value, place, is_cut)

    def _list(self, depth: int) -> list[Node]:
        items = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.append(self.build(event, depth + 1))
        return items

    def _alias(self, anchor: Any, depth: int, place: Place) -> Node:
        if anchor not in self.anchors:
            raise bad(f"*{anchor} names no anchor above it", "If it is text, put it in quotes.", place)
        self.count_alias(self.anchors[anchor], depth, place)
        return self.anchors[anchor]

    def _extent(self, node: Node) -> tuple[int, int]:
        """How many values it has with aliases written out, and how deep they go."""
        if node not in self.extents:
            parts = [self._extent(child) for child in node.children]
            height = isinstance(node.value, list | dict) + max((height for _, height in parts), default=0)
            self.extents[node] = 1 + sum(size for size, _ in parts), height
        return self.extents[node]

    def _map(self, depth: int) -> tuple[dict[str, Node], dict[str, Node]]:
        merged: dict[str, Node] = {}
        own: dict[str, Node] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            place = Place(self.file, event.start_mark.line + 1)
            is_plain = isinstance(event, yaml.ScalarEvent) and not (event.tag or event.anchor or event.value in _NULLS)
            key = event.value if is_plain else self.build(event, depth + 1).value
            node = self.build(next(self.events), depth + 1, place)
            if not isinstance(key, str):
                self.mistakes.append(Mistake("a key must be text", "Put it in quotes.", place))
            elif key == "<<":
                for source in node.value if isinstance(node.value, list) else [node]:
                    if not isinstance(source.value, dict):
                        raise bad("<< takes a mapping", "Write it as <<: *anchor.", place)
                    merged = source.value | merged
            elif key in own:
                advice = f"It is also on line {own[key].place.line}. Rename or remove one."
                self.mistakes.append(Mistake(f'duplicate key "{key}"', advice, place))
            else:
                own[key] = node
        return merged, own
