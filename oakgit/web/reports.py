"""The report pages."""

import time
from functools import lru_cache

from oakgit import api
from oakgit.api import Store
from oakgit.web.routing import Notice, Params, View, action, page


@page("/reports")
def report_list(store: Store, params: Params) -> View:
    kinds, timed = api.list_reports(store), api.list_schedules(store)
    return View("reports", {"kinds": kinds.results, "schedules": timed.results})


@page("/reports/{id}")
def report(store: Store, params: Params) -> View:
    """A report's name gives it as of now, and a saved one's file name as it was saved."""
    if saved := api.saved_report(store, params["id"]):
        return View("report", {"path": saved.path, "text": saved.markdown})
    inputs = api.records_version(store), api.journal_version(store), time.time() // 60
    return View("report", {"text": _made(store, params["id"], params["since"], inputs)})


@lru_cache(maxsize=8)
def _made(store: Store, name: str, since: str, inputs: object) -> str:
    """An open page asks again every few seconds, and a report takes far longer than any other page."""
    return api.make_report(store, name, since=since).markdown


@action("/reports/save")
def save(store: Store, params: Params) -> Notice:
    made = api.run_report(store, params["id"], since=params["since"])
    return Notice(f"Saved as {made.path}.", made.commit, "/reports")


@action("/reports/schedule")
def schedule(store: Store, params: Params) -> Notice:
    api.enable_schedule(store, params["id"], enabled=bool(params["on"]))
    return Notice(f"The schedule is {'on' if params['on'] else 'off'}.")
