"""The inbox asks about stale memories, and holds proposals, which stay private until they are accepted."""

import time
from pathlib import Path

import pytest
from serving import serving
from test_llm import endpoint  # noqa: F401

from oakgit.journal import events
from oakgit.learnings.inbox import gathering
from oakgit.mcp.inbox import oak_inbox
from oakgit.mcp.oak import oak_fetch
from oakgit.mcp.oka import priorities
from oakgit.records.model import Record


def bash(command, error=None):
    return {"kind": "tool", "tool": "Bash", "input": {"command": command}, "error": error}


def edit(path):
    return {"kind": "tool", "tool": "Edit", "input": {"file_path": path}}


def prompt(text):
    return {"kind": "prompt", "text": text}


def reply(text):
    return {"kind": "reply", "text": text}


def session(project, id, *happenings):
    timed = [
        event | {"at": time.time() + at / 100} for at, event in enumerate([*happenings, {"kind": "end"}])
    ]
    events.add(project.store.repo, id, "claude-code", timed)


def waiting(project):
    return project.json("inbox")["results"]


def test_a_sessions_note_is_proposed_edited_and_accepted(project):
    project.commit("Add", {"billing.py": "RATE = 1\n"})
    why = "Invoices from before the migration have no currency"
    project.run("deviation", "Assumed euros", "--reason", why, "--file", "billing.py", "--session", "s-1")
    head = project.git("rev-parse", "HEAD")
    (note,) = waiting(project)
    assert (note["type"], note["title"], note["files"]) == ("gotcha", "Assumed euros", ["billing.py"])
    assert why in project.run("inbox", "show", note["id"][:6]).out
    assert (project.git("rev-parse", "HEAD"), project.git("status", "--porcelain")) == (head, "")

    project.run("inbox", "edit", note["id"], "--title", "Old invoices have no currency", "--tag", "billing")
    (accepted,) = project.json("inbox", "accept", note["id"])["results"]
    memory = project.oak.show(accepted["memory"])
    assert (memory.title, memory.tags, memory.session) == (
        "Old invoices have no currency",
        ("billing",),
        "s-1",
    )
    assert accepted["commit"] == project.git("rev-parse", "HEAD")
    assert waiting(project) == []
    project.run("inbox", "accept", note["id"], code=1)


def test_prompts_replies_and_commands_propose_nothing(project):
    retry = bash("python run.py", "python: command not found"), bash("python3 run.py")
    fix = edit("billing.py"), reply("**Root cause:** " + "The exporter reads a key that is missing. " * 3)
    session(project, "s-1", prompt("Fix the export"), *retry, *fix, prompt("No, don't use npm. Use pnpm."))
    assert waiting(project) == []


def test_what_is_dismissed_stays_dismissed(project):
    project.run("explore", "Read the parser", "--session", "s-1")
    assert len(project.json("inbox", "dismiss", "--all")["results"]) == 1
    project.run("explore", "Read the linker", "--session", "s-1")
    assert [each["title"] for each in waiting(project)] == ["Read the linker"]


@pytest.fixture
def stale(project):
    code = "def refresh():\n    return {}\n\n\ndef logout():\n    return 0\n"
    project.commit("Add", {"auth.py": code.format("1")})
    race = project.oak.remember("Renewing twice signs you out", type="gotcha", files="auth.py#refresh").id
    slow = project.oak.remember("The cache misses each time", files="auth.py#refresh").id
    project.oak.remember("Cookies survive a logout", type="gotcha", files="auth.py#logout")
    project.commit("Lock", {"auth.py": code.format("lock()")})
    return race, slow


def test_an_agent_is_shown_the_commit_that_made_a_memory_stale(project, stale):
    lines = list(oak_inbox(project.store).lines)
    assert sum(project.git("rev-parse", "HEAD")[:7] in line and "Lock" in line for line in lines) == 2


def test_a_stale_memory_is_asked_about_and_accepting_all_closes_none(project, stale):
    race, slow = stale
    asked = {each["target"]: each for each in waiting(project)}
    assert asked.keys() == {race, slow} and "auth.py#refresh" in asked[race]["body"]
    assert project.json("inbox", "accept", "--all")["results"] == []
    assert "holds|resolve" in project.run("inbox", "accept", asked[race]["id"], code=1).err
    assert "holds, resolve" in project.run("inbox", "answer", asked[race]["id"], "neither", code=2).err

    project.run("inbox", "answer", asked[slow]["id"], "holds")
    project.run("inbox", "answer", race, "resolve", "--reason", "Refresh takes a lock")
    assert project.oak.show(race).resolved.reason == "Refresh takes a lock"
    assert project.oak.show(slow).confirmed and waiting(project) == []


def test_a_stale_memory_says_so_when_it_is_read_in_full_and_its_id_names_its_question(project, stale):
    race, _ = stale
    warning = "auth.py#refresh has changed"
    assert project.json("show", race)["stale"] == warning and warning in project.run("show", race).out
    assert warning in " ".join(oak_fetch(project.store, [race]).lines)
    assert project.json("inbox", "show", race[:7])["target"] == race
    project.run("inbox", "dismiss", race)
    assert race not in [each["target"] for each in waiting(project)]


def test_a_stale_question_names_the_commit_that_changed_the_code(project, stale):
    commit = project.git("rev-parse", "HEAD")
    question = waiting(project)[0]
    assert question["commit"]["id"] == commit
    for command in (["inbox"], ["inbox", "show", question["id"]]):
        assert commit[:8] in project.run(*command).out
    with serving(project) as server:
        assert f"<code>{commit[:7]}</code> “Lock”" in server.get("/inbox").text


@pytest.fixture
def hand_written(project):
    memory = {"oak/memories/deploys.md": "---\nid: deploys\n---\nDeploys read SYNC_TOKEN_PATH in a dry run\n"}
    project.commit("Deploy", {"sync.py": "SYNC_TOKEN_PATH = '.token'\n"} | memory)
    return project.commit("Use the keyring", {"sync.py": "import keyring\n"})


@pytest.mark.parametrize("interface", ["command", "mcp", "page"])
def test_a_memory_without_anchors_is_asked_about_from_the_start(project, hand_written, interface):
    if interface == "page":
        with serving(project) as server:
            said = server.get("/inbox").text
    else:
        said = (
            project.run("inbox").out if interface == "command" else " ".join(oak_inbox(project.store).lines)
        )
    assert "sync.py no longer has" in said and hand_written[:7] in said
    assert project.json("search", "deploys dry run")["results"][0]["drift"] == "gone"


def test_a_dismissed_memory_is_asked_about_when_it_was_confirmed_and_is_stale_again(project):
    project.commit("Deploy", {"sync.py": "getenv('SYNC_TOKEN_PATH')\ngetenv('DRY_RUN_FLAG')\n"})
    id = project.oak.remember("Deploys read SYNC_TOKEN_PATH, also with DRY_RUN_FLAG").id
    project.commit("Use the keyring", {"sync.py": "getenv('DRY_RUN_FLAG')\n"})
    project.run("inbox", "dismiss", waiting(project)[0]["id"])
    project.run("confirm", id)
    project.commit("Drop dry runs", {"sync.py": "import keyring\n"})
    assert [each["body"] for each in waiting(project)] == ["sync.py no longer has `DRY_RUN_FLAG`."]


def test_a_language_model_only_suggests_answers(project, stale, endpoint):  # noqa: F811
    endpoint.replies += [(200, "resolve"), (200, "resolve")]
    first, second = waiting(project)
    assert first["suggested"] == second["suggested"] == "resolve"
    project.run("inbox", "accept", "--all")
    project.run("inbox", "accept", first["id"])
    assert [project.oak.show(each["target"]).status for each in (first, second)] == ["resolved", "active"]


@pytest.mark.parametrize("title", [None, "Builds use 4 threads"])
def test_a_title_follows_its_edited_text(project, title):
    project.run("explore", "Builds use 4 threads")
    (proposal,) = waiting(project)
    project.oak.edit_proposal(proposal["id"], text="Builds use 16 threads", title=title)
    memory = project.oak.show(project.oak.accept(proposal["id"]).results[0].memory)
    assert memory.title == "Builds use 16 threads" and "16-threads" in memory.path


def test_accepting_says_what_it_supersedes_and_accepting_all_only_asks(project):
    pool, wait = (
        project.oak.remember(text).id for text in ("The pool size is 20", "Locks expire after 5 seconds")
    )
    project.run("explore", "The pool size is 50")
    assert f"supersedes {pool}" in project.run("inbox", "accept", waiting(project)[0]["id"]).out
    project.run("explore", "Locks now expire after 9 seconds")
    project.run("inbox", "accept", "--all")
    (pair,) = waiting(project)
    assert (pair["kind"], pair["memories"][1]["id"]) == ("pair", wait)


def test_a_proposal_takes_its_new_text_from_standard_input(project):
    project.run("explore", "Looked at the retries")
    (proposal,) = waiting(project)
    edited = project.json("inbox", "edit", proposal["id"], "--text", "-", stdin="The client retries twice")
    assert edited["body"] == "The client retries twice"


def test_what_an_editor_saves_with_a_byte_order_mark_keeps_its_title(project, monkeypatch):
    monkeypatch.setenv("EDITOR", r"printf '\357\273\277# Retries\r\n\r\nTwice.\r\n' >")
    project.run("explore", "Looked at the retries")
    edited = project.json("inbox", "edit", waiting(project)[0]["id"])
    assert (edited["title"], edited["body"]) == ("Retries", "Twice.")
    assert project.json("remember", "--edit")["title"] == "Retries"


def test_gathering_can_be_tried_and_rationed(project):
    for text in ("Read the parser", "Read the linker", "Read the loader"):
        project.run("work", "explore", text)
    assert len(gathering.gather(project.store, dry_run=True)) == 3
    assert [each.title for each in gathering.gather(project.store, max_events=1)] == ["Read the parser"]
    assert len(gathering.gather(project.store)) == 2
    assert gathering.gather(project.store) == []
    accepted = project.json("inbox", "accept", waiting(project)[0]["id"])["results"][0]
    assert project.oak.show(accepted["memory"]).session is None


def test_deleting_a_session_deletes_its_proposals(project):
    project.run("explore", "Always call it Zanzibar.", "--session", "s-1")
    assert len(waiting(project)) == 1
    project.run("sessions", "delete", "s-1")
    assert waiting(project) == []
    kept = [path for path in Path(project.store.repo.private).rglob("*") if path.is_file()]
    assert not any(b"Zanzibar" in path.read_bytes() for path in kept)


def test_an_import_proposes_each_section_once_and_respects_what_a_person_did(project):
    def offer(style, tests):
        records = [Record("i-style", "", "Style", style), Record("i-tests", "", "Tests", tests)]
        return gathering.add(project.store, records)

    assert (offer("Use tabs.", "Run pytest."), offer("Use tabs.", "Run pytest.")) == (2, 0)
    assert offer("Use spaces.", "Run pytest.") == 1
    assert [each["body"] for each in waiting(project)] == ["Use spaces.", "Run pytest."]
    project.run("inbox", "dismiss", "i-style")
    project.run("inbox", "edit", "i-tests", "--text", "Run pytest -x.")
    assert offer("Use both.", "Run pytest.") == 0
    assert [(each["title"], each["body"]) for each in waiting(project)] == [("Tests", "Run pytest -x.")]


@pytest.mark.parametrize(("status", "title"), [(200, "Proxy breaks with urllib3"), (429, "Pinned urllib3")])
def test_a_language_model_words_a_proposal_when_it_can(project, endpoint, status, title):  # noqa: F811
    project.run("work", "deviation", "Pinned urllib3", "--reason", "Its new release breaks the proxy")
    endpoint.replies.append((status, "Proxy breaks with urllib3"))
    assert [each["title"] for each in waiting(project)] == [title]


def test_a_proposal_that_cannot_be_accepted_stays_and_says_so(project):
    good, bad = (
        Record("i-good", "", "Style", "Use tabs."),
        Record("i-bad", "", "Far", "Mind it.", files=("../x",)),
    )
    gathering.add(project.store, [good, bad])
    refusal = project.run("inbox", "accept", "i-good", "i-bad", code=1).err
    assert "i-bad is still in the inbox" in refusal and "Accepted before it: i-good" in refusal
    assert [each["id"] for each in waiting(project)] == ["i-bad"]
    assert "outside" in project.run("work", "explore", "Far", "--file", "../x", code=2).err


def test_a_journal_line_with_no_kind_costs_only_that_line(project):
    project.run("work", "explore", "The invoice renderer loads its fonts on every call", "--session", "s-1")
    with open(project.root / ".git/oak/sessions/s-1.jsonl", "a") as journal:
        journal.write('{"v":1,"text":"cut short"}\n')
    assert project.json("inbox")["total"] == 1
    assert project.json("learnings", "context", "invoice fonts")["strategy"] == "events"
    assert project.json("remember", "Fonts are cached", "--session", "s-1")["id"]


def test_over_mcp_priorities_does_not_call_a_backlog_of_drafts_empty(project):
    project.run("backlog", "add", "Mask the logs")
    assert list(priorities(project.store).lines) == ["No approved item has high confidence."]
