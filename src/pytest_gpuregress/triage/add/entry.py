"""Turns a survey into an entry in an index."""

import ast
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pytest_gpuregress.config import layout
from pytest_gpuregress.config.case import Case, Stage
from pytest_gpuregress.config.project import Project
from pytest_gpuregress.config.publishing import IssueLink
from pytest_gpuregress.config.yaml import values
from pytest_gpuregress.config.yaml.document import read_document
from pytest_gpuregress.errors import Mistakes, bad, short_path
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.programs.script import PythonScript
from pytest_gpuregress.text import shortened
from pytest_gpuregress.triage.add.offer import INSTALLERS
from pytest_gpuregress.triage.add.survey import MIN_TELLING, Survey
from pytest_gpuregress.triage.index_editor import Editor, cases_after, unsafe
from pytest_gpuregress.triage.inference import Sighting, describes, infer_rules, release, shortest
from pytest_gpuregress.vendors import VENDORS

_VAGUE_STEMS = ("repro", "bug", "script", "main")
_UNDONE_BY_EMPTY = {"args", "needs", "kernels", "expect", "correct", "bounds", "emits", "metrics"}


def case_id(script: Path, issue: str | None) -> str:
    stem = re.sub(r"[^a-z0-9]+", "-", script.stem.lower()).strip("-") or "case"
    if not (link := IssueLink.parse(issue or "")):
        return stem
    prefix = f"{link.repository.path.partition('/')[2]}-{link.number}"
    if prefix in stem:
        return stem
    return prefix if stem in _VAGUE_STEMS else f"{prefix}-{stem}"


def check_id(project: Project, name: str) -> None:
    if not re.fullmatch(values.NAME, name) or any(case.id == name for case in project.cases):
        raise bad(f'the id "{name}" is taken, or is not a usable name', "Give another with --id.")


def add_case(
    project: Project, found: Survey, name: str, about: dict[str, Any], *, is_for_a_device: bool
) -> tuple[Path, dict[str, Any]]:
    """Write both its script and its entry, or neither, and return the index and the entry. Hold the corpus's lock."""
    check_id(project, name)
    draft, learnt = found.draft.script, _learnt(found, is_for_a_device=is_for_a_device)
    index = index_for(project, [need.name for need in found.case.needs], draft)
    script = draft if draft.is_relative_to(project.sources.corpus) else index.with_name(draft.name)
    is_copied = script != draft
    if is_copied and script.exists():
        raise bad(f"{short_path(script)} is there already", "Give another --id.")
    entry = {**about, "title": _title(found, about["title"]), "script": os.path.relpath(script, index.parent)}
    entry = {key: value for key, value in (entry | learnt).items() if value or value is False}
    try:
        if is_copied:
            shutil.copy(draft, script)
        _with_entry(project, index, name, entry).save()
    except BaseException:
        if is_copied:
            script.unlink(missing_ok=True)
        raise
    return index, entry


def duplicates(project: Project, found: Survey) -> Iterator[tuple[str, str]]:
    """Yield each case whose rules describe one of the survey's signatures, with that signature."""
    signatures = dict.fromkeys(result.signature or "" for result in found.failing)
    for case in {case.id: case for case in project.cases}.values():
        telling = [rule for rule in case.expect if len(rule.match or rule.regex or "") >= MIN_TELLING]
        for signature in signatures:
            if any(describes(rule, signature) for rule in telling):
                yield case.id, signature
                break


def index_for(project: Project, needs: Sequence[str], script: Path) -> Path:
    """Choose the nearest index above a script in the corpus, or else its framework's index, or else the top one."""
    corpus = project.sources.corpus
    above = [folder for folder in script.parents if folder.is_relative_to(corpus)]
    folders = [*above, *(corpus / name for name in needs[:1]), corpus]
    files = (layout.file_in(folder, layout.INDEX_NAMES) for folder in folders)
    return next(filter(None, files), corpus / layout.INDEX_NAMES[0])


def default_variables(index: Path) -> dict[str, str]:
    """Return the index's default `env`. An entry can undo any other default, but `env` is merged."""
    defaults = values.given(read_document(index, Mistakes())).get("defaults") if index.exists() else None
    env = defaults and values.given(defaults).get("env")
    return values.environment(env) if env else {}


def telling_package(needs: Sequence[str], sightings: Sequence[Sighting]) -> str:
    """Return the package that rules go by: the leading need, unless only another compiler explains the results."""

    def explains(name: str) -> bool:
        seen = {(release(each.versions, name), each.chip, each.failure) for each in sightings}
        return len(seen) == len({each[:2] for each in seen})

    candidates = [*needs[:1], *(name for name in needs if name in INSTALLERS)]
    return max(candidates, key=explains, default="")


def _title(found: Survey, reported: str) -> str:
    program = found.case.program
    docstring = ast.get_docstring(ast.parse(program.script.read_bytes())) if isinstance(program, PythonScript) else None
    first_line = (docstring or "").strip().partition("\n")[0]
    signature = found.failing[0].signature if found.failing else None
    return shortened(reported or first_line or signature or "", 120)


def _learnt(found: Survey, *, is_for_a_device: bool) -> dict[str, Any]:
    """Return the part of the entry that says where the script runs and how it fails."""
    case, chips = found.case, [chip.name for chip in found.case.hardware]
    entry: dict[str, Any] = {"args": list(found.draft.args), "env": dict(found.draft.env)}
    entry |= {"needs": _needs(found, is_for_a_device=is_for_a_device), "hardware": chips}
    if case.timeout != Case.timeout:
        entry["timeout"] = f"{case.timeout:g}s"
    if is_for_a_device:
        only_to_compile = {name for vendor in VENDORS.values() for name in vendor.compile_needs}
        is_of_values = case.kernels and not found.clues.quotes_a_fault
        rule = {"outcome": "wrong" if is_of_values else ["wrong", "error", "crash"]}
        needs = [name for name in entry["needs"] if name not in only_to_compile]
        return entry | {"needs": needs, "stage": Stage.RUN.value, "observed": False, "expect": [rule]}
    sightings = [Sighting(r.versions, r.hardware, found.failure_of(r)) for r in found.tried if r.hardware in chips]
    rules = infer_rules(telling_package([need.name for need in case.needs], sightings), sightings)
    return entry | {"stage": case.stage.value, "kernels": list(case.kernels), "expect": rules}


def _needs(found: Survey, *, is_for_a_device: bool) -> list[str]:
    """Narrow the leading need, so that it leaves out the releases for which the script is no good."""
    chips, needs = {chip.name for chip in found.case.hardware}, found.case.needs
    results = [each for each in found.results if each.hardware in chips]
    suited = [each for each in results if each.ran or (is_for_a_device and each.wants_device)]
    if not (usable := sorted(set(map(found.release_of, suited)))):
        return list(map(str, needs))
    unusable = [each for each in results if each.verdict is Verdict.BROKEN and each.attempts and each not in suited]
    if torn := next((each for each in unusable if found.release_of(each) in usable), None):
        raise bad(f"nothing can be concluded on {torn.toolchain}: {torn.reason}", "Leave it out with --toolchain.")
    if not needs or not any(usable[0].release):
        return list(map(str, needs))
    spoilt = sorted(set(map(found.release_of, unusable)))
    clauses = [re.sub(r"^(>=\d+\.\d+)\.0$", r"\1", f">={usable[0]}")]
    clauses += [f"!={shortest(each, usable)}" for each in spoilt if usable[0] < each < usable[-1]]
    clauses += [f"<{shortest(each, usable)}" for each in spoilt if each > usable[-1]][:1]
    clauses += [f"{sign}{bound}" for sign, bound in needs[0].range.bounds if sign != ">="]
    return [needs[0].name + ",".join(clauses), *map(str, needs[1:])]


def _with_entry(project: Project, index: Path, name: str, entry: dict[str, Any]) -> Editor:
    editor = Editor(index)
    defaults = editor.find("defaults")
    inherited = {str(key.value).lower() for key, _ in defaults.value or ()} if defaults else set()
    # The script was tried with none of these defaults.
    undone: dict[str, Any] = {key: [] for key in inherited & _UNDONE_BY_EMPTY}
    editor.apply(iter([editor.set(["cases"], name, undone | entry)]))
    if name not in cases_after(editor, project.matrix.catalogue):
        raise unsafe(editor, "its defaults give every case variants")
    return editor
