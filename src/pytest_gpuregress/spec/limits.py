"""The limits on a YAML file. Those on anchors are low so that an excerpt can hold them all."""

from typing import Any

import yaml

from pytest_gpuregress.errors import BadInput, Mistake, Place
from pytest_gpuregress.spec.node import Node

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 100
MAX_ANCHORS = 1_000
MAX_ANCHORED_LENGTH = 100_000
MAX_ALIASES = 500_000
MAX_ALIASED_NODES = 5_000_000


class Excess(BadInput):
    """Of nesting, anchors or aliases."""


def too_deep(place: Place) -> Excess:
    return Excess(Mistake(f"nested more than {MAX_DEPTH} deep", "Check the brackets and the aliases.", place))


class AnchorTally:
    def __init__(self) -> None:
        self.count = self.length = self.measured_to = 0

    def add(self, event: Any, place: Place) -> None:
        self.count += 1
        if self.count > MAX_ANCHORS:
            raise Excess(Mistake(f"more than {MAX_ANCHORS:,} anchors", "Split the file.", place))
        self.measured_to = max(self.measured_to, event.start_mark.index)
        self.measure(place, event)

    def measure(self, place: Place, event: Any) -> Any:
        """Passes on an event within an anchor. Blank lines and comments after its last value do not count."""
        if not isinstance(event, yaml.CollectionEndEvent):
            is_block = getattr(event, "style", None) in ("|", ">")
            end = event.start_mark.index + len(event.value.rstrip()) if is_block else event.end_mark.index
            if end > self.measured_to:
                self.length, self.measured_to = self.length + end - self.measured_to, end
        if self.length > MAX_ANCHORED_LENGTH:
            cause = f"anchors mark more than {MAX_ANCHORED_LENGTH:,} characters"
            raise Excess(Mistake(cause, "Put them on smaller parts, or split the file.", place))
        return event


class AliasTally:
    def __init__(self) -> None:
        self.count = self.nodes = 0
        self.extents: dict[Node, tuple[int, int]] = {}

    def add(self, node: Node, place: Place, times: int = 1) -> None:
        size, height = self._extent(node)
        self.count += times
        self.nodes += size * times
        if height > MAX_DEPTH:
            raise too_deep(place)
        if self.count > MAX_ALIASES:
            raise Excess(Mistake(f"more than {MAX_ALIASES:,} aliases", "Split the file.", place))
        if self.nodes > MAX_ALIASED_NODES:
            raise Excess(Mistake(f"aliases expand to more than {MAX_ALIASED_NODES:,} values", "Use fewer.", place))

    def _extent(self, node: Node) -> tuple[int, int]:
        """How many values it has with aliases written out, and how deep they go."""
        if not isinstance(node.value, list | dict):
            return 1, 0
        if node not in self.extents:
            parts = [self._extent(child) for child in node.children]
            height = 1 + max((height for _, height in parts), default=0)
            self.extents[node] = 1 + sum(size for size, _ in parts), height
        return self.extents[node]
