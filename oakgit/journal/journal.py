"""Append-only files of JSON lines, the format of every private log."""

import json
import os
import sys
import zlib
from collections.abc import Mapping

from oakgit.journal import Json

_LINE_START = b'{"v":1,'
"""The start of each line. It gives the format's version, and distinguishes oak's entries from other JSON."""
LOCKED_BYTE = 1 << 30
"""The byte to lock on Windows. It is past any file's end, since a locked byte can't be read."""


def lines(*entries: Mapping[str, Json]) -> bytes:
    # The leading newline ends any line that a crash left half-written, which would otherwise corrupt ours.
    texts = (json.dumps({"v": 1, **entry}, separators=(",", ":")) for entry in entries)
    return "\n".join(("", *texts, "")).encode()


def append(path: str, *entries: Mapping[str, Json], durable: bool = False) -> None:
    """Add entries in a single write, which the system doesn't interleave with other appenders'."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if sys.platform == "win32":  # there, appending is a seek and then a write
            import msvcrt

            file.seek(LOCKED_BYTE)
            msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
        file.write(lines(*entries))
        if durable:
            file.flush()
            os.fsync(file.fileno())


def read(path: str, offset: int = 0) -> tuple[list[Json], int]:
    """The entries from byte `offset` on, and the offset for the next read. Damaged lines are skipped."""
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            data = file.read()
    except FileNotFoundError:
        return [], offset
    end = data.rfind(b"\n") + 1  # what follows may still be being written
    entries = []
    for line in data[:end].split(b"\n"):
        if line.startswith(_LINE_START):
            try:
                entries.append(json.loads(b"{" + line[len(_LINE_START) :]))
            except ValueError:
                continue
    return entries, offset + end


def listing(folder: str) -> list[os.DirEntry[str]]:
    """The files in a folder that may not exist yet."""
    return list(os.scandir(folder)) if os.path.isdir(folder) else []


def tail_offset(path: str, size: int) -> int:
    """The offset of a file's last `size` bytes."""
    return max(0, os.path.getsize(path) - size) if os.path.exists(path) else 0


def last_line_with(path: str, text: str, size: int) -> str | None:
    """The last line that holds `text` in a file's last `size` bytes."""
    try:
        with open(path, "rb") as file:
            file.seek(tail_offset(path, size))
            data = file.read()
    except (OSError, ValueError):
        return None
    if (at := data.rfind(text.encode("utf-8", "replace"))) < 0:
        return None
    return data[data.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0].decode("utf-8", "replace")


def checksum(*values: object) -> int:
    """A 63-bit checksum of the values. hashlib would take a hook too long to import."""
    data = ascii(values).encode()
    return zlib.crc32(data) << 31 ^ zlib.adler32(data)
