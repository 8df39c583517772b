"""`oak import`: give each file to an importer, and write what is new in one commit."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from oakgit import parsing
from oakgit.errors import OakError, UsageError
from oakgit.git.repo import Repo
from oakgit.prose import counted
from oakgit.records.model import FOLDERS
from oakgit.sessions import database
from oakgit.sessions.sql import build_database
from oakgit.store.filters import given
from oakgit.store.store import Store
from oakgit.transfer import backup, discovery, jsonl, mulch, spreadsheet
from oakgit.transfer.apply import private, shared
from oakgit.transfer.apply.shared import ImportedRecord
from oakgit.transfer.batch import ImportBatch, Remark
from oakgit.transfer.inputs import InputFile, list_files
from oakgit.transfer.markdown import claude, decisions, notes, plans, rules
from oakgit.transfer.oak import memories as oak
from oakgit.writes.writing import writing


class Importer(Protocol):
    """A module that reads one format."""

    NAME: str
    """What `--from` calls it."""

    def claims(self, folder: Sequence[InputFile]) -> list[InputFile]:
        """Those of one folder's files that are in this format."""

    def read(self, files: Iterable[InputFile], batch: ImportBatch) -> None:
        """Add what the files hold."""


# The first to claim a file gets it, so formats that may be private come before those that are shared.
IMPORTERS: list[Importer] = [backup, oak, mulch, jsonl, spreadsheet, rules, claude, plans, decisions, notes]

_BY_NAME: dict[str, Importer] = {importer.NAME: importer for importer in IMPORTERS}
_BY_NAME |= {"madr": decisions, "decisions": decisions, "claude": claude, "claude-plans": plans}
_BY_NAME |= dict.fromkeys(("serena", "obsidian", "basic-memory", "notes"), notes)
_BY_NAME |= dict.fromkeys(("cursor", "agents-md", "claude-md"), rules)
# With `--from`, an importer gets every file with these suffixes, or else `.md`.
_SUFFIXES: dict[Importer, tuple[str, ...]] = {oak: (".sql", ".db"), spreadsheet: (".csv", ".tsv")}
_SUFFIXES |= {mulch: (".jsonl",), jsonl: (".jsonl",), backup: (".jsonl",)}


@dataclass(frozen=True)
class Imported:
    """What an import did or, in a dry run, would do."""

    sources: dict[str, int]
    """How many files were read in each format."""
    added: tuple[ImportedRecord, ...]
    updated: tuple[ImportedRecord, ...]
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
    claimed = _assign(_files(repo, [Path(path).expanduser() for path in paths], source, batch), source, batch)
    for importer, files in claimed.items():
        importer.read(store.progress(files, f"Reading {importer.NAME}", len(files)), batch)
    found_any = batch.shared or batch.inbox or batch.plans or batch.sessions or batch.journals
    if not found_any and (batch.failed or not claimed):
        reasons = [f"{remark.path}: {remark.reason}" for remark in (batch.failed or batch.skipped)[:5]]
        raise OakError("\n".join(["Nothing could be imported.", *reasons]))
    sources = {importer.NAME: len(files) for importer, files in claimed.items()}
    with writing(store, session=session) as writer:
        shared.mask_and_title([*batch.shared, *batch.inbox, *batch.plans], writer)
        results = shared.write(writer, batch, overwrite)
        added, updated = tuple(results["added"]), tuple(results["updated"])
        subject = f"import {counted(len(added) + len(updated), 'record')} from {', '.join(sources)}"
        commit = None if dry_run else writer.commit("import", subject=subject).commit
        saved_plans = private.save_plans(repo, batch.plans, dry_run)
        sessions = private.save_sessions(store, batch.sessions, dry_run)
        entries = private.save_entries(repo, batch, dry_run)
    proposed = private.propose(store, batch.inbox, dry_run)
    read_oaks_database = any(file.path == Path(repo.root, database.PATH) for file in claimed.get(oak, ()))
    if read_oaks_database and not (dry_run or batch.failed):
        private.set_aside_oaks_database(repo, batch)
    if not dry_run and (sessions or entries or oak in claimed):
        build_database(store)
    return Imported(
        sources=sources,
        added=added,
        updated=updated,
        unchanged=len(results["unchanged"]),
        inbox=proposed,
        plans=saved_plans,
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
    repo = store.repo
    paths = [Path(repo.root, found) for found in discovery.sources(repo) if found in discovery.OAK_HISTORIES]
    paths += sorted(backup.folder(repo).glob("*.jsonl"))[-1:]
    if not paths:
        raise OakError("There is no backup here, and no oak/history. Name one with --input.")
    return import_from(store, *paths, dry_run=dry_run)


def _files(repo: Repo, paths: Sequence[Path], source: str | None, batch: ImportBatch) -> list[InputFile]:
    """The files to look at. The repository's root means its known sources, and all notes only if asked."""
    if not paths:
        hints = [f"  oak import {path}  # {kind}" for path, kind in discovery.sources(repo).items()]
        raise UsageError("\n".join(["Name a file or folder to import.", *hints]))
    listed: dict[Path, InputFile] = {}
    for path in paths:
        is_root = path.resolve() == Path(repo.root)
        tops = [path / found for found in discovery.sources(repo)] if is_root else [path]
        if is_root and source == "markdown":
            tops.append(path)
        if not tops:
            raise OakError(
                "This repository has no sources in the usual places. Name a file or folder in it,"
                " or add `--from markdown` to import every note."
            )
        listed |= {file.path: file for top in tops for file in list_files(repo, top, batch)}
    ours = tuple(f"{folder}/" for folder in (*FOLDERS.values(), "oak/insights"))
    wanted = [file for file in listed.values() if not (file.in_repo and file.name.startswith(ours))]
    if listed and not wanted:
        raise OakError("Those are oak's own records already.")
    return wanted


def _assign(files: list[InputFile], name: str | None, batch: ImportBatch) -> dict[Importer, list[InputFile]]:
    """Each importer's files, decided a folder at a time. `name` is the user's `--from`."""
    importers = [_BY_NAME[given("--from", parsing.choice, name, _BY_NAME)]] if name else IMPORTERS
    folders: defaultdict[Path, list[InputFile]] = defaultdict(list)
    for file in files:
        if os.access(file.path, os.R_OK):
            folders[file.path.parent].append(file)
        else:
            batch.fail(file.shown, "no permission to read it")
    claimed: defaultdict[Importer, list[InputFile]] = defaultdict(list)
    for folder in folders.values():
        for importer in importers:
            taken = set(importer.claims(folder))
            if name:
                suffixes = _SUFFIXES.get(importer, (".md",))
                taken.update(file for file in folder if len(files) == 1 or file.suffix in suffixes)
            if taken:
                claimed[importer] += [file for file in folder if file in taken]
                folder = [file for file in folder if file not in taken]
        for file in folder:
            batch.skip(file.shown, "not a kind of file that oak imports")
    return claimed
