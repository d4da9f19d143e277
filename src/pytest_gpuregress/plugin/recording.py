"""Writes the run file, prints the summary and sets the exit status. Never in an xdist worker."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from pytest_gpuregress.errors import BadInput, short_path
from pytest_gpuregress.history.gate import Gate
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.history.run import Run
from pytest_gpuregress.history.runfile import RunWriter
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.plan import Cell
from pytest_gpuregress.plugin.outline import Outline
from pytest_gpuregress.report.news import is_quiet
from pytest_gpuregress.report.terminal import render, summary


class Recording:
    def __init__(self, cells: Sequence[Cell], gate: Gate, root: Path, copy: Path | None, part: Run | None) -> None:
        self._gate, self._root, self._copy, self._part = gate, root, copy, part
        self._plan = [cell.id for cell in cells]
        self._selected: set[str] = set()
        self.outline = Outline(self._plan, gate)
        self._writer: RunWriter | None = None
        self._lock = threading.Lock()
        self._other_tests_ran = False

    def begin(self, cells: Sequence[Cell]) -> None:
        self._selected = {cell.id for cell in cells}
        with ending_the_run():
            ids = [cell.id for cell in cells]
            # A shard that -k or -m has narrowed is a run of its own, or the cells left out would count as missing.
            is_narrowed = self._part and self._part.shards and len(ids) < len(self._plan)
            run = self._part if self._part and not is_narrowed else Run.begin(self._root, ids)
            self._writer = RunWriter.kept(self._root, run, self._copy)

    def add(self, result: Result) -> Result:
        """Called as each cell ends, from any thread, so that Ctrl-C loses none that had. Returns what pytest needs."""
        assert self._writer
        with self._lock, ending_the_run():
            self._writer.add(result)
            self.outline.add(result)
        return _without_evidence(result) if is_quiet(result, self._gate) else result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if line := getattr(report, "gpuregress_result", None):
            self.add(Result.from_record(json.loads(line)))
        self._other_tests_ran |= report.nodeid.partition("::")[2] not in self._selected

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        # A part may well have nothing to do: it is the whole run that must have.
        if self._part and not self._plan and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            self.begin([])
            session.exitstatus = pytest.ExitCode.OK
        if not self._writer or session.exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            return
        with ending_the_run():
            self._writer.end()
        any_ran = self._other_tests_ran or any(r.verdict is not Verdict.SKIPPED for r in self.outline.values())
        if session.exitstatus == pytest.ExitCode.OK and not any_ran and not self._part:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._writer:
            results = list(self.outline.values())
            parts = summary(results, len(self._selected) - len(results), self._gate)
            terminalreporter.write_sep("=", "gpuregress")
            terminalreporter.write_line(render(parts, colour=terminalreporter.hasmarkup))
            terminalreporter.write_line(f"Results: {short_path(self._writer.path)}")
        elif not self._plan:
            terminalreporter.write_line("gpuregress: no chosen case has a cell in the chosen toolchains and hardware.")


def _without_evidence(result: Result) -> Result:
    """Any number of these may wait for their turn behind one slow cell."""
    return replace(result, log="", kernels=(), command="", expected=None, case_hash=None, inputs_hash=None)


@contextmanager
def ending_the_run() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
