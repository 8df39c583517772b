"""Plans: captured privately from sessions, and tracked in `oak/plans/` once someone shares them."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from oakgit import files, parsing, plainyaml
from oakgit.errors import FileError, OakError, UsageError
from oakgit.journal import events, labels, plans, tools
from oakgit.memories import transitions
from oakgit.memories.sharing import Shared, committed_versions, publish
from oakgit.records import read
from oakgit.records.model import STATUSES, Record, expand_id, new_id
from oakgit.records.titles import one_line
from oakgit.search.sessions import shared_plan_ids
from oakgit.sessions.database.opening import after_write, opened, recovering
from oakgit.store.filters import EVERYTHING, Filter, given, words
from oakgit.store.pages import Page, paged
from oakgit.store.store import Store


@dataclass(frozen=True)
class Plan:
    id: str
    title: str
    status: str
    shared: bool
    path: str | None
    """Its tracked file, once it is shared."""
    source: str | None
    """The file that it was read from, and can be refreshed from."""
    session: str | None
    created: str | None
    body: str


def list_plans(
    store: Store,
    where: Filter | None = None,
    *,
    status: str | None = None,
    limit: int = 20,
    offset: int = 0,
    wait: bool = True,
) -> Page[Plan]:
    """Shared and private plans together, the newest first; by default of any status."""
    where = where or Filter(statuses=())
    if status:
        where = replace(where, statuses=Filter.of(status=status).statuses)
    return paged(_matching(store, where, wait), limit, offset)


def show_plan(store: Store, id: str) -> Plan:
    """The plan with that id, or with the only id that begins so."""
    everything = {plan.id: plan for plan in _matching(store, EVERYTHING)}
    return everything[expand_id(id, everything, "plan", "oak plans")]


def add_plan(store: Store, file: str, *, title: str | None = None, session: str | None = None) -> Shared:
    """Commit a markdown file as a plan. Adding the same file again updates that plan."""
    path = os.path.realpath(os.path.expanduser(file))
    if not os.path.isfile(path):
        raise OakError(f"{file} is not a file.")
    source = tools.relative(path, store.repo.root)
    if source.startswith("oak/plans/"):
        raise OakError(f"{file} is a plan already.")
    record = _parsed(new_id("plan", f"file {source}"), _text(path), source)
    extra = record.extra | ({} if os.path.isabs(source) else {"source": source})
    record = replace(record, session=session, extra=extra)
    return publish(
        store, record, verb="add plan", title=title, session=session, earlier=_earlier(store, source, None)
    )


def share_plan(store: Store, id: str) -> Shared:
    """Commit a captured plan to `oak/plans/`. Sharing it again commits what has changed in it since."""
    plan = show_plan(store, id)
    private = _captured(store).get(plan.id)
    if private is None:
        return Shared(plan.id, plan.path or "", plan.title, None, None)
    record = _parsed(plan.id, private.body, private.source or "plan.md")
    record = replace(record, status=private.status, created=private.created, session=private.session)
    return publish(store, record, earlier=_earlier(store, private.source, private))


def refresh_plan(store: Store, id: str) -> Plan:
    """Read a plan's source file again. A shared plan takes the change, and keeps its own edits."""
    plan = show_plan(store, id)
    private = _captured(store).get(plan.id)
    if not plan.source:
        raise OakError(f"{plan.id} has no source file to refresh from.")
    if private:
        journal = private.session or events.LOOSE_PLANS
        # Only the journal may name a file outside the repository: a clone can bring a database along.
        named = any(entry.get("path") == plan.source for entry in events.read(store.repo, journal))
        text = plans.read(os.path.join(store.repo.root, plan.source)) if named else None
    else:
        path = files.inside(store.repo.root, plan.source)
        text = _text(path) if os.path.isfile(path) and path.lower().endswith((".md", ".markdown")) else None
    if not text or not text.strip():
        raise OakError(f"{plan.source} is gone or empty, so {plan.id} stays as it is.")
    if private and text != private.body:
        _amend(store, private, text=text)
    if plan.shared:
        publish(store, _parsed(plan.id, text, plan.source), earlier=_earlier(store, plan.source, private))
    return show_plan(store, plan.id)


def move_plans(
    store: Store,
    ids: transitions.Chosen,
    status: str,
    *,
    reason: str | None = None,
    session: str | None = None,
    dry_run: bool = False,
) -> transitions.Changed:
    """Mark plans `done`, `abandoned` or `active` again, in one commit. A private plan stays private."""
    status = given("status", parsing.choice, status, STATUSES["plan"])
    if not ids:
        raise UsageError("Say which plans: give ids, or a filter such as --older-than 90d.")
    chosen = _matching(store, ids) if isinstance(ids, Filter) else [show_plan(store, id) for id in words(ids)]
    changed = transitions.Changed(results=(), dry_run=dry_run)
    if shared := [plan.id for plan in chosen if plan.shared]:
        changed = transitions.move(store, shared, status, reason=reason, session=session, dry_run=dry_run)
    private = [plan for plan in chosen if not plan.shared]
    for plan in private:
        if plan.status != status and not dry_run:
            _amend(store, plan, status=status)
    touched = (transitions.Touched(p.id, "", p.title, status, p.status != status) for p in private)
    return replace(changed, results=(*changed.results, *touched))


def _earlier(store: Store, source: str | None, private: Plan | None) -> Iterator[Record]:
    """The former versions of a plan's source that its session's journal or git has."""
    if private:
        entries = events.read(store.repo, private.session or events.LOOSE_PLANS)
        texts = (entry.get("text") for entry in entries if entry["kind"] in ("plan", "amend"))
        yield from (_parsed(private.id, text, source or "plan.md") for text in texts if text and text.strip())
    elif source and not os.path.isabs(source):
        yield from (version for _, version in committed_versions(store.repo, source))


def _amend(store: Store, plan: Plan, **change: str) -> None:
    event = {"kind": "amend", "key": plan.id, "path": plan.source} | change
    events.add(store.repo, plan.session or events.LOOSE_PLANS, "import", [event])
    after_write(store)


@recovering
def _captured(store: Store, wait: bool = True) -> dict[str, Plan]:
    with opened(store, records=False, wait=wait) as db:
        return {row["id"]: _private(row) for row in db.execute("SELECT * FROM captured_plans")}


def _private(row: sqlite3.Row) -> Plan:
    session = None if row["session_id"] == events.LOOSE_PLANS else row["session_id"]
    id, title, status, source = (row[name] for name in ("id", "title", "status", "path"))
    return Plan(id, title, status, False, None, source, session, row["created_at"], row["content"])


def _shared(record: Record, captured: Plan | None) -> Plan:
    source = captured.source if captured else str(record.extra.get("source") or "") or None
    facts = (record.path, source, record.session, record.created, _with_todos(record))
    return Plan(record.id, record.title, record.status, True, *facts)


def _matching(store: Store, where: Filter, wait: bool = True) -> list[Plan]:
    """The plans that pass a filter, the newest first. Its `session` may be the start of an id."""
    private, catalog = _captured(store, wait), store.catalog(wait=wait)
    shared = shared_plan_ids(catalog)
    me = (store.repo.author() or "") if where.author else ""
    found = [
        _readable(plan) for plan in private.values() if plan.id not in shared and _passes(plan, where, me)
    ]
    for record in catalog.select(replace(where, kinds=("plan",), session=None)):
        found.append(_shared(record, private.get(record.id)))
    found.sort(key=lambda plan: (plan.created or "", plan.id), reverse=True)
    return [plan for plan in found if (plan.session or "").startswith(where.session or "")]


def _passes(private: Plan, where: Filter, author: str) -> bool:
    """A private plan has no type, tags or anchors, and is never archived."""
    created = private.created or ""
    return (
        not (where.types or where.tags or where.files or where.archived)
        and (not where.statuses or private.status in where.statuses)
        and (where.author or "").casefold() in author.casefold()
        and (where.since or "") <= created
        and (not where.before or created < where.before)
    )


def _text(path: str) -> str:
    with open(path, "rb") as file:
        return plainyaml.decode(path, file.read(read.MAX_BYTES + 1))


def _parsed(id: str, text: str, source: str) -> Record:
    """A plan's markdown as a record, with its heading as the title and any header of its own kept."""
    if not text.strip():
        raise UsageError(f"{source} is empty.")
    record = read.parse(f"oak/plans/{os.path.basename(source)}", text.encode())
    untitled = record.body.strip() == text.strip() or "name" in record.extra
    title = labels.plan_title(text, source) if untitled else record.title
    extra = {key: value for key, value in record.extra.items() if key not in ("overview", "todos")}
    return replace(record, id=id, title=title, body=_with_todos(record), extra=extra)


def _with_todos(record: Record) -> str:
    """A plan's text, with the overview and the to-dos that Cursor keeps in its header."""
    todos = record.extra.get("todos")
    lines = [
        f"- [{'x' if todo.get('status') == 'completed' else ' '}] {one_line(str(todo.get('content') or ''))}"
        if isinstance(todo, dict)
        else f"- [ ] {one_line(str(todo))}"
        for todo in (todos if isinstance(todos, list) else [todos] if todos else [])
    ]
    parts = (record.extra.get("overview"), record.body, lines and "## To-dos\n\n" + "\n".join(lines))
    return "\n\n".join(str(part) for part in parts if part)


def _readable(private: Plan) -> Plan:
    """A captured plan as it would read once shared, if it has a header."""
    if private.body.lstrip().startswith("---"):
        with suppress(FileError):
            return replace(private, body=_parsed(private.id, private.body, private.source or "plan.md").body)
    return private
