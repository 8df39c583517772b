"""The search index of a store's records, and how a long record divides into passages."""

from collections.abc import Iterator, Sequence

from oakgit.elsewhere.combined import Combined, combined
from oakgit.index.engine import Corpus, Document, SearchIndex, open_index
from oakgit.records.model import Record
from oakgit.store.store import Store

NAME = "knowledge"
LONG_RECORD = 2000  # characters; a longer record divides at its headings
SHORT_PASSAGE = 400  # a shorter section stays with the next
LONG_PASSAGE = 4000


def knowledge_index(store: Store, *, wait: bool = True, download: bool = True) -> SearchIndex:
    """The index of every record: this store's under the catalog's numbers, and those elsewhere."""
    return index_of(store, combined(store, wait=wait), wait=wait, download=download)


def index_of(store: Store, records: Combined, *, wait: bool = True, download: bool = True) -> SearchIndex:
    """The same, for a caller that has the records already."""

    def read(numbers: Sequence[int]) -> Iterator[Document]:
        for number, record in records.by_number(numbers).items():
            extra = " ".join((*record.tags, *record.files))
            for start, text in passages(record):
                heading = headings(text).get(0, "") if start else ""
                yield Document(number, f"{record.title} {heading}", text, extra)

    return open_index(
        store, NAME, Corpus(records.version, records.text_keys, read), wait=wait, download=download
    )


def full_text(record: Record) -> str:
    return f"{record.body}\n\n{record.context}" if record.context else record.body


def headings(text: str) -> dict[int, str]:
    """Each markdown heading by its offset."""
    if not text.startswith("#") and "\n#" not in text:
        return {}
    from oakgit.records import markdown

    return {offset: words for offset, _, words in markdown.headings(text)}


def passages(record: Record) -> list[tuple[int, str]]:
    """The pieces of the record's full text that are searched one by one, each with its offset."""
    text = full_text(record)
    starts = [0]
    if len(text) > LONG_RECORD:
        for offset in (*headings(text), len(text)):
            while offset - starts[-1] > LONG_PASSAGE:
                window = (starts[-1] + LONG_PASSAGE // 2, starts[-1] + LONG_PASSAGE)
                breaks = (text.rfind(gap, *window) + 1 for gap in ("\n\n", "\n", ". ", " "))
                starts.append(next(filter(None, breaks), window[1]))
            if offset - starts[-1] >= SHORT_PASSAGE and offset < len(text):
                starts.append(offset)
    return [(start, text[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
