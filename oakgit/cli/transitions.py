"""resolve, supersede, reopen, archive, unarchive, delete and tag."""

import re
from typing import Annotated, Unpack

from typer import Argument, Option

from oakgit import api
from oakgit.api import Filter
from oakgit.cli.commands import Commands
from oakgit.cli.filters import filtered
from oakgit.cli.invocation import open_store
from oakgit.cli.options import Credit, DryRun, Text, Texts
from oakgit.cli.output import abridged, emit, paint_id, safe, say, say_commit
from oakgit.errors import UsageError

app = Commands()

Ids = Annotated[Texts, Argument(help="Ids or unique starts of them. Or use the filters.")]


class ChangeOptions(Credit):
    dry_run: DryRun


@app.add(
    'oak resolve m-7k2q --reason "Refresh now takes a per-user lock" --commit HEAD',
    "oak resolve --from-session 5b1e0c52 --dry-run",
)
@filtered(without=("status", "include_resolved"), status="active")
def resolve(
    where: Filter | None,
    ids: Ids = None,
    status: Annotated[str, Option(help="resolved or superseded.")] = "resolved",
    by: Annotated[Text, Option(metavar="ID", help="The memory that supersedes them.")] = None,
    commit: Annotated[Text, Option(metavar="REV", help="The commit that made the fix.")] = None,
    **change: Unpack[ChangeOptions],
) -> None:
    """Mark memories as dealt with."""
    if change["session"] and not ids and not where:
        raise UsageError("--session says who resolves. To resolve what a session wrote, use --from-session.")
    changed = api.resolve(open_store(), chosen(ids, where), status=status, by=by, commit=commit, **change)
    report("superseded" if by or status.lower() == "superseded" else "resolved", changed)


@app.add("oak supersede m-7k2q --by m-9d4x", "oak supersede OLD NEW")
@filtered()
def supersede(
    where: Filter | None,
    ids: Ids = None,
    by: Annotated[Text, Option(metavar="ID", help="The memory that replaces them.")] = None,
    **change: Unpack[ChangeOptions],
) -> None:
    """Mark memories as replaced by another."""
    store = open_store()
    if not by and ids and len(ids) == 2:
        old, new = (api.show(store, id) for id in ids)
        if (new.created or "") < (old.created or ""):  # the two may have been meant the other way round
            raise UsageError(
                f"{new.id} is the older one. Say which replaces which: `oak supersede OLD --by NEW`."
            )
        ids, by = [old.id], new.id
    if not by:
        raise UsageError(
            "Name the replacement with --by ID. With none, use `oak resolve --status superseded`."
        )
    report("superseded", api.supersede(store, chosen(ids, where), by=by, **change))


@app.add("oak reopen m-7k2q", "oak reopen --tag flaky")
@filtered(status="resolved,superseded")
def reopen(where: Filter | None, ids: Ids = None, **change: Unpack[ChangeOptions]) -> None:
    """Make records active again."""
    report("reopened", api.reopen(open_store(), chosen(ids, where), **change))


@app.add("oak archive m-7k2q", "oak archive --status resolved --older-than 90d")
@filtered()
def archive(where: Filter | None, ids: Ids = None, **change: Unpack[ChangeOptions]) -> None:
    """Hide records without deleting them."""
    report("archived", api.archive(open_store(), chosen(ids, where), **change))


@app.add("oak unarchive m-7k2q", "oak unarchive --tag auth")
@filtered(archived=True)
def unarchive(where: Filter | None, ids: Ids = None, **change: Unpack[ChangeOptions]) -> None:
    """Show archived records again."""
    report("unarchived", api.unarchive(open_store(), chosen(ids, where), **change))


@app.add("oak delete m-7k2q", "oak delete --archived --dry-run")
@filtered()
def delete(where: Filter | None, ids: Ids = None, **change: Unpack[ChangeOptions]) -> None:
    """Delete records. Git's history keeps them."""
    report("deleted", api.delete(open_store(), chosen(ids, where), **change))


@app.add(
    "oak tag m-7k2q auth jwt",
    "oak tag m-7k2q m-9d4x --add auth --remove misc",
    "oak tag --file src/auth --add auth",
)
@filtered()
def tag(
    where: Filter | None,
    ids: Ids = None,
    add: Annotated[Texts, Option("--add", "-a", metavar="TAG", help="A tag to add.")] = None,
    remove: Annotated[Texts, Option("--remove", metavar="TAG", help="A tag to remove.")] = None,
    **change: Unpack[ChangeOptions],
) -> None:
    """Add and remove tags."""
    store = open_store()
    if ids and not add and not remove:
        ids, add = ([], ids) if where else _ids_and_tags(store, ids)
    report("tagged", api.tag(store, chosen(ids, where), add=add, remove=remove, **change))


def _ids_and_tags(store: "api.Store", words: list[str]) -> tuple[list[str], list[str]]:
    """The first word is an id, and so is any with an id's own form: the tag `db` may start one by chance."""
    ids = words[:1]
    tags: list[str] = []
    for word in words[1:]:
        found = api.find_beside(store, words[0], word)
        is_id = any(record.id == word or re.match(r"[mpb]-", word) for record in found)
        (ids if is_id else tags).append(word.removeprefix("+"))
    return ids, tags


def chosen(ids: Texts, where: Filter | None) -> Texts | Filter:
    if ids and where:
        raise UsageError("Give ids or filters, not both.")
    return where or ids


def report(done: str, changed: "api.Changed") -> None:
    """Print the result of any transition. `done` is its past participle."""
    lead = f"Would be {done}:" if changed.dry_run else done.capitalize()
    lines = [
        f"{lead if record.changed else 'Unchanged:'} {paint_id(record.id)}  {safe(record.title)}"
        for record in emit(changed).results
    ]
    say(*(lines if changed.dry_run else abridged(lines)))
    if not changed.results:
        say("No record matches.")
    say_commit(changed.commit, changed.branch)
