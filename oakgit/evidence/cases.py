"""Gathering what speaks for and against a memory: its repeats, its opponents, its ratings and its uses."""

from collections.abc import Collection, Iterable, Iterator

from oakgit.evidence.confidence import Case
from oakgit.evidence.ledger import ledger
from oakgit.journal import uses
from oakgit.records.model import Record
from oakgit.store.catalog import Catalog
from oakgit.store.store import Store


def cases(store: Store, catalog: Catalog, records: dict[str, Record]) -> Iterator[Case]:
    """One for each group that the records, given by id, belong to."""
    book, used = ledger(catalog), uses.users(store.repo)

    def with_repeats(ids: Collection[str]) -> set[str]:
        found = set(ids)
        for group in {id(book.groups[one]): book.groups[one] for one in ids if one in book.groups}.values():
            found |= group
        return found

    def disputing(ids: Iterable[str]) -> set[str]:
        return with_repeats([other for one in ids for other in book.conflicts.get(one, ())])

    related = with_repeats(records)
    known = catalog.by_id((related | disputing(related)) - records.keys()) | records
    done: set[str] = set()
    for record in records.values():
        if record.id in done:
            continue
        # A closed memory is no evidence for those that still stand, and doesn't take them with it.
        group = book.groups.get(record.id, {record.id})
        ids = [one for one in group if one in known and known[one].is_live == record.is_live]
        others = [known[one] for one in disputing(ids) - group if record.is_live and one in known]
        done.update(ids)
        yield Case(
            members=sorted((known[one] for one in ids), key=_seniority),
            opponents=sorted((other for other in others if other.is_live), key=_seniority),
            ratings=book.verdicts(ids),
            uses=len({user for one in ids for user in used.get(one, ())}),
        )


def _seniority(record: Record) -> tuple[str, bool, str]:
    # Two may be written in one second, and then the one that repeats the other is the later.
    return record.created or "9999", bool(record.confirms), record.id
