"""Keeping a search index up to date with its corpus. Knowledge, code and sessions each have one."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from oakgit import __version__, cores, files
from oakgit.errors import OakError
from oakgit.index import passages
from oakgit.index.model import Model, load_model
from oakgit.index.passages import ROW, Document, Passages
from oakgit.index.words import Array

if TYPE_CHECKING:
    from oakgit.store.store import Store

__all__ = ["Corpus", "Document", "IndexBusy", "SearchIndex", "discard", "open_index"]

LAYOUT = 6  # raise it with any change to the analysis, the vectors or the files
QUICK_UPDATE = 2000  # the documents that a caller who can't wait will index: a fraction of a second
_BEING_BUILT = "The search index is being built. Try again in a moment, or run `oak reindex`."


class Corpus(NamedTuple):
    """What an index is built from."""

    version: str
    """Changes whenever anything does. While it stays the same, and is not empty, `keys` is not called."""
    keys: Callable[[], Mapping[int, int]]
    """For each number, a 63-bit hash of its identity and text. Ties in ranking are broken by it."""
    read: Callable[[Sequence[int]], Iterable[Document]]
    is_slow: bool = False
    """Whether to read on several cores. `read` then runs in forked children, so can use no database."""


class SearchIndex(NamedTuple):
    """An index at one moment. Later updates don't disturb it, and threads may share it."""

    passages: Passages
    model: Model | None
    corpus: Corpus

    @property
    def strategy(self) -> str:
        return "hybrid" if self.model else "keyword"


def open_index(
    store: Store, name: str, corpus: Corpus, *, wait: bool = True, download: bool = True
) -> SearchIndex:
    """The index called `name`, brought up to date, or rebuilt if it can't be trusted.

    Without `wait`, nothing is downloaded, and a long update raises IndexBusy.
    """
    model = load_model(store, download=wait and download)
    home = os.path.join(store.cache, name)
    layout = f"{LAYOUT} {__version__} {model and model.fingerprint}"
    version, current = _load(home, layout, model)
    if current is None or version != corpus.version or not version:
        if os.access(store.cache, os.W_OK):
            current = _update(store, home, layout, model, corpus, wait=wait)
        else:
            current = _build_in_memory(store, model, corpus, wait=wait)
    return SearchIndex(current, model, corpus)


def discard(store: Store, name: str) -> None:
    """Have the index called `name` built anew when it is next opened."""
    with suppress(FileNotFoundError):
        os.remove(os.path.join(store.cache, name, "state"))


class IndexBusy(OakError):
    """The index is not ready, and the caller can't wait for it."""


def _differences(rows: Array, keys: Mapping[int, int]) -> tuple[Array, list[int]]:
    """The rows that are out of date, and the numbers that need new ones."""
    live = np.flatnonzero(rows["live"])
    numbers = rows["number"][live]
    holds = np.fromiter((keys.get(number, -1) for number in numbers.tolist()), np.int64) == rows["key"][live]
    return live[~holds], sorted(keys.keys() - set(numbers[holds].tolist()))


def _update(
    store: Store, home: str, layout: str, model: Model | None, corpus: Corpus, *, wait: bool
) -> Passages:
    os.makedirs(home, exist_ok=True)
    try:
        with files.lock(os.path.join(home, "lock"), files.LOCK_SECONDS if wait else 0.2):
            _, current = _load(home, layout, model)  # another process may have done the work meanwhile
            keys = corpus.keys()
            rows = current.rows if current else np.zeros(0, ROW)
            gone, added = _differences(rows, keys)
            mostly_deleted = wait and np.sum(rows["live"] == 0) + len(gone) > len(rows) / 2 + 100
            if current is None or mostly_deleted:
                folder = os.path.join(home, os.urandom(6).hex())
                current, rows, gone, added = None, rows[:0], gone[:0], sorted(keys)
            else:
                folder = current.folder
            if len(added) > QUICK_UPDATE and not wait:
                raise IndexBusy(_BEING_BUILT)
            if current is None or len(gone) or added:
                os.makedirs(folder, exist_ok=True)
                documents = _documents(store, corpus, added)
                known, rows = len(rows), passages.write(folder, rows, gone, documents, model)
                rows["key"][known:] = [keys[number] for number in rows["number"][known:].tolist()]
                current = Passages(folder, rows, model)
            _save(home, layout, corpus.version, current)
            return current
    except TimeoutError:
        if wait:
            raise IndexBusy(_BEING_BUILT) from None
        return _while_locked(store, _load(home, layout, model)[1], model, corpus)
    except (OSError, ValueError) as error:  # Tantivy reports a full disk as a ValueError
        raise OakError(f"Can't write the search index in {home}: {error}") from error


def _while_locked(store: Store, saved: Passages | None, model: Model | None, corpus: Corpus) -> Passages:
    """What to search while another process writes: the saved index, if all that it has is still right."""
    if saved is not None and not len(_differences(saved.rows, corpus.keys())[0]):
        return saved
    return _build_in_memory(store, model, corpus, wait=False)


def _build_in_memory(store: Store, model: Model | None, corpus: Corpus, *, wait: bool) -> Passages:
    """For an agent's read-only sandbox. Tantivy can't even open a saved index without writing its lock."""
    keys = corpus.keys()
    if len(keys) > QUICK_UPDATE and not wait:
        raise IndexBusy("The search index can't be written here, and is too large to build at once.")
    built = passages.in_memory(_documents(store, corpus, sorted(keys)), model)
    built.rows["key"] = [keys[number] for number in built.rows["number"].tolist()]
    return built


def _documents(store: Store, corpus: Corpus, numbers: list[int]) -> Iterable[Document]:
    remaining = iter(store.progress(numbers, "Indexing", len(numbers)))
    if corpus.is_slow:
        return chain.from_iterable(cores.parallel_map(lambda number: list(corpus.read([number])), remaining))
    return chain.from_iterable(map(corpus.read, iter(lambda: list(islice(remaining, 100)), [])))


def _save(home: str, layout: str, version: str, current: Passages) -> None:
    from oakgit.store import derived

    name = os.path.basename(current.folder)
    meta = {"layout": layout, "version": version, "folder": name, "file_stats": _file_stats(current.folder)}
    state = json.dumps(meta).encode() + b"\n" + current.rows.tobytes()
    files.write_atomic(os.path.join(home, "state"), state + zlib.crc32(state).to_bytes(4))
    for entry in os.scandir(home):
        if entry.name != name and entry.is_dir():
            derived.remove(entry.path)


def _load(home: str, layout: str, model: Model | None) -> tuple[str, Passages | None]:
    """The saved index and its corpus's version, unless it is missing, foreign, damaged or being written."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        saved = os.stat(os.path.join(home, "state"))
        meta, current = _open(home, layout, model, (saved.st_ino, saved.st_mtime_ns, saved.st_size))
        # Checked on every use: a writer may have come since, and a mapped file cut short would be fatal.
        if meta["file_stats"] == _file_stats(current.folder):
            return meta["version"], current
    return "", None


@lru_cache(maxsize=6)
def _open(home: str, layout: str, model: Model | None, saved: object) -> tuple[dict[str, Any], Passages]:
    with open(os.path.join(home, "state"), "rb") as file:
        header, rest = file.readline(), memoryview(file.read())
    meta = json.loads(header)
    folder = os.path.join(home, meta["folder"])
    intact = zlib.crc32(rest[:-4], zlib.crc32(header)).to_bytes(4) == rest[-4:]
    if not (
        intact
        and meta["layout"] == layout
        and meta["folder"].isalnum()
        and meta["file_stats"] == _file_stats(folder)
    ):
        raise ValueError("not this index")
    return meta, Passages(folder, np.frombuffer(rest[:-4], ROW), model)


def _file_stats(folder: str) -> dict[str, str]:
    """Each file's size and time, which show if it was cut short, overwritten, half updated or cloned."""
    stats = {entry.name: entry.stat() for entry in os.scandir(folder) if not entry.name.endswith(".lock")}
    return {name: f"{stat.st_size} {stat.st_mtime_ns}" for name, stat in stats.items()}
