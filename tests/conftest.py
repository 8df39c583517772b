"""Real temporary repositories, cut off from the settings of whoever runs the tests."""

import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest

from oakgit import files

# One model for all the tests, wherever HOME points. The first run fetches it.
MODEL_CACHE = files.user_cache()
HUB_CACHE = os.environ.get("HF_HOME") or os.path.expanduser("~/.cache/huggingface")


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Project:
    """A checkout, used as a person would use it."""

    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, *options):
        """A new repository on an unborn `main`."""
        Path(root).mkdir(parents=True, exist_ok=True)
        project = cls(root)
        project.git("init", "--quiet", "--template=", "--initial-branch=main", *options)
        return project

    @cached_property
    def oak(self):
        from oakgit import Oak

        return Oak(self.root)

    @property
    def store(self):
        """What `oak` works on, for tests of the functions below the API."""
        return self.oak.store

    def git(self, *arguments, check=True):
        done = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.root,
            capture_output=True,
            encoding="utf-8",
            stdin=subprocess.DEVNULL,
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done.stdout.rstrip("\n")

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def commit(self, message="Work", changes=None):
        """Write `changes`, a text for each path, and commit everything."""
        for path, text in (changes or {}).items():
            self.write(path, text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def clone(self, name, *options):
        self.git("clone", "--quiet", *options, self.root.as_uri(), self.root.parent / name)
        return Project(self.root.parent / name)

    def run(self, *arguments, stdin=b"", code=0):
        """The command line, in this process. `code=None` takes any exit code."""
        from oakgit.cli.main import run

        out, err, real_stdin = io.StringIO(), io.StringIO(), sys.stdin
        sys.stdin = io.TextIOWrapper(
            io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()), "utf-8"
        )
        try:
            with (
                contextlib.chdir(self.root),
                contextlib.redirect_stdout(out),
                contextlib.redirect_stderr(err),
            ):
                ran = Ran(run(list(map(str, arguments))), out.getvalue(), err.getvalue())
        finally:
            sys.stdin = real_stdin
        assert code in (None, ran.code), ran
        return ran

    def json(self, *arguments, **options):
        return self.run(*arguments, "--json", **options).json

    def spawn(self, *arguments, stdin="", code=0, env=None):
        """The command line, as a process of its own."""
        done = subprocess.run(
            [sys.executable, "-m", "oakgit", *map(str, arguments)],
            cwd=self.root,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | (env or {}),
            timeout=300,
        )
        assert code in (None, done.returncode), done
        assert "Traceback" not in done.stderr, done.stderr
        return Ran(done.returncode, done.stdout, done.stderr)


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(
        "[user]\nname = Ada Example\nemail = ada@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    )
    for name in list(os.environ):
        if (
            name.startswith(("GIT_", "OAK_", "CLAUDE", "CODEX_", "GEMINI_", "XDG_", "EDITOR", "VISUAL"))
            and name != "GIT_SSL_CAINFO"
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("OAK_CACHE_DIR", MODEL_CACHE)
    monkeypatch.setenv("HF_HOME", HUB_CACHE)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    return home


@pytest.fixture
def project(tmp_path):
    """A repository with one commit, in which `oak init` has not been run."""
    project = Project.create(tmp_path.resolve() / "project")
    project.commit("Start", {"README.md": "# Shop\n"})
    return project
