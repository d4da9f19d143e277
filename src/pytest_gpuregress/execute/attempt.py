"""One attempt: a program in its own process and scratch folder, turned into an observation."""

import contextlib
import json
import os
import re
import signal
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_gpuregress.execute import variables
from pytest_gpuregress.execute.echoes import SHELL_REPORTS_SIGNAL
from pytest_gpuregress.execute.imports import scan_imports
from pytest_gpuregress.execute.observation import Kernel, Observation, Raised
from pytest_gpuregress.execute.output import OutputScanner, printable
from pytest_gpuregress.execute.samples import automatic_samples, recorded_samples
from pytest_gpuregress.execute.scratch import lack_of_room, new_scratch, remove_scratch
from pytest_gpuregress.execute.servers import PLAIN, Recipe, ServerPool, Unforkable
from pytest_gpuregress.execute.watch import Ending, Limits, watch
from pytest_gpuregress.hardware.attached import Device
from pytest_gpuregress.plan import Cell
from pytest_gpuregress.spec.case import Program
from pytest_gpuregress.toolchains.environment import BOOT, Environment

PATIENCE = 3  # times the time limit, for an attempt that runs alone
MAX_KEPT_OUTPUT = 16 * 2**20
SHELL_SIGNAL_BASE = 128


@dataclass(frozen=True)
class Attempt:
    cell: Cell
    program: Program
    environment: Environment
    devices: Sequence[Device] = ()
    fresh: bool = False
    alone: bool = False
    timed: bool = False  # alone too, but with no more time
    keep_in: Path | None = None  # where its scratch folder is to stay

    @property
    def limits(self) -> Limits:
        return Limits(self.cell.case.timeout * (PATIENCE if self.alone else 1), self.cell.case.memory)

    @property
    def start_variables(self) -> dict[str, str]:
        ours = variables.start_variables(self.cell, self.devices, dict(self.environment.variables))
        return variables.without_crash_reports(ours | dict(self.program.env))


class Executor:
    def __init__(self, folder: Path, cancel: threading.Event) -> None:
        self._folder, self._cancel = folder, cancel
        self._servers = ServerPool(folder, cancel)
        self._cleaner = ThreadPoolExecutor(1)  # so that the next cell need not wait for the disk

    def observe(self, attempt: Attempt) -> Observation:
        try:
            with self._scratch(attempt) as scratch:
                if recipe := fork_recipe(attempt):
                    with contextlib.suppress(Unforkable):
                        return self._observe(attempt, scratch, recipe)
                return self._observe(attempt, scratch, PLAIN)
        except (EOFError, ConnectionError):
            return Observation(fault="the process that watched the cell was killed")
        except (OSError, Unforkable) as error:
            return Observation(fault=lack_of_room(self._folder) or f"the cell could not be started: {error}")

    def start_server(self, recipe: Recipe) -> None:
        """Ahead of its turn. Whatever goes wrong here does so again for the attempt, which reports it."""
        with contextlib.suppress(OSError, Unforkable), self._servers.keeper(recipe):
            pass

    @property
    def server_deaths(self) -> int:
        return self._servers.deaths

    def stop(self) -> None:
        self._servers.stop()
        self._cleaner.shutdown()

    @contextlib.contextmanager
    def _scratch(self, attempt: Attempt) -> Iterator[Path]:
        scratch = new_scratch(attempt.keep_in or self._folder)
        try:
            yield scratch
        finally:
            if attempt.keep_in:
                (scratch / "launch").unlink(missing_ok=True)
            else:
                self._cleaner.submit(remove_scratch, scratch)

    def _observe(self, attempt: Attempt, scratch: Path, recipe: Recipe) -> Observation:
        scanner = OutputScanner(pattern for rule in attempt.cell.case.rules for pattern in rule.patterns)
        with (
            self._servers.keeper(recipe) as (keeper, import_output),
            open(scratch / "output.log" if attempt.keep_in else os.devnull, "wb") as kept,
        ):

            def feed(data: bytes) -> None:
                scanner.feed(data)
                if attempt.keep_in and kept.tell() < MAX_KEPT_OUTPUT:
                    kept.write(data)

            if recipe is not PLAIN:
                feed(import_output)
            (scratch / "launch").write_text(json.dumps(launch_of(attempt, scratch, fresh=recipe is PLAIN)))
            ending = watch(keeper, scratch / "launch", attempt.limits, feed, self._cancel)
        events = _read_journal(scratch / "journal")
        if ending.code and (full := lack_of_room(scratch)):  # a compiler that cannot write may blame anything
            events["fault"].insert(0, full)
        return _observation(attempt, ending, events, scanner)


def fork_recipe(attempt: Attempt) -> Recipe | None:
    script = attempt.program.python_script
    if attempt.fresh or not script or not (imports := scan_imports(script)).can_fork:
        return None
    start = tuple(sorted(attempt.start_variables.items()))
    return Recipe(attempt.environment.python, start, imports.heavy, attempt.cell.virtual)


def launch_of(attempt: Attempt, scratch: Path, *, fresh: bool) -> dict[str, Any]:
    cell, program = attempt.cell, attempt.program
    own = variables.chip_variables(cell) | variables.folder_variables(scratch)
    own |= {name: value for name, value in program.env.items() if name in own}
    return {
        "argv": _command_line(attempt, scratch / "launch") if fresh else None,
        "env": attempt.start_variables | own if fresh else own,
        "cwd": f"{scratch}/work",
        "journal": f"{scratch}/journal",
        "script": str(program.script),
        "args": program.args,
        "emits": cell.case.emits,
        "target": {**vars(cell.chip), "stage": cell.case.stage.value} if cell.virtual else None,
    }


def _command_line(attempt: Attempt, launch: Path) -> list[str]:
    program = attempt.program
    if not program.script:
        return [*program.command, *program.args]
    if program.python_script:
        return [str(attempt.environment.python), str(BOOT), "run", str(launch)]
    interpreter = ["julia", "--startup-file=no"] if program.script.suffix == ".jl" else ["bash"]
    return [*interpreter, str(program.script), *program.args]


def _read_journal(path: Path) -> dict[str, list[Any]]:
    events = defaultdict(list)
    with contextlib.suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with contextlib.suppress(ValueError):  # cut short by a kill
                event, value = json.loads(line)
                events[event].append(value)
    return events


def _observation(attempt: Attempt, ending: Ending, events: dict[str, list[Any]], scanner: OutputScanner) -> Observation:
    raised = tuple(
        Raised(tuple(link["classes"]), printable(link["message"]), link["function"], link["by_script"])
        for chain in events["raised"]
        for link in chain
    )
    is_python = bool(attempt.program.python_script)
    if is_python and not events["started"] and not ending.limit:
        events["fault"].append("the interpreter ended before it reached the script")
    if len(events["host_began"]) > len(events["host_ended"]):
        events["fault"].append("it ended while the CPU stood in for the target, which says nothing about the target")
    output, code = scanner.finish(f"{link.name}: {link.message}" for link in raised), ending.code
    if not is_python and code > SHELL_SIGNAL_BASE and re.search(SHELL_REPORTS_SIGNAL, output.log):
        code = SHELL_SIGNAL_BASE - code  # the compiler that a shell script started died of a signal
    cell = attempt.cell
    samples = automatic_samples(events["usage"], cell.case.metric_names)
    samples |= recorded_samples(events["metric"], on_device=cell.needs_device, alone=attempt.timed)
    return Observation(
        exit=code if code >= 0 else None,
        signal=_signal_name(-code) if code < 0 and not ending.limit else None,
        limit=ending.limit,
        raised=raised,
        output=output,
        kernels=tuple(Kernel(**kernel) for kernel in events["kernel"]),
        samples=samples,
        untimed=frozenset(events["untimed"]),
        emitted=frozenset().union(*events["emitted"]) if events["emitted"] else None,
        stopped_short=is_python and ending.code == 0 and not events["finished"],
        out_of_reach=next(iter(events["out_of_reach"]), None),
        fault=next(map(printable, events["fault"]), None),
        alone=attempt.alone,
        seconds=ending.seconds,
        peak_memory=ending.peak_memory,
    )


def _signal_name(number: int) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")
