"""Everything that the command line, the MCP server, the web page and `Oak` may use.

This file is read by type checkers and by `oakgit.api`, which imports each name when it is first used.
"""

from oakgit.agents.adapters import NAMES as AGENT_NAMES
from oakgit.agents.install.connect import AgentChanges, agent_status, install_agents, uninstall_agents
from oakgit.api.checkout import (
    find_beside,
    git_editor,
    has_record,
    journal_version,
    other_worktree,
    overview,
    records_by_id,
    records_version,
    reread,
    root_folder,
    start_due,
    uncommitted,
)
from oakgit.context.assembly import context
from oakgit.elsewhere.personal import open_personal, personal_root
from oakgit.elsewhere.remotes import (
    Remote,
    add_remote,
    list_remotes,
    open_remote,
    remove_remote,
    sync_remotes,
)
from oakgit.elsewhere.scope import of_ids as store_of_ids
from oakgit.elsewhere.scope import of_repo as store_of_repo
from oakgit.elsewhere.scope import of_workspace as store_of_workspace
from oakgit.evidence.drift import Blame, drift_of
from oakgit.evidence.stale import stale
from oakgit.evidence.why import why
from oakgit.hooks.hook import main as run_hook
from oakgit.index.code import index_code
from oakgit.index.exclusions import exclude
from oakgit.index.knowledge import knowledge_index
from oakgit.learnings.backlog import PRIORITIES, Item, add_item, backlog, move_item, priorities, suggest
from oakgit.learnings.browsing import decisions, learnings, patterns
from oakgit.learnings.consolidation import Consolidation, consolidate
from oakgit.learnings.details import record_details, tags
from oakgit.learnings.entities import Edge, Entity, Graph, entities, mermaid
from oakgit.learnings.feedback import Rated, feedback
from oakgit.learnings.graph.graph import LEARNT
from oakgit.learnings.graph.graph import TYPES as ENTITY_TYPES
from oakgit.learnings.inbox.answers import ALL as ALL_PROPOSALS
from oakgit.learnings.inbox.answers import Verdict, accept, answer, dismiss, edit_proposal, show_proposal
from oakgit.learnings.inbox.questions import ANSWERS, Question, inbox, open_questions
from oakgit.learnings.learning import Learning, explain
from oakgit.learnings.linking import Link
from oakgit.learnings.observations import (
    Noted,
    consult,
    decision,
    deviation,
    done,
    explore,
    learning,
    observe,
)
from oakgit.learnings.topics import Topic, semantic_search
from oakgit.memories.confirming import confirm
from oakgit.memories.editing import edit, file, rewrite
from oakgit.memories.plan_changes import add_plan, move_plans, refresh_plan, share_plan
from oakgit.memories.plans import Plan, list_plans, show_plan
from oakgit.memories.reading import log, memories
from oakgit.memories.remember import Saved, remember
from oakgit.memories.sharing import Shared, adopt, share_session
from oakgit.memories.show import fetch, pair_mark, show, stale_mark
from oakgit.memories.transitions import (
    Changed,
    archive,
    delete,
    move,
    reopen,
    resolve,
    supersede,
    tag,
    unarchive,
)
from oakgit.records.adoption import caveat
from oakgit.records.markdown import headings_as_labels
from oakgit.records.model import FOLDERS, STATUSES, TYPES, Record, Transition
from oakgit.redaction import mask
from oakgit.reports.reports import list_reports, make_report, run_report, saved_report
from oakgit.reports.schedules import (
    Schedule,
    add_schedule,
    enable_schedule,
    list_schedules,
    remove_schedule,
    run_due,
)
from oakgit.reports.stats import stats
from oakgit.search.find import search
from oakgit.search.hits import Hit, Results, unmarked, word_pattern
from oakgit.sessions.actions import (
    complete_session,
    link_session,
    retitle_session,
    summarize_session,
    unlink_session,
)
from oakgit.sessions.database.opening import after_write
from oakgit.sessions.deleting import Removed, delete_sessions, prune
from oakgit.sessions.details import show_session
from oakgit.sessions.importing import import_transcripts
from oakgit.sessions.listing import Activity, Session, has_session, list_sessions, session_activity
from oakgit.sessions.sql import SCHEMA as SQL_SCHEMA
from oakgit.sessions.sql import Table, build_database, sql
from oakgit.setup.doctor import doctor, reindex
from oakgit.setup.init import deinit, init
from oakgit.store.caller import Caller
from oakgit.store.filters import Filter, given, words
from oakgit.store.pages import Page
from oakgit.store.path_arguments import places, target
from oakgit.store.prefetch import forget as forget_prefetched
from oakgit.store.store import Store
from oakgit.team.changes import Change
from oakgit.team.check.check import Checked, check
from oakgit.team.findings import Finding
from oakgit.team.merging import drive as run_merge_driver
from oakgit.team.merging import install_driver, merge
from oakgit.team.news import news
from oakgit.team.propose import propose
from oakgit.team.review.comment import annotation
from oakgit.team.review.comment import annotations as review_annotations
from oakgit.team.review.comment import details as change_details
from oakgit.team.review.comment import effect as change_effect
from oakgit.team.review.comment import markdown as review_markdown
from oakgit.team.review.review import Review, confirm_review, review
from oakgit.transfer.backup import backup
from oakgit.transfer.batch import Remark
from oakgit.transfer.export import export
from oakgit.transfer.importing import Imported, import_from, restore_backup
from oakgit.writes.status import Pending, commit, restore, status
from oakgit.writes.writing import Outcome
