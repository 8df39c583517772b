"""The reverts and fixes that a change undoes, or whose code it changes."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from oakgit.code.languages import language_of
from oakgit.code.source import Source
from oakgit.git import history
from oakgit.git.diffs import ChangedFile
from oakgit.mining.lookup import PastChange, once_each, ranked
from oakgit.mining.reading import read_history
from oakgit.store.store import Store
from oakgit.team.findings import Finding

_MOST_FILES = 300


def past_changes(store: Store, base: str, changed: list[ChangedFile]) -> list[PastChange]:
    """The reverts and fixes in `base` that the change touches. Those that it undoes come first."""
    mined = read_history(store, also=base)
    names = {PurePosixPath(hunk["path"]).name for each in mined.commits for hunk in each["hunks"]}
    versions = list(_versions(store, changed, names)) if names else []
    found = [each for before, after in versions for each in mined.in_change(before, after)]
    if not found:
        return []
    arrived: set[str] = set()  # a fix that a file has gained has only moved there
    for before, after in versions:
        had, has = ({each.commit for each in mined.in_effect(side)} for side in (before, after))
        arrived |= has - had
    found = [each for each in found if each.kind == "revert" or each.commit not in arrived]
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
