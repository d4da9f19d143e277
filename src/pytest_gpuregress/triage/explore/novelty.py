"""Tells whether a variation's failure is the compiler's own, and whether any case has it already."""

import re
from collections.abc import Sequence

from pytest_gpuregress.config.case import Case
from pytest_gpuregress.config.rules import Outcome, Rule
from pytest_gpuregress.execute.echoes import without_echoes
from pytest_gpuregress.execute.observation import Buried, Origin
from pytest_gpuregress.extension import any_of
from pytest_gpuregress.frameworks import FRAMEWORKS
from pytest_gpuregress.judge.buried import is_compilers_fault
from pytest_gpuregress.judge.expectation import Reading, Standing
from pytest_gpuregress.triage.add.survey import MIN_TELLING
from pytest_gpuregress.triage.inference import describes
from pytest_gpuregress.vendors import VENDORS

_BEYOND_THE_CHIP = any_of(text for each in VENDORS.values() for text in (each.lacks_feature, each.does_not_fit))
_REFUSAL = re.compile(
    r"(?i)(not|only) (yet |currently )?(support|implement|lower)|\bNYI\b|unimplemented|unsupported on|cannot lower"
)
_BROKEN_RULE = re.compile(r"Assertion|UNREACHABLE|LLVM ERROR|^'\w+\.[\w.]+' op ")
# One bug shows with many shapes and types, and in whichever pass meets it first.
_DETAILS = any_of(
    [
        r" \(pass \w+\)$",
        r"(?<=\S) *['(]?(tensor|vector|memref|!\w+\.\w+)<.*|<\(.*",
        r' "[\w.-]+" \(\w+\[.*',  # XLA names an instruction, and then gives its shape.
        r"'?\b(b?f|[su]?i)\d+\w*'?|\d+",
    ]
)


def kind_of(reading: Reading) -> str:
    """Return the part of the signature that one bug keeps from variation to variation."""
    return _DETAILS.sub("", reading.signature or "")


def is_internal(reading: Reading) -> bool:
    """Tell a crash, a failed assertion or a verifier's error from a clear refusal, and from a slip in the script."""
    signature, raised = reading.signature or "", reading.seen.raised
    if reading.standing is not Standing.NEW or _BEYOND_THE_CHIP.search(signature):
        return False
    if reading.outcome is Outcome.CRASH:
        return True
    if _REFUSAL.search(signature) and not _BROKEN_RULE.search(signature):
        return False
    if any(one.bad_ir and each.message == one.bad_ir for each in raised for one in FRAMEWORKS):
        return False
    # A front end checks arguments with bare assertions, which are refusals however unclear. So does code on the host.
    is_front_end = any(each.is_a(one.front_end_error) for each in raised[:1] for one in FRAMEWORKS)
    in_a_compile = any(each.origin is Origin.COMPILE for each in reading.seen.buried)
    return bool(raised) and in_a_compile and not is_front_end and is_compilers_fault(Buried(Origin.COMPILE, raised))


def rules_for(reading: Reading, cases: Sequence[Case]) -> list[tuple[Case, Rule]]:
    """Return the rules that describe this failure, for whatever release or chip they were written."""
    text = f"{reading.signature}\n{without_echoes(reading.seen.output.log)}"
    rules = ((case, rule) for case in cases for rule in case.expect)
    return [(case, rule) for case, rule in rules if _is_telling(rule, reading) and describes(rule, text)]


def _is_telling(rule: Rule, reading: Reading) -> bool:
    words = rule.match or rule.regex or ""
    return len(words) >= MIN_TELLING or (bool(words) and describes(rule, reading.signature or ""))
