"""An index's files: Tantivy's, and beside them each passage's words and vector in arrays that only grow."""

from __future__ import annotations

import mmap
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from io import BytesIO
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

import numpy as np
import tantivy

from oakgit.index.analysis import stems
from oakgit.index.model import Model
from oakgit.index.words import WORD, Array, Lexicon, is_among, text_vectors, unit

BATCH = 500
_ARRAYS = ("words", "text", "vectors")
_InMemory = tuple[tantivy.Index, Sequence[bytes | mmap.mmap]]
TITLE, BODY, EXTRA = range(3)
ROW = np.dtype(
    [
        ("number", "<i8"),
        ("key", "<i8"),
        ("start", "<i8"),  # of its words in the file `text`
        ("lengths", "<i4", 3),  # of its title, body and extra terms
        ("part", "<i4"),
        ("scale", "<f4"),  # makes its stored vector a unit vector
        ("live", "<u4"),
    ]
)


class Document(NamedTuple):
    """Something to be found. Documents that share a number are its parts, in order."""

    number: int
    title: str
    body: str
    extra: str = ""
    """Searchable terms that are not part of its text: tags, anchors, a path."""


class Passages:
    """The files as they were when opened. A row is one Document, and Tantivy stores that row's number."""

    def __init__(
        self, folder: str, rows: Array, model: Model | None, contents: _InMemory | None = None
    ) -> None:
        """An index in memory has `contents` in place of a folder."""
        self.folder = folder
        self.rows = rows
        keywords, (words, text, vectors) = contents or (
            tantivy.Index.open(folder),
            [_mapped(os.path.join(folder, name)) for name in _ARRAYS],
        )
        self.words = np.frombuffer(words, WORD)
        self.text = np.frombuffer(text, "<u4")
        self.vectors = np.frombuffer(vectors, "i1").reshape(-1, model.table.shape[1] if model else 1)
        self.schema = keywords.schema
        self.searcher = keywords.searcher()
        self._last_among = np.zeros(0, int), np.zeros(len(rows), bool)

    @cached_property
    def live(self) -> Array:
        return self.rows["live"].astype(bool)

    @cached_property
    def searchable(self) -> Array:
        """The live rows that have at least one word."""
        searchable: Array = self.live & (self.rows["lengths"] @ np.ones(3, np.int32) > 0)
        return searchable

    def among(self, numbers: Array) -> Array:
        """The searchable rows of those numbers. A server asks for the same ones again and again."""
        asked, mask = self._last_among
        if not np.array_equal(asked, numbers):
            self._last_among = asked, mask = numbers, self.searchable & is_among(self.rows["number"], numbers)
        return mask

    def read(self, rows: Array, lengths: Array) -> tuple[Array, Array, Array]:
        """The first `lengths` words of those rows, end to end: numbers in `words`, owners and positions."""
        owners = np.repeat(np.arange(len(rows)), lengths)
        positions = np.arange(len(owners)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        return self.text.take(np.repeat(self.rows["start"][rows], lengths) + positions), owners, positions


def _mapped(path: str) -> bytes | mmap.mmap:
    with open(path, "rb") as file:
        return (
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if os.fstat(file.fileno()).st_size else b""
        )


def write(folder: str, rows: Array, gone: Array, added: Iterable[Document], model: Model | None) -> Array:
    """Delete the rows `gone`, append the documents, and return all rows. The caller fills in the keys."""
    with ExitStack() as stack:
        arrays = [stack.enter_context(open(os.path.join(folder, name), "ab")) for name in _ARRAYS]
        return _write(tantivy.Index(_schema(), folder), arrays, rows, gone, added, model)


def in_memory(documents: Iterable[Document], model: Model | None) -> Passages:
    """An index that writes no file. The caller fills in the keys."""
    keywords, arrays = tantivy.Index(_schema()), [BytesIO() for _ in _ARRAYS]
    rows = _write(keywords, arrays, np.zeros(0, ROW), np.zeros(0, int), documents, model)
    keywords.reload()
    return Passages("", rows, model, (keywords, [array.getvalue() for array in arrays]))


def _schema() -> tantivy.Schema:
    fields = tantivy.SchemaBuilder()
    fields.add_unsigned_field("row", indexed=True, fast=True)
    for name in ("title", "text"):
        fields.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    return fields.build()


def _write(
    keywords: tantivy.Index,
    arrays: Sequence[BinaryIO],
    rows: Array,
    gone: Array,
    added: Iterable[Document],
    model: Model | None,
) -> Array:
    writer = keywords.writer(heap_size=100_000_000, num_threads=1)
    try:
        if len(gone):
            writer.delete_documents_by_query(
                tantivy.Query.term_set_query(keywords.schema, "row", gone.tolist())
            )
        rows = np.concatenate([rows, *_append(arrays, writer, len(rows), iter(added), model)])
        rows["live"][gone] = False
        writer.commit()
    finally:
        writer.wait_merging_threads()  # frees Tantivy's lock; without it, segments pile up
    return rows


def _append(
    arrays: Sequence[BinaryIO],
    writer: tantivy.IndexWriter,
    row: int,
    added: Iterator[Document],
    model: Model | None,
) -> Iterator[Array]:
    # Each update brings its own lexicon. A word is then stored twice at times, and nothing has to be loaded.
    lexicon = Lexicon(model)
    terms: list[str] = []
    parts: dict[int, int] = {}
    words_file, text_file, vectors_file = arrays
    while batch := list(islice(added, BATCH)):
        texts = [[lexicon.numbered(text) for text in (one.title, one.body, one.extra)] for one in batch]
        terms += stems(lexicon.words[len(terms) :])
        for fields in texts:
            entry = tantivy.Document()
            entry.add_unsigned("row", row)
            entry.add_text("title", " ".join(map(terms.__getitem__, fields[TITLE])))
            entry.add_text("text", " ".join(map(terms.__getitem__, chain(*fields))))
            writer.add_document(entry)
            row += 1

        rows = np.zeros(len(batch), ROW)
        rows["live"] = True
        rows["number"] = [one.number for one in batch]
        for place, one in enumerate(batch):
            rows["part"][place] = parts[one.number] = parts.get(one.number, -1) + 1
        rows["lengths"] = [[len(field) for field in fields] for fields in texts]
        lengths = rows["lengths"].sum(axis=1)
        rows["start"] = text_file.tell() // 4 + np.cumsum(lengths) - lengths
        numbers = np.fromiter(chain.from_iterable(chain.from_iterable(texts)), "<u4")
        text_file.write((numbers + words_file.tell() // WORD.itemsize).tobytes())
        if model:
            vectors = _embed(texts, lexicon.rows(), model)
            rows["scale"] = 1 / np.maximum(1, np.linalg.norm(vectors, axis=1))
            vectors_file.write(vectors.astype(np.int8).tobytes())
        yield rows
    words_file.write(lexicon.rows().tobytes())


def _embed(texts: list[list[list[int]]], words: Array, model: Model) -> Array:
    """Title and body count equally, however long the body is. The result fills the range of a byte."""
    halves = [half for fields in texts for half in (fields[TITLE], fields[BODY] + fields[EXTRA])]
    vectors = unit(text_vectors(halves, words, model).reshape(len(texts), 2, -1).sum(axis=1))
    rounded: Array = np.rint(vectors * (127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)))
    return rounded
