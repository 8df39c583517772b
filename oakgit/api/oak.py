"""`Oak`: the operations as methods, for users of the library."""

import os
from collections.abc import Callable
from copy import copy
from functools import wraps
from typing import Concatenate, ParamSpec, Self, TypeVar

from oakgit.api import names as api
from oakgit.store.sources import Progress
from oakgit.store.store import Store, no_progress

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_WATCH_FROM_CALL = 3  # a script that asks once or twice is quicker without a watcher


def _method(
    operation: Callable[Concatenate[Store, Arguments], Result],
) -> Callable[Concatenate["Oak", Arguments], Result]:
    """An operation that checks the files for changes once a call, as it does in a command."""

    @wraps(operation)
    def method(oak: "Oak", /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        oak._calls += 1
        if oak._calls == _WATCH_FROM_CALL:
            oak.watch()
        with oak.store.steady():
            return operation(oak.store, *arguments, **options)

    return method


class Oak:
    """The knowledge of the checkout that holds `path`: by default `OAK_ROOT`, else the current folder."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        note: Callable[[str], None] = lambda text: None,
        progress: Progress = no_progress,
    ) -> None:
        self.store = Store(path, note=note, progress=progress)
        """Internal: what each operation takes as its first argument."""
        self._calls = 0

    def watch(self) -> None:
        """Learn of changes from a file watcher from now on. Otherwise that begins with the third call."""
        self.store.watch()

    def at(self, revision: str | None) -> Self:
        """The knowledge of a commit, branch or tag, read-only."""
        return self._over(self.store.at(revision))

    def open_remote(self, name: str) -> Self:
        """The knowledge of a followed repository, read-only."""
        return self._over(api.open_remote(self.store, name))

    def personal(self) -> Self:
        """Your personal memories, which all your projects share."""
        return self._over(api.open_personal(self.store, create=True))

    def _over(self, store: Store) -> Self:
        other = copy(self)
        other.store, other._calls = store, 0
        return other

    # Set-up
    init = _method(api.init)
    deinit = _method(api.deinit)
    doctor = _method(api.doctor)
    reindex = _method(api.reindex)
    index_code = _method(api.index_code)
    exclude = _method(api.exclude)
    install_agents = _method(api.install_agents)
    uninstall_agents = _method(api.uninstall_agents)
    agent_status = _method(api.agent_status)

    # Writing
    remember = _method(api.remember)
    adopt = _method(api.adopt)
    edit = _method(api.edit)
    file = _method(api.file)
    rewrite = _method(api.rewrite)
    resolve = _method(api.resolve)
    supersede = _method(api.supersede)
    reopen = _method(api.reopen)
    move = _method(api.move)
    archive = _method(api.archive)
    unarchive = _method(api.unarchive)
    tag = _method(api.tag)
    delete = _method(api.delete)
    confirm = _method(api.confirm)
    status = _method(api.status)
    commit = _method(api.commit)
    restore = _method(api.restore)

    # Reading
    search = _method(api.search)
    context = _method(api.context)
    show = _method(api.show)
    fetch = _method(api.fetch)
    memories = _method(api.memories)
    log = _method(api.log)
    stale = _method(api.stale)
    why = _method(api.why)

    # Teams
    check = _method(api.check)
    review = _method(api.review)
    confirm_review = _method(api.confirm_review)
    merge = _method(api.merge)
    install_driver = _method(api.install_driver)
    news = _method(api.news)
    propose = _method(api.propose)
    add_remote = _method(api.add_remote)
    list_remotes = _method(api.list_remotes)
    sync_remotes = _method(api.sync_remotes)
    remove_remote = _method(api.remove_remote)
    search_elsewhere = search
    context_elsewhere = context
    show_elsewhere = show

    # Learnings
    learnings = _method(api.learnings)
    decisions = _method(api.decisions)
    patterns = _method(api.patterns)
    semantic_search = _method(api.semantic_search)
    explain = _method(api.explain)
    consult = _method(api.consult)
    observe = _method(api.observe)
    learning = _method(api.learning)
    decision = _method(api.decision)
    explore = _method(api.explore)
    deviation = _method(api.deviation)
    done = _method(api.done)
    feedback = _method(api.feedback)
    entities = _method(api.entities)
    consolidate = _method(api.consolidate)
    backlog = _method(api.backlog)
    suggest = _method(api.suggest)
    priorities = _method(api.priorities)
    add_item = _method(api.add_item)
    move_item = _method(api.move_item)
    inbox = _method(api.inbox)
    show_proposal = _method(api.show_proposal)
    edit_proposal = _method(api.edit_proposal)
    answer = _method(api.answer)
    accept = _method(api.accept)
    dismiss = _method(api.dismiss)

    # Sessions and plans
    list_sessions = _method(api.list_sessions)
    show_session = _method(api.show_session)
    session_activity = _method(api.session_activity)
    complete_session = _method(api.complete_session)
    retitle_session = _method(api.retitle_session)
    summarize_session = _method(api.summarize_session)
    link_session = _method(api.link_session)
    unlink_session = _method(api.unlink_session)
    share_session = _method(api.share_session)
    delete_sessions = _method(api.delete_sessions)
    prune = _method(api.prune)
    import_transcripts = _method(api.import_transcripts)
    list_plans = _method(api.list_plans)
    show_plan = _method(api.show_plan)
    add_plan = _method(api.add_plan)
    share_plan = _method(api.share_plan)
    refresh_plan = _method(api.refresh_plan)
    move_plans = _method(api.move_plans)

    # Analysis
    sql = _method(api.sql)
    build_database = _method(api.build_database)
    stats = _method(api.stats)
    list_reports = _method(api.list_reports)
    make_report = _method(api.make_report)
    run_report = _method(api.run_report)
    list_schedules = _method(api.list_schedules)
    add_schedule = _method(api.add_schedule)
    enable_schedule = _method(api.enable_schedule)
    remove_schedule = _method(api.remove_schedule)
    run_due = _method(api.run_due)

    # Moving data
    import_from = _method(api.import_from)
    restore_backup = _method(api.restore_backup)
    export = _method(api.export)
    backup = _method(api.backup)
