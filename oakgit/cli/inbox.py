"""The inbox of open questions."""

import sys
from functools import partial
from typing import Annotated, Unpack

from typer import Argument, Option

from oakgit import api
from oakgit.api import wording
from oakgit.cli.commands import Commands
from oakgit.cli.editor import compose, or_piped
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Credit, Limit, Offset, Session, Texts
from oakgit.cli.output import emit, hint, paint, paint_id, safe, say, say_commit
from oakgit.cli.writing import Labels, NewText, NewType
from oakgit.errors import UsageError
from oakgit.prose import shorten

app = Commands()
group = app.group("inbox")

Id = Annotated[str, Argument(help="A question, by id or a unique start of it.")]
Ids = Annotated[Texts, Argument(metavar="ID", help="Proposals, by id or a unique start of it.")]
All = Annotated[bool, Option("--all", help="Every proposal that waits.")]

_SOURCES = {"seed": "oak init"}
_PREVIEW = 200


@group.listing("oak inbox", "oak inbox --kind pair", "oak inbox answer i-7k2q neither")
def inbox(
    kind: Annotated[Texts, Option(help="Only pair, stale or proposal.")] = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> None:
    """List the open questions: likely updates and repeats, stale memories, and proposed ones."""
    found = emit(api.inbox(open_store(), kind=kind, limit=limit, offset=offset))
    for question in found.results:
        _say_heading(question, _PREVIEW)
    advice = f"{found.total:,} waiting. `oak inbox show ID`, then `oak inbox answer ID ANSWER`."
    hint(advice if found.total else wording.INBOX_EMPTY)


@group.add("oak inbox show i-7k2q")
def show(id: Id) -> None:
    """Show a question with its evidence."""
    _show(api.show_proposal(open_store(), id))


@group.add("oak inbox answer i-7k2q holds", "oak inbox answer m-9w2c replaces m-3mx8")
def answer(
    id: Annotated[str, Argument(help="A question or a memory, by id or a unique start of it.")],
    answer: Annotated[
        str, Argument(help="replaces, repeats or neither; holds or resolve; accept or dismiss.")
    ],
    others: Annotated[
        Texts, Argument(metavar="OTHER", help="The memory that it replaces or repeats.")
    ] = None,
    **credit: Unpack[Credit],
) -> None:
    """Answer a question, or say how one memory bears on another."""
    _report(api.answer(open_store(), id, answer, others, **credit))


@group.add("oak inbox edit i-7k2q", "oak inbox edit i-7k2q -t gotcha --tag auth")
def edit(id: Id, text: NewText = None, type: NewType = None, **labels: Unpack[Labels]) -> None:
    """Reword a proposal, with options or in your editor. It stays in the inbox."""
    store = open_store()
    save = partial(api.edit_proposal, store, id)
    if all(value is None for value in (text, type, *labels.values())):
        _show(compose(store, f"{api.show_proposal(store, id).text}\n", lambda text: save(text=text)))
    else:
        _show(save(text=or_piped(text), type=type, **labels))


@group.add("oak inbox accept i-7k2q i-3mx8")
def accept(ids: Ids = None, all: All = False, session: Session = None) -> None:
    """Share proposals with the team, or take the answers that your language model suggests."""
    _report(api.accept(open_store(), _named(ids, all), session=session))


@group.add("oak inbox dismiss i-7k2q")
def dismiss(ids: Ids = None, all: All = False) -> None:
    """Turn proposals down for good."""
    _report(api.dismiss(open_store(), _named(ids, all)))


def _named(ids: Texts, everything: bool) -> list[str] | str:
    if bool(ids) == everything:
        raise UsageError("Give either ids or --all. `oak inbox` lists the proposals.")
    return ids or api.ALL_PROPOSALS


def _say_heading(question: "api.Question", length: int) -> None:
    what = question.kind if question.target else question.type
    headline = question.body if question.target else question.title
    say(f"{paint_id(question.id)}  {paint(what, 'blue')}  {safe(headline)}")
    if question.commit:
        say(paint(f"    {wording.blamed(question.commit)}", dim=True))
    for memory in question.memories:
        say(f"    {paint_id(memory.id)}  {safe(shorten(memory.text, length))}")
    facts = [" | ".join(question.answers)]
    if question.suggested:
        facts.append(f"your language model says {question.suggested}")
    if not question.target:
        session = f" in session {question.session[:16]}" if question.session else ""
        facts.append(f"from {_SOURCES.get(question.source, question.source)}{session}")
    say(paint(f"    {'; '.join(facts)}", dim=True))


def _show(question: "api.Question") -> None:
    _say_heading(emit(question), sys.maxsize)
    for name, values in (("tags", question.tags), ("files", question.files)):
        if values:
            say(paint(f"    {name}: {', '.join(values)}", dim=True))
    if question.body != question.title and not question.target:
        say(f"\n{safe(question.body)}")


def _report(verdicts: "api.Page[api.Verdict]") -> None:
    for each in emit(verdicts).results:
        say(safe(each.summary))
        say_commit(each.commit)
    if not verdicts.results:
        say(wording.NOTHING_ANSWERED)
