"""Makes one observation of a kernel out of those of its launches, so that the judge can treat it like any script.

Each sampled launch is compiled on its own, from the script that the recording wrote. What happens if that fails?

    the launch                                       what follows
    fails as a rule describes                        it is the kernel's known failure
    is a config that an autotuner would drop         it is dropped, unless no other config of that call compiles
    fails in any other way                           its test runs again with compiling on. If the project's own
                                                     code handles the refusal, it is dropped. If not, it is news,
                                                     unless its constants change with the values that we make up
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pytest_gpuregress.config.case import Stage
from pytest_gpuregress.config.rules import Outcome
from pytest_gpuregress.engine.reuse import setting_hash
from pytest_gpuregress.engine.suites.launches import Call, Launch, sample
from pytest_gpuregress.engine.suites.memory import KernelMemory, Memory
from pytest_gpuregress.engine.suites.orders import Order, Starter
from pytest_gpuregress.engine.suites.recording import SuiteRecording
from pytest_gpuregress.execute.attempt import PATIENCE, Attempt
from pytest_gpuregress.execute.journal import AUTOMATIC
from pytest_gpuregress.execute.observation import Buried, Compilation, Kernel, Observation, Origin, Sample
from pytest_gpuregress.frameworks import FRAMEWORKS
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.judge.buried import as_ending, is_compilers_fault
from pytest_gpuregress.judge.expectation import Expectation, Reading, Standing
from pytest_gpuregress.judge.performance import Demands
from pytest_gpuregress.programs.suite import Suite
from pytest_gpuregress.text import printable

MAX_TESTS = 12
_DROPPED_ERRORS = {name for each in FRAMEWORKS for name in each.dropped_errors}
# A known failure must not hide a new one in another launch.
_URGENCY = [Standing.NEW, Standing.CROWDED, Standing.INCONCLUSIVE, Standing.KNOWN, Standing.CORRECT, Standing.UNTRIED]


@dataclass(frozen=True)
class Tried:
    launch: Launch
    reading: Reading
    is_dropped: bool = False
    in_its_test: Reading | None = None  # This is set if its script has failed, and its test too.

    @property
    def has_failed(self) -> bool:
        is_judged = self.reading.standing not in (Standing.UNTRIED, Standing.CORRECT)
        return is_judged and self.reading.outcome is not Outcome.PASS and not self.is_dropped

    @property
    def compilation(self) -> Compilation:
        made = self.reading.seen.compilations
        # A compiler may have a name of its own for the kernel, such as a mangled one.
        only = made[0] if len(made) == 1 and not self.has_failed else Compilation("")
        own = next((each for each in made if each.kernel == self.launch.kernel), only)
        refusal = (own.refusal or self.reading.signature) if self.has_failed or self.is_dropped else None
        named = replace(own, kernel=self.launch.kernel, config=self.launch.config, test=self.launch.test)
        return replace(named, refusal=refusal, dropped=self.is_dropped or None)


class KernelTrial:
    def __init__(self, starter: Starter, first: Attempt, expected: Expectation, recording: SuiteRecording) -> None:
        self._starter, self._recording = starter, recording
        self._launches = {launch.id: launch for launch in recording.kernels[first.cell.case.variant or ""]}
        self._expected = replace(expected, demands=Demands())
        self._memory = Memory(starter.root, first.cell)
        self._earlier = self._memory.of_kernel()
        self._compiled: dict[str, Observation] = {}
        self._reused: set[str] = set()
        self.tried: dict[str, Tried] = {}

    def observe(self, attempt: Attempt) -> Observation:
        if not isinstance(attempt.program, Suite):
            return self._starter.observe(attempt)
        if not any(each.in_its_test for each in self.tried.values()):
            self.tried = {}
            for launch in sample(list(self._launches.values()), attempt.program.launches, self._earlier.failed):
                self._try(attempt, launch)
            self._remember()
        return _combined(list(self.tried.values()))

    def annotate(self, result: Result) -> Result:
        if result.stage == Stage.RUN.value:
            return replace(result, coverage={"launches": 0})
        tried = [each for each in self.tried.values() if each.reading.standing is not Standing.UNTRIED]
        counts = {"launches": len(self._launches), "tried": len(tried), "reused": len(self._reused)}
        counts["dropped"] = sum(each.is_dropped for each in tried)
        return replace(result, launches=[each.compilation for each in tried], coverage=counts)

    def alone(self, attempt: Attempt, launch: Launch) -> Reading:
        """Compile the launch from its script, or take what an earlier run saw of the same script."""
        key = hashlib.sha256(f"{setting_hash(attempt)} {launch.compiler} {launch.text}".encode()).hexdigest()
        if attempt.cell.virtual and not attempt.fresh and (seen := self._earlier.compiled.get(key)):
            seen = replace(seen, seconds=0)
            self._reused.add(launch.id)
        else:
            self._reused.discard(launch.id)
            seen = self._starter.run_script(attempt, launch.file_name, launch.text)
        reading = self._expected.read(seen)
        if reading.standing is not Standing.INCONCLUSIVE and not seen.limit:
            self._compiled[key] = seen
        return reading

    def in_its_test(self, attempt: Attempt, launch: Launch, calls: Sequence[Call] = ()) -> Reading | None:
        """Run the calls' tests with compiling on for the launch. Return None if none of them makes it this time."""
        case, calls = attempt.cell.case, calls or [Call(launch.test, (launch.id,))]
        if case.stage is not Stage.RUN:  # The test and the compile each have the whole limit, and so have the imports.
            attempt = replace(attempt, cell=replace(attempt.cell, case=replace(case, timeout=case.timeout * PATIENCE)))
        order = Order(
            only=[call.test for call in calls],
            kernel=launch.kernel,
            launches=[each for call in calls for each in call.launches],
            recorded=[each.id for launches in self._recording.kernels.values() for each in launches],
            variables=launch.variables,
        )
        self._reused.discard(launch.id)
        seen, notes = self._starter.run_tests(attempt, order)
        if case.stage is not Stage.RUN and all(note["id"] != launch.id for note in notes["launch"]):
            return None
        if refusal := next((each for each in seen.buried if each.origin is Origin.COMPILE), None):
            seen = replace(seen, kernels=seen.kernels or (Kernel(launch.kernel, ""),))  # The compiler did run.
            if seen.exit == 0 and not self._recording.troubles.issuperset(notes["trouble"]):
                seen = replace(as_ending(refusal, seen), origin=None)
        return self._expected.read(seen)

    def _in_its_tests(self, attempt: Attempt, launch: Launch, calls: Sequence[Call]) -> Reading | None:
        """Run the first call's test. If that handles a refusal, run the others too, since they may not."""
        reading = self.in_its_test(attempt, launch, calls[:1])
        is_refused = reading and any(each.refusal for each in reading.seen.compilations)
        if reading and is_refused and reading.standing is Standing.CORRECT and calls[1:]:
            firsts = {call.function: call for call in reversed(calls)}.values()
            return self.in_its_test(attempt, launch, list(dict.fromkeys([*firsts, *calls]))[:MAX_TESTS])
        return reading

    def _try(self, attempt: Attempt, launch: Launch) -> None:
        if launch.id in self.tried and not self.tried[launch.id].is_dropped:
            return
        calls = [Call(call.test, (launch.id,)) for call in launch.calls]
        if not launch.script:
            lost = Observation(fault=f"{launch.test} did not make the same launch when it ran on its own")
            reading = self._in_its_tests(attempt, launch, calls) or self._expected.read(lost)
            is_refused = any(each.refusal and each.kernel == launch.kernel for each in reading.seen.compilations)
            self.tried[launch.id] = Tried(launch, reading, is_dropped=is_refused and reading.outcome is Outcome.PASS)
            return
        reading = self.tried[launch.id].reading if launch.id in self.tried else self.alone(attempt, launch)
        if _would_be_dropped(reading) and calls:
            self.tried[launch.id] = Tried(launch, reading, is_dropped=True)
            if not (calls := [call for call in launch.calls if not self._one_fits(attempt, call)]):
                return
            launch = replace(launch, test=calls[0].test)
        self.tried[launch.id] = self._confirmed(attempt, launch, reading, calls)

    def _one_fits(self, attempt: Attempt, call: Call) -> bool:
        """Try an autotuner's configs, those that were tried already and then the smallest, until one is not dropped."""
        configs = [self._launches[each] for each in call.launches if each in self._launches]
        for config in sorted(configs, key=lambda each: (each.id not in self.tried, each.size)):
            if config.id not in self.tried:
                reading = self.alone(attempt, config)
                dropped = _would_be_dropped(reading) and Tried(config, reading, is_dropped=True)
                own = [Call(call.test, (config.id,))]
                self.tried[config.id] = dropped or self._confirmed(attempt, config, reading, own)
            tried = self.tried[config.id]
            if not tried.is_dropped and not _would_be_dropped(tried.reading):
                return True
        return False

    def _confirmed(self, attempt: Attempt, launch: Launch, reading: Reading, calls: Sequence[Call]) -> Tried:
        is_doubtful = reading.standing in (Standing.NEW, Standing.INCONCLUSIVE)
        confirmed = {each.reading.signature for each in self.tried.values() if each.in_its_test}
        if not is_doubtful or reading.signature in confirmed - {None}:
            return Tried(launch, reading)
        again = self._in_its_tests(attempt, launch, calls)
        if again and again.standing is Standing.NEW and self._rests_on_made_up_values(attempt, launch):
            doubt = f"but {launch.test} took its constants from values that the virtual target made up"
            return self._doubted(launch, reading, doubt)
        if again and again.standing is Standing.NEW and again.signature == reading.signature:
            return Tried(launch, reading, in_its_test=again)
        if again and again.standing in (Standing.NEW, Standing.KNOWN, Standing.CORRECT):
            is_handled = again.standing is Standing.CORRECT and any(each.refusal for each in again.seen.compilations)
            return Tried(launch, again, is_dropped=is_handled)
        if reading.outcome is not Outcome.ERROR:  # No project can handle a crash or a hang.
            return Tried(launch, reading)
        why = (again.reason or again.signature) if again else "it did not make the launch again"
        return self._doubted(launch, reading, f"which {launch.test} could not confirm: {why}")

    def _rests_on_made_up_values(self, attempt: Attempt, launch: Launch) -> bool:
        """Run its test on other values, and tell whether that launches the kernel only with other constants."""
        if not attempt.cell.virtual:
            return False
        order = Order(only=[launch.test], kernel=launch.kernel, variables=launch.variables, varies_values=True)
        _, notes = self._starter.run_tests(attempt, order)
        configs = {printable(note["config"]) for note in notes["launch"] if note["kernel"] == launch.kernel}
        return bool(notes["finished"] and configs) and launch.config not in configs

    def _doubted(self, launch: Launch, reading: Reading, why: str) -> Tried:
        fault = f"its launch fails with {reading.signature}, {why}"
        return Tried(launch, self._expected.read(replace(reading.seen, fault=fault)))

    def _remember(self) -> None:
        failed = {each.launch.form for each in self.tried.values() if each.has_failed}
        forms = {launch.form for launch in self._launches.values()}
        self._memory.keep_kernel(KernelMemory((self._earlier.failed | failed) & forms, self._compiled))


def _would_be_dropped(reading: Reading) -> bool:
    raised = reading.seen.raised
    is_droppable = raised and raised[0].name in _DROPPED_ERRORS
    return bool(is_droppable) and not is_compilers_fault(Buried(Origin.COMPILE, raised))


def _combined(tried: Sequence[Tried]) -> Observation:
    observations = [each.reading.seen for each in tried]
    seconds, memory = sum(each.seconds for each in observations), max(each.peak_memory for each in observations)
    # What a test compiled in place of a refused launch counts, but a config that an autotuner dropped does not.
    readings = [each.reading for each in tried if not each.is_dropped or each.reading.outcome is Outcome.PASS]
    worst = min(readings, key=lambda each: (_URGENCY.index(each.standing), each.outcome is Outcome.PASS))
    if worst.standing is not Standing.CORRECT or worst.outcome is not Outcome.PASS:
        return replace(worst.seen.ending or worst.seen, seconds=seconds, peak_memory=memory)
    passes = [each.seen for each in readings if each.standing is Standing.CORRECT]
    emitted = [each.emitted for each in passes if each.emitted is not None]
    return replace(
        worst.seen,
        seconds=seconds,
        peak_memory=memory,
        kernels=tuple(kernel for each in passes for kernel in each.kernels),
        samples={name: _over_all(name, passes) for each in passes for name in each.samples},
        emitted=frozenset.intersection(*emitted) if emitted else None,
    )


def _over_all(name: str, passes: Sequence[Observation]) -> Sample:
    samples = [each.samples[name] for each in passes if name in each.samples]
    if not samples[0].is_automatic:
        return samples[0]
    combine = AUTOMATIC[name.rpartition(".")[2]][1]
    return replace(samples[0], value=round(combine(each.value for each in samples), 6))
