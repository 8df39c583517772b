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
from oakgit.records.model import Record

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
        yield oak


def paragraphs(file: Path) -> Iterator[Rows]:
    for text in file.read_text(encoding="utf-8").split("\n\n"):
        yield [line.split(" | ") for line in text.splitlines() if not line.startswith("#")]


def memories_of(project: Path) -> dict[str, Record]:
    with new_store(project) as oak:
        return {memory.id: memory for memory in oak.memories(limit=1000).results}


def measure_unrelated(oak: Oak, memories: list[Record], errors: bool) -> None:
    """Another project's memories are related to each other, so each is deleted before the next."""
    asked = 0
    for memory in memories:
        saved = oak.remember(memory.body, title=memory.title, type=memory.type)
        oak.delete(saved.id)
        asked += bool(saved.similar)
        if errors and saved.similar:
            print("    asked about:", saved.title, "|", saved.similar[0].title)
    if memories:
        print(f"  {asked} of {len(memories)} memories of another project asked about")


def measure_pairs(oak: Oak, pairs: Rows, real: dict[str, Record], errors: bool) -> None:
    """The made-up older memories are on separate subjects, so each is unrelated to all before it."""
    measure_unrelated(
        oak, [real[row[1]] for row in pairs if row[0] == "unrelated" and row[1] in real], errors
    )
    counts = Counter[str]()
    made_up = {row[1]: oak.remember(row[1]) for row in pairs if row[1] not in real}
    unrelated = {row[1] for row in pairs if row[0] == "unrelated"}
    for text, saved in made_up.items():
        kind = "made-up unrelated memories" if text in unrelated else "made-up older memories of pairs"
        counts.update({kind: 1, f"{kind} asked about": bool(saved.similar)})
        if errors and saved.similar:
            print("    asked about:", saved.title, "|", saved.similar[0].title)
    for label, older, newer in (row for row in pairs if row[0] != "unrelated"):
        old, new, is_update = real.get(older) or made_up[older], oak.remember(newer), label == "update"
        found = old.id in (*new.superseded, *(other.id for other in new.similar))
        origin = "real" if older in real else "made-up"
        faults = {
            "true memories hidden": set(new.superseded) - ({old.id} if is_update else set()),
            f"updates of {origin} memories neither superseded nor shown": is_update and not found,
        }
        counts.update({name: bool(fault) for name, fault in faults.items()})
        counts["updates superseded"] += is_update and old.id in new.superseded
        counts["updates linked as a likely pair"] += is_update and old.id in (
            *new.contradicts,
            *oak.show(new.id).resembles,
        )
        counts[f"pairs labelled {label}, of {origin} memories"] += 1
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
    overstory, burrow = (arguments.data.resolve() / "import/mulch" / name for name in ("overstory", "burrow"))
    in_burrow = memories_of(burrow)
    real = memories_of(overstory) | in_burrow
    for kind in ("held-out", "tuning") if arguments.tuning else ("held-out",):
        print(f"{kind} pairs")
        for rows in paragraphs(PAIRS / f"{kind}-pairs.txt"):
            with new_store(burrow if rows[0][1] in in_burrow else overstory) as oak:
                print(f"In a store of {oak.memories().total} memories:")
                measure_pairs(oak, rows, real, arguments.errors)
        print(f"{kind} troubles")
        for rows, memories in product(paragraphs(PAIRS / f"{kind}-troubles.txt"), (None, overstory)):
            with new_store(memories) as oak:
                print(f"In a store of {oak.memories().total} memories:")
                measure_troubles(oak, rows)
