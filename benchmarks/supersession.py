"""What `remember` hides, asks and groups, in a store that holds the real memories of a Mulch project.

python benchmarks/supersession.py DATA [--errors] [--tuning]

Quote the figures of the held-out files. The rules were fitted to the tuning files.
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from oakgit import Oak

PAIRS = Path(__file__).with_name("pairs")


Rows = list[list[str]]


@contextmanager
def new_store(memories: Path | None) -> Iterator[Oak]:
    with tempfile.TemporaryDirectory() as folder:
        for command in ("init -q", "config user.name Benchmark", "config user.email benchmark@example.com"):
            subprocess.run(["git", *command.split()], cwd=folder, check=True)
        oak = Oak(folder)
        if memories:
            oak.import_from(str(memories))
        print(f"In a store of {oak.memories().total} memories:")
        yield oak


def paragraphs(file: Path) -> Iterator[Rows]:
    for text in file.read_text(encoding="utf-8").split("\n\n"):
        yield [line.split(" | ") for line in text.splitlines() if not line.startswith("#")]


def measure_pairs(oak: Oak, pairs: Rows, errors: bool) -> None:
    """The older memories are on separate subjects, so each is unrelated to all that came before it."""
    counts = Counter[str]()
    olds = [oak.remember(row[1]) for row in pairs]
    counts[f"of {len(olds)} unrelated memories asked about"] = sum(bool(old.similar) for old in olds)
    for old in olds:
        if errors and old.similar:
            print("    asked about:", old.title, "|", old.similar[0].title)
    for (label, *texts), old in zip(pairs, olds, strict=True):
        if label == "unrelated":
            continue
        newer = texts[1]
        new, is_update = oak.remember(newer), label == "update"
        found = old.id in (*new.superseded, *(other.id for other in new.similar))
        faults = {
            "true memories hidden": set(new.superseded) - ({old.id} if is_update else set()),
            "updates neither superseded nor shown": is_update and not found,
        }
        counts.update({name: bool(fault) for name, fault in faults.items()})
        counts["updates superseded"] += is_update and old.id in new.superseded
        counts["updates linked as a likely pair"] += is_update and old.id in (
            *new.contradicts,
            *oak.show(new.id).resembles,
        )
        counts[f"pairs labelled {label}"] += 1
        if errors and any(faults.values()):
            print("   ", [name for name, fault in faults.items() if fault], old.title, "|", newer)
    print(*(f"  {count} {name}" for name, count in counts.items()), sep="\n")


def measure_troubles(oak: Oak, rows: Rows) -> None:
    labels = {}
    for turn in range(3):
        for number, (label, *texts) in enumerate(rows):
            saved = oak.remember(texts[turn], type="gotcha", session=f"s-{turn}-{number}")
            labels[saved.id] = number if label == "same" else saved.id
    drafted = {evidence.id for item in oak.consolidate().drafted for evidence in item.evidence}
    groups = [each.evidence for each in oak.patterns().results if labels.keys() & set(each.evidence)]
    pure = [group for group in groups if len({labels.get(id) for id in group}) == 1]
    whole, listed = sum(len(group) == 3 for group in pure), sum(group[0] in drafted for group in pure)
    troubles = sum(label == "same" for label, *_ in rows)
    print(f"  {len(pure)} of {troubles} troubles are patterns, {whole} with all three reports")
    print(f"  {listed} are in the backlog; {len(groups) - len(pure)} patterns mix troubles")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--errors", action="store_true", help="print each pair that goes wrong")
    parser.add_argument("--tuning", action="store_true", help="measure the tuning files too")
    arguments = parser.parse_args()
    real = arguments.data.resolve() / "import/mulch/overstory"
    for kind in ("held-out", "tuning") if arguments.tuning else ("held-out",):
        print(f"{kind} pairs")
        for rows in paragraphs(PAIRS / f"{kind}-pairs.txt"):
            with new_store(real) as oak:
                measure_pairs(oak, rows, arguments.errors)
        print(f"{kind} troubles")
        for rows, memories in product(paragraphs(PAIRS / f"{kind}-troubles.txt"), (None, real)):
            with new_store(memories) as oak:
                measure_troubles(oak, rows)
