"""A record from outside this checkout. Defining it takes a millisecond, which most searches are spared."""

from dataclasses import dataclass

from oakgit.records.model import Record


@dataclass(frozen=True, kw_only=True)
class OutsideRecord(Record):
    origin: str
    """`branch NAME`, `worktree FOLDER`, `repository NAME` or `personal memory`."""
    branch: str | None = None
    repo: str | None = None
