"""The commit that changed or removed the code behind a reference."""

from collections.abc import Iterator, Mapping

from oakgit.code.checkout import Checkout
from oakgit.code.fingerprints import fingerprint, locate
from oakgit.code.names import has, redefined
from oakgit.code.source import Source
from oakgit.evidence.drift import Blame
from oakgit.evidence.history import CodeHistory
from oakgit.evidence.locations import GONE, Location
from oakgit.evidence.references import Reference
from oakgit.git.history import Commit
from oakgit.records.anchors import Anchor


def blame(checkout: Checkout, drifted: Mapping[Reference, Location]) -> Iterator[Blame | None]:
    """The commit behind each drift. None if the change is uncommitted, or the history isn't here."""
    history = CodeHistory(checkout)
    history.commits({ref.path for ref in drifted})
    homes = {
        ref: dict.fromkeys([*history.renames(ref.path), location.path, *location.places])
        for ref, location in drifted.items()
    }
    commits = history.commits({path for paths in homes.values() for path in paths})
    history.read_ahead((id, path) for path in commits for each in commits[path] for id in each.blobs[path])
    for ref, location in drifted.items():
        # The newest home comes first, since that is where the latest change was made.
        edits = [(commit, path) for path in reversed(homes[ref]) for commit in commits[path]]
        found = _blamed_commit(history, ref, location, edits) if edits else history.emptied(ref.path)[0]
        yield Blame(found.id, found.author, found.at, found.subject) if found else None


def _blamed_commit(
    history: CodeHistory, ref: Reference, location: Location, edits: list[tuple[Commit, str]]
) -> Commit | None:
    """The commit after which the code was gone or stopped matching, or else the last one to alter it."""
    anchor = Anchor.parse(ref.anchor)

    def symbol(source: Source) -> str | None:
        return location.symbol if source.path == location.path != ref.path else anchor.symbol

    def holds(source: Source | None) -> bool:
        if source and location.losses:
            return has(source, location.losses[0].name) and not redefined(source, location.losses[0].name)
        place = source and locate(source, symbol(source), anchor.lines, location.known)
        return bool(place and (place.same or location.state == GONE))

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
        if before and not (altering or location.losses) and shape(before) != shape(after):
            altering = commit
    return altering
