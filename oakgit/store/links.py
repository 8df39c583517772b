"""What records say about one another: which repeat, which conflict, which may replace another, and ratings.

Every search imports this module, and a named tuple is quicker to define than a dataclass.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from oakgit import parsing
from oakgit.records.model import Record
from oakgit.store.catalog import Catalog
from oakgit.store.filters import Filter

_LINKED = """SELECT new.id, coalesce(old.id, target) FROM links CROSS JOIN records new USING (number)
    LEFT JOIN records old ON old.id = target AND old.served WHERE new.served AND link = ?"""
_CERTAIN_REPEATS = """SELECT id, target FROM links CROSS JOIN records USING (number)
    WHERE link = 'confirms' AND served AND NOT EXISTS (SELECT 1 FROM links guess
        WHERE guess.number = links.number AND guess.link = 'resembles' AND guess.target = links.target)"""
_OPEN = """SELECT DISTINCT new.id, old.id FROM links
    CROSS JOIN records new USING (number) CROSS JOIN records old ON old.id = target
    WHERE link IN ('resembles', 'contradicts') AND new.number != old.number
    AND new.served AND new.status = 'active' AND NOT new.archived
    AND old.served AND old.status = 'active' AND NOT old.archived
    AND NOT EXISTS (SELECT 1 FROM links apart WHERE apart.link = 'distinct' AND (
        apart.number = new.number AND apart.target = old.id OR
        apart.number = old.number AND apart.target = new.id))
    ORDER BY new.created DESC, new.id DESC, old.id"""


class Rating(NamedTuple):
    useful: bool
    rater: tuple[str | None, str | None]
    """The author and the session."""
    record: Record


class Links(NamedTuple):
    """Each field is keyed by id, and has only the records that are linked or rated."""

    groups: dict[str, set[str]]
    """All that repeat one another, however many links apart."""
    conflicts: dict[str, set[str]]
    ratings: dict[str, list[Rating]]

    def latest_ratings(self, ids: Iterable[str]) -> list[Rating]:
        """The latest rating that each rater gave to any of these."""
        ratings = [rating for id in ids for rating in self.ratings.get(id, ())]
        ratings.sort(key=lambda rating: (rating.record.created or "", rating.record.id))
        return list({rating.rater: rating for rating in ratings}.values())


class Pairs(NamedTuple):
    """Likely pairs that nobody has answered. Both memories are served, the newer first and marked."""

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


def linked_pairs(catalog: Catalog, link: str) -> list[tuple[str, str]]:
    """For each link of one kind, the id of the record that has it and the id that it names."""
    return catalog.rows(_LINKED, [link])


def certain_repeats(catalog: Catalog) -> list[tuple[str, str]]:
    """The same for `confirms`, without the links that are still a guess."""
    return catalog.rows(_CERTAIN_REPEATS)


def read_links(catalog: Catalog) -> Links:
    return _links(catalog, catalog.version)


def open_pairs(catalog: Catalog) -> Pairs:
    return _pairs(catalog, catalog.version)


def join(groups: dict[str, set[str]], one: str, other: str) -> None:
    """Merge the groups of two ids."""
    smaller, larger = sorted((groups.setdefault(id, {id}) for id in (one, other)), key=len)
    if smaller is not larger:
        larger |= smaller
        groups |= dict.fromkeys(smaller, larger)


@lru_cache(maxsize=4)
def _links(catalog: Catalog, version: str) -> Links:
    groups: dict[str, set[str]] = {}
    for new, old in linked_pairs(catalog, "confirms"):
        join(groups, new, old)
    conflicts: dict[str, set[str]] = defaultdict(set)
    for new, old in linked_pairs(catalog, "contradicts"):
        conflicts[new].add(old)
        conflicts[old].add(new)
    ratings: dict[str, list[Rating]] = defaultdict(list)
    for record in catalog.select(Filter(kinds=("feedback",))):
        try:
            useful = parsing.flag(record.extra.get("useful"))
        except ValueError:
            continue
        ratings[str(record.extra.get("learning"))].append(
            Rating(useful, (record.author, record.session), record)
        )
    return Links(groups, dict(conflicts), dict(ratings))


@lru_cache(maxsize=4)
def _pairs(catalog: Catalog, version: str) -> Pairs:
    pairs = Pairs({}, {})
    for new, old in catalog.rows(_OPEN):
        pairs.older.setdefault(new, []).append(old)
        pairs.newer.setdefault(old, []).append(new)
    return pairs
