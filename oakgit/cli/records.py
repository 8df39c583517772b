"""remember, edit, show, memories and log."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from oakgit.cli.filters import filtered
from oakgit.cli.invocation import open_store
from oakgit.cli.options import At, Files, Json, Limit, Offset, Reason, Session, Tags, Title, example
from oakgit.cli.output import emit, note, paint, paint_id, paint_status, safe
from oakgit.index.filters import Filter
from oakgit.prose import counted

if TYPE_CHECKING:
    from oakgit.knowledge.reading import Log, Page
    from oakgit.knowledge.remember import Saved
    from oakgit.records.model import Record, Transition

app = typer.Typer()

_TYPES = "gotcha, bug_fix, decision, discovery, trade_off or session_summary."
Id = Annotated[str, typer.Argument(help="An id, a unique start of one, or a path.")]
Importance = Annotated[str | None, typer.Option("--importance", "-i", metavar="1-10", help="5 unless given.")]
Context = Annotated[str | None, typer.Option("--context", "-c", help="Where or when it applies.")]


@app.command(
    epilog=example(
        'oak remember "Two tabs refreshing at once log each other out" -t gotcha --file src/auth.py#refresh',
        'oak remember "Queue in Postgres" -t decision --rationale "One less service" --alternative Redis',
        "oak remember < notes.md",
    )
)
def remember(
    text: Annotated[str | None, typer.Argument(help="Without it, standard input or your editor.")] = None,
    type: Annotated[str, typer.Option("--type", "-t", metavar="TYPE", help=_TYPES)] = "discovery",
    title: Title = None,
    tags: Tags = None,
    files: Files = None,
    importance: Importance = None,
    context: Context = None,
    rationale: Annotated[str | None, typer.Option(help="Why it was decided so.")] = None,
    alternatives: Annotated[
        list[str] | None,
        typer.Option("--alternative", "--alternatives", help="What was turned down; repeat it."),
    ] = None,
    supersedes: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A memory that this replaces.")
    ] = None,
    editor: Annotated[
        bool, typer.Option("--edit", "-e", help="Write or finish the text in your editor.")
    ] = False,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Write a memory down, and commit it."""
    from oakgit.knowledge.remember import remember

    store = open_store()
    save = partial(
        remember,
        store,
        type=type,
        title=title,
        tags=tags,
        files=files,
        importance=importance,
        context=context,
        rationale=rationale,
        alternatives=alternatives,
        supersedes=supersedes,
        session=session,
    )
    if editor or (text is None and sys.stdin.isatty()):
        from oakgit.cli.editor import compose

        saved = compose(store.repo, text or "", save)
    else:
        saved = save(_piped() if text in (None, "-") else text or "")
    emit(saved, as_json, partial(saved_lines, "Remembered"))


@app.command(
    epilog=example("oak edit m-7k2q", 'oak edit m-7k2q --importance 8 --title "Refresh races across tabs"')
)
def edit(
    id: Id,
    text: Annotated[
        str | None, typer.Option("--text", "--body", help="The new text, or - for standard input.")
    ] = None,
    title: Title = None,
    type: Annotated[str | None, typer.Option("--type", "-t", metavar="TYPE", help=_TYPES)] = None,
    tags: Tags = None,
    files: Files = None,
    importance: Importance = None,
    context: Context = None,
    reason: Reason = None,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Correct a record, with options or in your editor.

    Tags and anchors given here replace the old ones.
    """
    from oakgit.cli.editor import compose
    from oakgit.knowledge.remember import edit, file, rewrite

    store = open_store()
    if all(value is None for value in (text, title, type, tags, files, importance, context)):
        old = file(store, id)
        save = partial(rewrite, store, old.id, reason=reason, session=session, version=old.version)
        saved = compose(store.repo, old.text, save)
    else:
        saved = edit(
            store,
            id,
            text=_piped() if text == "-" else text,
            title=title,
            type=type,
            tags=tags,
            files=files,
            importance=importance,
            context=context,
            reason=reason,
            session=session,
        )
    emit(saved, as_json, partial(saved_lines, "Edited" if saved.changed else "Nothing to change in"))


@app.command(epilog=example("oak show m-7k2q", "oak show m-7k2q --at v1.2"))
def show(
    id: Id,
    at: At = None,
    explain: Annotated[bool, typer.Option("--explain", help="Also show how its confidence adds up.")] = False,
    as_json: Json = False,
) -> None:
    """Show one record in full."""
    from oakgit.agents.fetch import show

    store = open_store().at(at)
    record = show(store, id)
    if not explain:
        emit(record, as_json, record_lines)
        return
    from oakgit.cli.learnings import explanation_lines
    from oakgit.evidence import learnings

    learning = learnings.explain(store, record.id)
    evidence = {
        "confidence": learning.confidence,
        "evidence_count": learning.evidence_count,
        "learning": learning,
    }
    emit(
        vars(record) | evidence, as_json, lambda _: [*record_lines(record), "", *explanation_lines(learning)]
    )


@app.command(
    epilog=example("oak memories -t decision --since 30d", "oak memories --status all --file src/auth")
)
@filtered()
def memories(
    where: Filter | None,
    limit: Limit = 20,
    offset: Offset = 0,
    exclude_sessions: Annotated[
        bool, typer.Option("--exclude-sessions", "-x", help="No session summaries.")
    ] = False,
    at: At = None,
    as_json: Json = False,
) -> None:
    """List memories, newest first."""
    from oakgit.knowledge.reading import memories

    where = replace(where or Filter(), without_types=("session_summary",) if exclude_sessions else ())
    page = memories(open_store(), where, limit=limit, offset=offset, at=at)
    emit(page, as_json, page_lines)
    if not page.total and not as_json:
        note('No memories match. `oak remember "…"` writes one, and `--status all` shows closed ones too.')


@app.command(epilog=example("oak log m-7k2q"))
def log(id: Id, as_json: Json = False) -> None:
    """Show who changed a record, in which session, and why."""
    from oakgit.knowledge.reading import log

    emit(log(open_store(), id), as_json, _log_lines)


def _piped() -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig")


def saved_lines(verb: str, saved: "Saved") -> Iterator[str]:
    yield f"{verb} {paint_id(saved.id)}  {paint(saved.title, bold=True)}"
    place = f"commit {saved.commit[:7]} on {saved.branch}" if saved.commit else "not committed yet"
    if saved.changed:
        yield paint(f"  {saved.path}, {place}", dim=True)
    for other in (*saved.linked, *saved.similar):
        why = paint(f"  ({other.reason})", dim=True) if other.reason else ""
        yield f"  {other.relation} {paint_id(other.id)}  {safe(other.title)}{why}"
    if saved.superseded:
        yield paint(f"  If that one still holds: oak reopen {saved.superseded[0]}", dim=True)
    if saved.similar:
        yield paint(f"  If this replaces one of those: oak supersede ID --by {saved.id}", dim=True)


def record_lines(record: "Record") -> Iterator[str]:
    standing = paint_status(record.status) + (", archived" if record.archived else "")
    yield f"{paint_id(record.id)}  {paint(record.title, bold=True)}"
    yield f"{record.type}, {standing}, importance {record.importance}"
    facts = {
        "written": _who(record.created, record.author, record.agent, record.session),
        record.status: _step(record.resolved or record.moved),
        "reopened": _step(record.reopened),
        "confirmed": _step(record.confirmed),
        "successor": record.superseded_by,
        "supersedes": ", ".join(record.supersedes),
        "confirms": ", ".join(record.confirms),
        "contradicts": ", ".join(record.contradicts),
        "tags": ", ".join(record.tags),
        "anchors": ", ".join(record.files),
        "context": record.context,
        "file": record.path,
    }
    yield from (f"{paint(name.ljust(11), dim=True)} {safe(value)}" for name, value in facts.items() if value)
    if record.body != record.title:
        yield f"\n{safe(record.body)}"


def page_lines(page: "Page") -> Iterator[str]:
    width = max((len(record.type) for record in page.results), default=0)
    for record in page.results:
        marks = [] if record.status == "active" else [paint_status(record.status)]
        marks += [paint(f"#{tag}", dim=True) for tag in record.tags[:4]]
        day = paint((record.created or "")[:10].ljust(10), dim=True)
        yield "  ".join([paint_id(record.id), day, record.type.ljust(width), safe(record.title), *marks])
    if (rest := page.total - page.offset - len(page.results)) > 0:
        yield paint(f"{counted(rest, 'more record')}: --offset {page.offset + len(page.results)}", dim=True)


def _log_lines(log: "Log") -> Iterator[str]:
    for entry in log.results:
        changes = [f"status → {entry.status}" if name == "status" else name for name in entry.changes]
        what = paint(", ".join(changes) or entry.subject, bold=True)
        yield f"{paint((entry.commit or 'waiting')[:7], 'yellow')}  {what}"
        yield f"         {safe(_who(entry.at, entry.by, entry.agent, entry.session))}"
        if entry.reason:
            yield "         " + safe(entry.reason).replace("\n", "\n         ")
    if not log.results:
        yield f"{safe(log.path)} has never been committed."


def _who(at: str | None, by: str | None, agent: str | None, session: str | None) -> str:
    parts = (
        at and f"{at[:10]} {at[11:16]} UTC",
        by and f"by {by}",
        agent and f"with {agent}",
        session and f"in session {session}",
    )
    return " ".join(filter(None, parts))


def _step(step: "Transition | None") -> str:
    if step is None:
        return ""
    who = _who(step.at, step.by, step.agent, step.session)
    if step.commit:
        who += f", commit {step.commit[:7]}"
    return f"{who}: {step.reason}" if step.reason else who
