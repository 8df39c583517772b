"""The productivity report: how sessions go, what kind of work they are, and what fails."""

from oakgit.prose import counted
from oakgit.reports.draft import COUNT_BY_KIND, KIND_COLUMNS, MIN_CASES, ReportDraft, escape, percent

TITLE = "Productivity"
ABOUT = "Session quality, kinds of work, error rates and working hours"

_HIGH_ERROR_RATE = 0.1
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# An error's own text is tool output, which a tracked report must not hold, so it is named by its kind.
_ERROR_KINDS = {
    "Refused or interrupted": ("doesn't want to proceed", "rejected", "interrupted", "cancel"),
    "Edit didn't match the file": ("string to replace", "old_string", "has not been read", "modified since"),
    "Permission denied": ("permission", "not permitted", "access denied"),
    "Timed out": ("timed out", "timeout"),
    "Missing module": ("no module named", "cannot find module", "importerror"),
    "File or command not found": ("not found", "no such file", "does not exist", "enoent"),
    "Syntax or type error": ("syntaxerror", "syntax error", "typeerror", "error ts"),
    "Test or check failed": ("assert", "failed"),
    "Command exited with an error": ("exit code", "exited with", "exit status"),
}
_PASSED_LATER = """SELECT tool_name, count(*) FROM (
    SELECT tool_name, success, id, max(id * success) OVER (
        PARTITION BY session_id, tool_name, json_extract(tool_input, '$.command')) AS last_pass
    FROM calls WHERE json_extract(tool_input, '$.command') IS NOT NULL
    AND session_id IN (SELECT session_id FROM calls WHERE NOT success)
) WHERE NOT success AND id < last_pass GROUP BY 1"""


def write(draft: ReportDraft) -> None:
    _sessions(draft)
    _kinds_of_work(draft)
    # By quarter of an hour, which every time zone's offset is a multiple of.
    draft.db.execute(
        """CREATE TEMP TABLE timeline AS SELECT tool_name, timestamp_epoch / 900 * 900 AS at,
        count(*) AS calls, sum(NOT success) AS errors FROM calls GROUP BY 1, 2"""
    )
    if draft.rows("SELECT 1 FROM timeline LIMIT 1"):
        _errors(draft)
        _hours(draft)


def _sessions(draft: ReportDraft) -> None:
    sessions, completed, summarised, prompts, calls = draft.row(
        "SELECT count(*), sum(status = 'completed'), count(summary), avg(prompt_count), avg(tool_count)"
        " FROM period_sessions"
    )
    draft.findings += [
        f"{completed:,} of {counted(sessions, 'session')} completed ({percent(completed, sessions)}),"
        f" and {percent(summarised, sessions)} have a summary.",
        f"The mean session has {prompts:,.1f} prompts and {calls:,.1f} tool calls.",
    ]
    draft.section("Sessions by activity")
    tiers = draft.rows(
        """SELECT CASE WHEN tool_count >= 50 THEN 'High (50 or more calls)'
                WHEN tool_count >= 5 THEN 'Medium (5 to 49)' ELSE 'Low (under 5)' END,
            count(*), sum(status = 'completed'), avg(prompt_count), avg(tool_count)
        FROM period_sessions GROUP BY 1 ORDER BY 5 DESC"""
    )
    draft.table("<Activity|Sessions|Completed|Mean prompts|Mean tool calls", tiers)


def _kinds_of_work(draft: ReportDraft) -> None:
    kinds = draft.rows(
        """SELECT classification, sum(batches), sum(calls) * 1.0 / sum(batches), avg(prompt_count),
            avg(max(last_epoch - first_epoch, 0)) / 60
        FROM (SELECT session_id, classification, count(*) AS batches, sum(activity_count) AS calls
            FROM prompts GROUP BY 1, 2)
        JOIN period_sessions s ON s.id = session_id GROUP BY 1 ORDER BY 2 DESC, 1"""
    )
    if not kinds:
        return
    total = sum(row[1] for row in kinds)
    mix = ", ".join(f"{percent(number, total)} {kind}" for kind, number, *_ in kinds[:4])
    draft.findings.append(f"By kind of work, prompts are {mix}.")
    if [row[0] for row in kinds if row[1] == kinds[0][1]] == ["debugging"] and total >= MIN_CASES:
        draft.advice.append(
            "Debugging leads. Save each root cause with `oak remember -t bug_fix`, so it is found once."
        )
    draft.section(
        "Kinds of work", "The last two columns are means over the sessions that hold such a prompt."
    )
    draft.pie("Prompts by kind of work", kinds)
    draft.table(
        "<Kind|Prompts|Share|Calls a prompt|Session prompts|Session minutes",
        [(kind, number, percent(number, total), *rest) for kind, number, *rest in kinds],
    )
    weeks = draft.weekly(
        f"SELECT {draft.week_of('created_at_epoch')}, {COUNT_BY_KIND} FROM prompts GROUP BY 1"
    )
    draft.table(f"<Week of|{KIND_COLUMNS}", weeks)


def _errors(draft: ReportDraft) -> None:
    calls, errors = draft.row("SELECT sum(calls), sum(errors) FROM timeline")
    fixed = dict(draft.rows(_PASSED_LATER))
    draft.findings.append(f"{errors:,} of {counted(calls, 'tool call')} failed ({percent(errors, calls)}).")
    if fixed:
        draft.findings.append(
            f"{sum(fixed.values()):,} of those were commands that passed later, as a test does after its fix."
        )
    tools = draft.rows(
        "SELECT tool_name, sum(calls), sum(errors) FROM timeline GROUP BY 1 ORDER BY 3 DESC, 2 DESC, 1"
    )
    for tool, made, failed in tools[:3]:
        if made >= MIN_CASES and (lasting := failed - fixed.get(tool, 0)) > _HIGH_ERROR_RATE * made:
            draft.advice.append(
                f"{escape(tool)} fails {percent(lasting, made)} of the time without passing later."
                " Where the cause recurs, save it as a gotcha."
            )
    draft.section("Errors")
    rows = [(*row, percent(row[2], row[1]), fixed.get(row[0], 0)) for row in tools]
    draft.table("<Tool|Calls|Failed|Error rate|Passed later", rows, limit=15)
    weeks = draft.weekly(f"SELECT {draft.week_of('at')}, sum(calls), sum(errors) FROM timeline GROUP BY 1")
    draft.table("<Week of|Calls|Failed|Error rate", [(*row, percent(row[2], row[1])) for row in weeks])
    draft.db.create_function("error_kind", 1, _error_kind)
    kinds = draft.rows(
        "SELECT error_kind(error_message), count(*) FROM calls WHERE NOT success"
        " GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    if kinds:
        draft.table("<Kind of error|Times|Share", [(*row, percent(row[1], errors)) for row in kinds])


def _error_kind(message: str) -> str:
    text = message.lower()
    for kind, signs in _ERROR_KINDS.items():
        for sign in signs:
            if sign in text:
                return kind
    return "Other"


def _hours(draft: ReportDraft) -> None:
    by = f"SELECT 0 + strftime(?, {draft.time_args('at')}), sum(calls) FROM timeline GROUP BY 1"
    hours = dict(draft.rows(by, "%H"))
    days = {(from_sunday - 1) % 7: calls for from_sunday, calls in draft.rows(by, "%w")}
    hour, day = max(hours, key=hours.__getitem__), max(sorted(days), key=days.__getitem__)
    draft.findings.append(
        f"The busiest hour starts at {hour:02}:00 {draft.zone}, and the busiest day is {_DAYS[day]}."
    )
    draft.section("When the work is done")
    draft.bars(f"Tool calls by hour ({draft.zone})", [(hour, hours.get(hour)) for hour in range(24)])
    draft.table("|".join(_DAYS), [[days.get(day, 0) for day in range(7)]])
