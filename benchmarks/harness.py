"""What the speed benchmarks share: timing a process, talking to a server, and stores of real notes."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

OAK = str(Path(sys.executable).with_name("oak"))
FLOOR = (sys.executable, "-c", "import typer, numpy")
BARE = (sys.executable, "-c", "pass")
SOURCE_FILES = 400

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["OAK_PERSONAL_DIR"] = os.devnull  # so that your own memories stay out of the results
for role in ("AUTHOR", "COMMITTER"):
    os.environ |= {f"GIT_{role}_NAME": "Benchmark", f"GIT_{role}_EMAIL": "benchmark@example.com"}

# A process's peak memory starts at its parent's, so commands are started by this small one.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
os.write(int(sys.argv[1]), f"{time.perf_counter() - start} {usage.ru_maxrss / 1024}".encode())
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float = 0
    output: str = ""


def run(folder: Path, *command: object, stdin: str = "", env: dict[str, str] | None = None) -> Run:
    """One whole process, which has to succeed."""
    with tempfile.TemporaryFile() as figures:
        launcher = [sys.executable, "-S", "-c", _LAUNCHER, str(figures.fileno()), *map(str, command)]
        options = {"input": stdin, "capture_output": True, "text": True, "pass_fds": [figures.fileno()]}
        done = subprocess.run(launcher, cwd=folder, env=os.environ | (env or {}), **options)
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr or done.stdout[:2000]}")
        figures.seek(0)
        seconds, megabytes = map(float, figures.read().split())
    return Run(seconds, megabytes, done.stdout)


def timed(work, *arguments, **options) -> Run:
    """One call in this process."""
    start = time.perf_counter()
    work(*arguments, **options)
    return Run(time.perf_counter() - start)


def megabytes(process: subprocess.Popen) -> float:
    """How much memory a running server holds."""
    return int(run(Path(), "ps", "-o", "rss=", "-p", process.pid).output) / 1024


def commit(folder: Path, message: str) -> None:
    run(folder, "git", "add", "--all")
    run(folder, "git", "commit", "--quiet", "--message", message)


class Server:
    """An MCP server, over bare JSON-RPC so that no client library's time is counted."""

    def __init__(self, folder: Path, *command: object, env: dict[str, str] | None = None) -> None:
        start = time.perf_counter()
        pipes = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.DEVNULL,
            "text": True,
        }
        self.process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=os.environ | (env or {}), **pipes
        )
        client = {"name": "benchmark", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send({"method": "notifications/initialized"})
        self.ask("tools/list")
        self.start = Run(time.perf_counter() - start)

    def _send(self, message: dict) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method: str, **parameters: object) -> dict:
        self._send({"id": 1, "method": method, "params": parameters})
        while "id" not in (reply := json.loads(self.process.stdout.readline())):
            pass
        if "error" in reply or reply["result"].get("isError"):
            raise RuntimeError(reply)
        return reply["result"]

    def call(self, tool: str, **arguments: object) -> Run:
        return timed(self.ask, "tools/call", name=tool, arguments=arguments)

    def megabytes(self) -> float:
        return megabytes(self.process)

    def close(self) -> None:
        self.process.stdin.close()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()


class Corpus:
    """Real bug reports, cut into notes of 80 words, and the titles of their duplicates as queries."""

    def __init__(self, data: Path, seed: int = 0) -> None:
        folder = next(data.glob("**/bugs-titanium"))
        self.reports, queries = (
            [json.loads(line) for line in (folder / f"{name}.jsonl").read_text("utf-8").split("\n") if line]
            for name in ("corpus", "queries")
        )
        self.chance = random.Random(seed)
        self.chance.shuffle(self.reports)
        self._queries = [query["text"] for query in queries]

    def query(self) -> str:
        return self.chance.choice(self._queries).lstrip("-")

    def note(self, number: int) -> tuple[str, str]:
        """A title and a text. Past the last report they come round again, with another one's text."""
        count = len(self.reports)
        title = " ".join(self.reports[number % count]["title"].split())
        words: list[str] = []
        place = number + number // count * 997
        while len(words) < 80:
            words += filter(str.isprintable, self.reports[place % count]["text"].split())
            place += 1
        return title or "Untitled", " ".join(words[:80])


def source(number: int, value: int = 0) -> tuple[str, str]:
    return (
        f"src/area{number % 20}/part{number}.py",
        f"def handle_part{number}(order):\n    return order + {value}\n",
    )


def write(folder: Path, path: str, text: str) -> None:
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_text(text, "utf-8")


def add_notes(folder: Path, corpus: Corpus, numbers: range) -> None:
    """Records as oak writes them, 500 a month. One in ten is a gotcha anchored to a function."""
    from oakgit import Oak, redaction
    from oakgit.code.names import candidates
    from oakgit.memories.anchoring import anchor
    from oakgit.records import edit
    from oakgit.records.model import Record, new_path

    oak, anchors = Oak(folder), {}
    for number in numbers:
        title, body = corpus.note(number)
        title, body = redaction.mask(title)[0], redaction.mask(body, title)[0]
        created = f"{2026 - number // 6000}-{12 - number // 500 % 12:02}-{1 + number % 28:02}T12:00:00Z"
        facts = {"tags": (f"area{number % 20}",), "created": created, "author": f"Author {number % 7}"}
        if candidates(f"{title}\n{body}"):  # of which this repository's code has none
            facts["names"] = {".": []}
        if number % 10 == 0:
            part = number // 10 % SOURCE_FILES
            if part not in anchors:
                anchors[part] = anchor(oak.store, [f"{source(part)[0]}#handle_part{part}"], "")
            facts |= {"type": "gotcha", "files": anchors[part][0], "fingerprints": anchors[part][1]}
        path = new_path("memory", title, note_id(number), created)
        write(folder, path, edit.render(Record(note_id(number), path, title, body, **facts)))


def note_id(number: int) -> str:
    return f"m-{number:010}"


def make_store(folder: Path, corpus: Corpus, size: int) -> Path:
    """A repository of `size` committed notes and some code, with nothing derived yet."""
    folder.mkdir(parents=True)
    run(folder, "git", "init", "--quiet", "--initial-branch=main")
    run(folder, "git", "config", "gc.auto", "0")  # or it would run in the background, during the timings
    for number in range(SOURCE_FILES):
        write(folder, *source(number))
    add_notes(folder, corpus, range(size))
    run(folder, "git", "-c", "core.bigFileThreshold=1", "add", "oak")  # one pack, as in a clone
    commit(folder, "Notes")
    run(folder, "rm", "-rf", ".oak")
    return folder
