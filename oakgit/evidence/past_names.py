"""What a memory's text named in the code when it was written, for one that doesn't list its names."""

import re
from collections.abc import Collection
from functools import cached_property, lru_cache
from itertools import groupby

from oakgit.code import names
from oakgit.code.checkout import KNOWLEDGE, LARGEST_SEARCHED, Checkout
from oakgit.code.fingerprints import digest_in
from oakgit.code.source import MAX_SOURCE_BYTES, Source
from oakgit.evidence.drift import full_text
from oakgit.evidence.history import CodeHistory
from oakgit.git import history as git
from oakgit.records.anchors import Anchor
from oakgit.records.model import Record
from oakgit.store.store import Store

_WORD = re.compile(rb"\w+")


def past_names(store: Store, records: Collection[Record], *, everywhere: bool) -> dict[str, names.Names]:
    """By id. An uncommitted memory is taken to describe the working tree."""
    history = CodeHistory(Checkout(store.repo))
    candidates = {record.id: names.candidates(full_text(record)) for record in records}
    naming = [record for record in records if candidates[record.id]]
    commits = history.written(naming)
    index = _WordIndex(
        history, {word for each in candidates.values() for name in each for word in _words(name)}
    )
    found: dict[str, names.Names] = {record.id: {} for record in records}
    # Commits that are close in time share most of their files, which then stay cached.
    naming.sort(key=lambda record: (record.created or "", commits.get(record.id, "")))
    shown = store.progress(naming, "Reading the code that memories describe", len(naming))
    for commit, group in groupby(shown, lambda record: commits.get(record.id)):
        version = _Commit(history, commit, index if everywhere else None) if commit else None
        for record in group:
            near = list(dict.fromkeys(Anchor.parse(text).path for text in record.files))
            if version:
                version.prefer(record)
            found[record.id] = names.find(
                version or history.checkout, full_text(record), near, everywhere=everywhere
            )
    return found


def _words(name: str) -> set[bytes]:
    return set(_WORD.findall(name.encode()))


class _WordIndex:
    """Which blobs have some wanted words. Commits share most of their blobs, so each is read only once."""

    def __init__(self, history: CodeHistory, wanted: set[bytes]) -> None:
        self._repo, self._wanted = history.repo, wanted
        self._read: set[str] = set()
        self._holders: dict[bytes, set[str]] = {word: set() for word in wanted}

    def add(self, blobs: Collection[str]) -> None:
        new = [id for id in blobs if id not in self._read]
        self._read.update(new)
        contents = git.Blobs(self._repo, new, fetch=False)
        for id in new:
            for word in self._wanted.intersection(
                _WORD.findall((contents.get(id) or b"")[:MAX_SOURCE_BYTES])
            ):
                self._holders[word].add(id)

    def holders(self, name: str) -> set[str]:
        return set.intersection(*(self._holders[word] for word in _words(name)))


class _Commit:
    """The files of one commit, as `names.find` reads them."""

    def __init__(self, history: CodeHistory, commit: str, index: _WordIndex | None) -> None:
        self._history, self._commit, self._index = history, commit, index
        self._exact: dict[str, str] = {}

    def prefer(self, record: Record) -> None:
        """A file's fingerprint ends with its blob's id, which holds the edits that weren't yet committed."""
        digests = {path: digest_in(value) for path, value in record.fingerprints.items()}
        self._exact = {path: digest.rpartition("-")[2] for path, digest in digests.items() if digest}

    def source(self, path: str) -> Source | None:
        name = self._files.get(path) if self._index else f"{self._commit}:{path}"
        return self._history.blob(self._exact.get(path), path) or self._history.blob(name, path)

    @cached_property
    def _files(self) -> dict[str, str]:
        return git.tree(self._history.repo, self._commit)

    @cached_property
    def _code(self) -> dict[str, str]:
        """Paths by blob. Empty if there are too many to search."""
        code = {id: path for path, id in self._files.items() if _is_searched(path)}
        return code if len(code) <= LARGEST_SEARCHED else {}

    def holders(self, words: Collection[str]) -> dict[str, list[str]]:
        if not (words and self._index):
            return {}
        self._index.add(self._code)
        blobs = {word: self._code.keys() & self._index.holders(word) for word in words}
        rare = (ids for ids in blobs.values() if len(ids) <= names.MOST_HOLDERS)
        self._history.read_ahead((id, self._code[id]) for ids in rare for id in ids)
        return {word: [self._code[id] for id in ids] for word, ids in blobs.items()}


@lru_cache(maxsize=2 * LARGEST_SEARCHED)
def _is_searched(path: str) -> bool:
    return names.is_code(path) and not path.startswith(KNOWLEDGE)
