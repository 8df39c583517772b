"""The session and plan pages."""

from oakgit import api
from oakgit.api import Store
from oakgit.web.routing import PAGE_SIZE, Asked, Done, View, action, page

_OFFERED = 100
"""How many recent sessions are suggested for linking. Any other is linked by its id or title."""


@page("/sessions")
def sessions(store: Store, asked: Asked) -> View:
    status, agent = asked["status"] or None, asked["agent"] or None
    found = api.list_sessions(store, limit=PAGE_SIZE, offset=asked.offset, status=status, agent=agent)
    return View("sessions", vars(found))


@page("/sessions/{id:path}")
def session(store: Store, asked: Asked) -> View:
    shown = api.show_session(store, asked["id"], limit=PAGE_SIZE, offset=asked.offset, from_end=True)
    return View("session", {"session": shown, "others": api.list_sessions(store, limit=_OFFERED).results})


@action("/sessions/complete")
def complete(store: Store, asked: Asked) -> Done:
    api.complete_session(store, asked["id"])
    return Done("Marked the session as completed.")


@action("/sessions/summarize")
def summarize(store: Store, asked: Asked) -> Done:
    before = api.show_session(store, asked["id"], limit=0, find_related=False).summary
    is_new = api.summarize_session(store, asked["id"]).summary != before
    return Done("Regenerated the summary." if is_new else "The summary is unchanged.")


@action("/sessions/rename")
def rename(store: Store, asked: Asked) -> Done:
    api.retitle_session(store, asked["id"], asked["title"])
    return Done("Renamed the session.")


@action("/sessions/share")
def share_summary(store: Store, asked: Asked) -> Done:
    shared = api.share_session(store, asked["id"], summary=asked["summary"])
    return Done("Shared the summary as a memory.", shared.commit)


@action("/sessions/link")
def link(store: Store, asked: Asked) -> Done:
    api.link_session(store, asked["id"], asked["other"], related=bool(asked["related"]))
    return Done("Linked the sessions.")


@action("/sessions/unlink")
def unlink(store: Store, asked: Asked) -> Done:
    api.unlink_session(store, asked["id"], asked["related"] or None)
    return Done("Unlinked the sessions.")


@action("/sessions/delete")
def delete(store: Store, asked: Asked) -> Done:
    api.delete_sessions(store, asked["id"])
    return Done("Deleted the session. Its memories and commits stay.", then="/sessions")


@page("/plans")
def plan_list(store: Store, asked: Asked) -> View:
    found = api.list_plans(store, status=asked["status"], limit=PAGE_SIZE, offset=asked.offset)
    return View("plans", vars(found))


@page("/plans/{id:path}")
def plan(store: Store, asked: Asked) -> View:
    return View("plan", {"plan": api.show_plan(store, asked["id"])})


@action("/plans/refresh")
def refresh(store: Store, asked: Asked) -> Done:
    return Done(f"Read {api.refresh_plan(store, asked['id']).source} again.")


@action("/plans/share")
def share(store: Store, asked: Asked) -> Done:
    shared = api.share_plan(store, asked["id"])
    return Done(f"Shared as {shared.path}.", shared.commit)


@action("/plans/move")
def move(store: Store, asked: Asked) -> Done:
    moved = api.move_plans(store, asked.ids, asked["status"])
    return Done(f"The plan is now {moved.results[0].status}.", moved.commit)
