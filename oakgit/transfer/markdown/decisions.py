"""Decision records: adr-tools, MADR, log4brains, and the kinds that teams make up."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from oakgit.records.adoption import UNKNOWN, meaning
from oakgit.records.model import Transition
from oakgit.transfer.batch import ImportBatch, Incoming
from oakgit.transfer.inputs import InputFile
from oakgit.transfer.markdown import adr_status, documents, outline
from oakgit.transfer.markdown.adr_status import AdrStatus
from oakgit.transfer.markdown.documents import MarkdownFile

NAME = "adr"

_SUFFIXES = (*documents.SUFFIXES, ".rst", ".adoc")
_FOLDER = re.compile(r"(?:^|[-_. ])(?:adrs?|decisions?)(?:$|[-_ ])")
_NUMBERED = re.compile(r"(?i)(?:\D{0,40}(?:dr|decision|rfc)\D{0,40}|[a-z]{2,5}-(?=0))?(\d+)")
_DECISION_HEADING = re.compile(rb"(?im)^[^a-z\n]{0,10}decisions?(?: outcome| drivers)?\W*?$|^# .*\bADR\b")
_CONTEXT_HEADING = re.compile(rb"(?im)^[^a-z\n]{0,10}(?:status\b|context(?: and problem|\W*?$))")
_OPTIONS_HEADING = re.compile(
    rb"(?im)^[^a-z\n]{0,10}(?:consequences|(?:considered )?(?:options|alternatives))\b"
)
_STATUS_LINE = re.compile(
    rb"(?im)^[^a-z\n]{0,10}status[^a-z]{1,20}(?:accepted|proposed|rejected|super[sc]eded)"
)
_INDEX = re.compile(r"(?i)[\W\d_]*(?:readme(?:[._-]\w+)?|index|toc|summary|contents|contributing|changelog)")
_TEMPLATE = re.compile(r"(?i)(?:^|[\W_])(?:template|skeleton|tmpl)(?:$|[\W_])")
_TEMPLATE_WORDS = re.compile(
    r"(?i)template|skeleton|tmpl|m?adr|decision|record|architectur\w+|short|long|full|minimal|bare|[xn]{3,}|[\W\d_]"
)
_STATUS = re.compile(
    r"(?:(?:adr|decision|current|document|review) )?(?:status(?: history)?|statut|estado|stato"
    r"|статус|状态|狀態|状態|ステータス|상태)"
    r"(?: and \w+| date)?"
)
_SUCCESSOR = ("superseded", "superseded by", "superceded by", "supersededby", "replaced by", "obsoleted by")
_REPLACES_THIS = re.compile(
    r"(?i)(\[[^][]{1,200}\](?:\([^()]{1,300}\))?|ADR\W?\d+),?(?: which)? (?:super[sc]edes|replaces)"
    r" this(?: (?:decision|adr|record|one))?\W*$"
)
_PREDECESSORS = ("supersedes", "supercedes", "replaces", "obsoletes")
_IN_DOUBT = "agents are told that it may not have been adopted"


def claims(folder: Sequence[InputFile]) -> list[InputFile]:
    """A whole folder is claimed or not. Its templates and indexes are skipped when they are read."""
    pages = [file for file in folder if file.suffix in _SUFFIXES]
    if pages and any(map(_FOLDER.search, pages[0].folders)):
        return pages
    candidates = [file for file in pages if not _reason_to_skip(file)]
    if not candidates:  # the records may lie in folders beneath their template and index
        return pages if any(_TEMPLATE.search(file.stem) for file in pages) else []
    return pages if 2 * sum(map(_looks_like_a_decision, candidates)) > len(candidates) else []


def _looks_like_a_decision(file: InputFile) -> bool:
    if re.match(r"(?i)adr\W?\d|0\d{3}[-_]", file.stem):
        return True
    signs = [
        sign.search(file.start)
        for sign in (_DECISION_HEADING, _CONTEXT_HEADING, _OPTIONS_HEADING, _STATUS_LINE)
    ]
    return sum(map(bool, [_NUMBERED.match(file.stem), *signs])) > 1


def read(files: Iterable[InputFile], batch: ImportBatch) -> None:
    def wanted(file: InputFile) -> bool:
        if reason := _reason_to_skip(file):
            batch.skip(file.shown, reason)
        return not reason

    for document in documents.load_all(filter(wanted, files), batch):
        found = _status(document)
        if not found and _is_index(document):
            batch.skip(document.file.shown, "an index page")
            continue
        if found and not found.understood:
            said = outline.plain(found.text.partition("\n")[0])[:60]
            batch.warn(document.place_of(found.word), f"the status {said!r} isn't known; {_IN_DOUBT}")
        elif not found and not document.has_english_headings and _could_state_a_status(document):
            batch.warn(document.file.shown, f"no status was recognised; {_IN_DOUBT}")
            found = AdrStatus("active", UNKNOWN, "")
        batch.shared.append(with_status(document, found, batch, type="decision"))


def with_status(
    document: MarkdownFile, found: AdrStatus | None, batch: ImportBatch, **fields: object
) -> Incoming:
    """The document as an item with that status, and with the authors' word for it."""
    older = [document.facts.get(name, "") for name in _PREDECESSORS]
    newer = []
    if found:
        older += re.findall(r"(?i)\b(?:super[sc]edes|replaces)\b(.*)", found.text)
        header = {key: value for key, value in document.header.items() if key.lower() != "status"}
        # A header's status is in no other place, so all that it says is kept.
        stated = document.facts.get("status", "") if header != document.header else ""
        word = found.word if outline.plain(stated) in ("", found.word) else stated
        if meaning(found.word) not in (None, meaning(word)):  # the first word says how agents are told it
            word = f"{found.word} ({word})"
        fields |= {"status": found.status, "extra": {"source_status": word}}
        document = replace(document, header=header)
    if found and found.status != "active":
        newer = [re.sub(r"\[\^\w+\]", "", adr_status.successor(found))]
        newer += (document.facts.get(name, "") for name in _SUCCESSOR)
        for mark in re.findall(r"\[\^\w+\]", found.text):  # "Superseded [^1]"
            newer += re.findall(rf"(?m)^{re.escape(mark)}:(.*)", document.text)
        reason = outline.plain(found.text.partition("\n\n")[0])[:200]
        fields["resolved"] = Transition(reason=reason if found.word in reason else found.word)
    item = documents.as_item(document, batch, **fields)
    return replace(item, successor="\n".join(newer), predecessors="\n".join(older))


def _could_state_a_status(document: MarkdownFile) -> bool:
    """Whether it has sections, or fields other than a date."""
    return len(document.sections) > 2 or any(
        not re.search(r"\d{4}", fact) for fact in document.facts.values()
    )


def _is_index(document: MarkdownFile) -> bool:
    """Whether it has no number, decides nothing, and lists other pages."""
    lines = [line for section in document.sections for line in section.lines if line.strip()]
    links = sum(bool(re.match(r"\s*+[-*+|\d].{0,200}?\]\((?!http)[^()]*\.md\)", line)) for line in lines)
    return links > 2 and not (
        _NUMBERED.match(document.file.stem) or _DECISION_HEADING.search(document.file.start)
    )


def _reason_to_skip(file: InputFile) -> str | None:
    stem = file.stem
    # A decision may be about templates.
    placeholder = re.search(r"(?i)(?:^|[\W_])(?:x{3,}|n{3,}|y{4})(?:$|[\W_])", stem)
    numbered = (number := _NUMBERED.match(stem)) and int(number[1][:20])
    about_more = numbered and _TEMPLATE_WORDS.sub("", stem)
    if not about_more and (placeholder or _TEMPLATE.search(stem)):
        return "a template"
    if _INDEX.fullmatch(stem):
        return "an index page"
    return None


def _status(document: MarkdownFile) -> AdrStatus | None:
    """What the status says, unless something else at the top of the record says that it has ended."""
    statements = filter(None, map(adr_status.parse, _status_texts(document)))
    # A header and a section may both give it, and often only one of them was brought up to date.
    stated = list(islice(statements, 2 if document.header else 1))
    if closed := [one for one in stated if one.status != "active"]:
        return replace(closed[0], text="\n\n".join(one.text for one in closed))
    for notice in _end_notices(document):
        if ended := adr_status.ending(notice, strict=True):
            return ended
    return stated[0] if stated else adr_status.ending(document.file.path.parent.name, strict=True)


def _end_notices(document: MarkdownFile) -> Iterator[str]:
    """What may announce a decision's end outside its status: a field, a note in its title, a banner."""
    for name in _SUCCESSOR:
        if re.search(r"\d|\]\(|\[\[|\.md", value := document.facts.get(name, "")):
            yield f"superseded by {value}"
    for section in document.sections[:2]:
        yield from re.findall(r"(?i)(?<=[\[(])[^][()]{5,40}(?=[\])])|^superseded by .*", section.title)
        for line in section.lines[:12]:
            if re.match(r"\s*(?:>|\*\*|[⚠!]|This )", line):
                yield line
                if replaces := _REPLACES_THIS.search(line):
                    yield f"superseded by {replaces[1]}"


def _status_texts(document: MarkdownFile) -> Iterator[str]:
    """Each place that may hold the status, the likeliest first."""
    for key, value in document.header.items():
        if _STATUS.fullmatch(name := outline.label(key)) or name == "state":
            yield documents.as_text(value)
    for number, section in enumerate(document.sections):
        name, _, beside = outline.EMOJI.sub("", section.title).partition(":")
        if _STATUS.fullmatch(outline.label(name)):
            if not beside.strip("*_ "):
                yield from (value for key, value in outline.facts(section) if _STATUS.fullmatch(key))
            text = "\n".join([beside, *section.lines])
            if number < 4 or section.level < 3 or adr_status.has_status_word(text):
                yield text
        elif number < 3 or outline.label(name) in ("metadata", "decision", "decision outcome"):
            for key, value in outline.facts(section):
                if (_STATUS.fullmatch(key) or key == "state") and (
                    number < 2 or adr_status.has_status_word(value)
                ):
                    yield value
    opening = "\n".join(line for section in document.sections[:2] for line in section.lines)
    yield from re.findall(r"(?i)!\[[^][]*\]\([^()]*/badge/status-[^()]*\)", opening[:2000])
    for section in document.sections:
        name, text = outline.label(section.title), "\n".join(section.lines).strip()
        # A change log may open with `- [approved](link) (2022-07-12)`.
        is_log = name in ("change log", "changelog") and re.match(r"[-*] \[\w+\]\(", text)
        if (name == "state" or is_log) and adr_status.has_status_word(text[:20] if is_log else text):
            yield text
    if not document.has_english_headings:  # under a label in any language, a status is known by its value
        yield from filter(adr_status.starts_with_status, document.short_values())
