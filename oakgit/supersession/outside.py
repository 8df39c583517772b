"""The memories elsewhere that a new one may repeat. They are shown to the writer, and never linked."""

from functools import partial

from oakgit.elsewhere.combined import combined, is_outside
from oakgit.index import keywords
from oakgit.index.knowledge import index_of
from oakgit.prose import unquoted
from oakgit.records.model import Record
from oakgit.search.ranking import rank
from oakgit.store.store import Store
from oakgit.supersession import judgement
from oakgit.supersession.candidates import SEARCHED, compare
from oakgit.supersession.likeness import Likeness
from oakgit.supersession.relations import JUDGED, Match, is_judged

SHOWN = 3


def alike_elsewhere(store: Store, record: Record) -> list[Match]:
    records = combined(store)
    if not (records.others and is_judged(record)):
        return []
    allowed, index = records.numbers(JUDGED), index_of(store, records)
    hits = rank(index, unquoted(judgement.claim(record)), allowed=allowed, limit=SEARCHED)
    # Local neighbours take part too, since a match must stand out from all that share its subject.
    found = records.by_number(hit.number for hit in hits)
    outside = {other.id for number, other in found.items() if is_outside(number)}
    likeness = Likeness(partial(keywords.frequency, index.passages), len(allowed))
    matches = compare(record, found.values(), likeness) if outside else []
    return [match for match in matches if match.record.id in outside][:SHOWN]
