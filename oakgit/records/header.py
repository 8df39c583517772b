"""Finding the YAML header of a markdown file."""

import re
from dataclasses import dataclass
from typing import Any

from oakgit import plainyaml
from oakgit.errors import FileError, Flaw
from oakgit.plainyaml import Node
from oakgit.records.markdown import line_end

MAX_BYTES = 64 * 1024

_KEY_LINE = re.compile(
    r"^[ \t]*[\"']?[A-Za-z_][\w -]{0,40}[\"']?:(?:\s|$)|^(?:id|status|type|title|tags|files):", re.M
)
# Lines of keys, items and indented values, with no blank one, up to a closing fence.
_FIELDS = r"[A-Za-z_][\w -]{0,40}:.*\n(?:(?:[\w -]{1,40}:|[ \t#]|- ).*\n)*+---"


@dataclass(frozen=True)
class Header:
    """Where a file's header is, and what it holds. Without one, the offsets are all the same."""

    start: int
    """The offset of the first line of YAML, which the offsets of nodes count from."""
    end: int
    """The offset of the closing `---`."""
    body: int
    """The offset of the line after that."""
    entries: dict[str, tuple[Node, Node]]
    """Each key and value, by the key's normal spelling."""

    @property
    def values(self) -> dict[str, Any]:
        return {name: node.value for name, (_, node) in self.entries.items()}


def starts_with_one(text: str) -> bool:
    """Whether the text below a header starts with a second one."""
    return bool(re.match(rf"\s*(?:---+[ \t]*\r?\n\s*)+{_FIELDS}", text[:MAX_BYTES]))


def split(path: str, text: str) -> Header:
    """The header of `text`. A BOM or blank lines may precede it. A broken one raises FileError."""
    first = int(text.startswith("\ufeff"))
    none = Header(first, first, first, {})
    opening = len(text) - len(text[first:].lstrip())
    if not text.startswith("---", opening):
        return none
    from frontmatter.default_handlers import YAMLHandler

    # python-frontmatter's own split loses the offsets that minimal edits need, so only its fence is used.
    flat = re.sub(r"\r(?!\n)", "\n", text[opening:]) if "\r" in text else text[opening:]
    if not YAMLHandler.FM_BOUNDARY.match(flat):
        return none
    start = line_end(text, opening)
    if doubled := re.match(rf"(?:---+[ \t]*\r?\n)+(?={_FIELDS})", flat[start - opening :][:MAX_BYTES]):
        start += doubled.end()
    line = len(text[:start].splitlines()) + 1
    closing = YAMLHandler.FM_BOUNDARY.search(flat, start - opening)
    if closing is None:
        if _KEY_LINE.match(flat[start - opening :].lstrip()):
            raise FileError(path, line - 1, "the header is never closed; end it with a line of ---")
        return none
    end = opening + closing.start()
    source = flat[start - opening : closing.start()]
    if source.strip() and not _KEY_LINE.search(source) and not source.lstrip().startswith("{"):
        return none  # prose between two horizontal rules
    if len(source.encode()) > MAX_BYTES:
        raise FileError(path, line, "the header is over the limit of 64 KiB", Flaw.TOO_LARGE)
    root = plainyaml.load(source, path, line)
    if root and root.entries is None:
        raise FileError(path, line, "the header should be `key: value` lines, with the space")
    entries: dict[str, tuple[Node, Node]] = {}
    for key, node in (root and root.entries) or ():
        if entries.setdefault(plainyaml.normal(key.value), (key, node))[0] is not key:
            raise FileError(path, key.line, f"duplicate key {key.value!r}; keep one", Flaw.DUPLICATE_KEY)
    return Header(start, end, line_end(text, end), entries)
