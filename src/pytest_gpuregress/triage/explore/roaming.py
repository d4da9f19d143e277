"""Chooses which variation to try next, so that time goes to the seeds, chips and changes that give new signatures."""

import ast
import random
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from pytest_gpuregress.config.rules import Outcome
from pytest_gpuregress.judge.expectation import Reading, Standing
from pytest_gpuregress.triage.explore.changes import by_kind
from pytest_gpuregress.triage.explore.novelty import is_internal, kind_of
from pytest_gpuregress.triage.explore.seeds import Seed
from pytest_gpuregress.triage.syntax import applied
from pytest_gpuregress.vendors import Chip

MAX_CHANGES = 8  # A variation that compiles is varied further, until it has this many changes.
MAX_REPEATS = 200  # When so many draws in a row give nothing untried, the seeds are used up.
# A choice's share of the draws is its score for each try. Tries are counted and not timed, so a run can be repeated.
FIRST_SCORE, FIRST_TRIES = 3.0, 30
NEW_FAULT, NEW_REFUSAL, PASS = 5.0, 0.5, 0.02
TRIES_IN_A_TIMEOUT = 30

Choice = TypeVar("Choice", bound=Hashable)


@dataclass(frozen=True)
class Variation:
    seed: Seed
    chip: Chip
    text: str
    changes: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()  # These kinds of change made it from its parent.


class Roaming:
    def __init__(self, seeds: Sequence[Seed], number: int) -> None:
        self._random = random.Random(number)
        self._parents = {seed: [Variation(seed, seed.chips[0], seed.source)] for seed in seeds}
        self._scores: dict[Hashable, float] = {}
        self._tries: Counter[Hashable] = Counter()
        self._drawn: set[int] = set()
        self._signatures: set[str] = set()

    def draw(self) -> Variation | None:
        for _ in range(MAX_REPEATS):
            variation = self._varied(self._random.choice(self._parents[self._pick(list(self._parents))]))
            if (key := hash((variation.seed, variation.chip.name, variation.text))) not in self._drawn:
                self._drawn.add(key)
                return variation
        return None

    def learn(self, variation: Variation, reading: Reading) -> None:
        score = 0.0
        if reading.standing is Standing.CORRECT:
            score = PASS
            self._parents[variation.seed] += [variation] * (len(variation.changes) < MAX_CHANGES)
        elif (signature := kind_of(reading)) not in self._signatures:
            self._signatures.add(signature)
            score = NEW_FAULT if is_internal(reading) else NEW_REFUSAL
        for choice in {variation.seed, variation.chip, *variation.kinds}:
            self._scores[choice] = self._scores.get(choice, FIRST_SCORE) + score
            self._tries[choice] += TRIES_IN_A_TIMEOUT if reading.outcome in (Outcome.TIMEOUT, Outcome.OOM) else 1

    def _pick(self, choices: Sequence[Choice]) -> Choice:
        shares = [self._scores.get(each, FIRST_SCORE) / (FIRST_TRIES + self._tries[each]) for each in choices]
        return self._random.choices(choices, shares)[0]

    def _varied(self, parent: Variation) -> Variation:
        seed, text, changes, kinds = parent.seed, parent.text, parent.changes, []
        # An option of one vendor's is a mistake for another's, so only a seed itself may change vendor.
        chip = self._pick([each for each in seed.chips if not changes or each.vendor == parent.chip.vendor])
        for _ in range(self._random.randint(1, 3)):
            if possible := by_kind(tree := ast.parse(text), seed.variations, chip.vendor):
                kinds.append(self._pick(list(possible)))
                change = self._random.choice(possible[kinds[-1]])
                text, changes = applied(tree, change.edit), (*changes, change.words)
        return Variation(seed, chip, text, changes, tuple(kinds))
