"""The store that a `repo` parameter, a `workspace` parameter or a record's id means."""

import os

from oakgit.elsewhere import personal
from oakgit.errors import OakError, UsageError
from oakgit.store.filters import Filter, Words, words
from oakgit.store.store import Store


def of_repo(store: Store, repo: str | None) -> Store:
    """This store, by its folder's name or path or that of its origin; else a followed or personal one."""
    if not repo or repo in (".", store.repo.root, os.path.basename(store.repo.root)):
        return store
    from oakgit.elsewhere import remotes

    if repo not in remotes.remote_names(store.repo):
        if repo == personal.NAME:
            return personal.open_personal(store)
        origin = (store.repo.personal("remote.origin.url") or "").removesuffix(".git")
        if origin.endswith((f"/{repo}", f":{repo}")):
            return store
    return remotes.open_remote(store, repo)


def of_workspace(store: Store, workspace: str | None) -> Store:
    """The checkout of this repository that holds a folder. A mere name means this one."""
    if not workspace or not os.path.isabs(workspace):
        return store
    folder = os.path.join(os.path.realpath(workspace), "")
    holders = [root for root in store.repo.worktrees() if folder.startswith(os.path.join(root, ""))]
    if not holders:
        raise OakError(f"The workspace {workspace} is outside {store.repo.root}. Leave it out to write here.")
    root = max(holders, key=len)
    return store if root == store.repo.root else Store(root, note=store.note, caller=store.caller)


def of_ids(store: Store, ids: Words | Filter, *, writable: bool = True) -> Store:
    """The store that holds these records: this one, the personal one or, if not `writable`, any other."""
    catalog = store.catalog()
    names = () if isinstance(ids, Filter) or store.source else words(ids)
    if all(map(catalog.named, names)):
        return store
    from oakgit.elsewhere.combined import combined, origin_of

    records = combined(store)
    numbers = [number for name in names for number in records.named(name)]
    holders = {records.store_of(number) or store for number in numbers}
    for number, record in records.by_number(numbers).items():
        if writable and (other := records.store_of(number)) and other.source:
            raise OakError(
                f"{record.id} is in {origin_of(record)}. Change it there, "
                f"or bring it here with `oak remember --from {record.id}`."
            )
    if len(holders) > 1:
        raise UsageError("Some of these ids are personal and some are the team's. Give each kind apart.")
    holder = holders.pop() if holders else store
    return holder if holder is store or holder.source else personal.open_personal(store)


def check_links(store: Store, holder: Store, ids: Words) -> None:
    """Refuse to link a record of `holder` to those that another place holds."""
    for id in words(ids):
        if not holder.catalog().named(id) and of_ids(store, id).catalog().named(id):
            raise UsageError(
                "A personal memory and one of the team's can't be linked. "
                "`oak remember --from ID` moves a personal one to the team."
            )
