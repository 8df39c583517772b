"""Getting text from a pipe, or from a person's editor without ever losing it."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from oakgit import api
from oakgit.errors import OakError, UsageError

Result = TypeVar("Result")

_MOST_PIPED = 1 << 20


def or_piped(text: str | None) -> str | None:
    """An argument's text, for which `-` stands for standard input."""
    if text != "-":
        return text
    api.forget_prefetched()
    data = sys.stdin.buffer.read(_MOST_PIPED + 1)
    if len(data) > _MOST_PIPED:
        raise OakError("Standard input is over the limit of 1 MiB. Give less text.")
    return data.decode("utf-8-sig")


def compose(store: "api.Store", text: str, save: Callable[[str], Result]) -> Result:
    """Open `text` in the editor, and `save` what comes back. If that fails, say where the text is."""
    import tempfile

    api.forget_prefetched()
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not sys.stdin.isatty():  # git's fallback, vi, would wait for ever
        raise UsageError("There is no terminal for an editor. Give the text as an argument, or set EDITOR.")
    editor = editor or api.git_editor(store)
    handle, name = tempfile.mkstemp(".md", "oak-")
    with open(handle, "wb") as file:
        file.write(text.encode())
    # As with git, the editor is a shell command, and the file is its argument rather than part of it.
    command = ["sh", "-c", f'{editor} "$1"', editor, name] if os.name == "posix" else f'{editor} "{name}"'
    try:
        if subprocess.run(command, shell=os.name != "posix").returncode:
            raise OakError(f"The editor ({editor}) failed, so nothing was saved.")
        result = save(Path(name).read_bytes().decode())
    except (OakError, OSError, UnicodeError) as error:
        if Path(name).read_bytes() != text.encode():
            raise OakError(f"{error}\nYour text is kept in {name}") from None
        os.remove(name)
        raise
    os.remove(name)
    return result
