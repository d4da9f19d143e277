"""pytest keeps every report until the end. Those of cells are cut down, once every plugin has seen them."""

import os
from collections.abc import Container
from typing import Any

import pytest


class Forgetting:
    def __init__(self, config: pytest.Config, cells: Container[str]) -> None:
        self._config, self._cells = config, cells
        # As under `gpuregress run`: no option or other plugin will list them.
        has_readers = config.option.durations is not None or not os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
        self._are_only_counted = config.getoption("reportchars", None) == "N" and not has_readers

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        terminal: Any = self._config.pluginmanager.get_plugin("terminalreporter")
        if not terminal or report.failed or report.nodeid.partition("::")[2] not in self._cells:
            return
        alike = next((reports for reports in terminal.stats.values() if reports[-1:] == [report]), None)
        if alike and alike is terminal.stats.get(""):  # a set-up or tear-down, which counts for nothing
            alike.pop()
        elif alike and self._are_only_counted:
            alike[-1] = alike[0]
        elif report.when == "call":
            report.keywords, report.user_properties = {}, []
            report.longrepr = None if hasattr(report, "wasxfail") else report.longrepr
