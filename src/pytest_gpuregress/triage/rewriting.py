"""Rewrites one case's rules in its index."""

from collections.abc import Sequence
from typing import Any

from yaml import MappingNode, SequenceNode

from pytest_gpuregress.history.result import Result
from pytest_gpuregress.plan import Cell
from pytest_gpuregress.spec.case import Case
from pytest_gpuregress.spec.rules import Condition, Rule
from pytest_gpuregress.spec.versions import Range, release_of
from pytest_gpuregress.triage.agreement import known_rule
from pytest_gpuregress.triage.editing import Editor, Quoted
from pytest_gpuregress.triage.inference import Failure, Sighting, infer_rules
from pytest_gpuregress.triage.narrowing import narrowed


def rewrite_rules(
    editor: Editor, case: Case, cells: Sequence[Cell], results: Sequence[Result], taken: Sequence[Result]
) -> None:
    """`cells` are all that the matrix has for it, `results` all that the run has, and `taken` those to agree with."""
    package = case.package
    ran = {result.cell for result in results}
    untried = [  # these stay as they were
        Sighting({package: pins[0]}, cell.chip.name, None)
        for cell in cells
        if cell.id not in ran and (pins := cell.toolchain.declared.get(package))
    ]
    remains = [narrowed(rule, case, package, results, taken, untried) for rule in case.expect]
    added = []
    for old in (None, *case.expect):
        failed = [result for result in taken if not result.works and known_rule(case, result) is old]
        for settings in infer_rules(package, _sightings(case, results, failed) + untried):
            added.append(_inside(settings, old.when if old else Condition(), package))
    _edit(editor, case, added, remains)


def _sightings(case: Case, results: Sequence[Result], failed: Sequence[Result]) -> list[Sighting]:
    """A chip that did not run has one too, so that no new rule reaches it."""
    seen = [Sighting(each.versions, each.hardware, Failure.of(each) if each in failed else None) for each in results]
    ran_on = {result.hardware for result in results}
    return seen + [Sighting(results[0].versions, chip.name, None) for chip in case.hardware if chip.name not in ran_on]


def _inside(settings: dict[str, Any], old: Condition, package: str) -> dict[str, Any]:
    """A changed failure is known no more widely than the one that it replaces."""
    inherited = {key: value for key, value in _when(old).items() if key not in (package, "hardware")}
    when = settings.get("when", {}) | inherited
    span = Range.parse(when.get(package, ""))
    is_open_ended = not any(sign in ("<", "==") for sign, _ in span.bounds)
    if is_open_ended and (ceiling := _ceiling(old.ranges.get(package, ()))):
        when[package] = Quoted(f"{span.text},{ceiling}" if span.text else ceiling)
    failure = {key: value for key, value in settings.items() if key != "when"}
    return {"when": when, **failure} if when else failure


def _ceiling(spans: Sequence[Range]) -> str | None:
    """The highest of their upper bounds, as a clause."""
    bounds = [bound for span in spans for bound in span.bounds]
    clauses = [f"{sign.replace('==', '<=')}{version}" for sign, version in bounds if sign in ("<", "<=", "==")]
    return max(clauses, key=lambda clause: release_of(clause.lstrip("<=")), default=None)


def _edit(editor: Editor, case: Case, added: Sequence[dict[str, Any]], remains: Sequence[list[Rule]]) -> None:
    """`remains` has what is left of each of its rules."""
    entry = ["cases", case.id, "variants", case.variant] if case.variant else ["cases", case.id]
    expect = [*entry, "expect"]
    written = editor.find(*expect)
    if isinstance(written, MappingNode) and not added and len(remains[0]) == 1:
        _set_when(editor, expect, case.expect[0].when, remains[0][0].when)
        return
    is_own = isinstance(written, SequenceNode) and all(editor.find(*expect, at) for at in range(len(written.value)))
    if not is_own or not any(remains):
        kept = [_settings(rule) for rules in remains for rule in rules]
        editor.set(entry, "expect", [*added, *kept])
        return
    for at in reversed(range(len(remains))):
        old, new = case.expect[at], remains[at]
        if not new:
            editor.remove(expect, at)
        elif new != [old]:
            _set_when(editor, [*expect, at], old.when, new[-1].when)
            for rule in reversed(new[:-1]):
                editor.insert(expect, at, _settings(rule))
    for settings in reversed(added):
        editor.insert(expect, 0, settings)


def _set_when(editor: Editor, path: Sequence[str | int], old: Condition, new: Condition) -> None:
    if not isinstance(editor.find(*path, "when"), MappingNode):
        editor.set(path, "when", _when(new))
        return
    for key, value in _when(new).items():
        if value != _when(old).get(key):
            editor.set([*path, "when"], key, value)


def _settings(rule: Rule) -> dict[str, Any]:
    settings = {
        "when": _when(rule.when),
        "outcome": _bare_if_one([each.value for each in rule.outcome]),
        "raises": _bare_if_one(rule.raises),
        "signal": _bare_if_one(rule.signal),
        "match": rule.match,
        "regex": rule.regex,
        "flaky": rule.flaky,
    }
    return {key: value for key, value in settings.items() if value}


def _when(condition: Condition) -> dict[str, object]:
    when = {name: _bare_if_one([Quoted(span.text) for span in spans]) for name, spans in condition.ranges.items()}
    if condition.hardware:
        when["hardware"] = [chip.name for chip in condition.hardware]
    return when


def _bare_if_one(words: Sequence[str]) -> object:
    return words[0] if len(words) == 1 else list(words)
