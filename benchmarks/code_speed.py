"""Time the code index, code search and context on a copy of a real repository.

    python benchmarks/code_speed.py REPOSITORY FILE

FILE is the source file that `oak context` is asked about. Each command is a whole process.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from harness import FLOOR, OAK, run

TASK = "retry after a timeout"


def report(folder, label, rounds, *arguments):
    pairs = [(run(folder, OAK, *arguments), run(folder, *FLOOR)) for _ in range(rounds)]
    ours, floor = (statistics.median(each.seconds for each in side) for side in zip(*pairs, strict=True))
    megabytes = max(each.megabytes for each, _ in pairs)
    print(f"{label:24}{ours:8.2f} s{ours / floor:8.1f}x floor{megabytes:6.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(folder, "git", "clone", "--quiet", "--shared", options.repository.resolve(), ".")
        report(folder, "first index", 1, "index")
        report(folder, "repeat search", 5, "search", TASK, "-t", "code")
        with (folder / options.file).open("a") as file:
            file.write("\n")
        report(folder, "search after an edit", 1, "search", TASK, "-t", "code")
        report(folder, "context -f", 5, "context", TASK, "-f", options.file)


if __name__ == "__main__":
    main()
