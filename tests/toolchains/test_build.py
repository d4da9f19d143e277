"""Real uv, on wheels from a local index."""

import json
import os
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from pytest_gpuregress.config.toolchain import Toolchain
from pytest_gpuregress.toolchains.cache import recipe_hash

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
    assert second.status == 0
    assert "building" not in second.output


def test_a_package_that_is_changed_by_hand_is_seen(toy):
    assert toy.run("--toolchain=toycc-1.0").only["versions"]["toycc"] == "1.0"
    (python,) = Path(toy.env["GPUREGRESS_CACHE"]).glob("toolchains/*/ready/bin/python")
    (wheel,) = toy.root.glob("index/toycc/toycc-2.0-*")
    assert toy.call("uv", "pip", "install", "--python", python, wheel).status == 0
    result = toy.run("--toolchain=toycc-1.0").only
    assert result["versions"]["toycc"] == "2.0"
    assert result["verdict"] == "ok"


def test_cells_run_a_toolchain_at_a_time_across_indexes(toy):
    toy.write("corpus/more/index.yaml", "cases: {other: {command: ['true'], needs: toycc}}")
    toy.run("--jobs=1")
    results = [record for record in toy.records(toy.run_files()[-1]) if record["type"] == "result"]
    assert [result["toolchain"] for result in results] == ["toycc-1.0"] * 2 + ["toycc-2.0"] * 2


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
    cause = "toolchain toycc-1.5 is unusable: the package index has no release toycc==1.5"
    assert run.results["bug/toycc-1.5/cpu"]["reason"] == cause
    assert "unsatisfiable" not in run.output
    assert "gpuregress show bug/toycc-1.5/cpu" in run.output
    assert "unsatisfiable" in toy.call("gpuregress", "show", "bug/toycc-1.5/cpu").output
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


def listed(project, name):
    return json.loads(project.call("gpuregress", "toolchains", "--json", name).output)[0]


def test_json_gives_the_interpreter_once_it_is_built(toy):
    assert listed(toy, "toycc-1.0")["interpreter"] is None
    toy.call("gpuregress", "toolchains", "--build", "toycc-1.0")
    python = listed(toy, "toycc-1.0")["interpreter"]
    assert toy.call(python, "-c", "import toycc; print(toycc.VERSION)").output == "1.0\n"


DAMAGE = {
    "package deleted": "rm -r lib/*/site-packages/toycc*",
    "module deleted": "rm lib/*/site-packages/toycc/__init__.py",
    "module overwritten": """echo "VERSION = '2.0' #" > lib/*/site-packages/toycc/__init__.py""",
    "bin deleted": "rm -r bin",
}


def build_and_damage(toy, damage):
    # An installed file is a hard link into uv's cache, so the damage would otherwise reach later tests.
    toy.env["UV_CACHE_DIR"] = str(toy.root / "uv-cache")
    toy.run("--toolchain=toycc-1.0")
    toy.call("bash", "-c", DAMAGE[damage], cwd=Path(listed(toy, "toycc-1.0")["interpreter"]).parents[1])


def test_damage_does_not_outlive_its_toolchain_in_the_cache_of_uv(toy):
    build_and_damage(toy, "module overwritten")
    toy.call("gpuregress", "toolchains", "--remove", "toycc-1.0")
    assert toy.run("--toolchain=toycc-1.0").only["verdict"] == "known"


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_toolchain_is_built_again(toy, damage):
    build_and_damage(toy, damage)
    assert listed(toy, "toycc-1.0")["state"] == "damaged"
    assert toy.call("gpuregress", "doctor").status == 1
    assert toy.run("--toolchain=toycc-1.0").only["verdict"] == "known"
    assert listed(toy, "toycc-1.0")["state"] == "built"


def test_a_damaged_toolchain_that_cannot_be_built_again_is_broken(toy):
    toy.run("--toolchain=toycc-1.0")
    shutil.rmtree(Path(listed(toy, "toycc-1.0")["interpreter"]).parent)
    shutil.rmtree(toy.root / "index")
    assert toy.run("--toolchain=toycc-1.0").only["verdict"] == "broken"


def test_doctor_finds_a_default_toolchain_that_cannot_be_built(toy):
    toy.write("matrix.yaml", MATRIX.replace('"1.0"', '"1.5"'))
    doctor = toy.call("gpuregress", "doctor")
    assert doctor.status == 1
    assert "it cannot be built: the package index has no release toycc==1.5" in doctor.output


def test_a_pin_keeps_the_extras_that_a_dependency_asks_for(toy):
    toy.publish("toyrt", "1.0")
    toy.publish("toycc", "1.0", requires=["toyrt; extra == 'cuda'"])
    toy.publish("toytorch", "1.0", requires=["toycc[cuda]==2.0"])
    toy.write("matrix.yaml", "toolchains: {mixed: {pip: [toycc==1.0, toytorch], index: index}}")
    toy.cases(uses=("import toyrt", {"needs": "toycc"}))
    assert toy.run().verdicts == {"uses": "ok"}


def test_a_cache_inside_the_project_takes_none_of_its_uv_settings(toy):
    toy.env["GPUREGRESS_CACHE"] = str(toy.root / ".cache")
    toy.write("pyproject.toml", '[tool.uv]\nconstraint-dependencies = ["toycc<2"]')
    toy.write("matrix.yaml", "toolchains: {latest: {pip: [toycc], index: index}}")
    assert toy.run().only["versions"]["toycc"] == "2.0"


def test_the_running_python_is_used_if_it_is_in_range(toy):
    toy.write("matrix.yaml", 'toolchains: {any: {python: ">=3.10,<4", pip: [toycc], index: index}}')
    assert toy.run().only["versions"]["python"] == sys.version.split()[0]


def test_a_range_with_no_python_is_broken(toy):
    toy.write("matrix.yaml", 'toolchains: {future: {python: ">=3.90", pip: [toycc], index: index}}')
    assert toy.run().only["reason"].endswith("no Python >=3.90 is installed")


def test_a_case_goes_by_the_first_need_that_a_toolchain_declares(toy):
    toy.publish("toytorch", "1.0", requires=["toycc"])
    toy.write("matrix.yaml", "toolchains: {one: {pip: [toytorch], index: index}}")
    toy.cases(both=("import toycc", {"needs": ["toycc", "toytorch"]}))
    assert toy.run().verdicts == {"both": "ok"}


@pytest.mark.parametrize(("interpreter", "reason"), [("absent/python", "cannot start"), ("/bin/true", "not a Python")])
def test_a_bad_interpreter_is_broken(toy, interpreter, reason):
    toy.write("matrix.yaml", f"toolchains: {{mine: {{interpreter: {interpreter}}}}}")
    result = toy.run().only
    assert result["verdict"] == "broken"
    assert reason in result["reason"]


def test_planning_does_not_change_a_toolchain_s_hash():
    toolchain = Toolchain("a", conda=("julia=1.6",))
    before = recipe_hash(toolchain)
    assert toolchain.declared
    assert recipe_hash(toolchain) == before


def test_a_new_key_of_a_toolchain_changes_its_hash():
    @dataclass(frozen=True)
    class Later(Toolchain):
        new_key: str = ""

    assert recipe_hash(Later("a")) == recipe_hash(Toolchain("b"))
    assert recipe_hash(Later("a", new_key="set")) != recipe_hash(Later("a"))
    assert recipe_hash(Later("a", new_key=True)) != recipe_hash(Later("a", prerelease=True))
