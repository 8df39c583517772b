"""The reverts and fixes that a change undoes, or whose code it changes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from oakgit.code.checkout import Checkout
from oakgit.code.languages import language_of
from oakgit.code.source import Source
from oakgit.git import history
from oakgit.git.diffs import ChangedFile
from oakgit.mining.lookup import PastChange, in_change, once_each, ranked
from oakgit.mining.matching import Text, standing
from oakgit.mining.reading import all_mined, read_history
from oakgit.store.store import Store
from oakgit.team.hazards import Finding

_MOST_FILES = 300


def past_changes(store: Store, base: str, changed: list[ChangedFile]) -> list[PastChange]:
    """Among the commits of `base`, those that are undone first."""
    read_history(store, also=base)
    mined = {each["commit"]: each for each in all_mined(store)}
    names = {PurePosixPath(hunk["path"]).name for each in mined.values() for hunk in each["hunks"]}
    versions = list(_versions(store, changed, names)) if mined else []
    rows, checkout = store.catalog().rows, Checkout(store.repo)
    found = [each for before, after in versions for each in in_change(rows, checkout, before, after)]
    if not found:
        return []
    texts = {after.path: Text(after.lines) for _, after in versions}

    def only_moved(fix: PastChange) -> bool:
        others = ((path, text) for path, text in texts.items() if path != fix.path)
        return any(any(standing(mined[fix.commit], path, text)) for path, text in others)

    found = [
        replace(each, undone=False) if each.undone and each.kind == "fix" and only_moved(each) else each
        for each in found
    ]
    # The cache also knows other branches' commits, which a fresh clone in CI doesn't.
    elsewhere = {each.id for each in history.log(store.repo, [*(each.commit for each in found), f"^{base}"])}
    return once_each(ranked(each for each in found if each.commit not in elsewhere))


def warning(past: PastChange) -> Finding:
    message = f"{past.warning} (commit {past.short_id}): {past.text}"
    return Finding(past.path, past.lines[0], "undoes", message, "warning")


def _versions(store: Store, changed: list[ChangedFile], names: set[str]) -> Iterator[tuple[Source, Source]]:
    """Both sides of each file of code, or with a name that history knows, if the clone has them."""
    files = [
        each
        for each in changed
        if each.after and (PurePosixPath(each.former_path).name in names or language_of(each.path))
    ][:_MOST_FILES]
    ids = [id for each in files for id in (each.before, each.after) if id]
    blobs = history.blobs(store.repo, ids, fetch=False)
    for each in files:
        if each.after in blobs and (each.before is None or each.before in blobs):
            yield (
                Source(each.former_path, blobs.get(each.before or "", b"")),
                Source(each.path, blobs[each.after]),
            )
