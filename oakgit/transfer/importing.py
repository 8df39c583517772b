"""`oak import`: recognise each file, read it, and write what is new in one commit."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from oakgit import parsing
from oakgit.database import database
from oakgit.database.sql import build_database
from oakgit.errors import OakError, UsageError
from oakgit.prose import counted
from oakgit.records.model import FOLDERS
from oakgit.store.filters import given
from oakgit.store.store import Store
from oakgit.transfer import backup, jsonl, mulch, spreadsheet, survey
from oakgit.transfer.apply import private, staging
from oakgit.transfer.apply.staging import Taken
from oakgit.transfer.markdown import claude, decisions, notes, plans, rules
from oakgit.transfer.oak import memories as oak
from oakgit.transfer.source import File, ImportBatch, Remark, Source
from oakgit.writes.writing import writing

# The first to claim a file gets it, so what may be private comes before what is shared.
SOURCES: tuple[Source, ...] = (backup, oak, mulch, jsonl, spreadsheet, rules, claude, plans, decisions, notes)

_OTHER_NAMES = {"madr": "adr", "decisions": "adr", "claude": "claude-memory", "claude-plans": "plans"}
_OTHER_NAMES |= dict.fromkeys(("serena", "obsidian", "basic-memory", "notes"), "markdown")
_OTHER_NAMES |= dict.fromkeys(("cursor", "agents-md", "claude-md"), "rules")
_SUFFIXES = {"oak": (".sql", ".db"), "mulch": (".jsonl",), "jsonl": (".jsonl",), "backup": (".jsonl",)}
_SUFFIXES["csv"] = (".csv", ".tsv")


@dataclass(frozen=True)
class Imported:
    """What an import did or, in a dry run, would do."""

    sources: dict[str, int]
    """How many files were read as each kind."""
    added: tuple[Taken, ...]
    updated: tuple[Taken, ...]
    unchanged: int
    inbox: int
    """New private proposals."""
    plans: int
    """New or changed private plans."""
    sessions: int
    entries: int
    """Journal entries that a backup brought back."""
    skipped: tuple[Remark, ...]
    failed: tuple[Remark, ...]
    """What couldn't be read. The rest was imported."""
    warnings: tuple[Remark, ...]
    masked: tuple[str, ...]
    commit: str | None
    dry_run: bool


def import_from(
    store: Store,
    *paths: str | os.PathLike[str],
    source: str | None = None,
    dry_run: bool = False,
    overwrite: bool = False,
    session: str | None = None,
) -> Imported:
    """Import files and folders. `source` says what they are, where they wouldn't be recognised.

    With `overwrite`, the source's text wins where both sides changed it, and deleted records come back.
    """
    batch, repo = ImportBatch(), store.repo
    offered = _candidates(store, [Path(path).expanduser() for path in paths], batch)
    claimed = _recognise(offered, source, batch)
    for reader, own in claimed.items():
        reader.read(iter(store.progress(own, f"Reading {reader.NAME}", len(own))), batch)
    if not (batch.shared or batch.inbox or batch.plans or batch.sessions or batch.journals):
        reasons = [f"{remark.path}: {remark.reason}" for remark in (batch.failed or batch.skipped)[:5]]
        if batch.failed or not claimed:
            raise OakError("\n".join(["Nothing could be imported.", *reasons]))
    with writing(store, session=session) as writer:
        shared, inbox = (staging.mask_and_title(items, writer) for items in (batch.shared, batch.inbox))
        changes = staging.stage(writer, shared, batch, overwrite)
        added, updated = (tuple(changes[kind]) for kind in ("added", "updated"))
        sources = {reader.NAME: len(own) for reader, own in claimed.items()}
        subject = f"import {counted(len(added) + len(updated), 'record')} from {', '.join(sources)}"
        commit = None if dry_run else writer.commit("import", subject=subject).commit
        kept_plans = private.keep_plans(repo, staging.mask_and_title(batch.plans, writer), dry_run)
        sessions = private.keep_sessions(store, batch.sessions, dry_run)
        entries = backup.restore(repo, batch, dry_run)
    proposed = private.propose(store, inbox, dry_run)
    theirs = Path(repo.root, database.PATH)
    if not (dry_run or batch.failed) and any(file.path == theirs for file in claimed.get(oak, ())):
        private.set_aside(repo, batch)
    if not dry_run and (sessions or entries or oak in claimed):
        build_database(store)
    return Imported(
        sources=sources,
        added=added,
        updated=updated,
        unchanged=len(changes["unchanged"]),
        inbox=proposed,
        plans=kept_plans,
        sessions=sessions,
        entries=entries,
        skipped=tuple(batch.skipped),
        failed=tuple(batch.failed),
        warnings=tuple(batch.warnings),
        masked=tuple(dict.fromkeys(writer.masked)),
        commit=commit,
        dry_run=dry_run,
    )


def restore_backup(
    store: Store, path: str | os.PathLike[str] | None = None, *, dry_run: bool = False
) -> Imported:
    """Import a backup: by default OAK's dumps in this repository, and the newest that `oak backup` made."""
    if path:
        return import_from(store, path, dry_run=dry_run)
    root = store.repo.root
    paths = [Path(root, found.path) for found in survey.sources(root) if found.path in survey.HISTORIES]
    paths += sorted(backup.folder(store.repo).glob("*.jsonl"))[-1:]
    if not paths:
        raise OakError("There is no backup here, and no oak/history. Name one with --input.")
    return import_from(store, *paths, dry_run=dry_run)


def _candidates(store: Store, paths: Sequence[Path], batch: ImportBatch) -> list[File]:
    """The files to look at. The repository's root means its known sources, not all of its markdown."""
    root = Path(store.repo.root)
    if not paths:
        found = [f"  oak import {found.path}  # {found.kind}" for found in survey.sources(str(root))]
        raise UsageError("\n".join(["Name a file or folder to import.", *found]))
    offered: dict[Path, File] = {}
    for path in paths:
        whole = path.resolve() == root
        tops = [path / found.path for found in survey.sources(str(root))] if whole else [path]
        if not tops:
            raise OakError("This repository has no sources in the usual places. Name a file or folder in it.")
        for top in tops:
            offered |= {file.path: file for file in survey.list_files(store.repo, top, batch)}
    ours = tuple(f"{folder}/" for folder in (*FOLDERS.values(), "oak/insights"))
    wanted = [file for file in offered.values() if not (file.in_repo and file.name.startswith(ours))]
    if offered and not wanted:
        raise OakError("Those are oak's own records already.")
    return wanted


def _recognise(offered: Sequence[File], name: str | None, batch: ImportBatch) -> dict[Source, list[File]]:
    forced = None
    if name:
        name = given("--from", parsing.choice, name, [*(source.NAME for source in SOURCES), *_OTHER_NAMES])
        forced = next(source for source in SOURCES if _OTHER_NAMES.get(name, name) == source.NAME)
    folders: defaultdict[Path, list[File]] = defaultdict(list)
    for file in offered:
        if os.access(file.path, os.R_OK):
            folders[file.path.parent].append(file)
        else:
            batch.failed.append(Remark(file.shown, "no permission to read it"))
    claimed: defaultdict[Source, list[File]] = defaultdict(list)
    for folder in folders.values():
        for source in [forced] if forced else SOURCES:
            taken = set(source.claims(folder))
            if forced:
                suffixes = _SUFFIXES.get(source.NAME, (".md",))
                taken.update(file for file in folder if len(offered) == 1 or file.suffix in suffixes)
            if taken:
                claimed[source] += [file for file in folder if file in taken]
                folder = [file for file in folder if file not in taken]
        batch.skipped += [Remark(file.shown, "not a kind of file that oak imports") for file in folder]
    return claimed
