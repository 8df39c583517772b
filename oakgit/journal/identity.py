"""Which session a write comes from. Where that is in doubt the answer is none, never a guess."""

import os
import re
import sys
from dataclasses import dataclass

from oakgit.errors import UsageError
from oakgit.git.repo import Repo
from oakgit.journal import events, presence
from oakgit.journal.labels import origin_type
from oakgit.journal.presence import Presence

_VARIABLES = {
    "CLAUDE_CODE_SESSION_ID": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SESSION_ID": "codex",
    "GEMINI_SESSION_ID": "gemini",
}
_OAK_TOOL = r"(?<![a-z])oak"  # not keycloak's
_COMPARED_WORDS = 7
_READ_ONLY_SESSION_IMPORTANCE = 5


@dataclass(frozen=True)
class Origin:
    session: str | None = None
    agent: str | None = None
    worktree: str | None = None
    """Where the session's hooks last saw it, if that checkout still exists."""
    importance_cap: int | None = None
    """The highest importance that its memories get, while it has only planned or investigated."""


def identify(repo: Repo, session: str | None = None, *, served: bool = False) -> Origin:
    """The session passed in, else the one that hooks or the environment identify.

    `served` is a call to the MCP server, whose environment dates from its launch.
    """
    exported: dict[str, str] = {}  # the agent of each session that the environment names
    for variable, agent_name in _VARIABLES.items():
        if os.environ.get(variable) and agent_name not in exported.values():
            exported[os.environ[variable]] = agent_name
    session = (session or "").strip() or os.environ.get("OAK_SESSION")
    if not session:
        everyone = presence.recent(repo)
        session = _from_server(repo, everyone, exported) if served else _from_shell(everyone, exported)
    if not session:
        return Origin()
    if len(session) > events.LONGEST_ID or not session.isprintable():
        raise UsageError(f"A session id is one line of at most {events.LONGEST_ID} characters.")
    session = _full_id(repo, session)
    entries = events.read(repo, session)
    seen = presence.load(repo, session)
    root = seen and seen["root"]
    effects = [entry.get("effect") for entry in entries if entry["kind"] == "tool"]
    edits = effects.count("edit") + effects.count("create")
    origin = origin_type(effects.count("read"), edits, any(entry["kind"] == "plan" for entry in entries))
    return Origin(
        session=session,
        agent=(entries[0].get("agent") if entries else seen and seen["agent"]) or exported.get(session),
        worktree=root if root and os.path.exists(os.path.join(root, ".git")) else None,
        importance_cap=_READ_ONLY_SESSION_IMPORTANCE if origin in ("planning", "investigation") else None,
    )


def _full_id(repo: Repo, session: str) -> str:
    """Expand a UUID that `oak sessions` has shortened. Any other id is returned unchanged."""
    folder = events.folder(repo)
    is_short = re.fullmatch("[0-9a-f]{8}(-[0-9a-f]{4}){0,2}", session) and os.path.isdir(folder)
    if not is_short or os.path.exists(events.journal_path(repo, session)):
        return session
    ids = [name.removesuffix(".jsonl") for name in os.listdir(folder) if name.startswith(f"{session}-")]
    return ids[0] if len(ids) == 1 and "." not in ids[0] else session


def _from_shell(everyone: list[Presence], exported: dict[str, str]) -> str | None:
    if len(exported) == 1:
        return next(iter(exported))
    # The agent exports no id, or was started by another agent. Find the session whose hook saw this command
    # start. Words are compared, since the shell has removed the quotes.
    words = re.findall(r"\w+", " ".join(sys.argv[1:]))[:_COMPARED_WORDS]
    return _only(
        [
            seen["id"]
            for seen in everyone
            if presence.is_live(seen)
            for call in seen["calls"].values()
            if words and all(word in call["command"] for word in words)
        ]
    )


def _from_server(repo: Repo, everyone: list[Presence], exported: dict[str, str]) -> str | None:
    live = presence.not_replaced([seen for seen in everyone if presence.is_live(seen)], everyone)
    launched = _only(list(exported))
    if launched:
        live = [seen for seen in live if seen["agent"] == exported[launched]]
    # The server belongs to the session that launched it and, after /clear, to the one that continues it.
    own = [seen for seen in live if launched == seen["id"] or launched in seen.get("replaces", ())]
    calling = [
        seen for seen in live if any(re.search(_OAK_TOOL, call["tool"]) for call in seen["calls"].values())
    ]
    if len(own) == 1:
        in_doubt = any(other.get("cleared", 0) > own[0]["at"] for other in live)
        if not in_doubt:
            return own[0]["id"]
    if calling:
        return _only([seen["id"] for seen in calling])
    # A session that began before the launching one ended has a server of its own, so it isn't the caller.
    since = max((seen["at"] for seen in everyone if seen["id"] == launched and seen["ended"]), default=0)
    here = [seen for seen in live if seen["root"] == repo.root and seen["began"] >= since]
    if launched and not here and not os.path.exists(events.journal_path(repo, launched)):
        return launched  # no hooks run here, so the environment is all that there is to go on
    return _only([seen["id"] for seen in here])


def _only(candidates: list[str]) -> str | None:
    return candidates[0] if len(set(candidates)) == 1 else None
