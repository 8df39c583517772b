"""The one reader of records' history: what each commit did to each record's file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from oakgit import files
from oakgit.errors import FileError
from oakgit.git import history, worktree
from oakgit.git.history import Blobs, Commit
from oakgit.git.repo import Repo
from oakgit.journal import writes
from oakgit.records import read
from oakgit.records.model import FOLDERS, Record
from oakgit.store import scan
from oakgit.store.catalog import Catalog
from oakgit.store.derived import Derived


@dataclass(frozen=True)
class RecordChange:
    """One file in one commit. Its contents are read when first asked for, and aren't masked."""

    commit: Commit
    path: str
    contents: Blobs
    """Shared by all the changes that were found together, so that they are read in batches."""

    @property
    def blobs(self) -> tuple[str | None, str | None]:
        """Before and after. None where there was no file."""
        return self.commit.blobs[self.path]

    @property
    def old_data(self) -> bytes | None:
        return self.contents.get(self.blobs[0])

    @property
    def new_data(self) -> bytes | None:
        return self.contents.get(self.blobs[1])

    @cached_property
    def before(self) -> Record | None:
        """None if there was no file, or it couldn't be read as a record."""
        return parsed(self.path, self.old_data)

    @cached_property
    def after(self) -> Record | None:
        return parsed(self.path, self.new_data)


def record_changes(
    repo: Repo, revisions: Iterable[str], *options: str, paths: Sequence[str] = ("oak",), fetch: bool = True
) -> list[RecordChange]:
    """The changes in the commits that `revisions` and `git log`'s `options` select, newest first.

    Without `fetch`, what a partial clone lacks stays unread.
    """
    commits = history.log(repo, revisions, *options, paths=paths) if paths else []
    return _changes(repo, [(commit, path) for commit in commits for path in commit.blobs], fetch=fetch)


def deletions(
    repo: Repo, *options: str, paths: Sequence[str] = tuple(FOLDERS.values())
) -> list[RecordChange]:
    """The changes in HEAD's history that deleted a record's file, on any side of a merge."""
    commits = history.log(repo, ["HEAD"], "--full-history", *options, paths=paths)
    deleted = [(commit, path) for commit in commits for path, (_, new) in commit.blobs.items() if new is None]
    return _changes(
        repo, [each for each in deleted if scan.is_record(each[1].rpartition("/")[2])], fetch=True
    )


def uncommitted_deletions(repo: Repo) -> list[Record]:
    """Deleted records that history may not show: HEAD still has them, or no commit ever did."""
    paths = worktree.changed_since(repo, "HEAD", [*FOLDERS.values()], "--no-renames", "--diff-filter=D")
    blobs = history.blobs(repo, [f"HEAD:{path}" for path in paths])
    texts = {path: blobs.get(f"HEAD:{path}") for path in paths}
    for write in (*writes.logged(repo), *writes.waiting(repo)):
        removals = (each for each in write.changes if each.id and each.after is None)
        texts |= {each.path: (each.before or "").encode() for each in removals}
    return [record for path, data in texts.items() if (record := parsed(path, data))]


def changes_to(repo: Repo, catalog: Catalog, path: str) -> list[RecordChange]:
    """The changes to one file, through its renames."""
    follow = ("--follow", "--find-renames=90%")
    if not path.startswith("oak/"):
        return record_changes(repo, ["HEAD"], *follow, paths=[path])
    commits = _record_commits(repo, catalog)
    return record_changes(repo, commits, "--no-walk=unsorted", *follow, paths=[path])


def parsed(path: str, data: bytes | None) -> Record | None:
    """The record in a blob, unless there is no blob or it isn't a valid record."""
    try:
        return None if data is None else read.parse(path, data)
    except FileError:
        return None


def _changes(repo: Repo, found: list[tuple[Commit, str]], *, fetch: bool) -> list[RecordChange]:
    contents = Blobs(repo, (id for commit, path in found for id in commit.blobs[path]), fetch=fetch)
    return [RecordChange(commit, path, contents) for commit, path in found]


def _record_commits(repo: Repo, catalog: Catalog) -> list[str]:
    """HEAD's commits that touch oak/, newest first. They are cached, since most commits don't."""
    head = repo.head()
    cached, token = Derived(catalog, "record commits"), str(files.stat_key(f"{repo.common_dir}/shallow"))
    old, known = cached.get({"": token}).get("", (None, []))
    if head is None or head == old:
        return known if head else []
    dropped = history.dropped(repo, old, head) if old else None
    arrived = history.touching(repo, [head] if dropped is None else [head, f"^{old}"], "oak")
    commits = arrived + ([] if dropped is None else [id for id in known if id not in dropped])
    cached.put({"": (token, [head, commits])})
    return commits
