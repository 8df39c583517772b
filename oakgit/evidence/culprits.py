"""The commit that changed or removed anchored code."""

import json
from collections.abc import Mapping
from dataclasses import astuple

from oakgit.code.checkout import Checkout
from oakgit.code.fingerprints import Lines, fingerprint, locate
from oakgit.evidence.history import History
from oakgit.evidence.traces import Claim, Culprit, Trace, keep_culprits
from oakgit.git.history import Commit
from oakgit.index.store import Store
from oakgit.records.anchors import Anchor

_MOST_COMMITS = 100
"""How far back to look for the code that a fingerprint was taken of, which may never have been committed."""


def culprits(store: Store, drifted: Mapping[Claim, Trace]) -> dict[Claim, Culprit | None]:
    """For each drifted claim, the commit. None if the change is uncommitted, or the history isn't here."""
    history = History(store.repo)
    if not drifted or history.head is None:
        return dict.fromkeys(drifted)
    kept = {claim: json.loads(trace.culprit) for claim, trace in drifted.items() if trace.culprit}
    # An answer holds while the branch only grows, unless it was "no commit".
    grown = {head for head in {head for head, _ in kept.values()} if history.holds(head)}
    found = {
        claim: Culprit(*culprit) if culprit else None
        for claim, (head, culprit) in kept.items()
        if head == history.head or (culprit and head in grown)
    }

    anchors = {claim: Anchor.parse(claim.anchor) for claim in drifted if claim not in found}
    checkout = Checkout(store.repo)
    renames = history.renames({each.path for each in anchors.values() if not checkout.stamp(each.path)})
    homes = {claim: [anchor.path, *renames.get(anchor.path, ())] for claim, anchor in anchors.items()}
    commits = history.log({path for claim in anchors for path in (*homes[claim], drifted[claim].path)})
    places: dict[str, list[int]] = {}
    for place, commit in enumerate(commits):
        for path in commit.blobs:
            places.setdefault(path, []).append(place)
    answers: dict[tuple[Anchor, str, str | None], Culprit | None] = {}
    for claim, anchor in sorted(anchors.items(), key=lambda item: item[1].path):
        trace = drifted[claim]
        question = (anchor, trace.path, trace.known)
        if question not in answers:
            symbols: dict[str, str | None] = dict.fromkeys(homes[claim], anchor.symbol)
            symbols.setdefault(trace.path, trace.symbol)
            own = sorted({place for path in symbols for place in places.get(path, ())})[:_MOST_COMMITS]
            did = _culprit(history, symbols, anchor.lines, trace.known, [commits[place] for place in own])
            answers[question] = Culprit(did.id, did.author, did.at, did.subject) if did else None
        found[claim] = answers[question]
    rows = {claim: astuple(culprit) if (culprit := found[claim]) else None for claim in anchors}
    keep_culprits(store, {claim: json.dumps([history.head, row]) for claim, row in rows.items()})
    return found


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

    latest = None
    for commit in commits:
        changes = [(path, *commit.blobs[path]) for path in symbols if path in commit.blobs]
        if any(holds(after, path) for path, _, after in changes):
            return latest  # a merge changed it, or no commit has yet
        if any(holds(before, path) for path, before, _ in changes):
            return commit
        if not latest and any(old and shape(old, path) != shape(new, path) for path, old, new in changes):
            latest = commit
    return latest
