"""Finding records by where their code is now, after a rename, a move or a split."""

import re
from collections.abc import Sequence
from dataclasses import replace

from oakgit.code.checkout import Checkout
from oakgit.evidence.locations import former_paths, locations
from oakgit.evidence.references import Reference, anchor_references_in, name_references
from oakgit.records.anchors import Anchor
from oakgit.records.globs import overlap
from oakgit.store.filters import Filter
from oakgit.store.store import Store


def moves(store: Store, refs: Sequence[Reference]) -> dict[Reference, list[str]]:
    """For each anchor whose code has moved, the files, folders or globs that hold it now.

    For a whole file, that is wherever the names in the record's text went, or else all its parts.
    """
    whole = {(ref.id, ref.anchor) for ref in refs if ref.anchor == ref.path}
    named = name_references(store, {id for id, _ in whole}) if whole else []
    named = [ref for ref in named if (ref.id, ref.anchor) in whole]
    located = locations(store, [*refs, *named])
    by_name = {(ref.id, ref.anchor): located[ref].places for ref in named}
    found = {}
    for ref in refs:
        places = by_name.get((ref.id, ref.anchor)) or located[ref].paths
        if others := [place for place in places if place != ref.path]:
            found[ref] = others
    return found


def all_moves(store: Store, where: Filter) -> dict[Reference, list[str]]:
    """The same for the anchors whose path is missing, of all the records that pass a filter."""
    return moves(store, anchor_references_in(store.catalog(), where, _may_have_moved(store, [])))


def moved_to(store: Store, paths: Sequence[str], where: Filter, *, check: bool) -> dict[Reference, list[str]]:
    """The anchors whose code has moved to some files, folders or globs.

    Without `check`, that covers only the moves that an earlier command has seen.
    """
    catalog = store.catalog()
    former = former_paths(store, paths)
    refs = anchor_references_in(catalog, replace(where, files=tuple(former))) if former else []
    if check:
        refs += anchor_references_in(catalog, where, _may_have_moved(store, paths))
    return {
        ref: places
        for ref, places in moves(store, refs).items()
        if any(overlap(path, place) for path in paths for place in places)
    }


def following(store: Store, where: Filter) -> Filter:
    """A filter whose `files` also match the records of code that has moved there."""
    if not where.files or store.source:
        return where
    arrived = moved_to(store, where.files, replace(where, files=()), check=True)
    return replace(where, moved_there=tuple({ref.id for ref in arrived}))


def _may_have_moved(store: Store, paths: Sequence[str]) -> list[str] | None:
    """The anchors whose file is missing, or that have a name which is in one of these files. None for all."""
    catalog, checkout = store.catalog(), Checkout(store.repo)
    sources = list(filter(None, map(checkout.source, paths)))
    if len(sources) < len(paths):  # a folder or a glob
        return None
    words = {word for source in sources for word in re.findall(r"\w+", source.data.decode(errors="replace"))}

    def is_there(name: str) -> bool:
        return not words.isdisjoint(re.findall(r"\w+", name.partition("(")[0])[-1:])

    named = {ref.anchor for ref in (name_references(store) if words else ()) if any(map(is_there, ref.names))}
    anchors = {text: Anchor.parse(text) for _, text in catalog.anchors()}
    return [
        text
        for text, anchor in anchors.items()
        if text in named or is_there(anchor.symbol or "") or not checkout.signature(anchor.path)
    ]
