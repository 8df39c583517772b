"""Finding the files to import, and naming them as every clone would."""

import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from stat import S_ISREG

from oakgit import files
from oakgit.code.checkout import Checkout
from oakgit.code.selection import skipped_by_name
from oakgit.database import database
from oakgit.errors import OakError
from oakgit.git import history
from oakgit.git.repo import Repo
from oakgit.transfer.source import File, ImportBatch, Remark

HISTORIES = ("oak/history", "oak/ci/history", "oak/data")

_DECISIONS = "decision records"
# Where each kind of source lies, at the top of the repository or in any package.
_USUAL = {
    _DECISIONS: ("adr", "ADR", "adrs", "decisions", "decision-records", "architecture-decisions"),
    "Mulch expertise": (".mulch",),
    "Serena's memories": (".serena/memories",),
    "Claude Code's memories": (".claude/memory",),
    "an agent's plans": (".claude/plans", ".cursor/plans", ".windsurf/plans"),
    "an agent's rules": ("CLAUDE.md", "AGENTS.md", ".cursorrules", ".cursor/rules", ".claude/rules"),
}
_DOCUMENTS = (".md", ".markdown", ".mdx", ".mdc", ".rst", ".adoc", ".jsonl", ".cursorrules")
_NOT_THE_PROJECTS_OWN = re.compile(r"(?i)(?:^oak|(?:^|/)[\w-]*(?:tests?|fixtures?|examples?|templates?)_*)/")
# Other hidden folders hold a tool's own state, such as Obsidian's settings and its trash.
_HIDDEN_SOURCES = (".mulch", ".serena", ".claude", ".cursor", ".windsurf")


@dataclass(frozen=True)
class Found:
    path: str
    """What to give `oak import`, from the top of the repository."""
    kind: str


@dataclass(frozen=True)
class _FirstCommit:
    name: str
    """The file's path, after its repository's name."""
    at: str | None = None
    author: str | None = None


def sources(root: str) -> list[Found]:
    """What a checkout has that could be imported: in the usual places, or where a tool's settings say."""
    listed = Checkout(Repo.find(root)).paths
    own = [
        path
        for path in listed
        if not _NOT_THE_PROJECTS_OWN.search(path) and skipped_by_name(path) != "vendored"
    ]
    places = [(folder, _DECISIONS) for path in own for folder in _configured_folders(root, path)]
    documents = [f"/{path}/" for path in own if path.endswith(_DOCUMENTS)]
    for kind, names in _USUAL.items():
        for name in names:
            parents = {path.partition(f"/{name}/")[0] for path in documents if f"/{name}/" in path}
            # The top is looked at even if git ignores it, as it often does an agent's folder.
            places += [(f"{parent}/{name}"[1:], kind) for parent in sorted({"", *parents})]
    places += [(path, "OAK's history") for path in HISTORIES]
    found: dict[tuple[int, int], Found] = {}  # by inode, since a disk may ignore letter case
    for path, kind in [*places, (database.PATH, "OAK's database")]:
        try:
            target = files.link_target(root, path)
            stat = os.stat(files.inside(root, target))
        except (OakError, OSError, ValueError):
            continue
        is_safe = target == path or (target.endswith(_DOCUMENTS) if S_ISREG(stat.st_mode) else target != ".")
        if is_safe and (path != database.PATH or database.is_foreign(os.path.join(root, path))):
            found.setdefault((stat.st_dev, stat.st_ino), Found(target, kind))
    return list(found.values())


def _configured_folders(root: str, path: str) -> list[str]:
    """The folders of decision records that a file names, if it is the settings of adr-tools or log4brains."""
    folder, name = posixpath.split(path)
    if name not in (".adr-dir", ".log4brains.yml"):
        return []
    try:
        text = os.fsdecode(files.read_inside(root, path, 1 << 16) or b"")
    except OakError:
        return []
    named = [text] if name == ".adr-dir" else re.findall(r"(?m)^[ \t-]*adrFolder:([^#\n]+)", text)
    return [posixpath.normpath(posixpath.join(folder, each.strip(" \t\r\n'\""))) for each in named]


def list_files(repo: Repo, given: Path, batch: ImportBatch) -> list[File]:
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
    paths = [top] if top.is_file() else list(_walk(top, given, batch))
    first_commits = _first_commits(folder, top)
    offered = []
    for path in paths:
        inner = path.relative_to(folder)
        added = first_commits.get(_clean(str(path))) or _FirstCommit(f"{path.parent.name}/{path.name}")
        in_repo = path.is_relative_to(root)
        name = path.relative_to(root).as_posix() if in_repo else added.name
        offered.append(
            File(
                path,
                shown=_clean(name if in_repo else (given / inner if path != top else given).as_posix()),
                name=_clean(name),
                folders=tuple(part.lower() for part in (folder.name, *inner.parts[:-1])),
                in_repo=in_repo,
                created=added.at,
                author=added.author and _clean(added.author),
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


def _walk(folder: Path, shown: Path, batch: ImportBatch) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: _clean(entry.name))
    except OSError as error:
        batch.failed.append(Remark(_clean(str(shown)), str(error.strerror)))
        return
    for entry in entries:
        if entry.is_symlink():
            batch.skip(_clean(str(shown / entry.name)), "a symbolic link")
        elif entry.is_file() and not entry.name.startswith("._"):  # macOS leaves these on foreign disks
            yield folder / entry.name
        elif (
            entry.is_dir()
            and entry.name != "node_modules"
            and (entry.name[0] != "." or entry.name in _HIDDEN_SOURCES)
        ):
            yield from _walk(folder / entry.name, shown / entry.name, batch)


def _first_commits(folder: Path, top: Path) -> dict[str, _FirstCommit]:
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
    first_commits = {}
    for commit in commits:
        at, author = (None, None) if commit.id in cut else (commit.at, commit.author or None)
        for path in commit.blobs:
            first_commits[_clean(str(Path(home.root, path)))] = _FirstCommit(f"{project}/{path}", at, author)
    return first_commits
