"""Finding the files to import, and naming them as every clone would."""

import os
import posixpath
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from oakgit import files
from oakgit.database import database
from oakgit.errors import OakError
from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.transfer.source import File, Haul, Remark

HISTORIES = ("oak/history", "oak/ci/history", "oak/data")

_USUAL = {
    "decision records": [
        folder + name
        for folder in ("", "doc/", "docs/", "architecture/", "docs/architecture/")
        for name in ("adr", "ADR", "adrs", "decisions", "decision-records", "architecture-decisions")
    ],
    "OAK's history": HISTORIES,
    "Mulch expertise": [".mulch"],
    "Serena's memories": [".serena/memories"],
    "Claude Code's memories": [".claude/memory"],
    "an agent's plans": [".claude/plans", ".cursor/plans", ".windsurf/plans"],
    "an agent's rules": ["CLAUDE.md", "AGENTS.md", ".cursorrules", ".cursor/rules", ".claude/rules"],
}
# Other hidden folders hold a tool's own state, such as Obsidian's settings and its trash.
_HIDDEN_SOURCES = (".mulch", ".serena", ".claude", ".cursor", ".windsurf")


@dataclass(frozen=True)
class Found:
    path: str
    """What to give `oak import`, from the top of the repository."""
    kind: str


@dataclass(frozen=True)
class _Birth:
    name: str
    """The file's name outside its own repository."""
    at: str | None = None
    author: str | None = None


def sources(root: str) -> list[Found]:
    """What a checkout has, in the usual places, that could be imported. This opens almost nothing."""
    places = [(path, kind) for kind, paths in _USUAL.items() for path in paths]
    with suppress(OakError):
        if pointer := files.read_inside(root, ".adr-dir", 200):  # where adr-tools was told to keep them
            places.insert(0, (posixpath.normpath(os.fsdecode(pointer).strip()), "decision records"))
    found: dict[tuple[int, int], Found] = {}  # by inode, since a disk may ignore letter case
    for path, kind in [*places, (database.PATH, "OAK's database")]:
        try:
            stat = os.stat(files.inside(root, path))
        except (OakError, OSError, ValueError):
            continue
        if path != database.PATH or database.is_foreign(os.path.join(root, path)):
            found.setdefault((stat.st_dev, stat.st_ino), Found(path, kind))
    return list(found.values())


def offer(repo: Repo, given: Path, haul: Haul) -> list[File]:
    """The files at or under a path, in order."""
    top, root = given.resolve(), Path(repo.root)
    spelt = Path(os.path.abspath(given))
    if spelt.is_relative_to(root) and not top.is_relative_to(root):
        raise OakError(
            f"{given} is a symbolic link that leaves the repository. If you mean {top}, name that."
        )
    if not top.exists():
        raise OakError(f"There is no {given}. Name a file or a folder to import.")
    folder = top if top.is_dir() else top.parent
    paths = [top] if top.is_file() else list(_walk(top, given, haul))
    births = _births(folder, top)
    offered = []
    for path in paths:
        inner = path.relative_to(folder)
        birth = births.get(_clean(str(path))) or _Birth(f"{path.parent.name}/{path.name}")
        in_repo = path.is_relative_to(root)
        name = path.relative_to(root).as_posix() if in_repo else birth.name
        offered.append(
            File(
                path,
                shown=_clean(name if in_repo else (given / inner if path != top else given).as_posix()),
                name=_clean(name),
                folders=tuple(part.lower() for part in (folder.name, *inner.parts[:-1])),
                in_repo=in_repo,
                created=birth.at,
                author=birth.author and _clean(birth.author),
            )
        )
    counts = Counter(file.name for file in offered)
    return [
        replace(file, name=_clean(file.path.relative_to(folder.parent).as_posix()))
        if counts[file.name] > 1
        else file
        for file in offered
    ]


def _clean(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def _walk(folder: Path, shown: Path, haul: Haul) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: _clean(entry.name))
    except OSError as error:
        haul.failed.append(Remark(_clean(str(shown)), str(error.strerror)))
        return
    for entry in entries:
        if entry.is_symlink():
            haul.skipped.append(Remark(_clean(str(shown / entry.name)), "a symbolic link"))
        elif entry.is_file() and not entry.name.startswith("._"):  # macOS leaves these on foreign disks
            yield folder / entry.name
        elif (
            entry.is_dir()
            and entry.name != "node_modules"
            and (entry.name[0] != "." or entry.name in _HIDDEN_SOURCES)
        ):
            yield from _walk(folder / entry.name, shown / entry.name, haul)


def _births(folder: Path, top: Path) -> dict[str, _Birth]:
    """By full path, when and by whom each file was added to the repository that holds it, if any does."""
    try:
        home = Repo.find(folder)
        commits = history.log(home, ["HEAD"], "--diff-filter=A", paths=[str(top)])
        url = home.personal("remote.origin.url") or home.root
    except OakError:
        return {}
    project = url.replace(":", "/").rstrip("/").rpartition("/")[2].removesuffix(".git")
    # Where a shallow clone's history ends, every file seems to have been added.
    shallow = Path(home.common_dir, "shallow")
    cut = shallow.read_text().split() if shallow.is_file() else []
    births = {}
    for commit in commits:
        at, author = (None, None) if commit.id in cut else (commit.at, commit.author or None)
        for path in commit.blobs:
            births[_clean(str(Path(home.root, path)))] = _Birth(f"{project}/{path}", at, author)
    return births
