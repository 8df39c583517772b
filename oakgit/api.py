"""The operations, as users of the library see them."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from oakgit.agents.install.connect import agent_status, install_agents, uninstall_agents
from oakgit.database.querying import sql
from oakgit.database.sql import build_database
from oakgit.errors import OakError
from oakgit.evidence.learnings import explain
from oakgit.evidence.stale import stale
from oakgit.evidence.why import why
from oakgit.index.code import index_code
from oakgit.index.exclusions import exclude
from oakgit.learnings.backlog import add_item, backlog, move_item, priorities, suggest
from oakgit.learnings.browsing import decisions, learnings, patterns
from oakgit.learnings.consolidation import consolidate
from oakgit.learnings.entities import entities
from oakgit.learnings.feedback import feedback
from oakgit.learnings.inbox.triage import accept, dismiss, edit_proposal, inbox, show_proposal
from oakgit.learnings.observations import consult, decision, deviation, done, explore, learning, observe
from oakgit.learnings.topics import semantic_search
from oakgit.memories.confirming import confirm
from oakgit.memories.editing import edit, file, rewrite
from oakgit.memories.plans import add_plan, list_plans, move_plans, refresh_plan, share_plan, show_plan
from oakgit.memories.reading import log, memories
from oakgit.memories.remember import remember
from oakgit.memories.sharing import share_session
from oakgit.memories.show import fetch, show
from oakgit.memories.transitions import archive, delete, move, reopen, resolve, supersede, tag, unarchive
from oakgit.records.model import Record
from oakgit.reports.reports import list_reports, make_report, run_report
from oakgit.reports.schedules import add_schedule, enable_schedule, list_schedules, remove_schedule, run_due
from oakgit.reports.stats import stats
from oakgit.search.context import context
from oakgit.search.find import search
from oakgit.sessions.actions import (
    complete_session,
    link_session,
    retitle_session,
    summarize_session,
    unlink_session,
)
from oakgit.sessions.deleting import delete_sessions, prune
from oakgit.sessions.details import show_session
from oakgit.sessions.importing import import_transcripts
from oakgit.sessions.listing import list_sessions, session_activity
from oakgit.setup.doctor import doctor, reindex
from oakgit.setup.init import deinit, init
from oakgit.store.filters import Filter
from oakgit.store.store import Store
from oakgit.team.check.check import check
from oakgit.team.elsewhere import context_elsewhere, search_elsewhere, show_elsewhere
from oakgit.team.merge.driver import install_driver
from oakgit.team.merge.merging import merge
from oakgit.team.news import news
from oakgit.team.proposing.proposal import propose
from oakgit.team.remotes import add_remote, list_remotes, open_remote, remove_remote, sync_remotes
from oakgit.team.review import review
from oakgit.transfer.backup import backup
from oakgit.transfer.export import export
from oakgit.transfer.importing import import_from, restore_backup
from oakgit.writes.status import commit, restore, status

__all__ = ["Filter", "Oak", "OakError", "Record"]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _method(
    operation: Callable[Concatenate[Store, Arguments], Result],
) -> Callable[Concatenate[Store, Arguments], Result]:
    """An operation that looks at the files once a call, as it does in a command."""

    @wraps(operation)
    def method(store: Store, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        with store.steady():
            return operation(store, *arguments, **options)

    return method


class Oak(Store):
    """The knowledge of one repository. Each method is the function that the commands and tools call."""

    # Set-up
    init = _method(init)
    deinit = _method(deinit)
    doctor = _method(doctor)
    reindex = _method(reindex)
    index_code = _method(index_code)
    exclude = _method(exclude)
    install_agents = _method(install_agents)
    uninstall_agents = _method(uninstall_agents)
    agent_status = _method(agent_status)

    # Writing
    remember = _method(remember)
    edit = _method(edit)
    file = _method(file)
    rewrite = _method(rewrite)
    resolve = _method(resolve)
    supersede = _method(supersede)
    reopen = _method(reopen)
    move = _method(move)
    archive = _method(archive)
    unarchive = _method(unarchive)
    tag = _method(tag)
    delete = _method(delete)
    confirm = _method(confirm)
    status = _method(status)
    commit = _method(commit)
    restore = _method(restore)

    # Reading
    search = _method(search)
    context = _method(context)
    show = _method(show)
    fetch = _method(fetch)
    memories = _method(memories)
    log = _method(log)
    stale = _method(stale)
    why = _method(why)

    # Teams
    check = _method(check)
    review = _method(review)
    merge = _method(merge)
    install_driver = _method(install_driver)
    news = _method(news)
    propose = _method(propose)
    add_remote = _method(add_remote)
    list_remotes = _method(list_remotes)
    sync_remotes = _method(sync_remotes)
    remove_remote = _method(remove_remote)
    open_remote = _method(open_remote)
    search_elsewhere = _method(search_elsewhere)
    context_elsewhere = _method(context_elsewhere)
    show_elsewhere = _method(show_elsewhere)

    # Learnings
    learnings = _method(learnings)
    decisions = _method(decisions)
    patterns = _method(patterns)
    semantic_search = _method(semantic_search)
    explain = _method(explain)
    consult = _method(consult)
    observe = _method(observe)
    learning = _method(learning)
    decision = _method(decision)
    explore = _method(explore)
    deviation = _method(deviation)
    done = _method(done)
    feedback = _method(feedback)
    entities = _method(entities)
    consolidate = _method(consolidate)
    backlog = _method(backlog)
    suggest = _method(suggest)
    priorities = _method(priorities)
    add_item = _method(add_item)
    move_item = _method(move_item)
    inbox = _method(inbox)
    show_proposal = _method(show_proposal)
    edit_proposal = _method(edit_proposal)
    accept = _method(accept)
    dismiss = _method(dismiss)

    # Sessions and plans
    list_sessions = _method(list_sessions)
    show_session = _method(show_session)
    session_activity = _method(session_activity)
    complete_session = _method(complete_session)
    retitle_session = _method(retitle_session)
    summarize_session = _method(summarize_session)
    link_session = _method(link_session)
    unlink_session = _method(unlink_session)
    share_session = _method(share_session)
    delete_sessions = _method(delete_sessions)
    prune = _method(prune)
    import_transcripts = _method(import_transcripts)
    list_plans = _method(list_plans)
    show_plan = _method(show_plan)
    add_plan = _method(add_plan)
    share_plan = _method(share_plan)
    refresh_plan = _method(refresh_plan)
    move_plans = _method(move_plans)

    # Analysis
    sql = _method(sql)
    build_database = _method(build_database)
    stats = _method(stats)
    list_reports = _method(list_reports)
    make_report = _method(make_report)
    run_report = _method(run_report)
    list_schedules = _method(list_schedules)
    add_schedule = _method(add_schedule)
    enable_schedule = _method(enable_schedule)
    remove_schedule = _method(remove_schedule)
    run_due = _method(run_due)

    # Moving data
    import_from = _method(import_from)
    restore_backup = _method(restore_backup)
    export = _method(export)
    backup = _method(backup)
