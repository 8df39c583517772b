"""OAK's database and dumps."""

import sqlite3
from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from oakgit.errors import FileError
from oakgit.transfer.oak import dumps

TEXT = "It's locked;\nINSERT INTO sessions (id) VALUES ('x');\n-- not a comment"
MORNING = {"created_at": "2026-01-23T07:00:00", "created_at_epoch": 1769169600}  # five hours behind UTC
CALL = {"session_id": "s1", "tool_name": "Read", "timestamp_epoch": 1769169610, "file_path": "/old/shop/a.py"}
MEMORY = MORNING | {"session_id": "s1", "memory_type": "gotcha", "source_machine_id": "lin_0a1b2c"}
ROWS = [
    (
        "sessions",
        {"id": "s1", "agent": "claude", "project_root": "/old/shop", "title": "Private title"} | MORNING,
    ),
    (
        "prompt_batches",
        {"session_id": "s1", "user_prompt": "Private prompt", "plan_content": "# Private plan"} | MORNING,
    ),
    ("activities", CALL),
    ("activities", CALL),
    (
        "memory_observations",
        MEMORY | {"id": "m1", "observation": TEXT, "context": "/old/shop/src/a.py", "tags": "a,b"},
    ),
    (
        "memory_observations",
        MEMORY
        | {"id": "m2", "observation": "Old.", "status": "superseded", "superseded_by": "m1"}
        | {"resolved_at": "2026-01-24T07:00:00", "resolved_by_session_id": "s1"},
    ),
    (
        "memory_observations",
        MEMORY | {"id": "m3", "observation": "Private summary", "memory_type": "session_summary"},
    ),
]


def literal(value):
    return (
        "NULL"
        if value is None
        else "'" + value.replace("'", "''") + "'"
        if isinstance(value, str)
        else repr(value)
    )


def dump(rows):
    return "-- OAK Team History Backup\n\n" + "".join(
        f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join(map(literal, row.values()))});\n"
        for table, row in rows
    )


def check_imported(project):
    first, second = project.json("show", "m1"), project.json("show", "m2")
    assert (first["body"], first["tags"], first["files"]) == (TEXT, ["a", "b"], ["src/a.py"])
    assert (first["created"], first["author"], first["session"]) == ("2026-01-23T12:00:00Z", "lin", "s1")
    assert (second["superseded_by"], second["resolved"]["at"]) == ("m1", "2026-01-24T12:00:00Z")
    assert "Private" not in project.git("log", "--patch")
    query = "SELECT title, summary, agent, prompt_count, tool_count FROM sessions"
    assert project.json("sql", query)["rows"] == [["Private title", "Private summary", "claude-code", 1, 2]]
    assert [one["title"] for one in project.json("plans")["results"]] == ["Private plan"]


def test_a_dump_is_parsed_and_never_executed(project):
    project.write("oak/history/lin_0a1b2c.sql", dump(ROWS) + "ATTACH DATABASE 'made.db' AS made;\n")
    assert project.json("ci", "restore", "--all", "-n")["sessions"] == 1
    result = project.json("ci", "restore", "--all")
    assert [one["path"] for one in result["failed"]] == ["oak/history/lin_0a1b2c.sql:12"]
    assert not (project.root / "made.db").exists()
    assert "Nothing new" in project.run("import", "oak/history").out
    check_imported(project)


def test_another_machines_resolution_is_replayed_and_an_older_dump_undoes_nothing(project):
    event = {"observation_id": "m1", "action": "resolved", "reason": "Fixed", "created_at_epoch": 1769400000}
    project.write("oak/history/a.sql", dump(ROWS))
    project.run("import", "oak/history")
    project.write("oak/history/b.sql", dump([("resolution_events", event)]))
    for path in ("oak/history", "oak/history/a.sql"):
        project.run("import", path)
        assert project.json("show", "m1")["resolved"]["reason"] == "Fixed"
    project.run("reopen", "m1")
    project.run("import", "oak/history")
    assert project.json("show", "m1")["status"] == "active"


def test_oaks_database_is_left_alone_until_it_is_imported_and_then_set_aside(project):
    path = project.write(".oak/ci/activities.db", b"")
    with closing(sqlite3.connect(path)) as database:
        for table in dict(ROWS):
            columns = {column for name, row in ROWS if name == table for column in row}
            database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        database.executescript(dump(ROWS))
    theirs = path.read_bytes()
    project.run("remember", "Unrelated")
    project.run("sql", "SELECT 1")
    project.run("import", ".oak/ci/activities.db", "--dry-run")
    assert path.read_bytes() == theirs
    project.run("import", ".oak/ci/activities.db")
    assert (path.parent / "activities.oak-imported.db").read_bytes() == theirs
    assert project.git("status", "--short") == ""
    check_imported(project)
    assert "not OAK's database" in project.run("import", ".oak/ci/activities.db", code=1).err


seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
pieces = st.sampled_from(
    ["'", "''", ";", ");", "\n", "\nINSERT INTO t (a) VALUES (", "--", "/*", ",", "é", "1"]
)
texts = st.lists(pieces).map("".join)
values = (
    st.none() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False, allow_infinity=False) | texts
)
tables = st.lists(
    st.tuples(st.just("t"), st.dictionaries(st.sampled_from("abc"), values, min_size=1)), max_size=4
)


@seeded
@given(tables)
def test_any_rows_are_read_back(rows):
    assert list(dumps.rows("d.sql", dump(rows))) == rows


@seeded
@given(tables, texts, st.integers(0, 200))
def test_damage_costs_no_earlier_row(rows, junk, cut):
    read = list(dumps.rows("d.sql", dump(rows) + (dump([("t", {"a": junk})]) + junk)[:cut]))
    assert read[: len(rows)] == rows
    assert all(isinstance(row, tuple | FileError) for row in read)
