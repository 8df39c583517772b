"""Changes that a merge or a rebase put on the wrong record.

When one branch deletes a short record and adds a similar one, git takes that for a rename, and applies the
other branch's edit to it. Dividers turn that into a conflict (see `records.layout`), where headers have them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from oakgit.git import history
from oakgit.git.diffs import merged_renames
from oakgit.git.repo import Repo
from oakgit.records.model import Record, differing
from oakgit.store.catalog import Catalog
from oakgit.store.record_history import deletions, record_changes
from oakgit.team.changes import records_in, stated_id
from oakgit.team.findings import Finding
from oakgit.writes.messages import masked_line

_RECENT_COMMITS = "--max-count=1000"


@dataclass(frozen=True)
class _Suspect:
    commit: str
    path: str
    before: str
    """The file's blob without the change."""
    after: str
    meant: Record
    """The record that the change was made to."""
    named: tuple[str, ...] = ()
    """The ids that the commit says it changes."""


def misapplied_edits(repo: Repo, catalog: Catalog) -> Iterator[Finding]:
    """The records that still hold a change which was made to one that has been deleted."""
    deleted = {each.before.id: each.before for each in deletions(repo, _RECENT_COMMITS) if each.before}
    if not deleted:
        return
    commits = history.log(repo, ["HEAD"], _RECENT_COMMITS, "--full-history", paths=["oak"])
    for id in catalog.by_id(deleted):  # which was only moved, or has been restored
        deleted.pop(id, None)
    for suspect in (*_replayed(commits, deleted), *_merged(repo)):
        for record in catalog.find(suspect.path):
            is_other = stated_id(suspect.meant) not in (None, record.id) and record.id not in suspect.named
            if is_other and (fields := _still_held(repo, suspect, record)):
                message = (
                    f"in {suspect.commit[:7]}, git gave this a change of {', '.join(fields)} that was meant "
                    f"for {suspect.meant.path}, which is deleted; undo it, or keep it with `oak confirm`"
                )
                yield Finding(
                    record.path, 1, "crossed", masked_line(message), id=record.id, other=suspect.meant.id
                )


def _replayed(commits: list[history.Commit], deleted: dict[str, Record]) -> Iterator[_Suspect]:
    """After a rebase, cherry-pick or squash, the trailers name a record that the commit doesn't touch."""
    for commit in commits:
        named = tuple(commit.trailers("Oak-Id"))
        untouched = [deleted[id] for id in named if id in deleted and deleted[id].path not in commit.blobs]
        for path, (before, after) in commit.blobs.items():
            if untouched and before and after:
                yield _Suspect(commit.id, path, before, after, untouched[0], named)


def _merged(repo: Repo) -> Iterator[_Suspect]:
    """A merge shows each file that one side had changed under another name."""
    for each in merged_renames(repo, "oak", _RECENT_COMMITS):
        if meant := records_in(repo, [(each.other_path, each.other_blob)])[0]:
            yield _Suspect(each.commit, each.path, each.before, each.after, meant)


def _still_held(repo: Repo, suspect: _Suspect, record: Record) -> list[str]:
    """The misapplied fields, except those that someone has set or confirmed since."""
    before, after = records_in(repo, [(record.path, suspect.before), (record.path, suspect.after)])
    if not (before and after):
        return []
    since = record_changes(repo, ["HEAD", f"^{suspect.commit}"], "--ancestry-path", paths=[record.path])
    later = [change.after for change in since if change.after]
    changed = {name for version in (*later, record) for name in differing(after, version, ())}
    return [] if "confirmed" in changed else differing(before, after, changed)
