"""`gpuregress add`."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from pytest_gpuregress.cli.shared import (
    Corpus,
    Hardware,
    Jobs,
    MatrixFile,
    Toolchains,
    own_sources,
    progress,
    say,
    seconds_of,
)
from pytest_gpuregress.engine.capacity import jobs_from
from pytest_gpuregress.engine.engine import started
from pytest_gpuregress.engine.settings import Settings
from pytest_gpuregress.errors import Place, bad, short_path
from pytest_gpuregress.execute.output import printable
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.plan import Selection
from pytest_gpuregress.spec import values
from pytest_gpuregress.spec.case import Program, Stage
from pytest_gpuregress.spec.index import SCRIPT_SUFFIXES
from pytest_gpuregress.spec.project import Project, load_project
from pytest_gpuregress.spec.publishing import IssueLink
from pytest_gpuregress.triage import adding
from pytest_gpuregress.triage.editing import block
from pytest_gpuregress.triage.pasted import needs_of, script_in
from pytest_gpuregress.triage.survey import Survey, survey, untried


def add(
    script: Annotated[
        Path | None, typer.Argument(metavar="[SCRIPT]", help="A script, or Markdown with one in it.")
    ] = None,
    issue: Annotated[
        str | None, typer.Option(metavar="URL", help="Its report. With no SCRIPT, it is taken from there.")
    ] = None,
    name: Annotated[str | None, typer.Option("--id", metavar="ID", help="The new case's id.")] = None,
    stage: Annotated[Stage | None, typer.Option(help="By default, the one at which it fails.")] = None,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="For each attempt.")] = "120s",
    corpus: Corpus = None,
    matrix: MatrixFile = None,
    toolchain: Toolchains = None,
    hardware: Hardware = None,
    jobs: Jobs = None,
    yes: Annotated[bool, typer.Option("--yes", help="Run an issue's code without asking.")] = False,
) -> int:
    """Try a script over the matrix, and write its entry."""
    project = load_project(sources := own_sources(corpus, matrix))
    if not script and not issue:
        raise bad("there is nothing to add", "Give a script, or --issue URL.")
    name = name or adding.case_id(script or Path("repro"), issue)
    if not re.fullmatch(values.NAME, name) or any(case.id == name for case in project.cases):
        raise bad(f'the id "{name}" is taken, or is not a usable name', "Give another with --id.")
    asked, seconds = Selection(toolchains=toolchain or (), hardware=hardware or ()), seconds_of("--timeout", timeout)
    with tempfile.TemporaryDirectory(prefix="gpuregress-") as folder:
        draft = _draft(script, issue, Path(folder, name.replace("-", "_")), sources.corpus)
        if not script:
            say(printable(draft.read_text()))
            if not yes and not typer.confirm("This code is a stranger's, and would run with your rights. Run it?"):
                return 1
        with started(project, Settings(sources, asked, jobs_from(jobs))) as engine:
            env = adding.default_variables(adding.index_for(project, needs_of(draft), draft))
            found = survey(engine, project, Program(draft, env=env), asked, stage, seconds, progress)
        if (
            not found.tried
            and not found.wants_a_device
            and not (stage is Stage.RUN and not any(r.versions for r in found.results))
        ):
            raise untried(found)
        _write(project, found, name, issue, draft)
    return 0


def _draft(script: Path | None, issue: str | None, stem: Path, corpus: Path) -> Path:
    """Itself, if it is in the corpus; else a copy, apart from neighbours that will not come along."""
    if script and not script.is_file():
        raise bad(f'no file "{script}"', "For a report's URL, use --issue.")
    if script and script.suffix in SCRIPT_SUFFIXES:
        whole = Path(os.path.abspath(script))
        return whole if whole.is_relative_to(corpus) else Path(shutil.copy(script, f"{stem}_case{script.suffix}"))
    markdown = (
        script.read_bytes().decode(json.detect_encoding(script.read_bytes()), "replace")
        if script
        else _fetched(issue or "")
    )
    draft = Path(f"{stem}_case.py")
    draft.write_text(script_in(markdown, Place(script) if script else None), encoding="utf-8")
    return draft


def _fetched(issue: str) -> str:
    from pytest_gpuregress.trackers.access import connect
    from pytest_gpuregress.trackers.client import Refused

    if not (link := IssueLink.parse(issue)):
        raise bad(f'"{issue}" is not an issue on GitHub or Gitea', "Save its script, and give that.")
    try:
        return connect(link.repository.server, (), is_patient=False).issue(link).body
    except Refused as error:
        raise bad(f"cannot read {link}: {error}", "Save its script, and give that.") from None


def _write(project: Project, found: Survey, name: str, issue: str | None, draft: Path) -> None:
    entry = adding.entry_for(found)
    index = adding.index_for(project, [need.name for need in found.case.needs], draft)
    script = draft if draft.is_relative_to(project.sources.corpus) else index.with_name(draft.name)
    if script != draft and script.exists():
        raise bad(f"{short_path(script)} is there already", "Give another --id.")
    entry = {"title": entry.pop("title"), "issue": issue, "script": os.path.relpath(script, index.parent), **entry}
    try:
        if script != draft:
            shutil.copy(draft, script)
        adding.with_entry(project, index, name, entry).write(index)
    except BaseException:
        if script != draft:
            script.unlink(missing_ok=True)
        raise
    say(
        f"Added to {short_path(index)}:",
        *(f"  {line}" for line in block({name: {k: v for k, v in entry.items() if v}})),
    )
    for other, signature in adding.duplicates(project, found):
        say(f"{other} has this signature already: {signature}")
    for result in (
        each for each in found.results if each.verdict is Verdict.BROKEN and each.hardware == entry["hardware"][0]
    ):
        say(f"Not tried on {result.toolchain}: {result.brief_reason}")
    if found.wants_a_device or not found.tried:
        say(
            f"It needs a device: {found.wants_a_device or 'its stage is run'}.",
            "There, use gpuregress run, then accept --regressions.",
        )
    elif not found.failing:
        say(f"It failed nowhere in {', '.join(dict.fromkeys(result.toolchain for result in found.tried))}.")
        say("Try an older release, or other --hardware. A bug of values or speed needs a device, and stage: run.")
