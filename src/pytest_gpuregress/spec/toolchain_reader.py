"""The reader of a matrix's `toolchains`."""

import os
from dataclasses import replace
from datetime import date
from pathlib import Path

from pytest_gpuregress.errors import Mistake, Mistakes, bad
from pytest_gpuregress.spec import values
from pytest_gpuregress.spec.node import Node
from pytest_gpuregress.spec.requirements import rejoined, requirements
from pytest_gpuregress.spec.shapes import TEXT, one_or_many, shaped
from pytest_gpuregress.spec.toolchain import CONDA_SPEC, CURRENT, DEFAULT, Toolchain
from pytest_gpuregress.spec.values import each, text

_BUILD_KEYS = {"pip", "conda", "python", "index", "exclude_newer", "refresh"}
_like_a_date = values.checked(r"\d{4}-\d\d-\d\d(T\S+)?", "a date", "Write it like 2026-01-31.")
_conda_spec = values.checked(CONDA_SPEC, "a conda-forge package", "Write it like julia=1.6.")


@shaped(one_or_many(TEXT))
def _conda_specs(node: Node) -> tuple[str, ...]:
    return each(_conda_spec)(rejoined(node))


@shaped(TEXT)
def _path(node: Node) -> Path:
    # Not resolved: a virtual environment's interpreter is a link to one without its packages.
    return Path(os.path.abspath(node.place.file.parent / os.path.expanduser(text(node))))


@shaped(TEXT)
def _index(node: Node) -> str:
    return text(node) if "://" in text(node) else _path(node).as_uri()


@shaped(TEXT)
def _date(node: Node) -> str:
    words = _like_a_date(node)
    try:
        date.fromisoformat(words.partition("T")[0])
    except ValueError as error:
        raise bad(f'"{words}" is not a date: {error}', "Correct it.", node.place) from None
    return words


KEYS: values.Schema = {
    "versions": values.items,
    "pip": requirements,
    "conda": _conda_specs,
    "interpreter": _path,
    "python": values.checked(r"\w[\w.+@-]*", "a Python version", "Write it like 3.12."),
    "env": values.environment,
    "index": each(_index),
    "exclude_newer": _date,
    "refresh": values.duration,
}


def read_toolchains(entries: dict[str, Node], mistakes: Mistakes) -> dict[str, Toolchain]:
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


def _expand(key: Node, node: Node) -> list[tuple[Node, Node]]:
    """A name and settings for each of `versions`."""
    versions = values.given(node).get("versions")
    if ("{version}" in text(key)) != bool(versions and versions.value):
        advice = "A name with {version} needs a list of versions, and the other way round."
        raise bad("its name and its versions do not agree", advice, node.place)
    if not versions:
        return [(key, node)]
    if not any("{version}" in word for word in _words(node)):
        advice = 'All its versions would be the same. Pin one, in quotes, like pip: ["triton=={version}"].'
        raise bad("no setting uses {version}", advice, node.place)
    return [(_fill(key, version), _fill(node, version)) for version in each(values.name)(versions)]


def _words(node: Node) -> list[str]:
    return [node.value] if isinstance(node.value, str) else [word for child in node.children for word in _words(child)]


def _fill(node: Node, version: str) -> Node:
    if isinstance(node.value, dict):
        return replace(node, value={key: _fill(child, version) for key, child in node.value.items()})
    if isinstance(node.value, list):
        return replace(node, value=[_fill(child, version) for child in node.value])
    return replace(node, value=node.value and node.value.replace("{version}", version))


def _toolchain(key: Node, node: Node) -> Toolchain:
    mistakes = Mistakes()
    with mistakes.collect():
        values.name(key)
    settings = values.fields(node, KEYS, mistakes)
    if "interpreter" in settings and (clashing := sorted(_BUILD_KEYS & settings.keys())):
        advice = "An interpreter's environment is used as it is. Keep one or the other."
        mistakes.append(Mistake(f"interpreter cannot go with {', '.join(clashing)}", advice, node.place))
    if not mistakes and not settings.keys() & {"pip", "conda", "interpreter", "python"}:
        advice = "Give it pip, conda, python or interpreter."
        mistakes.append(Mistake(f"toolchain {key.value} holds nothing", advice, node.place))
    mistakes.raise_any()
    settings.pop("versions", None)
    return Toolchain(text(key), **settings)
