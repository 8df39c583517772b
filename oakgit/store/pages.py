"""The result of an operation that lists things, and checks on the numbers that callers pass to one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from oakgit.errors import UsageError

Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    results: tuple[Item, ...]
    total: int
    """How many there are on all the pages."""
    offset: int = field(default=0, kw_only=True)


def paged(items: Sequence[Item], limit: int | None = None, offset: int = 0) -> Page[Item]:
    """A page of the items; without a limit, all of them."""
    limit = len(items) if limit is None else limit
    check_page(limit, offset)
    return Page(tuple(items[offset : offset + limit]), len(items), offset=offset)


def check_page(limit: int, offset: int = 0) -> None:
    if limit < 0 or offset < 0:
        raise UsageError("The limit and the offset can't be negative.")


def check_share(**values: float) -> None:
    for name, value in values.items():
        if not 0 <= value <= 1:
            raise UsageError(f"{name} must be from 0 to 1, not {value:g}.")
