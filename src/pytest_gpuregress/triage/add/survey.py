"""Tries one draft at one stage, over its toolchains and chips, and tells which failures are the reported bug."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from packaging.version import Version

from pytest_gpuregress.config.case import Case
from pytest_gpuregress.config.versions import Range
from pytest_gpuregress.engine.engine import Engine
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.judge.expectation import Reading
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.plan import Cell, cell_of
from pytest_gpuregress.progress import Progress, with_progress
from pytest_gpuregress.text import counted
from pytest_gpuregress.triage.add.clues import Clues
from pytest_gpuregress.triage.add.drafts import Draft
from pytest_gpuregress.triage.add.misuse import lacks_a_feature, misuse_in
from pytest_gpuregress.triage.add.needs import Choice
from pytest_gpuregress.triage.inference import Failure, release

FAILING = (Verdict.REGRESSED, Verdict.FLAKY)  # A new case expects no bug, so a failure gets one of these.
MIN_TELLING = 12  # A rule's text needs this many characters to tell one failure from others.


@dataclass(frozen=True)
class Survey:
    draft: Draft
    case: Case
    choice: Choice
    clues: Clues
    has_usual_chips: bool = False  # Neither the user nor the report chose them.
    results: Sequence[Result] = ()
    stops_short: str = ""  # This says where the script goes beyond a virtual target that otherwise works.
    steady: dict[Failure, Failure] = field(default_factory=dict)  # This has what a second try repeated of each.

    @property
    def cells(self) -> list[Cell]:
        return [cell_of(self.case, each, chip) for each in self.choice.toolchains for chip in self.case.hardware]

    @property
    def tried(self) -> list[Result]:
        return [result for result in self.results if result.ran]

    @property
    def failing(self) -> list[Result]:
        return [result for result in self.results if result.verdict in FAILING]

    @cached_property
    def of_reported_release(self) -> list[Result]:
        package, releases = self.clues.main_package(self.case.needs)
        spans = list(map(Range.parse, releases))
        return [each for each in self.tried if any(span.covers(each.versions.get(package)) for span in spans)]

    @property
    def suspects(self) -> list[Result]:
        """Return the failures that may be the bug. If the reported release works, other releases' failures are not."""
        return [each for each in self.of_reported_release or self.tried if each.verdict in FAILING]

    @property
    def other_failures(self) -> list[Result]:
        """Return the suspects, unless the newest release passes. The script may just be too new for the older ones."""
        if self.stops_short:  # The reported failure may lie beyond that point, and a later release's is then its fix.
            return []
        newest = max(map(self.release_of, self.of_reported_release or self.tried), default=None)
        return self.suspects if any(self.release_of(each) == newest for each in self.suspects) else []

    @cached_property
    def reproductions(self) -> list[Result]:
        if self.clues.errors or self.draft.is_a_guess:
            return list(filter(self.clues.quotes, self.failing))
        return self.suspects

    def failure_of(self, result: Result) -> Failure | None:
        failure = Failure.of(result)
        return self.steady.get(failure, failure) if result.verdict in FAILING else None

    def release_of(self, result: Result) -> Version:
        return release(result.versions, self.case.needs[0].name if self.case.needs else "")

    def narrowed_to(self, bugs: Sequence[Result]) -> "Survey":
        """Set aside the chips that show nothing of these failures, and older releases that fail in another way."""
        oldest, signatures = min(map(self.release_of, bugs), default=None), {each.signature for each in bugs}
        is_sure = bool(self.clues.errors or self.of_reported_release)

        def is_astray(result: Result) -> bool:
            is_other = result.verdict in FAILING and result.signature not in signatures
            is_elsewhere = all(each.hardware != result.hardware for each in bugs)
            return is_other and (not oldest or (is_sure and (is_elsewhere or self.release_of(result) < oldest)))

        results = [
            _set_aside(r, f"it fails in another way: {r.signature}") if is_astray(r) else r for r in self.results
        ]
        working = {each.toolchain for each in results if each.ran}
        spoilt = {each.hardware for each in results if each.verdict is Verdict.BROKEN and each.toolchain in working}
        kept = {each.hardware for each in results if each.ran} - spoilt | {each.hardware for each in bugs}
        chips = tuple(chip for chip in self.case.hardware if chip.name in kept) or self.case.hardware
        return replace(self, case=replace(self.case, hardware=chips), results=results)


def surveyed(engine: Engine, survey: Survey, progress: Progress) -> Survey:
    """Return the survey with its results. A script that stops at a check of values is tried again, to get past that."""
    if not (cells := survey.cells):
        return survey
    chips = ", ".join(chip.name for chip in survey.case.hardware)
    progress(f"Trying {survey.case.stage.value} for {chips}: {counted(len(cells), 'cell')}.")
    engine.prepare(cells, progress)
    survey = replace(survey, results=_results(engine, survey, cells))
    # No release computes values on a virtual target, so a check that passes on one release is a check of the compiler.
    passing = {r.hardware for r in survey.results if r.verdict is Verdict.OK}
    checked = [r for r in survey.results if r.virtual and r.outcome == "wrong"]
    if checked and all(r.hardware in passing for r in checked):
        results = [replace(r, verdict=Verdict.REGRESSED) if r in checked else r for r in survey.results]
        return replace(survey, results=results)
    stopped = [{kernel["name"] for kernel in r.kernels} for r in checked]
    if stopped and (kernels := set.intersection(*stopped)):
        survey = replace(survey, case=replace(survey.case, kernels=tuple(sorted(kernels))))
        survey = replace(survey, results=_results(engine, survey, survey.cells))
    # A release that stops short matters if the report names one, or quotes an error, that nothing else has shown.
    is_sought = survey.clues.errors or survey.clues.main_package(survey.case.needs)[1]
    if survey.of_reported_release or (survey.tried and not is_sought):
        return survey
    pairs = zip(survey.cells, survey.results, strict=True)
    # If the toolchain compiles nothing at all for the chip, what it lacks is no device.
    short = (result.reason for cell, result in pairs if result.wants_device and engine.serves(cell))
    return replace(survey, stops_short=next(short, ""))


def tried_again(engine: Engine, survey: Survey) -> Survey:
    """Try each failure once more, so that its rule holds only what repeats."""
    cells = {cell.id: cell for cell in survey.cells}
    firsts = {Failure.of(each): cells[each.cell] for each in survey.failing if each.cell in cells}
    again = with_progress(list(firsts.items()), "Trying it again")
    return replace(
        survey, steady={first: _repeated(first, engine.glance(cell, cell.case.program)) for first, cell in again}
    )


def _results(engine: Engine, survey: Survey, cells: Sequence[Cell]) -> list[Result]:
    results = []
    for future in with_progress([engine.submit(cell) for cell in cells], "Trying the cells"):
        result = future.result()
        if result.verdict in FAILING and not survey.clues.quotes(result):
            why = misuse_in(result, survey.draft.script, is_unlike_report=bool(survey.clues.errors)) or (
                survey.has_usual_chips and lacks_a_feature(result)
            )
            result = _set_aside(result, why) if why else result
        results.append(result)
    return results


def _set_aside(result: Result, why: str) -> Result:
    return replace(result, verdict=Verdict.BROKEN, reason=why)


def _repeated(first: Failure, again: Reading) -> Failure:
    second = Failure(again.outcome.value, again.signature or "")
    if second.outcome != first.outcome:
        return first._replace(flaky=True)
    if first.signature == second.signature:
        return first
    if first.with_any_numbers().signature == second.with_any_numbers().signature:
        return first.with_any_numbers()
    words, others = (re.split(r"(\W)", each.signature) for each in (first, second))
    start, _, size = difflib.SequenceMatcher(None, words, others, autojunk=False).find_longest_match()
    shared = "".join(words[start : start + size]).strip()
    return first._replace(signature=shared) if len(shared) >= MIN_TELLING else first._replace(flaky=True)
