"""The commits that were made during a session."""

import sqlite3

from oakgit.git.repo import Repo

_FORMAT = "%H%x1f%ct%x1f%ce%x1f%s%x1f%(trailers:key=Oak-Session,valueonly,separator=%x20)"
_MOST = 200
_PRINTED = """SELECT session_id FROM activities WHERE id IN
    (SELECT rowid FROM activities_fts WHERE activities_fts MATCH 'tool_output_summary:' || ? || '*')
    AND tool_input LIKE '%git%commit%' ORDER BY timestamp_epoch LIMIT 1"""


def commits_of(repo: Repo, db: sqlite3.Connection, session: sqlite3.Row) -> list[tuple[str, str, str]]:
    """Each commit's hash and subject, oldest first, and whether the session `made` it or it came `during` it.

    A trailer or the output of `git commit` says who made one. Another session's commits, and other
    people's, are left out.
    """
    first, last = session["created_at_epoch"] - 1, session["last_active_epoch"] + 1
    # No upper bound for git: a write that had to wait is committed later, with its session's trailer.
    log = repo.git(
        "log", "-z", "--exclude=refs/stash", "--all", f"--since=@{max(first, 10**9)}", f"--format={_FORMAT}"
    )
    me = repo.git("var", "GIT_COMMITTER_IDENT", ok=(0, 128))
    found = []
    for entry in reversed(log.split("\0")[:-1]):
        commit, when, email, rest = entry.split("\x1f", 3)
        subject, _, trailers = rest.rpartition("\x1f")
        makers = trailers.split()
        mine = not makers and first <= int(when) <= last and f"<{email}>" in me
        if mine:
            makers = [row[0] for row in db.execute(_PRINTED, [commit[:7]])]
        if session["id"] in makers or (mine and not makers):
            found.append((commit, subject, "made" if makers else "during"))
    return found[-_MOST:]
