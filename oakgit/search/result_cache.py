"""Answering a repeated query from memory, for a short while and only while nothing has changed."""

import os
import threading
import time
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from weakref import WeakKeyDictionary

from oakgit import files
from oakgit.journal import uses
from oakgit.store.store import Store

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

SECONDS = 30
_MOST_KEPT = 64

_answers: WeakKeyDictionary[Store, dict[object, tuple[object, float, Any]]] = WeakKeyDictionary()
_lock = threading.Lock()


def cached(
    query: Callable[Concatenate[Store, Arguments], Result],
) -> Callable[Concatenate[Store, Arguments], Result]:
    """For an operation that only reads. Its result is shared, so it must be immutable."""

    @wraps(query)
    def answer(store: Store, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        with store.steady():
            key, state, now = (query, repr((arguments, named))), _state(store), time.monotonic()
            with _lock:
                kept = {
                    other: entry
                    for other, entry in list(_answers.get(store, {}).items())[-_MOST_KEPT:]
                    if entry[0] == state and now - entry[1] < SECONDS
                }
                _answers[store] = kept
            if key in kept:
                return cast(Result, kept[key][2])
            result = query(store, *arguments, **named)
            with _lock:
                _answers[store][key] = state, now, result
            return result

    return answer


def _state(store: Store) -> object:
    """The records, the settings, the private feedback, and git's index, which a commit of code changes."""
    paths = uses.path(store.repo), os.path.join(store.repo.git_dir, "index")
    return store.catalog().version, vars(store.settings), list(map(files.stamp, paths))
