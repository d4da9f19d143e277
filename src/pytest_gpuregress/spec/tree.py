"""YAML's events as a tree that remembers its lines, within limits on nesting and aliases.

Scalars stay text, so that `3.10` is never 3.1 and `no` is never False.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from pytest_gpuregress.errors import BadInput, Mistake, Mistakes, Place, bad

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
MAX_DEPTH = 32
MAX_ANCHORED_LENGTH = 100_000
MAX_ALIASES = 500_000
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


class Excess(BadInput):
    """Of nesting, or of aliases."""


def too_deep(place: Place) -> Excess:
    return Excess(Mistake(f"nested more than {MAX_DEPTH} deep", "Check the brackets and the aliases.", place))


def too_many_aliases(place: Place) -> Excess:
    return Excess(Mistake(f"more than {MAX_ALIASES:,} aliases", "Split the file.", place))


def _check_reach(anchored: Any, place: Place, event: Any) -> Any:
    """Blank lines and comments after the last value do not count."""
    end = event.start_mark.index + len(getattr(event, "value", "").rstrip())
    if end - anchored.start_mark.index > MAX_ANCHORED_LENGTH and not isinstance(event, yaml.CollectionEndEvent):
        cause = f"&{anchored.anchor} marks more than {MAX_ANCHORED_LENGTH:,} characters"
        raise Excess(Mistake(cause, "Put the anchor on a smaller part.", place))
    return event


class TreeBuilder:
    def __init__(self, file: Path, text: str, mistakes: Mistakes) -> None:
        self.file, self.mistakes = file, mistakes
        self.lines = text.splitlines()
        self.events: Iterator[Any] = iter(LOADER(text).get_event, None)
        self.anchors: dict[str, Node] = {}
        self.extents: dict[Node, tuple[int, int]] = {}
        self.aliases = self.aliased_nodes = 0

    def documents(self) -> list[Node]:
        try:
            return [self.build(next(self.events)) for e in self.events if isinstance(e, yaml.DocumentStartEvent)]
        except yaml.MarkedYAMLError as error:
            if error.problem_mark and "nesting depth" in str(error.problem):  # libyaml looks ahead, and has a limit too
                raise too_deep(Place(self.file, error.problem_mark.line + 1)) from None
            raise

    def build(self, event: Any, depth: int = 0, place: Place | None = None) -> Node:
        place = place or Place(self.file, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, depth, place)
        if not event.anchor:
            return self._value(event, depth, place)
        outer, check = self.events, partial(_check_reach, event, place)
        self.events = map(check, outer)
        node = self.anchors[event.anchor] = self._value(check(event), depth, place)
        self.events = outer
        return node

    def count_alias(self, node: Node, depth: int, place: Place, times: int = 1) -> None:
        size, height = self._extent(node)
        self.aliases += times
        self.aliased_nodes += size * times
        if depth + height > MAX_DEPTH:
            raise too_deep(place)
        if self.aliases > MAX_ALIASES:
            raise too_many_aliases(place)
        if self.aliased_nodes > MAX_ALIASED_NODES:
            raise Excess(Mistake(f"aliases expand to more than {MAX_ALIASED_NODES:,} values", "Use fewer.", place))

    def _value(self, event: Any, depth: int, place: Place) -> Node:
        if isinstance(event, yaml.ScalarEvent):
            return self._scalar(event, place)
        if depth >= MAX_DEPTH:
            raise too_deep(place)
        if isinstance(event, yaml.SequenceStartEvent):
            return Node(self._list(depth), place)
        merged, own = self._map(depth)
        return Node(merged | own, place, merged=merged.keys() - own) if merged else Node(own, place)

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
