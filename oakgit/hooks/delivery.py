"""One event as a hook handles it: the lines that a tool call read or changed, and the error that it met."""

from __future__ import annotations

import os
import re
from functools import cached_property

from oakgit.context import touches
from oakgit.context.touches import Touch
from oakgit.journal import events, tools
from oakgit.journal.cleaning import as_text
from oakgit.store.change_token import memories_token

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from oakgit.agents.adapters import HookEvent
    from oakgit.git.repo import Repo
    from oakgit.journal import Event

_FIRST_LINE = ("offset", "start_line", "startLine")
_LAST_LINE = ("end_line", "endLine")
_NEW_TEXT = ("new_string", "newString", "new_str", "newText")
_ERROR_ENDS = 3_000  # characters from each end of the output, where programs report what went wrong


class Delivery:
    """An event in one checkout. `event` is from the agent's adapter, and `stored` is its journalled form."""

    def __init__(self, repo: Repo, event: HookEvent, stored: Event) -> None:
        self.repo, self.event, self.stored = repo, event, stored
        self.session = event["session"]
        self.log = events.journal_path(repo, self.session, "injected")
        """The path of the log of what the session has been told."""

    @cached_property
    def token(self) -> str:
        """Changes whenever the memories do."""
        return memories_token(self.repo)[0]

    @cached_property
    def touched(self) -> list[Touch]:
        """The repository's files that a tool call read or changed."""
        root, effect, arguments = self.repo.root, self.stored.get("effect"), self.event.get("input")
        paths = self.stored.get("files", []) if effect or self.event.get("error") else []
        if effect and not paths and self.stored["tool"] == "Bash":
            # Codex has no tool for reading: it runs `cat` or `sed`.
            named = tools.shell_files(arguments, self.event["cwd"] or root)
            paths = [tools.relative(path, root) for path in named]
        paths = [path for path in paths if not os.path.isabs(path)]
        changed, lines = effect != "read", None
        if len(paths) == 1 and isinstance(arguments, dict):
            lines = _lines_edited(root, paths[0], arguments) if changed else _lines_read(arguments)
        return [Touch(path, changed=changed, lines=lines) for path in paths]

    @property
    def error(self) -> str:
        """What a failed command printed. Empty if it didn't fail, or gave no more than its exit code."""
        if self.stored.get("tool") != "Bash" or not self.event.get("error"):
            return ""
        text = f"{as_text(self.event['error'])}\n{as_text(self.event.get('output') or '')}"
        if len(text) > 2 * _ERROR_ENDS:
            text = f"{text[:_ERROR_ENDS]}\n{text[-_ERROR_ENDS:]}"
        return re.sub(r"\x1b\[[\d;]*m|^Exit code \d+", "", text).strip()


def _lines_read(arguments: dict[str, Any]) -> tuple[int, int] | None:
    command = tools.command_of(arguments)
    if "sed -n" in command and len(ranges := re.findall(r"sed -n ['\"]?(\d{1,9}),(\d{1,9})p", command)) == 1:
        return int(ranges[0][0]), int(ranges[0][1])
    first, last, count = (_number(arguments, keys) for keys in (_FIRST_LINE, _LAST_LINE, ("limit",)))
    if not (first or last or count):
        return None
    return first or 1, last or (first or 1) + (count or 10**9) - 1


def _number(arguments: dict[str, Any], keys: tuple[str, ...]) -> int:
    return next((value for value in map(arguments.get, keys) if type(value) is int and value > 0), 0)


def _lines_edited(root: str, path: str, arguments: dict[str, Any]) -> tuple[int, int] | None:
    """Where an edit's new text now is, if it is in just one place."""
    text = next((value for value in map(arguments.get, _NEW_TEXT) if value and isinstance(value, str)), "")
    new = text.strip("\n").encode(errors="replace")
    data = touches.read(root, path).replace(b"\r\n", b"\n") if new else b""
    if not new or data.count(new) != 1:
        return None
    first = data.count(b"\n", 0, data.index(new)) + 1
    return first, first + new.count(b"\n")
