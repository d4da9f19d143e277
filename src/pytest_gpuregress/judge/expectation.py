"""What is expected of one cell, and how one attempt stands against that."""

import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from pytest_gpuregress.execute.observation import Observation
from pytest_gpuregress.guest.wire import CANNOT_BE_TRIED
from pytest_gpuregress.judge.bounds import Demands
from pytest_gpuregress.judge.matching import foresees, matches
from pytest_gpuregress.judge.outcome import exceptions_of, outcome_of
from pytest_gpuregress.judge.signature import signature_of
from pytest_gpuregress.judge.trouble import trouble_in
from pytest_gpuregress.plan import Cell
from pytest_gpuregress.spec.rules import PASSES, Outcome, Rule
from pytest_gpuregress.spec.versions import Versions

_SENT_FROM_OUTSIDE = ("SIGTERM", "SIGHUP", "SIGINT")  # as a scheduler or a person ends a job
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
        if checked_idle_kernels and not (self.known and foresees(self.known, seen, outcome)):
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
        rules = (self.known, *self.correct) if self.known else self.correct
        if seen.signal in _SENT_FROM_OUTSIDE and not any(seen.signal in rule.signal for rule in rules):
            return f"ended by a {seen.signal} that the runner did not send"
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
        trouble = trouble_in(seen, virtual=self.virtual, on_device=self.on_device)
        return None if trouble and any(foresees(rule, seen, outcome) for rule in rules) else trouble

    def _uncompiled(self, seen: Observation) -> list[str]:
        return [name for name in self.kernels if all(name != kernel.name for kernel in seen.kernels)]
