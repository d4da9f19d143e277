"""Decides whether what a search has found may be entered, and words the reasons and the next steps."""

import shlex
from collections.abc import Iterator, Sequence

from pytest_gpuregress.config.case import Stage
from pytest_gpuregress.config.project import Project
from pytest_gpuregress.errors import BadInput, Mistake, bad
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.text import some_of
from pytest_gpuregress.triage.add.drafts import Pasted
from pytest_gpuregress.triage.add.entry import duplicates
from pytest_gpuregress.triage.add.misuse import unbound_in
from pytest_gpuregress.triage.add.offer import Offer
from pytest_gpuregress.triage.add.search import Conclusion, Lesson, checks_values
from pytest_gpuregress.triage.add.survey import Survey

MAX_QUOTE = 200


def refusal(found: Conclusion, pasted: Pasted, command: Sequence[str], *, yes: bool, passing: bool) -> BadInput | None:
    """Return why nothing may be entered. `command` is what the user typed, for the next one to try."""
    again = shlex.join(command)
    if pasted.is_report and "--toolchain" not in again and (doubt := _of_another_release(found, again)):
        return doubt
    if found.lesson is Lesson.OTHER_FAILURE and not yes:
        lines = [*_side_by_side(found.survey), *_left_to_try(found, again), f"To enter this failure: {again} --yes"]
        return bad("it fails, but not as reported", "\n  ".join(lines))
    set_aside = next((result for each in found.surveys if not each.draft.is_a_guess for result in each.failing), None)
    if found.lesson is Lesson.PASSES and (pasted.is_report or set_aside) and not passing:
        lines = [*_tried(found), *_left_to_try(found, again), f"To enter it as a guard: {again} --passing"]
        if set_aside:
            lines.append(f"To enter the other failure: {_with_yes(f'{again} --toolchain {set_aside.toolchain}')}")
        is_partial = any(not each.tried for each in found.surveys if each.draft is found.survey.draft)
        cause = "the report's code fails nowhere" + " that could be tried" * is_partial
        cause = "it fails only on other releases than the report is about" if set_aside else cause
        if found.survey.clues.tells_of_wrong_values and not checks_values(found.survey.draft.script):
            cause = "the report tells of wrong values, and its code checks none"
        return BadInput(*pasted.slips, Mistake(cause, "\n  ".join(lines)))
    if found.lesson is Lesson.NOTHING:
        return BadInput(*pasted.slips, untried(found, again))
    return None


def _of_another_release(found: Conclusion, again: str) -> BadInput | None:
    """Refuse a failure that has neither the report's error nor its release. Old code often fails on later releases."""
    survey = found.survey
    package, releases = survey.clues.main_package(survey.case.needs)
    is_unquoted = found.lesson is Lesson.OTHER_FAILURE or (found.lesson is Lesson.BUG and not survey.clues.errors)
    if not is_unquoted or not releases or survey.of_reported_release:
        return None
    toolchains = "".join(f" --toolchain {name}" for name in dict.fromkeys(each.toolchain for each in survey.tried))
    lines = [*_side_by_side(survey), *(f"Not tried on {line}" for line in _passed_over(survey))]
    lines += [*_offers(found, again), f"To enter this failure: {_with_yes(again + toolchains)}"]
    cause = f"the report is about {package} {' and '.join(releases)}, which was not tried"
    return bad(f"{cause}, and it does not quote this failure", "\n  ".join(lines))


def _with_yes(command: str) -> str:
    return command if "--yes" in command else f"{command} --yes"


def untried(found: Conclusion, again: str) -> Mistake:
    survey = found.survey
    lines = [line for each in found.surveys if each.draft is survey.draft for line in _passed_over(each)]
    if names := unbound_in(survey.draft.script):
        cause = f"the script uses {some_of(names)}, which it never defines"
        lines.append(f"Define what is missing, then: {again}")
    elif survey.draft.is_set_up and any(each.attempts for each in survey.results):
        cause = "the script only sets things up: it calls none of its functions"
        lines.append(f"Add the call that fails, then: {again}")
    elif not survey.choice.toolchains:
        cause = f"no toolchain has {' with '.join(map(str, survey.case.needs))}"
        needs = " ".join(f"--needs {shlex.quote(str(need))}" for need in survey.case.needs)
        advice = f"Name each package as its index does, or add a toolchain to matrix.yaml: {again} {needs}"
        lines += [] if survey.choice.offer else [advice]
    else:
        cause = "the script could not be tried in any toolchain"
        lines.append(f"Mend that, then: {again}. To enter it for a device: {again} --stage run")
        lines.append("If a failure above is the bug, quote its error in the report, or in a comment of the script.")
    return Mistake(cause, "\n  ".join([*dict.fromkeys(lines), *_offers(found, again)]))


def remarks(found: Conclusion, project: Project, name: str, command: Sequence[str]) -> Iterator[str]:
    """Yield what a maintainer should know of a new entry."""
    survey, again = found.survey, shlex.join(command)
    if survey.draft.is_captured:
        yield "Its script is a kernel that was captured from a library, and is under that library's licence."
    if survey.draft.repairs:
        yield f"Repaired: {'; '.join(survey.draft.repairs)}."
    if found.lesson is Lesson.OTHER_FAILURE:
        yield from ["It does not fail as reported.", *(f"  {line}" for line in _side_by_side(survey))]
    elif found.lesson is Lesson.BUG and survey.reproductions and survey.clues.errors:
        toolchains = dict.fromkeys(each.toolchain for each in survey.reproductions)
        yield f"It gives the reported error on {some_of(list(toolchains))}."
        others = {each.signature: each for each in survey.failing if not survey.clues.quotes(each)}
        yield from (f"Check that this is the same bug, on {each.toolchain}: {text}" for text, each in others.items())
    elif found.lesson is Lesson.BUG and survey.clues.prose.strip() and not survey.draft.is_captured:
        yield "No error is quoted with it, so check that this failure is the bug."
    for other, signature in duplicates(project, survey):
        yield f"{other} has this signature already: {signature}"
    yield from (f"Not tried on {line}" for line in _passed_over(survey))
    tried = {each.name for each in survey.choice.toolchains}
    taking = (each.name for each in project.matrix.toolchains.values() if project.matrix.takes(each, survey.case.needs))
    if left_out := [each for each in taking if each not in tried and "--toolchain" in again]:
        yield f"Its rules were not tried on {some_of(left_out)}, so a run there may have news."
    if found.lesson is Lesson.NEEDS_DEVICE:
        yield f"It needs a device: {found.why}."
        yield f"Its rule is not observed yet. With the chip: gpuregress run {name}, then gpuregress accept."
    elif found.lesson is Lesson.PASSES:
        yield from ["It failed nowhere.", *(f"  {line}" for line in (*_tried(found), *_left_to_try(found, again)))]
    if found.lesson is not Lesson.PASSES and (offer := survey.choice.offer) and not survey.choice.taken:
        yield from _offer_lines(offer, "To add it, put these lines in matrix.yaml:")


def _side_by_side(survey: Survey) -> Iterator[str]:
    seen = (survey.suspects or survey.failing)[0]
    yield from (f"reported  {error[:MAX_QUOTE]}" for error in survey.clues.errors[:1])
    yield f"seen      {seen.signature} (on {seen.toolchain} for {seen.hardware})"


def _tried(found: Conclusion) -> Iterator[str]:
    lines = [f"Reported: {error[:MAX_QUOTE]}" for error in found.survey.clues.errors[:1]]
    for survey in (each.narrowed_to([]) for each in found.surveys if each.draft is found.survey.draft):
        where = f"{survey.case.stage.value} for {', '.join(chip.name for chip in survey.case.hardware)}"
        toolchains = list(dict.fromkeys(each.toolchain for each in survey.tried))
        lines += [f"Tried {where} on {some_of(toolchains)}."] * bool(toolchains)
        lines += [f"Not tried at {where} on {line}" for line in _passed_over(survey)]
    for other in (each for each in found.surveys if each.draft is not found.survey.draft and not each.tried):
        lines += [f"Another block was not tried on {line}" for line in _passed_over(other) if not other.draft.is_set_up]
    yield from dict.fromkeys(lines)


def _left_to_try(found: Conclusion, again: str) -> Iterator[str]:
    survey = found.survey
    yield from _offers(found, again)
    if survey.case.needs and not survey.of_reported_release and not survey.choice.offer:
        yield f"Left to try: an older release of {survey.case.needs[0].name}, which you add to matrix.yaml."
    if survey.case.stage is not Stage.RUN and survey.has_usual_chips:
        yield f"Left to try: the reporter's chip, with {again} --hardware CHIP"
    if found.lesson is Lesson.PASSES and survey.clues.may_be_about_values and survey.case.program.can_use_a_device:
        yield "If the bug is a wrong value, make the script assert the right one. A chip may then be needed to tell."


def _offers(found: Conclusion, again: str) -> list[str]:
    offers = (each.choice.offer for each in found.surveys if each.choice.offer and not each.choice.taken)
    return _offer_lines(offer, f"To try it there, and add it: {again} --yes") if (offer := next(offers, None)) else []


def _offer_lines(offer: Offer, advice: str) -> list[str]:
    return [f"The matrix lacks a toolchain that this calls for. {advice}", *(f"  {line}" for line in offer.lines)]


def _passed_over(survey: Survey) -> Iterator[str]:
    yield from survey.choice.passed_over
    toolchains_by_reason: dict[str, dict[str, None]] = {}
    for result in survey.results:
        if result.verdict in (Verdict.BROKEN, Verdict.SKIPPED):
            is_chips_fault = any(each.toolchain == result.toolchain for each in survey.tried)
            where = f"{result.toolchain} for {result.hardware}" if is_chips_fault else result.toolchain
            toolchains_by_reason.setdefault(result.brief_reason, {})[where] = None
    yield from (f"{some_of(list(names))}: {reason}" for reason, names in toolchains_by_reason.items())
