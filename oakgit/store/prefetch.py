"""Running git and the scan of the records in a forked child, while the command is still importing.

Each answer is used once, and only while it is fresh. Without one, the caller does the work itself.
This saves a search about a quarter of its time at 10,000 records, and a third at 100,000.
"""

from __future__ import annotations

import sys
import time

from oakgit import cores
from oakgit.git.repo import Repo
from oakgit.store import scan
from oakgit.store.change_token import change_token

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Answer = TypeVar("Answer")

_FRESH_SECONDS = 2
"""An early answer is no good to a command that has since waited for an editor or a lock."""

_children: list[Callable[[], dict[str, Any] | None]] = []
_answers: dict[str, Any] = {}


def digests(repo: Repo) -> dict[str, str]:
    return scan.digests(repo.root)


def model_setting(repo: Repo) -> str | None:
    return repo.personal("oak.model")


def start(root: str | None = None) -> None:
    """Fork the child, unless the imports are done already."""
    if "oakgit.store.store" not in sys.modules:
        _children.append(cores.in_child(lambda: _ask_all(Repo.find(root))))


def _ask_all(repo: Repo) -> dict[str, Any]:
    began = {"began": time.time(), "token": change_token(repo)}
    asked = {question.__name__: question(repo) for question in (Repo.head, model_setting)}
    # Forking again is safe here, where no library with threads has been loaded.
    return began | asked | {digests.__name__: scan.digests(repo.root, fork=True)}


def answer(question: Callable[[Repo], Answer], repo: Repo) -> Answer:
    """The child's answer to one of its questions, or else a new one."""
    if _children:
        _answers.update(_children.pop()() or {})
    if question.__name__ in _answers:
        early: Answer = _answers.pop(question.__name__)
        if _answers["token"] == change_token(repo) and time.time() - _answers["began"] < _FRESH_SECONDS:
            return early
    return question(repo)


def forget() -> None:
    """For a command that has waited for its input: whoever gave that may have changed the files first."""
    _children.clear()
    _answers.clear()
