"""How many true and false notes `oak stale` flags, months after real agents wrote them.

Usage: staleness.py DATA [--verbose]

DATA/replay/PROJECT.staleness.jsonl has a Mulch note on each line: its `id`, the commit that added it
(`born`), a later one (`head`), and a `label` for what the note is at `head`: holds, moved or false.
DATA/repositories/PROJECT is a clone of that project; a project without one is skipped.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import run

from oakgit import Oak

LABELS = ("holds", "moved", "false")


def checkout(repository: Path, folder: Path) -> Oak:
    run(Path(), "git", "clone", "--quiet", "--shared", "--no-checkout", repository, folder)
    (folder / ".oak").mkdir()
    (folder / ".oak/config.yaml").write_text("commit: manual\nauto_supersede: false\n")
    return Oak(folder)


def switch(folder: Path, commit: str) -> None:
    run(folder, "git", "checkout", "--quiet", "--force", "--detach", commit)


def mulch_entry(folder: Path, id: str) -> dict:
    files = sorted(folder.glob(".mulch/**/*.jsonl"))
    lines = (line for file in files for line in file.read_text().split("\n") if f'"{id}"' in line)
    return [entry for entry in map(json.loads, lines) if entry.get("id") == id][-1]


def remembered(oak: Oak, folder: Path, notes: list[dict]) -> dict[str, str]:
    """Write each note with `remember` at the commit that added it. Gives oak's id for each Mulch id."""
    ids = {}
    for note in notes:
        switch(folder, note["born"])
        entry = mulch_entry(folder, note["id"])
        fields = ("name", "title", "content", "description", "rationale", "resolution")
        text = "\n\n".join(filter(None, map(entry.get, fields)))
        own = (path for path in entry.get("files") or () if not path.startswith((".mulch", ".seeds")))
        ids[note["id"]] = oak.remember(text, files=[path for path in own if (folder / path).is_file()]).id
    switch(folder, notes[0]["head"])
    return ids


def imported(oak: Oak, folder: Path, notes: list[dict]) -> dict[str, str]:
    """Import the project's notes at the later commit, so that oak has only their dates to go by."""
    switch(folder, notes[0]["head"])
    run(folder, sys.executable, "-m", "oakgit", "import", ".mulch")
    records = oak.memories(limit=100_000).results
    return {record.extra["imported_from"].rpartition("/")[2]: record.id for record in records}


def main(data: Path, verbose: bool) -> None:
    print("| Project | Notes were | " + " | ".join(f"Flagged of `{label}`" for label in LABELS) + " |")
    print("|---|---|---|---|---|")
    for labels in sorted(data.glob("replay/*.staleness.jsonl")):
        project = labels.name.partition(".")[0]
        repository = (data / "repositories" / project).resolve()
        notes = [json.loads(line) for line in labels.read_text().splitlines()]
        for write in (remembered, imported) if repository.exists() else ():
            with tempfile.TemporaryDirectory() as folder:
                oak = checkout(repository, Path(folder))
                ids = write(oak, Path(folder), notes)
                stale = {memory.id: memory for memory in oak.stale().results}
            present = [note for note in notes if note["id"] in ids]
            flagged = [note for note in present if ids[note["id"]] in stale]
            hits, totals = (Counter(note["label"] for note in each) for each in (flagged, present))
            cells = (f"{hits[label]} of {totals[label]}" for label in LABELS)
            print(f"| {project} | {write.__name__} | {' | '.join(cells)} |", flush=True)
            for note in flagged if verbose else ():
                reasons = " / ".join(drift.note for drift in stale[ids[note["id"]]].anchors)
                print(f"    {note['label']} {note['id']}: {reasons}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--verbose" in sys.argv)
