"""Matching paths against folders and globs. Hooks import this module, so it loads little."""

import re
from functools import lru_cache

_GLOB_PART = r"(?s)(?:\*\*/)+|\*+|\?|\{[^{}]*\}|."


def is_glob(pattern: str) -> bool:
    """Square brackets don't make one: web frameworks put them in file names."""
    return any(mark in pattern for mark in "*?{")


def covers(pattern: str, path: str) -> bool:
    """Whether a path, folder or glob includes `path`. A glob with no slash applies in every folder."""
    if path == pattern or path.startswith(f"{pattern}/"):
        return True
    if not is_glob(pattern):
        return False
    # One pass over the pattern, keeping every offset that it can have reached. A regular expression
    # could backtrack for ever on a pattern from a cloned repository.
    reached = {0}
    for part in _parts(pattern):
        reached = {end for start in reached for end in _ends(part, path, start)}
        if not reached:
            return False
    return any(end == len(path) or path[end] == "/" for end in reached)


def overlap(one: str, other: str) -> bool:
    """Whether either of two paths, folders or globs covers the other."""
    return covers(one, other) or covers(other, one)


@lru_cache(maxsize=4096)
def _parts(pattern: str) -> list[str]:
    parts: list[str] = []
    for part in re.findall(_GLOB_PART, pattern.lstrip("/") if "/" in pattern else f"**/{pattern}"):
        if parts and not is_glob(parts[-1] + part):
            parts[-1] += part
        else:
            parts.append(part)
    return parts


def _ends(part: str, path: str, start: int) -> list[int] | range:
    """Where in `path` one part of a glob can end, if it starts at `start`."""
    if part.startswith("**/"):
        return [start, *(end + 1 for end in range(start, len(path)) if path[end] == "/")]
    if part.startswith("**"):
        return range(start, len(path) + 1)
    if part in ("*", "?"):
        stop = (path + "/").index("/", start)
        return range(start, stop + 1) if part == "*" else range(start + 1, min(start + 1, stop) + 1)
    options = part[1:-1].split(",") if part.startswith("{") and part.endswith("}") else [part]
    return [start + len(option) for option in options if path.startswith(option, start)]
