"""Making a report, and committing it to `oak/insights/`."""

import hashlib
import os
import re
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from oakgit import files, parsing, redaction
from oakgit.errors import UsageError
from oakgit.git import config, history
from oakgit.git.repo import Repo
from oakgit.git.worktree import changed
from oakgit.journal import tasks
from oakgit.prose import counted
from oakgit.reports import codebase, health, productivity, prompts, usage
from oakgit.reports.draft import ReportDraft, escape
from oakgit.sessions.database.opening import after_write, opened, recovering
from oakgit.store.filters import given
from oakgit.store.pages import Page, paged
from oakgit.store.store import Store
from oakgit.writes.writing import Writer, writing

FOLDER = "oak/insights"
_FOOTER = re.compile(r"<!-- Made by .* for author (?P<owner>\w+)\.(?: Text (?P<checksum>\w+)\.)? -->")
REPORTS = {
    "usage-report": usage,
    "productivity-report": productivity,
    "codebase-activity-report": codebase,
    "prompt-analysis": prompts,
    "knowledge-health": health,
}
"""Each module has a TITLE, an ABOUT and `write(draft)`."""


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
def make_report(store: Store, name: str, *, since: str | None = None, utc: bool = False) -> Report:
    """A report on what this clone's sessions did since an age (`30d`) or a date. Nothing is written."""
    name = report_name(name)
    kind = REPORTS[name]
    start = int(parsing.epoch(given("since", parsing.ago, since))) if since else 0
    with opened(store) as db:
        draft = ReportDraft(store, db, start, utc)
        sessions, first, last = draft.row(
            f"""SELECT count(*), date({draft.time_args("min(first_epoch)")}),
            date({draft.time_args("max(last_epoch)")}) FROM period_sessions"""
        )
        if sessions or kind is health:
            kind.write(draft)
        else:
            draft.findings.append("There are no sessions to report on.")
            draft.advice.append(
                "Record them with `oak agents install`, or bring past ones in with `oak sessions import`."
            )
    whose = escape(store.repo.author() or "an unnamed author")
    days = f"on {first}" if first == last else f"from {first} to {last}"
    period = f", {days} ({draft.zone})" if sessions else ""
    covered = f"{counted(sessions, 'session')} by {whose}{period}"
    team = "the team's memories as they are on this branch, and " if kind is health else ""
    markdown = draft.markdown(kind.TITLE, f"This covers {team}{covered}.")
    return Report(name, None, tuple(draft.findings), tuple(draft.advice), markdown)


def run_report(store: Store, name: str, *, since: str | None = None, unattended: bool = False) -> Report:
    """Make a report and commit it under `oak/insights/`, in UTC. An `unattended` one waits."""
    name = report_name(name)
    period = f"-since-{_slug(since)}" if since else ""  # a file apart from the all-time report's
    with running(store, name, unattended=unattended) as run:
        report = make_report(store, name, since=since, utc=True)
        with writing(store, unattended=unattended) as writer:
            owner = _author_hash(store.repo)
            path = _free_path(writer, f"{FOLDER}/{name}-{_slug(writer.by or '') or owner}{period}", owner)
            text = writer.mask(report.markdown)
            footer = f"<!-- Made by `oak report {name}` for author {owner}. Text {_checksum(text)}. -->"
            markdown = f"{text}\n{footer}\n"
            if markdown != (writer.text(path) or "").replace("\r\n", "\n"):  # git may have checked it out so
                writer.put(path, markdown)
            outcome = writer.commit("report", subject=f"report on {REPORTS[name].TITLE.lower()}")
        run |= {"result": " ".join(report.findings), "files": [path]}
    return replace(report, path=path, markdown=markdown, commit=outcome.commit, waiting=outcome.waiting)


@contextmanager
def running(store: Store, task: str, *, unattended: bool) -> Iterator[dict[str, Any]]:
    """Record a run for the `agent_runs` table. The block adds `result` and `files` to its dict."""
    run: dict[str, Any] = {"id": os.urandom(8).hex(), "status": "completed"}
    started_by = "schedule" if unattended else "person"
    tasks.update(store.repo, "runs", run["id"], task=task, status="running", started_by=started_by)
    if unattended:
        tasks.update(store.repo, "schedules", task, last_run=time.time(), last_run_id=run["id"])
    try:
        yield run
    except BaseException as error:
        status = "failed" if isinstance(error, Exception) else "cancelled"
        run |= {"status": status, "error": redaction.mask(str(error))[0]}
        raise
    finally:
        tasks.update(store.repo, "runs", completed=time.time(), **run)
        after_write(store)


def _author_hash(repo: Repo) -> str:
    """Tells apart two authors with one name, without putting an address in the file."""
    identity = config.author(repo).removesuffix(">").casefold()
    return hashlib.sha256(identity.encode("utf-8", "replace")).hexdigest()[:6]


def _free_path(writer: Writer, stem: str, owner: str) -> str:
    """The first file that holds neither another author's report nor anyone's edits."""
    for suffix in chain(("", f"-{owner}"), (f"-{owner}-{number}" for number in count(2))):
        path = f"{stem}{suffix}.md"
        if (text := writer.text(path)) is None:
            break
        footer = _FOOTER.search(text)
        if footer and footer["owner"] != owner:
            continue
        if footer and footer["checksum"]:
            is_unedited = footer["checksum"] == _checksum(text.replace(footer[0], ""))
        else:  # oak 0.1 wrote no checksum
            last = history.log(writer.repo, ["HEAD"], "--max-count=1", paths=[path])
            is_unedited = any("report" in each.actions for each in last) and not changed(writer.repo, [path])
        if is_unedited:
            break
        writer.store.note(f"{path} has been edited by hand, so it stays as it is.")
    return path


def _checksum(text: str) -> str:
    """Of the words alone, since git and formatters change line ends, spacing and marks."""
    return hashlib.sha256("".join(filter(str.isalnum, text)).encode()).hexdigest()[:8]


def _slug(author: str) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", author) if not unicodedata.combining(c))
    return "-".join(re.findall(r"[a-z0-9]+", letters.casefold()))[:60]
