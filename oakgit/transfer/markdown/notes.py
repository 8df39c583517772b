"""Any folder of markdown: Serena's memories, Basic Memory, an Obsidian vault."""

import re
from collections.abc import Iterator, Sequence

from oakgit.transfer.markdown import adr_status, decisions, documents
from oakgit.transfer.source import File, Haul

NAME = "markdown"

_ABOUT_THE_USER = re.compile(r"user[-_ ]pref", re.I)  # as Serena's agents name them
_TYPE_IN_NAME = re.compile(r"(decision|gotcha|trade.?off|bug.?fix)[-_ ]", re.I)


def claims(folder: Sequence[File]) -> list[File]:
    return [file for file in folder if file.suffix in documents.SUFFIXES]


def read(files: Iterator[File], haul: Haul) -> None:
    for document in documents.each(files, haul):
        file = document.file
        # A note's text may report the status of anything, so only its header speaks for the note.
        found = adr_status.stated(documents.flat(document.stated("status")))
        named = _TYPE_IN_NAME.match(file.path.name)
        if named and "type" not in document.facts:
            document.header["type"] = named[1]
        item = decisions.with_standing(document, found, haul)
        (haul.inbox if _ABOUT_THE_USER.match(file.path.name) else haul.shared).append(item)
