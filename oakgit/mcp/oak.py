"""The tools that have OAK's names and parameters."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal, TypedDict, Unpack

from pydantic import Field

from oakgit import api
from oakgit.api import Changed, Filter, Outcome, Saved, Store
from oakgit.errors import UsageError
from oakgit.mcp.tools import Reply, Strings, structured, tool
from oakgit.parsing import local_day
from oakgit.prose import after_title, shorten

MemoryType = Annotated[str, Field(description="gotcha, bug_fix, decision, discovery or trade_off")]
Anchors = Annotated[Strings | None, Field(description="path, glob, path#symbol or path:10-24")]
_PREVIEW = 300
_NEAREST = 5


class Fields(TypedDict):
    """What both remembering and correcting take, under the operations' own names."""

    title: str | None
    files: Anchors
    tags: Strings | None
    importance: Annotated[int, Field(ge=1, le=10)] | None


@tool("reads", core=True)
def oak_search(
    store: Store,
    query: str,
    search_type: Literal["knowledge", "all", "code", "memory", "plans", "sessions"] = "knowledge",
    limit: Annotated[int, Field(ge=1, le=50)] = 10,
    include_resolved: bool = False,
) -> Reply:
    """Search the team's memories, decisions, plans and sessions, or the code, by meaning and keyword."""
    where = Filter.of(include_resolved=include_resolved)
    # A weak hit's title is enough to tell whether it is worth fetching.
    found = api.search(store, query, scope=search_type, where=where, limit=limit, brief=True)
    if found.results and all(hit.relevance == "low" for hit in found.results):
        found = replace(found, results=found.results[:_NEAREST])
        store.note("Nothing matches well; these are only the nearest.")
    lines = []
    for hit in found.results:
        marks = (
            hit.type,
            hit.status.removeprefix("active"),
            hit.drift and f"code {hit.drift}",
            hit.relevance,
            hit.origin and f"from {hit.origin}",
            hit.caveat,
            hit.pair,
        )
        lines.append(f"{hit.id} [{', '.join(filter(None, marks))}] {hit.title}")
        lines += [f"  {rest}"] if (rest := after_title(hit.title, hit.snippet)) else []
    return Reply(found, lines or ["Nothing found."], brief={"results": list(map(_brief_hit, found.results))})


def _brief_hit(hit: api.Hit) -> dict[str, str]:
    """What an agent needs in order to use a hit, or to fetch it."""
    names = ("id", "title", "type", "relevance", "drift", "origin", "caveat", "pair")
    fields = {name: getattr(hit, name) for name in names}
    fields["status"] = hit.status.removeprefix("active")
    fields["snippet"] = hit.snippet != hit.title and hit.snippet
    return {name: value for name, value in fields.items() if value}


@tool("reads", core=True)
def oak_context(
    store: Store,
    task: str,
    current_files: Strings | None = None,
    files: Strings | None = None,
    max_tokens: int = 2000,
) -> Reply:
    """Call this before a task: gotchas and decisions for it and its files, and the code it affects."""
    found = api.context(store, task, files=[*(current_files or ()), *(files or ())], max_tokens=max_tokens)
    return Reply(found, [found.markdown], brief={})


@tool("adds", core=True)
def oak_remember(
    store: Store,
    observation: str,
    memory_type: MemoryType = "discovery",
    context: Annotated[str | None, Field(description="the file or situation it applies to")] = None,
    session_id: str | None = None,
    supersedes: Strings | None = None,
    repeats: Strings | None = None,
    personal: Annotated[bool, Field(description="for this user alone, in every project")] = False,
    **fields: Unpack[Fields],
) -> Reply:
    """Save one lasting fact for the team: what is true, and why. It goes into your next commit."""
    saved = api.remember(
        store,
        observation,
        type=memory_type,
        context=context,
        supersedes=supersedes,
        repeats=repeats,
        personal=personal,
        session=session_id,
        **fields,
    )
    return Reply(saved, saved_lines(saved))


@tool("changes", core=True)
def oak_resolve_memory(
    store: Store,
    id: str,
    status: Literal["resolved", "superseded"] = "resolved",
    reason: str | None = None,
    superseded_by: str | None = None,
    session_id: str | None = None,
) -> Reply:
    """Mark a memory as fixed or replaced. Not for one that is still true, or only partly dealt with."""
    changed = api.resolve(store, id, status=status, by=superseded_by, reason=reason, session=session_id)
    return Reply(changed, changed_lines("superseded" if superseded_by else status, changed))


@tool("reads", core=True)
def oak_fetch(store: Store, ids: Strings) -> Reply:
    """The full text of search results, by id."""
    found = api.fetch(store, ids)
    lines = []
    for item in found.results:
        title = "" if item.body.startswith(item.title.removesuffix("…")) else f"{item.title}\n"
        stale = f"may be out of date: {found.stale[item.id]}" if item.id in found.stale else None
        marks = filter(
            None, [f"{item.type}, {item.status}", api.caveat(item), found.pairs.get(item.id), stale]
        )
        lines.append(f"{item.id} [{'; '.join(marks)}] {title}{item.body}\n")
    return Reply(found, [*lines, *found.missing.values()])


@tool("changes", core=True)
def oak_update_memory(
    store: Store,
    id: str,
    observation: str | None = None,
    memory_type: MemoryType | None = None,
    context: str | None = None,
    reason: str | None = None,
    session_id: str | None = None,
    **fields: Unpack[Fields],
) -> Reply:
    """Correct a memory in place. What you give replaces that field; the rest stays."""
    saved = api.edit(
        store,
        id,
        text=observation,
        type=memory_type,
        context=context,
        reason=reason,
        session=session_id,
        **fields,
    )
    return Reply(saved, saved_lines(saved) if saved.changed else [f"{saved.id} already says that."])


@tool("reads")
def oak_memories(
    store: Store,
    memory_type: MemoryType | None = None,
    limit: Annotated[int, Field(ge=1, le=100)] = 20,
    status: Literal["active", "resolved", "superseded", "all"] = "active",
    include_resolved: bool = False,
    offset: int = 0,
) -> Reply:
    """List memories, newest first, with long texts cut short."""
    where = Filter.of(types=memory_type, status=status, include_resolved=include_resolved)
    page = api.memories(store, where, limit=limit, offset=offset)
    short = [replace(record, body=shorten(record.body, _PREVIEW)) for record in page.results]
    lines = [f"{record.id} [{record.type}, {record.status}] {record.title}" for record in short]
    return Reply(replace(page, results=tuple(short)), [*lines, f"{len(short)} of {page.total}."])


@tool("hides")
def oak_archive_memories(
    store: Store,
    ids: Strings | None = None,
    status_filter: Literal["resolved", "superseded", "both"] | None = None,
    older_than_days: Annotated[int, Field(ge=0, le=99_999)] | None = None,
    dry_run: bool = False,
    session_id: str | None = None,
) -> Reply:
    """Hide memories from search without deleting them: by ids, or by status_filter and age."""
    if bool(ids) == bool(status_filter):
        raise UsageError("Give either ids, or status_filter with older_than_days.")
    statuses = ("resolved", "superseded") if status_filter == "both" else status_filter
    where = Filter.of(status=statuses, before=f"{older_than_days}d" if older_than_days else None)
    changed = api.archive(store, ids or where, session=session_id, dry_run=dry_run)
    return Reply(changed, changed_lines("would be archived" if dry_run else "archived", changed))


@tool("reads")
def oak_sessions(
    store: Store, limit: Annotated[int, Field(ge=1, le=20)] = 10, include_summary: bool = True
) -> Reply:
    """List recent coding sessions on this machine."""
    page = api.list_sessions(store, limit=limit)
    sessions = [session if include_summary else replace(session, summary=None) for session in page.results]
    lines = [
        f"{session.id} [{session.agent}, {session.status}, {local_day(session.started_at)}]"
        + f" {session.title or ''}"
        + (f"\n  {shorten(session.summary, _PREVIEW)}" if session.summary else "")
        for session in sessions
    ]
    return Reply(replace(page, results=tuple(sessions)), lines or ["No sessions are recorded."])


@tool("reads")
def oak_activity(
    store: Store,
    session_id: str,
    tool_name: str | None = None,
    limit: Annotated[int, Field(ge=1, le=200)] = 50,
) -> Reply:
    """List a session's latest tool calls."""
    page = api.session_activity(store, session_id, tool_name=tool_name, limit=limit)
    calls = [replace(call, tool_input=None, output=None) for call in page.results]
    lines = [
        f"{call.tool_name} {call.subject}"
        + ("" if call.success else f" FAILED {shorten(call.error or '', _PREVIEW)}")
        for call in calls
    ]
    return Reply(replace(page, results=tuple(calls)), [*lines, f"{len(calls)} of {page.total}."])


@tool("reads")
def oak_stats(store: Store) -> Reply:
    """Count the memories, plans, sessions and indexed code."""
    counts = api.stats(store)
    return Reply(counts, [json.dumps(structured(counts), separators=(",", ":"))])


def saved_lines(saved: Saved) -> Iterator[str]:
    yield f"Saved {saved.id}{_where(saved)}."
    certain = [other for other in saved.linked if other not in saved.similar]
    yield from (f"It {other.relation} {other.id} {other.title}" for other in certain)
    yield from (f"Similar: {other.id} {other.text}" for other in saved.similar)
    yield from (f"Similar, {other.reason}: {other.id} {other.text}" for other in saved.elsewhere)
    if saved.similar:
        yield f"Call oak_answer with id={saved.id}: `replaces` or `repeats` with `other`, else `neither`."


def changed_lines(done: str, changed: Changed) -> Iterator[str]:
    if ids := [record.id for record in changed.results if record.changed]:
        yield f"{', '.join(ids)} {done}{_where(changed)}."
    else:
        yield f"Already {done}." if changed.results else "No memory matches."


def _where(outcome: Outcome) -> str:
    branch = f" on {outcome.branch}" if outcome.branch else ""
    return branch + (f" (commit {outcome.commit[:7]})" if outcome.commit else "")
