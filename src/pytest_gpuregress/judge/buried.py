"""Finds the failure that an attempt is to be judged by, where that is not the way in which its script ended.

Say that a script launches a kernel inside `try`, prints the compiler's error and ends with status 0. The guest has
noted the failed compile. If it counts, the attempt is judged as if the script had let that error through.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from pytest_gpuregress.config.rules import Outcome
from pytest_gpuregress.execute.echoes import without_echoes
from pytest_gpuregress.execute.observation import Buried, Observation, Origin
from pytest_gpuregress.extension import any_of
from pytest_gpuregress.frameworks import FRAMEWORKS
from pytest_gpuregress.guest.wire import CANNOT_BE_TRIED
from pytest_gpuregress.judge.outcome import outcome_of
from pytest_gpuregress.judge.signature import VAGUE, native_cause, signature_of
from pytest_gpuregress.patterns import occurs
from pytest_gpuregress.vendors import VENDORS

Predicate = Callable[[Observation], bool]

_INTERNAL = any_of(
    [r"(?i:verif(ication|ier) ?(failed|error)|\binternal (\w+ ){0,3}error)|LLVM ERROR"]
    + [each.internal_error for each in FRAMEWORKS]
)
_DOES_NOT_FIT = any_of(each.does_not_fit for each in VENDORS.values())
_BACK_END = any_of(each.back_end for each in FRAMEWORKS)
_FAILED_PIPELINE = re.compile(r"Pipeline failed while executing[^\n]*")
_ONLY_PASSES_IT_ON = ("CalledProcessError", "BrokenProcessPool")


def surfaced(
    seen: Observation,
    *,
    is_setup_fault: Predicate,
    is_described: Predicate,
    is_expected: Predicate,
    is_idle_check: Predicate,
) -> Observation:
    """Return the observation to judge, which is `seen` itself unless a buried failure counts.

    The predicates recognise, in order: a fault of the set-up, a failure that any of the case's rules describes, one
    that is expected of this cell, and a check of values that no kernel computed.
    """
    if seen.limit or seen.signal or seen.fault or seen.out_of_reach:
        return seen
    has_failed = seen.exit not in (0, CANNOT_BE_TRIED)
    has_own_cause = seen.raised and not is_idle_check(seen) and not any(map(seen.raised[0].is_a, _ONLY_PASSES_IT_ON))

    def counts(failure: Buried, view: Observation) -> bool:
        if has_own_cause:
            return failure.origin is not Origin.COMPILE and outcome_of(seen) is Outcome.WRONG and is_setup_fault(view)
        if failure.origin is Origin.COMPILE:
            return is_compilers_fault(failure) or is_setup_fault(view) or is_described(view)
        # A script may start a child or a task to see that it is refused.
        is_child_or_task = failure.origin in (Origin.CHILD, Origin.TASK)
        may_be_meant = is_child_or_task and not has_failed and outcome_of(view) is Outcome.ERROR
        return not may_be_meant or is_setup_fault(view) or is_described(view)

    def rank(view: Observation) -> tuple[object, ...]:
        # Threads fail in any order, so the signature settles a tie.
        return not is_setup_fault(view), is_idle_check(view), outcome_of(view) is Outcome.WRONG, signature_of(view)

    views = [(failure, view) for failure in seen.buried for view in _each_pipeline(as_ending(failure, seen))]
    counted = sorted(_told_apart([view for failure, view in views if counts(failure, view)]), key=rank)
    if not counted:
        return seen
    # An expected failure must not hide another of its sort, as one test's might hide the next test's.
    origins = {view.origin for view in counted if is_expected(view)} if not is_setup_fault(counted[0]) else set()
    hidden = (view for view in counted if view.origin in origins and not is_expected(view) and not is_idle_check(view))
    return replace(next(hidden, counted[0]), ending=seen)


def as_ending(failure: Buried, seen: Observation) -> Observation:
    """Return what would have been seen if this failure had ended the script."""
    output = replace(seen.output, found=seen.output.found | failure.found)
    status = None if failure.signal else 1
    return replace(
        seen, exit=status, signal=failure.signal, raised=failure.raised, output=output, origin=failure.origin
    )


def _each_pipeline(view: Observation) -> Iterator[Observation]:
    """Yield a view for each failed pass. A compiler may raise the same words for all, so only its output differs."""
    ends = [found.end() for found in _FAILED_PIPELINE.finditer(view.output.diagnostics)]
    parts = [view.output.diagnostics[start:end] for start, end in pairwise([0, *ends])]
    each = [replace(view, output=replace(view.output, diagnostics=part)) for part in parts]
    yield from [part for part in each if view.raised and len(parts) > 1 and native_cause(part)] or [view]


def _told_apart(views: list[Observation]) -> list[Observation]:
    """Mark in each view the patterns that only other failures' messages show, since all of them share one output."""

    def shown_by(view: Observation) -> set[str]:
        messages = [f"{raised.name}: {without_echoes(raised.message)}" for raised in view.raised]
        text = "\n".join([*messages, signature_of(view) or ""])
        return {pattern for pattern in view.output.found if occurs(pattern, text)}

    shown = [(view, shown_by(view)) for view in views]
    by_origin: dict[Origin | None, set[str]] = defaultdict(set)
    for view, patterns in shown:
        by_origin[view.origin] |= patterns
    return [replace(view, not_its_own=frozenset(by_origin[view.origin] - patterns)) for view, patterns in shown]


def is_compilers_fault(failure: Buried) -> bool:
    """Tell a fault of the compiler from a clear refusal, which scripts test for and autotuners expect."""
    text = "\n".join(f"{raised.name}: {raised.message}" for raised in failure.raised)
    if _DOES_NOT_FIT.search(text):
        return False
    # A front end may word many of its refusals as assertions.
    is_front_end = any(failure.raised[0].is_a(each.front_end_error) for each in FRAMEWORKS)
    assertions = [each for each in failure.raised if each.is_a("AssertionError") and not each.by_script]
    if any(not (is_front_end and each.message) for each in assertions):
        return True
    return not is_front_end and bool(
        VAGUE.search(text) or _INTERNAL.search(text) or _BACK_END.fullmatch(failure.raised[0].function)
    )
