"""The records as the files now have them, kept parsed in SQLite so that no command reads them all."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from oakgit.errors import FileError, Flaw, OakError
from oakgit.records.globs import overlap
from oakgit.records.model import Record
from oakgit.store import tables
from oakgit.store.filters import EVERYTHING, Filter
from oakgit.store.sources import Progress, RecordFiles
from oakgit.store.tables import RECORD_COLUMNS, RECORD_TABLES

_WAIT_MS = 600_000
_BRIEF_WAIT_MS = 50
_FEW_FILES = 300
"""The most files that a caller that can't wait, such as a hook, will read."""
_ONE_OF = "IN (SELECT value FROM json_each(?))"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_IOERR_SHORT_READ")


class Behind(OakError):
    """Catching up would take longer than the caller can wait."""


class Tally(NamedTuple):
    """How many records there are of one kind, type and status."""

    kind: str
    type: str
    status: str
    archived: bool
    records: int


class Catalog:
    """Each record has a number, which it keeps for as long as its file keeps its path."""

    def __init__(self, folder: str, source: RecordFiles, progress: Progress) -> None:
        self.source = source
        self.version = ""
        """Changes whenever any record does."""
        self._path = os.path.join(folder, tables.FILE)
        self._progress = progress
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._inode = 0

    @property
    def build(self) -> str:
        """A random id that changes each time the catalog is built anew."""
        return self.version.partition("-")[0]

    def refresh(self, *, wait: bool = True, only: Sequence[str] = ()) -> None:
        """Catch up with the files, or `only` some. Without `wait`, raise Behind rather than take long."""
        with self._lock:
            try:
                self._refresh(wait, only)
            except sqlite3.DatabaseError as error:
                if not wait:
                    raise Behind(f"The index isn't ready: {error}.") from None
                self._recover(error)

    def open_as_saved(self) -> None:
        """Use what the last refresh saved, without looking at the files. Raise Behind if that is nothing."""
        try:
            self._read_version(db := self._connect(wait=False))
            if not tables.revision(db):
                raise Behind("The index is being built.")
        except sqlite3.DatabaseError as error:
            raise Behind(f"The index isn't ready: {error}.") from None

    def _refresh(self, wait: bool, only: Sequence[str] = ()) -> None:
        db, source = self._connect(wait), self.source
        digests = {} if only else source.digests()
        if (
            only
            or dict(db.execute("SELECT * FROM folders")) != digests
            or tables.meta(db, "head") != source.head()
        ):
            from oakgit.store import refresh

            with db:
                db.execute("BEGIN IMMEDIATE")
                if only:
                    stale = refresh.written_files(db, source.repo.root, only)
                else:
                    stale = refresh.stale_files(db, source, digests)
                if not wait and len(stale) > _FEW_FILES:
                    raise Behind(f"The index is {len(stale)} files behind.")
                refresh.update(db, source, stale, self._progress)
            if len(stale) > _FEW_FILES:  # or a log as large as the database stays behind
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self._read_version(db)

    def _read_version(self, db: sqlite3.Connection) -> None:
        self.version = f"{tables.meta(db, 'build')}-{tables.revision(db)}"

    def _connect(self, wait: bool) -> sqlite3.Connection:
        if self._db is None or not os.path.exists(self._path) or os.stat(self._path).st_ino != self._inode:
            self.close()
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            if os.access(self._path, os.W_OK) or not os.path.exists(self._path):
                db = sqlite3.connect(self._path, timeout=60, isolation_level=None, check_same_thread=False)
            else:
                from oakgit.store.read_only import copy_in_memory

                db = copy_in_memory(self._path)
            self._db = db
            self._inode = os.stat(self._path).st_ino
            db.create_function("overlap", 2, overlap)
            db.execute("PRAGMA synchronous = OFF")  # a crash costs a rebuild at worst
            db.execute("PRAGMA trusted_schema = OFF")
            db.execute("PRAGMA cache_size = -32000")
            if not tables.are_ours(db, self._inode):
                self._create(db)
        self._db.execute(f"PRAGMA busy_timeout = {_WAIT_MS if wait else _BRIEF_WAIT_MS}")
        return self._db

    def _create(self, db: sqlite3.Connection) -> None:
        from oakgit.files import lock

        # Switching to WAL fails at once, rather than waits, when two processes try it together.
        with lock(f"{self._path}.lock"), db:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("BEGIN IMMEDIATE")
            if tables.are_ours(db, self._inode):
                return
            made = """SELECT type, name FROM sqlite_master
                WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'"""
            for kind, name in db.execute(made).fetchall():
                db.execute(f"""DROP {kind} "{name.replace('"', '""')}" """)
            for statement in tables.SCHEMA:
                db.execute(statement)
            tables.mark_as_ours(db, self._inode)

    def _recover(self, error: sqlite3.DatabaseError) -> None:
        """Start again from the files if the database is damaged."""
        # The error for text that isn't UTF-8 has no name.
        name = getattr(error, "sqlite_errorname", None) or "SQLITE_CORRUPT"
        if not name.startswith(_DAMAGE) and "file format" not in str(error):
            raise OakError(f"Can't use the index at {self._path}: {error}.") from None
        self.rebuild()

    def rebuild(self) -> None:
        with self._lock:
            self.close()
            for suffix in ("-wal", "-shm", ""):
                with suppress(FileNotFoundError):
                    os.remove(self._path + suffix)
            self._refresh(wait=True)

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """The rows of any query on the tables in `tables`. Other packages use the named queries below."""
        with self._lock:
            try:
                return (self._db or self._connect(wait=True)).execute(sql, parameters).fetchall()
            except sqlite3.DatabaseError as error:
                self._recover(error)
                return self._connect(wait=True).execute(sql, parameters).fetchall()

    def try_write(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        """Run a statement for each row, unless the database is busy, read-only or full."""
        if not rows:
            return
        with self._lock, suppress(sqlite3.DatabaseError, UnicodeEncodeError):
            db = self._db or self._connect(wait=False)
            (timeout,) = db.execute("PRAGMA busy_timeout").fetchone()
            db.execute(f"PRAGMA busy_timeout = {_BRIEF_WAIT_MS}")
            try:
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    db.executemany(sql, rows)
            finally:
                db.execute(f"PRAGMA busy_timeout = {timeout}")

    def is_intact(self) -> bool:
        return self.rows("PRAGMA quick_check(1)") == [("ok",)]

    def head(self) -> str | None:
        """The commit that HEAD was at the last refresh."""
        rows = self.rows("SELECT json_extract(value, '$') FROM meta WHERE key = 'head'")
        return rows[0][0] if rows else None

    def _records(self, query: str, parameters: Sequence[object] = ()) -> list[Record]:
        """The records whose numbers a query gives, in its order."""
        return list(self.by_number(number for (number,) in self.rows(query, parameters)).values())

    def find(self, name: str) -> list[Record]:
        """The record with that id or path or else, up to a handful, those whose id starts so."""
        with self._lock:
            return list(self.by_number(self.named(name.strip())).values())

    def named(self, name: str) -> list[int]:
        """The numbers of the records that `find` gives."""
        return tables.find(self.rows, name)

    def get(self, name: str) -> Record:
        """The one record that an id, a unique start of one, or a path names."""
        found = self.find(name)
        if not found and os.path.isfile(name):  # as a shell completes it, from any folder
            path = os.path.realpath(name).removeprefix(os.path.join(self.source.repo.root, ""))
            found = self.find(path.replace(os.sep, "/"))
        if len(found) > 1:
            choices = "".join(f"\n  {record.id}  {record.title}" for record in found[:5])
            raise OakError(f"{name!r} starts more than one id. Give more of it:{choices}")
        if found:
            return found[0]
        for problem in self.problems():
            if name and name.lower() in problem.path.lower():
                raise problem
        raise OakError(f"No record has the id {name[:80]!r}. Find it with `oak search` or `oak memories`.")

    def select(self, where: Filter, limit: int | None = None, offset: int = 0) -> list[Record]:
        """The records that pass, newest first."""
        test, values = where.sql()
        page = f"SELECT number FROM records WHERE {test} ORDER BY created DESC, id DESC LIMIT ? OFFSET ?"
        bounds = (-1 if limit is None else min(limit, 2**62), min(offset, 2**62))
        return self._records(page, (*values, *bounds))

    def count(self, where: Filter) -> int:
        test, values = where.sql()
        return int(self.rows(f"SELECT count(*) FROM records WHERE {test}", values)[0][0])

    def tally(self) -> list[Tally]:
        query = "SELECT kind, type, status, archived, count(*) FROM records WHERE served GROUP BY 1, 2, 3, 4"
        return [Tally(*row) for row in self.rows(query)]

    def tag_counts(self, limit: int) -> dict[str, int]:
        """The most used tags, with the number of records that have each."""
        return dict(
            self.rows("SELECT tag, count(*) FROM tags GROUP BY tag ORDER BY 2 DESC, 1 LIMIT ?", [limit])
        )

    def numbers(self, where: Filter) -> list[int]:
        test, values = where.sql()
        # One JSON array is several times quicker to fetch than a row for each.
        return list(
            json.loads(self.rows(f"SELECT json_group_array(number) FROM records WHERE {test}", values)[0][0])
        )

    def by_number(self, numbers: Iterable[int]) -> dict[int, Record]:
        """Those of the records that still exist, in the order asked for."""
        wanted = [int(number) for number in numbers]
        query = f"SELECT {RECORD_COLUMNS} FROM {RECORD_TABLES} WHERE number {_ONE_OF}"
        found = {number: parts for number, *parts in self.rows(query, (json.dumps(wanted),))}
        return {number: tables.record(*found[number]) for number in wanted if number in found}

    def by_id(self, ids: Iterable[str]) -> dict[str, Record]:
        """Those of the records that exist, by their whole ids."""
        query = "SELECT number FROM json_each(?) asked JOIN records ON records.id = asked.value WHERE served"
        return {record.id: record for record in self._records(query, [json.dumps(list(ids))])}

    def ids(self, where: Filter = EVERYTHING, among: Iterable[str] | None = None) -> dict[str, int]:
        """The number of each record that passes and has one of the ids `among`, by its id in lower case."""
        test, values = _among(where, among)
        return dict(self.rows(f"SELECT lower(id), number FROM records WHERE {test}", values))

    def brief(self, numbers: Iterable[int]) -> list[tuple[int, str, int, str | None]]:
        """Each record's number, id, importance and time, which is quicker than reading it whole."""
        query = f"SELECT number, id, importance, created FROM records WHERE number {_ONE_OF}"
        return self.rows(query, (json.dumps(list(numbers)),))

    def anchors(self) -> list[tuple[str, str]]:
        """Each anchor's path or glob, and the anchor as it is written."""
        return self.rows("SELECT DISTINCT path, anchor FROM anchors")

    def anchored_at(self, paths: Iterable[str], where: Filter) -> list[Record]:
        """The records that pass and have an anchor with exactly one of these paths or globs."""
        test, values = where.sql()
        anchored = f"SELECT number FROM anchors WHERE path {_ONE_OF}"
        query = f"SELECT number FROM records WHERE {test} AND number IN ({anchored})"
        return self._records(query, [*values, json.dumps(list(paths))])

    def fingerprints(
        self, where: Filter, anchors: Sequence[str] | None = None
    ) -> list[tuple[str, str, str, str | None]]:
        """The record's id and path, the anchor and its fingerprint: for every anchor, or for these."""
        test, values = where.sql()
        if anchors is not None:
            test, values = f"anchor {_ONE_OF} AND {test}", [json.dumps(anchors), *values]
        query = f"""SELECT id, files.path, anchor, fingerprint
            FROM anchors CROSS JOIN records USING (number) JOIN files USING (number) WHERE {test}"""
        return self.rows(query, values)

    def anchors_with_order(self, where: Filter) -> list[tuple[str, str, str, str, str]]:
        """Each anchor's path and text, and its record's id, type and a key to sort by importance and age."""
        test, values = where.sql()
        query = f"""SELECT path, anchor, id, type, printf('%02d%s', importance, created)
            FROM anchors CROSS JOIN records USING (number) WHERE {test}"""
        return self.rows(query, values)

    def listed_names(
        self, where: Filter, ids: Iterable[str] | None = None
    ) -> list[tuple[str, str, str, str]]:
        """For each file in which a record lists names: its id and path, the file, and the names as JSON."""
        test, values = _among(where, ids)
        query = f"""SELECT id, files.path, names.path, json
            FROM names CROSS JOIN records USING (number) JOIN files USING (number) WHERE {test}"""
        return self.rows(query, values)

    def without_names(
        self, where: Filter, ids: Iterable[str] | None = None
    ) -> list[tuple[str, str, str, bool]]:
        """The id, path and content hash of each record with no `names`, and whether it has anchors."""
        test, values = _among(where, ids)
        query = f"""SELECT id, path, hex(content), number IN (SELECT number FROM anchors)
            FROM records JOIN files USING (number) WHERE {test} AND NOT lists_names"""
        return self.rows(query, values)

    def revisions(self, where: Filter) -> dict[str, int]:
        """By id, the revision of the catalog at which each record that passes last changed."""
        test, values = where.sql()
        return dict(
            self.rows(f"SELECT id, revision FROM records JOIN changes USING (number) WHERE {test}", values)
        )

    def with_links_or_unknown_keys(self) -> list[Record]:
        """Most records have neither. An imported record's unknown keys are its source's, and don't count."""
        return self._records(
            """SELECT number FROM records JOIN documents USING (number)
            WHERE served AND kind != 'source' AND (
                number IN (SELECT number FROM links) OR json_extract(json, '$.superseded_by') NOTNULL
                OR json_extract(json, '$.extra') NOTNULL
                AND json_extract(json, '$.extra.imported_from') ISNULL
            )"""
        )

    def titles(self, where: Filter) -> list[tuple[str, str, list[str]]]:
        """The id, title and tags of each record that passes."""
        test, values = where.sql()
        query = f"""SELECT id, json_extract(json, '$.title'), coalesce(json_extract(json, '$.tags'), '[]')
            FROM records JOIN documents USING (number) WHERE {test}"""
        return [(id, title or "", json.loads(tags)) for id, title, tags in self.rows(query, values)]

    def anchor_paths(self, numbers: Iterable[int]) -> list[tuple[int, str]]:
        """The path or glob of each of these records' anchors, with the record's number."""
        return self.rows(
            f"SELECT number, path FROM anchors WHERE number {_ONE_OF}", (json.dumps(list(numbers)),)
        )

    def text_keys(self) -> dict[int, int]:
        """By number, a hash of each record's id and searchable text."""
        return dict(self.rows("SELECT number, text_key FROM records WHERE served"))

    def changed_since(self, version: str | None) -> tuple[dict[int, Record], list[int]] | None:
        """By number, the records that changed after a version, and the numbers of deleted ones.

        None if the catalog has been rebuilt since, and so can't tell.
        """
        build, _, revision = (version or "").partition("-")
        if build != self.build:
            return None
        query = "SELECT number, served FROM changes LEFT JOIN records USING (number) WHERE revision > ?"
        rows = self.rows(query, (int(revision),))
        changed = self.by_number(number for number, served in rows if served)
        return changed, [number for number, _ in rows if number not in changed]

    def linking(self, link: str, id: str) -> list[Record]:
        """The records whose `supersedes`, `confirms`, `contradicts` or `distinct` names that id."""
        query = (
            "SELECT number FROM links JOIN records USING (number) WHERE served AND link = ? AND target = ?"
        )
        return self._records(query, (link, id))

    def fixed(self) -> list[Record]:
        """The records that a fix commit or its revert gave a status that their files don't have yet."""
        query = "SELECT number FROM overlays WHERE json_extract(json, '$.superseded_by') IS NULL"
        return self._records(query)

    def problems(self) -> list[FileError]:
        """Files that can't be served, and values that were passed over."""
        rows = self.rows(
            """SELECT path, line, cause, kind, key FROM problems CROSS JOIN files USING (number)
            UNION ALL SELECT path, 1, printf('duplicate id %s, which %s has too; give one a new id', id, (
                SELECT path FROM records kept JOIN files USING (number)
                WHERE kept.id = copy.id AND kept.served
            )), ?, NULL FROM records copy CROSS JOIN files USING (number) WHERE NOT served
            ORDER BY 1, 2, 3""",
            [Flaw.DUPLICATE_ID],
        )
        return [FileError(path, line, cause, Flaw(kind), key) for path, line, cause, kind, key in rows]


def _among(where: Filter, ids: Iterable[str] | None) -> tuple[str, list[object]]:
    """A filter's SQL, narrowed to some ids if they are given."""
    test, values = where.sql()
    return (test, values) if ids is None else (f"id {_ONE_OF} AND {test}", [json.dumps(list(ids)), *values])
