"""A hook never breaks its agent, whatever it is sent."""

import json
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE

import pytest
from agent_payloads import AGENTS, ClaudeCode, Cursor, send, whole_session

from oakgit.git.repo import Repo
from oakgit.journal.identity import identify

ODD_VALUES = [
    *(None, True, 0, -1, 1e400, 10**30, [], {}, [None], [{"text": 1}], {"message": []}, {"command": [1, {}]}),
    *(
        "",
        " ",
        "\0",
        "\ud800",
        "{",
        "../../x",
        "/",
        "~",
        "a\nb",
        "é" * 5000,
        '{"exitCode": "1"}',
        "PostToolUse",
    ),
]
HEAVY = {"typer", "dataclasses", "pathlib", "typing", "yaml", "sqlite3", "subprocess", "numpy", "contextlib"}


def mutated(value, chance):
    """The value with one field, at any depth, dropped or replaced."""
    if not isinstance(value, dict) or not value or chance.random() < 0.1:
        return chance.choice(ODD_VALUES)
    key = chance.choice(list(value))
    rest = {name: item for name, item in value.items() if name != key}
    return rest if chance.random() < 0.2 else rest | {key: mutated(value[key], chance)}


def fuzz(project, agent, chance, rounds):
    for _ in range(rounds):
        payload = mutated(chance.choice(whole_session(agent)), chance)
        if not isinstance(payload, dict):
            continue
        ran = project.run("hook", agent.name, stdin=json.dumps(payload))
        assert ran.err == "", payload
        assert not re.search('"(decision|permission\\w*|followup_message)"|false', ran.out), payload
        assert isinstance(json.loads(ran.out or "{}"), dict)


def journals(project):
    return "".join(path.read_text() for path in (project.root / ".git/oak").rglob("*.json*"))


@pytest.mark.parametrize("kind", AGENTS)
def test_a_payload_with_any_field_wrong_is_taken_in_its_stride(project, kind):
    project.commit(
        "Add a gotcha", {"oak/memories/race.md": "---\ntype: gotcha\nfiles: src\n---\nRefresh races.\n"}
    )
    agent = kind(project.root)
    fuzz(project, agent, random.Random(kind.__name__), 60)
    assert [agent.session] in project.json("sql", "SELECT id FROM sessions")["rows"]
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("data", [b"", b"not json", b"[]", b"null", b"\xff\xfe{\0", b"[" * 100_000, b"{}"])
def test_what_is_no_payload_is_passed_over(project, data):
    assert project.run("hook", "claude-code", stdin=data).out == ""
    assert not (project.root / ".git/oak").exists()


@pytest.mark.parametrize("arguments", [[], ["emacs"], ["--bogus"], ["Stop", "-a"]])
def test_a_wrong_command_line_still_exits_0(project, arguments):
    ran = project.spawn("hook", *arguments, stdin="{}")
    assert ran.out == "" and "hook" in ran.err


def test_a_hook_whose_agent_has_gone_still_exits_0(project):
    with subprocess.Popen(["oak", "hook", "gemini"], cwd=project.root, stdin=PIPE, stdout=PIPE) as hook:
        hook.stdout.close()
        hook.stdin.write(b"{}")
    assert hook.returncode == 0


def test_parallel_calls_are_all_recorded_and_a_gotcha_is_told_once(project):
    project.write("oak/memories/race.md", "---\nid: race\ntype: gotcha\nfiles: src\n---\nTabs collide.\n")
    claude = ClaudeCode(project.root)
    send(project, claude, claude.start())
    payloads = [json.dumps(claude.read(f"src/{number}.py")[1]) for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(lambda payload: project.spawn("hook", claude.name, stdin=payload), payloads))
    assert "".join(ran.out for ran in runs).count("[race]") == 1
    assert project.json("sql", "SELECT count(*) FROM activities")["rows"] == [[6]]


def test_oaks_spelling_and_a_byte_order_mark_are_understood(project):
    payload = "\ufeff" + json.dumps(
        {"session_id": "s1", "prompt": "Ändere den Warenkorb"}, ensure_ascii=False
    )
    project.spawn("ci", "hook", "UserPromptSubmit", "-a", "claude", stdin=payload, env={"LC_ALL": "C"})
    assert project.json("sql", "SELECT user_prompt FROM prompt_batches")["rows"] == [["Ändere den Warenkorb"]]


def test_cursor_gets_its_answer_even_when_oak_cannot_work(project):
    project.write(".oak/config.yaml", "format: 99")
    payload = {"hook_event_name": "beforeSubmitPrompt", "conversation_id": "c1", "prompt": "Hello"}
    ran = project.run("hook", "cursor", stdin=json.dumps(payload))
    assert ran.json == {"continue": True} and "Upgrade oakgit" in ran.err


def test_the_end_of_a_session_that_never_began_is_no_session(project):
    claude = ClaudeCode(project.root)
    send(project, claude, claude.end())
    assert project.json("sessions")["results"] == []


def test_secrets_never_reach_the_journal(project):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    claude = ClaudeCode(project.root)
    call = claude.call("Bash", {"command": f"gh auth login --with-token {token}"}, {"stdout": token})
    send(project, claude, [*claude.prompt(f"Use {token}"), *call, *claude.reply(token)])
    assert "gh auth login" in journals(project) and token not in journals(project)


@pytest.mark.parametrize("how", ["team", "personal"])
def test_with_capture_off_gotchas_are_told_and_no_session_is_kept(project, monkeypatch, how):
    project.write("oak/memories/race.md", "---\nid: race\ntype: gotcha\nfiles: src\n---\nTabs collide.\n")
    if how == "team":
        project.write(".oak/config.yaml", "capture: false\n")
    else:
        monkeypatch.setenv("OAK_CAPTURE", "0")
    claude = ClaudeCode(project.root)
    assert "[race]" in send(project, claude, whole_session(claude))
    assert not re.search("refresh|Exit code|Fixed", journals(project))
    assert project.json("sessions")["results"] == []

    send(project, claude, claude.start("resume"))
    origin = identify(Repo.find(project.root), served=True)
    assert (origin.session, origin.agent) == (claude.session, "claude-code")


def test_an_agent_that_strays_is_still_recorded_in_its_project(project, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.root))
    stranger = project.clone("vendored")
    strayed = ClaudeCode(stranger.root)
    send(project, strayed, strayed.read("README.md"))
    assert not (stranger.root / ".git/oak").exists()
    assert project.json("sql", "SELECT file_path FROM activities")["rows"] == [[f"{stranger.root}/README.md"]]


def in_workspace(payloads, *roots):
    return [payload | {"workspace_roots": list(map(str, roots))} for payload in payloads]


@pytest.mark.parametrize("named", [True, False])
def test_of_several_roots_the_project_or_the_files_own_keeps_the_session(project, monkeypatch, named):
    first = project.clone("first")
    for each in (first, project):
        each.write(
            f"oak/memories/{each.root.name}.md", "---\ntype: gotcha\nfiles: src\n---\n" + each.root.name
        )
    project.write("src/auth.py", "")
    cursor = Cursor(project.root)
    if named:
        monkeypatch.setenv("CURSOR_PROJECT_DIR", str(project.root))
    payloads = [*(cursor.start() if named else []), *cursor.read("src/auth.py"), *cursor.reply("Read.")]
    told = send(first, cursor, in_workspace(payloads, first.root, project.root))
    assert f"gotcha on src: {project.root.name}" in told
    assert not (first.root / ".git/oak/sessions").exists()
    assert project.json("sql", "SELECT file_path FROM activities")["rows"] == [["src/auth.py"]]


def test_a_session_stays_in_one_root_and_is_told_the_gotchas_of_each(project, monkeypatch):
    second = project.clone("second")
    second.write("oak/memories/race.md", "---\nid: race\ntype: gotcha\nfiles: src\n---\nTabs collide.\n")
    project.run("init")
    cursor = Cursor(second.root)

    def told(payloads):
        return send(project, cursor, in_workspace(payloads, project.root, second.root))

    told(cursor.start())
    monkeypatch.setenv("CURSOR_PROJECT_DIR", str(second.root))
    assert told([*cursor.read("src/a.py"), *cursor.read("src/b.py")]).count("[race]") == 1
    assert "[race]" in told([cursor.event("preCompact"), *cursor.read("src/a.py")])
    assert not (second.root / ".git/oak/sessions").exists()
    assert project.json("sql", "SELECT tool_count FROM sessions")["rows"] == [[3]]


def test_a_root_that_is_no_repository_is_passed_over(project, tmp_path_factory):
    plain = tmp_path_factory.mktemp("plain")
    [payload] = in_workspace(Cursor(project.root).prompt("Fix the cart"), plain, project.root)
    subprocess.run(["oak", "hook", "cursor"], cwd=plain, input=json.dumps(payload), text=True, check=True)
    assert project.json("sql", "SELECT user_prompt FROM prompt_batches")["rows"] == [["Fix the cart"]]


def test_a_call_with_nothing_to_say_loads_no_heavy_module(project):
    project.run("init")
    project.write(
        "oak/memories/race.md", "---\ntype: gotcha\nfiles: [src/auth, '*.sql']\n---\nTabs collide.\n"
    )
    claude = ClaudeCode(project.root)
    send(project, claude, [*claude.start(), *claude.read("src/auth/login.py")])
    shell = claude.call("Bash", {"command": "cd . && cat *.md"}, "")
    for payload in [*claude.read("README.md"), *shell, claude.read("src/auth/login.py")[1]]:
        ran = project.spawn(
            "hook", claude.name, stdin=json.dumps(payload), env={"PYTHONPROFILEIMPORTTIME": "1"}
        )
        after_start_up = ran.err[ran.err.index("| oakgit\n") :]
        assert HEAVY.isdisjoint(re.findall(r"\| +(\w+)\n", after_start_up))
