"""The commands that look at this machine."""

import os
import platform
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import pytest
import typer
from rich.text import Text

from pytest_gpuregress.cli import completion, exits
from pytest_gpuregress.cli.shared import AsJson, Corpus, MatrixFile, counted, find_sources, progress, say, say_either
from pytest_gpuregress.engine.capacity import default_jobs
from pytest_gpuregress.errors import Mistakes, bad, short_path
from pytest_gpuregress.hardware.attached import attached_devices
from pytest_gpuregress.report.table import Table
from pytest_gpuregress.spec.layout import cache_folder
from pytest_gpuregress.spec.matrix import Matrix
from pytest_gpuregress.spec.project import Project, load_matrix, read_project
from pytest_gpuregress.spec.toolchain import DEFAULT, Toolchain
from pytest_gpuregress.toolchains import cache, install
from pytest_gpuregress.toolchains.environment import prepare
from pytest_gpuregress.toolchains.processes import Unusable

LOW_DISK = 2 * 10**9


class Finding(NamedTuple):
    subject: str
    finding: str
    problem: bool = False


def toolchains(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME", help="Names or globs.", autocompletion=completion.toolchains)
    ] = None,
    matrix: MatrixFile = None,
    build: Annotated[bool, typer.Option("--build", help="Build them now; with no name, the default.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Delete them from the cache.")] = False,
    as_json: AsJson = False,
) -> int:
    """List the matrix's toolchains, or build or remove some."""
    if remove and not names:
        raise bad("--remove needs a toolchain's name", "To remove all of them, give '*'.")
    known = load_matrix(find_sources(None, matrix))
    status = exits.OK
    rows: list[dict[str, Any]] = []
    for toolchain in known.select(names or [DEFAULT, *([] if build else known.toolchains)]):
        if remove and not toolchain.interpreter:
            cache.remove(toolchain)
        try:
            if build:
                prepare(toolchain, (), progress if as_json else say, threading.Event())
        except Unusable as error:
            print(f"{toolchain.name}: {error}", file=sys.stderr)
            status = exits.FAILED
        holds = [str(toolchain.interpreter)] if toolchain.interpreter else toolchain.packages
        is_default = toolchain in known.default
        rows.append({"toolchain": toolchain.name, "default": is_default, "state": _state(toolchain), "holds": holds})
    table = Table("toolchain", "default", "state", "holds")
    for row in rows:
        table.add(row["toolchain"], "yes" * row["default"], row["state"], ", ".join(row["holds"]))
    say_either(as_json, rows, table)
    return status


def doctor(corpus: Corpus = None, matrix: MatrixFile = None, as_json: AsJson = False) -> int:
    """Say what this machine has, and what would keep the default run from working."""
    mistakes = Mistakes()
    project = read_project(find_sources(corpus, matrix), mistakes)
    findings = [*_project_findings(project, mistakes), *_machine_findings(project.matrix)]
    table = Table()
    for subject, finding, is_problem in findings:
        table.add(Text("problem", "red") if is_problem else Text("ok", "green"), subject, finding)
    say_either(as_json, (finding._asdict() for finding in findings), table)
    return int(any(finding.problem for finding in findings))


def _state(toolchain: Toolchain) -> str:
    if toolchain.interpreter:
        return "exists" if toolchain.interpreter.is_file() else "missing"
    return "built" if cache.built_prefix(toolchain) else "not built"


def _project_findings(project: Project, mistakes: Mistakes) -> Iterator[Finding]:
    sources, declared = project.sources, project.matrix.toolchains.values()
    where = "the shipped corpus" if sources.is_shipped else short_path(sources.corpus)
    yield Finding("corpus", f"{where}: {counted(len({case.id for case in project.cases}), 'case')}")
    built = f"{counted(len(declared), 'toolchain')}, {sum(_state(each) == 'built' for each in declared)} built"
    yield Finding("matrix", f"{short_path(sources.matrix)}: {built}" if sources.matrix else "none, so only current")
    if mistakes:
        yield Finding("files", "they have mistakes: run gpuregress check", problem=True)
    for toolchain in declared:
        if _state(toolchain) == "missing":
            is_default = toolchain in project.matrix.default
            yield Finding(toolchain.name, f"no interpreter at {toolchain.interpreter}", problem=is_default)


def _machine_findings(matrix: Matrix) -> Iterator[Finding]:
    yield Finding("python", f"{platform.python_version()} at {sys.executable}, pytest {pytest.__version__}")
    yield Finding("system", f"{platform.system()} {platform.machine()}, {counted(default_jobs(), 'cell')} at once")

    unbuilt = [toolchain for toolchain in matrix.default if _state(toolchain) == "not built"]
    yield _builder("uv", install.uv, is_needed=any(each.pip or not each.conda for each in unbuilt))
    yield _builder("micromamba", install.micromamba, is_needed=any(each.conda for each in unbuilt))

    existing = next(filter(Path.exists, (cache_folder(), *cache_folder().parents)))
    free, can_write = shutil.disk_usage(existing).free, existing.is_dir() and os.access(existing, os.W_OK)
    room = f"{free / 1e9:.0f} GB free" if can_write else "cannot be written: set GPUREGRESS_CACHE"
    yield Finding("cache", f"{cache_folder()}: {room}", problem=bool(unbuilt) and (not can_write or free < LOW_DISK))

    devices = attached_devices(matrix.catalogue)
    for device in devices:
        name = device.chip.name if device.chip else "not in the catalogue: add it under hardware in matrix.yaml"
        software = f", driver {device.driver}, CUDA {device.cuda}" if device.driver else ""
        yield Finding("device", f"{device.model} ({name}){software}")
    if not devices:
        yield Finding("device", "no GPU or TPU: lower and compile cells use virtual targets")


def _builder(name: str, find: Callable[[], str], *, is_needed: bool) -> Finding:
    try:
        return Finding(name, find())
    except Unusable as error:
        return Finding(name, f"{error}{'' if is_needed else ' The default run does not need it.'}", problem=is_needed)
