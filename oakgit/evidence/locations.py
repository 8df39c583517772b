"""Where the code behind a record is now, cached for as long as the files concerned stay the same."""

import os
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from oakgit.code.checkout import Checkout
from oakgit.evidence.references import Reference
from oakgit.records.globs import is_glob, overlap
from oakgit.store.derived import Derived
from oakgit.store.store import Store

SAME, CHANGED, GONE = "same", "changed", "gone"


class Loss(NamedTuple):
    """A name that its file no longer has as it was."""

    name: str
    now: str | None = None
    """A function with its new parameters, a type with its new members, or the words of the lost usages."""
    elsewhere: bool = False
    """Whether other files have it, though it didn't move there."""

    @property
    def label(self) -> str:
        """The name without its parameters."""
        return self.name.partition("(")[0]

    @property
    def is_gone(self) -> bool:
        return not (self.now or self.elsewhere)


class Location(NamedTuple):
    """Where the code of a reference is now, and whether it has changed."""

    state: str
    path: str
    """The file that holds the code now. For a folder or a glob, one of the files that it covers."""
    symbol: str | None = None
    """What the symbol is called now. A renamed symbol is gone, and has its new name here."""
    lines: tuple[int, int] | None = None
    known: str | None = None
    """The fingerprint that the code was compared with."""
    places: tuple[str, ...] = ()
    """The parts of a split file, the new name of a folder or a glob, or the files that hold the names."""
    losses: tuple[Loss, ...] = ()

    @property
    def paths(self) -> tuple[str, ...]:
        """All the files, folders or globs that hold the code now."""
        return self.places or ((self.path,) if self.lines else ())


def locations(store: Store, refs: Sequence[Reference]) -> dict[Reference, Location]:
    """Where the code of each reference is. A file that has not changed costs one `stat`."""
    if not refs:
        return {}
    checkout, catalog = Checkout(store.repo), store.catalog()
    cache, keys = (Derived(catalog, "locations", version=2), {ref.key: ref for ref in refs})
    cached = {keys[key]: (token, _from_json(value)) for key, (token, value) in cache.entries(keys).items()}
    found = {
        ref: location for ref, (token, location) in cached.items() if token == _token(checkout, ref, location)
    }
    if unknown := [ref for ref in keys.values() if ref not in found]:
        from oakgit.evidence.find_code import find_code

        located = find_code(checkout, catalog, unknown)
        cache.put({ref.key: (_token(checkout, ref, location), location) for ref, location in located.items()})
        rows = [(ref.path, place) for ref, location in located.items() for place in location.paths]
        Derived(catalog, "moves").put({f"{old}\n{new}": ("", [old, new]) for old, new in rows if old != new})
        found |= located
    return found


def former_paths(store: Store, paths: Collection[str]) -> list[str]:
    """The anchored paths whose code has at some time been found in these files, folders or globs."""
    moves = (move for _, move in Derived(store.catalog(), "moves").entries().values())
    return [old for old, new in moves if any(overlap(path, new) for path in paths)]


def _from_json(value: list[Any]) -> Location:
    state, path, symbol, lines, known, places, losses = value
    losses = tuple(map(Loss._make, losses))
    return Location(state, path, symbol, lines and tuple(lines), known, tuple(places), losses)


def _token(checkout: Checkout, ref: Reference, location: Location) -> str:
    """Changes when a cached location may no longer be right."""
    home = ref.path
    signatures = [checkout.signature(path) for path in (home, location.path, *location.places)]
    if not (ref.fingerprint or ref.names):  # then the record's own commit says what the code was
        signatures.append(checkout.signature(ref.record_path))
    # Lost code may turn up in any file. `state` is slow, so it isn't used for a path that never had any.
    had_code = location.known or ref.names or is_glob(home) or location.path != home
    is_lost = location.state == GONE or not signatures[1] or any(loss.elsewhere for loss in location.losses)
    if is_lost and (had_code or os.path.isdir(f"{checkout.repo.root}/{home}")):
        names = [loss.label.rpartition("=")[2] for loss in location.losses]
        signatures.append(checkout.state([location.symbol.rpartition(".")[2]] if location.symbol else names))
    return " ".join(signatures)
