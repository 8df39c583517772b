"""Likely pairs that nobody has answered. Both memories are served, the newer first and marked."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from oakgit.store.catalog import Catalog

_OPEN = """SELECT DISTINCT new.id, old.id FROM links
    CROSS JOIN records new USING (number) CROSS JOIN records old ON old.id = target
    WHERE link IN ('resembles', 'contradicts') AND new.number != old.number
    AND new.served AND new.status = 'active' AND NOT new.archived
    AND old.served AND old.status = 'active' AND NOT old.archived
    AND NOT EXISTS (SELECT 1 FROM links apart WHERE apart.link = 'distinct' AND (
        apart.number = new.number AND apart.target = old.id OR
        apart.number = old.number AND apart.target = new.id))
    ORDER BY new.created DESC, new.id, old.id"""


class Pairs(NamedTuple):
    older: dict[str, list[str]]
    """By a memory's id, the older ones that it may replace or repeat."""
    newer: dict[str, list[str]]
    """The other way round, newest first."""

    def newer_first(self, ids: Iterable[str]) -> list[str]:
        """The ids in their order, but with each newer memory moved in front of the older one of its pair."""
        wanted, ordered = dict.fromkeys(ids), dict[str, None]()

        def place(id: str) -> None:
            del wanted[id]
            for newer in self.newer.get(id, ()):
                if newer in wanted:
                    place(newer)
            ordered[id] = None

        while wanted:
            place(next(iter(wanted)))
        return list(ordered)

    def mark(self, id: str) -> str | None:
        """What to say beside a memory that is in a pair."""
        if id in self.newer:
            return f"{self.newer[id][0]} is newer and may replace it"
        return f"newer than {self.older[id][0]}" if id in self.older else None


def open_pairs(catalog: Catalog) -> Pairs:
    return _read(catalog, catalog.version)


@lru_cache(maxsize=4)
def _read(catalog: Catalog, version: str) -> Pairs:
    pairs = Pairs({}, {})
    for new, old in catalog.rows(_OPEN):
        pairs.older.setdefault(new, []).append(old)
        pairs.newer.setdefault(old, []).append(new)
    return pairs
