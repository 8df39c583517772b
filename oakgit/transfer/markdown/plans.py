"""An agent's folder of plans. They stay private until someone shares them."""

import re
from collections.abc import Iterator, Sequence

from oakgit.records.model import Record
from oakgit.transfer.markdown import documents
from oakgit.transfer.source import File, ImportBatch, Item

NAME = "plans"

_FOLDER = re.compile(r"(?:^|[-_. ])plans$")


def claims(folder: Sequence[File]) -> list[File]:
    return [
        file
        for file in folder
        if file.suffix == ".md"
        and (
            any(map(_FOLDER.search, file.folders))
            or re.search(r"/\.(?:claude|cursor|windsurf)/plans/|\.plan\.md$", file.path.as_posix())
            or re.match(rb"(?i)# (?:implementation )?plan:", file.start)
        )
    ]


def read(files: Iterator[File], batch: ImportBatch) -> None:
    for document in documents.each(files, batch):
        file = document.file
        if file.path.stem.lower() in ("readme", "index"):
            batch.skip(file.shown, "an index page")
            continue
        found = documents.as_item(document, batch).record
        plan = Record("", "", found.title, file.text(), kind="plan", created=found.created)
        # The journal is this machine's, and refreshing a plan has to find its file again.
        batch.plans.append(Item(file.name if file.in_repo else file.path.as_posix(), file.shown, plan, file))
