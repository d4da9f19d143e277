"""One attempt at a cell: what is to be started, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_gpuregress.execute import variables
from pytest_gpuregress.execute.imports import scan_imports
from pytest_gpuregress.execute.servers import Recipe
from pytest_gpuregress.execute.watch import Limits
from pytest_gpuregress.hardware.attached import Device
from pytest_gpuregress.plan import Cell
from pytest_gpuregress.spec.case import Program
from pytest_gpuregress.toolchains.environment import BOOT, Environment

PATIENCE = 3  # times the time limit, for an attempt that runs alone


@dataclass(frozen=True)
class Attempt:
    cell: Cell
    program: Program
    environment: Environment
    devices: Sequence[Device] = ()
    fresh: bool = False
    alone: bool = False
    timed: bool = False  # alone too, but with no more time
    keep_in: Path | None = None  # where its scratch folder is to stay

    @property
    def limits(self) -> Limits:
        return Limits(self.cell.case.timeout * (PATIENCE if self.alone else 1), self.cell.case.memory)

    @property
    def start_variables(self) -> dict[str, str]:
        ours = variables.start_variables(self.cell, self.devices, dict(self.environment.variables))
        return variables.without_crash_reports(ours | dict(self.program.env))


def fork_recipe(attempt: Attempt) -> Recipe | None:
    script = attempt.program.python_script
    if attempt.fresh or not script or not (imports := scan_imports(script)).can_fork:
        return None
    start = tuple(sorted(attempt.start_variables.items()))
    return Recipe(attempt.environment.python, start, imports.heavy, attempt.cell.virtual)


def launch_of(attempt: Attempt, scratch: Path, *, fresh: bool) -> dict[str, Any]:
    cell, program = attempt.cell, attempt.program
    own = variables.chip_variables(cell) | variables.folder_variables(scratch)
    own |= {name: value for name, value in program.env.items() if name in own}
    return {
        "argv": _command_line(attempt, scratch / "launch") if fresh else None,
        "env": attempt.start_variables | own if fresh else own,
        "cwd": f"{scratch}/work",
        "journal": f"{scratch}/journal",
        "script": str(program.script),
        "args": program.args,
        "emits": cell.case.emits,
        "target": {**vars(cell.chip), "stage": cell.case.stage.value} if cell.virtual else None,
    }


def _command_line(attempt: Attempt, launch: Path) -> list[str]:
    program = attempt.program
    if not program.script:
        return [*program.command, *program.args]
    if program.python_script:
        return [str(attempt.environment.python), str(BOOT), "run", str(launch)]
    interpreter = ["julia", "--startup-file=no"] if program.script.suffix == ".jl" else ["bash"]
    return [*interpreter, str(program.script), *program.args]
