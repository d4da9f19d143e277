"""Gathers the scripts that an exploration starts from, and compiles variations of them."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.util import decode_source
from pathlib import Path

from pytest_gpuregress.config.case import Case, Stage
from pytest_gpuregress.config.project import Project
from pytest_gpuregress.config.toolchain import DEFAULT, Toolchain
from pytest_gpuregress.engine.engine import Engine
from pytest_gpuregress.engine.suites.launches import sample
from pytest_gpuregress.frameworks import FRAMEWORKS, Framework, Variations
from pytest_gpuregress.judge.expectation import Reading
from pytest_gpuregress.plan import Cell, Selection, cell_of, plan
from pytest_gpuregress.programs.script import PythonScript
from pytest_gpuregress.programs.suite import Suite
from pytest_gpuregress.progress import Progress
from pytest_gpuregress.triage.explore.changes import standalone
from pytest_gpuregress.triage.loose_scripts import in_place_of, is_script, survey_of
from pytest_gpuregress.vendors import VENDORS, Chip, are_of_one_kind

MAX_SECONDS = 10  # A variation may be far too large to compile, and a hang is no finding.
_NAMES_A_VENDOR = re.compile(rf"\.({'|'.join(VENDORS)})\b")


@dataclass(frozen=True, eq=False)
class Seed:
    """This is one script on one toolchain."""

    case: Case
    toolchain: Toolchain
    source: str
    variations: Variations
    own_chips: Sequence[Chip]
    chips: Sequence[Chip]  # Its variations may be for any of these.

    def cell(self, chip: Chip) -> Cell:
        """Return a cell that expects nothing but a pass."""
        case = self.case
        program = PythonScript(case.program.script or Path())
        plain = Case(case.id, case.place, program, (chip,), needs=case.needs, stage=case.stage, kernels=case.kernels)
        return cell_of(
            replace(plain, timeout=min(case.timeout, MAX_SECONDS), devices=case.devices), self.toolchain, chip
        )


def compiled(engine: Engine, cell: Cell, text: str, *, fresh: bool = False) -> Reading:
    with in_place_of(cell.case.program.script or Path(), text) as script:
        return engine.glance(cell, PythonScript(script), fresh=fresh)


def gather(engine: Engine, project: Project, selection: Selection, progress: Progress) -> list[Seed]:
    """Return a seed for each script, and each kernel of a suite, that compiles with no chip on a chosen toolchain."""
    catalogue = project.matrix.catalogue
    asked = [chip for name in selection.hardware for chip in catalogue.resolve(name)]
    served: dict[tuple[object, ...], bool] = {}

    def chips_for(cell: Cell, framework: Framework) -> list[Chip]:
        """Return a chip of each architecture that the toolchain serves."""
        offered = asked or [*cell.case.hardware, *catalogue.one_of_each_architecture(framework.swept_vendors)]
        chips: dict[str, Chip] = {}
        for chip in (each for each in offered if are_of_one_kind(each, cell.chip)):
            if (key := (cell.toolchain.name, framework.name, cell.case.stage, chip.arch)) not in served:
                served[key] = engine.serves(replace(cell, chip=chip))
            if served[key]:
                chips.setdefault(chip.arch, chip)
        return list(chips.values())

    seeds = []
    for cell in _first_cells(engine, project, selection, progress):
        for case, script in _scripts_of(engine, cell, progress):
            if (framework := _framework_of(case)) and (chips := chips_for(replace(cell, case=case), framework)):
                assert framework.variations
                own = [chip for chip in chips if chip in case.hardware] or chips[:1] * bool(asked)
                text = standalone(decode_source(script.read_bytes()), case.program.args, case.program.env)
                # Code that uses one vendor's operations is a mistake for any other chip.
                chips = own if own and _NAMES_A_VENDOR.search(text) else chips
                seeds.append(Seed(case, cell.toolchain, text, framework.variations, own, chips))
    return seeds


def _framework_of(case: Case) -> Framework | None:
    return next((each for each in FRAMEWORKS if each.variations and each.name in case.program.imports.names), None)


def _first_cells(engine: Engine, project: Project, selection: Selection, progress: Progress) -> list[Cell]:
    """Return one cell with no device for each case and toolchain. Its chip need not be one that was asked for."""
    files = list(filter(is_script, selection.cases))
    names = [name for name in selection.cases if name not in files]
    whole = Selection(names, selection.toolchains or [DEFAULT])
    cells = plan(project, whole) if names or not files else []
    for file in files:
        survey = survey_of(engine, project, file, selection, progress)
        case = replace(survey.case, id=Path(file).stem)
        case = replace(case, stage=Stage.COMPILE) if case.stage is Stage.RUN else case
        cells += [cell_of(case, toolchain, case.hardware[0]) for toolchain in survey.choice.toolchains]
    firsts: dict[tuple[str, str], Cell] = {}
    for cell in cells:
        if cell.virtual and (isinstance(cell.case.program, Suite) or _framework_of(cell.case)):
            firsts.setdefault((cell.case.name, cell.toolchain.name), cell)
    engine.prepare(firsts.values(), progress)
    # A suite's own cell stands for all its kernels.
    suites = {(cell.case.id, cell.toolchain.name) for cell in firsts.values() if cell.case.is_suite}
    return [
        each for each in firsts.values() if not each.case.is_kernel or (each.case.id, each.toolchain.name) not in suites
    ]


def _scripts_of(engine: Engine, cell: Cell, progress: Progress) -> Iterator[tuple[Case, Path]]:
    if not (first := engine.first_attempt(cell, progress)):
        return
    if isinstance(cell.case.program, PythonScript):
        yield cell.case, cell.case.program.script
    elif isinstance(cell.case.program, Suite):
        engine.kernels_of(cell, progress)
        folder = Path(tempfile.mkdtemp(dir=engine.recorder.starter.folder))
        for name, launches in engine.recorder.recording(first).kernels.items():
            exported = [each for each in launches if each.script and each.suffix == ".py"]
            for launch in sample(exported, 1) if cell.case.variant in (None, name) else ():
                (file := folder / launch.file_name).write_text(launch.text, encoding="utf-8")
                kernel = cell.case if cell.case.variant else cell.case.kernel(name)
                yield replace(kernel, program=PythonScript(file, env=cell.case.program.env)), file
