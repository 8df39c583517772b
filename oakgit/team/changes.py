"""What happened to the knowledge between two commits, for a reviewer or for someone who has just pulled."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from oakgit import redaction
from oakgit.errors import FileError
from oakgit.git import history
from oakgit.git.objects import Objects
from oakgit.git.repo import Repo
from oakgit.index import fixes, scan
from oakgit.index.catalog import Catalog
from oakgit.knowledge.reading import provenance
from oakgit.records import read
from oakgit.records.model import CLOSED, STATUSES, Record, Transition, differing, kind_of, path_id
from oakgit.records.titles import one_line

_USUAL_BASES = ("origin/main", "origin/master", "main", "master")
_REGULAR = ("100644", "100755")
_BOOKKEEPING = ("id", "status", "resolved", "reopened", "moved", "superseded_by", "archived")


@dataclass(frozen=True)
class ChangedFile:
    path: str
    before: str | None
    """The blob, or None where there was no regular file."""
    after: str | None
    former_path: str
    """Differs from `path` if it was renamed."""


@dataclass(frozen=True)
class Versions:
    """A record on both sides of a change."""

    path: str
    before: Record | None
    after: Record | None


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


def is_record(path: str) -> bool:
    return kind_of(path) != "source" and scan.is_record(path.rpartition("/")[2])


def default_base(repo: Repo) -> str | None:
    """The branch that pull requests go to, as far as this clone knows."""
    present = repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes").split()
    return repo.default_branch() or next((name for name in _USUAL_BASES if name in present), None)


def fork_point(repo: Repo, one: str, other: str) -> str | None:
    return repo.git("merge-base", one, other, ok=(0, 1)) or None


def changed_files(
    repo: Repo, old: str | None, new: str, *folders: str, renames: bool = False
) -> list[ChangedFile]:
    """How two commits differ; with no `old`, all that `new` has. Git fetches what a partial clone lacks."""
    old = old or repo.git("hash-object", "-t", "tree", "--stdin", input="")
    listed = repo.git("diff-tree", "-r", "-z", "-M" if renames else "--no-renames", old, new, "--", *folders)
    found, words = [], iter(listed.split("\0"))
    for facts in filter(None, words):
        old_mode, new_mode, before, after, change = facts[1:].split()
        former = next(words)
        path = next(words) if change.startswith("R") else former
        found.append(
            ChangedFile(
                path,
                before if old_mode in _REGULAR else None,
                after if new_mode in _REGULAR else None,
                former,
            )
        )
    return found


def versions(objects: Objects, files: list[ChangedFile]) -> list[Versions]:
    """The records among changed files. One that the change leaves unreadable is not among them."""
    found = []
    for file in files:
        before = None
        with suppress(FileError):
            if file.before and is_record(file.former_path):
                before = read.parse(file.former_path, objects.blob(file.before))
        with suppress(FileError):
            present = file.after if is_record(file.path) else None
            after = read.parse(file.path, objects.blob(present)) if present else None
            # Headers are so alike that git takes one record deleted and another added for a rename.
            if before and after and before.path != after.path and _stated_id(before) not in (None, after.id):
                found += [Versions(before.path, before, None), Versions(after.path, None, after)]
            elif record := after or before:
                found.append(Versions(record.path, before, after))
    gone = {each.before.id: each.before for each in found if each.before and not each.after}
    moved = {each.after.id for each in found if each.after and not each.before} & gone.keys()
    return [
        replace(each, before=gone[each.after.id]) if each.after and each.after.id in moved else each
        for each in found
        if each.after or (each.before and each.before.id not in moved)
    ]


def describe(repo: Repo, catalog: Catalog, old: str, new: str, found: list[Versions]) -> list[Change]:
    """Each change with who made it and why. `catalog` holds the records as of `new`."""
    commits = history.log(repo, [new, f"^{old}"], paths=["oak"]) if found else []
    last = {path: commit for commit in reversed(commits) for path in commit.blobs}
    changes = {change.id: change for change in (_change(each, last.get(each.path)) for each in found)}
    for record, step in _moved_from_outside(repo, catalog, old, new, found):
        known = changes.get(record.id)
        if known is None or known.status != record.status:
            action = "added" if known and known.action == "added" else _status_action(record)
            changes[record.id] = _told(record, action, step, known.fields if known else ())
        else:
            changes[record.id] = replace(known, superseded_by=record.superseded_by)
    return list(changes.values())


def shown(text: str) -> str:
    """A record's words as they may appear in a log or a comment: on one line, and with no secret."""
    return one_line(redaction.mask(text)[0])


def _stated_id(record: Record) -> str | None:
    return None if record.id == path_id(record.path) else record.id


def _moved_from_outside(
    repo: Repo, catalog: Catalog, old: str, new: str, found: list[Versions]
) -> Iterator[tuple[Record, Transition]]:
    """The records whose status comes from a fix commit or a successor's link, and not from their own file."""
    found_fixes = fixes.follow(repo, [], old, new)
    arrived = {fix.commit for fix in found_fixes}
    named = [record for fix in found_fixes for id in fix.resolves for record in catalog.find(id)]
    for record in (*named, *catalog.fixed()):
        if (step := record.resolved or record.reopened) and step.commit in arrived:
            yield record, step
    for each in found:
        if successor := each.after:
            for id in set(successor.supersedes) - set(each.before.supersedes if each.before else ()):
                for record in catalog.find(id):
                    if record.superseded_by == successor.id:
                        yield record, _origin(successor)


def _change(each: Versions, commit: history.Commit | None) -> Change:
    before, after = each.before, each.after
    told = _provenance(commit) if commit else Transition()
    if before and after:
        changed = tuple(map(shown, differing(before, after, _BOOKKEEPING)))
        if before.status != after.status:
            step = after.resolved if after.status in CLOSED else after.reopened or after.moved
            return _told(after, _status_action(after), step or told, changed)
        if before.archived != after.archived:
            return _told(after, "archived" if after.archived else "unarchived", told, changed)
        if after.confirmed and after.confirmed != before.confirmed:
            rest = tuple(name for name in changed if name not in ("confirmed", "fingerprints"))
            return _told(after, "confirmed", after.confirmed, rest)
        return _told(after, "edited", told, changed)
    if after:
        return _told(after, "added", replace(_origin(after), by=after.author or told.by))
    assert before
    return _told(before, "deleted", told)


def _status_action(record: Record) -> str:
    return "reopened" if record.status == STATUSES[record.kind][0] else record.status


def _origin(record: Record) -> Transition:
    return Transition(record.created, record.author, record.session, record.agent)


def _provenance(commit: history.Commit) -> Transition:
    """The subject of a person's own commit is their reason."""
    told = provenance(commit)
    return told if told.reason or commit.trailers("Oak-Id") else replace(told, reason=commit.subject)


def _told(record: Record, action: str, step: Transition, changed: tuple[str, ...] = ()) -> Change:
    by, session, agent, reason = (
        text and shown(text) for text in (step.by, step.session, step.agent, step.reason)
    )
    identity = (record.id, record.path, shown(record.title), record.type, record.status)
    return Change(*identity, action, by, session, agent, reason, changed, record.superseded_by)
