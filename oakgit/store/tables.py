"""The tables of `cache.db`, and how a record is stored in them and loaded."""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from oakgit import __version__
from oakgit.records.anchors import Anchor
from oakgit.records.model import LINKS, TRANSITIONS, Record, Transition

FILE = "cache.db"

# `records` is kept narrow, because filters scan it. The copies of a duplicate id are not `served`.
SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT)",
    "CREATE TABLE folders (name TEXT PRIMARY KEY, digest TEXT)",
    """CREATE TABLE files (number INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, folder TEXT,
        signature TEXT, content BLOB)""",
    "CREATE INDEX files_by_folder ON files (folder, path, signature)",
    """CREATE TABLE records (number INTEGER PRIMARY KEY, id TEXT COLLATE NOCASE, served INTEGER, kind TEXT,
        type TEXT, status TEXT, archived INTEGER, created TEXT, author TEXT, session TEXT,
        importance INTEGER, text_key INTEGER, fixed_by TEXT, lists_names INTEGER)""",
    "CREATE INDEX records_by_id ON records (id)",
    "CREATE INDEX records_by_kind ON records (kind, status, archived, served, created DESC, id DESC, type)",
    "CREATE INDEX records_by_age ON records (created)",
    "CREATE INDEX records_unserved ON records (served) WHERE NOT served",
    "CREATE INDEX records_fixed ON records (fixed_by) WHERE fixed_by IS NOT NULL",
    "CREATE TABLE documents (number INTEGER PRIMARY KEY, json TEXT)",
    # The date and author that history gives a record, and the status that commits and other records give it.
    "CREATE TABLE origins (number INTEGER PRIMARY KEY, json TEXT, committed INTEGER)",
    "CREATE TABLE overlays (number INTEGER PRIMARY KEY, json TEXT, file_status TEXT)",
    "CREATE TABLE tags (number INTEGER, tag TEXT, PRIMARY KEY (number, tag)) WITHOUT ROWID",
    "CREATE INDEX tags_by_tag ON tags (tag)",
    """CREATE TABLE anchors (number INTEGER, path TEXT, anchor TEXT, fingerprint TEXT,
        PRIMARY KEY (number, anchor)) WITHOUT ROWID""",
    "CREATE INDEX anchors_by_path ON anchors (path)",
    "CREATE TABLE names (number INTEGER, path TEXT, json TEXT, PRIMARY KEY (number, path)) WITHOUT ROWID",
    """CREATE TABLE links (number INTEGER, link TEXT, target TEXT COLLATE NOCASE,
        PRIMARY KEY (number, link, target)) WITHOUT ROWID""",
    "CREATE INDEX links_by_target ON links (target)",
    "CREATE TABLE problems (number INTEGER, line INTEGER, cause TEXT, kind TEXT, key TEXT)",
    "CREATE INDEX problems_by_file ON problems (number)",
    # The revision at which each record, deleted ones too, last changed. Other caches update from this.
    "CREATE TABLE changes (number INTEGER PRIMARY KEY, revision INTEGER)",
    "CREATE INDEX changes_by_revision ON changes (revision)",
    "CREATE TABLE derived (name TEXT, key TEXT, token TEXT, value TEXT, PRIMARY KEY (name, key))",
)
LAYOUT = f"{__version__} {zlib.crc32(repr(SCHEMA).encode())}"
"""A catalog with another layout is rebuilt."""
OF_A_FILE = ("records", "documents", "origins", "overlays", "tags", "anchors", "names", "links", "problems")

RECORD_COLUMNS = "number, documents.json, origins.json, overlays.json"
RECORD_TABLES = (
    "records JOIN documents USING (number) LEFT JOIN origins USING (number) LEFT JOIN overlays USING (number)"
)

_TUPLES = ("tags", "files", *LINKS)


def insert(db: sqlite3.Connection, number: int, record: Record) -> None:
    from hashlib import blake2b  # which a command that only reads shouldn't wait for

    searchable = "\0".join(
        (record.id, record.title, record.body, record.context or "", *record.tags, *record.files)
    )
    text_key = int.from_bytes(blake2b(searchable.encode(), digest_size=8).digest()) >> 1
    db.execute(
        "INSERT INTO records VALUES (?, ?, 1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(number, record.id, record.kind, record.type, record.status, record.archived, record.created),
            *(record.author and record.author.casefold(), record.session, record.importance, text_key),
            *(record.resolved and record.resolved.commit, bool(record.names)),
        ),
    )
    stated = {name: value for name, value in vars(record).items() if value}
    db.execute("INSERT INTO documents VALUES (?, ?)", (number, dump(stated)))
    if not (record.created and record.author):
        db.execute("INSERT INTO origins VALUES (?, NULL, 0)", (number,))
    for tag in record.tags:
        db.execute("INSERT OR IGNORE INTO tags VALUES (?, ?)", (number, tag.casefold()))
    for file in record.files:
        anchor = (number, Anchor.parse(file).path, file, record.fingerprints.get(file))
        db.execute("INSERT OR IGNORE INTO anchors VALUES (?, ?, ?, ?)", anchor)
    named = [(number, path, dump(names)) for path, names in record.names.items() if names]
    db.executemany("INSERT INTO names VALUES (?, ?, ?)", named)
    for link in LINKS:
        for target in getattr(record, link):
            db.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", (number, link, target))


dump = json.JSONEncoder(default=vars, ensure_ascii=False, separators=(",", ":")).encode


def record(document: str, origin: str | None = None, overlay: str | None = None) -> Record:
    values: dict[str, Any] = json.loads(document)
    if origin:
        values = json.loads(origin) | values
    if overlay:
        values |= json.loads(overlay)
    for name, value in values.items():
        if name in _TUPLES:
            values[name] = tuple(value)
        elif name in TRANSITIONS and value:
            values[name] = Transition(**value)
    return Record(**values)


def meta(db: sqlite3.Connection, key: str) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row and json.loads(row[0])


def set_meta(db: sqlite3.Connection, key: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, dump(value)))


def mark_as_ours(db: sqlite3.Connection, inode: int) -> None:
    """Store the file's inode in it, so that a database that came with a clone is never trusted."""
    set_meta(db, "layout", [LAYOUT, inode])
    set_meta(db, "build", os.urandom(8).hex())


def are_ours(db: sqlite3.Connection, inode: int) -> bool:
    has_meta = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'meta' AND type = 'table'").fetchone()
    return bool(has_meta) and ("layout", dump([LAYOUT, inode])) in db.execute("SELECT * FROM meta").fetchall()


def find(query: Callable[[str, Sequence[object]], Iterable[Any]], name: str, limit: int = 6) -> list[int]:
    """The records that an id or a path names exactly or, failing that, whose id starts with it."""
    exact = "id = ?1 OR number = (SELECT number FROM files WHERE path = ?1)"
    begins = "id >= ?1 AND id < ?1 || char(0x10FFFF)"
    attempts = [(exact, name), (begins, name), *((begins, f"{letter}-{name}") for letter in "mpb")]
    for test, value in attempts if name else ():
        if rows := list(
            query(f"SELECT number FROM records WHERE served AND ({test}) LIMIT ?2", (value, limit))
        ):
            return [number for (number,) in rows]
    return []


def revision(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(revision), 0) FROM changes").fetchone()[0])
