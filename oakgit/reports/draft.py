"""Building a report: helpers for its queries, and its tables and charts as GitHub's markdown."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from oakgit.store.store import Store

Row = Sequence[Any]

WEEKS = 8
MIN_CASES = 5
"""Below this many cases, a rate is too uncertain to advise on."""
PROMPT_KINDS = ("exploration", "debugging", "implementation", "refactoring", "plan")
"""The kinds of work that a person's prompt can have."""
COUNT_BY_KIND = ", ".join(f"sum(classification = '{kind}')" for kind in PROMPT_KINDS)
KIND_COLUMNS = "|".join(map(str.title, PROMPT_KINDS))

# These hold only what happened in a report's period, whenever its session began.
_PERIOD_TABLES = """
CREATE TEMP VIEW prompts AS SELECT * FROM prompt_batches
    WHERE created_at_epoch >= {start} AND source_type IN ('user', 'plan') AND user_prompt IS NOT NULL;
CREATE TEMP VIEW calls AS SELECT * FROM activities WHERE is_call AND timestamp_epoch >= {start};
CREATE TEMP VIEW usage AS SELECT * FROM token_usage WHERE created_at_epoch >= {start};
CREATE TEMP TABLE period_sessions AS SELECT id, agent, status, summary, parent_session_reason,
    max(created_at_epoch, coalesce(iif(created_at_epoch < {start}, (
        SELECT min(max(created_at_epoch, {start})) FROM prompt_batches
        WHERE session_id = s.id AND last_active_epoch >= {start}), 0), {start})) AS first_epoch,
    max(last_active_epoch, {start}) AS last_epoch,
    (SELECT count(*) FROM prompts WHERE session_id = s.id) AS prompt_count,
    iif(created_at_epoch < {start}, (SELECT count(*) FROM calls WHERE session_id = s.id), tool_count)
        AS tool_count
    FROM sessions s
    WHERE last_active_epoch >= {start} OR EXISTS (SELECT 1 FROM usage WHERE session_id = s.id) ORDER BY id;
CREATE UNIQUE INDEX temp.period_sessions_by_id ON period_sessions (id);
CREATE TEMP VIEW files AS
    SELECT f.* FROM session_files f JOIN sessions s ON s.id = session_id WHERE created_at_epoch >= {start}
    UNION ALL SELECT session_id, value, sum(effect IS 'read' AND success), sum(effect IS 'edit' AND success),
        sum(effect IS 'create' AND success), sum(NOT success)
    FROM calls, json_each(files_affected) WHERE session_id IN (
        SELECT id FROM sessions WHERE created_at_epoch < {start} AND last_active_epoch >= {start})
    GROUP BY 1, 2
"""


@dataclass
class ReportDraft:
    """A report that is being written. Its queries can read the tables of `_PERIOD_TABLES`."""

    store: Store
    db: sqlite3.Connection
    start: int
    """When the period begins, in seconds since 1970."""
    utc: bool
    """Whether days and hours are in UTC, as in a saved file, or else local."""
    findings: list[str] = field(default_factory=list)
    """Plain text, unlike the markdown of `advice` and `blocks`."""
    advice: list[str] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)
    omits_weeks: bool = False

    def __post_init__(self) -> None:
        self.db.execute("BEGIN")  # so that every figure is of the same moment; `executescript` would end it
        for statement in _PERIOD_TABLES.format(start=self.start).split(";"):
            self.db.execute(statement)

    def rows(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self.db.execute(query, values)]

    def row(self, query: str, *values: object) -> tuple[Any, ...]:
        return self.rows(query, *values)[0]

    @property
    def zone(self) -> str:
        return "UTC" if self.utc else "local time"

    def time_args(self, epoch: str) -> str:
        """The arguments with which SQLite's date functions read a time in the report's zone."""
        return f"{epoch}, 'unixepoch'" + ("" if self.utc else ", 'localtime'")

    def week_of(self, epoch: str) -> str:
        """SQL for the Monday of the week that holds a time."""
        return f"date({self.time_args(epoch)}, '-6 days', 'weekday 1')"

    def weeks(self) -> list[str]:
        """The last eight weeks that the sessions span, quiet ones included. Today's date plays no part."""
        span = f"{self.week_of('min(first_epoch)')}, {self.week_of('max(last_epoch)')}"
        first, last = self.row(f"SELECT {span} FROM period_sessions")
        self.omits_weeks = date.fromisoformat(last) - date.fromisoformat(first) >= timedelta(weeks=WEEKS)
        mondays = (date.fromisoformat(last) - timedelta(weeks=back) for back in reversed(range(WEEKS)))
        return [monday.isoformat() for monday in mondays if monday.isoformat() >= first]

    def weekly(self, query: str) -> list[tuple[Any, ...]]:
        """The rows of a query whose first column is a week, with zeros for the weeks that it lacks."""
        cursor = self.db.execute(query)
        found = {row[0]: tuple(row) for row in cursor}
        return [found.get(week, (week, *[0] * (len(cursor.description) - 1))) for week in self.weeks()]

    def section(self, title: str, note: str = "") -> None:
        self.blocks += filter(None, [f"## {title}", note])

    def table(self, columns: str, rows: Iterable[Row], limit: int | None = None) -> None:
        """`columns` are separated by `|`. `<Name` is a column of text, and `$Name` one of dollars."""
        names, rows = columns.split("|"), list(rows)
        if limit and len(rows) > limit:
            self.blocks.append(f"The first {limit} of {len(rows):,}.")
        forms = [(lambda cost: escape(dollars(cost))) if name[0] == "$" else _cell for name in names]
        lines = [[form(value) for form, value in zip(forms, row, strict=True)] for row in rows[:limit]]
        head = [[name.lstrip("<$") for name in names], ["---" if name[0] == "<" else "--:" for name in names]]
        self.blocks.append(
            "\n".join(f"| {' | '.join(line)} |" for line in head + lines) if lines else "None."
        )

    def bars(self, title: str, points: Iterable[Row], *, sideways: bool = False) -> None:
        """`sideways` leaves room for long names, which Mermaid would print over each other."""
        pairs = [(_label(name), round(value or 0, 4)) for name, value, *_ in points]
        if any(value for _, value in pairs):
            names, values = (", ".join(map(str, column)) for column in zip(*pairs, strict=True))
            top = max(value for _, value in pairs)
            self._chart(
                "xychart-beta horizontal" if sideways else "xychart-beta",
                f'title "{title}"',
                f"x-axis [{names}]",
                f"y-axis 0 --> {top}",
                f"bar [{values}]",
            )

    def pie(self, title: str, points: Iterable[Row]) -> None:
        if slices := [f"{_label(name)} : {value}" for name, value, *_ in points if value]:
            self._chart("pie", f"title {title}", *slices)

    def _chart(self, *lines: str) -> None:
        self.blocks.append("```mermaid\n" + "\n    ".join(lines) + "\n```")

    def markdown(self, title: str, coverage: str) -> str:
        findings = "\n".join(f"- {escape(line)}" for line in self.findings)
        advice = "\n".join(f"- {line}" for line in self.advice)
        coverage += f" Tables by week show the last {WEEKS}." * self.omits_weeks
        opening = [f"# {title}", coverage, "## Findings", findings]
        opening += ["## Recommendations", advice or "- Nothing in these figures calls for a change."]
        return "\n\n".join(opening + self.blocks) + "\n"


def escape(text: object) -> str:
    """Someone else's text, so that markdown shows it as it is."""
    return re.sub(r"([\\`*\[\]<>|&~@$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(str(text).split()))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.1f}"
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else escape(value)


def _label(text: object) -> str:
    return '"' + re.sub(r"[^\w .:/+–-]", " ", str(text))[:40] + '"'


def dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:,.{2 if cost >= 1 or not cost else 4}f}"


def percent(part: float | None, whole: float | None) -> str:
    return f"{(part or 0) / whole:.0%}" if whole else "–"
