"""Looking through every file under oak/, reports and the constitution too, for what it shouldn't hold."""

import inspect
import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from oakgit import files, redaction
from oakgit.records import read
from oakgit.store.store import Store
from oakgit.team.hazards import Finding, hazards

_DIGEST_BYTES = 12


def sweep(store: Store) -> list[Finding]:
    """The hazards and the symbolic links. A text that was clean at the last sweep isn't searched again."""
    memo = Path(store.cache, "clean")
    data = memo.read_bytes() if memo.is_file() else b""
    known = {data[start : start + _DIGEST_BYTES] for start in range(0, len(data), _DIGEST_BYTES)}
    # The catalog's build is random and never comes with a clone, so a planted memo vouches for nothing.
    # Nor does one that was made by other rules, as before an upgrade.
    rules = [files.stamp(inspect.getfile(source)) for source in (redaction, hazards)]
    key = blake2b(f"{store.catalog().build} {rules}".encode()).digest()
    found, clean = [], set()
    for path, entry in _entries(files.inside(store.repo.root, "oak"), "oak"):
        if entry.is_symlink():
            found.append(Finding(path, 1, "symlink", "a symbolic link, which oak doesn't follow", "warning"))
        elif entry.is_file() and path.lower().endswith(".md"):
            with suppress(OSError), open(entry, "rb", buffering=0) as file:  # the catalog reports a failure
                text = file.read(min(entry.stat().st_size, read.MAX_BYTES))
                digest = blake2b(text, digest_size=_DIGEST_BYTES, key=key).digest()
                held = [] if digest in known else hazards(path, text.decode(errors="replace"))
                found += held
                if not held:
                    clean.add(digest)
    if clean != known:
        files.write_atomic(str(memo), b"".join(clean))
    return found


def _entries(folder: str, path: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                yield from _entries(entry.path, f"{path}/{entry.name}")
            else:
                yield f"{path}/{entry.name}", entry
