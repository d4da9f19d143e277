"""`gpuregress reduce`."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import decode_source
from pathlib import Path
from typing import Annotated

import typer

from pytest_gpuregress.cli.shared import (
    Corpus,
    Hardware,
    Jobs,
    MatrixFile,
    OnDevice,
    Toolchains,
    find_sources,
    progress,
    say,
)
from pytest_gpuregress.engine.capacity import jobs_from
from pytest_gpuregress.engine.engine import Engine, started
from pytest_gpuregress.engine.settings import Settings
from pytest_gpuregress.errors import bad, short_path
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.judge.expectation import Standing
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.plan import Cell, Selection, named_cases, plan
from pytest_gpuregress.spec.case import Case, Program
from pytest_gpuregress.spec.project import Project, load_project
from pytest_gpuregress.spec.toolchain import CURRENT
from pytest_gpuregress.toolchains.cache import built_prefix
from pytest_gpuregress.triage.bisection import said
from pytest_gpuregress.triage.reduction import lines_of, shrink
from pytest_gpuregress.triage.survey import survey

MIN_TIMEOUT = 10  # seconds for a candidate, which an edit may have made endless


def reduce(
    name: Annotated[str, typer.Argument(metavar="CASE|SCRIPT")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default, NAME_reduced.py here.")
    ] = None,
    corpus: Corpus = None,
    matrix: MatrixFile = None,
    toolchain: Toolchains = None,
    hardware: Hardware = None,
    jobs: Jobs = None,
    on_device: OnDevice = False,
) -> None:
    """Shrink a Python reproducer while its signature stays the same and its control passes."""
    project = load_project(sources := find_sources(corpus, matrix))
    selection = Selection(toolchains=toolchain or (), hardware=hardware or (), on_device=on_device)
    settings = Settings(sources, selection, jobs_from(jobs))
    with ThreadPoolExecutor(settings.jobs) as threads, started(project, settings) as engine:
        cell, failure = _failing_cell(engine, project, name, selection)
        script = cell.case.program.python_script
        assert script
        output = output or Path(f"{script.stem}_reduced.py")
        if os.path.lexists(output):
            raise bad(f"{output} is there already", "Move it, or give another --output.")
        source = decode_source(script.read_bytes())
        progress(
            f"Keeping {said(failure)}\non {cell.toolchain.name} for {cell.chip.name}, from {lines_of(source)} lines."
        )
        if failure.outcome != "timeout":
            cell = replace(
                cell, case=replace(cell.case, timeout=min(cell.case.timeout, max(MIN_TIMEOUT, 5 * failure.seconds)))
            )
        best = None
        try:
            for text in shrink(source, lambda text: _holds(engine, cell, text, failure), threads, settings.jobs):
                output.write_text(text, encoding="utf-8")
                if lines_of(text) != lines_of(best or source):
                    progress(f"{lines_of(text)} lines")
                best = text
        finally:
            if best:
                say(f"Wrote {short_path(output.absolute())}: {lines_of(best)} lines, from {lines_of(source)}.")
        if not best:
            raise bad("it does not fail alike, with its control passing, once it is copied and its comments are gone")


def _failing_cell(engine: Engine, project: Project, name: str, selection: Selection) -> tuple[Cell, Result]:
    """The first that fails, trying toolchains that are built before those that are not."""
    if name.endswith(".py") and os.path.isfile(name):
        found = survey(engine, project, Program(Path(os.path.abspath(name))), selection, None, Case.timeout, progress)
        cases, toolchains = [found.case], [result.toolchain for result in found.failing]
    else:
        cases = named_cases(project.cases, [name])
        toolchains = list(selection.toolchains or [*project.matrix.toolchains, CURRENT.name])
    if len({case.id for case in cases}) > 1 or not cases[0].program.python_script:
        raise bad(f'"{name}" is not one case with a Python script')
    cells = plan(replace(project, cases=tuple(cases)), replace(selection, toolchains=toolchains))
    for cell in sorted(cells, key=lambda cell: not (cell.toolchain.interpreter or built_prefix(cell.toolchain))):
        engine.prepare([cell], progress)
        result = engine.submit(cell).result()
        if result.signature and result.verdict not in (Verdict.BROKEN, Verdict.FLAKY):
            control = cell.case.control
            applies = control and control.when.holds(cell.chip, result.versions)
            return replace(cell, case=replace(cell.case, control=control if applies else None)), result
    raise bad(
        f"{name} does not fail steadily in any chosen cell", "Pick one where it does, with --toolchain and --hardware."
    )


def _holds(engine: Engine, cell: Cell, text: str, failure: Result) -> bool:
    case, script = cell.case, cell.case.program.script
    assert script
    with tempfile.TemporaryDirectory(prefix="gpuregress-") as folder:
        candidate = Path(folder, script.name)
        candidate.write_text(text, encoding="utf-8")
        for neighbour in script.parent.iterdir():  # its helpers and data
            if neighbour != script and neighbour.stem in text:
                Path(folder, neighbour.name).symlink_to(neighbour)
        seen = engine.glance(cell, replace(case.program, script=candidate))
        if (seen.outcome.value, seen.signature) != (
            failure.outcome,
            failure.signature,
        ) or seen.standing is Standing.INCONCLUSIVE:
            return False
        if not case.control or case.control.program.script != script:
            return True
        plain = replace(cell, case=replace(case, expect=(), correct=()))
        return engine.glance(plain, replace(case.control.program, script=candidate)).standing is Standing.CORRECT
