"""The codebase activity report: where agents read, edit and stumble, and what the team has noted."""

from collections.abc import Callable
from pathlib import PurePosixPath
from statistics import median

from oakgit.evidence.drift import LIVE_MEMORIES, claims_in
from oakgit.evidence.traces import traces
from oakgit.prose import counted
from oakgit.records.anchors import Anchor
from oakgit.records.globs import covers, is_glob
from oakgit.reports.page import FEW, Page, plain, share, week_of

TITLE = "Codebase activity"
ABOUT = "File hotspots, tool patterns and the life of memories"

_LINGERING_DAYS = 14
_EXPLAIN = "is read again and again. A memory that explains it would save the reading."
_WARN = "keeps causing errors. Anchor a gotcha to it with `oak remember --file`."


def write(page: Page) -> None:
    # A path outside the repository is stored whole, and may be in someone's home folder.
    page.db.execute(
        r"""CREATE TEMP TABLE touched AS SELECT path, sum(reads) AS reads, sum(edits + creations) AS edits,
            sum(creations) > 0 AS created, sum(errors) AS errors, count(*) AS sessions
        FROM f WHERE substr(path, 1, 1) NOT IN ('/', '\', '~') AND path NOT LIKE '_:%' GROUP BY path"""
    )
    if page.rows("SELECT 1 FROM touched LIMIT 1"):
        _files(page)
    else:
        page.findings.append("No tool call named a file of the repository.")
    _tools(page)
    _memories(page)


def _files(page: Page) -> None:
    files, activities, new, modified = page.row(
        "SELECT count(*), sum(reads + edits + errors), sum(created), sum(edits AND NOT created) FROM touched"
    )
    page.findings.append(
        f"Agents touched {counted(files, 'file')}, {activities / files:,.1f} times each."
        f" They created {new:,} and modified {modified:,}."
    )
    if edited := _ranking(page, "Most edited files", "edits"):
        page.findings.append(f"The most edited is {edited[0][0]}, with {counted(edited[0][1], 'edit')}.")
    is_known = known_files(page)
    for title, column, advice in (
        ("Most read files", "reads", _EXPLAIN),
        ("Error-prone files", "errors", _WARN),
    ):
        ranked = _ranking(page, title, column)
        if bare := [path for path, times in ranked if times >= FEW and not is_known(path)]:
            page.advice.append(f"{plain(bare[0])} {advice}")
    folders = page.rows(
        """SELECT iif(instr(path, '/'), substr(path, 1, instr(path, '/')), '(top level)'),
            sum(reads + edits + errors), count(*), sum(edits), sum(reads), sum(errors)
        FROM touched GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 12"""
    )
    page.section("By top-level folder")
    page.pie("Activity by folder", folders)
    page.table("<Folder|Activities|Files|Edits|Reads|Errors", folders)


def known_files(page: Page) -> Callable[[str], bool]:
    """A test of whether an active memory is anchored to a file, or to code that has since moved there."""
    traced = traces(page.store, claims_in(page.store.catalog(), LIVE_MEMORIES))
    places = {Anchor.parse(claim.anchor).path.rstrip("/") for claim in traced}
    places |= {trace.path for trace in traced.values()}
    globs = list(filter(is_glob, places))

    def is_known(path: str) -> bool:
        folders = map(str, PurePosixPath(path).parents)
        return not places.isdisjoint([path, *folders]) or any(covers(glob, path) for glob in globs)

    return is_known


def _ranking(page: Page, title: str, column: str) -> list[tuple[str, int]]:
    """Add a table of the files that are highest in a column, and give each with that figure."""
    rows = page.rows(
        f"""SELECT path, edits, reads, errors, sessions, {column} FROM touched WHERE {column}
        ORDER BY {column} DESC, path LIMIT 20"""
    )
    page.section(title)
    page.table("<File|Edits|Reads|Errors|Sessions", [row[:-1] for row in rows])
    return [(row[0], row[-1]) for row in rows]


def _tools(page: Page) -> None:
    page.db.execute(
        """CREATE TEMP TABLE used AS SELECT prompt_batch_id AS batch, tool_name AS tool, count(*) AS calls,
            sum(success) AS succeeded, sum(duration_ms) AS ms, count(duration_ms) AS timed FROM a
            GROUP BY 1, 2"""
    )
    tools = page.rows(
        """SELECT tool, sum(calls), sum(succeeded), sum(ms) / sum(timed)
        FROM used GROUP BY tool ORDER BY 2 DESC, tool LIMIT 15"""
    )
    if not tools:
        return
    page.section("Tools")
    page.bars("Calls by tool", tools[:8], sideways=True)
    page.table(
        "<Tool|Calls|Succeeded|Mean ms",
        [(tool, calls, share(good, calls), ms) for tool, calls, good, ms in tools],
    )
    page.table(
        "<Week of|Tool calls|Reads|Edits",
        page.weekly(
            f"""SELECT {week_of("created_at_epoch")}, sum(activity_count), sum(read_count),
            sum(edit_count + create_count) FROM b GROUP BY 1"""
        ),
    )
    pairs = page.rows(
        """SELECT one.tool || ' and ' || other.tool, count(*) FROM used one JOIN used other
        ON one.batch = other.batch AND one.tool < other.tool GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 8"""
    )
    if pairs:
        page.table("<Tools used together|Prompts", pairs)


def _memories(page: Page) -> None:
    statuses = "count(*), sum(status = 'active'), sum(status = 'resolved'), sum(status = 'superseded')"
    types = page.rows(
        f"SELECT memory_type, {statuses} FROM memory_observations GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    written, sessions = page.row(
        "SELECT count(*), (SELECT count(*) FROM s) FROM memory_observations"
        " WHERE session_id IN (SELECT id FROM s)"
    )
    page.findings.append(f"These sessions wrote {counted(written, 'memory')}, {written / sessions:.1f} each.")
    if not types:
        return
    page.section("Memories", "These tables cover the whole team's memories.")
    page.table("<Type|Memories|Active|Resolved|Superseded", types)
    months = page.rows(
        f"""SELECT substr(created_at, 1, 7), {statuses} FROM memory_observations WHERE created_at IS NOT NULL
        GROUP BY 1 ORDER BY 1 DESC LIMIT 12"""
    )
    page.table("<Written in|Memories|Active|Resolved|Superseded", reversed(months))
    resolution_times(page)
    (lingering,) = page.row(
        """SELECT count(*) FROM memory_observations WHERE status = 'active'
        AND session_origin_type = 'planning'
        AND NOT archived AND created_at_epoch < (SELECT max(last_active_epoch) FROM s) - ? * 86400""",
        _LINGERING_DAYS,
    )
    page.blocks.append(
        f"Memories from planning sessions still active after {_LINGERING_DAYS} days: {lingering:,}."
    )
    if lingering:
        page.advice.append(f"Review {counted(lingering, 'memory')} left over from planning: plans change.")


def resolution_times(page: Page) -> None:
    days: dict[str, list[float]] = {}
    for type, taken in page.rows(
        """SELECT memory_type, julianday(resolved_at) - julianday(created_at) AS days FROM memory_observations
        WHERE status = 'resolved' AND days >= 0 ORDER BY 1"""
    ):
        days.setdefault(type, []).append(taken)
    if every := [taken for some in days.values() for taken in some]:
        page.findings.append(
            f"The median time to resolve a memory is {median(every):,.1f} days ({len(every):,} resolved)."
        )
        page.section("Time to resolution")
        page.table(
            "<Type|Resolved|Median days|Longest",
            [(type, len(d), median(d), max(d)) for type, d in days.items()],
        )
