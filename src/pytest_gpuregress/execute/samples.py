"""From a cell's journal to the samples of its metrics."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from pytest_gpuregress.execute.observation import Sample

# A host's dispatch is part of a device's wall time, and it shifts by this many microseconds between sittings.
DISPATCH_SLACK = 20

# The automatic metrics: the unit of each, and how a cell's kernels make one number.
AUTOMATIC: dict[str, tuple[str, Callable[[Iterable[float]], float]]] = {
    "registers": ("", max),
    "spills": ("B", max),
    "shared_memory": ("B", max),
    "code_size": ("B", sum),
    "compile_time": ("s", sum),
}
COUNTS = AUTOMATIC.keys() - {"compile_time"}


def automatic_samples(usages: Iterable[tuple[str, Mapping[str, float]]], named: Collection[str]) -> dict[str, Sample]:
    """Over all kernels; and for one, as `kernel.spills`, where the case names that."""
    amounts = defaultdict(list)
    for kernel, usage in usages:
        for kind, amount in usage.items():
            amounts[kind, kind].append(amount)
            if f"{kernel}.{kind}" in named:
                amounts[f"{kernel}.{kind}", kind].append(amount)
    return {
        name: Sample(_rounded(combine(taken)), unit, is_automatic=True, is_count=kind in COUNTS)
        for kind, (unit, combine) in AUTOMATIC.items()
        for (name, its_kind), taken in amounts.items()
        if its_kind == kind
    }


def recorded_samples(notes: Iterable[tuple[str, Any]], *, on_device: bool, alone: bool) -> dict[str, Sample]:
    samples = {name: Sample(**facts) for name, facts in notes}
    crowded = None if alone else "other cells ran beside it: name it under metrics"
    return {
        name: replace(
            sample,
            value=_rounded(sample.value),
            slack=DISPATCH_SLACK if on_device and sample.clock == "wall" else 0,
            disturbed=sample.disturbed or crowded,
        )
        if sample.clock
        else sample
        for name, sample in samples.items()
    }


def _rounded(value: float) -> float:
    return value if isinstance(value, int) else float(f"{value:.6g}")
