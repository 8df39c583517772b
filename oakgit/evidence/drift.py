"""Drift: signs in the code that a memory may no longer hold."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from oakgit.evidence.locations import CHANGED, GONE, SAME, Location, Loss, locations
from oakgit.evidence.references import Reference, all_references, anchor_references, name_references
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.store.store import Store

CHOSEN, INFERRED = " chosen", " inferred"
"""The suffix of a symbol's or a line range's fingerprint: the writer gave it, or oak found it in the text."""
TOUCHED = "touched"
STATES = (GONE, CHANGED, TOUCHED)
_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Blame:
    """The commit that changed or removed the code."""

    id: str
    author: str
    at: str
    subject: str


@dataclass(frozen=True)
class Drift:
    """What happened to the code behind one anchor, or to the names that a memory has in one file."""

    state: str
    """`gone`, `changed`, or `touched` for an edit that is no reason for doubt."""
    anchor: str
    note: str
    """One sentence that says what happened."""
    now: str | None = None
    """The anchor that points at the code today, if it has moved or been renamed."""
    names: tuple[str, ...] = ()
    """The names that are gone or have changed."""
    commit: Blame | None = None
    """The commit that caused it. Only `stale` looks this up."""


Finding = tuple[Drift, Reference, Location]
"""A drift, with the reference and the location that show it."""


def drift_of(store: Store, records: Iterable[Record]) -> dict[str, Drift]:
    """By id, the worst drift of those of some records that have any. Cheap enough for every search hit."""
    # Plans and backlog items never drift: they name the code that they mean to change.
    memories = [record for record in records if record.kind == "memory" and record.is_live]
    if not memories or store.source:
        return {}
    refs = [ref for record in memories for ref in anchor_references(record)]
    return _worst(findings(store, refs + name_references(store, [record.id for record in memories])))


def all_drift(store: Store) -> dict[str, Drift]:
    """The same for every active memory, as `oak stale` lists them."""
    return {} if store.source else _worst(findings(store, all_references(store)))


def _worst(found: dict[str, list[Finding]]) -> dict[str, Drift]:
    return {id: each[0][0] for id, each in found.items()}


def findings(store: Store, refs: Sequence[Reference], *, touched: bool = False) -> dict[str, list[Finding]]:
    """By id, each drift among some references, the worst first."""

    def can_only_be_touched(ref: Reference) -> bool:
        """A whole file or an inferred symbol is slow to compare, and an edit to it is no warning."""
        if ref.names or touched:
            return False
        is_inferred = (ref.fingerprint or "").endswith(INFERRED)
        return is_inferred or os.path.isfile(f"{root}/{ref.anchor}")

    root, refs = (store.repo.root, [ref for ref in refs if ref.fingerprint != GONE])
    located = locations(store, [ref for ref in refs if not can_only_be_touched(ref)])
    # If a symbol's name is gone, its anchor may tell what it is called now.
    lost = {(ref.id, ref.anchor) for ref, location in located.items() if ref.names and location.state == GONE}
    inferred = [ref for ref in refs if lost and (ref.fingerprint or "").endswith(INFERRED)]
    located |= locations(store, [ref for ref in inferred if (ref.id, ref.path) in lost])
    differing: dict[str, dict[Reference, Location]] = {}
    for ref, location in located.items():
        if location.state != SAME:
            differing.setdefault(ref.id, {})[ref] = location
    found = {}
    for id, record in store.catalog().by_id(differing).items() if differing else ():
        own = [each for each in _findings(record, differing[id]) if touched or each[0].state != TOUCHED]
        if own:
            found[id] = sorted(own, key=lambda each: (STATES.index(each[0].state), each[0].anchor))
    return found


def _findings(record: Record, located: dict[Reference, Location]) -> Iterator[Finding]:
    gone = {loss.label for location in located.values() for loss in location.losses if loss.is_gone}
    reported = set()
    for ref, location in located.items():
        if not ref.names:
            anchor = Anchor.parse(ref.anchor)
            name = anchor.symbol and anchor.symbol.rpartition(".")[2]
            # An inferred symbol counts only if its name is gone from all the code.
            counts = is_chosen(record, ref.anchor) or (location.state == GONE and (not name or name in gone))
            reported |= {name} if name and counts else set()
            yield (_anchor_drift(anchor, ref, location, location.state if counts else TOUCHED), ref, location)
    for ref, location in located.items():
        if losses := tuple(
            loss for loss in location.losses if _is_relevant(record, ref.anchor, loss, reported)
        ):
            yield _name_drift(ref, location.path, losses), ref, location._replace(losses=losses)


def _anchor_drift(anchor: Anchor, ref: Reference, location: Location, state: str) -> Drift:
    now = str(moved) if (moved := present(anchor, location)) and moved != anchor else None
    what = "is gone" if location.state == GONE else "has changed" if state == CHANGED else "was edited"
    return Drift(state, ref.anchor, f"{ref.anchor} {what}" + (f" (now {now})" if now else ""), now)


def _is_relevant(record: Record, path: str, loss: Loss, reported: set[str]) -> bool:
    """Whether the text still has the name and, if other files have it too, is about the file it left."""
    from oakgit.code.names import bare, is_quoted, mentions

    text = full_text(record)
    is_about_file = path.rpartition("/")[2] in text or any(Anchor.parse(f).path == path for f in record.files)
    is_news = bare(loss.name) not in reported and mentions(text, loss.name)
    return is_news and (is_quoted(loss.name) or bool(loss.now)) and (is_about_file or not loss.elsewhere)


def _name_drift(ref: Reference, path: str, losses: Sequence[Loss]) -> Drift:
    from oakgit.code.usages import is_usages

    now = path if path != ref.anchor else None
    if is_usages(losses[0].name):  # they are listed last, so nothing more exact was lost
        words = tuple((losses[0].now or "").split())
        note = f"the code around {_some(words[:_NAMES_SHOWN])} in {path} was rewritten"
        return Drift(CHANGED, ref.anchor, note, now, words)
    losses = [loss for loss in losses if not is_usages(loss.name)]
    changed = [_redefinition(loss.name, loss.now) for loss in losses if loss.now]
    left = [loss.label for loss in losses if not loss.now]
    clauses = [f"{path} no longer has {_some(left)}"] if left else []
    state = GONE if any(loss.is_gone and "=" not in loss.name for loss in losses) else CHANGED
    names = tuple(loss.name for loss in losses)
    return Drift(state, ref.anchor, "; ".join([*clauses, *changed][:2]), now, names)


def _redefinition(old: str, new: str) -> str:
    from oakgit.code.names import bare, members

    before, after = set(members(old)), set(members(new))
    if not (before and after):
        return f"`{old}` is now `{new}`"
    changes = {"lost": before - after, "gained": after - before}
    return f"`{bare(old)}` " + " and ".join(
        f"{verb} {_some(sorted(each))}" for verb, each in changes.items() if each
    )


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(f"`{name}`" for name in names[:_NAMES_SHOWN]) + more


def full_text(record: Record) -> str:
    """The parts of a record that can name code."""
    return f"{record.text}\n{record.context or ''}"


def is_chosen(record: Record, text: str) -> bool:
    """Whether an anchor is a symbol or a line range that the writer gave, so that any change to it counts."""
    anchor, fingerprint = Anchor.parse(text), record.fingerprints.get(text)
    if not (anchor.symbol or anchor.lines) or (fingerprint or "").endswith(INFERRED):
        return False
    if fingerprint.endswith(CHOSEN) if fingerprint else "imported_from" not in record.extra:
        return True
    # Imports and oak 0.1 mark nothing, but an anchor that they found in the text is spelled out there.
    spelled = anchor.symbol.rpartition(".")[2] if anchor.symbol else text.rpartition("/")[2]
    return spelled not in full_text(record)


def present(anchor: Anchor, location: Location) -> Anchor | None:
    """The anchor as it would be written today, if there is anything left to point at."""
    if location.lines is None:
        return None if location.state == GONE else Anchor(location.places[0]) if location.places else anchor
    return Anchor(location.path, location.symbol, location.lines if anchor.lines else None)
