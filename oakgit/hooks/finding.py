"""Finding the notes for an event, without ever waiting for an index."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from oakgit import files
from oakgit.context import touches
from oakgit.context.notes import IN_FULL, Note, note_on
from oakgit.context.question import KNOWLEDGE, Answer, ask
from oakgit.elsewhere.combined import Combined, combined
from oakgit.evidence.drift import all_drift
from oakgit.evidence.references import anchor_references_in, has_unread_names, named_files
from oakgit.git.repo import Repo
from oakgit.hooks import anchor_map
from oakgit.journal import tasks
from oakgit.records.anchors import Anchor
from oakgit.store.catalog import Behind
from oakgit.store.change_token import memories_token
from oakgit.store.filters import Filter
from oakgit.store.saved import SavedStore
from oakgit.store.store import Store

_MOST_FOLLOWED = 20
_CATCH_UP = ("hook", "--catch-up")


def at_start(store: Store, session: str) -> list[Note]:
    from oakgit.hooks.briefing import briefing, introduction

    # Code may have moved since the map was made, and its gotchas with it.
    is_ready = _is_ready(store, remap=True)
    notes = briefing(store, session) if is_ready else [introduction(store, session)]
    if not is_ready or has_unread_names(store):
        tasks.detach(store.repo, "hook", "--read-names")
    return notes


def read_names(repo: Repo) -> None:
    """Find what hand-written and imported memories name in the code, unless another process is doing so."""
    with suppress(TimeoutError), files.lock(os.path.join(repo.git_dir, "oak", "names.lock"), 0):
        store = Store(repo.root)
        all_drift(store)
        _is_ready(store, remap=True)


def answer(store: Store, **question: Any) -> tuple[Answer, bool]:
    """What `ask` answers, and whether that is final. If the catalog or the index is behind, it is not."""
    busy: Sequence[type[Exception]] = [Behind]
    if question.get("task") or question.get("error"):
        # These come before the catalog, so that they load while the other core looks at the files.
        import oakgit.context.task  # noqa: F401
        from oakgit.index.engine import IndexBusy

        busy = [Behind, IndexBusy]
    is_ready = _is_ready(store)
    with suppress(*busy):
        return ask(store if is_ready else SavedStore(store.repo.root), wait=False, **question), is_ready
    if is_ready:  # otherwise it has been started already
        tasks.detach(store.repo, *_CATCH_UP)
    return Answer(), False


def notes_on(answered: Answer, *, for_task: bool) -> list[Note]:
    """In full: a task's best few, an error's memories and a file's gotchas. The rest get a line each."""
    notes = []
    for at, found in enumerate(answered.found):
        is_urgent = found.why == "error" or (found.why == "anchor" and found.record.type == "gotcha")
        is_best = for_task or not answered.shortlist
        notes.append(note_on(found, in_full=at < IN_FULL and (is_best or is_urgent)))
    return notes


def catch_up(repo: Repo) -> None:
    """Do the indexing that a hook had no time for, unless another process is doing it already."""
    from oakgit.index.knowledge import knowledge_index

    store = Store(repo.root)
    with suppress(TimeoutError), files.lock(os.path.join(store.cache, "catch-up.lock"), 0):
        knowledge_index(store, download=False)


def _is_ready(store: Store, *, remap: bool = False) -> bool:
    """Bring the catalog and the map of anchors up to date, unless that would take too long for a hook."""
    token, _ = memories_token(store.repo)
    try:
        records = combined(store, wait=False)
    except Behind:
        tasks.detach(store.repo, *_CATCH_UP)
        return False
    if remap or not anchor_map.is_current(store.repo, token, records.version):
        anchors = [*_anchors(store), *_branch_anchors(records)]
        named = {path for _, path in named_files(store)}
        anchor_map.write(store.repo, token, records.version, anchors, named)
    return True


def _anchors(store: Store) -> list[tuple[str, "touches.Anchoring"]]:
    """Where each memory points and, for a gotcha whose file is gone, where its code went."""
    from oakgit.evidence.moves import moves

    root, catalog = store.repo.root, store.catalog()
    rows = catalog.anchors_with_order(KNOWLEDGE)
    paths = {row[0] for row in rows}
    reaches = {path: touches.reach(root, path) for path in paths}
    anchors = [
        (path, (id, type, reaches[path] if anchor.rstrip("/") == path else touches.PART, order))
        for path, anchor, id, type, order in rows
    ]
    gone = {path for path in paths if not os.path.lexists(os.path.join(root, path))}
    lost = [anchor for path, anchor, _, type, _ in rows if type == "gotcha" and path in gone]
    refs = anchor_references_in(catalog, Filter(types=("gotcha",)), lost)[:_MOST_FOLLOWED] if lost else []
    moved = moves(store, refs).items()
    return anchors + [(path, (ref.id, "gotcha", touches.WHOLE, "")) for ref, now in moved for path in now]


def _branch_anchors(records: Combined) -> list[tuple[str, "touches.Anchoring"]]:
    return [
        (
            Anchor.parse(anchor).path,
            (record.id, record.type, touches.WHOLE, f"{record.importance:02}{record.created}"),
        )
        for record in records.on_branches(KNOWLEDGE)
        for anchor in record.files
    ]
