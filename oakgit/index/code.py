"""The code index: which files it holds, and the documents that they become. It is built on first use."""

from __future__ import annotations

import os
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from oakgit import settings
from oakgit.code.checkout import Checkout, digest
from oakgit.code.chunks import Chunk, chunks
from oakgit.code.selection import skipped_by_content, skipped_by_name
from oakgit.code.source import MAX_SOURCE_BYTES
from oakgit.index.exclusions import is_excluded
from oakgit.store.store import Store

if TYPE_CHECKING:
    from oakgit.index.engine import Document, SearchIndex

NAME = "code"


class CodeFiles:
    """The files that code search reads. A file's number is its path's hash, and its chunks are its parts."""

    def __init__(self, store: Store, checkout: Checkout | None = None) -> None:
        self.store = store
        self.checkout = checkout or Checkout(store.repo)
        self._excluded = settings.load(store.repo.root).exclude  # a server outlives changes to it
        self.skipped: Counter[str] = Counter()
        self.paths: dict[int, str] = {}
        for path in self.checkout.paths:
            if reason := self._left_out(path):
                self.skipped[reason] += 1
            else:
                self.paths[_number(path)] = path

    def _left_out(self, path: str) -> str | None:
        if is_excluded(path, self._excluded):
            return "excluded"
        if reason := skipped_by_name(path):
            return reason
        size = self.checkout.signature(path).partition(" ")[0]
        return "not a file" if not size else "too large" if int(size) > MAX_SOURCE_BYTES else None

    def index(self, *, wait: bool = True) -> SearchIndex:
        from oakgit.index import engine  # numpy, which importing `Oak` shouldn't load

        signatures = {number: self.checkout.signature(path) for number, path in self.paths.items()}
        version = digest(*self.paths.values(), *signatures.values())

        def keys() -> dict[int, int]:
            # The high bits are the path's hash, so that ties are broken the same way in every clone.
            return {
                number: number ^ zlib.crc32(signature.encode()) for number, signature in signatures.items()
            }

        corpus = engine.Corpus(version, keys, self._documents, is_slow=True)
        return engine.open_index(self.store, NAME, corpus, wait=wait)

    def chunks(self, number: int) -> list[Chunk]:
        source = self.checkout.source(self.paths[number]) if number in self.paths else None
        return chunks(source.masked()) if source and not skipped_by_content(source) else []

    def _documents(self, numbers: Sequence[int]) -> Iterator[Document]:
        from oakgit.index.engine import Document

        for number in numbers:
            found = self.chunks(number)
            path = os.path.splitext(self.paths.get(number, ""))[0]
            for chunk in found:
                yield Document(number, chunk.title, chunk.text, path)
            if not found:  # so that the file isn't read again until it changes
                yield Document(number, "", "")


def _number(path: str) -> int:
    return int(digest(path), 16) >> 1


@dataclass(frozen=True)
class CodeIndexStatus:
    files: int
    chunks: int
    languages: dict[str, int]
    """Files by language; `text` is searched by lines."""
    skipped: dict[str, int]
    """Files by the reason that they are left out. Those that git ignores are not counted."""
    strategy: str


def index_code(store: Store, *, force: bool = False) -> CodeIndexStatus:
    """Bring the code index up to date, or with `force` build it anew, and say what it holds."""
    from oakgit.index import engine

    if force:
        engine.discard(store, NAME)
    found = CodeFiles(store)
    index = found.index()
    languages: Counter[str] = Counter()
    for source in filter(None, map(found.checkout.source, found.paths.values())):
        if reason := skipped_by_content(source):
            found.skipped[reason] += 1
        else:
            languages[source.language.name if source.language else "text"] += 1
    rows = index.passages.rows[index.passages.live]
    count = int(rows["lengths"].any(axis=1).sum())
    skipped = dict(found.skipped.most_common())
    return CodeIndexStatus(languages.total(), count, dict(languages.most_common()), skipped, index.strategy)
