"""Runs cells in turn, round after round, until their metrics have a full set of samples.

Taking turns puts a drift of the machine into every cell's samples alike.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from pytest_gpuregress.engine.engine import Engine
from pytest_gpuregress.engine.settings import Settings
from pytest_gpuregress.execute.scratch import remove_scratch
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.history.runfile import RunWriter
from pytest_gpuregress.judge.change import FULL_SET
from pytest_gpuregress.judge.metric import Metric, pooled
from pytest_gpuregress.judge.performance import MAX_RETAKES
from pytest_gpuregress.plan import Cell
from pytest_gpuregress.spec.project import Project
from pytest_gpuregress.toolchains.install import Progress

EXACT_SET = 2  # a count that two processes agree on is taken as exact


def sample_cells(project: Project, settings: Settings, cells: Sequence[Cell], progress: Progress) -> list[Result]:
    """Kept as a run, like any other."""
    writer = RunWriter(project.sources.root, [cell.id for cell in cells])
    with _engine(project, settings) as engine:
        engine.prepare(cells, progress)
        progress(f"Running {len(cells)} {'cell' if len(cells) == 1 else 'cells'}.")
        futures = [engine.submit(cell, lambda result: None) for cell in cells]
        results = {}
        for cell, future in zip(cells, futures, strict=True):
            results[cell.id] = future.result()
            if not _wants_more(results[cell.id]):
                writer.add(results[cell.id])
        for number in range(2, FULL_SET + MAX_RETAKES + 1):
            if wanting := [cell for cell in cells if _wants_more(results[cell.id])]:
                progress(f"Round {number}: {len(wanting)} more {'sample' if len(wanting) == 1 else 'samples'}.")
            for cell in wanting if number % 2 else reversed(wanting):  # neither of two is always the first
                result = results[cell.id] = _joined(results[cell.id], engine.submit(cell, lambda result: None).result())
                if not _wants_more(result) or number == FULL_SET + MAX_RETAKES:
                    writer.add(result)
    writer.end()
    return list(results.values())


def is_full(metric: Metric) -> bool:
    return not metric.disturbed and len(metric.samples) >= (
        EXACT_SET if metric.is_count and metric.is_exact else FULL_SET
    )


def _wants_more(result: Result) -> bool:
    gated = (metric for metric in result.metrics.values() if metric.threshold is not None)
    return result.is_steady and not all(map(is_full, gated))


def _joined(earlier: Result, later: Result) -> Result:
    if not later.is_steady:
        return later
    metrics = {
        name: pooled([each, later.metrics[name]]) if name in later.metrics else each
        for name, each in earlier.metrics.items()
    }
    seconds = round(earlier.seconds + later.seconds, 4)
    return replace(later, metrics=metrics, attempts=earlier.attempts + later.attempts, seconds=seconds)


@contextmanager
def _engine(project: Project, settings: Settings) -> Iterator[Engine]:
    with ExitStack() as cleanup:
        folder = Path(tempfile.mkdtemp(prefix="gpuregress-"))
        cleanup.callback(remove_scratch, folder)
        engine = Engine(project, settings, folder, baselines=None)
        cleanup.callback(engine.stop)
        yield engine
