"""Reads what `add` was given, and writes each script or source file in it that may be the reproducer."""

import ast
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import decode_source
from itertools import product
from pathlib import Path

from pytest_gpuregress.config.publishing import IssueLink
from pytest_gpuregress.errors import BadInput, Mistake, Place, bad
from pytest_gpuregress.frameworks import BY_SUFFIX, SUFFIX_BY_SPELLING
from pytest_gpuregress.programs.imports import imported_packages
from pytest_gpuregress.programs.script import SCRIPT_SUFFIXES
from pytest_gpuregress.triage.add import repairs
from pytest_gpuregress.triage.add.clues import Clues
from pytest_gpuregress.triage.add.repairs import Repaired
from pytest_gpuregress.triage.add.report import Excerpt, as_plain_markdown, excerpts_of, notebook_as_report
from pytest_gpuregress.triage.syntax import names_bound, unbound

MAX_BYTES = 4 << 20
MAX_BLOCKS = 100
MAX_DRAFTS = 6

_LIKE_PYTHON = re.compile(r"^ *(>>>|import|from \S+ import|def|raise|assert) |^[\w.]+(\[.*\])?\(.*\)$", re.MULTILINE)
_LIKE_A_TRACEBACK = re.compile(r'\s*(Traceback|File "|-{20}|\S*Error\b)|.*^ *(\^+|File ".*", line \d+.*)$', re.M | re.S)
_IR = re.compile(r"^(?:#\w+ = |module\b|(?:tt|func)\.func\b).*^(?:\}[^\n]*|#-\}|#loc\d* = [^\n]*)$", re.M | re.S)


@dataclass(frozen=True)
class Draft:
    script: Path
    args: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    repairs: Sequence[str] = ()
    is_set_up: bool = False  # It can show a bug by failing, but nothing by passing.
    is_a_guess: bool = False  # It counts only if it gives the reported error. IR that a compiler printed is one.
    is_captured: bool = False


@dataclass(frozen=True)
class Pasted:
    drafts: Sequence[Draft]  # The likeliest comes first.
    prose: str  # This has all that is not code, with quoted output. In a plain script it is the comments.
    is_report: bool = False
    slips: Sequence[Mistake] = ()  # These blocks are meant as Python, and are not.

    @property
    def title(self) -> str:
        heading = re.match(r"\s*# +(.+)", self.prose) if self.is_report else None
        return heading[1].strip() if heading else ""


def read_file(file: Path, stem: Path, corpus: Path) -> Pasted:
    """A script from outside the corpus is copied, away from neighbours that will stay behind. So is a repaired one."""
    if not file.is_file():
        raise bad(f'no file "{file}"', "For a report's URL, use --issue.")
    if file.stat().st_size > MAX_BYTES:
        raise bad(f"it is over the limit of {MAX_BYTES >> 20} MiB", "Give only the reproducer.", Place(file))
    data, suffix = file.read_bytes(), SUFFIX_BY_SPELLING.get(file.suffix[1:].lower(), file.suffix.lower())
    if not data.strip():
        raise bad("it is empty", "Save the reproducer in it.", Place(file))
    if suffix not in (*SCRIPT_SUFFIXES, *BY_SUFFIX):
        report = data.decode(json.detect_encoding(data), "replace")
        return read_report(_from_notebook(report, file) if suffix == ".ipynb" else report, stem, file)
    if suffix == ".sh" and b"\r\n" in data:
        raise bad("a shell cannot read these Windows line endings", "Save it with LF endings.", Place(file))
    text = _decoded(data, file)
    if suffix == ".py":
        code = _python(Excerpt(1, text), file)
        draft = _python_draft([code], repairs.USUAL_IMPORTS, stem)
        prose = "\n".join([*_comments(code.source), code.output])
    else:
        suffix = (suffix in BY_SUFFIX and _source_suffix(text)) or suffix
        draft = _source_draft(text, suffix, text, stem)
        prose = "\n".join(re.findall(r"(?://|#) (.*)", text))
    whole = Path(os.path.abspath(file))
    if not draft.repairs and whole.is_relative_to(corpus) and suffix == file.suffix:
        draft = replace(draft, script=whole)
    elif not draft.repairs:
        shutil.copy(file, draft.script)
    return Pasted([draft], prose)


def read_issue(issue: str, stem: Path) -> Pasted:
    from pytest_gpuregress.trackers.client import Refused
    from pytest_gpuregress.trackers.tracker import connect

    if not (link := IssueLink.parse(issue)) or link.is_on_gitlab:
        raise bad(f'"{issue}" is not an issue on GitHub or Gitea', "Save its script, and give that.")
    try:
        found = connect(link.repository.server, (), is_patient=False).issue(link)
    except Refused as error:
        raise bad(f"cannot read {link}: {error}", "Save its script, and give that.") from None
    return read_report(f"# {found.title}\n\n{found.body}", stem, Path(str(link)))


def read_report(report: str, stem: Path, file: Path) -> Pasted:
    prose = report = as_plain_markdown(report)
    if len(excerpts := excerpts_of(report)) > MAX_BLOCKS:
        raise bad(f"it has more than {MAX_BLOCKS} blocks", "Give only the reproducer and its error.", Place(file))
    blocks, sources, slips = [], [], []
    for excerpt in excerpts:
        try:
            blocks.append(code := _python_block(excerpt, file))
            prose = _without(prose, excerpt.text) + "\n".join(["", *_comments(code.source), code.output])
        except BadInput as error:
            if (suffix := _source_suffix(excerpt.text)) and not re.search("^import ", excerpt.text, re.MULTILINE):
                sources.append((excerpt.text, suffix))
            elif _is_meant_as_python(excerpt):
                slips += error.mistakes
    drafts = _python_drafts(blocks, stem)
    follow_a_script = any(not draft.is_set_up for draft in drafts)
    for text, suffix in sources:
        code_alone = _IR.search(text)
        draft = _source_draft(code_alone[0] + "\n" if code_alone else text, suffix, report, stem)
        drafts.append(replace(draft, is_a_guess=follow_a_script))
    if not drafts and not slips:  # A reduced source file may have no mark of its language but its fence's label.
        labelled = (each for each in excerpts if each.label in SUFFIX_BY_SPELLING)
        drafts = [_source_draft(each.text, SUFFIX_BY_SPELLING[each.label], report, stem) for each in labelled]
    if not drafts:
        raise (
            BadInput(*slips)
            if slips
            else bad("no code in it is a script", "Save its reproducer, and give that.", Place(file))
        )
    if env := Clues(prose).variables:  # They may as well be a work-around's.
        drafts.append(replace(drafts[0], env=env, is_a_guess=True))
    drafts.sort(key=lambda draft: (draft.is_a_guess, draft.is_set_up))
    return Pasted(drafts[:MAX_DRAFTS], prose, is_report=True, slips=slips)


def check_python(script: Path) -> None:
    if repaired := _python(Excerpt(1, _decoded(script.read_bytes(), script)), script).repairs:
        raise bad("this is not Python as it stands", f"gpuregress add would have {repaired[0]}.", Place(script))


def _decoded(data: bytes, file: Path) -> str:
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeDecodeError) as error:
        raise bad(f"it is not text in UTF-8: {error}", "Save it as UTF-8.", Place(file)) from None


def _from_notebook(notebook: str, file: Path) -> str:
    try:
        return notebook_as_report(notebook)
    except ValueError as error:
        raise bad(f"it is not a notebook: {error}", "Save its code as a script, and give that.", Place(file)) from None


def _python(excerpt: Excerpt, file: Path) -> Repaired:
    try:
        return repairs.as_python(excerpt.text)
    except SyntaxError as error:
        place = Place(file, excerpt.line + (error.lineno or 1) - 1)
        raise bad(f"this is not Python: {error.msg}", "Correct that line, and add it again.", place) from None


def _python_block(excerpt: Excerpt, file: Path) -> Repaired:
    """Return a block's code. A line of output can parse as Python by chance, so the block must also do something."""
    code = _python(excerpt, file)
    acts = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.Assign, ast.Call, ast.Raise)
    if not any(isinstance(node, acts) for node in ast.walk(ast.parse(code.source))) or not (
        _is_meant_as_python(excerpt) or any(imported_packages(ast.parse(code.source).body))
    ):
        raise BadInput()
    return code


def _is_meant_as_python(excerpt: Excerpt) -> bool:
    """Guess from a block's looks. Reports often label a traceback as Python, and often leave code unlabelled."""
    is_meant = "py" in excerpt.label or _LIKE_PYTHON.search(excerpt.text) or repairs.PROMPT.search(excerpt.text)
    opens_as_code = re.match(r"\s*(import|from|def|@|>>>|In \[)", excerpt.text)
    return bool(is_meant and (opens_as_code or not _LIKE_A_TRACEBACK.match(excerpt.text)))


def _python_drafts(blocks: Sequence[Repaired], stem: Path) -> list[Draft]:
    """Make a script of each block, with the blocks that define what it uses. Those of fewer blocks come first."""
    imports = repairs.USUAL_IMPORTS.copy()
    for block in reversed(blocks):
        imports |= repairs.imports_in(block.source)
    # A report may define a function twice, once with its work-around.
    ways = product((False, True), range(len(blocks)))
    chains = list(dict.fromkeys(_chain(at, blocks, set(imports), takes_first=first) for first, at in ways))
    needed = {at for chain in chains for at in chain[:-1]}
    drafts = []
    for chain in sorted(chains, key=lambda chain: (len(chain), -len(blocks[chain[-1]].source))):
        draft = _python_draft([blocks[at] for at in chain], imports, stem)
        source = draft.script.read_text(encoding="utf-8")
        is_data = chain[-1] in needed and not re.search(r"^(def|class) ", source, re.MULTILINE)
        only_imports = all(isinstance(each, ast.Import | ast.ImportFrom) for each in ast.parse(source).body)
        is_set_up = draft.is_set_up or is_data or (only_imports and len(blocks) > 1)
        # With no import it may be a line quoted from the library, which would raise the reported error by itself.
        if any(imported_packages(ast.walk(ast.parse(source)))) or unbound(source):
            drafts.append((bool(unbound(source)), replace(draft, is_set_up=is_set_up)))
    return [draft for _, draft in sorted(drafts, key=lambda pair: pair[0])]


def _chain(last: int, blocks: Sequence[Repaired], imported: set[str], *, takes_first: bool) -> tuple[int, ...]:
    """Return the earlier blocks that only make settings, those that define what the last one uses, and that one."""
    seen = set()

    def with_its_needs(at: int) -> Iterator[int]:
        seen.add(at)
        earlier = range(at) if takes_first else range(at - 1, -1, -1)
        for name in sorted((unbound(blocks[at].source) or set()) - imported):
            others = (*earlier, *range(at + 1, len(blocks)))
            definer = next((other for other in others if name in _defined(blocks[other].source)), at)
            if definer not in seen:
                yield from with_its_needs(definer)
        yield at

    settings = [at for at in range(last) if repairs.only_sets_up(blocks[at].source)]
    return tuple(dict.fromkeys([*settings, *with_its_needs(last)]))


def _defined(source: str) -> list[str]:
    body = ast.parse(source).body
    definitions = [each for each in body if isinstance(each, ast.FunctionDef | ast.ClassDef)]
    return [*(each.name for each in definitions), *names_bound(*(each for each in body if each not in definitions))]


def _python_draft(blocks: Sequence[Repaired], imports: dict[str, str], stem: Path) -> Draft:
    source, missing = "", set[str]()
    for block in blocks:
        source = f"{source.rstrip()}\n\n\n{block.source}" if source else block.source
        missing |= unbound(source) or set()
    imported = repairs.with_imports(source, missing, imports)
    called = repairs.with_calls(imported.source)
    done = [f"joined {len(blocks)} blocks"] * (len(blocks) > 1)
    done += [repair for each in (*blocks, imported, called) for repair in each.repairs]
    script = _written(called.source.strip("\n") + "\n", ".py", stem)
    return Draft(script, repairs=list(dict.fromkeys(done)), is_set_up=repairs.only_defines(called.source))


def _source_draft(text: str, suffix: str, report: str, stem: Path) -> Draft:
    return Draft(_written(text, suffix, stem), BY_SUFFIX[suffix].flags_in(report) if suffix in BY_SUFFIX else ())


def _source_suffix(text: str) -> str | None:
    return next((each for each, owner in BY_SUFFIX.items() if re.search(owner.source_suffixes[each], text)), None)


def _written(text: str, suffix: str, stem: Path) -> Path:
    """Any draft may become the case's script, so all have its name, each in a folder of its own."""
    folder = stem.with_name(f"draft-{len(os.listdir(stem.parent))}")
    folder.mkdir()
    (script := folder / f"{stem.name}_case{suffix}").write_text(text, encoding="utf-8")
    return script


def _comments(source: str) -> list[str]:
    return [ast.get_docstring(ast.parse(source)) or "", *re.findall(r"(?:^|\s)# (.*)", source)]


def _without(prose: str, code: str) -> str:
    lines = {line.strip() for line in code.split("\n")}
    return "\n".join(line for line in prose.split("\n") if line.strip(" \t`") not in lines)
