"""The result of an operation that only lists things."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from oakgit.store.bounds import check_page

Item = TypeVar("Item")


@dataclass(frozen=True)
class Listing(Generic[Item]):
    results: tuple[Item, ...]


@dataclass(frozen=True)
class Paged(Listing[Item]):
    total: int
    """How many there are on all the pages."""


def paged(items: Sequence[Item], limit: int, offset: int = 0) -> Paged[Item]:
    check_page(limit, offset)
    return Paged(tuple(items[offset : offset + limit]), len(items))
