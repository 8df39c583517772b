"""The existing knowledge that a change bears on."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import PurePosixPath

from oakgit.code.names import has
from oakgit.code.source import Source
from oakgit.context.touches import WIDE, reach
from oakgit.evidence.anchored import OPEN, urgency
from oakgit.evidence.drift import claims_of
from oakgit.evidence.moves import moves
from oakgit.evidence.touches import Touch, touches
from oakgit.evidence.traces import former_paths
from oakgit.git.diffs import ChangedFile
from oakgit.git.history import Blobs
from oakgit.prose import after_title, shorten
from oakgit.records.anchors import Anchor
from oakgit.records.globs import covers, is_glob
from oakgit.records.markdown import headings_as_labels
from oakgit.records.model import Record, is_shared
from oakgit.store.store import Store
from oakgit.team import relevance
from oakgit.team.hazards import shown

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
    """None if it is here for what it says, and not for an anchor."""
    file: str
    line: int | None
    """The first changed line of the anchored code. None if the file is deleted."""
    gone: bool
    """Whether the change removes the anchored code."""
    names: tuple[str, ...] = ()
    """What the record names in that file, and the change takes out of it."""


def affected(
    store: Store,
    view: Store,
    changed: list[ChangedFile],
    overrides: dict[str, Record | None],
) -> list[Affected]:
    """The most pressing first. `overrides` replace the catalog's records by id; None leaves one out."""
    catalog, under = view.catalog(), _by_place(changed)
    contents = Blobs(
        store.repo, (blob for file in changed[:_MOST_READ] for blob in (file.before, file.after))
    )

    @cache
    def reached(pattern: str) -> list[ChangedFile]:
        if pattern in under or not is_glob(pattern):
            return under.get(pattern, [])
        files = under.get(".", [])
        return [file for file in files if covers(pattern, file.path) or covers(pattern, file.former_path)]

    @cache
    def source(path: str, blob: str | None) -> Source | None:
        return Source(path, contents.get(blob) or b"") if blob else None

    @cache
    def changed_lines(file: ChangedFile) -> list[range]:
        return _changed_lines(source(file.former_path, file.before), source(file.path, file.after))

    def first_touch(record: Record) -> Iterator[Affected]:
        for text in sorted(record.files, key=lambda text: Anchor.parse(text).path == text):
            for file in reached(Anchor.parse(text).path):
                before, after = source(file.former_path, file.before), source(file.path, file.after)
                for touch in touches(replace(record, files=(text,)), before, after):
                    names = _removed(record.names.get(file.former_path, ()), before, after)
                    yield replace(_affected(record, touch, file, changed_lines(file)), names=names)

    # An anchor keeps its path after its code has moved, so those that may have are followed first.
    patterns = {path for path, _ in catalog.anchors()} if under else set()
    anchored_files = (file for file in changed if not patterns.isdisjoint((file.path, file.former_path)))
    contents.expect(blob for file in anchored_files for blob in (file.before, file.after))
    absent = {path for path in patterns if not os.path.exists(f"{store.repo.root}/{path}")}
    moved = absent.union(former_paths(store, [file.path for file in changed]))
    candidates = catalog.anchored_at((path for path in patterns if reached(path) or path in moved), OPEN)
    known = {record.id: record for record in candidates}
    records = [
        record
        for record in (known | overrides).values()
        if record and record.kind in OPEN.kinds and record.is_live
    ]
    records.sort(key=lambda record: (urgency(record), -record.importance, record.id))
    found = ((record, next(first_touch(record), None)) for record in _followed(store, records, moved))
    anchored = [(record, each) for record, each in found if each]
    sides = ((source(file.former_path, file.before), source(file.path, file.after)) for file in changed)
    edits = [edit for pair in islice(sides, _MOST_READ) if (edit := relevance.edit_of(*pair))]
    related = {id: each for id, each in relevance.related(view, edits).items() if overrides.get(id, True)}
    # A change in a large folder has to bear on a memory in some other way too.
    anchored = [
        (record, each)
        for record, each in anchored
        if reach(store.repo.root, each.anchor or "") != WIDE
        or (record.type == "gotcha" and record.id in related)
    ]
    return _worth_showing(anchored, related, relevance.room_for(edits))


def _worth_showing(
    anchored: list[tuple[Record, Affected]], related: dict[str, relevance.Related], room: int
) -> list[Affected]:
    """All that the change may make untrue, then the best `room` of the others."""
    pressing, exact, whole = [], [], []
    for record, each in anchored:
        anchor = Anchor.parse(each.anchor or "")
        is_part = anchor.symbol or anchor.lines
        if each.gone or each.names or (is_part and record.type == "gotcha"):
            pressing.append(each)
        elif is_part:
            exact.append(each)
        else:
            whole.append((record, each))
    few = relevance.few_on_their_file([(record, each.anchor or "") for record, each in whole])
    others = [*exact, *(each for _, each in whole if each.id in few or each.id in related)]
    listed = {each.id for each in (*pressing, *others)}
    for record, _, edit in relevance.unanchored(related):
        if record.id not in listed:
            others.append(
                Affected(*_identity(record), anchor=None, file=edit.path, line=edit.line, gone=False)
            )

    def worth(each: Affected) -> float:
        score = related[each.id].score if each.id in related else 0
        return score + 0.6 * (each in exact) + 0.5 * bool(each.anchor) * (1 + (each.type == "gotcha"))

    return [*pressing, *sorted(others, key=worth, reverse=True)[:room]]


def _identity(record: Record) -> tuple[str, str, str, str, str]:
    text = shorten(after_title(shown(record.title), shown(headings_as_labels(record.body))), _LONGEST_TEXT)
    return record.id, record.path, shown(record.title), record.type, text


def _by_place(changed: list[ChangedFile]) -> dict[str, list[ChangedFile]]:
    """The changed code under each of its paths, old and new, and under every folder above those."""
    under: dict[str, list[ChangedFile]] = {}
    for file in changed:
        for path in {file.path, file.former_path} if not is_shared(file.path) else ():
            for place in (path, *map(str, PurePosixPath(path).parents)):
                under.setdefault(place, []).append(file)
    return under


def _followed(store: Store, records: list[Record], moved: set[str]) -> list[Record]:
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


def _changed_lines(before: Source | None, after: Source | None) -> list[range]:
    import pygit2

    if before is None or after is None:
        return []
    hunks = pygit2.Patch.create_from(before.data, after.data, context_lines=0).hunks
    return [range(max(hunk.new_start, 1), hunk.new_start + max(hunk.new_lines, 1)) for hunk in hunks]


def _affected(record: Record, touch: Touch, file: ChangedFile, changed: list[range]) -> Affected:
    anchor = Anchor.parse(touch.anchor)
    first, last = touch.lines or (1, 10**9)
    inside = (max(lines.start, first) for lines in changed if lines.start <= last and lines.stop > first)
    gone = (
        touch.lines is None if anchor.symbol or anchor.lines else not file.after and anchor.path == file.path
    )
    return Affected(
        *_identity(record),
        anchor=shown(touch.anchor),
        file=file.path,
        line=next(inside, first) if file.after else None,
        gone=gone,
    )
