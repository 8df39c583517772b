"""How evidence moves a search's scores. Every search imports this module, so it loads little."""

from collections.abc import Mapping

from oakgit.journal import uses
from oakgit.store.catalog import Catalog
from oakgit.store.links import read_links
from oakgit.store.store import Store

AGREEMENT_IN_RANKING = 0.2
"""Being repeated or disputed says more about whether a memory is true than about whether it is wanted."""


def factors(store: Store, catalog: Catalog, numbers: Mapping[str, int]) -> dict[int, float]:
    """By number, the factor by which ratings, uses, repeats and conflicts multiply a search score."""
    linked = read_links(catalog)
    known = (linked.groups, linked.conflicts, linked.ratings, uses.users(store.repo))
    notable = {id: numbers[id] for each in known for id in numbers.keys() & each.keys()}
    if not notable:
        return {}
    from oakgit.evidence.confidence import agreement, feedback, gather

    found: dict[int, float] = {}
    for evidence in gather(store, catalog, catalog.by_id(notable)):
        factor = 1 + sum(term.value for term in feedback(evidence))
        factor += AGREEMENT_IN_RANKING * sum(term.value for term in agreement(evidence))
        found |= {notable[member.id]: factor for member in evidence.members if member.id in notable}
    return found
