"""Rules about the code itself that import-linter can't check."""

import json
import re
import subprocess
import sys

import pytest
from agent_payloads import ClaudeCode

SLOW_STANDARD_MODULES = {"dataclasses", "hashlib", "inspect", "pathlib", "sqlite3", "subprocess", "typing"}
HOOK_PACKAGES = ("agents.adapters", "hooks", "journal", "redaction")
HOOK_MODULES = {
    *("agents", "context", "context.touches", "git", "git.repo", "store", "store.change_token"),
    *("cores", "errors", "files", "settings"),
}


def imported(*arguments, stdin=""):
    command = [sys.executable, "-X", "importtime", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
    return set(re.findall(r"(?m)^import time: +\d+ \| +\d+ \| +(\S+)$", done.stderr))


@pytest.mark.parametrize("step", [0, 1], ids=["before a call", "after a call"])
def test_a_hook_that_only_records_imports_little(project, step):
    project.run("init")
    agent = ClaudeCode(project.root)
    first_call = agent.call("Bash", {"command": "ls"}, {"stdout": "src"})  # it fills the caches
    for event in (*agent.start(), *first_call):
        project.spawn("hook", "claude-code", stdin=json.dumps(event))

    event = agent.call("Bash", {"command": "pwd"}, {"stdout": "/shop"})[step]
    modules = imported("-m", "oakgit", "hook", "claude-code", stdin=json.dumps(event))
    modules -= imported("-c", "pass")

    ours = {name.removeprefix("oakgit.") for name in modules if name.startswith("oakgit.")}
    assert "journal.events" in ours
    assert {name for name in ours - HOOK_MODULES if not name.startswith(HOOK_PACKAGES)} == set()
    libraries = {name.partition(".")[0] for name in modules} - {"oakgit"}
    assert libraries - sys.stdlib_module_names == set()
    assert libraries & SLOW_STANDARD_MODULES == set()
