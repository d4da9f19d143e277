"""The reader of matrix.yaml."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from pytest_gpuregress.errors import Mistake, Mistakes, Place, bad, unknown
from pytest_gpuregress.hardware.catalogue import Catalogue, Chip
from pytest_gpuregress.spec import values
from pytest_gpuregress.spec.document import Node, read_document
from pytest_gpuregress.spec.requirements import rejoined, requirements
from pytest_gpuregress.spec.toolchain import CONDA_SPEC, CURRENT, Toolchain
from pytest_gpuregress.spec.values import each, text

DEFAULT = "default"  # as a toolchain's name: whatever a bare `gpuregress run` uses

_BUILD_KEYS = {"pip", "conda", "python", "index", "exclude_newer", "refresh"}
_CHIP: values.Schema = {
    "vendor": lambda node: values.name(node).lower(),
    "arch": values.name,
    "aliases": each(text),
    "shared_memory": values.count,
    "multiprocessors": values.count,
    **dict.fromkeys(("model", "pci_device", "topology", "accelerator_type"), text),
}


@dataclass(frozen=True)
class Matrix:
    toolchains: Mapping[str, Toolchain] = field(default_factory=dict)
    default: tuple[Toolchain, ...] = (CURRENT,)
    catalogue: Catalogue = field(default_factory=Catalogue)
    # Read by the commands that use them, so that a mistake there stops no plain run.
    runners: Node | None = None
    publish: Node | None = None

    def select(self, patterns: Iterable[str], place: Place | None = None) -> tuple[Toolchain, ...]:
        """The toolchains that names or globs pick, in the matrix's order. No glob picks `current`."""
        known = {CURRENT.name: CURRENT, **self.toolchains}
        chosen: set[str] = set()
        for pattern in patterns:
            if pattern == DEFAULT:
                chosen.update(toolchain.name for toolchain in self.default)
            elif pattern in known:
                chosen.add(pattern)
            elif matching := [name for name in self.toolchains if fnmatchcase(name, pattern)]:
                chosen.update(matching)
            else:
                raise unknown("toolchain", pattern, known, place)
        return tuple(toolchain for name, toolchain in known.items() if name in chosen)


def read_matrix(file: Path, mistakes: Mistakes) -> Matrix:
    """As much of the matrix as is sound. The rest goes to `mistakes`."""
    with mistakes.collect():
        schema: values.Schema = {
            "format": values.file_format,
            "toolchains": values.entries,
            "default": values.items,
            "hardware": values.named(values.within("hardware", _chip)),
            **dict.fromkeys(("runners", "publish"), values.unread),
        }
        top = values.fields(read_document(file, mistakes), schema, mistakes)
        toolchains = _toolchains(top.get("toolchains", {}), mistakes)
        matrix = Matrix(toolchains, tuple(toolchains.values()) or (CURRENT,))
        default = _default(matrix, top.get("default", []), mistakes)
        return Matrix(toolchains, default, Catalogue(top.get("hardware", ())), top.get("runners"), top.get("publish"))
    return Matrix()


def _toolchains(entries: dict[str, Node], mistakes: Mistakes) -> dict[str, Toolchain]:
    toolchains: dict[str, Toolchain] = {}
    for template, node in entries.items():
        with mistakes.collect():
            for key, settings in values.within("toolchain", _expand)(Node(template, node.place), node):
                if text(key) in toolchains or text(key) in (CURRENT.name, DEFAULT):
                    raise bad(f'the toolchain name "{key.value}" is taken', "Rename it.", key.place)
                # Holds the name, so that `default` is not blamed for a mistake in the settings.
                toolchains[text(key)] = Toolchain(text(key))
                with mistakes.collect():
                    toolchains[text(key)] = _toolchain(key, settings)
    return toolchains


def _default(matrix: Matrix, nodes: list[Node], mistakes: Mistakes) -> tuple[Toolchain, ...]:
    patterns = []
    for node in nodes:
        with mistakes.collect():
            matrix.select([text(node)], node.place)
            patterns.append(text(node))
    return matrix.select(patterns or [DEFAULT])


def _expand(key: Node, node: Node) -> list[tuple[Node, Node]]:
    """A name and settings for each of `versions`."""
    versions = values.given(node).get("versions")
    if ("{version}" in text(key)) != bool(versions and versions.value):
        advice = "A name with {version} needs a list of versions, and the other way round."
        raise bad("its name and its versions do not agree", advice, node.place)
    if not versions:
        return [(key, node)]
    if not any("{version}" in word for word in _words(node)):
        advice = 'All its versions would be the same. Pin one, like pip: ["triton=={version}"].'
        raise bad("no setting uses {version}", advice, node.place)
    return [(_fill(key, version), _fill(node, version)) for version in each(values.name)(versions)]


def _words(node: Node) -> list[str]:
    if isinstance(node.value, dict | list):
        children = node.value.values() if isinstance(node.value, dict) else node.value
        return [word for child in children for word in _words(child)]
    return [node.value or ""]


def _fill(node: Node, version: str) -> Node:
    if isinstance(node.value, dict):
        return Node({key: _fill(child, version) for key, child in node.value.items()}, node.place)
    if isinstance(node.value, list):
        return Node([_fill(child, version) for child in node.value], node.place)
    return Node(node.value and node.value.replace("{version}", version), node.place)


def _toolchain(key: Node, node: Node) -> Toolchain:
    conda_spec = values.checked(CONDA_SPEC, "a conda-forge package", "Write it like julia=1.6.")
    schema: values.Schema = {
        "versions": values.items,
        "pip": requirements,
        "conda": lambda specs: each(conda_spec)(rejoined(specs)),
        "interpreter": _path,
        "python": values.checked(r"\w[\w.+@-]*", "a Python version", "Write it like 3.12."),
        "env": values.environment,
        "index": each(lambda index: text(index) if "://" in text(index) else _path(index).as_uri()),
        "exclude_newer": values.checked(r"\d{4}-\d\d-\d\d(T\S+)?", "a date", "Write it like 2026-01-31."),
        "refresh": values.duration,
    }
    mistakes = Mistakes()
    with mistakes.collect():
        values.name(key)
    settings = values.fields(node, schema, mistakes)
    if "interpreter" in settings and (clashing := sorted(_BUILD_KEYS & settings.keys())):
        advice = "An interpreter's environment is used as it is. Keep one or the other."
        mistakes.append(Mistake(f"interpreter cannot go with {', '.join(clashing)}", advice, node.place))
    if not mistakes and not settings.keys() & {"pip", "conda", "interpreter", "python"}:
        advice = "Give it pip, conda, python or interpreter."
        mistakes.append(Mistake(f"toolchain {key.value} holds nothing", advice, node.place))
    mistakes.raise_any()
    settings.pop("versions", None)
    return Toolchain(text(key), **settings)


def _path(node: Node) -> Path:
    # Not resolved: a virtual environment's interpreter is a link to one without its packages.
    return Path(os.path.abspath(node.place.file.parent / os.path.expanduser(text(node))))


def _chip(key: Node, node: Node) -> Chip:
    settings = values.record(_CHIP)(node)
    if not settings.keys() >= {"vendor", "arch"}:
        raise bad("needs vendor and arch", "Write it like {vendor: nvidia, arch: sm_86}.", node.place)
    if settings["vendor"] == "nvidia":
        values.checked(r"sm_\d{2,3}", "an NVIDIA arch", "Write it like sm_86.")(values.given(node)["arch"])
    return Chip(values.name(key).lower(), **settings)
