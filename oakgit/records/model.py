"""What a record is: its kinds, types and statuses, its id and its path."""

import os
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from oakgit.errors import OakError
from oakgit.settings import SHARED

FOLDERS = {
    "memory": "oak/memories",
    "plan": "oak/plans",
    "backlog": "oak/backlog",
    "feedback": "oak/feedback",
}
"""Where each kind of record lives. A `source` is a document that stays wherever the team keeps it."""

TYPES = ("gotcha", "bug_fix", "decision", "discovery", "trade_off", "session_summary")

STATUSES = {
    "memory": ("active", "resolved", "superseded"),
    "source": ("active", "resolved", "superseded"),
    "plan": ("active", "done", "abandoned"),
    "backlog": ("draft", "approved", "assigned", "in_progress", "done", "rejected"),
    "feedback": ("active",),
}
"""By kind; a new record has the first."""

CLOSED = ("resolved", "superseded", "done", "abandoned", "rejected")
STATUS_FIELDS = ("status", "resolved", "reopened", "moved", "superseded_by")
"""The status and the fields that explain it, which change together."""
TRANSITIONS = ("resolved", "reopened", "moved", "confirmed")
LINKS = ("supersedes", "confirms", "contradicts", "resembles", "distinct")
DEFAULT_IMPORTANCE = 5
CONFLICTED = "conflict markers; run `oak merge`, or settle it by hand"

_ID_DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"  # Crockford's base 32: nothing to mistake for 0 or 1


@dataclass(frozen=True)
class Transition:
    """Who changed something, when and why."""

    at: str | None = None
    by: str | None = None
    session: str | None = None
    agent: str | None = None
    reason: str | None = None
    commit: str | None = None
    """The commit that made the fix, where one was named."""


@dataclass(frozen=True)
class Record:
    """One markdown file of knowledge."""

    id: str
    path: str
    """From the top of the repository, with forward slashes."""
    title: str
    body: str = ""
    """The text below the title. A record that is only a title has that as its body."""
    kind: str = "memory"
    type: str = "discovery"
    """One of TYPES for a memory, otherwise the kind."""
    status: str = "active"
    archived: bool = False
    tags: tuple[str, ...] = ()
    created: str | None = None
    """A UTC stamp such as 2027-01-04T09:12:30Z."""
    author: str | None = None
    importance: int = DEFAULT_IMPORTANCE
    context: str | None = None
    files: tuple[str, ...] = ()
    """Anchors: see `Anchor`."""
    fingerprints: dict[str, str] = field(default_factory=dict)
    """By anchor, what its code was when the record was written or last confirmed."""
    names: dict[str, list[str]] = field(default_factory=dict)
    """By file, what the text named there at that time: see `code.names`."""
    confirmed: Transition | None = None
    session: str | None = None
    agent: str | None = None
    resolved: Transition | None = None
    """The transition to a closed status."""
    reopened: Transition | None = None
    """The transition back to the first status."""
    moved: Transition | None = None
    """The transition to any other status, as when a backlog item is approved."""
    supersedes: tuple[str, ...] = ()
    confirms: tuple[str, ...] = ()
    contradicts: tuple[str, ...] = ()
    resembles: tuple[str, ...] = ()
    """Older records that this one probably replaces or repeats, until someone says which."""
    distinct: tuple[str, ...] = ()
    """Records that look like this one and were found not to be replaced by it."""
    superseded_by: str | None = None
    """The catalog derives this from the successor's `supersedes`."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Every other key of the header, with its values as text."""

    @property
    def is_live(self) -> bool:
        return self.status == "active" and not self.archived

    @property
    def last_transition(self) -> Transition | None:
        return self.resolved or self.reopened or self.moved

    @property
    def values(self) -> dict[str, Any]:
        """Every field and other key, by name."""
        own = {name: value for name, value in vars(self).items() if name != "extra"}
        return own | {key: value for key, value in self.extra.items() if key not in own}

    @property
    def text(self) -> str:
        """All that the record says, without saying the title twice."""
        return self.body if self.body.startswith(self.title.rstrip("…")) else f"{self.title}\n\n{self.body}"

    @property
    def quotation(self) -> str:
        """`text`, for showing on one line."""
        from oakgit.records.markdown import headings_as_labels

        body = headings_as_labels(self.body)
        return body if self.text == self.body else f"{self.title} — {body}"


def kind_of(path: str) -> str:
    return next((kind for kind, folder in FOLDERS.items() if path.startswith(f"{folder}/")), "source")


def new_id(kind: str = "memory", source: str | None = None) -> str:
    """A random id or, given a `source`, one derived from it that is the same in every clone."""
    import hashlib  # slow to import, and a search needs no new id

    data = os.urandom(10) if source is None else hashlib.sha256(os.fsencode(source)).digest()
    return f"{kind[0]}-" + "".join(_ID_DIGITS[byte % 32] for byte in data[:10])


def timed_id(kind: str, moment: float) -> str:
    """A random id that starts with a moment's fraction of a second, so one second's ids sort by time."""
    high, low = divmod(int(moment % 1 * 32 * 32), 32)
    return f"{kind[0]}-{_ID_DIGITS[high]}{_ID_DIGITS[low]}{new_id(kind)[4:]}"


def differing(old: Record, new: Record, ignored: Collection[str]) -> list[str]:
    """The fields and other keys that two versions of a record don't agree on."""
    before, after = old.values, new.values
    return [name for name in before | after if name not in ignored and before.get(name) != after.get(name)]


def is_shared(path: str) -> bool:
    return any(f"{path}/".startswith(f"{place}/") for place in SHARED)


def path_id(path: str) -> str:
    """The id of a file that states none."""
    return new_id(kind_of(path), unicodedata.normalize("NFC", path))


def new_path(kind: str, title: str, id: str, created: str | None) -> str:
    """Where a new record goes, under a name that is legal on Windows, macOS and Linux."""
    words = _slug(title)
    if len(words) > 60:
        words = words[:61].rpartition("-")[0] or words[:60]
    safe_id = id if _slug(id) == id and len(id) <= 40 else new_id(kind, id)
    return f"{FOLDERS[kind]}/{(created or 'undated')[:7]}/{words or kind}-{safe_id}.md"


def _slug(text: str) -> str:
    ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", ascii_text.lower().replace("'", "")))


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
