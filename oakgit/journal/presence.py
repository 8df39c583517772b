"""Which sessions are running, and where: one small file each, which their hooks keep current."""

import json
import os
import sys
import time
import zlib
from functools import lru_cache

from oakgit.files import write_atomic
from oakgit.git.repo import Repo
from oakgit.journal import Event, JsonObject, journal, tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NotRequired, TypedDict

    class Call(TypedDict):
        at: float
        tool: str
        command: str
        """Empty unless it is a shell command that may run oak."""

    class Presence(TypedDict):
        """What hooks last saw of a session."""

        id: str
        agent: str
        root: str
        began: float
        at: float
        """The time of its latest event."""
        digest: str | None
        """That of its latest event."""
        ended: bool
        calls: dict[str, Call]
        """The tool calls that have started and not finished."""
        cleared: NotRequired[float]
        """When it began with /clear, if the session before it isn't known for certain."""
        replaces: NotRequired[list[str]]
        """The earlier sessions that it continues."""
        cursors: NotRequired[dict[str, JsonObject]]
        """By path, how far each of its transcripts has been read."""

else:
    Presence = dict

STALE_SECONDS = 3600
_CLEAR_SECONDS = 5
_KEPT_SECONDS = 24 * 3600
_LOCK_SECONDS = 0.5


class Lock:
    """The lock for writing to journals. After a short wait it goes ahead unlocked, so no hook hangs.

    filelock would take longer to import than a hook may run.
    """

    def __init__(self, repo: Repo, path: str | None = None) -> None:
        """With `path`, it locks that file instead of the journals."""
        path = path or os.path.join(repo.private, "sessions.lock")
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        self._file = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)

    def __enter__(self) -> None:
        deadline = time.monotonic() + _LOCK_SECONDS
        while time.monotonic() < deadline:
            try:
                return self._take()
            except OSError:
                time.sleep(0.002)
        return None

    def _take(self) -> None:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(self._file, journal.LOCKED_BYTE, os.SEEK_SET)
            msvcrt.locking(self._file, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def __exit__(self, *_: object) -> None:
        os.close(self._file)


@lru_cache(maxsize=16)
def file_name(session: str) -> str:
    """A safe file name for a session's id, unique even on a file system that ignores letter case."""
    name = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "_" for c in session[:80].lower())
    return name if name == session else f"{name}.{zlib.crc32(session.encode('utf-8', 'replace')):08x}"


def path(repo: Repo, session: str) -> str:
    return os.path.join(repo.private, "running", file_name(session) + ".json")


def load(repo: Repo, session: str) -> Presence | None:
    """What hooks last saw of a session, if they saw it in the last day."""
    return _read(path(repo, session))


def _read(file_path: str) -> Presence | None:
    try:
        with open(file_path, "rb") as file:
            seen: Presence = json.load(file)
    except (OSError, ValueError):
        return None
    return seen if isinstance(seen, dict) and "calls" in seen else None


def replaced_by(repo: Repo, session: str) -> list[str]:
    """The earlier sessions that one continues, oldest first."""
    seen = load(repo, session)
    return seen.get("replaces", []) if seen else []


def file_names(repo: Repo) -> list[str]:
    """The `file_name` of each session that hooks have seen lately."""
    names = (file.name for file in journal.listing(os.path.join(repo.private, "running")))
    return [name.removesuffix(".json") for name in names if name.endswith(".json")]


def recent(repo: Repo) -> list[Presence]:
    """The sessions that hooks saw in the last day, the latest first. Older ones are forgotten."""
    found = []
    for name in file_names(repo):
        if seen := _read(os.path.join(repo.private, "running", f"{name}.json")):
            if time.time() - seen["at"] < _KEPT_SECONDS:
                found.append(seen)
            else:
                forget(repo, seen["id"])
    return sorted(found, key=lambda seen: -seen["at"])


def forget(repo: Repo, session: str) -> None:
    from contextlib import suppress

    with suppress(FileNotFoundError):
        os.remove(path(repo, session))
    touch_folder(repo)


def touch_folder(repo: Repo) -> None:
    """Touch the journals' folder. Readers stat only that folder and the journals of running sessions."""
    folder = os.path.join(repo.private, "sessions")
    if os.path.isdir(folder):
        os.utime(folder, ns=(time.time_ns(),) * 2)


def is_live(seen: Presence) -> bool:
    return not seen["ended"] and time.time() - seen["at"] < STALE_SECONDS


def update(repo: Repo, session: str, agent: str, entry: Event, seen: Presence | None) -> None:
    """Save a session's presence as it is after the event `entry`."""
    kind, now = entry["kind"], time.time()
    continued = seen if kind not in ("start", "prompt") else None
    latest: Presence = {
        "id": session,
        "agent": agent,
        "root": repo.root,
        "began": seen["began"] if seen and kind != "start" else now,
        "at": now,
        "digest": entry.get("digest"),
        # A hook that was still running when the session ended doesn't bring it back.
        "ended": kind == "end" or bool(continued and continued["ended"]),
        "calls": continued["calls"] if continued and kind not in ("reply", "end") else {},
    }
    if kind == "tool":
        latest["calls"].pop(call_key(entry), None)
    elif kind == "tool_start":
        command = tools.command_of(entry.get("input")) if entry["tool"] == "Bash" else ""
        command = command if "oak" in command else ""
        latest["calls"][call_key(entry)] = {"at": entry["at"], "tool": entry["tool"], "command": command}
    elif kind == "start":
        why = entry.get("reason", entry.get("source"))
        if "parent" in entry and why in ("clear", "clear_active", "compact", "resume"):
            latest["replaces"] = [*replaced_by(repo, entry["parent"])[:50], entry["parent"]]
        if entry.get("source") == "clear" and entry.get("reason") != "clear":
            latest["cleared"] = now
    save(repo, seen | latest if seen else latest)


def save(repo: Repo, seen: Presence) -> None:
    write_atomic(path(repo, seen["id"]), json.dumps(seen).encode())


def call_key(entry: Event) -> str:
    """The key that matches a tool call's result to its start."""
    return entry.get("key", entry["tool"])


def add_predecessor(repo: Repo, session: str, agent: str, start: Event) -> None:
    """Set the `parent` and `reason` of a session that began with /clear, which no agent names."""
    others = [
        seen
        for seen in recent(repo)
        if seen["id"] != session and seen["agent"] == agent and seen["root"] == repo.root
    ]
    ended = [seen for seen in others if seen["ended"]]
    running = not_replaced([seen for seen in others if is_live(seen)], others)
    if ended and time.time() - ended[0]["at"] <= _CLEAR_SECONDS:
        start |= {"parent": ended[0]["id"], "reason": "clear"}
    elif len(running) == 1:
        start |= {"parent": running[0]["id"], "reason": "clear_active"}
    elif ended and not running:
        start |= {"parent": ended[0]["id"], "reason": "inferred"}


def not_replaced(sessions: list[Presence], everyone: list[Presence]) -> list[Presence]:
    """The `sessions` that no later session continues, after /clear, compaction or resuming."""
    return [
        seen
        for seen in sessions
        if not any(seen["id"] in other.get("replaces", ()) and other["at"] > seen["at"] for other in everyone)
    ]
