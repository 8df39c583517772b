"""Recording a reader's answer about two memories: one replaces the other, repeats it, or neither."""

from oakgit.errors import OakError, UsageError
from oakgit.memories import transitions
from oakgit.records.model import Record
from oakgit.store.filters import Words, words
from oakgit.store.links import open_pairs
from oakgit.store.store import Store
from oakgit.supersession.relations import GUESSES, age, shortlist
from oakgit.writes.writing import Outcome, writing

PAIR_ANSWERS = ("replaces", "repeats", "neither")


def others(store: Store, memory: Record, answer: str, named: Words) -> list[Record]:
    """The memories that an answer is about: those named, else those that oak asked about."""
    catalog = store.catalog()
    if found := [catalog.get(id) for id in words(named)]:
        if any(other.id == memory.id for other in found):
            raise UsageError(f"{memory.id} can't be compared with itself. Name the other memory.")
        return found
    from oakgit.supersession.candidates import relate

    # `remember` also asks about memories that are too unlikely to be linked.
    asked = [match.record for match in shortlist(relate(store, memory)) if not match.relation.is_certain]
    pairs = open_pairs(catalog)
    # The older memory of a pair can be named too, but it replaces the newer one only if that is spelled out.
    newer = () if answer == "replaces" else pairs.newer.get(memory.id, ())
    linked = [*pairs.older.get(memory.id, ()), *newer]
    earlier = {each.id: each for each in asked if age(each) < age(memory) and each.id not in memory.confirms}
    found = list((catalog.by_id(linked) | earlier).values())
    if answer != "neither" and len(found) != 1:
        choices = "".join(f"\n  {other.id}  {other.title}" for other in found)
        raise OakError(f"Say which memory {memory.id} {answer}: give that one's id too.{choices}")
    return found


def settle(
    store: Store, memory: Record, answer: str, other: Record, *, reason: str | None, session: str | None
) -> Outcome:
    """Put the answer into the files, so that no teammate is asked again."""
    if answer == "replaces":
        if not memory.is_live:
            raise OakError(f"{memory.id} is no longer active, so it can't replace {other.id}.")
        return transitions.supersede(store, other.id, by=memory.id, reason=reason, session=session)
    with writing(store, session=session) as writer:
        if other.id in memory.supersedes or memory.id in other.supersedes:
            old = other.id if other.id in memory.supersedes else memory.id
            raise OakError(f"{old} is superseded. If it still holds, run `oak reopen {old}`.")
        link, opposite = ("confirms", "distinct") if answer == "repeats" else ("distinct", "confirms")
        transitions.relink(writer, memory, other.id, into=link, out_of=(opposite, *GUESSES))
        transitions.relink(writer, other, memory.id, out_of=("confirms", "distinct", *GUESSES))
        return writer.commit("link", reason=reason)
