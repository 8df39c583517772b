"""The inbox of proposed memories."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

import typer

from oakgit import api
from oakgit.api import Page, Proposal
from oakgit.cli.editor import compose, or_piped
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Files, Limit, Offset, Session, Tags, Text, Title, example
from oakgit.cli.output import emit, hint, paint, paint_id, safe
from oakgit.errors import UsageError

app = typer.Typer()
group = typer.Typer(rich_markup_mode=None)
app.add_typer(group, name="inbox")

Id = Annotated[str, typer.Argument(help="A proposal, by id or a unique start of it.")]
Ids = Annotated[
    list[str] | None, typer.Argument(metavar="ID", help="Proposals, by id or a unique start of it.")
]
All = Annotated[bool, typer.Option("--all", help="Every proposal that waits.")]

_SOURCES = {
    "fix": "a failure and its fix",
    "correction": "your correction",
    "decision": "a stated decision",
    "recurring": "an error that recurs",
    "change": "a change to its code",
    "import": "an import",
}


@group.command("list", hidden=True)
@group.callback(
    invoke_without_command=True,
    epilog=example("oak inbox", "oak inbox accept i-7k2q", "oak inbox dismiss --all"),
)
def inbox(context: typer.Context, limit: Limit = 50, offset: Offset = 0) -> None:
    """List the memories that your sessions suggest. They are private until you accept them."""
    if context.invoked_subcommand is None:
        found = api.inbox(open_store(), limit=limit, offset=offset)
        emit(found, lambda _: (line for each in found.results for line in _heading(each)))
        advice = f"{found.total:,} waiting. `oak inbox show|accept|edit|dismiss ID`"
        hint(advice if found.total else "The inbox is empty. Finished sessions and imports fill it.")


@group.command(epilog=example("oak inbox show i-7k2q"))
def show(id: Id) -> None:
    """Show a proposal in full."""
    emit(api.show_proposal(open_store(), id), _in_full)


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
        edited = compose(store.repo, f"{start}\n", lambda text: save(text=text))
    else:
        edited = save(text=or_piped(text), title=title, type=type, tags=tags, files=files)
    emit(edited, _in_full)


@group.command(epilog=example("oak inbox accept i-7k2q i-3mx8"))
def accept(ids: Ids = None, all: All = False, session: Session = None) -> None:
    """Share proposals with the team: write each memory, or resolve it."""
    emit(api.accept(open_store(), _named(ids, all), session=session), _verdicts)


@group.command(epilog=example("oak inbox dismiss i-7k2q"))
def dismiss(ids: Ids = None, all: All = False) -> None:
    """Turn proposals down for good."""
    emit(api.dismiss(open_store(), _named(ids, all)), _verdicts)


def _named(ids: list[str] | None, everything: bool) -> list[str] | str:
    if bool(ids) == everything:
        raise UsageError("Give either ids or --all. `oak inbox` lists the proposals.")
    return ids or api.ALL_PROPOSALS


def _heading(proposal: Proposal) -> Iterator[str]:
    what = f"resolve {proposal.target}" if proposal.target else proposal.type
    yield f"{paint_id(proposal.id)}  {paint(what, 'blue')}  {safe(proposal.title)}"
    session = f" in session {proposal.session[:16]}" if proposal.session else ""
    source = _SOURCES.get(proposal.source, f"a note ({proposal.source})")
    yield paint(f"    from {source}{session}, {(proposal.created or '')[:10]}", dim=True)


def _in_full(proposal: Proposal) -> Iterator[str]:
    yield from _heading(proposal)
    for name, values in (("tags", proposal.tags), ("files", proposal.files)):
        if values:
            yield paint(f"    {name}: {', '.join(values)}", dim=True)
    if proposal.body != proposal.title:
        yield f"\n{safe(proposal.body)}"


def _verdicts(verdicts: Page[api.Verdict]) -> Iterator[str]:
    for each in verdicts.results:
        yield f"{each.outcome.capitalize()} {paint_id(each.memory or each.id)}  {safe(each.title)}"
        yield from (f"  supersedes {paint_id(id)}" for id in each.superseded)
    if not verdicts.results:
        yield "The inbox is empty."
