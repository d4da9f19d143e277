"""Run files: JSON Lines, written a line at a time, so that a killed run keeps what it had."""

import contextlib
import json
import secrets
import socket
import subprocess
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from pytest_gpuregress.errors import Place, bad, short_path
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.spec.layout import state_folder

FORMAT = 1


class RunWriter:
    """Raises BadInput if a file cannot be written."""

    def __init__(self, root: Path, cells: Sequence[str], copy: Path | None = None) -> None:
        started = datetime.now(timezone.utc)
        self.id = f"{started:%Y%m%dT%H%M%S.%f}Z-{secrets.token_hex(3)}"
        self.path = _runs_folder(root) / f"{self.id}.jsonl"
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
    """By cell. A last line that was cut short is passed over."""
    records = list(_records(path))
    if not records or records[0][1].get("type") != "run":
        raise bad("this is not a run file", "Give a file that --results wrote.", Place(path))
    results = {}
    for place, record in records:
        if record.get("type") == "run" and record.get("format") != FORMAT:
            raise bad(f"unknown format {record.get('format')}", "Upgrade pytest-gpuregress to read it.", place)
        if record.get("type") == "result":
            try:
                result = Result.from_record(record)
            except (KeyError, ValueError):
                raise bad("this result has no cell, or no verdict that this release knows", place=place) from None
            results[result.cell] = result
    return results


def runs_newest_first(root: Path) -> list[Path]:
    return sorted(_runs_folder(root).glob("*.jsonl"), reverse=True)


def _records(path: Path) -> Iterator[tuple[Place, dict[str, Any]]]:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise bad(f"cannot read {short_path(path)}: {error.strerror}") from None
    lines = data.decode(json.detect_encoding(data), errors="replace").rstrip().split("\n")
    for number, line in enumerate(lines, start=1):
        record = None
        with contextlib.suppress(ValueError, RecursionError):
            record = json.loads(line)
        if isinstance(record, dict):
            yield Place(path, number), record
        elif line.strip() and number < len(lines):
            raise bad("this line is not a JSON object", "Give a file that --results wrote.", Place(path, number))


def _runs_folder(root: Path) -> Path:
    return state_folder(root) / "runs"


def _commit(root: Path) -> str | None:
    with contextlib.suppress(OSError):
        git = subprocess.run(["git", "rev-parse", "HEAD"], cwd=root, capture_output=True, text=True)
        return git.stdout.strip() if git.returncode == 0 else None
    return None
