"""A whole session of each agent, from its first hook to the commit that names it."""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from subprocess import PIPE

import pytest
from agent_payloads import (
    AGENTS,
    ClaudeCode,
    Codex,
    CopilotCli,
    CopilotEditor,
    Cursor,
    Devin,
    Windsurf,
    send,
    whole_session,
)

SOURCE = "src/refresh.py"
PROMPT = "Marmalade wants the login bug gone by Friday"
PROVENANCE = """
SELECT m.id, substr(m.observation, 1, 100) as observation, m.resolved_by_session_id,
       s.title as resolving_session, m.resolved_at
FROM memory_observations m LEFT JOIN sessions s ON m.resolved_by_session_id = s.id
WHERE m.status = 'resolved' ORDER BY m.resolved_at DESC LIMIT 10
"""


@pytest.fixture
def gotcha(project):
    project.commit("Add refreshing", {SOURCE: "def refresh_token(user):\n    return issue(user)\n"})
    project.run("init")
    text = "Two tabs refreshing at once each invalidate the other's token."
    return project.json("remember", text, "-t", "gotcha", "--file", SOURCE)


def query(project, sql):
    """As an agent would ask, with no oak command to bring the database up to date first."""
    with closing(sqlite3.connect(f"file:{project.root}/.oak/ci/activities.db?mode=ro", uri=True)) as db:
        return db.execute(sql).fetchall()


def call_tool(project, name, **arguments):
    """One call to `oak mcp`, which says nothing of the session."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}},
    ]
    with subprocess.Popen(["oak", "mcp"], cwd=project.root, stdin=PIPE, stdout=PIPE, text=True) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
            if "id" in message:
                result = json.loads(server.stdout.readline())["result"]
    assert not result.get("isError"), result


@pytest.mark.parametrize("kind", AGENTS)
def test_a_gotcha_is_injected_then_resolved_in_the_sessions_name(project, gotcha, kind):
    agent, id = kind(project.root), gotcha["id"]
    bystander = ClaudeCode(project.root, "another-session")
    send(project, bystander, bystander.start())

    told = send(project, agent, [*agent.start(), *agent.prompt(PROMPT), *agent.read(SOURCE)])
    failing = agent.failing("pytest")
    told += send(project, agent, [*failing, *agent.edit(SOURCE)])
    assert told.count(id) == (0 if kind is Windsurf else 1)
    assert kind is Windsurf or ("invalidate the other's token" in told and agent.session in told)

    *before, after = agent.resolve(id)
    send(project, agent, before)
    call_tool(project, "oak_resolve_memory", id=id, reason="Refreshing now takes a lock.")
    assert send(project, agent, [after, *agent.reply("Refreshing now takes a lock."), *agent.end()]) == ""

    trailers = project.git("log", "-1", "--format=%(trailers)")
    assert f"Oak-Session: {agent.session}" in trailers and f"Oak-Agent: {agent.name}" in trailers
    assert f"session: {agent.session}" in project.read(gotcha["path"])
    ((found, _, session, title, _),) = query(project, PROVENANCE)
    assert (found, session) == (id, agent.session) and "Marmalade" in title

    mine = f"WHERE session_id = '{agent.session}'"
    assert query(project, f"SELECT user_prompt, response_summary FROM prompt_batches {mine}") == [
        (PROMPT, "Refreshing now takes a lock.")
    ]
    calls = query(project, f"SELECT tool_name, file_path, success FROM activities {mine}")
    assert len(calls) == 3 + bool(failing) and ("Edit", SOURCE, 1) in calls
    assert [name for name, _, success in calls if not success] == ["Bash"] * bool(failing)

    project.commit("Everything that git can see")
    assert "Marmalade" not in project.git("log", "--all", "--patch")


@pytest.mark.parametrize("kind", AGENTS)
def test_repeat_deliveries_count_once(project, kind):
    agent = kind(project.root)
    send(project, agent, [payload for payload in whole_session(agent) for _ in range(2)])
    assert query(project, "SELECT prompt_count, tool_count FROM sessions") == [
        (1, 3 + bool(agent.failing("")))
    ]


@pytest.mark.parametrize("kind", [Cursor, CopilotEditor, CopilotCli, Devin])
def test_an_agent_that_also_runs_claude_codes_hooks_is_still_itself(project, gotcha, kind, monkeypatch):
    if kind is Devin:
        monkeypatch.setenv("DEVIN_PROJECT_DIR", str(project.root))
    agent, told = kind(project.root), ""
    for payload in whole_session(agent):
        told += send(project, agent, [payload], through="claude-code") + send(project, agent, [payload])
    assert told.count(gotcha["id"]) == 1
    assert query(project, "SELECT agent, prompt_count FROM sessions") == [(agent.name, 1)]


def test_plans_are_captured_from_each_way_of_stating_one(project):
    plan = "# Plan: {}\n\n1. Take a lock.\n2. Test two tabs."
    claude, codex, cursor, copilot = (
        kind(project.root, kind.name) for kind in (ClaudeCode, Codex, Cursor, CopilotEditor)
    )
    send(project, claude, claude.call("ExitPlanMode", {}, {"plan": plan.format("claude")}))
    send(
        project, codex, codex.reply(f"Here it is.\n<proposed_plan>\n{plan.format('codex')}\n</proposed_plan>")
    )
    send(project, cursor, cursor.call("CreatePlan", {"plan": plan.format("cursor")}, {}))
    send(project, copilot, copilot.reply(plan.format("copilot")))
    send(project, codex, codex.reply("I would write a `<proposed_plan>` if I had one."))

    plans = project.json(
        "sql", "SELECT session_id, plan_content FROM prompt_batches WHERE plan_content NOT NULL"
    )
    assert dict(plans["rows"]) == {
        "claude-code": plan.format("claude"),
        **{name: plan.format(name) for name in ("codex", "cursor", "copilot")},
    }
    assert project.git("status", "--porcelain") == ""


def test_the_skills_schema_and_queries_are_true(project, gotcha):
    project.run("agents", "install", "codex")
    skill = project.read(".agents/skills/oakgit/SKILL.md")
    agent = Codex(project.root)
    send(project, agent, whole_session(agent, path="src/app.py"))
    project.run("resolve", gotcha["id"])

    tables = re.findall(r"^\| `(\w+)` \| (\w+(?:, \w+){4,}) \|$", skill, re.MULTILINE)
    statements = [f"SELECT {columns} FROM {table}" for table, columns in tables]
    statements += skill.partition("```sql")[2].split(";")[:-1]
    assert len(statements) == 8
    assert all(query(project, statement) for statement in statements)


OPENCODE_SESSION = """
const { Oakgit } = await import("./plugin.mjs")
const hooks = await Oakgit({ directory: process.cwd() })
const sessionID = "ses_1", args = { filePath: "src/refresh.py" }
const call = { tool: "read", sessionID, callID: "c1" }
const message = { message: { id: "msg_1" }, parts: [{ type: "text", text: "Tidy the changelog" }] }
const result = { output: "the file" }
hooks.event({ event: { type: "session.created", properties: { info: { id: sessionID } } } })
await hooks["chat.message"]({ sessionID }, message)
await hooks["tool.execute.before"](call, { args })
await hooks["tool.execute.after"]({ ...call, args }, result)
await hooks["experimental.text.complete"]({ sessionID }, { text: "Tidied." })
await hooks.event({ event: { type: "session.idle", properties: { sessionID } } })
await hooks.dispose()
console.log(JSON.stringify({ parts: message.parts.map((part) => part.text), output: result.output }))
"""


@pytest.mark.skipif(not shutil.which("node"), reason="OpenCode's plugin is JavaScript")
def test_opencodes_plugin_carries_events_out_and_notes_back(project, gotcha, tmp_path):
    project.run("agents", "install", "opencode")
    project.write("plugin.mjs", project.read(".opencode/plugins/oakgit.js"))
    command = [shutil.which("node"), "--input-type=module", "--eval", OPENCODE_SESSION]

    without_oak = subprocess.check_output(command, cwd=project.root, env={"PATH": str(tmp_path)})
    assert json.loads(without_oak) == {"parts": ["Tidy the changelog"], "output": "the file"}

    seen = json.loads(subprocess.check_output(command, cwd=project.root))
    assert "This is session ses_1" in seen["parts"][1]
    assert seen["output"].startswith("the file\n\n") and gotcha["id"] in seen["output"]
    assert query(project, "SELECT agent, status, prompt_count, tool_count FROM sessions") == [
        ("opencode", "completed", 1, 1)
    ]
