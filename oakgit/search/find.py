"""The `search` operation, over records here and elsewhere, private sessions and plans, and code."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from oakgit import parsing
from oakgit.elsewhere.scope import of_repo
from oakgit.errors import UsageError
from oakgit.records.model import TYPES
from oakgit.search.hits import Hit, Results
from oakgit.store.caller import Caller
from oakgit.store.catalog import Behind
from oakgit.store.filters import Filter, given
from oakgit.store.pages import check_page
from oakgit.store.store import Store

SCOPES = {
    "knowledge": ("memory", "source", "plan", "session"),
    "memory": ("memory", "source"),
    "plans": ("plan",),
    "sessions": ("session",),
    "code": ("code",),
    "all": ("memory", "source", "plan", "session", "code"),
}
_OTHER_NAMES = {"memories": "memory", "plan": "plans", "session": "sessions"}


def search(
    store: Store,
    query: str,
    *,
    scope: str = "knowledge",
    where: Filter | None = None,
    limit: int = 10,
    offset: int = 0,
    mode: str = "hybrid",
    files: Sequence[str] = (),
    explain: bool = False,
    relevant: bool = False,
    brief: bool = False,
    weight: bool = True,
    at: str | None = None,
    repo: str | None = None,
    all_branches: bool = False,
    wait: bool = True,
) -> Results:
    """The best matches for a query, best first.

    `scope` is one of SCOPES or a type of memory, and `where` narrows it; by default to what is active and not
    archived. `files` are the caller's own, and settle close calls. `relevant` leaves out hits labelled low.
    With `brief`, those have no snippet or files, unless they are code. `weight` puts source above tests and
    docs. `at` is a commit, tag or branch to search in place of the working tree. Other worktrees, local
    branches, followed repositories and personal memory are searched too, unless `repo` names one repository
    (`.` is this checkout); `all_branches` adds remote-tracking branches. Without `wait`, an index that isn't
    ready gives no hits.
    """
    # These load numpy, Tantivy and the model, which commands that never search shouldn't pay for.
    from oakgit.elsewhere.combined import ALL, HERE, combined
    from oakgit.index.engine import IndexBusy
    from oakgit.index.model import check_model, load_model
    from oakgit.search import query as queries
    from oakgit.search.records import record_hits

    queries.check(query, mode)
    check_page(limit, offset)
    store = store.at(at)
    kinds, where = _scoped(store, scope, where or Filter())
    if where.files:
        from oakgit.evidence.moves import following

        where = following(store, where)
    if (repo not in (None, HERE) or all_branches) and (store.source or kinds in (("code",), ("session",))):
        raise UsageError("--repo and --all-branches go with neither --at, `-t code` nor `-t sessions`.")
    if repo not in (None, ALL) and of_repo(store, repo) is store:
        repo = HERE
    is_local = repo in (None, ALL, HERE)
    if all_branches and repo not in (None, ALL):
        raise UsageError("oak follows one branch of a remote. Leave out --all-branches, or use `--repo all`.")
    hybrid = mode != "keyword" and load_model(store, download=wait) is not None
    if wait and mode != "keyword" and not hybrid:
        store.note(check_model(store).detail)

    count = min(offset + limit, 10**9)
    stored = replace(where, kinds=tuple(kind for kind in kinds if kind not in ("session", "code")))
    lists = []
    with suppress(*[] if wait else [IndexBusy, Behind]):
        if stored.kinds:
            records = combined(store, wait=wait, all_branches=all_branches)
            options = {"relevant": relevant, "brief": brief, "wait": wait}
            lists.append(
                record_hits(
                    store, records, query, stored, repo=repo, limit=count, mode=mode, files=files, **options
                )
            )
        if is_local and (private := {"session", "plan"}.intersection(kinds)):
            found = _private_hits(store, query, private, where, count + 1, mode, wait=wait)
            if brief:
                found = [replace(hit, snippet="") if hit.relevance == "low" else hit for hit in found]
            lists.append(found if kinds == ("session",) else _without_own_session(store, found))
        if is_local and "code" in kinds:
            from oakgit.search.code import search_code

            code = search_code(
                store, query, limit=count, mode=mode, weight=weight, files=where.files, wait=wait
            )
            lists.append(list(code.results))
    hits = [hit for hit in _merged(lists) if not relevant or hit.relevance != "low"][offset:count]
    for hit in () if explain else hits:
        hit.signals.clear()
    return Results("hybrid" if hybrid else "keyword", tuple(hits))


def _merged(lists: Sequence[Sequence[Hit]]) -> list[Hit]:
    """One ranking from those of several indexes.

    A score is partly relative to its own index's best, so each list is scaled by how relevant that is.
    """
    strengths = [(1 + max((hit.similarity for hit in hits[:1]), default=0), hits) for hits in lists if hits]
    strongest = max((strength for strength, _ in strengths), default=1)
    scaled = [_scaled(hit, strength / strongest) for strength, hits in strengths for hit in hits]
    return sorted(scaled, key=lambda hit: -hit.score)


def _scaled(hit: Hit, factor: float) -> Hit:
    if factor == 1:
        return hit
    signals = {name: round(value * factor, 4) for name, value in hit.signals.items()}
    return replace(hit, score=round(hit.score * factor, 4), signals=signals)


def _scoped(store: Store, scope: str, where: Filter) -> tuple[tuple[str, ...], Filter]:
    """The kinds of thing to search. Sessions and code have no header, so a filter on one leaves them out."""
    name = given("type", parsing.choice, _OTHER_NAMES.get(scope.lower(), scope), (*SCOPES, *TYPES))
    if name in TYPES:
        name, where = "memory", replace(where, types=(name,))
    kinds = where.kinds or SCOPES[name]
    if store.source and name in ("code", "sessions"):
        raise UsageError(
            f"Only shared knowledge can be searched at a revision. Leave out --at or `-t {name}`."
        )
    if name == "all" and (store.source or _needs_header(where) or where.since or where.before):
        kinds = tuple(kind for kind in kinds if kind != "code")
    return kinds, where


def _needs_header(where: Filter) -> bool:
    closed_only = where.statuses and "active" not in where.statuses
    return bool(where.types or where.tags or where.author or where.session or where.archived or closed_only)


def _private_hits(
    store: Store, query: str, kinds: set[str], where: Filter, count: int, mode: str, *, wait: bool
) -> list[Hit]:
    if store.source or _needs_header(where) or where.files:
        return []
    if not os.path.isdir(os.path.join(store.repo.private, "sessions")):  # spares opening their database
        return []
    from oakgit.search.sessions import session_hits

    dated = bool(where.since or where.before)
    closed = not where.statuses
    hits = session_hits(
        store,
        query,
        kinds=kinds,
        include_closed=closed,
        limit=10**9 if dated else count,
        mode=mode,
        wait=wait,
    )
    return [hit for hit in hits if (where.since or "") <= (hit.created or "") < (where.before or "~")]


def _without_own_session(store: Store, hits: list[Hit]) -> list[Hit]:
    """The caller's live session holds the very prompt that led to this search, so it would always match."""
    live = {hit.id for hit in hits if hit.kind == "session" and hit.status == "active"}
    if not live:
        return hits
    own = store.caller.origin(store.repo).session
    # A server's caller is one of the live sessions, even when it can't tell which.
    hidden = live if store.caller is Caller.AGENT and not own else {own}
    return [hit for hit in hits if hit.id not in hidden]
