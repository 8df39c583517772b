"""Choosing records by what their headers say."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from oakgit import parsing
from oakgit.errors import UsageError
from oakgit.records.anchors import Anchor
from oakgit.records.model import STATUSES, TYPES

Value = TypeVar("Value")
Words = str | Iterable[str] | None

_ANY_STATUS = (*dict.fromkeys(status for statuses in STATUSES.values() for status in statuses), "all")
_UUID_START = re.compile(r"[\da-f]{8}[\da-f-]*")
_ONE_OF = "IN (SELECT value FROM json_each(?))"
# `overlap` is Python, so SQL first rules out the plain paths that have nothing in common.
_ANCHORED = """number IN (SELECT number FROM anchors WHERE path IN (
    SELECT a.path FROM json_each(?) f, (SELECT DISTINCT path FROM anchors) a
    WHERE (instr(a.path, f.value) OR instr(f.value, a.path) OR a.path || f.value GLOB '*[*?{]*')
    AND overlap(a.path, f.value)))"""


@dataclass(frozen=True)
class Filter:
    """A record must pass every field. Empty means any; the default is what is active and not archived."""

    kinds: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ("active",)
    archived: bool | None = False
    """None takes both."""
    tags: tuple[str, ...] = ()
    """It has all of these, in any letter case."""
    files: tuple[str, ...] = ()
    """It is anchored to one of these files, or inside one of these folders or globs."""
    author: str | None = None
    """Part of the name, in any letter case."""
    session: str | None = None
    """The whole id, or eight or more characters of a UUID."""
    since: str | None = None
    """A stamp: created then or later."""
    before: str | None = None
    without_types: tuple[str, ...] = ()
    moved_there: tuple[str, ...] = ()
    """The ids of records that pass `files` because their code has moved: see `evidence.moves.following`."""

    @classmethod
    def of(
        cls,
        *,
        kinds: Words = None,
        types: Words = None,
        status: Words = None,
        include_resolved: bool = False,
        archived: bool | None = False,
        tags: Words = None,
        files: Words = None,
        author: str | None = None,
        session: str | None = None,
        since: str | None = None,
        before: str | None = None,
    ) -> "Filter":
        """A filter from values as users give them: `Bug Fix`, `a,b`, status `all`, an age such as `7d`."""
        statuses = tuple(given("status", parsing.choice, word, _ANY_STATUS) for word in words(status))
        if not statuses and not archived:  # what is archived is mostly closed, and still meant
            statuses = ("active",)
        return cls(
            kinds=words(kinds),
            types=tuple(given("type", parsing.choice, word, TYPES) for word in words(types)),
            statuses=() if include_resolved or "all" in statuses else statuses,
            archived=archived,
            tags=tuple(tag.removeprefix("#") for tag in words(tags)),
            files=tuple(Anchor.parse(file).path for file in words(files)),
            author=author,
            session=session,
            since=since and given("since", parsing.ago, since),
            before=before and given("before", parsing.ago, before),
        )

    def sql(self) -> tuple[str, list[object]]:
        """A condition on the catalog's `records` table, and its parameters."""
        tests: list[tuple[str, object]] = [
            (f"kind {_ONE_OF}", self.kinds and json.dumps(self.kinds)),
            (f"type {_ONE_OF}", self.types and json.dumps(self.types)),
            (f"type NOT {_ONE_OF}", self.without_types and json.dumps(self.without_types)),
            (f"status {_ONE_OF}", self.statuses and json.dumps(self.statuses)),
            ("archived = ?", self.archived),
            ("instr(author, ?)", self.author and self.author.casefold()),
            (
                "instr(session, ?) = 1" if _UUID_START.fullmatch(self.session or "") else "session = ?",
                self.session,
            ),
            # A date with no time is stored as midnight UTC, and counts as that day in every time zone.
            ("created >= ?", self.since and min(self.since, _as_date(self.since))),
            (f"(created >= ? OR created LIKE '%{parsing.MIDNIGHT}')", self.since),
            ("created < ?", self.before),
            ("created != ?", self.before and _as_date(self.before)),
            *(("number IN (SELECT number FROM tags WHERE tag = ?)", tag.casefold()) for tag in self.tags),
        ]
        tests = [(test, value) for test, value in tests if value not in (None, (), "")]
        condition, values = (
            " AND ".join(["served", *(test for test, _ in tests)]),
            [value for _, value in tests],
        )
        if self.files:
            condition += f" AND ({_ANCHORED} OR records.id {_ONE_OF})"
            values += [json.dumps(self.files), json.dumps(self.moved_there)]
        return condition, values


EVERYTHING = Filter(statuses=(), archived=None)


def _as_date(stamp: str) -> str:
    """The start of a local day as a date with no time is stored. Any other stamp stays as it is."""
    day = parsing.local_day(stamp)
    return day + parsing.MIDNIGHT if parsing.instant(day, local=True) == stamp else stamp


def words(value: Words) -> tuple[str, ...]:
    """The words in one comma-separated string, or in several."""
    return tuple(dict.fromkeys(word for text in parsing.listed(value) for word in parsing.several(text)))


def given(name: str, read: Callable[..., Value], *arguments: object) -> Value:
    """A caller's value through one of the readers in `parsing`, with its refusal as a usage error."""
    try:
        return read(*arguments)
    except ValueError as error:
        raise UsageError(f"{name}: {error}") from None
