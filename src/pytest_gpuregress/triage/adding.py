"""From a survey to an entry in an index."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pytest_gpuregress.errors import Mistakes, bad
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.spec import layout, values
from pytest_gpuregress.spec.case import Case, Stage
from pytest_gpuregress.spec.document import read_document
from pytest_gpuregress.spec.project import Project
from pytest_gpuregress.spec.publishing import IssueLink
from pytest_gpuregress.triage.checking import cases_after, unsafe
from pytest_gpuregress.triage.editing import Editor
from pytest_gpuregress.triage.inference import Failure, Sighting, infer_rules, release
from pytest_gpuregress.triage.survey import FAILING, Survey

MIN_TELLING = 12  # characters of a rule's text, for it to mark a duplicate


def case_id(script: Path, issue: str | None) -> str:
    link = IssueLink.parse(issue or "")
    stem = re.sub(r"[^a-z0-9]+", "-", script.stem.lower()).strip("-") or "case"
    prefix = f"{link.repository.path.partition('/')[2]}-{link.number}" if link else ""
    return (
        stem
        if not prefix or prefix in stem
        else prefix
        if stem in ("repro", "bug", "script", "main")
        else f"{prefix}-{stem}"
    )


def entry_for(found: Survey) -> dict[str, Any]:
    """All but its script and its report."""
    case, needs = found.case, [need.name for need in found.case.needs]
    title = _title(case.program.script) or next((result.signature for result in found.failing), None)
    entry: dict[str, Any] = {
        "title": title and title[:120],
        "needs": needs,
        "hardware": [chip.name for chip in case.hardware],
    }
    if case.timeout != Case.timeout:
        entry["timeout"] = f"{case.timeout:g}s"
    if found.wants_a_device or not found.tried:
        return entry | {"needs": [name for name in needs if name != "libtpu"], "stage": Stage.RUN.value}

    package = needs[0] if needs else ""
    releases = sorted({release(result.versions, package) for result in found.tried})
    for result in found.results:
        if result.verdict is Verdict.BROKEN and result.attempts and release(result.versions, package) >= releases[0]:
            raise bad(
                f"nothing can be concluded on {result.toolchain}: {result.reason}", "Leave it out with --toolchain."
            )
    if needs and any(releases[0].release):
        needs[0] += ">=" + re.sub(r"^(\d+\.\d+)\.0$", r"\1", str(releases[0]))
    sightings = [Sighting(r.versions, r.hardware, Failure.of(r) if r.verdict in FAILING else None) for r in found.tried]
    return entry | {"stage": case.stage.value, "kernels": list(case.kernels), "expect": infer_rules(package, sightings)}


def duplicates(project: Project, found: Survey) -> Iterator[tuple[str, str]]:
    """The cases whose rules describe one of its signatures, each with that signature."""
    signatures = dict.fromkeys(result.signature or "" for result in found.failing)
    for case in {case.id: case for case in project.cases}.values():
        telling = [rule for rule in case.expect if len(rule.match or rule.regex or "") >= MIN_TELLING]
        shared = (each for each in signatures for rule in telling if all(re.search(p, each) for p in rule.patterns))
        yield from ((case.id, signature) for signature in list(shared)[:1])


def index_for(project: Project, needs: Sequence[str], script: Path) -> Path:
    """The nearest above a script that is in the corpus already; else its framework's; else the top one."""
    corpus = project.sources.corpus
    above = [folder for folder in script.parents if folder.is_relative_to(corpus)]
    folders = [*above, *(corpus / name for name in needs[:1]), corpus]
    files = (folder / name for folder in folders for name in layout.INDEX_NAMES)
    return next(filter(Path.is_file, files), corpus / layout.INDEX_NAMES[0])


def default_variables(index: Path) -> dict[str, str]:
    """An entry can undo any other default, but `env` merges."""
    defaults = values.given(read_document(index, Mistakes())).get("defaults") if index.exists() else None
    env = defaults and values.given(defaults).get("env")
    return values.environment(env) if env else {}


def with_entry(project: Project, index: Path, name: str, entry: dict[str, Any]) -> Editor:
    editor = Editor(index, None if index.exists() else "format: 1\n")
    defaults = editor.find("defaults")
    inherited = {str(key.value).lower() for key, _ in defaults.value or ()} if defaults else set()
    # It was tried with none of these.
    undone: dict[str, Any] = {
        key: [] for key in inherited & {"args", "needs", "kernels", "expect", "correct", "bounds", "emits", "metrics"}
    }
    editor.set(["cases"], name, undone | {key: value for key, value in entry.items() if value})
    if name not in cases_after(editor, project.matrix.catalogue):
        raise unsafe(editor, "its defaults give every case variants")
    return editor


def _title(script: Path | None) -> str | None:
    docstring = ast.get_docstring(ast.parse(script.read_bytes())) if script and script.suffix == ".py" else None
    return docstring and docstring.strip().partition("\n")[0]
