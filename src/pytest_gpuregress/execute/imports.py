"""Which heavy packages a script imports, and whether a fork server may import them for it."""

import ast
import functools
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

HEAVY_PACKAGES = {"numpy", "torch", "triton", "jax", "cupy", "cupyx", "loopy"}
_BRING_NUMPY = HEAVY_PACKAGES - {"numpy", "triton"}

# What these change would come too late for a package that is already imported.
_CHANGES_IMPORTS = re.compile(rb"""environ['"]|environ as |(put|unset)env|dotenv|sys\.(path|modules|meta_path)\b""")
_READS = {"get", "items", "keys", "values", "copy"}


@dataclass(frozen=True)
class Imports:
    names: tuple[str, ...] = ()  # in the script's own order
    can_fork: bool = False
    records_metrics: bool = False
    sources: tuple[Path, ...] = ()

    @property
    def heavy(self) -> tuple[str, ...]:
        """Without a numpy that would be there already, so that more scripts share a server."""
        heavy = [name for name in self.names if name.partition(".")[0] in HEAVY_PACKAGES]
        return tuple(name for at, name in enumerate(heavy) if name != "numpy" or _BRING_NUMPY.isdisjoint(heavy[:at]))


def scan_imports(script: Path) -> Imports:
    """Of the script, and of the helpers beside it that it reaches."""
    try:
        return _scan_all(script, script.stat().st_ctime_ns)
    except OSError:
        return Imports(sources=(script,))


@functools.lru_cache(256)  # each cell asks several times
def _scan_all(script: Path, written: int) -> Imports:
    script = script.resolve()
    sources, scans = [script], []
    for source in sources:  # grows as helpers are found
        try:
            scans.append(_scan(source.read_bytes()))
        except (OSError, SyntaxError, ValueError, RecursionError):
            return Imports(sources=tuple(sources))
        sources += [helper for name in scans[-1].names for helper in _helpers(script, name) if helper not in sources]
    return Imports(
        tuple(dict.fromkeys(name for scan in scans for name in scan.names)),
        all(scan.can_fork for scan in scans) and not _hides_a_module(script.parent),
        any(scan.records_metrics for scan in scans),
        tuple(sources),
    )


def _scan(text: bytes) -> Imports:
    nodes = list(ast.walk(ast.parse(text)))
    return Imports(
        tuple(dict.fromkeys(_imported_names(nodes))),
        not _CHANGES_IMPORTS.search(text) and (b"environ" not in text or _only_reads_environ(nodes)),
        b"pytest_gpuregress" in text and _names_a_recorder(nodes),
    )


def _helpers(script: Path, name: str) -> list[Path]:
    package = os.path.join(script.parent, name)
    inside = sorted(Path(package).rglob("*.py")) if os.path.isdir(package) else []
    return list(filter(os.path.isfile, [Path(f"{package}.py"), *inside]))  # not an editor's lock, which is a dead link


@functools.cache
def _hides_a_module(folder: Path) -> bool:
    """A random.py beside the script replaces the real one, but not in a server that has that already."""
    modules = {path.stem for path in folder.glob("*.py")} | {path.parent.name for path in folder.glob("*/__init__.py")}
    return not modules.isdisjoint(HEAVY_PACKAGES | sys.stdlib_module_names)


def _names_a_recorder(nodes: list[ast.AST]) -> bool:
    names = (vars(node).get(field) for node in nodes for field in ("id", "attr", "name"))
    return not {"measure", "metric"}.isdisjoint(names)


def _only_reads_environ(nodes: list[ast.AST]) -> bool:
    """Any other use, such as giving it a second name, may change it."""
    mentions: set[ast.AST] = set()
    reads: set[ast.AST] = set()
    for node in nodes:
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


def imported_packages(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _imported_names(nodes: list[ast.AST]) -> Iterator[str]:
    for statement in (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)):
        yield from imported_packages([statement])
        if "pallas" in ast.unparse(statement):
            yield "jax.experimental.pallas"
