"""Importing sessions from the transcripts that agents keep."""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oakgit.errors import OakError
from oakgit.journal import Event, events, plans, presence, retention, transcripts
from oakgit.journal.cleaning import TOKEN_FIELDS, clean
from oakgit.journal.secret_contents import SecretContents
from oakgit.parsing import listed
from oakgit.prose import counted
from oakgit.sessions.database.opening import opened
from oakgit.store.store import Store

_HOOK_DELAY_SECONDS = 5


@dataclass(frozen=True)
class ImportedSession:
    id: str
    agent: str
    path: str
    new_events: int
    prompts: int
    tool_calls: int
    input_tokens: int
    """All input, cached or not."""
    output_tokens: int


@dataclass(frozen=True)
class TranscriptImport:
    sessions: tuple[ImportedSession, ...]
    skipped: tuple[str, ...]
    """Files that hold no conversation in a known format."""
    dry_run: bool


@dataclass
class _Transcript:
    file: Path
    id: str
    agent: str
    cwd: str | None
    parent: str | None
    parent_reason: str | None
    damaged_lines: int
    events: list[dict[str, Any]]

    @property
    def subagent_of(self) -> str | None:
        return self.parent if self.parent_reason == "subagent" else None


def import_transcripts(store: Store, paths: Sequence[str] = (), *, dry_run: bool = False) -> TranscriptImport:
    """Read Claude Code, Codex and Gemini transcripts: files, folders, or by default this repository's.

    A second run adds only what is new. A session that hooks recorded gains just its token counts.
    """
    paths, worktrees = listed(paths), sorted(store.repo.worktrees(), key=len, reverse=True)
    candidates = [file for path in paths for file in _files(path)] if paths else list(_discover(worktrees))
    imported, skipped, deleted, erased = [], [], 0, retention.erased(store.repo)
    secrets = SecretContents(store.repo)
    for file in store.progress(candidates, "Reading transcripts", len(candidates)):
        if not (transcript := _read(store, file)):
            skipped.append(str(file))
            continue
        # A sub-agent's calls were part of its parent's session.
        erased_at = max(erased.get(str(id), -1) for id in (transcript.id, transcript.subagent_of))
        transcript.events = [event for event in transcript.events if event["at"] > erased_at]
        root = _worktree_of(transcript.cwd, worktrees) if transcript.cwd else store.repo.root
        if not transcript.events:
            deleted += 1
        elif root or paths:
            if transcript.damaged_lines:
                store.note(f"{file}: passed over lines that aren't JSON ({transcript.damaged_lines:,}).")
            imported.append(_add(store, transcript, root or str(transcript.cwd), secrets, dry_run))
    if deleted:
        store.note(f"Left out {counted(deleted, 'transcript')} of sessions that were deleted here.")
    elif paths and not imported:
        raise OakError(
            f"Found no conversation that oak can read in {', '.join(paths)}. It reads the transcripts of "
            "Claude Code, Codex and Gemini CLI; if this is one, its format is newer than this oak."
        )
    with opened(store, records=False):
        return TranscriptImport(tuple(imported), tuple(skipped), dry_run)


def _read(store: Store, file: Path) -> _Transcript | None:
    """None if the file holds no conversation in a known format."""
    about: dict[str, Any] = {}
    try:
        found = transcripts.read(str(file), about)
    except OSError as error:
        raise OakError(f"{file} can't be read: {error.strerror}.") from None
    if not found:
        return None
    # Token counts and calls alone mean that the agent has changed how it writes messages.
    has_messages = any(event["kind"] in ("prompt", "reply") for event in found)
    parent, reason = about.get("parent"), about.get("reason")
    if not (has_messages or reason == "subagent") or not _is_line(about.get("id"), events.LONGEST_ID):
        store.note(f"{file} was not imported: its messages are in a format that oak doesn't know.")
        return None
    cwd = about["cwd"] if _is_line(about.get("cwd"), 4096) else None
    return _Transcript(file, about["id"], about["agent"], cwd, parent, reason, about.get("damaged", 0), found)


def _is_line(value: object, most: int) -> bool:
    return isinstance(value, str) and value.isprintable() and 0 < len(value) <= most


def _files(path: str) -> list[Path]:
    place = Path(path).expanduser()
    if not place.exists():
        raise OakError(f"{path} doesn't exist. Give a transcript, a folder of them, or nothing at all.")
    if not place.is_dir():
        return [place]
    return sorted(
        file for file in place.rglob("*") if file.suffix.lower() in (".json", ".jsonl") and file.is_file()
    )


def _discover(worktrees: list[str]) -> Iterator[Path]:
    """The transcripts in this user's home that may belong to one of the worktrees."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    prefixes = tuple(re.sub("[^A-Za-z0-9]", "-", root)[:200] for root in worktrees)
    for project in sorted(claude.glob("projects/*")):
        if project.name.startswith(prefixes):
            yield from sorted(project.rglob("*.jsonl"))
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    spellings = [json.dumps(root, ensure_ascii=False)[:-1].encode("utf-8", "replace") for root in worktrees]
    for rollout in sorted(codex.glob("*sessions/**/rollout-*.jsonl")):
        with rollout.open("rb") as file:
            opening = file.readline()
        if any(spelling in opening for spelling in spellings):
            yield rollout
    hashes = {hashlib.sha256(os.fsencode(root)).hexdigest() for root in worktrees}
    for project in sorted(Path.home().glob(".gemini/tmp/*")):
        named = project / ".project_root"
        if project.name in hashes or (
            named.is_file() and _worktree_of(os.fsdecode(named.read_bytes()), worktrees)
        ):
            yield from sorted(project.glob("chats/**/*.json*"))


def _worktree_of(folder: str, worktrees: list[str]) -> str | None:
    place = Path(os.path.realpath(folder.strip()))
    return next((root for root in worktrees if os.path.isabs(folder) and place.is_relative_to(root)), None)


def _entries(transcript: _Transcript, root: str, secrets: SecretContents) -> list[Event]:
    """A transcript as journal entries: a start, its events with their plans and, if it is over, an end."""
    times = [event["at"] for event in transcript.events]
    start = {"kind": "start", "at": min(times), "transcript": str(transcript.file.absolute())}
    whole = [start | {"parent": transcript.parent, "reason": transcript.parent_reason}]
    for event in transcript.events:
        event["cwd"] = transcript.cwd
        whole += filter(None, [event, plans.find(event, root, live=False)])
    if time.time() - max(times) > presence.STALE_SECONDS or transcript.parent_reason == "subagent":
        whole.append({"kind": "end", "at": max(times)})
    return [clean(event, root, secrets) for event in whole]


def _add(
    store: Store, transcript: _Transcript, root: str, secrets: SecretContents, dry_run: bool
) -> ImportedSession:
    session, parent = transcript.id, transcript.subagent_of
    entries = _entries(transcript, root, secrets)
    # Only hooks give an entry a `digest`. They record a sub-agent's calls in its parent's session.
    if parent and any("digest" in entry for entry in events.read(store.repo, parent)):
        session = parent
    recorded = events.read(store.repo, session)
    hooks_began = min((entry["at"] for entry in recorded if "digest" in entry), default=float("inf"))
    before_hooks = hooks_began - _HOOK_DELAY_SECONDS if session == transcript.id else 0
    known = {_duplicate_key(entry) for entry in recorded}
    wanted = [entry for entry in entries if entry["kind"] == "usage" or entry["at"] < before_hooks]
    new = [entry for entry in wanted if _duplicate_key(entry) not in known]
    if new and not dry_run:
        with presence.Lock(store.repo):
            events.append(store.repo, session, transcript.agent, root, new)
    usage = [entry for entry in entries if entry["kind"] == "usage"]
    return ImportedSession(
        id=session,
        agent=transcript.agent,
        path=str(transcript.file),
        new_events=len(new),
        prompts=sum(entry["kind"] == "prompt" for entry in entries),
        tool_calls=sum(entry["kind"] == "tool" for entry in entries),
        input_tokens=sum(
            entry.get("input", 0) + entry.get("cache_read", 0) + entry.get("cache_write", 0)
            for entry in usage
        ),
        output_tokens=sum(entry.get("output", 0) for entry in usage),
    )


def _duplicate_key(entry: Event) -> str:
    if entry["kind"] == "usage":
        return json.dumps([entry.get(name) for name in ("key", *TOKEN_FIELDS)])
    return json.dumps([entry["kind"], entry.get("key") or entry["at"], entry.get("text"), entry.get("title")])
