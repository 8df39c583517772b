"""How well and how fast `oak import` reads.

python benchmarks/importing.py DATA [--records 10000]

DATA/import/adr holds decision records and `expected.tsv` (path, title, status, superseded_by).
"""

import argparse
import csv
import json
import statistics
import tempfile
from pathlib import Path

from harness import FLOOR, OAK, run

from oakgit.store.store import Store
from oakgit.transfer.importing import import_from

STATUSES = {"accepted": "active", "proposed": "active", "rejected": "resolved", "deprecated": "resolved"}


def repository(folder: Path) -> Path:
    run(folder.parent, "git", "init", "--quiet", folder)
    return folder


def accuracy(decisions: Path, scratch: Path) -> None:
    store = Store(repository(scratch / "accuracy"))
    added = import_from(store, decisions).added
    ids = {Path(one.source).relative_to(decisions).as_posix(): one.id for one in added}
    with (decisions / "expected.tsv").open(encoding="utf-8") as file:
        expected = list(csv.DictReader(file, delimiter="\t"))
    right = 0
    for row in expected:
        record = store.catalog().get(ids[row["path"]]) if row["path"] in ids else None
        wanted = (row["title"], STATUSES.get(row["status"], row["status"]), ids.get(row["superseded_by"]))
        if record and (record.title, record.status, record.superseded_by) == wanted:
            right += 1
        else:
            print("wrong:", row["path"])
    print(f"decision records: {right} of {len(expected)} have the expected title, status and successor")


def make_sources(data: Path, scratch: Path, count: int) -> dict[str, Path]:
    """Each kind of source at full size, from the words of the real decision records, 80 to a record."""
    words = " ".join(path.read_text("utf-8") for path in sorted(data.glob("import/adr/*/*.md"))).split()
    words = [word for word in words if word.isalpha()]
    paths = {name: scratch / name for name in ("adr", "mulch.jsonl", "oak.sql")}
    paths["adr"].mkdir()
    mulch, dump = [], ["-- OAK Team History Backup\n"]
    for number in range(count):
        start = number * 37 % (len(words) - 90)
        title, text = " ".join(words[start : start + 6]), " ".join(words[start + 6 : start + 86])
        day = f"20{10 + number % 15}-{1 + number % 12:02}-15"
        status = f"Superseded by ADR-{number + 1}" if number % 10 == 1 else "Accepted"
        page = f"# {number}. {title}\n\nDate: {day}\n\n## Status\n\n{status}\n\n## Decision\n\n{text}\n"
        (paths["adr"] / f"{number:05}-decision.md").write_text(page, "utf-8")
        entry = {"id": f"mx-{number:06x}", "type": "pattern", "name": title, "description": text}
        mulch.append(json.dumps(entry | {"recorded_at": day, "classification": "tactical"}) + "\n")
        dump.append(
            "INSERT INTO memory_observations (id, observation, memory_type, created_at)"
            f" VALUES ('o-{number}', '{text}', 'gotcha', '{day}');\n"
        )
    paths["mulch.jsonl"].write_text("".join(mulch), "utf-8")
    paths["oak.sql"].write_text("".join(dump), "utf-8")
    return paths


def speed(data: Path, scratch: Path, count: int) -> None:
    for name, path in make_sources(data, scratch, count).items():
        root = repository(scratch / f"from-{name}")
        for turn in ("first", "second"):
            floor = statistics.median(run(root, *FLOOR).seconds for _ in range(5))
            done = run(root, OAK, "import", path)
            figures = f"{done.seconds:.1f} s, {done.seconds / floor:.0f}x floor, {done.megabytes:.0f} MB"
            print(f"{count:,} from {name}, {turn} run: {figures}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--records", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        accuracy(options.data / "import/adr", Path(folder))
        speed(options.data, Path(folder), options.records)
