"""Real uv, on wheels from a local index."""

import os
import time
from pathlib import Path

import pytest

MATRIX = """
toolchains:
  toycc-{version}:
    versions: ["1.0", "2.0"]
    pip: ["toycc=={version}"]
    index: index
"""


@pytest.fixture
def toy(project):
    for version in ("1.0", "2.0"):
        project.publish("toycc", version)
    project.write("matrix.yaml", MATRIX)
    rule = {"when": {"toycc": "<2"}, "match": "BUG"}
    project.cases(bug=("import toycc; assert toycc.VERSION == '2.0', 'BUG'", {"needs": "toycc", "expect": rule}))
    return project


def verdicts(run):
    return {result["toolchain"]: result["verdict"] for result in run.results.values()}


def test_built_on_first_use_and_then_cached_by_content(toy):
    toy.write("shadow/toycc.py", "raise SystemExit('the wrong package')")
    toy.env["PYTHONPATH"] = "shadow"
    first = toy.run()
    assert verdicts(first) == {"toycc-1.0": "known", "toycc-2.0": "ok"}, first.output
    assert "building toycc-1.0: toycc==1.0" in first.output
    toy.write("matrix.yaml", MATRIX.replace("toycc-{", "renamed-{"))
    second = toy.run()
    assert (second.status, "building" in second.output) == (0, False)


def test_a_package_that_is_changed_by_hand_is_seen(toy):
    assert toy.run("--toolchain=toycc-1.0").only["versions"]["toycc"] == "1.0"
    (python,) = Path(toy.env["GPUREGRESS_CACHE"]).glob("toolchains/*/ready/bin/python")
    (wheel,) = toy.root.glob("index/toycc/toycc-2.0-*")
    assert toy.call("uv", "pip", "install", "--python", python, wheel).status == 0
    result = toy.run("--toolchain=toycc-1.0").only
    assert (result["versions"]["toycc"], result["verdict"]) == ("2.0", "ok")


def test_cells_run_a_toolchain_at_a_time_across_indexes(toy):
    toy.write("corpus/more/index.yaml", "cases: {other: {command: ['true'], needs: toycc}}")
    run = toy.run("--jobs=1")
    assert [result["toolchain"] for result in run.results.values()] == ["toycc-1.0"] * 2 + ["toycc-2.0"] * 2


def test_looking_builds_nothing(toy):
    for command in (["list"], ["check"], ["show", "bug"], ["toolchains"], ["doctor"], ["run", "--collect-only"]):
        assert toy.call("gpuregress", *command).status == 0
    assert not os.path.exists(toy.env["GPUREGRESS_CACHE"])


def test_two_builders_at_once(toy):
    runners = [toy.start("gpuregress", "run") for _ in range(2)]
    outputs = "".join(runner.communicate()[0] for runner in runners)
    assert [runner.returncode for runner in runners] == [0, 0]
    assert outputs.count("Installed 1 package") == 2


def test_a_toolchain_that_cannot_be_built_is_broken_and_says_why(toy):
    toy.write("matrix.yaml", MATRIX.replace('"1.0"', '"1.5"'))
    run = toy.run()
    assert verdicts(run) == {"toycc-1.5": "broken", "toycc-2.0": "ok"}
    assert "no version of toycc==1.5" in " ".join(run.output.split())
    toy.publish("toycc", "1.5")
    assert verdicts(toy.run())["toycc-1.5"] == "known"


def test_a_pin_beats_a_dependency_and_the_project(toy):
    toy.publish("toytorch", "1.0", requires=["toycc==2.0"])
    toy.write("pyproject.toml", '[tool.uv]\noverride-dependencies = ["toycc==2.0"]')
    toy.write("matrix.yaml", "toolchains: {mixed: {pip: [toycc==1.0, toytorch], index: index}}")
    assert toy.run().only["versions"]["toycc"] == "1.0"


def test_refresh(toy):
    toy.write("matrix.yaml", "toolchains: {latest: {pip: [toycc], index: index, refresh: 1d}}")
    assert toy.run().only["versions"]["toycc"] == "2.0"
    toy.publish("toycc", "3.0")
    assert toy.run().only["versions"]["toycc"] == "2.0"
    (ready,) = toy.root.parent.glob("the cache/toolchains/*/ready")
    os.utime(ready, (0, time.time() - 90_000), follow_symlinks=False)
    assert toy.run().only["versions"]["toycc"] == "3.0"


def test_build_and_remove_by_name(toy):
    assert " built" in toy.call("gpuregress", "toolchains", "--build", "toycc-1.0").output
    assert toy.call("gpuregress", "toolchains").output.count("not built") == 1
    assert toy.call("gpuregress", "toolchains", "--remove", "*").output.count("not built") == 2


@pytest.mark.parametrize(("interpreter", "reason"), [("absent/python", "cannot start"), ("/bin/true", "not a Python")])
def test_a_bad_interpreter_is_broken(toy, interpreter, reason):
    toy.write("matrix.yaml", f"toolchains: {{mine: {{interpreter: {interpreter}}}}}")
    result = toy.run().only
    assert (result["verdict"], reason in result["reason"]) == ("broken", True)
