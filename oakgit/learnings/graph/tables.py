"""The graph's SQLite tables, in which what one learning gave can be taken back without the rest."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping

Row = tuple[str, ...]

# `names`, `things` and `links` count how often each row was given, and `given` says by whom.
SCHEMA = """
CREATE TABLE records (number INTEGER PRIMARY KEY, id);
CREATE TABLE learnings (id PRIMARY KEY, type, name, confidence, seen, globs) WITHOUT ROWID;
CREATE INDEX learnings_by_trust ON learnings (type, confidence DESC, seen DESC);
CREATE INDEX learnings_with_globs ON learnings (type) WHERE globs != '';
CREATE TABLE texts (id PRIMARY KEY, text, anchors, cues);
CREATE TABLE names (short, holder, count, PRIMARY KEY (short, holder)) WITHOUT ROWID;
CREATE TABLE things (id PRIMARY KEY, count) WITHOUT ROWID;
CREATE TABLE links (source, relation, target, count, PRIMARY KEY (source, relation, target)) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target, relation, count);
CREATE TABLE given (into_table, giver, rows, PRIMARY KEY (into_table, giver)) WITHOUT ROWID;
"""
ONE_OF = "IN (SELECT value FROM json_each(?))"

_KEYS = {"names": ("short", "holder"), "things": ("id",), "links": ("source", "relation", "target")}


def give(db: sqlite3.Connection, table: str, rows: Mapping[str, Iterable[Row]]) -> dict[Row, int]:
    """Put these rows in the place of what each giver gave before. The result is that of `tally`."""
    listed = {giver: list(own) for giver, own in rows.items()}
    change = Counter(row for own in listed.values() for row in own)
    taking = f"DELETE FROM given WHERE into_table = ? AND giver {ONE_OF} RETURNING rows"
    for (before,) in db.execute(taking, (table, json.dumps(list(listed)))).fetchall():
        change.subtract(map(tuple, json.loads(before)))
    kept = ((table, giver, json.dumps(own)) for giver, own in listed.items() if own)
    db.executemany("INSERT INTO given VALUES (?, ?, ?)", kept)
    return tally(db, table, change)


def tally(db: sqlite3.Connection, table: str, change: Mapping[Row, int]) -> dict[Row, int]:
    """Add to the counts of some rows. Gives those that came, with 1, and those that went, with -1."""
    adding = f"""INSERT INTO {table} VALUES ({"?, " * len(_KEYS[table])} ?)
        ON CONFLICT DO UPDATE SET count = count + excluded.count RETURNING count"""
    removing = f"DELETE FROM {table} WHERE {' AND '.join(f'{key} = ?' for key in _KEYS[table])}"
    moved = {}
    for row, step in change.items():
        if step:
            ((count,),) = db.execute(adding, (*row, step))
            if count == step:
                moved[row] = 1
            elif count == 0:
                db.execute(removing, row)
                moved[row] = -1
    return moved


def holding(word: str) -> str:
    """A GLOB pattern for any text with the word in it, which SQLite finds far sooner than with `instr`."""
    return "*" + re.sub(r"[*?[]", r"[\g<0>]", word[:100]) + "*"
