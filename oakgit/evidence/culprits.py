"""The commit that changed or removed anchored code."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from functools import cache
from itertools import chain

from oakgit.code.checkout import Checkout
from oakgit.code.fingerprints import fingerprint, locate
from oakgit.code.source import Lines
from oakgit.evidence.history import History
from oakgit.evidence.traces import Claim, Trace, keep_culprits
from oakgit.git.history import Commit
from oakgit.records.anchors import Anchor
from oakgit.store.store import Store

_MOST_COMMITS = 100
"""How far back to look for the code that a fingerprint was taken of, which may never have been committed."""


@dataclass(frozen=True)
class Culprit:
    """The commit that changed or removed anchored code."""

    id: str
    author: str
    at: str
    subject: str


def culprits(store: Store, drifted: Mapping[Claim, Trace]) -> dict[Claim, Culprit | None]:
    """For each drifted claim, the commit. None if the change is uncommitted, or the history isn't here."""
    history = History(store.repo)
    if not drifted or history.head is None:
        return dict.fromkeys(drifted)
    kept = _still_known(history, drifted)
    found = _search(history, {claim: trace for claim, trace in drifted.items() if claim not in kept})
    rows = {claim: [history.head, culprit and astuple(culprit)] for claim, culprit in found.items()}
    keep_culprits(store, {claim: json.dumps(row) for claim, row in rows.items()})
    return kept | found


def _still_known(history: History, drifted: Mapping[Claim, Trace]) -> dict[Claim, Culprit | None]:
    """An earlier answer holds while the branch only grows, unless it was "no commit"."""
    kept = {claim: json.loads(trace.culprit) for claim, trace in drifted.items() if trace.culprit}
    grown = set(filter(history.holds, {head for head, _ in kept.values()}))
    return {
        claim: Culprit(*culprit) if culprit else None
        for claim, (head, culprit) in kept.items()
        if head == history.head or (culprit and head in grown)
    }


def _search(history: History, drifted: Mapping[Claim, Trace]) -> dict[Claim, Culprit | None]:
    anchors = {claim: Anchor.parse(claim.anchor) for claim in sorted(drifted, key=lambda claim: claim.anchor)}
    checkout = Checkout(history.repo)
    renames = history.renames({each.path for each in anchors.values() if not checkout.stamp(each.path)})
    homes = {each.path: [each.path, *renames.get(each.path, ())] for each in anchors.values()}
    commits = history.log({*chain(*homes.values()), *(trace.path for trace in drifted.values())})
    places: dict[str, list[int]] = defaultdict(list)
    for place, commit in enumerate(commits):
        for path in commit.blobs:
            places[path].append(place)
    history.read_ahead((id, path) for each in commits for path, ids in each.blobs.items() for id in ids)

    @cache  # many records may share an anchor
    def search(anchor: Anchor, trace: Trace) -> Culprit | None:
        symbols = {trace.path: trace.symbol} | dict.fromkeys(homes[anchor.path], anchor.symbol)
        if own := sorted({place for path in symbols for place in places[path]})[:_MOST_COMMITS]:
            did = _culprit(history, symbols, anchor.lines, trace.known, [commits[place] for place in own])
        else:
            did = history.emptied(anchor.path) if anchor.is_glob or _was_folder(anchor, places) else None
        return Culprit(did.id, did.author, did.at, did.subject) if did else None

    return {claim: search(anchor, drifted[claim]) for claim, anchor in anchors.items()}


def _was_folder(anchor: Anchor, places: Mapping[str, list[int]]) -> bool:
    return any(path.startswith(f"{anchor.path}/") for path in places)


def _culprit(
    history: History,
    symbols: dict[str, str | None],
    lines: Lines | None,
    known: str | None,
    commits: list[Commit],
) -> Commit | None:
    """The commit that took the code from what the record knew; failing that, the last one to alter it.

    `symbols` has the code's name in each file that has held it.
    """

    def holds(blob: str | None, path: str) -> bool:
        source = history.blob(blob, path)
        place = locate(source, symbols[path], lines, known) if source else None
        return bool(place and place.same)

    def shape(blob: str | None, path: str) -> str | None:
        source = history.blob(blob, path)
        digest = fingerprint(source, symbols[path], lines) if source else None
        return digest if digest is None or lines else digest.partition("-")[0]

    def changes(commit: Commit) -> list[tuple[str, str | None, str | None]]:
        return [(path, *commit.blobs[path]) for path in symbols if path in commit.blobs]

    def alters(commit: Commit) -> bool:
        return any(old and shape(old, path) != shape(new, path) for path, old, new in changes(commit))

    since = []
    for commit in commits:
        if any(holds(after, path) for path, _, after in changes(commit)):
            break  # a merge changed it, or no commit has yet
        if any(holds(before, path) for path, before, _ in changes(commit)):
            return commit
        since.append(commit)
    return next(filter(alters, since), None)
