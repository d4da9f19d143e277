"""Which results fail a run."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pytest_gpuregress.errors import unknown
from pytest_gpuregress.history.lookup import find_runs
from pytest_gpuregress.history.result import Missing, Result
from pytest_gpuregress.history.run import merged
from pytest_gpuregress.judge.metric import Finding
from pytest_gpuregress.judge.verdict import Verdict

DEFAULT_FAIL_ON = frozenset({Verdict.REGRESSED, Verdict.CHANGED, Verdict.SLOWER, Verdict.FIXED, Verdict.BROKEN})


@dataclass(frozen=True)
class Gate:
    fail_on: frozenset[Verdict]
    against: Mapping[str, Result]
    against_id: str | None = None

    @classmethod
    def of(cls, fail_on: str | None, against: str | None, root: Path, warn: Callable[[str], None]) -> "Gate":
        verdicts = DEFAULT_FAIL_ON if fail_on is None else _parse_verdicts(fail_on)
        if not against:
            return cls(verdicts, {})
        run = merged(find_runs(os.path.expanduser(against), root, warn))
        return cls(verdicts, run.results, run.id)

    def excuse(self, result: Result) -> str | None:
        """Why this result does not fail the run. None if it does."""
        if result.verdict not in self.fail_on:
            return "not in --fail-on"
        if result.verdict.is_news and not result.observed:
            return "never observed before"
        before = None if isinstance(result, Missing) else self.against.get(result.cell)
        is_unchanged = before and _gist(before) == _gist(result)
        if before and result.verdict is Verdict.SLOWER:
            is_unchanged = result.found(Finding.SLOWER).keys() <= before.found(Finding.SLOWER).keys()
        return "as in the run given to --against" if is_unchanged else None


def _gist(result: Result) -> tuple[Verdict, str | None]:
    """What is broken before it runs has no signature, only a reason."""
    reason = result.brief_reason if result.verdict is Verdict.BROKEN else None
    return result.verdict, result.signature or reason


def _parse_verdicts(text: str) -> frozenset[Verdict]:
    """From "fixed,regressed", or "none"."""
    words = [word for word in text.lower().replace(",", " ").split() if word != "none"]
    names = [verdict.value for verdict in Verdict]
    for word in words:
        if word not in names:
            raise unknown("verdict", word, [*names, "none"])
    return frozenset(map(Verdict, words))
