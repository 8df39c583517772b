"""resolve, supersede, reopen, archive, unarchive, delete and tag."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any

import typer

from oakgit import api
from oakgit.api import Changed, Chosen, Filter, Store
from oakgit.cli.filters import filtered
from oakgit.cli.invocation import open_store
from oakgit.cli.options import DryRun, Reason, Session, example
from oakgit.cli.output import abridged, emit, paint, paint_id, safe
from oakgit.errors import UsageError

app = typer.Typer()

Ids = Annotated[list[str] | None, typer.Argument(help="Ids or unique starts of them. Or use the filters.")]


@app.command(
    epilog=example(
        'oak resolve m-7k2q --reason "Refresh now takes a per-user lock" --commit HEAD',
        "oak resolve --from-session 5b1e0c52 --dry-run",
    )
)
@filtered(without=("status", "include_resolved"), status="active")
def resolve(
    where: Filter | None,
    ids: Ids = None,
    reason: Reason = None,
    session: Session = None,
    status: Annotated[str, typer.Option(help="resolved or superseded.")] = "resolved",
    by: Annotated[str | None, typer.Option(metavar="ID", help="The memory that supersedes them.")] = None,
    commit: Annotated[str | None, typer.Option(metavar="REV", help="The commit that made the fix.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Mark memories as dealt with."""
    if session and not ids and not where:
        raise UsageError("--session says who resolves. To resolve what a session wrote, use --from-session.")
    changed = api.resolve(
        open_store(),
        _chosen(ids, where),
        reason=reason,
        session=session,
        status=status,
        by=by,
        commit=commit,
        dry_run=dry_run,
    )
    report("resolved" if status == "resolved" and not by else "superseded", changed)


@app.command(epilog=example("oak supersede m-7k2q --by m-9d4x", "oak supersede OLD NEW"))
@filtered()
def supersede(
    where: Filter | None,
    ids: Ids = None,
    by: Annotated[str | None, typer.Option(metavar="ID", help="The memory that replaces them.")] = None,
    reason: Reason = None,
    session: Session = None,
    dry_run: DryRun = False,
) -> None:
    """Mark memories as replaced by another."""
    store = open_store()
    if not by and ids and len(ids) == 2:
        ids, by = _old_and_new(store, ids)
    if not by:
        raise UsageError(
            "Name the replacement with --by ID. With none, use `oak resolve --status superseded`."
        )
    changed = api.supersede(
        store, _chosen(ids, where), by=by, reason=reason, session=session, dry_run=dry_run
    )
    report("superseded", changed)


def _old_and_new(store: Store, ids: list[str]) -> tuple[list[str], str]:
    old, new = (api.show(store, id) for id in ids)
    if (new.created or "") < (old.created or ""):  # the two may have been meant the other way round
        raise UsageError(
            f"{new.id} is the older one. Say which replaces which: `oak supersede OLD --by NEW`."
        )
    return [old.id], new.id


def plain(operation: Callable[..., Changed], done: str, **filters: Any) -> Callable[..., None]:
    """A command that needs nothing but its records. `filters` are the arguments of `filtered`."""

    @filtered(**filters)
    def command(
        where: Filter | None,
        ids: Ids = None,
        reason: Reason = None,
        session: Session = None,
        dry_run: DryRun = False,
    ) -> None:
        changed = operation(
            open_store(), _chosen(ids, where), reason=reason, session=session, dry_run=dry_run
        )
        report(done, changed)

    return command


app.command(
    "reopen", help="Make records active again.", epilog=example("oak reopen m-7k2q", "oak reopen --tag flaky")
)(plain(api.reopen, "reopened", status="resolved,superseded"))
app.command(
    "archive",
    help="Hide records without deleting them.",
    epilog=example("oak archive m-7k2q", "oak archive --status resolved --older-than 90d"),
)(plain(api.archive, "archived"))
app.command(
    "unarchive",
    help="Show archived records again.",
    epilog=example("oak unarchive m-7k2q", "oak unarchive --tag auth"),
)(plain(api.unarchive, "unarchived", archived=True))
app.command(
    "delete",
    help="Delete records. Git's history keeps them.",
    epilog=example("oak delete m-7k2q", "oak delete --archived --dry-run"),
)(plain(api.delete, "deleted"))


@app.command(
    epilog=example(
        "oak tag m-7k2q auth jwt",
        "oak tag m-7k2q m-9d4x --add auth --remove misc",
        "oak tag --file src/auth --add auth",
    )
)
@filtered()
def tag(
    where: Filter | None,
    ids: Ids = None,
    add: Annotated[list[str] | None, typer.Option("--add", "-a", metavar="TAG", help="A tag to add.")] = None,
    remove: Annotated[
        list[str] | None, typer.Option("--remove", metavar="TAG", help="A tag to remove.")
    ] = None,
    reason: Reason = None,
    session: Session = None,
    dry_run: DryRun = False,
) -> None:
    """Add and remove tags."""
    store = open_store()
    if ids and not add and not remove:
        ids, add = ([], ids) if where else _ids_and_tags(store, ids)
    changed = api.tag(
        store, _chosen(ids, where), add=add, remove=remove, reason=reason, session=session, dry_run=dry_run
    )
    report("tagged", changed)


def _ids_and_tags(store: Store, words: list[str]) -> tuple[list[str], list[str]]:
    """The first word is an id, and so is any with an id's own form: the tag `db` may start one by chance."""
    ids = words[:1]
    tags: list[str] = []
    for word in words[1:]:
        found = api.find_beside(store, words[0], word)
        is_id = any(record.id == word or re.match(r"[mpb]-", word) for record in found)
        (ids if is_id else tags).append(word.removeprefix("+"))
    return ids, tags


def _chosen(ids: list[str] | None, where: Filter | None) -> Chosen:
    if ids and where:
        raise UsageError("Give ids or filters, not both.")
    return where or ids


def report(done: str, changed: Changed) -> None:
    """Print the result of any transition. `done` is its past participle."""
    emit(changed, partial(_lines, done))


def _lines(done: str, changed: Changed) -> Iterator[str]:
    lead = f"Would be {done}:" if changed.dry_run else done.capitalize()
    lines = [
        f"{lead if record.changed else 'Unchanged:'} {paint_id(record.id)}  {safe(record.title)}"
        for record in changed.results
    ]
    yield from lines if changed.dry_run else abridged(lines)
    if not changed.results:
        yield "No record matches."
    if changed.commit:
        yield paint(f"  commit {changed.commit[:7]} on {changed.branch}", dim=True)
