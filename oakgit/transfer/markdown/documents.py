"""A markdown document from elsewhere, read as a record. Notes, decisions, plans and rules all start here."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from oakgit import parsing, plainyaml
from oakgit.errors import FileError, Flaw
from oakgit.records import header, read
from oakgit.transfer.batch import ImportBatch, Incoming, to_record
from oakgit.transfer.inputs import InputFile
from oakgit.transfer.markdown import outline

SUFFIXES = (".md", ".markdown", ".mdx")

_DATE_LABELS = (
    *("created", "date", "created at", "date created", "creation date", "decision date", "datum", "日期"),
    *("fecha", "data", "dato", "tarih", "дата", "日付", "날짜"),
)
_AUTHOR_LABELS = (
    "author",
    "authors",
    "author s",
    "deciders",
    "decision makers",
    "owner",
    "owners",
    "submitters",
)
_YEAR = re.compile(r"(?:19|20)\d\d(?!\d)")
_DATED_NAME = re.compile(r"((?:19|20)\d\d)-?(0[1-9]|1[0-2])-?([0-2]\d|3[01])(?!\d)")
_NOT_TITLES = ("context", "context and problem statement", "status", "decision", "proposal", "summary")
_ENGLISH = {*_NOT_TITLES, "decision outcome", "consequences", "considered options"} - {"status"}
_PREAMBLES = ("metadata", "meta", "details", "info", "status", "")
# How each month's name starts in German, Dutch, the Romance and Nordic languages, Polish and Russian.
_MONTHS = (
    *("j[aä]n|ene|gen|stycz|янв", "f[eé][bv]|lut|фев", "m[aä]r|maa|мар", "a[bpv]r|kwie|апр"),
    *("ma[yijg]|mei|ма[йя]", "jun|juin|giu|czerw|июн", "jul|juil|lug|lip|июл", "aug|ago|ao[uû]|sierp|авг"),
    *("se[pt]|wrze|сен", "o[ckut]t|paźd|окт", "nov|listop|ноя", "d[eéi][cz]|grud|дек"),
)
_DAY_FIRST = re.compile(r"(?<!\d)(\d\d?)(?:\.|er|º)? (?:de )?([^\W\d]{3,12})\.?,? (?:del? )?(\d{4})")
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?(?!\d)|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?(?:st|nd|rd|th)?[ -][a-z]{3,9},?[ -]\d{4}|[a-z]{3,9} \d\d?(?:st|nd|rd|th)?,? \d{4}",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class MarkdownFile:
    file: InputFile
    header: dict[str, Any]
    """By each key as it was written."""
    text: str
    """All that is below the header."""
    sections: list[outline.Section]
    facts: dict[str, str]
    """The fields of the header and of the opening lines, such as `Date: 2021-03-04`, by `outline.label`."""

    @property
    def has_english_headings(self) -> bool:
        return any(outline.label(section.title) in _ENGLISH for section in self.sections)

    def short_values(self) -> list[str]:
        """The facts at the top, and the first sections that are one short line: where a status or date is."""
        lines = ([line for line in section.lines if line.strip()] for section in self.sections[1:6])
        openings = [each[0] for each in lines if 0 < len(each) < 3 and ":" not in each[0]]
        return [each for each in (*self.facts.values(), *openings) if 0 < len(outline.plain(each[:500])) < 60]

    def place_of(self, words: str) -> str:
        """The file and the first line with these words, for a message."""
        lines = self.file.text().split("\n")
        return f"{self.file.shown}:{next((n for n, line in enumerate(lines, 1) if words in line), 1)}"

    def value(self, name: str) -> Any:
        """The value of a header's key, however the key is spelt."""
        return next((value for key, value in self.header.items() if plainyaml.normal(key) == name), None)


def load_all(files: Iterable[InputFile], batch: ImportBatch) -> Iterator[MarkdownFile]:
    """The files as documents, without templates, empty files and those that can't be read."""
    for file in files:
        if {"templates", "_templates"}.intersection(file.folders[1:]):
            batch.skip(file.shown, "a template")
            continue
        with batch.reading(file.shown):
            document = _load(file, batch)
            if document.text or document.header:
                yield document
            else:
                batch.skip(file.shown, "empty")


def _load(file: InputFile, batch: ImportBatch) -> MarkdownFile:
    text = file.text()
    if line := read.conflict_line(text):
        raise FileError(file.shown, line, "conflict markers; settle the conflict first")
    values, text = _headers(file, text, batch)
    text = read.tidy(text)
    sections = outline.sections(text)
    facts = {outline.label(key): as_text(value) for key, value in values.items() if value}
    for number, section in enumerate(sections[:6]):
        name = outline.label(section.title)
        if number < 2 or name in _PREAMBLES:
            for key, value in outline.facts(section):
                if not facts.get(key):
                    facts[key] = value
        if name in _DATE_LABELS + _AUTHOR_LABELS:
            facts.setdefault(name, ", ".join(line.strip("-* ") for line in section.lines if line.strip()))
    return MarkdownFile(file, values, text, sections, facts)


def _headers(file: InputFile, text: str, batch: ImportBatch) -> tuple[dict[str, Any], str]:
    """The header's values and the text below. Some tools put a header of their own above the author's."""
    values, text = _header(file, text, batch)
    while values and header.starts_with_one(text):
        inner, text = _header(file, text, batch)
        if not inner:
            break
        if tags := [each.pop(key) for each in (values, inner) for key in list(each) if key.lower() == "tags"]:
            inner["tags"] = tags
        values |= inner
    return values, re.sub(r"\A---+[ \t]*\n", "", text) if values else text  # a doubled closing line


def _header(file: InputFile, text: str, batch: ImportBatch) -> tuple[dict[str, Any], str]:
    if toml := re.match(r"\s*\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$", text, re.S | re.M):  # as Hugo and Zola write
        try:
            return _as_texts(tomllib.loads(toml[1])), text[toml.end() :]
        except (tomllib.TOMLDecodeError, RecursionError):
            batch.warn(f"{file.shown}:1", "the header isn't valid TOML, so it stays in the text")
    try:
        top = header.split(file.shown, text)
    except FileError as error:
        # Templates leave `{placeholders}` behind and Cursor writes `globs: *.ts`. Neither is YAML.
        fenced = re.match(r"\s*(?:---+[ \t]*\n)+(.*?)^---+[ \t]*$", text, re.S | re.M)
        if not fenced or error.kind is Flaw.TOO_LARGE:
            raise
        if file.suffix != ".mdc":
            remark = f"the header was read line by line: {error.cause.partition(';')[0]}"
            batch.warn(f"{error.path}:{error.line}", remark)
        values: dict[str, Any] = {}
        for key, value in re.findall(r"(?m)^[ \t]*+(\w[\w -]{0,60}?)\xa0?:(.*(?:\n[ \t]*+- .*)*)", fenced[1]):
            listed = [item.strip().strip("\"'") for item in re.split(r"\n[ \t]*+- ", value) if item.strip()]
            values.setdefault(key, listed if "\n" in value else "".join(listed))
        return values, text[fenced.end() :]
    return {key.value: node.value for key, node in top.entries.values()}, text[top.body :]


def _as_texts(value: Any) -> Any:
    """TOML's numbers, flags and dates as text, like those of a YAML header."""
    if isinstance(value, dict):
        return {key: _as_texts(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_as_texts, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_text(value: Any) -> str:
    """A header's value as one text. YAML takes a template's `{accepted}` for a mapping."""
    if isinstance(value, dict):
        value = [key if inner is None else f"{key}: {as_text(inner)}" for key, inner in value.items()]
    return ", ".join(map(as_text, value)) if isinstance(value, list) else str(value or "")


def as_item(document: MarkdownFile, batch: ImportBatch, **fields: Any) -> Incoming:
    """The document as an item. `fields` override the header, whose own values are kept as `source_*`."""
    file = document.file
    title, body = _title_and_body(document, fields.pop("title", None) or as_text(document.value("title")))
    used = {"title", "tags", "author"}
    fields = {
        "tags": _tags(document.value("tags") or document.facts.get("tags")),
        "created": _created(document, batch, fields.get("type") == "decision"),
        "author": _author(document),
    } | fields
    for key in ("created", "date"):
        if fields["created"] and _date_in(as_text(document.value(key))) == fields["created"]:
            used.add(key)
    rest = {key: value for key, value in document.header.items() if plainyaml.normal(key) not in used}
    return Incoming(file.name, file.shown, to_record(rest, fields | {"title": title, "body": body}), file)


def _title_and_body(document: MarkdownFile, stated: str) -> tuple[str, str]:
    headings = document.sections[1:]
    opening = headings[0] if headings and not "".join(document.sections[0].lines).strip() else None
    top = next((section for section in headings if section.level == 1), None)
    if " " in document.file.stem:  # such a name is a title, as in Obsidian, and outranks a subheading
        opening = None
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
    return read.tags(re.sub(r"""[][`"]""", "", as_text(value)))


def _created(document: MarkdownFile, batch: ImportBatch, is_decision: bool) -> str | None:
    stated = [document.facts[name] for name in _DATE_LABELS if document.facts.get(name)]
    if is_decision and not document.has_english_headings:
        # In another language, whatever its label, a short value with a year in it is the date.
        others = [value for value in document.short_values() if value != document.facts.get("status")]
        stated += [value for value in others if _YEAR.search(value)][:1]
    stated = [outline.plain(value[:200]) for value in stated]
    if named := _DATED_NAME.match(document.file.stem):
        stated.append("-".join(named.groups()))
    if created := next(filter(None, map(_date_in, stated)), None):
        return created
    if stated and re.search(r"\d", stated[0]):
        try:
            parsing.instant(stated[0])
        except ValueError as error:
            batch.warn(document.place_of(stated[0]), str(error))
    return document.file.created


def _author(document: MarkdownFile) -> str | None:
    for name in _AUTHOR_LABELS:
        stated = document.facts.get(name, "")
        if stated and not re.match(r"(?i)\W*(?:list everyone|n/?a$|tbd$|$)", stated):
            return outline.plain(stated[:1000])
    return document.file.author


def _date_in(text: str) -> str | None:
    """The date that `text` is, or else the first that it mentions, as a UTC timestamp."""
    numeric = _DAY_FIRST.sub(_in_numbers, _EAST_ASIAN.sub(r"\1-\2-\3", text[:200]))
    for candidate in (text, *_DATE.findall(numeric)[:1]):
        try:
            return parsing.instant(candidate)
        except ValueError:
            continue
    return None


def _in_numbers(date: re.Match[str]) -> str:
    months = [number for number, start in enumerate(_MONTHS, 1) if re.match(start, date[2].lower())]
    return f"{date[3]}-{months[0]}-{date[1]}" if months else date[0]
