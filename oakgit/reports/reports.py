"""Making a report, and committing it to `oak/insights/`."""

import hashlib
import re
import sqlite3
import unicodedata
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from oakgit import files, parsing, redaction
from oakgit.database.sql import opened, recovering
from oakgit.errors import UsageError
from oakgit.prose import counted
from oakgit.reports import codebase, health, productivity, prompts, usage
from oakgit.reports.page import Page as ReportPage
from oakgit.reports.page import plain
from oakgit.reports.runs import running
from oakgit.store.filters import given
from oakgit.store.pages import Page, paged
from oakgit.store.store import Store
from oakgit.writes.writing import writing

FOLDER = "oak/insights"
REPORTS = {
    "usage-report": usage,
    "productivity-report": productivity,
    "codebase-activity-report": codebase,
    "prompt-analysis": prompts,
    "knowledge-health": health,
}
"""Each module has a TITLE, an ABOUT and `write(page)`."""

_VIEWS = {
    "b": "prompt_batches WHERE 1",
    "a": "activities WHERE is_call",
    "u": "token_usage WHERE 1",
    "f": "session_files WHERE 1",
}


@dataclass(frozen=True)
class Report:
    name: str
    path: str | None
    """None if it was only made, not saved."""
    findings: tuple[str, ...]
    recommendations: tuple[str, ...]
    markdown: str
    commit: str | None = None
    """None while it waits, and if the file already said this."""
    waiting: str | None = None


@dataclass(frozen=True)
class SavedReport:
    path: str
    markdown: str


@dataclass(frozen=True)
class ReportKind:
    name: str
    title: str
    about: str
    files: tuple[str, ...]
    """The team's saved reports of this kind."""


def list_reports(store: Store) -> Page[ReportKind]:
    """The kinds of report, each with the files that the team has saved."""
    folder = Path(files.inside(store.repo.root, FOLDER))

    def saved(name: str) -> tuple[str, ...]:
        found = (file for file in folder.glob(f"{name}*.md") if file.is_file() and not file.is_symlink())
        return tuple(sorted(f"{FOLDER}/{file.name}" for file in found))

    kinds = (ReportKind(name, kind.TITLE, kind.ABOUT, saved(name)) for name, kind in REPORTS.items())
    return paged(tuple(kinds))


def saved_report(store: Store, file_name: str) -> SavedReport | None:
    """One of the reports that `list_reports` names."""
    path = f"{FOLDER}/{file_name}"
    if not any(path in kind.files for kind in list_reports(store).results):
        return None
    text = Path(store.repo.root, path).read_text("utf-8-sig", "replace")
    return SavedReport(path, redaction.mask(text)[0])  # a person may have edited it


def report_name(word: str) -> str:
    """The report that a name, or its first word, means."""
    start = re.sub(r"[\s_]", "-", word.strip().lower()) + "-"
    for name in REPORTS:
        if len(start) > 1 and f"{name}-".startswith(start):
            return name
    raise UsageError(f"There is no report {word!r}. There are {', '.join(REPORTS)}.")


@recovering
def make_report(store: Store, name: str, *, since: str | None = None) -> Report:
    """A report on this clone's sessions, from an age (`30d`) or a date on. Nothing is written."""
    name = report_name(name)
    kind = REPORTS[name]
    start = datetime.fromisoformat(given("since", parsing.ago, since)).timestamp() if since else None
    with opened(store) as db:
        db.execute("BEGIN")  # so that every figure is of the same moment
        _choose_period(db, start)
        page = ReportPage(store, db)
        sessions, first, last = page.row(
            """SELECT count(*), date(min(created_at_epoch), 'unixepoch'),
            date(max(last_active_epoch), 'unixepoch') FROM s"""
        )
        if sessions or kind is health:
            kind.write(page)
        else:
            page.findings.append("There are no sessions to report on.")
            page.advice.append(
                "Record them with `oak agents install`, or bring past ones in with `oak sessions import`."
            )
    whose = plain(store.repo.author() or "an unnamed author")
    days = f"on {first}" if first == last else f"from {first} to {last}"
    period = f", {days} (UTC)" if sessions else ""
    covered = f"{counted(sessions, 'session')} by {whose}{period}"
    team = "the team's memories as they are on this branch, and " if kind is health else ""
    markdown = page.markdown(kind.TITLE, f"This covers {team}{covered}.")
    return Report(name, None, tuple(page.findings), tuple(page.advice), markdown)


def _choose_period(db: sqlite3.Connection, start: float | None) -> None:
    db.execute(
        "CREATE TEMP TABLE s AS SELECT * FROM sessions WHERE created_at_epoch >= ? ORDER BY id", [start or 0]
    )
    db.execute("CREATE UNIQUE INDEX temp.chosen ON s (id)")
    for view, rows in _VIEWS.items():
        db.execute(f"CREATE TEMP VIEW {view} AS SELECT * FROM {rows} AND +session_id IN (SELECT id FROM s)")


def run_report(store: Store, name: str, *, since: str | None = None, unattended: bool = False) -> Report:
    """Make a report and commit it as `oak/insights/NAME-AUTHOR.md`. An `unattended` one waits."""
    name = report_name(name)
    with running(store, name, unattended=unattended) as run:
        report = make_report(store, name, since=since)
        with writing(store, unattended=unattended) as w:
            person = store.repo.git("var", "GIT_AUTHOR_IDENT", ok=(0, 128)).partition(">")[0]
            owner = hashlib.sha256(person.casefold().encode("utf-8", "replace")).hexdigest()[:6]
            signature = f"\n<!-- Made by `oak report {name}` for author {owner}. -->\n"
            path = f"{FOLDER}/{name}-{_slug(w.by or '') or owner}.md"
            theirs = re.search(r"for author (\w+)\. -->", w.text(path) or "")
            if theirs and theirs[1] != owner:  # a namesake's
                path = f"{path.removesuffix('.md')}-{owner}.md"
            markdown = w.mask(report.markdown) + signature
            if markdown != (w.text(path) or "").replace("\r\n", "\n"):  # git may have checked it out so
                w.put(path, markdown)
            outcome = w.commit("report", subject=f"report on {REPORTS[name].TITLE.lower()}")
        run |= {"result": " ".join(report.findings), "files": [path]}
    return replace(report, path=path, markdown=markdown, commit=outcome.commit, waiting=outcome.waiting)


def _slug(author: str) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", author) if not unicodedata.combining(c))
    return "-".join(re.findall(r"[a-z0-9]+", letters.casefold()))[:60]
