"""`@pytest.mark.known_bug("case-id")` on a project's own test. Loaded only where a test has that mark."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pytest

from pytest_gpuregress.errors import BadInput, bad
from pytest_gpuregress.execute.observation import Observation, Raised
from pytest_gpuregress.execute.output import OutputScanner
from pytest_gpuregress.hardware.attached import Device, attached_devices
from pytest_gpuregress.hardware.catalogue import Chip
from pytest_gpuregress.judge.expectation import matches
from pytest_gpuregress.judge.outcome import outcome_of
from pytest_gpuregress.plan import named_cases
from pytest_gpuregress.spec.case import Case
from pytest_gpuregress.spec.project import Project, Sources, load_project
from pytest_gpuregress.spec.rules import Outcome, Rule
from pytest_gpuregress.spec.toolchain import CURRENT
from pytest_gpuregress.spec.versions import Versions
from pytest_gpuregress.toolchains.environment import prepare

ISOLATED = "GPUREGRESS_ISOLATED"  # set for the pytest that runs one test apart
START_SECONDS = 5  # for that pytest, on top of the case's own limit
_FATAL = {Outcome.CRASH, Outcome.TIMEOUT, Outcome.OOM}


@dataclass(frozen=True)
class Bug:
    case: Case
    rule: Rule
    is_certain: bool  # not if it is flaky, or was never tried on this chip

    @property
    def may_be_fatal(self) -> bool:
        return not _FATAL.isdisjoint(self.rule.outcome) or not (self.rule.outcome or self.rule.raises)

    def explains(self, seen: Observation) -> bool:
        """A test checks values in its own words, so any failed check may be a wrong result."""
        outcome = outcome_of(seen)
        is_check = outcome is Outcome.WRONG and not {Outcome.WRONG, Outcome.SLOW, Outcome.PASS}.isdisjoint(
            self.rule.outcome
        )
        return is_check or matches(self.rule, seen, outcome)

    @property
    def fixed(self) -> str:
        return f"fixed: {self.case.name} was expected here ({self.rule.when}: {self.rule}), and this test passed"


class KnownBugs:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._bugs: dict[str, Bug] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        try:
            bug = self._bug_of(item)
        except BadInput as error:
            raise pytest.fail.Exception(f"known_bug: {error}", pytrace=False) from None
        if bug and Outcome.OOM in bug.rule.outcome:
            pytest.skip(f"{bug.case.name} would use up the memory here")
        if bug and bug.may_be_fatal and not os.environ.get(ISOLATED):
            item.runtest = lambda: self._run_apart(item, bug)  # type: ignore[method-assign]
        elif bug:
            self._bugs[item.nodeid] = bug

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if (bug := self._bugs.get(item.nodeid)) and call.when == "call":
            if report.passed and bug.is_certain:
                report.outcome, report.longrepr = "failed", bug.fixed
            elif (
                report.failed
                and call.excinfo
                and bug.explains(_raised(call.excinfo.value, report.capstdout + report.capstderr, bug))
            ):
                report.outcome, report.wasxfail = "skipped", f"known: {bug.case.name}"
        return report

    def _run_apart(self, item: pytest.Item, bug: Bug) -> None:
        test = f"{item.path}::{item.nodeid.partition('::')[2]}"
        settings = ["-c", str(self._config.inipath or os.devnull), f"--rootdir={self._config.rootpath}"]
        command = [
            sys.executable,
            "-m",
            "pytest",
            test,
            *settings,
            "-q",
            "-s",
            "-rxs",
            "--tb=short",
            "-p",
            "no:cacheprovider",
        ]
        command += ["-n0"] * self._config.pluginmanager.hasplugin("xdist")
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_XDIST")}
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                command,
                cwd=self._config.invocation_params.dir,
                env=variables | {ISOLATED: "1"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(bug.case.timeout + START_SECONDS)
                status = process.returncode
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            output.seek(0)
            scanner = OutputScanner(bug.rule.patterns)
            for data in iter(lambda: output.read(2**20), b""):
                scanner.feed(data)
        seen = Observation(output=scanner.finish([]), limit=Outcome.TIMEOUT if status is None else None, exit=status)
        if status and status < 0:
            seen = replace(seen, exit=None, signal=signal.Signals(-status).name)
        log = seen.output.log
        # What it could judge itself, it did.
        if "\nXFAIL " in log if status == 0 else seen.exit is None and bug.explains(seen):
            pytest.xfail(f"known: {bug.case.name}")
        if status == 0 and "\nSKIPPED " in log:
            pytest.skip(log.partition("\nSKIPPED ")[2].partition("\n")[0])
        if status != 0:
            pytest.fail(
                bug.fixed if bug.fixed in log else f"run apart, it ended in {outcome_of(seen).value}:\n{log}",
                pytrace=False,
            )

    def _bug_of(self, item: pytest.Item) -> Bug | None:
        for mark in item.iter_markers("known_bug"):
            if len(mark.args) != 1 or not isinstance(mark.args[0], str) or mark.kwargs.keys() - {"hardware"}:
                raise bad('write it as known_bug("case-id"), or with hardware="h100"')
            named = mark.kwargs.get("hardware")
            chips = self._project.matrix.catalogue.resolve(str(named)) if named else self._chips
            for case in named_cases(self._project.cases, mark.args):
                is_met = all(need.range.covers(self._versions.get(need.name)) for need in case.needs[:1])
                for chip in (chip for chip in chips if chip in case.hardware or not chip.is_cpu):
                    if rule := next((rule for rule in case.expect if rule.when.holds(chip, self._versions)), None):
                        return Bug(case, rule, is_met and chip in case.hardware and case.observed and not rule.flaky)
        return None

    @cached_property
    def _project(self) -> Project:
        corpus = self._config.rootpath / self._config.getini("gpuregress_corpus")
        return load_project(Sources.find(self._config.rootpath, corpus if corpus.is_dir() else None))

    @cached_property
    def _chips(self) -> list[Chip]:
        catalogue = self._project.matrix.catalogue
        return [*(device.chip or Chip(device.model, "nvidia", "") for device in self._devices), catalogue.chips["cpu"]]

    @cached_property
    def _devices(self) -> list[Device]:
        return attached_devices(self._project.matrix.catalogue)

    @cached_property
    def _versions(self) -> Versions:
        names = {name for case in self._project.cases for name in case.version_names}
        facts = {
            name: value
            for device in self._devices[:1]
            for name in ("driver", "cuda")
            if (value := getattr(device, name))
        }
        return {**prepare(CURRENT, names, print, threading.Event()).versions, **facts}


def _raised(error: BaseException, captured: str, bug: Bug) -> Observation:
    is_check = isinstance(error, AssertionError | pytest.fail.Exception)
    classes = tuple(f"{base.__module__}.{base.__name__}" for base in type(error).__mro__[:-1])
    raised = Raised(
        (*classes, *["builtins.AssertionError"] * is_check),
        str(error),
        by_script=is_check and Outcome.ERROR not in bug.rule.outcome,
    )
    scanner = OutputScanner(bug.rule.patterns)
    scanner.feed(captured.encode(errors="replace"))
    return Observation(
        exit=1, raised=(raised,), output=scanner.finish([f"{raised.name}: {error}", str(error.__cause__ or "")])
    )
