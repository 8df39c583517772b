"""Which memories are anchored to a file, for a hook that has no time to open the catalog.

The map is a line of JSON (the globs, and the state of the store that it is good for), then a line for each
plain anchor and for each file in which a memory names something. The lines can be searched without being
parsed.
"""

from __future__ import annotations

import json
import os

from oakgit import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from oakgit.context.touches import Anchoring
    from oakgit.git.repo import Repo


def anchored(repo: Repo, token: str, paths: list[str]) -> dict[str, list[Anchoring]] | None:
    """By path, what is anchored to it or to a folder above it. None if the map is out of date."""
    head, lines = _read(repo)
    if head.get("token") != token:
        return None
    found: dict[str, list[Any]] = {}
    for path in paths:
        entries = found[path] = []
        if head["globs"]:
            from oakgit.records.globs import covers

            entries += [entry for pattern, entry in head["globs"] if covers(pattern, path)]
        while path:
            entries += [rest.partition("\n")[0].split("\t") for rest in lines.split(f"\n{path}\t")[1:]]
            path = path.rpartition("/")[0]
    return found


def known(repo: Repo, token: str, paths: list[str]) -> list[str]:
    """Those files that a memory is anchored to or names something in. All, if the map is out of date."""
    head, lines = _read(repo) if paths else ({}, "")
    is_current = head.get("token") == token
    return [path for path in paths if not is_current or f"\n{path}\t" in lines or f"\n{path}\n" in lines]


def is_current(repo: Repo, token: str, version: str) -> bool:
    head, _ = _read(repo)
    return head.get("token") == token and head["version"] == version


def write(
    repo: Repo, token: str, version: str, anchors: list[tuple[str, Anchoring]], named: set[str]
) -> None:
    """`version` is the catalog's, and `anchors` pairs each anchor's path with its memory."""
    from oakgit.records.globs import is_glob

    globs = [(path, entry) for path, entry in anchors if is_glob(path)]
    lines = "".join("\t".join((path, *entry)) + "\n" for path, entry in anchors if path.isprintable())
    lines += "".join(f"{path}\n" for path in named if path.isprintable())
    head = json.dumps({"token": token, "version": version, "globs": globs})
    files.write_atomic(_path(repo), f"{head}\n{lines}".encode("utf-8", "replace"))


def _path(repo: Repo) -> str:
    return os.path.join(repo.git_dir, "oak", "anchor-map")


def _read(repo: Repo) -> tuple[dict[str, Any], str]:
    try:
        with open(_path(repo), encoding="utf-8", newline="\n") as file:
            return json.loads(file.readline()), "\n" + file.read()
    except (OSError, ValueError):
        return {}, ""
