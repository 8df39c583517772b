"""Append-only files of JSON lines: the form of everything private.

Hooks import this module, so it loads little.
"""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def append(path: str, *entries: dict[str, Any], durable: bool = False) -> None:
    """Add entries in a single write, which the system doesn't interleave with other appenders'."""
    # The leading newline ends whatever a crash left half-written, so that it costs no later entry.
    lines = "".join(f"\n{json.dumps(entry, separators=(',', ':'))}" for entry in entries) + "\n"
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(lines.encode())
        if durable:
            file.flush()
            os.fsync(file.fileno())


def read(path: str, offset: int = 0) -> tuple[list[dict[str, Any]], int]:
    """The entries from byte `offset` on, and the offset to go on from. Damaged lines are passed over."""
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            data = file.read()
    except FileNotFoundError:
        return [], offset
    end = data.rfind(b"\n") + 1  # what follows may still be being written
    entries = []
    for line in data[:end].split(b"\n"):
        if line.startswith(b"{"):
            try:
                entries.append(json.loads(line))
            except ValueError:
                continue
    return entries, offset + end
