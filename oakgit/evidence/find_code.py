"""Finding anchored or named code in the working tree: where it is now, and whether it is still the same."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial

from oakgit.code import usages
from oakgit.code.checkout import Checkout
from oakgit.code.definitions import dotted, last_name
from oakgit.code.fingerprints import by_symbol, digest_in, fingerprint, locate, shape
from oakgit.code.names import bare, best_holder, has, is_code, redefined
from oakgit.code.selection import role, skipped_by_name
from oakgit.code.source import Source
from oakgit.evidence.history import CodeHistory
from oakgit.evidence.locations import CHANGED, GONE, SAME, Location, Loss
from oakgit.evidence.references import Reference
from oakgit.records.anchors import Anchor
from oakgit.store.catalog import Catalog

_MOST_CANDIDATES, _MOST_SOUGHT, _MOST_PARTS = 200, 8, 30
_FEWEST_MOVED = 2
"""Any file may share one usage with another."""


def find_code(checkout: Checkout, catalog: Catalog, refs: Sequence[Reference]) -> dict[Reference, Location]:
    history = CodeHistory(checkout)
    anchors = _AnchorFinder(history, catalog, [ref for ref in refs if not ref.names]).find()
    return anchors | _find_names(history, [ref for ref in refs if ref.names])


class _AnchorFinder:
    """Finds many anchors together, so that git is asked each question once."""

    def __init__(self, history: CodeHistory, catalog: Catalog, refs: Sequence[Reference]) -> None:
        self.history, self.checkout, self._catalog = history, history.checkout, catalog
        self._anchors = {ref: Anchor.parse(ref.anchor) for ref in refs}
        self._lost: dict[Reference, str | None] = {}
        self._written: dict[str, str] = {}
        # Many records may share an anchor.
        self._in_place = cache(self._find_in_place)
        self._fingerprint = lru_cache(maxsize=32)(fingerprint)

    def find(self) -> dict[Reference, Location]:
        self._find_written([ref for ref in self._anchors if not digest_in(ref.fingerprint)])
        locations = {}
        for ref, anchor in sorted(self._anchors.items(), key=lambda item: item[0].anchor):
            known = self._known(ref)
            if found := self._in_place(anchor, known):
                locations[ref] = found
            else:
                self._lost[ref] = known
        self._find_written([ref for ref, known in self._lost.items() if known])
        return locations | {ref: self._find_moved(ref, known) for ref, known in self._lost.items()}

    def _find_written(self, refs: list[Reference]) -> None:
        """Look up the commit that each record describes, for `_then`."""
        ids = {ref.id for ref in refs} - self._written.keys()
        self._written |= dict.fromkeys(ids, "") | self.history.written(self._catalog.by_id(ids).values())
        self.history.read_ahead(
            (f"{self._written[each.id] or 'HEAD'}:{each.path}", each.path) for each in refs
        )

    def _then(self, ref: Reference, path: str) -> Source | None:
        """A file as it was when the record was written or last confirmed."""
        return self.history.at(self._written[ref.id] or "HEAD", path)

    def _known(self, ref: Reference) -> str | None:
        """The record's fingerprint. A hand-written or imported one has none, so history supplies it."""
        if known := digest_in(ref.fingerprint):
            return known
        anchor = self._anchors[ref]
        source = self._then(ref, anchor.path) if self._written.get(ref.id) else None
        now = self.checkout.source(anchor.path)
        if source is None or (now and now.data == source.data):  # a fingerprint is slow to take
            return None
        return self._fingerprint(source, anchor.symbol, anchor.lines)

    def _find_in_place(self, anchor: Anchor, known: str | None, path: str | None = None) -> Location | None:
        path = path or anchor.path
        source = self.checkout.source(path)
        if source is None:
            covered = self.checkout.first(path, anchor.matches) if path == anchor.path and not known else None
            return Location(SAME, covered) if covered else None
        if place := locate(source, anchor.symbol, anchor.lines, known):
            return Location(SAME if place.same else CHANGED, path, anchor.symbol, place.lines, known)
        # With no fingerprint, the symbol may never have been a definition, but a key or a test's title.
        unparsed = anchor.symbol and not known and last_name(anchor.symbol).encode() in source.data
        return Location(SAME, path, anchor.symbol) if unparsed else None

    def _find_moved(self, ref: Reference, known: str | None) -> Location:
        """Look for code that isn't at its anchor any more."""
        anchor = self._anchors[ref]
        if anchor.path not in self._current:
            return Location(SAME, anchor.path, anchor.symbol, known=known)
        home = (
            self._current[anchor.path] if self.checkout.signature(self._current[anchor.path]) else anchor.path
        )
        found = self._in_place(anchor, known, home) if home != anchor.path else None
        if found is None and known:
            found = self._moved_symbol(ref, known, home) if anchor.symbol else self._moved_file(ref, known)
        if found is None and not anchor.symbol:
            found = self._split_file(anchor, known) or self._moved_folder(anchor)
        return found or Location(GONE, home, anchor.symbol, known=known)

    @cached_property
    def _current(self) -> dict[str, str]:
        return self.history.current_paths({ref.path for ref in self._lost})

    def _split_file(self, anchor: Anchor, known: str | None) -> Location | None:
        parts = self.history.successors(anchor.path)
        found = (location for part in parts if (location := self._in_place(anchor, known, part)))
        if anchor.lines:
            return next((location for location in found if location.state == SAME), None)
        return next((location._replace(places=tuple(parts)) for location in found), None)

    def _moved_folder(self, anchor: Anchor) -> Location | None:
        was_file = bool(self.history.commits([anchor.path])[anchor.path])
        now = None if was_file else self.history.renamed_folder(anchor.path)
        covered = self.checkout.first(now, Anchor(now).matches) if now else None
        return Location(SAME, covered, places=(now,)) if now and covered else None

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        """By the name of each lost symbol, the files that may define it."""
        symbols = [self._anchors[ref].symbol for ref, known in self._lost.items() if known]
        return self.checkout.declaring({last_name(symbol) for symbol in symbols if symbol})

    def _moved_file(self, ref: Reference, known: str) -> Location | None:
        """A move that git can't report: not yet added, or older than a shallow clone."""
        anchor = self._anchors[ref]
        name, extension = posixpath.basename(anchor.path), posixpath.splitext(anchor.path)[1]
        blobs, text = self.checkout.tracked.blobs, known.rpartition("-")[2]
        candidates = [
            path
            for path in self.checkout.paths
            if path.endswith(extension)
            and (f"/{path}".endswith(f"/{name}") or path not in blobs or blobs[path].startswith(text))
        ]
        for path in candidates[:_MOST_CANDIDATES]:
            found = self._in_place(anchor, known, path)
            # A file that existed at the same time as the original is a copy, not the original in a new place.
            if found and found.state == SAME and not (self._then(ref, path) and self._then(ref, anchor.path)):
                return found
        return None

    def _moved_symbol(self, ref: Reference, known: str, home: str) -> Location | None:
        anchor = self._anchors[ref]
        symbol = dotted(anchor.symbol or "")
        original = self._then(ref, anchor.path)
        had_original = bool(original and original.find(symbol))
        then = partial(self._then, ref)
        removal = (
            None if had_original else self.history.removal(anchor.path, lambda old: bool(old.find(symbol)))
        )
        if removal and removal[0]:  # the record is uncommitted, or was committed apart from its code
            had_original, then = True, partial(self.history.at, f"{removal[0]}^")
        # Once its class is renamed or merged into another, a new method of that name is the same one.
        owner, present = symbol.rpartition(".")[0], self.checkout.source(home)
        orphaned = bool(had_original and owner and present and not present.find(owner))
        edited = []
        for found in self._same_name_or_shape(anchor, known, home):
            # Code that existed at the same time as the original is a copy, not the original in a new place.
            earlier = then(anchor.path if found.path == home else found.path)
            was_there = bool(earlier and earlier.find(found.symbol or ""))
            if found.state != CHANGED and not (was_there and had_original):
                return found
            # Where history doesn't reach back to the original, the file's name has to do.
            same_name = not had_original and posixpath.basename(found.path) == posixpath.basename(home)
            same_owner = f".{found.symbol}".endswith(f".{symbol}") or (orphaned and found.path == home)
            if found.state == CHANGED and (same_name or not was_there) and same_owner:
                edited.append(found)
        return edited[0] if len(edited) == 1 else None

    def _same_name_or_shape(self, anchor: Anchor, known: str, home: str) -> Iterator[Location]:
        """Definitions with a lost symbol's name, and then any in its old file that has its shape."""
        name, known_shape = last_name(anchor.symbol or ""), known.partition("-")[0]
        paths = [path for path in self._holders.get(name, ()) if not skipped_by_name(path)]
        for path in dict.fromkeys([home, *paths[:_MOST_CANDIDATES]]):
            source = self.checkout.source(path)
            # A README that quotes a function is not where that function went.
            if source and (source.language or path.endswith(posixpath.splitext(anchor.path)[1])):
                for symbol, group in by_symbol(source.find(name, everywhere=True)).items():
                    state = SAME if shape(source, group) == known_shape else CHANGED
                    yield Location(state, path, symbol, (group[0].start, group[-1].end), known)
        if source := self.checkout.source(home):
            for symbol, group in by_symbol(source.definitions).items():
                if group[0].kind != "variable" and shape(source, group) == known_shape:
                    yield Location(GONE, home, symbol, (group[0].start, group[-1].end), known)


def _find_names(history: CodeHistory, refs: Sequence[Reference]) -> dict[Reference, Location]:
    checkout = history.checkout
    refs = sorted(refs, key=lambda ref: ref.anchor)
    current = history.current_paths({ref.anchor for ref in refs})
    homes = {ref: current[ref.anchor] for ref in refs if ref.anchor in current}
    left = {
        ref: [name for name in ref.names if not ((now := checkout.source(home)) and has(now, name))]
        for ref, home in homes.items()
    }
    holders = checkout.holders({word for names in left.values() for name in names for word in _sought(name)})
    history.commits({homes[ref] for ref in left if any(holders.get(bare(each)) for each in left[ref])})

    def find(ref: Reference) -> Location:
        home, places, losses = homes[ref], [], []
        for name in ref.names:
            if usages.is_usages(name) and name in left[ref]:
                parts, lost = _follow_usages(checkout, name, home, holders)
                places += parts
                if usages.is_rewritten(name, lost):
                    losses.append(Loss(name, " ".join(usages.words(lost)), elsewhere=True))
                continue
            place = _follow_name(history, name, home, holders[bare(name)]) if name in left[ref] else home
            if isinstance(place, Loss):
                losses.append(place)
                continue
            places.append(place)
            if (source := checkout.source(place)) and (now := redefined(source, name)):
                losses.append(Loss(name, now))
        state = GONE if any(loss.is_gone for loss in losses) else CHANGED if losses else SAME
        return Location(state, home, places=tuple(dict.fromkeys(places)), losses=tuple(losses))

    return {ref: find(ref) if ref in left else Location(SAME, ref.anchor) for ref in refs}


def _sought(name: str) -> list[str]:
    """What to search the other files for. Most of the words of usages are too common to lead anywhere."""
    return usages.words(usages.listed(name))[:_MOST_SOUGHT] if usages.is_usages(name) else [bare(name)]


def _follow_usages(
    checkout: Checkout, name: str, home: str, holders: Mapping[str, Sequence[str]]
) -> tuple[list[str], list[str]]:
    """The files that have a part of the code behind some usages, and the usages that none of them has."""
    lost = usages.missing(checkout.source(home), usages.listed(name))
    parts = [home] if len(lost) < len(usages.listed(name)) else []
    likely: dict[str, float] = {}
    for word in _sought(name):
        for path in holders[word]:
            likely[path] = likely.get(path, 0) + 1 / len(holders[word])
    others = [path for path in likely if _may_hold(path, home)]
    for path in sorted(others, key=lambda path: -likely[path])[:_MOST_PARTS]:
        rest = usages.missing(checkout.source(path), lost)
        if len(lost) - len(rest) >= _FEWEST_MOVED:
            parts.append(path)
            lost = rest
    return parts, lost


def _may_hold(path: str, home: str) -> bool:
    """Whether code from `home` can have moved to a file. Tests may still use what the code has dropped."""
    return is_code(path) and (role(path) != "test" or role(home) == "test")


def _follow_name(history: CodeHistory, name: str, home: str, holders: Sequence[str]) -> str | Loss:
    """The file that a name moved to when it left `home`, or its loss."""
    checkout = history.checkout
    others = [path for path in holders if _may_hold(path, home)]
    holder = best_holder(checkout, name, others)
    if holder is None:
        return Loss(name)
    removal = history.removal(home, lambda source: has(source, name))
    if removal is None:
        return holder
    gained = [
        after.path
        for before, after in history.changes(removal[0])
        if has(after, name) and not (before and has(before, name))
    ]
    if not gained and checkout.signature(home):
        return Loss(name, elsewhere=True)
    return best_holder(checkout, name, [path for path in gained if path in others]) or holder
