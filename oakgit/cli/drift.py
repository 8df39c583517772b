"""stale, confirm and why."""

import textwrap
from typing import Annotated, Unpack

from typer import Argument, BadParameter, Option

from oakgit import api
from oakgit.api import wording
from oakgit.cli.commands import Commands
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Credit, Text, Texts
from oakgit.cli.output import emit, paint, paint_id, paragraph, safe, say, say_commit
from oakgit.parsing import local_day
from oakgit.prose import after_title, counted

app = Commands()

_STATE_COLOURS = {"changed": "yellow", "gone": "red", "touched": None}
_BODY_LENGTH = 400
_NO_COMMIT = "no commit found: uncommitted, or not in this clone's history"


@app.add("oak stale", "oak stale --all")
def stale(
    all: Annotated[bool, Option("--all", help="Also those whose files were only edited.")] = False,
) -> None:
    """List memories that name code which has changed or is gone."""
    found = emit(api.stale(open_store(), all=all))
    for memory in found.results:
        state = paint(memory.state.ljust(7), _STATE_COLOURS[memory.state])
        say(f"{state}  {paint_id(memory.id)}  {safe(memory.title)}")
        for drift in memory.anchors:
            how = wording.blamed(drift.commit) if drift.commit else _NO_COMMIT
            say(f"         {safe(drift.note)}", f"         {paint(how, dim=True)}")
    anchored = counted(found.checked, "memory") + " about code"
    if found.results:
        advice = "Run `oak confirm ID` if one still holds, else `oak resolve ID`."
        say(f"\n{len(found.results):,} of {anchored}. {advice}")
    else:
        say(f"Nothing is stale ({anchored}).")


@app.add("oak confirm m-7k2q --file src/auth/tokens.py#rotate", "oak confirm --review main")
def confirm(
    ids: Annotated[Texts, Argument(help="Ids or unique starts of them.")] = None,
    review: Annotated[
        Text, Option(metavar="BASE", help="All that `oak review BASE` lists as affected.")
    ] = None,
    files: Annotated[
        Texts, Option("--file", metavar="ANCHOR", help="Anchor it to this code as well.")
    ] = None,
    **credit: Unpack[Credit],
) -> None:
    """Record that a memory still holds for today's code."""
    if review and (ids or files):
        raise BadParameter("--review chooses the memories, so it goes with neither ids nor --file.")
    if review:
        confirmed = api.confirm_review(open_store(), review, **credit)
    else:
        confirmed = api.confirm(open_store(), ids, files=files or (), **credit)
    for each in emit(confirmed).results:
        say(f"Confirmed {paint_id(each.id)}  {safe(each.title)}")
        for old, new in each.moved.items():
            say(safe(f"  {old} is now {new}"))
        for old in each.gone:
            say(safe(f"  {old} is gone. It stays an anchor; `oak edit --file` replaces it."))
    say_commit(confirmed.commit)


@app.add("oak why src/auth/refresh.py:42", "oak why src/auth/refresh.py#refresh_token")
def why(
    place: Annotated[str, Argument(metavar="PATH[:LINE]", help="A file, folder, line or PATH#SYMBOL.")],
    include_resolved: Annotated[bool, Option("--include-resolved", help="Any status.")] = False,
) -> None:
    """Show the decisions and gotchas behind some code."""
    found = emit(api.why(open_store(), place, include_resolved=include_resolved))
    place = safe(found.target + (f" (in {found.symbol})" if found.symbol and "#" not in found.target else ""))
    say(paint(place, bold=True) if found.results or found.history else f"Nothing is recorded about {place}.")
    for each in found.results:
        drift = paint(f"  [code {each.drift}]", _STATE_COLOURS[each.drift]) if each.drift else ""
        say(f"\n{paint_id(each.id)}  {each.type}  {paint(each.title, bold=True)}{drift}")
        if rest := after_title(each.title, api.headings_as_labels(each.body)):
            say(paragraph(textwrap.shorten(rest, _BODY_LENGTH), "  "))
        status = each.status if each.status != "active" else None
        facts = [
            each.anchor,
            each.author,
            local_day(each.created),
            status,
            each.caveat,
            each.origin and f"from {each.origin}",
        ]
        say("  " + paint(", ".join(filter(None, facts)), dim=True))
    for past in found.history:
        say(f"\n{paint_id(past.short_id)}  history: {past.kind}  {paint(past.subject, bold=True)}")
        say(paragraph(past.reason, "  "))
        say("  " + paint(f"{past.anchor}, {past.author}, {local_day(past.at)}", dim=True))
