"""Statuses that a record's file doesn't state: from fix commits, their reverts and successors' links."""

import sqlite3
from typing import Any

from oakgit.records.model import Record
from oakgit.store import fixes, tables

Overlays = dict[int, dict[str, Any]]
"""By record number, the fields that override those of its file."""


def derive(db: sqlite3.Connection, found: list[fixes.Fix]) -> set[int]:
    """Recompute all the overlays, and return the numbers of those that changed."""
    before = set(db.execute("SELECT number, json FROM overlays"))
    db.execute(
        """UPDATE records SET status = (SELECT file_status FROM overlays WHERE number = records.number)
            WHERE number IN (SELECT number FROM overlays)"""
    )
    db.execute("DELETE FROM overlays")
    for number, overlay in (_from_fixes(db, found) | _from_successors(db)).items():
        db.execute(
            "INSERT INTO overlays SELECT number, ?, status FROM records WHERE number = ?",
            (tables.dump(overlay), number),
        )
        db.execute("UPDATE records SET status = ? WHERE number = ?", (overlay["status"], number))
    return {number for number, _ in before ^ set(db.execute("SELECT number, json FROM overlays"))}


def _from_fixes(db: sqlite3.Connection, found: list[fixes.Fix]) -> Overlays:
    overlays: Overlays = {}
    undone = fixes.reverted(found)
    for commit, revert in undone.items():
        fixed = "SELECT number FROM records WHERE fixed_by = ? AND kind = 'memory' AND status = 'resolved'"
        for (number,) in db.execute(fixed, (commit,)):
            overlays[number] = {"status": "active", "resolved": None, "reopened": revert.transition}
    for fix in (fix for fix in found if fix.commit in undone):
        # A rebase gives a recorded fix another id, and keeps its time.
        for number in (number for name in fix.resolves for number in tables.find(db.execute, name)):
            step = _as_in_file(db, number).resolved
            if step and step.commit and step.at == fix.at:
                reopened = undone[fix.commit].transition
                overlays[number] = {"status": "active", "resolved": None, "reopened": reopened}
    in_force = [(fix, name) for fix in found if fix.commit not in undone for name in fix.resolves]
    for fix, name in in_force:
        numbers = tables.find(db.execute, name)
        if len(numbers) != 1:
            continue
        record = _as_in_file(db, numbers[0])
        is_open = record.status == "active" or numbers[0] in overlays
        if record.kind == "memory" and is_open and fixes.applies(fix, record, found):
            overlays[numbers[0]] = {"status": "resolved", "resolved": fix.transition, "reopened": None}
    return overlays


def _from_successors(db: sqlite3.Connection) -> Overlays:
    """Of several successors the newest counts, and none that either record calls distinct."""
    rows = db.execute(
        """SELECT old.number, old.status, new.id FROM links
            CROSS JOIN records new USING (number) CROSS JOIN records old ON old.id = target
            WHERE link = 'supersedes' AND new.served AND old.number != new.number AND old.kind = 'memory'
            AND NOT EXISTS (SELECT 1 FROM links apart WHERE apart.link = 'distinct' AND (
                apart.number = new.number AND apart.target = old.id OR
                apart.number = old.number AND apart.target = new.id))
            ORDER BY new.created, new.id"""
    )
    return {
        number: {"status": "superseded" if status == "active" else status, "superseded_by": successor}
        for number, status, successor in rows
    }


def _as_in_file(db: sqlite3.Connection, number: int) -> Record:
    return tables.record(db.execute("SELECT json FROM documents WHERE number = ?", (number,)).fetchone()[0])
