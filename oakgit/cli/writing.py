"""remember and edit."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Annotated

import typer

from oakgit import api
from oakgit.api import Saved
from oakgit.cli.editor import compose, or_piped
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Alternatives, Files, Reason, Session, Tags, Text, Title, example
from oakgit.cli.output import emit, paint, paint_id, safe

app = typer.Typer()

_TYPES = "gotcha, bug_fix, decision, discovery, trade_off or session_summary."
Importance = Annotated[str | None, typer.Option("--importance", "-i", metavar="1-10", help="5 unless given.")]
Context = Annotated[str | None, typer.Option("--context", "-c", help="Where or when it applies.")]


@app.command(
    epilog=example(
        'oak remember "Two tabs refreshing at once log each other out" -t gotcha --file src/auth.py#refresh',
        'oak remember "Queue in Postgres" -t decision --rationale "One less service" --alternative Redis',
        'oak remember "I prefer small commits" --personal',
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
    alternatives: Alternatives = None,
    supersedes: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A memory that this replaces.")
    ] = None,
    repeats: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A memory that says the same.")
    ] = None,
    personal: Annotated[bool, typer.Option("--personal", help="For you alone, in every project.")] = False,
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="ID", help="Bring a personal memory, or another branch's, here."),
    ] = None,
    editor: Annotated[
        bool, typer.Option("--edit", "-e", help="Write or finish the text in your editor.")
    ] = False,
    session: Session = None,
) -> None:
    """Write a memory down, and commit it."""
    store = open_store(or_personal=personal)
    save = partial(
        api.remember,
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
        repeats=repeats,
        personal=personal,
        session=session,
    )
    if source:
        if text or title or tags or files or personal or editor:
            raise typer.BadParameter("--from takes the memory as it is. `oak edit` changes it afterwards.")
        saved = api.adopt(store, source, session=session)
    elif editor or (text is None and sys.stdin.isatty()):
        saved = compose(store, text or "", save)
    else:
        saved = save(or_piped("-" if text is None else text) or "")
    emit(saved, partial(saved_lines, "Remembered for you alone" if personal else "Remembered"))


@app.command(
    epilog=example("oak edit m-7k2q", 'oak edit m-7k2q --importance 8 --title "Refresh races across tabs"')
)
def edit(
    id: Annotated[str, typer.Argument(help="An id, a unique start of one, or a path.")],
    text: Text = None,
    title: Title = None,
    type: Annotated[str | None, typer.Option("--type", "-t", metavar="TYPE", help=_TYPES)] = None,
    tags: Tags = None,
    files: Files = None,
    importance: Importance = None,
    context: Context = None,
    reason: Reason = None,
    session: Session = None,
) -> None:
    """Correct a record, with options or in your editor.

    Tags and anchors given here replace the old ones.
    """
    store = open_store()
    if all(value is None for value in (text, title, type, tags, files, importance, context)):
        old = api.file(store, id)
        save = partial(api.rewrite, store, old.id, reason=reason, session=session, version=old.version)
        saved = compose(store, old.text, save)
    else:
        saved = api.edit(
            store,
            id,
            text=or_piped(text),
            title=title,
            type=type,
            tags=tags,
            files=files,
            importance=importance,
            context=context,
            reason=reason,
            session=session,
        )
    emit(saved, partial(saved_lines, "Edited" if saved.changed else "Nothing to change in"))


def saved_lines(verb: str, saved: Saved) -> Iterator[str]:
    yield f"{verb} {paint_id(saved.id)}  {paint(saved.title, bold=True)}"
    place = (
        f"commit {saved.commit[:7]} on {saved.branch}"
        if saved.commit
        else "not committed" + " yet" * bool(saved.waiting)
    )
    if saved.changed:
        yield paint(f"  {saved.path}, {place}", dim=True)
    for other in dict.fromkeys((*saved.linked, *saved.similar, *saved.elsewhere)):
        why = paint(f"  ({other.reason})", dim=True) if other.reason else ""
        text = other.text if other in (*saved.similar, *saved.elsewhere) else other.title
        yield f"  {other.relation} {paint_id(other.id)}  {safe(text)}{why}"
    if saved.superseded:
        yield paint(f"  If that one still holds: oak reopen {saved.superseded[0]}", dim=True)
    if saved.similar:
        yield paint(f"  Say which: oak inbox answer {saved.id} replaces ID | repeats ID | neither", dim=True)
