"""Context from followed repositories."""

from collections.abc import Sequence

from oakgit.elsewhere import remotes
from oakgit.search.context import Context, context
from oakgit.store.store import Store


def context_elsewhere(
    store: Store, task: str, *, repo: str, files: Sequence[str] = (), max_tokens: int = 2000
) -> Context:
    """`context` from a followed repository's knowledge or, with `all`, from this one and every one."""
    names = remotes.followed(store, store.catalog()) if repo == "all" else [repo]
    others = {name: remotes.open_remote(store, name) for name in names}
    return context(store, task, files=files, max_tokens=max_tokens, others=others, here=repo == "all")
