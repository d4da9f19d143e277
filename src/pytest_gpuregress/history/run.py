"""A run, which several machines may each have done a part of."""

import re
import secrets
import socket
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from pathlib import Path

from pytest_gpuregress.git import ask_git
from pytest_gpuregress.history.result import Missing, Result
from pytest_gpuregress.judge.verdict import Verdict


@dataclass(frozen=True)
class Run:
    id: str
    started: str = ""
    commit: str = ""
    host: str = ""
    cells: Sequence[str] = ()  # as planned
    job: str = ""  # which part this is; the parts of a run share its id
    promised: Sequence[str] = ()  # the chips that its runner is said to have
    shards: Sequence[Sequence[str]] = ()  # under --shard, the cells of every part
    results: dict[str, Result] = field(default_factory=dict)

    @classmethod
    def begin(cls, root: Path, cells: Sequence[str] = ()) -> "Run":
        now = datetime.now(timezone.utc)
        run_id = f"{now:%Y%m%dT%H%M%S.%f}Z-{secrets.token_hex(3)}"
        return cls(
            run_id, now.isoformat(timespec="seconds"), ask_git(root, "rev-parse", "HEAD"), socket.gethostname(), cells
        )

    def file_name(self, tag: str = "") -> str:
        return re.sub(r"[^\w.+-]", "_", "-".join(filter(None, (self.id, self.job, tag))))[-200:] + ".jsonl"


def merged(runs: Iterable[Run]) -> Run:
    """Every planned cell. The last run that tried a cell, or was to, speaks for it."""
    ordered = sorted(runs, key=lambda run: (run.started, run.id, run.job))
    results: dict[str, Result] = {}
    spoken_by: dict[str, Run] = {}
    for run in ordered:
        for cell in dict.fromkeys([*run.cells, *run.results]):
            if _replaces(results.get(cell), run.results.get(cell), is_same_run=spoken_by.get(cell, run).id == run.id):
                results[cell], spoken_by[cell] = run.results.get(cell) or _missing(cell, run.job), run
    for run in ordered:
        for number, cells in enumerate(run.shards, start=1):
            results |= {
                cell: _missing(cell, shard_name(number)) for cell in cells if not _stands_in(spoken_by.get(cell), run)
            }
    hosts = ", ".join(sorted({run.host for run in ordered if run.results and run.host}))
    return replace(ordered[-1], host=hosts, cells=list(results), job="", promised=(), shards=(), results=results)


def shard_name(number: int) -> str:
    return f"shard-{number}"


def _stands_in(other: Run | None, shard: Run) -> bool:
    """Whether it can speak for a cell of another shard: as that shard, on another machine, or as a later run."""
    return bool(
        other
        and ((other.shards and other.commit == shard.commit) or (other.started, other.id) > (shard.started, shard.id))
    )


def _replaces(old: Result | None, new: Result | None, *, is_same_run: bool) -> bool:
    if not old:
        return True
    if not new:
        return not is_same_run
    return (
        new.verdict is not Verdict.SKIPPED
        or old.verdict is Verdict.SKIPPED
        or (is_same_run and isinstance(old, Missing))
    )


def _missing(cell: str, job: str) -> Result:
    return Missing.of_id(
        cell, f"no result: {f'the job {job} died, or never started' if job else 'the run ended first'}"
    )
