"""The private journal: sessions' events, which sessions are running, and the writes that oak has made."""

from collections.abc import Mapping

# Hooks import most of this package and `typing` is slow to load, so only a type checker reads these.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Required, TypedDict

    Json = Any

    class Event(TypedDict, total=False):
        """One line of a session's journal, as `cleaning.clean` makes it. Each kind has some of the fields:

        session         id, agent, root, copy; the first line
        start           source (startup, resume, clear, compact, fork, subagent), parent, reason, transcript
        prompt          text
        tool_start      tool, input; not journalled, but it times the call and tells who is calling oak
        tool            tool, input, output, error, ms, effect (read, edit, create), files
        reply           text; ends the turn
        subagent_start  name, text
        subagent_stop   name, text
        compact         text
        thought         text
        note            name (such as explore, deviation or done), text, input
        plan            text, title, path; replaces the session's earlier plan from that path
        usage           model, input, output, cache_read, cache_write; replaces an earlier one with that key
        end             text (the reason)
        amend           title, summary, by (user or model); or parent, reason; or related, unrelated;
                        or number, classification; or a plan's path, with its text or status
        """

        kind: Required[str]
        at: Required[float]
        """Unix seconds."""
        key: str
        """The agent's own id for the prompt or call."""
        digest: str
        """Recognises a second delivery. Only a hook's events have one."""
        subagent: str
        """The sub-agent that acted."""
        copy: str
        """Random, so that readers notice when a journal was deleted and written again."""
        id: str
        agent: str
        root: str
        source: str
        parent: str
        reason: str
        transcript: str
        text: str
        name: str
        tool: str
        input: Json
        output: Json
        error: str
        ms: int
        effect: str
        files: list[str]
        title: str
        path: str
        model: str
        cache_read: int
        cache_write: int
        summary: str
        by: str
        related: str
        unrelated: str
        number: int
        classification: str
        status: str

else:
    Json, Event = object, dict

JsonObject = dict[str, Json]
RawEvent = Mapping[str, Json]
"""An event that hasn't been cleaned, whose fields may be of any type.

It may also have `cwd`, where its relative paths start, and `stamp`, the agent's own time in place of a `key`.
"""
