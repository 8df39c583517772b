"""The session and plan pages."""

from oakgit import api
from oakgit.api import Store
from oakgit.web.routing import PAGE_SIZE, Notice, Params, View, action, page

_OFFERED = 100
"""How many recent sessions are suggested for linking. Any other is linked by its id or title."""


@page("/sessions")
def sessions(store: Store, params: Params) -> View:
    status, agent = params["status"] or None, params["agent"] or None
    found = api.list_sessions(store, limit=PAGE_SIZE, offset=params.offset, status=status, agent=agent)
    return View("sessions", vars(found))


@page("/sessions/{id:path}")
def session(store: Store, params: Params) -> View:
    shown = api.show_session(store, params["id"], limit=PAGE_SIZE, offset=params.offset, from_end=True)
    return View("session", {"session": shown, "others": api.list_sessions(store, limit=_OFFERED).results})


@action("/sessions/complete")
def complete(store: Store, params: Params) -> Notice:
    api.complete_session(store, params["id"])
    return Notice("Marked the session as completed.")


@action("/sessions/summarize")
def summarize(store: Store, params: Params) -> Notice:
    before = api.show_session(store, params["id"], limit=0, find_related=False).summary
    is_new = api.summarize_session(store, params["id"]).summary != before
    return Notice("Regenerated the summary." if is_new else "The summary is unchanged.")


@action("/sessions/rename")
def rename(store: Store, params: Params) -> Notice:
    api.retitle_session(store, params["id"], params["title"])
    return Notice("Renamed the session.")


@action("/sessions/share")
def share_summary(store: Store, params: Params) -> Notice:
    shared = api.share_session(store, params["id"], summary=params["summary"])
    return Notice("Shared the summary as a memory.", shared.commit)


@action("/sessions/link")
def link(store: Store, params: Params) -> Notice:
    api.link_session(store, params["id"], params["other"], related=bool(params["related"]))
    return Notice("Linked the sessions.")


@action("/sessions/unlink")
def unlink(store: Store, params: Params) -> Notice:
    api.unlink_session(store, params["id"], params["related"] or None)
    return Notice("Unlinked the sessions.")


@action("/sessions/delete")
def delete(store: Store, params: Params) -> Notice:
    api.delete_sessions(store, params["id"])
    return Notice("Deleted the session. Its memories and commits stay.", then="/sessions")


@page("/plans")
def plan_list(store: Store, params: Params) -> View:
    found = api.list_plans(store, status=params["status"], limit=PAGE_SIZE, offset=params.offset)
    return View("plans", vars(found))


@page("/plans/{id:path}")
def plan(store: Store, params: Params) -> View:
    return View("plan", {"plan": api.show_plan(store, params["id"])})


@action("/plans/refresh")
def refresh(store: Store, params: Params) -> Notice:
    return Notice(f"Read {api.refresh_plan(store, params['id']).source} again.")


@action("/plans/share")
def share(store: Store, params: Params) -> Notice:
    shared = api.share_plan(store, params["id"])
    return Notice(f"Shared as {shared.path}.", shared.commit)


@action("/plans/move")
def move(store: Store, params: Params) -> Notice:
    moved = api.move_plans(store, params.ids, params["status"])
    return Notice(f"The plan is now {moved.results[0].status}.", moved.commit)
