"""What speed.py times. Each group yields a name and a run; baselines take their turn in each round."""

import http.cookiejar
import json
import re
import shutil
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from urllib.parse import quote, urljoin

import journal
from harness import (
    BARE,
    FLOOR,
    OAK,
    Corpus,
    Run,
    Server,
    add_notes,
    commit,
    megabytes,
    note_id,
    run,
    source,
    timed,
    write,
)

REPORTS = (
    "usage-report",
    "productivity-report",
    "codebase-activity-report",
    "prompt-analysis",
    "knowledge-health",
)
PAGES = (
    *("/sessions", "/plans", "/memories", "/memories?q=QUERY", "/memories/ID"),
    *("/memories?page=3", "/memories?q=QUERY&page=3", "/entities?q=area3"),
    *("/inbox", "/backlog", "/stale", "/entities", "/reports"),
)
QMD_SIZES = (100, 1_000)
AWKWARD_SIZE = 10_000

Samples = Iterator[tuple[str, Run]]
_serial = count(1)


@dataclass
class Stage:
    root: Path
    corpus: Corpus
    size: int
    rounds: int
    qmd: str | None

    def oak(self, *arguments: object, **options) -> Run:
        return run(self.root, OAK, *arguments, **options)

    def search(self, root: Path | None = None) -> Run:
        return run(root or self.root, OAK, "search", "--json", self.corpus.query())

    def new_text(self) -> str:
        return "\n\n".join(self.corpus.note(self.size + 1000 + next(_serial)))

    def any_id(self) -> str:
        return note_id(self.corpus.chance.randrange(self.size))

    @property
    def with_qmd(self) -> bool:
        return bool(self.qmd) and self.size in QMD_SIZES

    @property
    def qmd_home(self) -> dict[str, str]:
        return dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME"), str(self.root.parent / "qmd"))


def index(stage: Stage) -> Samples:
    """From nothing to the first answer, which is also what a fresh clone pays."""
    for _ in range(7 if stage.with_qmd else 3 if stage.size <= 10_000 else 1):
        shutil.rmtree(stage.root / ".oak", ignore_errors=True)
        yield "full index", stage.search()
        if stage.with_qmd:
            shutil.rmtree(stage.root.parent / "qmd", ignore_errors=True)
            add = (stage.qmd, "collection", "add", stage.root / "oak/memories", "--name", "notes")
            yield "qmd full index", run(stage.root, *add, env=stage.qmd_home)
    yield "oak team start, first time", stage.oak("team", "start")


def cli(stage: Stage) -> Samples:
    for _ in range(stage.rounds * 2):
        yield "floor", run(stage.root, *FLOOR)
        query = stage.corpus.query()
        yield "oak search", stage.oak("search", query)
        if stage.with_qmd:
            yield (
                "qmd search",
                run(stage.root, stage.qmd, "search", "--json", "-n", 10, query, env=stage.qmd_home),
            )
        yield "oak search with a filter", stage.oak("search", stage.corpus.query(), "--since", "2000-01-01")
        yield "oak memories", stage.oak("memories")
        yield "oak show", stage.oak("show", stage.any_id())
        yield "oak status", stage.oak("status")


def writes(stage: Stage) -> Samples:
    for _ in range(stage.rounds):
        yield "floor", run(stage.root, *FLOOR)
        yield "oak remember", (saved := stage.oak("remember", "--json", stage.new_text()))
        yield "oak search after a write", stage.search()
        yield "oak resolve", stage.oak("resolve", json.loads(saved.output)["id"], "--reason", "Fixed")


def features(stage: Stage) -> Samples:
    for number in range(50):
        write(stage.root, *source(number, 1))
    commit(stage.root, "Change 50 files")
    commands = {
        "review": ["HEAD~1"],
        "stale": [],
        "context": [stage.corpus.query(), "--file", source(1)[0]],
        "why": [source(1)[0]],
        "search -t code": ["handle an order"],
        "log": [stage.any_id()],
        "check": [],
        "learnings": [],
        "inbox": [],
        "entities": [],
        "sql": ["SELECT status, count(*) FROM memory_observations GROUP BY 1"],
        "export": [],
        **{f"report {name}": ["--print"] for name in REPORTS},
    }
    for when in (", first time", "", "", ""):  # most of them keep something for the next time
        for name, arguments in commands.items():
            yield "floor", run(stage.root, *FLOOR)
            yield f"oak {name}{when}", stage.oak(*name.split(), *arguments)
    for when in (", first time", ", after it wrote", "", "", ""):
        yield f"oak consolidate{when}", stage.oak("consolidate")


def hooks(stage: Stage) -> Samples:
    def hook(event: str, **fields: object) -> Run:
        payload = {"hook_event_name": event, "session_id": f"bench-{session}", "cwd": str(stage.root)}
        return stage.oak("hook", "claude-code", stdin=json.dumps(payload | fields))

    def tool(name: str, **arguments: str) -> Run:
        fields = {"tool_use_id": str(next(_serial)), "tool_response": {"stdout": "collected 40 items\n" * 40}}
        return hook("PostToolUse", tool_name=name, tool_input=arguments, **fields)

    server = Server(stage.root, OAK, "mcp")
    server.call("oak_search", query=stage.corpus.query())
    for number in range(stage.rounds):
        session = next(_serial)
        yield "python -c pass", run(stage.root, *BARE)
        yield "hook at a session's start", hook("SessionStart", source="startup")
        yield "oak search between hooks", stage.search()
        yield "hook that injects", hook("UserPromptSubmit", prompt=stage.corpus.note(number)[0])
        yield "MCP oak_search after a prompt", server.call("oak_search", query=stage.corpus.query())
        yield "hook that records", tool("Bash", command="pytest -q tests")
        yield "MCP oak_search after a tool call", server.call("oak_search", query=stage.corpus.query())
        yield "hook on a file with a gotcha", tool("Read", file_path=source(number)[0])
        yield "hook on a read with nothing new", tool("Read", file_path=source(number)[0])
        edit = {"file_path": source(number)[0], "old_string": "order", "new_string": "order"}
        yield "hook on a file's first edit", tool("Edit", **edit)
        yield "hook on an edit with nothing new", tool("Edit", **edit)
        task = " ".join(stage.new_text() for _ in range(5))[:2000]
        yield "hook on a prompt of 2,000 characters", hook("UserPromptSubmit", prompt=task)
        yield "hook at a turn's end", hook("Stop", last_assistant_message="The tests pass.")
        time.sleep(0.5)  # for what the end of a turn left running
    server.close()


def mcp(stage: Stage) -> Samples:
    for _ in range(3):
        yield "import the MCP SDK", run(stage.root, sys.executable, "-c", "from mcp.server import MCPServer")
        server = Server(stage.root, OAK, "mcp")
        yield "MCP start", server.start
        server.close()
    server = Server(stage.root, OAK, "mcp")
    peer = Server(stage.root, stage.qmd, "mcp", env=stage.qmd_home) if stage.with_qmd else None
    for number in range(5 + stage.rounds * 6):
        # qmd demands every word, so it finds nothing for most questions, and little work is quick.
        title = stage.corpus.note(stage.corpus.chance.randrange(stage.size))[0]
        keywords = " ".join(re.findall(r"[A-Za-z]{4,}", title)[:3]) or "crash"
        for kind, query in (("", stage.corpus.query()), (", three keywords", keywords)):
            runs = {f"MCP oak_search{kind}": server.call("oak_search", query=query)}
            if peer:
                searches = [{"type": "lex", "query": query.replace('"', " ")}]  # it refuses a lone quote
                runs[f"qmd MCP query{kind}"] = peer.call("query", searches=searches, rerank=False)
            yield from runs.items() if number >= 5 else ()
    for _ in range(stage.rounds):
        yield "MCP oak_context", server.call("oak_context", task=stage.corpus.query())
        yield "MCP context", server.call("context", topic=stage.corpus.query())
        yield "MCP oak_memories", server.call("oak_memories")
    for _ in range(stage.rounds):
        yield (
            "MCP oak_remember",
            Run(server.call("oak_remember", observation=stage.new_text()).seconds, server.megabytes()),
        )
    for each in filter(None, (server, peer)):
        each.close()


def memory(stage: Stage) -> Samples:
    """Whether a server grows: its size after 1,000, 5,000 and 10,000 mixed calls."""
    if stage.size != 1_000:
        return
    server = Server(stage.root, OAK, "mcp")
    for number in range(1, 10_001):
        query = f"{stage.corpus.query()} {number}"
        calls = [("oak_search", {"query": query}), ("context", {"topic": query}), ("oak_memories", {})]
        tool, arguments = (
            calls[number % 3] if number % 100 else ("oak_remember", {"observation": stage.new_text()})
        )
        server.call(tool, **arguments)
        if number in (1_000, 5_000, 10_000):
            yield (
                f"MCP after {number:,} calls",
                Run(server.call("oak_search", query=query).seconds, server.megabytes()),
            )
    server.close()


def api(stage: Stage) -> Samples:
    from oakgit import Oak

    oak, server = Oak(stage.root), Server(stage.root, OAK, "mcp")
    for _ in range(stage.rounds * 6):
        query = stage.corpus.query()
        yield "API search", timed(oak.search, query)
        yield "MCP oak_search between API calls", server.call("oak_search", query=query)
    server.close()
    for _ in range(stage.rounds):
        yield "API show", timed(oak.show, stage.any_id())
    for _ in range(stage.rounds):
        yield "API remember", timed(oak.remember, stage.new_text())


@contextmanager
def browsing(stage: Stage, root: Path) -> Iterator[tuple[Run, Callable[[str], Run]]]:
    """How long `oak ui` took to give its link, and a function that visits a page."""
    command, began = [OAK, "ui", "--port", "0", "--no-open", "--json"], time.perf_counter()
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:

        def visit(page: str) -> Run:
            path = page.replace("ID", stage.any_id()).replace("QUERY", quote(stage.corpus.query()))
            seconds = timed(lambda: browser.open(urljoin(link, path)).read()).seconds
            return Run(seconds, megabytes(server))

        try:
            link = json.loads(server.stdout.readline())["url"]
            start = Run(time.perf_counter() - began)
            cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
            browser.open(link).read()
            yield start, visit
        finally:
            server.terminate()


def web(stage: Stage) -> Samples:
    with browsing(stage, stage.root) as (start, visit):
        yield "oak ui start", start
        yield "the first page, while it warms up", visit("/memories")
        time.sleep(2 + stage.size / 2_000)
        for number in range(stage.rounds):
            for page in PAGES:
                yield f"page {page}" + ("" if number else ", first visit"), visit(page)
        for page in PAGES:
            stage.oak("remember", stage.new_text())
            yield f"page {page}, after a write", visit(page)


def awkward(stage: Stage) -> Samples:
    """The first command after something big has happened. Each state stays for those after it."""
    if stage.size != AWKWARD_SIZE:
        return
    root, clone, worktree = stage.root, stage.root.parent / "clone", stage.root.parent / "worktree"
    run(root, "git", "clone", "--quiet", root, clone)
    yield "search in a fresh clone", stage.search(clone)
    run(root, "git", "worktree", "add", "--quiet", "-b", "side", worktree)
    yield "search in a new worktree", stage.search(worktree)
    add_notes(root, stage.corpus, range(stage.size, stage.size + 500))
    commit(root, "500 more")
    run(clone, "git", "pull", "--quiet", "--ff-only")
    yield "search after pulling 500 records", stage.search(clone)
    run(clone, "git", "switch", "--quiet", "-c", "before", "HEAD~1")
    yield "search after a branch switch", stage.search(clone)
    stage.search()
    yield "search --at, first time", stage.oak("search", "crash", "--at", "HEAD~1")

    def everyday(state: str) -> Samples:
        yield f"first search with {state}", stage.search()
        for _ in range(3):
            yield f"search with {state}", stage.search()
            yield f"status with {state}", stage.oak("status")
            yield f"remember with {state}", stage.oak("remember", f"{stage.new_text()} See handle_part7.")

    from oakgit.git.repo import Repo

    journal.add_sessions(Repo.find(root), 500_000)
    yield "oak team start with a year of journal", stage.oak("team", "start")
    yield from everyday("a year of journal")
    history = "".join(
        f"commit refs/heads/main\ncommitter B <b@example.com> {int(time.time())} +0000\ndata 4\nWork\n"
        + ("from refs/heads/main^0\n" if number == 0 else "")
        + f"M 644 inline counter.txt\ndata <<END\n{number}\nEND\n"
        for number in range(50_000)
    )
    run(root, "git", "fast-import", "--quiet", stdin=history)
    run(root, "git", "reset", "--quiet", "--hard")
    yield from everyday("50,000 commits")
    yield "log with 50,000 commits", stage.oak("log", stage.any_id())
    with browsing(stage, root) as (_, visit):
        yield "page /memories/ID with 50,000 commits", visit("/memories/ID")
    for number in range(1_000, 51_000):
        write(root, f"more/{number // 100}/part{number}.py", source(number)[1])
    commit(root, "50,000 files")
    yield from everyday("50,000 source files")


# The comparisons with qmd come before the hooks, whose sessions oak would search too.
GROUPS = {
    group.__name__: group for group in (index, cli, mcp, hooks, web, writes, api, features, memory, awkward)
}
