"""Finding imported records by whatever their sources call them: a path, a title, an alias or a number."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from oakgit.records.model import Record
from oakgit.transfer.batch import Item
from oakgit.transfer.fields import ORIGIN
from oakgit.transfer.inputs import InputFile, stem_of

WIKI_LINK = re.compile(r"(!?)\[\[([^][|#\\\n]{1,300}+)(#[^][|\\\n]*+)?(?:\\?\|([^][\n]*+))?\]\]")
_NUMBER = re.compile(
    r"(?i)(?:\b(?:adr|dr|decision|record|by)\b\W{0,4}|adr|^\W*|\[|\b(?=0\d\d))(\d{1,8})(?![-./]\d|\d)"
)
_OWN_NUMBER = re.compile(r"(?:\d{4}-\d\d-\d\d)?+\D{0,40}(\d{1,8})(?!\d)")  # a date may precede it
_STATUS_FOLDER = re.compile(
    r"archived?|old|drafts?|proposed|accepted|rejected|deprecated|super[sc]eded|obsolete"
)


class LinkIndex:
    """Throughout, `origin` is the name of the document that holds the link."""

    def __init__(self, items: Sequence[Item], earlier: Sequence[Record]) -> None:
        self.by_name = {str(record.extra[ORIGIN]): record for record in earlier}
        self.by_name |= {item.file.name if item.file else item.name: item.record for item in items}
        self.numbering = {item.file.name: _numbering_folder(item.file) for item in items if item.file}
        self.by_key: defaultdict[str, list[str]] = defaultdict(list)
        for name, record in self.by_name.items():
            if not re.match(r"\w+:", name):  # such as `mulch:...`, which is no document
                for key in dict.fromkeys(_keys(name, record)):
                    self.by_key[key].append(name)

    def by_path(self, target: str, origin: str) -> Record | None:
        """The record that a link's path or address leads to."""
        path = unicodedata.normalize("NFC", unquote(target.strip("<>").partition("#")[0]))
        name = posixpath.normpath(posixpath.join(posixpath.dirname(origin), path))
        return self.by_name.get(name) or self.by_name.get("/".join(name.split("/")[-2:])) if path else None

    def by_title(self, words: str, origin: str) -> Record | None:
        """The record with that file name, title or alias: the one beside `origin`, or else the only one."""
        for key in (slug(words), slug(words.rstrip("/").rpartition("/")[2])):
            if found := self._nearest(key, origin):
                return found
        return None

    def named_in(self, text: str, origin: str) -> list[Record]:
        """The records that a phrase such as "superseded by ADR-7" names, by link or else by number."""
        found: list[Record | None] = []
        for line in filter(None, text.split("\n")):
            targets = re.findall(r"(?<=\]\()[^()]+(?=\))|[\w.-]{1,200}+(?<=\.md)", line)
            found += [self.by_path(target, origin) or self._renamed(target, origin) for target in targets]
            found += [self.by_title(link[2], origin) for link in WIKI_LINK.finditer(line)]
            if not re.search(r"\.(?:md|html)\b", line):
                words = re.sub(r"\]\([^()]*\)|https?://\S+", "]", line)
                found += [self._nearest(f"#{int(number)}", origin) for number in _NUMBER.findall(words)]
                found.append(self.by_title(re.sub(r"(?i)^.{0,20}?\bby\b", "", words), origin))
        return [record for record in found if record and record is not self.by_name.get(origin)]

    def _renamed(self, target: str, origin: str) -> Record | None:
        """The record with that file's name, or else with its number and a word of it: numbers get reused."""
        name = slug(posixpath.basename(unquote(target.strip("<>").partition("#")[0])))
        number = _OWN_NUMBER.match(name)
        other = self._nearest(f"#{int(number[1])}", origin) if number else None
        alike = other and set(re.findall(r"[a-z]{4,}", name)).intersection(slug(other.title).split("-"))
        return self._nearest(name, origin) or (other if alike else None)

    def _nearest(self, key: str, origin: str) -> Record | None:
        """Of the records with that key, the one that shares most folders with `origin`, if only one does."""
        names = self.by_key.get(key, [])[:100]
        closeness = {name: (len(posixpath.commonpath([f"/{name}", f"/{origin}"])), 0) for name in names}
        if key.startswith("#"):
            # Every project has an ADR 7, so a number means nothing outside its own folders.
            # Two authors may take the same number, and then the title decides.
            closeness = {
                name: (shared, len(self._title_words(name) & self._title_words(origin)))
                for name, (shared, _) in closeness.items()
                if shared > 1 or self.numbering.get(name) == self.numbering[origin]
            }
        best = [name for name in closeness if closeness[name] == max(closeness.values())]
        return self.by_name[best[0]] if len(best) == 1 else None

    def _title_words(self, name: str) -> set[str]:
        return set(re.findall(r"[a-z]{4,}", self.by_name[name].title.lower()))


def _numbering_folder(file: InputFile) -> Path:
    """The folder in which a document's number is unique: one up from `0007-x/` or `accepted/`."""
    folder = file.path.parent
    return (
        folder.parent if file.stem == folder.name or _STATUS_FOLDER.fullmatch(folder.name.lower()) else folder
    )


def _keys(name: str, record: Record) -> Iterator[str]:
    """All that a link may call a record. A number is written `#7`."""
    yield from map(slug, (posixpath.basename(name), "/".join(name.split("/")[-2:]), record.title))
    for key in ("permalink", "aliases", "alias", "name"):
        value = record.extra.get(key) or []
        yield from (slug(str(alias)) for alias in (value if isinstance(value, list) else [value]))
    if number := _OWN_NUMBER.match(stem_of(name)):
        yield f"#{int(number[1])}"


def slug(words: str) -> str:
    words = re.sub(r"(?i)\.(?:mdx?|markdown|rst|adoc|html)$", "", unicodedata.normalize("NFC", words.strip()))
    return "-".join(re.findall(r"[^\W_]+", words.casefold()))
