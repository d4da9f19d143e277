"""A machine that cannot compile C is not the fault of the compiler under test."""

import shutil

import pytest

NO_COMPILER = 'raise RuntimeError("Failed to find C compiler. Please specify via CC environment variable.")'
# Triton builds its launcher in this way.
BUILD = """
    import pathlib, subprocess
    pathlib.Path("main.c").write_text({!r})
    subprocess.check_call(["cc", "-nostdinc", "-I.", "-c", "main.c"])
"""
NO_PYTHON_HEADER = BUILD.format("#include <Python.h>")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize(
    ("script", "rules", "verdict"),
    [
        (NO_COMPILER, {}, "broken"),
        (NO_COMPILER, {"expect": {"raises": "RuntimeError"}}, "broken"),
        (NO_COMPILER, {"expect": {"match": "a real bug"}, "correct": {"raises": "RuntimeError"}}, "broken"),
        (NO_COMPILER, {"expect": {"raises": "RuntimeError", "match": "find C compiler"}}, "known"),
        (NO_PYTHON_HEADER, {}, "broken"),
        (NO_PYTHON_HEADER, {"expect": {"match": "Python.h"}}, "broken"),
        (NO_PYTHON_HEADER, {"expect": {"raises": "CalledProcessError"}}, "broken"),
        (NO_PYTHON_HEADER, {"expect": {"raises": "CalledProcessError", "match": "Python.h"}}, "known"),
        (BUILD.format("#include <stdlib.h>"), {}, "broken"),
        (BUILD.format("generated nonsense"), {}, "regressed"),
    ],
)
def test_it_is_broken_unless_a_rule_names_that_very_failure(project, script, rules, verdict):
    project.attach("NVIDIA H100 80GB HBM3")
    project.cases(launch=(script, {"hardware": "h100", **rules}))
    assert project.run().only["verdict"] == verdict


def test_only_a_device_that_was_not_found_is_a_fault_of_the_set_up(project):
    messages = {"device": "No devices were detected", "function": "no device function found for 'erf'"}
    project.cases(**{name: f"raise RuntimeError({message!r})" for name, message in messages.items()})
    assert project.run().verdicts == {"device": "broken", "function": "regressed"}
