"""Starts the processes of a suite: those that run its tests, and those that compile one launch on its own."""

import json
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pytest_gpuregress.config.case import Stage
from pytest_gpuregress.execute.attempt import Attempt
from pytest_gpuregress.execute.journal import Events, read_journal
from pytest_gpuregress.execute.observation import Observation
from pytest_gpuregress.guest.wire import BOOT, SUITE_ORDER
from pytest_gpuregress.plan import Cell
from pytest_gpuregress.programs.script import script_at
from pytest_gpuregress.programs.source_file import program_at
from pytest_gpuregress.programs.suite import Suite

_MAIN = Path(BOOT).parent / "suite" / "main.py"
_NO_LIMIT = 10**6  # The guest then holds each test to the limit, and the whole process has none.


@dataclass(frozen=True)
class Order:
    """This tells one process which tests to run, and which launches to compile as they come."""

    share: tuple[int, int] = (0, 1)  # It takes this part of so many.
    after: int = -1  # An earlier process of this share got to the test at this position.
    done: Sequence[str] = ()  # These files ended such a process as they were imported.
    only: Sequence[str] | None = None  # It runs these tests in place of a share.
    kernel: str = ""
    launches: Sequence[str] = ()
    recorded: Sequence[str] = ()  # These are all the launches of the recording.
    variables: Sequence[Sequence[str]] = ()  # Earlier tests, which do not run this time, may have set these.
    varies_values: bool = False  # The stand-ins make up other values than they did for the recording.


@dataclass(frozen=True)
class Starter:
    root: Path  # Tests run in this folder.
    folder: Path  # This lasts as long as the run.
    observe: Callable[[Attempt], Observation]

    def run_tests(self, attempt: Attempt, order: Order) -> tuple[Observation, Events]:
        """Return how the process went, and the notes that it made of tests and launches."""
        case, suite = attempt.cell.case, attempt.program
        assert isinstance(suite, Suite)
        paths = [os.path.relpath(test, self.root) for test in suite.tests]
        is_for_a_kernel = bool(order.kernel)
        if is_for_a_kernel:
            paths = list(dict.fromkeys(test.partition("::")[0] for test in order.only or ()))
        else:
            attempt = replace(attempt, cell=replace(attempt.cell, case=replace(case, timeout=_NO_LIMIT)), timed=False)
        folder = tempfile.mkdtemp(dir=self.folder_of(attempt.cell))
        file, notes = Path(folder, "order"), Path(folder, "notes")
        facts = {"root": str(self.root), "paths": paths, "args": suite.args, "notes": str(notes)}
        limits = {"records": case.stage is not Stage.RUN, "timeout": None if is_for_a_kernel else case.timeout}
        file.write_text(json.dumps(asdict(order) | facts | limits))
        program = script_at(_MAIN, env={**suite.env, SUITE_ORDER: str(file)})
        return self.observe(replace(attempt, program=program, fresh=True)), read_journal(notes)

    def tests_begun(self, cell: Cell) -> int:
        return sum(notes.read_bytes().count(b'["began"') for notes in self.folder_of(cell).glob("*/notes"))

    def folder_of(self, cell: Cell) -> Path:
        """Return the folder that a suite's cell shares with those of its kernels."""
        folder = self.folder / "suites" / cell.case.id / cell.toolchain.name / cell.chip.name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def run_script(self, attempt: Attempt, name: str, text: str) -> Observation:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            file = Path(folder, name)
            file.write_text(text, encoding="utf-8")
            return self.observe(replace(attempt, program=program_at(file, env=attempt.program.env)))
