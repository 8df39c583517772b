"""`oak merge`: settling conflicts in records, from git's index or as a merge driver."""

import json
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from oakgit import plainyaml
from oakgit.errors import Flaw, OakError
from oakgit.git import commits, config, worktree
from oakgit.git.diffs import merge_lines
from oakgit.git.repo import Repo
from oakgit.records import read
from oakgit.records.model import CLOSED, FOLDERS
from oakgit.store.sources import is_record_path
from oakgit.store.store import Store
from oakgit.team import proposal_log
from oakgit.team.three_way import Sides, align, read_blobs
from oakgit.writes import waiting

_MARKER = re.compile(r"([<=>|])\1{6}(?: |$)")
_ATTRIBUTE = " merge=oak"


@dataclass(frozen=True)
class Conflict:
    path: str
    notes: tuple[str, ...] = ()
    """What was decided, or what is left to decide."""


@dataclass(frozen=True)
class Merged:
    settled: tuple[Conflict, ...]
    left: tuple[Conflict, ...]
    """Records that a person must settle."""
    others: tuple[str, ...]
    """Conflicted files that aren't records."""
    next: str | None
    """The git command that carries on."""


def merge(store: Store, *, dry_run: bool = False) -> Merged:
    """Settle the conflicted records field by field, and stage those that need no person."""
    repo = store.repo
    settled: list[Conflict] = []
    left: list[Conflict] = []
    with waiting.locked(store):
        stages = worktree.conflicts(repo)
        for path in filter(is_record_path, stages):
            try:
                text, clean, notes = _resolve(repo, path, stages[path])
                if not dry_run:
                    waiting.put(repo.root, path, text)
            except OakError as error:
                clean, notes = False, [str(error).removeprefix(f"{path}:")]
            (settled if clean else left).append(Conflict(path, tuple(notes)))
        if settled and not dry_run:
            commits.stage(repo, [each.path for each in settled])
    for problem in store.catalog(exact=True).problems():
        if problem.kind is Flaw.CONFLICT and problem.path not in stages:
            left.append(
                Conflict(problem.path, ("git no longer has its versions; settle the markers by hand",))
            )
    others = tuple(path for path in stages if not is_record_path(path))
    operation = commits.situation(repo).operation
    return Merged(tuple(settled), tuple(left), others, operation.next_command if operation else None)


def _resolve(repo: Repo, path: str, blobs: dict[str, str]) -> tuple[str | None, bool, list[str]]:
    """The file's new text, whether it is free of conflicts, and what to tell the user."""
    base, ours, theirs = read_blobs(repo, path, *map(blobs.get, "123"))
    on_disk = waiting.on_disk(repo.root, path)
    if on_disk and on_disk.startswith(read.LFS_POINTER.decode()):  # git merged the pointers
        on_disk = None
    if ours is None or theirs is None:
        kept = ours or theirs
        if kept is None or (base and _only_closed(path, base, kept) and _lines(on_disk) <= _lines(kept)):
            return None, True, ["one side deleted it and the other closed it, so it is deleted"]
        _, versions = proposal_log.accepted(repo, path)
        if kept in versions and versions[-1] is None and _lines(on_disk) <= _lines(kept):
            return None, True, ["your proposal went on to delete it, so it is deleted"]
        raise OakError(
            "one side deleted it and the other changed it; `git add` keeps it, `git rm` deletes it"
        )
    if base and (mistake := _mistaken_rename(path, base, ours, theirs)):
        text, clean, notes = mistake
    else:
        sides, notes = align(repo, path, proposal_log.with_true_base(repo, path, Sides(base, ours, theirs)))
        text, clean = merge_lines(repo, *sides)
        notes += [] if clean else ["both sides changed the same lines; see the markers"]
    edited_by_hand = on_disk and "<<<<<<<" not in on_disk and on_disk not in (ours, theirs, text)
    if edited_by_hand or _lines(on_disk) - _lines(base, ours, theirs, text):
        raise OakError("it has been edited since the conflict; `git add` it when it is right")
    if on_disk and "\r\n" in on_disk and "\r" not in text:  # git's own conversion, which blobs don't show
        text = text.replace("\n", "\r\n")
    return text, clean, notes


def _mistaken_rename(path: str, base: str, *sides: str) -> tuple[str, bool, list[str]] | None:
    """As `_resolve`, if git mistook a deleted record and a new one with a similar header for a rename."""
    old = read.parse(path, base.encode()).id
    for new, changed in (sides, reversed(sides)):
        if (id := read.parse(path, new.encode()).id) != old and id in path:
            note = f"git took this for {old}, which one side removed and the other changed"
            clean = _only_closed(path, base, changed)
            return new, clean, [note if clean else f"{note}; `git add` lets the removal stand"]
    return None


def _lines(*texts: str | None) -> set[str]:
    return {line for text in texts for line in (text or "").splitlines() if not _MARKER.match(line)}


def _only_closed(path: str, base: str, kept: str) -> bool:
    """Whether `kept` has the text of `base`, and is closed or archived."""
    old, new = (read.parse(path, text.encode()) for text in (base, kept))
    return old.text == new.text and (new.status in CLOSED or new.archived)


@dataclass(frozen=True)
class Driver:
    installed: bool


def install_driver(store: Store, *, remove: bool = False) -> Driver:
    """Have git merge records as `oak merge` does, in this clone only. `remove` undoes that."""
    repo = store.repo
    if remove:
        lines = config.read_info(repo, "attributes").splitlines(keepends=True)
        kept = (line for line in lines if not line.rstrip().endswith(_ATTRIBUTE))
        config.write_info(repo, "attributes", "".join(kept))
        config.remove_section(repo, "merge.oak")
    else:
        use_driver(repo, [f"/{folder}/**/*.md" for folder in FOLDERS.values()])
    return Driver(not remove)


def drive(base: str, ours: str, theirs: str, path: str) -> list[str]:
    """Rewrite git's three temporary files so that they differ only where a person must choose."""
    repo, names = Repo.find("."), (base, ours, theirs)
    old, mine, other = (plainyaml.decode(path, Path(name).read_bytes()) for name in names)
    if old and (mistake := _mistaken_rename(path, old, mine, other)):
        text, clean, notes = mistake
        # With no base the two conflict, as a deletion and a change should.
        sides = Sides(text, text, text) if clean else Sides(None, mine, other)
        notes = notes if clean else ["git took one record for another; run `oak merge`"]
    else:
        sides, notes = align(
            repo, path, proposal_log.with_true_base(repo, path, Sides(old or None, mine, other))
        )
    for name, side in zip(names, sides, strict=True):
        Path(name).write_bytes((side or "").encode())
    return notes


def use_driver(repo: Repo, patterns: list[str]) -> None:
    """Have git use the driver for the files that match."""
    # oak only aligns the three files, and git merges them. If oak is uninstalled, git still merges as usual.
    oak = f"{shlex.quote(sys.executable).replace('%', '%%')} -P -m oakgit merge --driver %O %A %B %P"
    plain = "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B"
    config.put(repo, "merge.oak.name", "oakgit records, field by field")
    config.put(repo, "merge.oak.driver", f"{oak}; {plain}")
    lines = sorted(json.dumps(pattern, ensure_ascii=False) + _ATTRIBUTE for pattern in patterns)
    config.add_info_lines(repo, "attributes", lines)
