"""The commit that changed or removed the code behind a claim."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from oakgit.code.checkout import Checkout
from oakgit.code.fingerprints import fingerprint, locate
from oakgit.code.names import has, new_parameters
from oakgit.code.source import Source
from oakgit.evidence.drift import Blame
from oakgit.evidence.history import MOST_COMMITS, CodeHistory
from oakgit.evidence.traces import Claim, Trace
from oakgit.git.history import Commit
from oakgit.records.anchors import Anchor


def blame(checkout: Checkout, drifted: Mapping[Claim, Trace]) -> Iterator[Blame | None]:
    """The commit behind each claim's drift. None if the change is uncommitted, or the history isn't here."""
    history = CodeHistory(checkout)
    renames = history.renames({claim.path for claim in drifted if not checkout.stamp(claim.path)})
    paths = {
        claim: dict.fromkeys([trace.path, *trace.places, claim.path, *renames.get(claim.path, ())])
        for claim, trace in drifted.items()
    }
    commits = history.log({path for each in paths.values() for path in each})
    positions: dict[str, list[int]] = defaultdict(list)
    for position, commit in enumerate(commits):
        for path in commit.blobs:
            positions[path].append(position)
    history.read_ahead((id, path) for each in commits for path, ids in each.blobs.items() for id in ids)
    for claim, trace in drifted.items():
        own = sorted({position for path in paths[claim] for position in positions[path]})[:MOST_COMMITS]
        if own:
            found = _blamed_commit(
                history, claim, trace, paths[claim], [commits[position] for position in own]
            )
        else:
            found = history.emptied(claim.path)[0]
        yield Blame(found.id, found.author, found.at, found.subject) if found else None


def _blamed_commit(
    history: CodeHistory, claim: Claim, trace: Trace, paths: Collection[str], commits: list[Commit]
) -> Commit | None:
    """The commit after which the code stopped matching the record, or else the last one to alter it."""
    anchor = Anchor.parse(claim.anchor)

    def symbol(source: Source) -> str | None:
        return trace.symbol if source.path == trace.path != claim.path else anchor.symbol

    def holds(source: Source | None) -> bool:
        if source and trace.losses:
            return has(source, trace.losses[0].name) and not new_parameters(source, trace.losses[0].name)
        place = source and locate(source, symbol(source), anchor.lines, trace.known)
        return bool(place and place.same)

    def shape(source: Source | None) -> str | None:
        digest = fingerprint(source, symbol(source), anchor.lines) if source else None
        return digest if digest is None or anchor.lines else digest.partition("-")[0]

    def versions(commit: Commit) -> list[tuple[Source | None, Source | None]]:
        changed = [(path, *commit.blobs[path]) for path in paths if path in commit.blobs]
        return [(history.blob(before, path), history.blob(after, path)) for path, before, after in changed]

    def alters(commit: Commit) -> bool:
        return any(before and shape(before) != shape(after) for before, after in versions(commit))

    since = []
    for commit in commits:
        if any(holds(after) for _, after in versions(commit)):
            break  # a merge changed it, or no commit has yet
        if any(holds(before) for before, _ in versions(commit)):
            return commit
        since.append(commit)
    return None if trace.losses else next(filter(alters, since), None)
