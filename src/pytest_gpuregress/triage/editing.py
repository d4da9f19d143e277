"""Edits an index in place. Only the characters that must change do, so comments, order and quoting stay."""

import codecs
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from pytest_gpuregress.errors import Place, bad
from pytest_gpuregress.files import write_whole

_PLAIN = re.compile(r"[A-Za-z_][\w.+/>=-]*( [\w.+/=()'-]+)*|https?://[\w./-]+")


class Quoted(str):
    """Text that is written in quotes even where YAML needs none, as a version range is."""


def flow(value: object) -> str:
    """On one line."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    may_be_plain = isinstance(value, str) and not isinstance(value, Quoted) and _PLAIN.fullmatch(value)
    if may_be_plain and isinstance(yaml.safe_load(str(value)), str):
        return str(value)
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def block(settings: Mapping[str, object]) -> list[str]:
    """A key on each line, and a rule on each line."""
    lines = []
    for key, value in settings.items():
        if isinstance(value, list) and value and isinstance(value[0], Mapping):
            lines += [f"{key}:", *(f"  - {flow(each)}" for each in value)]
        elif isinstance(value, Mapping) and key not in ("when", "control", "env"):
            lines += [f"{flow(key)}:", *(f"  {line}" for line in block(value))]
        else:
            lines.append(f"{key}: {flow(value)}")
    return lines


class Editor:
    """Each edit parses the text again, so a node found before one is stale after it."""

    def __init__(self, file: Path, text: str | None = None) -> None:
        data = file.read_bytes() if text is None else text.encode()
        self.file = file
        self._encoding = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(data[:2], "utf-8")
        decoded = data.decode(self._encoding)
        self._mark = "\ufeff" if decoded.startswith("\ufeff") else ""
        self._newline = "\r\n" if "\r\n" in decoded else "\n"
        self.original = self.text = decoded.removeprefix(self._mark).replace(self._newline, "\n")

    def find(self, *path: str | int) -> Node | None:
        """None if it is absent, or is only borrowed from elsewhere by an alias."""
        node: Node | None = yaml.compose(self.text, Loader=yaml.BaseLoader)
        for step in path:
            if isinstance(step, int):
                start, child = _start(node), node.value[step] if isinstance(node, SequenceNode) else None
            else:
                key, child = _entry(node, step)
                start = _start(key)
            node = child if child and _start(child) >= start else None
        return node

    def set(self, path: Sequence[str | int], key: str, value: object) -> None:
        """A new key goes last."""
        mapping = self.find(*path)
        if not isinstance(mapping, MappingNode):
            if not path or isinstance(path[-1], int):
                raise bad("cannot edit this entry", "Write it out, with no alias.", Place(self.file))
            return self.set(path[:-1], path[-1], {key: value})
        name, old = _entry(mapping, key)
        lines = [f"{flow(key)}: {flow(value)}"] if mapping.flow_style else block({key: value})
        column = mapping.value[0][0].start_mark.column if mapping.value else 0
        text = ("\n" + " " * column).join(lines)
        if name and old:
            self._replace(_start(name), self._end(name, old), text)
        elif mapping.flow_style:
            at = self._end(*mapping.value[-1]) if mapping.value else mapping.end_mark.index - 1
            self._replace(at, at, ", " * bool(mapping.value) + text)
        else:
            at = self._line_end(self._end(*mapping.value[-1]))
            self._replace(at, at, "\n" * (2 if list(path) == ["cases"] else 1) + " " * column + text)
        return None

    def insert(self, path: Sequence[str | int], index: int, item: object) -> None:
        """Before the item there, and its comments."""
        items = self.find(*path)
        assert isinstance(items, SequenceNode)
        at = _start(items.value[index])
        if items.flow_style:
            return self._replace(at, at, f"{flow(item)}, ")
        dash = self._dash_before(at)
        line = self.text.rfind("\n", 0, dash) + 1
        above = re.search(r"(?m)(^ *#.*\n)*\Z", self.text[:line])
        at = above.start() if above else line
        return self._replace(at, at, f"{' ' * (dash - line)}- {flow(item)}\n")

    def remove(self, path: Sequence[str | int], index: int) -> None:
        items = self.find(*path)
        assert isinstance(items, SequenceNode)
        item = items.value[index]
        start, end = _start(item), self._end(item, item)
        if items.flow_style:
            comma = re.match(r"\s*,\s*", self.text[end:])
            return self._replace(start, end + (comma.end() if comma else 0), "")
        line = self.text.rfind("\n", 0, self._dash_before(start))
        return self._replace(line, self._line_end(end), "")

    def write(self, file: Path) -> None:
        write_whole(file, (self._mark + self.text.replace("\n", self._newline)).encode(self._encoding))

    def _replace(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]

    def _dash_before(self, at: int) -> int:
        return max(found.end() for found in re.finditer(r"(?m)^ *(?=-\s)", self.text[: at + 1]))

    def _line_end(self, at: int) -> int:
        return (self.text + "\n").index("\n", at)

    def _end(self, key: Node, node: Node) -> int:
        """Of its last value. A block's own end lies past the comments that follow it."""
        if _start(node) < _start(key):
            alias = re.compile(r"\*[^\s,\]}]+").search(self.text, key.end_mark.index)
            return alias.end() if alias else key.end_mark.index
        if isinstance(node, ScalarNode) or getattr(node, "flow_style", False):
            return len(self.text[: node.end_mark.index].rstrip())
        last = node.value[-1]
        return self._end(*last) if isinstance(node, MappingNode) else self._end(node, last)


def _start(node: Node | None) -> int:
    return int(node.start_mark.index) if node else 0


def _entry(mapping: Node | None, key: str) -> tuple[Node | None, Node | None]:
    pairs = mapping.value if isinstance(mapping, MappingNode) else []
    exact = [pair for pair in pairs if pair[0].value == key]
    return next(iter(exact or [pair for pair in pairs if str(pair[0].value).lower() == key]), (None, None))
