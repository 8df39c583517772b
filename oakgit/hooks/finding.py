"""Finding the notes for an event, without ever waiting for an index."""

import os
from contextlib import suppress

from oakgit import files
from oakgit.git.repo import Repo
from oakgit.hooks import gotcha_map
from oakgit.hooks.notes import Note, note_on
from oakgit.journal import tasks
from oakgit.prose import unquoted
from oakgit.records.anchors import Anchor
from oakgit.store.catalog import Behind, Catalog
from oakgit.store.change_token import memories_token
from oakgit.store.filters import Filter
from oakgit.store.store import Store

_MOST_RELEVANT = 5
_MOST_GOTCHAS = 12
_MOST_TRACED = 20
_QUERY_CHARACTERS = 2_000
_CATCH_UP = ("hook", "--catch-up")
_GOTCHAS = Filter(kinds=("memory", "source"), types=("gotcha",))
_MEMORIES = Filter(kinds=("memory", "source"), without_types=("session_summary",))


def at_start(store: Store, session: str) -> list[Note]:
    from oakgit.hooks.briefing import briefing, introduction

    # Code may have moved since the map was made, and its gotchas with it.
    return briefing(store, session) if _catalog(store, remap=True) else [introduction(store, session)]


def for_prompt(store: Store, prompt: str, told: set[str]) -> list[Note]:
    from oakgit.index.analysis import STOP_WORDS, analyse

    query = unquoted(prompt[:_QUERY_CHARACTERS])
    if len({word for word, _ in analyse(query)} - STOP_WORDS) < 2:  # "continue" asks about nothing
        _catalog(store)
        return []
    # All of search comes before the catalog, so that it loads while the other core looks at the files.
    import oakgit.search.records  # noqa: F401
    from oakgit.index.engine import IndexBusy
    from oakgit.index.knowledge import knowledge_index
    from oakgit.search.find import search

    if not (catalog := _catalog(store)):
        return []
    try:
        knowledge_index(store, wait=False)
    except IndexBusy:
        tasks.detach(store.repo, *_CATCH_UP)
        return []
    # What was told keeps its place, so that asking again doesn't dredge up ever weaker matches.
    found = search(store, query, where=_MEMORIES, repo=".", limit=_MOST_RELEVANT, relevant=True, wait=False)
    news = [(hit, catalog.get(hit.id)) for hit in found.results if hit.id not in told]
    drifts = {}
    if drifted := [record for hit, record in news if hit.drift]:
        from oakgit.evidence.drift import drift_of

        drifts = drift_of(store, drifted)
    return [note_on(record, drifts.get(hit.id), excerpt=hit.section and hit.snippet) for hit, record in news]


def for_files(store: Store, paths: list[str], told: set[str]) -> list[Note]:
    from oakgit.evidence.anchored import anchored

    if not _catalog(store):
        return []
    found = anchored(store, [Anchor(path) for path in paths], where=_GOTCHAS, limit=_MOST_GOTCHAS + len(told))
    news = [each for each in found if each.record.id not in told][:_MOST_GOTCHAS]
    return [note_on(each.record, each.drift, anchor=each.anchor) for each in news]


def catch_up(repo: Repo) -> None:
    """Do the indexing that a hook had no time for, unless another process is doing it already."""
    from oakgit.index.knowledge import knowledge_index

    store = Store(repo.root)
    with suppress(TimeoutError), files.lock(os.path.join(store.cache, "catch-up.lock"), 0):
        knowledge_index(store, download=False)


def _catalog(store: Store, *, remap: bool = False) -> Catalog | None:
    """The catalog, with the map of gotchas brought level. None if it is too far behind for a hook."""
    token, _ = memories_token(store.repo)
    try:
        catalog = store.catalog(wait=False)
    except Behind:
        tasks.detach(store.repo, *_CATCH_UP)
        return None
    if remap or not gotcha_map.is_current(store.repo, token, catalog.version):
        gotcha_map.write(store.repo, token, catalog.version, _gotcha_anchors(store))
    return catalog


def _gotcha_anchors(store: Store) -> list[tuple[Anchor, str]]:
    """Where each gotcha points and, if that file is gone, where its code went."""
    from oakgit.evidence.drift import claims_in
    from oakgit.evidence.traces import traces

    anchors = {claim: Anchor.parse(claim.anchor) for claim in claims_in(store.catalog(), _GOTCHAS)}
    lost = [
        claim
        for claim, anchor in anchors.items()
        if not anchor.is_glob and not os.path.lexists(os.path.join(store.repo.root, anchor.path))
    ]
    moved = traces(store, lost[:_MOST_TRACED]) if lost else {}
    places = [*anchors.items(), *((claim, Anchor(trace.path)) for claim, trace in moved.items())]
    return [(anchor, claim.id) for claim, anchor in places]
