"""Making a tracked record of something private, a session's summary or a plan, or of a memory elsewhere."""

import os
import re
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain

from oakgit.elsewhere.scope import of_ids
from oakgit.errors import OakError
from oakgit.files import personal_folder
from oakgit.git import history
from oakgit.git.diffs import merge_lines
from oakgit.git.repo import Repo
from oakgit.journal.identity import identify
from oakgit.journal.writes import digest
from oakgit.memories import transitions
from oakgit.memories.remember import Saved
from oakgit.prose import shorten
from oakgit.records.model import LINKS, Record, new_id
from oakgit.records.read import tidy
from oakgit.sessions.actions import summarize_session
from oakgit.sessions.listing import session_row
from oakgit.store.record_history import record_changes
from oakgit.store.store import Store
from oakgit.writes.writing import writing

_SOURCE_DIGEST = "source_digest"
"""Of the text that was last shared. It tells a change in the source from an edit to the record."""
_MOST_VERSIONS = "--max-count=200"


@dataclass(frozen=True)
class Shared:
    id: str
    path: str
    title: str
    commit: str | None
    """None while it waits, and if the record already said this."""
    waiting: str | None


def share_session(store: Store, id: str, *, summary: str | None = None) -> Shared:
    """Commit a session's title and summary as a `session_summary` memory. Sharing again updates it.

    A `summary` becomes the session's own, so that the automatic one never takes its place.
    """
    row = session_row(store, id)
    if summary and tidy(summary).strip() != (row["summary"] or "").strip():
        summarize_session(store, row["id"], tidy(summary))
        row = session_row(store, row["id"])
    if not row["summary"]:
        raise OakError(f"Session {row['id']} has no summary yet. Give one with --summary.")
    # The automatic title quotes the first prompt, which someone who writes their own summary hasn't shared.
    is_quote = row["summary_by"] == "user" and not row["title_by"]
    title = row["title"] if row["title"] and not is_quote else shorten(row["summary"], 80)
    id = new_id("memory", f"session {row['id']}")
    record = Record(id, "", title, row["summary"], type="session_summary")
    for old in store.catalog().find(id):
        # Oak 0.1 kept no sign of whether the wording was the user's.
        if _SOURCE_DIGEST not in old.extra and not summary and row["summary_by"] != "user":
            return Shared(id, old.path, old.title, None, None)
    return publish(
        store, replace(record, created=row["started_at"], session=row["id"]), root=row["project_root"]
    )


def publish(
    store: Store,
    record: Record,
    *,
    verb: str = "share",
    root: str | None = None,
    title: str | None = None,
    session: str | None = None,
    earlier: Iterable[Record] = (),
) -> Shared:
    """Create the record or, if its id is there already, give that one what has changed in its source.

    `title` is the user's own. `earlier` are former versions of the source, for a three-way merge.
    The commit is credited to whoever shares (`session`), and the record to the session that it came from.
    """
    with writing(store, session=session) as writer:

        def shareable(version: Record) -> Record:
            texts = [
                writer.mask(_portable(text, root or store.repo.root))
                for text in (version.title, version.body)
            ]
            return replace(version, title=texts[0], body=tidy(texts[1]))

        new = shareable(record)
        digests = {_SOURCE_DIGEST: f"{_digest(new.title)}-{_digest(new.body)}"}
        existing = next((found for found in writer.catalog.find(record.id) if found.id == record.id), None)
        if existing:
            changes = _changes(store, writer.stated(existing), new, map(shareable, earlier))
            writer.edit(
                existing, **changes | (digests if changes else {}) | ({"title": title} if title else {})
            )
            shared, verb = writer.staged(existing), "update"
        else:
            new = replace(new, path="", author=None, title=title or new.title, extra=new.extra | digests)
            source = identify(store.repo, record.session) if record.session else writer.origin
            shared = writer.create(replace(writer.own(new), session=source.session, agent=source.agent))
        outcome = writer.commit(verb)
    return Shared(record.id, shared.path, shared.title, outcome.commit, outcome.waiting)


def _digest(text: str) -> str:
    return "v" + (digest(text.strip()) or "")[:8]


def _changes(store: Store, shared: Record, new: Record, sources: Iterable[Record]) -> dict[str, str]:
    """The title and body, where the source has changed them, with everyone's edits to the record kept."""
    title_was, body_was = _last_shared(store.repo, shared)
    changes = {}
    if _digest(new.title) != title_was:
        changes["title"] = new.title if _digest(shared.title) == title_was else shared.title
    if _digest(new.body) != body_was:
        known = chain(
            [shared], sources, (version for _, version in committed_versions(store.repo, shared.path))
        )
        base = next((version.body for version in known if _digest(version.body) == body_was), "")
        body, clean = merge_lines(store.repo, f"{base}\n", f"{shared.body}\n", f"{new.body}\n")
        if not clean:
            raise OakError(
                f"Nothing was changed: {shared.path} has been edited where the new text differs too. "
                f"Bring the changes over with `oak edit {shared.id}`."
            )
        changes["body"] = tidy(body)
    return changes


def _last_shared(repo: Repo, shared: Record) -> tuple[str, str]:
    """The digests of the source's title and body when the record last took them."""
    if stated := shared.extra.get(_SOURCE_DIGEST):
        return str(stated).partition("-")[::2]
    # Oak 0.1 wrote no digest, and replaced the whole text each time.
    versions = list(committed_versions(repo, shared.path))
    replaced = [version for commit, version in versions if "update" in commit.actions]
    last = replaced[0] if replaced else versions[-1][1] if versions else None
    return (_digest(last.title), _digest(last.body)) if last else ("", "")


def committed_versions(repo: Repo, path: str) -> Iterator[tuple[history.Commit, Record]]:
    """A markdown file as each commit of this branch left it, newest first."""
    changes = record_changes(repo, ["HEAD"], _MOST_VERSIONS, paths=[path])
    return ((change.commit, change.after) for change in changes if change.after)


def _portable(text: str, root: str) -> str:
    """Text without this machine's folders, which mean nothing to a teammate and name their owner."""
    for folder, short in ((root, ""), (os.path.expanduser("~"), "~/")):
        if len(folder) > 1:
            text = re.sub(rf"(?<![\w./~-]){re.escape(folder)}[/\\]", short, text)
    return text


def adopt(store: Store, id: str, *, session: str | None = None) -> Saved:
    """Move a personal memory into the team's store, or copy one from another branch or repository."""
    holder = of_ids(store, id, writable=False)
    catalog = holder.catalog()
    record = catalog.get(id)
    if holder is store or record.kind != "memory":
        raise OakError(f"{record.id} is not a memory from elsewhere, so there is nothing to bring here.")
    text = (catalog.source.read(record.path) or b"").decode()
    with writing(store, session=session) as writer:
        if writer.text(record.path) is not None:
            raise OakError(f"{record.path} exists here already.")
        # A branch's file keeps its bytes, so that the branch still merges cleanly.
        writer.put(record.path, writer.mask_file(record.path, text), record=record)
        if catalog.source.repo.common_dir != store.repo.common_dir:  # what it links to stays behind
            writer.edit(record, **{link: () for link in LINKS if getattr(record, link)})
        saved = Saved.of(record, writer.commit("remember"))
    if holder.repo.root == personal_folder():
        # The usual note, that only personal memory has changed, would be untrue here.
        quiet = copy(holder)
        quiet.note = lambda text: None
        transitions.delete(quiet, record.id, reason=f"Moved to {store.repo.root}")
        store.note("It has left your personal memory, and reaches the team when you push.")
    return saved
