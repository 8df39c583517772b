"""The existing records that a change affects."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePosixPath

from oakgit.code.names import has
from oakgit.code.source import Source
from oakgit.context.touches import WIDE, reach
from oakgit.evidence.anchored import OPEN, urgency
from oakgit.evidence.drift import claims_of
from oakgit.evidence.moves import moves
from oakgit.evidence.touches import Touch, touches
from oakgit.evidence.traces import former_paths
from oakgit.git.diffs import ChangedFile, line_changes
from oakgit.git.history import Blobs
from oakgit.git.repo import Repo
from oakgit.prose import after_title, shorten
from oakgit.records.anchors import Anchor
from oakgit.records.globs import covers, is_glob
from oakgit.records.markdown import headings_as_labels
from oakgit.records.model import Record, is_shared
from oakgit.store.store import Store
from oakgit.team.review import relevance
from oakgit.writes.messages import masked_line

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
    """The changed files of code, by the paths that anchors use, with their contents."""

    def __init__(self, repo: Repo, changed: list[ChangedFile], anchored: set[str]) -> None:
        self._under: dict[str, list[ChangedFile]] = {}
        for file in changed:
            for path in {file.path, file.former_path} if not is_shared(file.path) else ():
                for place in (path, *map(str, PurePosixPath(path).parents)):
                    self._under.setdefault(place, []).append(file)
        needed = changed[:_MOST_READ] + [file for file in changed if anchored & {file.path, file.former_path}]
        self._contents = Blobs(repo, (blob for file in needed for blob in (file.before, file.after)))
        self.matching, self.sides = cache(self._matching), cache(self._sides)
        self.changed_lines = cache(self._changed_lines)

    def _matching(self, pattern: str) -> list[ChangedFile]:
        """The files whose old or new path matches a path, a folder or a glob."""
        if pattern in self._under or not is_glob(pattern):
            return self._under.get(pattern, [])
        files = self._under.get(".", [])
        return [file for file in files if covers(pattern, file.path) or covers(pattern, file.former_path)]

    def _sides(self, file: ChangedFile) -> tuple[Source | None, Source | None]:
        before, after = (
            Source(path, self._contents.get(blob) or b"") if blob else None
            for path, blob in ((file.former_path, file.before), (file.path, file.after))
        )
        return before, after

    def _changed_lines(self, file: ChangedFile) -> list[range]:
        before, after = self.sides(file)
        return [each.numbers for each in line_changes(before.data, after.data)] if before and after else []


def affected(
    store: Store, view: Store, changed: list[ChangedFile], overrides: dict[str, Record | None]
) -> list[Affected]:
    """The most urgent first. `overrides` replace the records of `view` by id; None leaves one out."""
    catalog, root = view.catalog(), store.repo.root
    has_code = any(not is_shared(file.path) for file in changed)
    patterns = {path for path, _ in catalog.anchors()} if has_code else set()
    diff = _Diff(store.repo, changed, patterns)

    # An anchor keeps its old path after its code has moved, so such code is traced first.
    moved = {path for path in patterns if not os.path.exists(f"{root}/{path}")}
    moved.update(former_paths(store, [file.path for file in changed]))
    candidates = catalog.anchored_at(
        (path for path in patterns if diff.matching(path) or path in moved), OPEN
    )
    records = [
        record
        for record in ({record.id: record for record in candidates} | overrides).values()
        if record and record.kind in OPEN.kinds and record.is_live
    ]
    records.sort(key=lambda record: (urgency(record), -record.importance, record.id))

    edits = [edit for file in changed[:_MOST_READ] if (edit := relevance.edit_of(*diff.sides(file)))]
    related = {id: each for id, each in relevance.related(view, edits).items() if overrides.get(id, True)}
    anchored = []
    for record in _with_moved_anchors(store, records, moved):
        each = _first_affected_anchor(record, diff)
        # An anchor on a large folder counts only for a gotcha that the search also found.
        is_found_gotcha = record.type == "gotcha" and record.id in related
        if each and (is_found_gotcha or reach(root, each.anchor or "") != WIDE):
            anchored.append((record, each))
    return _worth_showing(anchored, related, relevance.limit_for(edits))


def _first_affected_anchor(record: Record, diff: _Diff) -> Affected | None:
    """Anchors on a symbol or on lines are tried before those on a whole file."""
    for text in sorted(record.files, key=lambda text: Anchor.parse(text).path == text):
        for file in diff.matching(Anchor.parse(text).path):
            before, after = diff.sides(file)
            for touch in touches(replace(record, files=(text,)), before, after):
                names = _removed(record.names.get(file.former_path, ()), before, after)
                return replace(_affected(record, touch, file, diff.changed_lines(file)), names=names)
    return None


def _worth_showing(
    anchored: list[tuple[Record, Affected]], related: dict[str, relevance.Related], limit: int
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
            others.append(
                Affected(*_identity(record), anchor=None, file=edit.path, line=edit.line, gone=False)
            )

    def worth(each: Affected) -> float:
        score = related[each.id].score if each.id in related else 0
        return score + 0.6 * (each in exact) + 0.5 * bool(each.anchor) * (1 + (each.type == "gotcha"))

    return [*urgent, *sorted(others, key=worth, reverse=True)[:limit]]


def _identity(record: Record) -> tuple[str, str, str, str, str]:
    text = shorten(
        after_title(masked_line(record.title), masked_line(headings_as_labels(record.body))), _LONGEST_TEXT
    )
    return record.id, record.path, masked_line(record.title), record.type, text


def _with_moved_anchors(store: Store, records: list[Record], moved: set[str]) -> list[Record]:
    """The records, with one more anchor wherever code from the `moved` paths now lies."""
    claims = [
        claim for record in records for claim in claims_of(record) if Anchor.parse(claim.anchor).path in moved
    ]
    now: dict[str, list[str]] = {}
    for claim, places in moves(store, claims).items():
        anchor = Anchor.parse(claim.anchor)
        now.setdefault(claim.id, []).extend(str(replace(anchor, path=place)) for place in places)
    return [replace(record, files=(*record.files, *now.get(record.id, ()))) for record in records]


def _removed(names: Iterable[str], before: Source | None, after: Source | None) -> tuple[str, ...]:
    removed = (name for name in names if before and has(before, name) and not (after and has(after, name)))
    return tuple(name.partition("(")[0] for name in removed)


def _affected(record: Record, touch: Touch, file: ChangedFile, changed: list[range]) -> Affected:
    anchor = Anchor.parse(touch.anchor)
    first, last = touch.lines or (1, 10**9)
    inside = (max(lines.start, first) for lines in changed if lines.start <= last and lines.stop > first)
    gone = (
        touch.lines is None if anchor.symbol or anchor.lines else not file.after and anchor.path == file.path
    )
    return Affected(
        *_identity(record),
        anchor=masked_line(touch.anchor),
        file=file.path,
        line=next(inside, first) if file.after else None,
        gone=gone,
    )
