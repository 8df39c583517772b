"""Temporary tables that hold only what happened in a report's period, whenever its session began."""

import sqlite3

PROMPT_KINDS = ("exploration", "debugging", "implementation", "refactoring", "plan")
"""The kinds of work that a person's prompt can have."""

_TABLES = """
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


def choose_period(db: sqlite3.Connection, start: int) -> None:
    """Make `period_sessions` (with the period's counts), `prompts`, `calls`, `usage` and `files`."""
    for statement in _TABLES.format(start=start).split(";"):  # `executescript` would end the transaction
        db.execute(statement)
