"""Finding records by where their code is now, after a rename, a move or a split."""

import re
from collections.abc import Sequence
from dataclasses import replace

from oakgit.code.checkout import Checkout
from oakgit.evidence.drift import claims_in
from oakgit.evidence.listed_names import name_claims
from oakgit.evidence.traces import Claim, former_paths, traces
from oakgit.records.anchors import Anchor
from oakgit.records.globs import overlap
from oakgit.store.filters import Filter
from oakgit.store.store import Store


def moves(store: Store, claims: Sequence[Claim]) -> dict[Claim, list[str]]:
    """For each anchor whose code has moved, the files, folders or globs that hold it now.

    For a whole file, that is wherever the names in the record's text went, or else all its parts.
    """
    whole = {(claim.id, claim.anchor) for claim in claims if claim.anchor == claim.path}
    named = name_claims(store, {id for id, _ in whole}) if whole else []
    named = [claim for claim in named if (claim.id, claim.anchor) in whole]
    traced = traces(store, [*claims, *named])
    by_name = {(claim.id, claim.anchor): traced[claim].places for claim in named}
    found = {}
    for claim in claims:
        places = by_name.get((claim.id, claim.anchor)) or traced[claim].paths
        if others := [place for place in places if place != claim.path]:
            found[claim] = others
    return found


def all_moves(store: Store, where: Filter) -> dict[Claim, list[str]]:
    """The same for the anchors whose path is missing, of all the records that pass a filter."""
    return moves(store, claims_in(store.catalog(), where, _may_have_moved(store, [])))


def moved_to(store: Store, paths: Sequence[str], where: Filter, *, check: bool) -> dict[Claim, list[str]]:
    """The anchors whose code has moved to some files, folders or globs.

    Without `check`, that covers only the moves that an earlier command has seen.
    """
    catalog = store.catalog()
    former = former_paths(store, paths)
    claims = claims_in(catalog, replace(where, files=tuple(former))) if former else []
    if check:
        claims += claims_in(catalog, where, _may_have_moved(store, paths))
    return {
        claim: places
        for claim, places in moves(store, claims).items()
        if any(overlap(path, place) for path in paths for place in places)
    }


def following(store: Store, where: Filter) -> Filter:
    """A filter whose `files` also match the records of code that has moved there."""
    if not where.files or store.source:
        return where
    arrived = moved_to(store, where.files, replace(where, files=()), check=True)
    return replace(where, moved_there=tuple({claim.id for claim in arrived}))


def _may_have_moved(store: Store, paths: Sequence[str]) -> list[str] | None:
    """The anchors whose file is missing, or that have a name which is in one of these files. None for all."""
    catalog, checkout = store.catalog(), Checkout(store.repo)
    sources = list(filter(None, map(checkout.source, paths)))
    if len(sources) < len(paths):  # a folder or a glob
        return None
    words = {word for source in sources for word in re.findall(r"\w+", source.data.decode(errors="replace"))}

    def is_there(name: str) -> bool:
        return not words.isdisjoint(re.findall(r"\w+", name.partition("(")[0])[-1:])

    named = {
        claim.anchor for claim in (name_claims(store) if words else ()) if any(map(is_there, claim.names))
    }
    anchors = {text: Anchor.parse(text) for _, text in catalog.anchors()}
    return [
        text
        for text, anchor in anchors.items()
        if text in named or is_there(anchor.symbol or "") or not checkout.signature(anchor.path)
    ]
