"""The real agents, against a scripted model. `make agents` runs this; `make test` doesn't collect it."""

import json
import shutil

import capture
import pytest
from programs import PROGRAMS, ClaudeCode, Codex, Gemini
from scripted_model import CACHED, FRESH, WRITTEN
from workspace import (
    AUTH,
    CACHE,
    CACHE_GOTCHA,
    DECISION,
    ERROR_NOTE,
    FAILING,
    GOTCHA,
    NEW_LINE,
    OLD_LINE,
    PROMPT,
    Workspace,
)

BRIEFING = "This is session"
LESSON = "Refreshes take a lock for each user."
REPLY = "The refresh now takes a lock."
WITH_TRANSCRIPTS = (ClaudeCode, Codex, Gemini)
TOKENS = "SELECT sum(input_tokens), sum(cache_read_tokens), sum(output_tokens) FROM token_usage"
CALLS = "SELECT tool_name, file_path, success FROM activities WHERE tool_name IN ('Edit', 'Bash') ORDER BY id"


@pytest.fixture
def shop(tmp_path, program):
    workspace = Workspace(tmp_path.resolve(), program)
    yield workspace
    workspace.model.shutdown()


def tokens(replies):
    return [(replies * FRESH, replies * CACHED, replies * WRITTEN)]


def import_afresh(shop):
    shutil.rmtree(shop.root / ".git/oak/sessions")
    return shop.oak("sessions", "import")


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_turn_is_told_the_notes_and_commits_what_it_learned(shop, program):
    agent, start = shop.agent, shop.run("git", "rev-parse", "HEAD").strip()
    steps = [
        agent.read(AUTH),
        agent.shell(FAILING),
        agent.edit(AUTH, OLD_LINE, NEW_LINE),
        agent.oak("oak_remember", observation=LESSON, files=[AUTH]),
        agent.shell("git commit -am 'Lock the refresh'"),
        agent.oak("oak_resolve_memory", id=shop.gotcha, reason="It takes a lock."),
        REPLY,
    ]
    sent = shop.turn(PROMPT, steps)
    capture.save(shop, agent.name)

    assert sent[0].count(BRIEFING) == sent[0].count(DECISION) == sent[1].count(GOTCHA) == 1
    assert ERROR_NOTE not in sent[1] and sent[2].count(ERROR_NOTE) == 1
    assert CACHE_GOTCHA not in sent[-1]

    ((session, name, title),) = shop.sql("SELECT id, agent, title FROM sessions")
    assert name == agent.name and PROMPT.startswith(title)
    assert shop.sql("SELECT user_prompt, response_summary FROM prompt_batches") == [(PROMPT, REPLY)]
    calls = [("Bash", None, 0), ("Edit", AUTH, 1), ("Bash", None, 1)]
    assert shop.sql(CALLS)[-3:] == calls

    work, resolution = shop.run("git", "rev-list", "--reverse", f"{start}..").split()
    committed = shop.run("git", "show", work)
    assert "Lock the refresh" in committed and NEW_LINE in committed
    assert LESSON in committed and f"session: {session}" in committed
    assert f"Oak-Session: {session}" in shop.run("git", "show", resolution)
    assert shop.run("git", "status", "--porcelain") == ""

    if program in WITH_TRANSCRIPTS:
        assert shop.sql(TOKENS) == tokens(len(steps))
        assert "is unknown" not in shop.oak("report", "usage", "--print")["markdown"]
        import_afresh(shop)
        assert shop.sql("SELECT user_prompt, response_summary FROM prompt_batches") == [(PROMPT, REPLY)]
        assert shop.sql(CALLS)[-3:] == calls and shop.sql(TOKENS) == tokens(len(steps))


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_resumed_session_still_has_its_task_and_its_notes(shop):
    shop.turn(PROMPT, ["Let me see."])
    (sent,) = shop.turn("So why do invoices round half to even?", ["For the auditor."], resume=True)
    assert PROMPT in sent and BRIEFING in sent and DECISION in sent
    assert shop.sql("SELECT prompt_count FROM sessions") == [(2,)]


@pytest.mark.parametrize("program", PROGRAMS)
def test_searching_needs_no_permission(shop):
    steps = [shop.agent.read(CACHE), shop.agent.oak("oak_search", query="rounding of invoices"), "Found."]
    sent = shop.turn("Go", steps, unattended=False)
    assert DECISION not in sent[1] and DECISION in sent[2]


@pytest.mark.parametrize("program", PROGRAMS)
def test_started_in_a_subfolder_it_gets_its_notes_or_status_says_why_not(shop, program):
    sent = shop.turn(PROMPT, [shop.agent.read(CACHE), "Read."], folder="src")
    (status,) = shop.oak("agents", "status", program.name)["results"]
    works = program is not Gemini
    assert (BRIEFING in sent[0], CACHE_GOTCHA in sent[1], not status["in_subfolders"]) == (works,) * 3


@pytest.mark.parametrize("program", [ClaudeCode])
def test_in_a_subfolder_of_a_teammates_clone_the_server_says_that_hooks_are_missing(shop):
    (shop.root / ".claude/settings.local.json").unlink()
    (status,) = shop.oak("agents", "status", "claude-code")["results"]
    sent = shop.turn(PROMPT, [shop.agent.read(CACHE), "Read."], folder="src")
    assert BRIEFING not in sent[-1] and status["in_subfolders"] in sent[-1]


@pytest.mark.parametrize("program", [ClaudeCode, Codex])
def test_a_subagent_is_told_separately_and_its_tokens_count_once(shop, program):
    steps = [*shop.agent.delegate(), "The cache is fine."]
    sent = shop.turn("Have someone look around", steps, subagent=[shop.agent.read(CACHE), "It is empty."])
    assert sum(CACHE_GOTCHA in request for request in sent) == 1
    assert shop.sql(TOKENS) == tokens(len(sent))
    capture.save(shop, f"{program.name}-subagent")
    shop.oak("sessions", "import")
    assert shop.sql(TOKENS) == tokens(len(sent)) and len(shop.sql("SELECT id FROM sessions")) == 1


@pytest.mark.parametrize("program", [ClaudeCode])
def test_a_fork_names_its_parent_and_counts_only_its_own_tokens(shop):
    shop.turn(PROMPT, [shop.agent.read(CACHE), "Read."])
    shop.turn("Try it another way", ["Tried."], "--fork-session", resume=True)
    capture.save(shop, "claude-code-fork")
    for _ in ("recorded", "imported"):
        parent, fork = shop.sql("SELECT id, parent_session_id, prompt_count FROM sessions ORDER BY 2")
        assert fork[1:] == (parent[0], 1) and shop.sql(TOKENS) == tokens(3)
        import_afresh(shop)


@pytest.mark.parametrize("program", [Codex])
def test_in_codexs_sandbox_commands_read_and_only_the_tools_write(shop):
    agent = shop.agent
    steps = [
        agent.shell(f"oak remember '{LESSON}'"),
        agent.oak("oak_update_memory", id=shop.gotcha, importance=9),
        "Done.",
    ]
    sent = shop.turn("Go", steps, "--sandbox", "workspace-write", unattended=False)
    assert "oak_remember" in last_result(sent[1])
    assert shop.sql(f"SELECT importance FROM memory_observations WHERE id = '{shop.gotcha}'") == [(9,)]

    steps = [
        agent.shell("oak search invoices"),
        agent.shell(f"oak context 'Fix the refresh' --file {AUTH}"),
        agent.shell("oak sql 'SELECT observation FROM memory_observations'"),
        agent.shell(f"oak show {shop.gotcha}"),
        "Done.",
    ]
    sent = shop.turn("Go", steps, "--sandbox", "read-only", unattended=False)
    found, context, queried, shown = map(last_result, sent[1:])
    assert DECISION in found and GOTCHA in context and DECISION in queried and GOTCHA in shown


def last_result(request):
    """What Codex told the model of its latest call."""
    return json.dumps([item["output"] for item in json.loads(request)["input"] if "output" in item][-1])
