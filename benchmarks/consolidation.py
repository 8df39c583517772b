"""Time `oak consolidate` against the floor, and print what supersession does to real memories.

python benchmarks/consolidation.py DATA [--records N]
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

from oakgit import Oak
from oakgit.knowledge.judgement import Relation, judge
from oakgit.knowledge.supersession import JUDGED, age


def run(folder: Path, *command: str) -> tuple[float, float, str]:
    """Wall seconds, CPU seconds and output."""
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, output


def oak(folder: Path, *arguments: str) -> tuple[float, float, str]:
    return run(folder, sys.executable, "-m", "oakgit", *arguments, "--json")


def repository(folder: Path) -> Path:
    folder.mkdir()
    run(folder, "git", "init")
    run(folder, "git", "config", "user.name", "Benchmark")
    run(folder, "git", "config", "user.email", "benchmark@example.com")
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


def timed(folder: Path, notes: list[str]) -> None:
    for number, text in enumerate(notes):
        file = folder / f"oak/memories/{number // 500}/{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        header = f"id: m-{number:06}\ntype: gotcha\ncreated: 2027-01-01T00:00:00Z\nauthor: Benchmark"
        file.write_text(f"---\n{header}\n---\n# {text}\n", encoding="utf-8")
    run(folder, "git", "add", ".")
    run(folder, "git", "commit", "-m", "Notes")
    oak(folder, "memories")
    floors = [run(folder, sys.executable, "-c", "import typer, numpy") for _ in range(5)]
    floor_wall, floor_cpu, _ = sorted(floors)[2]
    for attempt in ("first", "again"):
        wall, cpu, output = oak(folder, "consolidate")
        counts = {key: len(value) for key, value in json.loads(output).items() if isinstance(value, list)}
        print(
            f"{folder.name}, {attempt}: {wall / floor_wall:.0f}x floor ({cpu / floor_cpu:.0f}x in CPU)",
            counts,
        )


def real_memories(folder: Path, source: Path) -> None:
    """Judge every pair, which is more than `remember` would look at."""
    oak(folder, "import", str(source))
    memories = sorted(Oak(folder).catalog().select(JUDGED), key=age)
    print(f"{source.name}: {len(memories)} memories")
    for older, newer in combinations(memories, 2):
        verdict = judge(older, newer)
        if verdict.relation in (Relation.SUPERSEDES, Relation.CONTRADICTS, Relation.CONFIRMS):
            print(
                f"  {verdict.relation} ({verdict.reason})\n    {older.text[:300]!r}\n    {newer.text[:300]!r}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--records", type=int, default=10_000, help="0 skips the timings")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for source in sorted(arguments.data.resolve().glob("import/mulch/*")):
            real_memories(repository(Path(scratch, source.name)), source)
        if arguments.records:
            timed(repository(Path(scratch, "reports")), bug_reports(arguments.data, arguments.records))
            timed(repository(Path(scratch, "templated")), templated(arguments.records))
        print(f"peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MB")
