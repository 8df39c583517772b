"""Claude Code's memory folder: one memory a file, and an index of them in MEMORY.md."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from oakgit.transfer.batch import ImportBatch
from oakgit.transfer.inputs import InputFile
from oakgit.transfer.markdown import documents

NAME = "claude-memory"

_TYPE = re.compile(rb"(?im)(?:^|[{,])[ \t]*+type *: *[\"']?(user|feedback|project|reference)\b")
_NAMED = re.compile(rb"(?im)^(?:name|description) *:")
_ENTRY = re.compile(r"(?m)^[ \t]*+[-*] \[(.{1,300}?)\]\(([^()\n]+\.md)\)")


def claims(folder: Sequence[InputFile]) -> list[InputFile]:
    pages = [file for file in folder if file.suffix == ".md"]
    typed = list(filter(_is_memory, pages))
    indexed = any(file.path.name == "MEMORY.md" for file in pages)
    return pages if indexed or 2 * len(typed) > len(pages) else typed


def _is_memory(file: InputFile) -> bool:
    kind = _TYPE.search(file.start[3:].partition(b"\n---")[0]) if file.start.startswith(b"---") else None
    return bool(kind and (kind[1].lower() == b"user" or _NAMED.search(file.start)))


def read(files: Iterable[InputFile], batch: ImportBatch) -> None:
    titles: dict[Path, dict[str, str]] = {}
    for document in documents.load_all(files, batch):
        file = document.file
        if file.path.parent not in titles:
            index = file.path.with_name("MEMORY.md")
            text = index.read_text("utf-8", "replace") if index.is_file() and not index.is_symlink() else ""
            titles[file.path.parent] = {name: title for title, name in _ENTRY.findall(text)}
        listed = titles[file.path.parent]
        if file.path.stem.lower() in ("memory", "readme") and not document.header and listed:
            batch.skip(file.shown, "an index page")
            continue
        nested = document.value("metadata")
        facts = {key.lower(): value for key, value in nested.items()} if isinstance(nested, dict) else {}
        facts |= {key.lower(): value for key, value in document.header.items()}
        kind = documents.as_text(facts.get("type") or re.split("[-_]", file.path.stem)[0]).lower()
        name, session = documents.as_text(facts.get("name")), documents.as_text(facts.get("originsessionid"))
        item = documents.as_item(
            document,
            batch,
            title=listed.get(file.path.name) or (name if " " in name else re.sub("[-_]", " ", name)),
            type="gotcha" if kind == "feedback" else None,
            context=documents.as_text(facts.get("description")) or None,
            session=session if session not in ("", "unknown") else None,
            agent="claude-code",
        )
        item.record.extra.pop("description", None)
        # Before memories had types, MEMORY.md held them all, those about the user among them.
        private = kind in ("user", "memory")
        (batch.inbox if private else batch.shared).append(item)
