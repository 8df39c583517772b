"""Adding, sharing, refreshing and closing plans."""

import os
from collections.abc import Iterator
from dataclasses import replace

from oakgit import files, parsing, plainyaml
from oakgit.errors import OakError, UsageError
from oakgit.journal import events, plans, tools
from oakgit.memories import transitions
from oakgit.memories.plans import Plan, captured_plans, matching_plans, parse_plan, show_plan
from oakgit.memories.sharing import Shared, committed_versions, publish
from oakgit.records import read
from oakgit.records.model import STATUSES, Record, new_id
from oakgit.sessions.database.opening import after_write
from oakgit.store.filters import Filter, given, words
from oakgit.store.store import Store


def add_plan(store: Store, file: str, *, title: str | None = None, session: str | None = None) -> Shared:
    """Commit a markdown file as a plan. Adding the same file again updates that plan."""
    path = os.path.realpath(os.path.expanduser(file))
    if not os.path.isfile(path):
        raise OakError(f"{file} is not a file.")
    source = tools.relative(path, store.repo.root)
    if source.startswith("oak/plans/"):
        raise OakError(f"{file} is a plan already.")
    record = parse_plan(new_id("plan", f"file {source}"), _text(path), source)
    extra = record.extra | ({} if os.path.isabs(source) else {"source": source})
    record = replace(record, session=session, extra=extra)
    return publish(
        store, record, verb="add plan", title=title, session=session, earlier=_earlier(store, source, None)
    )


def share_plan(store: Store, id: str) -> Shared:
    """Commit a captured plan to `oak/plans/`. Sharing it again commits what has changed in it since."""
    plan = show_plan(store, id)
    private = captured_plans(store).get(plan.id)
    if private is None:
        return Shared(plan.id, plan.path or "", plan.title, None, None)
    record = parse_plan(plan.id, private.body, private.source or "plan.md")
    record = replace(record, status=private.status, created=private.created, session=private.session)
    return publish(store, record, earlier=_earlier(store, private.source, private))


def refresh_plan(store: Store, id: str) -> Plan:
    """Read a plan's source file again. A shared plan takes the change, and keeps its own edits."""
    plan = show_plan(store, id)
    private = captured_plans(store).get(plan.id)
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
        publish(store, parse_plan(plan.id, text, plan.source), earlier=_earlier(store, plan.source, private))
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
    chosen = (
        matching_plans(store, ids) if isinstance(ids, Filter) else [show_plan(store, id) for id in words(ids)]
    )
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
        yield from (
            parse_plan(private.id, text, source or "plan.md") for text in texts if text and text.strip()
        )
    elif source and not os.path.isabs(source):
        yield from (version for _, version in committed_versions(store.repo, source))


def _amend(store: Store, plan: Plan, **change: str) -> None:
    event = {"kind": "amend", "key": plan.id, "path": plan.source} | change
    events.add(store.repo, plan.session or events.LOOSE_PLANS, "import", [event])
    after_write(store)


def _text(path: str) -> str:
    with open(path, "rb") as file:
        return plainyaml.decode(path, file.read(read.MAX_BYTES + 1))
