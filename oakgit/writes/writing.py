"""The one way that anything is written: locked, masked, journalled, then committed or left waiting."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from oakgit import redaction
from oakgit.errors import FileError, OakError
from oakgit.files import personal_folder
from oakgit.git import commits
from oakgit.journal.writes import WaitsFor, Write
from oakgit.parsing import stamp
from oakgit.prose import shorten
from oakgit.records import edit, layout, masking, read
from oakgit.records.model import Record, Transition, new_path
from oakgit.records.secret_names import has_secret_name
from oakgit.records.titles import one_line
from oakgit.store.caller import Caller
from oakgit.store.store import Store
from oakgit.writes import committing, messages, waiting
from oakgit.writes.committing import Scope
from oakgit.writes.drafts import Draft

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
        self.origin = store.caller.origin(self.repo, session)
        self.moment = time.time()
        self.at = stamp(self.moment)
        self._draft = Draft(store, unattended=unattended)
        self._records: dict[str, Record] = {}
        self._statuses: list[str] = []
        self._is_transition = False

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

    def mask_body(self, title: str, body: str) -> str:
        """As `mask`, for a text that may be the secret that its title names."""
        body, kinds = redaction.mask(body, title)
        self.masked += kinds
        return body

    def mask_file(self, path: str, text: str) -> str:
        """As `mask`, for the whole text of a file."""
        text, kinds = masking.masked_file(path, text)
        self.masked += kinds
        return text

    def transition(self, reason: str | None = None, commit: str | None = None) -> Transition:
        """The provenance of this write."""
        reason = self.mask(read.tidy(reason or "")) or None
        return Transition(self.at, self.by, self.origin.session, self.origin.agent, reason, commit)

    def text(self, path: str) -> str | None:
        """A file as it will be, with this write and whatever is queued for this branch."""
        return self._draft.text(path)

    def current(self, record: Record) -> Record:
        """A record from the catalog, with what is queued for it."""
        return masking.masked(self.stated(record)) if record.path in self._draft.queued else record

    def named(self, ids: Iterable[str]) -> list[Record]:
        """The current records with these ids or starts of ids, each once."""
        return list({record.id: self.current(record) for record in map(self.catalog.get, ids)}.values())

    def staged(self, record: Record) -> Record:
        """A record as this write leaves it."""
        return self._records.get(record.path, record)

    def stated(self, record: Record) -> Record:
        """A record as its file will have it, without what the catalog derives."""
        return read.parse(record.path, self._existing(record).encode())

    def own(self, record: Record) -> Record:
        """A new record with this write's session and agent, and by default its author, time and path."""
        created = record.created or self.at
        return replace(
            record,
            path=record.path or new_path(record.kind, record.title, record.id, created),
            created=created,
            author=record.author or self.by,
            session=self.origin.session,
            agent=self.origin.agent,
        )

    def create(self, record: Record) -> Record:
        """Add a record, and return it as it will be read."""
        record = replace(record, **{name: self.mask(getattr(record, name)) for name in _FREE_TEXT})
        record = replace(record, title=one_line(record.title), resolved=self.mask(record.resolved))
        record = replace(record, body=self.mask_body(record.title, record.body))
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
        if "body" in values:
            values["body"] = self.mask_body(values.get("title", record.title), values["body"])
        if redaction.MASK in repr(values):
            values = masking.restored(values, self.stated(record))
        changed = edit.change(record.path, text, values)
        if changed == text:
            return False
        if values.get("status", record.status) == record.status:  # `status` stands next to `id` already
            changed = layout.with_first_divider(record.path, changed)
        # An id that came from the path is written down, so that it survives a rename from now on.
        staged = self._stage(record, edit.change(record.path, changed, {"id": record.id}))
        if "status" in values or "archived" in values:
            self._statuses.append("archived" if values.get("archived") else staged.status)
            self._is_transition = True
        return True

    def delete(self, record: Record) -> None:
        self._existing(record)
        self.put(record.path, None, record=record)
        self._statuses.append("deleted")
        self._is_transition = True

    def put(self, path: str, text: str | None, *, record: Record | None = None) -> None:
        """Replace or delete a whole file. The caller has masked it, and names its `record` if any."""
        if text is not None and has_secret_name(path):
            raise OakError(f"The name of {redaction.mask(path)[0]} holds a secret. Rename the file first.")
        self._draft.put(path, text, record.id if record else None)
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

    def commit(
        self, verb: str, *, reason: str | None = None, subject: str | None = None, in_hook: bool = False
    ) -> Outcome:
        """Write what was gathered, as one commit if that is safe now and isn't left for the agent's own.

        The subject is `subject`, or else `verb` and the title of the first record. A hook never commits.
        """
        if not self._draft.changed():
            return Outcome(branch=self._draft.branch)
        is_deferred = (
            self.store.caller is Caller.AGENT
            and not self._is_transition
            and self.store.settings.commit_mode == "auto"
        )
        waits_for = WaitsFor.NEXT_COMMIT if is_deferred or in_hook else WaitsFor.NOTHING
        return self._save(*self._describe(verb, self.transition(reason), subject), waits_for)

    def repeat(self, write: Write) -> Outcome:
        """Make a lost write again, with the provenance that it had, unless the files hold it."""
        for change in write.changes:
            self._draft.put(change.path, waiting.replay(change, self.text(change.path)), change.id)
        return self._save(write.subject, write.trailers) if self._draft.changed() else Outcome()

    def commit_waiting(self) -> committing.Results:
        """Commit all that may be committed when a person asks."""
        with commits.exclusive(self.repo) as now:
            results = self._advance(now, Scope.ALL)
        self._refresh(results)
        return results

    def _save(self, subject: str, trailers: list[str], waits_for: WaitsFor = WaitsFor.NOTHING) -> Outcome:
        draft = self._draft
        if draft.unattended:
            draft.submit(commits.situation(self.repo), subject, trailers)
            return Outcome(None, committing.REASONS[WaitsFor.PERSON], True, draft.branch)
        with commits.exclusive(self.repo) as now:
            write = draft.submit(now, subject, trailers, waits_for)
            results = self._advance(now, Scope.NONE if waits_for is WaitsFor.NEXT_COMMIT else Scope.DUE)
            commit, reason = results.commits.get(write.id), results.reasons.get(write.id)
            queued = any(each.queued for each in results.writes if each.id == write.id)
            # A rebase that found the files clean a moment ago is about to replay commits over them.
            if reason and not now.obstacle and not write.queued and commits.situation(self.repo).replaying:
                queued = draft.requeue(write).queued
        self._refresh(results)
        masked = tuple(dict.fromkeys(self.masked))
        if masked:
            self.store.note(f"Masked what looked like a secret: {', '.join(masked)}.")
        if self.repo.root == personal_folder():
            later = f" Not committed: {reason}. Run `oak commit` there." if reason else ""
            self.store.note(f"This changed only your personal memory, in {self.repo.root}.{later}")
        elif reason and waits_for is WaitsFor.NEXT_COMMIT and not queued:
            self.store.note(f"It is in the working tree, uncommitted: {committing.REASONS[write.waits_for]}.")
        elif reason:
            what = "Queued, so the files don't show it yet" if queued else "Saved, but not committed"
            self.store.note(f"{what}: {reason}. `oak commit` commits it later.")
        elif commit and self.store.caller is Caller.AGENT:
            self.store.note(messages.head_moved(list(results.commits.values())[-1]))
        elif commit:
            self._mention_propose(write.branch)
        return Outcome(commit, reason, queued, write.branch, masked)

    def _advance(self, now: commits.Situation, scope: Scope) -> committing.Results:
        if not now.obstacle and now.branch == self._draft.branch and scope is not Scope.NONE:
            self._record_fixes(now)
        return committing.apply_and_commit(self.store, now, scope)

    def _refresh(self, results: committing.Results) -> None:
        from oakgit.sessions.database.opening import after_write

        # The write is made, so a full disk mustn't hide its id. The next command updates what is derived.
        with suppress(OakError, OSError, sqlite3.Error):
            self.catalog.refresh(only=results.paths)
            after_write(self.store)

    def _record_fixes(self, now: commits.Situation) -> None:
        """Put what fix commits have resolved or reopened into the records' files."""
        ours = set(self._draft.changed())
        for record in self.catalog.fixed():
            fix = record.resolved or record.reopened
            if fix and record.path not in ours:
                writer = Writer(self.store)
                if writer.edit(
                    record, status=record.status, resolved=record.resolved, reopened=record.reopened
                ):
                    message = writer._describe("resolve" if record.resolved else "reopen", fix)
                    writer._draft.submit(now, *message, derived=True)

    def _describe(self, verb: str, step: Transition, subject: str | None = None) -> tuple[str, list[str]]:
        """The subject and trailers of this write's commit."""
        paths = self._draft.changed()
        records = [self._records[path] for path in paths if path in self._records]
        title = messages.masked_line(records[0].title) if records else paths[0]
        facts = [
            ("Action", verb),
            *(("Id", record.id) for record in records),
            *(("Status", status) for status in dict.fromkeys(self._statuses)),
            ("Session", step.session),
            ("Agent", step.agent),
            ("By", step.by),
            ("At", step.at),
            ("Reason", step.reason and step.reason[:500]),
        ]
        return subject or f'{verb} "{shorten(title, 72)}"', messages.trailers(facts)

    def _mention_propose(self, branch: str | None) -> None:
        marker = os.path.join(self.repo.private, "propose-mentioned")
        default = None if os.path.exists(marker) else self.repo.default_branch()
        if default and default.partition("/")[2] == branch:
            self.store.note(f"If {default} is protected, `oak propose` puts this on a branch for review.")
            with suppress(OSError):
                open(marker, "w").close()
