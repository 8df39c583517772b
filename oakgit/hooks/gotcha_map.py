"""A quick way for a hook to see that a file has no gotchas, without opening the catalog.

The map is a line of JSON (the globs, and the state of the store that it is good for), then a line for each
plain anchor, which can be searched without being parsed. Hooks import this module, so it loads little.
"""

from __future__ import annotations

import json
import os

from oakgit import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from oakgit.git.repo import Repo
    from oakgit.records.anchors import Anchor


def rules_out(repo: Repo, token: str, paths: list[str], told: set[str]) -> bool:
    """Whether it is certain that these files have no gotcha that the agent hasn't been told."""
    head, lines = _read(repo)
    if head.get("token") != token:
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


def is_current(repo: Repo, token: str, version: str) -> bool:
    head, _ = _read(repo)
    return head.get("token") == token and head["version"] == version


def write(repo: Repo, token: str, version: str, anchors: list[tuple[Anchor, str]]) -> None:
    """`version` is the catalog's, and `anchors` pairs each anchor with its gotcha's id."""
    globs = [(anchor.path, id) for anchor, id in anchors if anchor.is_glob]
    lines = "".join(f"{anchor.path}\t{id}\n" for anchor, id in anchors if not anchor.is_glob)
    head = json.dumps({"token": token, "version": version, "globs": globs})
    files.write_atomic(_path(repo), f"{head}\n{lines}".encode("utf-8", "replace"))


def _path(repo: Repo) -> str:
    return os.path.join(repo.git_dir, "oak", "gotcha-map")


def _read(repo: Repo) -> tuple[dict[str, Any], str]:
    try:
        with open(_path(repo), encoding="utf-8", newline="\n") as file:
            return json.loads(file.readline()), "\n" + file.read()
    except (OSError, ValueError):
        return {}, ""
