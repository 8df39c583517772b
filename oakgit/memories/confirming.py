"""Recording that a memory still holds, for the code as it is now."""

from dataclasses import dataclass

from oakgit.code.checkout import Checkout
from oakgit.errors import OakError, UsageError
from oakgit.evidence.drift import claims_of, present
from oakgit.evidence.targets import places, target
from oakgit.evidence.traces import traces
from oakgit.memories.anchoring import fingerprints, missing
from oakgit.records.anchors import Anchor
from oakgit.records.model import CLOSED, Record
from oakgit.store.filters import Words, words
from oakgit.store.store import Store
from oakgit.writes.writing import Outcome, writing


@dataclass(frozen=True)
class Confirmation:
    id: str
    title: str
    files: tuple[str, ...]
    moved: dict[str, str]
    """The anchors that now point somewhere else, by what they were."""
    dropped: tuple[str, ...]
    """The anchors that had nothing left to point at."""


@dataclass(frozen=True, kw_only=True)
class Confirmed(Outcome):
    results: tuple[Confirmation, ...]


def confirm(
    store: Store,
    ids: Words,
    *,
    files: Words = None,
    reason: str | None = None,
    session: str | None = None,
) -> Confirmed:
    """Take new fingerprints, and note who says that the memories still hold.

    Anchors follow code that has moved, and those whose code is gone are dropped. `files` adds anchors.
    """
    if not words(ids):
        raise UsageError("Give the id of the memory that still holds. `oak stale` lists those in doubt.")
    checkout = Checkout(store.repo)
    added = [target(store, text) for text in places(store, files)]
    if problems := [problem for each in added if (problem := missing(checkout, each))]:
        raise OakError(f"{problems[0]} Nothing was confirmed.")
    with writing(store, session=session) as writer:
        results = []
        for record in writer.named(words(ids)):
            if record.kind != "memory":
                raise OakError(
                    f"{record.id} is of the kind {record.kind}, and only memories can be confirmed."
                )
            if record.status in CLOSED:
                raise OakError(
                    f"{record.id} is {record.status}. If it holds after all, run `oak reopen {record.id}`."
                )
            now = _anchors_now(store, writer.stated(record))
            anchors = list(dict.fromkeys([*filter(None, now.values()), *added]))
            texts = tuple(map(str, anchors))
            values = {"files": texts, "fingerprints": fingerprints(checkout, anchors)}
            writer.edit(record, confirmed=writer.transition(reason), **values)
            moved = {old: str(new) for old, new in now.items() if new and new != Anchor.parse(old)}
            dropped = tuple(old for old, new in now.items() if new is None)
            results.append(Confirmation(record.id, record.title, texts, moved, dropped))
        return Confirmed(**vars(writer.commit("confirm", reason=reason)), results=tuple(results))


def _anchors_now(store: Store, record: Record) -> dict[str, Anchor | None]:
    claims = claims_of(record)
    traced = traces(store, claims)
    return {claim.anchor: present(Anchor.parse(claim.anchor), traced[claim]) for claim in claims}
