"""`gpuregress bisect`."""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import pytest
import typer

from pytest_gpuregress.cli.shared import (
    Corpus,
    Hardware,
    Jobs,
    MatrixFile,
    OnDevice,
    Toolchains,
    find_sources,
    progress,
    say,
)
from pytest_gpuregress.engine.capacity import jobs_from
from pytest_gpuregress.engine.engine import started
from pytest_gpuregress.engine.sampling import sampled
from pytest_gpuregress.engine.settings import Settings
from pytest_gpuregress.errors import bad
from pytest_gpuregress.git import ask_git, run_git
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.plan import Selection, named_cases, plan
from pytest_gpuregress.spec.project import load_project
from pytest_gpuregress.spec.toolchain import CURRENT, Toolchain
from pytest_gpuregress.toolchains.cache import built_prefix
from pytest_gpuregress.triage import bisection
from pytest_gpuregress.triage.bisection import State, changes, obstacle, said
from pytest_gpuregress.triage.releases import pinned, published

SAME, DIFFERENT, UNTRIED = 0, 10, 11
# To git, 1 is "new", 255 "stop" and 125 "skip". A step that fails in any other way must not read as "new".
_STEP = f'cd "$0" && "$@"; case $? in {SAME}) exit 0;; {DIFFERENT}) exit 1;; 2) exit 255;; *) exit 125;; esac'


def bisect(
    name: Annotated[str, typer.Argument(metavar="CASE")],
    metric: Annotated[str | None, typer.Option(metavar="NAME", help="Also where this metric changes.")] = None,
    is_published: Annotated[bool, typer.Option("--published", help="Among all published releases.")] = False,
    every: Annotated[bool, typer.Option("--every", help="Try each, to find what came and went.")] = False,
    git: Annotated[Path | None, typer.Option(metavar="DIR", help="Among this repository's commits.")] = None,
    build: Annotated[str | None, typer.Option(metavar="CMD", help="The shell command that installs a commit.")] = None,
    old: Annotated[str | None, typer.Option(metavar="REV", help="A commit from before the change.")] = None,
    new: Annotated[str, typer.Option(metavar="REV", help="A commit from after it.")] = "HEAD",
    step: Annotated[Path | None, typer.Option(hidden=True)] = None,
    corpus: Corpus = None,
    matrix: MatrixFile = None,
    toolchain: Toolchains = None,
    hardware: Hardware = None,
    jobs: Jobs = None,
    on_device: OnDevice = False,
) -> int:
    """Find the releases, or the commit, where a case's outcome, signature or metric changes."""
    project = load_project(sources := find_sources(corpus, matrix))
    cases = [bisection.without_expectations(case, metric) for case in named_cases(project.cases, [name])]
    if len({case.id for case in cases}) > 1:
        raise bad(f'"{name}" names several cases', "Give one.")
    settings = Settings(
        sources, Selection(toolchains=[CURRENT.name], hardware=hardware or (), on_device=on_device), jobs_from(jobs)
    )
    if not (cells := plan(replace(project, cases=tuple(cases)), settings.selection)):
        raise bad(f"{name} has no cell for that hardware")

    def state_of(chosen: Toolchain) -> State:
        with started(project, settings) as engine:
            here = [replace(cell, toolchain=chosen) for cell in cells]
            engine.prepare(here, progress)
            return list({result.cell: result for result in sampled(engine, here, lambda line: None)}.values())

    if not git:
        if build or old:
            raise bad("--build and --old go with --git")
        releases = pinned(cases[0], project.matrix.select(toolchain or project.matrix.toolchains))
        return _among_releases(
            list((published(cases[0], releases) if is_published else releases).values()), state_of, every
        )
    chosen, *others = project.matrix.select(toolchain or [CURRENT.name])
    if not build or not old or others or not chosen.interpreter:
        raise bad(
            "--git needs --build, --old, and one --toolchain with an interpreter", "The build installs into that."
        )

    if not step and ask_git(git, "ls-files", "--", str(cases[0].place.file)):
        raise bad(
            "the case is in that repository, so it would change from commit to commit", "Give a copy with --corpus."
        )

    def built_state() -> State | None:
        if subprocess.run(build, shell=True, cwd=git, stdout=sys.stderr).returncode:
            return None
        progress(f"{ask_git(git, 'rev-parse', '--short', 'HEAD')}: {_in_words(state := state_of(chosen))}")
        return None if obstacle(state) else state

    return _one_step(step, built_state) if step else _among_commits(git, old, new, built_state)


def _among_releases(toolchains: Sequence[Toolchain], state_of: Callable[[Toolchain], State], every: bool) -> int:
    states: dict[int, State] = {}

    def state(at: int) -> State:
        if at not in states:
            states[at] = state_of(toolchains[at])
            progress(f"{toolchains[at].name}: {_in_words(states[at])}")
        return states[at]

    steps = list(
        bisection.bisect(
            len(toolchains), state, [at for at, each in enumerate(toolchains) if every or built_prefix(each)]
        )
    )
    for each in steps:
        stepped_over = [toolchains[at].name for at in range(each.before + 1, each.after)]
        doubt = f" (or {', '.join(stepped_over)}, which could not be tried)" if stepped_over else ""
        say(
            f"{toolchains[each.after].name}{doubt}, after {toolchains[each.before].name}:",
            *(f"  {line}" for line in each.changes),
        )
    usable = [toolchains[at].name for at in sorted(states) if not obstacle(states[at])]
    if len(usable) < 2:
        say("Fewer than two releases could be tried.")
        return pytest.ExitCode.NO_TESTS_COLLECTED
    if not steps:
        say(f"No change was seen from {usable[0]} to {usable[-1]}.")
    if untried := [each.name for at, each in enumerate(toolchains) if at not in states]:
        say(f"Not tried, since their neighbours agree: {', '.join(untried)}. --every tries them.")
    return pytest.ExitCode.OK


def _among_commits(folder: Path, old: str, new: str, built_state: Callable[[], State | None]) -> int:
    commits = [
        ask_git(folder, "rev-parse", "--verify", "--end-of-options", f"{each}^{{commit}}") for each in (old, new)
    ]
    if not all(commits):
        raise bad(f'{folder} has no commit "{new if commits[0] else old}"')
    if ask_git(folder, "status", "--porcelain", "--untracked-files=no") or ask_git(folder, "bisect", "log"):
        raise bad(f"{folder} has changes, or a bisection under way", "Commit or stash them, or run git bisect reset.")
    git = functools.partial(run_git, folder, shown=True)
    if git("bisect", "start", "--term-old=old", "--term-new=new").returncode:
        raise bad(f"git cannot bisect in {folder}")
    try:
        ends = []
        for commit in commits:
            if git("checkout", "--quiet", commit).returncode or not (state := built_state()):
                raise bad(f"the case cannot be tried at {commit[:10]}", "Give --old and --new that build.")
            ends.append(state)
        if not (found := changes(*ends)):
            say(f"No change was seen from {old} to {new}.")
            return pytest.ExitCode.OK
        with tempfile.NamedTemporaryFile("w") as file:
            print(*(result.to_line() for result in ends[0]), sep="\n", file=file, flush=True)
            again = [
                "sh",
                "-c",
                _STEP,
                os.getcwd(),
                sys.executable,
                "-m",
                "pytest_gpuregress",
                *sys.argv[1:],
            ]
            for words in (["old", commits[0]], ["new", commits[1]], ["run", *again, f"--step={file.name}"]):
                git("bisect", *words)
        suspects = re.findall(
            r"^# (?:possible )?first .?new.? commit: (.*)", ask_git(folder, "bisect", "log"), re.MULTILINE
        )
        heading = "The first commit that differs from the old one:" if len(suspects) == 1 else "It is one of these:"
        say(*([heading, *(f"  {each}" for each in suspects)] if suspects else ["git bisect did not finish."]))
        say(f"From {old} to {new}:", *(f"  {line}" for line in found))
        return int(len(suspects) != 1)
    finally:
        git("bisect", "reset")


def _one_step(file: Path, built_state: Callable[[], State | None]) -> int:
    """git bisect run calls this."""
    state = built_state()
    old = [Result.from_record(json.loads(line)) for line in file.read_text().splitlines()]
    return UNTRIED if not state else DIFFERENT if changes(old, state) else SAME


def _in_words(state: State) -> str:
    return (
        f"cannot be tried: {why}"
        if (why := obstacle(state))
        else "; ".join(dict.fromkeys(filter(None, map(said, state))))
    )
