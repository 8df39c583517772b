"""sessions and prune."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated

import typer

from oakgit import api
from oakgit.api import Activity, Page, Session, SessionDetail
from oakgit.cli.invocation import open_store
from oakgit.cli.options import DryRun, Limit, Offset, example
from oakgit.cli.output import emit, local_time, next_page, paint, paint_id, paint_status, safe
from oakgit.cli.plans import shared_lines
from oakgit.prose import counted, shorten

app = typer.Typer()
sessions = typer.Typer(invoke_without_command=True)
app.add_typer(sessions, name="sessions")

Id = Annotated[str, typer.Argument(help="A session's id, or the start of it.")]
_NONE_YET = "No sessions yet. `oak agents install` records them; `oak sessions import` reads past ones."


@sessions.callback(epilog=example("oak sessions -n 5", "oak sessions show 5b1e"))
@sessions.command("list", epilog=example("oak sessions list --status active"))
def list_sessions(
    context: typer.Context,
    limit: Limit = 10,
    offset: Offset = 0,
    status: Annotated[str | None, typer.Option(help="Only active, completed or stale ones.")] = None,
    agent: Annotated[str | None, typer.Option(help="Only this agent's.")] = None,
) -> None:
    """List your agents' sessions, which stay private."""

    def lines(found: Page[Session]) -> Iterator[str]:
        for session in found.results:
            yield from _heading(session, _short(session.id, [other.id for other in found.results]))
        if not found.total:
            yield "No session matches." if status or agent else _NONE_YET
        yield from next_page(found.total, offset + len(found.results))

    if not context.invoked_subcommand:
        found = api.list_sessions(open_store(), limit=limit, offset=offset, status=status, agent=agent)
        emit(found, lines)


@sessions.command(epilog=example("oak sessions show 5b1e"))
def show(id: Id) -> None:
    """Show a session: its prompts, tool calls, lineage, memories and commits."""
    emit(api.show_session(open_store(), id), _detail)


@sessions.command(epilog=example("oak sessions activity 5b1e --tool Bash"))
def activity(
    id: Id,
    tool: Annotated[str | None, typer.Option(help="Only this tool's calls.")] = None,
    limit: Limit = 50,
) -> None:
    """List a session's latest tool calls."""
    found = api.session_activity(open_store(), id, tool_name=tool, limit=limit)
    emit(found, lambda found: map(_call, found.results) if found.results else ["No tool calls."])


@sessions.command(epilog=example("oak sessions complete 5b1e"))
def complete(id: Id) -> None:
    """Mark a session as completed."""
    emit(api.complete_session(open_store(), id), _heading)


@sessions.command(epilog=example('oak sessions retitle 5b1e "Token refresh race"'))
def retitle(id: Id, title: Annotated[str, typer.Argument(help="The new title.")]) -> None:
    """Give a session a title of your own."""
    emit(api.retitle_session(open_store(), id, title), _heading)


@sessions.command(epilog=example("oak sessions summarize 5b1e"))
@sessions.command("summarise", hidden=True)
def summarize(id: Id, text: Annotated[str | None, typer.Argument(help="Your own summary.")] = None) -> None:
    """Make a session's summary again, or set it to TEXT."""
    session = api.summarize_session(open_store(), id, text)
    emit(session, lambda _: [safe(session.summary or "Nothing to summarize yet.")])


@sessions.command(epilog=example("oak sessions link 5b1e 0d6c", "oak sessions link 5b1e 77aa --related"))
def link(
    id: Id,
    other: Id,
    related: Annotated[bool, typer.Option("--related", help="Tie them as equals instead.")] = False,
) -> None:
    """Make OTHER a session's parent."""
    session = api.link_session(open_store(), id, other, related=related)
    emit(session, lambda _: [f"Linked {paint_id(session.id)}."])


@sessions.command(epilog=example("oak sessions unlink 5b1e"))
def unlink(
    id: Id, related: Annotated[str | None, typer.Argument(help="A session that it is tied to.")] = None
) -> None:
    """Remove a session's parent, or its tie to a RELATED session."""
    session = api.unlink_session(open_store(), id, related)
    emit(session, lambda _: [f"Unlinked {paint_id(session.id)}."])


@sessions.command(epilog=example("oak sessions share 5b1e"))
def share(
    id: Id, summary: Annotated[str | None, typer.Option(help="Share this text instead.")] = None
) -> None:
    """Commit a session's title and summary as a memory."""
    emit(api.share_session(open_store(), id, summary=summary), shared_lines)


@sessions.command(epilog=example("oak sessions delete 5b1e"))
def delete(ids: Annotated[list[str], typer.Argument(help="Sessions' ids.")]) -> None:
    """Delete sessions and all their private data. Their memories stay."""
    gone = api.delete_sessions(open_store(), *ids)
    emit(gone, lambda gone: [f"Deleted {_amounts(gone)}."])


@sessions.command("import", epilog=example("oak sessions import", "oak sessions import rollout.jsonl"))
def import_(
    paths: Annotated[list[str] | None, typer.Argument(help="By default, this repository's.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Read Claude Code, Codex and Gemini transcripts, with their token counts."""

    def lines(done: api.TranscriptImport) -> Iterator[str]:
        changed = [session for session in done.sessions if session.new_events]
        for one in changed:
            work = f"{counted(one.prompts, 'prompt')}, {counted(one.tool_calls, 'tool call')}"
            tokens = f"{one.input_tokens:,} tokens in, {one.output_tokens:,} out"
            yield f"{paint_id(one.id)}  {one.agent}  {work}, {tokens}"
        yield from (
            f"Skipped {safe(path)}: it holds no conversation that oak can read." for path in done.skipped[:10]
        )
        verb = "Would import" if dry_run else "Imported"
        yield f"{verb} what was new in {len(changed):,} of {counted(len(done.sessions), 'transcript')}."

    emit(api.import_transcripts(open_store(), paths or (), dry_run=dry_run), lines)


@app.command(epilog=example("oak prune --older-than 90d --dry-run"))
def prune(
    older_than: Annotated[str | None, typer.Option(metavar="AGE", help="By default, as retained.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Delete old sessions from the private journal."""
    gone = api.prune(open_store(), older_than=older_than, dry_run=dry_run)
    emit(gone, lambda gone: [f"{'Would delete' if dry_run else 'Deleted'} {_amounts(gone)}."])


def _amounts(gone: api.Removed) -> str:
    within = f", with {counted(gone.activities, 'activity')} and {counted(gone.plans, 'private plan')}"
    return counted(len(gone.sessions), "session") + (within if gone.sessions else "")


def _short(id: str, others: list[str]) -> str:
    """The start of a long id. Codex's ids start with the time, so eight characters may not tell two apart."""
    starts = (id[:length] for length in (8, 13, 18) if len(id) > 20)
    return next((start for start in starts if sum(other.startswith(start) for other in others) == 1), id)


def _heading(session: Session, id: str | None = None) -> Iterator[str]:
    yield f"{paint_id(id or session.id)}  {paint(session.title or '(untitled)', bold=True)}"
    counts = f"{counted(session.prompt_count, 'prompt')}, {counted(session.tool_count, 'tool call')}"
    counts += f" ({session.error_count:,} failed)" if session.error_count else ""
    facts = (local_time(session.started_at), safe(session.agent), paint_status(session.status), counts)
    yield f"    {' · '.join(facts)} · {session.origin_type}"


def _detail(session: SessionDetail) -> Iterator[str]:
    yield from _heading(session)
    if session.summary:
        yield f"\n{safe(session.summary)}"
    for batch in session.batches:
        label = paint(f"{local_time(batch.started_at, '%H:%M:%S')} {batch.classification}", dim=True)
        yield f"\n{paint(shorten(batch.prompt or '(no prompt)', 300), bold=True)}  {label}"
        yield from (f"  {_call(call)}" for call in batch.activities)
        if batch.reply:
            yield f"  → {safe(shorten(batch.reply, 300))}"
    line = [session, *session.ancestors]
    sections: dict[str, list[tuple[str, str | None, str | None]]] = {
        "Descends from": [(up.id, up.title, down.parent_session_reason) for down, up in pairwise(line)],
        "Led to": [(child.id, child.title, child.parent_session_reason) for child in session.children],
        "Related": [(one.id, one.title, one.how) for one in session.related],
        "Memories": [(one.id, one.title, one.how) for one in session.memories],
        "Told": [(one.id, one.title, one.how) for one in session.told],
        "Plans": [(one.id, one.title, one.how) for one in session.plans],
        "Commits": [(one.id[:7], one.title, one.how) for one in session.commits],
    }
    for heading, rows in sections.items():
        if rows:
            yield f"\n{heading}"
        for id, title, how in rows:
            yield f"  {paint_id(id)}  {safe(title or '')}  {paint(f'({how})', dim=True)}"
    if session.tokens:
        yield "\nTokens"
    for used in session.tokens:
        yield (
            f"  {safe(used.model)}: {used.input_tokens:,} in, {used.cache_read_tokens:,} from the cache,"
            f" {used.cache_write_tokens:,} to it, {used.output_tokens:,} out"
        )


def _call(call: Activity) -> str:
    took = "" if call.duration_ms is None else paint(f"  {call.duration_ms / 1000:.1f} s", dim=True)
    error = "" if call.success else paint(f"  failed: {shorten(call.error or '', 80)}", "red")
    when = local_time(call.timestamp, "%H:%M:%S")
    return f"{when}  {safe(call.tool_name):<6} {safe(call.subject)}{took}{error}"
