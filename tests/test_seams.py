"""Promises that have to hold where two features meet."""

import json
import os

import pytest
from agent_payloads import ClaudeCode

from oakgit import OakError
from oakgit.writes.writing import writing

PROMPT = "Why does the zebracorn job fail?"


def work_with_an_agent(project):
    agent = ClaudeCode(project.root)
    for event in (*agent.start(), *agent.prompt(PROMPT), *agent.reply("It ran out of memory.")):
        project.spawn("hook", "claude-code", stdin=json.dumps(event))
    assert project.json("sql", "SELECT user_prompt FROM prompt_batches")["rows"] == [[PROMPT]]
    assert project.json("search", "zebracorn", "-t", "sessions")["results"]


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OAK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("OAK_MODEL", "none")


def test_tracked_ignore_rules_cannot_expose_prompts(project, own_cache):
    project.commit("Rules", {".oak/ci/.gitignore": "# nothing\n", ".oak/index/.gitignore": "*\n!*\n"})
    work_with_an_agent(project)
    assert project.git("status", "--porcelain") == ""
    assert "git tracks derived files" in project.run("doctor").out


def test_prompts_stay_out_of_a_database_that_someone_committed(project, own_cache):
    project.run("init")
    project.git("add", "--force", ".oak/ci")
    project.commit("Too much")
    for checkout in (project, project.clone("clone")):
        work_with_an_agent(checkout)
        checkout.run("deinit")
        assert checkout.git("status", "--porcelain") == ""


def test_emptied_ignore_rules_are_written_again(project):
    project.run("sql", "SELECT 1")
    project.write(".oak/ci/.gitignore", "")
    project.run("sql", "SELECT 1")
    assert project.read(".oak/ci/.gitignore") == "*\n"


def test_a_linked_folder_costs_only_that_folder(project, tmp_path):
    saved = project.oak.remember("Tokens expire after 15 minutes")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/plan.md").write_text("# Tokens from outside\n")
    (project.root / "oak/plans").symlink_to(tmp_path / "outside")
    ran = project.run("search", "tokens", "--json")
    assert [hit["id"] for hit in ran.json["results"]] == [saved.id]
    assert "oak/plans is a symbolic link" in ran.err
    assert project.json("resolve", saved.id)["commit"]
    project.run("check", code=1)


@pytest.mark.parametrize(
    "command", ["exclude --add vendor", "agents install codex", "agents uninstall", "deinit"]
)
def test_set_up_commands_do_not_stop_a_rebase(project, command):
    project.run("init")
    project.run("agents", "install", "claude-code")
    project.commit("Agents", {".codex/config.toml": "# ours\n"})
    project.commit("More")
    project.git("-c", "sequence.editor=echo break >", "rebase", "--interactive", "HEAD~1")
    assert "a rebase is in progress" in project.run(*command.split(), code=1).err
    assert project.git("status", "--porcelain") == ""


def test_deinit_takes_the_merge_driver_and_names_all_that_it_touched_or_left(project):
    project.run("init", "--ci", "github")
    project.run("agents", "install", "claude-code")
    project.run("merge", "--install")
    done = project.json("deinit")
    assert ".mcp.json" in done["disconnected"]
    assert ".github/workflows/oak.yml" in done["kept"]
    assert "merge.oak" not in project.git("config", "--list")
    assert project.read(".git/info/attributes") == ""
    assert project.json("deinit")["removed"] == []


@pytest.mark.parametrize(
    ("header", "lines"),
    [
        ("{id: m-a1, tags: [a], mine: 'x'}", ["id: m-a1", "tags: [a]", "mine: 'x'"]),
        ('{\n  "id": "m-a1",\n  "tags": [\n    "a"\n  ]\n}', ['"id": "m-a1"', '"tags": [', '    "a"']),
    ],
)
def test_a_header_in_braces_can_be_resolved(project, header, lines):
    project.commit("By hand", {"oak/memories/a.md": f"---\n{header}\n---\n# Tokens expire\n"})
    project.run("resolve", "m-a1")
    record = project.json("show", "m-a1")
    assert (record["status"], record["tags"]) == ("resolved", ["a"])
    assert set(lines) <= set(project.read("oak/memories/a.md").splitlines())


def test_the_repository_can_be_named_after_the_command(project):
    other = project.clone("other")
    saved = other.oak.remember("Tokens expire after 15 minutes")
    assert project.json("show", saved.id, "-C", other.root)["id"] == saved.id
    assert project.spawn("ci", "search", "tokens", "-C", other.root).json["results"][0]["id"] == saved.id


def test_deleting_a_session_says_that_backups_keep_it(project):
    work_with_an_agent(project)
    project.run("backup")
    assert "backups" in project.run("sessions", "delete", ClaudeCode(project.root).session).err


def test_a_gotcha_is_injected_again_on_a_branch_without_its_fix(project):
    def told(session):
        event = ClaudeCode(project.root, session).read("README.md")[-1]
        return saved.id in project.spawn("hook", "claude-code", stdin=json.dumps(event)).out

    saved = project.oak.remember("Links here must be absolute", type="gotcha", files=["README.md"])
    project.git("switch", "--create", "fix")
    project.commit(f"Fix\n\nOak-Resolves: {saved.id}")
    assert not told("first")
    project.git("switch", "main")
    assert told("second")


def test_a_key_given_as_a_tag_is_masked_before_it_is_split(project):
    key = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAzebra\n-----END RSA PRIVATE KEY-----"
    saved = project.json("remember", "Deploys need a key", "--tag", key, "--file", key)
    project.run("edit", saved["id"], "--tag", f"deploy, {key}")
    project.run("tag", saved["id"], "--add", key)
    project.oak.add_item("Rotate the key", tags=key)
    project.oak.explore("Where the key is kept", tags=key)
    journals = "".join(path.read_text() for path in project.root.glob(".git/oak/**/*.jsonl"))
    assert "zebra" not in project.git("log", "--patch") + journals


def test_a_projects_own_code_under_oak_is_not_knowledge(project):
    project.commit("Library", {"oak/server.py": "def listen():\n    return 80\n"})
    clone = project.clone("clone")
    saved = clone.oak.remember("Listening needs root", files=["oak/server.py#listen"])
    clone.commit("Private work", {"oak/server.py": "def listen():\n    return 8080\n"})
    assert [each["id"] for each in clone.json("review", "HEAD~1")["affected"]] == [saved.id]
    assert clone.json("search", "listen", "-t", "code")["results"][0]["path"] == "oak/server.py"
    assert "Private work" not in clone.run("status").out
    clone.run("propose", "--branch", "notes")
    assert clone.git("diff", "--name-only", "origin/main", "notes") == saved.path


@pytest.mark.parametrize("name", ["GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"])
def test_the_callers_way_of_reading_pathspecs_is_not_inherited(project, monkeypatch, name):
    monkeypatch.setenv(name, "1")
    assert project.json("remember", "Tokens expire after 15 minutes")["commit"]


def test_a_timeout_that_is_no_number_leaves_the_write_waiting(project, monkeypatch):
    monkeypatch.setenv("OAK_GIT_TIMEOUT", "1m")
    assert "OAK_GIT_TIMEOUT" in project.json("remember", "Tokens expire after 15 minutes")["waiting"]


def test_a_write_that_the_disk_refuses_says_that_it_is_kept(project):
    obstacle = project.write("oak", "in the way")
    assert "`oak commit`" in project.run("remember", "Tokens expire after 15 minutes", code=1).err
    obstacle.unlink()
    project.run("commit")
    assert project.git("log", "-1", "--format=%s") == 'oak: remember "Tokens expire after 15 minutes"'


def test_the_log_of_a_squashed_record_credits_its_writer_and_its_resolver(project):
    project.git("switch", "--create", "work")
    saved = project.oak.remember("Tokens expire after 15 minutes", session="writer")
    project.run("resolve", saved.id, "--session", "fixer", "--reason", "They last a day now")
    project.git("switch", "main")
    project.git("merge", "--squash", "work")
    project.git("commit", "--message", "Squashed")
    entries = project.json("log", saved.id)["results"]
    assert [(each["changes"], each["status"], each["session"], each["reason"]) for each in entries] == [
        (["status"], "resolved", "fixer", "They last a day now"),
        (["created"], "active", "writer", None),
    ]


def test_a_stray_nul_is_neither_fatal_nor_written(project):
    text = "The build log ends early\n\nexit\0code 1"
    saved = project.json("remember", stdin=text)
    assert "exit\ufffdcode 1" in project.read(saved["path"])
    project.commit("By hand", {"oak/memories/log.md": f"---\nid: m-log\n---\n# {text}"})
    project.run("resolve", "m-log")
    assert project.json("show", "m-log")["body"] == "exit\ufffdcode 1"
    assert project.read("oak/memories/log.md").endswith(text)
    assert "UTF-8" in project.run("remember", stdin=text.encode("utf-16-le"), code=1).err


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_other_users_cannot_enter_the_folders_that_hold_prompts(project):
    project.run("agents", "install", "claude-code")
    work_with_an_agent(project)
    for folder in (".git/oak", ".oak/ci", ".oak/index"):
        assert (project.root / folder).stat().st_mode & 0o077 == 0


def test_a_record_with_a_short_id_has_a_log_after_being_deleted_with_others(project):
    texts = {
        f"oak/memories/{name}.md": f"---\nid: {id}\n---\n# {name}\n" for name, id in (("a", 7), ("b", 71))
    }
    project.commit("By hand", texts)
    project.run("delete", "7", "71")
    log = project.json("log", "7")
    assert log["path"] == "oak/memories/a.md"
    assert [entry["changes"] for entry in log["results"]] == [["deleted"], ["created"]]


def test_a_rebase_that_begins_during_a_write_can_go_on(project):
    saved = project.oak.remember("Tokens expire after 15 minutes")
    with writing(project.store) as writer:
        writer.edit(writer.catalog.get(saved.id), tags=["auth"])
        editor = f"sequence.editor=printf 'break\\npick {saved.commit}\\n' >"
        project.git("-c", editor, "rebase", "--interactive", "HEAD~1")
        assert writer.commit("tag").queued
    project.git("rebase", "--continue")
    project.run("commit")
    assert project.json("show", saved.id)["tags"] == ["auth"]
    assert project.git("status", "--porcelain") == ""


def test_one_id_or_path_needs_no_list_around_it(project):
    saved = project.oak.remember("Invoices are rounded half up")
    assert project.oak.fetch(saved.id) == project.oak.fetch([saved.id])
    with pytest.raises(OakError, match=r"^absent\.jsonl doesn't exist"):
        project.oak.import_transcripts("absent.jsonl")
