"""Sessions: what is recorded, who is credited, and what a person can do with them."""

import os
import shlex
import time

import pytest
from journals import Agent, files_holding, outside_query
from test_llm import endpoint  # noqa: F401

from oakgit.git.repo import Repo
from oakgit.journal import events
from oakgit.journal.identity import identify

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def fix_the_race(project, session="5b1e0c52", **options):
    agent = Agent(project, session, **options).asked("Fix the token refresh race. It logs people out.")
    agent.uses("read_file", file_path=str(project.root / "src/auth.py"), output="x" * 900)
    agent.uses("Bash", command="pytest", error="1 failed")
    agent.uses("apply_patch", command="*** Begin Patch\n*** Update File: src/auth.py\n+lock\n*** End Patch")
    return agent.replies("Refresh now takes a per-user lock.\n```\ncode\n```")


def test_a_session_tells_its_story(project):
    fix_the_race(project).asked("ok").replies("Anything else?").ends()

    shown = project.json("sessions", "show", "5b1e")

    assert (shown["title"], shown["status"]) == ("Fix the token refresh race", "completed")
    assert (shown["prompt_count"], shown["tool_count"], shown["error_count"]) == (2, 3, 1)
    assert shown["summary"].splitlines() == [
        "Refresh now takes a per-user lock.",
        "Asked: Fix the token refresh race",
        "Changed: `src/auth.py`",
    ]
    assert [batch["classification"] for batch in shown["batches"]] == ["debugging", "exploration"]
    calls = [
        (call["tool_name"], call["subject"], call["success"]) for call in shown["batches"][0]["activities"]
    ]
    assert calls == [("Read", "src/auth.py", True), ("Bash", "pytest", False), ("Edit", "src/auth.py", True)]
    assert "failed: 1 failed" in project.run("sessions", "show", "5b1e").out
    assert project.json("sessions", "activity", "5b1e", "--tool", "shell")["total"] == 1
    assert project.json("stats")["tool_calls"] == 3
    assert project.git("status", "--porcelain") == ""


def test_a_repeat_delivery_counts_once_and_a_repeated_prompt_twice(project):
    agent = Agent(project, "s1")
    for _ in range(2):
        agent.send("prompt", text="continue").send("prompt", text="continue")
        agent.send("tool_start", key="t1", tool="Bash").send(
            "tool", key="t1", tool="Bash", input={"command": "ls"}
        )
        agent.replies()

    assert outside_query(project, "SELECT prompt_count, tool_count FROM sessions") == [(2, 1)]
    assert outside_query(project, "SELECT duration_ms IS NOT NULL FROM activities") == [(1,)]


def test_secrets_are_masked_even_where_the_cut_falls_and_events_stay_small(project):
    agent = Agent(project, "s1").asked("x " * 4990 + TOKEN + " y" * 50_000)
    agent.uses("Bash", command=f"curl -H 'Authorization: token {TOKEN}'", output="z " * 240 + TOKEN)
    agent.uses("mcp__db__connect", password="correct-horse-9", rows=[{"cell": "v" * 900}] * 9000)
    agent.uses("Write", file_path="big.py", content="print(1)\n" * 100_000).replies("half a pair: \ud83d")

    assert files_holding(project.root, TOKEN[:12]) == files_holding(project.root, "correct-horse") == []
    assert os.path.getsize(events.journal_path(agent.repo, "s1")) < 40_000
    assert outside_query(project, "SELECT response_summary FROM prompt_batches") == [("half a pair: ?",)]


PATCH = "*** Begin Patch\n*** Update File: a.py\n+zebrafish\n*** End Patch"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("insert_edit_into_file", {"filePath": "a.py", "code": "zebrafish"}),
        ("edit_notebook_file", {"filePath": "a.py", "newCode": ["zebrafish"]}),
        ("create", {"path": "a.py", "any_name": "zebrafish", "output": "Wrote zebrafish"}),
        ("apply_patch", {"patchText": PATCH}),
        ("apply_patch", {"command": PATCH}),
        ("apply_patch", {"input": PATCH}),
        ("shell", {"command": ["apply_patch", PATCH]}),
        ("Bash", {"command": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}),
        ("Bash", {"command": "cat > a.py <<'EOF'\nzebrafish\nEOF\nls"}),
        ("Bash", {"command": "cat <<EOF > /tmp/a.py\nzebrafish\nEOF"}),
        ("mcp__files__edit_file", {"path": "a.py", "edits": [{"oldText": "a", "newText": "zebrafish"}]}),
    ],
)
def test_of_a_files_content_only_the_length_is_kept(project, tool, arguments):
    Agent(project, "s1").uses(tool, **arguments)
    [journal] = (project.root / ".git/oak/sessions").iterdir()
    assert "a.py" in journal.read_text() and " characters)" in journal.read_text()
    assert files_holding(project.root, "zebrafish") == []


def test_each_file_of_a_many_file_edit_counts_as_changed(project):
    edits = [{"filePath": path, "oldString": "a", "newString": "b"} for path in ("a.py", "b.py", "a.py")]
    Agent(project, "s1").asked("ok").uses("multi_replace_string_in_file", replacements=edits).replies()
    assert project.json("sessions", "show", "s1")["summary"] == "Changed: `a.py`, `b.py`"


@pytest.mark.parametrize(
    "reply",
    [
        "<proposed_plan>\n# Lock each <Tab> first\n</proposed_plan>",
        "<proposed_plan>Lock each <Tab> first</proposed_plan>",
        "<think>Perhaps a lock would do.</think>Lock each <Tab> first.",
        "Lock each <Tab> first.\n<oai-mem-citation>\nMEMORY.md:1-2|note=[tabs]\n</oai-mem-citation>",
        "### Planner Response\n\n*Read file `a.py`*\n\n### Planner Response\n\nLock each <Tab> first.",
        "- (Always On) Triggered Rule: style.md\n\n### Planner Response\n\nLock each <Tab> first.",
    ],
)
def test_an_agents_markup_stays_out_of_the_summary(project, reply):
    Agent(project, "s1").asked("ok").replies(reply)
    assert project.json("sessions", "show", "s1")["summary"] == "Lock each <Tab> first."


def test_any_session_id_stays_inside_the_journal(project):
    for session in ("../../escape", "Same", "same"):
        Agent(project, session).asked("Rename the checkout module").replies()

    assert {found["id"] for found in project.json("sessions")["results"]} == {"../../escape", "Same", "same"}
    assert len(os.listdir(project.root / ".git/oak/sessions")) == 3


@pytest.mark.parametrize(
    ("reads", "edits", "origin", "importance"),
    [(6, 0, "investigation", 5), (5, 0, "mixed", 9), (15, 3, "implementation", 9), (16, 3, "mixed", 9)],
)
def test_a_session_that_only_looked_can_not_claim_much(project, reads, edits, origin, importance):
    agent = Agent(project, "s1", "codex").asked("Why is checkout slow?")
    for _ in range(reads):
        agent.uses("shell", command=["bash", "-lc", "sed -n 1,80p cart.py"])
    for _ in range(edits):
        agent.uses("shell", command="sed -i s/a/b/ cart.py")

    project.run("remember", "The cart is priced twice", "--importance", 9, "--session", "s1")

    query = "SELECT session_origin_type, importance, agent FROM memory_observations"
    assert outside_query(project, query) == [(origin, importance, "codex")]


def test_two_agents_at_once_are_never_credited_with_each_other(project):
    repo = Repo.find(project.root)
    first = Agent(project, "first")
    assert identify(repo, served=True).session == "first"
    assert identify(repo).session is None  # a person at a terminal

    second = Agent(project, "second", "cursor")
    assert identify(repo, served=True).session is None
    second.send("tool_start", key="c1", tool="mcp__oak__oak_remember")
    assert (identify(repo, served=True).session, identify(repo, served=True).agent) == ("second", "cursor")
    first.send("tool_start", key="c2", tool="mcp__oak__oak_remember")
    assert identify(repo, served=True).session is None


def test_a_command_belongs_to_the_agent_whose_hook_saw_it_begin(project):
    for session, text in (("first", "Carts don't expire"), ("second", "Invoices are rounded up")):
        command = f"oak ci remember {shlex.quote(text)}"
        Agent(project, session, "cursor").send("tool_start", tool="Shell", input={"command": command})

    for text in ("Carts don't expire", "Invoices are rounded up", "A person wrote this"):
        project.spawn("ci", "remember", text)

    assert dict(outside_query(project, "SELECT observation, session_id FROM memory_observations")) == {
        "Carts don't expire": "first",
        "Invoices are rounded up": "second",
        "A person wrote this": None,
    }


def test_a_server_follows_its_session_through_clear_and_into_a_worktree(project, monkeypatch):
    repo = Repo.find(project.root)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "old")
    Agent(project, "bystander")
    old = Agent(project, "old")
    assert identify(repo, served=True).session == "old"

    old.ends()
    assert identify(repo, served=True).session is None
    new = Agent(project, "new", source="clear")
    project.git("worktree", "add", "--quiet", "../side")
    new.repo = Repo.find(project.root.parent / "side")
    new.asked("Carry on over here")

    origin = identify(repo, served=True)
    assert (origin.session, origin.worktree) == ("new", new.repo.root)
    shown = project.json("sessions", "show", "new")
    assert (shown["parent_session_id"], shown["parent_session_reason"]) == ("old", "clear")


def test_the_short_id_of_the_list_names_the_whole_session(project):
    Agent(project, whole := "5b1e0c52-77aa-4c1e-9d0e-0f3f2f6a9b10")
    short = project.run("sessions").out.split()[0]

    assert (short, identify(Repo.find(project.root), short).session) == ("5b1e0c52", whole)


def test_a_session_lists_its_own_commits_and_memories(project):
    mine, other = (
        Agent(project, "mine").asked("Speed up the cart"),
        Agent(project, "other").asked("Fix the docs"),
    )
    written = project.json("remember", "Carts are cached for an hour", "--session", "mine")
    theirs = project.json("remember", "Docs build with make", "--session", "other")
    project.run("resolve", theirs["id"], "--session", "mine")
    for agent in (mine, other):
        commit = project.commit(f"Work of {agent.session}")
        agent.uses("Bash", command="git commit -m work", output=f"[main {commit[:7]}] Work")
    mine.replies()

    shown = project.json("sessions", "show", "mine")

    assert [(one["id"], one["how"]) for one in shown["memories"]] == [
        (written["id"], "wrote"),
        (theirs["id"], "resolved"),
    ]
    assert [one["title"] for one in shown["commits"] if one["title"] != "Start"] == [
        'oak: remember "Carts are cached for an hour"',
        'oak: resolve "Docs build with make"',
        "Work of mine",
    ]


def test_a_person_completes_retitles_and_links_sessions(project):
    quiet = fix_the_race(project, "quiet", at="2025-03-03T09:00")
    Agent(project, "later").asked("Paint the landing page green").replies()
    assert [found["status"] for found in project.json("sessions")["results"]] == ["active", "stale"]

    assert project.json("sessions", "complete", "quiet")["ended_at"] == "2025-03-03T09:05:00Z"
    project.run("sessions", "retitle", "quiet", "Refresh lock")
    project.run("sessions", "summarize", "quiet", "Added a lock.")
    project.run("sessions", "link", "later", "quiet")
    assert "descend from itself" in project.run("sessions", "link", "quiet", "later", code=1).err
    project.run("sessions", "link", "quiet", "later", "--related")
    quiet.asked("One more thing, please").replies()
    project.run("team", "start", "--rebuild")

    shown = project.json("sessions", "show", "quiet")
    assert (shown["title"], shown["summary"]) == ("Refresh lock", "Added a lock.")
    assert [one["id"] for one in shown["children"] + shown["related"]] == ["later", "later"]
    project.run("sessions", "unlink", "later")
    project.run("sessions", "unlink", "later", "quiet")
    assert project.json("sessions", "summarize", "quiet")["summary"] == "Added a lock."
    assert project.json("sessions", "summarize", "quiet", "")["summary"].startswith("Refresh now takes")
    shown = project.json("sessions", "show", "quiet")
    assert shown["children"] + shown["related"] == []


def test_sessions_are_found_by_search_and_by_likeness(project):
    fix_the_race(project, "race")
    Agent(project, "again").asked("The token refresh race is back").replies("Widened the lock.")
    Agent(project, "paint").asked("Paint the landing page green").asked("Use the chartreuse swatch").replies()

    assert project.json("search", "chartreuse", "-t", "sessions")["results"][0]["id"] == "paint"
    assert [(one["id"], one["how"]) for one in project.json("sessions", "show", "race")["related"]] == [
        ("again", "found")
    ]


def test_a_summary_begins_with_the_reply_that_says_what_happened(project):
    cause = "The cart was priced twice, because the coupon handler also ran on every retry."
    agent = Agent(project, "s1").asked("Fix the cart total").uses("Edit", file_path="cart.py")
    agent.replies("Done, tests pass.").asked("What was wrong?").replies(cause)
    assert project.json("sessions", "show", "s1")["summary"].startswith(cause)

    agent = Agent(project, "s2").asked("Fix the cart total").uses("Edit", file_path="cart.py")
    agent.replies(cause).asked("Commit it").replies(
        "Committed as 4f2a91c on the branch fix-cart, and pushed. " * 2
    )
    assert project.json("sessions", "show", "s2")["summary"].startswith(cause)


def test_a_summary_reaches_git_only_when_it_is_shared(project):
    fix_the_race(project).ends()
    assert "per-user" not in project.git("log", "--all", "-p")

    shared = project.json("sessions", "share", "5b1e")
    assert project.json("sessions", "share", "5b1e")["commit"] is None
    again = project.json("sessions", "share", "5b1e", "--summary", f"Locked {project.root}/src/auth.py.")

    record = project.json("show", shared["id"])
    assert (again["path"], record["type"], record["session"]) == (
        shared["path"],
        "session_summary",
        "5b1e0c52",
    )
    assert record["body"] == "Locked src/auth.py."


def test_deleting_a_session_leaves_no_word_of_it_but_keeps_its_waiting_write(project):
    project.git("worktree", "add", "--quiet", "../side")
    Agent(project, "doomed").asked("Investigate zanzibar outage").uses(
        "Bash", command="grep zanzibar"
    ).replies()
    Agent(project, "child", source="resume", parent="doomed").asked("Write the report").replies()
    for root in (project.root, project.root.parent / "side"):
        assert project.json("-C", root, "search", "zanzibar", "-t", "sessions")["results"]
    project.git("checkout", "--quiet", "--detach")
    written = project.json("remember", "The cache needs warming", "--session", "doomed")

    assert project.json("sessions", "delete", "doomed")["activities"] == 1

    assert files_holding(project.root.parent, "zanzibar") == []
    assert outside_query(project, "SELECT id, parent_session_id FROM sessions") == [("child", None)]
    assert written["id"] in project.run("status").out


def test_prune_drops_old_sessions_and_never_a_lost_write(project):
    fix_the_race(project, "ancient", at="2020-01-06T09:00")
    fix_the_race(project, "recent")
    lost = project.json("remember", "Refresh needs the lock", "--session", "ancient")
    project.git("reset", "--quiet", "--hard", "HEAD~")

    assert project.json("prune", "--dry-run")["sessions"] == ["ancient"]
    assert project.json("sessions")["total"] == 2
    assert project.json("prune")["activities"] == 3
    assert outside_query(project, "SELECT id FROM sessions") == [("recent",)]
    project.run("prune", "--older-than", "2999-01-01")
    project.run("restore")
    assert (project.root / lost["path"]).exists()


def test_the_retention_setting_applies_when_a_session_ends(project):
    project.git("config", "oak.retentionDays", "30")
    old = fix_the_race(project, "old")
    old.asked("Now see to the pelicans")
    assert project.json("search", "pelicans", "-t", "sessions")["results"]
    os.utime(events.journal_path(old.repo, "old"), (0, time.time() - 31 * 86400))

    Agent(project, "new").ends()

    assert outside_query(project, "SELECT id FROM sessions") == [("new",)]
    assert files_holding(project.root, "pelican") == []


def test_a_language_model_rewrites_all_but_what_a_person_wrote(project, endpoint):  # noqa: F811
    fix_the_race(project)
    project.run("sessions", "retitle", "5b1e", "My own title")
    summary = "The token refresh race is fixed with a per-user lock"
    endpoint.replies += [
        (200, "Fix the token refresh race with a lock"),
        (200, summary),
        (200, "Refactoring"),
    ]

    project.run("sessions", "summarize", "5b1e")

    query = "SELECT title, summary, classification FROM sessions s JOIN prompt_batches ON session_id = s.id"
    assert outside_query(project, query) == [("My own title", summary, "refactoring")]


def test_a_session_s_snippet_has_its_prompt_once(project):
    Agent(project, "paint").asked("Paint the landing page chartreuse")
    (hit,) = project.json("search", "chartreuse", "-t", "sessions")["results"]
    assert hit["snippet"].count("chartreuse") == 1
