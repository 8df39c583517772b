"""What records say about one another: which repeat, which conflict, and how they were rated.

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

_LINKS = """SELECT link, new.id, coalesce(old.id, target) FROM links CROSS JOIN records new USING (number)
    LEFT JOIN records old ON old.id = target AND old.served
    WHERE new.served AND link IN ('confirms', 'contradicts')"""


class Rating(NamedTuple):
    useful: bool
    rater: tuple[str | None, str | None]
    """The author and the session."""
    record: Record


class Ledger(NamedTuple):
    """Each is keyed by id, and leaves out the many records of which nothing is said."""

    groups: dict[str, set[str]]
    """All that repeat one another, however many links apart."""
    conflicts: dict[str, set[str]]
    ratings: dict[str, list[Rating]]

    def verdicts(self, ids: Iterable[str]) -> list[Rating]:
        """The latest rating that each rater gave to any of these."""
        ratings = [rating for id in ids for rating in self.ratings.get(id, ())]
        ratings.sort(key=lambda rating: (rating.record.created or "", rating.record.id))
        return list({rating.rater: rating for rating in ratings}.values())


def ledger(catalog: Catalog) -> Ledger:
    return _read(catalog, catalog.version)


def join(groups: dict[str, set[str]], one: str, other: str) -> None:
    """Merge the groups of two ids."""
    smaller, larger = sorted((groups.setdefault(id, {id}) for id in (one, other)), key=len)
    if smaller is not larger:
        larger |= smaller
        groups |= dict.fromkeys(smaller, larger)


@lru_cache(maxsize=4)
def _read(catalog: Catalog, version: str) -> Ledger:
    groups: dict[str, set[str]] = {}
    conflicts: dict[str, set[str]] = defaultdict(set)
    for link, new, old in catalog.rows(_LINKS):
        if link == "contradicts":
            conflicts[new].add(old)
            conflicts[old].add(new)
        else:
            join(groups, new, old)
    ratings: dict[str, list[Rating]] = defaultdict(list)
    for record in catalog.select(Filter(kinds=("feedback",))):
        try:
            useful = parsing.flag(record.extra.get("useful"))
        except ValueError:
            continue
        ratings[str(record.extra.get("learning"))].append(
            Rating(useful, (record.author, record.session), record)
        )
    return Ledger(groups, dict(conflicts), dict(ratings))
