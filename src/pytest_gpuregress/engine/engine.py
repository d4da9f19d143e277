"""Turns cells into results."""

import tempfile
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from pytest_gpuregress import locks
from pytest_gpuregress.engine.devices import DevicePool
from pytest_gpuregress.engine.lookahead import Lookahead
from pytest_gpuregress.engine.results import bare_result, with_decision
from pytest_gpuregress.engine.reuse import Earlier, inputs_hash
from pytest_gpuregress.engine.settings import Settings
from pytest_gpuregress.engine.trial import canary_for, is_timed, try_cell
from pytest_gpuregress.execute.attempt import Attempt, Executor, fork_recipe
from pytest_gpuregress.execute.imports import scan_imports
from pytest_gpuregress.execute.observation import Observation
from pytest_gpuregress.execute.output import printable
from pytest_gpuregress.execute.scratch import run_folder
from pytest_gpuregress.execute.servers import Recipe
from pytest_gpuregress.hardware.attached import cpu_model
from pytest_gpuregress.history.baselines import Baselines
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.judge.expectation import Expectation, Reading
from pytest_gpuregress.judge.performance import Performance
from pytest_gpuregress.judge.verdict import Checks, Verdict
from pytest_gpuregress.plan import Cell
from pytest_gpuregress.spec.case import Program
from pytest_gpuregress.spec.layout import state_folder
from pytest_gpuregress.spec.project import Project
from pytest_gpuregress.spec.toolchain import Toolchain
from pytest_gpuregress.toolchains.environment import Environment, last_change, prepare
from pytest_gpuregress.toolchains.install import Progress
from pytest_gpuregress.toolchains.processes import Unusable


class Engine:
    """`folder` holds scratch files, and is shared by the engines of one run's xdist workers."""

    def __init__(
        self,
        project: Project,
        settings: Settings,
        folder: Path,
        baselines: Baselines | None,
        earlier: Mapping[str, Earlier],
    ) -> None:
        self._project, self._settings, self._folder = project, settings, folder
        self._baselines, self._earlier = baselines, earlier
        self._cancel = threading.Event()
        self._devices = DevicePool(project.matrix.catalogue, self._cancel, spreads=not settings.one_device)
        self._executor = Executor(folder, self._cancel)
        self._threads = ThreadPoolExecutor(settings.jobs, "gpuregress")
        self._ahead = ThreadPoolExecutor(1)
        self._environments: dict[str, Environment | Unusable] = {}

    def prepare(self, cells: Iterable[Cell], progress: Progress = lambda line: None) -> None:
        """Build the toolchains of the cells that can run here. Call it before `submit`."""
        cells = [cell for cell in cells if cell.toolchain.name not in self._environments]
        toolchains = {cell.toolchain.name: cell.toolchain for cell in cells if not self._obstacle(cell)}
        found = self._threads.map(lambda each: self._environment(each, cells, progress), toolchains.values())
        self._environments.update(zip(toolchains, found, strict=True))

    def submit(self, cell: Cell) -> Future[Result]:
        return self._threads.submit(self._resolve, cell)

    def submit_all(self, cells: Sequence[Cell], on_result: Callable[[Result], None]) -> list[Future[None]]:
        lookahead = Lookahead(self._settings.jobs, self._cancel)

        def resolve(cell: Cell) -> None:
            on_result(self._resolve(cell))
            lookahead.ended += 1

        futures = [self._threads.submit(resolve, cell) for cell in cells]
        self._ahead.submit(lookahead.follow, map(self._likely_recipe, cells), self._start_server)
        return futures

    def glance(self, cell: Cell, program: Program) -> Reading:
        """One attempt, in the caller's thread, with nothing to confirm it. The cell must have been found to run."""
        environment = self._environments[cell.toolchain.name]
        assert isinstance(environment, Environment)
        seen = self._observe(Attempt(cell, program, environment, timed=is_timed(cell)))
        return Expectation.of(cell, environment.versions).read(seen)

    @property
    def server_deaths(self) -> int:
        return self._executor.server_deaths

    def close(self) -> None:
        self._cancel.set()
        self._threads.shutdown(cancel_futures=True)
        self._ahead.shutdown(cancel_futures=True)
        self._executor.stop()

    def _environment(self, toolchain: Toolchain, cells: Iterable[Cell], progress: Progress) -> Environment | Unusable:
        cases = (case for case in (*self._project.cases, *(cell.case for cell in cells)) if toolchain.takes(case.needs))
        names = {name for case in cases for name in case.version_names}
        try:
            environment = prepare(toolchain, names, progress, self._cancel)
            if self._earlier and toolchain.interpreter:  # one that we built never changes
                return replace(environment, last_change=last_change(environment, self._cancel))
            return environment
        except Unusable as error:
            return error

    def _likely_recipe(self, cell: Cell) -> Recipe | None:
        environment = self._environments.get(cell.toolchain.name)
        if not isinstance(environment, Environment) or self._obstacle(cell) or cell.id in self._earlier:
            return None
        devices, fresh = self._devices.matching(cell), self._settings.fresh or is_timed(cell)
        return fork_recipe(Attempt(cell, cell.case.program, environment, devices[: cell.case.devices], fresh))

    def _start_server(self, recipe: Recipe) -> None:
        with locks.hold(self._folder / "machine", exclusive=False, cancel=self._cancel):
            self._executor.start_server(recipe)

    def _obstacle(self, cell: Cell) -> tuple[Verdict, str] | None:
        """What stops a cell before its toolchain matters."""
        script = cell.case.program.python_script
        if cell.virtual and not script:
            return Verdict.SKIPPED, "only a Python script has virtual targets"
        if cell.virtual and script and cell.case.devices > 1 and "jax" not in scan_imports(script).heavy:
            return Verdict.SKIPPED, "only JAX has a virtual target of several chips"
        if shortage := self._devices.shortage(cell):
            asked = self._settings.selection
            if cell.chip.name in self._settings.promised and not self._devices.matching(cell):
                return Verdict.BROKEN, f"its runner is said to have the chip, but {shortage}"
            is_promised = asked.on_device and not self._devices.matching(cell)
            if is_promised and (asked.hardware or not any(device.chip for device in self._devices.attached)):
                return Verdict.BROKEN, f"--on-device was given, but {shortage}"
            return Verdict.SKIPPED, shortage
        return None

    def _resolve(self, cell: Cell) -> Result:
        result = bare_result(cell, self._settings.rerun_command(cell))
        if obstacle := self._obstacle(cell):
            return replace(result, verdict=obstacle[0], reason=obstacle[1])
        environment = self._environments[cell.toolchain.name]
        if isinstance(environment, Unusable):
            return replace(result, reason=printable(f"toolchain {cell.toolchain.name} is unusable: {environment}"))
        try:
            return self._run(cell, environment, replace(result, case_hash=cell.case.content_hash()))
        except locks.Cancelled:
            raise
        except OSError as error:
            return replace(result, reason=printable(str(error)))
        except Exception as error:
            reason = printable(f"a bug in gpuregress, please report it: {error!r}")
            return replace(result, reason=reason, log=printable(traceback.format_exc()))

    def _run(self, cell: Cell, environment: Environment, result: Result) -> Result:
        case, versions = cell.case, dict(environment.versions)
        for device in self._devices.matching(cell)[:1]:
            facts = {"driver": device.driver, "cuda": device.cuda}
            versions |= {name: version for name, version in facts.items() if version}
            result = replace(result, device={"model": device.model, **facts})
        relevant = {"python", *case.version_names, *cell.toolchain.declared}
        shown_versions = {name: versions[name] for name in sorted(relevant & versions.keys())}
        result = replace(result, versions=shown_versions, toolchain_hash=environment.content_hash)
        result = replace(result, cpu=None if cell.needs_device else cpu_model())
        if unmet := next((need for need in case.needs if not need.is_met(versions)), None):
            found = f"has {versions[unmet.name]}" if versions.get(unmet.name) else "lacks it"
            return replace(result, verdict=Verdict.SKIPPED, reason=f"needs {unmet}, and {cell.toolchain.name} {found}")

        kept = self._kept_folder(cell) if self._settings.keep else None
        # A forked process starts warmer than the fresh ones that would confirm its timings.
        timed = is_timed(cell)
        first = Attempt(cell, case.program, environment, fresh=self._settings.fresh or timed, timed=timed, keep_in=kept)
        expected = Expectation.of(cell, versions)
        checks = Checks(
            has_control=bool(case.control and case.control.when.holds(cell.chip, versions)),
            always_control=self._settings.controls,
            has_canary=bool(canary_for(cell)),
            performance=Performance(case.metrics, self._baselines.of(case, result) if self._baselines else None),
        )
        result = replace(result, kept=str(kept) if kept else None, inputs_hash=inputs_hash(first, result, checks))
        earlier = self._earlier.get(cell.id)
        if reused := earlier and earlier.stands_for(result, checks, environment.last_change):
            return reused
        return with_decision(result, expected, *try_cell(first, expected, checks, self._observe))

    def _observe(self, attempt: Attempt) -> Observation:
        exclusive = attempt.alone or attempt.timed
        with (
            locks.hold(self._folder / "machine", exclusive=exclusive, cancel=self._cancel),
            self._devices.lend(attempt.cell, exclusive=exclusive) as devices,
        ):
            return self._executor.observe(replace(attempt, devices=devices))

    def _kept_folder(self, cell: Cell) -> Path:
        parent = state_folder(self._settings.sources.root) / "kept"
        parent.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=f"{cell.id.replace('/', '_')[:200]}_", dir=parent))


@contextmanager
def started(project: Project, settings: Settings) -> Iterator[Engine]:
    """An engine outside pytest. It records metrics, and holds them to no baseline."""
    with run_folder() as folder, closing(Engine(project, settings, folder, baselines=None, earlier={})) as engine:
        yield engine
