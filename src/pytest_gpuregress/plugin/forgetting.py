"""pytest keeps every report until the end. Those of cells are cut down, once every plugin has seen them."""

from collections.abc import Container
from typing import Any

import pytest


class Forgetting:
    def __init__(self, config: pytest.Config, cells: Container[str]) -> None:
        self._config, self._cells = config, cells

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        terminal: Any = self._config.pluginmanager.get_plugin("terminalreporter")
        if not terminal or report.failed or report.nodeid.partition("::")[2] not in self._cells:
            return
        if terminal.stats.get("", [])[-1:] == [report]:  # a set-up or tear-down, which counts for nothing
            terminal.stats[""].pop()
        elif report.when == "call":
            report.keywords, report.user_properties = {}, []
            report.longrepr = None if hasattr(report, "wasxfail") else report.longrepr
