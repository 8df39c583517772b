"""Reading the repository's history into the cache, once for each commit."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from oakgit import files, redaction
from oakgit.git import history, patches
from oakgit.git.history import Commit
from oakgit.git.patches import Hunk
from oakgit.git.repo import Repo
from oakgit.mining import selection
from oakgit.mining.freshness import READ, head_token, read_later
from oakgit.mining.matching import Mined, Text, file_name
from oakgit.prose import shorten
from oakgit.store.derived import Derived
from oakgit.store.store import Store

_MOST_COMMITS = 50_000
_RECENT_COMMITS = 3_500
_BATCH = 200
_TIPS_KEPT = 10
_LONGEST_SUBJECT, _LONGEST_REASON = 120, 600


def read_history(store: Store, *, wait: bool = True, also: str | None = None) -> bool:
    """Mine the commits of HEAD, and of `also`, that haven't been read. Gives whether all have been now.

    Without `wait`, only the recent ones are read here, and the rest by a process in the background.
    """
    repo, catalog = store.repo, store.catalog()
    state, token = Derived(catalog, READ), head_token(repo)
    known_token, known = state.entries().get("", ("", {}))
    if known_token == token and not also:
        return True
    tips = [tip for tip in (repo.head(), also) if tip]
    # Deepening a shallow clone adds commits behind those that have been read.
    depth = str(os.path.exists(shallow := f"{repo.common_dir}/shallow") and os.stat(shallow).st_mtime_ns)
    old_tips = known["tips"] if known.get("depth") == depth else []
    limit = _MOST_COMMITS if wait else _RECENT_COMMITS
    options = ("--min-parents=1", "--no-merges", f"--max-count={limit}")
    commits = history.log(repo, [*tips, *(f"^{tip}" for tip in old_tips)], *options) if tips else []
    stored = {id for (id,) in catalog.rows("SELECT id FROM mined")}
    unread = [each for each in commits if each.id not in stored and selection.kind_of(each.message)]
    batches = [unread[start : start + _BATCH] for start in range(0, len(unread), _BATCH)]
    for batch in store.progress(batches, "Reading history", len(batches)):
        _store(store, batch)
    if not wait and len(commits) == limit:
        read_later(repo)
        return False
    if {id for (id,) in catalog.rows("SELECT id FROM mined")} >= {each.id for each in unread}:
        kept = list(dict.fromkeys([*tips, *old_tips]))[:_TIPS_KEPT]
        state.put({"": (token, {"tips": kept, "depth": depth})})
    return True


def read_in_background(repo: Repo) -> None:
    """What `read_later` runs. It gives up if another process is reading already."""
    with suppress(TimeoutError), files.lock(os.path.join(repo.git_dir, "oak", "mining.lock"), 0):
        read_history(Store(repo.root))


def _store(store: Store, commits: list[Commit]) -> None:
    """A commit that isn't worth telling gets an empty row, so that its diff is not read again."""
    diffs = patches.hunks(store.repo, [each.id for each in commits])
    rows, lines = [], set()
    for commit in commits:
        kind = selection.kind_of(commit.message) or ""
        hunks = selection.chosen(kind, commit.message, diffs.get(commit.id, []))
        lines |= {(*line, commit.id) for hunk, _ in hunks for line in _lines(hunk)}
        rows.append((commit.id, json.dumps(_mined(commit, kind, hunks)) if hunks else None))
    catalog = store.catalog()
    catalog.try_write("INSERT OR IGNORE INTO mined_lines VALUES (?, ?, ?)", list(lines))
    # A write is dropped while the database is busy, and a commit without its lines could never be found.
    if not lines or catalog.rows("SELECT 1 FROM mined_lines WHERE (line, file, id) = (?, ?, ?)", min(lines)):
        catalog.try_write("INSERT OR IGNORE INTO mined VALUES (?, ?)", rows)


def _lines(hunk: Hunk) -> Iterator[tuple[int, str]]:
    """Each line's checksum, with the file's name if it changed or borders a pure removal."""
    before, after = (set(Text(hunk.only(signs)).keys) for signs in (" -", " +"))
    changed = (after - before or after) | (before - after or before)
    return ((key, file_name(hunk.path) if key in changed else "") for key in before | after)


def _mined(commit: Commit, kind: str, hunks: list[tuple[Hunk, bool]]) -> Mined:
    message = redaction.mask(commit.message)[0]
    return {
        "commit": commit.id,
        "kind": kind,
        "subject": _plain(message.partition("\n")[0], _LONGEST_SUBJECT),
        "reason": _plain(selection.reason(kind, message), _LONGEST_REASON),
        "author": _plain(redaction.mask(commit.author)[0], _LONGEST_SUBJECT),
        "at": commit.at,
        "hunks": [
            {
                "path": hunk.path,
                "before": Text(hunk.only(" -")).keys,
                "after": Text(hunk.only(" +")).keys,
                "explains": explains,
            }
            for hunk, explains in hunks
        ],
    }


def _plain(text: str, length: int) -> str:
    """Anyone may have written a message, so it loses control characters and those that nobody sees."""
    return shorten("".join(each if each.isprintable() else " " for each in text), length)


def all_mined(store: Store) -> list[Mined]:
    return [json.loads(text) for (text,) in store.catalog().rows("SELECT json FROM mined WHERE json NOTNULL")]
