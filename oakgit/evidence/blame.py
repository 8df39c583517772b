"""The commit that changed or removed the code behind a claim."""

from collections.abc import Iterator, Mapping

from oakgit.code.checkout import Checkout
from oakgit.code.fingerprints import fingerprint, locate
from oakgit.code.names import has, redefined
from oakgit.code.source import Source
from oakgit.evidence.drift import Blame
from oakgit.evidence.history import CodeHistory
from oakgit.evidence.traces import GONE, Claim, Trace
from oakgit.git.history import Commit
from oakgit.records.anchors import Anchor


def blame(checkout: Checkout, drifted: Mapping[Claim, Trace]) -> Iterator[Blame | None]:
    """The commit behind each claim's drift. None if the change is uncommitted, or the history isn't here."""
    history = CodeHistory(checkout)
    history.commits({claim.path for claim in drifted})
    homes = {
        claim: dict.fromkeys([*history.renames(claim.path), trace.path, *trace.places])
        for claim, trace in drifted.items()
    }
    commits = history.commits({path for paths in homes.values() for path in paths})
    history.read_ahead((id, path) for path in commits for each in commits[path] for id in each.blobs[path])
    for claim, trace in drifted.items():
        # The newest home comes first, since that is where the latest change was made.
        edits = [(commit, path) for path in reversed(homes[claim]) for commit in commits[path]]
        found = _blamed_commit(history, claim, trace, edits) if edits else history.emptied(claim.path)[0]
        yield Blame(found.id, found.author, found.at, found.subject) if found else None


def _blamed_commit(
    history: CodeHistory, claim: Claim, trace: Trace, edits: list[tuple[Commit, str]]
) -> Commit | None:
    """The commit after which the code was gone or stopped matching, or else the last one to alter it."""
    anchor = Anchor.parse(claim.anchor)

    def symbol(source: Source) -> str | None:
        return trace.symbol if source.path == trace.path != claim.path else anchor.symbol

    def holds(source: Source | None) -> bool:
        if source and trace.losses:
            return has(source, trace.losses[0].name) and not redefined(source, trace.losses[0].name)
        place = source and locate(source, symbol(source), anchor.lines, trace.known)
        return bool(place and (place.same or trace.state == GONE))

    def shape(source: Source | None) -> str | None:
        digest = fingerprint(source, symbol(source), anchor.lines) if source else None
        return digest if digest is None or anchor.lines else digest.partition("-")[0]

    altering = None
    for commit, path in edits:
        before, after = (history.blob(id, path) for id in commit.blobs[path])
        if holds(after):
            break  # a merge changed it, or no commit has yet
        if holds(before):
            return commit
        if before and not (altering or trace.losses) and shape(before) != shape(after):
            altering = commit
    return altering
