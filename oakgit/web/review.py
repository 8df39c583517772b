"""The pages of what waits for a person: the inbox, the backlog, stale memories and uncommitted writes."""

import sys

from oakgit import api
from oakgit.api import Store
from oakgit.prose import counted
from oakgit.web.memories import changed, form_of
from oakgit.web.routing import TROUBLES, Asked, Done, View, action, page


@page("/inbox")
def proposals(store: Store, asked: Asked) -> View:
    pending = api.pending_proposals(store)
    return View("inbox", {"rows": asked.cut(pending), "total": len(pending), "proposals": len(pending)})


@page("/inbox/{id}/edit")
def proposal(store: Store, asked: Asked) -> View:
    return View("form", {"form": form_of(api.show_proposal(store, asked["id"]))})


@action("/inbox/save")
def reword(store: Store, asked: Asked) -> View | Done:
    values = {name: asked[name] for name in ("text", "title", "type", "tags", "files")}
    try:
        api.edit_proposal(store, asked["id"], **values)
    except TROUBLES as error:
        return View("form", {"form": asked, "error": error}, 400)
    return Done("Saved. It stays private until you accept it.", then="/inbox")


@action("/inbox/accept")
def accept(store: Store, asked: Asked) -> Done:
    verdicts = api.accept(store, asked.ids).results
    return Done(f"Accepted {counted(len(verdicts), 'proposal')}.", verdicts[-1].commit)


@action("/inbox/dismiss")
def dismiss(store: Store, asked: Asked) -> Done:
    return Done(f"Dismissed {counted(len(api.dismiss(store, asked.ids).results), 'proposal')}.")


@page("/backlog")
def items(store: Store, asked: Asked) -> View:
    found = api.backlog(store, status=asked["status"], tags=asked["tag"], limit=sys.maxsize).results
    return View("backlog", {"rows": asked.cut(found), "total": len(found)})


@action("/backlog/add")
def add(store: Store, asked: Asked) -> Done:
    item = api.add_item(store, asked["text"], priority=asked["priority"], tags=asked["tags"])
    return changed("Drafted", item)


@action("/backlog/move")
def move(store: Store, asked: Asked) -> Done:
    values = {name: asked[name] or None for name in ("status", "assignee", "priority", "reason")}
    return changed("Updated", api.move_item(store, asked.ids, **values))


@action("/backlog/consolidate")
def draft(store: Store, asked: Asked) -> Done:
    done = api.consolidate(store)
    links = counted(len(done.grouped) + len(done.contradictions), "link")
    items = counted(len(done.drafted), "item")
    return Done(f"Made {links} between memories and drafted {items}.", done.commit)


@page("/stale")
def drifted(store: Store, asked: Asked) -> View:
    found = api.stale(store)
    rows = found.results
    return View("stale", {"rows": asked.cut(rows), "total": len(rows), "checked": found.checked})


@action("/commit")
def commit_waiting(store: Store, asked: Asked) -> Done:
    done = api.commit(store)
    said = f"Still waiting: {done.waiting[0].reason}." if done.waiting else "Nothing waits now."
    return Done(said, done.commit)
