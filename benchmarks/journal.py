"""Hooks, SQL, sessions and reports with 500,000 journal events, beside 10,000 records.

    python benchmarks/journal.py DATA

The sessions are made up, from a seeded vocabulary with Zipf frequencies. Figures are medians of seven rounds.
"""

import itertools
import json
import random
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import BARE, FLOOR, OAK, Corpus, make_store, run, timed, write

from oakgit.journal import events
from oakgit.reports.reports import REPORTS
from oakgit.sessions.database.opening import after_write
from oakgit.store.store import Store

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


def add_sessions(repo, event_count):
    for number in range(event_count // (TURNS * (CALLS + 2))):
        start = time.time() - 3600 * (number + 2)
        events.append(repo, f"s{number}", "codex", repo.root, list(session(start)))


def measure(root):
    def hook(name, **fields):
        payload = {"hook_event_name": name, "session_id": "live", "cwd": str(root)} | fields
        return run(root, OAK, "hook", "claude-code", stdin=json.dumps(payload))

    def upkeep():
        """What the database adds to one new memory, once the catalog has it."""
        write(root, f"oak/memories/{time.time_ns()}.md", f"# {words(8)}\n\n{words(72)}\n")
        store = Store(root)
        with store.steady():
            store.catalog()
            return timed(after_write, store)

    add_sessions(Store(root).repo, 500_000)
    run(root, OAK, "memories")
    built = run(root, OAK, "team", "start")
    print(f"| The database from nothing | {built.seconds:.1f} s | {built.megabytes:.0f} MB of memory |")
    run(root, OAK, "search", words(3), "-t", "sessions")
    cases = {
        "python -c pass": lambda: run(root, *BARE),
        "floor": lambda: run(root, *FLOOR),
        "SQL upkeep in a write": upkeep,
        "oak sql": lambda: run(root, OAK, "sql", "SELECT count(*) FROM sessions"),
        "oak sessions": lambda: run(root, OAK, "sessions"),
        "oak search -t sessions": lambda: run(root, OAK, "search", words(3), "-t", "sessions"),
        "Hook: a tool call": lambda: hook("PostToolUse", tool_name="Bash", tool_use_id=str(time.time_ns())),
        "Hook: a turn's end": lambda: hook("Stop", last_assistant_message=words(60)),
    }
    cases |= {f"oak report {name}": partial(run, root, OAK, "report", name, "--print") for name in REPORTS}
    samples = []
    for _ in range(7):
        samples.append({name: case().seconds for name, case in cases.items()})
        time.sleep(1)  # for the check of the files that a turn's end leaves running
    medians = {name: statistics.median(sample[name] for sample in samples) for name in cases}
    for name, seconds in medians.items():
        base = "python -c pass" if name.startswith("Hook") else "floor"
        print(f"| {name} | {seconds * 1000:.0f} ms | {seconds / medians[base]:.2f}× {base} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(make_store(Path(scratch).resolve() / "store", Corpus(Path(sys.argv[1])), 10_000))
