"""Finding anchored code in the working tree: where it is now, and whether it is still the same."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache

from oakgit import files
from oakgit.code.checkout import KNOWLEDGE, Checkout
from oakgit.code.definitions import dotted, last_name
from oakgit.code.fingerprints import by_symbol, fingerprint, is_fingerprint, locate, shape
from oakgit.code.selection import skipped_by_name
from oakgit.code.source import Source
from oakgit.errors import OakError
from oakgit.evidence.history import History
from oakgit.evidence.traces import CHANGED, GONE, SAME, Claim, Trace
from oakgit.records.anchors import Anchor

_MOST_CANDIDATES = 200


class Tracer:
    """Traces many claims together, so that git is asked each question once."""

    def __init__(self, checkout: Checkout, claims: Sequence[Claim]) -> None:
        self.checkout = checkout
        self.history = History(checkout.repo)
        self._anchors = {claim: Anchor.parse(claim.anchor) for claim in claims}
        self._lost: dict[Claim, str | None] = {}
        self._written: dict[str, str] = {}
        # Many records may share an anchor.
        self._in_place = cache(self._find_in_place)
        self._fingerprint = lru_cache(maxsize=32)(_fingerprint_if_edited)

    def trace(self) -> dict[Claim, Trace]:
        bare = [claim for claim in self._anchors if not is_fingerprint(claim.fingerprint or "")]
        self._find_written(bare)
        traces = {}
        for claim, anchor in sorted(self._anchors.items(), key=lambda item: item[0].anchor):
            known = self._known(claim)
            if found := self._in_place(anchor, known):
                traces[claim] = found
            else:
                self._lost[claim] = known
        self._find_written([claim for claim, known in self._lost.items() if known])
        return traces | {claim: self._elsewhere(claim, known) for claim, known in self._lost.items()}

    def _find_written(self, claims: list[Claim]) -> None:
        paths = {claim.record_path for claim in claims} - self._written.keys()
        self._written |= dict.fromkeys(paths, "") | self.history.written(paths)
        self.history.expect(
            (self._written[each.record_path] or "HEAD", self._anchors[each].path) for each in claims
        )

    def _then(self, claim: Claim, path: str) -> Source | None:
        """A file as it was when the record was written, or last vouched for."""
        return self.history.at(self._written[claim.record_path] or "HEAD", path)

    def _known(self, claim: Claim) -> str | None:
        """The record's fingerprint. One written by hand has none, and is taken to describe its own commit."""
        if is_fingerprint(claim.fingerprint or ""):
            return claim.fingerprint
        anchor = self._anchors[claim]
        source = self._then(claim, anchor.path) if self._written.get(claim.record_path) else None
        now = self.checkout.source(anchor.path)
        return self._fingerprint(source, now, anchor) if source else None

    def _find_in_place(self, anchor: Anchor, known: str | None, path: str | None = None) -> Trace | None:
        path = path or anchor.path
        source = self.checkout.source(path)
        if source is None:
            covered = self.checkout.first(path, anchor.matches) if path == anchor.path and not known else None
            return Trace(SAME, covered) if covered else None
        if place := locate(source, anchor.symbol, anchor.lines, known):
            return Trace(SAME if place.same else CHANGED, path, anchor.symbol, place.lines, known)
        # Not a definition, and never was: a field, a key or a test's title.
        unparsed = anchor.symbol and not known and last_name(anchor.symbol).encode() in source.data
        return Trace(SAME, path, anchor.symbol) if unparsed else None

    def _elsewhere(self, claim: Claim, known: str | None) -> Trace:
        anchor = self._anchors[claim]
        if self._out_of_sight(anchor.path):
            return Trace(SAME, anchor.path, anchor.symbol, known=known)
        homes = [anchor.path, *self._renames.get(anchor.path, ())]
        home = next((path for path in reversed(homes) if self.checkout.stamp(path)), anchor.path)
        found = self._in_place(anchor, known, home) if home != anchor.path else None
        if found is None and known:
            found = (
                self._moved_symbol(claim, known, home) if anchor.symbol else self._moved_file(claim, known)
            )
        return found or Trace(GONE, home, anchor.symbol, known=known)

    def _out_of_sight(self, path: str) -> bool:
        """Whether a path may well exist, but where this checkout doesn't show it or oak doesn't look."""
        if not self._is_inside(path) or f"{path}/".startswith(KNOWLEDGE):
            return True
        if self.checkout.stamp(path):
            return False
        absent = self.checkout.tracked.absent
        parents = [path[:end] for end, letter in enumerate(path) if letter == "/"]
        return not absent.isdisjoint([path, *parents]) or path in self._ignored

    def _is_inside(self, path: str) -> bool:
        try:
            return bool(files.inside(self.checkout.repo.root, path))
        except (OakError, ValueError):
            return False

    @cached_property
    def _missing(self) -> set[str]:
        paths = {self._anchors[claim].path for claim in self._lost}
        return {path for path in paths if not self.checkout.stamp(path) and self._is_inside(path)}

    @cached_property
    def _ignored(self) -> set[str]:
        return self.checkout.ignored(self._missing)

    @cached_property
    def _renames(self) -> dict[str, list[str]]:
        return self.history.renames(self._missing)

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        """By the name of each lost symbol, the files that may define it."""
        symbols = [self._anchors[claim].symbol for claim, known in self._lost.items() if known]
        return self.checkout.declaring({last_name(symbol) for symbol in symbols if symbol})

    def _moved_file(self, claim: Claim, known: str) -> Trace | None:
        """A move that git can't report: not yet added, or older than a shallow clone."""
        anchor = self._anchors[claim]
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
            # A file that stood beside the original is a twin, not the original in a new place.
            if (
                found
                and found.state == SAME
                and not (self._then(claim, path) and self._then(claim, anchor.path))
            ):
                return found
        return None

    def _moved_symbol(self, claim: Claim, known: str, home: str) -> Trace | None:
        anchor = self._anchors[claim]
        symbol = dotted(anchor.symbol or "")
        original = self._then(claim, anchor.path)
        had_original = bool(original and original.find(symbol))
        # Once its class is renamed or merged into another, a new namesake in the file is the method itself.
        owner, present = symbol.rpartition(".")[0], self.checkout.source(home)
        orphaned = bool(had_original and owner and present and not present.find(owner))
        edited = []
        for found in self._namesakes(anchor, known, home):
            # Code that stood beside the original is a twin, not the original in a new place.
            earlier = self._then(claim, anchor.path if found.path == home else found.path)
            was_there = bool(earlier and earlier.find(found.symbol or ""))
            if found.state != CHANGED and not (was_there and had_original):
                return found
            # Where history doesn't reach back to the original, the file's name has to do.
            same_name = not had_original and posixpath.basename(found.path) == posixpath.basename(home)
            same_owner = f".{found.symbol}".endswith(f".{symbol}") or (orphaned and found.path == home)
            if found.state == CHANGED and (same_name or not was_there) and same_owner:
                edited.append(found)
        return edited[0] if len(edited) == 1 else None

    def _namesakes(self, anchor: Anchor, known: str, home: str) -> Iterator[Trace]:
        """Definitions with a lost symbol's name, and then any in its old file that has its shape."""
        name, known_shape = last_name(anchor.symbol or ""), known.partition("-")[0]
        paths = [path for path in self._holders.get(name, ()) if not skipped_by_name(path)]
        for path in dict.fromkeys([home, *paths[:_MOST_CANDIDATES]]):
            source = self.checkout.source(path)
            # A README that quotes a function is not where that function went.
            if source and (source.language or path.endswith(posixpath.splitext(anchor.path)[1])):
                for symbol, group in by_symbol(source.find(name, everywhere=True)).items():
                    state = SAME if shape(source, group) == known_shape else CHANGED
                    yield Trace(state, path, symbol, (group[0].start, group[-1].end), known)
        if source := self.checkout.source(home):
            for symbol, group in by_symbol(source.definitions).items():
                if group[0].kind != "variable" and shape(source, group) == known_shape:
                    yield Trace(GONE, home, symbol, (group[0].start, group[-1].end), known)


def _fingerprint_if_edited(then: Source, now: Source | None, anchor: Anchor) -> str | None:
    """Of the code as it was. Taking one is slow, and needless while the text is the same."""

    def text(source: Source, symbol: str) -> list[list[str]]:
        return [source.lines[each.start - 1 : each.end] for each in source.find(symbol)]

    if now and now.data == then.data:
        return None
    if now and anchor.symbol and text(now, anchor.symbol) == text(then, anchor.symbol):
        return None
    return fingerprint(then, anchor.symbol, anchor.lines)
