"""`oak status`, `oak commit` and `oak restore`."""

from dataclasses import dataclass, replace

from oakgit.errors import UsageError
from oakgit.git import commits, history, refs
from oakgit.journal.writes import WaitsFor, Write
from oakgit.records.model import FOLDERS, expand_id
from oakgit.settings import SHARED
from oakgit.store.filters import Words, words
from oakgit.store.store import Store
from oakgit.writes import amended, committing, lost, next_commit
from oakgit.writes.amended import Amended
from oakgit.writes.waiting import Waiting
from oakgit.writes.writing import Writer, writing


@dataclass(frozen=True)
class Pending:
    """A write that no commit holds."""

    id: str | None
    """Its first record."""
    ids: tuple[str, ...]
    paths: tuple[str, ...]
    subject: str
    at: str
    branch: str | None
    queued: bool
    reason: str | None = None


@dataclass(frozen=True)
class Problem:
    path: str
    line: int
    message: str


@dataclass(frozen=True)
class Unpushed:
    commit: str
    subject: str


@dataclass(frozen=True)
class Status:
    branch: str | None
    records: dict[str, dict[str, int]]
    """How many there are, by kind and status. Archived ones count as `archived`."""
    waiting: tuple[Pending, ...]
    lost: tuple[Pending, ...]
    unpushed: tuple[Unpushed, ...]
    """Commits that change knowledge and that no remote has, as far as this clone knows."""
    fixed: tuple[str, ...]
    """Records that a fix commit has moved, which the next write puts into their files."""
    problems: tuple[Problem, ...]
    left_out: int
    """How many records a sparse checkout hides."""
    stashed: tuple[Pending, ...] = ()
    amended: tuple[Amended, ...] = ()
    """Unpushed commits of oak's that code was amended into."""


@dataclass(frozen=True)
class Committed:
    commit: str | None
    """The last of `commits`."""
    commits: tuple[str, ...]
    committed: tuple[Pending, ...]
    waiting: tuple[Pending, ...]
    staged: tuple[str, ...] = ()
    separated: tuple[Amended, ...] = ()


@dataclass(frozen=True)
class Restored:
    results: tuple[Pending, ...]
    commit: str | None = None
    dismissed: bool = False
    dry_run: bool = False


def status(store: Store) -> Status:
    """What the store holds, and what waits, is lost, is unpushed or is broken."""
    repo, catalog = store.repo, store.catalog()
    records: dict[str, dict[str, int]] = {}
    for kind, _, state, archived, count in catalog.tally():
        counts, state = records.setdefault(kind, {}), "archived" if archived else state
        counts[state] = counts.get(state, 0) + count
    situation, found = commits.situation(repo), lost.survey(store)
    unpushed = history.show(repo, refs.unpushed(repo), paths=SHARED) if refs.has_remote(repo) else []
    return Status(
        branch=situation.branch,
        records={kind: dict(sorted(counts.items())) for kind, counts in records.items()},
        waiting=_uncommitted(store, found, situation.obstacle),
        lost=tuple(map(_pending, found.lost)),
        stashed=tuple(map(_pending, found.stashed)),
        amended=tuple(amended.find(store)),
        unpushed=tuple(Unpushed(each.id, each.subject) for each in unpushed),
        fixed=tuple(record.id for record in catalog.fixed()),
        problems=tuple(Problem(problem.path, problem.line, problem.cause) for problem in catalog.problems()),
        left_out=sum(path.endswith(".md") for path in repo.left_out(*FOLDERS.values())),
    )


def uncommitted(store: Store) -> tuple[Pending, ...]:
    """The writes of this checkout that no commit holds."""
    return _uncommitted(store, lost.survey(store), None)


def _uncommitted(store: Store, found: lost.Survey, obstacle: str | None) -> tuple[Pending, ...]:
    listed = [write for write in Waiting(store.repo).uncommitted if write not in found.lost]
    undone = [replace(write, waits_for=WaitsFor.NEXT_COMMIT, queued=False) for write in found.uncommitted]
    by_id = {write.id: write for write in (*undone, *listed)}
    reasons = committing.REASONS
    return tuple(
        _pending(write, obstacle or reasons.get(write.waits_for)) for _, write in sorted(by_id.items())
    )


def commit(store: Store, *, stage: bool = False, split: bool = False) -> Committed:
    """Commit the waiting writes, each with the provenance that it was made with.

    Instead, `stage` adds them to the user's next commit, and `split` separates code from oak's commits.
    """
    if stage and split:
        raise UsageError("Give either stage or split.")
    if split:
        separated = amended.split(store)
        return Committed(store.repo.head() if separated else None, (), (), (), separated=separated)
    if stage:
        staged = tuple(next_commit.stage(store))
        # A hook runner takes the unstaged changes out of the files while it runs.
        hidden = Waiting(store.repo).missing if commits.another_command(store.repo) else []
        return Committed(None, (), (), tuple(map(_pending, hidden)), staged)
    with writing(store) as writer:
        lost.reconcile(store)
        results = writer.commit_waiting()
    made = tuple(dict.fromkeys(results.commits.values()))
    return Committed(
        commit=made[-1] if made else None,
        commits=made,
        committed=tuple(_pending(write) for write in results.writes if write.id in results.commits),
        waiting=tuple(
            _pending(write, results.reasons[write.id])
            for write in results.writes
            if write.id in results.reasons
        ),
    )


def restore(store: Store, ids: Words = None, *, dismiss: bool = False, dry_run: bool = False) -> Restored:
    """Replay lost writes on this branch, or `dismiss` them: all, or those of the records named."""
    with writing(store):
        gone = lost.find(store)
        chosen = _of(gone, words(ids)) if words(ids) else gone
        results = tuple(map(_pending, chosen))
        if dry_run:
            return Restored(results, dismissed=dismiss, dry_run=True)
        last = None
        for write in chosen:
            if not dismiss:
                last = Writer(store).repeat(write).commit or last
            lost.dismiss(store.repo, [write])
        return Restored(results, last, dismiss)


def _of(gone: list[Write], names: tuple[str, ...]) -> list[Write]:
    known = {change.id for write in gone for change in write.changes if change.id}
    ids = {expand_id(name, known, "lost record", "oak status") for name in names}
    return [write for write in gone if any(change.id in ids for change in write.changes)]


def _pending(write: Write, reason: str | None = None) -> Pending:
    ids = tuple(change.id for change in write.changes if change.id)
    first = ids[0] if ids else None
    return Pending(
        first, ids, tuple(write.paths), write.subject, write.at, write.branch, write.queued, reason
    )
