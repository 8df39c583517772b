"""Sessions of the real agents, as `make agents` captured them: replayed through the hooks, and imported."""

import json
import shutil

import pytest
from agent_payloads import CAPTURED, CopilotCli, Gemini, captured_lines, send, swapped
from journals import outside_query

PROMPT = "Why do invoices round half to even in billing? Then fix the token refresh."
GOTCHA = "Two tabs refreshing at once each invalidate the other one."
DECISION = "Invoices round half to even in billing because the auditor requires it."
TOKENS = "SELECT sum(input_tokens), sum(cache_read_tokens), sum(output_tokens) FROM token_usage"
LINEAGE = "SELECT id, parent_session_id, parent_session_reason, prompt_count FROM sessions ORDER BY 2"


def tokens(replies):
    return [(replies * 200, replies * 3000, replies * 20)]


def transcripts(project, run):
    folder = shutil.copytree(CAPTURED / run / "transcripts", project.root.parent / "transcripts")
    for path in folder.rglob("*.jsonl"):
        path.write_text(path.read_text().replace("/shop", project.root.as_posix()))
    return folder


def replay(project, agent, run=None):
    """Gives all that the hooks printed."""
    run = run or agent
    places = {"/shop": project.root, "/transcripts": agent != "opencode" and transcripts(project, run)}
    payloads = [json.dumps(swapped(line, places)) for line in captured_lines(run)]
    answers = [project.run("hook", agent, stdin=payload) for payload in payloads]
    assert not any(answer.err for answer in answers)
    return "".join(answer.out for answer in answers)


def assert_the_turn_is_recorded(project):
    assert outside_query(project, "SELECT user_prompt, response_summary FROM prompt_batches") == [
        (PROMPT, "The refresh now takes a lock.")
    ]
    calls = outside_query(project, "SELECT tool_name, file_path, success FROM activities ORDER BY id")
    assert len(calls) == 6 and calls[2] == ("Edit", "src/auth.py", 1)
    ((failure,),) = outside_query(project, "SELECT error_message FROM activities WHERE NOT success")
    assert "No such file or directory" in failure


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini", "opencode", "copilot"])
def test_a_turn_is_told_its_notes_and_recorded(project, agent):
    project.commit("Add refreshing", {"src/auth.py": "def refresh_token(user):\n    return issue(user)\n"})
    project.run("init")
    project.oak.remember(GOTCHA, type="gotcha", files=["src/auth.py"])
    project.oak.remember(DECISION, type="decision")

    told = replay(project, agent)

    assert "This is session" in told and DECISION in told and GOTCHA in told
    assert_the_turn_is_recorded(project)


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini"])
def test_a_transcript_imports_as_the_same_turn_with_a_price(project, agent):
    project.run("sessions", "import", transcripts(project, agent))
    assert_the_turn_is_recorded(project)
    assert outside_query(project, TOKENS) == tokens(7)
    assert "That cost" in project.json("report", "usage", "--print")["markdown"]


@pytest.mark.parametrize(("agent", "replies"), [("claude-code", 4), ("codex", 5)])
def test_a_subagents_tokens_count_once_in_its_parent(project, agent, replies):
    replay(project, agent, f"{agent}-subagent")
    assert outside_query(project, TOKENS) == tokens(replies)
    project.run("sessions", "import", project.root.parent / "transcripts")
    assert outside_query(project, TOKENS) == tokens(replies) and project.json("sessions")["total"] == 1


@pytest.mark.parametrize("imported", [False, True])
def test_a_fork_names_its_parent_and_counts_only_its_own_tokens(project, imported):
    if imported:
        project.run("sessions", "import", transcripts(project, "claude-code-fork"))
    else:
        replay(project, "claude-code", "claude-code-fork")
    parent, fork = outside_query(project, LINEAGE)
    assert fork[1:] == (parent[0], "fork", 1) and outside_query(project, TOKENS) == tokens(3)


def test_a_transcript_whose_messages_have_an_unknown_shape_is_reported(project):
    (path,) = transcripts(project, "codex").iterdir()
    path.write_text(path.read_text().replace("Message", "Utterance"))
    ran = project.run("sessions", "import", path, code=1)
    assert "format that oak doesn't know" in ran.err and project.json("sessions")["total"] == 0


def test_what_hooks_put_before_geminis_prompt_is_not_the_prompt(project):
    gemini = Gemini(project.root)
    send(project, gemini, gemini.prompt(f"<hook_context>Notes\nfrom a hook</hook_context>\n\n{PROMPT}"))
    assert project.json("sessions")["results"][0]["title"] == PROMPT.partition(" Then")[0]


@pytest.mark.parametrize("kind", [Gemini, CopilotCli])
def test_an_agent_that_drops_its_notes_on_resuming_is_told_again(project, kind):
    project.oak.remember(DECISION, type="decision")
    agent = kind(project.root)
    for source in ("startup", "resume"):
        told = send(project, agent, [*agent.start(source), *agent.prompt(PROMPT), *agent.prompt(PROMPT)])
        assert told.count("This is session") == told.count(DECISION) == 1


def test_gemini_is_told_nothing_that_it_would_put_before_the_prompt(project):
    project.oak.remember(DECISION, type="decision")
    gemini = Gemini(project.root)
    assert send(project, gemini, gemini.start()) == ""
