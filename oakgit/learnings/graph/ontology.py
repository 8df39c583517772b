"""The graph of people, systems, files and learnings, kept in SQLite so that nothing holds all of it."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from oakgit import files
from oakgit.errors import OakError
from oakgit.learnings.graph import tables
from oakgit.learnings.graph.nodes import Node, is_thing, thing
from oakgit.learnings.graph.tables import ONE_OF
from oakgit.learnings.graph.updating import Grounds, grounds, update
from oakgit.store.store import Store

_FILE = "graph-2.db"  # raise the number with any change to the tables, or to what goes into them
# An update that is cut short leaves no seal, so SQLite needn't guard against that.
_UNGUARDED = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -32000;"
_TRUSTED_FIRST = "confidence DESC, seen DESC"
_EDGES = """(SELECT source AS this, relation, target AS other, count FROM links
    UNION ALL SELECT target, relation, source, count FROM links)"""
_DEGREE = """(SELECT count(*) FROM links WHERE source = asked.value)
    + (SELECT count(*) FROM links WHERE target = asked.value)"""


class Ontology:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def _of(self, ids: Iterable[str], query: str, *values: object) -> list[Any]:
        return self._db.execute(query, [json.dumps(list(ids)), *values]).fetchall()

    def things(self) -> list[Node]:
        return [thing(id) for (id,) in self._db.execute("SELECT id FROM things")]

    def learnings(self, type: str | None) -> list[str]:
        """The ids of the learnings of one type or of all, the most trusted first."""
        query = f"SELECT id FROM learnings WHERE {'type = ?' if type else '? IS NULL'}"
        return [id for (id,) in self._db.execute(f"{query} ORDER BY {_TRUSTED_FIRST}, id", [type])]

    def nodes(self, ids: Iterable[str]) -> dict[str, Node]:
        """The things, and after them the learnings, the most trusted first."""
        ids = list(ids)
        query = f"SELECT id, type, name, confidence FROM learnings WHERE id {ONE_OF}"
        learnt = map(Node._make, self._of(ids, f"{query} ORDER BY {_TRUSTED_FIRST}, id"))
        return {node.id: node for node in (*map(thing, filter(is_thing, ids)), *learnt)}

    def degrees(self, ids: Iterable[str]) -> dict[str, int]:
        return dict(self._of(ids, f"SELECT value, {_DEGREE} FROM json_each(?) asked"))

    def globs(self, type: str) -> dict[str, list[str]]:
        """For each learning of a type that is anchored to globs, those in lower case."""
        rows = self._db.execute("SELECT id, globs FROM learnings WHERE type = ? AND globs != ''", [type])
        return {id: globs.split("\n") for id, globs in rows}

    def texts(self, words: Iterable[str]) -> dict[str, str]:
        """The summary and tags, in lower case, of each learning that has all of these in them."""
        patterns = [tables.holding(word) for word in words]
        tests = " AND ".join(["1", *("text GLOB ?" for _ in patterns)])
        return dict(self._db.execute(f"SELECT id, text FROM texts WHERE {tests}", patterns))

    def steps(self, ids: Iterable[str], relation: str, *, onward: bool) -> list[tuple[str, int]]:
        """The far end and the count of each such link from these or, unless `onward`, to them."""
        near, far = ("source", "target") if onward else ("target", "source")
        return self._of(
            ids, f"SELECT {far}, count FROM links WHERE {near} {ONE_OF} AND relation = ?", relation
        )

    def neighbours(self, id: str) -> list[tuple[str, str, str, int]]:
        """The relation, the far end, its type and the count of each link either way, strongest first."""
        query = f"""SELECT relation, other, coalesce(type, substr(other, 1, instr(other, ':') - 1)), count
            FROM {_EDGES} LEFT JOIN learnings ON id = other
            WHERE this = ? ORDER BY count DESC, {_TRUSTED_FIRST}, other, relation"""
        return self._db.execute(query, [id]).fetchall()

    def links(self, ids: Iterable[str]) -> list[tuple[str, str, str, int]]:
        """The source, relation, target and count of each link among these."""
        query = """SELECT source, relation, target, count FROM json_each(?1) asked
            CROSS JOIN links ON source = asked.value WHERE +target IN (SELECT value FROM json_each(?1))"""
        return self._of(ids, query)


@contextmanager
def ontology(store: Store) -> Iterator[Ontology]:
    """The graph as it is now, which nobody else reads or changes meanwhile."""
    path = Path(store.cache, _FILE)
    with store.steady(), files.lock(str(path.with_name("graph.lock"))):
        try:
            _level(store, path)
            with closing(sqlite3.connect(path)) as db:
                yield Ontology(db)
        except sqlite3.DatabaseError as error:
            path.unlink(missing_ok=True)
            raise OakError(f"Can't use {path}: {error}. The next command builds it again.") from None


def _level(store: Store, path: Path) -> None:
    """Update the graph. Its seal holds its grounds and its file's stamp, and is absent meanwhile."""
    seal = path.with_name("graph.json")
    new = grounds(store)
    old = _sealed(path, seal, store.catalog().build)
    if old == new:
        return
    seal.unlink(missing_ok=True)
    if old is None:
        path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(_UNGUARDED + ("" if old else tables.SCHEMA))
        update(db, store, old or Grounds(), new)
    files.write_atomic(str(seal), json.dumps([files.stamp(str(path)), vars(new)]).encode())


def _sealed(path: Path, seal: Path, build: str) -> Grounds | None:
    """The grounds of the graph on disk, if it is just as oak left it and follows the present catalog."""
    with suppress(OSError, ValueError, TypeError):
        stamp, fields = json.loads(seal.read_bytes())
        old = Grounds(**fields)
        if stamp == files.stamp(str(path)) and old.version.startswith(build):
            return old
    return None
