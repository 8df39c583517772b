"""An agent uses oak over MCP, through the SDK's client and through bare JSON-RPC."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time

import pytest
from agent_payloads import ClaudeCode, send
from mcp import Client, StdioServerParameters

from oakgit.agents.install.parts import READ_ONLY
from oakgit.mcp.server import TOOLS, build

CORE = {
    *("oak_context", "oak_search", "oak_fetch"),
    *("oak_remember", "oak_update_memory", "oak_resolve_memory"),
    *("oak_inbox", "oak_answer"),
}


def story(project, **options):
    """Run the decorated coroutine with a client of an in-process server."""

    def run(steps):
        async def connected():
            async with Client(build(str(project.root), **options)) as client:
                await steps(client)

        asyncio.run(connected())

    return run


async def call(client, name, **arguments):
    reply = await client.call_tool(name, arguments)
    assert not reply.is_error, reply.content
    return reply.structured_content


async def refusal(client, name, **arguments):
    reply = await client.call_tool(name, arguments)
    assert reply.is_error
    return reply.content[0].text


def test_an_agent_remembers_finds_and_resolves_over_stdio(project):
    async def steps():
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "oakgit", "mcp"], cwd=project.root, env=dict(os.environ)
        )
        async with Client(server) as client:
            saved = await call(
                client,
                "oak_remember",
                observation="Webhook retries arrive out of order",
                memory_type="Bug Fix",
            )
            found = await call(client, "oak_search", query="webhooks retried")
            assert [hit["id"] for hit in found["results"]] == [saved["id"]]
            assert {"id", "path", "title", "type", "status", "score"} <= found["results"][0].keys()
            reply = await client.call_tool(
                "oak_resolve_memory", {"id": saved["id"], "reason": "Sorted by sequence", "session_id": "s-2"}
            )
            assert "resolved on main" in reply.content[0].text
            assert (await call(client, "oak_search", query="webhooks retried"))["results"] == []
            return saved

    saved = asyncio.run(steps())
    assert {"id", "path", "commit", "superseded", "similar"} <= saved.keys()
    resolved = project.oak.show(saved["id"]).resolved
    assert (resolved.session, resolved.reason) == ("s-2", "Sorted by sequence")


def test_tools_say_what_they_do_to_the_store(project):
    @story(project)
    async def _(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["oak_search"].annotations.read_only_hint
        assert tools["oak_archive_memories"].annotations.destructive_hint
        assert not tools["oak_remember"].annotations.read_only_hint
        assert tools["oak_remember"].input_schema["required"] == ["observation"]
        assert all(0 < len(tool.description) < 250 for tool in tools.values())

    @story(project, tool_set="core")
    async def _(client):
        assert {tool.name for tool in (await client.list_tools()).tools} == CORE
        assert "oak_search" in await refusal(client, "oak_stats")


def test_the_installed_tools_cost_at_most_1500_tokens(project):
    @story(project, tool_set="core")
    async def _(client):
        listed = [
            {"name": f"mcp__oak__{tool.name}", "description": tool.description, "schema": tool.input_schema}
            for tool in (await client.list_tools()).tools
        ]
        # Models' tokenizers make a token of about four of these characters, so three is a safe bound.
        assert len(json.dumps(listed, separators=(",", ":")) + client.instructions) / 3 <= 1500


@pytest.mark.parametrize("tool_set", READ_ONLY)
def test_installing_allows_exactly_the_tools_that_only_read(project, tool_set):
    @story(project, tool_set=tool_set)
    async def _(client):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools if tool.annotations.read_only_hint} == set(READ_ONLY[tool_set])
        names = {tool.name for tool in tools}
        assert names >= CORE and ({"context", "observe", "done"} <= names) == (tool_set != "core")
        assert tool_set == "all" or not any(tool.annotations.destructive_hint for tool in tools)


def test_the_skill_the_briefing_and_the_server_name_only_installed_tools(project):
    project.run("agents", "install", "claude-code")
    project.commit("Enforce", {".oak/config.yaml": "enforcement: medium\n"})
    claude = ClaudeCode(project.root)
    told = send(project, claude, [*claude.start(), *claude.edit("README.md")])

    def named(text):
        return set(re.findall(r"\boak_\w+", text)) | (set(re.findall(r"`(\w+)` tool", text)) & TOOLS.keys())

    @story(project, tool_set="core")
    async def _(client):
        assert named(project.read(".claude/skills/oakgit/SKILL.md")) == CORE
        assert named(told) == named(client.instructions) <= CORE


def test_an_agent_gets_shorter_results_than_a_program(project):
    saved = project.oak.remember("Webhook retries arrive out of order", tags="hooks")

    @story(project, tool_set="core")
    async def _(client):
        (hit,) = (await call(client, "oak_search", query="webhook retries"))["results"]
        assert hit == {"id": saved.id, "title": saved.title, "type": "discovery", "relevance": "high"}
        reply = await client.call_tool("oak_context", {"task": "Sort webhook retries"})
        assert reply.structured_content is None and saved.id in reply.content[0].text

    @story(project)
    async def _(client):
        assert (await call(client, "oak_search", query="webhook retries"))["results"][0]["path"] == saved.path
        assert (await call(client, "oak_context", task="Sort webhook retries"))["memories"][0][
            "id"
        ] == saved.id


def test_the_server_warns_claude_code_that_started_where_it_has_no_hooks(project, monkeypatch):
    project.run("agents", "install", "claude-code")
    project.commit("Connect oak", {"src/app.py": ""})
    teammate = project.clone("teammate")

    for clone, folder, warns in [(project, "src", False), (teammate, "", False), (teammate, "src", True)]:
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(clone.root / folder))
        assert ("oak agents install" in build(tool_set="core").instructions) == warns


@pytest.mark.parametrize("tags", [["auth", "no"], "auth, no", '["auth", "no"]'])
def test_a_list_can_be_given_as_text(project, tags):
    @story(project)
    async def _(client):
        saved = await call(client, "oak_remember", observation="Tokens are short-lived", tags=tags)
        assert (await call(client, "oak_fetch", ids=saved["id"]))["results"][0]["tags"] == ["auth", "no"]


def test_errors_tell_the_agent_what_to_do(project, tmp_path):
    @story(project)
    async def _(client):
        assert "oak search" in await refusal(client, "oak_resolve_memory", id="m-nothing")
        assert "takes: observation" in await refusal(client, "oak_remember", text="Lost if it were ignored")
        assert "'gotcha'" in await refusal(client, "oak_remember", observation="x", memory_type="gotca")
        assert "limit" in await refusal(client, "oak_search", query="x", limit=500)
        assert "status_filter" in await refusal(client, "oak_archive_memories")

    project.root = tmp_path

    @story(project)
    async def _(client):
        assert "git init" in await refusal(client, "oak_search", query="anything")


def test_an_agent_corrects_lists_and_archives(project):
    old = project.oak.remember("The importer skips empty rows", tags="csv").id
    other = project.oak.remember("Invoices are numbered per tenant").id

    @story(project)
    async def _(client):
        await call(client, "oak_update_memory", id=old, observation="The importer rejects empty rows")
        assert (project.oak.show(old).title, project.oak.show(old).tags) == (
            "The importer rejects empty rows",
            ("csv",),
        )
        await call(client, "oak_resolve_memory", id=old)
        assert [record["id"] for record in (await call(client, "oak_memories"))["results"]] == [other]
        assert not (await call(client, "oak_archive_memories", status_filter="both", older_than_days=1))[
            "results"
        ]
        await call(client, "oak_archive_memories", status_filter="both", dry_run=True)
        assert not project.oak.show(old).archived
        await call(client, "oak_archive_memories", status_filter="both")
        assert project.oak.show(old).archived and not project.oak.show(other).archived
        assert (await call(client, "oak_sessions"))["results"] == []
        assert await call(client, "oak_stats")


def test_fetch_gives_code_but_nothing_that_search_would_skip(project):
    project.commit(
        "Code", {"pay.py": "def refund(order):\n    return order.total\n", ".gitignore": "notes.txt\n"}
    )
    project.write(".env", "PLAIN=1\n")
    project.write("notes.txt", "private\n")

    @story(project)
    async def _(client):
        hit = (await call(client, "oak_search", query="refund an order", search_type="code"))["results"][0]
        fetched = await call(
            client, "oak_fetch", ids=[hit["id"], ".env:1", "notes.txt:1", "../x:1", ".git/config:1"]
        )
        assert ["def refund" in item["body"] for item in fetched["results"]] == [True]
        assert len(fetched["missing"]) == 4


def test_the_server_sees_a_checkout_at_once_and_a_hand_edit_soon(project):
    saved = project.oak.remember("Exports are gzipped")

    @story(project)
    async def _(client):
        async def titles():
            return [record["title"] for record in (await call(client, "oak_memories"))["results"]]

        assert await titles() == ["Exports are gzipped"]
        project.git("checkout", "--quiet", "HEAD~1")
        assert await titles() == []
        project.git("checkout", "--quiet", "main")
        assert await titles() == ["Exports are gzipped"]
        await asyncio.sleep(0.5)
        await titles()
        project.write(saved.path, project.read(saved.path).replace("gzipped", "zipped"))
        give_up = time.monotonic() + 10  # well short of the time after which the server looks anyway
        while await titles() != ["Exports are zipped"]:
            assert time.monotonic() < give_up
            await asyncio.sleep(0.05)


def test_concurrent_bare_calls_all_land_and_the_server_leaves_with_its_client(project):
    command = [sys.executable, "-m", "oakgit", "mcp"]
    with subprocess.Popen(
        command, cwd=project.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def send(method, id=None, **parameters):
            message = {"jsonrpc": "2.0", "method": method, "params": parameters} | ({"id": id} if id else {})
            print(json.dumps(message), file=server.stdin, flush=True)

        send(
            "initialize",
            99,
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "t", "version": "1"},
        )
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "oak"
        send("notifications/initialized")
        subjects = [
            "Billing rounds half up",
            "Avatars live in S3",
            "Cron runs in UTC",
            "Search ignores accents",
        ]
        for number, text in enumerate(subjects, 1):
            send("tools/call", number, name="oak_remember", arguments={"observation": text})
            send("tools/call", number + 10, name="oak_search", arguments={"query": text})
        replies = [json.loads(server.stdout.readline())["result"] for _ in range(8)]
        assert not any(reply.get("isError") for reply in replies), replies
        server.stdin.close()
        assert server.wait(60) == 0
    assert sorted(record.title for record in project.oak.memories().results) == sorted(subjects)
    assert len(project.oak.commit().committed) == 4 and project.git("status", "--porcelain") == ""


def test_an_agent_answers_what_remember_and_the_inbox_ask(project):
    project.oak.explore("The linter needs Node 22")

    @story(project)
    async def _(client):
        old = await call(client, "oak_remember", observation="Feature flags live in LaunchDarkly.")
        reply = await client.call_tool("oak_remember", {"observation": "Feature flags live in Unleash."})
        assert f"{old['id']} Feature flags live in LaunchDarkly." in reply.content[0].text
        asked = {each["kind"]: each for each in (await call(client, "oak_inbox"))["results"]}
        await call(client, "oak_answer", id=asked["pair"]["id"], answer="replaces")
        await call(client, "oak_answer", id=asked["proposal"]["id"], answer="dismiss")
        assert project.oak.show(old["id"]).superseded_by == reply.structured_content["id"]
        assert (await call(client, "oak_inbox"))["total"] == 0
        assert "oak_answer" in (await client.get_prompt("tidy")).messages[0].content.text


def test_a_search_that_nothing_matches_well_says_so_briefly(project):
    for number in range(12):
        project.write(
            f"oak/memories/{number}.md", f"# Cart {number} is cached\n\n{'It takes an hour. ' * 30}\n"
        )

    @story(project)
    async def steps(client):
        found = await call(client, "oak_search", query="how long to roast a chicken")
        assert "Nothing matches well" in found["notes"][0] and len(json.dumps(found)) < 2000
        assert "notes" not in await call(client, "oak_search", query="cart is cached")


def test_an_agent_keeps_a_personal_memory(project):
    @story(project)
    async def steps(client):
        saved = await call(client, "oak_remember", observation="Ada wants small commits", personal=True)
        assert saved["commit"] and not (project.root / "oak").exists()
        (hit,) = (await call(client, "oak_search", query="small commits"))["results"]
        assert (hit["id"], hit["origin"]) == (saved["id"], "personal memory")
        new = await call(client, "oak_remember", observation="Ada wants one commit a task", personal=True)
        await call(client, "oak_answer", id=new["id"], answer="replaces", other=saved["id"])
        await call(client, "oak_update_memory", id=new["id"], observation="Ada wants one commit a day")
        (hit,) = (await call(client, "oak_search", query="Ada commits"))["results"]
        assert hit["title"] == "Ada wants one commit a day"
