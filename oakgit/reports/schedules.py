"""Running reports and consolidation on cron expressions, with no daemon."""

import os
from dataclasses import dataclass

from oakgit import files
from oakgit.errors import OakError, UsageError
from oakgit.journal import tasks
from oakgit.parsing import stamp
from oakgit.prose import counted
from oakgit.reports.reports import REPORTS, report_name, run_report, running
from oakgit.sessions.database.opening import after_write
from oakgit.store.pages import Page, paged
from oakgit.store.store import Store

CONSOLIDATE = "consolidate"
_CRON_ALIASES = {"hourly": "0 * * * *", "daily": "0 0 * * *", "weekly": "0 0 * * 0", "monthly": "0 0 1 * *"}


@dataclass(frozen=True)
class Schedule:
    task: str
    cron: str
    enabled: bool
    description: str
    next_run: str | None
    last_run: str | None
    last_status: str | None


@dataclass(frozen=True)
class Run:
    task: str
    status: str
    """`completed` or `failed`."""
    result: str
    waiting: bool = False
    """Whether it left something for `oak commit`."""


def list_schedules(store: Store) -> Page[Schedule]:
    """Each schedule, with its next and last run."""
    runs = tasks.runs(store.repo)
    return paged(
        tuple(
            Schedule(
                task=task,
                cron=fields["cron"],
                enabled=fields["enabled"],
                description=fields["description"],
                next_run=stamp(fields["next_run"]) if fields["enabled"] else None,
                last_run=stamp(fields["last_run"]) if "last_run" in fields else None,
                last_status=runs.get(fields.get("last_run_id", ""), {}).get("status"),
            )
            for task, fields in sorted(tasks.schedules(store.repo).items())
        )
    )


def add_schedule(store: Store, task: str, cron: str) -> Page[Schedule]:
    """Schedule a report or `consolidate`, in local time. A task has one schedule, which this replaces."""
    from cronsim import CronSimError

    task = _task(task)
    cron = _CRON_ALIASES.get(cron.strip().lower().removeprefix("@"), " ".join(cron.split()))
    try:
        next_run = tasks.next_run(cron)
    except (CronSimError, ValueError, StopIteration) as error:
        raise UsageError(
            f"{cron!r} is not a valid cron expression: {str(error).lower() or 'no date fits'}."
            ' Give five fields in quotes, as in "0 9 * * 1" for Mondays at nine, or @daily.'
        ) from None
    about = REPORTS[task].ABOUT if task in REPORTS else tasks.CONSOLIDATION
    tasks.schedules(store.repo)  # writes the default schedule first, if there is none yet
    return _change(store, task, cron=cron, description=about, enabled=True, next_run=next_run)


def enable_schedule(store: Store, task: str, *, enabled: bool = True) -> Page[Schedule]:
    """Turn a schedule on or off. The runs that it missed while it was off are not made up."""
    task = _scheduled(store, task)
    fields = tasks.schedules(store.repo)[task]
    next_run = fields["next_run"] if fields["enabled"] else tasks.next_run(fields["cron"])
    return _change(store, task, enabled=enabled, next_run=next_run)


def remove_schedule(store: Store, task: str) -> Page[Schedule]:
    """Stop running a task on a schedule."""
    return _change(store, _scheduled(store, task), cron=None)


def run_due(store: Store, *, everything: bool = False) -> Page[Run]:
    """Run each task that is due, once however many runs it missed; or every enabled one."""
    repo = store.repo
    # The next run is set under a lock, so that two callers don't both run a task.
    with files.lock(os.path.join(repo.private, "schedules.lock")):
        schedules = tasks.schedules(repo)
        enabled = [task for task, fields in schedules.items() if fields["enabled"]]
        due = enabled if everything else tasks.due(repo)
        for task in due:
            tasks.update(repo, "schedules", task, next_run=tasks.next_run(schedules[task]["cron"]))
    return paged(tuple(_run(store, task) for task in due))


def _run(store: Store, task: str) -> Run:
    from oakgit.learnings.consolidation import consolidate

    try:
        if task != CONSOLIDATE:
            report = run_report(store, task, unattended=True)
            return Run(task, "completed", report.path or "", bool(report.waiting))
        with running(store, task, unattended=True) as run:
            done = consolidate(store, unattended=True)
            links = counted(len(done.grouped) + len(done.contradictions) + len(done.likely), "link")
            items = counted(len(done.drafted) + len(done.extended), "backlog item")
            run["result"] = f"{links}, {items}, {done.proposed} for the inbox"
        return Run(task, "completed", run["result"], bool(done.waiting))
    except OakError as error:
        return Run(task, "failed", str(error))


def _task(name: str) -> str:
    if name.strip().lower() in (CONSOLIDATE, "consolidation"):
        return CONSOLIDATE
    try:
        return report_name(name)
    except UsageError:
        raise UsageError(
            f"A schedule runs only oak's own tasks: {', '.join([CONSOLIDATE, *REPORTS])}."
        ) from None


def _scheduled(store: Store, name: str) -> str:
    task = _task(name)
    if task not in tasks.schedules(store.repo):
        raise OakError(f"{task} has no schedule. `oak schedule add` gives it one.")
    return task


def _change(store: Store, task: str, **fields: object) -> Page[Schedule]:
    tasks.update(store.repo, "schedules", task, **fields)
    after_write(store)
    return list_schedules(store)
