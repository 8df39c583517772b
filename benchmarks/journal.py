"""Hooks, SQL, sessions and reports on a large journal.

    python benchmarks/journal.py [--events 500000] [--records 10000] [--keep FOLDER]

The sessions and memories are made up, from a seeded vocabulary with Zipf frequencies. Each figure is the
median CPU time of a whole process, git included, beside the baselines from the same rounds.
"""

import argparse
import itertools
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from oakgit.activity import events
from oakgit.git.repo import Repo
from oakgit.index.sql import after_write
from oakgit.index.store import Store

OAK = [sys.executable, "-m", "oakgit"]
TURNS, CALLS = 10, 18
chance = random.Random(0)
WORDS = ["".join(chance.choices("aeioubcdfglmnprst", k=chance.randint(3, 9))) for _ in range(20_000)]
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(count):
    return " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=count))


def session(start):
    clock = itertools.count(start, 7)
    for turn in range(TURNS):
        yield {"kind": "prompt", "at": next(clock), "text": words(25)}
        for _ in range(CALLS):
            tool, path = chance.choice(["Read", "Read", "Edit", "Bash"]), f"src/{words(1)}.py"
            call = {"kind": "tool", "at": next(clock), "tool": tool, "ms": chance.randrange(900)}
            if tool == "Bash":
                yield call | {
                    "input": {"command": words(6)},
                    chance.choice(["output"] * 5 + ["error"]): words(40),
                }
            else:
                yield call | {"input": {"file_path": path}, "files": [path], "effect": tool.lower()}
        yield {"kind": "reply", "at": next(clock), "text": words(60)}
        yield {
            "kind": "usage",
            "at": next(clock),
            "key": str(turn),
            "model": "gpt-5",
            "input": 9000,
            "output": 700,
        }


def fill(root, event_count, record_count):
    subprocess.run(["git", "init", "--quiet", root], check=True)
    repo = Repo.find(root)
    repo.git("config", "user.name", "Ada Example")
    repo.git("config", "user.email", "ada@example.com")
    repo.git("config", "gc.auto", "0")
    for number in range(record_count):
        path = Path(root, f"oak/memories/2026-{number % 12 + 1:02}/{number}.md")
        path.parent.mkdir(parents=True, exist_ok=True)
        header = f"id: m-{number}\ncreated: {path.parent.name}-01\nauthor: Ada Example"
        path.write_text(f"---\n{header}\n---\n# {words(8)}\n\n{words(72)}\n")
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--allow-empty", "--message", "Start")
    for number in range(event_count // (TURNS * (CALLS + 2))):
        events.append(repo, f"s{number}", "codex", root, list(session(time.time() - 3600 * (number + 2))))


def cpu(command, stdin=""):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=stdin.encode(), capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def hook(name, **fields):
    payload = {"hook_event_name": name, "session_id": "live", "cwd": os.getcwd()} | fields
    return cpu([*OAK, "hook", "claude-code"], json.dumps(payload))


def upkeep_of_a_write():
    """What the database adds to one new memory, once the catalog has it."""
    store = Store()
    Path(f"oak/memories/{words(1)}-{time.time_ns()}.md").write_text(f"# {words(8)}\n\n{words(72)}\n")
    with store.steady():
        store.catalog()
        began = time.process_time()
        after_write(store)
        return (time.process_time() - began) * 1000


def measure(rounds):
    cpu([*OAK, "memories"])
    print(f"| SQL database from nothing | {cpu([*OAK, 'team', 'start', '--rebuild']) / 1000:.1f} s |")
    print(f"| Its size | {os.path.getsize('.oak/ci/activities.db') / 1e6:.0f} MB |")
    print(f"| First search of sessions | {cpu([*OAK, 'search', words(3), '-t', 'sessions']) / 1000:.1f} s |")
    cases = {
        "python -c pass": lambda: cpu([sys.executable, "-c", "pass"]),
        "floor": lambda: cpu([sys.executable, "-c", "import typer, numpy"]),
        "Hook: a tool call": lambda: hook("PostToolUse", tool_name="Bash", tool_use_id=str(time.time_ns())),
        "Hook: a turn's end": lambda: hook("Stop", last_assistant_message=words(60)),
        "SQL upkeep in a write": upkeep_of_a_write,
        "oak sql": lambda: cpu([*OAK, "sql", "SELECT count(*) FROM sessions"]),
        "oak sessions": lambda: cpu([*OAK, "sessions"]),
        "oak sessions show": lambda: cpu([*OAK, "sessions", "show", "s7"]),
        "oak search -t sessions": lambda: cpu([*OAK, "search", words(3), "-t", "sessions"]),
    }
    for name in ("usage", "productivity", "codebase", "prompt", "knowledge"):
        cases[f"oak report {name}"] = lambda name=name: cpu([*OAK, "report", name, "--print"])
    samples = [{name: case() for name, case in cases.items()} for _ in range(rounds)]
    medians = {name: statistics.median(sample[name] for sample in samples) for name in cases}
    for name, taken in medians.items():
        base = "python -c pass" if name.startswith("Hook") else "floor"
        print(f"| {name} | {taken:.0f} ms | {taken / medians[base]:.2f}× {base} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--events", type=int, default=500_000)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep", help="build the repository in this folder, or use the one that is there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        root = os.path.realpath(options.keep or scratch)
        if not os.path.isdir(os.path.join(root, ".git")):
            fill(root, options.events, options.records)
        os.chdir(root)
        measure(options.rounds)


if __name__ == "__main__":
    main()
