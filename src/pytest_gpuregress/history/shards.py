"""Splits cells into shards that take about as long as each other."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from itertools import chain
from pathlib import Path
from statistics import median

from pytest_gpuregress.errors import bad
from pytest_gpuregress.history.index import open_index
from pytest_gpuregress.history.run import Run, shard_name

MAX_SHARDS = 256  # as many jobs as a GitHub matrix takes
JOINS_FOR = timedelta(hours=6)
OVERHEAD_SECONDS = 0.01


def split(cells: Sequence[str], count: int, seconds: Mapping[str, float]) -> list[list[str]]:
    """In order, so that a shard builds few toolchains. A cell that never ran counts as a typical one."""
    known = [seconds[cell] for cell in cells if cell in seconds]
    typical = median(known) if known else 1
    costs = [seconds.get(cell, typical) + OVERHEAD_SECONDS for cell in cells]
    shards: list[list[str]] = [[]]
    left, load = sum(costs), 0.0
    for cell, cost in zip(cells, costs, strict=True):
        # The share is of what is left, so that one long cell does not starve the shards after it.
        if load and len(shards) < count and load + cost / 2 > left / (count - len(shards) + 1):
            shards.append([])
            left, load = left - load, 0
        shards[-1].append(cell)
        load += cost
    return shards + [[] for _ in range(count - len(shards))]


def shard_of(root: Path, cells: Sequence[str], asked: str) -> Run:
    """For "K/N". It joins the last run here if that lacks this shard, whose results would else shift the split."""
    numbers = re.fullmatch(r"\s*([0-9]{1,3})\s*/\s*([0-9]{1,3})\s*", asked)
    number, count = map(int, numbers.groups()) if numbers else (0, 0)
    if not 1 <= number <= count <= MAX_SHARDS:
        raise bad(f'"{asked}" is not a shard', f"Write it like 2/3. They count from 1, up to {MAX_SHARDS}.")
    with open_index(root) as index:
        parts = [part for run_id in index.run_ids()[:1] for part in index.parts(run_id)]
        is_alike = parts and len(parts[0].shards) == count and [*chain(*parts[0].shards)] == list(cells)
        run = Run.begin(root)
        is_recent = (
            is_alike
            and parts[0].commit == run.commit
            and parts[0].started > (datetime.now(timezone.utc) - JOINS_FOR).isoformat()
        )
        if is_recent and all(part.job != shard_name(number) for part in parts):
            run = replace(parts[0], results={})
        else:
            run = replace(run, shards=split(cells, count, index.durations(cells)))
    return replace(run, cells=run.shards[number - 1], job=shard_name(number))
