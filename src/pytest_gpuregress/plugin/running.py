"""Runs cells ahead of pytest, which then asks for their results in its own order."""

import tempfile
from collections.abc import Generator, Sequence
from concurrent.futures import Future
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from pytest_gpuregress.engine.engine import Engine
from pytest_gpuregress.engine.settings import Settings
from pytest_gpuregress.execute.scratch import remove_scratch
from pytest_gpuregress.history.baselines import Baselines
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.plan import Cell
from pytest_gpuregress.plugin.item import CellItem
from pytest_gpuregress.plugin.recording import Recording
from pytest_gpuregress.spec.project import Project


class Running:
    def __init__(
        self,
        config: pytest.Config,
        project: Project,
        settings: Settings,
        baselines: Baselines,
        cells: Sequence[Cell],
        recording: Recording,
    ) -> None:
        self._config, self._project, self._settings, self._recording = config, project, settings, recording
        self._baselines = baselines
        self._planned = {cell.id: cell for cell in cells}
        self._selected: list[Cell] = []
        self._futures: dict[str, Future[Result]] = {}
        self._engine: Engine | None = None
        self._from_controller: dict[str, Any] = getattr(config, "workerinput", {})
        self.is_worker = bool(self._from_controller)

    def result_of(self, cell: Cell) -> Result:
        engine = self._started_engine()
        if self.is_worker:  # it is dealt cells one at a time, and must not run the others' cells
            engine.prepare([cell])
            return engine.submit(cell).result()
        if not self._futures:
            self._futures = {each.id: engine.submit(each, self._recording.add) for each in self._selected}
        return self._futures[cell.id].result()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, Any]:
        if not self.is_worker and not self._config.getoption("collectonly"):
            self._begin([item.cell for item in session.items if isinstance(item, CellItem)])
        return (yield)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["gpuregress_folder"] = str(self._folder)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if not self._selected:
            names = (node_id.partition("::")[2] for node_id in ids)
            self._begin([self._planned[name] for name in names if name in self._planned])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if isinstance(item, CellItem) and item.result:
            report.duration = item.result.seconds if call.when == "call" else 0.0
            if call.when == "setup" and self.is_worker:
                report.gpuregress_result = item.result.to_line()
            if report.skipped and isinstance(report.longrepr, tuple):
                report.longrepr = (str(item.path), item.cell.case.place.line, report.longrepr[2])
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if self._engine:
            self._engine.stop()

    def _begin(self, cells: list[Cell]) -> None:
        self._selected = cells
        if cells:
            self._recording.begin(cells)
            terminal = self._config.pluginmanager.get_plugin("terminalreporter")

            def progress(line: str) -> None:
                if terminal:
                    terminal.write_line(line)
                    terminal.flush()

            self._started_engine().prepare(cells, progress)

    def _started_engine(self) -> Engine:
        self._engine = self._engine or Engine(self._project, self._settings, self._folder, self._baselines)
        return self._engine

    @cached_property
    def _folder(self) -> Path:
        if self.is_worker:
            return Path(self._from_controller["gpuregress_folder"])
        folder = Path(tempfile.mkdtemp(prefix="gpuregress-"))
        self._config.add_cleanup(lambda: remove_scratch(folder))
        return folder
