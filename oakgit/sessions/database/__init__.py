"""The public SQL database, `.oak/ci/activities.db`, which is derived from the journal and the records.

This module finds, creates and connects to the file. Hooks import it.
"""

import os
import sqlite3

from oakgit import files, parsing
from oakgit.git.ignored_folders import derived_folder
from oakgit.git.repo import Repo
from oakgit.journal import JsonObject, presence

PATH = ".oak/ci/activities.db"
VERSION = 6
SEARCH_INDEX = "sessions"
"""The name of the search index that is made from this database."""

_FALLBACK_NAME = "activities.oakgit.db"
_APPLICATION_ID = int.from_bytes(b"OAKG")
_MARKER_SUFFIX = "-oakgit"


def is_foreign(path: str) -> bool:
    """Whether something that oakgit didn't write is there, such as OAK's own database."""
    if not os.path.exists(path) or not os.path.getsize(path):
        return False
    if header := _header(path):
        return header[0] != _APPLICATION_ID
    # The header is damaged, so go by the empty marker file that `_create` puts beside the database.
    return not os.path.exists(path + _MARKER_SUFFIX)


def is_usable(path: str) -> bool:
    """Whether this version of oakgit made it."""
    return _header(path) == (_APPLICATION_ID, VERSION)


def _header(path: str) -> tuple[int, int] | None:
    """The application id and version in a database's header, read without touching it or its log."""
    # Not with open(): closing any descriptor of the file would drop other threads' locks on it.
    try:
        db = sqlite3.connect(uri(path, "mode=ro&immutable=1"), uri=True)
        try:
            # While another process checkpoints, the header counts pages that aren't there yet.
            db.execute("PRAGMA writable_schema = ON")
            (owner,) = db.execute("PRAGMA application_id").fetchone()
            (version,) = db.execute("PRAGMA user_version").fetchone()
            return owner, version
        finally:
            db.close()
    except sqlite3.Error:
        return None


def uri(path: str, options: str) -> str:
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    return f"file:{escaped}?{options}"


def location(repo: Repo) -> str:
    """Where the database is. It has another name for as long as OAK's own database is at `PATH`."""
    folder = derived_folder(repo.root, "ci")
    usual = os.path.join(folder, os.path.basename(PATH))
    fallback = os.path.join(folder, _FALLBACK_NAME)
    if is_foreign(usual):
        return fallback
    if os.path.exists(fallback):
        remove(fallback)
    return usual


class _Connection(sqlite3.Connection):
    def __init__(self, path: str, timeout: float) -> None:
        super().__init__(uri(path, "mode=rw"), timeout=timeout, isolation_level=None, uri=True)
        self.path = path

    def close(self) -> None:
        """Keep the `-wal` and `-shm` files: a reader in a sandbox needs them and can't create them."""
        super().close()
        try:
            # The last writer removes them as it closes, and a read-only connection never does.
            reader = sqlite3.connect(uri(self.path, "mode=ro"), timeout=0, uri=True)
            reader.execute("PRAGMA user_version")
            reader.close()
        except sqlite3.Error:
            return


def connect(repo: Repo, *, wait: bool = True) -> sqlite3.Connection:
    """The database, created if need be, in autocommit. Without `wait`, a held lock soon raises."""
    path = location(repo)
    if not is_usable(path):
        with presence.Lock(repo, os.path.join(os.path.dirname(path), ".gitignore")):
            if not is_usable(path):
                _create(path)
    if os.access(path, os.W_OK):
        db: sqlite3.Connection = _Connection(path, timeout=60 if wait else 0.5)
    else:
        from oakgit.store.read_only import copy_in_memory

        db = copy_in_memory(path)
    db.row_factory = sqlite3.Row
    # No fsync, since all of it can be rebuilt. Deleted rows are overwritten, since they hold prompts.
    db.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF")
    return db


def _create(path: str) -> None:
    with open(os.path.join(os.path.dirname(__file__), "schema.sql"), encoding="utf-8") as file:
        schema = file.read()
    draft = f"{path}.{os.urandom(4).hex()}{files.DRAFT}"
    os.close(os.open(draft, os.O_CREAT, 0o600))  # it holds prompts
    db = sqlite3.connect(draft, isolation_level=None)
    db.executescript(
        f"""PRAGMA synchronous = OFF; PRAGMA application_id = {_APPLICATION_ID};
        PRAGMA user_version = {VERSION}; BEGIN; {schema} COMMIT; PRAGMA journal_mode = WAL"""
    )
    db.close()
    remove(path)
    files.write_atomic(path + _MARKER_SUFFIX, b"")
    os.replace(draft, path)


def remove(path: str) -> None:
    for suffix in ("", "-wal", "-shm", _MARKER_SUFFIX):
        if os.path.exists(path + suffix):
            os.remove(path + suffix)


def drop_search_index(root: str) -> None:
    """Tantivy only marks a document as deleted, so a deleted session's words would stay on disk."""
    from oakgit.store import derived

    derived.remove(os.path.join(derived_folder(root, "index"), SEARCH_INDEX))


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "no such table" in str(error)


def put(db: sqlite3.Connection, table: str, row: JsonObject) -> int:
    """Insert or replace one row, giving its rowid."""
    marks = ", ".join("?" * len(row))
    statement = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})"
    return db.execute(statement, list(row.values())).lastrowid or 0


def has_sessions(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM journals").fetchone())


def last_token(db: sqlite3.Connection, name: str) -> str | None:
    """The change token that an input, such as `catalog` or `sessions`, had when it was last read."""
    row = db.execute("SELECT token FROM change_tokens WHERE name = ?", [name]).fetchone()
    return row[0] if row else None


def set_token(db: sqlite3.Connection, name: str, token: str | None) -> None:
    put(db, "change_tokens", {"name": name, "token": token})


def times(column: str, time: float | str | None) -> JsonObject:
    """A time as the two columns that OAK has for it: text, and seconds since 1970."""
    if time is None:
        return {}
    epoch = parsing.epoch(time) if isinstance(time, str) else time
    return {column: parsing.stamp(epoch), f"{column}_epoch": int(epoch)}
