"""A SQLite index over the run files. It is only a cache: deleting it loses nothing."""

import contextlib
import functools
import json
import os
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pytest_gpuregress.errors import BadInput, Mistakes, bad, short_path
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.history.runfile import Run, read_runs
from pytest_gpuregress.judge.metric import Metric
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.spec.layout import runs_folder, state_folder

INDEX_NAME = "index-1.sqlite"  # a new schema takes a new name
PATIENCE_SECONDS = 600  # for another process that is indexing

_SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, name BLOB UNIQUE, stamp TEXT, fault TEXT);
CREATE TABLE IF NOT EXISTS runs (file REFERENCES files ON DELETE CASCADE, started, run, size);
CREATE TABLE IF NOT EXISTS results (
    file REFERENCES files ON DELETE CASCADE, cell, started, run,
    verdict, signature, case_hash, versions, model, is_flake, metrics
);
CREATE INDEX IF NOT EXISTS runs_by_file ON runs (file);
CREATE INDEX IF NOT EXISTS results_by_file ON results (file);
CREATE INDEX IF NOT EXISTS results_by_cell ON results (cell, started, run);
"""
_KEPT_OF_A_METRIC = (
    "samples",
    "unit",
    "better",
    "clock",
    "is_count",
    "floor",
    "slack",
    "pace",
    "disturbed",
    "threshold",
)


class Moment(NamedTuple):
    """What the index keeps of a result."""

    started: str
    run: str
    verdict: Verdict
    signature: str | None
    case_hash: str | None
    versions: str
    model: str | None
    is_flake: bool
    metrics: dict[str, Metric]


@dataclass(frozen=True)
class Index:
    _database: sqlite3.Connection
    _folder: Path

    def faults(self) -> list[str]:
        """Of the files that could be read only in part, or not at all."""
        return [fault for (fault,) in self._database.execute("SELECT fault FROM files WHERE fault != '' ORDER BY name")]

    def run_ids(self) -> list[str]:
        """The newest first."""
        return [
            run
            for (run,) in self._database.execute("SELECT run FROM runs GROUP BY run ORDER BY started DESC, run DESC")
        ]

    def run(self, run_id: str) -> Run:
        """From its fullest copy."""
        query = "SELECT name FROM runs JOIN files ON file = files.id WHERE run = ? ORDER BY size DESC"
        (name,) = self._database.execute(query, [run_id]).fetchone()
        runs = read_runs(self._folder / os.fsdecode(name), Mistakes())
        return max(
            (run for run in runs if _text(run.id) == run_id), key=lambda run: len(run.results), default=Run(run_id)
        )

    def cells(self) -> list[str]:
        return [cell for (cell,) in self._database.execute("SELECT DISTINCT cell FROM results")]

    def last_run_of(self, cell: str) -> tuple[str, str]:
        """When it started, and its id."""
        query = "SELECT started, run FROM results WHERE cell = ? ORDER BY started DESC, run DESC LIMIT 1"
        started, run = self._database.execute(query, [cell]).fetchone()
        return started, run

    def moments(self, cell: str) -> list[Moment]:
        """The oldest first. A run counts once, however many copies there are."""
        query = f"SELECT {', '.join(Moment._fields)} FROM results WHERE cell = ? GROUP BY started, run"
        rows = self._database.execute(f"{query} ORDER BY started, run", [cell])
        return [
            Moment._make([started, run, Verdict(verdict), *facts, dict(map(_metric, metrics.splitlines()))])
            for started, run, verdict, *facts, metrics in rows
        ]


@contextlib.contextmanager
def open_index(root: Path) -> Iterator[Index]:
    """Up to date. Only files that are new or have changed are read."""
    folder, file = runs_folder(root), state_folder(root) / INDEX_NAME
    try:
        with contextlib.closing(_updated(file, folder)) as database:
            yield Index(database, folder)
    except sqlite3.Error as error:
        raise bad(f"cannot use {short_path(file)}: {error}", "It is only a cache: delete it.") from None


def _updated(file: Path, folder: Path) -> sqlite3.Connection:
    for _ in range(2):
        try:
            return _update(str(file), folder)
        except sqlite3.OperationalError:  # no folder, no right to write, or no room
            break
        except sqlite3.DatabaseError:  # damaged
            with contextlib.suppress(OSError):
                file.unlink()
    return _update(":memory:", folder)


def _update(name: str, folder: Path) -> sqlite3.Connection:
    database = sqlite3.connect(name, timeout=PATIENCE_SECONDS, isolation_level=None)
    try:
        database.executescript(_SCHEMA)
        indexed, present = dict(database.execute("SELECT name, stamp FROM files")), dict(_stamps(folder))
        for file in sorted({file for file, _ in indexed.items() ^ present.items()}):
            with database:  # a file at a time, so that an interruption keeps those before it
                database.execute("BEGIN IMMEDIATE")
                _refresh(database, folder, file, present.get(file))
    except BaseException:
        database.close()
        raise
    return database


def _stamps(folder: Path) -> Iterator[tuple[bytes, str]]:
    top = os.fsencode(folder)
    for parent, _, names in os.walk(top):
        for path in (os.path.join(parent, name) for name in names if name.endswith(b".jsonl")):
            with contextlib.suppress(OSError):
                status = os.stat(path)
                yield path[len(top) + 1 :], f"{status.st_size} {status.st_mtime_ns} {status.st_mode}"


def _refresh(database: sqlite3.Connection, folder: Path, name: bytes, stamp: str | None) -> None:
    if database.execute("SELECT 1 FROM files WHERE name = ? AND stamp = ?", [name, stamp]).fetchone():
        return  # another process got here first
    database.execute("DELETE FROM files WHERE name = ?", [name])
    if stamp is None:
        return
    mistakes = Mistakes()
    runs = read_runs(folder / os.fsdecode(name), mistakes)
    fault = _text(str(BadInput(*mistakes[:1])).partition("\n")[0])
    file = database.execute("INSERT INTO files VALUES (NULL, ?, ?, ?)", [name, stamp, fault]).lastrowid
    for run in runs:
        when = _text(run.started), _text(run.id)
        database.execute("INSERT INTO runs VALUES (?, ?, ?, ?)", [file, *when, len(run.results)])
        tried = (result for result in run.results.values() if result.verdict is not Verdict.SKIPPED)
        rows = ((file, _text(result.cell), *when, *_facts(result)) for result in tried)
        database.executemany("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _facts(result: Result) -> list[object]:
    versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    signature = result.reason.partition("\n")[0] if result.verdict is Verdict.BROKEN else result.signature
    texts = (result.verdict.value, signature, result.case_hash, versions, result.model)
    came_late = result.verdict is Verdict.KNOWN and result.attempts > 1 and "(flaky)" in (result.expected or "")
    metrics = "\n".join(
        json.dumps([name, *(getattr(metric, field) for field in _KEPT_OF_A_METRIC)], separators=(",", ":"))
        for name, metric in result.metrics.items()
    )
    return [*(text and _text(text) for text in texts), result.verdict is Verdict.FLAKY or came_late, metrics]


def _text(value: object) -> str:
    """SQLite refuses half a surrogate pair, which JSON allows."""
    return str(value).encode(errors="replace").decode()


@functools.lru_cache(maxsize=1024)  # a count reads the same in run after run
def _metric(line: str) -> tuple[str, Metric]:
    name, samples, *facts = json.loads(line)
    return name, Metric(tuple(samples), **dict(zip(_KEPT_OF_A_METRIC[1:], facts, strict=True)))
