"""Bringing the catalog's tables up to date with the files and with history."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b

from oakgit import cores, redaction
from oakgit.errors import FileError, Flaw, OakError
from oakgit.git import history, worktree
from oakgit.parsing import stamp
from oakgit.records.model import CONFLICTED, Record
from oakgit.store import fixes, overlays, tables
from oakgit.store.sources import Progress, RecordFiles, WorkingTree, is_record_path

Stale = tuple[str, str, str | None]
"""The folder, path and new signature (None if it is gone) of a file that may have changed."""

_IS_IMPORTED = "SELECT json_extract(json, '$.extra.imported_from') FROM documents WHERE number = ?"


def stale_files(db: sqlite3.Connection, source: RecordFiles, digests: dict[str, str]) -> list[Stale]:
    """The files whose stat changed, looking only in folders whose digest changed."""
    known = dict(db.execute("SELECT name, digest FROM folders"))
    stale: list[Stale] = []
    for folder in sorted(known | digests):
        if known.get(folder) == digests.get(folder):
            continue
        # Listed again under the lock: another process may have stored something newer than `digests`.
        digest, present = source.folder(folder)
        if not all(map(str.isascii, present)):
            present = {
                os.fsencode(path).decode("utf-8", "replace"): signature for path, signature in present.items()
            }
        stored = dict(db.execute("SELECT path, signature FROM files WHERE folder = ?", (folder,)))
        stale += [(folder, path, None) for path in stored.keys() - present.keys()]
        stale += sorted(
            (folder, path, signature) for path, signature in present.items() if stored.get(path) != signature
        )
        db.execute("DELETE FROM folders WHERE name = ?", (folder,))
        if folder in digests or present:
            db.execute("INSERT INTO folders VALUES (?, ?)", (folder, digest))
    return stale


def written_files(db: sqlite3.Connection, root: str, paths: Iterable[str]) -> list[Stale]:
    """The same for files that oak has just written, without listing their folders."""
    stale = [
        (path.rpartition("/")[0], path, "?" if os.path.exists(os.path.join(root, path)) else None)
        for path in paths
        if is_record_path(path)
    ]
    db.executemany("INSERT OR REPLACE INTO folders VALUES (?, '?')", {(folder,) for folder, *_ in stale})
    return stale


def update(db: sqlite3.Connection, source: RecordFiles, stale: list[Stale], progress: Progress) -> None:
    """Read the stale files, then update what depends on them: duplicates, dates and overlays."""
    changed: set[int] = set()
    files = _changed_files(db, source, progress(stale, "Reading records", len(stale)), changed)
    for number, record, flaws in cores.parallel_map(_parse, files):
        if record:
            tables.insert(db, number, record)
        db.executemany("INSERT INTO problems VALUES (?, ?, ?, ?, ?)", [(number, *flaw) for flaw in flaws])
    head, old_head = source.head(), tables.meta(db, "head")
    known = [fixes.Fix(**fix) for fix in tables.meta(db, "fixes") or ()]
    found = known if head == old_head else fixes.follow(source.repo, known, old_head, head)
    tables.set_meta(db, "head", head)
    tables.set_meta(db, "fixes", found)
    if changed:
        changed |= _hide_duplicates(db)
    changed |= _add_origins(db, source, head, old_head)
    if changed or found != known:
        changed |= overlays.derive(db, found)
    revision = tables.revision(db) + 1
    db.executemany("INSERT OR REPLACE INTO changes VALUES (?, ?)", ((number, revision) for number in changed))


def _changed_files(
    db: sqlite3.Connection, source: RecordFiles, stale: Iterable[Stale], changed: set[int]
) -> Iterator[tuple[int, str, bytes | FileError]]:
    """Each changed file's number, path and bytes. Adds these and deleted ones to `changed`."""
    for folder, path, signature in stale:
        data = _read(source, path) if signature else None
        content = blake2b(data, digest_size=12).digest() if isinstance(data, bytes) else None
        known = db.execute("SELECT number, content FROM files WHERE path = ?", (path,)).fetchone()
        number, known_content = known or (None, None)
        if content and content == known_content:
            db.execute("UPDATE files SET signature = ? WHERE number = ?", (signature, number))
            continue
        if number:
            changed.add(number)
            for table in ("files", *tables.OF_A_FILE):
                db.execute(f"DELETE FROM {table} WHERE number = ?", (number,))
        if data is not None:
            row = (number, path, folder, signature, content)
            number = db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?)", row).lastrowid or 0
            changed.add(number)
            yield number, path, data


def _read(source: RecordFiles, path: str) -> bytes | FileError | None:
    try:
        data = source.read(path)
    except (OakError, OSError) as error:
        return FileError(path, 1, getattr(error, "strerror", None) or str(error))
    if data is None:  # git may have removed it since the scan
        return FileError(path, 1, "can't be read; give it a plain UTF-8 name") if "\ufffd" in path else None
    return _unmerged(source, path, data) or data


def _parse(file: tuple[int, str, bytes | FileError]) -> tuple[int, Record | None, list[tuple[object, ...]]]:
    """A file's number, its record if it has one, and a `problems` row for each flaw; all without secrets."""
    from oakgit.records import masking, read

    number, path, data = file
    try:
        record, flaws = read.examine(path, data) if isinstance(data, bytes) else (None, [data])
    except FileError as error:
        record, flaws = None, [error]
    rows: list[tuple[object, ...]] = [
        (flaw.line, redaction.mask(flaw.cause)[0], flaw.kind, flaw.key) for flaw in flaws
    ]
    return number, record and masking.masked(record), rows


def _unmerged(source: RecordFiles, path: str, data: bytes) -> FileError | None:
    """Markers inside fenced code are an example, unless git says that the file is in conflict."""
    marker = data.find(b"\n<<<<<<< ")
    if marker < 0 or not isinstance(source, WorkingTree):
        return None
    unmerged = worktree.conflicts(source.repo, path)
    return FileError(path, data.count(b"\n", 0, marker) + 2, CONFLICTED, Flaw.CONFLICT) if unmerged else None


def _add_origins(
    db: sqlite3.Connection, source: RecordFiles, head: str | None, old_head: str | None
) -> set[int]:
    """Give records that state no date or author those of the commit that added them."""
    rows = db.execute(
        """SELECT number, path, json FROM origins CROSS JOIN files USING (number)
            WHERE json IS NULL OR (? AND NOT committed)""",
        (head != old_head,),
    ).fetchall()
    if not rows:
        return set()
    # Files that were uncommitted at the last refresh can only have been added since.
    since = [f"^{old_head}"] if old_head and all(origin for *_, origin in rows) else []
    paths = [path for _, path, _ in rows]
    commits = history.log(source.repo, [head, *since], "--diff-filter=A", paths=paths) if head else []
    added = {path: commit for commit in commits for path in commit.blobs}
    dated = [row for row in rows if row[2] is None or row[1] in added]
    for number, path, _ in dated:
        created, author = (added[path].at, added[path].author) if path in added else (None, None)
        if db.execute(_IS_IMPORTED, (number,)).fetchone()[0]:
            author = None  # whoever imported it didn't write it
        if created is None:
            with suppress(OSError):
                created = stamp(os.stat(os.path.join(source.repo.root, path)).st_mtime)
        origin = tables.dump({"created": created, "author": author})
        db.execute(
            "UPDATE origins SET json = ?, committed = ? WHERE number = ?", (origin, path in added, number)
        )
        db.execute(
            """UPDATE records SET author = coalesce(author, ?2), created = coalesce(
                (SELECT json_extract(json, '$.created') FROM documents WHERE number = ?3), ?1
            ) WHERE number = ?3""",
            (created, author and author.casefold(), number),
        )
    return {number for number, *_ in dated}


def _hide_duplicates(db: sqlite3.Connection) -> set[int]:
    """Of files with one id, serve the one named after it, or else the one with the shortest path."""
    before = set(db.execute("SELECT number FROM records WHERE NOT served"))
    db.execute("UPDATE records SET served = 1 WHERE NOT served")
    for (id,) in db.execute("SELECT id FROM records GROUP BY id HAVING count(*) > 1").fetchall():
        db.execute(
            """UPDATE records SET served = 0 WHERE number IN (
                SELECT number FROM records JOIN files USING (number)
                WHERE id = ? ORDER BY instr(path, id) = 0, length(path), path LIMIT -1 OFFSET 1)""",
            (id,),
        )
    return {number for (number,) in before ^ set(db.execute("SELECT number FROM records WHERE NOT served"))}
