"""What happened to the knowledge between two commits, for a reviewer or for someone who has just pulled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from oakgit.git import history
from oakgit.git.diffs import ChangedFile
from oakgit.git.history import Blobs
from oakgit.git.objects import as_checked_out
from oakgit.git.repo import Repo
from oakgit.memories.reading import provenance
from oakgit.prose import after_title, shorten
from oakgit.records.markdown import headings_as_labels
from oakgit.records.masking import masked
from oakgit.records.model import CLOSED, STATUS_FIELDS, STATUSES, Record, Transition, differing, path_id
from oakgit.records.titles import one_line
from oakgit.store import fixes
from oakgit.store.catalog import Catalog
from oakgit.store.record_history import parsed, record_changes
from oakgit.store.sources import is_record_path
from oakgit.writes.messages import masked_line

_LONGEST_TEXT = 1_000
_UNLISTED_FIELDS = ("id", "archived", *STATUS_FIELDS)


@dataclass(frozen=True)
class Versions:
    """A record on both sides of a change."""

    id: str
    path: str
    before: Record | None
    after: Record | None


def versions(repo: Repo, files: list[ChangedFile]) -> list[Versions]:
    """The records among changed files. One that the change leaves unreadable is not among them."""
    sides = [side for file in files for side in ((file.former_path, file.before), (file.path, file.after))]
    records = [record and masked(record) for record in records_in(repo, sides)]
    found = []
    for file, before, after in zip(files, records[::2], records[1::2], strict=True):
        if file.after and is_record_path(file.path) and not after:
            continue
        # Headers are so alike that git takes one record deleted and another added for a rename.
        if before and after and before.path != after.path and stated_id(before) not in (None, after.id):
            found += [
                Versions(before.id, before.path, before, None),
                Versions(after.id, after.path, None, after),
            ]
        elif record := after or before:
            found.append(Versions(record.id, record.path, before, after))
    # A record that was moved, and so changed that git saw no rename, is still one record.
    gone = {each.id: each.before for each in found if not each.after}
    moved = {each.id for each in found if not each.before} & gone.keys()
    return [
        replace(each, before=gone[each.id]) if each.id in moved else each
        for each in found
        if each.after or each.id not in moved
    ]


def records_in(repo: Repo, blobs: Sequence[tuple[str, str | None]]) -> list[Record | None]:
    """The record in each blob, given with its path. None for a blob that isn't a valid record."""
    wanted = [(path, blob if is_record_path(path) else None) for path, blob in blobs]
    contents = Blobs(repo, (blob for _, blob in wanted))
    return [parsed(path, as_checked_out(repo, contents, blob, path)) for path, blob in wanted]


def stated_id(record: Record) -> str | None:
    """Its id, unless that only comes from its path."""
    return None if record.id == path_id(record.path) else record.id


@dataclass(frozen=True)
class Change:
    id: str
    path: str
    title: str
    type: str
    status: str
    action: str
    """added, edited, deleted, reopened, confirmed, archived, unarchived, or the status that it was given."""
    by: str | None = None
    session: str | None = None
    agent: str | None = None
    reason: str | None = None
    fields: tuple[str, ...] = ()
    """What else differs."""
    superseded_by: str | None = None
    text: str = ""
    """What an added or reworded record says beyond its title, since that is what a reviewer approves."""


def describe(repo: Repo, catalog: Catalog, old: str, new: str, found: list[Versions]) -> list[Change]:
    """Each change with who made it and why. `catalog` holds the records as of `new`."""
    by_path: dict[str, list[history.Commit]] = {}
    for change in reversed(record_changes(repo, [new, f"^{old}"]) if found else []):
        by_path.setdefault(change.path, []).append(change.commit)
    changes = {each.id: _change(each, by_path.get(each.path, [])) for each in found}
    for record, action, step in _indirect_status_changes(repo, catalog, old, new, found):
        known = changes.get(record.id)
        if known is None or known.status != record.status:
            action = "added" if known and known.action == "added" else action
            changes[record.id] = _make_change(record, action, step, known.fields if known else ())
        else:
            changes[record.id] = replace(known, superseded_by=record.superseded_by)
    return sorted(changes.values(), key=lambda change: (change.action, change.path))


def _indirect_status_changes(
    repo: Repo, catalog: Catalog, old: str, new: str, found: list[Versions]
) -> Iterator[tuple[Record, str, Transition]]:
    """The records whose status comes from a fix commit or a successor's link, and not from their own file."""
    found_fixes = fixes.follow(repo, [], old, new)
    arrived = {fix.commit for fix in found_fixes}
    named = [record for fix in found_fixes for id in fix.resolves for record in catalog.find(id)]
    for record in (*named, *catalog.fixed()):
        if (step := record.resolved or record.reopened) and step.commit in arrived:
            yield record, _status_action(record), step
    for each in found:
        if successor := each.after:
            for id in set(successor.supersedes) - set(each.before.supersedes if each.before else ()):
                for record in catalog.find(id):
                    if record.superseded_by == successor.id:
                        yield record, "superseded", _origin(successor)


def _change(each: Versions, commits: list[history.Commit]) -> Change:
    before, after = each.before, each.after
    origin = _provenance(commits[-1]) if commits else Transition()
    if before and after:
        changed = tuple(map(masked_line, differing(before, after, _UNLISTED_FIELDS)))
        if before.status != after.status:
            step = after.resolved if after.status in CLOSED else after.reopened or after.moved
            return _make_change(after, _status_action(after), step or origin, changed)
        if before.archived != after.archived:
            return _make_change(after, "archived" if after.archived else "unarchived", origin, changed)
        if after.confirmed and after.confirmed != before.confirmed:
            rest = tuple(name for name in changed if name not in ("confirmed", "fingerprints", "names"))
            return _make_change(after, "confirmed", after.confirmed, rest)
        editors = dict.fromkeys(filter(None, (provenance(commit).by for commit in commits)))
        return _make_change(after, "edited", replace(origin, by=" and ".join(editors) or None), changed)
    if after:
        return _make_change(after, "added", replace(_origin(after), by=after.author or origin.by))
    assert before
    return _make_change(before, "deleted", origin)


def _status_action(record: Record) -> str:
    return "reopened" if record.status == STATUSES[record.kind][0] else record.status


def _origin(record: Record) -> Transition:
    return Transition(record.created, record.author, record.session, record.agent)


def _provenance(commit: history.Commit) -> Transition:
    """The subject of a person's own commit is their reason."""
    origin = provenance(commit)
    return origin if origin.reason or commit.trailers("Oak-Id") else replace(origin, reason=commit.subject)


def _make_change(record: Record, action: str, step: Transition, changed: tuple[str, ...] = ()) -> Change:
    by, session, agent, reason = (
        text and masked_line(text) for text in (step.by, step.session, step.agent, step.reason)
    )
    identity = (record.id, record.path, one_line(record.title), record.type, record.status)
    text = excerpt(record, _LONGEST_TEXT) if action == "added" or "body" in changed else ""
    return Change(*identity, action, by, session, agent, reason, changed, record.superseded_by, text)


def excerpt(record: Record, length: int) -> str:
    """The start of what a masked record says beyond its title, on one line."""
    return shorten(after_title(one_line(record.title), masked_line(headings_as_labels(record.body))), length)
