"""Anchors: how a record points at code."""

import re
from dataclasses import dataclass
from functools import lru_cache

from oakgit.records.globs import covers, is_glob

_LINES = r"(.+?)(?::L?|#L)(\d{1,9})(?:-L?(\d{1,9}))?"


@dataclass(frozen=True)
class Anchor:
    """A path, a folder, a glob, `path#symbol` or `path:10-24`."""

    path: str
    symbol: str | None = None
    lines: tuple[int, int] | None = None

    @classmethod
    @lru_cache(maxsize=4096)
    def parse(cls, text: str) -> "Anchor":
        text = re.sub(r"^(?:\./+)+(?=.)", "", text.strip().replace("\\", "/"))
        if ranged := re.fullmatch(_LINES, text):
            first, last = sorted((int(ranged[2]), int(ranged[3] or ranged[2])))
            return cls(ranged[1], lines=(first, last))
        # The hash in a folder such as `C#/` starts no symbol.
        if (named := re.fullmatch(r"(.+?)#([^/]+)", text)) and not named[2].startswith("."):
            return cls(named[1], symbol=named[2])
        return cls(text.rstrip("/") or text)

    def __str__(self) -> str:
        if self.lines:
            first, last = self.lines
            return f"{self.path}:{first}" if first == last else f"{self.path}:{first}-{last}"
        return f"{self.path}#{self.symbol}" if self.symbol else self.path

    @property
    def is_glob(self) -> bool:
        return is_glob(self.path)

    def matches(self, path: str) -> bool:
        """Whether this points into the file at `path`."""
        return covers(self.path, path)
