import json

import pytest

from pytest_gpuregress.dispatch import waiting
from pytest_gpuregress.dispatch.waiting import State

MATRIX = """
toolchains:
  lib-{version}: {versions: ["1", "2"], pip: ["lib=={version}"]}
default: lib-1
runners:
  h100: {hardware: h100, github: [self-hosted, h100], toolchains: [current, lib-2]}
  any: {github: ubuntu-latest, toolchains: "*"}
  cluster: {hardware: a100, slurm: {partition: gpu}}
"""


def test_compile_cells_go_once_to_a_runner_with_no_chip(project):
    keys = {"needs": "lib", "hardware": ["a100", "h100"]}
    project.cases(compiles=("", keys | {"stage": "compile"}), runs=("", keys))
    project.write("matrix.yaml", MATRIX)
    jobs = json.loads(project.call("gpuregress", "plan", "plans").output)
    cells = {job["job"]: project.records(project.root / f"plans/{job['job']}.plan.jsonl")[0]["cells"] for job in jobs}
    assert cells["h100-1"] == ["runs/current/h100", "runs/lib-2/h100"]
    compiled = [f"compiles/lib-{version}/{chip}" for version in "12" for chip in ("a100", "h100")]
    assert sorted(cells["any-1"]) == [*compiled, "runs/lib-1/a100", "runs/lib-1/h100", "runs/lib-2/a100"]
    assert project.call("gpuregress", "plan", "plans").status == 4


@pytest.mark.parametrize(
    ("text", "command", "message"),
    [
        ("runners: {a: {hardware: h10, github: x}}", "plan", 'runner a: unknown hardware "h10"'),
        ("runners: {a: {hardware: h100}}", "plan", "runner a: says nothing of where it is"),
        ("runners: {a: {github: 'self-hosted, h100'}}", "plan", 'runner a: "self-hosted, h100" is not a label'),
        ("runners: {a: {slurm: {--gres: gpu}}}", "plan", 'runner a: "--gres" is not an option of sbatch'),
        ("publish: {repository: x}", "publish", 'unknown key "repository"'),
        ("publish: {repositories: team/name}", "publish", '"team/name" is not a repository'),
        (
            "publish: {repositories: 'http://example.invalid/a/b'}",
            "publish",
            "http://example.invalid would get its token",
        ),
        ("publish: {repositories: 'https://me:hunter2@example.invalid/a/b'}", "publish", "a repository's URL takes no"),
    ],
)
def test_a_mistake_stops_only_the_command_that_it_concerns(project, text, command, message):
    project.cases(bug="")
    project.write("matrix.yaml", text)
    refused, checked = project.call("gpuregress", command, "x"), project.call("gpuregress", "check")
    assert (refused.status, f"matrix.yaml:1: {message}" in refused.output, "hunter2" in refused.output) == (
        4,
        True,
        False,
    )
    assert (checked.status, f"warning: {message}" in checked.output) == (0, True)


def test_patience_runs_only_while_nothing_does(monkeypatch):
    clock = [0]
    monkeypatch.setattr(waiting.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(waiting.time, "sleep", lambda seconds: clock.insert(0, clock[0] + seconds))

    def look():
        return {"long": State.RUNNING if clock[0] < 100 else State.ENDED, "offline": State.QUEUED}

    assert (waiting.wait_for(look, 30, 10, print), clock[0]) == (["offline"], 130)
