"""Which of a record's anchors differ between two versions of a file."""

from dataclasses import dataclass

from oakgit.code.fingerprints import digest_in, fingerprint, locate
from oakgit.code.source import Lines, Source
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record


@dataclass(frozen=True)
class ChangedAnchor:
    """An anchor whose code a change alters."""

    anchor: str
    lines: Lines | None
    """Where that code is after the change. None if it is gone, or for a whole file, a folder or a glob."""


def changed_anchors(record: Record, before: Source | None, after: Source | None) -> list[ChangedAnchor]:
    """The anchors of a record that a change to one file alters. It needs no checkout.

    `before` is None for a new file and `after` for a deleted one; their paths differ for a renamed one.
    Formatting, comments, a rename and a symbol's neighbours alter nothing.
    """
    found = []
    for text in record.files:
        anchor = Anchor.parse(text)
        if not any(source and anchor.matches(source.path) for source in (before, after)):
            continue
        old = (
            locate(before, anchor.symbol, anchor.lines, digest_in(record.fingerprints.get(text)))
            if before
            else None
        )
        lines = old.lines if old and anchor.lines else anchor.lines
        known = fingerprint(before, anchor.symbol, lines) if before and old else None
        new = locate(after, anchor.symbol, lines, known) if after else None
        if (old is None) != (new is None) or (new and not new.same):
            found.append(ChangedAnchor(text, new.lines if new and (anchor.symbol or anchor.lines) else None))
    return found
