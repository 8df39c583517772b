"""The productivity report: how sessions go, what kind of work they are, and what fails."""

from oakgit.journal.labels import CLASSIFICATIONS
from oakgit.prose import counted
from oakgit.reports.page import FEW, Page, plain, share, week_of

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


def write(page: Page) -> None:
    _sessions(page)
    _kinds_of_work(page)
    page.db.execute(
        """CREATE TEMP TABLE hourly AS SELECT tool_name, timestamp_epoch / 3600 * 3600 AS hour,
        count(*) AS calls, sum(NOT success) AS errors FROM a GROUP BY 1, 2"""
    )
    if page.rows("SELECT 1 FROM hourly LIMIT 1"):
        _errors(page)
        _hours(page)


def _sessions(page: Page) -> None:
    sessions, completed, summarised, prompts, calls = page.row(
        "SELECT count(*), sum(status = 'completed'), count(summary), avg(prompt_count), avg(tool_count)"
        " FROM s"
    )
    page.findings += [
        f"{completed:,} of {counted(sessions, 'session')} completed ({share(completed, sessions)}),"
        f" and {share(summarised, sessions)} have a summary.",
        f"The mean session has {prompts:,.1f} prompts and {calls:,.1f} tool calls.",
    ]
    page.section("Sessions by activity")
    tiers = page.rows(
        """SELECT CASE WHEN tool_count >= 50 THEN 'High (50 or more calls)'
                WHEN tool_count >= 5 THEN 'Medium (5 to 49)' ELSE 'Low (under 5)' END,
            count(*), sum(status = 'completed'), avg(prompt_count), avg(tool_count)
        FROM s GROUP BY 1 ORDER BY 5 DESC"""
    )
    page.table("<Activity|Sessions|Completed|Mean prompts|Mean tool calls", tiers)


def _kinds_of_work(page: Page) -> None:
    kinds = page.rows(
        """SELECT classification, sum(batches), sum(calls) * 1.0 / sum(batches), avg(prompt_count),
            avg(max(last_active_epoch - created_at_epoch, 0)) / 60
        FROM (SELECT session_id, classification, count(*) AS batches, sum(activity_count) AS calls
            FROM b GROUP BY 1, 2)
        JOIN s ON s.id = session_id GROUP BY 1 ORDER BY 2 DESC, 1"""
    )
    if not kinds:
        return
    total = sum(row[1] for row in kinds)
    mix = ", ".join(f"{share(number, total)} {kind}" for kind, number, *_ in kinds[:4])
    page.findings.append(f"By kind of work, prompts are {mix}.")
    if [row[0] for row in kinds if row[1] == kinds[0][1]] == ["debugging"] and total >= FEW:
        page.advice.append(
            "Debugging leads. Save each root cause with `oak remember -t bug_fix`, so it is found once."
        )
    page.section("Kinds of work", "The last two columns are means over the sessions that hold such a prompt.")
    page.pie("Prompts by kind of work", kinds)
    page.table(
        "<Kind|Prompts|Share|Calls a prompt|Session prompts|Session minutes",
        [(kind, number, share(number, total), *rest) for kind, number, *rest in kinds],
    )
    counts = ", ".join(f"sum(classification = '{kind}')" for kind in CLASSIFICATIONS)
    page.table(
        "|".join(["<Week of", *map(str.title, CLASSIFICATIONS)]),
        page.weekly(f"SELECT {week_of('created_at_epoch')}, {counts} FROM b GROUP BY 1"),
    )


def _errors(page: Page) -> None:
    calls, errors = page.row("SELECT sum(calls), sum(errors) FROM hourly")
    page.findings.append(f"{errors:,} of {counted(calls, 'tool call')} failed ({share(errors, calls)}).")
    tools = page.rows(
        "SELECT tool_name, sum(calls), sum(errors) FROM hourly GROUP BY 1 ORDER BY 3 DESC, 2 DESC, 1"
    )
    for tool, made, failed in tools[:3]:
        if made >= FEW and failed > _HIGH_ERROR_RATE * made:
            page.advice.append(
                f"{plain(tool)} fails {share(failed, made)} of the time. Where the cause recurs,"
                " save it as a gotcha."
            )
    page.section("Errors")
    weeks = page.weekly(f"SELECT {week_of('hour')}, sum(calls), sum(errors) FROM hourly GROUP BY 1")
    for name, rows in (("Tool", tools[:15]), ("Week of", weeks)):
        page.table(f"<{name}|Calls|Failed|Error rate", [(*row, share(row[2], row[1])) for row in rows])
    page.db.create_function("error_kind", 1, _error_kind)
    kinds = page.rows(
        "SELECT error_kind(error_message), count(*) FROM a WHERE NOT success GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    if kinds:
        page.table("<Kind of error|Times|Share", [(*row, share(row[1], errors)) for row in kinds])


def _error_kind(message: str) -> str:
    text = message.lower()
    for kind, signs in _ERROR_KINDS.items():
        for sign in signs:
            if sign in text:
                return kind
    return "Other"


def _hours(page: Page) -> None:
    hours = dict(page.rows("SELECT hour / 3600 % 24, sum(calls) FROM hourly GROUP BY 1"))
    # 1970 began on a Thursday.
    days = dict(page.rows("SELECT (hour / 86400 + 3) % 7, sum(calls) FROM hourly GROUP BY 1"))
    hour, day = max(hours, key=hours.__getitem__), max(days, key=days.__getitem__)
    page.findings.append(f"The busiest hour starts at {hour:02}:00 UTC, and the busiest day is {_DAYS[day]}.")
    page.section("When the work is done")
    page.bars("Tool calls by hour (UTC)", [(hour, hours.get(hour)) for hour in range(24)])
    page.table("|".join(_DAYS), [[days.get(day, 0) for day in range(7)]])
