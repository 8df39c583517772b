"""The one way that anything is written: locked, masked, journalled, then committed or left waiting."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from oakgit import redaction
from oakgit.activity import writes
from oakgit.activity.identity import Origin, identify
from oakgit.activity.writes import Change, Write
from oakgit.errors import FileError, OakError
from oakgit.git import commits
from oakgit.index.store import Store
from oakgit.knowledge import waiting
from oakgit.records import edit, read
from oakgit.records.model import Record, Transition
from oakgit.records.titles import one_line
from oakgit.spelling import stamp

_FREE_TEXT = ("title", "body", "context", "tags", "files", "author", "session", "agent", "extra")


@dataclass(frozen=True)
class Outcome:
    """What became of a write."""

    commit: str | None = None
    """None while it waits, and if nothing changed."""
    waiting: str | None = None
    """Why it isn't committed yet."""
    queued: bool = False
    """Whether even the files have yet to change."""
    branch: str | None = None
    masked: tuple[str, ...] = ()
    """The kinds of secret that were masked."""


@contextmanager
def writing(store: Store, *, session: str | None = None, unattended: bool = False) -> Iterator["Writer"]:
    """Take the lock. Nothing reaches the disk until `Writer.commit`.

    An `unattended` write leaves the working tree alone, and is queued until a person runs `oak commit`.
    """
    with waiting.locked(store):
        store.catalog(exact=True)
        yield Writer(store, session, unattended)


class Writer:
    """Gathers the changes of one commit."""

    def __init__(self, store: Store, session: str | None = None, unattended: bool = False) -> None:
        self.store, self.repo = store, store.repo
        self.catalog = store.catalog()
        self.masked: list[str] = []
        session = session and one_line(self.mask(session))
        self.origin = Origin() if store.by_hand else identify(self.repo, session, served=store.served)
        self.at = stamp()
        self.situation = commits.situation(self.repo)
        self._unattended = unattended
        self._waiting = waiting.here(self.repo)
        self._before: dict[str, str | None] = {}
        self._after: dict[str, str | None] = {}
        self._records: dict[str, Record] = {}
        self._statuses: list[str] = []

    @cached_property
    def by(self) -> str | None:
        return self.repo.author()

    def mask(self, value: Any) -> Any:
        """Text, or a collection of it, without its secrets. The outcome says what was masked."""
        if isinstance(value, Transition):
            return replace(value, reason=self.mask(value.reason))
        value, kinds = redaction.mask_all(value)
        self.masked += kinds
        return value

    def transition(self, reason: str | None = None, commit: str | None = None) -> Transition:
        """The provenance of this write."""
        reason = self.mask(read.tidy(reason or "")) or None
        return Transition(self.at, self.by, self.origin.session, self.origin.agent, reason, commit)

    def text(self, path: str) -> str | None:
        """A file as it will be, with this write and whatever is queued for this branch."""
        if path not in self._after:
            text = waiting.on_disk(self.repo.root, path)
            for change in self._queued.get(path, ()):
                text = waiting.replay(change, text)
            self._before[path] = self._after[path] = text
        return self._after[path]

    @cached_property
    def _queued(self) -> dict[str, list[Change]]:
        queued: dict[str, list[Change]] = {}
        for write in self._waiting:
            counts = write.branch in (None, self.situation.branch) and (
                self._unattended or not write.unattended
            )
            for change in write.changes if write.queued and counts else ():
                queued.setdefault(change.path, []).append(change)
        return queued

    def current(self, record: Record) -> Record:
        """A record from the catalog, with what is queued for it."""
        return self.stated(record) if record.path in self._queued else record

    def staged(self, record: Record) -> Record:
        """A record as this write leaves it."""
        return self._records.get(record.path, record)

    def stated(self, record: Record) -> Record:
        """A record as its file will have it, without what the catalog derives."""
        return read.parse(record.path, self._existing(record).encode())

    def create(self, record: Record) -> Record:
        """Add a record, and return it as it will be read."""
        record = replace(record, **{name: self.mask(getattr(record, name)) for name in _FREE_TEXT})
        record = replace(record, title=one_line(record.title), resolved=self.mask(record.resolved))
        if self.text(record.path) is not None:
            raise OakError(f"{record.path} exists already.")
        self._statuses.append(record.status)
        return self._stage(record, edit.render(record))

    def edit(self, record: Record, **values: Any) -> bool:
        """Set fields of a record, as `records.edit.change` does, and say whether that changed it."""
        text = self._existing(record)
        values = {
            name: value if name == "fingerprints" else self.mask(value) for name, value in values.items()
        }
        changed = edit.change(record.path, text, values)
        if changed == text:
            return False
        # An id that came from the path is written down, so that it survives a rename from now on.
        staged = self._stage(record, edit.change(record.path, changed, {"id": record.id}))
        if "status" in values or "archived" in values:
            self._statuses.append("archived" if values.get("archived") else staged.status)
        return True

    def delete(self, record: Record) -> None:
        self._existing(record)
        self._after[record.path], self._records[record.path] = None, record
        self._statuses.append("deleted")

    def put(self, path: str, text: str | None, *, record: Record | None = None) -> None:
        """Replace or delete a whole file. The caller has masked it, and names its `record` if any."""
        self.text(path)
        self._after[path] = text
        if record:
            self._records[path] = record

    def _existing(self, record: Record) -> str:
        if record.kind == "source":
            raise OakError(
                f"{record.path} is one of the team's `sources`, which oak only reads. Edit it there."
            )
        text = self.text(record.path)
        if text is None:
            raise OakError(f"{record.id} has been deleted.")
        return text

    def _stage(self, record: Record, text: str) -> Record:
        try:
            staged, _ = read.examine(record.path, text.encode())
        except FileError as error:
            raise OakError(f"Nothing was written: {error.cause}.") from None
        self._after[record.path], self._records[record.path] = text, staged
        return staged

    def commit(self, verb: str, *, reason: str | None = None, subject: str | None = None) -> Outcome:
        """Write what was gathered, as one commit if that is safe now.

        The subject is `subject`, or else `verb` and the title of the first record.
        """
        changed = [path for path, text in self._after.items() if text != self._before[path]]
        if not changed:
            return Outcome(branch=self.situation.branch)
        write = self._submit(
            changed, subject or self._subject(verb, changed), self._trailers(changed, reason)
        )
        if self._unattended:
            return Outcome(None, "it is queued for a person", True, self.situation.branch)
        masked = tuple(dict.fromkeys(self.masked))
        if masked:
            self.store.note(f"Masked what looked like a secret: {', '.join(masked)}.")
        progress = self.finish()
        commit, reason = progress.commits.get(write.id), progress.reasons.get(write.id)
        if reason:
            what = "Queued, so the files don't show it yet" if write.queued else "Saved, but not committed"
            self.store.note(f"{what}: {reason}. `oak commit` commits it later.")
        elif commit:
            self._mention_propose()
        return Outcome(commit, reason, write.queued, self.situation.branch, masked)

    def finish(self, *, asked: bool = False) -> waiting.Progress:
        """Record what fix commits have resolved, and commit all that may be committed."""
        from oakgit.index.sql import after_write

        if not self.situation.obstacle:
            self._record_fixes()
        progress = waiting.advance(self.store, self.situation, asked=asked)
        self.catalog.refresh(only=progress.paths)
        after_write(self.store)
        return progress

    def _record_fixes(self) -> None:
        for record in self.catalog.fixed():
            fix = record.resolved or record.reopened
            if fix and not any(
                path == record.path and text != self._before[path] for path, text in self._after.items()
            ):
                writer = Writer(self.store)
                writer.edit(record, status=record.status, resolved=record.resolved, reopened=record.reopened)
                verb = "resolve" if record.resolved else "reopen"
                writer._submit(
                    [record.path], writer._subject(verb, [record.path]), writer._trailers([record.path], fix)
                )

    def resubmit(self, write: Write) -> Write | None:
        """Make a lost write again, with the provenance that it had. None if the files already hold it."""
        for change in write.changes:
            self.put(change.path, waiting.replay(change, self.text(change.path)))
        changed = [
            change.path for change in write.changes if self._after[change.path] != self._before[change.path]
        ]
        ids = {change.path: change.id for change in write.changes}
        made = self._submit(changed, write.subject, write.trailers, ids) if changed else None
        self._before, self._after, self._waiting = {}, {}, waiting.here(self.repo)
        vars(self).pop("_queued", None)
        return made

    def _submit(
        self, paths: list[str], subject: str, trailers: list[str], ids: dict[str, str | None] | None = None
    ) -> Write:
        """Journal the write, then change the files unless git needs them left alone."""
        repo = self.repo
        ids = ids or {path: record.id for path, record in self._records.items()}
        existing = [path for path in paths if self._before[path] is not None]
        codes = commits.changed(repo, existing)
        tracked = [path for path in existing if codes.get(path) not in ("??", "!!")]
        # A changed tracked file stops `rebase --continue`, and one that a merge staged stops its `--abort`.
        staged = any(codes.get(path, " ")[0] != " " for path in tracked)
        queued = bool(self.situation.obstacle and tracked and (self.situation.replaying or staged))
        queued = queued or self._unattended or any(path in self._queued for path in paths)
        present = waiting.present(repo, self._waiting)
        overwritten = [write for write in self._waiting if write not in present]
        if overwritten := [
            write for write in overwritten if any(change.path in self._after for change in write.changes)
        ]:
            writes.settle(repo, overwritten, None)  # or this write's commit would claim to hold them
        ours = {(change.path, change.digest) for write in present for change in write.changes}
        hand_edited = not queued and any(
            (path, writes.digest(self._before[path])) not in ours for path in codes
        )
        changes = [self._change(path, ids.get(path)) for path in paths]
        id = f"{time.time_ns():020}-{os.urandom(3).hex()}"
        write = Write(id, self.at, repo.root, self.situation.branch, repo.head(), subject, trailers, changes)
        # It is queued until every file is in place, so that the next write completes it after a crash.
        write = replace(write, hand_edited=hand_edited, queued=True, unattended=self._unattended)
        writes.hold(repo, write)
        if queued:
            return write
        for path in self.store.progress(paths, "Writing records", len(paths)):
            waiting.put(repo.root, path, self._after[path])
        return writes.applied(repo, write)

    def _change(self, path: str, id: str | None) -> Change:
        before, after = self._before[path], self._after[path]
        digest = writes.digest(after)
        if before is not None:  # a hand-written file may hold a secret, and the journal must not
            before, after = redaction.mask(before)[0], after and redaction.mask(after)[0]
        return Change(path, id, before, after, digest)

    def _subject(self, verb: str, paths: list[str]) -> str:
        records = [self._records[path] for path in paths if path in self._records]
        title = one_line(redaction.mask(records[0].title)[0]) if records else paths[0]
        return f'{verb} "{title if len(title) <= 72 else title[:71] + "…"}"'

    def _trailers(self, paths: list[str], why: str | Transition | None) -> list[str]:
        step = why if isinstance(why, Transition) else self.transition(why)
        facts = [("Id", self._records[path].id) for path in paths if path in self._records]
        facts += [("Status", status) for status in dict.fromkeys(self._statuses)]
        stated = {"Session": step.session, "Agent": step.agent, "By": step.by, "At": step.at}
        stated |= {"Reason": step.reason and step.reason[:500]}
        facts += [(key, value) for key, value in stated.items() if value]
        return [f"Oak-{key}: {one_line(redaction.mask(value)[0])}" for key, value in facts]

    def _mention_propose(self) -> None:
        marker = os.path.join(self.repo.private, "propose-mentioned")
        default = None if os.path.exists(marker) else self.repo.default_branch()
        if default and default.partition("/")[2] == self.situation.branch:
            self.store.note(f"If {default} is protected, `oak propose` puts this on a branch for review.")
            open(marker, "w").close()
