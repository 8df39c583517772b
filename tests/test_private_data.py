"""Private sessions are neither erased by a checkout, nor brought back, nor given a file's secrets."""

import json
import os
import subprocess
import sys
import time

import pytest
from agent_payloads import Cursor
from journals import Agent, files_holding
from test_agents_hook import in_workspace, send

from oakgit.journal import events
from oakgit.journal.cleaning import clean

SHOWN = "MAIL_HOST=smtp.internal\nPEPPERMINT=opensesame\n"


def kept(tool, arguments, **result):
    return clean({"kind": "tool", "tool": tool, "input": arguments} | result, "/shop")


@pytest.mark.parametrize(
    "command",
    [
        "cat .env",
        "cd api && head -5 .env.production | sort",
        'grep MAIL "config/prod.env"',
        "git show HEAD:deploy/secrets.yaml",
        "cat ~/.aws/credentials",
        "python -c \"print(open('.env').read())\"",
        'python -c "print(open(\\".env\\").read())"',
        "source .env && echo $PEPPERMINT",
        "printenv | sort",
        "docker exec api env",
    ],
)
def test_what_a_command_shows_of_a_secret_file_is_not_kept(command):
    entry = kept("Bash", {"command": command}, output={"stdout": SHOWN}, error=SHOWN)
    assert "opensesame" not in str(entry)
    assert entry["input"] == {"command": command}


def test_a_search_or_another_tool_that_reads_a_secret_file_keeps_none_of_it():
    for entry in (
        kept("Grep", {"pattern": "PEPPER"}, output="api/.env:2:PEPPERMINT=opensesame"),
        kept("Bash", {"command": "grep -r mint cfg"}, output="cfg/secrets.yml:  mint: opensesame"),
        kept("Bash", {"command": "grep -rn mint ."}, output='./credentials.json:2:  "mint": "opensesame"'),
        kept("Bash", {"command": "grep -r mint ."}, output="./.netrc:machine mint login opensesame"),
        kept("Bash", {"command": "git diff"}, output="--- a/.env\n+++ b/.env\n+PEPPERMINT=opensesame"),
        kept("mcp__files__read_text_file", {"path": "/shop/.env"}, output=SHOWN),
        kept("Bash", {"command": "echo PEPPERMINT=opensesame >> .env"}),
    ):
        assert "opensesame" not in str(entry)


def test_a_secret_file_that_no_command_names_is_not_kept_either(tmp_path):
    (tmp_path / "secrets.yaml").write_text("peppermint: opensesame")
    for entry in (
        kept("Bash", {"command": "cat *.yaml"}, output="peppermint: opensesame", cwd=str(tmp_path)),
        kept("Edit", {"file_path": ".env"}, error="String to replace not found: opensesame"),
    ):
        assert "opensesame" not in str(entry)
    entry = kept("Bash", {"command": "make config"}, output=SHOWN + "CC=gcc make all")
    assert entry["output"] == "MAIL_HOST=…\nPEPPERMINT=…\nCC=gcc make all"


SECRET_FILES = {
    ".env": "# Ask Lin for the pepper\nexport PEPPERMINT='open sesame'\nDOOR=4821\nNODE_ENV=production\n",
    "api/deploy/.env.local": "DATABASE_URL=postgres://shop:wal4rus7tusk@db/shop # staging\n",
    "api/deploy/secrets.yaml": "mail:\n  phrase: correct horse\n",
    "api/credentials.json": '{"client": "shop", "mint": "marmalade"}\n',
    "api/secrets/signing": "tangerine dream\n",
}
HELD = ("Ask Lin", "sesame", "4821", "wal4rus", "correct horse", "marmalade", "tangerine")


def journalled(project, command):
    """What the journal keeps of a command's real output."""
    shown = subprocess.run(command, shell=True, cwd=project.root, capture_output=True, text=True).stdout
    Agent(project, "one").uses("Bash", command="./run.sh", output={"stdout": shown})
    return shown, events.read(project.store.repo, "one")[-1]["output"]


@pytest.mark.parametrize(
    "command",
    [
        "grep -rh -e phrase -e PEPPER -e mint . --exclude-dir=.git",
        "cat -n .e* api/*/s*l api/secrets/*",
        "grep DOOR .env | cut -d= -f2",
        '. ./.env; echo "Using $PEPPERMINT today"',
        "cut -c14-38 api/deploy/.env.local",
        "cut -d'\"' -f8 api/credentials.json",
    ],
)
def test_a_secret_file_is_known_by_its_content(project, command):
    journalled(project, "echo Before the files are there")
    for path, text in SECRET_FILES.items():
        project.write(path, text)
    shown, output = journalled(project, command)
    assert [word for word in HELD if word in shown] and not [word for word in HELD if word in output]
    assert files_holding(project.root / ".git", "sesame") == []


def test_an_agent_that_repeats_a_secret_files_password_leaves_it_out_of_the_journal(project):
    project.write(".env", "DB_PASSWORD=wal4rus7tusk\nHOST=localhost:3000\nNODE_ENV=production\n")
    agent = Agent(project, "one").uses("Bash", command="./connect localhost:3000 wal4rus7tusk")
    agent.replies("In production it is wal4rus7tusk.")
    call, reply = events.read(project.store.repo, "one")[-2:]
    assert call["input"] == {"command": "./connect localhost:3000 [REDACTED]"}
    assert reply["text"] == "In production it is [REDACTED]."


@pytest.mark.parametrize(
    ("held", "before", "secret"),
    [
        ("API_KEY=", "Using API_KEY=", "q7Lm2Vx9Rt4Kp8Zw"),
        ("DB_PASSWORD=password", "The password: ", "wal4rus7tusk"),
        ("DB_USER=postgres", "Opened postgres://shop:", "walrus@db/shop"),
        ("GITHUB=github_pat_", "Sent github_pat_", "11AB3cD5eF7gH9iJ1kL3mN_" + "q7Lm2Vx9Rt" * 6),
        ("-----BEGIN PRIVATE KEY-----", "-----BEGIN PRIVATE KEY-----\n", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"),
    ],
)
def test_masking_a_files_content_uncovers_no_other_secret(project, held, before, secret):
    project.write(".env.example", f"{held}\n")
    assert secret[:8] not in journalled(project, f"printf %s '{before}{secret}'")[1]


def test_a_plain_word_of_a_secret_file_stays_in_longer_words_and_paths(project):
    settings = f"APP={project.root.name}\nNODE_ENV=production\nQUEUE=default\nDB_PASSWORD=swordfish\n"
    settings += "MINT=qZxKvBnMwRtYpLdF\n"
    project.write(".env", settings).with_name("secret.yaml").write_text("metadata:\n  name: backend\n")
    said = "src/backend/api.py:3: a reproduction of test_default"
    assert journalled(project, f"printf '{project.root}/{said}'")[1] == said
    assert journalled(project, "printf 'GET /swordfish/qZxKvBnMwRtYpLdF'")[1] == "GET /[REDACTED]/[REDACTED]"


def test_a_secret_files_password_is_left_out_of_a_sessions_title_and_summary(project):
    project.write(".env", "DB_PASSWORD=wal4rus7tusk\n")
    Agent(project, "one").asked("Connect")
    amended = {"kind": "amend", "title": "Try wal4rus7tusk", "summary": "It was wal4rus7tusk."}
    events.add(project.store.repo, "one", "claude-code", [amended])
    entry = events.read(project.store.repo, "one")[-1]
    assert (entry["title"], entry["summary"]) == ("Try [REDACTED]", "It was [REDACTED].")


def test_other_output_is_kept_and_only_plain_files_of_the_checkout_are_read(project, tmp_path):
    for path, text in SECRET_FILES.items():
        project.write(path, text)
    project.write("api/secrets/vault.py", "import hashlib\n")
    (tmp_path / "outside").write_text("NAME=somewhere\n")
    (project.root / ".env.linked").symlink_to(tmp_path / "outside")
    os.mkfifo(project.root / ".env.pipe")
    said = "KeyError: DATABASE_URL is not set somewhere\nimport hashlib\n3 failed"
    assert journalled(project, f"printf '{said}'")[1] == said


@pytest.mark.parametrize("command", ["source .env && pytest", "grep -r process.env src", "set -e; ls -a"])
def test_a_command_that_only_loads_a_secret_file_keeps_its_output(command):
    assert kept("Bash", {"command": command}, output=".env\n3 failed")["output"] == ".env\n3 failed"


def test_endless_standard_input_is_refused_without_being_read(project):

    with open("/dev/zero", "rb") as endless:
        command = [sys.executable, "-m", "oakgit", "remember", "-"]
        done = subprocess.run(command, stdin=endless, cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 1
    assert "1 MiB" in done.stderr


def test_a_huge_word_is_no_id(project):
    project.oak.remember("Carts expire")
    assert "No record has the id" in project.run("log", "a" * 40_000, code=1).err


def idle_session(project, name, days):
    Agent(project, name).asked("See to the pelicans")
    path = events.journal_path(project.store.repo, name)
    os.utime(path, (0, time.time() - days * 86400))
    return path


def end_a_session(project):
    (project.root / ".git/oak/expired").unlink(missing_ok=True)
    agent = Agent(project, "today")
    agent.asked("Hello")
    agent.ends()


def test_no_branch_shortens_how_long_sessions_are_kept(project):
    project.commit("Keep two years", {".oak/config.yaml": "retention_days: 730\n"})
    old = idle_session(project, "old", 400)
    end_a_session(project)
    for settings in ("retention_days: 1\n", "capture: true\n"):
        project.commit("Another branch's settings", {".oak/config.yaml": settings})
        end_a_session(project)
        assert os.path.exists(old)

    project.git("config", "oak.retentionDays", "30")
    end_a_session(project)
    assert not os.path.exists(old)


def test_a_deleted_session_is_not_imported_again(project, tmp_path):
    line = {"type": "user", "sessionId": "gone", "cwd": str(project.root), "uuid": "1"}
    line |= {
        "timestamp": "2026-03-04T05:06:07Z",
        "message": {"role": "user", "content": "See to the pelicans"},
    }
    transcript = tmp_path / "gone.jsonl"
    transcript.write_text(json.dumps(line) + "\n")
    assert project.json("sessions", "import", str(transcript))["sessions"]
    project.oak.delete_sessions("gone")

    assert "deleted here" in project.run("sessions", "import", str(transcript)).err
    assert project.json("sessions")["total"] == 0


def test_a_root_without_capture_leaves_nothing_in_the_other_roots_journal(project):
    closed = project.clone("closed")
    closed.write(".oak/config.yaml", "capture: false\n")
    closed.write("src/ledger.py", "")
    project.write("src/cart.py", "")
    project.oak.remember("Carts expire")
    here, there = Cursor(project.root), Cursor(closed.root)
    payloads = [*here.start(), *here.read("src/cart.py"), *there.read("src/ledger.py")]
    shell = {"hook_event_name": "postToolUse", "conversation_id": payloads[0]["conversation_id"]}
    for tool, arguments, cwd in (
        ("Shell", {"command": "make report"}, closed.root),
        ("Shell", {"command": "cat ../closed/src/ledger.py"}, project.root),
        ("Grep", {"pattern": "total"}, project.root),
    ):
        call = {"tool_name": tool, "tool_input": arguments, "tool_output": "ledger: 42", "cwd": str(cwd)}
        payloads.append(shell | call)
    payloads += here.reply("The ledger says 42.")
    send(project, here, in_workspace(payloads, project.root, closed.root))

    (journal,) = (project.root / ".git/oak/sessions").iterdir()
    assert "src/cart.py" in journal.read_text()
    assert "ledger" not in journal.read_text()


def test_a_text_that_is_the_secret_that_its_title_names_is_masked(project, tmp_path):
    secret = "Xy7k" + "Pq2zz9"
    id = project.json("remember", secret, "--title", "The staging password")["id"]
    project.run("edit", id, "--text", f"Now {secret}")
    (tmp_path / "more.jsonl").write_text(json.dumps({"title": "Grafana password", "body": secret}))
    project.run("import", str(tmp_path / "more.jsonl"))
    project.run("check")
    assert secret not in project.git("log", "-p")
    project.write("oak/memories/by-hand.md", f"# Jenkins password\n\n{secret}\n")
    assert secret not in project.run("export").out
