"""Private sessions are neither erased by a checkout, nor brought back, nor given a file's secrets."""

import subprocess
import sys

import pytest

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
        kept("Bash", {"command": "git diff"}, output="--- a/.env\n+++ b/.env\n+PEPPERMINT=opensesame"),
        kept("mcp__files__read_text_file", {"path": "/shop/.env"}, output=SHOWN),
        kept("Bash", {"command": "echo PEPPERMINT=opensesame >> .env"}),
    ):
        assert "opensesame" not in str(entry)


@pytest.mark.parametrize("command", ["source .env && pytest", "grep -r process.env src", "set -e; ls -a"])
def test_a_command_that_only_loads_a_secret_file_keeps_its_output(command):
    assert kept("Bash", {"command": command}, output=".env\n3 failed")["output"] == ".env\n3 failed"


def test_endless_standard_input_is_refused_without_being_read(project):

    with open("/dev/zero", "rb") as endless:
        command = [sys.executable, "-m", "oakgit", "remember", "-"]
        done = subprocess.run(command, stdin=endless, cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 1
    assert "1 MiB" in done.stderr
