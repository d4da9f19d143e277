"""A script as it comes from a report: what it needs, and where it might fail."""

import ast
import re
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pytest_gpuregress.errors import Place, bad
from pytest_gpuregress.execute.imports import imported_packages
from pytest_gpuregress.spec.case import Stage

FRAMEWORKS = ("triton", "cupy", "jax", "loopy", "torch")  # the first that a script uses picks its toolchains
_DISTRIBUTIONS = {
    "cupyx": "cupy",
    "cupy_backends": "cupy",
    "absl": "absl-py",
    "yaml": "pyyaml",
    "sklearn": "scikit-learn",
}
_FENCED = re.compile(r"^( *)(`{3,}|~{3,})[^\n`]*\n(.*?)^ *\2", re.MULTILINE | re.DOTALL)
_INDENTED = re.compile(r"(?:^(?: {4}|\t).*\n?|^ *\n)+", re.MULTILINE)


class Aim(NamedTuple):
    stage: Stage
    chips: Sequence[str]


def script_in(markdown: str, place: Place | None = None) -> str:
    """The longest block that is Python and imports something."""
    text = markdown.replace("\r\n", "\n").replace("\xa0", " ")
    fenced = [found[3] for found in _FENCED.finditer(text)]
    indented = _INDENTED.findall(_FENCED.sub("", text))
    scripts = [block for block in map(textwrap.dedent, fenced + indented) if _is_script(block)]
    if not scripts:
        raise bad("no code block here is a whole Python script", "Save the script as a .py file.", place)
    return max(scripts, key=len)


def needs_of(script: Path) -> list[str]:
    if script.suffix != ".py":
        return ["julia"] if script.suffix == ".jl" else []
    try:
        tree = ast.parse(script.read_bytes())
    except (SyntaxError, ValueError) as error:
        place = Place(script, getattr(error, "lineno", 1) or 1)
        raise bad(f"this is not Python: {getattr(error, 'msg', error)}", place=place) from None
    neighbours = {file.stem for file in script.parent.glob("*.py")}
    at_hand = {*sys.stdlib_module_names, "pytest_gpuregress", *neighbours}.difference(FRAMEWORKS)
    modules = [name for name in imported_packages(tree.body) if name not in at_hand]
    modules += [name for name in imported_packages(list(ast.walk(tree))) if name in FRAMEWORKS]
    names = dict.fromkeys(_DISTRIBUTIONS.get(name, name) for name in modules)
    return sorted(names, key=lambda name: FRAMEWORKS.index(name) if name in FRAMEWORKS else len(FRAMEWORKS))


def aims_of(needs: Sequence[str], source: str) -> list[Aim]:
    """The likeliest first."""
    framework = needs[0] if needs else None
    if framework in ("triton", "cupy"):
        return [Aim(Stage.COMPILE, ["a100", "h100"])]
    if framework != "jax":
        uses_cuda = "torch" in needs and re.search(r"\bcuda\b", source)
        return [Aim(Stage.RUN, ["h100" if uses_cuda else "cpu"])]
    tpu = [Aim(Stage.COMPILE, ["tpu-v6e"]), Aim(Stage.LOWER, ["tpu-v6e"])]
    gpu = [Aim(Stage.LOWER, ["h100"])]
    if re.search(r"tpu\b|tpu_", source, re.IGNORECASE):
        return tpu
    if re.search("gpu|triton|cuda", source, re.IGNORECASE):
        return gpu
    return tpu + gpu if "pallas" in source else [Aim(Stage.RUN, ["cpu"]), *tpu, *gpu]


def _is_script(block: str) -> bool:
    try:
        return any(imported_packages(ast.parse(block).body))
    except (SyntaxError, ValueError):
        return False
