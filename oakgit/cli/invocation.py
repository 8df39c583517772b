"""One run of the command line, and the store that it works on."""

from contextlib import ExitStack
from contextvars import ContextVar
from typing import TYPE_CHECKING

from oakgit.cli.output import note, progress
from oakgit.errors import OakError

if TYPE_CHECKING:
    from oakgit.api import Store


class Invocation:
    def __init__(self, cleanup: ExitStack) -> None:
        self.cleanup = cleanup
        self.root: str | None = None
        """The repository that `-C` names."""
        self.quiet = False

    def note(self, text: str) -> None:
        if not self.quiet:
            note(text)


invocation: ContextVar[Invocation] = ContextVar("invocation")


def open_store(*, or_personal: bool = False, quiet: bool = False) -> "Store":
    """The store that the command line names. It checks the files for changes once.

    Outside any repository, `or_personal` gives the personal store. `quiet` drops the notes that follow its
    opening, for a command whose result lists the same problems.
    """
    from oakgit import api

    run = invocation.get()
    try:
        store = api.Store(run.root, note=run.note, progress=progress)
    except OakError:
        if not or_personal:
            raise
        store = api.Store(api.personal_root(create=True), note=run.note, progress=progress)
    run.quiet = quiet
    run.cleanup.enter_context(store.steady())
    return store
