"""Rewrites a case's expectations to agree with a run."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from packaging.version import Version
from yaml import MappingNode, SequenceNode

from pytest_gpuregress.hardware.catalogue import Catalogue
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.plan import Cell
from pytest_gpuregress.spec.case import Case
from pytest_gpuregress.spec.rules import Condition, Rule
from pytest_gpuregress.spec.versions import Range, Versions, release_of
from pytest_gpuregress.triage.checking import cases_after, unsafe
from pytest_gpuregress.triage.editing import Editor, Quoted
from pytest_gpuregress.triage.inference import Failure, Sighting, infer_rules, release, shortest


def known_rule(case: Case, result: Result) -> Rule | None:
    return next((rule for rule in case.expect if _applies(rule, case, result)), None)


def disagrees(case: Case, result: Result) -> bool:
    """With the rules as they are now, which may have changed since the run."""
    rule = known_rule(case, result)
    if result.works:
        return rule is not None
    if not rule or str(rule) == result.expected:
        return result.verdict.is_news
    has_outcome = not rule.outcome or result.outcome in [each.value for each in rule.outcome]
    return result.verdict.is_news and not (
        has_outcome and all(re.search(p, result.signature or "") for p in rule.patterns)
    )


def accept_case(
    editor: Editor, case: Case, cells: Sequence[Cell], results: Sequence[Result], taken: Sequence[Result]
) -> None:
    """`cells` are all that the matrix has for it, `results` all that the run has, and `taken` those to agree with."""
    package = case.needs[0].name if case.needs else ""
    path = ["cases", case.id, *(["variants", case.variant] if case.variant else [])]
    ran = {result.cell for result in results}
    untried = [  # these stay as they were
        Sighting({package: pins[0]}, cell.chip.name, None)
        for cell in cells
        if cell.id not in ran and (pins := cell.toolchain.declared.get(package))
    ]
    narrowed = [_narrowed(rule, case, package, results, taken, untried) for rule in case.expect]
    added = []
    for old in (None, *case.expect):
        fresh = [result for result in taken if not result.works and known_rule(case, result) is old]
        seen = [Sighting(each.versions, each.hardware, Failure.of(each) if each in fresh else None) for each in results]
        seen += [
            Sighting(seen[0].versions, chip.name, None)
            for chip in case.hardware
            if all(s.chip != chip.name for s in seen)
        ]
        added += [_inside(settings, old, package) for settings in infer_rules(package, seen + untried)]

    items = editor.find(*path, "expect")
    if isinstance(items, MappingNode) and not added and len(narrowed[0]) == 1:
        _set_when(editor, [*path, "expect"], case.expect[0].when, narrowed[0][0].when)
        return
    is_own = isinstance(items, SequenceNode) and all(editor.find(*path, "expect", at) for at in range(len(items.value)))
    if not is_own or not any(narrowed):
        editor.set(path, "expect", [*added, *(_settings(rule) for rules in narrowed for rule in rules)])
        return
    for at, (old, new) in reversed(list(enumerate(zip(case.expect, narrowed, strict=True)))):
        if not new:
            editor.remove([*path, "expect"], at)
        elif new != [old]:
            _set_when(editor, [*path, "expect", at], old.when, new[-1].when)
            for rule in reversed(new[:-1]):
                editor.insert([*path, "expect"], at, _settings(rule))
    for settings in reversed(added):
        editor.insert([*path, "expect"], 0, settings)


def verify(
    editor: Editor, catalogue: Catalogue, before: Sequence[Case], results: Sequence[Result], taken: Sequence[Result]
) -> None:
    after, edited = cases_after(editor, catalogue), {result.name for result in taken}
    for case in before:
        if case.name not in edited and _meaning(case) != _meaning(after[case.name]):
            raise unsafe(editor, f"{case.name} shares these rules")
        for result in (each for each in results if each.name == case.name):
            is_kept = str(known_rule(case, result)) == str(known_rule(after[case.name], result))
            if disagrees(after[case.name], result) if result in taken else not is_kept:
                raise unsafe(editor, f"no rule tells {result.cell} from its neighbours")


def _inside(settings: dict[str, Any], old: Rule | None, package: str) -> dict[str, Any]:
    """A changed failure is known no more widely than the one that it replaces."""
    options = old.when.ranges.get(package, ()) if old else ()
    when = {
        key: value for key, value in _when(old.when if old else Condition()).items() if key not in (package, "hardware")
    }
    when = settings.get("when", {}) | when
    upper = [
        f"{sign.replace('==', '<=')}{bound}"
        for each in options
        for sign, bound in each.bounds
        if sign in ("<", "<=", "==")
    ]
    span = Range.parse(when.get(package, ""))
    if upper and not any(sign in ("<", "==") for sign, _ in span.bounds):
        when[package] = Quoted(
            ",".join(filter(None, (span.text, max(upper, key=lambda each: release_of(each.lstrip("<="))))))
        )
    return ({"when": when} if when else {}) | {key: value for key, value in settings.items() if key != "when"}


def _meaning(case: Case) -> list[str]:
    return [f"{rule.when}: {rule}" for rule in case.rules]


def _applies(rule: Rule, case: Case, result: Result) -> bool:
    return any(chip.name == result.hardware and rule.when.holds(chip, result.versions) for chip in case.hardware)


def _narrowed(
    rule: Rule,
    case: Case,
    package: str,
    results: Sequence[Result],
    taken: Sequence[Result],
    untried: Sequence[Sighting],
) -> list[Rule]:
    """What is left of a rule once it no longer applies to `taken`: a rule for each set of chips."""
    under = [result for result in results if _applies(rule, case, result)]
    if not any(result in taken for result in under):
        return [rule]
    releases = sorted(
        {release(each.versions, package) for each in results} | {release(s.versions, package) for s in untried}
    )
    chips = defaultdict(list)
    for chip in (chip for chip in case.hardware if rule.when.hardware is None or chip in rule.when.hardware):
        here = [result for result in under if result.hardware == chip.name]
        freed = [result.versions for result in here if result in taken]
        kept = [result.versions for result in here if result not in taken and known_rule(case, result) is rule]
        kept += [each.versions for each in untried if each.chip == chip.name]
        if package or not freed:
            spans = rule.when.ranges.get(package, [Range.parse("")])
            chips[tuple(_closed(each, package, freed, kept, releases) for each in spans)].append(chip)
    rules = []
    for options, hardware in chips.items():
        if ranges := tuple(filter(None, options)):
            is_whole = rule.when.hardware is None and len(hardware) == len(case.hardware)
            span = {package: ranges} if ranges[0].bounds else {}
            when = Condition(None if is_whole else tuple(hardware), {**rule.when.ranges, **span})
            rules.append(replace(rule, when=when))
    return rules


def _closed(
    span: Range, package: str, freed: Sequence[Versions], kept: Sequence[Versions], releases: Sequence[Version]
) -> Range | None:
    """None if nothing is left of it."""
    working, failing = (
        sorted({release(each, package) for each in side if span.covers(each.get(package))}) for side in (freed, kept)
    )
    if not working:
        return span
    if any(sign == "==" for sign, _ in span.bounds) and not failing:
        return None
    holes = [each for each in working if failing and each < failing[-1]]
    clauses = [f"{sign}{bound}" for sign, bound in span.bounds] + [f"!={shortest(each, releases)}" for each in holes]
    if rest := working[len(holes) :]:
        clauses = [*(clause for clause in clauses if not re.match("<", clause)), f"<{shortest(rest[0], releases)}"]
    closed = Range.parse(",".join(clauses))
    return closed if closed.overlaps(closed) else None


def _set_when(editor: Editor, path: Sequence[str | int], old: Condition, new: Condition) -> None:
    if not isinstance(editor.find(*path, "when"), MappingNode):
        editor.set(path, "when", _when(new))
        return
    for key, value in _when(new).items():
        if value != _when(old).get(key):
            editor.set([*path, "when"], key, value)


def _when(condition: Condition) -> dict[str, object]:
    when: dict[str, object] = {}
    for name, options in condition.ranges.items():
        texts = [Quoted(option.text) for option in options]
        when[name] = texts[0] if len(texts) == 1 else texts
    return when | ({"hardware": [chip.name for chip in condition.hardware]} if condition.hardware else {})


def _settings(rule: Rule) -> dict[str, Any]:
    lists = {"outcome": [each.value for each in rule.outcome], "raises": list(rule.raises), "signal": list(rule.signal)}
    settings: dict[str, Any] = {
        "when": _when(rule.when),
        **{key: each[0] if len(each) == 1 else each for key, each in lists.items()},
    }
    settings |= {"match": rule.match, "regex": rule.regex, "flaky": rule.flaky}
    return {key: value for key, value in settings.items() if value}
