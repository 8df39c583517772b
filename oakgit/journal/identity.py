"""Which session a write comes from. Where that is in doubt the answer is none, never a guess."""

from __future__ import annotations

import os
import re
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

from oakgit.errors import UsageError
from oakgit.journal import events, presence
from oakgit.journal.labels import origin_type

if TYPE_CHECKING:
    from oakgit.git.repo import Repo
    from oakgit.journal.presence import Seen

_VARIABLES = {
    "CLAUDE_CODE_SESSION_ID": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SESSION_ID": "codex",
    "GEMINI_SESSION_ID": "gemini",
}
_OUR_TOOL = r"(?<![a-z])oak"  # not keycloak's
_COMPARED_WORDS = 7
_READ_ONLY_SESSION_IMPORTANCE = 5


@dataclass(frozen=True)
class Origin:
    session: str | None = None
    agent: str | None = None
    worktree: str | None = None
    """Where the session's hooks last saw it, if that checkout still exists."""
    importance_cap: int | None = None
    """Set while the session has only planned or investigated."""


def identify(repo: Repo, session: str | None = None, *, served: bool = False) -> Origin:
    """The session passed in, else the one that hooks or the environment identify.

    `served` is a call to the MCP server, whose environment dates from its launch.
    """
    named: dict[str, str] = {}
    for variable, agent_name in _VARIABLES.items():
        if os.environ.get(variable) and agent_name not in named.values():
            named[os.environ[variable]] = agent_name
    session = (session or "").strip() or os.environ.get("OAK_SESSION")
    if not session:
        everyone = presence.recent(repo)
        session = _from_server(repo, everyone, named) if served else _from_shell(everyone, named)
    if not session:
        return Origin()
    if len(session) > events.LONGEST_ID or not session.isprintable():
        raise UsageError(f"A session id is one line of at most {events.LONGEST_ID} characters.")
    session = _full_id(repo, session)
    entries = events.read(repo, session)
    seen = presence.load(repo, session)
    root = seen.get("root")
    effects = [entry.get("effect") for entry in entries if entry["kind"] == "tool"]
    edits = effects.count("edit") + effects.count("create")
    origin = origin_type(effects.count("read"), edits, any(entry["kind"] == "plan" for entry in entries))
    return Origin(
        session=session,
        agent=(entries[0] if entries else seen).get("agent") or named.get(session),
        worktree=root if root and os.path.exists(os.path.join(root, ".git")) else None,
        importance_cap=_READ_ONLY_SESSION_IMPORTANCE if origin in ("planning", "investigation") else None,
    )


def _full_id(repo: Repo, session: str) -> str:
    """The UUID that `oak sessions` cuts down to this; any other id as it is."""
    folder = events.folder(repo)
    is_short = re.fullmatch("[0-9a-f]{8}(-[0-9a-f]{4}){0,2}", session) and os.path.isdir(folder)
    if not is_short or os.path.exists(events.journal_path(repo, session)):
        return session
    ids = [name.removesuffix(".jsonl") for name in os.listdir(folder) if name.startswith(f"{session}-")]
    return ids[0] if len(ids) == 1 and "." not in ids[0] else session


def _from_shell(everyone: list[Seen], named: dict[str, str]) -> str | None:
    if len(named) == 1:
        return next(iter(named))
    # An agent that exports no id, or that was started by another: its hook saw this very command begin.
    # Words are compared, since the shell has taken the quotes off.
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


def _from_server(repo: Repo, everyone: list[Seen], named: dict[str, str]) -> str | None:
    live = presence.not_replaced([seen for seen in everyone if presence.is_live(seen)], everyone)
    launched = _only(list(named))
    if launched:
        live = [seen for seen in live if seen["agent"] == named[launched]]
    # The launch-time id holds until that session is cleared, and then passes to the one that replaced it.
    own = [seen for seen in live if launched == seen["id"] or launched in seen.get("replaces", ())]
    calling = [
        seen for seen in live if any(re.search(_OUR_TOOL, call["tool"]) for call in seen["calls"].values())
    ]
    if len(own) == 1:
        in_doubt = any(other.get("cleared", 0) > own[0]["at"] for other in live)
        if not in_doubt:
            return str(own[0]["id"])
    if calling:
        return _only([seen["id"] for seen in calling])
    # One that was running beside the session which launched this server has a server of its own.
    since = max((seen["at"] for seen in everyone if seen["id"] == launched and seen["ended"]), default=0)
    here = [seen for seen in live if seen["root"] == repo.root and seen["began"] >= since]
    if launched and not here and not os.path.exists(events.journal_path(repo, launched)):
        return launched  # no hooks run here, so the environment is all that there is to go on
    return _only([seen["id"] for seen in here])


def _only(candidates: list[str]) -> str | None:
    return candidates[0] if len(set(candidates)) == 1 else None
