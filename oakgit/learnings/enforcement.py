"""How firmly a team asks its agents to consult what is known and to record what they learn.

`soft` only instructs, `medium` also reminds and checks commits, and `hard` also refuses until `context`.
"""

import os

from oakgit.context.requests import requester
from oakgit.errors import OakError
from oakgit.git import history, worktree
from oakgit.journal import uses
from oakgit.journal.identity import identify
from oakgit.records.model import FOLDERS
from oakgit.store.caller import Caller
from oakgit.store.filters import Filter
from oakgit.store.store import Store

_CODE = (".", ":(exclude)oak", ":(exclude).oak")
_REPLAYING = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def require_context(store: Store, session: str | None, tool: str) -> None:
    """At the hard level, refuse a caller that hasn't asked for context."""
    store.catalog()  # which rereads the settings, for a server
    if store.settings.enforcement != "hard":
        return
    if not uses.shown(store.repo, requester(store, session)):
        over_mcp = store.caller is Caller.AGENT
        how = "Call `context` with your topic" if over_mcp else "Run `oak learnings context TOPIC`"
        raise OakError(
            f"This team's enforcement is hard, so `{tool}` is refused until this session has asked what is "
            f"known already. {how}, then try again. Nothing was written."
        )


def reminder(store: Store, session: str) -> str | None:
    """From medium up, what to tell a session that has done some work and recorded nothing."""
    if store.settings.enforcement == "soft" or _has_recorded(store, session, wait=False):
        return None
    return (
        "This session has recorded nothing yet. Before you finish, record what you decided or found "
        "with oak_remember, or with `oak remember`."
    )


def unrecorded(store: Store) -> str | None:
    """From medium up, why the staged changes shouldn't be committed yet: no knowledge goes with them."""
    repo = store.repo
    if store.settings.enforcement == "soft" or not repo.head():
        return None
    if any(os.path.exists(os.path.join(repo.git_dir, name)) for name in _REPLAYING):
        return None
    if not worktree.has_staged(repo, _CODE):
        return None
    if session := identify(repo).session:
        if _has_recorded(store, session):
            return None
        lack = "this session has recorded no decision or observation"
    else:
        last = next(iter(history.touching(repo, ["-1", "HEAD"], *_CODE)), "HEAD")
        memories = [f"{FOLDERS['memory']}/*.md"]
        written = worktree.changed_since(repo, last, memories, "--diff-filter=AM")
        if written or worktree.untracked(repo, memories):
            return None
        lack = "no decision or observation has been recorded since the last change to the code"
    return f"Enforcement is {store.settings.enforcement}, and {lack}. Run `oak decision` or `oak observe`."


def _has_recorded(store: Store, session: str, wait: bool = True) -> bool:
    written = Filter(kinds=("memory",), statuses=(), archived=None, session=session)
    return store.catalog(wait=wait).count(written) > 0
