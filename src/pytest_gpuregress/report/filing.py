"""Writes a case as a bug report, for a person to read over and file."""

import shlex
from collections.abc import Iterator, Sequence

from pytest_gpuregress.config.case import Case, Stage
from pytest_gpuregress.config.rules import ALWAYS
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.programs import Program
from pytest_gpuregress.report.evidence import versions_line
from pytest_gpuregress.report.extent import Point, extent
from pytest_gpuregress.report.quoting import block, code

_LANGUAGES = {".py": "python", ".jl": "julia", ".sh": "sh", ".cu": "cpp"}


def bug_report(case: Case, expected: Sequence[Point], results: Sequence[Result]) -> str:
    return "\n\n".join(filter(None, _paragraphs(case, expected, [each for each in results if each.ran])))


def _paragraphs(case: Case, expected: Sequence[Point], results: Sequence[Result]) -> Iterator[str]:
    yield f"# {code(case.title or case.name)}"
    yield "\n".join(f"Reported as {code(link)}." for link in case.issue)
    yield "## Reproducer"
    yield from _program(case.program, case.program.script is not None)
    yield "## Where it fails"
    spared = [each._replace(fails=not each.fails) for each in expected]
    lines = {"It fails on": extent(expected), "It does not fail on": extent(spared)}
    if case.expect and not any(each.fails for each in expected):  # No toolchain of the matrix has such a release.
        chips = ", ".join(chip.name for chip in case.hardware)
        lines["The case is for"] = f"{', '.join(map(str, case.needs)) or 'any toolchain'}, on {chips}"
    yield "\n".join(f"- {words} {code(where)}." for words, where in lines.items() if where)
    yield "" if case.observed else "That is taken from a report, and has not been observed."
    yield "" if case.stage is Stage.RUN else "The failure is in the compiler, and shows with no such chip attached."
    yield "## The failure"
    for result in {each.signature: each for each in results if not each.works}.values():
        yield f"For {code(result.hardware)}, with {code(versions_line(result.versions))}:"
        yield block([f"{result.outcome}: {result.signature or ''}"])
    if all(each.works for each in results):
        rules = [f"{rule.when}: " * (rule.when != ALWAYS) + str(rule) for rule in case.expect]
        yield block(rules) if rules else "None is known."
    if case.workaround or case.control:
        yield "## Work-around"
        yield code(case.workaround)
    if case.control:
        yield from _program(case.control.program, case.control.program.script != case.program.script)


def _program(program: Program, is_shown: bool) -> Iterator[str]:
    script = program.script
    if script and is_shown:
        text = script.read_text(encoding="utf-8", errors="replace").strip("\n")
        yield block([text], _LANGUAGES.get(script.suffix, "text"))
        if "pytest_gpuregress.kit" in text:
            yield "`kit` comes with pytest-gpuregress. Its `tensor(shape, dtype)` is a buffer of zeros on the device."
    words = [*map("=".join, program.env.items()), *([script.name] if script else program.listed()), *program.args]
    yield f"Run it as {code(shlex.join(words))}." if len(words) > 1 or not is_shown else ""
