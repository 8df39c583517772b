"""Finding what a checkout has that could be imported, for `oak init` and `oak import .`."""

import os
import posixpath
import re
from stat import S_ISREG

from oakgit import files
from oakgit.code.checkout import Checkout
from oakgit.code.selection import skipped_by_name
from oakgit.errors import OakError
from oakgit.git.repo import Repo
from oakgit.sessions import database

OAK_HISTORIES = ("oak/history", "oak/ci/history", "oak/data")

_DECISIONS = "decision records"
# Where each kind of source is, at the top of the repository or in any package.
_USUAL_PLACES = {
    _DECISIONS: ("adr", "ADR", "adrs", "decisions", "decision-records", "architecture-decisions"),
    "Mulch expertise": (".mulch",),
    "Serena's memories": (".serena/memories",),
    "Claude Code's memories": (".claude/memory",),
    "an agent's plans": (".claude/plans", ".cursor/plans", ".windsurf/plans"),
    "an agent's rules": ("CLAUDE.md", "AGENTS.md", ".cursorrules", ".cursor/rules", ".claude/rules"),
}
_DOCUMENTS = (".md", ".markdown", ".mdx", ".mdc", ".rst", ".adoc", ".jsonl", ".cursorrules")
_SAMPLES = re.compile(r"(?i)(?:^oak|(?:^|/)[\w-]*(?:tests?|fixtures?|examples?|templates?)_*)/")


def sources(repo: Repo) -> dict[str, str]:
    """What each source is, by its path from the top of the repository."""
    found: dict[tuple[int, int], tuple[str, str]] = {}  # by inode, since a disk may ignore letter case
    for path, kind in _possible_places(repo):
        try:
            target = files.link_target(repo.root, path)
            stat = os.stat(files.inside(repo.root, target))
        except (OakError, OSError, ValueError):
            continue
        # A symlink may lead only to a document, or to a folder below the top.
        if target == path or (target.endswith(_DOCUMENTS) if S_ISREG(stat.st_mode) else target != "."):
            found.setdefault((stat.st_dev, stat.st_ino), (target, kind))
    return dict(found.values())


def _possible_places(repo: Repo) -> list[tuple[str, str]]:
    paths = Checkout(repo).paths
    paths = [path for path in paths if not _SAMPLES.search(path) and skipped_by_name(path) != "vendored"]
    places = [(folder, _DECISIONS) for path in paths for folder in _configured_folders(repo.root, path)]
    documents = [f"/{path}/" for path in paths if path.endswith(_DOCUMENTS)]
    for kind, names in _USUAL_PLACES.items():
        for name in names:
            parents = {path.partition(f"/{name}/")[0] for path in documents if f"/{name}/" in path}
            # The top is always tried, because git often ignores an agent's folder.
            places += [(f"{parent}/{name}"[1:], kind) for parent in sorted({"", *parents})]
    places += [(path, "OAK's history") for path in OAK_HISTORIES]
    if database.is_foreign(os.path.join(repo.root, database.PATH)):
        places.append((database.PATH, "OAK's database"))
    return places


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
