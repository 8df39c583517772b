"""The usage report: the coding sessions' tokens, and what they cost."""

from itertools import pairwise

from oakgit.prose import counted
from oakgit.reports import prices
from oakgit.reports.page import Page, dollars, plain, share, week_of

TITLE = "Usage"
ABOUT = "Tokens and cost by model, agent and week"

_LOW_CACHE_SHARE = 0.5
_SHARP_RISE = 1.5


def write(page: Page) -> None:
    _price_tokens(page)
    sessions, measured = page.row("SELECT count(*), (SELECT count(DISTINCT session_id) FROM spent) FROM s")
    if measured < sessions:
        page.advice.append(
            f"{measured:,} of {counted(sessions, 'session')} came with token counts. `oak sessions import`"
            " reads them from the transcripts of Claude Code, Codex and Gemini CLI."
        )
    if measured:
        _models(page)
        _agents(page)
        _weeks(page)
        _dearest(page)
    _sessions(page)


def _price_tokens(page: Page) -> None:
    """The table `spent`: tokens by session, model and day, with a NULL cost where the model has no price."""
    page.db.execute("CREATE TEMP TABLE price (model, input, output, cache_read, cache_write)")
    for (model,) in page.rows("SELECT DISTINCT model FROM u"):
        if known := prices.price(model, page.store.settings.prices):
            page.db.execute("INSERT INTO price VALUES (?, ?, ?, ?, ?)", [model, *known])
    page.db.create_function("short_name", 1, prices.short_name)
    page.db.execute(
        f"""CREATE TEMP TABLE spent AS SELECT session_id, agent, short_name(model) AS model,
            date(u.created_at_epoch, 'unixepoch') AS day, {week_of("u.created_at_epoch")} AS week,
            sum(input_tokens + cache_read_tokens + cache_write_tokens) AS input, sum(input_tokens) AS fresh,
            sum(cache_read_tokens) AS cached, sum(cache_write_tokens) AS written,
            sum(output_tokens) AS output,
            sum(input_tokens * p.input + output_tokens * p.output + cache_read_tokens * p.cache_read
                + cache_write_tokens * p.cache_write) / 1e6 AS cost
        FROM u JOIN s ON s.id = session_id LEFT JOIN price p USING (model)
        GROUP BY session_id, u.model, day"""
    )


def _models(page: Page) -> None:
    totals = "sum(input), sum(fresh), sum(cached), sum(written), sum(output), sum(cost)"
    models = page.rows(f"SELECT model, {totals} FROM spent GROUP BY model ORDER BY 7 DESC, 2 DESC, model")
    everything, _, cached, _, output, cost = total = page.row(f"SELECT {totals} FROM spent")
    unpriced = ", ".join(plain(row[0]) for row in models if row[-1] is None)
    page.findings.append(
        f"Sessions used {everything:,} input and {output:,} output tokens"
        + (f", {everything / output:,.0f} in for each one out." if output else ".")
    )
    if cost is not None:
        (priced,) = page.row("SELECT count(DISTINCT session_id) FROM spent WHERE cost IS NOT NULL")
        caveat = ", without the models that have no price" if unpriced else ""
        page.findings.append(f"That cost {dollars(cost)}, or {dollars(cost / priced)} a session{caveat}.")
        if cost and len(models) > 1:
            page.findings.append(f"{models[0][0]} accounts for {share(models[0][-1], cost)} of the cost.")
    page.findings.append(f"{share(cached, everything)} of the input was read from a cache.")
    if unpriced:
        page.advice.append(f"The cost of {unpriced} is unknown. Add it under `prices` in `.oak/config.yaml`.")
    if cached < _LOW_CACHE_SHARE * everything:
        page.advice.append("Most input is uncached. Long pauses and changing model both empty the cache.")
    basis = f"At the list prices of {prices.DATED}, or the team's own. Your bill may differ."
    page.section("By model", basis + (f" Every sum of costs leaves out {unpriced}." if unpriced else ""))
    rows = [*models, ("All", *total)] if len(models) > 1 else models
    page.table("<Model|Input|Of it uncached|Cache read|Cache write|Output|$Cost", rows)
    page.pie("Tokens by model", [(row[0], row[1] + row[5]) for row in models])


def _agents(page: Page) -> None:
    page.section("Cost by agent", "The last 30 days end with the last day that has tokens.")
    rows = page.rows(
        """SELECT agent, sum(input), sum(output), sum(cost),
            sum(cost * (day > (SELECT date(max(day), '-30 days') FROM spent))),
            sum(cost) / count(DISTINCT iif(cost IS NULL, NULL, session_id))
        FROM spent GROUP BY agent ORDER BY 4 DESC, agent"""
    )
    page.table("<Agent|Input|Output|$Cost|$Last 30 days|$Per session", rows)


def _weeks(page: Page) -> None:
    page.section("Cost by week")
    weeks = page.weekly("SELECT week, sum(cost) FROM spent GROUP BY week")
    page.bars("Dollars a week", weeks)
    rows = page.rows(
        "SELECT week, agent, sum(input), sum(output), sum(cost) FROM spent WHERE week >= ? GROUP BY 1, 2",
        weeks[0][0],
    )
    page.table("<Week of|<Agent|Input|Output|$Cost", rows)
    if len(weeks) > 1 and weeks[-2][1] and weeks[-1][1] is not None:
        (_, before), (week, now) = weeks[-2:]
        change = f"{now / before - 1:+.0%} on the week before"
        page.findings.append(f"Cost in the week of {week}, up to its last session, is {change}.")
        if now > _SHARP_RISE * before:
            page.advice.append("Cost rose sharply in the last week. Start with the dearest sessions, below.")


def _dearest(page: Page) -> None:
    rows = page.rows(
        """SELECT min(day), s.agent, prompt_count, tool_count, sum(input), sum(output), sum(cost)
        FROM spent JOIN s ON s.id = session_id WHERE cost IS NOT NULL GROUP BY s.id
        ORDER BY 7 DESC, s.id LIMIT 5"""
    )
    if rows:
        page.section("The dearest sessions")
        page.table("<Day|<Agent|Prompts|Tool calls|Input|Output|$Cost", rows)


def _sessions(page: Page) -> None:
    means = "count(*), avg(max(last_active_epoch - created_at_epoch, 0)) / 60, avg(tool_count)"
    _, minutes, calls = page.row(f"SELECT {means} FROM s")
    page.findings.append(f"The mean session took {minutes:,.1f} minutes and {calls:,.1f} tool calls.")
    page.section("Sessions")
    page.table(
        "<Agent|Sessions|Mean minutes|Mean tool calls",
        page.rows(f"SELECT agent, {means} FROM s GROUP BY agent ORDER BY 2 DESC, agent"),
    )
    weeks = page.weekly(f"SELECT {week_of('created_at_epoch')}, count(*) FROM s GROUP BY 1")
    page.bars("Sessions a week", weeks)
    steps = pairwise([("", 0), *weeks])
    rows = [(week, now, f"{now / before - 1:+.0%}" if before else None) for (_, before), (week, now) in steps]
    page.table("<Week of|Sessions|On the week before", rows)
