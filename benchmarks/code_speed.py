"""Time code search, context and drift on a copy of a real repository, as multiples of the floor.

    python benchmarks/code_speed.py REPOSITORY [--records 10000]

The floor is `python -c "import typer, numpy"`. Each command is a whole process, timed in turn with the floor.
The memories are anchored to the repository's own functions, and then one file in twenty is edited.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from oakgit.code.checkout import Checkout
from oakgit.code.fingerprints import fingerprint
from oakgit.code.languages import language_of
from oakgit.code.source import is_compound
from oakgit.git.repo import Repo
from oakgit.records.edit import render
from oakgit.records.model import Record, new_id

FLOOR = (sys.executable, "-c", "import typer, numpy")
MOST_FILES = 1000
ROUNDS = 5


def seconds(folder, command):
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def report(folder, label, *arguments, rounds=ROUNDS):
    command = (sys.executable, "-m", "oakgit", *arguments)
    pairs = [(seconds(folder, command), seconds(folder, FLOOR)) for _ in range(rounds)]
    ours, floor = map(statistics.median, zip(*pairs, strict=True))
    print(f"{label:36}{ours:8.2f} s{ours / floor:8.1f}x floor", flush=True)


def functions(repo):
    """The path, symbol and fingerprint of each function in a sample of the source files."""
    checkout = Checkout(repo)
    paths = [path for path in checkout.paths if language_of(path)]
    for source in filter(None, map(checkout.source, random.sample(paths, min(MOST_FILES, len(paths))))):
        symbols = {each.symbol for each in source.definitions if each.kind == "function"}
        yield from ((source.path, symbol, fingerprint(source, symbol)) for symbol in sorted(symbols)[:20])


def write_memories(repo, places):
    for number, (path, symbol, known) in enumerate(places):
        id, anchor = new_id(source=str(number)), f"{path}#{symbol}"
        record = Record(
            id,
            f"oak/memories/{number % 24:02}/{id}.md",
            f"Note {number} on {symbol}",
            created="2027-01-01T00:00:00Z",
            author="Benchmark",
            files=(anchor,),
            fingerprints={anchor: known},
        )
        file = Path(repo.root, record.path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(render(record))
    repo.git("add", "oak")
    repo.git("commit", "-m", "Add memories")


def measure(repo, records):
    folder, found = repo.root, list(functions(repo))
    path, symbol, _ = next(each for each in found if is_compound(each[1]) and "test" not in each[0].lower())
    print(f"{len(Checkout(repo).paths):,} files, {records:,} memories, {symbol} in {path}")
    report(folder, "first index", "index", rounds=1)
    report(folder, "repeat code search", "search", "retry after a timeout", "-t", "code")

    write_memories(repo, random.choices(found, k=records))
    for edited in sorted({each[0] for each in found})[::20]:
        file = Path(folder, edited)
        file.write_bytes(file.read_bytes().replace(b"return ", b"return -"))
    repo.git("commit", "--all", "-m", "Edit some files")
    report(folder, "code search after those edits", "search", "retry", "-t", "code", rounds=1)
    report(folder, "first search of the memories", "search", symbol, rounds=1)
    report(folder, "first stale", "stale", rounds=1)
    report(folder, "stale", "stale")
    report(folder, "why", "why", path)
    report(folder, "context -f", "context", "retry after a timeout", "-f", path)
    for label, text in (("no code", "the cache"), ("a symbol", f"{symbol}()"), ("a path", path)):
        report(folder, f"remember, naming {label}", "remember", f"Beware of {text} at midnight", rounds=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository")
    parser.add_argument("--records", type=int, default=10_000)
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        identity = ("--config", "user.name=Benchmark", "--config", "user.email=benchmark@example.com")
        clone = (
            "git",
            "clone",
            "--quiet",
            "--shared",
            *identity,
            os.path.abspath(options.repository),
            folder,
        )
        subprocess.run(clone, check=True)
        measure(Repo.find(folder), options.records)


if __name__ == "__main__":
    main()
