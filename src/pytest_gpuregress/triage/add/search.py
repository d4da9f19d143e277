"""Looks for the draft, the stage and the chips with which a report's bug shows, and decides what to enter."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from pytest_gpuregress.config.case import Case, Stage
from pytest_gpuregress.config.project import Project
from pytest_gpuregress.config.versions import Need
from pytest_gpuregress.engine.engine import Engine
from pytest_gpuregress.errors import Place
from pytest_gpuregress.frameworks import BY_SUFFIX, FRAMEWORKS, Aim
from pytest_gpuregress.programs.source_file import program_at
from pytest_gpuregress.progress import Progress
from pytest_gpuregress.triage.add.drafts import Draft, Pasted
from pytest_gpuregress.triage.add.entry import default_variables, index_for
from pytest_gpuregress.triage.add.misuse import unbound_in
from pytest_gpuregress.triage.add.needs import Supply, needs_of
from pytest_gpuregress.triage.add.survey import Survey, surveyed, tried_again
from pytest_gpuregress.triage.capture import out_of_its_library
from pytest_gpuregress.vendors import VENDORS, Chip, are_of_one_kind

_CHECKS_VALUES = re.compile(r"\bassert\b|\.assert_|\.assert[A-Z]")


class Lesson(Enum):
    BUG = auto()
    OTHER_FAILURE = auto()  # It fails, but not as the report says.
    NEEDS_DEVICE = auto()
    PASSES = auto()
    NOTHING = auto()


@dataclass(frozen=True)
class Conclusion:
    lesson: Lesson
    survey: Survey  # An entry would be made of this one.
    surveys: Sequence[Survey]
    why: str = ""  # This says why it needs a device.


@dataclass(frozen=True)
class Wishes:
    """These are the user's choices, which overrule what the report says."""

    hardware: Sequence[str] = ()
    stage: Stage | None = None
    needs: Sequence[Need] = ()
    timeout: float = Case.timeout


@dataclass
class Search:
    engine: Engine
    project: Project
    supply: Supply
    wishes: Wishes
    progress: Progress
    _said: set[str] = field(default_factory=set)

    def conclude(self, pasted: Pasted) -> Conclusion:
        """Stop at the first draft that shows the bug. A report may also show its set-up, or a work-around."""
        surveys = []
        for survey in (each for draft in pasted.drafts for each in self.surveys_of(draft)):
            surveys.append(survey)
            if survey.reproductions:
                return Conclusion(Lesson.BUG, survey.narrowed_to(survey.reproductions), surveys)
        own = [each for each in surveys if not each.draft.is_a_guess]
        if other := next((each for each in own if each.other_failures), None):
            return Conclusion(Lesson.OTHER_FAILURE, other.narrowed_to(other.suspects), surveys)
        for draft in (each for each in pasted.drafts if not each.is_set_up and not each.is_a_guess):
            its = [each.narrowed_to([]) for each in own if each.draft is draft]
            for survey in reversed(its):
                if why := _needs_a_device(survey, its, is_report=pasted.is_report):
                    return Conclusion(Lesson.NEEDS_DEVICE, survey, surveys, why)
            if tried := [each for each in its if each.tried]:
                alike = [each for each in tried if each.case.hardware == tried[0].case.hardware]
                return Conclusion(Lesson.PASSES, alike[-1], surveys)
        return Conclusion(Lesson.NOTHING, surveys[0], surveys)

    def confirmed(self, conclusion: Conclusion, jobs: int) -> Conclusion:
        """Take a failure out of its library, if it is in one, and try it again."""
        survey = conclusion.survey
        if bugs := survey.reproductions or survey.suspects:
            cell = next(each for each in survey.cells if each.id == bugs[0].cell)
            script = out_of_its_library(self.engine, cell, bugs[0].signature, jobs, self.progress).case.program.script
            if script and script != survey.draft.script:
                draft = Draft(script.rename(script.with_name(survey.draft.script.name)), is_captured=True)
                aim = Aim(survey.case.stage.value, [chip.name for chip in survey.case.hardware])
                alone = self._survey(draft, aim, needs_of(draft.script), survey.case.hardware)
                alike = [each for each in alone.failing if each.signature == bugs[0].signature]
                survey = alone.narrowed_to(alike) if alike else survey
        offer, working = survey.choice.taken, {each.toolchain for each in survey.tried}
        if offer and offer.toolchain.name not in working and conclusion.lesson is not Lesson.NEEDS_DEVICE:
            survey = replace(survey, choice=replace(survey.choice, offer=None))  # It would be of no use in the matrix.
        return replace(conclusion, survey=tried_again(self.engine, survey))

    def surveys_of(self, draft: Draft) -> Iterator[Survey]:
        """Try the draft with no device first, since a case that needs none runs on every machine."""
        source, needs = draft.script.read_text(errors="replace"), self.wishes.needs or needs_of(draft.script)
        named, why = self._named_chips(source)
        package, releases = self.supply.clues.main_package(needs)
        self._say(named and why and f"Hardware: {', '.join(chip.name for chip in named)}, since {why}.")
        self._say(releases and f"Release: {package} {' and '.join(releases)}, since the report says so.")
        aimed = [(aim, self._chips_for(aim, named)) for aim in self._aims(draft, source, needs)]
        if self.wishes.hardware:
            aimed = [(aim, named) for aim, chips in aimed if set(chips) & set(named)] or [(aimed[0][0], named)]
        if stage := self.wishes.stage:
            aim, chips = next((pair for pair in aimed if pair[0].stage == stage.value), aimed[0])
            aimed = [(aim._replace(stage=stage.value), chips)]
        elif draft.script.suffix not in BY_SUFFIX:
            aimed.sort(key=lambda pair: pair[0].stage == Stage.RUN.value and not pair[1][0].is_cpu)
            aimed += [(Aim(Stage.RUN.value, ()), here) for _, chips in aimed if (here := self._attached_like(chips))]
        for aim, chips in {(aim.stage, *chips): (aim, chips) for aim, chips in aimed}.values():
            yield self._survey(draft, aim, needs, chips, are_usual=set(chips).isdisjoint(named))

    def _survey(
        self, draft: Draft, aim: Aim, needs: Sequence[Need], chips: Sequence[Chip], *, are_usual: bool = False
    ) -> Survey:
        vendor, stage = VENDORS.get(chips[0].vendor), Stage(aim.stage)
        more = [*aim.needs, *(vendor.compile_needs if vendor and stage is Stage.COMPILE else ())]
        names = [need.name for need in needs]
        added = [] if self.wishes.needs else [Need.parse(name) for name in more if name not in names]
        choice = self.supply.choice_for([*needs, *added])
        env = default_variables(index_for(self.project, [need.name for need in choice.needs], draft.script))
        program = program_at(draft.script, args=tuple(draft.args), env=env | dict(draft.env))
        case = Case("new", Place(draft.script), program, tuple(chips), needs=tuple(choice.needs), stage=stage)
        case = replace(case, timeout=self.wishes.timeout)
        return surveyed(self.engine, Survey(draft, case, choice, self.supply.clues, are_usual), self.progress)

    def _aims(self, draft: Draft, source: str, needs: Sequence[Need]) -> list[Aim]:
        names, prose = [need.name for need in needs], self.supply.clues.prose
        if framework := BY_SUFFIX.get(draft.script.suffix):
            return [each for each in framework.aims(source, prose) if each.stage != Stage.LOWER.value]
        if draft.script.suffix == ".py":  # A line that is commented out must not choose the target.
            source, prose = ast.unparse(ast.parse(draft.script.read_bytes())), prose or source
        own = (each.aims(source, prose) for each in FRAMEWORKS if each.name in names)
        aims = next(filter(None, own), [Aim(Stage.RUN.value, ["cpu"])])
        if any(aim.stage != Stage.RUN.value for aim in aims):
            return aims
        brought = self.supply.brought_frameworks(needs)
        theirs = ((each.name, aim) for each in FRAMEWORKS if each.name in brought for aim in each.aims(source, prose))
        hidden = (aim._replace(needs=[name, *aim.needs]) for name, aim in theirs if aim.stage != Stage.RUN.value)
        return aims + list(hidden)[:1]

    def _named_chips(self, source: str) -> tuple[list[Chip], str]:
        catalogue = self.project.matrix.catalogue
        if self.wishes.hardware:
            return [catalogue.resolve(name)[0] for name in sorted(catalogue.names(self.wishes.hardware))], ""
        return self.supply.clues.chips(source, catalogue)

    def _chips_for(self, aim: Aim, named: Sequence[Chip]) -> list[Chip]:
        usual = [self.project.matrix.catalogue.resolve(name)[0] for name in aim.chips]
        return [chip for chip in named if are_of_one_kind(chip, usual[0])] or usual

    def _attached_like(self, chips: Sequence[Chip]) -> list[Chip]:
        """Return those of the chips that are attached, or else an attached chip of their kind."""
        exact = [chip for chip in chips if any(each.runs_cells_of(chip) for each in self._attached)]
        similar = [each for each in self._attached if are_of_one_kind(each, chips[0]) and not self.wishes.hardware]
        return exact or similar[:1]

    @cached_property
    def _attached(self) -> list[Chip]:
        return [device.chip for device in self.project.matrix.catalogue.attached() if device.chip]

    def _say(self, line: object) -> None:
        if line and line not in self._said:
            self._said.add(str(line))
            self.progress(str(line))


def checks_values(script: Path) -> bool:
    return bool(_CHECKS_VALUES.search(script.read_text(errors="replace")))


def _needs_a_device(survey: Survey, all_of_its_draft: Sequence[Survey], *, is_report: bool) -> str:
    """Say why only a chip can tell, if nothing has failed and none of the survey's chips has run the script."""
    case, clues = survey.case, survey.clues
    run_on = {
        chip for each in all_of_its_draft if each.case.stage is Stage.RUN and each.tried for chip in each.case.hardware
    }
    has_run = not run_on.isdisjoint(case.hardware) or (survey.has_usual_chips and any(not c.is_cpu for c in run_on))
    first = all_of_its_draft[0]  # The CPU comes first only if nothing points to a chip.
    has_run |= bool(survey.has_usual_chips and first.case.hardware[0].is_cpu and first.tried)
    if has_run or case.hardware[0].is_cpu or not case.program.can_use_a_device:
        return ""
    if case.stage is Stage.RUN:
        is_only_way = len(all_of_its_draft) == 1 and not any(each.attempts for each in survey.results)
        return "it compiles nothing that a virtual target could try" * (
            is_only_way and not unbound_in(survey.draft.script)
        )
    if survey.stops_short or not survey.tried:
        return survey.stops_short
    if clues.quotes_a_fault:
        return "it compiles, and the reported fault comes as it runs"
    has_checks = case.kernels or (is_report and checks_values(survey.draft.script))
    return "it compiles, and then checks values that only a chip computes" * bool(
        has_checks and clues.may_be_about_values
    )
