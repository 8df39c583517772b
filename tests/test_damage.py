"""Any derived file, and the tail of any journal, can be damaged, and the next command recovers."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

DAMAGE = {
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: b"\xfe\x07junk" * (len(data) // 6) + b"\xfe" * (len(data) % 6),
    "deleted": lambda data: None,
}
CACHES = "cache.db knowledge code sessions settings.json activities.db"


def hook(project, event, **fields):
    payload = {"hook_event_name": event, "session_id": "s-1", "cwd": str(project.root)} | fields
    return project.spawn("hook", "claude-code", stdin=json.dumps(payload)).out


def answers(project):
    return (
        [hit["id"] for hit in project.json("search", "refund rounding", "-t", "all")["results"]],
        project.json("stale")["results"],
        project.json(
            "sql", "SELECT (SELECT count(*) FROM memory_observations), count(*) FROM prompt_batches"
        ),
        project.json("status"),
        [hit["id"] for hit in project.json("search", "refund", "--at", "HEAD~1")["results"]],
        project.json("entities"),
        project.json("check", code=1),
        project.json("consolidate", "--dry-run"),
    )


@pytest.fixture
def used(project):
    project.commit("Code", {"pay.py": "def refund(order):\n    return round(order.total)\n"})
    project.run("init")
    project.run("remember", "Refunds round half up", "-t", "gotcha", "--file", "pay.py#refund")
    project.commit("Change", {"pay.py": "def refund(order):\n    return int(order.total)\n"})
    notes = {
        "eu": "Invoices in France show the tax on each line",
        "us": "Invoices in Texas show the tax on each line",
    }
    notes["key"] = "Deploy with password=" + "hunter22x"
    project.commit("Notes", {f"oak/memories/{name}.md": f"# {text}\n" for name, text in notes.items()})
    hook(project, "UserPromptSubmit", prompt="Why is the refund off by a cent?")
    hook(project, "PostToolUse", tool_name="Read", tool_input={"file_path": "pay.py"})
    return project


@pytest.mark.parametrize("damage", DAMAGE)
def test_each_derived_file_in_turn(used, damage):
    expected = answers(used)

    def derived():
        found = [*used.root.glob(".oak/*/**/*"), *used.root.glob(".git/oak/*.json")]
        return sorted(path for path in found if path.is_file() and path.stat().st_size)

    names = list(
        dict.fromkeys(
            (path.parts[len(used.root.parts) :][:3], path.suffix or path.name) for path in derived()
        )
    )
    assert len(names) > 15
    for cache in CACHES.split():
        assert any(folder[-1].startswith(cache) for folder, _ in names), cache
    for folder, ending in names:
        for path in derived():
            if path.parts[len(used.root.parts) :][:3] == folder and ending in (path.suffix, path.name):
                # A new file, as after a crash: this process may still have the old one mapped.
                damaged = DAMAGE[damage](path.read_bytes())
                path.unlink()
                if damaged is not None:
                    path.write_bytes(damaged)
        assert answers(used) == expected, (folder, ending)
        assert used.git("status", "--porcelain") == "", (folder, ending)
    shutil.rmtree(used.root / ".oak/index")
    shutil.rmtree(used.root / ".oak/ci")
    assert answers(used) == expected


def test_a_cache_that_came_with_a_clone_hides_no_drift(used):
    used.git("rm", "--quiet", "pay.py")
    used.commit("No more refunds")
    (gone,) = used.json("stale")["results"]
    cache = used.root / ".oak/index/cache.db"
    with closing(sqlite3.connect(cache)) as db, db:
        hide = (
            """UPDATE derived SET value = replace(value, '"gone"', '"same"') WHERE name LIKE 'locations%'"""
        )
        assert db.execute(hide).rowcount
    used.git("add", "--force", *used.root.glob(".oak/index/cache.db*"))
    used.commit("With the cache")
    assert used.clone("clone").json("stale")["results"] == [gone]


def test_a_cache_that_came_with_a_clone_hides_no_repeat(project, monkeypatch):
    text = "# Refunds are rounded half up to the cent\n"
    project.commit("Twice", {f"oak/memories/{name}.md": text for name in ("one", "two")})
    with monkeypatch.context() as other_rules:
        other_rules.setattr("oakgit.supersession.candidates.compare", lambda *given: [])
        assert project.json("consolidate", "--dry-run")["grouped"] == []
    project.git("add", "--force", *project.root.glob(".oak/index/cache.db*"))
    project.commit("With the cache")
    assert len(project.clone("clone").json("consolidate", "--dry-run")["grouped"]) == 1


@pytest.mark.parametrize("tail", [b'{"kind":"prom', b"\0" * 300, b"\xff\xfe\n", b'{"half": true}\n'])
def test_a_torn_tail_costs_no_other_entry(used, tail):
    journals = list(used.root.glob(".git/oak/**/*.jsonl"))
    assert len(journals) >= 2
    for path in journals:
        path.write_bytes(path.read_bytes() + tail)
    hook(used, "UserPromptSubmit", prompt="And the tax?")
    saved = used.json("remember", "Tax is added after rounding", "--session", "s-1")
    assert used.json("sql", "SELECT count(*) FROM prompt_batches")["rows"] == [[2]]
    used.git("reset", "--hard", "HEAD~1")
    assert [write["id"] for write in used.json("status")["lost"]] == [saved["id"]]


SESSION_COMMANDS = [
    "sessions",
    "sessions show s-1",
    "sessions link s-1 s-2 --related",
    "prune --older-than 1d --dry-run",
    "sessions activity s-1",
    "search refund -t session",
    "plans",
    "stats",
    "report productivity --print",
    "team start",
]


@pytest.mark.parametrize("table", ["sessions", "activities", "captured_plans"])
def test_one_bad_page_deep_in_the_database(used, table):
    hook(used, "UserPromptSubmit", prompt="And the tax?", session_id="s-2")
    path = used.root / ".oak/ci/activities.db"
    for command in SESSION_COMMANDS:
        used.json(*command.split())
        expected = used.json(*command.split())
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            (size,) = db.execute("PRAGMA page_size").fetchone()
            pages = db.execute("SELECT rootpage FROM sqlite_master WHERE tbl_name = ? AND rootpage", [table])
            starts = [(page - 1) * size for (page,) in pages]
        with path.open("r+b") as file:
            for start in starts:
                file.seek(start)
                file.write(b"\xfe" * size)
        assert used.json(*command.split()) == expected, command
