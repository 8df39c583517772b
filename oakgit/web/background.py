"""The work done before and between requests, so that no page has to wait for it."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from oakgit import api
from oakgit.api import Filter, Repo, Store
from oakgit.web import insights, memories, review, sessions
from oakgit.web.markup import TEMPLATES
from oakgit.web.routing import TROUBLES, Asked, Site

_GLANCE_SECONDS = 0.1
_JOURNAL_SECONDS = 5


def prepare(store: Store) -> None:
    """Make the pages once, unseen, which builds and loads all that they need."""
    for name in TEMPLATES.list_templates():
        TEMPLATES.get_template(name)
    with _quietly(store):
        memories.memories(store, Asked(q="how the project works"))
        for latest in store.catalog().select(Filter(kinds=("memory",)), limit=1):
            memories.memory(store, Asked(id=latest.id))
    with _quietly(store):
        api.build_database(store)
        for session in api.list_sessions(store, limit=1).results:
            sessions.session(store, Asked(id=session.id))
    for handler in (review.proposals, review.drifted, insights.graph, insights.report_list):
        with _quietly(store):
            handler(store, Asked())


def follow_records(site: Site) -> None:
    """After each change, update what derives from the records: a step at a time, and never beside a page."""
    store, version = site.store, ""
    while True:
        time.sleep(_GLANCE_SECONDS)
        with suppress(*TROUBLES):
            if site.requests or version == (now := store.catalog().version):
                continue
            version = now
            for step in (api.knowledge_index, api.after_write, lambda store: insights.graph(store, Asked())):
                while site.requests:
                    time.sleep(_GLANCE_SECONDS)
                with _quietly(store):
                    step(store)


def follow_journal(site: Site) -> None:
    """Start the schedules that are due, and fill the inbox, so that no GET has to write."""
    repo, seen = site.store.repo, None
    for tick in count():
        minute, place = divmod(tick, 60 // _JOURNAL_SECONDS)
        with suppress(*TROUBLES, subprocess.CalledProcessError):
            if place == 0 and api.schedules_due(repo):
                api.run_detached(repo, "schedule", "run-due")
            # Time alone can finish a session, and a command can empty the inbox.
            if (state := (minute, sessions.journal_size(repo))) != seen:
                seen, site.proposals = state, _fill_inbox(repo)
        time.sleep(_JOURNAL_SECONDS)


def _fill_inbox(repo: Repo) -> int:
    """Reading sessions can take long, and in this process it would slow every page meanwhile."""
    command = [sys.executable, "-P", "-m", "oakgit", "-C", repo.root, "inbox", "--json"]
    said = subprocess.check_output(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return int(json.loads(said)["total"])


@contextmanager
def _quietly(store: Store) -> Iterator[None]:
    """A page reports the same trouble when it is asked for."""
    with suppress(*TROUBLES), store.steady():
        yield
