import json
import subprocess

import pytest

from pytest_gpuregress.triage.add.entry import telling_package
from pytest_gpuregress.triage.inference import Failure, Sighting, infer_rules

REPORT = "It breaks:\n\n```\nTraceback: oh no\n```\n\n- like so:\n"
REPORT += "  ```python\n  import lib, os\n  vars(lib)[os.environ['CALL']]()\n  ```\n"
INDEX = """# Mine.
defaults: {args: [x], env: {CALL: fail}}
cases:
  old: {script: old.py, expect: {match: "KeyError: 'old"}}  # note
"""
CHECKS = """
import triton, triton.language as tl
from pytest_gpuregress.kit import tensor
@triton.jit
def fill(out):
    tl.store(out, 1.0)
fill[(1,)](tensor(1))
assert False, "the values differ"
"""


def test_from_markdown_to_an_entry_with_no_news(releases):
    releases.write("corpus/old.py", "")
    index = releases.write("corpus/index.yaml", INDEX)
    added = releases.call(
        "gpuregress", "add", releases.write("Bug.md", REPORT), "--issue", "https://example.invalid/a/lib/issues/7"
    )
    assert index.read_text().removeprefix(INDEX).splitlines()[-6:] == [
        "    needs: [lib>=1.0]",
        "    hardware: [cpu]",
        "    stage: run",
        "    expect:",
        """      - {when: {lib: ">=5.0,<7.0"}, outcome: error, match: "ValueError: new bug"}""",
        """      - {when: {lib: "<5.0"}, outcome: error, match: "KeyError: 'old bug'"}""",
    ], added.output
    assert "old has this signature already" in added.output
    assert "Not tried on lib-6.0" in added.output
    assert "4 known, 2 ok. No news." in releases.run("lib-7", "-k", "not 6.0").output
    assert releases.call("gpuregress", "add", "Bug.md", "--id", "lib-7").status == 4


def test_code_from_an_issue_is_shown_and_runs_only_if_agreed(project, github):
    index = project.write("corpus/index.yaml", "format: 1\ncases:\n")
    issue = github.add_issue(body=f"```py\nimport os\nopen({str(project.root / 'ran')!r}, 'w')\n1 / 0\n```")
    command = ["gpuregress", "add", "--issue", issue["html_url"]]
    for answer, has_run in (("", False), ("n\n", False), ("y\n", True)):
        done = subprocess.run(command, input=answer, cwd=project.root, env=project.env, capture_output=True, text=True)
        assert "1 / 0" in done.stdout
        assert (project.root / "ran").exists() == has_run
        assert ("kernels-1" in index.read_text()) == has_run
    assert project.run().verdicts == {"kernels-1": "known"}


def test_a_long_title_keeps_its_start_though_it_has_no_spaces(project):
    index = project.write("corpus/index.yaml", "format: 1\n")
    added = project.call("gpuregress", "add", project.write("bug.py", f'"""{"x" * 200}"""\n1 / 0'))
    assert f"title: {'x' * 117}...\n" in index.read_text().replace('"', ""), added.output


@pytest.mark.parametrize(("text", "message"), [("import not_there", "needs not-there"), ("def (", "not Python")])
def test_what_cannot_be_tried_leaves_nothing(project, text, message):
    project.write("corpus/index.yaml", "format: 1\n")
    run = project.call("gpuregress", "add", project.write("bug.py", text))
    assert run.status == 4, run.output
    assert message in run.output, run.output
    assert len(list(project.root.glob("corpus/*"))) == 1, run.output


@pytest.mark.releases
def test_it_picks_the_stage(project, repository):
    project.use_real_releases()
    project.write("corpus/index.yaml", "format: 1\n")
    chosen = ["--toolchain", "triton-3.1.0", "--toolchain", "triton-3.6.0"]
    crash = project.call("gpuregress", "add", repository / "corpus/triton/bitpacked_dot.py", *chosen).output
    assert '{when: {triton: "<3.6"}, outcome: crash, match: "LLVM ERROR: mma16816 data type not supported"}' in crash
    of_release = project.write("of_code.py", CHECKS.replace("assert False,", "assert triton.__version__ > '3.2',"))
    of_code = project.call("gpuregress", "add", of_release, *chosen, "--hardware", "h100").output
    assert '{when: {triton: "<3.6"}, outcome: wrong, match: "AssertionError: the values differ"}' in of_code
    assert "stage: compile" in of_code
    values = project.call("gpuregress", "add", project.write("checks.py", CHECKS), *chosen[:2]).output
    assert "stage: run" in values, values
    assert "It needs a device" in values, values
    assert "3 known, 3 ok, 4 skipped. No news." in project.run(*chosen).output


@pytest.mark.parametrize(
    ("grid", "whens"),
    [
        ("AAA AAA", [None]),
        ("ABA ABA", [{"lib": "1.1"}, None]),
        ("... .AA", [{"lib": ">=1.1", "hardware": ["b"]}]),
        ("A.A A.A", [{"lib": "<1.1"}, {"lib": ">=1.2"}]),
    ],
)
def test_the_fewest_rules(grid, whens):
    rows = zip("ab", grid.split(), strict=True)
    seen = [
        Sighting({"lib": f"1.{at}.3"}, chip, None if each == "." else Failure("crash", each))
        for chip, row in rows
        for at, each in enumerate(row)
    ]
    assert [rule.get("when") for rule in infer_rules("lib", seen)] == whens


def test_toolchains_with_one_release_are_told_apart_by_another_package():
    seen = [
        Sighting({"lib": "1.0", "nvrtc": "12.4"}, "a", Failure("error", "A")),
        Sighting({"lib": "1.0", "nvrtc": "12.9"}, "a", None),
    ]
    assert [rule["when"] for rule in infer_rules("lib", seen)] == [{"lib": "1.0", "nvrtc": "12.4", "hardware": ["a"]}]


@pytest.mark.parametrize(("torches", "package"), [(["2.8", "2.9", "2.9"], "torch"), (["2.8", "2.8", "2.9"], "triton")])
def test_rules_go_by_the_compiler_that_explains_the_results(torches, package):
    seen = [
        Sighting({"torch": torch, "numpy": f"2.{at}", "triton": f"3.{at}"}, "a", None if at else Failure("error", "A"))
        for at, torch in enumerate(torches)
    ]
    assert telling_package(["torch", "numpy", "triton"], seen) == package


def refusal_of(project, name, data):
    """Return what `add` says of a file that it must refuse."""
    index = project.write("corpus/index.yaml", "format: 1\n")
    (project.root / name).write_bytes(data)
    run = project.call("gpuregress", "add", name)
    assert run.status == 4, run.output
    assert list(index.parent.iterdir()) == [index]
    assert index.read_text() == "format: 1\n"
    return run.output


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("bug.py", b"import os\n%env A=1\nos.abort(", "bug.py:3: this is not Python"),
        ("bug.md", b"Look:\n\n```python\nimport os\nos.abort(\n```", "bug.md:5: this is not Python"),
        ("bug.md", b"It says:\n```python\nraise KeyError(1)\n```", "no code in it is a script"),
        ("bug.py", "# Gr\xf6\xdfe".encode("latin-1"), "bug.py:1: it is not text in UTF-8"),
        ("bug.py", "import os".encode("utf-16"), "bug.py:1: it is not text in UTF-8"),
        ("bug.py", b"import asyncio\nawait asyncio.sleep(0)", "a mistake of its own: SyntaxError"),
        ("bug.py", b" \n", "bug.py:1: it is empty"),
        ("bug.md", b"```python\rimport os\ros.pth\r```", "has a mistake"),
        ("BUG.PY", b"[].apend(1)", "has a mistake"),
        ("bug.py", b"ones(3)", "uses ones, which it never defines"),
        ("bug.py", b"import os\nos.pth", "has a mistake"),
        ("bug.py", b"[].apend(1)", "has a mistake"),
        ("bug.py", b"def f(a): pass\nf()", "has a mistake"),
        ("bug.py", b"import re\nre.sub('a', lambda: 1, 'a')", "has a mistake"),
        ("bug.py", b"open('weights.npy')", "was not given"),
        ("bug.py", b"input()", "was not given"),
        ("bug.py", b"import sys\nn = int(sys.argv[1])", "was not given"),
        ("bug.py", b"import os\nos.environ['MODEL']", "was not given"),
        ("bug.py", b"import argparse\np = argparse.ArgumentParser()\np.add_argument('n')\np.parse_args()", "not given"),
        ("bug.sh", b"set -e\r\nexit 0\r\n", "Windows line endings"),
        ("bug.sh", b"if true; then\n", "has a mistake"),
        ("bug.sh", b"set -u\necho $1\n", "was not given"),
    ],
)
def test_a_slip_is_never_recorded_as_the_bug(project, name, data, message):
    assert message in refusal_of(project, name, data)


SET_UP = "```python\nimport os\nprint('This block is the longest of the report, on', os.name)\n```\n"


def test_the_block_that_fails_is_taken(project):
    project.write("corpus/index.yaml", "format: 1\n")
    project.write("bug.md", SET_UP + "```\nimport os\nraise KeyError('boom')\n```")
    project.call("gpuregress", "add", "bug.md")
    assert project.run().only["signature"] == "KeyError: 'boom'"


def test_a_report_that_fails_nowhere_is_entered_only_as_a_guard(project):
    said = refusal_of(project, "bug.md", f"{SET_UP}```\nkernel[(1,)](x)\n```".encode())
    assert "Tried run for cpu on current." in said
    assert "name 'kernel' is not defined" in said
    assert "gpuregress add bug.md --passing" in said
    project.call("gpuregress", "add", "bug.md", "--passing")
    assert project.run().verdicts == {"bug": "ok"}


def test_set_up_alone_is_no_guard(project):
    said = refusal_of(project, "bug.py", b"import os\nos.getcwd()\ndef launch(size):\n    os.abort()")
    assert "it calls none of its functions" in said


def test_another_failure_than_the_reported_one_needs_consent(project):
    said = refusal_of(project, "bug.md", b"```py\nimport os\n{}['tile']\n```\nIt gives `ValueError: no such layout`.")
    assert "reported  ValueError: no such layout" in said
    assert "seen      KeyError: 'tile'" in said
    assert "It does not fail as reported" in project.call("gpuregress", "add", "bug.md", "--yes").output
    assert project.run().verdicts == {"bug": "known"}


def report_on(release, error=""):
    return f"# It fails\nWith lib {release}:\n```python\nimport lib\nlib.fail()\n```\n{error}"


def test_the_reported_release_is_offered_and_then_added(releases):
    releases.write("corpus/index.yaml", "format: 1\n")
    pinned = {"versions": ["3.0", "7.0"], "pip": "lib=={version}", "index": "index"}
    matrix = releases.write("matrix.yaml", json.dumps({"toolchains": {"lib-{version}": pinned}}))
    before, report = matrix.read_text(), releases.write("bug.md", report_on("4.0", "ValueError: new bug"))
    refused = releases.call("gpuregress", "add", report)
    assert refused.status == 4
    assert 'pip: ["lib==4.0.*"]' in refused.output
    assert matrix.read_text() == before
    added = releases.call("gpuregress", "add", report, "--yes").output
    assert "It gives the reported error on lib-4.0." in added
    assert "needs: [lib>=4.0]" in added  # 3.0 has another bug.
    assert "1 known, 1 ok. No news." in releases.run().output


@pytest.fixture
def lacking_6(releases):
    """The matrix has one release of the library, and the release that `add` will offer cannot be imported."""
    pinned = {"pip": "lib==3.0", "index": "index"}
    releases.write("matrix.yaml", json.dumps({"toolchains": {"lib-3.0": pinned}}))
    releases.write("corpus/index.yaml", "format: 1\n")
    return releases


@pytest.mark.parametrize("error", ["", "ValueError: no such layout"], ids=["no error", "another error"])
def test_a_failure_with_neither_the_reported_error_nor_release_is_refused(lacking_6, error):
    lacking_6.write("bug.md", report_on("6.0", error))
    refused = lacking_6.call("gpuregress", "add", "bug.md", "--yes")
    assert refused.status == 4, refused.output
    assert "the report is about lib 6.0, which was not tried" in refused.output
    assert "To enter this failure: gpuregress add bug.md --yes --toolchain lib-3.0\n" in refused.output
    lacking_6.call("gpuregress", "add", "bug.md", "--yes", "--toolchain", "lib-3.0")
    assert lacking_6.run().verdicts == {"bug": "known"}


def test_an_offered_toolchain_that_cannot_run_the_script_is_not_added(lacking_6):
    added = lacking_6.call(
        "gpuregress", "add", lacking_6.write("bug.md", report_on("6.0", "KeyError: 'old bug'")), "--yes"
    )
    assert "It gives the reported error on lib-3.0." in added.output
    assert "lib-6.0" not in (lacking_6.root / "matrix.yaml").read_text()


def test_failures_of_other_releases_are_not_the_bug_of_one_that_works(releases):
    said = refusal_of(releases, "bug.md", report_on("7.0").encode())
    assert "fails only on other releases" in said
    assert "To enter the other failure: gpuregress add bug.md --toolchain lib-1.0 --yes" in said


def test_another_failure_is_not_entered_if_the_newest_release_passes(releases):
    report = "It gives wrong results:\n```py\nimport lib\nif lib.VERSION == '1.0':\n    raise KeyError('too new')\n```"
    releases.write("corpus/index.yaml", "format: 1\n")
    run = releases.call("gpuregress", "add", releases.write("bug.md", report), "--yes")
    assert run.status == 4, run.output
    assert "the report tells of wrong values, and its code checks none" in run.output


def test_a_first_toolchain_leaves_the_other_cases_in_current(project):
    project.cases(old=("import yaml", {"needs": ["pyyaml"]}))
    project.publish("real_name", "1.0", "def fail():\n    raise KeyError('bug')")
    project.env["UV_INDEX_URL"] = (project.root / "index").as_uri()
    (project.root / "index/real_name").rename(project.root / "index/real-name")
    project.write("bug.py", "import real_name\nreal_name.fail()")
    assert "--needs real-name" in project.call("gpuregress", "add", "bug.py", "--yes").output
    assert not (project.root / "matrix.yaml").exists()
    added = project.call("gpuregress", "add", "bug.py", "--yes", "--needs", "real-name")
    results = {cell: result["verdict"] for cell, result in project.run().results.items()}
    assert results == {"old/current/cpu": "ok", "bug/current/cpu": "skipped", "bug/real-name/cpu": "known"}, (
        added.output
    )


def test_an_import_is_named_after_its_distribution(project):
    project.write("corpus/index.yaml", "format: 1\n")
    project.write("bug.py", "import markdown_it\nmarkdown_it.MarkdownIt('none')")
    assert "needs: [markdown-it-py>=" in project.call("gpuregress", "add", "bug.py").output


ON_A_DEVICE = """
import os, random
if os.environ["CUDA_VISIBLE_DEVICES"]:
    assert False, f"the values differ by {random.random()}"
"""


@pytest.mark.releases
def test_wrong_values_get_their_rule_from_an_attached_chip_or_from_their_first_run(project):
    project.use_real_releases()
    index, one = project.write("corpus/index.yaml", "format: 1\n"), ["--toolchain", "triton-3.6.0"]
    project.write("bug.py", ON_A_DEVICE + CHECKS)
    project.call("gpuregress", "add", "bug.py", "--id", "unseen", *one)
    assert "observed: false" in index.read_text()
    project.attach("NVIDIA H100 80GB HBM3")
    added = project.call("gpuregress", "add", "bug.py", "--id", "seen", *one).output
    assert '{outcome: wrong, match: "AssertionError: the values differ by *"}' in added
    assert project.run(*one, "--hardware", "h100").verdicts == {"seen": "known", "unseen": "known"}


def test_a_reported_rule_that_a_run_refutes_is_observed_once_accepted(project):
    project.cases(bug=("", {"observed": False, "expect": {"outcome": "wrong"}}))
    assert project.run().status == 0
    project.call("gpuregress", "accept")
    project.write("corpus/bug.py", "assert False")
    assert project.run().status == 1


def test_a_release_that_is_too_old_for_the_script_is_left_out(project):
    project.publish("lib", "1.0")
    project.publish("lib", "2.0", "def fail():\n    None.shape\n")
    pinned = {"versions": ["1.0", "2.0"], "pip": "lib=={version}", "index": "index"}
    project.write("matrix.yaml", json.dumps({"toolchains": {"lib-{version}": pinned}}))
    project.write("corpus/index.yaml", "format: 1\n")
    project.call("gpuregress", "add", project.write("bug.py", "import lib\nlib.fail()"))
    result = project.run().only
    assert result["toolchain"] == "lib-2.0"
    assert result["verdict"] == "known"


ABORTS = "import os, random\nos.write(2, b'LLVM ERROR: bad value (%d)\\n' % random.randrange(10**6))\nos.abort()"
NAMED = "import secrets\nraise KeyError(f'the pass has no value named v{secrets.token_hex(4)}x')"
VARYING = {
    "measured": "import random\nd = random.random()\nassert d < 0, f'max abs diff {d:.4f}'",
    "counted": "import random\nraise TypeError(f'{random.randrange(10**6)} elements differ after {random.random()} s')",
    "bare": "import random\nassert random.random() < 0",
}


@pytest.mark.parametrize("script", [*VARYING.values(), ABORTS, NAMED], ids=[*VARYING, "native", "named"])
def test_what_is_added_is_known_though_its_numbers_vary(project, script):
    project.write("corpus/index.yaml", "format: 1\n")
    project.call("gpuregress", "add", project.write("bug.py", script))
    assert project.run().verdicts == {"bug": "known"}


def test_what_is_accepted_is_known_though_its_numbers_vary(project):
    project.cases(**VARYING)
    project.run()
    project.call("gpuregress", "accept", "--regressions")
    assert project.run().verdicts == dict.fromkeys(VARYING, "known")


def test_the_rule_for_one_bare_assert_does_not_excuse_another(project):
    project.write("corpus/index.yaml", "format: 1\n")
    project.write("bug.py", "import os\nassert 'EARLY' not in os.environ\nassert 1 > 2")
    project.call("gpuregress", "add", "bug.py")
    project.env["EARLY"] = "1"
    assert project.run().verdicts == {"bug": "changed"}
    project.call("gpuregress", "accept")
    assert project.run().verdicts == {"bug": "known"}
    del project.env["EARLY"]
    assert project.run().verdicts == {"bug": "changed"}


def test_a_toolchain_that_only_brings_the_compiler_is_not_built(project):
    project.write("matrix.yaml", "toolchains: {large: {pip: [torch==2.8.0]}}")
    project.env["UV_OFFLINE"] = "1"
    said = refusal_of(project, "bug.py", b"import triton")
    assert "no toolchain has triton" in said
    assert "building" not in said


ON_A_TPU = """
import jax
from jax.experimental import pallas as pl

def copy(source, target):
    target[...] = source[...]

block = jax.numpy.ones((8, 128))
pl.pallas_call(copy, out_shape=block)(block)  # On a TPU. With interpret=True, it would run anywhere.
"""


@pytest.mark.releases
def test_a_comment_does_not_send_a_kernel_to_the_cpu(project):
    project.use_real_releases()
    project.write("corpus/index.yaml", "format: 1\n")
    added = project.call("gpuregress", "add", project.write("bug.py", ON_A_TPU), "--toolchain", "jax-0.6.2").output
    assert "hardware: [tpu-v6e]" in added
    assert "expect:" not in added


@pytest.mark.releases
@pytest.mark.parametrize(
    ("later", "needs"), [("pass", "[triton>=3.1]"), ("raise ValueError('a clear refusal')", '["triton>=3.1,<3.6"]')]
)
def test_a_quoted_error_may_lie_where_an_older_release_needs_a_device(project, later, needs):
    project.use_real_releases()
    project.write("corpus/index.yaml", "format: 1\n")
    script = CHECKS.rpartition("assert")[0] + f"if triton.__version__ < '3.2':\n    raise SystemExit(77)\n{later}"
    report = project.write("bug.md", f"```py{script}\n```\nIt ends with `RuntimeError: the launch has failed`.")
    chosen = ["--toolchain", "triton-3.1.0", "--toolchain", "triton-3.6.0", "--hardware", "h100"]
    added = project.call("gpuregress", "add", report, *chosen, "--yes").output
    assert "It needs a device" in added
    assert f"needs: {needs}" in added
