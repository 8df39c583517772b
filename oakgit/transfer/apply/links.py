"""Links between imported records: in their text, and from a superseded one to its successor."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote, unquote

from oakgit.records.model import Record
from oakgit.transfer.apply.link_index import WIKI_LINK, LinkIndex, slug
from oakgit.transfer.batch import Item
from oakgit.transfer.inputs import InputFile
from oakgit.transfer.markdown import documents, outline

_TARGET = re.compile(r"(\]\(|^ {0,3}\[[^]^\n]{1,200}+\]: +)(<[^<>\n]++>|[^\s()]++)", re.MULTILINE)


def connect(items: Sequence[Item], earlier: Sequence[Record], root: str) -> None:
    """Make the items' links lead to records. `earlier` are the records of earlier imports."""
    index = LinkIndex(items, earlier)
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


def _successors(items: Sequence[Item], earlier: Sequence[Record], index: LinkIndex) -> dict[str, str]:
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


def _relinked(file: InputFile, record: Record, index: LinkIndex, root: str) -> Record:
    """The record with its text's links leading to records, which it also lists as `related`."""
    related = []

    def path_to(path: str) -> str:
        return quote(posixpath.relpath(f"/{path}", f"/{posixpath.dirname(record.path)}"))

    def wiki(link: re.Match[str]) -> str:
        if not (other := index.by_title(link[2], file.name)):
            return link[0]
        related.append(other.id)
        section = f"#{slug(link[3])}" if link[3] and link[3][1:2] != "^" else ""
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

    body = outline.change_prose(record.body, lambda text: WIKI_LINK.sub(wiki, _TARGET.sub(target, text)))
    for link in WIKI_LINK.finditer(documents.as_text(list(record.extra.values()))):
        wiki(link)  # a link in the header stays as it is, but counts as related
    extra = dict(record.extra)
    if others := [id for id in dict.fromkeys(related) if id != record.id]:
        extra = {"source_related" if key.lower() == "related" else key: value for key, value in extra.items()}
        extra["related"] = others
    return replace(record, body=body, extra=extra)
