"""Every interface writes at once in two worktrees, while a person works in git and processes are killed.

This is the short form. `SOAK_SECONDS=120 SOAK_SEED=5 pytest tests/test_soak.py -s` is the long one.
"""

import http.cookiejar
import json
import os
import random
import re
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count

from conftest import Project

from oakgit import Filter, Oak
from oakgit.store.filters import EVERYTHING

SECONDS = float(os.environ.get("SOAK_SECONDS", 15))
SEED = int(os.environ.get("SOAK_SEED", 1))
WORDS = "cache queue token index retry schema socket worker cursor bundle locale ledger".split()  # noqa: SIM905
KILLED = (OSError, ValueError, http.client.HTTPException)
"""How a server's death shows in its client."""


class Soak:
    def __init__(self):
        self.until = time.monotonic() + SECONDS
        self.acknowledged = {}
        """By id, whether its resolution was acknowledged too."""
        self.running = set()
        self.kills = 0
        self.failed = False
        self.serial = count()

    @property
    def going(self):
        return not self.failed and (time.monotonic() < self.until or len(self.acknowledged) < 8)

    def text(self, chance):
        # Long and unlike each other, so that none supersedes another.
        return " ".join(f"{chance.choice(WORDS)} {chance.randbytes(3).hex()}x" for _ in range(20))

    @contextmanager
    def process(self, place, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [sys.executable, "-m", "oakgit", *arguments], cwd=place.root, text=True, **pipes
        )
        self.running.add(process)
        try:
            yield process
        finally:
            self.running.discard(process)
            process.kill()
            process.wait()
        assert process.stderr.closed or "Traceback" not in process.stderr.read()

    def command(self, place, *arguments, stdin=""):
        """The output, or None if the command was killed or refused."""
        with self.process(place, *arguments) as process:
            output, complaint = process.communicate(stdin)
        assert "Traceback" not in complaint, complaint
        # A branch switch may take a record away between two commands. Nothing else is an excuse.
        assert process.returncode <= 0 or re.search(
            "No record has|has been deleted|Change it there", complaint
        ), complaint
        return output if process.returncode == 0 else None

    def command_line(self, place, chance):
        while self.going:
            if saved := self.command(place, "remember", self.text(chance), "--json"):
                id = json.loads(saved)["id"]
                self.acknowledged[id] = False
                self.acknowledged[id] = self.command(place, "resolve", id) is not None

    def mcp(self, place, chance):
        def ask(method, **parameters):
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}),
                file=server.stdin,
                flush=True,
            )
            return json.loads(server.stdout.readline())["result"]

        def call(tool, **arguments):
            reply = ask("tools/call", name=tool, arguments=arguments)
            assert not reply.get("isError"), reply
            return reply["structuredContent"]

        while self.going:
            with self.process(place, "mcp") as server, suppress(*KILLED):
                ask(
                    "initialize",
                    protocolVersion="2025-06-18",
                    capabilities={},
                    clientInfo={"name": "t", "version": "1"},
                )
                while self.going:
                    self.acknowledged[call("oak_remember", observation=self.text(chance))["id"]] = False
                    call("oak_search", query=chance.choice(WORDS))
                    time.sleep(chance.random())

    def hooks(self, place, chance):
        while self.going:
            event = chance.choice(["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"])
            payload = {"hook_event_name": event, "session_id": place.root.name, "prompt": self.text(chance)}
            payload |= {"tool_name": "Read", "tool_input": {"file_path": "README.md"}, "cwd": str(place.root)}
            self.command(place, "hook", "claude-code", stdin=json.dumps(payload))
            time.sleep(chance.random() / 2)

    def web(self, place, chance):
        while self.going:
            with self.process(place, "ui", "--port", "0", "--no-open", "--json") as server, suppress(*KILLED):
                link = json.loads(server.stdout.readline())["url"]
                origin = link.partition("/?")[0]
                cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
                browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
                browser.addheaders = [("Origin", origin)]
                browser.open(link)
                while self.going:
                    form = urllib.parse.urlencode({"text": self.text(chance)}).encode()
                    try:
                        page = browser.open(f"{origin}/memories/save", form)
                    except urllib.error.HTTPError as error:
                        assert error.code == 404, error.read()  # saved, and then the branch was switched
                        page = error
                    self.acknowledged[page.url.rpartition("/")[2]] = False
                    time.sleep(chance.random())

    def killer(self, chance):
        # On a slow machine the others run on, and they would never get enough done under this fire.
        while self.going and time.monotonic() < self.until:
            time.sleep(chance.random() * 2)
            if victims := list(self.running):
                chance.choice(victims).kill()
                self.kills += 1

    def person(self, place, chance):
        """Stages, commits, rebases and switches, checking each time that the work is as it was left."""

        def git(*arguments):
            for _ in range(200):
                done = subprocess.run(["git", *arguments], cwd=place.root, capture_output=True, text=True)
                if not re.search(r"\.lock|cannot lock ref", done.stderr):
                    break
                time.sleep(0.05)
            return done.returncode == 0

        branches, made = [f"{place.root.name}-{letter}" for letter in "ab"], {}
        while self.going:
            name = f"work-{next(self.serial)}.txt"
            place.write(name, "staged")
            assert git("add", name)
            place.write(name, "unstaged")
            time.sleep(chance.random() / 2)
            assert (place.git("show", f":{name}"), place.read(name)) == ("staged", "unstaged")
            assert git("commit", "--only", "--message", "Work", name)
            made[name] = place.git("branch", "--show-current")
            action, branch = chance.choice(["switch", "rebase", "rest"]), chance.choice(branches)
            # Git may refuse, as when a write is waiting in the tree. The person then tries later.
            if action != "rest" and not git(action, branch) and action == "rebase":
                git("rebase", "--abort")
        return made


def answers(oak):
    catalog = oak.store.catalog()
    # Tantivy's scores count deleted documents until it merges them away, so only what is found must agree.
    every_match = {"scope": "memory", "where": Filter(statuses=()), "mode": "keyword", "limit": 1000}
    return catalog.select(EVERYTHING), [
        {hit.id for hit in oak.search(word, **every_match).results} for word in WORDS
    ]


def test_nothing_acknowledged_is_lost_and_the_persons_work_is_untouched(project):
    project.run("init")
    project.git("worktree", "add", "--quiet", "--detach", project.root.parent / "side")
    places = [project, Project(project.root.parent / "side")]
    for place in places:
        place.git("branch", f"{place.root.name}-b")
        place.git("switch", "--quiet", "-c", f"{place.root.name}-a")
    soak, seeds = Soak(), count(SEED * 100)
    with ThreadPoolExecutor(12) as pool:

        def start(actor, *arguments):
            actors.append(pool.submit(actor, *arguments, random.Random(next(seeds))))
            actors[-1].add_done_callback(lambda done: done.exception() and setattr(soak, "failed", True))
            return actors[-1]

        actors = []
        people = [start(soak.person, place) for place in places]
        for place in places:
            for actor in (soak.command_line, soak.mcp, soak.hooks):
                start(actor, place)
        start(soak.web, project)
        start(soak.killer)
    for actor in actors:
        actor.result()

    for place in places:
        oak = Oak(place.root)
        updated = answers(oak)
        oak.reindex()
        assert answers(oak) == updated
    restored = len(project.oak.restore().results)
    statuses = {}
    for place, person in zip(places, people, strict=True):
        place.oak.commit()
        for letter in "ab":
            place.git("switch", "--quiet", f"{place.root.name}-{letter}")
            place.oak.commit()
            assert place.git("status", "--porcelain") == ""
            for record in place.store.catalog().select(EVERYTHING):
                statuses.setdefault(record.id, set()).add(record.status)
        for name, branch in person.result().items():
            assert place.git("show", f"{branch}:{name}") == "unstaged"
    assert not [id for id, resolved in soak.acknowledged.items() if id not in statuses]
    assert not [
        id for id, resolved in soak.acknowledged.items() if resolved and "resolved" not in statuses[id]
    ]
    project.git("fsck", "--strict")
    print(f"{len(soak.acknowledged)} acknowledged, {soak.kills} kills, {restored} restored")
