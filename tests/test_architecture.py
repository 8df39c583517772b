"""Rules about the code itself that import-linter can't check."""

import ast
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from agent_payloads import ClaudeCode

import oakgit
from oakgit.api import names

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


def looks_inside(source, internals):
    """The lines that use one of a Store's internals, or that set any of its attributes."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            on_a_store = ast.unparse(node.value).partition("(")[0].endswith("store")
            is_set = isinstance(node.ctx, ast.Store)
            # Results have a field named `source` too.
            if (node.attr in internals and (on_a_store or node.attr != "source")) or (on_a_store and is_set):
                yield node.lineno


def test_a_front_end_passes_a_store_to_the_api_and_never_looks_inside_it(project):
    members = {name for name in dir(project.store) if not name.startswith("__")}
    internals = members - {"at", "note", "steady", "watch"}
    for breach in ("store.catalog()", "home.repo.root", "open_store().source", "site.store.note = print"):
        assert list(looks_inside(breach, internals)), breach

    top = Path(oakgit.__file__).parent
    paths = [path for package in ("cli", "mcp", "web") for path in (top / package).glob("*.py")]
    assert [f"{path}:{line}" for path in paths for line in looks_inside(path.read_bytes(), internals)] == []


def test_nothing_in_the_api_takes_or_gives_a_stores_internals():
    signatures = {
        name: inspect.signature(each) for name, each in inspect.getmembers(names, inspect.isfunction)
    }

    assert "remember" in signatures and not {"Repo", "Catalog"} & set(dir(names))
    assert [name for name, each in signatures.items() if re.search(r"\b(Repo|Catalog)\b", str(each))] == []
