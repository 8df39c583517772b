"""Running work in forked children, to use more than one core.

`multiprocessing` won't do: its locks need /dev/shm, which a sandbox may close, and a pool waits for ever
when one of its workers is killed.
"""

from __future__ import annotations

import os
import sys
from itertools import islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, TypeVar

    Item = TypeVar("Item")
    Result = TypeVar("Result")

_BEFORE_FORKING = 100
"""Items done in this process first. Small jobs never fork, and children inherit the imports."""
_CHUNK_SIZE = 450
_MOST_CORES = 4

may_fork = False
"""Set by the `oak` command. A server has threads, and a library shouldn't fork its user's program."""


def in_child(work: Callable[[], Result]) -> Callable[[], Result | None]:
    """Start `work` in a child. What this returns waits for its result, and gives None if there is none."""
    if not may_fork or sys.platform == "win32":
        return lambda: None
    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:  # out of memory or of processes
        os.close(reading)
        os.close(writing)
        return lambda: None
    if child:
        os.close(writing)
        return lambda: _collect(child, reading)
    try:
        os.close(reading)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):  # or whoever reads oak's output would wait for this child too
            os.dup2(nowhere, stream)
        result = work()
        import pickle

        with open(writing, "wb") as pipe:
            pipe.write(pickle.dumps(result))
    finally:
        os._exit(0)  # on any failure the parent does the work itself, and reports it


def _collect(child: int, reading: int) -> Any:
    import pickle
    from contextlib import suppress

    with open(reading, "rb") as pipe:
        answer = pipe.read()
    with suppress(ChildProcessError):  # whoever started oak may have told the system to reap children
        os.waitpid(child, 0)
    with suppress(EOFError, pickle.UnpicklingError):  # it failed, or was killed
        return pickle.loads(answer)


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, for a function with no side effects. The items are produced in this process."""
    from functools import partial

    def each(chunk: list[Item]) -> list[Result]:
        return list(map(function, chunk))

    # Only Linux forks safely once other libraries are loaded.
    cores = 1
    if sys.platform == "linux":
        cores = min(len(os.sched_getaffinity(0)), _MOST_CORES)
    remaining = iter(items)
    yield from map(function, islice(remaining, _BEFORE_FORKING if cores > 1 else None))
    chunks = iter(lambda: list(islice(remaining, _CHUNK_SIZE)), [])
    started = ((chunk, in_child(partial(each, chunk))) for chunk in chunks)
    running = list(islice(started, cores))
    while running:
        chunk, collect = running.pop(0)
        results = collect() or each(chunk)
        running += islice(started, 1)
        yield from results
