"""`gpuregress baseline accept`, the only writer of baselines."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_gpuregress import locks
from pytest_gpuregress.cli.shared import (
    Cases,
    Corpus,
    Hardware,
    Jobs,
    MatrixFile,
    OnDevice,
    Tags,
    Toolchains,
    counted,
    find_sources,
    progress,
    say,
)
from pytest_gpuregress.engine.capacity import jobs_from
from pytest_gpuregress.engine.sampling import is_full, sample_cells
from pytest_gpuregress.engine.settings import Settings
from pytest_gpuregress.errors import short_path
from pytest_gpuregress.execute.imports import scan_imports
from pytest_gpuregress.history.baseline_file import baseline_file, read_entries, write_entries
from pytest_gpuregress.history.baselines import Baselines, entry_for, with_entry
from pytest_gpuregress.history.lookup import kept_runs
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.history.run import merged
from pytest_gpuregress.judge.change import quantity, smallest_visible
from pytest_gpuregress.judge.metric import Metric
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.plan import Cell, Selection, plan
from pytest_gpuregress.report.evidence import headline
from pytest_gpuregress.report.table import Table
from pytest_gpuregress.spec.case import Case
from pytest_gpuregress.spec.layout import baselines_folder, state_folder
from pytest_gpuregress.spec.matrix import DEFAULT
from pytest_gpuregress.spec.project import Project, load_project
from pytest_gpuregress.spec.toolchain import CURRENT


def accept(
    cases: Cases = None,
    corpus: Corpus = None,
    matrix: MatrixFile = None,
    toolchain: Toolchains = None,
    hardware: Hardware = None,
    tag: Tags = None,
    jobs: Jobs = None,
    on_device: OnDevice = False,
) -> int:
    """Measure the metrics that gate, and write them as baselines. By default, for the last run's cells."""
    project = load_project(find_sources(corpus, matrix))
    root = project.sources.root
    selection = Selection(cases or (), toolchain or (DEFAULT,), hardware or (), tag or (), on_device)
    cells = [] if toolchain else _of_last_run(project, selection)
    if cases or tag or not cells:  # what is named is taken, even if the last run left it out
        taken = {cell.case.name for cell in cells}
        wider = replace(selection, toolchains=[*selection.toolchains, *{cell.toolchain.name for cell in cells}])
        cells += [cell for cell in plan(project, wider) if cell.case.name not in taken and _may_gate(cell.case)]
    old = Baselines.load(root, {cell.case.id for cell in cells})
    settings = Settings(project.sources, selection, jobs_from(jobs))
    results = sample_cells(project, settings, cells, progress) if cells else []

    table, refusals = Table("cell", "metric", "baseline", "was", ""), []
    for cell, result in zip(cells, results, strict=True):
        metrics = dict(_gated(result)) if result.verdict is Verdict.OK else {}
        if result.verdict not in (Verdict.OK, Verdict.KNOWN, Verdict.SKIPPED):
            refusals.append(f"not accepted: {cell.id} is {headline(result)}")
        for name, metric in metrics.items():
            if is_full(metric):
                _write(root, cell.case, result, name, metric)
                was = old.of(cell.case, result).get(name)
                table.add(cell.id, name, *_described(metric, was.metric if was else None))
            else:
                refusals.append(f"not accepted: {cell.id} {name}: {metric.disturbed or 'too few attempts recorded it'}")
    if table.rows:
        say(table, f"Wrote {counted(len(table.rows), 'baseline')} in {short_path(baselines_folder(root))}.")
    if refusals:
        say(*refusals)
        return pytest.ExitCode.TESTS_FAILED
    if not table.rows:
        reasons = dict.fromkeys(f"  {headline(result)}" for result in results if result.verdict is not Verdict.OK)
        say("Nothing to accept: no chosen cell is ok and has a metric that gates.", *reasons)
        return pytest.ExitCode.NO_TESTS_COLLECTED
    return pytest.ExitCode.OK


def _may_gate(case: Case) -> bool:
    script = case.program.python_script
    return bool(case.metrics or (script and scan_imports(script).records_metrics))


def _gated(result: Result) -> Iterator[tuple[str, Metric]]:
    return ((name, metric) for name, metric in result.metrics.items() if metric.threshold is not None)


def _of_last_run(project: Project, selection: Selection) -> list[Cell]:
    """Those of its cells that are chosen, and have a metric that gates."""
    with kept_runs(project.sources.root, progress) as index:
        runs = [merged(index.parts(run_id)) for run_id in index.run_ids()[:1]]
    ran = {(cell, each.virtual) for run in runs for cell, each in run.results.items() if any(_gated(each))}
    anywhere = replace(selection, toolchains=(CURRENT.name, *project.matrix.toolchains))
    ways = (replace(anywhere, on_device=on_device) for on_device in {selection.on_device, True})
    return list(
        {cell.id: cell for way in ways for cell in plan(project, way) if (cell.id, cell.virtual) in ran}.values()
    )


def _write(root: Path, case: Case, result: Result, name: str, metric: Metric) -> None:
    file = baseline_file(root, case.id)
    with locks.hold(state_folder(root) / "baselines.lock", exclusive=True, cancel=threading.Event()):
        write_entries(file, with_entry(read_entries(file), entry_for(case, result, name, metric), result))


def _described(metric: Metric, was: Metric | None) -> tuple[str, str, str]:
    earlier = quantity(was.value, was.unit) if was else "-"
    smallest = smallest_visible(metric)
    is_noisy = metric.threshold is not None and smallest > metric.threshold
    remark = f"too noisy for its threshold: it can see a change of {smallest:.1%}" if is_noisy else ""
    return quantity(metric.value, metric.unit), earlier, remark
