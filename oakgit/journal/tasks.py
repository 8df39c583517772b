"""Schedules, and the runs of oak's own tasks, as the journal holds them.

Both are private to a clone, so no tracked file can make anything run.
"""

import os
import sys
import time

from oakgit.git.repo import Repo
from oakgit.journal import Json, JsonObject, journal

CONSOLIDATION = "Link memories that confirm each other, and draft the backlog"
_DAILY = "0 3 * * *"


def path(repo: Repo, name: str) -> str:
    """The journal of `runs` or of `schedules`."""
    return os.path.join(repo.private, f"{name}.jsonl")


def update(repo: Repo, name: str, id: str, **fields: Json) -> None:
    """Set some fields of one run or schedule."""
    journal.append(path(repo, name), {"id": id, "updated": round(time.time(), 3), **fields})


def _current(repo: Repo, name: str) -> dict[str, JsonObject]:
    merged: dict[str, JsonObject] = {}
    for entry in sorted(journal.read(path(repo, name))[0], key=lambda entry: entry["updated"]):
        merged.setdefault(entry["id"], {"created": entry["updated"]}).update(entry)
    return merged


def runs(repo: Repo) -> dict[str, JsonObject]:
    """Each run by id: task, status, created, completed, result, error, files, started_by."""
    return {id: run for id, run in _current(repo, "runs").items() if "task" in run}


def schedules(repo: Repo) -> dict[str, JsonObject]:
    """Each schedule by task: cron, description, enabled, next_run, last_run, last_run_id."""
    if not os.path.exists(path(repo, "schedules")) and os.access(repo.common_dir, os.W_OK):
        defaults = {"cron": _DAILY, "description": CONSOLIDATION, "enabled": True}
        update(repo, "schedules", "consolidate", next_run=next_run(_DAILY), **defaults)
    return {task: fields for task, fields in _current(repo, "schedules").items() if fields.get("cron")}


def due(repo: Repo) -> list[str]:
    now = time.time()
    return [
        task for task, fields in schedules(repo).items() if fields["enabled"] and fields["next_run"] <= now
    ]


def next_run(cron: str) -> float:
    """When a cron expression next fires, in local time."""
    from datetime import datetime

    from cronsim import CronSim

    return next(CronSim(cron, datetime.now())).timestamp()


def detach(repo: Repo, *arguments: str) -> None:
    """Start an oak command that outlives this process and holds none of its pipes."""
    # -P keeps the repository's own modules, which aren't trusted, off the import path.
    command = [sys.executable, "-P", "-m", "oakgit", "-C", repo.root, *arguments]
    if sys.platform != "win32":  # importing subprocess would take a third of a hook's time
        quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
        os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet, setpgroup=0)
    else:
        from subprocess import CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, DEVNULL, Popen

        # With no console at all, each git that the child runs would open a window.
        flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP
        Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, creationflags=flags)
