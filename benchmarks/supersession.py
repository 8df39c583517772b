"""Precision and recall of automatic supersession on the model-labelled pairs in benchmarks/pairs/.

python benchmarks/supersession.py [--errors] [FILE...]
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from oakgit.knowledge.judgement import Relation, judge
from oakgit.records.model import Record
from oakgit.records.titles import title_and_body

EXPECTED = {"update": Relation.SUPERSEDES, "repeat": Relation.CONFIRMS, "conflict": Relation.CONTRADICTS}


def record(id: str, text: str) -> Record:
    anchor = re.search(r" @(\S+\w)$", text)
    title, _, body = (text[: anchor.start()] if anchor else text).rpartition(" :: ")
    title, body = title_and_body(body, title or None)
    return Record(id, f"{id}.md", title, body, files=(anchor[1],) if anchor else ())


def measure(path: Path, errors: bool) -> None:
    counts: Counter[tuple[str, Relation]] = Counter()
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            continue
        label, older, newer = line.split(" | ")
        verdict = judge(record("older", older), record("newer", newer))
        counts[label, verdict.relation] += 1
        found = verdict.relation if verdict.relation in EXPECTED.values() else None
        if errors and found != EXPECTED.get(label):
            print(f"{verdict.relation} ({verdict.reason}): {line}")
    print(f"{path.name}: {counts.total()} pairs")
    for label, relation in EXPECTED.items():
        right = counts[label, relation]
        made = sum(count for (_, found), count in counts.items() if found == relation)
        wanted = sum(count for (given, _), count in counts.items() if given == label)
        print(
            f"  {relation:12} precision {right}/{made} = {right / (made or 1):.3f}"
            f"   recall {right}/{wanted} = {right / (wanted or 1):.3f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--errors", action="store_true", help="print each pair that is judged wrongly")
    arguments = parser.parse_args()
    for file in arguments.files or sorted(Path(__file__).with_name("pairs").glob("*.txt")):
        measure(file, arguments.errors)
