"""Time `oak consolidate` against the floor, and print the patterns that it finds in real memories.

python benchmarks/consolidation.py DATA [--records N]
"""

import argparse
import json
import random
import statistics
import tempfile
from pathlib import Path

from harness import FLOOR, OAK, commit, run, write

from oakgit import Oak


def repository(folder: Path) -> Path:
    folder.mkdir()
    run(folder, "git", "init")
    return folder


def bug_reports(data: Path, count: int) -> list[str]:
    """Real reports cut to 80 words, of which one in fifty is written down twice."""
    lines = [
        line for file in sorted(data.glob("retrieval/*/corpus.jsonl")) for line in file.open(encoding="utf-8")
    ]
    reports = [f"{row['title']}\n\n{' '.join(row['text'].split()[:80])}" for row in map(json.loads, lines)]
    notes = reports[: count - count // 50]
    return notes + random.Random(0).choices(notes, k=count - len(notes))


def templated(count: int) -> list[str]:
    """The hard case: each note resembles thousands of others, so all of them are read."""
    chance = random.Random(0)
    parts = ["queue", "cache", "worker", "gateway", "index", "exporter", "scheduler", "mailer"]
    return [
        f"The {chance.choice(parts)} of svc{number} retries {chance.randint(2, 9)} times\n\nIt waits "
        f"{chance.randint(1, 90)} seconds for the {chance.choice(parts)}, "
        f"then the {chance.choice(parts)} logs it."
        for number in range(count)
    ]


def report(folder: Path, notes: list[str]) -> None:
    for number, text in enumerate(notes):
        header = f"id: m-{number:06}\ntype: gotcha\ncreated: 2027-01-01T00:00:00Z\nauthor: Benchmark"
        write(folder, f"oak/memories/{number // 500}/{number}.md", f"---\n{header}\n---\n# {text}\n")
    commit(folder, "Notes")
    run(folder, OAK, "memories")
    floor = statistics.median(run(folder, *FLOOR).seconds for _ in range(5))
    for attempt in ("first", "second", "again"):
        done = run(folder, OAK, "consolidate", "--json")
        counts = {
            key: len(value) for key, value in json.loads(done.output).items() if isinstance(value, list)
        }
        print(f"{folder.name}, {attempt}: {done.seconds / floor:.0f}x floor, {done.megabytes:.0f} MB", counts)


def real_memories(folder: Path, source: Path) -> None:
    run(folder, OAK, "import", source)
    oak = Oak(folder)
    done = oak.consolidate()
    print(f"{source.name}: {done.examined} memories, {oak.inbox(kind='pair').total} likely pairs")
    for pattern in oak.patterns().results:
        print(f"  pattern of confidence {pattern.confidence}")
        print(*(f"    {oak.show(id).title}" for id in pattern.evidence), sep="\n")
    print(*(f"  {item.priority} {item.title}" for item in done.drafted), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--records", type=int, default=10_000, help="0 skips the timings")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for source in sorted(arguments.data.resolve().glob("import/mulch/*")):
            real_memories(repository(Path(scratch, source.name)), source)
        if arguments.records:
            report(repository(Path(scratch, "reports")), bug_reports(arguments.data, arguments.records))
            report(repository(Path(scratch, "templated")), templated(arguments.records))
