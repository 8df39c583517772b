"""How much there is of everything."""

from dataclasses import dataclass

from oakgit.database.sql import opened, recovering
from oakgit.memories.plans import list_plans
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

    catalog = store.catalog()
    kinds = dict(catalog.rows("SELECT kind, count(*) FROM records WHERE served GROUP BY 1"))

    def memories(column: str, where: str = "1") -> dict[str, int]:
        query = f"SELECT {column}, count(*) FROM records WHERE served AND kind = 'memory' AND {where}"
        return dict(catalog.rows(f"{query} GROUP BY 1 ORDER BY 2 DESC, 1"))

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
        memories_by_status=memories("status"),
        active_by_type=memories("type", "status = 'active' AND NOT archived"),
        archived=sum(memories("status", "archived").values()),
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
