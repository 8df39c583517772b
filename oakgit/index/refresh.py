"""Bringing the catalog's tables up to date with the files and with history."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from hashlib import blake2b

from oakgit import redaction
from oakgit.errors import FileError, OakError
from oakgit.git import history
from oakgit.index import fixes, overlays, scan, tables
from oakgit.index.sources import Progress, Source, WorkingTree
from oakgit.records.model import CONFLICTED, kind_of
from oakgit.spelling import stamp


def stale_files(
    db: sqlite3.Connection, source: Source, digests: dict[str, str]
) -> list[tuple[str, str, str | None]]:
    """The shelf, path and new signature (None if it is gone) of each file that may have changed."""
    known = dict(db.execute("SELECT name, digest FROM shelves"))
    stale: list[tuple[str, str, str | None]] = []
    for shelf in sorted(known | digests):
        if known.get(shelf) == digests.get(shelf):
            continue
        # Listed again under the lock: another process may have stored something newer than `digests`.
        digest, present = source.shelf(shelf)
        if not all(map(str.isascii, present)):
            present = {os.fsencode(path).decode("utf-8", "replace"): mark for path, mark in present.items()}
        stored = dict(db.execute("SELECT path, signature FROM files WHERE shelf = ?", (shelf,)))
        stale += [(shelf, path, None) for path in stored.keys() - present.keys()]
        stale += sorted((shelf, path, mark) for path, mark in present.items() if stored.get(path) != mark)
        db.execute("DELETE FROM shelves WHERE name = ?", (shelf,))
        if shelf in digests or present:
            db.execute("INSERT INTO shelves VALUES (?, ?)", (shelf, digest))
    return stale


def written_files(
    db: sqlite3.Connection, root: str, paths: Iterable[str]
) -> list[tuple[str, str, str | None]]:
    """The same for files that oak has just written, without listing their shelves."""
    stale = [
        (path.rpartition("/")[0], path, "?" if os.path.exists(os.path.join(root, path)) else None)
        for path in paths
        if kind_of(path) != "source" and scan.is_record(path.rpartition("/")[2])
    ]
    db.executemany("INSERT OR REPLACE INTO shelves VALUES (?, '?')", {(shelf,) for shelf, *_ in stale})
    return stale


def update(
    db: sqlite3.Connection, source: Source, stale: list[tuple[str, str, str | None]], progress: Progress
) -> None:
    """Read the stale files, then work out what follows from them."""
    numbers = (_read(db, source, *file) for file in progress(stale, "Reading records", len(stale)))
    changed = set(filter(None, numbers))
    head, old_head = source.head(), tables.meta(db, "head")
    known = [fixes.Fix(**fix) for fix in tables.meta(db, "fixes") or ()]
    found = known if head == old_head else fixes.follow(source.repo, known, old_head, head)
    tables.set_meta(db, "head", head)
    tables.set_meta(db, "fixes", found)
    if changed:
        changed |= _set_duplicates_aside(db)
    changed |= _date(db, source, head, old_head)
    if changed or found != known:
        changed |= overlays.derive(db, found)
    revision = tables.revision(db) + 1
    db.executemany("INSERT OR REPLACE INTO changes VALUES (?, ?)", ((number, revision) for number in changed))


def _read(db: sqlite3.Connection, source: Source, shelf: str, path: str, signature: str | None) -> int | None:
    """Store one file, and give its number if its content had changed."""
    from oakgit.records import masking, read

    data, flaws = None, []
    try:
        data = source.read(path) if signature else None
    except (OakError, OSError) as error:
        flaws.append(FileError(path, 1, getattr(error, "strerror", None) or str(error)))
    content = data and blake2b(data, digest_size=12).digest()
    known = db.execute("SELECT number, content FROM files WHERE path = ?", (path,)).fetchone()
    number: int | None = known and known[0]
    if known and content and content == known[1]:
        db.execute("UPDATE files SET signature = ? WHERE number = ?", (signature, number))
        return None
    for table in ("files", *tables.OF_A_FILE) if number else ():
        db.execute(f"DELETE FROM {table} WHERE number = ?", (number,))
    if signature is None:
        return number
    row = db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?)", (number, path, shelf, signature, content))
    try:
        if data is not None:
            _refuse_unmerged(source, path, data)
            record, flaws = read.examine(path, data)
            tables.insert(db, row.lastrowid or 0, masking.masked(record))
        elif not flaws:
            flaws.append(FileError(path, 1, "can't be read; give it a plain UTF-8 name"))
    except FileError as error:
        flaws = [error]
    for flaw in flaws:
        cause = redaction.mask(flaw.cause)[0]
        db.execute("INSERT INTO problems VALUES (?, ?, ?)", (row.lastrowid, flaw.line, cause))
    return row.lastrowid


def _refuse_unmerged(source: Source, path: str, data: bytes) -> None:
    """Markers inside fenced code are an example, unless git says that the file is in conflict."""
    marker = data.find(b"\n<<<<<<< ")
    if marker < 0 or not isinstance(source, WorkingTree):
        return
    if source.repo.git("--literal-pathspecs", "ls-files", "--unmerged", "--", path):
        raise FileError(path, data.count(b"\n", 0, marker) + 2, CONFLICTED)


def _date(db: sqlite3.Connection, source: Source, head: str | None, old_head: str | None) -> set[int]:
    """Give records that state no date or author those of the commit that added them."""
    rows = db.execute(
        """SELECT number, path, json FROM origins CROSS JOIN files USING (number)
            WHERE json IS NULL OR (? AND NOT committed)""",
        (head != old_head,),
    ).fetchall()
    if not rows:
        return set()
    # Files that were uncommitted at the last look can only have been added since.
    since = [f"^{old_head}"] if old_head and all(origin for *_, origin in rows) else []
    paths = [path for _, path, _ in rows]
    commits = history.log(source.repo, [head, *since], "--diff-filter=A", paths=paths) if head else []
    added = {path: commit for commit in commits for path in commit.blobs}
    dated = [row for row in rows if row[2] is None or row[1] in added]
    for number, path, _ in dated:
        created, author = (added[path].at, added[path].author) if path in added else (None, None)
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


def _set_duplicates_aside(db: sqlite3.Connection) -> set[int]:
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
