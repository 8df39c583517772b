-- OAK's tables and columns, so that queries written for it run unchanged. Columns after a blank line, and the
-- tables at the end, are oakgit's own. Raise VERSION in __init__.py with any change here.

CREATE TABLE sessions (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, project_root TEXT NOT NULL, started_at TEXT NOT NULL, ended_at TEXT,
    status TEXT DEFAULT 'active', prompt_count INTEGER DEFAULT 0, tool_count INTEGER DEFAULT 0,
    processed BOOLEAN DEFAULT 1, summary TEXT, title TEXT, title_manually_edited BOOLEAN DEFAULT 0,
    created_at_epoch INTEGER NOT NULL, parent_session_id TEXT, parent_session_reason TEXT, source_machine_id TEXT,
    transcript_path TEXT, summary_updated_at INTEGER, summary_embedded INTEGER DEFAULT 0,

    last_active_epoch REAL, error_count INTEGER DEFAULT 0, origin_type TEXT, title_by TEXT, summary_by TEXT,
    text_key INTEGER
);
CREATE INDEX sessions_by_time ON sessions (created_at_epoch);
CREATE INDEX sessions_by_activity ON sessions (last_active_epoch DESC, id);
CREATE INDEX sessions_by_status ON sessions (status);
CREATE INDEX sessions_by_text ON sessions (text_key);

CREATE TABLE prompt_batches (
    id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, prompt_number INTEGER NOT NULL, user_prompt TEXT,
    started_at TEXT NOT NULL, ended_at TEXT, status TEXT DEFAULT 'active', activity_count INTEGER DEFAULT 0,
    processed BOOLEAN DEFAULT 1, classification TEXT, source_type TEXT DEFAULT 'user', plan_file_path TEXT,
    plan_content TEXT, plan_embedded INTEGER DEFAULT 0, created_at_epoch INTEGER NOT NULL, content_hash TEXT,
    source_plan_batch_id INTEGER, source_machine_id TEXT, response_summary TEXT,

    last_active_epoch REAL, error_count INTEGER DEFAULT 0, read_count INTEGER DEFAULT 0,
    edit_count INTEGER DEFAULT 0, create_count INTEGER DEFAULT 0, classified_by TEXT
);
CREATE INDEX batches_by_session ON prompt_batches (session_id);

CREATE TABLE activities (
    id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, prompt_batch_id INTEGER, tool_name TEXT NOT NULL,
    tool_input TEXT, tool_output_summary TEXT, file_path TEXT, files_affected TEXT, duration_ms INTEGER,
    success BOOLEAN DEFAULT 1, error_message TEXT, timestamp TEXT NOT NULL, timestamp_epoch INTEGER NOT NULL,
    processed BOOLEAN DEFAULT 1, observation_id TEXT, content_hash TEXT, source_machine_id TEXT,

    effect TEXT, subagent TEXT, is_call BOOLEAN
);
CREATE INDEX activities_by_session ON activities (session_id);

CREATE TABLE memory_observations (
    id TEXT NOT NULL, session_id TEXT, prompt_batch_id INTEGER, observation TEXT NOT NULL,
    memory_type TEXT NOT NULL, context TEXT, tags TEXT, importance INTEGER DEFAULT 5, file_path TEXT,
    created_at TEXT, created_at_epoch INTEGER, embedded BOOLEAN DEFAULT 1, content_hash TEXT,
    source_machine_id TEXT, status TEXT DEFAULT 'active', resolved_by_session_id TEXT, resolved_at TEXT,
    superseded_by TEXT, session_origin_type TEXT, origin_type TEXT DEFAULT 'agent_created',

    title TEXT, path TEXT, files TEXT, author TEXT, agent TEXT, archived BOOLEAN, resolved_by TEXT,
    resolution_reason TEXT, stated_origin_type TEXT, number INTEGER PRIMARY KEY
);
CREATE INDEX memories_by_id ON memory_observations (id);
CREATE INDEX memories_by_session ON memory_observations (session_id) WHERE session_id IS NOT NULL;

CREATE TABLE resolution_events (
    id TEXT, observation_id TEXT NOT NULL, action TEXT NOT NULL, resolved_by_session_id TEXT, superseded_by TEXT,
    reason TEXT, created_at TEXT, created_at_epoch INTEGER, source_machine_id TEXT, content_hash TEXT,
    applied BOOLEAN DEFAULT 1,

    author TEXT, number INTEGER, ended_in TEXT
);
CREATE INDEX resolutions_by_memory ON resolution_events (number);
CREATE INDEX resolutions_by_end ON resolution_events (ended_in) WHERE ended_in IS NOT NULL;

CREATE TABLE session_relationships (
    id INTEGER PRIMARY KEY, session_a_id TEXT NOT NULL, session_b_id TEXT NOT NULL,
    relationship_type TEXT NOT NULL DEFAULT 'related', similarity_score REAL, created_at TEXT NOT NULL,
    created_at_epoch INTEGER NOT NULL, created_by TEXT NOT NULL DEFAULT 'manual',
    UNIQUE (session_a_id, session_b_id)
);

CREATE TABLE session_link_events (
    id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, event_type TEXT NOT NULL, old_parent_id TEXT,
    new_parent_id TEXT, suggested_parent_id TEXT, suggestion_confidence REAL, link_reason TEXT,
    created_at TEXT NOT NULL, created_at_epoch INTEGER NOT NULL
);

CREATE TABLE agent_runs (
    id TEXT PRIMARY KEY, agent_name TEXT NOT NULL, task TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'pending',
    created_at TEXT NOT NULL, created_at_epoch INTEGER NOT NULL, started_at TEXT, started_at_epoch INTEGER,
    completed_at TEXT, completed_at_epoch INTEGER, result TEXT, error TEXT, turns_used INTEGER DEFAULT 0,
    cost_usd REAL DEFAULT 0, input_tokens INTEGER DEFAULT 0, output_tokens INTEGER DEFAULT 0, files_created TEXT,
    files_modified TEXT, files_deleted TEXT, warnings TEXT, project_config TEXT, system_prompt_hash TEXT,
    timeout_seconds INTEGER, source_machine_id TEXT,

    started_by TEXT
);

CREATE TABLE agent_schedules (
    task_name TEXT PRIMARY KEY, enabled INTEGER DEFAULT 1, cron_expression TEXT, description TEXT,
    trigger_type TEXT DEFAULT 'cron', additional_prompt TEXT, last_run_at TEXT, last_run_at_epoch INTEGER,
    last_run_id TEXT, next_run_at TEXT, next_run_at_epoch INTEGER, created_at TEXT NOT NULL,
    created_at_epoch INTEGER NOT NULL, updated_at TEXT NOT NULL, updated_at_epoch INTEGER NOT NULL,
    source_machine_id TEXT
);

CREATE VIRTUAL TABLE memories_fts USING fts5 (observation, context, content = memory_observations);
CREATE VIRTUAL TABLE activities_fts USING fts5 (
    tool_name, tool_input, tool_output_summary, file_path, error_message, content = activities, content_rowid = id
);

CREATE TABLE token_usage (
    session_id TEXT NOT NULL, key TEXT NOT NULL, model TEXT NOT NULL, created_at_epoch INTEGER NOT NULL,
    input_tokens INTEGER, output_tokens INTEGER, cache_read_tokens INTEGER, cache_write_tokens INTEGER,
    PRIMARY KEY (session_id, key)
) WITHOUT ROWID;

CREATE TABLE session_files (
    session_id TEXT NOT NULL, path TEXT NOT NULL, reads INTEGER, edits INTEGER, creations INTEGER, errors INTEGER,
    PRIMARY KEY (session_id, path)
) WITHOUT ROWID;

CREATE TABLE captured_plans (
    id TEXT PRIMARY KEY, session_id TEXT NOT NULL, prompt_batch_id INTEGER, title TEXT, content TEXT, path TEXT,
    status TEXT DEFAULT 'active', status_by TEXT, created_at TEXT, updated_at TEXT, text_key INTEGER
);
CREATE INDEX plans_by_session ON captured_plans (session_id);
CREATE INDEX plans_by_text ON captured_plans (text_key);

-- How far each journal has been read, and the state of the other sources.
CREATE TABLE journals (name TEXT PRIMARY KEY, stat_key TEXT, session_id TEXT, opening BLOB, offset INTEGER);
CREATE INDEX journals_by_session ON journals (session_id);
CREATE TABLE change_tokens (name TEXT PRIMARY KEY, token TEXT);
