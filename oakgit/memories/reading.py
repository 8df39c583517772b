"""Looking at records: a page of them, and how one came to be as it is."""

from dataclasses import dataclass, replace

from oakgit.elsewhere.scope import of_ids
from oakgit.errors import OakError
from oakgit.evidence.moves import following
from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.records.model import STATUSES, Record, Transition, differing
from oakgit.store.filters import Filter
from oakgit.store.pages import Page, check_page
from oakgit.store.store import Store

_PROVENANCE = ("resolved", "reopened", "moved", "fingerprints", "names")


@dataclass(frozen=True)
class LogEntry:
    """One change to a record."""

    commit: str | None
    """None while it waits."""
    at: str
    by: str | None
    subject: str
    session: str | None
    agent: str | None
    reason: str | None
    status: str | None
    """What the record's status was afterwards."""
    changes: tuple[str, ...]
    """`created`, `deleted`, `archived`, `unarchived`, or the other fields that it changed."""


@dataclass(frozen=True)
class Log:
    id: str
    path: str
    results: tuple[LogEntry, ...]
    """Newest first."""


def memories(
    store: Store, where: Filter | None = None, *, limit: int = 20, offset: int = 0, at: str | None = None
) -> Page[Record]:
    """A page of memories, newest first: by default those that are active and not archived."""
    check_page(limit, offset)
    where = where or Filter()
    where = replace(where, kinds=where.kinds or ("memory",))
    view = store.at(at)
    catalog, where = view.catalog(), following(view, where)
    return Page(tuple(catalog.select(where, limit, offset)), catalog.count(where), offset=offset)


def log(store: Store, id: str) -> Log:
    """Who changed what in a record, in which session and why. A deleted record has a log too."""
    from oakgit.store.record_history import changes_to
    from oakgit.writes import waiting

    store = of_ids(store, id)
    repo = store.repo
    record = _find(store, id)
    path = record.path
    entries = [
        entry
        for change in changes_to(repo, store.catalog(), path)
        for entry in _entries(path, change.commit, change.old_data, change.new_data)
    ]
    for write in waiting.Waiting(repo).uncommitted:
        for change in write.changes:
            if change.path == path:
                draft = history.Commit("", write.at, "", "\n".join([write.subject, *write.trailers]), {})
                texts = (None if text is None else text.encode() for text in (change.before, change.after))
                entries[:0] = _entries(path, draft, *texts)
    return Log(record.id, path, tuple(entries))


def _find(store: Store, id: str) -> Record:
    try:
        return store.catalog().get(id)
    except OakError:
        if id.isprintable() and (record := _deleted(store.repo, id)):
            return record
        raise


def _deleted(repo: Repo, id: str) -> Record | None:
    """The last version of a record that oak deleted, by its id or by a start that only one id has."""
    from oakgit.store.record_history import deletions

    options = ("--fixed-strings", f"--grep=Oak-Id: {id[:200]}", "--diff-filter=D")
    last = (change.before for change in reversed(deletions(repo, *options)))
    found = {record.id: record for record in last if record and record.id.startswith(id)}
    return found.get(id) or (next(iter(found.values())) if id and len(found) == 1 else None)


def provenance(commit: history.Commit) -> Transition:
    """What a commit's trailers say."""
    from oakgit.writes.messages import as_typed

    by, session, agent, reason = (
        next(iter(commit.trailers(f"Oak-{key}")), None) for key in ("By", "Session", "Agent", "Reason")
    )
    return Transition(commit.at, by or commit.author or None, session, agent, reason and as_typed(reason))


def _entries(path: str, commit: history.Commit, before: bytes | None, after: bytes | None) -> list[LogEntry]:
    """Newest first. The file outranks the trailers, which a squash loses or mixes with other records'."""
    old, new, from_trailers = _version(path, before), _version(path, after), provenance(commit)

    def entry(step: Transition, status: str | None, *changes: str) -> LogEntry:
        who = (step.by or from_trailers.by, commit.subject, step.session, step.agent, step.reason)
        if new and not new.archived:
            changes = tuple("unarchived" if name == "archived" else name for name in changes)
        return LogEntry(commit.id or None, step.at or commit.at, *who, status, changes)

    if new is None:
        return [entry(from_trailers, None, *(["deleted"] if after is None else []))]
    step = new.last_transition
    if before is None:
        origin = Transition(commit.at, new.author, new.session, new.agent)
        if step is None:
            return [entry(replace(origin, reason=from_trailers.reason), new.status, "created")]
        first = replace(origin, at=new.created)
        return [entry(step, new.status, "status"), entry(first, STATUSES[new.kind][0], "created")]
    if step is None or (old and step == old.last_transition):
        step = from_trailers
    return [entry(step, new.status, *(differing(old, new, _PROVENANCE) if old else ()))]


def _version(path: str, data: bytes | None) -> Record | None:
    from oakgit.records.masking import masked
    from oakgit.store.record_history import parsed

    record = parsed(path, data)
    return record and masked(record)
