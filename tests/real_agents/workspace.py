"""A repository with oak installed, in which one real agent takes turns."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

from scripted_model import ScriptedModel

AUTH, CACHE = "src/auth.py", "src/cache.py"
OLD_LINE, NEW_LINE = "    return issue(user)", "    return issue(user, lock=True)"
PROMPT = "Why do invoices round half to even in billing? Then fix the token refresh."
FAILING = "ls missing.txt"
GOTCHA = "Two tabs refreshing at once each invalidate the other one."
CACHE_GOTCHA = "Eviction is lazy, so sizes overshoot."
ERROR_NOTE = "When ls cannot access missing.txt (No such file or directory), run make fixtures first."
DECISION = "Invoices round half to even in billing because the auditor requires it."

_TURN_SECONDS = 300
_SERVER_SECONDS = 60
# Stands in for `oak` on the agent's PATH, and keeps what each hook is sent and what the server says.
_RECORDER = """#!/bin/sh
case $1 in
hook) tee "{folder}/$(date +%s%N).json" | {oak} "$@" 2>>"{folder}/errors" ;;
mcp) {oak} "$@" | tee -a "{folder}/server" ;;
*) exec {oak} "$@" ;;
esac
"""


class Workspace:
    def __init__(self, folder, program):
        if [name for _, name in socket.if_nameindex() if name != "lo" and _is_routed(name)]:
            raise RuntimeError("The agents must have no network but loopback. Run `make agents`.")
        self.folder, self.root, self.home = folder, folder / "shop", folder / "home"
        self.agent, self.model = program(self.root), ScriptedModel(self._wait_for_server)
        # Nothing is inherited, so that no agent sees a real key or joins the session that runs this.
        self.variables = self.agent.variables(self.model.url) | {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(folder / "bin"), "/usr/bin", "/bin"]),
            "TMPDIR": str(folder / "tmp"),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        for name in ("bin", "hooks", "tmp"):
            (folder / name).mkdir()
        (folder / "bin/node").symlink_to(shutil.which("node"))
        oak = shlex.quote(str(Path(sys.executable).with_name("oak")))
        _write(folder, {"bin/oak": _RECORDER.format(oak=oak, folder=folder / "hooks")})
        (folder / "bin/oak").chmod(0o755)
        _write(self.home, self.agent.files(self.model.url))
        _write(
            self.home,
            {
                ".gitconfig": "[user]\nname = Ada Example\nemail = ada@example.com\n[oak]\nmodel = none\n",
                ".profile": f"PATH={shlex.quote(self.variables['PATH'])}\n",  # Codex runs a login shell
            },
        )
        self._fill()

    def _fill(self):
        _write(self.root, {AUTH: f"def refresh_token(user):\n{OLD_LINE}\n", CACHE: "def get(key): ...\n"})
        self.run("git", "init", "--initial-branch=main")
        self.commit("Start")
        self.run("oak", "init")
        self.gotcha = self.oak("remember", GOTCHA, "-t", "gotcha", "--file", AUTH)["id"]
        self.oak("remember", CACHE_GOTCHA, "-t", "gotcha", "--file", CACHE)
        self.oak("remember", ERROR_NOTE, "-t", "gotcha")
        self.oak("remember", DECISION, "-t", "decision")
        self.oak("agents", "install", self.agent.name)
        # Claude Code shows the model the last five subjects, which must not give a memory away.
        for number in range(5):
            self.commit(f"Change {number}")

    def run(self, *command, folder="."):
        done = subprocess.run(
            command,
            cwd=self.root / folder,
            env=self.variables | {"PWD": str(self.root / folder)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_TURN_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self, subject):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--allow-empty", "--message", subject)

    def oak(self, *arguments, folder="."):
        return json.loads(self.run("oak", *arguments, "--json", folder=folder))

    def sql(self, query):
        return [tuple(row) for row in self.oak("sql", query)["rows"]]

    def turn(self, prompt, steps, *options, subagent=(), folder=".", resume=False, unattended=True):
        """Have the agent work through the steps. Gives each request that the model got, as JSON text."""
        (self.folder / "hooks/server").unlink(missing_ok=True)
        self.model.play(steps, subagent)
        binary = Path(os.environ["AGENTS_BIN"], self.agent.binary)
        arguments = self.agent.arguments(prompt, resume=resume, unattended=unattended)
        output = self.run(binary, *arguments, *options, folder=folder)
        requests = [json.dumps(request, ensure_ascii=False) for request in self.model.requests]
        with open(self.folder / "requests.jsonl", "a") as log:
            log.writelines(f"{request}\n" for request in requests)
        assert not self.model.steps and not self.model.subagent_steps, output
        errors = self.folder / "hooks/errors"
        assert not errors.exists() or errors.read_text() == ""
        return requests

    def _wait_for_server(self):
        """Agents start `oak mcp` in the background. A real model is slow enough for it to be ready."""
        said, deadline = self.folder / "hooks/server", time.monotonic() + _SERVER_SECONDS
        while said.exists() and '"inputSchema"' not in said.read_text() and time.monotonic() < deadline:
            time.sleep(0.1)

    def payloads(self):
        return [json.loads(path.read_text()) for path in sorted(self.folder.glob("hooks/*.json"))]


def _is_routed(interface):
    return interface in Path("/proc/net/route").read_text().split()


def _write(folder, texts):
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
