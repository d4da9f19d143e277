"""A YAML file as a tree that remembers its lines.

Scalars stay text, so that `3.10` is never 3.1 and `no` is never False.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from pytest_gpuregress.errors import BadInput, Mistake, Mistakes, Place, bad

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 32
MAX_ALIASED_NODES = 5_000_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = {"", "~", "null", "Null", "NULL"}


@dataclass(frozen=True, eq=False)
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    place: Place  # of its key, where it has one: that is the line people look for
    size: int = 1
    is_cut: bool = False  # unquoted, and followed by what may be more of it: "operand #0"


def read_document(file: Path, mistakes: Mistakes) -> Node:
    """Parse `file`. Faults that leave the rest readable go to `mistakes`; others are raised."""
    text = _read_text(file)
    try:
        events = yaml.parse(text, Loader=_LOADER)
        builder = _TreeBuilder(file, text.split("\n"), events, mistakes)
        documents = [builder.build(next(events)) for e in events if isinstance(e, yaml.DocumentStartEvent)]
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(file, text, error) from None
    documents = [document for document in documents if document.value is not None]
    if len(documents) > 1:
        raise bad("a second YAML document starts here", 'Remove the "---" above it.', documents[1].place)
    if not documents:
        raise bad("the file is empty", 'Remove it, or start it with "format: 1".', Place(file))
    return documents[0]


def _read_text(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise bad(f"the file is larger than {MAX_BYTES >> 20} MiB", "Split it.", Place(file))
        data = file.read_bytes()
        is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except OSError as error:
        raise bad(f"cannot be read: {error.strerror}", place=Place(file)) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise bad("this line is not UTF-8 text", "Save the file as UTF-8.", Place(file, line)) from None
    if stray := yaml.reader.Reader.NON_PRINTABLE.search(text):
        place = Place(file, text.count("\n", 0, stray.start()) + 1)
        raise bad(f"control character {stray[0]!r}", "Remove it, and save the file as UTF-8.", place)
    return text


def _syntax_error(file: Path, text: str, error: yaml.MarkedYAMLError) -> BadInput:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    source = "".join(text.split("\n")[line - 1 : line])
    if re.match(r" *[\t\xa0]", source):
        return bad("a tab or no-break space indents this line", "Indent with spaces.", Place(file, line))
    if source.startswith("```"):
        return bad("a Markdown fence was pasted in", "Remove the lines of backticks.", Place(file, line))
    if stuck := re.search(r":\xa0", text):
        place = Place(file, text.count("\n", 0, stuck.start()) + 1)
        return bad("a no-break space follows a key", "Type a plain space.", place)
    advice = 'Check indentation and brackets. Quote text that holds ": " or starts with >, !, *, ` or @.'
    if error.context_mark and error.context_mark.line + 1 != line:
        advice += f" The enclosing part starts on line {error.context_mark.line + 1}."
    return bad(f"not valid YAML: {error.problem}", advice, Place(file, line))


@dataclass
class _TreeBuilder:
    file: Path
    lines: list[str]
    events: Iterator[yaml.Event]
    mistakes: Mistakes
    anchors: dict[str | None, Node] = field(default_factory=dict)
    aliased_nodes: int = 0

    def build(self, event: yaml.Event, depth: int = 0, place: Place | None = None) -> Node:
        assert isinstance(event, yaml.NodeEvent)
        assert event.start_mark
        place = place or Place(self.file, event.start_mark.line + 1)
        if depth > MAX_DEPTH:
            raise bad(f"nested more than {MAX_DEPTH} deep", "Check the brackets.", place)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, place)
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, place)
        else:
            is_list = isinstance(event, yaml.SequenceStartEvent)
            value = [self.build(each, depth + 1) for each in self._inside()] if is_list else self._map(depth)
            children = value.values() if isinstance(value, dict) else value
            node = Node(value, place, 1 + sum(child.size for child in children))
        self.anchors[event.anchor] = node
        return node

    def _inside(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _scalar(self, event: yaml.ScalarEvent, place: Place) -> Node:
        # YAML reads an unquoted `!=3.2` as a tag, and `>3` as an empty block of text.
        if event.tag or (event.style == ">" and not event.value):
            self.mistakes.append(Mistake("YAML does not read this value as text", "Put it in quotes.", place))
        if event.style:
            return Node(event.value, place)
        end = event.end_mark
        is_cut = bool(end and re.match(r" +#\S", "".join(self.lines[end.line : end.line + 1])[end.column :]))
        return Node(None if event.value in _NULLS else event.value, place, is_cut=is_cut)

    def _alias(self, anchor: str | None, place: Place) -> Node:
        if anchor not in self.anchors:
            raise bad(f"*{anchor} names no anchor above it", "If it is text, put it in quotes.", place)
        node = self.anchors[anchor]
        self.aliased_nodes += node.size
        if self.aliased_nodes > MAX_ALIASED_NODES:
            raise bad(f"aliases expand to more than {MAX_ALIASED_NODES:,} values", "Nest fewer.", place)
        return node

    def _map(self, depth: int) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        own: dict[str, Node] = {}
        for event in self._inside():
            key = self.build(event, depth + 1)
            node = self.build(next(self.events), depth + 1, key.place)
            if not isinstance(key.value, str):
                self.mistakes.append(Mistake("a key must be text", "Put it in quotes.", key.place))
            elif key.value == "<<":
                for source in node.value if isinstance(node.value, list) else [node]:
                    if not isinstance(source.value, dict):
                        raise bad("<< takes a mapping", "Write it as <<: *anchor.", key.place)
                    merged = source.value | merged
            elif key.value in own:
                advice = f"It is also on line {own[key.value].place.line}. Rename or remove one."
                self.mistakes.append(Mistake(f'duplicate key "{key.value}"', advice, key.place))
            else:
                own[key.value] = node
        return merged | own
