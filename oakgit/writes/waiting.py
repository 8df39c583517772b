"""Writes that no commit holds yet: finding them, and replaying them on a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from oakgit import files, plainyaml
from oakgit.errors import FileError, OakError
from oakgit.git import hooks, index, worktree
from oakgit.git.repo import Repo
from oakgit.journal import writes
from oakgit.journal.writes import Write, WrittenFile
from oakgit.store.store import Store


@contextmanager
def locked(store: Store) -> Iterator[None]:
    """The one lock that all of a repository's writers take."""
    if store.source is not None:
        raise OakError("This is a read-only view of another revision. Write to the checkout instead.")
    repo = store.repo
    if index.in_own_hook(repo):
        raise OakError("oak can't write from a hook that is checking its own commit. Use a post-commit hook.")
    try:
        with index.writers_lock(repo), store.steady():
            index.clear_stale_locks(repo)
            last = index.last_commit(repo)
            yield
            committed = index.last_commit(repo) != last
    except TimeoutError:
        raise OakError("Another oak has been writing for two minutes. Try again when it is done.") from None
    except OSError as error:
        raise OakError(f"Can't write {error.filename or 'to the repository'}: {error.strerror}.") from None
    if committed:
        hooks.after_commit(repo)


def on_disk(root: str, path: str) -> str | None:
    data = files.read_inside(root, path)
    return None if data is None else plainyaml.decode(path, data)


def put(root: str, path: str, text: str | None) -> None:
    """Write a file, or delete it if `text` is None."""
    full = files.inside(root, path)
    if text is not None:
        files.write_atomic(full, text.encode())
    elif os.path.exists(full):
        os.remove(full)
        with suppress(OSError):  # the folder still holds something
            os.rmdir(os.path.dirname(full))


def replay(change: WrittenFile, text: str | None) -> str | None:
    """Apply a change to a file's current `text`, keeping any other edits made since."""
    from oakgit.records import edit, masking, merge, read

    if text is None or writes.digest(text) == writes.digest(change.before):
        return change.after
    if not change.id:  # a report or a setting has no fields to merge, so what someone wrote meanwhile stays
        return text
    if change.after is None:
        return None
    if change.before is None or writes.digest(text) == change.digest:
        return text
    merged = merge.merge(change.path, change.before, text, change.after)
    wanted = read.parse(change.path, change.after.encode())
    clashes = {name: getattr(wanted, name, wanted.extra.get(name)) for name in merged.clashes}
    # The journal's texts are masked, and the file's may not be.
    clashes = masking.restored(clashes, read.parse(change.path, text.encode()))
    return edit.change(change.path, merged.text, clashes)


def holds(change: WrittenFile, text: str | None) -> bool:
    """Whether a version of the file includes the change, or a later change to the same fields."""
    from oakgit.records import masking, merge

    if writes.digest(text) == change.digest:
        return True
    if text is None or change.after is None:
        return False
    if change.before is None:
        return True
    text = masking.masked_file(change.path, text)[0]  # as the journal's texts are
    try:
        return merge.merge(change.path, change.before, text, change.after).text == text
    except FileError:  # someone is in the middle of editing it
        return True


def here(repo: Repo) -> list[Write]:
    """The waiting writes of this checkout."""
    return [write for write in writes.waiting(repo) if write.worktree == repo.root]


class Waiting:
    """A checkout's waiting writes, by where each is now. Each list is worked out when it is first used."""

    def __init__(self, repo: Repo, known: list[Write] | None = None) -> None:
        self.repo = repo
        self.all = here(repo) if known is None else known

    @cached_property
    def present(self) -> list[Write]:
        """Those that are queued, or still in the files."""
        last = {change.path: change for write in self.all if not write.queued for change in write.changes}
        held = set()
        for path, change in last.items():
            with suppress(OakError):
                if holds(change, on_disk(self.repo.root, path)):
                    held.add(path)
        return [write for write in self.all if write.queued or held.intersection(write.paths)]

    @property
    def missing(self) -> list[Write]:
        """Those that something has taken out of the files, such as a reset or a hook's stash."""
        present = {write.id for write in self.present}
        return [write for write in self.all if write.id not in present]

    @property
    def applied(self) -> list[Write]:
        return [write for write in self.present if not write.queued]

    @property
    def uncommitted(self) -> list[Write]:
        """Those that are present, unless the user has committed them since."""
        return [write for write in self.present if write.queued or self.dirty([write])]

    def dirty(self, group: list[Write]) -> dict[str, str]:
        """Git's status of those files of some applied writes that are still to be committed."""
        return {path: self._codes[path] for write in group for path in write.paths if path in self._codes}

    @cached_property
    def _codes(self) -> dict[str, str]:
        return dirty(self.repo, [path for write in self.applied for path in write.paths])

    def log_committed(self) -> None:
        """Log those that a commit of the user's now holds. The caller holds the lock."""
        log_done(self.repo, [write for write in self.applied if not self.dirty([write])])


def dirty(repo: Repo, paths: list[str]) -> dict[str, str]:
    """Git's status of those files that are still to be committed, or `--` for a change that it hides.

    A team that ignores oak/ has none.
    """
    codes = worktree.changed(repo, paths)
    codes |= dict.fromkeys(worktree.hidden_changes(repo, [path for path in paths if path not in codes]), "--")
    if "!!" in codes.values() and worktree.ignores_folder(repo, "oak"):
        return {path: code for path, code in codes.items() if code != "!!"}
    return codes


def log_done(repo: Repo, done: list[Write]) -> None:
    """Log writes as held by HEAD. If git ignores oak/, no commit is logged, so they can still be lost."""
    if done:
        writes.move_to_log(repo, done, None if worktree.ignores_folder(repo, "oak") else repo.head())


def edited_by_others(waiting: list[Write], texts: dict[str, str | None]) -> list[str]:
    """The paths whose text is not what any of these writes made it."""
    ours = {(change.path, change.digest) for write in waiting for change in write.changes}
    return [path for path, text in texts.items() if (path, writes.digest(text)) not in ours]
