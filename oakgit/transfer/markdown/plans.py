"""An agent's folder of plans. They stay private until someone shares them."""

import re
from collections.abc import Iterable, Sequence

from oakgit.records.model import Record
from oakgit.transfer.batch import ImportBatch, Incoming
from oakgit.transfer.inputs import InputFile
from oakgit.transfer.markdown import documents

NAME = "plans"

_FOLDER = re.compile(r"(?:^|[-_. ])plans$")
_PATH = re.compile(r"/\.(?:claude|cursor|windsurf)/plans/|\.plan\.md$")
_TITLE = re.compile(rb"(?i)# (?:implementation )?plan:")


def claims(folder: Sequence[InputFile]) -> list[InputFile]:
    return [file for file in folder if file.suffix == ".md" and _is_plan(file)]


def _is_plan(file: InputFile) -> bool:
    in_folder = any(map(_FOLDER.search, file.folders))
    return bool(in_folder or _PATH.search(file.path.as_posix()) or _TITLE.match(file.start))


def read(files: Iterable[InputFile], batch: ImportBatch) -> None:
    for document in documents.load_all(files, batch):
        file = document.file
        if file.path.stem.lower() in ("readme", "index"):
            batch.skip(file.shown, "an index page")
            continue
        found = documents.as_item(document, batch).record
        plan = Record("", "", found.title, file.text(), kind="plan", created=found.created)
        # The name is a real path, because refreshing the plan reads the file again.
        batch.plans.append(
            Incoming(file.name if file.in_repo else file.path.as_posix(), file.shown, plan, file)
        )
