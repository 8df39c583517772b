"""A store's records together with those elsewhere, for the one search index and all that ranks with it.

Each place keeps a catalog of its own, so whatever reads `store.catalog()`, such as an export, a report or
a review, sees this checkout's records alone.
"""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial

from oakgit.elsewhere import personal
from oakgit.elsewhere.branches import Unmerged
from oakgit.errors import OakError
from oakgit.files import personal_folder
from oakgit.records.model import Record
from oakgit.store import scan
from oakgit.store.catalog import Behind, Catalog
from oakgit.store.filters import Filter
from oakgit.store.links import certain_repeats, join
from oakgit.store.store import Store

HERE, ALL = ".", "all"
"""As a value of `repo`: this checkout alone, and every place."""
OUTSIDE_WEIGHT = 0.9
"""Multiplies the score of a record from elsewhere, so that it ranks after an equal one from here."""
_PLACE_SHIFT = 32  # the bits above it in a record's number say which place it is from, and are 0 for here


@dataclass(frozen=True)
class Place:
    """Somewhere else that has records. Two are equal while nothing there has changed."""

    repo: str | None
    """The name that `--repo` takes; None for this repository's other branches and worktrees."""
    token: str
    open: Callable[[], Store] = field(compare=False)

    @property
    def first_number(self) -> int:
        return (zlib.crc32((self.repo or "").encode()) % 2**30 + 1) << _PLACE_SHIFT


class Combined:
    """Several catalogs read as one. For one id, this checkout's record wins, then the earliest place's."""

    def __init__(self, catalog: Catalog, others: dict[Place, tuple[Store, Catalog]]) -> None:
        self.local = catalog
        self.others = {place: store for place, (store, _) in others.items()}
        self._places = {place.first_number: place for place in others}
        self._catalogs = {0: catalog} | {place.first_number: each for place, (_, each) in others.items()}
        self.version = " ".join(f"{first}{each.version}" for first, each in self._catalogs.items())

    def text_keys(self) -> dict[int, int]:
        return {
            first + number: key
            for first, catalog in self._catalogs.items()
            for number, key in catalog.text_keys().items()
        }

    def numbers(self, where: Filter, repo: str | None = None) -> list[int]:
        """The records that pass: of every place, or of the one that `repo` names."""
        if repo == HERE or (not self.others and repo in (None, ALL)):
            return self.local.numbers(where)
        if repo in (None, ALL):
            found = (first + n for first, catalog in self._catalogs.items() for n in catalog.numbers(where))
            return [number for number in found if number not in self._duplicates]
        named = [first for first, place in self._places.items() if place.repo == repo]
        return [first + number for first in named for number in self._catalogs[first].numbers(where)]

    def by_number(self, numbers: Iterable[int]) -> dict[int, Record]:
        """Those of the records that still exist, in the order asked for."""
        wanted = [int(number) for number in numbers]
        found: dict[int, Record] = {}
        for first, catalog in self._catalogs.items():
            if own := [number - first for number in wanted if 0 <= number - first < 1 << _PLACE_SHIFT]:
                found |= {
                    first + n: self._with_origin(first, each) for n, each in catalog.by_number(own).items()
                }
        return {number: found[number] for number in wanted if number in found}

    def named(self, name: str) -> list[int]:
        """The records that an id, its start or a path names, in the first place that has any."""
        for first, catalog in self._catalogs.items():
            if found := catalog.named(name.strip()):
                return [first + number for number in found]
        return []

    def on_branches(self, where: Filter) -> list[Record]:
        """The records of other branches and worktrees. Only their anchors point at this project's code."""
        firsts = [first for first, place in self._places.items() if place.repo is None]
        numbers = {first + number for first in firsts for number in self._catalogs[first].numbers(where)}
        return list(self.by_number(sorted(numbers - self._duplicates)).values())

    def store_of(self, number: int) -> Store | None:
        """The store of a record from elsewhere. All but the personal one are read-only."""
        place = self._places.get(number >> _PLACE_SHIFT << _PLACE_SHIFT)
        return self.others[place] if place else None

    @cached_property
    def repeat_groups(self) -> dict[int, int]:
        """For each record that is linked to repeats of it, one number that they all share."""
        groups: dict[str, set[str]] = {}
        for catalog in self._catalogs.values():
            for new, old in certain_repeats(catalog):
                join(groups, new.lower(), old.lower())
        shared: dict[int, int] = {}
        return {
            first + number: shared.setdefault(id(groups[name]), first + number)
            for first, catalog in self._catalogs.items()
            for name, number in (catalog.ids(Filter(), groups) if groups else {}).items()
            if name in groups and first + number not in self._duplicates
        }

    @cached_property
    def _duplicates(self) -> set[int]:
        """The records elsewhere whose id an earlier place has too, in any status."""
        duplicates, earlier = set(), [self.local]
        for first in self._places:
            ids = self._catalogs[first].ids()
            duplicates |= {first + ids[id] for catalog in earlier for id in catalog.ids(among=ids)}
            earlier.append(self._catalogs[first])
        return duplicates

    def _with_origin(self, first: int, record: Record) -> Record:
        if not first:
            return record
        from oakgit.elsewhere.record import OutsideRecord

        repo, source = self._places[first].repo, self._catalogs[first].source
        if isinstance(source, Unmerged) and (file := source.files.get(record.path)):
            origin = f"branch {file.branch}" if file.branch else f"worktree {file.worktree}"
            return OutsideRecord(**vars(record), origin=origin, branch=file.branch)
        is_personal = source.repo.root == personal_folder()
        origin = "personal memory" if is_personal else f"repository {repo}" if repo else "another branch"
        return OutsideRecord(**vars(record), origin=origin, repo=repo)


def combined(store: Store, *, wait: bool = True, all_branches: bool = False) -> Combined:
    """The records as they are now. A revision, or another read-only view, has only its own."""
    catalog = store.catalog(wait=wait)
    places = () if store.source else tuple(_places(store, catalog, all_branches))
    return _combine(store, catalog, catalog.version, places, wait)


def is_outside(number: int) -> bool:
    return number >= 1 << _PLACE_SHIFT


def origin_of(record: Record) -> str | None:
    return getattr(record, "origin", None)


def _places(store: Store, catalog: Catalog, all_branches: bool) -> Iterator[Place]:
    unmerged = Unmerged(store.repo, catalog, with_remote=all_branches)
    if unmerged.files:
        name = "all-branches" if all_branches else "branches"
        yield Place(None, unmerged.digests()[""], lambda: store.view(unmerged, name))
    followed = {}
    if os.path.isdir(os.path.join(store.repo.private, "remotes")):
        from oakgit.elsewhere import remotes

        followed = remotes.followed(store, catalog)
    if personal.exists() and personal_folder() != store.repo.root and personal.NAME not in followed:
        yield Place(
            personal.NAME, str(scan.digests(personal_folder())), lambda: personal.open_personal(store)
        )
    for name, tree in followed.items():
        yield Place(name, tree.commit, partial(store.view, tree, f"remotes/{name}"))


@lru_cache(maxsize=8)
def _combine(store: Store, catalog: Catalog, version: str, places: tuple[Place, ...], wait: bool) -> Combined:
    others = {}
    for place in places:
        try:
            other = place.open()
            if other.source:
                other.note = lambda text: None  # its broken files are for its owners to fix
            others[place] = other, other.catalog(wait=wait)
        except Behind:
            raise
        except OakError as error:  # such as a personal store in a newer format
            store.note(f"Left out {place.repo or 'the other branches'}: {error}")
    return Combined(catalog, others)
