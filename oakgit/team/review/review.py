"""What a reviewer should know about a change: the knowledge that it writes, and that which it affects."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from oakgit import files
from oakgit.errors import OakError, UsageError
from oakgit.evidence.stale import stale
from oakgit.git import config, history, refs, worktree
from oakgit.git.diffs import ChangedFile, changed_files, fork_point
from oakgit.git.history import Blobs
from oakgit.git.objects import as_checked_out
from oakgit.git.repo import Repo
from oakgit.git.worktree import ignores_folder
from oakgit.memories.confirming import Confirmed, confirm
from oakgit.mining.lookup import PastChange
from oakgit.records.model import Record
from oakgit.store.links import open_pairs
from oakgit.store.sources import CommitTree
from oakgit.store.store import Store
from oakgit.supersession.relations import Match, Relation, age, is_judged, shortlist
from oakgit.team.changes import Change, describe, versions
from oakgit.team.findings import Finding, check_file
from oakgit.team.review.affected import Affected, affected
from oakgit.team.review.past_changes import past_changes, warning
from oakgit.writes.messages import masked_line
from oakgit.writes.status import Pending, uncommitted

_MOST_HISTORY = 5
_DELETED = "the base has deleted this record, and git may give your change to a similar one; drop the change"
_PAIRS = {
    Relation.CONFIRMS: ("repeats", "repeats"),
    Relation.GROUPS: ("repeats", "seems to repeat"),
    Relation.CONTRADICTS: ("contradicts", "contradicts"),
    Relation.SUPERSEDES: ("contradicts", "contradicts"),
    Relation.RESEMBLES: ("resembles", "may replace or repeat"),
}
"""The kind and the verb of a warning about two memories."""


@dataclass(frozen=True)
class Review:
    base: str
    """The commit where the change left its base."""
    head: str
    added: tuple[Change, ...]
    changed: tuple[Change, ...]
    affected: tuple[Affected, ...]
    warnings: tuple[Finding, ...]
    """Of the kinds secret, invisible, broken, deleted, repeats, contradicts, resembles and undoes."""
    history: tuple[PastChange, ...] = ()
    """Earlier reverts and fixes whose lines it changes. Those that it undoes are warnings."""
    uncommitted: tuple[Pending, ...] = ()
    """This checkout's writes that the change will lack unless they are committed."""


def review(store: Store, revisions: str | None = None) -> Review:
    """Review `BASE[...HEAD]`, as a pull request shows it. The base is by default the default branch."""
    repo = store.repo
    base, fork, head = _range(repo, revisions)
    changed = changed_files(repo, fork, head, renames=True)
    ours = versions(repo, changed)
    added = [each.after for each in ours if each.after and not each.before]
    # Records that the base has gained since the fork will be merged with the change, so they count too.
    theirs = {each.id: each.after for each in versions(repo, changed_files(repo, fork, base, "oak"))}
    own_ids = {each.id for each in ours}
    new_on_base = {id: record for id, record in theirs.items() if id not in own_ids}
    deleted_on_base = [
        Finding(each.path, 1, "deleted", _DELETED, "warning", each.id)
        for each in ours
        if each.after and each.id in theirs and theirs[each.id] is None
    ]
    with _store_at(store, head) as view:
        changes = describe(repo, view.catalog(), fork, head, ours)
        overrides = new_on_base | dict.fromkeys((record.id for record in added), None)
        touched = affected(store, view, changed, overrides)
        live = {change.id for change in changes if change.status == "active"}
        overlaps = list(
            _overlapping_memories(view, [record for record in added if record.id in live], overrides)
        )
    ids = {change.path: change.id for change in changes}
    problems = [replace(finding, id=ids.get(finding.path)) for finding in _file_findings(repo, changed)]
    past = past_changes(store, base, changed)
    warnings = [*problems, *deleted_on_base, *(warning(each) for each in past if each.undone), *overlaps]
    return Review(
        base=fork,
        head=head,
        added=tuple(change for change in changes if change.action == "added"),
        changed=tuple(change for change in changes if change.action != "added"),
        affected=tuple(touched),
        warnings=tuple(sorted(warnings, key=lambda finding: finding.severity)),
        history=tuple(each for each in past if not each.undone)[:_MOST_HISTORY],
        uncommitted=uncommitted(store) if head == repo.head() else (),
    )


def confirm_review(
    store: Store, base: str | None = None, *, reason: str | None = None, session: str | None = None
) -> Confirmed:
    """Confirm, in one commit, the memories that this branch affects or has made stale."""
    found = review(store, base)
    if found.head != store.repo.head():
        raise UsageError(
            "Memories are confirmed for the code in the working tree. Check out that branch first."
        )
    own = history.dropped(store.repo, found.head, found.base) or set()
    ids = [each.id for each in found.affected if each.anchor]
    ids += [
        each.id for each in stale(store).results if any(d.commit and d.commit.id in own for d in each.anchors)
    ]
    live = [id for id, each in store.catalog().by_id(ids).items() if each.kind == "memory" and each.is_live]
    if not live:
        raise OakError("This branch affects no memory, so there is nothing to confirm.")
    return confirm(store, live, reason=reason, session=session)


def _range(repo: Repo, revisions: str | None) -> tuple[str, str, str]:
    left, _, right = (revisions or "").replace("...", "..").partition("..")
    if not (left := left or refs.default_base(repo) or ""):
        raise UsageError("Name the branch to compare with, as in `oak review main`.")
    base, head = repo.resolve(left), repo.resolve(right or "HEAD")
    if fork := fork_point(repo, base, head):
        return base, fork, head
    shallow = config.is_shallow(repo)
    advice = "Run `git fetch --unshallow`, or set fetch-depth: 0 in CI." if shallow else "Name another base."
    raise OakError(f"{left} and {right or 'HEAD'} have no commit in common here. {advice}")


@contextmanager
def _store_at(store: Store, commit: str) -> Iterator[Store]:
    """A store of a commit's records. It is the checkout's own if the two are the same."""
    repo = store.repo
    on_disk = (
        commit == repo.head()
        and not repo.switched_on("core.sparseCheckout")
        and worktree.is_clean(repo, "oak")
    ) or ignores_folder(repo, "oak")  # then no commit has the records
    view = store
    if not on_disk:
        view = store.view(CommitTree(repo, commit, store.settings.sources), "review")
        view.note = lambda text: None  # the review itself reports broken files
    with files.lock(os.path.join(view.cache, "review.lock")), store.steady(), view.steady():
        yield view


def _file_findings(repo: Repo, changed: list[ChangedFile]) -> list[Finding]:
    ours = [file for file in changed if file.path.startswith("oak/") and file.path.lower().endswith(".md")]
    contents = Blobs(repo, (file.after for file in ours))
    return [
        finding
        for file in ours
        if (data := as_checked_out(repo, contents, file.after, file.path)) is not None
        for finding in check_file(file.path, data)
    ]


def _overlapping_memories(
    view: Store, added: list[Record], overrides: dict[str, Record | None]
) -> Iterator[Finding]:
    """The new memories that may repeat or replace another. No model decides, so CI and a laptop agree."""
    if not (added := sorted(filter(is_judged, added), key=age)):
        return
    from oakgit.supersession.candidates import relate

    catalog, pairs = view.catalog(), open_pairs(view.catalog())
    earlier = dict(overrides)
    for record in added:
        unanswered = catalog.by_id(pairs.older.get(record.id, ()))
        matches = {id: Match(other, Relation.RESEMBLES) for id, other in unanswered.items()}
        for match in shortlist(relate(view, record, overrides=earlier, links_only=True)):
            answered = (
                match.record.id in (*record.supersedes, *record.confirms) and match.record.id not in matches
            )
            if match.relation in _PAIRS and (match.relation == Relation.CONFIRMS or not answered):
                matches[match.record.id] = match
        for id, match in matches.items():
            kind, verb = _PAIRS[match.relation]
            why = f" ({match.reason})" if kind == "contradicts" else ""
            message = masked_line(f'"{record.title}" {verb} {id} "{match.record.title}"{why}')
            yield Finding(record.path, 1, kind, message, "warning", record.id, id)
        # A search finds it too, once it is no longer left out.
        del earlier[record.id]
