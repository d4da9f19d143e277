"""Run files: JSON Lines, written a line at a time, so that a killed run keeps what it had."""

import contextlib
import json
import secrets
import socket
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from pytest_gpuregress.errors import BadInput, Mistake, Mistakes, Place, bad, short_path
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.spec.layout import runs_folder, state_folder

FORMAT = 1

_HEADER_START = '{"type": "run", "format"'
_ADVICE = "Give a file that --results wrote."


@dataclass(frozen=True)
class Run:
    id: str
    started: str = ""
    commit: str = ""
    host: str = ""
    cells: Sequence[str] = ()  # as planned
    results: dict[str, Result] = field(default_factory=dict)

    def with_missing(self) -> list[Result]:
        """Every planned cell. One that has no result is broken."""
        reason = f"it has no result: the run on {self.host or 'its machine'} ended first"
        cells = dict.fromkeys([*self.cells, *self.results])
        return [self.results.get(cell) or Result.missing(cell, reason) for cell in cells]


class RunWriter:
    """Raises BadInput if a file cannot be written."""

    def __init__(self, root: Path, cells: Sequence[str], copy: Path | None = None) -> None:
        started = datetime.now(timezone.utc)
        self.id = f"{started:%Y%m%dT%H%M%S.%f}Z-{secrets.token_hex(3)}"
        self.path = runs_folder(root) / f"{self.id}.jsonl"
        self._paths = [copy, self.path] if copy else [self.path]
        header = {
            "type": "run",
            "format": FORMAT,
            "id": self.id,
            "started": started.isoformat(timespec="seconds"),
            "commit": _commit(root),
            "host": socket.gethostname(),
            "cells": list(cells),
        }
        self._write(json.dumps(header), "w")
        (state_folder(root) / ".gitignore").write_text("*\n")

    def add(self, result: Result) -> None:
        self._write(result.to_line(), "a")

    def end(self) -> None:
        self._write(json.dumps({"type": "end"}), "a")

    def _write(self, line: str, mode: str) -> None:
        for path in self._paths:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open(mode, encoding="ascii") as file:
                    file.write(f"{line}\n")
            except OSError as error:
                raise bad(f"cannot write results to {short_path(path)}: {error.strerror}") from None


def read_results(path: Path) -> dict[str, Result]:
    """By cell."""
    return {cell: result for run in whole_runs(path) for cell, result in run.results.items()}


def whole_runs(path: Path) -> list[Run]:
    """For a file that the user named, so that any fault in it is an error."""
    mistakes = Mistakes()
    runs = read_runs(path, mistakes)
    if mistakes:
        raise BadInput(mistakes[0])
    if not runs:
        raise bad("this is not a run file", _ADVICE, Place(path))
    return runs


def read_runs(path: Path, mistakes: Mistakes) -> list[Run]:
    """All that is sound: one run, or several if files were joined. A last line that was cut short is passed over."""
    runs: list[Run] = []
    with mistakes.collect():
        for place, record in _records(path, mistakes):
            if record.get("type") == "run":
                runs.append(_run(record, place))
            elif not runs:
                raise bad("this is not a run file", _ADVICE, Place(path))
            elif record.get("type") == "result":
                try:
                    result = Result.from_record(record)
                    runs[-1].results[result.cell] = result
                except ValueError as error:
                    mistakes.append(Mistake(f"this release cannot read this result's {error}", place=place))
    return runs


def _run(header: dict[str, Any], place: Place) -> Run:
    if header.get("format") != FORMAT:
        raise bad(f"unknown format {header.get('format')}", "Upgrade pytest-gpuregress to read it.", place)
    cells = header.get("cells")
    started, commit, host = (str(header.get(name) or "") for name in ("started", "commit", "host"))
    planned = list(map(str, cells)) if isinstance(cells, list) else []
    return Run(str(header.get("id") or place.file.stem), started, commit, host, planned)


def _records(path: Path, mistakes: Mistakes) -> Iterator[tuple[Place, dict[str, Any]]]:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise bad(f"cannot read {short_path(path)}: {error.strerror}") from None
    lines = data.decode(json.detect_encoding(data), errors="replace").rstrip().split("\n")
    for number, line in enumerate(lines, start=1):
        record = None
        # Joining files puts a header straight after a line that was cut short.
        start = max(0, line.rfind(_HEADER_START))
        with contextlib.suppress(ValueError, RecursionError):
            record = json.loads(line[start:])
        if isinstance(record, dict):
            yield Place(path, number), record
        elif line.strip() and number < len(lines):
            mistakes.append(Mistake("this line is not a JSON object", _ADVICE, Place(path, number)))


def _commit(root: Path) -> str | None:
    with contextlib.suppress(OSError):
        git = subprocess.run(["git", "rev-parse", "HEAD"], cwd=root, capture_output=True, text=True)
        return git.stdout.strip() if git.returncode == 0 else None
    return None
