"""A broken settings file loses nothing and leaks nothing."""

import json
import os

import pytest
from agent_payloads import ClaudeCode

from oakgit.errors import OakError

SETTINGS = ".oak/config.yaml"


def conflict(ours, theirs):
    return f"format: 1\n<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> other\n"


def work(project):
    """A session of one prompt. Gives what the agent was told."""
    claude = ClaudeCode(project.root)
    payloads = [*claude.prompt("Speed up the cart"), *claude.read("README.md"), *claude.end()]
    return "".join(project.run("hook", claude.name, stdin=json.dumps(each)).out for each in payloads)


def titles(project):
    return [session["title"] for session in project.json("sessions")["results"]]


def test_during_a_conflict_reading_and_hooks_go_on_and_the_line_is_named(project):
    id = project.json("remember", "The readme is generated", "-t", "gotcha", "--file", "README.md")["id"]
    project.write(SETTINGS, conflict("inject_tokens: 500", "inject_tokens: 700") + "# capture: false\n")

    assert id in work(project)
    assert titles(project) == ["Speed up the cart"]
    listed = project.run("memories")
    assert id in listed.out and listed.err.count(f"{SETTINGS}:2: conflict markers") == 1
    assert f"{SETTINGS}:2" in project.run("check", code=1).out


@pytest.mark.parametrize(
    "text",
    [
        conflict("capture: false", "capture: true"),
        conflict("retention_days: 9", "capture: no"),
        "capture: flase\n",
        "captrue: false\n",
        "sources: [docs\ncapture: false\n",
        "enforcement: soft\n  capture: false\n",
        "capture: false\n".encode("utf-16"),
    ],
)
def test_nothing_is_recorded_where_the_team_may_have_said_so(project, text):
    project.write(SETTINGS, text)
    work(project)
    assert titles(project) == []


@pytest.mark.parametrize("how", ["committed", "used"])
def test_the_last_good_settings_count(project, how):
    project.write(SETTINGS, "capture: false\nexclude: [keys]\n")
    project.commit() if how == "committed" else project.run("memories")
    project.write(SETTINGS, "exclude: [vendor]\n{{{\n")

    work(project)

    assert titles(project) == []
    assert project.json("exclude")["results"] == ["keys", "vendor"]


def test_a_write_waits_until_the_file_is_mended(project):
    head = project.commit("Oops", {SETTINGS: conflict("commit: manual", "commit: auto")})
    assert project.json("remember", "Carts are cached")["commit"] is None
    assert project.git("rev-parse", "HEAD") == head

    project.commit("Mend", {SETTINGS: "commit: auto\n"})
    assert project.json("remember", "Invoices round half up")["commit"]
    assert project.git("status", "--porcelain") == ""


def test_no_session_expires_meanwhile(project):
    project.run("hook", "codex", stdin='{"hook_event_name": "UserPromptSubmit", "session_id": "old"}')
    os.utime(project.root / ".git/oak/sessions/old.jsonl", (0, 0))
    project.write(SETTINGS, conflict("retention_days: 0", "retention_days: 30"))

    work(project)

    assert "conflict markers" in project.run("prune", code=1).err.splitlines()[-1]
    assert len(titles(project)) == 2


def test_a_newer_format_is_refused_all_the_same(project):
    project.write(SETTINGS, conflict("capture: true", "format: 2"))
    assert "Upgrade oakgit" in project.run("memories", code=1).err


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("commit:\n  mode: manual\n  capture: false\n", "capture belongs at the left margin"),
        ("capture: false\ncommit:\nmode: manual\n", "mode belongs indented under"),
        ("format: 1\n capture: false\n", "indentation"),
    ],
)
def test_a_key_at_the_wrong_depth_is_a_slip(project, text, advice):
    project.write(".oak/config.yaml", text)
    team = project.store.settings
    assert advice in str(team.problem) and (team.capture, team.commit_mode) == (False, "manual")


def test_a_store_that_moves_to_a_newer_format_refuses_every_call(project):
    oak = project.oak
    oak.remember("Carts expire weekly")
    project.commit("Newer", {".oak/config.yaml": "format: 2\n"})
    for _ in range(3):
        with pytest.raises(OakError, match="Upgrade"):
            oak.remember("Maps load late")
