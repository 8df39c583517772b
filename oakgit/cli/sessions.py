"""sessions and prune."""

from itertools import pairwise
from typing import Annotated

from typer import Argument, Option

from oakgit import api
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.options import DryRun, Limit, Offset, Text, Texts
from oakgit.cli.output import (
    emit,
    local_time,
    paint,
    paint_id,
    paint_status,
    safe,
    say,
    say_next_page,
    section,
)
from oakgit.cli.plans import report_shared
from oakgit.prose import counted, shorten

app = Commands()
sessions = app.group("sessions")

Id = Annotated[str, Argument(help="A session's id, or the start of it.")]
_NONE_YET = "No sessions yet. `oak agents install` records them; `oak sessions import` reads past ones."


@sessions.listing("oak sessions -n 5", "oak sessions show 5b1e")
def list_sessions(
    limit: Limit = 10,
    offset: Offset = 0,
    status: Annotated[Text, Option(help="Only active, completed or stale ones.")] = None,
    agent: Annotated[Text, Option(help="Only this agent's.")] = None,
) -> None:
    """List your agents' sessions, which stay private."""
    found = emit(api.list_sessions(open_store(), limit=limit, offset=offset, status=status, agent=agent))
    ids = [session.id for session in found.results]
    for session in found.results:
        _say_heading(session, _short(session.id, ids))
    if not found.total:
        say("No session matches." if status or agent else _NONE_YET)
    say_next_page(found.total, offset + len(found.results))


def _short(id: str, others: list[str]) -> str:
    """The start of a long id. Codex's ids start with the time, so eight characters may not tell two apart."""
    starts = (id[:length] for length in (8, 13, 18) if len(id) > 20)
    return next((start for start in starts if sum(other.startswith(start) for other in others) == 1), id)


def _say_heading(session: "api.Session", id: str | None = None) -> None:
    say(f"{paint_id(id or session.id)}  {paint(session.title or '(untitled)', bold=True)}")
    counts = f"{counted(session.prompt_count, 'prompt')}, {counted(session.tool_count, 'tool call')}"
    counts += f" ({session.error_count:,} failed)" if session.error_count else ""
    facts = (local_time(session.started_at), safe(session.agent), paint_status(session.status), counts)
    say(f"    {' · '.join(facts)} · {session.origin_type}")


@sessions.add("oak sessions show 5b1e")
def show(id: Id) -> None:
    """Show a session: its prompts, tool calls, lineage, memories and commits."""
    session = emit(api.show_session(open_store(), id))
    _say_heading(session)
    if session.summary:
        say(f"\n{safe(session.summary)}")
    for batch in session.batches:
        label = paint(f"{local_time(batch.started_at, '%H:%M:%S')} {batch.classification}", dim=True)
        say(f"\n{paint(shorten(batch.prompt or '(no prompt)', 300), bold=True)}  {label}")
        say(*(f"  {_call(call)}" for call in batch.activities))
        if batch.reply:
            say(f"  → {safe(shorten(batch.reply, 300))}")
    steps = pairwise([session, *session.ancestors])
    section("\nDescends from", (_link(up.id, up.title, down.parent_session_reason) for down, up in steps))
    section("\nLed to", (_link(one.id, one.title, one.parent_session_reason) for one in session.children))
    for name in ("related", "memories", "told", "plans"):
        section(f"\n{name.title()}", (_link(one.id, one.title, one.how) for one in getattr(session, name)))
    section("\nCommits", (_link(one.id[:7], one.title, one.how) for one in session.commits))
    tokens = (
        f"{safe(used.model)}: {used.input_tokens:,} in, {used.cache_read_tokens:,} from the cache,"
        f" {used.cache_write_tokens:,} to it, {used.output_tokens:,} out"
        for used in session.tokens
    )
    section("\nTokens", tokens)


def _link(id: str, title: str | None, how: str | None) -> str:
    return f"{paint_id(id)}  {safe(title or '')}  {paint(f'({how})', dim=True)}"


def _call(call: "api.Activity") -> str:
    took = "" if call.duration_ms is None else paint(f"  {call.duration_ms / 1000:.1f} s", dim=True)
    error = "" if call.success else paint(f"  failed: {shorten(call.error or '', 80)}", "red")
    when = local_time(call.timestamp, "%H:%M:%S")
    return f"{when}  {safe(call.tool_name):<6} {safe(call.subject)}{took}{error}"


@sessions.add("oak sessions activity 5b1e --tool Bash")
def activity(
    id: Id, tool: Annotated[Text, Option(help="Only this tool's calls.")] = None, limit: Limit = 50
) -> None:
    """List a session's latest tool calls."""
    found = emit(api.session_activity(open_store(), id, tool_name=tool, limit=limit))
    say(*map(_call, found.results))
    if not found.results:
        say("No tool calls.")


@sessions.add("oak sessions complete 5b1e")
def complete(id: Id) -> None:
    """Mark a session as completed."""
    _say_heading(emit(api.complete_session(open_store(), id)))


@sessions.add('oak sessions retitle 5b1e "Token refresh race"')
def retitle(id: Id, title: Annotated[str, Argument(help="The new title.")]) -> None:
    """Give a session a title of your own."""
    _say_heading(emit(api.retitle_session(open_store(), id, title)))


@sessions.add("oak sessions summarize 5b1e")
@sessions.add("oak sessions summarise 5b1e", name="summarise", hidden=True)
def summarize(id: Id, text: Annotated[Text, Argument(help="Your own summary.")] = None) -> None:
    """Make a session's summary again, or set it to TEXT."""
    session = emit(api.summarize_session(open_store(), id, text))
    say(safe(session.summary or "Nothing to summarize yet."))


@sessions.add("oak sessions link 5b1e 0d6c", "oak sessions link 5b1e 77aa --related")
def link(
    id: Id,
    other: Id,
    related: Annotated[bool, Option("--related", help="Tie them as equals instead.")] = False,
) -> None:
    """Make OTHER a session's parent."""
    session = emit(api.link_session(open_store(), id, other, related=related))
    say(f"Linked {paint_id(session.id)}.")


@sessions.add("oak sessions unlink 5b1e")
def unlink(id: Id, related: Annotated[Text, Argument(help="A session that it is tied to.")] = None) -> None:
    """Remove a session's parent, or its tie to a RELATED session."""
    session = emit(api.unlink_session(open_store(), id, related))
    say(f"Unlinked {paint_id(session.id)}.")


@sessions.add("oak sessions share 5b1e")
def share(id: Id, summary: Annotated[Text, Option(help="Share this text instead.")] = None) -> None:
    """Commit a session's title and summary as a memory."""
    report_shared(api.share_session(open_store(), id, summary=summary))


@sessions.add("oak sessions delete 5b1e")
def delete(ids: Annotated[list[str], Argument(help="Sessions' ids.")]) -> None:
    """Delete sessions and all their private data. Their memories stay."""
    _report_removed("Deleted", api.delete_sessions(open_store(), *ids))


@sessions.add("oak sessions import", "oak sessions import rollout.jsonl", name="import")
def import_(
    paths: Annotated[Texts, Argument(help="By default, this repository's.")] = None, dry_run: DryRun = False
) -> None:
    """Read Claude Code, Codex and Gemini transcripts, with their token counts."""
    done = emit(api.import_transcripts(open_store(), paths or (), dry_run=dry_run))
    changed = [session for session in done.sessions if session.new_events]
    for one in changed:
        work = f"{counted(one.prompts, 'prompt')}, {counted(one.tool_calls, 'tool call')}"
        tokens = f"{one.input_tokens:,} tokens in, {one.output_tokens:,} out"
        say(f"{paint_id(one.id)}  {one.agent}  {work}, {tokens}")
    for path in done.skipped[:10]:
        say(f"Skipped {safe(path)}: it holds no conversation that oak can read.")
    verb = "Would import" if dry_run else "Imported"
    say(f"{verb} what was new in {len(changed):,} of {counted(len(done.sessions), 'transcript')}.")


@app.add("oak prune --older-than 90d --dry-run")
def prune(
    older_than: Annotated[Text, Option(metavar="AGE", help="By default, as retained.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Delete old sessions from the private journal."""
    gone = api.prune(open_store(), older_than=older_than, dry_run=dry_run)
    _report_removed("Would delete" if dry_run else "Deleted", gone)


def _report_removed(verb: str, gone: "api.Removed") -> None:
    emit(gone)
    within = f", with {counted(gone.activities, 'activity')} and {counted(gone.plans, 'private plan')}"
    say(f"{verb} {counted(len(gone.sessions), 'session')}{within if gone.sessions else ''}.")
