"""stale, confirm and why."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from oakgit import api
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Reason, Session, example
from oakgit.cli.output import emit, paint, paint_id, safe
from oakgit.parsing import local_day
from oakgit.prose import after_title, counted

if TYPE_CHECKING:
    from oakgit.api import Confirmed, Stale, Why

app = typer.Typer()

_STATE_COLOURS = {"changed": "yellow", "gone": "red", "touched": None}
_BODY_LENGTH = 400
_NO_COMMIT = "no commit found: uncommitted, or not in this clone's history"


@app.command(epilog=example("oak stale", "oak stale --all"))
def stale(
    all: Annotated[bool, typer.Option("--all", help="Also those whose files were only edited.")] = False,
) -> None:
    """List memories that name code which has changed or is gone."""
    emit(api.stale(open_store(), all=all), _stale_lines)


def _stale_lines(found: "Stale") -> Iterator[str]:
    for memory in found.results:
        state = paint(memory.state.ljust(7), _STATE_COLOURS[memory.state])
        yield f"{state}  {paint_id(memory.id)}  {safe(memory.title)}"
        for drift in memory.anchors:
            yield f"         {safe(drift.note)}"
            did = drift.commit
            how = f"{did.id[:8]} {local_day(did.at)} {did.author}: {did.subject}" if did else _NO_COMMIT
            yield f"         {paint(how, dim=True)}"
    anchored = counted(found.checked, "memory") + " about code"
    if found.results:
        advice = "Run `oak confirm ID` if one still holds, else `oak resolve ID`."
        yield f"\n{len(found.results):,} of {anchored}. {advice}"
    else:
        yield f"Nothing is stale ({anchored})."


@app.command(
    epilog=example("oak confirm m-7k2q --file src/auth/tokens.py#rotate", "oak confirm --review main")
)
def confirm(
    ids: Annotated[list[str] | None, typer.Argument(help="Ids or unique starts of them.")] = None,
    review: Annotated[
        str | None, typer.Option(metavar="BASE", help="All that `oak review BASE` lists as affected.")
    ] = None,
    files: Annotated[
        list[str] | None, typer.Option("--file", metavar="ANCHOR", help="Anchor it to this code as well.")
    ] = None,
    reason: Reason = None,
    session: Session = None,
) -> None:
    """Record that a memory still holds for today's code."""
    if review and (ids or files):
        raise typer.BadParameter("--review chooses the memories, so it goes with neither ids nor --file.")
    if review:
        confirmed = api.confirm_review(open_store(), review, reason=reason, session=session)
    else:
        confirmed = api.confirm(open_store(), ids, files=files or (), reason=reason, session=session)
    emit(confirmed, _confirm_lines)


def _confirm_lines(confirmed: "Confirmed") -> Iterator[str]:
    for each in confirmed.results:
        yield f"Confirmed {paint_id(each.id)}  {safe(each.title)}"
        yield from (safe(f"  {old} is now {new}") for old, new in each.moved.items())
        yield from (
            safe(f"  {old} is gone. It stays an anchor; `oak edit --file` replaces it.") for old in each.gone
        )
    if confirmed.commit:
        yield paint(f"Committed as {confirmed.commit[:8]}.", dim=True)


@app.command(epilog=example("oak why src/auth/refresh.py:42", "oak why src/auth/refresh.py#refresh_token"))
def why(
    place: Annotated[str, typer.Argument(metavar="PATH[:LINE]", help="A file, folder, line or PATH#SYMBOL.")],
    include_resolved: Annotated[bool, typer.Option("--include-resolved", help="Any status.")] = False,
) -> None:
    """Show the decisions and gotchas behind some code."""
    emit(api.why(open_store(), place, include_resolved=include_resolved), _why_lines)


def _why_lines(found: "Why") -> Iterator[str]:
    place = safe(found.target + (f" (in {found.symbol})" if found.symbol and "#" not in found.target else ""))
    yield paint(place, bold=True) if found.results or found.history else f"Nothing is recorded about {place}."
    for each in found.results:
        drift = paint(f"  [code {each.drift}]", _STATE_COLOURS[each.drift]) if each.drift else ""
        yield f"\n{paint_id(each.id)}  {each.type}  {paint(each.title, bold=True)}{drift}"
        if rest := after_title(each.title, api.headings_as_labels(each.body)):
            yield textwrap.indent(textwrap.fill(textwrap.shorten(safe(rest), _BODY_LENGTH), 100), "  ")
        status = each.status if each.status != "active" else None
        facts = [each.anchor, each.author, local_day(each.created), status]
        yield "  " + paint(", ".join(filter(None, facts)), dim=True)
    for past in found.history:
        yield f"\n{paint_id(past.short_id)}  history: {past.kind}  {paint(past.subject, bold=True)}"
        yield textwrap.indent(textwrap.fill(safe(past.reason), 100), "  ")
        yield "  " + paint(f"{past.anchor}, {past.author}, {local_day(past.at)}", dim=True)
