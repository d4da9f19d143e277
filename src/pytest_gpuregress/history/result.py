"""The result of one cell, as a run file holds it."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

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
    metrics: Mapping[str, Any] = field(default_factory=dict)
    kept: str | None = None
    command: str = ""

    @property
    def name(self) -> str:
        """The case with its variant."""
        return self.cell.partition("/")[0]

    @property
    def control_failed(self) -> bool:
        return self.control not in (None, "pass", "skipped")

    def to_line(self) -> str:
        return json.dumps({"type": "result", **vars(self), "verdict": self.verdict.value})

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Result":
        """Passes over fields that it does not know. Raises KeyError or ValueError if it is no result."""
        known = {each.name: record[each.name] for each in dataclasses.fields(cls) if each.name in record}
        return cls(**{**known, "cell": str(record["cell"]), "verdict": Verdict(record["verdict"])})
