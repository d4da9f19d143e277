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
from pytest_gpuregress.trackers.ledger import WORKS, Row

FAILS, FIXED = "fails", "fixed"  # as the keys of `labels` are


@dataclass(frozen=True)
class Bug:
    case: Case  # its first variant
    cells: frozenset[str]  # that the matrix has for it
    places: frozenset[tuple[str, str]]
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
        if any(row.standing != WORKS for row in newest):
            return FAILS
        is_sure = {row.place for row in newest if row.verdict != Verdict.FLAKY.value} >= self.places
        return FIXED if is_sure else None

    @property
    def has_turned(self) -> bool:
        """Whether its news is of the newest releases, and points the way that it stands."""
        turned = set(self.news).intersection(ledger.newest(self.rows))
        return any((row.standing == WORKS) == (self.state == FIXED) for row in turned)


def bugs_of(project: Project, moments: Callable[[str], Iterable[Moment]]) -> list[Bug]:
    """Results that concluded nothing are left out, and so are those of a script that has since been edited."""
    by_id = defaultdict(list)
    for cell in plan(project, Selection(toolchains=[CURRENT.name, *project.matrix.toolchains])):
        by_id[cell.case.id].append(cell)
    hashes = {case.name: case.content_hash() for case in project.cases}
    bugs = []
    for cells in by_id.values():
        case = cells[0].case
        observed = [
            Row.of(cell.id, case.needs[0].name if case.needs else "", moment)
            for cell in cells
            for moment in moments(cell.id)
            if moment.case_hash == hashes[cell.case.name] and moment.verdict not in (Verdict.BROKEN, Verdict.SKIPPED)
        ]
        places = frozenset((cell.case.name, cell.chip.name) for cell in cells)
        bugs.append(Bug(case, frozenset(cell.id for cell in cells), places, observed).continued_from(()))
    return bugs
