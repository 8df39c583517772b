"""The prompt analysis: how the length and repetition of prompts go with what follows. No prompt is quoted."""

from statistics import mean, median

from oakgit.prose import counted
from oakgit.reports.draft import COUNT_BY_KIND, KIND_COLUMNS, MIN_CASES, ReportDraft, percent

TITLE = "Prompt analysis"
ABOUT = "Prompt lengths, repeats and what they lead to"

_SHORT = 20
_RANGE = """CASE WHEN size < 50 THEN 'Under 50' WHEN size < 200 THEN '50 to 199'
    WHEN size < 1000 THEN '200 to 999' ELSE '1,000 or more' END"""
_TROUBLED = "error_count >= 2 AND error_count * 4 >= activity_count"
_PRODUCTIVE = "changes > 0 AND error_count = 0"


def write(draft: ReportDraft) -> None:
    draft.db.execute(
        """CREATE TEMP TABLE prompt_stats AS SELECT session_id, length(user_prompt) AS size,
            activity_count, error_count, edit_count + create_count AS changes,
            classification, created_at_epoch,
            row_number() OVER (PARTITION BY session_id, lower(trim(user_prompt)) ORDER BY id) > 1 AS repeated
        FROM prompts WHERE user_prompt != ''
        AND session_id NOT IN (SELECT id FROM period_sessions WHERE parent_session_reason = 'subagent')"""
    )
    sizes = [size for (size,) in draft.rows("SELECT size FROM prompt_stats ORDER BY size")]
    if not sizes:
        draft.findings.append("These sessions hold no prompts.")
        return
    _overview(draft, sizes)
    _by_length(draft)
    draft.section(
        "By outcome", "A troubled prompt led to two or more failures, in at least a quarter of its calls."
    )
    groups = {"Productive: changed files with no error": _PRODUCTIVE, "Troubled": _TROUBLED}
    groups |= {f"Under {_SHORT} characters": f"size < {_SHORT}", "Repeated within a session": "repeated"}
    figures = "count(*), avg(size), avg(activity_count), avg(error_count)"
    draft.table(
        "<Prompts|Count|Mean length|Mean tool calls|Mean errors",
        [
            (name, *draft.row(f"SELECT {figures} FROM prompt_stats WHERE {test}"))
            for name, test in groups.items()
        ],
    )
    draft.section("By week")
    weeks = draft.weekly(
        f"SELECT {draft.week_of('created_at_epoch')}, {figures} FROM prompt_stats GROUP BY 1"
    )
    draft.table("<Week of|Prompts|Mean length|Mean tool calls|Mean errors", weeks)


def _overview(draft: ReportDraft, sizes: list[int]) -> None:
    each = [number for (number,) in draft.rows("SELECT count(*) FROM prompt_stats GROUP BY session_id")]
    short, repeats, classified = draft.row(
        f"SELECT sum(size < {_SHORT}), sum(repeated), count(classification) FROM prompt_stats"
    )
    total = len(sizes)
    draft.findings += [
        f"{counted(total, 'prompt')}: a mean of {mean(each):,.1f} and a median of {median(each):,.1f}"
        f" a session. {percent(classified, total)} are classified.",
        f"They run from {sizes[0]:,} to {sizes[-1]:,} characters, with a mean of {mean(sizes):,.0f}"
        f" and a median of {median(sizes):,.0f}.",
        f"Under {_SHORT} characters: {short:,} ({percent(short, total)})."
        f" Repeated within a session: {repeats:,} ({percent(repeats, total)}).",
    ]
    if total >= MIN_CASES and short > total / 4:
        draft.advice.append(
            "Many prompts are a word or two. Name the file, the symptom and what done looks like."
        )
    if total >= MIN_CASES and repeats > total / 10:
        draft.advice.append("Prompts are often repeated. What you keep having to say belongs in a memory.")


def _by_length(draft: ReportDraft) -> None:
    rows = draft.rows(
        f"""SELECT {_RANGE}, count(*), avg(activity_count), sum(error_count), sum(activity_count),
        sum({_PRODUCTIVE}), {COUNT_BY_KIND} FROM prompt_stats GROUP BY 1 ORDER BY min(size)"""
    )
    draft.section("By length", "Lengths are in characters.")
    draft.bars("Prompts by length", [(row[0].replace(",", ""), row[1]) for row in rows])
    draft.table(
        "<Length|Prompts|Mean tool calls|Error rate|Productive",
        [(*row[:3], percent(row[3], row[4]), percent(row[5], row[1])) for row in rows],
    )
    draft.table(f"<Length|{KIND_COLUMNS}", [(row[0], *row[6:]) for row in rows])
    rates = {row[0]: row[5] / row[1] for row in rows if row[1] >= MIN_CASES}
    if len(set(rates.values())) > 1:
        best = max(rates, key=rates.__getitem__)
        draft.findings.append(f"The most productive length is {best.lower()} characters ({rates[best]:.0%}).")
        draft.advice.append(
            f"For a change, try {best.lower()} characters. This is a correlation: tasks differ too."
        )
