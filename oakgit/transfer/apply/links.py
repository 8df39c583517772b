"""Links between imported records: finding what a source's link names, and rewriting it."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

from oakgit.records.model import Record
from oakgit.transfer.batch import ORIGIN, Incoming
from oakgit.transfer.inputs import InputFile, stem_of
from oakgit.transfer.markdown import documents, outline

_WIKI_LINK = re.compile(r"(?<!\\)(!?)\[\[([^][|#\\\n]{1,300}+)(#[^][|\\\n]*+)?(?:\\?\|([^][\n]*+))?\]\]")
_NUMBER = re.compile(
    r"(?i)(?:\b(?:adr|dr|decision|record|by)\b\W{0,4}|adr|^\W*|\[|\b(?=0\d\d))(\d{1,8})(?![-./]\d|\d)"
)
_OWN_NUMBER = re.compile(r"(?:\d{4}-\d\d-\d\d)?+\D{0,40}(\d{1,8})(?!\d)")  # a date may precede it
_STATUS_FOLDER = re.compile(
    r"archived?|old|drafts?|proposed|accepted|rejected|deprecated|super[sc]eded|obsolete"
)
_TARGET = re.compile(r"(\]\(|^ {0,3}\[[^]^\n]{1,200}+\]: +)(<[^<>\n]++>|[^\s()]++)", re.MULTILINE)


class _LinkIndex:
    """Imported records by path, title, alias and number. `origin` names the document that holds a link."""

    def __init__(self, items: Sequence[Incoming], earlier: Sequence[Record]) -> None:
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
        for key in (_slug(words), _slug(words.rstrip("/").rpartition("/")[2])):
            if found := self._nearest(key, origin):
                return found
        return None

    def named_in(self, text: str, origin: str) -> list[Record]:
        """The records that a phrase such as "superseded by ADR-7" names, by link or else by number."""
        found: list[Record | None] = []
        for line in filter(None, text.split("\n")):
            targets = re.findall(r"(?<=\]\()[^()]+(?=\))|[\w.-]{1,200}+(?<=\.md)", line)
            found += [self.by_path(target, origin) or self._renamed(target, origin) for target in targets]
            found += [self.by_title(link[2], origin) for link in _WIKI_LINK.finditer(line)]
            if not re.search(r"\.(?:md|html)\b", line):
                words = re.sub(r"\]\([^()]*\)|https?://\S+", "]", line)
                found += [self._nearest(f"#{int(number)}", origin) for number in _NUMBER.findall(words)]
                found.append(self.by_title(re.sub(r"(?i)^.{0,20}?\bby\b", "", words), origin))
        return [record for record in found if record and record is not self.by_name.get(origin)]

    def _renamed(self, target: str, origin: str) -> Record | None:
        """The record with that file's name, or else with its number and a word of it: numbers get reused."""
        name = _slug(posixpath.basename(unquote(target.strip("<>").partition("#")[0])))
        number = _OWN_NUMBER.match(name)
        other = self._nearest(f"#{int(number[1])}", origin) if number else None
        alike = other and set(re.findall(r"[a-z]{4,}", name)).intersection(_slug(other.title).split("-"))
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
    yield from map(_slug, (posixpath.basename(name), "/".join(name.split("/")[-2:]), record.title))
    for key in ("permalink", "aliases", "alias", "name"):
        value = record.extra.get(key) or []
        yield from (_slug(str(alias)) for alias in (value if isinstance(value, list) else [value]))
    if number := _OWN_NUMBER.match(stem_of(name)):
        yield f"#{int(number[1])}"


def _slug(words: str) -> str:
    words = re.sub(r"(?i)\.(?:mdx?|markdown|rst|adoc|html)$", "", unicodedata.normalize("NFC", words.strip()))
    return "-".join(re.findall(r"[^\W_]+", words.casefold()))


def connect(items: Sequence[Incoming], earlier: Sequence[Record], root: str) -> None:
    """Make the items' links lead to records. `earlier` are the records of earlier imports."""
    index = _LinkIndex(items, earlier)
    successors = _successors(items, earlier, index)
    replaced: defaultdict[str, list[str]] = defaultdict(list)
    for old, new in sorted(successors.items()):
        replaced[new].append(old)
    for item in items:
        record = item.record
        if not item.exported:
            successor = successors.get(record.id)
            supersedes = tuple(dict.fromkeys([*record.supersedes, *replaced[record.id]]))
            status = "superseded" if successor else record.status
            item.record = replace(record, supersedes=supersedes, superseded_by=successor, status=status)
        if item.file and ("[" in record.body or "[[" in str(record.extra)):
            item.record = _relinked(item.file, item.record, index, root)


def _successors(items: Sequence[Incoming], earlier: Sequence[Record], index: _LinkIndex) -> dict[str, str]:
    """The id of the record that replaced each superseded one."""
    successors = {record.id: record.superseded_by for record in earlier if record.superseded_by}
    for item in items:
        successors.pop(item.record.id, None)
        if item.record.superseded_by:
            successors[item.record.id] = item.record.superseded_by
        elif item.file and (named := index.named_in(item.successor, item.file.name)):
            successors[item.record.id] = named[0].id
    # A newer record's "supersedes" only links to a record whose own status says that it was superseded.
    superseded = {item.record.id for item in items if item.record.status == "superseded"}
    for item in items:
        for older in index.named_in(item.predecessors, item.file.name) if item.file else ():
            if older.id in superseded:
                successors.setdefault(older.id, item.record.id)
    _break_cycles(successors)
    return successors


def _break_cycles(successors: dict[str, str]) -> None:
    reached_from: dict[str, str] = {}
    for start in sorted(successors):
        id = start
        while id in successors and id not in reached_from:
            reached_from[id] = start
            id = successors[id]
        if reached_from.get(id) == start:
            successors.pop(id, None)


def _relinked(file: InputFile, record: Record, index: _LinkIndex, root: str) -> Record:
    """The record with its text's links leading to records, which it also lists as `related`."""
    related = []

    def path_to(path: str) -> str:
        return quote(posixpath.relpath(f"/{path}", f"/{posixpath.dirname(record.path)}"))

    def wiki(link: re.Match[str]) -> str:
        if not (other := index.by_title(link[2], file.name)):
            return link[0]
        related.append(other.id)
        section = f"#{_slug(link[3])}" if link[3] and link[3][1:2] != "^" else ""
        return f"[{link[4] or link[2]}]({path_to(other.path)}{section})"

    def target(link: re.Match[str]) -> str:
        path, mark, section = link[2].strip("<>").partition("#")
        if not path or re.match(r"\w+:|/", path):
            return link[0]
        if other := index.by_path(path, file.name):
            related.append(other.id)
            return f"{link[1]}{path_to(other.path)}{mark}{section}"
        # The record is in another folder than the document, so links to images and code need a new path.
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(file.name), unquote(path)))
        if file.in_repo and not beside.startswith("..") and os.path.lexists(os.path.join(root, beside)):
            return f"{link[1]}{path_to(beside)}{mark}{section}"
        return link[0]

    body = outline.change_prose(record.body, lambda text: _WIKI_LINK.sub(wiki, _TARGET.sub(target, text)))
    for link in _WIKI_LINK.finditer(documents.as_text(list(record.extra.values()))):
        wiki(link)  # a link in the header stays as it is, but counts as related
    extra = dict(record.extra)
    if others := [id for id in dict.fromkeys(related) if id != record.id]:
        extra = {"source_related" if key.lower() == "related" else key: value for key, value in extra.items()}
        extra["related"] = others
    return replace(record, body=body, extra=extra)
