"""The files that an importer is given: listing them, naming them as every clone would, and reading them."""

import json
import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from oakgit import plainyaml
from oakgit.errors import FileError, OakError
from oakgit.git import config, history
from oakgit.git.repo import Repo
from oakgit.records.read import MAX_BYTES, is_binary
from oakgit.transfer.batch import ImportBatch

_NOT_UTF8 = "not UTF-8; save it as UTF-8"
_LONGEST_LINE = 16 * MAX_BYTES  # JSON can spell one byte of a record with six, and may hold its text twice
# Other hidden folders hold a tool's own state, such as Obsidian's settings and its trash.
_HIDDEN_SOURCES = (".mulch", ".serena", ".claude", ".cursor", ".windsurf")
_NUMBERED_FOLDER = re.compile(r"(?i)(?:adr\W?)?\d{3,}[-_].*[a-z]")


@dataclass(frozen=True)
class InputFile:
    path: Path
    shown: str = ""
    """Its name in messages."""
    name: str = ""
    """Its name in records, which is the same on every machine."""
    created: str | None = None
    """When it was first committed."""
    author: str | None = None
    folders: tuple[str, ...] = ()
    """The folders from the one that the user named down to its own, in lower case."""
    in_repo: bool = False

    @cached_property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @cached_property
    def stem(self) -> str:
        return stem_of(self.path.as_posix())

    @cached_property
    def start(self) -> bytes:
        """Its first 4 KiB, which tell its format."""
        with self.path.open("rb") as file:
            return file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip().replace(b"\r", b"\n")

    def text(self, limit: int = MAX_BYTES) -> str:
        if self.path.stat().st_size > limit:
            raise FileError(self.shown, 1, f"over the limit of {limit >> 20} MiB; split it")
        text = plainyaml.decode(self.shown, self.path.read_bytes()).removeprefix("\ufeff")
        if is_binary(text):
            raise FileError(self.shown, 1, _NOT_UTF8)
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def json_lines(
        self, batch: ImportBatch, longest: int = _LONGEST_LINE
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        """The place and the object of each line. A bad line is reported and passed over."""
        with self.path.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
            for number, line in enumerate(iter(lambda: lines.readline(longest), ""), 1):
                place = f"{self.shown}:{number}"
                if "\0" in line[:4]:
                    return batch.fail(place, _NOT_UTF8)
                if len(line) == longest:
                    return batch.fail(place, f"over the limit of {longest >> 20} MiB")
                if line.strip() and not line.startswith("#"):
                    with batch.reading(place):
                        yield place, _json_object(line)


def _json_object(line: str) -> dict[str, Any]:
    try:
        value = json.loads(line.lstrip("\ufeff").encode())
        if not isinstance(value, dict):
            raise ValueError
        _check_encodable(value, plainyaml.MAX_DEPTH)
    except UnicodeError:
        raise ValueError(_NOT_UTF8) from None
    except RecursionError:
        raise ValueError(plainyaml.TOO_DEEP) from None
    except ValueError:
        raise ValueError("not JSON; each line should be one whole {...} object") from None
    return value


def _check_encodable(value: object, depth: int) -> None:
    if isinstance(value, str):
        value.encode()  # JSON can carry half a surrogate pair, which no file can
    elif isinstance(value, dict | list):
        if not depth:
            raise RecursionError
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_encodable(inner, depth - 1)


def stem_of(path: str) -> str:
    """A file's name without its suffix. For `0007-use-queues/README.md` it is the folder's name."""
    *_, folder, name = f"/{path}".split("/")
    stem = posixpath.splitext(name)[0]
    return folder if stem.lower() in ("readme", "index") and _NUMBERED_FOLDER.match(folder) else stem


def list_files(repo: Repo, given: Path, batch: ImportBatch) -> list[InputFile]:
    """The files at or under a path, in order."""
    top, root = given.resolve(), Path(repo.root)
    if leaves_by_symlink(repo, given):
        raise OakError(
            f"{given} is a symbolic link that leaves the repository. If you mean {top}, name that."
        )
    if not top.exists():
        raise OakError(f"There is no {given}. Name a file or a folder to import.")
    folder = top if top.is_dir() else top.parent
    committed = _first_commits(folder, top)
    found = []
    for path in [top] if top.is_file() else _walk(top, given, batch):
        name, created, author = committed.get(_clean(path)) or (f"{path.parent.name}/{path.name}", None, None)
        shown = given / path.relative_to(top)
        if in_repo := path.is_relative_to(root):
            shown = path.relative_to(root)
            name = shown.as_posix()
        folders = tuple(part.lower() for part in (folder.name, *path.relative_to(folder).parts[:-1]))
        found.append(InputFile(path, _clean(shown), _clean(name), created, author, folders, in_repo))
    # Files that would share a name get their longer paths as names.
    counts = Counter(file.name for file in found)
    return [
        replace(file, name=_clean(file.path.relative_to(folder.parent))) if counts[file.name] > 1 else file
        for file in found
    ]


def leaves_by_symlink(repo: Repo, path: Path) -> bool:
    """Whether a path seems to be in the repository and is not. A clone can bring such a link."""
    seems_inside = Path(os.path.abspath(path)).is_relative_to(repo.root)
    return seems_inside and not path.resolve().is_relative_to(repo.root)


def _clean(name: str | Path) -> str:
    """A name as valid Unicode, composed the same way on every system."""
    text = name.as_posix() if isinstance(name, Path) else name
    return unicodedata.normalize("NFC", os.fsencode(text).decode(errors="replace"))


def _walk(folder: Path, shown: Path, batch: ImportBatch) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: _clean(entry.name))
    except OSError as error:
        return batch.fail(_clean(shown), str(error.strerror))
    for entry in entries:
        name = entry.name
        if entry.is_symlink():
            batch.skip(_clean(shown / name), "a symbolic link")
        elif entry.is_file() and not name.startswith("._"):  # macOS leaves these on other systems' disks
            yield folder / name
        elif entry.is_dir() and name != "node_modules" and (name[0] != "." or name in _HIDDEN_SOURCES):
            yield from _walk(folder / name, shown / name, batch)


def _first_commits(folder: Path, top: Path) -> dict[str, tuple[str, str | None, str | None]]:
    """By full path, for the files that some repository holds: `project/path`, and when and who added it."""
    try:
        repo = Repo.find(folder)
        commits = history.log(repo, ["HEAD"], "--diff-filter=A", paths=[str(top)])
        url = repo.personal("remote.origin.url") or repo.root
    except OakError:
        return {}
    project = url.replace(":", "/").rstrip("/").rpartition("/")[2].removesuffix(".git")
    # Where a shallow clone's history ends, every file seems to have been added.
    boundary = config.shallow_ends(repo)
    found: dict[str, tuple[str, str | None, str | None]] = {}
    for commit in commits:
        at, author = (None, None) if commit.id in boundary else (commit.at, _clean(commit.author) or None)
        found |= {_clean(Path(repo.root, path)): (f"{project}/{path}", at, author) for path in commit.blobs}
    return found
