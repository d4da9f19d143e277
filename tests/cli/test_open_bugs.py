import json

import pytest

MATRIX = """
toolchains:
  lib-{version}: {versions: ["1.0", "2.0"], pip: ["lib=={version}"]}
"""


@pytest.fixture
def project(project):
    def case(hardware, when, **more):
        rule = {"when": when, "match": "it broke"}
        return "print('```')", {"needs": "lib", "hardware": hardware, "stage": "compile", "expect": rule, **more}

    project.write("matrix.yaml", MATRIX)
    project.cases(
        old=case(["t4", "h100"], {"lib": "<2", "hardware": "h100"}, workaround="Pad @it.", control={"args": "--pad"}),
        driven=case("h100", {"driver": "<550"}, control={"args": "--other"}),
        small=case("t4", {}),
    )
    return project


@pytest.mark.parametrize(
    ("toolchain", "chip", "names"),
    [
        ("lib-1.0", "h100", ["old", "driven"]),
        ("lib-1.0", "h200", ["old", "driven"]),
        ("lib-2.0", "h100", ["driven"]),
        ("lib-1.0", "t4", ["small"]),
        ("current", "h100", []),
    ],
)
def test_the_rules_alone_tell_what_is_open(project, toolchain, chip, names):
    run = project.call("gpuregress", "list", "--open", "--toolchain", toolchain, "--hardware", chip, "--json")
    assert [each["case"] for each in json.loads(run.output)] == names


def test_it_gives_work_arounds_provisos_and_what_was_never_tried(project):
    output = project.call("gpuregress", "list", "--open", "--toolchain", "lib-1.0", "--hardware", "h100").output
    assert "avoid  Pad @it." in output
    assert "avoid  See driven.py --other" in output
    assert 'with "it broke", if driver <550' in output
    assert output.endswith("2 open bugs. Open on other chips, and never tried on this hardware: 1.\n")


def test_a_report_to_file_keeps_the_script_and_the_cases_words_as_text(project):
    output = project.call("gpuregress", "show", "old", "--markdown").output
    assert "````python\nprint('```')\n````" in output
    assert "It fails on `lib 1.0, on h100`." in output
    assert "It does not fail on `lib 1.0, on t4; lib 2.0, on h100 and t4`." in output
    assert output.endswith("`Pad @it.`\n\nRun it as `old.py --pad`.\n")


def test_a_bug_is_open_though_the_toolchain_lacks_a_second_need_of_its_script(project):
    project.cases(bug=("", {"needs": ["pytest", "not-installed"], "expect": {"match": "it broke"}}))
    run = project.call("gpuregress", "list", "--open", "--toolchain", "current", "--json")
    assert [each["case"] for each in json.loads(run.output)] == ["bug"]


def test_a_report_to_file_names_a_release_that_the_matrix_lacks(project):
    project.cases(bug=("", {"needs": "lib==3.0", "hardware": "h100", "expect": {"match": "it broke"}}))
    output = project.call("gpuregress", "show", "bug", "--markdown").output
    assert "- The case is for `lib==3.0, on h100`." in output
    assert '\na failure with "it broke"\n' in output
