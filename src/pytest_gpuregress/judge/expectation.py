"""What is expected of one cell, and how one attempt stands against that."""

import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from pytest_gpuregress.execute.echoes import without_echoes
from pytest_gpuregress.execute.observation import Observation, Raised
from pytest_gpuregress.guest.wire import CANNOT_BE_TRIED
from pytest_gpuregress.judge.bounds import Demands
from pytest_gpuregress.judge.outcome import exceptions_of, outcome_of
from pytest_gpuregress.judge.signature import signature_of
from pytest_gpuregress.plan import Cell
from pytest_gpuregress.spec.rules import PASSES, Outcome, Rule
from pytest_gpuregress.spec.versions import Versions

COMMAND_NOT_FOUND = 127

_MISSING_JULIA_PACKAGE = re.compile(r"^Package \w+ .*not (found|seem to be installed)")
_FULL_DISK = re.compile(r"No space left on device|Disk quota exceeded")
_NO_DEVICE = re.compile(
    r"fallen off the bus|GPU is lost|uncorrectable (ECC|NVLink)|no CUDA-capable device|No CUDA GPUs are"
    r"|CUDA_ERROR_(NO_DEVICE|DEVICE_UNAVAILABLE)|busy or unavailable|Unable to initialize backend"
    r"|driver version is insufficient|libcuda\.so.*cannot|no NVIDIA driver|not compiled with CUDA|0 active drivers"
)
_FAILED_ALLOCATION = re.compile(
    r"CUDA.{0,12}out.of.memory|cudaErrorMemoryAllocation|Out of memory (allocating|while trying)",
    re.IGNORECASE,
)


class Standing(Enum):
    KNOWN = auto()
    CORRECT = auto()
    NEW = auto()
    CROWDED = auto()  # new, unless other cells took its time or its device's memory
    UNTRIED = auto()
    INCONCLUSIVE = auto()


@dataclass(frozen=True)
class Reading:
    seen: Observation
    outcome: Outcome
    standing: Standing
    reason: str = ""

    @property
    def signature(self) -> str | None:
        return None if self.outcome is Outcome.PASS else signature_of(self.seen)


@dataclass(frozen=True)
class Expectation:
    correct: tuple[Rule, ...] = (PASSES,)
    known: Rule | None = None
    elsewhere: tuple[Rule, ...] = ()  # the case's rules for other releases and chips
    kernels: tuple[str, ...] = ()
    demands: Demands = field(default_factory=Demands)
    virtual: bool = False
    on_device: bool = False
    observed: bool = True

    @classmethod
    def of(cls, cell: Cell, versions: Versions) -> "Expectation":
        case = cell.case
        known = next((rule for rule in case.expect if rule.when.holds(cell.chip, versions)), None)
        return cls(
            correct=tuple(rule for rule in case.correct if rule.when.holds(cell.chip, versions)) or (PASSES,),
            known=known,
            elsewhere=tuple(rule for rule in case.expect if rule is not known),
            kernels=case.kernels,
            demands=Demands(case.bounds, case.emits, tuple(case.metrics)),
            virtual=cell.virtual,
            on_device=cell.needs_device,
            observed=case.observed,
        )

    def __str__(self) -> str:
        return str(self.known) if self.known else " or ".join(map(str, self.correct))

    def read(self, seen: Observation) -> Reading:
        outcome = outcome_of(seen)
        checked_idle_kernels = self.virtual and outcome is Outcome.WRONG and self.kernels and not self._uncompiled(seen)
        # Unless the rule quotes this very check, which may be of the generated code.
        if checked_idle_kernels and not (self.known and _foresees(self.known, seen, outcome)):
            outcome = Outcome.PASS
        if outcome is Outcome.PASS and not seen.fault and not self._doubt(seen, outcome):
            return self._read_against_demands(seen)
        return Reading(seen, outcome, *self._stand(seen, outcome))

    def returned_rule(self, reading: Reading) -> Rule | None:
        """The rule for some other release or chip that describes this failure."""
        telling = (rule for rule in self.elsewhere if not rule.is_loose)
        return next((rule for rule in telling if matches(rule, reading.seen, reading.outcome)), None)

    def _read_against_demands(self, seen: Observation) -> Reading:
        if untimed := self.demands.untimed(seen):
            return Reading(seen, Outcome.PASS, Standing.UNTRIED, untimed)
        if lack := self.demands.lack(seen):
            return Reading(seen, Outcome.PASS, Standing.INCONCLUSIVE, lack)
        seen = replace(seen, breach=self.demands.breach(seen))
        outcome = Outcome.SLOW if seen.breach else Outcome.PASS
        standing, reason = self._stand(seen, outcome)
        is_expected = standing is (Standing.KNOWN if self.known else Standing.CORRECT)
        if not is_expected and (disturbance := self.demands.disturbance(seen)):
            standing, reason = Standing.INCONCLUSIVE, f"its bounds cannot be judged: {disturbance}"
        return Reading(seen, outcome, standing, reason)

    def _stand(self, seen: Observation, outcome: Outcome) -> tuple[Standing, str]:
        if doubt := seen.fault or self._doubt(seen, outcome):
            return Standing.INCONCLUSIVE, doubt
        if seen.exit == CANNOT_BE_TRIED:
            last_line = seen.output.log.strip().rpartition("\n")[2][:200]
            return (
                Standing.UNTRIED,
                seen.out_of_reach or f"exit status 77: {last_line or 'cannot be tried here'}",
            )
        # Ahead of CORRECT: a loose `correct` can match the bug too.
        if self.known and matches(self.known, seen, outcome):
            return Standing.KNOWN, ""
        if any(matches(rule, seen, outcome) for rule in self.correct):
            return Standing.CORRECT, ""
        if self.virtual and outcome is Outcome.WRONG:
            return (
                Standing.INCONCLUSIVE,
                "the script checked values that no kernel computed: list its kernels",
            )
        if self.virtual and seen.limit and self.kernels and not self._uncompiled(seen):
            return Standing.INCONCLUSIVE, "its kernels compiled, and then work meant for the chip overran on the host"
        lacked_memory = self.on_device and outcome is Outcome.ERROR and _FAILED_ALLOCATION.search(seen.output.log)
        is_crowded = not seen.alone and (outcome is Outcome.TIMEOUT or lacked_memory)
        return Standing.CROWDED if is_crowded else Standing.NEW, ""

    def _doubt(self, seen: Observation, outcome: Outcome) -> str | None:
        """Why this attempt says nothing about the bug, if it does not."""
        if seen.signal == "SIGKILL":
            return "killed by a SIGKILL that the runner did not send; the machine may be out of memory"
        if seen.stopped_short:
            return "the script stopped short: it left with status 0 before its end"
        if outcome is Outcome.PASS:
            if self.virtual and not seen.kernels:
                return "it passed without compiling anything"
            missing = self._uncompiled(seen) if self.virtual else []
            return f"it passed without compiling {', '.join(missing)}" if missing else None
        if seen.exit == CANNOT_BE_TRIED or outcome is Outcome.SLOW:
            return None
        chain = exceptions_of(seen)
        if gap := next((raised for raised in chain if raised.is_a("NotImitated")), None):
            return f"the virtual target falls short: {gap.message}" if self.virtual else gap.message
        trouble = self._trouble(seen)
        rules = (self.known, *self.correct) if self.known else self.correct
        return None if trouble and any(_foresees(rule, seen, outcome) for rule in rules) else trouble

    def _trouble(self, seen: Observation) -> str | None:
        """A fault of the set-up, which no loose rule may pass off as the bug."""
        chain = exceptions_of(seen)
        if any(raised.is_a("ImportError") or raised.is_a("ModuleNotFoundError") for raised in chain):
            return f"an import is missing: {signature_of(seen)}"
        if seen.exit == COMMAND_NOT_FOUND or any(map(_lacks_program_or_package, chain)):
            return f"a program or package is missing: {signature_of(seen)}"
        if full := _FULL_DISK.search(seen.output.log):
            return f"the disk is full: {full[0]}"
        if not self.on_device and chain and _NO_DEVICE.search(chain[0].message):
            lack = "the virtual target falls short" if self.virtual else "its hardware is cpu"
            return f"{lack}: the script reached for a real device: {signature_of(seen)}"
        lost = self.on_device and _NO_DEVICE.search(seen.output.log)
        return f"the device is lost: {lost[0]}" if lost else None

    def _uncompiled(self, seen: Observation) -> list[str]:
        return [name for name in self.kernels if all(name != kernel.name for kernel in seen.kernels)]


def matches(rule: Rule, seen: Observation, outcome: Outcome) -> bool:
    chain = exceptions_of(seen)
    return (
        (outcome in rule.outcome if rule.outcome else outcome is not Outcome.PASS)
        and (not rule.signal or seen.signal in rule.signal)
        and (not rule.raises or any(raised.is_a(name) for raised in chain[:1] for name in rule.raises))
        and all(pattern in seen.output.found or _in_signature(pattern, seen) for pattern in rule.patterns)
    )


def _in_signature(pattern: str, seen: Observation) -> bool:
    return bool(re.search(pattern, signature_of(seen) or "\0"))


def _foresees(rule: Rule, seen: Observation, outcome: Outcome) -> bool:
    """Whether the rule describes this very failure, and not just some text that came before it."""
    names_import_error = bool({"ImportError", "ModuleNotFoundError"}.intersection(rule.raises))
    message = "".join(without_echoes(raised.message) for raised in exceptions_of(seen)[:1])
    quotes_it = any(_in_signature(p, seen) or re.search(p, message, re.MULTILINE) for p in rule.patterns)
    return (names_import_error or quotes_it) and matches(rule, seen, outcome)


def _lacks_program_or_package(raised: Raised) -> bool:
    from_subprocess = raised.is_a("FileNotFoundError") and raised.function == "_execute_child"
    return from_subprocess or bool(_MISSING_JULIA_PACKAGE.search(raised.message))
