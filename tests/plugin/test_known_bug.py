import re

import pytest

TESTS = """
import atexit, os, sys, time
import pytest

def raises(error):
    raise error

def aborts(words):
    os.write(2, words)
    os.abort()

@pytest.mark.parametrize("body", [
    pytest.param(body, marks=pytest.mark.known_bug(case, **more), id=name) for name, case, more, body in [
        ("known-XFAIL", "error", {}, lambda: raises(KeyError("the bug"))),
        ("other-FAILED", "error", {}, lambda: raises(KeyError("a typo"))),
        ("fixed-FAILED", "error", {}, lambda: None),
        ("values-XFAIL", "wrong", {}, lambda: raises(AssertionError("mine"))),
        ("flaky-PASSED", "flaky", {}, lambda: None),
        ("past-PASSED", "past", {}, lambda: None),
        ("back-FAILED", "past", {}, lambda: raises(KeyError("the bug"))),
        ("away-PASSED", "chip", {}, lambda: None),
        ("aimed-XFAIL", "chip", {"hardware": "h100"}, lambda: raises(KeyError("the bug"))),
        ("abort-XFAIL", "crash", {}, lambda: aborts(b"the bug")),
        ("raised-XFAIL", "any", {}, lambda: raises(KeyError("the bug"))),
        ("unlike-FAILED", "crash", {}, lambda: aborts(b"another")),
        ("mended-FAILED", "crash", {}, lambda: None),
        ("skips-SKIPPED", "crash", {}, lambda: pytest.skip()),
        ("hang-XFAIL", "hang", {}, lambda: time.sleep(600)),
        ("late-FAILED", "crash", {}, lambda: (atexit.register(aborts, b"the bug"), raises(KeyError("new")))),
        ("typo-ERROR", "eror", {}, lambda: None),
    ]
])
def test_it(body):
    body()

@pytest.fixture
def aborting():
    aborts(b"the bug")

@pytest.mark.known_bug("crash")
@pytest.mark.known_bug("error")
@pytest.mark.parametrize("_", ["fixture-XFAIL"])
def test_two(aborting, _):
    pass
"""


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_suite_survives_its_known_bugs(project, workers):
    error = {"outcome": "error", "match": "the bug"}
    project.cases(
        error=("", {"expect": error}),
        wrong=("", {"expect": {"outcome": "wrong", "match": "the script's own words"}}),
        flaky=("", {"expect": error | {"flaky": True}}),
        past=("", {"expect": error | {"when": {"pytest": "<8"}}}),
        chip=("", {"expect": error, "hardware": "h100"}),
        crash=("", {"expect": error | {"outcome": "crash"}}),
        any=("", {"expect": {"match": "the bug"}}),
        hang=("", {"expect": {"outcome": "timeout"}, "timeout": "1s"}),
    )
    project.write("pytest.ini", "[pytest]\naddopts = tests -m nothing")
    project.write("tests/test_own.py", TESTS)
    run = project.call("pytest", "-m=", workers, "--strict-markers", "--junitxml=out.xml")
    kinds = {
        "failure": "FAILED",
        "error": "ERROR",
        'skipped type="pytest.xfail"': "XFAIL",
        'skipped type="pytest.skip"': "SKIPPED",
        "": "PASSED",
    }
    found = re.findall(
        r'name="test_\w+\[\w+-(\w+)\]"[^>]*>(?:<(failure|error|skipped type="\S+"))?',
        (project.root / "out.xml").read_text(),
    )
    assert [wanted for wanted, _ in found] == [kinds[kind] for _, kind in found], run.output
    assert (len(found), run.output.count("\nfixed: "), 'Did you mean "error"?' in run.output) == (18, 2, True)
    project.assert_nothing_left()
