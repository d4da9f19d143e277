"""A case with all its variants, and where it stands."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from pytest_gpuregress.history.moment import Moment
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.plan import Selection, plan
from pytest_gpuregress.spec.case import Case
from pytest_gpuregress.spec.project import Project
from pytest_gpuregress.spec.toolchain import CURRENT
from pytest_gpuregress.trackers import ledger
from pytest_gpuregress.trackers.ledger import UNSURE, WORKS, Row

FAILS, FIXED = "fails", "fixed"  # as the keys of `labels` are


@dataclass(frozen=True)
class Bug:
    case: Case  # its first variant
    cells: frozenset[str]  # that the matrix has for it
    places: frozenset[tuple[str, str]]
    scripts: frozenset[str]  # its variants' hashes, as they are now
    observed: Sequence[Row]
    before: tuple[Row, ...] = ()  # as last published
    rows: tuple[Row, ...] = ()

    def continued_from(self, published: Iterable[Row]) -> "Bug":
        before = tuple(row for row in published if row.cell in self.cells)
        return replace(self, before=before, rows=ledger.folded(before, self.observed))

    @property
    def news(self) -> list[Row]:
        return ledger.news(self.before, self.rows)

    @property
    def state(self) -> str | None:
        """On the newest releases. None where that is not known of every variant and chip."""
        newest = ledger.newest(self.rows)
        if any(row.standing not in (WORKS, UNSURE) for row in newest):
            return FAILS
        top = max((row.age for row in newest), default=None)
        is_sure = all(
            row.verdict != Verdict.FLAKY.value and row.age == top and row.script in self.scripts for row in newest
        )
        return FIXED if is_sure and {row.place for row in newest} >= self.places else None

    def has_turned(self, settled: str) -> bool:
        """From its last firm state. With none, if its cells' own verdicts say so."""
        if settled:
            return self.state not in (None, settled)
        newest = ledger.newest(self.rows)
        if self.state == FIXED:
            return any(row.verdict == Verdict.FIXED.value for row in newest)
        return any(row.is_worse for row in newest)


def bugs_of(project: Project, moments: Callable[[str], Iterable[Moment]]) -> list[Bug]:
    """Results that concluded nothing are left out, and so are those of a script that has since been edited."""
    by_id = defaultdict(list)
    for cell in plan(project, Selection(toolchains=[CURRENT.name, *project.matrix.toolchains])):
        by_id[cell.case.id].append(cell)
    hashes = {case.name: case.content_hash() for case in project.cases}
    bugs = []
    for cells in by_id.values():
        case = cells[0].case
        package = case.package
        observed = [
            Row.of(cell.id, package, moment)
            for cell in cells
            for moment in moments(cell.id)
            if moment.case_hash == hashes[cell.case.name] and moment.verdict not in (Verdict.BROKEN, Verdict.SKIPPED)
        ]
        places = frozenset((cell.case.name, cell.chip.name) for cell in cells)
        scripts = frozenset(hashes[name] for name, _ in places)
        bug = Bug(case, frozenset(cell.id for cell in cells), places, scripts, observed)
        bugs.append(bug.continued_from(()))
    return bugs
