"""Looking at records: a page of them, and how one came to be as it is."""

from dataclasses import dataclass, fields, replace

from oakgit.errors import FileError, OakError
from oakgit.git import history
from oakgit.index.bounds import check_page
from oakgit.index.filters import Filter
from oakgit.index.store import Store
from oakgit.records.model import Record

_PROVENANCE = ("resolved", "reopened", "moved", "fingerprints", "extra")


@dataclass(frozen=True)
class Page:
    results: tuple[Record, ...]
    total: int
    offset: int


@dataclass(frozen=True)
class Entry:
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
    """`created`, `deleted`, or the fields that it changed."""


@dataclass(frozen=True)
class Log:
    id: str
    path: str
    results: tuple[Entry, ...]
    """Newest first."""


def memories(
    store: Store, where: Filter | None = None, *, limit: int = 20, offset: int = 0, at: str | None = None
) -> Page:
    """A page of memories, newest first: by default those that are active and not archived."""
    check_page(limit, offset)
    where = where or Filter()
    where = replace(where, kinds=where.kinds or ("memory",))
    catalog = store.at(at).catalog()
    return Page(tuple(catalog.select(where, limit, offset)), catalog.count(where), offset)


def log(store: Store, id: str) -> Log:
    """Who changed what in a record, in which session and why. A deleted record has a log too."""
    from oakgit.knowledge import waiting

    repo = store.repo
    id, path = _whereabouts(store, id)
    commits = history.log(repo, ["HEAD"], "--follow", "--find-renames=90%", paths=[path])
    pairs = [next(iter(commit.blobs.values()), (None, None)) for commit in commits]
    blobs = history.blobs(repo, (blob for pair in pairs for blob in pair if blob))
    entries = [
        _entry(path, commit, blobs.get(before or ""), blobs.get(after or ""))
        for commit, (before, after) in zip(commits, pairs, strict=True)
        if before or after
    ]
    for write in waiting.present(repo, waiting.here(repo)):
        for change in write.changes:
            if change.path == path and (
                write.queued or repo.git("status", "--porcelain", "--", f":(literal){path}")
            ):
                draft = history.Commit("", write.at, "", "\n".join([write.subject, *write.trailers]), {})
                texts = (None if text is None else text.encode() for text in (change.before, change.after))
                entries.insert(0, _entry(path, draft, *texts))
    return Log(id, path, tuple(entries))


def _whereabouts(store: Store, id: str) -> tuple[str, str]:
    try:
        record = store.catalog().get(id)
    except OakError:
        if len(id) >= 6 and id.isprintable():
            options = ("-1", "--fixed-strings", f"--grep=Oak-Id: {id}", "--diff-filter=D")
            for commit in history.log(store.repo, ["HEAD"], *options, paths=["oak"]):
                for path in commit.blobs:
                    if id in path or len(commit.blobs) == 1:
                        return id, path
        raise
    return record.id, record.path


def _entry(path: str, commit: history.Commit, before: bytes | None, after: bytes | None) -> Entry:
    old, new = _version(path, before), _version(path, after)
    changes = ["created"] if before is None else ["deleted"] if after is None else []
    if old and new:
        names = [part.name for part in fields(Record) if part.name not in _PROVENANCE]
        changes = [name for name in names if getattr(old, name) != getattr(new, name)]
        changes += [name for name in old.extra | new.extra if old.extra.get(name) != new.extra.get(name)]
    said = {
        key: next(iter(commit.trailers(f"Oak-{key}")), None) for key in ("By", "Session", "Agent", "Reason")
    }
    # The file outranks the trailers, which a squash loses or mixes with other records'.
    step = new and (new.resolved or new.reopened or new.moved)
    if step and (not old or step != (old.resolved or old.reopened or old.moved)):
        said = {"By": step.by, "Session": step.session, "Agent": step.agent, "Reason": step.reason}
    elif new and before is None:
        said |= {"By": new.author, "Session": new.session, "Agent": new.agent}
    return Entry(
        commit=commit.id or None,
        at=commit.at,
        by=said["By"] or commit.author or None,
        subject=commit.subject,
        session=said["Session"],
        agent=said["Agent"],
        reason=said["Reason"],
        status=new.status if new else None,
        changes=tuple(changes),
    )


def _version(path: str, data: bytes | None) -> Record | None:
    from oakgit.records import read

    try:
        return None if data is None else read.parse(path, data)
    except FileError:
        return None
