"""Scanning every markdown file under oak/, including those that aren't records, for secrets."""

import inspect
import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from oakgit import files, redaction
from oakgit.records import read
from oakgit.store.derived import Derived
from oakgit.store.store import Store
from oakgit.team.findings import Finding, unsafe_text

_DIGEST_BYTES = 12


def scan_files(store: Store) -> list[Finding]:
    """Find secrets, invisible characters and symlinks. Files that were clean last time are skipped."""
    cache = Derived(store.catalog(), "clean texts")
    sources = [inspect.getfile(unsafe_text), *sorted(Path(redaction.__file__).parent.glob("*.py"))]
    rules = str([files.stat_key(str(source)) for source in sources])
    known = set(cache.get({"": rules}).get("", ()))
    found, clean = [], set()
    for path, entry in _entries(files.inside(store.repo.root, "oak"), "oak"):
        if entry.is_symlink():
            found.append(Finding(path, 1, "symlink", "a symbolic link, which oak doesn't follow", "warning"))
        elif entry.is_file() and path.lower().endswith(".md"):
            with suppress(OSError), open(entry, "rb", buffering=0) as file:  # the catalog reports a failure
                text = file.read(min(entry.stat().st_size, read.MAX_BYTES))
                digest = blake2b(text, digest_size=_DIGEST_BYTES).hexdigest()
                unsafe = [] if digest in known else unsafe_text(path, text.decode(errors="replace"))
                found += unsafe
                if not unsafe:
                    clean.add(digest)
    if clean != known:
        cache.put({"": (rules, list(clean))})
    return found


def _entries(folder: str, path: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                yield from _entries(entry.path, f"{path}/{entry.name}")
            else:
                yield f"{path}/{entry.name}", entry
