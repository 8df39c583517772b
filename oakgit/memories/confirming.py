"""Recording that a memory still holds, for the code as it is now."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from oakgit import redaction
from oakgit.code.checkout import Checkout
from oakgit.elsewhere.scope import of_ids
from oakgit.errors import OakError, UsageError
from oakgit.evidence.drift import is_chosen, present
from oakgit.evidence.locations import GONE, locations
from oakgit.evidence.moves import moves
from oakgit.evidence.references import anchor_references
from oakgit.memories.anchoring import fingerprints, missing, names_in_code
from oakgit.records.anchors import Anchor
from oakgit.records.model import CLOSED, Record
from oakgit.store.filters import Words, words
from oakgit.store.path_arguments import places, target
from oakgit.store.store import Store
from oakgit.writes.writing import Outcome, writing


@dataclass(frozen=True)
class Confirmation:
    id: str
    title: str
    files: tuple[str, ...]
    moved: dict[str, str]
    """The anchors that now point somewhere else, by what they were."""
    gone: tuple[str, ...]
    """The anchors that have nothing left to point at. They stay, and no longer make the memory stale."""


@dataclass(frozen=True, kw_only=True)
class Confirmed(Outcome):
    results: tuple[Confirmation, ...]


def confirm(
    store: Store, ids: Words, *, files: Words = None, reason: str | None = None, session: str | None = None
) -> Confirmed:
    """Take new fingerprints, and note who says that the memories still hold.

    Anchors follow code that has moved. `files` adds anchors.
    """
    if not words(ids):
        raise UsageError("Give the id of the memory that still holds. `oak stale` lists those in doubt.")
    store = of_ids(store, ids)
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
            values, confirmation = as_of_now(store, writer.stated(record), added)
            writer.edit(record, confirmed=writer.transition(reason), **values)
            results.append(confirmation)
        return Confirmed(**vars(writer.commit("confirm", reason=reason)), results=tuple(results))


def as_of_now(
    store: Store, record: Record, added: Sequence[Anchor] = ()
) -> tuple[dict[str, Any], Confirmation]:
    """The fields that make a memory describe today's code, and what that does to its anchors."""
    checkout, refs = Checkout(store.repo), anchor_references(record)
    located, homes = locations(store, refs), moves(store, refs)
    anchors, chosen, moved, gone = [], list(added), {}, []
    for ref in refs:
        old = Anchor.parse(ref.anchor)
        now = present(old, located[ref])
        new = [now or old]
        if ref in homes and not (old.symbol or old.lines):
            new = [*([old] if now == old else []), *map(Anchor, homes[ref])]
        if now is None:
            gone.append(str(old))
        elif old not in new:
            moved[ref.anchor] = ", ".join(map(str, new))
        anchors += new
        chosen += new if is_chosen(record, ref.anchor) else []
    anchors = list(dict.fromkeys([*anchors, *added]))
    texts = tuple(map(str, anchors))
    values = {
        "files": texts,
        "fingerprints": fingerprints(checkout, anchors, chosen) | dict.fromkeys(gone, GONE),
        "names": names_in_code(store, replace(record, files=texts)),
    }
    # The record is as its file has it, and a hand-written one may hold a secret.
    return values, Confirmation(record.id, *redaction.mask_all((record.title, texts, moved, tuple(gone)))[0])
