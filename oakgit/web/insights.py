"""The entity graph and the report pages."""

import time
from functools import lru_cache

from oakgit import api
from oakgit.api import ENTITY_TYPES as TYPES
from oakgit.api import Store
from oakgit.web.drawing import draw
from oakgit.web.routing import Asked, Done, View, action, page

_DRAWN = 12


@page("/entities")
def graph(store: Store, asked: Asked) -> View:
    overview = not (asked["q"] or asked["type"])
    type = "system" if overview else asked["type"]
    found = api.entities(store, query=asked["q"], entity_type=type, limit=_DRAWN)
    if overview and not found.results:
        found = api.entities(store, limit=_DRAWN)
    return View("entities", {"graph": found, "drawing": draw(found), "types": TYPES})


@page("/reports")
def report_list(store: Store, asked: Asked) -> View:
    kinds, timed = api.list_reports(store), api.list_schedules(store)
    return View("reports", {"kinds": kinds.results, "schedules": timed.results})


@page("/reports/{id}")
def report(store: Store, asked: Asked) -> View:
    """A report's name gives it as of now, and a saved one's file name as it was saved."""
    if saved := api.saved_report(store, asked["id"]):
        return View("report", {"path": saved.path, "text": saved.markdown})
    inputs = api.records_version(store), api.journal_version(store), time.time() // 60
    return View("report", {"text": _made(store, asked["id"], asked["since"], inputs)})


@lru_cache(maxsize=8)
def _made(store: Store, name: str, since: str, inputs: object) -> str:
    """An open page asks again every few seconds, and a report takes far longer than any other page."""
    return api.make_report(store, name, since=since).markdown


@action("/reports/save")
def save(store: Store, asked: Asked) -> Done:
    made = api.run_report(store, asked["id"], since=asked["since"])
    return Done(f"Saved as {made.path}.", made.commit, "/reports")


@action("/reports/schedule")
def schedule(store: Store, asked: Asked) -> Done:
    api.enable_schedule(store, asked["id"], enabled=bool(asked["on"]))
    return Done(f"The schedule is {'on' if asked['on'] else 'off'}.")
