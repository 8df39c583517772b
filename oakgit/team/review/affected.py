"""The existing records that a change affects."""

import os
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from oakgit.code.definitions import last_name
from oakgit.code.names import has, is_code, is_quoted
from oakgit.code.source import Source
from oakgit.context.touches import WIDE, reach
from oakgit.evidence.anchored import OPEN, urgency
from oakgit.evidence.changed_anchors import ChangedAnchor, changed_anchors
from oakgit.evidence.locations import former_paths
from oakgit.evidence.moves import moves
from oakgit.evidence.references import anchor_references
from oakgit.git.diffs import ChangedFile
from oakgit.git.history import Blobs
from oakgit.git.repo import Repo
from oakgit.records.anchors import Anchor
from oakgit.records.globs import covers, is_glob
from oakgit.records.model import Record, is_shared
from oakgit.records.titles import one_line
from oakgit.store.store import Store
from oakgit.team.changes import excerpt
from oakgit.team.review import relevance
from oakgit.team.review.relevance import FileVersions

_LONGEST_TEXT = 300
_MOST_READ = 200  # changed files


@dataclass(frozen=True)
class Affected:
    id: str
    path: str
    title: str
    type: str
    text: str
    """The start of what it says beyond its title."""
    anchor: str | None
    """None if a search found the record, rather than an anchor."""
    file: str
    line: int | None
    """The first changed line of the anchored code. None if the file is deleted."""
    gone: bool
    """Whether the change removes the anchored code."""
    names: tuple[str, ...] = ()
    """What the record names in that file, and the change takes out of it."""


class _Diff:
    """The edits of a change, by the paths that anchors use."""

    def __init__(self, repo: Repo, changed: list[ChangedFile], anchored: set[str]) -> None:
        needed = changed[:_MOST_READ] + [file for file in changed if anchored & {file.path, file.former_path}]
        contents = Blobs(repo, (blob for file in needed for blob in (file.before, file.after)))
        self.edits = [FileVersions(file, contents) for file in changed]
        self._under: dict[str, list[FileVersions]] = {}
        for edit in self.edits:
            for path in {edit.path, edit.file.former_path} if not is_shared(edit.path) else ():
                for place in (path, *map(str, PurePosixPath(path).parents)):
                    self._under.setdefault(place, []).append(edit)

    def matching(self, pattern: str) -> list[FileVersions]:
        """The edits of code whose old or new path matches a path, a folder or a glob."""
        if pattern not in self._under and is_glob(pattern):
            self._under[pattern] = [
                edit
                for edit in self._under.get(".", [])
                if covers(pattern, edit.path) or covers(pattern, edit.file.former_path)
            ]
        return self._under.get(pattern, [])

    def destination(self, name: str, edit: FileVersions) -> FileVersions | None:
        """The changed file that has a name afterwards: `edit`, unless the name moved or was removed."""
        if not _has_only(edit.before, edit.after, name):
            return edit
        code = (each for each in self.edits[:_MOST_READ] if is_code(each.path) and not is_shared(each.path))
        return next((each for each in code if _has_only(each.after, each.before, name)), None)


def _has_only(one: Source | None, other: Source | None, name: str) -> bool:
    return bool(one and has(one, name) and not (other and has(other, name)))


def affected(
    store: Store, view: Store, changed: list[ChangedFile], overrides: dict[str, Record | None]
) -> list[Affected]:
    """The most urgent first. `overrides` replace the records of `view` by id; None leaves one out."""
    catalog, root = view.catalog(), store.repo.root
    has_code = any(not is_shared(file.path) for file in changed)
    patterns = {path for path, _ in catalog.anchors()} if has_code else set()
    diff = _Diff(store.repo, changed, patterns)

    # An anchor keeps its old path after its code has moved, so such code is located first.
    moved = {path for path in patterns if not os.path.exists(f"{root}/{path}")}
    moved.update(former_paths(store, [file.path for file in changed]))
    candidates = catalog.anchored_at(
        (path for path in patterns if diff.matching(path) or path in moved), OPEN
    )
    naming = catalog.by_id(id for id, _, path, _ in catalog.listed_names(OPEN) if diff.matching(path))
    records = [
        record
        for record in (naming | {record.id: record for record in candidates} | overrides).values()
        if record and record.kind in OPEN.kinds and record.is_live
    ]
    records.sort(key=lambda record: (urgency(record), -record.importance, record.id))

    edits = [edit for edit in diff.edits[:_MOST_READ] if edit.is_searchable()]
    related = {id: each for id, each in relevance.related(view, edits).items() if overrides.get(id, True)}
    anchored = []
    for record in _with_moved_anchors(store, records, moved):
        each = _first_affected_anchor(record, diff)
        each = each if each and (each.gone or each.names) else _first_lost_name(record, diff) or each
        # An anchor on a large folder counts only for a gotcha that the search also found.
        is_found_gotcha = record.type == "gotcha" and record.id in related
        if each and (is_found_gotcha or reach(root, each.anchor or "") != WIDE):
            anchored.append((record, each))
    return _worth_showing(anchored, related, relevance.limit_for(edits), diff)


def _first_affected_anchor(record: Record, diff: _Diff) -> Affected | None:
    """Anchors on a symbol or on lines are tried before those on a whole file."""
    for text in sorted(record.files, key=lambda text: Anchor.parse(text).path == text):
        anchor = Anchor.parse(text)
        for edit in diff.matching(anchor.path):
            home = edit
            if anchor.symbol:
                if not (edit.before and edit.before.find(anchor.symbol)):
                    continue  # if it moved here, it is compared at the file that it left
                moved = diff.destination(last_name(anchor.symbol), edit)
                home = moved if moved and moved.after and moved.after.find(anchor.symbol) else edit
            for touch in changed_anchors(replace(record, files=(text,)), edit.before, home.after):
                return _affected(record, home, diff, touch)
    return None


def _first_lost_name(record: Record, diff: _Diff) -> Affected | None:
    """A record may name something in a file that it isn't anchored to."""
    for edit in (edit for path, names in record.names.items() if names for edit in diff.matching(path)):
        if _lost_names(record, edit, diff):
            return _affected(record, edit, diff, ChangedAnchor(edit.path, None))
    return None


def _lost_names(record: Record, edit: FileVersions, diff: _Diff) -> tuple[str, ...]:
    return tuple(
        name.partition("(")[0]
        for name in record.names.get(edit.file.former_path, ())
        if is_quoted(name) and not diff.destination(name, edit)
    )


def _affected(
    record: Record, edit: FileVersions, diff: _Diff, touch: ChangedAnchor | None = None
) -> Affected:
    """Without a `touch`, a search found the record."""
    facts = (record.id, record.path, one_line(record.title), record.type, excerpt(record, _LONGEST_TEXT))
    if touch is None:
        return Affected(*facts, None, edit.path, edit.first_changed_line(), gone=False)
    anchor, after = Anchor.parse(touch.anchor), edit.after
    gone = touch.lines is None if anchor.symbol or anchor.lines else not after and anchor.path == edit.path
    line = edit.first_changed_line(*touch.lines or ())
    return Affected(*facts, one_line(touch.anchor), edit.path, line, gone, _lost_names(record, edit, diff))


def _worth_showing(
    anchored: list[tuple[Record, Affected]], related: dict[str, relevance.Related], limit: int, diff: _Diff
) -> list[Affected]:
    """All the records that the change may invalidate, then the best `limit` of the others."""
    urgent, exact, whole = [], [], []
    for record, each in anchored:
        anchor = Anchor.parse(each.anchor or "")
        is_part = anchor.symbol or anchor.lines
        if each.gone or each.names or (is_part and record.type == "gotcha"):
            urgent.append(each)
        elif is_part:
            exact.append(each)
        else:
            whole.append((record, each))
    few = relevance.few_on_their_file([(record, each.anchor or "") for record, each in whole])
    others = [*exact, *(each for _, each in whole if each.id in few or each.id in related)]
    listed = {each.id for each in (*urgent, *others)}
    for record, _, edit in relevance.unanchored(related):
        if record.id not in listed:
            others.append(_affected(record, edit, diff))

    def worth(each: Affected) -> float:
        score = related[each.id].score if each.id in related else 0
        return score + 0.6 * (each in exact) + 0.5 * bool(each.anchor) * (1 + (each.type == "gotcha"))

    return [*urgent, *sorted(others, key=worth, reverse=True)[:limit]]


def _with_moved_anchors(store: Store, records: list[Record], moved: set[str]) -> list[Record]:
    """The records, with one more anchor wherever code from the `moved` paths now lies."""
    refs = [
        ref
        for record in records
        for ref in anchor_references(record)
        if Anchor.parse(ref.anchor).path in moved
    ]
    now: dict[str, list[str]] = {}
    for ref, places in moves(store, refs).items():
        anchor = Anchor.parse(ref.anchor)
        now.setdefault(ref.id, []).extend(str(replace(anchor, path=place)) for place in places)
    return [replace(record, files=(*record.files, *now.get(record.id, ()))) for record in records]
