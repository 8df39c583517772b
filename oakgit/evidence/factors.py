"""How evidence moves a search's scores. Every search imports this module, so it loads little."""

from collections.abc import Mapping

from oakgit.evidence.ledger import ledger
from oakgit.journal import uses
from oakgit.store.catalog import Catalog
from oakgit.store.store import Store

TESTIMONY_IN_RANKING = 0.2
"""Being repeated or disputed says more about whether a memory is true than about whether it is wanted."""


def factors(store: Store, catalog: Catalog, numbers: Mapping[str, int]) -> dict[int, float]:
    """By number, what feedback and other memories make of a search score, for numbers given by id."""
    book = ledger(catalog)
    known = (book.groups, book.conflicts, book.ratings, uses.users(store.repo))
    notable = {id: numbers[id] for each in known for id in numbers.keys() & each.keys()}
    if not notable:
        return {}
    from oakgit.evidence.cases import cases
    from oakgit.evidence.confidence import feedback, testimony

    found: dict[int, float] = {}
    for case in cases(store, catalog, catalog.by_id(notable)):
        factor = 1 + sum(term.value for term in feedback(case))
        factor += TESTIMONY_IN_RANKING * sum(term.value for term in testimony(case))
        found |= {notable[member.id]: factor for member in case.members if member.id in notable}
    return found
