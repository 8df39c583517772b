"""Reading the repository's history into the cache, once for each commit."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from oakgit import files, redaction
from oakgit.code.definitions import last_name
from oakgit.code.source import Source
from oakgit.git import history, patches
from oakgit.git.history import Commit
from oakgit.git.patches import Hunk
from oakgit.git.repo import Repo
from oakgit.mining import edits, selection
from oakgit.mining.behaviour import token_checksums
from oakgit.mining.checksums import CodeLines, squeezed
from oakgit.mining.lookup import History, MinedCommit, MinedHunk, definition_around
from oakgit.prose import shorten
from oakgit.store.catalog import Behind, Catalog
from oakgit.store.derived import Derived
from oakgit.store.store import Store

_MOST_COMMITS = 50_000
_RECENT_COMMITS = 3_500
_BATCH = 200
_TIPS_KEPT = 10
_LONGEST_SUBJECT, _LONGEST_REASON = 120, 600
_State = dict[str, Any]
_NOTHING_READ: _State = {"tips": [], "depth": None, "complete": False}


def read_history(store: Store, *, wait: bool = True, also: str | None = None) -> History:
    """Mine the commits of HEAD, and of `also`, that haven't been read.

    Without `wait`, only the recent ones are read here, and the rest by a process in the background.
    """
    repo, token = store.repo, edits.head_token(store.repo)
    cache = _cache(store.catalog())
    rows = cache.entries()
    read_at, state = rows.pop("", ("", _NOTHING_READ))
    commits = [rows[number][1] for number in sorted(rows, key=int)]
    if read_at != token or also or (wait and not state["complete"]):
        state = _read_new(store, state, commits, _MOST_COMMITS if wait else _RECENT_COMMITS, also)
        cache.put({str(key): (token, value) for key, value in [("", state), *enumerate(commits)]})
    if read_at != token or edits.read_filter(repo)[0] != token or also:
        with suppress(OSError):  # no hook runs where .git can't be written
            edits.write_filter(repo, token if state["complete"] else "", commits)
    if not state["complete"]:
        edits.read_later(repo)
    return History(store, commits[::-1], complete=state["complete"])


def history_so_far(repo: Repo, numbers: set[int]) -> History:
    """The commits with these numbers in the filter, for a hook, which waits for nothing."""
    store, rows = Store(repo.root), {}
    with suppress(Behind):
        rows = _cache(store.catalog(wait=False)).entries(map(str, numbers))
    if not rows:
        edits.read_later(repo)
    return History(store, [rows[key][1] for key in sorted(rows, key=int, reverse=True)])


def read_in_background(repo: Repo) -> None:
    """What `read_later` runs. It gives up if another process is reading already."""
    with suppress(TimeoutError), files.lock(os.path.join(repo.git_dir, "oak", "mining.lock"), 0):
        read_history(Store(repo.root))


def _cache(catalog: Catalog) -> Derived:
    """It has the state under an empty key, and each commit under its number, oldest first."""
    return Derived(catalog, "mined history", 8)


def _read_new(store: Store, state: _State, mined: list[MinedCommit], limit: int, also: str | None) -> _State:
    """Read up to `limit` more commits into `mined`. The ancestors of a state's `tips` have all been read."""
    repo = store.repo
    tips = [tip for tip in (repo.head(), also) if tip]
    # Deepening a shallow clone adds commits behind those that have been read.
    depth = files.stat_key(os.path.join(repo.common_dir, "shallow"))
    old_tips = state["tips"] if state["depth"] == depth else []
    options = ("--min-parents=1", "--no-merges", f"--max-count={limit}")
    commits = history.log(repo, [*tips, *(f"^{tip}" for tip in old_tips)], *options) if tips else []
    known = {commit["facts"]["commit"] for commit in mined}
    kinds = {each.id: selection.kind_of(each.message) for each in commits if each.id not in known}
    unread = [(commit, kind) for commit, kind in kinds.items() if kind]
    batches = [unread[start : start + _BATCH] for start in range(0, len(unread), _BATCH)]
    shown = store.progress(batches, "Reading history", len(batches))
    mined += [commit for batch in shown for commit in _mine(repo, dict(batch))][::-1]
    complete = limit == _MOST_COMMITS or len(commits) < limit
    tips = list(dict.fromkeys([*tips, *old_tips]))[:_TIPS_KEPT] if complete else old_tips
    return {"tips": tips, "depth": depth, "complete": complete}


def _mine(repo: Repo, kinds: dict[str, str]) -> Iterator[MinedCommit]:
    """Listing a commit's files is much cheaper than its diff, and rules out most commits."""
    commits = history.log(repo, kinds, "--no-walk=unsorted", paths=["."], fetch=False)
    code = {each.id: selection.code_files(kinds[each.id], each.blobs) for each in commits}
    diffs = patches.hunks(repo, [commit for commit, paths in code.items() if paths])
    for commit in commits:
        kind, diff = kinds[commit.id], diffs.get(commit.id, [])
        diff = [each for each in diff if each.path in code[commit.id]]
        if diff and (hunks := selection.chosen(kind, commit.message, diff, commit.blobs)):
            mined = [_mined_hunk(repo, commit.id, kind, *each) for each in hunks]
            pairs = zip(hunks, mined, strict=True)
            keys = {key for (hunk, _), each in pairs for key in _filter_keys(kind, hunk, each)}
            facts, is_declared = _facts(commit, kind), selection.declares_fix(commit.message)
            yield MinedCommit(facts=facts, is_declared_fix=is_declared, hunks=mined, filter_keys=list(keys))


def _filter_keys(kind: str, hunk: Hunk, mined: MinedHunk) -> set[int]:
    """An edit concerns a hunk by removing lines that it added, or by bringing back lines that it removed."""
    added, removed = (_longest_half(hunk.only(one), hunk.only(other)) for one, other in ("+-", "-+"))
    is_subtle = mined["weight"] == selection.SUBTLE
    gone = added if is_subtle or not removed else []
    back = [] if is_subtle and added and kind == "fix" else removed
    reordered = [] if added or removed else hunk.only("+")
    names = [last_name(mined["function"]) if is_subtle else "", os.path.basename(hunk.path)]
    return edits.filter_keys(hunk.path, gone, back, reordered + names)


def _longest_half(lines: list[str], other_side: list[str]) -> list[str]:
    """Just over half of one side's own lines, so that an edit of half of them can't miss these."""
    shared = {b"", *map(squeezed, other_side)}
    own = {code: line for line in lines if (code := squeezed(line)) not in shared}
    return [own[code] for code in sorted(own, key=len, reverse=True)[: len(own) // 2 + 1]]


def _mined_hunk(repo: Repo, commit: str, kind: str, hunk: Hunk, weight: int) -> MinedHunk:
    before, after = (CodeLines(hunk.only(signs)).keys for signs in (" -", " +"))
    tokens = list(Counter(token_checksums(hunk.only("+"))) - Counter(token_checksums(hunk.only("-"))))
    around = None
    if kind == "revert" and weight:
        source = Source(hunk.path, history.blob(repo, f"{commit}:{hunk.path}", fetch=False))
        around = (span := CodeLines(source.lines).find(after, before)) and definition_around(source, span)
    name = around.symbol if around and around.kind == "function" else ""
    return MinedHunk(path=hunk.path, before=before, after=after, tokens=tokens, weight=weight, function=name)


def _facts(commit: Commit, kind: str) -> dict[str, str]:
    message = redaction.mask(commit.message)[0]
    return {
        "commit": commit.id,
        "kind": kind,
        "subject": _printable(message.partition("\n")[0], _LONGEST_SUBJECT),
        "reason": _printable(selection.reason(kind, message), _LONGEST_REASON),
        "author": _printable(redaction.mask(commit.author)[0], _LONGEST_SUBJECT),
        "at": commit.at,
    }


def _printable(text: str, length: int) -> str:
    """Anyone may have written a message, so it loses control characters and those that nobody sees."""
    return shorten("".join(each if each.isprintable() else " " for each in text), length)
