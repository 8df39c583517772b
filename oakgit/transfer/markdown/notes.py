"""Any folder of markdown: Serena's memories, Basic Memory, an Obsidian vault."""

import re
from collections.abc import Iterable, Sequence

from oakgit.transfer.batch import ImportBatch
from oakgit.transfer.inputs import InputFile
from oakgit.transfer.markdown import adr_status, decisions, documents

NAME = "markdown"

_ABOUT_THE_USER = re.compile(r"user[-_ ]pref", re.I)  # as Serena's agents name them
_RELEASE = re.compile(r"(?i)\W*(?:(?:[\w-]+ )?v?\d+\.\d+\.\d|(?:version |release |v)\d+\.\d|unreleased)")
_NUMBERED_SECTION = re.compile(r"[\d.]+ [A-Za-z]")
_TYPE_IN_NAME = re.compile(r"(decision|gotcha|trade.?off|bug.?fix)[-_ ]", re.I)


def claims(folder: Sequence[InputFile]) -> list[InputFile]:
    return [file for file in folder if file.suffix in documents.SUFFIXES]


def read(files: Iterable[InputFile], batch: ImportBatch) -> None:
    for document in documents.load_all(files, batch):
        file = document.file
        if _is_a_changelog(document):
            batch.skip(file.shown, "a changelog; list it under `sources` in .oak/config.yaml to search it")
            continue
        # A note's text may report the status of anything, so only its header counts.
        found = adr_status.parse(documents.as_text(document.value("status")))
        named = _TYPE_IN_NAME.match(file.path.name)
        if named and "type" not in document.facts:
            document.header["type"] = named[1]
        item = decisions.with_status(document, found, batch)
        (batch.inbox if _ABOUT_THE_USER.match(file.path.name) else batch.shared).append(item)


def _is_a_changelog(document: documents.MarkdownFile) -> bool:
    """Whether most headings of some level name releases. Such a file has no one subject to remember."""
    for level in (1, 2, 3):
        titles = [section.title for section in document.sections if section.level == level]
        releases = [title for title in titles if _RELEASE.match(title) and not _NUMBERED_SECTION.match(title)]
        if len(releases) > max(1, len(titles) / 2):
            return True
    return False
