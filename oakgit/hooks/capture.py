"""What may be journalled when an agent also works in a checkout that has `capture: false`."""

from __future__ import annotations

import os

from oakgit import settings
from oakgit.errors import OakError
from oakgit.git.repo import Repo
from oakgit.journal import tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.agents.adapters import HookEvent


def allowed(home: Repo, workspace: list[Repo], event: HookEvent) -> HookEvent | None:
    """The event as `home` may keep it, or None if it is about a checkout that allows no capture."""
    touched = checkouts(*_folders_outside(home, event))
    private = {repo.root for repo in (*workspace, *touched) if repo.root != home.root and _opts_out(repo)}
    if not private:
        return event
    said = " ".join(str(event.get(name)) for name in ("input", "output", "error", "text"))
    named = any(root in said or f"../{os.path.basename(root)}" in said for root in private)
    if event["kind"] in ("tool", "tool_start"):
        if named or any(repo.root in private for repo in touched):
            return None
        if tools.common_name(event.get("tool") or "") in ("Bash", "Read", "Edit", "Write"):
            return event
    elif event["kind"] == "prompt" and not named:
        return event
    # A search covers the whole workspace, and a reply or a plan may quote any of it.
    return event | {"output": None, "error": event.get("error") and "Failed", "text": None, "plan": None}


def checkouts(*folders: str | None) -> list[Repo]:
    """The checkout of each folder that is in one."""
    found = []
    for folder in filter(None, folders):
        try:
            found.append(Repo.find(folder))
        except (OakError, OSError, ValueError):
            continue
    return found


def _folders_outside(home: Repo, event: HookEvent) -> set[str]:
    """The folders outside `home` where a tool call ran, or whose files it named."""
    if event["kind"] not in ("tool", "tool_start"):
        return set()
    arguments, cwd = event.get("input"), event["cwd"] or home.root
    paths = tools.describe(tools.common_name(event.get("tool") or ""), arguments)[1]
    if any(mark in tools.command_of(arguments) for mark in ("..", " /", '"/', "~")):
        paths += tools.shell_files(arguments, cwd)
    given = [arguments.get(key) for key in tools.FOLDER_KEYS] if isinstance(arguments, dict) else []
    folders = [cwd, *map(os.path.dirname, paths), *(each for each in given if isinstance(each, str))]
    full = {os.path.normpath(os.path.join(cwd, folder)) for folder in folders}
    return {folder for folder in full if not os.path.join(folder, "").startswith(os.path.join(home.root, ""))}


def _opts_out(repo: Repo) -> bool:
    try:
        return not settings.load(repo.root).capture
    except OakError:  # settings that can't be read may say so
        return True
