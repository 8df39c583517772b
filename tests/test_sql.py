"""The SQL database: current, derived, read-only, and never in OAK's way."""

import random
import re
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from journals import Agent, files_holding, outside_query

from oakgit.journal import events, presence
from oakgit.sessions.database import refresh

DATABASE = ".oak/ci/activities.db"
PROVENANCE = """SELECT m.id, m.resolved_by_session_id, s.title FROM memory_observations m
    LEFT JOIN sessions s ON m.resolved_by_session_id = s.id WHERE m.status = 'resolved'"""
MATCHING = """SELECT m.id FROM memory_observations m JOIN memories_fts fts ON m.rowid = fts.rowid
    WHERE memories_fts MATCH ? ORDER BY rank"""


def test_it_is_current_after_each_write_and_each_turn(project):
    id = project.json("remember", "Authentication tokens expire early", "--tag", "auth", "--tag", "jwt")["id"]
    assert (project.root / f"{DATABASE}-shm").exists()  # a reader that may not write needs it
    assert outside_query(project, "SELECT tags, status FROM memory_observations") == [("auth,jwt", "active")]
    assert outside_query(project, MATCHING, "authentication") == [(id,)]

    agent = Agent(project, "s1").asked("Make tokens last longer")
    project.run("resolve", id, "--session", "s1", "--reason", "Fixed")
    assert outside_query(project, PROVENANCE) == [(id, "s1", "Make tokens last longer")]
    assert outside_query(project, "SELECT action, reason FROM resolution_events") == [("resolved", "Fixed")]

    project.write("oak/memories/by-hand.md", "---\nid: m-hand\n---\n# Pelicans nest in the router\n")
    agent.uses("Bash", command="make pelican").replies()
    assert outside_query(project, MATCHING, "pelicans") == [("m-hand",)]
    assert outside_query(
        project, "SELECT tool_name FROM activities_fts WHERE activities_fts MATCH 'pelican'"
    ) == [("Bash",)]

    project.run("delete", id)
    assert outside_query(project, MATCHING, "authentication") == []
    assert outside_query(project, "PRAGMA journal_mode") == [("wal",)]


def test_resolution_events_hold_every_transition_of_this_branch(project):
    id = project.json("remember", "Tokens expire early")["id"]
    project.run("resolve", id, "--session", "s1", "--reason", "Fixed")
    project.git("branch", "once")
    project.run("reopen", id, "--reason", "It is back")
    project.run("resolve", id, "--session", "s2", "--reason", "Fixed for good")
    project.run("tag", id, "--add", "auth")
    query = "SELECT action, resolved_by_session_id, reason FROM resolution_events ORDER BY created_at, rowid"
    first = ("resolved", "s1", "Fixed")
    story = [first, ("reactivated", None, "It is back"), ("resolved", "s2", "Fixed for good")]

    assert outside_query(project, query) == story
    project.run("team", "start", "--rebuild")
    assert outside_query(project, query) == story

    project.git("switch", "once")
    Agent(project, "s3").replies()
    assert outside_query(project, query) == [first]


@pytest.mark.parametrize("count", [1, 600])
def test_a_turns_end_shows_what_git_brought(project, monkeypatch, count):
    monkeypatch.setattr(refresh, "catch_up", lambda repo: None)  # so that only the hook's own work counts
    notes = {f"oak/memories/2025-03/{n}.md": f"---\nid: m-{n}\n---\n# Note {n}\n" for n in range(count)}
    project.commit("Notes", notes)
    project.run("team", "start")
    agent = Agent(project, "s1")

    project.write("oak/memories/2025-03/new.md", "---\nid: m-new\n---\n# Pelicans nest in the router\n")
    agent.replies("Noted.")
    assert outside_query(project, MATCHING, "pelicans") == [("m-new",)]

    project.git("commit", "--allow-empty", "-m", "Fix it\n\nOak-Resolves: m-0")
    agent.replies("Fixed.")
    assert [row[0] for row in outside_query(project, PROVENANCE)] == ["m-0"]


def contents(project):
    """Every table's rows, without the numbers that depend on the order of reading."""
    found = {}
    for table, column, kind in project.json("sql", "--schema")["rows"]:
        if not (column.endswith("id") and kind == "INTEGER") and column != "number":
            found.setdefault(table, []).append(column)
    return {
        t: sorted(outside_query(project, f"SELECT {', '.join(c)} FROM {t}"), key=repr)
        for t, c in found.items()
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_database_kept_up_bit_by_bit_equals_one_built_anew(project, seed):
    chance = random.Random(seed)
    agents = [Agent(project, name, at="2025-03-03T09:00") for name in ("one", "two")]
    project.run("remember", "Carts are cached", "--session", "one")
    for step in range(120):
        agent = chance.choice(agents)
        chance.choice(
            [
                lambda a, n: a.asked(f"Change part number {n}"),
                lambda a, n: a.uses(chance.choice(["Read", "Edit", "Write"]), file_path=f"{n % 4}.py"),
                lambda a, n: a.uses("Bash", command="make", error="no" if n % 2 else None),
                lambda a, n: a.replies(f"That was part number {n}."),
                lambda a, n: a.send("plan", text=f"# Plan {n}", path=f"{n % 2}.md"),
                lambda a, n: a.uses("TaskCreate", subject=f"Task {n}"),
                lambda a, n: a.uses("TaskUpdate", taskId="1", status="completed"),
                lambda a, n: a.send("tool", tool="Grep", key=f"late {n}", at=1740992400 + n),
                lambda a, n: a.send("amend", number=1, classification="debugging"),
                lambda a, n: a.send("usage", key=str(n % 3), model="m", input=n),
                lambda a, n: a.send(chance.choice(["end", "compact", "subagent_start"])),
            ]
        )(agent, step)
    kept_up = contents(project)

    shutil.rmtree(project.root / ".oak")

    assert contents(project) == kept_up
    assert len(kept_up["activities"]) > 30


def test_a_long_backlog_is_left_to_a_process_of_its_own(project):
    agent = Agent(project, "s1")
    events.add(agent.repo, "imported", "codex", [{"kind": "prompt", "text": "word " * 2000}] * 250)

    agent.replies()

    deadline = time.monotonic() + 60
    while outside_query(project, "SELECT count(*) FROM change_tokens WHERE name = 'tasks'") != [(1,)]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert outside_query(project, "SELECT sum(prompt_count) FROM sessions") == [(250,)]


def test_a_command_never_answers_from_what_a_hook_left_undone(project, monkeypatch):
    monkeypatch.setattr(refresh, "catch_up", lambda repo: None)  # as if it had yet to start
    project.commit("Notes", {f"oak/memories/{n}.md": f"# Note {n}\n" for n in range(600)})
    agent = Agent(project, "s1").asked("Fix the cart")
    project.run("team", "start")
    events.add(agent.repo, "imported", "codex", [{"kind": "prompt", "text": "word " * 2000}] * 250)
    project.write("oak/memories/7.md", "# Pelicans\n")
    agent.replies()
    query = """SELECT (SELECT sum(prompt_count) FROM sessions),
        (SELECT count(*) FROM memory_observations WHERE title = 'Pelicans')"""

    assert outside_query(project, query) == [(1, 0)]
    assert project.json("sql", query)["rows"] == [[251, 1]]


def test_a_change_shows_though_its_session_is_no_longer_watched(project):
    agent = Agent(project, "s1").asked("Fix the cart").replies()
    project.run("sessions")
    events.add(agent.repo, "s1", "claude-code", [{"kind": "amend", "title": "Pelicans"}])
    presence.forget(agent.repo, "s1")  # as happens a day after its last hook

    assert project.json("sessions")["results"][0]["title"] == "Pelicans"


def test_a_search_indexes_only_new_words_of_a_session(project):
    agent = Agent(project, "s1").asked("Fix the cart").replies()
    project.run("team", "start")
    state = project.root / ".oak/index/sessions/state"
    built = state.stat().st_mtime_ns

    agent.uses("Read", file_path="a.py").uses("Bash", command="make")
    assert [hit["id"] for hit in project.json("search", "cart")["results"]] == ["s1"]
    assert state.stat().st_mtime_ns == built

    agent.uses("Edit", file_path="pelican.py")
    assert "pelican" in project.json("search", "pelican", "--mode", "keyword")["results"][0]["snippet"]


def test_a_new_worktree_starts_from_the_main_database_and_describes_itself(project):
    project.git("worktree", "add", "--quiet", "../side")
    side = type(project)(project.root.parent / "side")
    project.run("remember", "Carts are cached")
    for session in ("kept", "gone"):
        Agent(project, session).asked(f"Fix the cart, {session}").replies()
    project.run("team", "start")
    (project.root / ".git/oak/sessions/gone.jsonl").unlink()
    side.write("oak/memories/here.md", "# Pelicans\n")

    assert [hit["id"] for hit in side.json("search", "cart", "-t", "sessions")["results"]] == ["kept"]
    assert outside_query(side, "SELECT rowid FROM sessions") == outside_query(
        project, "SELECT rowid FROM sessions WHERE id = 'kept'"
    )
    assert side.json("sql", "SELECT title FROM memory_observations")["rows"] == [["Pelicans"]]
    assert files_holding(side.root, "cart, gone") == []


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 999, lambda data: data[:9000], lambda data: b""])
def test_a_damaged_database_is_built_again(project, damage):
    project.run("remember", "Carts are cached")
    project.write(DATABASE, damage((project.root / DATABASE).read_bytes()))

    assert project.json("sql", "SELECT count(*) FROM memory_observations")["rows"] == [[1]]
    assert outside_query(project, "SELECT count(*) FROM memory_observations") == [(1,)]


def test_a_damaged_journal_costs_only_its_session(project):
    Agent(project, "sound").asked("Fix the cart").replies()
    project.write(
        ".git/oak/sessions/odd.jsonl",
        '{"v":1,"kind":"session","at":1,"id":"odd"}\n{"v":1,"kind":"tool","at":2}\n{"ki',
    )

    assert [found["id"] for found in project.json("sessions")["results"]] == ["sound"]


def test_the_database_of_oak_itself_is_never_touched(project):
    path = project.write(DATABASE, b"")
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE sessions (id); INSERT INTO sessions VALUES (1)"
        )
    before = path.read_bytes()

    project.run("remember", "Carts are cached")
    Agent(project, "s1").asked("Fix the cart").replies().ends()
    project.run("team", "start", "--rebuild")
    ran = project.run("sql", "SELECT id FROM sessions", "--json")

    assert path.read_bytes() == before
    assert ran.json["rows"] == [["s1"]]
    assert f"oak import {DATABASE}" in ran.err


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM memory_observations",
        "WITH x AS (SELECT 1) UPDATE memory_observations SET status = 'resolved'",
        "ATTACH 'made.db' AS other",
        "VACUUM INTO 'made.db'",
        "CREATE TEMP TABLE t (x)",
        "PRAGMA query_only = OFF",
        "PRAGMA journal_mode = DELETE",
        "INSERT INTO memories_fts (memories_fts) VALUES ('delete-all')",
        "SELECT 1; DROP TABLE sessions",
    ],
)
def test_sql_only_reads(project, statement):
    project.run("remember", "Carts are cached")

    project.run("sql", statement, code=1)

    assert not (project.root / "made.db").exists()
    assert len(outside_query(project, MATCHING.replace("ORDER", "AND status = 'active' ORDER"), "carts")) == 1


def test_results_come_as_a_table_csv_or_json(project):
    query = "SELECT 'a, \"b\"' AS text, 12 AS n, NULL AS empty, x'00ff' AS data;"

    assert project.json("sql", query) == {
        "columns": ["text", "n", "empty", "data"],
        "rows": [['a, "b"', 12, None, "00ff"]],
    }
    assert project.run("sql", "-", "--csv", stdin=query).out == 'text,n,empty,data\n"a, ""b""",12,,00ff\n'
    assert project.run("sql", query).out.splitlines()[2] == 'a, "b"  12         00ff'
    assert "--schema" in project.run("sql", "SELECT * FROM nowhere", code=1).err
    assert project.json("sql", "SELECT * FROM memories_fts WHERE memories_fts MATCH 'x'")["rows"] == []


def test_every_recipe_in_the_manual_finds_something(project):
    agent = (
        Agent(project, "s1").asked("Tidy the cart").uses("Bash", command="make", error="Permission denied")
    )
    agent.uses("Edit", file_path="a.py").uses("Edit", file_path="b.py").send("usage", model="m", input=1)
    project.run("resolve", project.json("remember", "Carts are untidy")["id"])
    manual = (Path(__file__).parents[1] / "docs/sql.md").read_text(encoding="utf-8")

    recipes = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)

    assert recipes
    assert [recipe for recipe in recipes if not project.json("sql", recipe)["rows"]] == []


def test_csv_holds_no_formula(project):
    project.oak.remember("=SUM(A1:A9)")
    query = "SELECT title, -1 AS n, '2027-01-02' AS day FROM memory_observations"
    assert project.run("sql", "--csv", query).out == "title,n,day\n'=SUM(A1:A9),-1,2027-01-02\n"


def test_csv_holds_no_terminal_escape(project):
    assert project.run("sql", "--csv", "SELECT char(27) || '=A1' || char(7) AS text").out == "text\n'=A1\n"
