"""The private journal as one file, to keep or to take to another machine."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from oakgit import files, parsing
from oakgit.errors import OakError
from oakgit.git import config, worktree
from oakgit.git.repo import Repo
from oakgit.journal import journal, writes
from oakgit.store.store import Store
from oakgit.transfer.batch import ImportBatch
from oakgit.transfer.inputs import InputFile

NAME = "backup"

_MARK = "oakgit_backup"
_JOURNAL = re.compile(r"(?!backups/|injected/)(?:[\w-]+/)?[\w%@+=-][\w.%@+=-]*\.jsonl")
_WRITES = "writes.jsonl"
_LONGEST_ENTRY = 1 << 30  # one write holds every file that it changed


@dataclass(frozen=True)
class Backup:
    path: str
    sessions: int
    entries: int
    bytes: int


def folder(repo: Repo) -> Path:
    """Where backups go unless the user names a file."""
    return Path(repo.private, "backups")


def backup(
    store: Store,
    output: str | os.PathLike[str] | None = None,
    *,
    activities: bool = True,
    dry_run: bool = False,
) -> Backup:
    """Save the journal to a file that only its owner can read. `activities` are the tool calls."""
    repo = store.repo
    target = Path(output or folder(repo)).resolve()
    if not output or target.is_dir():
        target /= f"oak-backup-{parsing.stamp().replace(':', '')}.jsonl"
    if target.is_file() and target.stat().st_size and not _is_backup(InputFile(target)):
        raise OakError(f"{output} exists and is not a backup. Name another file.")
    found = (path.relative_to(repo.private).as_posix() for path in Path(repo.private).glob("**/*.jsonl"))
    names = sorted(filter(_JOURNAL.fullmatch, found))
    lines = [json.dumps({_MARK: 1, "at": parsing.stamp()})]
    for name in store.progress(names, "Saving the journal", len(names)):
        for entry in journal.read(os.path.join(repo.private, name))[0]:
            if activities or entry.get("kind") not in ("tool", "tool_start"):
                lines.append(json.dumps({"journal": name, "entry": entry}, separators=(",", ":")))
    # Writes that wait for a commit are saved too, so that `oak restore` can replay them elsewhere.
    lines += (
        json.dumps({"journal": _WRITES, "entry": write}, default=vars)
        for write in writes.waiting(repo)
        if not write.unattended
    )
    data = "\n".join([*lines, ""]).encode()
    if not dry_run:
        try:
            _hide_from_git(store, target)
            Path(repo.private).mkdir(0o700, exist_ok=True)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.touch(0o600)  # the new file takes this one's mode
            files.write_atomic(str(target), data, durable=True)
        except OSError as error:
            raise OakError(f"Can't write {target}: {error.strerror}.") from None
    return Backup(str(target), sum(name.startswith("sessions/") for name in names), len(lines) - 1, len(data))


def _hide_from_git(store: Store, target: Path) -> None:
    repo = store.repo
    if not target.is_relative_to(repo.root) or target.is_relative_to(repo.common_dir):
        return
    name = target.relative_to(repo.root).as_posix()
    if not worktree.ignored(repo, [name]):
        config.add_info_lines(repo, "exclude", [config.pattern_for(name)])
        store.note(f"{name} is private, so git will ignore it in this clone.")


def _is_backup(file: InputFile) -> bool:
    return f'"{_MARK}"'.encode() in file.start.partition(b"\n")[0][:100]


def claims(folder: Sequence[InputFile]) -> list[InputFile]:
    return [file for file in folder if file.suffix != ".md" and _is_backup(file)]


def read(files: Iterable[InputFile], batch: ImportBatch) -> None:
    for file in files:
        if file.in_repo and file.created:
            batch.fail(file.shown, "a backup that git tracks may be anyone's; import a copy of it")
            continue
        found: dict[str, list[dict[str, object]]] = {}
        for place, row in file.json_lines(batch, _LONGEST_ENTRY):
            name, entry = row.get("journal"), row.get("entry")
            if isinstance(name, str) and _JOURNAL.fullmatch(name) and isinstance(entry, dict):
                found.setdefault(name, []).append(entry)
            elif row.get(_MARK) != 1:
                batch.fail(place, "not an entry of a backup that this oak can read")
        batch.journals += found.items()
