"""`gpuregress accept`."""

import difflib
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from pytest_gpuregress.cli.shared import Cases, Corpus, MatrixFile, counted, named_runs, own_sources, say
from pytest_gpuregress.errors import short_path
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.history.run import merged
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.plan import Selection, named_cases, plan
from pytest_gpuregress.spec.case import Case
from pytest_gpuregress.spec.project import load_project
from pytest_gpuregress.triage.accepting import accept_case, disagrees, known_rule, verify
from pytest_gpuregress.triage.editing import Editor


def accept(
    cases: Cases = None,
    run: Annotated[str | None, typer.Option("--run", metavar="RUN", help="In place of the last run.")] = None,
    regressions: Annotated[bool, typer.Option("--regressions", help="Also make regressions known.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the diff, and write nothing.")] = False,
    corpus: Corpus = None,
    matrix: MatrixFile = None,
) -> int:
    """Rewrite expectations to agree with the last run. Exits 1 if some news was not accepted."""
    project = load_project(sources := own_sources(corpus, matrix))
    by_case, cells = defaultdict(list), defaultdict(list)
    for result in merged(named_runs([run] if run else None, sources.root)).results.values():
        by_case[result.name].append(result)
    for cell in plan(project, Selection(toolchains=list(project.matrix.toolchains))):
        cells[cell.case.name].append(cell)

    editors: dict[Path, Editor] = {}
    tried: list[Result] = []
    taken: list[Result] = []
    refusals = []
    for case in named_cases(project.cases, cases or ()):
        results = [each for each in by_case[case.name] if each.verdict not in (Verdict.BROKEN, Verdict.SKIPPED)]
        objections = {each.cell: why for each in by_case[case.name] if (why := _objection(case, each, regressions))}
        refusals += [f"not accepted: {cell} {why}" for cell, why in objections.items()]
        if news := [each for each in results if each.cell not in objections and disagrees(case, each)]:
            editor = editors[case.place.file] = editors.get(case.place.file) or Editor(case.place.file)
            accept_case(editor, case, cells[case.name], results, news)
            tried, taken = [*tried, *results], [*taken, *news]
    for editor in editors.values():
        verify(
            editor, project.matrix.catalogue, [c for c in project.cases if c.place.file == editor.file], tried, taken
        )
    for editor in editors.values():
        name = short_path(editor.file)
        say(*difflib.unified_diff(editor.original.split("\n"), editor.text.split("\n"), name, name, lineterm=""))
        if not dry_run:
            editor.write(editor.file)
    done = (
        f"{'Would accept' if dry_run else 'Accepted'} {counted(len(taken), 'cell')}." if taken else "Nothing to accept."
    )
    say(*refusals, done)
    return int(bool(refusals))


def _objection(case: Case, result: Result, takes_regressions: bool) -> str | None:
    if result.verdict is Verdict.BROKEN:
        return f"is broken: {result.brief_reason}"
    if result.verdict is Verdict.SLOWER:
        return "is slower: that takes gpuregress baseline accept"
    if result.verdict is Verdict.SKIPPED or not disagrees(case, result):
        return None
    if result.case_hash != case.content_hash():
        return "ran before its script was edited"
    if not result.works and not known_rule(case, result) and not takes_regressions:
        return "regressed: to make that a known bug, give --regressions"
    return None
