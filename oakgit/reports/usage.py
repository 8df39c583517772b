"""The usage report: the coding sessions' tokens, and what they cost."""

import re
from collections.abc import Mapping
from importlib.metadata import version
from itertools import pairwise

from oakgit.errors import OakError
from oakgit.journal.cleaning import TOKEN_FIELDS
from oakgit.prose import counted
from oakgit.reports.draft import ReportDraft, dollars, escape, percent

TITLE = "Usage"
ABOUT = "Tokens and cost by model, agent and week"

_LOW_CACHE_SHARE = 0.5
_SHARP_RISE = 1.5
_PRICE_SOURCE = f"genai-prices {version('genai-prices')}"
"""That package holds its table of list prices, so nothing is fetched."""


def write(draft: ReportDraft) -> None:
    _price_tokens(draft)
    sessions, measured = draft.row(
        "SELECT count(*), (SELECT count(DISTINCT session_id) FROM spent) FROM period_sessions"
    )
    if measured < sessions:
        draft.advice.append(
            f"{measured:,} of {counted(sessions, 'session')} came with token counts. `oak sessions import`"
            " reads them from the transcripts of Claude Code, Codex and Gemini CLI."
        )
    if measured:
        _models(draft)
        _agents(draft)
        _weeks(draft)
        _costliest(draft)
    _sessions(draft)


def _price_tokens(draft: ReportDraft) -> None:
    """The table `spent`: tokens by session, model and day, with a NULL cost where the model has no price."""
    draft.db.execute("CREATE TEMP TABLE price (model, input, output, cache_read, cache_write)")
    for (model,) in draft.rows("SELECT DISTINCT model FROM usage"):
        if known := _price(model, draft.store.settings.prices):
            draft.db.execute("INSERT INTO price VALUES (?, ?, ?, ?, ?)", [model, *known])
    draft.db.create_function("short_name", 1, _short_name)
    draft.db.execute(
        f"""CREATE TEMP TABLE spent AS SELECT session_id, agent, short_name(model) AS model,
            date({draft.time_args("u.created_at_epoch")}) AS day,
            {draft.week_of("u.created_at_epoch")} AS week,
            sum(input_tokens + cache_read_tokens + cache_write_tokens) AS input, sum(input_tokens) AS fresh,
            sum(cache_read_tokens) AS cached, sum(cache_write_tokens) AS written,
            sum(output_tokens) AS output,
            sum(input_tokens * p.input + output_tokens * p.output + cache_read_tokens * p.cache_read
                + cache_write_tokens * p.cache_write) / 1e6 AS cost
        FROM usage u JOIN period_sessions s ON s.id = session_id LEFT JOIN price p USING (model)
        GROUP BY session_id, u.model, day"""
    )


def _short_name(model: str) -> str:
    """A model without its date, and without its provider or folder, which may be someone's home."""
    return re.sub(r"[-@]20\d\d-?\d\d-?\d\d$", "", _without_folder(model))


def _without_folder(model: str) -> str:
    return model.replace("\\", "/").rpartition("/")[2]


def _list_price(model: str) -> dict[str, float]:
    """Today's prices of a model, for requests of an ordinary length."""
    from genai_prices import Usage, calc_price

    try:
        table = calc_price(Usage(), model).model_price
    except LookupError:
        return {}
    prices = {kind: getattr(table, f"{kind}_mtok", None) for kind in TOKEN_FIELDS}
    if prices["input"] is None or prices["output"] is None:
        return {}
    return {
        kind: float(getattr(each, "base", each) or 0) for kind, each in prices.items() if each is not None
    }


def _price(model: str, overrides: Mapping[str, Mapping[str, float]]) -> list[float] | None:
    """A model's price in US dollars a million, for each of TOKEN_FIELDS, or None if it isn't known."""
    stated = _list_price(_without_folder(model)) or _list_price(_short_name(model))
    for name in (_short_name(model), _without_folder(model), model):
        stated |= overrides.get(name, {})
    if not stated:
        return None
    if not {"input", "output"} <= stated.keys() <= set(TOKEN_FIELDS):
        raise OakError(
            f"In .oak/config.yaml, the prices of {model} need `input` and `output`, and may have only"
            " `cache_read` and `cache_write` besides."
        )
    return [stated.get(kind, stated["input"]) for kind in TOKEN_FIELDS]


def _models(draft: ReportDraft) -> None:
    totals = "sum(input), sum(fresh), sum(cached), sum(written), sum(output), sum(cost)"
    models = draft.rows(f"SELECT model, {totals} FROM spent GROUP BY model ORDER BY 7 DESC, 2 DESC, model")
    everything, _, cached, _, output, cost = total = draft.row(f"SELECT {totals} FROM spent")
    unpriced = ", ".join(escape(row[0]) for row in models if row[-1] is None)
    draft.findings.append(
        f"Sessions used {everything:,} input and {output:,} output tokens"
        + (f", {everything / output:,.0f} in for each one out." if output else ".")
    )
    if cost is not None:
        (priced,) = draft.row("SELECT count(DISTINCT session_id) FROM spent WHERE cost IS NOT NULL")
        caveat = ", without the models that have no price" if unpriced else ""
        draft.findings.append(f"That cost {dollars(cost)}, or {dollars(cost / priced)} a session{caveat}.")
        if cost and len(models) > 1:
            draft.findings.append(f"{models[0][0]} accounts for {percent(models[0][-1], cost)} of the cost.")
    draft.findings.append(f"{percent(cached, everything)} of the input was read from a cache.")
    if unpriced:
        draft.advice.append(
            f"The cost of {unpriced} is unknown. Add it under `prices` in `.oak/config.yaml`."
        )
    if cached < _LOW_CACHE_SHARE * everything:
        draft.advice.append("Most input is uncached. Long pauses and changing model both empty the cache.")
    basis = f"At the list prices of {_PRICE_SOURCE}, or the team's own. Your bill may differ."
    draft.section("By model", basis + (f" Every sum of costs leaves out {unpriced}." if unpriced else ""))
    rows = [*models, ("All", *total)] if len(models) > 1 else models
    draft.table("<Model|Input|Of it uncached|Cache read|Cache write|Output|$Cost", rows)
    draft.pie("Tokens by model", [(row[0], row[1] + row[5]) for row in models])


def _agents(draft: ReportDraft) -> None:
    draft.section("Cost by agent", "The last 30 days end with the last day that has tokens.")
    rows = draft.rows(
        """SELECT agent, sum(input), sum(output), sum(cost),
            sum(cost * (day > (SELECT date(max(day), '-30 days') FROM spent))),
            sum(cost) / count(DISTINCT iif(cost IS NULL, NULL, session_id))
        FROM spent GROUP BY agent ORDER BY 4 DESC, agent"""
    )
    draft.table("<Agent|Input|Output|$Cost|$Last 30 days|$Per session", rows)


def _weeks(draft: ReportDraft) -> None:
    draft.section("Cost by week")
    weeks = draft.weekly("SELECT week, sum(cost) FROM spent GROUP BY week")
    draft.bars("Dollars a week", weeks)
    rows = draft.rows(
        "SELECT week, agent, sum(input), sum(output), sum(cost) FROM spent WHERE week >= ? GROUP BY 1, 2",
        weeks[0][0],
    )
    draft.table("<Week of|<Agent|Input|Output|$Cost", rows)
    if len(weeks) > 1 and weeks[-2][1] and weeks[-1][1] is not None:
        (_, before), (week, now) = weeks[-2:]
        change = f"{now / before - 1:+.0%} on the week before"
        draft.findings.append(f"Cost in the week of {week}, up to its last session, is {change}.")
        if now > _SHARP_RISE * before:
            draft.advice.append(
                "Cost rose sharply in the last week. Start with the costliest sessions, below."
            )


def _costliest(draft: ReportDraft) -> None:
    rows = draft.rows(
        """SELECT min(day), s.agent, prompt_count, tool_count, sum(input), sum(output), sum(cost)
        FROM spent JOIN period_sessions s ON s.id = session_id WHERE cost IS NOT NULL GROUP BY s.id
        ORDER BY 7 DESC, s.id LIMIT 5"""
    )
    if rows:
        draft.section("The costliest sessions")
        draft.table("<Day|<Agent|Prompts|Tool calls|Input|Output|$Cost", rows)


def _sessions(draft: ReportDraft) -> None:
    means = "count(*), avg(max(last_epoch - first_epoch, 0)) / 60, avg(tool_count)"
    _, minutes, calls = draft.row(f"SELECT {means} FROM period_sessions")
    draft.findings.append(
        f"The mean session had {calls:,.1f} tool calls over {minutes:,.1f} minutes, pauses included."
    )
    draft.section("Sessions")
    draft.table(
        "<Agent|Sessions|Mean minutes|Mean tool calls",
        draft.rows(f"SELECT agent, {means} FROM period_sessions GROUP BY agent ORDER BY 2 DESC, agent"),
    )
    # A session counts in each week in which it did something. Times are cut to 15 minutes, for fewer rows.
    weeks = draft.weekly(
        f"""SELECT {draft.week_of("at")}, count(DISTINCT id) FROM (
            SELECT id, first_epoch AS at FROM period_sessions
            UNION SELECT session_id, created_at_epoch FROM prompts
            UNION SELECT session_id, timestamp_epoch / 900 * 900 FROM calls
            UNION SELECT session_id, created_at_epoch / 900 * 900 FROM usage) GROUP BY 1"""
    )
    draft.bars("Sessions a week", weeks)
    steps = pairwise([("", 0), *weeks])
    rows = [(week, now, f"{now / before - 1:+.0%}" if before else None) for (_, before), (week, now) in steps]
    draft.table("<Week of|Sessions|On the week before", rows)
