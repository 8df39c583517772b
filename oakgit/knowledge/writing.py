"""The one way that anything is written: locked, masked, journalled, then committed or left waiting."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from oakgit import redaction
from oakgit.activity.identity import Origin, identify
from oakgit.activity.writes import Write
from oakgit.errors import FileError, OakError
from oakgit.git import commits
from oakgit.index.store import Store
from oakgit.knowledge import waiting
from oakgit.knowledge.drafts import Draft
from oakgit.prose import shorten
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
        self.origin = (
            Origin() if store.by_hand and not session else identify(self.repo, session, served=store.served)
        )
        self.at = stamp()
        self._draft = Draft(store, commits.situation(self.repo), unattended=unattended)
        self._records: dict[str, Record] = {}
        self._statuses: list[str] = []

    @property
    def situation(self) -> commits.Situation:
        return self._draft.situation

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
        return self._draft.text(path)

    def current(self, record: Record) -> Record:
        """A record from the catalog, with what is queued for it."""
        return self.stated(record) if record.path in self._draft.queued else record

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
        self.put(record.path, None, record=record)
        self._statuses.append("deleted")

    def put(self, path: str, text: str | None, *, record: Record | None = None) -> None:
        """Replace or delete a whole file. The caller has masked it, and names its `record` if any."""
        self._draft.put(path, text)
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
            staged = read.parse(record.path, text.encode())
        except FileError as error:
            raise OakError(f"Nothing was written: {error.cause}.") from None
        self.put(record.path, text, record=staged)
        return staged

    def commit(self, verb: str, *, reason: str | None = None, subject: str | None = None) -> Outcome:
        """Write what was gathered, as one commit if that is safe now.

        The subject is `subject`, or else `verb` and the title of the first record.
        """
        if not self._draft.changed():
            return Outcome(branch=self.situation.branch)
        write = self._submit(verb, self.transition(reason), subject)
        if write.unattended:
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
        ours = set(self._draft.changed())
        for record in self.catalog.fixed():
            fix = record.resolved or record.reopened
            if fix and record.path not in ours:
                writer = Writer(self.store)
                if writer.edit(
                    record, status=record.status, resolved=record.resolved, reopened=record.reopened
                ):
                    writer._submit("resolve" if record.resolved else "reopen", fix)

    def _submit(self, verb: str, step: Transition, subject: str | None = None) -> Write:
        paths = self._draft.changed()
        records = [self._records[path] for path in paths if path in self._records]
        title = _in_message(records[0].title) if records else paths[0]
        subject = subject or f'{verb} "{shorten(title, 72)}"'
        facts = [
            *(("Id", record.id) for record in records),
            *(("Status", status) for status in dict.fromkeys(self._statuses)),
            ("Session", step.session),
            ("Agent", step.agent),
            ("By", step.by),
            ("At", step.at),
            ("Reason", step.reason and step.reason[:500]),
        ]
        trailers = [f"Oak-{key}: {_in_message(value)}" for key, value in facts if value]
        ids = {path: record.id for path, record in self._records.items()}
        return self._draft.submit(self.at, subject, trailers, ids)

    def _mention_propose(self) -> None:
        marker = os.path.join(self.repo.private, "propose-mentioned")
        default = None if os.path.exists(marker) else self.repo.default_branch()
        if default and default.partition("/")[2] == self.situation.branch:
            self.store.note(f"If {default} is protected, `oak propose` puts this on a branch for review.")
            open(marker, "w").close()


def _in_message(text: str) -> str:
    """A hand-written title may hold a secret, and no text may start a trailer of its own."""
    return one_line(redaction.mask(text)[0])
