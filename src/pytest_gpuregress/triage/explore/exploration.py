"""Runs an exploration: first it looks for work-arounds, and then it roams, and follows up each new failure."""

import ast
import contextlib
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from pathlib import Path

from pytest_gpuregress.config.case import Case
from pytest_gpuregress.config.project import Project
from pytest_gpuregress.config.rules import Outcome
from pytest_gpuregress.config.versions import Versions
from pytest_gpuregress.engine.engine import Engine
from pytest_gpuregress.judge.expectation import Reading, Standing
from pytest_gpuregress.locks import Cancelled
from pytest_gpuregress.progress import Progress
from pytest_gpuregress.text import counted
from pytest_gpuregress.toolchains.cache import is_built
from pytest_gpuregress.triage.explore.changes import remedies
from pytest_gpuregress.triage.explore.findings import Discovery, Kind, free_name
from pytest_gpuregress.triage.explore.novelty import is_internal, kind_of, rules_for
from pytest_gpuregress.triage.explore.roaming import Roaming, Variation
from pytest_gpuregress.triage.explore.seeds import Seed, compiled
from pytest_gpuregress.triage.inference import describes
from pytest_gpuregress.triage.reduce.shrinking import shrink
from pytest_gpuregress.triage.syntax import applied

MAX_REMEDIES = 60
AHEAD = 16  # So many variations are drawn before the first one's result is learnt, so that a slow one idles no core.


@dataclass
class Exploration:
    engine: Engine
    project: Project
    known: Sequence[Case]  # A failure that one of these has is not new.
    threads: ThreadPoolExecutor
    jobs: int
    folder: Path
    progress: Progress
    tell: Callable[[Discovery], None]  # This gets each finding when nothing more will be added to it.
    found: list[Discovery] = field(default_factory=list)
    tally: Counter[str] = field(default_factory=Counter)
    _met: set[str] = field(default_factory=set)

    def run(self, seeds: Sequence[Seed], number: int, seconds: float) -> None:
        timer = threading.Timer(seconds, self.engine.cancel)
        timer.start()
        try:
            with contextlib.suppress(Cancelled):
                self._explore(seeds, number, time.monotonic() + seconds / 2)
        finally:
            timer.cancel()

    @property
    def summary(self) -> str:
        kinds, tally = Counter(each.kind for each in self.found), self.tally
        return (
            f"Work-arounds: {kinds[Kind.WORK_AROUND]}, for {counted(tally['failing'], 'failing seed')}. "
            f"New failures: {kinds[Kind.NEW]}. Still failing: {kinds[Kind.STILL_FAILS]}. "
            f"Random variations: {tally['tried']}, of which {tally['compiled']} compiled."
        )

    def _explore(self, seeds: Sequence[Seed], number: int, half_time: float) -> None:
        """Work-arounds get at most half of the time, and those for a hang come last."""
        starts = [pair for pairs in self.threads.map(self._as_it_is, seeds) for pair in pairs]
        failing = [(each, reading) for each, reading in starts if _wants_a_remedy(each.seed.case, reading)]
        self._met |= {kind_of(reading) for variation, reading in failing if self._is_expected(variation)}
        firsts = [next(pairs) for _, pairs in groupby(failing, lambda pair: pair[0].seed)]
        for variation, reading in sorted(firsts, key=lambda pair: pair[1].outcome is Outcome.TIMEOUT):
            self._work_around(variation, reading, half_time)
        for variation, reading in starts:
            self._follow_up(variation, reading)
        self._roam(Roaming(seeds, number))

    def _as_it_is(self, seed: Seed) -> list[tuple[Variation, Reading]]:
        return [(each, self._try(each)) for each in (Variation(seed, chip, seed.source) for chip in seed.own_chips)]

    def _work_around(self, start: Variation, failure: Reading, deadline: float) -> None:
        def candidates() -> Iterator[Variation]:
            tree, texts = ast.parse(start.text), {start.text}
            for change in remedies(tree, start.seed.variations, start.chip.vendor):
                if (text := applied(tree, change.edit)) not in texts:
                    texts.add(text)
                    yield replace(start, text=text, changes=(change.words,))

        self.tally["failing"] += 1
        left = islice(candidates(), MAX_REMEDIES)
        while time.monotonic() < deadline and (batch := list(islice(left, self.jobs))):
            for variation, reading in zip(batch, list(self.threads.map(self._try, batch)), strict=True):
                if _mends(reading, failure) and _mends(self._try(variation, fresh=True), failure):
                    if kind_of(self._try(start, fresh=True)) == kind_of(failure):
                        discovery = self._record(Kind.WORK_AROUND, variation, failure)
                        self._try_other_chips(discovery, start, failure, remedy=variation)
                        self._finish(discovery)
                    return

    def _roam(self, roaming: Roaming) -> None:
        running: deque[tuple[Variation, Future[Reading]]] = deque()
        while True:
            while len(running) < max(AHEAD, 2 * self.jobs) and (drawn := roaming.draw()):
                running.append((drawn, self.threads.submit(self._try, drawn)))
            if not running:
                return
            variation, future = running.popleft()
            roaming.learn(variation, reading := future.result())
            self.tally["tried"] += 1
            self.tally["compiled"] += reading.standing is Standing.CORRECT
            self._follow_up(variation, reading)

    def _follow_up(self, variation: Variation, reading: Reading) -> None:
        kind = self._kind_of_finding(variation, reading)
        key = f"{variation.seed.case.name} {kind}" if kind is Kind.STILL_FAILS else kind_of(reading)
        if not kind or key in self._met:
            return

        def fails_alike(again: Reading) -> bool:
            return kind_of(again) == kind_of(reading) and self._kind_of_finding(variation, again) is kind

        if not fails_alike(self._try(variation, fresh=True)):
            return
        self._met.add(key)
        discovery, best = self._record(kind, variation, reading), variation
        self.progress(f"Reducing {reading.signature}")
        for text in shrink(
            variation.text, lambda text: fails_alike(self._try(replace(variation, text=text))), self.threads, self.jobs
        ):
            best = replace(variation, text=text)
        # What is written has always been confirmed in a fresh process.
        if fails_alike(last := self._try(best, fresh=True)):
            discovery.write(best.text)
            discovery.signature, variation = last.signature or "", best
        self._try_other_chips(discovery, variation, reading)
        self._try_other_toolchains(discovery, variation, reading)
        self._finish(discovery)

    def _kind_of_finding(self, variation: Variation, reading: Reading) -> Kind | None:
        seed = variation.seed
        if reading.standing is not Standing.NEW or _is_meant(seed.case, reading):
            return None
        versions = self._versions(seed)
        relatives = [case for case in (seed.case, *self.known) if all(need.name in versions for need in case.needs[:1])]
        if not (rules := rules_for(reading, relatives)):
            return Kind.NEW if is_internal(reading) else None
        is_open = any(rule.when.holds(chip, versions) for case, rule in rules for chip in case.hardware)
        is_its_own = any(case is seed.case and describes(rule, reading.signature or "") for case, rule in rules)
        return Kind.STILL_FAILS if is_its_own and not is_open and is_internal(reading) else None

    def _is_expected(self, variation: Variation) -> bool:
        seed = variation.seed
        return any(rule.when.holds(variation.chip, self._versions(seed)) for rule in seed.case.expect)

    def _record(self, kind: Kind, variation: Variation, failure: Reading) -> Discovery:
        seed, words = variation.seed, "; ".join(variation.changes)
        script = free_name(self.folder, kind, seed.case.name)
        places = [seed.toolchain.name], [variation.chip.name]
        discovery = Discovery(kind, seed.case.name, words, failure.signature or "", script, *places)
        discovery.write(variation.text)
        self.found.append(discovery)
        return discovery

    def _finish(self, discovery: Discovery) -> None:
        discovery.is_finished = True
        self.tell(discovery)

    def _try_other_chips(
        self, discovery: Discovery, failing: Variation, failure: Reading, remedy: Variation | None = None
    ) -> None:
        """A work-around is listed only for the chips on which it is both needed and enough."""
        others = [replace(failing, chip=chip) for chip in failing.seed.chips if chip != failing.chip]
        for other, reading in zip(others, self.threads.map(self._try, others), strict=True):
            discovery.spared += [other.chip.name] * _compiles(reading)
            if kind_of(reading) == kind_of(failure):
                is_listed = not remedy or _mends(self._try(replace(remedy, chip=other.chip)), reading)
                discovery.hardware += [other.chip.name] * is_listed

    def _try_other_toolchains(self, discovery: Discovery, failing: Variation, failure: Reading) -> None:
        """Try those that are built already, since a whole matrix may take many gigabytes."""
        matrix, seed = self.project.matrix, failing.seed
        at_hand = (each for each in matrix.toolchains.values() if each.interpreter or is_built(each))
        for toolchain in (each for each in at_hand if each != seed.toolchain and matrix.takes(each, seed.case.needs)):
            other = replace(failing, seed=replace(seed, toolchain=toolchain))
            if self.engine.first_attempt(other.seed.cell(other.chip), self.progress):
                discovery.toolchains += [toolchain.name] * (kind_of(self._try(other)) == kind_of(failure))

    def _versions(self, seed: Seed) -> Versions:
        return self.engine.environment_of(seed.toolchain).versions

    def _try(self, variation: Variation, *, fresh: bool = False) -> Reading:
        return compiled(self.engine, variation.seed.cell(variation.chip), variation.text, fresh=fresh)


def _compiles(reading: Reading) -> bool:
    """A change may only have moved the work to a part of the compiler that needs a real device."""
    return reading.standing is Standing.CORRECT and not reading.seen.left_out


def _mends(reading: Reading, failure: Reading) -> bool:
    """Tell whether the kernel that failed now compiles. A change of size may only have kept it from being launched."""
    before, after = failure.seen.compilations, [each for each in reading.seen.compilations if not each.refusal]
    refused = {each.kernel for each in before if each.refusal}
    # A crash does not name its kernel.
    gets_further = failure.outcome is not Outcome.CRASH or not before or len(after) > len(before)
    return _compiles(reading) and refused <= {each.kernel for each in after} and gets_further


def _wants_a_remedy(case: Case, reading: Reading) -> bool:
    return reading.standing in (Standing.NEW, Standing.CROWDED) and not _is_meant(case, reading)


def _is_meant(case: Case, reading: Reading) -> bool:
    """The fix for some bugs is a clear message."""
    return any(rule.patterns and describes(rule, reading.seen.output.log) for rule in case.correct)
