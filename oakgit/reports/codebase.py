"""The codebase activity report: where agents read, edit and hit errors, and what the team has noted."""

from collections.abc import Callable
from pathlib import PurePosixPath
from statistics import median

from oakgit.evidence.locations import locations
from oakgit.evidence.references import LIVE_MEMORIES, anchor_references_in
from oakgit.prose import counted
from oakgit.records.anchors import Anchor
from oakgit.records.globs import covers, is_glob
from oakgit.reports.draft import MIN_CASES, ReportDraft, escape, percent

TITLE = "Codebase activity"
ABOUT = "File hotspots, tool patterns and the life of memories"

_OLD_PLANNING_DAYS = 14
_FOLDERS, _FILES, _TOOLS, _PAIRS = 12, 20, 15, 8
_READ_ADVICE = "is read again and again. A memory that explains it would save the reading."
_ERROR_ADVICE = "keeps causing errors. Anchor a gotcha to it with `oak remember --file`."


def write(draft: ReportDraft) -> None:
    # A path outside the repository is stored whole, and may be in someone's home folder.
    draft.db.execute(
        r"""CREATE TEMP TABLE touched AS SELECT path, sum(reads) AS reads, sum(edits + creations) AS edits,
            sum(creations) > 0 AS created, sum(errors) AS errors, count(*) AS sessions
        FROM files WHERE substr(path, 1, 1) NOT IN ('/', '\', '~') AND path NOT LIKE '_:%' GROUP BY path"""
    )
    if draft.rows("SELECT 1 FROM touched LIMIT 1"):
        _files(draft)
    else:
        draft.findings.append("No tool call named a file of the repository.")
    _tools(draft)
    _memories(draft)


def _files(draft: ReportDraft) -> None:
    files, activities, new, modified = draft.row(
        "SELECT count(*), sum(reads + edits + errors), sum(created), sum(edits AND NOT created) FROM touched"
    )
    draft.findings.append(
        f"Agents touched {counted(files, 'file')}, {activities / files:,.1f} times each."
        f" They created {new:,} and modified {modified:,}."
    )
    if edited := _ranking(draft, "Most edited files", "edits"):
        draft.findings.append(f"The most edited is {edited[0][0]}, with {counted(edited[0][1], 'edit')}.")
    is_known = known_files(draft)
    for title, column, advice in (
        ("Most read files", "reads", _READ_ADVICE),
        ("Error-prone files", "errors", _ERROR_ADVICE),
    ):
        ranked = _ranking(draft, title, column)
        if unexplained := [path for path, times in ranked if times >= MIN_CASES and not is_known(path)]:
            draft.advice.append(f"{escape(unexplained[0])} {advice}")
    folders = draft.rows(
        """SELECT iif(instr(path, '/'), substr(path, 1, instr(path, '/')), '(top level)'),
            sum(reads + edits + errors), count(*), sum(edits), sum(reads), sum(errors)
        FROM touched GROUP BY 1 ORDER BY 2 DESC, 1"""
    )
    draft.section("By top-level folder")
    draft.pie("Activity by folder", folders[:_FOLDERS])
    draft.table("<Folder|Activities|Files|Edits|Reads|Errors", folders, _FOLDERS)


def known_files(draft: ReportDraft) -> Callable[[str], bool]:
    """A test of whether an active memory is anchored to a file, or to code that has since moved there."""
    located = locations(draft.store, anchor_references_in(draft.store.catalog(), LIVE_MEMORIES))
    places = {Anchor.parse(reference.anchor).path.rstrip("/") for reference in located}
    places |= {location.path for location in located.values()}
    globs = list(filter(is_glob, places))

    def is_known(path: str) -> bool:
        folders = map(str, PurePosixPath(path).parents)
        return not places.isdisjoint([path, *folders]) or any(covers(glob, path) for glob in globs)

    return is_known


def _ranking(draft: ReportDraft, title: str, column: str) -> list[tuple[str, int]]:
    """Add a table of the files that are highest in a column, and give each with that figure."""
    rows = draft.rows(
        f"""SELECT path, edits, reads, errors, sessions, {column} FROM touched WHERE {column}
        ORDER BY {column} DESC, path"""
    )
    draft.section(title)
    draft.table("<File|Edits|Reads|Errors|Sessions", [row[:-1] for row in rows], _FILES)
    return [(row[0], row[-1]) for row in rows[:_FILES]]


def _tools(draft: ReportDraft) -> None:
    draft.db.execute(
        """CREATE TEMP TABLE tool_use AS SELECT prompt_batch_id AS batch, tool_name AS tool,
            count(*) AS calls, sum(success) AS succeeded, sum(duration_ms) AS ms, count(duration_ms) AS timed
        FROM calls GROUP BY 1, 2"""
    )
    tools = draft.rows(
        """SELECT tool, sum(calls), sum(succeeded), sum(ms) / sum(timed)
        FROM tool_use GROUP BY tool ORDER BY 2 DESC, tool"""
    )
    if not tools:
        return
    draft.section("Tools")
    draft.bars("Calls by tool", tools[:8], sideways=True)
    draft.table(
        "<Tool|Calls|Succeeded|Mean ms",
        [(tool, calls, percent(good, calls), ms) for tool, calls, good, ms in tools],
        _TOOLS,
    )
    draft.table(
        "<Week of|Tool calls|Reads|Edits",
        draft.weekly(
            f"""SELECT {draft.week_of("quarter")}, sum(calls), sum(reads), sum(edits) FROM (
                SELECT timestamp_epoch / 900 * 900 AS quarter, count(*) AS calls,
                    sum(effect IS 'read') AS reads, count(effect) - sum(effect IS 'read') AS edits
                FROM calls GROUP BY 1
            ) GROUP BY 1"""
        ),
    )
    pairs = draft.rows(
        """SELECT one.tool || ' and ' || other.tool, count(*) FROM tool_use one JOIN tool_use other
        ON one.batch = other.batch AND one.tool < other.tool GROUP BY 1 ORDER BY 2 DESC, 1"""
    )
    if pairs:
        draft.table("<Tools used together|Prompts", pairs, _PAIRS)


def _memories(draft: ReportDraft) -> None:
    statuses = "count(*), sum(status = 'active'), sum(status = 'resolved'), sum(status = 'superseded')"
    types = draft.rows(
        f"SELECT memory_type, {statuses} FROM memory_observations GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    written, sessions = draft.row(
        "SELECT count(*), (SELECT count(*) FROM period_sessions) FROM memory_observations"
        " WHERE session_id IN (SELECT id FROM period_sessions) AND created_at_epoch >= ?",
        draft.start,
    )
    draft.findings.append(
        f"These sessions wrote {counted(written, 'memory')}, {written / sessions:.1f} each."
    )
    if not types:
        return
    draft.section("Memories", "These tables cover the whole team's memories.")
    draft.table("<Type|Memories|Active|Resolved|Superseded", types)
    months = draft.rows(
        f"""SELECT strftime('%Y-%m', {draft.time_args("created_at_epoch")}), {statuses}
        FROM memory_observations WHERE created_at IS NOT NULL GROUP BY 1 ORDER BY 1"""
    )
    draft.table("<Written in|Memories|Active|Resolved|Superseded", months)
    resolution_times(draft)
    (old_planning,) = draft.row(
        """SELECT count(*) FROM memory_observations WHERE status = 'active'
        AND session_origin_type = 'planning'
        AND NOT archived AND created_at_epoch < (SELECT max(last_epoch) FROM period_sessions) - ? * 86400""",
        _OLD_PLANNING_DAYS,
    )
    draft.blocks.append(
        f"Memories from planning sessions still active after {_OLD_PLANNING_DAYS} days: {old_planning:,}."
    )
    if old_planning:
        draft.advice.append(
            f"Review {counted(old_planning, 'memory')} left over from planning: plans change."
        )


def resolution_times(draft: ReportDraft) -> None:
    days: dict[str, list[float]] = {}
    for type, taken in draft.rows(
        """SELECT memory_type, julianday(resolved_at) - julianday(created_at) AS days FROM memory_observations
        WHERE status = 'resolved' AND days >= 0 ORDER BY 1"""
    ):
        days.setdefault(type, []).append(taken)
    if every := [taken for some in days.values() for taken in some]:
        draft.findings.append(
            f"The median time to resolve a memory is {median(every):,.1f} days ({len(every):,} resolved)."
        )
        draft.section("Time to resolution")
        draft.table(
            "<Type|Resolved|Median days|Longest",
            [(type, len(d), median(d), max(d)) for type, d in days.items()],
        )
