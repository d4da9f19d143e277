"""Brings issues into line with the bugs.

The status is always written last. Until it is, a later try finds the same news, and leaves out what is done.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_gpuregress.history.run import Run
from pytest_gpuregress.report.quoting import code
from pytest_gpuregress.report.terminal import tally
from pytest_gpuregress.spec.publishing import IssueLink, Publishing, upstream_issues
from pytest_gpuregress.trackers import bodies
from pytest_gpuregress.trackers.bug import FAILS, FIXED, Bug
from pytest_gpuregress.trackers.desk import Desk
from pytest_gpuregress.trackers.ledger import Ledger
from pytest_gpuregress.trackers.tracker import Issue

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
        comments, statuses = self._desk.own_comments(issue.link), []
        for bug in bugs:
            status = next((c for c in comments if c.body.startswith(bodies.marker("status", bug.case.id))), None)
            was = Ledger.hidden_in(status.body) if status else None
            bug = self._bugs[bug.case.id] = bug.continued_from(was.rows if was else ())
            # A first status is a new comment itself, and so needs no other.
            count = self._announce(issue.link, [bug] if bug.news else [], was, [c.body for c in comments])
            statuses.append((bug, status, Ledger(bug.rows, count)))
        self._label_and_close(issue, [bug for bug, _, _ in statuses])
        for bug, status, ledger in statuses:
            if bug.rows and not status:
                self._desk.comment(issue.link, bodies.status(bug, ledger))
            elif bug.rows and status and _shown(status.body) != _shown(bodies.status(bug, ledger)):
                self._desk.edit_comment(issue.link, status, bodies.status(bug, ledger))

    def _announce(self, link: IssueLink, bugs: Sequence[Bug], was: Ledger | None, posted: Sequence[str]) -> int:
        """Returns how many announcements there have been."""
        if not was or not bugs:
            return was.announcements if was else 0
        body = bodies.announcement(bugs, was.announcements + 1)
        if all(each.partition("\n")[0] != body.partition("\n")[0] for each in posted):
            self._desk.comment(link, body)
        return was.announcements + 1

    def _label_and_close(self, issue: Issue, bugs: Sequence[Bug]) -> None:
        """Only at a turn, so that a person who undoes it is not overruled the next night."""
        states = {bug.state for bug in bugs}
        state = FAILS if FAILS in states else FIXED if states == {FIXED} else None
        has_turned = any(bug.has_turned and bug.state == state for bug in bugs)
        if state and (has_turned or any(bug.rows and not bug.before for bug in bugs)):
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
        posted = [each.body for each in self._desk.own_comments(issue.link)] if issue and homeless else []
        count = self._announce(issue.link, homeless, was, posted) if issue else 0
        last_run = f"The last run, {code(f'{run.started} {run.id}')}: {tally(list(run.results.values())).plain}"
        last_run = max(
            [last_run, *re.findall(r"^- (The last run, .*)", issue.body if issue else "", re.MULTILINE)], key=_run_named
        )
        ledger = Ledger(tuple(row for bug in bugs for row in bug.rows), count)
        body = bodies.dashboard(bugs, self._links, [last_run, *disagreements], ledger)
        if not issue:
            self._desk.open_issue(self._settings.repositories[0], bodies.DASHBOARD_TITLE, body)
        elif _shown(issue.body) != _shown(body):
            self._desk.edit_body(issue.link, body)


def _run_named(remark: str) -> str:
    return remark.partition("`: ")[0]


def _shown(body: str) -> tuple[Ledger | None, str]:
    """Two builds of zlib may pack one ledger differently."""
    return Ledger.hidden_in(body), "\n".join(body.strip().split("\n")[2:])
