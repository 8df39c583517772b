"""Where the code behind a record is now, cached for as long as the files concerned stay the same."""

import os
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from oakgit.code.checkout import Checkout
from oakgit.records.anchors import Anchor
from oakgit.records.globs import is_glob, overlap
from oakgit.store.derived import Derived
from oakgit.store.store import Store

SAME, CHANGED, GONE = "same", "changed", "gone"


class Claim(NamedTuple):
    """What one record expects of the code: an anchor with its fingerprint, or a file with some names."""

    id: str
    record_path: str
    anchor: str
    fingerprint: str | None
    names: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return "\n".join((self.record_path, self.anchor, self.fingerprint or "", *self.names))

    @property
    def path(self) -> str:
        return self.anchor if self.names else Anchor.parse(self.anchor).path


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


class Trace(NamedTuple):
    """What has become of the code behind a claim."""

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


def traces(store: Store, claims: Sequence[Claim]) -> dict[Claim, Trace]:
    """Trace claims. For a file that hasn't changed since the last time, that costs one `stat`."""
    if not claims:
        return {}
    checkout, catalog = Checkout(store.repo), store.catalog()
    cache, keys = Derived(catalog, "traces", version=2), {claim.key: claim for claim in claims}
    cached = {keys[key]: (token, _from_json(value)) for key, (token, value) in cache.entries(keys).items()}
    found = {
        claim: trace for claim, (token, trace) in cached.items() if token == _token(checkout, claim, trace)
    }
    if unknown := [claim for claim in keys.values() if claim not in found]:
        from oakgit.evidence.tracing import trace_all

        traced = trace_all(checkout, catalog, unknown)
        cache.put({claim.key: (_token(checkout, claim, trace), trace) for claim, trace in traced.items()})
        rows = [(claim.path, place) for claim, trace in traced.items() for place in trace.paths]
        Derived(catalog, "moves").put({f"{old}\n{new}": ("", [old, new]) for old, new in rows if old != new})
        found |= traced
    return found


def former_paths(store: Store, paths: Collection[str]) -> list[str]:
    """The anchored paths whose code has at some time been traced to these files, folders or globs."""
    moves = (move for _, move in Derived(store.catalog(), "moves").entries().values())
    return [old for old, new in moves if any(overlap(path, new) for path in paths)]


def _from_json(value: list[Any]) -> Trace:
    state, path, symbol, lines, known, places, losses = value
    losses = tuple(map(Loss._make, losses))
    return Trace(state, path, symbol, lines and tuple(lines), known, tuple(places), losses)


def _token(checkout: Checkout, claim: Claim, trace: Trace) -> str:
    """Changes when a cached trace may no longer be right."""
    home = claim.path
    signatures = [checkout.signature(path) for path in (home, trace.path, *trace.places)]
    if not (claim.fingerprint or claim.names):  # then the record's own commit says what the code was
        signatures.append(checkout.signature(claim.record_path))
    # Lost code may turn up in any file. `state` is slow, so it isn't used for a path that never had any.
    had_code = trace.known or claim.names or is_glob(home) or trace.path != home
    is_lost = trace.state == GONE or not signatures[1] or any(loss.elsewhere for loss in trace.losses)
    if is_lost and (had_code or os.path.isdir(f"{checkout.repo.root}/{home}")):
        names = [loss.label.rpartition("=")[2] for loss in trace.losses]
        signatures.append(checkout.state([trace.symbol.rpartition(".")[2]] if trace.symbol else names))
    return " ".join(signatures)
