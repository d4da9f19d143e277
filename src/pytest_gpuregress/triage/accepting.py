"""Chooses which of a run's news to accept, and checks that the edits do just that."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_gpuregress.history.result import Result
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.plan import Selection, named_cases, plan
from pytest_gpuregress.spec.case import Case
from pytest_gpuregress.spec.project import Project
from pytest_gpuregress.triage.agreement import disagrees, known_rule
from pytest_gpuregress.triage.checking import cases_after, unsafe
from pytest_gpuregress.triage.editing import Editor
from pytest_gpuregress.triage.rewriting import rewrite_rules


@dataclass(frozen=True)
class Acceptance:
    editors: Sequence[Editor]  # checked, but not yet written
    taken: Sequence[Result]
    objections: Mapping[str, str]  # by cell


def accept_results(
    project: Project, names: Sequence[str], results: Iterable[Result], *, takes_regressions: bool
) -> Acceptance:
    results_of, cells_of = defaultdict(list), defaultdict(list)
    for result in results:
        results_of[result.name].append(result)
    for cell in plan(project, Selection(toolchains=list(project.matrix.toolchains))):
        cells_of[cell.case.name].append(cell)

    editors: dict[Path, Editor] = {}
    objections: dict[str, str] = {}
    tried: list[Result] = []
    taken: list[Result] = []
    for case in named_cases(project.cases, names):
        for result in results_of[case.name]:
            if why := _objection(case, result, takes_regressions):
                objections[result.cell] = why
        concluded = [each for each in results_of[case.name] if each.verdict not in (Verdict.BROKEN, Verdict.SKIPPED)]
        if news := [each for each in concluded if each.cell not in objections and disagrees(case, each)]:
            if case.place.file not in editors:
                editors[case.place.file] = Editor(case.place.file)
            rewrite_rules(editors[case.place.file], case, cells_of[case.name], concluded, news)
            tried += concluded
            taken += news
    for editor in editors.values():
        _verify(editor, project, tried, taken)
    return Acceptance(list(editors.values()), taken, objections)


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


def _verify(editor: Editor, project: Project, tried: Sequence[Result], taken: Sequence[Result]) -> None:
    rewritten = cases_after(editor, project.matrix.catalogue)
    meant = {result.name for result in taken}
    for old in (case for case in project.cases if case.place.file == editor.file):
        new = rewritten[old.name]
        if old.name not in meant and _meaning(old) != _meaning(new):
            raise unsafe(editor, f"{old.name} shares these rules")
        for result in (each for each in tried if each.name == old.name):
            has_another_rule = str(known_rule(old, result)) != str(known_rule(new, result))
            is_misjudged = disagrees(new, result) if result in taken else has_another_rule
            if is_misjudged:
                raise unsafe(editor, f"no rule tells {result.cell} from its neighbours")


def _meaning(case: Case) -> list[str]:
    return [f"{rule.when}: {rule}" for rule in case.rules]
