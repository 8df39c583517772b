"""One run of the command line, and the store that it works on."""

from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from oakgit.cli.output import note, progress

if TYPE_CHECKING:
    from oakgit.index.store import Store


@dataclass
class Invocation:
    root: str | None = None
    cleanup: ExitStack = field(default_factory=ExitStack)


invocation: ContextVar[Invocation] = ContextVar("invocation")


def open_store(*, lasting: bool = False) -> "Store":
    """The store that the command line names. A `lasting` one, for a server, keeps looking at the files."""
    from oakgit.index.store import Store

    store = Store(invocation.get().root, note=note, progress=progress)
    if not lasting:
        invocation.get().cleanup.enter_context(store.steady())
    return store
