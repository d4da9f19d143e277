import subprocess

import pytest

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
        assert ("1 / 0" in done.stdout, (project.root / "ran").exists(), "kernels-1" in index.read_text()) == (
            True,
            has_run,
            has_run,
        )
    assert project.run().verdicts == {"kernels-1": "known"}


@pytest.mark.parametrize(("text", "message"), [("import not_there", "needs not-there"), ("def (", "not Python")])
def test_what_cannot_be_tried_leaves_nothing(project, text, message):
    project.write("corpus/index.yaml", "format: 1\n")
    run = project.call("gpuregress", "add", project.write("bug.py", text))
    assert (run.status, message in run.output, len(list(project.root.glob("corpus/*")))) == (4, True, 1), run.output


@pytest.mark.releases
def test_it_picks_the_stage(project, repository):
    project.use_real_releases()
    project.write("corpus/index.yaml", "format: 1\n")
    chosen = ["--toolchain", "triton-3.1.0", "--toolchain", "triton-3.6.0"]
    crash = project.call("gpuregress", "add", repository / "corpus/triton/bitpacked_dot.py", *chosen).output
    assert '{when: {triton: "<3.6"}, outcome: crash, match: "LLVM ERROR: mma16816 data type not supported"}' in crash
    values = project.call("gpuregress", "add", project.write("checks.py", CHECKS), *chosen[:2]).output
    assert ("stage: run" in values, "It needs a device" in values) == (True, True), values
    assert "2 known, 2 ok, 4 skipped. No news." in project.run(*chosen).output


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
