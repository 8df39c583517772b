"""Who has asked for context, and what they were given: the basis of implicit feedback and enforcement."""

import os
from collections.abc import Iterable

from oakgit import parsing
from oakgit.journal import uses
from oakgit.store.caller import Caller
from oakgit.store.store import Store

_SERVER = os.urandom(8).hex()


def requester(store: Store, session: str | None = None) -> str:
    """The session or, where none is known, what stands in for one: this server's run, or today in a shell."""
    unnamed = _SERVER if store.caller is Caller.AGENT else f"{store.repo.root} {parsing.stamp()[:10]}"
    return store.caller.origin(store.repo, session).session or unnamed


def record_request(store: Store, ids: Iterable[str], session: str | None = None) -> None:
    """Note that the caller has asked for context, and which records it was given."""
    if os.access(store.repo.common_dir, os.W_OK):  # a read-only checkout can still be asked
        uses.record_shown(store.repo, requester(store, session), ids)
