"""The inbox of open questions."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Annotated

import typer

from oakgit import api
from oakgit.api import Page, Question
from oakgit.cli.editor import compose, or_piped
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Files, Limit, Offset, Reason, Session, Tags, Text, Title, example
from oakgit.cli.output import emit, hint, paint, paint_id, safe
from oakgit.errors import UsageError
from oakgit.prose import shorten

app = typer.Typer()
group = typer.Typer(rich_markup_mode=None)
app.add_typer(group, name="inbox")

Id = Annotated[str, typer.Argument(help="A question, by id or a unique start of it.")]
Ids = Annotated[
    list[str] | None, typer.Argument(metavar="ID", help="Proposals, by id or a unique start of it.")
]
All = Annotated[bool, typer.Option("--all", help="Every proposal that waits.")]

_SOURCES = {
    "workaround": "a command that worked another way",
    "correction": "your correction",
    "seed": "oak init",
}
_PREVIEW = 200


@group.command("list", hidden=True)
@group.callback(
    invoke_without_command=True,
    epilog=example("oak inbox", "oak inbox --kind pair", "oak inbox answer i-7k2q neither"),
)
def inbox(
    context: typer.Context,
    kind: Annotated[list[str] | None, typer.Option(help="Only pair, stale or proposal.")] = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> None:
    """List the open questions: likely updates and repeats, stale memories, and proposed ones."""
    if context.invoked_subcommand is None:
        found = api.inbox(open_store(), kind=kind, limit=limit, offset=offset)
        emit(found, lambda _: (line for each in found.results for line in _heading(each, _PREVIEW)))
        advice = f"{found.total:,} waiting. `oak inbox show ID`, then `oak inbox answer ID ANSWER`."
        hint(advice if found.total else "The inbox is empty.")


@group.command(epilog=example("oak inbox show i-7k2q"))
def show(id: Id) -> None:
    """Show a question with its evidence."""
    emit(api.show_proposal(open_store(), id), _in_full)


@group.command(epilog=example("oak inbox answer i-7k2q holds", "oak inbox answer m-9w2c replaces m-3mx8"))
def answer(
    id: Annotated[str, typer.Argument(help="A question or a memory, by id or a unique start of it.")],
    answer: Annotated[
        str, typer.Argument(help="replaces, repeats or neither; holds or resolve; accept or dismiss.")
    ],
    others: Annotated[
        list[str] | None, typer.Argument(metavar="OTHER", help="The memory that it replaces or repeats.")
    ] = None,
    reason: Reason = None,
    session: Session = None,
) -> None:
    """Answer a question, or say how one memory bears on another."""
    emit(api.answer(open_store(), id, answer, others, reason=reason, session=session), _verdicts)


@group.command(epilog=example("oak inbox edit i-7k2q", "oak inbox edit i-7k2q -t gotcha --tag auth"))
def edit(
    id: Id,
    text: Text = None,
    title: Title = None,
    type: Annotated[str | None, typer.Option("--type", "-t", metavar="TYPE", help="Its type.")] = None,
    tags: Tags = None,
    files: Files = None,
) -> None:
    """Reword a proposal, with options or in your editor. It stays in the inbox."""
    store = open_store()
    save = partial(api.edit_proposal, store, id)
    if all(value is None for value in (text, title, type, tags, files)):
        start = api.show_proposal(store, id).text
        edited = compose(store, f"{start}\n", lambda text: save(text=text))
    else:
        edited = save(text=or_piped(text), title=title, type=type, tags=tags, files=files)
    emit(edited, _in_full)


@group.command(epilog=example("oak inbox accept i-7k2q i-3mx8"))
def accept(ids: Ids = None, all: All = False, session: Session = None) -> None:
    """Share proposals with the team, or take the answers that your language model suggests."""
    emit(api.accept(open_store(), _named(ids, all), session=session), _verdicts)


@group.command(epilog=example("oak inbox dismiss i-7k2q"))
def dismiss(ids: Ids = None, all: All = False) -> None:
    """Turn proposals down for good."""
    emit(api.dismiss(open_store(), _named(ids, all)), _verdicts)


def _named(ids: list[str] | None, everything: bool) -> list[str] | str:
    if bool(ids) == everything:
        raise UsageError("Give either ids or --all. `oak inbox` lists the proposals.")
    return ids or api.ALL_PROPOSALS


def _heading(question: Question, length: int) -> Iterator[str]:
    what = question.kind if question.target else question.type
    headline = question.body if question.target else question.title
    yield f"{paint_id(question.id)}  {paint(what, 'blue')}  {safe(headline)}"
    for memory in question.memories:
        yield f"    {paint_id(memory.id)}  {safe(shorten(memory.text, length))}"
    facts = [" | ".join(question.answers)]
    if question.suggested:
        facts.append(f"your language model says {question.suggested}")
    if not question.target:
        session = f" in session {question.session[:16]}" if question.session else ""
        facts.append(f"from {_SOURCES.get(question.source, question.source)}{session}")
    yield paint(f"    {'; '.join(facts)}", dim=True)


def _in_full(question: Question) -> Iterator[str]:
    yield from _heading(question, sys.maxsize)
    for name, values in (("tags", question.tags), ("files", question.files)):
        if values:
            yield paint(f"    {name}: {', '.join(values)}", dim=True)
    if question.body != question.title and not question.target:
        yield f"\n{safe(question.body)}"


def _verdicts(verdicts: Page[api.Verdict]) -> Iterator[str]:
    for each in verdicts.results:
        yield safe(each.summary)
        if each.commit:
            yield paint(f"  commit {each.commit[:7]}", dim=True)
    if not verdicts.results:
        yield "Nothing was waiting for that answer."
