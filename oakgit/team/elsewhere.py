"""Search and context beyond this checkout: on unmerged branches, and in followed repositories."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from oakgit.errors import OakError, UsageError
from oakgit.memories.show import show
from oakgit.records.model import Record
from oakgit.search.context import Context, context
from oakgit.search.find import merged, search
from oakgit.search.hits import Hit, Results
from oakgit.store.pages import check_page
from oakgit.store.store import Store
from oakgit.team import remotes
from oakgit.team.branches import Unmerged

_PRIVATE_SCOPES = ("code", "session", "sessions")


def search_elsewhere(
    store: Store,
    /,
    query: str,
    *,
    repo: str | None = None,
    all_branches: bool = False,
    limit: int = 10,
    offset: int = 0,
    **options: Any,
) -> Results:
    """`search`, with its options, in a followed repository (`all` is every one) and on unmerged branches.

    `all` includes this repository. Each hit from elsewhere names its `repo` or `branch`.
    """
    if store.source or options.get("at") or options.get("scope", "").lower() in _PRIVATE_SCOPES:
        raise UsageError(
            "--repo and --all-branches search knowledge. Leave out --at, `-t code` or `-t sessions`."
        )
    if all_branches and repo not in (None, remotes.ALL):
        raise UsageError("oak follows one branch of a remote. Leave out --all-branches, or use `--repo all`.")
    check_page(limit, offset)
    strategies = set()

    def hits(place: Store) -> tuple[Hit, ...]:
        found = search(place, query, limit=offset + limit, **options)
        strategies.add(found.strategy)
        return found.results

    lists = [list(hits(store))] if repo in (None, remotes.ALL) else []
    if all_branches:
        unmerged, here = Unmerged(store.repo), {hit.id for hit in lists[0]}
        view = store.view(unmerged, "branches")
        view.note = lambda text: None  # a branch's broken files are for its review to report
        found = [hit for hit in hits(view) if hit.id not in here]
        lists.append([replace(hit, branch=unmerged.branches.get(hit.path)) for hit in found])
    for name, view in _followed(store, repo).items():
        lists.append([replace(hit, repo=name) for hit in hits(view)])
    return Results(min(strategies), tuple(merged(lists)[offset : offset + limit]))


def context_elsewhere(
    store: Store, task: str, *, repo: str, files: Sequence[str] = (), max_tokens: int = 2000
) -> Context:
    """`context` from a followed repository's knowledge or, with `all`, from this one and every one."""
    others = _followed(store, repo)
    return context(store, task, files=files, max_tokens=max_tokens, others=others, here=repo == remotes.ALL)


def show_elsewhere(store: Store, id: str, *, repo: str) -> Record:
    """`show` in a followed repository or, with `all`, wherever the id is found first."""
    places = [*([store] if repo == remotes.ALL else ()), *_followed(store, repo).values()]
    return show(next((place for place in places if place.catalog().find(id)), places[0]), id)


def _followed(store: Store, repo: str | None) -> dict[str, Store]:
    if repo != remotes.ALL:
        return {} if repo is None else {repo: remotes.open_remote(store, repo)}
    views = {}
    for name in remotes.remote_names(store.repo):
        try:
            views[name] = remotes.open_remote(store, name)
        except OakError as error:
            store.note(str(error))
    return views
