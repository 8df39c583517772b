"""All that is known of one session: its prompts, its lineage, and what it wrote, planned and committed."""

import sqlite3
from dataclasses import dataclass

from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.journal import events, journal
from oakgit.parsing import stamp
from oakgit.prose import shorten
from oakgit.search.sessions import similar_sessions
from oakgit.sessions.database.opening import opened, recovering
from oakgit.sessions.listing import Activity, Session, ancestors, as_activity, as_session, find
from oakgit.store.store import Store

_LINEAGE_LEVELS = 10
_MOST_COMMITS = 200
_REASONS = {
    "task": "fits {prompt}",
    "cited": "cited by a note that fits {prompt}",
    "anchor": "anchored to {file}",
    "code": "about the code in {file}",
    "history": "a past fix or revert of {file}",
    "error": "describes a failed command's error",
}
_PROMPT_AT = """SELECT user_prompt FROM prompt_batches
    WHERE session_id = ? AND user_prompt NOTNULL AND created_at_epoch <= ? ORDER BY id DESC"""
_LINKED = """SELECT s.id, coalesce(title, ''), 'linked' FROM session_relationships r JOIN sessions s
    ON s.id = iif(session_a_id = ?1, session_b_id, session_a_id) WHERE ?1 IN (session_a_id, session_b_id)
    ORDER BY r.id"""
_MEMORIES = """SELECT id, title, 'wrote' FROM memory_observations WHERE session_id = ?1 UNION ALL
    SELECT id, title, status FROM memory_observations
    WHERE number IN (SELECT number FROM resolution_events WHERE resolved_by_session_id = ?1)
    AND resolved_by_session_id = ?1"""
_PLANS = "SELECT id, title, status FROM captured_plans WHERE session_id = ? ORDER BY created_at"
_TOKENS = """SELECT model, sum(input_tokens), sum(cache_read_tokens), sum(cache_write_tokens),
    sum(output_tokens)
    FROM token_usage WHERE session_id = ? GROUP BY model"""
_SESSION_THAT_COMMITTED = """SELECT session_id FROM activities WHERE id IN
    (SELECT rowid FROM activities_fts WHERE activities_fts MATCH 'tool_output_summary:' || ? || '*')
    AND tool_input LIKE '%git%commit%' ORDER BY timestamp_epoch LIMIT 1"""
_CHANGED = "SELECT path FROM session_files WHERE session_id = ? AND edits + creations ORDER BY path"


@dataclass(frozen=True)
class Batch:
    """A prompt and all that followed from it."""

    number: int
    prompt: str | None
    reply: str | None
    classification: str
    source_type: str
    started_at: str
    ended_at: str | None
    activities: tuple[Activity, ...]


@dataclass(frozen=True)
class Tokens:
    model: str
    input_tokens: int
    """Input that was neither read from the cache nor written to it."""
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Mention:
    """A memory, plan, commit or other session, and how it relates to a session."""

    id: str
    title: str
    how: str


@dataclass(frozen=True)
class SessionDetail(Session):
    batches: tuple[Batch, ...]
    batch_count: int
    ancestors: tuple[Session, ...]
    """The parent first."""
    children: tuple[Session, ...]
    related: tuple[Mention, ...]
    """`linked` by hand, or `found` by search."""
    memories: tuple[Mention, ...]
    """`wrote`, `resolved` or `superseded`."""
    plans: tuple[Mention, ...]
    commits: tuple[Mention, ...]
    """`made` by this session, or only `during` it."""
    tokens: tuple[Tokens, ...]
    changed_files: tuple[str, ...]
    told: tuple[Mention, ...]
    """The notes that its hooks added, in order, each with the reason."""


@recovering
def show_session(
    store: Store,
    id: str,
    *,
    limit: int = -1,
    offset: int = 0,
    from_end: bool = False,
    find_related: bool = True,
) -> SessionDetail:
    """All that is known of a session. `limit` and `offset` page its batches, from the start or `from_end`."""
    with opened(store) as db:
        row = find(db, id)
        id = row["id"]

        def rows(query: str, *more: int) -> list[sqlite3.Row]:
            return db.execute(query, [id, *more]).fetchall()

        order = "id DESC" if from_end else "id"
        page = f"SELECT * FROM prompt_batches WHERE session_id = ? ORDER BY {order} LIMIT ? OFFSET ?"
        batches = rows(f"SELECT * FROM ({page}) ORDER BY id", limit, offset)
        calls: dict[int, list[Activity]] = {batch["id"]: [] for batch in batches}
        for call in rows("SELECT * FROM activities WHERE session_id = ? ORDER BY id"):
            if call["prompt_batch_id"] in calls:
                calls[call["prompt_batch_id"]].append(as_activity(call))
        parents = ancestors(db, row)[:_LINEAGE_LEVELS]
        children = rows("SELECT * FROM sessions WHERE parent_session_id = ? ORDER BY created_at_epoch, id")
        related = [Mention(*found) for found in rows(_LINKED)]
        if find_related:
            known = {id, *(other["id"] for other in parents + children), *(other.id for other in related)}
            related += [Mention(*found, "found") for found in similar_sessions(store, row, known)]
        return SessionDetail(
            **vars(as_session(row)),
            batches=tuple(_batch(batch, calls[batch["id"]]) for batch in batches),
            batch_count=rows("SELECT count(*) FROM prompt_batches WHERE session_id = ?")[0][0],
            ancestors=tuple(map(as_session, parents)),
            children=tuple(map(as_session, children)),
            related=tuple(related),
            memories=tuple(Mention(*found) for found in rows(_MEMORIES)),
            plans=_plans(store, rows(_PLANS)),
            commits=_commits(store.repo, db, row),
            tokens=tuple(Tokens(*found) for found in rows(_TOKENS)),
            changed_files=tuple(found[0] for found in rows(_CHANGED)),
            told=_injected_notes(store, db, id),
        )


def _commits(repo: Repo, db: sqlite3.Connection, session: sqlite3.Row) -> tuple[Mention, ...]:
    """The commits that a session `made` or that came `during` it, oldest first.

    A trailer or the output of `git commit` says who made one. Another session's commits, and other
    people's, are left out.
    """
    first, last = max(session["created_at_epoch"] - 1, 10**9), session["last_active_epoch"] + 1
    # No upper bound for git: a write that had to wait is committed later, with its session's trailer.
    commits = history.log(repo, ["HEAD"], "--reverse", "--exclude=refs/stash", "--all", f"--since=@{first}")
    me, found = repo.author(), []
    for commit in commits:
        makers = commit.trailers("Oak-Session")
        mine = not makers and stamp(first) <= commit.at <= stamp(last) and commit.author == me
        if mine:
            makers = [row[0] for row in db.execute(_SESSION_THAT_COMMITTED, [commit.id[:7]])]
        if session["id"] in makers or (mine and not makers):
            found.append(Mention(commit.id, commit.subject, "made" if makers else "during"))
    return tuple(found[-_MOST_COMMITS:])


def _injected_notes(store: Store, db: sqlite3.Connection, session: str) -> tuple[Mention, ...]:
    reasons: dict[str, str] = {}
    for entry in journal.read(events.journal_path(store.repo, session, "injected"))[0]:
        asked = entry.get("on") == "prompt" and db.execute(_PROMPT_AT, [session, entry["at"]]).fetchone()
        prompt = f"“{shorten(asked[0], 50)}”" if asked else "its task"
        for id in entry.get("ids", ()):
            why, file = entry.get("why", {}).get(id) or ("told", None)
            reasons.setdefault(id, _REASONS.get(why, "{why}").format(why=why, file=file, prompt=prompt))
    reasons.pop("briefing", None)
    commits = {id.partition("-")[2]: id for id in reasons if id.startswith(("commit-", "undone-"))}
    titles = {commits.get(each.tip): each.subject for each in history.show(store.repo, commits, "--source")}
    titles |= {id: record.title for id, record in store.catalog().by_id(reasons).items()}
    return tuple(Mention(id, titles.get(id, ""), why) for id, why in reasons.items())


def _plans(store: Store, captured: list[sqlite3.Row]) -> tuple[Mention, ...]:
    """Once a plan is shared, its title and status come from its file."""
    shared = store.catalog().by_id(row["id"] for row in captured)
    return tuple(
        Mention(id, shared[id].title, shared[id].status) if id in shared else Mention(id, title, status)
        for id, title, status in captured
    )


def _batch(row: sqlite3.Row, activities: list[Activity]) -> Batch:
    columns = ("prompt_number", "user_prompt", "response_summary", "classification", "source_type")
    number, prompt, reply, label, source = (row[name] for name in columns)
    return Batch(number, prompt, reply, label, source, row["started_at"], row["ended_at"], tuple(activities))
