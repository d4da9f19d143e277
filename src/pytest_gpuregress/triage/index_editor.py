"""Locks the corpus, edits an index in place, and reads the result back. Comments, order and quoting are kept."""

import codecs
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from pytest_gpuregress import locks
from pytest_gpuregress.config.case import Case
from pytest_gpuregress.config.catalogue import Catalogue
from pytest_gpuregress.config.index import read_index
from pytest_gpuregress.config.project import Project, Sources, load_project
from pytest_gpuregress.config.yaml.tree import LOADER
from pytest_gpuregress.errors import BadInput, Mistakes, Place, bad
from pytest_gpuregress.files import write_whole
from pytest_gpuregress.progress import shown_if_slow

_COMMA, _COMMENT, _DASH = re.compile(r"\s*,\s*"), re.compile(" *#"), re.compile(r" *-(?=\s)")
_PLAIN = re.compile(r"[A-Za-z_][\w.+/>=-]*( [\w.+/=()'-]+)*|https?://[\w./-]+")


class Quoted(str):
    """This text is written in quotes even where YAML needs none, as a version range is."""


def flow(value: object) -> str:
    """Write a value as YAML on one line."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    may_be_plain = isinstance(value, str) and not isinstance(value, Quoted) and _PLAIN.fullmatch(value)
    if may_be_plain and isinstance(yaml.safe_load(str(value)), str):
        return str(value)
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def block(settings: Mapping[str, object]) -> list[str]:
    """Write the settings as lines of YAML, with one line for each key and each rule."""
    lines = []
    for key, value in settings.items():
        if isinstance(value, list) and value and isinstance(value[0], Mapping):
            lines += [f"{key}:", *(f"  - {flow(each)}" for each in value)]
        elif isinstance(value, Mapping) and key not in ("when", "control", "env"):
            lines += [f"{flow(key)}:", *(f"  {line}" for line in block(value))]
        else:
            lines.append(f"{key}: {flow(value)}")
    return lines


class Splice(NamedTuple):
    """A splice holds the text that is to stand between two offsets."""

    start: int
    end: int
    text: str


class Editor:
    """`set`, `insert` and `remove` only work out a splice for the present text. `apply` makes the change."""

    def __init__(self, file: Path) -> None:
        self.file, self._data = file, _contents(file)
        data = b"format: 1\n" if self._data is None else self._data
        self._encoding = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(data[:2], "utf-8")
        decoded = data.decode(self._encoding)
        self._mark = "\ufeff" if decoded.startswith("\ufeff") else ""
        self._newline = "\r\n" if "\r\n" in decoded else "\n"
        self.original = self.text = decoded.removeprefix(self._mark).replace(self._newline, "\n")

    def apply(self, *series: Iterator[Splice]) -> None:
        """Make the next splice of every series in one round, until all have ended.

        Parsing is the cost, and a round parses once however many cases it edits. So each series must keep to a part
        of the file that is its own, and must work out each splice only when it is asked for it.
        """
        while splices := sorted(filter(None, (next(each, None) for each in series))):
            pieces, at = [], 0
            for start, end, text in splices:
                pieces += [self.text[at:start], text]
                at = end
            self.text = "".join([*pieces, self.text[at:]])
            del self._root

    def find(self, *path: str | int) -> Node | None:
        """Return the node at the path, or None if it is absent or is only borrowed from elsewhere by an alias."""
        node = self._root
        for step in path:
            if isinstance(step, int):
                start, child = _start(node), node.value[step] if isinstance(node, SequenceNode) else None
            else:
                key, child = _entry(node, step)
                start = _start(key)
            node = child if child and _start(child) >= start else None
        return node

    def set(self, path: Sequence[str | int], key: str, value: object) -> Splice:
        """Return a splice that sets a key of the mapping at the path. A new key goes last."""
        mapping = self.find(*path)
        if not isinstance(mapping, MappingNode):
            if not path or isinstance(path[-1], int):
                raise bad("cannot edit this entry", "Write it out, with no alias.", Place(self.file))
            return self.set(path[:-1], path[-1], {key: value})
        if list(path) == ["cases"] and not mapping.value and not getattr(self._root, "flow_style", False):
            return self.set((), "cases", {key: value})  # In the braces of `cases: {}`, every case would share one line.
        name, old = _entry(mapping, key)
        lines = [f"{flow(key)}: {flow(value)}"] if mapping.flow_style else block({key: value})
        column = mapping.value[0][0].start_mark.column if mapping.value else 0
        text = ("\n" + " " * column).join(lines)
        if name and old:
            return Splice(_start(name), self._end(name, old), text)
        if mapping.flow_style:
            at = self._end(*mapping.value[-1]) if mapping.value else mapping.end_mark.index - 1
            return Splice(at, at, ", " * bool(mapping.value) + text)
        at = self._line_end(self._end(*mapping.value[-1]))
        return Splice(at, at, "\n" * (2 if list(path) == ["cases"] else 1) + " " * column + text)

    def insert(self, path: Sequence[str | int], index: int, new: Sequence[object]) -> Splice:
        """Return a splice that puts new items before the one at the index, and before that one's comments."""
        items = self.find(*path)
        assert isinstance(items, SequenceNode)
        at = _start(items.value[index])
        if items.flow_style:
            return Splice(at, at, "".join(f"{flow(item)}, " for item in new))
        at, dash = self._dash_before(at)
        while _COMMENT.match(self.text, above := self._line_start(at - 1)):
            at = above
        return Splice(at, at, "".join(f"{dash} {flow(item)}\n" for item in new))

    def remove(self, path: Sequence[str | int], index: int) -> Splice:
        items = self.find(*path)
        assert isinstance(items, SequenceNode)
        item = items.value[index]
        start, end = _start(item), self._end(item, item)
        if items.flow_style:
            comma = _COMMA.match(self.text, end)
            return Splice(start, comma.end() if comma else end, "")
        return Splice(self._dash_before(start)[0] - 1, self._line_end(end), "")

    def encoded(self) -> bytes:
        return (self._mark + self.text.replace("\n", self._newline)).encode(self._encoding)

    def save(self) -> None:
        """Write the file unless it has changed. Our commands wait for the corpus's lock, but a text editor does not."""
        if _contents(self.file) != self._data:
            raise bad("left as it is, since it was changed meanwhile", "Run this command again.", Place(self.file))
        write_whole(self.file, self.encoded())

    @cached_property
    def _root(self) -> Node | None:
        try:
            root: Node | None = yaml.compose(self.text, Loader=LOADER)
        except yaml.MarkedYAMLError as error:  # Our own reader allows more, such as an anchor that is named twice.
            place = Place(self.file, error.problem_mark.line + 1 if error.problem_mark else 1)
            raise bad(f"cannot edit this file: {error.context}", "Make this change by hand.", place) from None
        return root

    def _dash_before(self, at: int) -> tuple[int, str]:
        """Return the start of the line that opens the item, and that line up to its dash."""
        line = self._line_start(at)
        while not (dash := _DASH.match(self.text, line)) and line:
            line = self._line_start(line - 1)
        return line, dash[0] if dash else "-"

    def _line_start(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def _line_end(self, at: int) -> int:
        end = self.text.find("\n", at)
        return end if end >= 0 else len(self.text)

    def _end(self, key: Node, node: Node) -> int:
        """Return the offset at which the node's last value ends. A block's own end lies past the comments after it."""
        if _start(node) < _start(key):
            alias = re.compile(r"\*[^\s,\]}]+").search(self.text, key.end_mark.index)
            return alias.end() if alias else key.end_mark.index
        if isinstance(node, ScalarNode) or getattr(node, "flow_style", False):
            return _start(node) + len(self.text[_start(node) : node.end_mark.index].rstrip())
        last = node.value[-1]
        return self._end(*last) if isinstance(node, MappingNode) else self._end(node, last)


@contextmanager
def locked_project(sources: Sources) -> Iterator[Project]:
    """Yield the project as it is now. No other command edits its corpus until the block ends."""
    with ExitStack() as held:
        with shown_if_slow("Waiting for another command that is editing the corpus"):
            held.enter_context(locks.editing(sources.corpus))
        yield load_project(sources)


def cases_after(editor: Editor, catalogue: Catalogue) -> dict[str, Case]:
    """Return the cases that the edited index would hold, by name."""
    draft, mistakes = editor.file.with_name(f".draft-{os.getpid()}.yaml"), Mistakes()
    try:
        write_whole(draft, editor.encoded())
        cases = read_index(draft, catalogue, mistakes)
    finally:
        draft.unlink(missing_ok=True)
    if mistakes:
        raise unsafe(editor, mistakes[0].cause)
    return {case.name: case for case in cases}


def unsafe(editor: Editor, cause: str) -> BadInput:
    advice = "Make this change by hand."
    return bad(f"left as it was, since the edit would go wrong: {cause}", advice, Place(editor.file))


def _contents(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def _start(node: Node | None) -> int:
    return int(node.start_mark.index) if node else 0


def _entry(mapping: Node | None, key: str) -> tuple[Node | None, Node | None]:
    pairs = mapping.value if isinstance(mapping, MappingNode) else []
    exact = next((pair for pair in pairs if pair[0].value == key), None)
    return exact or next((pair for pair in pairs if str(pair[0].value).lower() == key), (None, None))
