"""remember and edit."""

import sys
from functools import partial
from typing import Annotated, TypedDict, Unpack

from typer import Argument, BadParameter, Option

from oakgit import api
from oakgit.api import wording
from oakgit.cli.commands import Commands
from oakgit.cli.editor import compose, or_piped
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Files, Id, Reason, Session, Tags, Text, Texts
from oakgit.cli.output import emit, paint, paint_id, safe, say

app = Commands()

_TYPE = Option("--type", "-t", metavar="TYPE", help=f"{wording.MEMORY_TYPES}.")
NewType = Annotated[Text, _TYPE]
NewText = Annotated[Text, Option("--text", "--body", help="The new text, or - for standard input.")]
Alternatives = Annotated[
    Texts, Option("--alternative", "--alternatives", help="What was turned down; repeat it.")
]


class Labels(TypedDict):
    """What a proposal has beside its text and type."""

    title: Annotated[Text, Option(help="By default, the first sentence.")]
    tags: Tags
    files: Files


class Fields(Labels):
    """The same for a memory."""

    importance: Annotated[Text, Option("--importance", "-i", metavar="1-10", help="5 unless given.")]
    context: Annotated[Text, Option("--context", "-c", help="Where or when it applies.")]


class NewFields(Fields):
    """The same for a new memory."""

    rationale: Annotated[Text, Option(help="Why it was decided so.")]
    alternatives: Alternatives
    supersedes: Annotated[Texts, Option(metavar="ID", help="A memory that this replaces.")]
    repeats: Annotated[Texts, Option(metavar="ID", help="A memory that says the same.")]
    personal: Annotated[bool, Option("--personal", help="For you alone, in every project.")]


@app.add(
    'oak remember "Two tabs refreshing at once log each other out" -t gotcha --file src/auth.py#refresh',
    'oak remember "Queue in Postgres" -t decision --rationale "One less service" --alternative Redis',
    'oak remember "I prefer small commits" --personal',
    "oak remember < notes.md",
)
def remember(
    text: Annotated[Text, Argument(help="Without it, standard input or your editor.")] = None,
    type: Annotated[str, _TYPE] = "discovery",
    source: Annotated[
        Text, Option("--from", metavar="ID", help="Bring a personal memory, or another branch's, here.")
    ] = None,
    editor: Annotated[bool, Option("--edit", "-e", help="Write or finish the text in your editor.")] = False,
    session: Session = None,
    **fields: Unpack[NewFields],
) -> None:
    """Write a memory down, and commit it."""
    store = open_store(or_personal=fields["personal"])
    save = partial(api.remember, store, type=type, session=session, **fields)
    if source:
        if text or editor or type != "discovery" or any(fields.values()):
            raise BadParameter("--from takes the memory as it is. `oak edit` changes it afterwards.")
        saved = api.adopt(store, source, session=session)
    elif editor or (text is None and sys.stdin.isatty()):
        saved = compose(store, text or "", save)
    else:
        saved = save(or_piped("-" if text is None else text) or "")
    report_saved("Remembered for you alone" if fields["personal"] else "Remembered", saved)


@app.add("oak edit m-7k2q", 'oak edit m-7k2q --importance 8 --title "Refresh races across tabs"')
def edit(
    id: Id,
    text: NewText = None,
    type: NewType = None,
    reason: Reason = None,
    session: Session = None,
    **fields: Unpack[Fields],
) -> None:
    """Correct a record, with options or in your editor.

    Tags and anchors given here replace the old ones.
    """
    store = open_store()
    if all(value is None for value in (text, type, *fields.values())):
        old = api.file(store, id)
        save = partial(api.rewrite, store, old.id, reason=reason, session=session, version=old.version)
        saved = compose(store, old.text, save)
    else:
        saved = api.edit(store, id, text=or_piped(text), type=type, reason=reason, session=session, **fields)
    report_saved("Edited" if saved.changed else "Nothing to change in", saved)


def report_saved(verb: str, saved: "api.Saved") -> None:
    emit(saved)
    say(f"{verb} {paint_id(saved.id)}  {paint(saved.title, bold=True)}")
    if saved.commit:
        say(paint(f"  {saved.path}, commit {saved.commit[:7]} on {saved.branch}", dim=True))
    elif saved.changed:
        say(paint(f"  {saved.path}, not committed{' yet' if saved.waiting else ''}", dim=True))
    for other in dict.fromkeys((*saved.linked, *saved.similar, *saved.elsewhere)):
        why = paint(f"  ({other.reason})", dim=True) if other.reason else ""
        text = other.text if other in (*saved.similar, *saved.elsewhere) else other.title
        say(f"  {other.relation} {paint_id(other.id)}  {safe(text)}{why}")
    if saved.superseded:
        say(paint(f"  If that one still holds: oak reopen {saved.superseded[0]}", dim=True))
    if saved.similar:
        say(paint(f"  Say which: oak inbox answer {saved.id} replaces ID | repeats ID | neither", dim=True))
