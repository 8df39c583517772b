"""The knowledge health report: memories that need a look, and busy code that has none."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from oakgit.code import selection
from oakgit.evidence.drift import all_drift
from oakgit.git import diffs
from oakgit.journal import journal, uses
from oakgit.reports.codebase import known_files, resolution_times
from oakgit.reports.draft import ReportDraft, Row
from oakgit.store.links import linked_pairs, read_links

TITLE = "Knowledge health"
ABOUT = "Stale, contradicted, duplicated and unused memories, and code that has none"

_LISTED = 15
_COMMITS = 500
_MIN_COMMITS = 3
_ACTIVE = "FROM memory_observations WHERE status = 'active' AND NOT archived"
_UNUSED, _NO_MEMORY = "Never used in these sessions", "Often-changed files with no knowledge"
_ADVICE = {
    "Stale": "Run `oak stale`, then confirm or resolve each memory whose code has changed.",
    "Contradicted": "Settle each contradiction: `oak resolve ID --status superseded --by OTHER`.",
    "Duplicated": "Archive the repeats that add nothing. `oak consolidate` finds reworded ones.",
    _UNUSED: "Give unused memories an anchor or a clearer title. Before archiving one, ask if others use it.",
    _NO_MEMORY: "Ask who changes these files what surprised them, and anchor it with `oak remember --file`.",
}


def write(draft: ReportDraft) -> None:
    titles: dict[str, str] = dict(draft.rows(f"SELECT id, title {_ACTIVE} ORDER BY created_at, id"))
    (total,) = draft.row("SELECT count(*) FROM memory_observations")
    draft.findings.append(f"Active memories: {len(titles):,} of {total:,}.")
    catalog = draft.store.catalog()

    def pairs(link: str) -> set[tuple[str, str]]:
        return {(new, old) for new, old in linked_pairs(catalog, link) if new in titles and old in titles}

    stale = sorted(
        (id, titles.get(id), each.anchor, each.state) for id, each in all_drift(draft.store).items()
    )
    contradicted = sorted((old, titles[old], new, titles[new]) for new, old in pairs("contradicts"))
    originals = dict(sorted(pairs("confirms"))) | _copies(draft)
    repeats = sorted((new, titles[new], old) for new, old in originals.items())
    tallies = [("Stale", len(stale)), ("Contradicted", len(contradicted)), ("Duplicated", len(repeats))]
    draft.bars("Active memories", [("All", len(titles)), *tallies])
    _section(draft, "Stale", "<Id|<Memory|<Anchor|<State", stale)
    _section(draft, "Contradicted", "<Id|<Memory|<By|<Which says", contradicted)
    _section(draft, "Duplicated", "<Id|<Memory|<Repeats", repeats)
    if draft.rows("SELECT 1 FROM period_sessions LIMIT 1"):
        newer = draft.rows(
            f"SELECT id {_ACTIVE} AND created_at_epoch > (SELECT max(last_epoch) FROM period_sessions)"
        )
        excluded = _used(draft) | {id for (id,) in newer}  # no session has had the chance to use those
        _section(
            draft, _UNUSED, "<Id|<Memory", [(id, title) for id, title in titles.items() if id not in excluded]
        )
    else:
        draft.findings.append("Never used: unknown, with no sessions to go by.")
    resolution_times(draft)
    _section(draft, _NO_MEMORY, "<File|Commits", _files_with_no_memory(draft))


def _section(draft: ReportDraft, title: str, columns: str, rows: Sequence[Row]) -> None:
    draft.findings.append(f"{title}: {len(rows):,}.")
    if rows:
        draft.advice.append(_ADVICE[title])
        draft.section(title)
        draft.table(columns, rows, _LISTED)


def _copies(draft: ReportDraft) -> dict[str, str]:
    """For each memory that says word for word what an older one does, the older one."""
    first: dict[str, str] = {}
    texts = draft.rows(f"SELECT id, observation {_ACTIVE} ORDER BY created_at, id")
    originals = {
        id: first.setdefault(" ".join(text.casefold().split()).rstrip("."), id) for id, text in texts
    }
    return {id: original for id, original in originals.items() if id != original}


def _used(draft: ReportDraft) -> set[str]:
    """The ids that were shown to an agent, named in a call to oak, or rated."""
    logs = Path(draft.store.repo.private, "injected").glob("*.jsonl")
    used = {*uses.users(draft.store.repo), *read_links(draft.store.catalog()).ratings}
    used |= {id for log in logs for entry in journal.read(str(log))[0] for id in entry.get("ids", ())}
    mentions = draft.rows(
        """SELECT coalesce(tool_input, '') || ' ' || coalesce(tool_output_summary, '') FROM activities
        WHERE id IN (SELECT rowid FROM activities_fts('{tool_name tool_input}: oak'))
        AND tool_name || tool_input NOT LIKE '%remember%'"""
    )
    used.update(word for (text,) in mentions for word in re.findall(r"[\w-]+", text))
    return used


def _files_with_no_memory(draft: ReportDraft) -> list[tuple[str, int]]:
    """Source files that several of the latest commits changed, and that no active memory is anchored to."""
    repo = draft.store.repo
    # Leaving out oak's own commits keeps one report from changing the next.
    changes = diffs.change_counts(repo, _COMMITS, ":!oak", ":!.oak")
    is_known = known_files(draft)
    return [
        (path, commits)
        for path, commits in sorted(changes.items(), key=lambda item: (-item[1], item[0]))
        if commits >= _MIN_COMMITS
        and os.path.isfile(os.path.join(repo.root, path))
        and selection.role(path) == "source"
        and not selection.skipped_by_name(path)
        and not is_known(path)
    ]
