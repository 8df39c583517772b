"""Finding an id from a prefix of it."""

from collections.abc import Collection

from oakgit.errors import OakError


def expand_id(name: str, ids: Collection[str], noun: str, command: str) -> str:
    """The one id that equals `name` or starts with it, with or without its letter. `command` lists ids."""
    if name in ids:
        return name
    found = [id for id in ids if name and (id.startswith(name) or id.startswith(f"-{name}", 1))]
    if not found:
        raise OakError(f"There is no {noun} {name[:80]!r}. `{command}` lists them.")
    if len(found) > 1:
        raise OakError(f"Several {noun}s begin with {name!r}: {', '.join(found[:5])}.")
    return found[0]
