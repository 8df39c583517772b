"""A quick way for a hook to see that a file has no gotchas, without opening the catalog.

The map is a line of JSON (the globs, and the file stats that it is good for), then a line for each plain
anchor, which can be searched without being parsed. Hooks import this module, so it loads little.
"""

from __future__ import annotations

import json
import os

from oakgit import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from oakgit.git.repo import Repo
    from oakgit.records.anchors import Anchor

    Stamps = dict[str, str | None]

# Oak, git and most editors replace a file, which shows in its folder's stat. An edit in place doesn't, so
# files are watched too, as many as a hook has time for. Each prompt checks them all.
_WATCHED_FILES = 200
_MEMORIES = "oak/memories"


def rules_out(repo: Repo, paths: list[str], told: set[str]) -> bool:
    """Whether it is certain that these files have no gotcha that the agent hasn't been told."""
    head, lines = _read(repo)
    if not head or any(_stamp(repo, path) != stamp for path, stamp in head["stamps"].items()):
        return False
    ids = set()
    for path in paths:
        if head["globs"]:
            from oakgit.records.globs import covers

            ids |= {id for pattern, id in head["globs"] if covers(pattern, path)}
        while path:
            ids |= {line.partition("\n")[0] for line in lines.split(f"\n{path}\t")[1:]}
            path = path.rpartition("/")[0]
    return ids <= told


def stamps(repo: Repo) -> Stamps:
    """Take these before reading the catalog, so that a write in between leaves the map out of date."""
    folders, records = [_MEMORIES], []
    if not any(os.path.islink(os.path.join(repo.root, path)) for path in ("oak", _MEMORIES)):
        for folder, inner, names in os.walk(os.path.join(repo.root, _MEMORIES)):
            relative = os.path.relpath(folder, repo.root)
            folders += [os.path.join(relative, name) for name in inner]
            records += [os.path.join(relative, name) for name in names]
    head = os.path.join(repo.git_dir, "logs", "HEAD")  # a fix commit resolves a gotcha without touching it
    return {path: _stamp(repo, path) for path in (head, *folders, *sorted(records)[-_WATCHED_FILES:])}


def is_current(repo: Repo, version: str, taken: Stamps) -> bool:
    head, _ = _read(repo)
    return bool(head) and head["version"] == version and head["stamps"] == taken


def write(repo: Repo, version: str, taken: Stamps, anchors: Iterable[tuple[Anchor, str]]) -> None:
    """`anchors` pairs each anchor with its gotcha's id."""
    globs, lines = [], []
    for anchor, id in anchors:
        if anchor.is_glob:
            globs.append([anchor.path, id])
        else:
            lines.append(f"{anchor.path}\t{id}\n")
    head = json.dumps({"version": version, "stamps": taken, "globs": globs})
    files.write_atomic(_path(repo), f"{head}\n{''.join(lines)}".encode("utf-8", "replace"))


def _path(repo: Repo) -> str:
    return os.path.join(repo.git_dir, "oak", "gotcha-map")


def _read(repo: Repo) -> tuple[dict[str, Any], str]:
    try:
        with open(_path(repo), encoding="utf-8", newline="\n") as file:
            return json.loads(file.readline()), "\n" + file.read()
    except (OSError, ValueError):
        return {}, ""


def _stamp(repo: Repo, path: str) -> str | None:
    return files.stamp(os.path.join(repo.root, path))
