"""The knowledge health report: memories that need a look, and busy code that has none."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from oakgit.code import selection
from oakgit.evidence.drift import all_drift
from oakgit.journal import journal, uses
from oakgit.reports.codebase import known_files, resolution_times
from oakgit.reports.page import Page, Row

TITLE = "Knowledge health"
ABOUT = "Stale, contradicted, duplicated and unused memories, and code that has none"

_LISTED = 15
_COMMITS = 500
_OFTEN = 3
_ACTIVE = "FROM memory_observations WHERE status = 'active' AND NOT archived"
_LINKED = """SELECT new.id, old.id FROM links JOIN records new USING (number)
    JOIN records old ON old.id = target WHERE link = ? AND new.served AND old.served"""
_UNUSED, _BARE = "Never used in these sessions", "Often-changed files with no knowledge"
_ADVICE = {
    "Stale": "Run `oak stale`, then confirm or resolve each memory whose code has moved on.",
    "Contradicted": "Settle each contradiction: `oak resolve ID --status superseded --by OTHER`.",
    "Duplicated": "Archive the repeats that add nothing. `oak consolidate` finds reworded ones.",
    _UNUSED: "Give unused memories an anchor or a clearer title. Before archiving one, ask if others use it.",
    _BARE: "Ask who changes these files what surprised them, and anchor that with `oak remember --file`.",
}


def write(page: Page) -> None:
    titles: dict[str, str] = dict(page.rows(f"SELECT id, title {_ACTIVE} ORDER BY created_at, id"))
    (total,) = page.row("SELECT count(*) FROM memory_observations")
    page.findings.append(f"Active memories: {len(titles):,} of {total:,}.")
    catalog = page.store.catalog()

    def pairs(link: str) -> set[tuple[str, str]]:
        return {(new, old) for new, old in catalog.rows(_LINKED, [link]) if new in titles and old in titles}

    stale = sorted(
        (id, titles.get(id), each.anchor, each.state) for id, each in all_drift(page.store).items()
    )
    contradicted = sorted((old, titles[old], new, titles[new]) for new, old in pairs("contradicts"))
    originals = dict(sorted(pairs("confirms"))) | _copies(page)
    repeats = sorted((new, titles[new], old) for new, old in originals.items())
    tallies = [("Stale", len(stale)), ("Contradicted", len(contradicted)), ("Duplicated", len(repeats))]
    page.bars("Active memories", [("All", len(titles)), *tallies])
    _list(page, "Stale", "<Id|<Memory|<Anchor|<State", stale)
    _list(page, "Contradicted", "<Id|<Memory|<By|<Which says", contradicted)
    _list(page, "Duplicated", "<Id|<Memory|<Repeats", repeats)
    if page.rows("SELECT 1 FROM s LIMIT 1"):
        newer = page.rows(
            f"SELECT id {_ACTIVE} AND created_at_epoch > (SELECT max(last_active_epoch) FROM s)"
        )
        spared = _used(page) | {id for (id,) in newer}  # no session has had the chance to use those
        _list(page, _UNUSED, "<Id|<Memory", [(id, title) for id, title in titles.items() if id not in spared])
    else:
        page.findings.append("Never used: unknown, with no sessions to go by.")
    resolution_times(page)
    _list(page, _BARE, "<File|Commits", _bare_files(page))


def _list(page: Page, title: str, columns: str, rows: Sequence[Row]) -> None:
    page.findings.append(f"{title}: {len(rows):,}.")
    if rows:
        page.advice.append(_ADVICE[title])
        page.section(title, f"The first {_LISTED} of {len(rows):,}." if len(rows) > _LISTED else "")
        page.table(columns, rows[:_LISTED])


def _copies(page: Page) -> dict[str, str]:
    """For each memory that says word for word what an older one does, the older one."""
    first: dict[str, str] = {}
    texts = page.rows(f"SELECT id, observation {_ACTIVE} ORDER BY created_at, id")
    originals = {
        id: first.setdefault(" ".join(text.casefold().split()).rstrip("."), id) for id, text in texts
    }
    return {id: original for id, original in originals.items() if id != original}


def _used(page: Page) -> set[str]:
    """The ids that were put before an agent, named in a call to oak, or rated."""
    logs = Path(page.store.repo.private, "injected").glob("*.jsonl")
    used = set(uses.users(page.store.repo))
    used |= {id for log in logs for entry in journal.read(str(log))[0] for id in entry.get("ids", ())}
    mentions = page.rows(
        """SELECT coalesce(tool_input, '') || ' ' || coalesce(tool_output_summary, '') FROM activities
        WHERE id IN (SELECT rowid FROM activities_fts('{tool_name tool_input}: oak'))
        AND tool_name || tool_input NOT LIKE '%remember%'"""
    )
    mentions += page.store.catalog().rows(
        "SELECT json FROM documents JOIN records USING (number) WHERE kind = 'feedback'"
    )
    used.update(word for (text,) in mentions for word in re.findall(r"[\w-]+", text))
    return used


def _bare_files(page: Page) -> list[tuple[str, int]]:
    """Source files that several of the latest commits changed, and that no active memory is anchored to."""
    repo = page.store.repo
    if not repo.head():
        return []
    options = ("--no-merges", "--no-renames", "--no-show-signature", "--name-only", "--format=", "-z")
    # Leaving out oak's own commits keeps one report from changing the next.
    changes = Counter(repo.git("log", f"-{_COMMITS}", *options, "HEAD", "--", ":!oak", ":!.oak").split("\0"))
    is_known = known_files(page)
    return [
        (path, commits)
        for path, commits in sorted(changes.items(), key=lambda item: (-item[1], item[0]))
        if commits >= _OFTEN
        and os.path.isfile(os.path.join(repo.root, path))
        and selection.role(path) == "source"
        and not selection.skipped_by_name(path)
        and not is_known(path)
    ]
