"""Append-only files of JSON lines: the form of everything private.

Hooks import this module, so it loads little.
"""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MARK = b'{"v":1,'
"""How each line begins. It gives the format, and tells oak's entries from any other JSON."""


def lines(*entries: dict[str, Any]) -> bytes:
    # The leading newline ends whatever a crash left half-written, so that it costs no later entry.
    texts = (json.dumps({"v": 1} | entry, separators=(",", ":")) for entry in entries)
    return "\n".join(("", *texts, "")).encode()


def append(path: str, *entries: dict[str, Any], durable: bool = False) -> None:
    """Add entries in a single write, which the system doesn't interleave with other appenders'."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(lines(*entries))
        if durable:
            file.flush()
            os.fsync(file.fileno())


def read(path: str, offset: int = 0, *, foreign: bool = False) -> tuple[list[dict[str, Any]], int]:
    """The entries from byte `offset` on, and the offset to go on from. Damaged lines are passed over.

    A `foreign` file is another program's JSON lines.
    """
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            data = file.read()
    except FileNotFoundError:
        return [], offset
    end = data.rfind(b"\n") + 1  # what follows may still be being written
    entries, start = [], b"{" if foreign else _MARK
    for line in data[:end].split(b"\n"):
        if line.startswith(start):
            try:
                entries.append(json.loads(b"{" + line[len(start) :]))
            except ValueError:
                continue
    return entries, offset + end
