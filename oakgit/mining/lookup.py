"""The reverts and fixes behind some code, or behind what a change does to it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os.path import basename
from typing import TypedDict

from oakgit.code.checkout import Checkout
from oakgit.code.definitions import Definition
from oakgit.code.selection import role
from oakgit.code.source import Source
from oakgit.mining.behaviour import Edit, running, token_checksums
from oakgit.mining.checksums import ENOUGH_IF_MOVED, CodeLines, Span
from oakgit.mining.selection import SUBTLE, is_respelled, terms
from oakgit.parsing import local_day
from oakgit.records.anchors import Anchor
from oakgit.store.filters import Filter
from oakgit.store.store import Store

_SHORT_FUNCTION = 10
"""Up to this many lines, a revert in a function is about all of it."""
_LARGE_REMOVAL = 4
"""An edit that removes this many times a commit's lines is moving or dropping the code around them."""
_FEWEST_TOKENS = 4
"""Losing half of fewer tokens than this may be chance, so the message must name what changes."""


class MinedHunk(TypedDict):
    path: str
    before: list[int]
    """The checksum of each line, as in `after`."""
    after: list[int]
    tokens: list[int]
    """The checksum of each token that the commit added."""
    weight: int
    function: str
    """The function that a revert changed. The revert is still told there after its lines have changed."""


class MinedCommit(TypedDict):
    facts: dict[str, str]
    """The first six fields of a `PastChange`."""
    is_declared_fix: bool
    hunks: list[MinedHunk]
    filter_keys: list[int]


@dataclass(frozen=True)
class PastChange:
    commit: str
    kind: str
    """`revert` or `fix`."""
    subject: str
    reason: str
    """What the message's body says. Only a revert that is undone may have none."""
    author: str
    at: str
    path: str
    lines: tuple[int, int]
    """Where its code is now."""
    symbol: str | None
    undone: bool = False
    """Whether the change under review takes it back."""

    @property
    def short_id(self) -> str:
        return self.commit[:10]

    @property
    def note_id(self) -> str:
        return self.undone_note_id if self.undone else f"commit-{self.short_id}"

    @property
    def undone_note_id(self) -> str:
        """An agent that was told of a commit is told once more if it then undoes it."""
        return f"undone-{self.short_id}"

    @property
    def anchor(self) -> str:
        return str(Anchor(self.path, self.symbol) if self.symbol else Anchor(self.path, lines=self.lines))

    @property
    def label(self) -> str:
        label = f"{self.kind} {self.short_id} of {self.anchor}, {local_day(self.at)}"
        return f"{label} ({self.warning})" if self.undone else label

    @property
    def text(self) -> str:
        return f"{self.subject} — {self.reason}" if self.reason else self.subject

    @property
    def warning(self) -> str:
        """What to tell a change that has `undone` it."""
        return "this undoes a fix" if self.kind == "fix" else "this brings back a change that was reverted"


class History:
    """The commits that have been mined, newest first. `reading` makes one."""

    def __init__(self, store: Store, commits: list[MinedCommit], *, complete: bool = True) -> None:
        self.commits, self.complete = commits, complete
        self._store, self._checkout = store, Checkout(store.repo)

    def behind(self, place: Anchor) -> list[PastChange]:
        """The commits behind a file, a symbol or some lines, which stand for the function around them."""
        source = self._checkout.source(place.path) if self.commits else None
        if source is None or source.binary:
            return []
        found = self.in_effect(source)
        if place.symbol:
            spans = [(each.top, each.end) for each in source.find(place.symbol)]
            found = [each for each in found if any(_distance(each.lines, span) <= 0 for span in spans)]
        elif lines := place.lines:
            around = source.definition_at(*lines)
            span = (around.top, around.end) if around and around.kind == "function" else lines
            found = [each for each in found if _distance(each.lines, span) <= 0]
            found.sort(key=lambda each: max(_distance(each.lines, lines), 0))
        return once_each(self._unrecorded(found))

    def in_effect(self, source: Source) -> list[PastChange]:
        """A commit for each explained hunk whose result is in a file."""
        text = CodeLines(source.lines)
        return ranked(
            _past(commit, source, span)
            for commit, hunks in self._candidates(source.path, text.keys)
            for _, span, _ in self._in_effect(commit, hunks, source, text)
        )

    def in_change(self, before: Source, after: Source) -> list[PastChange]:
        """The commits that a change to a file undoes, then those whose code it changes."""
        if before.binary or after.binary:
            return []
        edit, found = Edit(before, after), []
        for commit, hunks in self._candidates(before.path, edit.old.keys + edit.new.keys):
            undone = [(hunk, span) for hunk in hunks if (span := _undone(commit, hunk, edit))]
            # One small hunk of a large revert may come back by chance.
            if any(hunk["weight"] for hunk, _ in undone) or 2 * len(undone) > len(hunks):
                found.append(_past(commit, after, undone[0][1], undone=True))
            subtle = [hunk for hunk in hunks if hunk["weight"] >= SUBTLE]
            for hunk, span, exact in self._in_effect(commit, subtle, before, edit.old):
                if _concerns(commit, hunk, edit, span, exact=exact):
                    found.append(_past(commit, before, span))
        return once_each(ranked(self._unrecorded(found)))

    def _candidates(self, path: str, keys: list[int]) -> Iterator[tuple[MinedCommit, list[MinedHunk]]]:
        """Each commit's hunks that are from this file, wherever it was, or have many of its lines."""
        name, present = basename(path), set(keys)
        for commit in self.commits:
            if hunks := [
                hunk
                for hunk in commit["hunks"]
                if hunk["path"] == path
                or (basename(hunk["path"]) == name and not self._checkout.signature(hunk["path"]))
                or len(present.intersection(hunk["before"] + hunk["after"])) >= ENOUGH_IF_MOVED
            ]:
                yield commit, hunks

    def _in_effect(
        self, commit: MinedCommit, hunks: list[MinedHunk], source: Source, text: CodeLines
    ) -> Iterator[tuple[MinedHunk, Span, bool]]:
        """Each hunk with where it is, and whether those are its own lines or only its function's."""
        for hunk in hunks:
            before, after, moved = hunk["before"], hunk["after"], _is_moved(hunk, source)
            if not hunk["weight"] or (_is_revert(commit) and text.find(before, after, moved=moved)):
                continue
            if not (span := text.find(after, before, moved=moved)):
                functions = source.find(hunk["function"]) if hunk["function"] and not moved else []
                yield from ((hunk, (each.start, each.end), False) for each in functions[:1])
                continue
            origin = self._checkout.source(hunk["path"]) if hunk["path"] != source.path else None
            if origin and CodeLines(origin.lines).find(after, before):
                continue  # this is similar code, and not the same code moved
            # A fix that only removed a definition is not about the definitions beside it.
            is_placed = hunk["tokens"] or _is_revert(commit) or definition_around(source, span)
            if is_placed and _matters(commit, hunk, source, span):
                yield hunk, span, True

    def _unrecorded(self, found: list[PastChange]) -> list[PastChange]:
        """Without the commits that a memory on the same file cites, since that says it better."""
        on_file = Filter(files=tuple({each.path for each in found}), statuses=(), archived=None)
        records = self._store.catalog(wait=False).select(on_file) if found else []
        cited = " ".join(f"{record.title} {record.body}" for record in records)
        return [each for each in found if each.undone or each.commit[:7] not in cited]


def once_each(found: Iterable[PastChange]) -> list[PastChange]:
    """The first of each commit. A rebased or reworded copy has the same author and time."""
    firsts: dict[str, PastChange] = {}
    copies: dict[tuple[object, ...], PastChange] = {}
    for each in found:
        if copies.setdefault((each.author, each.at, each.kind, each.path, each.lines), each) is each:
            firsts.setdefault(each.commit, each)
    return list(firsts.values())


def ranked(found: Iterable[PastChange]) -> list[PastChange]:
    """What is undone comes first, then reverts, then the newest."""
    return sorted(found, key=lambda each: (each.undone, each.kind == "revert", each.at), reverse=True)


def _undone(commit: MinedCommit, hunk: MinedHunk, edit: Edit) -> Span | None:
    """The new lines where an edit takes a hunk back, if it does."""
    before, after, moved = hunk["before"], hunk["after"], _is_moved(hunk, edit.before)
    added, was_at = set(after) - set(before), edit.old.find(after, before, moved=moved)
    span = None if edit.old.find(before, after, moved=moved) else edit.new.find(before, after, moved=moved)
    # A reverted change may come back in another place, but a fix can only be undone where it is.
    if span and _is_revert(commit) and not moved and set(before) - set(after):
        return span if hunk["weight"] or running(edit.after, range(span[0], span[1] + 1)) else None
    if not span and was_at and added:  # the lines around it may have changed since
        span = edit.restores(was_at, before, after)
    gone = [key for key in added if edit.new.keys.count(key) < edit.old.keys.count(key)]
    is_gone = 4 * len(gone) >= 3 * len(added)
    if not (span and was_at and is_gone and _matters(commit, hunk, edit.before, was_at)):
        return None
    reused = edit.added_tokens.intersection(hunk["tokens"])
    if reused and set(before) <= set(after) and 2 * len(reused) >= len(hunk["tokens"]):
        return None  # what it added is there still, written another way
    around = edit.before.definition_at(*was_at)
    # A definition that is gone has most likely moved to another file, with its fix.
    return span if _is_revert(commit) or not around or edit.after.find(around.symbol) else None


def _concerns(commit: MinedCommit, hunk: MinedHunk, edit: Edit, span: Span, *, exact: bool) -> bool:
    """Whether an edit changes what a commit's message is about."""
    around = definition_around(edit.before, span)
    now = edit.after.find(around.symbol) if around else []
    if not now and (around or edit.before.tree):
        return False  # it has moved to another file, or its feature is dropped
    if exact and _rewrites(commit, hunk, edit, span):
        return True
    if not (_is_revert(commit) and around and around.kind == "function"):
        return False
    removed, added = edit.rewritten((around.start, around.end), 1)
    lost, gained = edit.token_changes(
        [line for line in removed if around.start <= line <= around.end],
        [line for line in added if any(each.start <= line <= each.end for each in now)],
    )
    if exact and around.end - around.start < _SHORT_FUNCTION:
        return bool(lost or gained)
    # Elsewhere, what was reverted is known only by the words of the subject that the function lacks.
    had = terms(" ".join(edit.before.lines[around.start - 1 : around.end]))
    return len(terms(" ".join(gained)) & terms(commit["facts"]["subject"]) - had) >= 2


def _rewrites(commit: MinedCommit, hunk: MinedHunk, edit: Edit, span: Span) -> bool:
    """Whether an edit takes away what a commit wrote. One that only adds to it leaves it in effect."""
    removed, added = edit.rewritten(span, 0)
    keys, lines = set(hunk["after"]) - set(hunk["before"]), zip(edit.old.keys, edit.old.numbers, strict=True)
    own = [number for key, number in lines if key in keys and span[0] <= number <= span[1]]
    touched = _tokens_from(hunk, edit.before, set(own) & set(removed))
    if not touched or len(removed) - len(added) >= _LARGE_REMOVAL * len(own):
        return False
    whole, new = _tokens_from(hunk, edit.before, own), edit.token_changes(removed, added)[1]
    lost = {each for each in touched & edit.lost_tokens if not is_respelled(each, new)}
    if not lost or 2 * len(touched) < len(whole):
        return False
    if len(whole) >= _FEWEST_TOKENS:
        return 2 * len(lost) >= len(whole)
    if lost == whole:  # a value is replaced, and the message may name its use
        new.update(running(edit.before, removed))
    said = terms(f"{commit['facts']['subject']} {commit['facts']['reason']}")
    return len(removed) == len(added) and bool(said & terms(" ".join(lost | new)))


def _tokens_from(hunk: MinedHunk, source: Source, lines: Iterable[int]) -> set[str]:
    """The running tokens on some lines that a hunk added."""
    added = set(hunk["tokens"])
    return {each for each in running(source, lines) if added.intersection(token_checksums([f"({each})"]))}


def definition_around(source: Source, span: Span) -> Definition | None:
    around = source.definition_at(span[0])
    return around if around and span[1] <= around.end else None


def _matters(commit: MinedCommit, hunk: MinedHunk, source: Source, span: Span) -> bool:
    """False for a test, which Rust keeps in the source file, a feature, and a fix of nothing that runs."""
    around = source.definition_at(*span)
    if around and role(around.symbol.replace(".", "/")) == "test":
        return False
    if _is_revert(commit):
        return True
    in_function = around and around.kind == "function" and around.start < span[0]
    only_adds = {*hunk["before"]} <= {*hunk["after"]}
    if source.tree and only_adds and not (in_function or commit["is_declared_fix"]):
        return False  # a new definition, or an entry of a table
    lines = range(span[0], span[1] + 1)
    return bool(_tokens_from(hunk, source, lines) if hunk["tokens"] else running(source, lines))


def _is_revert(commit: MinedCommit) -> bool:
    return commit["facts"]["kind"] == "revert"


def _is_moved(hunk: MinedHunk, source: Source) -> bool:
    return basename(hunk["path"]) != basename(source.path)


def _past(commit: MinedCommit, source: Source, span: Span, *, undone: bool = False) -> PastChange:
    symbol = around.symbol if (around := definition_around(source, span)) else None
    return PastChange(**commit["facts"], path=source.path, lines=span, symbol=symbol, undone=undone)


def _distance(one: Span, other: Span) -> int:
    return max(one[0], other[0]) - min(one[1], other[1])
