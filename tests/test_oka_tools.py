"""An agent written for Oka calls its tools, under each level of enforcement."""

import json

from test_mcp import call, refusal, story

from oakgit import Oak
from oakgit.elsewhere.remotes import add_remote
from oakgit.journal import events
from oakgit.learnings import enforcement
from oakgit.learnings.learning import explain

READ = "context learnings decisions patterns semantic_search suggest backlog priorities consolidate entities"
WRITE = "observe decision explore deviation done learning feedback"
FLAKY = "The export job times out on large accounts"


def test_all_seventeen_tools_work_together(project):
    @story(project)
    async def steps(client):
        listed = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        assert set(f"{READ} {WRITE}".split()) <= listed.keys()
        assert listed["context"]["properties"]["min_confidence"]["default"] == 0.3

        seen = await call(
            client, "observe", content=FLAKY, category="bug", tags=["exports"], session_id="s-1"
        )
        await call(
            client, "observe", content=FLAKY, category="bug", session_id="s-2", workspace=str(project.root)
        )
        chosen = await call(
            client, "decision", content="Stream rows to disk", rationale="Less memory", confidence=0.9
        )
        await call(client, "learning", content="Name queues after their consumer", category="convention")
        before = project.git("rev-parse", "HEAD"), project.git("status", "--porcelain", "-uall")
        await call(client, "explore", content="Profiled the CSV writer", findings="Quoting dominates")
        await call(client, "deviation", content="Pinned urllib3", reason="2.0 breaks the proxy")
        await call(client, "done", task="Speed up exports")
        assert (project.git("rev-parse", "HEAD"), project.git("status", "--porcelain", "-uall")) == before

        found = await call(
            client, "context", topic="export timeouts", repo="project", file_patterns="a/**,b/**"
        )
        assert found["strategy"] == "hybrid"
        assert (found["results"][0]["id"], found["results"][0]["evidence_count"]) == (seen["id"], 2)
        assert (await call(client, "feedback", learning_id=seen["id"], useful=True))["confidence"] == 0.82
        (decision,) = (await call(client, "decisions", timeframe="7d"))["results"]
        assert (decision["id"], decision["confidence"]) == (chosen["id"], 0.62)
        assert len((await call(client, "learnings", category="convention"))["results"]) == 1
        assert (await call(client, "patterns"))["results"][0]["id"] == seen["id"]
        assert (await call(client, "semantic_search", query="exports time out"))["results"][0]["id"] == seen[
            "id"
        ]
        assert "flowchart" in (await call(client, "entities", query="exports", mermaid=True))["mermaid"]

        assert (await call(client, "backlog"))["results"] == []
        assert (await call(client, "consolidate", max_events=200))["proposed"] == 2
        (item,) = (await call(client, "suggest", tags="exports"))["results"]
        assert (await call(client, "backlog", status="draft"))["results"] == [item]
        project.run("backlog", "approve", item["id"])
        assert (await call(client, "priorities"))["results"][0]["id"] == item["id"]

        assert "say what was chosen" in await refusal(client, "decision", rationale="Because")
        elsewhere = str(project.root.parent)
        assert "outside" in await refusal(client, "observe", content="Lost", workspace=elsewhere)


def test_repo_asks_a_followed_repository(project):
    other = project.clone("platform")
    id = other.oak.remember("The gateway strips trailing slashes").id
    add_remote(project.store, "platform", str(other.root))
    (found,) = project.json("learnings", "context", "gateway slashes")["results"]
    assert (found["id"], found["origin"]) == (id, "repository platform")
    assert (
        project.json("learnings", "context", "gateway slashes", "--repo", "platform")["results"][0]["id"]
        == id
    )
    assert "platform" in project.run("learnings", "context", "gateway", "--repo", "nowhere", code=1).err


def test_hard_enforcement_refuses_each_session_until_it_asks_for_context(project):
    project.commit("Insist", {".oak/config.yaml": "enforcement: hard\n"})
    for command in (
        ("observe", FLAKY),
        ("decision", "Use Redis", "--rationale", "Fast"),
        ("work", "done", "It"),
    ):
        assert "oak learnings context" in project.run(*command, "--session", "s-1", code=1).err
    project.run("learnings", "context", "exports", "--session", "s-1")
    project.run("observe", FLAKY, "--session", "s-1")
    project.run("observe", FLAKY, "--session", "s-2", code=1)

    @story(project)
    async def steps(client):
        assert "`context`" in await refusal(client, "done", task="Exports")
        await call(client, "context", topic="exports")
        await call(client, "done", task="Exports")


def test_medium_enforcement_reminds_and_checks_commits(project):
    project.write("jobs.py", "RETRIES = 3\n")
    project.git("add", "jobs.py")
    assert enforcement.unrecorded(Oak(project.root).store) is None
    project.commit("Remind", {".oak/config.yaml": "enforcement: medium\n"})
    project.run("init")
    project.write("jobs.py", "RETRIES = 5\n")
    project.git("add", "jobs.py")
    assert "since the last change to the code" in project.run("check", "--staged", code=1).out
    assert "recorded nothing" in project.run("work", "done", "Retries", "--session", "s-1").err

    project.run("observe", "Three retries are too few for the mail relay", "--session", "s-1")
    assert enforcement.unrecorded(project.store) is None
    assert project.run("work", "done", "Retries", "--session", "s-1").err == ""
    project.spawn("check", "--staged", env={"OAK_SESSION": "s-1"})
    assert "this session" in project.spawn("check", "--staged", env={"OAK_SESSION": "s-2"}, code=1).out


def test_an_id_that_a_session_uses_is_private_feedback(project):
    id = project.oak.remember(FLAKY).id
    clone = project.clone("clone")

    def turn(session, command):
        project.run("learnings", "context", "export job times out", "--session", session)
        used = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
        for payload in (used, {"hook_event_name": "Stop"}):
            stdin = json.dumps(payload | {"session_id": session, "cwd": str(project.root)})
            project.spawn("hook", "claude-code", stdin=stdin)
        return explain(project.store, id).confidence

    assert turn("s-1", f"oak feedback {id} --not-useful") == 0.5
    assert turn("s-2", f"git commit -m 'Page the export, see {id}'") == 0.55
    assert turn("s-2", f"oak show {id}") == 0.55
    project.run("work", "explore", f"Never given {id}", "--session", "s-3")
    assert explain(project.store, id).confidence == 0.55
    assert (explain(clone.store, id).confidence, project.git("status", "--porcelain")) == (0.5, "")


def test_a_note_is_masked_and_an_empty_one_refused(project):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    noted = project.json("work", "deviation", "Used my own token", "--reason", token, "--session", "s-1")
    assert noted["masked"]
    assert token not in json.dumps(events.read(project.store.repo, "s-1"))
    project.run("work", "explore", " ", code=2)
