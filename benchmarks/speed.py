"""Time each feature through each interface, beside the floor and qmd, at several sizes.

    python benchmarks/speed.py DATA [--sizes 100,1000] [--rounds N] [--only cli,mcp] [--qmd PATH | --no-qmd]

It installs this checkout into a new environment and runs there, unless --here is given. qmd needs Node 22.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import cases
from harness import OAK, Corpus, Run, make_store, run

# What, at which size, against what (at which size), and the most that the ratio may be.
TARGETS = [
    *((name, 1_000, "qmd search", 1_000, 0.4) for name in ("oak search", "oak search with a filter")),
    ("oak search", 10_000, "floor", 10_000, 2),
    ("oak search", 100_000, "floor", 100_000, 5),
    *((f"oak {name}", 10_000, "floor", 10_000, 1.5) for name in ("memories", "show", "status")),
    *((f"oak {name}", 10_000, "floor", 10_000, 3.5) for name in ("remember", "resolve")),
    ("MCP oak_search", 1_000, "qmd MCP query", 1_000, 2),
    ("MCP oak_search, three keywords", 1_000, "qmd MCP query, three keywords", 1_000, 2),
    *(("API search", size, "MCP oak_search between API calls", size, 2) for size in (1_000, 10_000)),
    ("MCP start", 1_000, "import the MCP SDK", 1_000, 1.2),
    *(
        (f"hook {name}", 10_000, "python -c pass", 10_000, 3)
        for name in ("that records", "on a read with nothing new", "on an edit with nothing new")
    ),
    ("hook on a prompt of 2,000 characters", 10_000, "floor", 10_000, 1.5),
    *(("oak ui start", size, "floor", size, 6) for size in (10_000, 100_000)),
    ("oak consolidate", 10_000, "floor", 10_000, 3),
    *(("hook that injects", 10_000, name, 10_000, 1) for name in ("oak search", "oak search between hooks")),
    ("full index", 1_000, "qmd full index", 1_000, 0.5),
    ("full index", 100_000, "full index", 10_000, 12),
    *((f"oak {name}", 10_000, "floor", 10_000, 10) for name in ("review", "stale")),
    *((f"oak report {name}", 10_000, "floor", 10_000, 10) for name in cases.REPORTS),
    *(
        (f"page {page}{when}", 10_000, "floor", 10_000, 0.5)
        for when in ("", ", first visit", ", after a write")
        for page in cases.PAGES
    ),
]


def install(work: Path) -> None:
    """Go on in an environment that has this checkout installed as a user would have it."""
    run(work, sys.executable, "-m", "venv", "--without-pip", "venv")
    python = work / "venv/bin/python"
    run(work, sys.executable, "-m", "pip", "--python", python, "install", Path(__file__).resolve().parents[1])
    size = sum(file.lstat().st_size for file in (work / "venv").rglob("*") if file.is_file()) >> 20
    print(
        f"Install: {size} MB of files, {run(work, 'du', '-sm', 'venv').output.split()[0]} MB on disk\n",
        flush=True,
    )
    subprocess.run([python, *sys.argv, "--here"], check=True)


def install_qmd(work: Path) -> str:
    if int(run(work, "node", "--version").output[1:].split(".")[0]) < 22:
        sys.exit("qmd needs Node 22 or newer on PATH. Or pass --qmd PATH, or --no-qmd.")
    run(work, "npm", "install", "--ignore-scripts", "--prefix", work / "qmd", "@tobilu/qmd@2.8.3")
    return str(work / "qmd/node_modules/.bin/qmd")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


def report(results: dict[str, dict[int, Run]], sizes: list[int]) -> None:
    row("Median ms (× floor)", *(f"{size:,}" for size in sizes), "Growth", "Peak MB")
    row(*["---"] * (len(sizes) + 3))
    for name, by_size in results.items():
        cells = {
            size: f"{each.seconds * 1000:,.1f} ({each.seconds / results['floor'][size].seconds:.2f})"
            for size, each in by_size.items()
        }
        growth = (f"{later.seconds / earlier.seconds:.1f}" for earlier, later in pairwise(by_size.values()))
        memory = (f"{each.megabytes:.0f}" for each in by_size.values() if each.megabytes)
        row(name, *(cells.get(size, "") for size in sizes), ", ".join(growth), ", ".join(memory))
    print()
    row("Target", "Ratio", "At most", "")
    row(*["---"] * 4)
    for name, size, other, other_size, most in TARGETS:
        if size in results.get(name, ()) and other_size in results.get(other, ()):
            ratio = results[name][size].seconds / results[other][other_size].seconds
            against = other if other_size == size else f"{other} at {other_size:,}"
            row(f"{name} at {size:,} ÷ {against}", f"{ratio:.2f}", most, "met" if ratio <= most else "MISSED")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sizes", default="100,1000,10000,100000")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", default=",".join(cases.GROUPS))
    parser.add_argument(
        "--seed", type=int, default=int.from_bytes(os.urandom(2)), help="Chooses notes and queries."
    )
    parser.add_argument("--qmd")
    parser.add_argument("--no-qmd", action="store_true")
    parser.add_argument("--here", action="store_true", help="Time the oak of this environment.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary).resolve()
        if not options.here:
            install(work)
            return
        qmd = None if options.no_qmd else options.qmd or install_qmd(work)
        corpus, sizes = Corpus(options.data, options.seed), list(map(int, options.sizes.split(",")))
        print(f"Seed {options.seed}, {os.cpu_count()} cores, Python {sys.version.split()[0]}\n", flush=True)
        warm = make_store(work / "warm", corpus, 10)
        assert json.loads(run(warm, OAK, "search", "crash", "--json").output)["strategy"] == "hybrid"
        results: dict[str, dict[int, Run]] = {}
        for size in sizes:
            stage = cases.Stage(
                make_store(work / f"{size}/store", corpus, size), corpus, size, options.rounds, qmd
            )
            samples: dict[str, list[Run]] = {}
            for group in dict.fromkeys(["index", "cli", *options.only.split(",")]):
                print(f"{size:,} records: {group}", file=sys.stderr, flush=True)
                for name, each in cases.GROUPS[group](stage):
                    samples.setdefault(name, []).append(each)
            for name, runs in samples.items():
                median = statistics.median(each.seconds for each in runs)
                results.setdefault(name, {})[size] = Run(median, max(each.megabytes for each in runs))
            shutil.rmtree(work / str(size), ignore_errors=True)
        report(results, sizes)


if __name__ == "__main__":
    main()
