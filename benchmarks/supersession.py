"""Precision and recall of automatic supersession on model-labelled pairs of memories.

python benchmarks/supersession.py [--remember] [--errors] [FILE...]

The figure to quote is that of pairs/held-out.txt. The rules were fitted to pairs/tuning.txt.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from oakgit import Oak
from oakgit.records.model import Record
from oakgit.records.titles import title_and_body
from oakgit.supersession.judgement import Relation, judge

EXPECTED = {"update": Relation.SUPERSEDES, "repeat": Relation.CONFIRMS, "conflict": Relation.CONTRADICTS}


def record(id: str, text: str) -> Record:
    anchor = re.search(r" @(\S+\w)$", text)
    title, _, body = (text[: anchor.start()] if anchor else text).rpartition(" :: ")
    title, body = title_and_body(body, title or None)
    return Record(id, f"{id}.md", title, body, files=(anchor[1],) if anchor else ())


def judged(older: Record, newer: Record) -> tuple[str, str]:
    verdict = judge(older, newer)
    return verdict.relation, verdict.reason


def remembered(older: Record, newer: Record) -> tuple[str, str]:
    """What happens when the two are remembered in turn in a new repository."""
    with tempfile.TemporaryDirectory() as folder:
        for command in ("init -q", "config user.name Benchmark", "config user.email benchmark@example.com"):
            subprocess.run(["git", *command.split()], cwd=folder, check=True)
        oak = Oak(folder)
        for memory in (older, newer):
            saved = oak.remember(memory.body, title=memory.title, files=memory.files)
    others = [(other.relation, other.reason) for other in saved.linked + saved.similar]
    return others[0] if others else (Relation.UNRELATED, "")


def measure(path: Path, *, remember: bool, errors: bool) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            continue
        label, older, newer = line.split(" | ")
        found, reason = (remembered if remember else judged)(record("older", older), record("newer", newer))
        counts[label, found] += 1
        if errors and (found if found in EXPECTED.values() else None) != EXPECTED.get(label):
            print(f"{found} ({reason}): {line}")
    print(f"{path.name}: {counts.total()} pairs")
    for label, relation in EXPECTED.items():
        right = counts[label, relation]
        made = sum(count for (_, found), count in counts.items() if found == relation)
        if wanted := sum(count for (given, _), count in counts.items() if given == label):
            print(
                f"  {relation:12} precision {right}/{made} = {right / (made or 1):.3f}"
                f"   recall {right}/{wanted} = {right / wanted:.3f}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--remember", action="store_true", help="go through `remember`, not the rules alone")
    parser.add_argument("--errors", action="store_true", help="print each pair that is judged wrongly")
    arguments = parser.parse_args()
    for file in arguments.files or sorted(Path(__file__).with_name("pairs").glob("*.txt")):
        measure(file, remember=arguments.remember, errors=arguments.errors)
