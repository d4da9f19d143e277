"""Finds the neighbouring releases between which a case changes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from pytest_gpuregress.history.result import Result
from pytest_gpuregress.judge.change import change_between
from pytest_gpuregress.judge.metric import Finding
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.spec.case import Case
from pytest_gpuregress.spec.performance import DEFAULT_THRESHOLD

State = Sequence[Result]  # of one release: a result for each variant and chip


@dataclass(frozen=True)
class Step:
    before: int
    after: int
    changes: Sequence[str]


def without_expectations(case: Case, metric: str | None) -> Case:
    """So that each failure is confirmed alike, and a pass at once."""
    asked = {metric: case.metrics.get(metric) or DEFAULT_THRESHOLD} if metric else {}
    return replace(case, expect=(), control=None, observed=True, metrics={**case.metrics, **asked})


def obstacle(state: State) -> str | None:
    """Why this release says nothing."""
    unfit = [each for each in state if each.verdict is Verdict.BROKEN]
    unfit = unfit or (list(state) if all(each.verdict is Verdict.SKIPPED for each in state) else [])
    return unfit[0].brief_reason if unfit else None


def changes(before: State, after: State) -> list[str]:
    places = defaultdict(list)
    for old, new in zip(before, after, strict=True):
        for change in _differences(old, new) if Verdict.SKIPPED not in (old.verdict, new.verdict) else ():
            places[change].append(new.hardware + (f"[{new.variant}]" if new.variant else ""))
    return [f"{' '.join(where)}: {change}" for change, where in places.items()]


def bisect(count: int, state: Callable[[int], State], sure: Sequence[int]) -> Iterator[Step]:
    """The oldest first. Releases in `sure` are all tried. Between two that agree, none is. `state` should remember."""

    def usable(order: Sequence[int]) -> int | None:
        return next((at for at in order if not obstacle(state(at))), None)

    def between(old: int, new: int) -> Iterator[Step]:
        if found := changes(state(old), state(new)):
            middle = usable(sorted(range(old + 1, new), key=lambda at: abs(2 * at - old - new)))
            yield from [Step(old, new, found)] if middle is None else chain(between(old, middle), between(middle, new))

    if (old := usable(range(count))) is not None:
        last = usable(range(count - 1, old, -1)) or old
        for new in sorted({*(at for at in sure if old < at < last), last}):
            if not obstacle(state(new)):
                yield from between(old, new)
                old = new


def said(result: Result) -> str:
    return ": ".join(filter(None, (result.outcome, result.signature)))


def _differences(old: Result, new: Result) -> Iterator[str]:
    if said(old) != said(new):
        word = "fixed" if new.works and not old.works else "regressed" if old.works and not new.works else "changed"
        yield f"{word}\n    was {said(old)}\n    now {said(new)}"
    for name, metric in new.metrics.items() if old.is_steady and new.is_steady else ():
        if metric.threshold is not None and name in old.metrics and old.metrics[name].is_like(metric):
            change = change_between(old.metrics[name], metric, metric.threshold)
            if change.finding in (Finding.SLOWER, Finding.FASTER):
                yield f"{change.finding.value}\n    {name}: {change}"
