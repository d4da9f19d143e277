import codecs
import json
import random
import textwrap
from dataclasses import replace

import pytest

from pytest_gpuregress.cli.accept import accept
from pytest_gpuregress.errors import BadInput
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.history.run import Run
from pytest_gpuregress.history.runfile import RunWriter
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.plan import Selection, plan
from pytest_gpuregress.spec.project import Sources, load_project
from pytest_gpuregress.triage.agreement import known_rule

VERSIONS = ["3.0.0", "3.1.0", "3.2.0", "3.2.1", "3.10.0"]
HEAD = "# The heading.\ndefaults: {script: bug.py, needs: lib, hardware: [a100, h100]}\ncases:\n  bug:\n"
TAIL = "\n  # The next one.\n  other:   {title: 'kept'}\n"


@pytest.fixture
def accepting(project, monkeypatch):
    monkeypatch.chdir(project.root)
    project.write("corpus/bug.py", "")
    project.write(
        "matrix.yaml", json.dumps({"toolchains": {"lib-{version}": {"versions": VERSIONS, "pip": "lib=={version}"}}})
    )

    def results(seen):
        """`seen` has a letter for each release on a100, then on h100: "." passes, and "-" did not run."""
        loaded = load_project(Sources.find(project.root))
        for cell in plan(loaded, Selection(["bug"])):
            version = cell.toolchain.name.removeprefix("lib-")
            letter = seen.split()[cell.chip.name == "h100"][VERSIONS.index(version)]
            result = Result(cell.id, Verdict.OK, hardware=cell.chip.name, versions={"lib": version}, attempts=2)
            rule = known_rule(cell.case, result)
            failed = "known" if rule and rule.match == letter else "changed" if rule else "regressed"
            verdict = Verdict(("fixed" if rule else "ok") if letter == "." else failed)
            facts = {"outcome": "pass"} if letter == "." else {"outcome": "crash", "signature": letter}
            if letter != "-":
                yield replace(result, verdict=verdict, expected=str(rule), case_hash=cell.case.content_hash(), **facts)

    def accepting(seen, **options):
        writer = RunWriter.kept(project.root, Run.begin(project.root))
        for result in results(seen):
            writer.add(result)
        status = accept(**options)
        return status, {result.verdict.value for result in results(seen)}

    return accepting


@pytest.mark.parametrize(
    ("before", "seen", "after"),
    [
        (
            "expect:\n  # Why.\n  - when: {lib: '>=3.1'}  # note\n    match: 'A'\n",
            ".AAA. .AAA.",
            "expect:\n  # Why.\n  - when: {lib: \">=3.1,<3.10\"}  # note\n    match: 'A'\n",
        ),
        ("expect:\n- match: A\n", "A.... A....", 'expect:\n- match: A\n  when: {lib: "<3.1"}\n'),
        (
            "expect: [{match: A}]  # note\n",
            "AAAAA AA...",
            "expect: [{when: {hardware: [a100]}, match: A}, "
            '{match: A, when: {lib: "<3.2.0", hardware: [h100]}}]  # note\n',
        ),
        ("expect: {match: A}\n", "A.AAA A.AAA", 'expect: {match: A, when: {lib: "!=3.1"}}\n'),
        ("expect: [{match: A}]\n", "-.--- -.---", 'expect: [{match: A, when: {lib: "!=3.1"}}]\n'),
        ("expect: [{match: A}]\n", "---.. ---..", 'expect: [{match: A, when: {lib: "<3.2.1"}}]\n'),
        (
            "expect:\n  -  # well-known\n    match: A\n    when: {lib: '<4'}\n",
            "AAAAB AAAAB",
            'expect:\n  - {when: {lib: ">=3.10,<4"}, outcome: crash, match: B}\n'
            '  -  # well-known\n    match: A\n    when: {lib: "<3.10"}\n',
        ),
        (
            "expect:\n  - {when: {lib: '3.0'}, match: A}\n  - {when: {lib: '3.1'}, match: B}\n",
            "A.... A....",
            "expect:\n  - {when: {lib: '3.0'}, match: A}\n",
        ),
        (
            "expect:\n  # Why.\n  - {match: A}\n",
            "AAAAB AAAAB",
            'expect:\n  - {when: {lib: ">=3.10"}, outcome: crash, match: B}\n'
            '  # Why.\n  - {match: A, when: {lib: "<3.10"}}\n',
        ),
        (
            "title: t  # note\n",
            ".B.-- ...--",
            'title: t  # note\nexpect:\n  - {when: {lib: "3.1", hardware: [a100]}, outcome: crash, match: B}\n',
        ),
    ],
)
def test_only_what_must_change_does(project, accepting, before, seen, after):
    index = project.write("corpus/index.yaml", HEAD + textwrap.indent(before, "    ") + TAIL)
    status, verdicts = accepting(seen, regressions=True)
    assert (status, index.read_text()) == (0, HEAD + textwrap.indent(after, "    ") + TAIL)
    assert verdicts <= {"ok", "known"}


@pytest.mark.parametrize("seed", range(25))
def test_after_accept_a_run_has_no_news(project, accepting, seed):
    chance = random.Random(seed)
    project.write("corpus/index.yaml", HEAD + chance.choice(["    title: t\n", "    variants: {x: {}, y: }\n"]) + TAIL)
    for _ in range(4):
        seen = " ".join("".join(chance.choices(".AB-", [4, 3, 2, 1], k=5)) for _ in range(2))
        status, verdicts = accepting(seen, regressions=True)
        assert (status, verdicts - {"ok", "known"}) == (0, set())


def test_a_regression_or_a_dry_run_writes_nothing(project, accepting, capsys):
    index = project.write("corpus/index.yaml", text := HEAD + TAIL)
    assert accepting("....A .....")[0] == 1
    assert accepting("....A .....", regressions=True, dry_run=True)[0] == 0
    output = capsys.readouterr().out
    assert ("not accepted: bug/lib-3.10.0/a100 regressed" in output, "+    expect:" in output, index.read_text()) == (
        True,
        True,
        text,
    )


def test_the_files_encoding_stays(project, accepting):
    def encoded(text):
        return codecs.BOM_UTF16_LE + (HEAD + f"    expect: [{text}]\n").replace("\n", "\r\n").encode("utf-16-le")

    index = project.root / "corpus/index.yaml"
    index.write_bytes(encoded("{match: A}"))
    accepting("A.... A....")
    assert index.read_bytes() == encoded('{match: A, when: {lib: "<3.1"}}')


def test_rules_that_another_case_shares_are_left(project, accepting):
    index = project.write(
        "corpus/index.yaml", text := HEAD + "    expect: &both [{match: A}]\n  other: {expect: *both}\n"
    )
    with pytest.raises(BadInput, match="other shares these rules"):
        accepting("A.... A....")
    assert (index.read_text(), len(list(index.parent.iterdir()))) == (text, 2)


def test_through_real_runs(project):
    project.cases(
        fixed=("", {"expect": {"raises": "KeyError"}}),
        changed=("1 / 0", {"expect": {"raises": "KeyError"}}),
        broken="import not_there",
    )
    project.run()
    run = project.call("gpuregress", "accept")
    assert (run.status, "not accepted: broken/current/cpu is broken" in run.output) == (1, True), run.output
    assert "Nothing to accept" in project.call("gpuregress", "accept", "fixed", "changed").output
    assert project.run().verdicts == {"fixed": "ok", "changed": "known", "broken": "broken"}
