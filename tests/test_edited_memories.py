"""An agent edits code that memories are about, and a reviewer confirms them."""

import json
import subprocess
import sys

import pytest
from agent_payloads import ClaudeCode, send

CODE = """LIFETIME = 900


def refresh_token(user):
    return issue(user, LIFETIME)


def logout(user):
    forget(user, "SESSION_COOKIE")
"""
PATH = "src/auth.py"


@pytest.fixture
def shop(project):
    project.commit("Add auth", {PATH: CODE})
    project.run("init")
    return project


def edit(project, agent, old, new):
    """What the agent is asked after an edit."""
    project.write(PATH, project.read(PATH).replace(old, new))
    return send(project, agent, agent.edit(PATH)).partition("oak: your edit")[2]


def stale(project):
    return [each["id"] for each in project.json("stale")["results"]]


def test_an_agent_is_asked_once_about_a_memory_whose_code_it_edits(shop):
    race = shop.json("remember", "refresh_token races across tabs")["id"]
    cookie = shop.json("remember", "Leaving clears SESSION_COOKIE")["id"]
    agent = ClaudeCode(shop.root)
    assert edit(shop, agent, "900", "600") == ""
    asked = edit(shop, agent, "issue(", "mint(")
    assert race in asked and "oak confirm" in asked and cookie not in asked
    assert edit(shop, agent, "mint(", "make(") == ""
    assert f"[{cookie}] src/auth.py no longer has `SESSION_COOKIE`" in edit(
        shop, agent, "SESSION_COOKIE", "SID"
    )


def test_an_agent_is_not_asked_about_what_was_stale_before_it_came(shop):
    shop.run("remember", "Leaving clears SESSION_COOKIE")
    shop.commit("Rename", {PATH: CODE.replace("SESSION_COOKIE", "SID")})
    assert edit(shop, ClaudeCode(shop.root), "900", "600") == ""


def test_the_writers_own_edits_do_not_count_here_or_in_a_clone(shop):
    writer = ClaudeCode(shop.root)
    options = ("--file", f"{PATH}#refresh_token", "--session", writer.session)
    id = shop.json("remember", "Two tabs race", *options)["id"]
    head = shop.git("rev-parse", "HEAD")
    assert edit(shop, writer, "issue(", "mint(") == edit(shop, writer, "mint(", "make(") == ""
    assert (stale(shop), shop.git("rev-parse", "HEAD")) == ([], head)
    shop.commit("Work")
    assert stale(shop.clone("teammate")) == []
    assert id in edit(shop, ClaudeCode(shop.root, "another-session"), "make(", "issue(")
    assert stale(shop) == [id]


def test_the_writer_is_not_told_that_its_own_edit_made_its_memory_stale(shop):
    writer = ClaudeCode(shop.root)
    shop.run("remember", "Two tabs race", "--file", f"{PATH}#refresh_token", "--session", writer.session)
    shop.write(PATH, CODE.replace("issue(", "mint("))
    told = send(shop, writer, writer.edit(PATH)[-1:])
    assert "Two tabs race" in told and "out of date" not in told


def test_an_agent_is_asked_about_a_hand_written_memory_without_anchors(shop):
    shop.commit("Note", {"oak/memories/cookie.md": "---\nid: cookie\n---\nLeaving clears SESSION_COOKIE\n"})
    shop.run("hook", "--read-names")
    assert "[cookie] src/auth.py no longer has" in edit(shop, ClaudeCode(shop.root), "SESSION_COOKIE", "SID")


def test_an_edit_beside_a_memorys_code_checks_nothing(shop):
    shop.run("remember", "refresh_token races across tabs")
    agent = ClaudeCode(shop.root)
    edit(shop, agent, "900", "600")
    shop.write(PATH, CODE.replace("forget", "drop"))
    script = (
        "import json, sys; from oakgit.hooks.hook import respond;"
        "respond('claude-code', json.load(sys.stdin)); print('oakgit.evidence.locations' in sys.modules)"
    )
    payload = json.dumps(agent.edit(PATH)[-1])
    ran = subprocess.run([sys.executable, "-c", script], input=payload, capture_output=True, text=True)
    assert ran.stdout == "False\n", ran.stderr


def test_a_reviewer_confirms_the_memories_of_a_branch_together(shop):
    race = shop.json("remember", "Two tabs race", "--file", f"{PATH}#refresh_token")["id"]
    cookie = shop.json("remember", "Leaving clears SESSION_COOKIE", "--file", PATH)["id"]
    shop.run("remember", "The readme is short", "--file", "README.md")
    shop.git("switch", "-c", "topic")
    shop.commit("Work", {PATH: CODE.replace("issue(", "mint(").replace("SESSION_COOKIE", "SID")})
    comment = shop.run("review", "main", "--format", "markdown").out
    assert "loses `SESSION_COOKIE`" in comment and "oak confirm --review" in comment
    confirmed = shop.json("confirm", "--review", "main")
    assert {each["id"] for each in confirmed["results"]} == {race, cookie}
    assert (stale(shop), shop.git("rev-list", "--count", "main..")) == ([], "2")


def test_the_digest_leaves_out_a_stale_memory(shop):
    shop.run("remember", "Leaving clears SESSION_COOKIE")
    shop.run("remember", "refresh_token races across tabs")
    shop.commit("Rename", {PATH: CODE.replace("SESSION_COOKIE", "SID")})
    digest = shop.run("export", "--format", "digest")
    assert "races" in digest.out and "COOKIE" not in digest.out and "oak stale" in digest.err
