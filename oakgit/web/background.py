"""Work done between requests, so that no page has to wait for it."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from oakgit import api
from oakgit.api import Store
from oakgit.web import entities, memories, review, sessions
from oakgit.web.markup import TEMPLATES
from oakgit.web.routing import USER_ERRORS, Params, Site

_POLL_SECONDS = 0.1
_JOURNAL_SECONDS = 5


def follow_records(site: Site) -> None:
    """Warm the pages up, then update the indexes after each change to the records."""
    store, version = site.store, ""
    _between_requests(site, _load_templates, _warm_sessions, _warm_memories, _warm_reviews, _warm_entities)
    while True:
        with suppress(*USER_ERRORS):
            if not site.requests and version != (now := api.records_version(store)):
                version = now
                _between_requests(site, api.uncommitted, api.knowledge_index, api.after_write)
        time.sleep(_POLL_SECONDS)


def _between_requests(site: Site, *steps: Callable[[Store], object]) -> None:
    """Start each step when no page is being made. A page reports the same failure when it is asked for."""
    for step in steps:
        while site.requests:
            time.sleep(_POLL_SECONDS)
        with suppress(*USER_ERRORS), site.store.steady():
            step(site.store)


def _load_templates(store: Store) -> None:
    for name in TEMPLATES.list_templates():
        TEMPLATES.get_template(name)


def _warm_sessions(store: Store) -> None:
    api.build_database(store)
    for session in api.list_sessions(store, limit=1).results:
        sessions.session(store, Params(id=session.id))


def _warm_memories(store: Store) -> None:
    memories.memories(store, Params(q="how the project works"))
    for latest in api.memories(store, limit=1).results:
        memories.memory(store, Params(id=latest.id))


def _warm_reviews(store: Store) -> None:
    review.stale(store, Params())
    review.inbox(store, Params())


def _warm_entities(store: Store) -> None:
    entities.entities(store, Params())


def follow_journal(site: Site) -> None:
    """Start the schedules that are due, and fill the inbox, so that no GET has to write."""
    store, seen = site.store, None
    for tick in count():
        minute, place = divmod(tick, 60 // _JOURNAL_SECONDS)
        with suppress(*USER_ERRORS, subprocess.CalledProcessError):
            if place == 0:
                api.start_due(store)
            # A command or a change to the code can alter the inbox without touching the journal.
            if (state := (minute, api.journal_version(store))) != seen:
                seen, site.inbox_size = state, _fill_inbox(api.root_folder(store))
        time.sleep(_JOURNAL_SECONDS)


def _fill_inbox(root: str) -> int:
    """Reading sessions can take long, and in this process it would slow every page meanwhile."""
    command = [sys.executable, "-P", "-m", "oakgit", "-C", root, "inbox", "--json"]
    said = subprocess.check_output(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return int(json.loads(said)["total"])
