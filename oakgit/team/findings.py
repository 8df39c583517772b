"""Problems that a file shows by itself: secrets, invisible characters, a broken header or a symlink."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from oakgit import files, redaction
from oakgit.errors import FileError
from oakgit.records import read
from oakgit.records.secret_names import has_secret_name
from oakgit.store.derived import Derived
from oakgit.store.sources import is_record_path
from oakgit.store.store import Store
from oakgit.writes.messages import masked_line

# Joiners, direction marks and variation selectors belong to emoji and to many scripts, so those are reported
# only in a run or next to ASCII. A tag sequence is allowed only as a region's flag, such as Scotland's.
_FLAG = "\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f"
_ALWAYS = (
    "[\x01-\x08\x0b\x0e-\x1f\x7f-\x9f\u115f\u1160\u200b\u202a-\u202e\u2060-\u2064\u2066-\u206f\u3164\uffa0"
    "\U000e0000-\U000e007f]"
)
_SOMETIMES = "[\u200c-\u200f\u034f\u061c\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]"
_INVISIBLE = re.compile(
    f"(?P<flag>{_FLAG})|{_ALWAYS}+|{_SOMETIMES}{{3,}}|(?<=[ -~\n]){_SOMETIMES}+(?![^\n\r -~])"
)


@dataclass(frozen=True)
class Finding:
    path: str
    line: int
    kind: str
    message: str
    severity: str = "error"
    """`error` or `warning`."""
    id: str | None = None
    other: str | None = None
    """The id of the second record, where two are concerned."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


def unsafe_text(path: str, text: str) -> list[Finding]:
    """The secrets in a file, and the characters that an agent reads but a reviewer can't see."""
    secrets = dict.fromkeys((line_at(text, start), kind) for start, _, kind in redaction.find(text))
    found = [
        Finding(path, line, "secret", f"holds a secret ({kind}); mask it, and replace the secret")
        for line, kind in secrets
    ]
    hidden = {line_at(text, run.start()): run[0][0] for run in _INVISIBLE.finditer(text) if not run["flag"]}
    for line, character in hidden.items():
        name = f"U+{ord(character):04X} {unicodedata.name(character, '').lower()}".strip()
        found.append(Finding(path, line, "invisible", f"holds invisible characters ({name})", "warning"))
    return found


def _unsafe_name(path: str) -> list[Finding]:
    message = "its name holds a secret; rename the file, and replace the secret"
    return [Finding(path, 1, "secret", message)] if has_secret_name(path) else []


def check_file(path: str, data: bytes) -> list[Finding]:
    """The secrets, invisible characters and syntax errors in one version of a file."""
    try:
        errors = read.examine(path, data)[1] if is_record_path(path) else []
    except FileError as error:
        errors = [error]
    broken = [Finding(error.path, error.line, "broken", masked_line(error.cause)) for error in errors]
    return broken + _unsafe_name(path) + unsafe_text(path, data[: read.MAX_BYTES].decode(errors="replace"))


def without_invisible(text: str) -> str:
    return _INVISIBLE.sub(lambda run: run["flag"] or "", text)


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, max(offset, 0)) + 1


def scan_files(store: Store) -> list[Finding]:
    """The symlinks under oak/, and the unsafe text in any markdown there. Clean texts are cached by hash."""
    cache = Derived(store.catalog(), "clean texts")
    sources = [__file__, *sorted(Path(redaction.__file__).parent.glob("*.py"))]
    rules = str([files.stat_key(str(source)) for source in sources])
    known = set(cache.get({"": rules}).get("", ()))
    found, clean = [], set()
    for path, entry in _entries(files.inside(store.repo.root, "oak"), "oak"):
        found += _unsafe_name(path)
        if entry.is_symlink():
            found.append(Finding(path, 1, "symlink", "a symbolic link, which oak doesn't follow", "warning"))
        elif entry.is_file() and path.lower().endswith(".md"):
            with suppress(OSError), open(entry, "rb", buffering=0) as file:  # the catalog reports a failure
                text = file.read(min(entry.stat().st_size, read.MAX_BYTES))
                digest = blake2b(text, digest_size=12).hexdigest()
                if digest not in known and (unsafe := unsafe_text(path, text.decode(errors="replace"))):
                    found += unsafe
                else:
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
