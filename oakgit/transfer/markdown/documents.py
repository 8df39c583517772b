"""A markdown document from elsewhere, read as a record. Notes, decisions, plans and rules all start here."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from oakgit import parsing, plainyaml
from oakgit.errors import FileError, Flaw
from oakgit.records import header, read
from oakgit.transfer.fields import build
from oakgit.transfer.markdown import outline
from oakgit.transfer.source import File, Haul, Item, Remark

SUFFIXES = (".md", ".markdown", ".mdx")

_DATES = ("created", "date", "created at", "date created", "creation date", "decision date", "datum", "日期")
_AUTHORS = ("author", "authors", "author s", "deciders", "decision makers", "owner", "owners", "submitters")
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?(?!\d)|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?(?:st|nd|rd|th)?[ -][a-z]{3,9},?[ -]\d{4}|[a-z]{3,9} \d\d?(?:st|nd|rd|th)?,? \d{4}",
    re.I,
)
_DATED_NAME = re.compile(r"((?:19|20)\d\d)-?(0[1-9]|1[0-2])-?([0-2]\d|3[01])(?!\d)")
_NOT_TITLES = ("context", "context and problem statement", "status", "decision", "proposal", "summary")
_PREAMBLES = ("metadata", "meta", "details", "info", "status", "")


@dataclass(frozen=True)
class Document:
    file: File
    header: dict[str, Any]
    """By each key as it was written."""
    text: str
    """All that is below the header."""
    sections: list[outline.Section]
    facts: dict[str, str]
    """What the header and the opening lines state, by label."""

    def stated(self, name: str) -> Any:
        """The value of a header's key, however the key is spelt."""
        return next((value for key, value in self.header.items() if plainyaml.normal(key) == name), None)


def each(files: Iterator[File], haul: Haul) -> Iterator[Document]:
    """The files that can be read and say something."""
    for file in files:
        if {"templates", "_templates"}.intersection(file.folders[1:]):
            haul.skipped.append(Remark(file.shown, "a template"))
            continue
        try:
            document = _load(file, haul)
        except FileError as error:
            haul.fail(error)
            continue
        if document.text or document.header:
            yield document
        else:
            haul.skipped.append(Remark(file.shown, "empty"))


def _load(file: File, haul: Haul) -> Document:
    text = file.text()
    if line := read.conflict_line(text):
        raise FileError(file.shown, line, "conflict markers; settle the conflict first")
    values, text = _split(file, text, haul)
    text = read.tidy(text)
    sections = outline.sections(text)
    facts = {outline.label(key): flat(value) for key, value in values.items() if value}
    for number, section in enumerate(sections[:6]):
        name = outline.label(section.title)
        if number < 2 or name in _PREAMBLES:
            for key, value in outline.facts(section):
                if not facts.get(key):
                    facts[key] = value
        if name in _DATES + _AUTHORS:
            facts.setdefault(name, ", ".join(line.strip("-* ") for line in section.lines if line.strip()))
    return Document(file, values, text, sections, facts)


def _split(file: File, text: str, haul: Haul) -> tuple[dict[str, Any], str]:
    try:
        top = header.split(file.shown, text)
    except FileError as error:
        # Templates leave `{placeholders}` behind and Cursor writes `globs: *.ts`: lines, though not YAML.
        fenced = re.match(r"\s*---+[ \t]*\n(.*?)^---+[ \t]*$", text, re.S | re.M)
        if not fenced or error.kind is Flaw.TOO_LARGE:
            raise
        if file.suffix != ".mdc":
            remark = f"the header was read line by line: {error.cause.partition(';')[0]}"
            haul.warnings.append(Remark(f"{error.path}:{error.line}", remark))
        values: dict[str, Any] = {}
        for key, value in re.findall(r"(?m)^[ \t]*+(\w[\w -]{0,60}):(.*(?:\n[ \t]*+- .*)*)", fenced[1]):
            listed = [item.strip().strip("\"'") for item in re.split(r"\n[ \t]*+- ", value) if item.strip()]
            values.setdefault(key, listed if "\n" in value else "".join(listed))
        return values, text[fenced.end() :]
    return {key.value: node.value for key, node in top.entries.values()}, text[top.body :]


def flat(value: Any) -> str:
    """A header's value as one text. YAML takes a template's `{accepted}` for a mapping."""
    if isinstance(value, dict):
        value = [key if inner is None else f"{key}: {flat(inner)}" for key, inner in value.items()]
    return ", ".join(map(flat, value)) if isinstance(value, list) else str(value or "")


def as_item(document: Document, haul: Haul, **fields: Any) -> Item:
    """The document as an item. `fields` outrank the header, whose displaced values stay as `source_*`."""
    file = document.file
    title, body = _title_and_body(document, fields.pop("title", None) or flat(document.stated("title")))
    used = {"title", "tags", "author"}
    fields = {
        "tags": _tags(document.stated("tags") or document.facts.get("tags")),
        "created": _created(document, haul),
        "author": _author(document),
    } | fields
    for key in ("created", "date"):
        if (date := document.stated(key)) and fields["created"] and _instant(flat(date)) == fields["created"]:
            used.add(key)
    rest = {key: value for key, value in document.header.items() if plainyaml.normal(key) not in used}
    return Item(file.name, file.shown, build(rest, fields | {"title": title, "body": body}), file)


def _title_and_body(document: Document, stated: str) -> tuple[str, str]:
    headings = document.sections[1:]
    opening = headings[0] if headings and not "".join(document.sections[0].lines).strip() else None
    top = next((section for section in headings if section.level == 1), None)
    # A record that starts at "Context" has no title, whatever the level of that heading.
    found = (section for section in (top, opening) if section)
    heading = next((one for one in found if outline.label(one.title) not in _NOT_TITLES), None)
    name = unicodedata.normalize("NFC", document.file.stem)
    title = " ".join((stated or (heading.title if heading else name)).split())
    if heading and heading.start == 0 and " ".join(heading.title.split()) == title:
        return title, read.tidy("\n".join(document.text.split("\n")[heading.text_start :]))
    return title, document.text


def _tags(value: Any) -> tuple[str, ...]:
    # Basic Memory has written a list's JSON, cut at its commas, as the list's items.
    return read.tags(re.sub(r"""[][`"]""", "", flat(value)))


def _created(document: Document, haul: Haul) -> str | None:
    stated = [outline.plain(document.facts[name][:200]) for name in _DATES if document.facts.get(name)]
    if named := _DATED_NAME.match(document.file.stem):
        stated.append("-".join(named.groups()))
    if created := next(filter(None, map(_instant, stated)), None):
        return created
    if stated and re.search(r"\d", stated[0]):
        try:
            parsing.instant(stated[0])
        except ValueError as error:
            lines = document.file.text().split("\n")
            line = next((number for number, text in enumerate(lines, 1) if stated[0] in text), 1)
            haul.warnings.append(Remark(f"{document.file.shown}:{line}", str(error)))
    return document.file.created


def _instant(text: str) -> str | None:
    """The date that `text` is, or else the first that it mentions."""
    for candidate in (text, *_DATE.findall(text[:200])[:1]):
        try:
            return parsing.instant(candidate)
        except ValueError:
            continue
    return None


def _author(document: Document) -> str | None:
    for name in _AUTHORS:
        stated = document.facts.get(name, "")
        if stated and not re.match(r"(?i)\W*(?:list everyone|n/?a$|tbd$|$)", stated):
            return outline.plain(stated[:1000])
    return document.file.author
