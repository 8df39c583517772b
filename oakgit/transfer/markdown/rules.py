"""CLAUDE.md, AGENTS.md, Cursor's rules and their like. Each section is proposed in the inbox."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from oakgit import parsing
from oakgit.records.model import Record
from oakgit.records.read import tidy
from oakgit.transfer.batch import ImportBatch, Incoming
from oakgit.transfer.digest import BEGIN, END
from oakgit.transfer.inputs import InputFile
from oakgit.transfer.markdown import documents, outline

NAME = "rules"

_NAMES = (
    *("claude.md", "claude.local.md", "agents.md", "gemini.md"),
    *(".cursorrules", ".windsurfrules", "copilot-instructions.md"),
)
_FOLDER = re.compile(r"/\.(?:cursor|claude|windsurf)/rules/|\.instructions\.md$")
# `@AGENTS.md` only includes another file, and Claude Code opens each file that it writes with one sentence.
_SAYS_NOTHING = re.compile(r"(?m)^@\S+$|^This file provides guidance to .* in this repository\.$")


def claims(folder: Sequence[InputFile]) -> list[InputFile]:
    return [
        file
        for file in folder
        if file.path.name.lower() in _NAMES
        or file.suffix == ".mdc"
        or (file.suffix == ".md" and _FOLDER.search(file.path.as_posix()))
    ]


def read(files: Iterable[InputFile], batch: ImportBatch) -> None:
    for document in documents.load_all(files, batch):
        file, facts = document.file, document.facts
        globs = facts.get("globs") or facts.get("paths") or facts.get("applyto") or ""
        anchors = tuple(glob.strip("\"' ") for glob in parsing.several(globs.strip("[]")))
        seen: Counter[str] = Counter()
        before, _, rest = document.text.partition(BEGIN)  # oak's own digest is nothing new
        for line, title, body in _parts(before + rest.partition(END)[2]):
            title = title or facts.get("description") or file.path.name
            seen[title] += 1
            name = f"{file.name}#{title}" + (f" {seen[title]}" if seen[title] > 1 else "")
            record = Record("", "", title, body, files=anchors, created=file.created, author=file.author)
            batch.inbox.append(Incoming(name, f"{file.shown}:{line}", record))
        if not seen:
            batch.skip(file.shown, "no section has any text of its own")


def _parts(text: str) -> Iterator[tuple[int, str, str]]:
    """The line, title and text of each section down to the third level, titled with its parent."""
    lines = text.split("\n")
    sections = [section for section in outline.sections(text) if section.level <= 3]
    parent = ""
    for section, end in zip(sections, [*(later.start for later in sections[1:]), len(lines)], strict=True):
        title = f"{parent}: {section.title}" if section.level == 3 and parent else section.title
        if section.level < 3:
            parent = section.title if section.level == 2 else ""
        body = tidy("\n".join(lines[section.text_start : end]))
        if re.search(r"\w", _SAYS_NOTHING.sub("", body)):
            yield section.start + 1, title, body
