"""Recording each run of a report or a scheduled task, for the `agent_runs` table."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from oakgit import redaction
from oakgit.journal import tasks
from oakgit.sessions.database.opening import after_write
from oakgit.store.store import Store


@contextmanager
def running(store: Store, task: str, *, unattended: bool) -> Iterator[dict[str, Any]]:
    """Record a run around a block, which adds `result` and `files` to the dict that it is given."""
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
