"""Which heavy packages a script imports, and whether a fork server may import them for it."""

import ast
import functools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HEAVY_PACKAGES = {"numpy", "torch", "triton", "jax", "cupy", "cupyx", "loopy"}

# What these change would come too late for a package that is already imported.
_CHANGES_IMPORTS = re.compile(rb"""environ['"]|environ as |(put|unset)env|dotenv|sys\.(path|modules|meta_path)\b""")
_READS = {"get", "items", "keys", "values", "copy"}


@dataclass(frozen=True)
class Imports:
    heavy: tuple[str, ...] = ()  # in the script's own order
    can_fork: bool = False
    records_metrics: bool = False


def scan_imports(script: Path) -> Imports:
    script = script.resolve()
    heavy: list[str] = []
    sources, can_fork, records_metrics = [script], not _hides_a_module(script.parent), False
    for source in sources:  # grows as helpers beside the script are found
        try:
            text = source.read_bytes()
            tree = ast.parse(text)
        except (OSError, SyntaxError, ValueError, RecursionError):
            return Imports()
        can_fork = can_fork and not _CHANGES_IMPORTS.search(text) and _only_reads_environ(tree)
        records_metrics = records_metrics or (b"pytest_gpuregress" in text and _names_a_recorder(tree))
        for name in _imported_names(tree):
            package = name.partition(".")[0]
            helpers = [*script.parent.glob(f"{package}.py"), *script.parent.glob(f"{package}/**/*.py")]
            sources += [helper for helper in helpers if helper not in sources]
            if package in HEAVY_PACKAGES:
                heavy.append(name)
    return Imports(tuple(dict.fromkeys(heavy)), can_fork, records_metrics)


@functools.cache
def _hides_a_module(folder: Path) -> bool:
    """A random.py beside the script replaces the real one, but not in a server that has that already."""
    modules = {path.stem for path in folder.glob("*.py")} | {path.parent.name for path in folder.glob("*/__init__.py")}
    return not modules.isdisjoint(HEAVY_PACKAGES | sys.stdlib_module_names)


def _names_a_recorder(tree: ast.Module) -> bool:
    names = (getattr(node, field, None) for node in ast.walk(tree) for field in ("id", "attr", "name"))
    return not {"measure", "metric"}.isdisjoint(names)


def _only_reads_environ(tree: ast.Module) -> bool:
    """Any other use, such as giving it a second name, may change it."""
    mentions: set[ast.AST] = set()
    reads: set[ast.AST] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id="environ" | "environb") | ast.Attribute(attr="environ" | "environb"):
                mentions.add(node)
            case ast.Subscript(ctx=ast.Load()):
                reads.add(node.value)
            case ast.Attribute() if node.attr in _READS:
                reads.add(node.value)
            case ast.Compare():
                reads.update(node.comparators)
    return mentions <= reads


def _imported_names(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
        if isinstance(node, ast.Import | ast.ImportFrom) and "pallas" in ast.unparse(node):
            yield "jax.experimental.pallas"
