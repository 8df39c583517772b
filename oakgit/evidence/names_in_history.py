"""What a memory's text named in the code when it was written, for one that doesn't list its names."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from typing import Self

from oakgit.code import names
from oakgit.code.checkout import KNOWLEDGE, LARGEST_SEARCHED, Checkout
from oakgit.code.fingerprints import digest_in
from oakgit.code.source import MAX_SOURCE_BYTES, Source
from oakgit.evidence.drift import full_text
from oakgit.evidence.history import CodeHistory
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.store.store import Store

_WORD = re.compile(rb"\w+")


def names_in_history(
    store: Store, records: Collection[Record], *, everywhere: bool
) -> dict[str, names.Names]:
    """By id. An uncommitted memory is taken to describe the working tree."""
    history = CodeHistory(Checkout(store.repo))
    candidates = {record.id: names.candidates(full_text(record)) for record in records}
    naming = [record for record in records if candidates[record.id] or record.files]
    commits = history.written(naming)
    wanted = {word for each in candidates.values() for name in each for word in _words(name)}
    past = _PastCode(history, wanted if everywhere else set())
    found: dict[str, names.Names] = {record.id: {} for record in records}
    # Commits that are close in time share most of their files, which then stay cached.
    naming.sort(key=lambda record: (record.created or "", commits.get(record.id, "")))
    for record in store.progress(naming, "Reading the code that memories describe", len(naming)):
        version = past.as_of(record, commits[record.id]) if record.id in commits else history.checkout
        near = list(dict.fromkeys(Anchor.parse(text).path for text in record.files))
        found[record.id] = names.find(version, full_text(record), near, everywhere=everywhere)
    return found


def _words(name: str) -> set[bytes]:
    return set(_WORD.findall(name.encode()))


class _PastCode:
    """The files of one commit after another, as `names.find` reads them.

    Commits share most of their blobs, so each blob is searched only once, for all the `wanted` words.
    """

    def __init__(self, history: CodeHistory, wanted: set[bytes]) -> None:
        self._history, self._wanted = history, wanted
        self._searched: set[str] = set()
        self._holders: dict[bytes, set[str]] = defaultdict(set)

    def as_of(self, record: Record, commit: str) -> Self:
        # A file's fingerprint ends with its blob's id, which holds the edits that weren't yet committed.
        digests = {path: digest_in(value) for path, value in record.fingerprints.items()}
        self._exact = {path: digest.rpartition("-")[2] for path, digest in digests.items() if digest}
        self._commit = commit
        return self

    def source(self, path: str) -> Source | None:
        name = self._history.tree(self._commit).get(path) if self._wanted else f"{self._commit}:{path}"
        return self._history.blob(self._exact.get(path), path) or self._history.blob(name, path)

    def holders(self, words: Collection[str]) -> dict[str, list[str]]:
        files = self._history.tree(self._commit) if words else {}
        paths = {id: path for path, id in files.items() if _is_searched(path)}
        if not 0 < len(paths) <= LARGEST_SEARCHED:
            return {}
        self._search(paths.keys() - self._searched)
        blobs = {
            word: set(paths).intersection(*map(self._holders.__getitem__, _words(word))) for word in words
        }
        rare = (ids for ids in blobs.values() if len(ids) <= names.MOST_HOLDERS)
        self._history.read_ahead((id, paths[id]) for ids in rare for id in ids)
        return {word: [paths[id] for id in ids] for word, ids in blobs.items()}

    def _search(self, blobs: set[str]) -> None:
        self._searched |= blobs
        contents = self._history.contents
        contents.expect(blobs)
        for id in blobs:
            text = (contents.get(id) or b"")[:MAX_SOURCE_BYTES]
            for word in self._wanted.intersection(_WORD.findall(text)):
                self._holders[word].add(id)


@lru_cache(maxsize=2 * LARGEST_SEARCHED)
def _is_searched(path: str) -> bool:
    return names.is_code(path) and not path.startswith(KNOWLEDGE)
