"""Which runner gets which cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_gpuregress.errors import bad
from pytest_gpuregress.history.index import open_index
from pytest_gpuregress.history.run import Run
from pytest_gpuregress.history.runfile import PLAN_SUFFIX, RunWriter
from pytest_gpuregress.history.shards import MAX_SHARDS, split
from pytest_gpuregress.plan import Cell, Selection, plan
from pytest_gpuregress.spec.project import Project
from pytest_gpuregress.spec.runners import Runner


@dataclass(frozen=True)
class Job:
    name: str
    runner: Runner
    cells: Sequence[Cell]

    def plan_file(self, folder: Path) -> Path:
        return folder / f"{self.name}{PLAN_SUFFIX}"


def plan_jobs(project: Project, selection: Selection, runners: Sequence[Runner]) -> list[Job]:
    """A selection with no toolchains leaves them to each runner."""
    wanted = {
        runner.name: {
            cell.id: cell
            for cell in plan(project, replace(selection, toolchains=selection.toolchains or runner.toolchains))
        }
        for runner in runners
    }
    shares: dict[str, dict[str, Cell]] = {runner.name: {} for runner in runners}
    for cell in {cell.id: cell for cells in wanted.values() for cell in cells.values()}.values():
        if taker := _taker(cell, [each for each in runners if cell.id in wanted[each.name]], runners):
            shares[taker.name][cell.id] = cell
    jobs = []
    with open_index(project.sources.root) as index:
        for runner in runners:
            cells = shares[runner.name]
            shards = split(list(cells), min(runner.shards, MAX_SHARDS), index.durations(cells))
            for number, shard in enumerate(filter(None, shards), start=1):
                jobs.append(Job(f"{runner.name}-{number}", runner, [cells[cell] for cell in shard]))
    if len(jobs) > MAX_SHARDS:
        raise bad(f"the runners make {len(jobs)} jobs, and the limit is {MAX_SHARDS}", "Give them fewer shards.")
    return jobs


def write_plans(jobs: Sequence[Job], run: Run, folder: Path) -> None:
    """Each is a run file with no result yet, so a job that never starts still has its cells on record."""
    for job in jobs:
        promised = [chip.name for chip in job.runner.hardware]
        RunWriter(
            replace(run, job=job.name, cells=[cell.id for cell in job.cells], promised=promised),
            [job.plan_file(folder)],
        )


def _taker(cell: Cell, willing: Sequence[Runner], runners: Sequence[Runner]) -> Runner | None:
    """A cell that no runner with its chip takes goes with those that need none, and is skipped there."""
    owners = [runner for runner in willing if cell.needs_device and cell.chip in runner.hardware]
    cheap = [runner for runner in willing if not runner.hardware or all(each.hardware for each in runners)]
    return next(iter(owners or cheap), None)
