"""Links between imported records: in their text, and from a superseded one to its successor."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

from oakgit.importers.fields import ORIGIN
from oakgit.importers.markdown import documents, outline
from oakgit.importers.source import File, Item, stem_of
from oakgit.records.model import LINKS, Record

_WIKI = re.compile(r"(!?)\[\[([^][|#\\]{1,300}+)(#[^][|\\]*+)?(?:\\?\|([^][]*+))?\]\]")
_TARGET = re.compile(r"(\]\(|^ {0,3}\[[^]^]{1,200}+\]: +)(<[^<>]++>|[^\s()]++)")
_NUMBER = re.compile(
    r"(?i)(?:\b(?:adr|dr|decision|record|by)\b\W{0,4}|adr|^\W*|\[|\b(?=0\d\d))(\d{1,8})(?![-./]\d|\d)"
)
_OWN_NUMBER = re.compile(r"(?:\d{4}-\d\d-\d\d)?+\D{0,40}(\d{1,8})(?!\d)")  # a date may precede it
_SHELF = re.compile(r"archived?|old|drafts?|proposed|accepted|rejected|deprecated|super[sc]eded|obsolete")


class Directory:
    """Finds imported records by whatever their sources call them."""

    def __init__(self, items: Sequence[Item], earlier: Sequence[Record]) -> None:
        self.by_name = {str(record.extra[ORIGIN]): record for record in earlier}
        self.by_name |= {item.file.name if item.file else item.name: item.record for item in items}
        self.series = {item.file.name: _series(item.file) for item in items if item.file}
        self.by_word: defaultdict[str, list[str]] = defaultdict(list)
        for name, record in self.by_name.items():
            if not re.match(r"\w+:", name):
                for word in dict.fromkeys(_words(name, record)):
                    self.by_word[word].append(name)

    def at(self, target: str, origin: str) -> Record | None:
        """The record that a link's path or address leads to, from the document named `origin`."""
        path = unicodedata.normalize("NFC", unquote(target.strip("<>").partition("#")[0]))
        name = posixpath.normpath(posixpath.join(posixpath.dirname(origin), path))
        return self.by_name.get(name) or self.by_name.get("/".join(name.split("/")[-2:])) if path else None

    def called(self, words: str, origin: str) -> Record | None:
        """The record of that file name, title or alias: the one beside `origin`, or else the only one."""
        for word in (_fold(words), _fold(words.rstrip("/").rpartition("/")[2])):
            if found := self._nearest(word, origin):
                return found
        return None

    def named_in(self, text: str, origin: str) -> list[Record]:
        """The records that a phrase such as "superseded by ADR-7" names, by link or else by number."""
        found: list[Record | None] = []
        for line in filter(None, text.split("\n")):
            targets = re.findall(r"(?<=\]\()[^()]+(?=\))|[\w.-]{1,200}+(?<=\.md)", line)
            found += [self.at(target, origin) or self._renamed(target, origin) for target in targets]
            found += [self.called(link[2], origin) for link in _WIKI.finditer(line)]
            if not re.search(r"\.(?:md|html)\b", line):
                words = re.sub(r"\]\([^()]*\)|https?://\S+", "]", line)
                found += [self._nearest(f"#{int(number)}", origin) for number in _NUMBER.findall(words)]
                found.append(self.called(re.sub(r"(?i)^.{0,20}?\bby\b", "", words), origin))
        return [record for record in found if record and record is not self.by_name.get(origin)]

    def _renamed(self, target: str, origin: str) -> Record | None:
        """The record with that file's name, or else with its number and a word of it: numbers get reused."""
        name = _fold(posixpath.basename(unquote(target.strip("<>").partition("#")[0])))
        number = _OWN_NUMBER.match(name)
        other = self._nearest(f"#{int(number[1])}", origin) if number else None
        alike = other and set(re.findall(r"[a-z]{4,}", name)).intersection(_fold(other.title).split("-"))
        return self._nearest(name, origin) or (other if alike else None)

    def _nearest(self, word: str, origin: str) -> Record | None:
        names = self.by_word.get(word, [])[:100]
        closeness = {name: (len(posixpath.commonpath([f"/{name}", f"/{origin}"])), 0) for name in names}
        if word.startswith("#"):
            # Every project has an ADR 7, so a number means nothing outside its own folders.
            # Two authors may take the same number, and then the subject decides.
            closeness = {
                name: (shared, len(self._subject(name) & self._subject(origin)))
                for name, (shared, _) in closeness.items()
                if shared > 1 or self.series.get(name) == self.series[origin]
            }
        best = [name for name in closeness if closeness[name] == max(closeness.values())]
        return self.by_name[best[0]] if len(best) == 1 else None

    def _subject(self, name: str) -> set[str]:
        return set(re.findall(r"[a-z]{4,}", self.by_name[name].title.lower()))


def _series(file: File) -> Path:
    """The folder whose numbering a document shares, even if it has its own, or is filed by status."""
    folder = file.path.parent
    return folder.parent if file.stem == folder.name or _SHELF.fullmatch(folder.name.lower()) else folder


def _words(name: str, record: Record) -> Iterator[str]:
    yield from map(_fold, (posixpath.basename(name), "/".join(name.split("/")[-2:]), record.title))
    for key in ("permalink", "aliases", "alias", "name"):
        value = record.extra.get(key) or []
        yield from (_fold(str(alias)) for alias in (value if isinstance(value, list) else [value]))
    if number := _OWN_NUMBER.match(stem_of(name)):
        yield f"#{int(number[1])}"


def _fold(words: str) -> str:
    words = re.sub(r"(?i)\.(?:mdx?|markdown|rst|adoc|html)$", "", unicodedata.normalize("NFC", words.strip()))
    return "-".join(re.findall(r"[^\W_]+", words.casefold()))


def connect(items: Sequence[Item], earlier: Sequence[Record], root: str) -> list[Item]:
    """The items with their links leading to records. `earlier` are those imported before."""
    directory = Directory(items, earlier)
    successors = {record.id: record.superseded_by for record in earlier if record.superseded_by}
    ended = {item.record.id for item in items if item.record.status == "superseded"}
    for item in items:
        successors.pop(item.record.id, None)
        if item.record.superseded_by:
            successors[item.record.id] = item.record.superseded_by
        elif item.file and (named := directory.named_in(item.successor, item.file.name)):
            successors[item.record.id] = named[0].id
    # A newer record's "supersedes" only fills in a successor: whether a decision holds is for itself to say.
    for item in items:
        for older in directory.named_in(item.predecessors, item.file.name) if item.file else ():
            if older.id in ended:
                successors.setdefault(older.id, item.record.id)
    _break_circles(successors)
    replaced: defaultdict[str, list[str]] = defaultdict(list)
    for old, new in sorted(successors.items()):
        replaced[new].append(old)
    connected = []
    for item in items:
        record = item.record
        if not item.exported and (replaced[record.id] or record.id in successors or record.superseded_by):
            supersedes = tuple(dict.fromkeys([*record.supersedes, *replaced[record.id]]))
            record = replace(record, supersedes=supersedes, superseded_by=successors.get(record.id))
            if record.superseded_by:
                record = replace(record, status="superseded")
        if item.file and ("[" in record.body or "[[" in str(record.extra)):
            record = _relinked(item.file, record, directory, root)
        connected.append(item if record is item.record else replace(item, record=record))
    return connected


def _break_circles(successors: dict[str, str]) -> None:
    reached_from: dict[str, str] = {}
    for start in sorted(successors):
        id = start
        while id in successors and id not in reached_from:
            reached_from[id] = start
            id = successors[id]
        if reached_from.get(id) == start:
            successors.pop(id, None)


def retarget(record: Record, ids: dict[str, str], known: set[str] | None) -> Record:
    """The record with the ids that its links' targets were given. A missing target stays as text."""
    for name in (*LINKS, "superseded_by"):
        if not (stated := getattr(record, name)):
            continue
        targets = [ids.get(id, id) for id in ([stated] if isinstance(stated, str) else stated)]
        if missing := [id for id in targets if known and id not in known]:
            record = replace(record, extra=record.extra | {f"source_{name}": missing})
        kept = tuple(id for id in targets if id not in missing and id != record.id)
        record = replace(record, **{name: kept if name in LINKS else next(iter(kept), None)})  # type: ignore[arg-type]
    return record


def _relinked(file: File, record: Record, directory: Directory, root: str) -> Record:
    related = []

    def path_to(path: str) -> str:
        return quote(posixpath.relpath(f"/{path}", f"/{posixpath.dirname(record.path)}"))

    def wiki(link: re.Match[str]) -> str:
        if not (other := directory.called(link[2], file.name)):
            return link[0]
        related.append(other.id)
        section = f"#{_fold(link[3])}" if link[3] and link[3][1:2] != "^" else ""
        return f"[{link[4] or link[2]}]({path_to(other.path)}{section})"

    def target(link: re.Match[str]) -> str:
        path, mark, section = link[2].strip("<>").partition("#")
        if not path or re.match(r"\w+:|/", path):
            return link[0]
        if other := directory.at(path, file.name):
            related.append(other.id)
            return f"{link[1]}{path_to(other.path)}{mark}{section}"
        # The record lies elsewhere than the document, so its pictures and code need another path.
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(file.name), unquote(path)))
        if file.in_repo and not beside.startswith("..") and os.path.lexists(os.path.join(root, beside)):
            return f"{link[1]}{path_to(beside)}{mark}{section}"
        return link[0]

    body = outline.change_prose(record.body, lambda text: _WIKI.sub(wiki, _TARGET.sub(target, text)))
    _WIKI.sub(wiki, documents.flat(list(record.extra.values())))
    extra = dict(record.extra)
    if others := [id for id in dict.fromkeys(related) if id != record.id]:
        extra = {"source_related" if key.lower() == "related" else key: value for key, value in extra.items()}
        extra["related"] = others
    return replace(record, body=body, extra=extra)
