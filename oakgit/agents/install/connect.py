"""`oak agents install`, `uninstall` and `status`."""

import difflib
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from oakgit import files
from oakgit.agents import adapters
from oakgit.agents.install.parts import READ_ONLY, SUBFOLDERS, Part, ToolSet
from oakgit.agents.install.receipts import Receipts
from oakgit.errors import OakError, UsageError
from oakgit.git import config
from oakgit.git.commits import refuse_unsafe_change
from oakgit.git.repo import Repo
from oakgit.parsing import listed
from oakgit.redaction import mask
from oakgit.store.store import Store

_STATES = ("installed", "outdated", "unreadable", "missing")
_EXCLUDE_HEADING = "# oak agents install --local\n"


@dataclass(frozen=True)
class FileChange:
    path: str
    action: str
    """`created`, `updated` or `removed`."""
    diff: str


@dataclass(frozen=True)
class AgentChanges:
    agents: tuple[str, ...]
    changes: tuple[FileChange, ...]
    notes: tuple[str, ...]
    """What is left for the user to do."""
    dry_run: bool


@dataclass(frozen=True)
class AgentStatus:
    agent: str
    title: str
    in_use: bool
    installed: bool
    server: str
    """Like `hooks` and `skill`: `installed`, `outdated`, `missing` or `unreadable`.

    It is `manual` for an agent that reads servers only from the user's own settings.
    """
    hooks: str
    skill: str
    files: tuple[str, ...]
    problems: tuple[str, ...]
    in_subfolders: str | None
    """What fails when the agent starts in a subfolder, and what to do about it."""


@dataclass(frozen=True)
class AgentStatuses:
    results: tuple[AgentStatus, ...]
    on_path: bool
    """Whether agents will find the `oak` command."""


def install_agents(
    store: Store,
    agents: Sequence[str] = (),
    *,
    local: bool = False,
    tools: ToolSet | None = None,
    dry_run: bool = False,
) -> AgentChanges:
    """Register the MCP server, the hooks and the skill: by default, with each agent that is in use.

    `tools` is `core`, `oka` or `all`. By default it is the set that is installed, or else `core`.
    """
    repo = store.repo
    if tools and tools not in READ_ONLY:
        raise UsageError(f"tools: choose from {', '.join(READ_ONLY)}.")
    names = _canonical_names(agents) if agents else [name for name in adapters.NAMES if _in_use(repo, name)]
    if not names:
        raise OakError(f"Found no coding agent here. Name one of {', '.join(adapters.NAMES)}.")
    texts: dict[str, str] = {}
    had_oak, untracked, notes = set(), set(), []
    for name in names:
        adapter = adapters.load(name)
        for part in adapter.parts(local):
            path = _path_of(repo, part)
            text = texts.get(path) or _read(repo, path)
            added = _edit(part, path, text, adding=True, tools=tools)
            if part.remove(old := _read(repo, path)) != old:
                had_oak.add(path)
            if local or part.role == SUBFOLDERS:
                untracked.add(path)
            if not (path in untracked and repo.tracked(path)):
                texts[path] = added
            elif added != text:
                notes.append(
                    f"{adapter.TITLE} is not fully connected: git tracks {path}, so it stays as it is."
                )
        notes.append(adapter.ADVICE)
        if not any(part.role == SUBFOLDERS for part in adapter.parts(local)):
            notes.append(adapter.SUBFOLDER_WARNING)
    if not shutil.which("oak"):
        notes.append("`oak` is not on PATH, where agents look for it. Install it with uv tool or pipx.")

    changes = _changes(repo, texts)
    if not dry_run:
        refuse_unsafe_change(repo, [change.path for change in changes])
        receipts = Receipts(repo)
        for change in changes:
            path = change.path
            receipts.add(path, _read(repo, path), texts[path], first=path not in had_oak)
        for change in changes:
            files.write_atomic(files.inside(repo.root, change.path), texts[change.path].encode())
        receipts.save()
        _exclude(repo, {path: path in untracked for path in texts})
    left_to_do = tuple(dict.fromkeys(filter(None, notes))) if changes or local else ()
    return AgentChanges(tuple(names), changes, left_to_do, dry_run)


def uninstall_agents(
    store: Store, agents: Sequence[str] = (), *, local: bool = False, dry_run: bool = False
) -> AgentChanges:
    """Take out what `install_agents` put in: by default, for every agent."""
    repo = store.repo
    names = _canonical_names(agents) if agents else list(adapters.NAMES)
    staying = [_status(repo, name) for name in adapters.NAMES if name not in names]
    shared = {path for status in staying if status.hooks != "missing" for path in status.files}
    receipts = Receipts(repo)
    texts: dict[str, str | None] = {}
    notes = []
    for part in (
        part for name in names for mode in (False, True) for part in adapters.load(name).parts(mode)
    ):
        try:
            path = _path_of(repo, part)
            notes += [
                f"This sparse checkout leaves out {each}, so it stays as it is."
                for each in repo.left_out(*part.paths)
            ]
            if path in shared or not (text := _read(repo, path)) or (local and repo.tracked(path)):
                continue
            if receipts.matches(path, text):
                texts[path] = receipts.original(path, text)
                continue
            texts[path] = left = _edit(part, path, texts.get(path, text) or "", adding=False) or None
            if left and _state(part, path, left) == "installed":
                notes.append(f"The {part.role} in {path} stays, since it was changed by hand.")
        except OakError as error:
            notes.append(str(error))

    changes = _changes(repo, texts)
    if not dry_run:
        refuse_unsafe_change(repo, [change.path for change in changes])
        for change in changes:
            if (left := texts[change.path]) is None:
                _delete(repo, change.path, receipts.existing_folder(change.path))
            else:
                files.write_atomic(files.inside(repo.root, change.path), left.encode())
            receipts.drop(change.path)
        receipts.save()
        _exclude(repo, dict.fromkeys(texts, False))
    return AgentChanges(tuple(names), changes, tuple(dict.fromkeys(notes)), dry_run)


def agent_status(store: Store, agents: Sequence[str] = ()) -> AgentStatuses:
    """Which agents are in use here, and how much of oak each has."""
    names = _canonical_names(agents) if agents else adapters.NAMES
    return AgentStatuses(tuple(_status(store.repo, name) for name in names), bool(shutil.which("oak")))


def _status(repo: Repo, name: str) -> AgentStatus:
    adapter = adapters.load(name)
    found: dict[str, list[str]] = {}
    paths, problems = [], []
    for variants in zip(adapter.parts(False), adapter.parts(True), strict=True):
        states = []
        for part in variants:
            try:
                path = _path_of(repo, part)
                states.append(_state(part, path, _read(repo, path)))
                paths += [path] if states[-1] != "missing" else []
            except OakError as error:
                states.append("unreadable")
                problems.append(str(error))
        found.setdefault(variants[0].role, []).append(min(states, key=_STATES.index))
    worst = {role: _overall(states) for role, states in found.items()}
    works_in_subfolders = worst.pop(SUBFOLDERS, None) == "installed" or worst["hooks"] == "missing"
    return AgentStatus(
        agent=name,
        title=adapter.TITLE,
        in_use=_in_use(repo, name),
        installed=set(worst.values()) == {"installed"},
        files=tuple(dict.fromkeys(paths)),
        problems=tuple(dict.fromkeys(problems)),
        in_subfolders=None if works_in_subfolders else adapter.SUBFOLDER_WARNING or None,
        **{"server": "manual"} | worst,
    )


def _overall(states: list[str]) -> str:
    """The state of a role, from those of its parts."""
    return "unreadable" if "unreadable" in states else states[0] if len(set(states)) == 1 else "outdated"


def _state(part: Part, path: str, text: str) -> str:
    if _edit(part, path, text, adding=True) == text:
        return "installed"
    return "outdated" if part.remove(text) != text else "missing"


def _canonical_names(agents: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(adapters.canonical, listed(agents))))


def _in_use(repo: Repo, name: str) -> bool:
    return any(
        Path(repo.root, os.path.expanduser(path)).exists() for path in adapters.load(name).MARKER_PATHS
    )


def _path_of(repo: Repo, part: Part) -> str:
    """The file that a part goes in. Teams often link one agent's folder to another's, which is followed."""
    path = next((path for path in part.paths if Path(repo.root, path).exists()), part.paths[-1])
    target = Path(os.path.realpath(Path(repo.root, path)))
    if not target.is_relative_to(repo.root):
        raise OakError(f"{path} is a link to a place outside the repository, so oak leaves it alone.")
    return target.relative_to(repo.root).as_posix()


def _read(repo: Repo, path: str) -> str:
    try:
        return Path(files.inside(repo.root, path)).read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise OakError(f"{path} is not UTF-8. Save it as UTF-8 and try again.") from None
    except OSError as error:
        raise OakError(f"{path} can't be read: {error.strerror}.") from None


def _edit(part: Part, path: str, text: str, *, adding: bool, tools: ToolSet | None = None) -> str:
    try:
        return part.add(text, tools) if adding else part.remove(text)
    except ValueError as error:
        raise OakError(f"{path}: {error}. Fix the file and try again.") from None


def _changes(repo: Repo, texts: Mapping[str, str | None]) -> tuple[FileChange, ...]:
    changes = []
    for path, new in texts.items():
        old = _read(repo, path)
        if new != old:
            action = "removed" if new is None else "updated" if Path(repo.root, path).exists() else "created"
            # No lines of context: the neighbours in an MCP file are often somebody's tokens.
            lines = difflib.unified_diff(
                old.splitlines(), (new or "").splitlines(), path, path, n=0, lineterm=""
            )
            changes.append(FileChange(path, action, mask("\n".join(lines))[0]))
    return tuple(changes)


def _delete(repo: Repo, path: str, kept: str) -> None:
    """Remove a file, and the folders below `kept` that it leaves empty."""
    os.remove(files.inside(repo.root, path))
    with suppress(OSError):
        while (path := os.path.dirname(path)) not in ("", kept):
            os.rmdir(os.path.join(repo.root, path))


def _exclude(repo: Repo, ignored: Mapping[str, bool]) -> None:
    """Have this clone ignore each file, or stop ignoring it."""
    text = old = config.read_info(repo, "exclude")
    for path, hidden in ignored.items():
        entry = f"\n{_EXCLUDE_HEADING}/{path}\n"
        if not hidden:
            text = text.replace(entry, "")
        elif entry not in text:
            text += entry
    if text != old:
        config.write_info(repo, "exclude", text)
