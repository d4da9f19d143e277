"""Brings issues into line with the bugs.

Labels and closing, which can be repeated, come first. Then each comment carries the ledger that it leads to.
So a publish that is cut short at any point is finished by the next, and says nothing twice.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pytest_gpuregress.history.run import Run
from pytest_gpuregress.report.quoting import code
from pytest_gpuregress.report.terminal import tally
from pytest_gpuregress.spec.publishing import IssueLink, Publishing, upstream_issues
from pytest_gpuregress.trackers import bodies
from pytest_gpuregress.trackers.bug import FAILS, FIXED, Bug
from pytest_gpuregress.trackers.desk import Desk
from pytest_gpuregress.trackers.ledger import Ledger
from pytest_gpuregress.trackers.tracker import Comment, Issue

MAX_NEW_ISSUES = 10  # at a time; the rest wait for the next


class Publisher:
    def __init__(self, settings: Publishing, desk: Desk, bugs: Sequence[Bug]) -> None:
        self._settings, self._desk = settings, desk
        self._bugs = {bug.case.id: bug for bug in bugs}
        self._links: dict[str, IssueLink] = {}
        self._own_issues: list[Issue] | None = None

    def publish(self, run: Run) -> None:
        home = self._settings.repositories[0]
        if self._settings.dashboard or self._settings.open:
            with self._desk.going_on(str(home)):
                self._own_issues = self._desk.own_issues(home)
        self._find_issues()
        by_issue = defaultdict(list)
        for case_id, link in self._links.items():
            by_issue[link].append(self._bugs[case_id])
        for link, bugs in by_issue.items():
            if any(bug.rows for bug in bugs):
                with self._desk.going_on(str(link)):
                    self._update_issue(self._desk.writable_issue(link), bugs)
        disagreements = list(self._disagreements())
        if self._settings.dashboard and self._own_issues is not None:
            with self._desk.going_on("the dashboard"):
                self._update_dashboard(run, disagreements)

    def _marked(self, marker: str) -> Issue | None:
        return next((issue for issue in self._own_issues or () if issue.body.startswith(marker)), None)

    def _find_issues(self) -> None:
        room = MAX_NEW_ISSUES if self._settings.open and self._own_issues is not None else 0
        for case_id, bug in self._bugs.items():
            with self._desk.going_on(case_id):
                opened = self._marked(bodies.marker("issue", case_id))
                link = self._settings.issue_of(bug.case) or (opened.link if opened else None)
                if not link and room and any(row.is_worse for row in bug.rows) and bug.case.observed:
                    room -= 1
                    link = self._desk.open_issue(self._settings.repositories[0], *bodies.regression(bug))
                if link:
                    self._links[case_id] = link

    def _update_issue(self, issue: Issue, bugs: Sequence[Bug]) -> None:
        comments = self._desk.own_comments(issue.link)
        ledgers = {bug.case.id: _last_ledger(bug, comments) for bug in bugs}
        bugs = [bug.continued_from((ledgers[bug.case.id] or Ledger()).rows) for bug in bugs]
        self._bugs |= {bug.case.id: bug for bug in bugs}
        self._label_and_close(issue, bugs, {name: was.settled for name, was in ledgers.items() if was})
        for bug in (bug for bug in bugs if bug.rows):
            was = ledgers[bug.case.id]
            ledger = replace(was or Ledger(), rows=bug.rows, settled=bug.state or (was.settled if was else ""))
            if was and bug.news:  # a first status is a new comment itself, and needs no other
                ledger = replace(ledger, announcements=was.announcements + 1)
                self._desk.comment(
                    issue.link, bodies.announcement(f"{bug.case.id} {ledger.announcements}", [bug], ledger)
                )
            body = bodies.status(bug, ledger)
            if not (
                status := next((c for c in comments if c.body.startswith(bodies.marker("status", bug.case.id))), None)
            ):
                self._desk.comment(issue.link, body)
            elif _shown(status.body) != _shown(body):
                self._desk.edit_comment(issue.link, status, body)

    def _label_and_close(self, issue: Issue, bugs: Sequence[Bug], settled: Mapping[str, str]) -> None:
        """Only at a turn, so that a person who undoes it is not overruled the next night."""
        states = {bug.state for bug in bugs}
        state = FAILS if FAILS in states else FIXED if states == {FIXED} else None
        has_turned = any(bug.state == state and bug.has_turned(settled.get(bug.case.id, "")) for bug in bugs)
        if state and (has_turned or any(bug.state and not settled.get(bug.case.id) for bug in bugs)):
            for meaning, label in self._settings.labels.items():
                if (meaning == state) != (label.lower() in issue.labels):
                    self._desk.set_label(issue.link, label, is_on=meaning == state)
        is_allowed = self._settings.close if issue.is_open else self._settings.reopen
        if has_turned and is_allowed and state == (FIXED if issue.is_open else FAILS) and not issue.is_pull_request:
            self._desk.set_open(issue, is_open=not issue.is_open)

    def _disagreements(self) -> Iterator[str]:
        for case_id, bug in self._bugs.items():
            for link in upstream_issues(bug.case) if bug.state else ():
                issue = self._desk.upstream_issue(link)
                if not issue or issue.is_pull_request or issue.was_dismissed or issue.is_open == (bug.state == FAILS):
                    continue
                said = "is open, and it works" if issue.is_open else "is closed, and it still fails"
                self._desk.say(f"disagreement: {case_id}: {link} {said} on the newest release tried")
                yield f"{code(case_id)}: {bodies.quiet_link(link)} {said} on the newest release tried."

    def _update_dashboard(self, run: Run, disagreements: Sequence[str]) -> None:
        issue = self._marked(bodies.marker("dashboard"))
        was = Ledger.hidden_in(issue.body) if issue else None
        published = defaultdict(list)
        for row in was.rows if was else ():
            published[re.split(r"[\[/]", row.cell)[0]].append(row)
        bugs = [
            replace(bug, observed=[*bug.observed, *bug.rows]).continued_from(published[name])
            for name, bug in self._bugs.items()
        ]
        homeless = [bug for bug in bugs if bug.news and bug.case.id not in self._links]
        count = was.announcements if was else 0
        if issue and was and homeless:
            count += 1
            what = repr(sorted((row.cell, row.standing) for bug in homeless for row in bug.news))
            news = bodies.announcement(f"{count} {zlib.crc32(what.encode()):x}", homeless, Ledger())
            if not any(each.body.startswith(news.partition("\n")[0]) for each in self._desk.own_comments(issue.link)):
                self._desk.comment(issue.link, news)
        last_run = f"The last run, {code(f'{run.started} {run.id}')}: {tally(list(run.results.values())).plain}"
        last_run = max(
            [last_run, *re.findall(r"^- (The last run, .*)", issue.body if issue else "", re.MULTILINE)], key=_run_named
        )
        ledger = Ledger(tuple(row for bug in bugs for row in bug.rows), count)
        if not ledger.hidden():
            self._desk.say(
                "warning: the dashboard is too large to tell what is new. Give cases a report_to, or set open."
            )
        body = bodies.dashboard(bugs, self._links, [last_run, *disagreements], ledger)
        if not issue:
            self._desk.open_issue(self._settings.repositories[0], bodies.DASHBOARD_TITLE, body)
        elif _shown(issue.body) != _shown(body):
            self._desk.edit_body(issue.link, body)


def _last_ledger(bug: Bug, comments: Sequence[Comment]) -> Ledger | None:
    """The status's, unless news was posted and the status then could not be edited."""
    starts = bodies.marker("status", bug.case.id), f"<!-- gpuregress news {bug.case.id} "
    ledgers = (
        Ledger.hidden_in(comment.body) for start in starts for comment in comments if comment.body.startswith(start)
    )
    return max(filter(None, ledgers), key=lambda ledger: ledger.announcements, default=None)


def _run_named(remark: str) -> str:
    return remark.partition("`: ")[0]


def _shown(body: str) -> tuple[Ledger | None, str]:
    """Two builds of zlib may pack one ledger differently."""
    return Ledger.hidden_in(body), "\n".join(body.strip().split("\n")[2:])
