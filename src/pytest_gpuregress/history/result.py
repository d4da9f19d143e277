"""The result of one cell, as a run file holds it."""

import dataclasses
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pytest_gpuregress.judge.metric import Finding, Metric
from pytest_gpuregress.judge.verdict import Verdict


@dataclass(frozen=True)
class Result:
    cell: str
    verdict: Verdict
    case: str = ""
    variant: str | None = None
    title: str = ""
    issue: Sequence[str] = ()
    toolchain: str = ""
    hardware: str = ""
    stage: str = ""
    virtual: bool = False
    observed: bool = True
    case_hash: str | None = None
    toolchain_hash: str | None = None
    versions: Mapping[str, str] = field(default_factory=dict)
    device: Mapping[str, str | None] | None = None
    cpu: str | None = None
    expected: str | None = None
    outcome: str | None = None
    exit: int | None = None
    signal: str | None = None
    exception: str | None = None
    signature: str | None = None
    reason: str = ""
    attempts: int = 0
    control: str | None = None
    control_signature: str | None = None
    kernels: Sequence[Mapping[str, str]] = ()
    log: str = ""
    seconds: float = 0
    peak_memory: int = 0
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    kept: str | None = None
    command: str = ""

    @classmethod
    def missing(cls, cell: str, reason: str, verdict: Verdict = Verdict.BROKEN) -> "Result":
        """For a cell that is known only by its id."""
        name, toolchain, hardware = [*cell.split("/"), "", ""][:3]
        case, _, variant = name.removesuffix("]").partition("[")
        return cls(cell, verdict, case, variant or None, toolchain=toolchain, hardware=hardware, reason=reason)

    @property
    def name(self) -> str:
        """The case with its variant."""
        return self.cell.partition("/")[0]

    @property
    def control_failed(self) -> bool:
        return self.control not in (None, "pass", "skipped")

    @property
    def is_steady(self) -> bool:
        """Whether the script ran to its end every time, so that its metrics are whole."""
        return self.outcome in ("pass", "slow") and self.verdict not in (Verdict.BROKEN, Verdict.FLAKY)

    @property
    def model(self) -> str | None:
        """What its timings depend on."""
        return (self.device or {}).get("model") or self.cpu

    def found(self, finding: Finding) -> dict[str, Metric]:
        return {name: metric for name, metric in self.metrics.items() if metric.finding is finding}

    def to_line(self) -> str:
        metrics = {name: metric.to_record() for name, metric in self.metrics.items()}
        return json.dumps({"type": "result", **vars(self), "verdict": self.verdict.value, "metrics": metrics})

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Result":
        """Passes over fields that it does not know. Raises ValueError, with the field at fault."""
        known = {}
        for name, kind in _JSON_TYPES.items():
            if (value := record.get(name)) is not None:
                if not isinstance(value, kind):
                    raise ValueError(name)
                known[name] = value
        for name, read in _READERS.items():
            try:
                known[name] = read(known.get(name))
            except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
                raise ValueError(name) from None
        return cls(**known)


_JSON_TYPES: dict[str, Any] = {
    **{each.name: str for each in dataclasses.fields(Result)},
    **dict.fromkeys(("virtual", "observed", "exit", "attempts", "seconds", "peak_memory"), int | float),
    **dict.fromkeys(("issue", "kernels"), list),
    **dict.fromkeys(("versions", "device", "metrics"), dict),
}
_READERS: dict[str, Callable[[Any], Any]] = {
    "cell": str.strip,
    "verdict": Verdict,
    "metrics": lambda metrics: {name: Metric.from_record(each) for name, each in (metrics or {}).items()},
}
