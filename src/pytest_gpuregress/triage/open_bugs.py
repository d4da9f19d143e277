"""Tells from the rules alone, with nothing built or run, where a case's bug is expected."""

import contextlib
import functools
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pytest_gpuregress.config.project import Project
from pytest_gpuregress.config.rules import Condition, Rule
from pytest_gpuregress.config.toolchain import Toolchain
from pytest_gpuregress.plan import Cell, Selection, plan
from pytest_gpuregress.report.extent import Point, extent
from pytest_gpuregress.text import counted, printable
from pytest_gpuregress.toolchains.cache import is_built
from pytest_gpuregress.toolchains.environment import prepare
from pytest_gpuregress.toolchains.processes import Unusable


@dataclass(frozen=True)
class Forecast:
    cell: Cell
    rule: Rule | None
    proviso: str = ""  # The rule also asks this of versions that only a build or a device can tell.

    @property
    def point(self) -> Point:
        return Point(self.cell.toolchain.name, self.cell.chip.name, bool(self.rule))


@dataclass(frozen=True)
class OpenBugs:
    by_name: Mapping[str, Sequence[Forecast]]
    untried: int  # So many more are open on these toolchains, and have no cell for this hardware.

    @classmethod
    def of(cls, project: Project, selection: Selection) -> "OpenBugs":
        """A compiler sees only a chip's architecture, so a case for any chip of that one counts."""
        archs = {chip.arch for name in selection.hardware for chip in project.matrix.catalogue.resolve(name)}
        here, elsewhere = defaultdict(list), set()
        for each in _forecasts(plan(project, replace(selection, hardware=()))):
            if not archs or each.cell.chip.arch in archs:
                here[each.cell.case.name].append(each)
            elif each.rule:
                elsewhere.add(each.cell.case.name)
        return cls(
            {name: own for name, own in here.items() if any(each.rule for each in own)}, len(elsewhere - {*here})
        )

    @property
    def cells(self) -> list[Cell]:
        return [each.cell for own in self.by_name.values() for each in own if each.rule]

    def lines(self) -> Iterator[str]:
        for name, own in self.by_name.items():
            case = own[0].cell.case
            rules = (f"{each.rule}" + f", if {each.proviso}" * bool(each.proviso) for each in own if each.rule)
            facts = [("on", extent(each.point for each in own) + ", as reported" * (not case.observed))]
            facts += [("fails", rule) for rule in dict.fromkeys(rules)]
            facts += [("avoid", case.advice), ("report", " ".join(case.issue))]
            yield printable(f"{name}  {case.title}")
            yield from (printable(f"  {label:<7}{text}") for label, text in facts if text)
        others = f" Open on other chips, and never tried on this hardware: {self.untried}." * bool(self.untried)
        yield f"{counted(len(self.by_name), 'open bug')}.{others}"


def expected_points(cells: Sequence[Cell]) -> list[Point]:
    return [each.point for each in _forecasts(cells) if not each.proviso]


def _forecasts(cells: Sequence[Cell]) -> Iterator[Forecast]:
    """Yield one for each cell whose toolchain may meet its needs."""
    names = {name for cell in cells for name in cell.case.version_names}
    toolchains = {cell.toolchain.name: cell.toolchain for cell in cells}
    versions_of = functools.cache(lambda toolchain: _versions(toolchains[toolchain], names))
    for cell in cells:
        # A release has its bugs though the toolchain lacks the other packages that their scripts need.
        leading = [need.name for need in cell.case.needs[:1]]
        versions = {name: each for name, each in versions_of(cell.toolchain.name).items() if each or name in leading}
        if all(
            need.range.covers(versions[need.name]) or need.marker for need in cell.case.needs if need.name in versions
        ):
            yield next(_possible(cell, versions), Forecast(cell, None))


def _possible(cell: Cell, versions: dict[str, str | None]) -> Iterator[Forecast]:
    for rule in (each for each in cell.case.expect if each.when.covers(cell.chip)):
        ranges = rule.when.ranges
        if all(any(each.covers(versions[name]) for each in ranges[name]) for name in ranges.keys() & versions):
            unknown = Condition(None, {name: options for name, options in ranges.items() if name not in versions})
            yield Forecast(cell, rule, str(unknown) if unknown.ranges else "")


def _versions(toolchain: Toolchain, names: set[str]) -> dict[str, str | None]:
    """Return the versions that are known. An environment that exists is asked, and has None for what it lacks."""
    pins = {name: pin[0] for name, pin in toolchain.declared.items() if pin}
    if toolchain.interpreter or is_built(toolchain):
        with contextlib.suppress(Unusable):
            found = prepare(toolchain, names, lambda line: None, threading.Event()).versions
            return {**dict.fromkeys(names), **pins, **{name: each for name, each in found.items() if each}}
    return {**pins}
