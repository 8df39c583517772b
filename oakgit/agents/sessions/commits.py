"""The commits that were made during a session."""

import sqlite3

from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.spelling import stamp

_MOST = 200
_PRINTED = """SELECT session_id FROM activities WHERE id IN
    (SELECT rowid FROM activities_fts WHERE activities_fts MATCH 'tool_output_summary:' || ? || '*')
    AND tool_input LIKE '%git%commit%' ORDER BY timestamp_epoch LIMIT 1"""


def commits_of(repo: Repo, db: sqlite3.Connection, session: sqlite3.Row) -> list[tuple[str, str, str]]:
    """Each commit's hash and subject, oldest first, and whether the session `made` it or it came `during` it.

    A trailer or the output of `git commit` says who made one. Another session's commits, and other
    people's, are left out.
    """
    first, last = max(session["created_at_epoch"] - 1, 10**9), session["last_active_epoch"] + 1
    # No upper bound for git: a write that had to wait is committed later, with its session's trailer.
    commits = history.log(repo, [], "--reverse", "--exclude=refs/stash", "--all", f"--since=@{first}")
    me, found = repo.author(), []
    for commit in commits:
        makers = commit.trailers("Oak-Session")
        mine = not makers and stamp(first) <= commit.at <= stamp(last) and commit.author == me
        if mine:
            makers = [row[0] for row in db.execute(_PRINTED, [commit.id[:7]])]
        if session["id"] in makers or (mine and not makers):
            found.append((commit.id, commit.subject, "made" if makers else "during"))
    return found[-_MOST:]
