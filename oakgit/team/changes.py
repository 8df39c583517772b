"""What happened to the knowledge between two commits, for a reviewer or for someone who has just pulled."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.memories.reading import provenance
from oakgit.prose import after_title, shorten
from oakgit.records.markdown import headings_as_labels
from oakgit.records.model import CLOSED, STATUS_FIELDS, STATUSES, Record, Transition, differing
from oakgit.store import fixes
from oakgit.store.catalog import Catalog
from oakgit.store.record_history import record_changes
from oakgit.team.diffs import Versions
from oakgit.writes.messages import masked_line

_LONGEST_TEXT = 1_000
_UNLISTED_FIELDS = ("id", "archived", *STATUS_FIELDS)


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
    changes = {change.id: change for change in (_change(each, by_path.get(each.path, [])) for each in found)}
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
    identity = (record.id, record.path, masked_line(record.title), record.type, record.status)
    is_new = action == "added" or "body" in changed
    text = (
        shorten(
            after_title(masked_line(record.title), masked_line(headings_as_labels(record.body))),
            _LONGEST_TEXT,
        )
        if is_new
        else ""
    )
    return Change(*identity, action, by, session, agent, reason, changed, record.superseded_by, text)
