"""How much there is of everything."""

from collections import Counter
from dataclasses import dataclass

from oakgit.memories.plans import list_plans
from oakgit.sessions.database.opening import opened, recovering
from oakgit.store.catalog import Tally
from oakgit.store.store import Store


@dataclass(frozen=True)
class Stats:
    memories: int
    memories_by_status: dict[str, int]
    active_by_type: dict[str, int]
    """Archived memories are left out of these."""
    archived: int
    plans: int
    private_plans: int
    backlog: int
    indexed_records: int
    """Everything that a search of knowledge covers, the team's `sources` included."""
    code_files: int
    """Those that code search covers. Its index is built on first use."""
    sessions: int
    sessions_by_status: dict[str, int]
    sessions_by_agent: dict[str, int]
    prompts: int
    tool_calls: int
    input_tokens: int
    """All input, cached or not."""
    output_tokens: int


@recovering
def stats(store: Store) -> Stats:
    """Count the memories, plans, sessions, tokens and code files."""
    from oakgit.index.code import CodeFiles

    tallies = store.catalog().tally()
    kinds = _totals(tallies, "kind")
    memories = [each for each in tallies if each.kind == "memory"]
    live = [each for each in memories if each.status == "active" and not each.archived]
    plans = list_plans(store, limit=1 << 62).results
    with opened(store, records=False) as db:
        tally = "SELECT {}, count(*) FROM sessions GROUP BY 1 ORDER BY 2 DESC, 1"
        statuses, agents = (dict(db.execute(tally.format(by)).fetchall()) for by in ("status", "agent"))
        prompts, calls = db.execute("SELECT total(prompt_count), total(tool_count) FROM sessions").fetchone()
        tokens_in, tokens_out = db.execute(
            "SELECT total(input_tokens + cache_read_tokens + cache_write_tokens), total(output_tokens)"
            " FROM token_usage"
        ).fetchone()
    return Stats(
        memories=kinds.get("memory", 0),
        memories_by_status=_totals(memories, "status"),
        active_by_type=_totals(live, "type"),
        archived=sum(each.records for each in memories if each.archived),
        plans=len(plans),
        private_plans=sum(not plan.shared for plan in plans),
        backlog=kinds.get("backlog", 0),
        indexed_records=sum(kinds.values()) - kinds.get("feedback", 0),
        code_files=len(CodeFiles(store).paths),
        sessions=sum(statuses.values()),
        sessions_by_status=statuses,
        sessions_by_agent=agents,
        prompts=int(prompts),
        tool_calls=int(calls),
        input_tokens=int(tokens_in),
        output_tokens=int(tokens_out),
    )


def _totals(tallies: list[Tally], field: str) -> dict[str, int]:
    """The number of records with each value of a field, the largest first."""
    totals: Counter[str] = Counter()
    for each in tallies:
        totals[getattr(each, field)] += each.records
    return dict(sorted(totals.items(), key=lambda item: (-item[1], item[0])))
