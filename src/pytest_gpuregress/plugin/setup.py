"""From pytest's options to a plan, and the plugins that carry it out."""

from pathlib import Path

import pytest

from pytest_gpuregress.engine.capacity import jobs_from
from pytest_gpuregress.engine.settings import Settings
from pytest_gpuregress.errors import BadInput, unknown
from pytest_gpuregress.history.baselines import Baselines
from pytest_gpuregress.history.gate import DEFAULT_FAIL_ON, Gate, parse_verdicts
from pytest_gpuregress.history.runfile import read_results
from pytest_gpuregress.plan import Selection, plan
from pytest_gpuregress.plugin.collecting import Collecting
from pytest_gpuregress.plugin.recording import Recording
from pytest_gpuregress.plugin.running import Running
from pytest_gpuregress.spec.project import Sources, load_project
from pytest_gpuregress.spec.toolchain import CURRENT

ISOLATIONS = ("fork", "fresh")


def activate(config: pytest.Config, corpus: Path) -> None:
    try:
        settings, gate = _settings(config, corpus), _gate(config)
        project = load_project(settings.sources)
        cells = plan(project, settings.selection)
        baselines = Baselines.load(settings.sources.root, {cell.case.id for cell in cells})
    except BadInput as error:
        raise pytest.UsageError(str(error)) from None
    recording = Recording(cells, gate, settings.sources.root, _path(config, "results"))
    running = Running(config, project, settings, baselines, cells, recording)
    for plugin in (Collecting(config, corpus, cells, running.result_of, gate), running):
        config.pluginmanager.register(plugin)
    if not running.is_worker:
        config.pluginmanager.register(recording)


def _settings(config: pytest.Config, corpus: Path) -> Settings:
    option = config.option
    if option.gpuregress_isolation not in (None, *ISOLATIONS):
        raise unknown("isolation", option.gpuregress_isolation, ISOLATIONS)
    selection = Selection(
        cases=option.gpuregress_case or (),
        toolchains=option.gpuregress_toolchain or (CURRENT.name,),
        hardware=option.gpuregress_hardware or (),
        tags=option.gpuregress_tag or (),
        on_device=option.gpuregress_on_device,
    )
    return Settings(
        Sources.find(config.rootpath, corpus, _path(config, "matrix")),
        selection,
        jobs=jobs_from(option.gpuregress_jobs),
        controls=option.gpuregress_controls,
        fresh=option.gpuregress_isolation == "fresh",
        keep=option.gpuregress_keep,
    )


def _gate(config: pytest.Config) -> Gate:
    fail_on, against = config.option.gpuregress_fail_on, _path(config, "against")
    verdicts = DEFAULT_FAIL_ON if fail_on is None else parse_verdicts(fail_on)
    return Gate(verdicts, read_results(against) if against else {})


def _path(config: pytest.Config, name: str) -> Path | None:
    given = config.getoption(f"gpuregress_{name}")
    return config.invocation_params.dir / Path(given).expanduser() if given else None
