"""Rules about the code itself that import-linter can't check."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from agent_payloads import ClaudeCode

import oakgit

SLOW_STANDARD_MODULES = {"dataclasses", "hashlib", "inspect", "pathlib", "sqlite3", "subprocess", "typing"}
HOOK_PACKAGES = ("agents.adapters", "hooks", "journal", "redaction")
HOOK_MODULES = {
    *(
        "agents",
        "context",
        "context.touches",
        "git",
        "git.ignored_folders",
        "git.repo",
        "store",
        "store.change_token",
    ),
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


def git_calls(source):
    """The lines that run git through a Repo or as a command, or that import pygit2."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(func=ast.Attribute(attr="git" | "git_bytes")):
                yield node.lineno
            case ast.Call(func=ast.Attribute(attr="start"), keywords=[ast.keyword(arg="has_input"), *_]):
                yield node.lineno
            case ast.List(elts=[ast.Constant("git"), _, *_]) | ast.Import(names=[ast.alias("pygit2")]):
                yield node.lineno
            case ast.ImportFrom(module=str(module)) if module.startswith("pygit2"):
                yield node.lineno


def test_every_git_call_is_in_the_git_package():
    top = Path(oakgit.__file__).parent
    calls = [(path, line) for path in top.rglob("*.py") for line in git_calls(path.read_bytes())]

    assert calls
    assert [f"{path}:{line}" for path, line in calls if path.parent != top / "git"] == []
